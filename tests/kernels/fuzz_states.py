"""What `fuzz.py` tries on `load`: a file is refused with a `StateError`, or gives an estimator that works."""

import contextlib
import hashlib
import json
import shutil
import struct
import tempfile
from pathlib import Path

from fuzz_targets import (
    KEYED_MODELS,
    OTHER_MODELS,
    TABLE_MODELS,
    TEXT_MODELS,
    answer,
    event_for,
    label_for,
    scores,
)

import streamfeat as sf
from streamfeat import _file_format

TESTS = Path(__file__).parents[1]
PREFIX = struct.Struct("<8sIQ")  # magic, version, length of the header
DIGEST_SIZE = 32


def exercise(model, steps):
    for i in steps:
        if model._traits.takes == "values":
            model.update(i % 5, i % 2)
            model.get()
            continue
        x = event_for(model, f"aa w{'abcde'[i % 5]} w{'abc'[i % 3]}", i)
        model.learn_one(x, *label_for(model, i), t=i / 2)
        answer(model, x)
    return model


def write_seeds(folder):
    """A small state of every estimator in today's format, and the files of earlier formats."""
    models = [make() for make in TEXT_MODELS + TABLE_MODELS + KEYED_MODELS + OTHER_MODELS]
    models += [sf.MutualInfo(), sf.KNNMutualInfo(), sf.KNNMutualInfo(window=5)]
    models += [sf.FrozenTerms(["aa", "wb"]), sf.FrozenColumns(["size", "kind"], categories=[None, ["aa"]])]
    for number, model in enumerate(models):
        exercise(model, range(9)).save(folder / f"{number}.state")
    for path in TESTS.glob("released/v*/*.state"):
        shutil.copy(path, folder / f"{path.parent.name}-{path.name}")


def _repaired(data):
    """Version, header length and checksum are put right, or almost no input would get past them."""
    version, body = (data[8] - 1) % _file_format.VERSION + 1, data[PREFIX.size : -DIGEST_SIZE]
    _, length = json.JSONDecoder().raw_decode(body.decode("latin-1"))
    content = PREFIX.pack(_file_format.MAGIC, version, length) + body
    return content + hashlib.sha256(content).digest()


def load(data):
    with contextlib.suppress(IndexError, ValueError, RecursionError):
        data = _repaired(data)
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        try:
            model = sf.load(file.name)
        except sf.StateError:
            return
    # An altered file may ask for other input, as when a feature's kind or a limit has changed.
    with contextlib.suppress(TypeError, ValueError):
        exercise(model, range(100, 103))
    if model._traits.ranks is not None:
        scores(model)
    if hasattr(model, "_stream") and model._traits.takes == "text":
        model._stream.check()
