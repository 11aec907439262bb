"""Which 20 terms best tell a docstring's package? Each strategy predicts every docstring, then learns it."""

import ast
import random
import sysconfig
from pathlib import Path

from river import evaluate, metrics, naive_bayes

import streamfeat

stream = [
    (text, package)
    for package in ("asyncio", "email", "http", "importlib", "logging", "unittest", "xml")
    for path in sorted(Path(sysconfig.get_path("stdlib"), package).glob("*.py"))
    for node in ast.walk(ast.parse(path.read_bytes()))
    if isinstance(node, ast.FunctionDef | ast.ClassDef) and (text := ast.get_docstring(node))
]
random.Random(0).shuffle(stream)

for strategy in ("best", "per_label", "diverse"):
    selector = streamfeat.TermSelector(k=20, strategy=strategy, stop_words="english")
    accuracy = evaluate.progressive_val_score(
        stream, selector | naive_bayes.MultinomialNB(), metrics.Accuracy()
    )
    print(f"{strategy}: {accuracy}\n  {' '.join(selector.freeze().terms)}")
