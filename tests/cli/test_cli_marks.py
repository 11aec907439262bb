"""Bit sets of places, against sets of numbers."""

import random

import numpy as np
import pytest

from streamfeat.cli._input.formats.marks import Marks


@pytest.mark.parametrize("gaps", [0, 3, 200])
@pytest.mark.parametrize("size", [1, 63, 64, 65, 128, 1000])
def test_marks_are_sets_of_places(size, gaps):
    data = bytes(random.Random(size).choices(b"ab.", [1, 1, gaps], k=size - 1)) + b"a"
    a, b = ({i for i, byte in enumerate(data) if byte == mark} for mark in b"ab")
    ours, other = Marks.of("a", data), Marks.of("b", data)
    before = [sum(place < i for place in a) for i in range(size + 1)]
    for marks, places in [
        (ours | other, a | b),
        (ours.next() & other, {i + 1 for i in a} & b),
        (ours.next() - other, {i + 1 for i in a} - b),
        (ours.previous(), {i - 1 for i in a} - {-1}),
        (ours.spans() & other, {i for i in b if before[i] % 2}),
        (ours.spans() & ours, sorted(a)[::2]),
    ]:
        assert marks.places().tolist() == sorted(places)
    assert ours.count_before(np.arange(size + 1)).tolist() == before
    assert ours.nth(np.arange(0, len(a), 3)).tolist() == sorted(a)[::3]
