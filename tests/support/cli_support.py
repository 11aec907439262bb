"""Running the command line inside the test's own process, and independent scores to hold it to."""

import contextlib
import io
import json
import os
import random
import sys
import time
from typing import NamedTuple
from unittest import mock

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import mutual_info_score

from streamfeat.cli import main

COMMAND = [sys.executable, "-m", "streamfeat"]
_OPENINGS = ("streamfeat: reading", "streamfeat: going by")


class Done(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments, stdin=b"", chance=False):
    """Few rows are always no better than chance, so the line that says so is dropped, unless `chance`."""
    out, err = io.StringIO(), io.StringIO()
    piped = io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin)))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), mock.patch("sys.stdin", piped):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    notes = [line for line in err.getvalue().splitlines(True) if chance or "better than chance" not in line]
    return Done(status, out.getvalue(), "".join(notes))


def scores(*arguments, stdin=b""):
    done = run(*arguments, "--format", "json", stdin=stdin)
    assert done.status == 0, done.err
    return {row["feature"]: row["score"] for row in json.loads(done.out)}


def written(*arguments, stdin=b""):
    """The JSON lines of a run that succeeds, read as strictly as other languages read them."""
    done = run(*arguments, stdin=stdin)
    assert done.status == 0 and done.out[-1:] in ("\n", ""), done.err
    return [json.loads(line, parse_constant=pytest.fail) for line in done.out.splitlines()]


def listed(line):
    return {row["feature"]: row["score"] for row in line["ranking"]}


def refusal(*arguments, stdin=b""):
    """The one line that a failed run ends with."""
    done = run(*arguments, stdin=stdin)
    errors = [line for line in done.err.splitlines() if not line.startswith(_OPENINGS)]
    assert done.status != 0 and done.out == ""
    assert len(errors) == 1 and errors[0].startswith("streamfeat: error: "), done.err
    return errors[0]


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def json_lines(*objects):
    return "".join(json.dumps(fields) + "\n" for fields in objects).encode()


def term_information(rows):
    """Each term's mutual information with the label in (text, label) rows, by scikit-learn."""
    texts, labels = zip(*rows, strict=True)
    vectorizer = CountVectorizer(binary=True)
    present = vectorizer.fit_transform(texts).toarray()
    return {term: mutual_info_score(present[:, i], labels) for term, i in vectorizer.vocabulary_.items()}


posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


rng = random.Random(0)
ROWS = [
    (" ".join(rng.choices(["oil", "gas", "corn", "rice", "gold"][i % 3 :], k=3)), i % 3) for i in range(60)
]
LINES = [json_lines({"text": text, "label": label, "t": i}) for i, (text, label) in enumerate(ROWS)]
LABELLED = ("--label", "label")
