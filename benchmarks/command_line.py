"""The command line against a bare loop and against polars: whole processes, start-up included."""

from __future__ import annotations

import csv
import gzip
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .harness import REPEATS, Corpus, Row

COMMAND = [sys.executable, "-m", "streamfeat"]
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
# Each prints the names of its top five.
_POLARS_TERMS = r"""
import sys, polars as pl
from polars import col
read = pl.read_ndjson if sys.argv[1].endswith(".jsonl") else pl.read_csv
posts = read(sys.argv[1]).with_columns(size=pl.len().over("label").cast(float))
n = len(posts)
words = posts.with_columns(col("text").str.to_lowercase().str.extract_all(r"\w\w+").list.unique())
cells = words.explode("text").drop_nulls().group_by("text", "label").agg(col("size").first(), has=pl.len())
cells = cells.with_columns(df=col("has").sum().over("text"), lacks=col("size") - col("has"))
part = lambda count, margin: (count * (count / margin * n / col("size")).log()).fill_nan(0).sum()
untouched = ((n - col("size").sum()) * (n / (n - col("df").first())).log()).fill_nan(0)
information = part(col("has"), col("df")) + part(col("lacks"), n - col("df")) + untouched
print(*cells.group_by("text").agg(mi=information).top_k(5, by="mi")["text"])
"""
_POLARS_COLUMNS = """
import sys, numpy as np, polars as pl
table = pl.read_csv(sys.argv[1])
labels = table.drop_in_place("label").to_numpy()
def information(values):
    bins = np.minimum((values - values.min()) * (16 / np.ptp(values)), 15).astype(int)
    joint = np.bincount(16 * labels + bins, minlength=32).reshape(2, 16) / len(labels)
    return np.nansum(joint * np.log(joint / np.outer(joint.sum(1), joint.sum(0))))
print(*sorted(table.columns, key=lambda name: information(table[name].to_numpy()))[-5:])
"""
_ROWS, _COLUMNS = 100_000, 50


def run(corpus: Corpus) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _against_a_loop(corpus, str(Path(folder, "corpus.jsonl.gz")))
        path = str(Path(folder, "table.csv"))
        if corpus.labelled:
            with open(path, "w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([("text", "label"), *corpus.labelled])
            yield _against_polars("terms --label, from CSV", "terms", _POLARS_TERMS, path)
            lines = Path(folder, "posts.jsonl")
            lines.write_text("".join(json.dumps({"text": x, "label": y}) + "\n" for x, y in corpus.labelled))
            yield _against_polars("terms --label, from JSON Lines", "terms", _POLARS_TERMS, str(lines))
        _write_numbers(path)
        work = f"columns, from a CSV of {_ROWS:,} rows of {_COLUMNS} numbers"
        yield _against_polars(work, "columns", _POLARS_COLUMNS, path)
    waits = [_wall_seconds([*COMMAND, "--help"]) for _ in range(REPEATS)]
    yield Row("--help", f"{statistics.median(waits):.2f} s by the clock")


def _against_a_loop(corpus: Corpus, path: str) -> Iterator[Row]:
    with gzip.open(path, "wt", compresslevel=6, encoding="utf-8") as file:
        # The command line skips a row whose label is empty, which would spare it work.
        file.writelines(json.dumps({"text": x, "label": f"_{y}"}) + "\n" for x, y in corpus.stream())
    for work, flags, estimator, arguments in _CASES:
        loop = [sys.executable, "-c", _BARE_LOOP.format(estimator=estimator, arguments=arguments), path]
        ours, bare = in_turns([*COMMAND, "terms", path, *flags], loop)
        yield Row(work, f"{ours / bare:.2f}× a bare loop's time ({ours:.2f} against {bare:.2f} s)")


def _against_polars(work: str, name: str, script: str, path: str) -> Row:
    command = [*COMMAND, name, path, "--label", "label", "-k", "5", "--format", "json"]
    peer = [sys.executable, "-c", script, path]
    agree = {row["feature"] for row in json.loads(_output(command))} == set(_output(peer).split())
    ours, theirs = in_turns(command, peer)
    result = f"{theirs / ours:.2f}× polars on one thread ({ours:.2f} against {theirs:.2f} s)"
    return Row(work, result + ("" if agree else "; the top fives differ"))


def _write_numbers(path: str) -> None:
    """Five of the columns tell the label."""
    rng = np.random.default_rng(1)
    labels = rng.integers(2, size=(_ROWS, 1))
    numbers = rng.standard_normal((_ROWS, _COLUMNS)) + labels * (np.arange(_COLUMNS) % 10 == 0) / 2
    header = ",".join([*(f"x{i}" for i in range(_COLUMNS)), "label"])
    np.savetxt(path, np.hstack([numbers, labels]), "%.17g", ",", header=header, comments="")


def in_turns(*commands: list[str], stdin: bytes = b"") -> list[float]:
    """The median CPU seconds of each command."""
    turns = [[_cpu_seconds(command, stdin) for command in commands] for _ in range(REPEATS)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def _output(command: list[str], stdin: bytes = b"") -> str:
    one_thread = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    environment = os.environ | one_thread | {"PYTHONUTF8": "1"}
    return subprocess.run(
        command, input=stdin, check=True, capture_output=True, env=environment
    ).stdout.decode()


def _cpu_seconds(command: list[str], stdin: bytes) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    _output(command, stdin)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _wall_seconds(command: list[str]) -> float:
    start = time.perf_counter()
    _output(command)
    return time.perf_counter() - start
