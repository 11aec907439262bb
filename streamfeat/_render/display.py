"""Rankings as plain text and as HTML. Whatever a feature holds, it is shown and never interpreted."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

Entries = Sequence[tuple[Any, float]]

# Control characters, line separators, changes of writing direction and lone surrogates. Joiners are not
# here, because Persian, Indic scripts and emoji are spelled with them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
BAR_COLOR = "#3b7dbd"
_WIDEST = 60  # one long feature overhangs its column instead of widening every row


def printable(text: str) -> str:
    """`text` with what would steer a terminal written as an escape, such as `\\x1b`."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def name_of(feature: Any) -> str:
    """A pair of words is named as `Cooccurrence.transform_one` keys it."""
    return " ".join(map(str, feature)) if isinstance(feature, tuple) else str(feature)


def shown(feature: Any) -> str:
    return printable(name_of(feature))


def tail(text: str, most: int) -> str:
    """The end of a long key, which is where the names of loggers, hosts and paths differ."""
    return text if len(text) <= most else f"...{text[3 - most :].lstrip('.')}"


def numerals(scores: Iterable[float]) -> list[str]:
    """The scores with one number of decimals, which gives the largest at least four digits."""
    scores = list(scores)
    largest = _largest(scores)
    decimals = min(12, max(2, 3 - math.floor(math.log10(largest)))) if largest else 4
    return [f"{score:z.{decimals}f}" for score in scores]


def percent(share: float) -> str:
    return f"{share:.1%}"


def shares(scores: Iterable[float]) -> list[float]:
    """The length of each score's bar, from 0 to 1."""
    scores = list(scores)
    largest = _largest(scores) or 1.0
    return [min(1.0, abs(score) / largest) for score in scores]


def _largest(scores: list[float]) -> float:
    return max((abs(score) for score in scores if math.isfinite(score)), default=0.0)


def cells(entries: Entries) -> list[tuple[str, str, str]]:
    """Each entry's rank, feature and score, as they are printed."""
    scores = numerals(score for _, score in entries)
    return [(str(i + 1), shown(feature), scores[i]) for i, (feature, _) in enumerate(entries)]


def aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Rows in columns. `sides` has `<` or `>` for each; a Han character is two cells wide."""
    from rich.cells import cell_len

    widths = [min(_WIDEST, max(map(cell_len, column))) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        space = " " * (width - cell_len(cell))
        return cell + space if side == "<" else space + cell

    return "\n".join("  ".join(map(padded, row, widths, sides)).rstrip() for row in rows)


def as_text(entries: Entries) -> str:
    return aligned([("rank", "feature", "score"), *cells(entries)], "><>")


def as_html(entries: Entries) -> str:
    import html

    rows = []
    lengths = shares(score for _, score in entries)
    for (rank, name, score), length in zip(cells(entries), lengths, strict=True):
        color = "#c8553d" if score.startswith("-") else BAR_COLOR
        bar = f'<div style="width:{length:.1%};height:0.8em;background:{color}"></div>'
        rows.append(
            f'<tr><td>{rank}</td><td style="text-align:left">{html.escape(name)}</td>'
            f'<td>{score}</td><td style="width:12em">{bar}</td></tr>'
        )
    head = '<tr><th>rank</th><th style="text-align:left">feature</th><th>score</th><th></th></tr>'
    # These classes keep a notebook from typesetting whatever stands between two dollar signs.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"
    )
