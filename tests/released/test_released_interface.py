"""Every call and command that a release took is still taken."""

import json
from pathlib import Path

import pytest
import released_interface as interface
from quix import needs_quix

FOLDERS = sorted(Path(__file__).parent.glob("v*"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# Defaults that may differ from the released ones. With `None` a selector counts every row: a result that was
# exact stays the same, one that came from a thin sample is corrected, and 2000 still gives what it gave.
# With `None`, no key is dropped unasked, and a Kafka directory has a consumer group of its own.
NEW_DEFAULTS = {
    ("FeatureSelector", "max_samples"): "None",
    ("PerKey", "max_keys"): "None",
    ("run", "group"): "None",
}


def recorded(name):
    pages = (json.loads((folder / f"{name}.json").read_text("utf-8")) for folder in FOLDERS)
    return [item for page in pages for item in page.items()]


@pytest.mark.parametrize("kind", ["signatures", "flags"])
def test_no_name_is_gone(kind):
    if kind == "signatures":
        needs_quix()
    assert dict(recorded(kind)).keys() - getattr(interface, kind)().keys() == set()


def test_parameters_keep_their_names_places_and_defaults():
    needs_quix()
    today = interface.signatures()
    for name, released in recorded("signatures"):
        if released is None:
            continue
        kind = name.rpartition(".")[2]
        allowed = [[*p[:2], NEW_DEFAULTS.get((kind, p[0]), p[2])] for p in released]
        released = [new if new in today[name] else old for old, new in zip(released, allowed, strict=True)]
        positional = [p for p in released if p[1] in POSITIONAL]
        assert today[name][: len(positional)] == positional, name
        assert [p for p in released if p not in today[name]] == [], name
        added = [p for p in today[name] if p[0] not in {old[0] for old in released}]
        assert [p for p in added if p[2] is None and not p[1].startswith("VAR_")] == [], name


def test_flags_take_what_they_took():
    today = interface.flags()
    for name, released in recorded("flags"):
        now = today[name]
        assert now["values"] == released["values"], name
        assert now["choices"] is None or set(now["choices"]) >= set(released["choices"]), name
    required = {name for name, flag in recorded("flags") if flag["required"]}
    commands = {name.rpartition(" ")[0] for name, _ in recorded("flags")}
    for name, flag in today.items():
        assert not flag["required"] or name in required or name.rpartition(" ")[0] not in commands, name
