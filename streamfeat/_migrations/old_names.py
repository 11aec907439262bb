"""The private names that pickles of format versions 1 and 2 ask for, and which no longer exist.

`pickle` looks a name up in `sys.modules`, so a module that is gone has a stand-in there.
"""

from __future__ import annotations

import functools
import importlib
import sys
import types
from typing import Any

# What stands in for each name, as a module of this package and a name in it.
_STAND_INS = {
    "streamfeat._kernels.columns.Columns": "builtins:list",
    "streamfeat.compat._Buckets": ".adapter:Buckets",
    "streamfeat.compat._Category": ".adapter:Category",
    "streamfeat.compat._columns.Watch": ".adapter:Watch",
    "streamfeat.compat._layout.Layout": ".adapter:Layout",
    "streamfeat.compat._tables.Category": ".adapter:Category",
}
_GONE = ("_kernels.columns", "compat._columns", "compat._layout", "compat._tables")


def find(module: str, name: str) -> Any:
    """A module's `__getattr__`, once `module` is bound."""
    if (stand_in := _STAND_INS.get(f"{module}.{name}")) is None:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    home, _, name = stand_in.partition(":")
    return getattr(importlib.import_module(home, __package__), name)


def install() -> None:
    for path in _GONE:
        module = sys.modules[f"streamfeat.{path}"] = types.ModuleType(f"streamfeat.{path}")
        vars(module)["__getattr__"] = functools.partial(find, module.__name__)
