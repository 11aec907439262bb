"""Fonts for a chart's text, which may be in any script."""

from __future__ import annotations

import contextlib
import functools
import os
import unicodedata
import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib
from matplotlib import font_manager, ft2font

from .display import shown, tail

_LONGEST = 40
_LONGEST_HEADING = 44
_JOINERS = {"\u200c", "\u200d"}  # they shape the letters beside them


class Lettering:
    """How to write some features: matplotlib's own font, then installed ones for the letters it lacks."""

    def __init__(self, features: Iterable[Any]) -> None:
        families = list(matplotlib.rcParams["font.family"])
        names = map(shown, features)
        characters = {c for name in names for c in name[:_LONGEST] + name[-_LONGEST_HEADING:]} - _JOINERS
        # Other format characters have nothing to draw, and U+FEFF crashes matplotlib's PDF and EPS writers.
        invisible = {c for c in characters if unicodedata.category(c) == "Cf"}
        letters = characters - invisible
        for family in families:
            letters -= _within(font_manager.findfont(font_manager.FontProperties(family=[family])), letters)
        while letters:
            found = {family: _within(path, letters) for family, path in _installed().items()}
            best = max(found, key=lambda family: len(found[family]), default="")
            if not found.get(best):
                break
            families.append(best)
            letters -= found[best]
        if letters:
            warnings.warn(
                f"no installed font has {''.join(sorted(letters)[:5])!r}, so the chart shows code points "
                "instead; install a font for that script, such as Noto Sans CJK for Chinese",
                stacklevel=4,
            )
        self._escapes = {ord(c): ascii(c)[1:-1] for c in letters | invisible}
        self.style: dict[str, Any] = {"fontfamily": families, "parse_math": False, "usetex": False}

    def text(self, feature: Any) -> str:
        name = shown(feature).translate(self._escapes)
        return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 3]}..."

    def heading(self, name: Any) -> str:
        return tail(shown(name).translate(self._escapes), _LONGEST_HEADING)


def _within(path: str, letters: set[str]) -> set[str]:
    font = ft2font.FT2Font(path)
    return {letter for letter in letters if font.get_char_index(ord(letter))}


@functools.cache
def _installed() -> dict[str, str]:
    """A file for each family of fonts, those of regular weight and without serifs first."""
    manager = font_manager.fontManager
    # matplotlib lists the system's fonts once and keeps the list on disk, so it misses any installed since.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # such as a bitmap font
            manager.addfont(path)
    files: dict[str, str] = {}
    for font in sorted(
        manager.ttflist, key=lambda f: (f.weight != 400, "Sans" not in f.name, f.name, f.fname)
    ):
        # The last resort has a box for every character, and a listed file may have been removed since.
        if font.style == "normal" and not font.name.startswith("Last Resort") and os.path.exists(font.fname):
            files.setdefault(font.name, font.fname)
    return files
