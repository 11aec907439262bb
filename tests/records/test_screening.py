"""Which times are believed. Each case must come out the same however the stream is cut into batches."""

import datetime as dt
import math

import numpy as np
import pytest

import streamfeat
from streamfeat._records import Events, Leaps

OLD, SPAN, YEAR = 1e9, 60, 365 * 86_400
AHEAD = 1e10  # the year 2286
STEADY = [OLD + i for i in range(20)]


def events(times, first=0):
    return Events(np.arange(first, first + len(times)), ["oil"] * len(times), t=np.array(times, float))


def rows_of(batches):
    return [row for batch in batches for row in batch.rows.tolist()]


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(
    ("now", "times", "aside"),
    [
        (OLD, [*STEADY, OLD + YEAR, *STEADY], [20]),
        (-math.inf, [OLD + YEAR, *STEADY], [0]),
        (OLD, [OLD + YEAR, *STEADY], [0]),
        (OLD, [OLD + YEAR, *STEADY[:9]], []),
        (OLD, [OLD + YEAR, *STEADY[:9], OLD + YEAR, *STEADY], []),
        (OLD, [OLD + YEAR, *[OLD + YEAR - SPAN] * 20], []),
        (OLD, [OLD + SPAN, *[OLD - 1] * 20], []),
        (-math.inf, [OLD + 3600 * i for i in range(30)], []),
        (-math.inf, [OLD - 3600 * i for i in range(30)], []),
        (OLD, [AHEAD, OLD, AHEAD, AHEAD], [0, 2, 3]),
        (OLD, [*[AHEAD] * 99, OLD, AHEAD], [*range(99), 100]),
        (OLD, [*[AHEAD] * 100, OLD], []),
        (OLD, [AHEAD + YEAR, *[AHEAD] * 100], [0]),
        (-math.inf, [AHEAD], [0]),
        (-math.inf, [AHEAD, AHEAD, OLD], [0, 1]),
        (-math.inf, [AHEAD, AHEAD + 1], []),
        (AHEAD, [AHEAD + 3600, AHEAD + 3601], []),
    ],
)
def test_what_is_set_aside(now, times, aside, size):
    set_aside, taken = [], []
    leaps = Leaps(SPAN, now, lambda events, _: set_aside.append(events))
    for first in range(0, len(times), size):
        taken += leaps.screen(events(times[first : first + size], first))
    taken += leaps.release()
    assert sorted(rows_of(set_aside)) == aside and not leaps.held
    assert rows_of(taken) == [row for row in range(len(times)) if row not in aside]


def test_a_slow_stream_in_the_future_is_believed_at_its_hundredth_row():
    leaps, taken = Leaps(SPAN, OLD, lambda *_: None), []
    for row in range(102):
        taken += leaps.screen(events([AHEAD + row], row)) + leaps.release()
    assert rows_of(taken) == [99, 100, 101]


def test_one_row_that_agrees_ends_the_wait():
    leaps = Leaps(SPAN, OLD, pytest.fail)
    assert rows_of(leaps.screen(events([OLD + 1, OLD + YEAR]))) == [0] and leaps.held == 1
    assert rows_of(leaps.screen(events([OLD + YEAR], 2))) == [1, 2]


def test_an_estimator_takes_the_leap_that_was_believed():
    model = streamfeat.TFIDF(window=dt.timedelta(seconds=SPAN))
    leaps = Leaps.of(model, pytest.fail)
    learned = sum(part.teach(model, pytest.fail) for part in leaps.screen(events([*STEADY, *[AHEAD] * 100])))
    assert (learned, model.n) == (120, 100)
