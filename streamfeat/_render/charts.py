"""Rankings as pictures."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .display import BAR_COLOR, Entries, numerals, percent, shares

try:
    from matplotlib import dates, ticker
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("charts need matplotlib: pip install 'streamfeat[plot]'") from error

from .fonts import Lettering as Lettering

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Sections = Sequence[tuple[str, Entries]]  # each with its heading, which may be empty

RANKS_SIZE = (8.0, 4.5)


def bars_size(rows: int) -> tuple[float, float]:
    """Inches that leave each bar room for its name."""
    return 6.4, 1.1 + 0.26 * max(rows, 2)


def new_axes(size: tuple[float, float]) -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def bars(ax: Axes, sections: Sections, lettering: Lettering) -> None:
    """A bar for each feature, all on one scale."""
    rows = _rows(ax, sections, lettering)
    scores = [score for _, entries in sections for _, score in entries]
    drawn = ax.barh(rows, scores, height=0.72, color=BAR_COLOR)
    ax.bar_label(drawn, numerals(scores), padding=3, fontsize="small", color="0.35")
    ax.margins(x=0.2)
    if not any(scores):
        ax.set_xlim(0, 1)
    ax.set_xlabel("score")
    ax.xaxis.set_major_locator(ticker.MaxNLocator(4))


def contrasts(ax: Axes, sections: Sections, lettering: Lettering) -> None:
    """Two bars for each condition: the `share` of its label's rows that meet it, and that of the `rest`."""
    rows = _rows(ax, sections, lettering)
    conditions = [condition for _, entries in sections for condition, _ in entries]
    for offset, label, color, parts in (
        (-0.2, "rows with the label", BAR_COLOR, [condition.share for condition in conditions]),
        (0.2, "the other rows", "0.7", [condition.rest for condition in conditions]),
    ):
        drawn = ax.barh([row + offset for row in rows], parts, height=0.4, color=color, label=label)
        ax.bar_label(drawn, [percent(part) for part in parts], padding=3, fontsize="x-small", color="0.35")
    ax.set_xlim(0, 1.12)
    ax.set_xticks([0, 0.25, 0.5, 0.75, 1])
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set_xlabel("share of rows that meet the condition")


def _rows(ax: Axes, sections: Sections, lettering: Lettering) -> list[int]:
    """Name the features down the axis, each section under its heading, and return the row of each."""
    rows: list[int] = []
    row = 0
    for heading, entries in sections:
        if heading:
            name, start = lettering.heading(heading), ax.get_yaxis_transform()
            ax.text(0.01, row, name, transform=start, va="center", weight="bold", **lettering.style)
            row += 1
        rows += range(row, row + len(entries))
        row += len(entries)
    names = [lettering.text(feature) for _, entries in sections for feature, _ in entries]
    ax.set_yticks(rows, names, **lettering.style)
    ax.set_ylim(max(row, 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)
    return rows


def ranks(ax: Axes, history: Mapping[Any, Entries], k: int) -> None:
    """A line for each of the last ranking's first `k` features, named at its right end."""
    positions = list(history)
    places = [{feature: i + 1 for i, (feature, _) in enumerate(entries)} for entries in history.values()]
    leaders = list(places[-1])[:k] if places else []
    lettering = Lettering(leaders)
    reached = max((place.get(feature, 1) for place in places for feature in leaders), default=1)
    depth = min(reached, 2 * k)
    for feature in leaders:
        # Whatever is lower than the chart goes, or not ranked at all, runs along a last row of its own.
        path = [min(place.get(feature, depth + 1), depth + 1) for place in places]
        (line,) = ax.plot(positions, path, linewidth=2, marker="o", markersize=3.5, alpha=0.9)
        ax.annotate(
            lettering.text(feature),
            (1, path[-1]),
            xycoords=("axes fraction", "data"),
            verticalalignment="center",
            color=line.get_color(),
            **lettering.style,
        )
    ticks = [rank for rank in range(1, depth + 1) if rank == 1 or depth <= 10 or rank % 5 == 0]
    ax.set_yticks([*ticks, depth + 1], [*map(str, ticks), "lower"])
    ax.set_ylim(depth + 1.6, 0.4)
    ax.axhspan(depth + 0.5, depth + 1.6, color="0.94", zorder=0)
    ax.margins(x=0.015)
    ax.set_ylabel("rank")
    _along_stream(ax, positions)


def episodes(ax: Axes, history: Mapping[Any, Entries], k: int) -> None:
    """A row for each of the `k` features that ever scored most, with a dot wherever it was in the top `k`.

    This suits trends, which come and go. A dot's area is the score, and its shade the rank.

    """
    dots = [
        (score, position, feature, rank)
        for position, entries in history.items()
        for rank, (feature, score) in enumerate(entries[:k], 1)
    ]
    dots.sort(key=lambda dot: -dot[0])
    peaks: dict[Any, Any] = {}
    for _, position, feature, _ in dots:
        if len(peaks) < k:
            peaks.setdefault(feature, position)
    rows = {feature: row for row, feature in enumerate(sorted(peaks, key=peaks.__getitem__))}
    ax.plot(list(history), [0] * len(history), linestyle="none")  # the axis spans the whole stream
    if dots:
        scores, positions, features, places = zip(*(dot for dot in dots[::-1] if dot[2] in rows), strict=True)
        sizes = [4 + 200 * share for share in shares(scores)]
        drawn = ax.scatter(positions, [rows[f] for f in features], sizes, places, vmin=1, vmax=max(k, 2))
        scale = ax.figure.colorbar(drawn, ticks=ticker.MaxNLocator(integer=True), label="rank", aspect=30)
        scale.ax.invert_yaxis()
    lettering = Lettering(rows)
    ax.set_yticks(range(len(rows)), [lettering.text(feature) for feature in rows], **lettering.style)
    ax.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", color="0.9")
    ax.set_axisbelow(True)
    _along_stream(ax, list(history))


def _along_stream(ax: Axes, positions: Sequence[Any]) -> None:
    """Ticks for counts or times, few and short enough not to run into each other."""
    if all(isinstance(position, int) for position in positions):
        ax.xaxis.set_major_locator(ticker.MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:,.0f}")
    elif all(isinstance(position, dt.date) for position in positions):
        zone = positions[0].tzinfo if isinstance(positions[0], dt.datetime) else None
        locator = dates.AutoDateLocator(zone, minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
    ax.spines[["top", "right"]].set_visible(False)
