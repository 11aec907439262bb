"""Guess a docstring's package, learning as the guesses are marked, from the 300 most telling terms."""

import ast
import random
import sysconfig
from pathlib import Path

from river import evaluate, metrics, naive_bayes

import streamfeat

stream = [
    (text, package)
    for package in ("asyncio", "email", "logging", "unittest")
    for path in sorted(Path(sysconfig.get_path("stdlib"), package).glob("*.py"))
    for node in ast.walk(ast.parse(path.read_bytes()))
    if isinstance(node, ast.FunctionDef | ast.ClassDef) and (text := ast.get_docstring(node))
]
random.Random(0).shuffle(stream)

selector = streamfeat.TermSelector(k=300, stop_words="english")
model = selector | naive_bayes.MultinomialNB()
evaluate.progressive_val_score(stream, model, metrics.Accuracy(), print_every=250)

print(f"\nThe classifier sees {selector.k} of {selector.n_terms:,} terms at a time.")
for package in selector.labels:
    print(f"{package:>10}: {', '.join(term for term, _ in selector.top_k(6, label=package))}")
