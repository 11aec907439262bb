"""Coverage-guided fuzzing of the tokenizer and of `load`. `.ci/sanitize` builds for it and runs it."""

import hashlib
import struct
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
from sklearn.feature_extraction.text import CountVectorizer

with atheris.instrument_imports(include=["streamfeat"]):
    from text_estimators import KINDS, teach

    import streamfeat as sf

SCIKIT_LEARN = CountVectorizer().build_analyzer()


def tokenizer(data):
    source = atheris.FuzzedDataProvider(data)
    options = {"lowercase": source.ConsumeBool(), "strip_accents": source.ConsumeBool()}
    kind, longest = source.PickValueInList(KINDS), source.ConsumeIntInRange(1, 3)
    text = source.ConsumeUnicode(len(data))
    if text.isascii():
        assert sf.tokenize(text) == SCIKIT_LEARN(text)
    if kind is not sf.Cooccurrence:
        options["ngram_range"] = (1, longest)
    model = teach(teach(kind(window=1, **options), text[::-1]), text)
    model.transform_one(text)
    model._check()
    if kind is sf.TFIDF:
        assert set(dict(model.top_k(10**6))) == set(sf.tokenize(text, **options))


def load(data):
    """The header's length and the checksum are put right, or almost no input would get past them."""
    body = data[20:-32]
    length = body.rfind(b"}}") + 2
    content = struct.pack("<8sIQ", b"\x89SFEAT\r\n", 1, length) + body
    PATH.write_bytes(content + hashlib.sha256(content).digest())
    try:
        model = sf.load(PATH)
    except sf.StateError:
        return
    if isinstance(model, tuple(KINDS)):
        model.mutate({"on": None})
        model.top_k()
        teach(model, "w1 w2 new", t=100).top_k()
        model.transform_one("w1 w2")
        model._stream.check()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        PATH = Path(folder, "state")
        atheris.Setup([sys.argv[0], *sys.argv[2:]], {"tokenizer": tokenizer, "load": load}[sys.argv[1]])
        atheris.Fuzz()
