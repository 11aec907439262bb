"""One wrong time costs one event, and a stream of late events does not pass unnoticed."""

import datetime as dt
import time
import warnings

import pyarrow as pa
import pytest

import streamfeat as sf

HOUR = dt.timedelta(hours=1)
WINDOWED = [
    sf.TFIDF(on="text", window=HOUR),
    sf.TermSelector(on="text", strategy="diverse", window=HOUR),
    sf.Trending(on="text", recent=HOUR / 2, window=HOUR),
    sf.FeatureSelector(window=HOUR),
    sf.PerKey(sf.TFIDF(on="text", window=HOUR), by="key"),
]
FADING = [
    sf.Cooccurrence(on="text", half_life=HOUR),
    sf.TermClassifier(on="text", half_life=HOUR),
    sf.FeatureSelector(half_life=HOUR),
    sf.PerKey(sf.FeatureSelector(half_life=HOUR), by="key"),
]
OTHERS = [sf.Trending(on="text", recent=HOUR), sf.Alerts(HOUR, on="text", by="key")]


def teach(model, times, batch=False):
    rows = [{"text": "oil up", "key": "ab"[i % 2]} for i in range(len(times))]
    labels = [[i % 2 for i in range(len(times))]] * model._supervised
    if batch:
        return model.learn_many(pa.Table.from_pylist(rows), *labels, t=times)
    for x, t, *y in zip(rows, times, *labels, strict=True):
        model.learn_one(x, *y, t=t)


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("model", WINDOWED + FADING + OTHERS, ids=str)
def test_a_leap_into_the_future_needs_advance(model, batch):
    model, now = model.clone(), time.time()
    with pytest.raises(ValueError, match=r"advance\(t\)"):
        teach(model, [now, now, now + 8 * 3600, now], batch)
    assert (model.n, model._now()) == pytest.approx((2, now), abs=1e-3)
    model.advance(now + 8 * 3600)
    teach(model, [now + 8 * 3600, now + 80 * 3600], batch)
    assert model._now() == pytest.approx(now + 80 * 3600, abs=1e-3)


@pytest.mark.parametrize("model", WINDOWED + OTHERS, ids=str)
@pytest.mark.parametrize(
    "hours", [(-900, 0.05), (-0.1, 0.3), (900, 9000)], ids=["to now", "no leap", "simulated"]
)
def test_other_steps_are_taken(model, hours):
    model, times = model.clone(), [time.time() + 3600 * offset for offset in hours]
    teach(model, times)
    assert model._now() == pytest.approx(times[-1], abs=1e-3)


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("model", [*WINDOWED, *FADING[:3], OTHERS[1]], ids=str)
def test_mostly_late_events_warn_once(model, batch):
    model, late = model.clone(), -1000 * 3600
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        teach(model, [0, 0, late] * 100, batch)
        assert not caught
        teach(model, [0, late, late] * 200, batch)
    assert len(caught) == 1 and "too late" in str(caught[0].message)
