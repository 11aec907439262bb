"""Real labelled text that is on every machine: the docstrings of Python's standard library."""

from __future__ import annotations

import ast
import random
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_PACKAGES = (
    "asyncio",
    "collections",
    "email",
    "http",
    "importlib",
    "logging",
    "multiprocessing",
    "unittest",
    "urllib",
    "xml",
)
_DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def docstrings() -> Iterator[tuple[str, str]]:
    """Each docstring with the name of its package, shuffled in the same way on every run.

    The sources are parsed, so none of the packages is imported.

    """
    library = Path(sysconfig.get_path("stdlib"))
    found = [
        (text, package)
        for package in _PACKAGES
        for path in sorted((library / package).rglob("*.py"))
        for text in _within(ast.parse(path.read_bytes()))
    ]
    random.Random(0).shuffle(found)
    yield from found


def _within(node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[str]:
    if text := ast.get_docstring(node):
        yield text
    for child in node.body:
        if isinstance(child, _DEFINITIONS):
            yield from _within(child)
