"""One parser reads the times of the command line and of the engines."""

import datetime as dt
import time

import numpy as np
import pandas as pd
import pyarrow as pa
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
        "20240314100100.000",
        "20240314100100000",
        "20240314T100100Z",
        "2024-03-14 10:01:00,000",
        "2024-03-14t10:01:00z",
        "14/Mar/2024:11:01:00 +0100",
        "Thu, 14 Mar 2024 10:01:00 GMT",
        "Thu Mar 14 10:01:00 UTC 2024",
        "March 14, 2024 at 10:01 AM",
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
        times.seconds("1e400")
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
        Times().seconds(written)
    with pytest.raises(ValueError, match="ISO 8601") as caught:
        Times(in_order=False).seconds(written)
    assert "time_format" not in str(caught.value) and not isinstance(caught.value, Ambiguous)


def utc(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC).timestamp()


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14 15.30",
        "2024-03-14T15-30-00",
        "2024-03-14T15:30.5",
        "2024-03-14+09:00",
        "2024-03-14-0500",
        "2024-03-14 15:30:00 15:30:00",
        "2024-03-14 13:30 AM",
        "2024-03-14T10:15:60Z",
        "March 2024",
        "Mar-24",
        "2024-03-14T15-10",
        "15:30:00",
    ],
)
def test_what_the_libraries_would_misread_is_refused(written):
    with pytest.raises(ValueError, match="time_format"):
        Times().seconds(written)
    assert list(Times().column(pa.array([written]))[1]) == [0]


@pytest.mark.parametrize(
    ("written", "form", "meant"),
    [
        ("2024-03-14 3 PM GMT+1", None, (2024, 3, 14, 14)),
        ("2024-03-14 12:05 am", None, (2024, 3, 14, 0, 5)),
        ("20240314153000.123", None, (2024, 3, 14, 15, 30, 0, 123_000)),
        ("2016-12-31T23:59:60Z", None, (2017, 1, 1)),
        ("1990-12-31T15:59:60.5-08:00", None, (1991, 1, 1, 0, 0, 0, 500_000)),
        ("31.12.2016 23:59:60", "%d.%m.%Y %H:%M:%S", (2017, 1, 1)),
        ("2024-03-14 15:30 GMT", "%Y-%m-%d %H:%M %Z", (2024, 3, 14, 15, 30)),
    ],
)
def test_rarer_spellings(written, form, meant):
    assert Times(form).seconds(written) == utc(*meant)


def test_a_pattern_does_not_take_the_name_of_this_machines_zone_for_utc(monkeypatch):
    monkeypatch.setattr(time, "tzname", ("CET", "CEST"))
    with pytest.raises(ValueError, match="only UTC and GMT"):
        Times("%Y-%m-%d %H:%M %Z").seconds("2024-03-14 15:30 CET")


def test_a_pattern_without_a_date_is_refused():
    with pytest.raises(ValueError, match="has no date"):
        Times("%H:%M:%S")


@pytest.mark.parametrize("form", [None, "%b %d %H:%M:%S"])
def test_a_missing_year_is_the_nearest_to_the_row_before(form, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: utc(2025, 6, 1))
    written = ["Dec 31 23:59:00", "Jan  1 00:20:00", "Dec 31 23:59:30", "Mar  7 01:00:00"]
    meant = [(2024, 12, 31, 23, 59), (2025, 1, 1, 0, 20), (2024, 12, 31, 23, 59, 30), (2025, 3, 7, 1)]
    assert Times(form).column(written)[0].tolist() == [utc(*parts) for parts in meant]
    assert Times(form).seconds("Feb 29 00:00:00") == utc(2024, 2, 29)
    assert Times(form).seconds("Jun  1 09:00:00") == utc(2025, 6, 1, 9)  # now, in Tokyo
    assert Times(form, after=utc(2019, 12, 31)).seconds("Jan  2 00:00:00") == utc(2020, 1, 2)


def test_a_column_may_change_its_unit():
    written = [1_701_101_112_000, 1_701_101_113, 1_701_101_114_000_000, 1_701_101_115_000]
    assert Times().column(written)[0].tolist() == [1_701_101_112 + i for i in range(4)]
    assert Times().column([1_701_101_112_000, 50_000_000_000])[0][1] == 50_000_000  # milliseconds, in 1971


@either_reader
@pytest.mark.parametrize(
    "container", [list, pa.array, lambda values: pa.chunked_array([values[:1], values[1:]])]
)
@pytest.mark.parametrize(
    "values",
    [
        ["2024-03-14T10:01:00.123456789Z", "2024-03-14T10:01:00+01:00", "2024-03-14 10:01Z"],
        ["2024-03-14", "2024-03-14T10:01:00.25", "2024-03-14 10"],
        ["2024-03-14T10:01:00Z", "2024-03-14T10:01:00", "soon", "soon", None, "1500-01-01T00:00:00Z"],
        [1_701_101_112.123456, 1_701_101_113.5],
        [1_701_101_112_001, 1_701_101_112_002],
        [1_701_101_112.0, float("nan"), 1e30],
        [20240314, 20240315],
        [202403141001, 202403141002],
        [45_365, 45_366],
        [dt.datetime(2024, 3, 14, 10, 1, 0, 5), dt.datetime(1960, 1, 1)],
        [dt.date(2024, 3, 14), None],
    ],
    ids=str,
)
def test_a_column_is_read_as_its_values_are(values, container, in_order):
    alone, together, expected, bad = Times(in_order=in_order), Times(in_order=in_order), [], {}
    for row, value in enumerate(values):
        try:
            expected.append(alone.seconds(value))
        except ValueError as error:
            expected.append(np.nan)
            bad[row] = str(error)
    seconds, errors = together.column(container(values))
    np.testing.assert_array_equal(seconds, expected)
    assert {row: str(error) for row, error in errors.items()} == bad
    assert (together.unit, together.previous) == (alone.unit, alone.previous)
