"""The public interface of the installed streamfeat, as plain data."""

import argparse
import importlib
import inspect
from unittest import mock

import streamfeat
from streamfeat import cli

MODULES = ["", ".compat", ".engines.dask", ".engines.kafka"]  # those that the manual shows


def signatures():
    """The parameters of each public function, class and method; `None` for what is not called."""
    found = {}
    for path in MODULES:
        module = importlib.import_module(f"streamfeat{path}")
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = _parameters(value)
            if inspect.isclass(value) and path in ("", ".engines.kafka"):
                found |= _members(value)
    return found | _members(type(streamfeat.compat.to_sklearn(streamfeat.TFIDF())))


def _members(kind):
    """Those that streamfeat defines; its dependencies answer for the rest."""
    own = {name for base in kind.__mro__ if base.__module__.startswith("streamfeat") for name in vars(base)}
    public = sorted(name for name in own if not name.startswith("_") and not name.endswith("_request"))
    return {f"{kind.__name__}.{name}": _parameters(getattr(kind, name)) for name in public}


def _parameters(value):
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return None
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(value).parameters.values()
    ]


def flags():
    """For each command's options and arguments: the number of values, the choices, and whether required."""
    with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True) as parse:
        parse.side_effect = KeyboardInterrupt
        cli.main([])
    return dict(_flags(parse.call_args.args[0], "streamfeat"))


def _flags(parser, command):
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for name, child in action.choices.items():
                yield from _flags(child, f"{command} {name}")
            continue
        for flag in action.option_strings or [action.metavar]:
            choices = action.choices and sorted(action.choices)
            yield (
                f"{command} {flag}",
                {"values": action.nargs, "choices": choices, "required": action.required},
            )
