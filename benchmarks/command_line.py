"""What the command line adds to the library: whole processes, start-up included."""

from __future__ import annotations

import gzip
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .harness import REPEATS, Corpus, Row

_COMMAND = [sys.executable, "-m", "streamfeat"]
_BARE_LOOP = """
import gzip, json, sys, streamfeat
estimator = streamfeat.{estimator}
with gzip.open(sys.argv[1], "rt", encoding="utf-8") as lines:
    for line in lines:
        row = json.loads(line)
        estimator.learn_one({arguments})
print(estimator.top_k())
"""
_CASES = (
    ("terms --label", ["--label", "label"], "TermSelector()", "row['text'], row['label']"),
    ("terms", [], "TFIDF(stop_words='english', max_df=0.1)", "row['text']"),
)


def run(corpus: Corpus) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "corpus.jsonl.gz"))
        with gzip.open(path, "wt", compresslevel=6, encoding="utf-8") as file:
            # The command line skips a row whose label is empty, which would spare it work.
            file.writelines(json.dumps({"text": x, "label": f"_{y}"}) + "\n" for x, y in corpus.stream())
        for work, flags, estimator, arguments in _CASES:
            command = [*_COMMAND, "terms", path, *flags]
            loop = [sys.executable, "-c", _BARE_LOOP.format(estimator=estimator, arguments=arguments), path]
            turns = [(_cpu_seconds(command), _cpu_seconds(loop)) for _ in range(REPEATS)]
            ours, bare = map(statistics.median, zip(*turns, strict=True))
            yield Row(work, f"{ours / bare:.2f}× a bare loop's time ({ours:.2f} against {bare:.2f} s)")
    waits = [_wall_seconds([*_COMMAND, "--help"]) for _ in range(REPEATS)]
    yield Row("--help", f"{statistics.median(waits):.2f} s by the clock")


def _cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _wall_seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start
