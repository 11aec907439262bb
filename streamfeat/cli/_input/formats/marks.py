"""Sets of places in a block of bytes, a bit for each, so that numpy works on 64 places at a time."""

from __future__ import annotations

import functools
from typing import Any, Self

import numpy as np

_WORD = np.dtype("<u8")


class Marks:
    """Place i is bit `i % 64` of word `i // 64`. There is room for the place after the last byte too."""

    def __init__(self, words: Any) -> None:
        self._words = words

    @classmethod
    def of(cls, character: str, data: bytes) -> Self:
        """Where an ASCII character stands."""
        words = np.zeros(len(data) // 64 + 1, _WORD)
        if ord(character) in data:
            bits = np.packbits(np.frombuffer(data, np.uint8) == ord(character), bitorder="little")
            words.view(np.uint8)[: len(bits)] = bits
        return cls(words)

    def __or__(self, other: Marks) -> Marks:
        return Marks(self._words | other._words)

    def __and__(self, other: Marks) -> Marks:
        return Marks(self._words & other._words)

    def __sub__(self, other: Marks) -> Marks:
        return Marks(self._words & ~other._words)

    def next(self) -> Marks:
        """The place after each."""
        words = self._words << 1
        words[1:] |= self._words[:-1] >> 63
        return Marks(words)

    def previous(self) -> Marks:
        """The place before each."""
        words = self._words >> 1
        words[:-1] |= self._words[1:] << 63
        return Marks(words)

    def spans(self) -> Marks:
        """The places from the first mark until the second, from the third until the fourth, and so on."""
        words = self._words.copy()
        for step in (1, 2, 4, 8, 16, 32):  # each bit becomes the parity of those up to it in its word
            words ^= words << step
        words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
        return Marks(words)

    def places(self) -> Any:
        """All of them, in order."""
        return self._places_in(np.flatnonzero(self._words))

    def count_before(self, places: Any) -> Any:
        """How many marks come before each of these places."""
        at = places >> 6
        return self._totals[at] - np.bitwise_count(self._words[at] >> (places & 63).astype(np.uint8))

    def nth(self, numbers: Any) -> Any:
        """The places of the marks that have these numbers, counted from 0."""
        at = np.searchsorted(self._totals, numbers, "right")
        ends = np.cumsum(np.bitwise_count(self._words[at]), dtype=np.intp)
        return self._places_in(at)[ends - (self._totals[at] - numbers)]

    @functools.cached_property
    def _totals(self) -> Any:
        """How many marks there are up to the end of each word."""
        return np.cumsum(np.bitwise_count(self._words), dtype=np.intp)

    def _places_in(self, at: Any) -> Any:
        bits = np.unpackbits(self._words[at].astype(_WORD, copy=False).view(np.uint8), bitorder="little")
        found = np.flatnonzero(bits.view(bool))
        return (at[found >> 6] << 6) + (found & 63)
