"""One parser reads the times of the command line and of the engines."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from streamfeat._base.times import Ambiguous, Times

MOMENT = dt.datetime(2024, 3, 14, 10, 1, tzinfo=dt.UTC).timestamp()
either_reader = pytest.mark.parametrize("in_order", [True, False], ids=["command", "engine"])


@either_reader
@pytest.mark.parametrize(
    "written",
    [
        "14 Mar 2024 15:31 UTC +05:30",
        "14 Mar 2024 15:31 IST+0530",
        "14 Mar 2024 15:31 utc+5:30",
        "14 Mar 2024 3:31 pm +05:30",
        "14 Mar 2024 5:01 AM GMT-5",
        "14 Mar 2024 5:01AM -0500",
        "2024-03-14 15:31 (UTC+05:30)",
        "2024-03-14 15:31 +05:30 UTC",
        "2024-03-14 15:31:00.000 +0530 IST",
        "2024-03-14 05:01 UTC−05:00",
        "2024-03-14 15:01 UTC + 5",
        "2024-03-14T15:31:00+05:30[Asia/Kolkata]",
        "Thu Mar 14 15:31:00 GMT+05:30 2024",
        "Thu Mar 14 2024 11:01:00 GMT+0100 (Central European Standard Time)",
        "14-MAR-2024 10:01",
        "10:01 Mar-14-2024",
        "202403141001",
        np.datetime64("2024-03-14T10:01"),
        pd.Timestamp("2024-03-14 11:01", tz="Europe/Paris"),
    ],
)
def test_spellings_of_one_moment(written, in_order):
    assert Times(in_order=in_order).seconds(written) == MOMENT


@either_reader
@pytest.mark.parametrize("kind", [int, float, str, np.int64])
@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_a_count_since_1970_goes_by_its_size(per_second, kind, in_order):
    assert Times(in_order=in_order).seconds(kind(1_701_101_112 * per_second)) == 1_701_101_112


def test_in_order_the_first_sound_number_settles_the_unit():
    times = Times()
    with pytest.raises(ValueError, match="between the years"):
        times.read("1e400")
    assert [times.seconds(value) for value in (1_701_101_112_000, 5000)] == [1_701_101_112, 5]


@either_reader
@pytest.mark.parametrize(
    ("written", "cause"),
    [
        *((gap, "missing") for gap in (None, " ", float("nan"), pd.NaT, pd.NA, np.datetime64("NaT", "s"))),
        *((odd, "not a time") for odd in (True, [1], {"seconds": 1}, "soon " * 10_000)),
        (1e30, "between the years"),
        ("2024-03-14 10:00 UTC+25", "not a time"),
        ("2024-03-14 10:00 CST", "time zone CST"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_time_is_refused(written, cause, in_order):
    with pytest.raises(ValueError, match=cause):
        Times(in_order=in_order).seconds(written)


@pytest.mark.parametrize("written", ["01/02/2024", "15:30", "yesterday"])
def test_the_way_out_is_one_that_the_reader_has(written):
    with pytest.raises(ValueError, match="pass time_format"):
        Times().read(written)
    with pytest.raises(ValueError, match="ISO 8601") as caught:
        Times(in_order=False).read(written)
    assert "time_format" not in str(caught.value) and not isinstance(caught.value, Ambiguous)
