"""`Alerts`: memory over a long log with request IDs, and what it finds in a real auth.log.

python -m benchmarks.alerts --lines 10_000_000 --auth-log auth.log.gz
"""

from __future__ import annotations

import argparse
import datetime as dt
import gzip
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import streamfeat
from streamfeat._base.times import Times

from .harness import Corpus, Row, in_fresh_process, resident_bytes

RATE, BATCH, SERVICES, CAP = 200, 5000, 20, 5000  # lines a second; lines; keys; terms for each
USUAL = ["request served", "cache miss for item", "token refreshed", "query took longer than planned"]
SYSLOG = re.compile(r"(?P<time>.{15}) \S+ (?P<service>[^\[:\s]+)\S* (?P<message>.*)")
FAILED_LOGIN = re.compile("Failed password|Invalid user|authentication failure|maximum authentication")


def run(corpus: Corpus) -> Iterator[Row]:
    yield long_log(corpus.limit or 1_000_000)


def long_log(n_lines: int) -> Row:
    sizes, seconds, n_faults, n_alerts = in_fresh_process(follow_long_log, n_lines)
    return Row(
        f"{n_lines:,} lines with request IDs, {SERVICES} keys, max_terms={CAP:,}",
        f"{', '.join(f'{size / 1e6:.0f}' for size in sizes)} MB by quarter; "
        f"{seconds / n_lines * 1e6:.1f} µs a line; {n_alerts} alerts for {n_faults} faults",
    )


def follow_long_log(n_lines: int) -> tuple[list[int], float, int, int]:
    """Each line has an ID of its own. Every 50 minutes, one service fails for 25 seconds."""
    model, rng = streamfeat.Alerts(on="message", by="service", max_terms=CAP), np.random.default_rng(0)
    batches, sizes, seconds, n_faults, n_alerts = max(4, n_lines // BATCH), [], 0.0, 0, 0
    for batch in range(batches):
        n_faults += (is_faulty := batch % 120 == 100)
        rows = [
            {"service": f"s{service}", "message": f"{USUAL[number % 4]} request={number:x}"}
            for service, number in rng.integers([SERVICES, 2**60], size=(BATCH, 2)).tolist()
        ]
        if is_faulty:
            rows[::50] = [{"service": f"s{n_faults % SERVICES}", "message": "disk full"}] * (BATCH // 50)
        start = time.process_time()
        model.learn_many(rows, t=(batch * BATCH + np.arange(BATCH)) / RATE)
        seconds += time.process_time() - start
        n_alerts += sum(alert.event == "open" for alert in model.poll())
        if (batch + 1) * 4 // batches > len(sizes):
            sizes.append(resident_bytes())
    return sizes, seconds, n_faults, n_alerts


def auth_log(path: Path) -> Iterator[Row]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        rows = [found.groupdict() for line in lines if (found := SYSLOG.match(line))]
    times, _ = Times().column([row["time"] for row in rows])
    bursts = labelled_bursts(times[[bool(FAILED_LOGIN.search(row["message"])) for row in rows]])

    def result(work: str, raised: list[float]) -> Row:
        found = sum(any(start - 600 <= t <= end + 360 for t in raised) for start, end in bursts)
        return Row(work, f"{len(raised)} alerts; {found} of {len(bursts)} bursts found")

    settings: dict[str, Any]
    for settings in ({}, {"by": "service"}, {"min_count": 20}, {"min_ratio": 30}, {"min_score": 100}):
        model = streamfeat.Alerts(on="message", **settings)
        model.learn_many(rows, t=times)
        yield result(f"Alerts {settings}", [a.time.timestamp() for a in model.poll() if a.event == "open"])
    for min_score in (25, 100):
        yield result(f"a new story of Trending(min_score={min_score})", new_stories(rows, times, min_score))


def labelled_bursts(failures: Any) -> list[tuple[float, float]]:
    """By a rule: a burst is ten failed logins in five minutes, and lasts until a gap of ten minutes."""
    bursts: list[tuple[float, float]] = []
    for first, tenth in zip(failures, failures[9:], strict=False):
        if tenth - first <= 300:
            goes_on = bursts and tenth - bursts[-1][1] <= 600
            bursts.append((bursts.pop()[0] if goes_on else first, tenth))
    return bursts


def new_stories(rows: list[dict[str, Any]], times: Any, min_score: float) -> list[float]:
    """For comparison: each whole minute at which a term leads a story, and did not a minute before."""
    model = streamfeat.Trending(on="message", recent=dt.timedelta(minutes=5), min_score=min_score)
    raised, before, done = [], set(), 0
    for minute in np.unique(np.add.outer(times // 60, np.arange(1, 7))) * 60:
        start, done = done, int(np.searchsorted(np.maximum.accumulate(times), minute))
        model.learn_many(rows[start:done], t=times[start:done])
        model.advance(minute)
        leaders = {story[0] for story, _ in model.groups()}  # type: ignore[index]
        raised += [minute] * len(leaders - before)
        before = leaders
    return raised


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.alerts", description="Measure Alerts.")
    parser.add_argument("--lines", type=int, default=1_000_000, help="the length of the generated log")
    parser.add_argument("--auth-log", type=Path, help="a Linux host's auth.log, which may be gzipped")
    arguments = parser.parse_args()
    for row in [long_log(arguments.lines), *(auth_log(arguments.auth_log) if arguments.auth_log else ())]:
        print(f"{row.work}: {row.result}")
