import math
import time

import pytest

from streamfeat._base.horizon import is_far, screened

PAST, FAR = 1e9, 1e10


def test_the_horizon_is_a_day_ahead():
    assert not is_far(time.time() + 86_000) and is_far(time.time() + 87_000)
    assert not is_far(-math.inf)


@pytest.mark.parametrize(
    ("now", "times", "kept"),
    [
        (-math.inf, [PAST, FAR, PAST + 1, FAR, FAR], [PAST, PAST + 1]),
        (-math.inf, [FAR, PAST, FAR], [PAST]),
        (-math.inf, [FAR, FAR + 1, PAST, FAR + 2], [FAR, FAR + 1, PAST, FAR + 2]),
        (-math.inf, [FAR], [FAR]),
        (-math.inf, [], []),
        (PAST, [FAR, FAR], []),
        (FAR, [PAST, FAR + 1], [PAST, FAR + 1]),
    ],
)
def test_only_a_step_from_the_past_to_the_far_future_is_set_aside(now, times, kept):
    aside = []
    assert list(screened(times, float, now, aside.append)) == kept
    assert sorted(kept + aside) == sorted(times)
