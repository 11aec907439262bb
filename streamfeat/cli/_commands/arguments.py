"""The commands and their options."""

from __future__ import annotations

import argparse
import functools
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from .._input import flags
from .._messages import option
from .._service import options as service
from . import catalog, settings
from . import option_types as types
from .parser import Parser

_NAMES = ("demo", *catalog.COMMANDS, "show", "worker")
_DEMO = ("streamfeat demo", "streamfeat demo --plot terms.png --plot-ranks ranks.png")
_SHOW = ("streamfeat show monday.state tuesday.state -k 20", "streamfeat show counts/ --every 5s")
_EXTRAS = {"per_label": "list what sets each label apart", "groups": "list the terms of one story together"}
# Every command has these, whether or not it offers them.
_ABSENT = {
    **dict.fromkeys(["text", "label", "multilabel", "time", "by", "max_keys", "every", "format", "plot"]),
    **dict.fromkeys(["k", "plot_ranks", "jobs", "scheduler", "time_format", "fields", "weight"]),
    **dict.fromkeys([*_EXTRAS, "changes", "no_live"], False),
}


class _Version(argparse.Action):
    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        from importlib import metadata

        try:
            print(f"streamfeat {metadata.version('streamfeat')}")
        except metadata.PackageNotFoundError:
            print("streamfeat, not installed")
        raise SystemExit(0)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The options. Those that are an estimator's settings are there only if they were given."""
    parser = Parser(
        prog="streamfeat",
        description="Rank the terms, trends, word pairs or columns of a file or a pipe, or alert on a log.",
        examples=[_DEMO[0], *(command.examples[0] for command in catalog.COMMANDS.values()), _SHOW[0]],
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.set_defaults(**_ABSENT)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    # It takes a while to add every command's options, and a run needs only its own.
    for name in [argv[0]] if argv and argv[0] in _NAMES else _NAMES:
        _add_command(commands, name)
    options = parser.parse_args(argv)
    if options.command is None:
        parser.print_help(sys.stderr)
        raise SystemExit(2)
    return options


def _add_command(commands: Any, name: str) -> None:
    if name == "demo":
        summary = "watch it work on the docstrings of Python's standard library"
        _progress(_output(_command(commands, name, summary, _DEMO)))
    elif name == "show":
        summary = "print the ranking or the open incidents of saved states, merged"
        _show(_command(commands, name, summary, _SHOW, "STATE... [options]"))
    elif name == "worker":
        summary = "learn from a Kafka topic, beside any number of other workers"
        _workers(_command(commands, name, summary, [_worker_example("terms")]))
    else:
        command = catalog.COMMANDS[name]
        _learning(_command(commands, name, command.summary, command.examples, "FILE... [options]"), name)


def _command(commands: Any, name: str, summary: str, examples: Sequence[str], usage: str = "") -> Parser:
    command: Parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        usage=f"%(prog)s {usage}" if usage else None,
        examples=examples,
    )
    return command


def _learning(parser: Parser, name: str) -> None:
    command = catalog.COMMANDS[name]
    parser.set_defaults(kind=name)
    flags.add_files(parser)
    _columns(parser, name)
    if command.ranks:
        output = _output(parser, command.extras, auto=any(model.label for model in catalog.models(name)))
        _following(output, "1000 rows, or 30s")
        _progress(output)
    elif name == "alerts":
        add = parser.add_argument_group("output").add_argument
        add("--format", choices=("json",), help="JSON lines in a terminal too")
        add("--no-live", action="store_true", help="show no live list of the open incidents")
    else:
        parser.add_argument("-k", type=types.positive, metavar="N", help="keywords a document (default: 10)")
    settings.add(parser, command.settings, command.hints)
    flags.add_reading(parser, rows=command.rows)
    group = parser.add_argument_group("long runs")
    group.add_argument("--state", metavar="PATH", help="resume from this file, and save to it")
    _checkpoint_interval(group)
    service.add_metrics(group)
    if command.ranks:
        add = group.add_mutually_exclusive_group().add_argument
        add("--jobs", type=types.positive, metavar="N", help="learn in N processes; fastest on several files")
        add("--scheduler", metavar="ADDRESS", help="learn on a running Dask cluster")


def _show(parser: Parser) -> None:
    parser.add_argument("states", nargs="+", metavar="STATE", help="a state file, or the workers' folder")
    _following(_output(parser, tuple(_EXTRAS), auto=True), "5s, until Ctrl-C")
    settings.add(parser, settings.SCORING, {})
    service.add_show(parser)


def _workers(parser: Parser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True, title="what to learn")
    for name, command in catalog.COMMANDS.items():
        if command.of_worker:
            worker = _command(kinds, name, command.summary, [_worker_example(name)], "[options]")
            _checkpoint_interval(service.add_worker(worker))
            add = _columns(worker, name).add_argument
            add("--time-format", metavar="FORMAT", help="such as %%d/%%m/%%Y; or seconds, milliseconds")
            if command.rows:
                add("--ignore", action="append", default=[], metavar="COL", help="leave this column out")
            if command.ranks:
                worker.add_argument("-k", type=types.positive, metavar="N", help="scores in --metrics")
            settings.add(worker, command.settings, command.hints)


def _worker_example(name: str) -> str:
    start = f"streamfeat worker {name} --broker localhost:9092 --topic events --state counts/"
    return f"{start} \\\n      {catalog.COMMANDS[name].of_worker}"


def _columns(parser: Parser, name: str) -> Any:
    group = parser.add_argument_group("columns, or JSON keys such as log.message")
    add, rows = group.add_argument, catalog.COMMANDS[name].rows
    add_several = functools.partial(add, action="append", metavar="COL")
    is_labelled = any(model.label for model in catalog.models(name))
    if not rows:
        add_several("--text", help="the documents (default: text); may be repeated")
    if is_labelled:
        add("--label", metavar="COL", help="what the features should tell about")
    if is_labelled and not rows:
        flags.add_multilabel(group)
    add_several("--time", help="each row's time; twice for a date and a time")
    add_several("--by", help="count each value of this apart; may be repeated")
    if name != "alerts":
        add("--max-keys", type=types.positive, metavar="N", help="past N values, drop the stalest")
    add("--weight", metavar="COL", help="how many times each row counts")
    if "analyzer" in catalog.COMMANDS[name].settings:
        add("--fields", action="extend", type=types.names, metavar="A,B", help="make terms like status=503")
    return group


def _output(parser: Parser, extras: Sequence[str] = (), *, auto: bool = False) -> Any:
    group = parser.add_argument_group("output")
    add = group.add_argument
    size, more = (types.size, "; auto lists all that are beyond chance") if auto else (types.positive, "")
    add("-k", type=size, metavar="N", help=f"how many to list{more}")
    for name in extras:
        add(option(name), action="store_true", help=_EXTRAS[name])
    add("--format", choices=("table", "json", "csv"), help="(default: table)")
    add("--plot", metavar="FILE", help="draw the ranking as PNG, SVG or PDF")
    return group


def _progress(group: Any) -> None:
    group.add_argument("--plot-ranks", metavar="FILE", help="draw how the leaders' ranks moved")
    group.add_argument("--no-live", action="store_true", help="show no live table in a terminal")


def _following(group: Any, example: str) -> None:
    add = group.add_argument
    add("--every", type=types.duration, metavar="SPAN", help=f"write a JSON line every {example}")
    add("--changes", action="store_true", help="with --every: only what enters or leaves the top k")


def _checkpoint_interval(group: Any) -> None:
    group.add_argument(
        "--checkpoint-interval",
        type=types.number,
        default=5.0,
        metavar="SECONDS",
        help="how often to save (default: 5)",
    )
