"""The commands and their options."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from .._messages import note
from . import option_types as types

_Parser = argparse.ArgumentParser
_SUMMARIES = {
    "demo": "watch it work on the docstrings of Python's standard library",
    "terms": "rank terms: by mutual information with a label, else by TF-IDF",
    "pairs": "rank the word pairs that go together",
    "columns": "rank a table's columns by mutual information with a label",
    "show": "print the ranking of saved states, merged",
    "worker": "learn from a Kafka topic, beside any number of other workers",
}
_EXAMPLES = {
    "demo": ["streamfeat demo", "streamfeat demo --plot terms.png --plot-ranks ranks.png"],
    "terms": [
        "streamfeat terms reviews.csv --text review --label stars --per-label",
        "streamfeat terms notes.txt --ngram-range 1 2 --plot terms.png",
        "tail -f events.jsonl | streamfeat terms - --text body --window 5000",
    ],
    "pairs": [
        "streamfeat pairs news.jsonl.gz --text body --measure npmi",
        "streamfeat pairs notes.txt --span 5 --min-count 20 --format csv",
    ],
    "columns": ["streamfeat columns customers.csv --label churned --ignore id --discrete zip"],
    "show": ["streamfeat show monday.state tuesday.state -k 20", "streamfeat show counts/ --format json"],
    "worker": [
        "streamfeat worker terms --broker localhost:9092 --topic reviews \\\n"
        "      --text body --label stars --state counts/"
    ],
}


class _OneLineParser(_Parser):
    def error(self, message: str) -> NoReturn:
        note(f"error: {message} (see {self.prog} --help)")
        raise SystemExit(2)


class _Version(argparse.Action):
    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        from importlib import metadata

        try:
            print(f"streamfeat {metadata.version('streamfeat')}")
        except metadata.PackageNotFoundError:
            print("streamfeat, not installed")
        raise SystemExit(0)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """The options. Those that are an estimator's settings are there only if they were given."""
    parser = _OneLineParser(
        prog="streamfeat",
        description="Exact, live rankings of the terms, word pairs or columns in a file or a pipe.",
        **_help([examples[0] for name, examples in _EXAMPLES.items() if name != "worker"]),
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.set_defaults(text=None, label=None, time=None, per_label=False, plot_ranks=None)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    _output(_command(commands, "demo"), streams=True, labels=False)
    for kind in ("terms", "pairs", "columns"):
        command = _command(commands, kind, "FILE... [options]")
        command.set_defaults(kind=kind)
        command.add_argument(
            "files",
            nargs="+",
            metavar="FILE",
            help="CSV, TSV, JSON Lines or a document a line, gzipped or not; - is standard input",
        )
        _columns(command, kind)
        _output(command, streams=True, labels=kind == "terms")
        _settings(command, kind)
        _input(command, kind)
        _running(command)
    show = _command(commands, "show", "STATE... [options]")
    show.add_argument("states", nargs="+", metavar="STATE", help="a state file, or the workers' folder")
    _output(show, streams=False, labels=True)
    _scoring(show.add_argument_group("scoring, if not as saved", argument_default=argparse.SUPPRESS), "show")
    workers = _command(commands, "worker").add_subparsers(dest="kind", required=True, title="what to rank")
    for kind in ("terms", "pairs", "columns"):
        worker = workers.add_parser(kind, help=_SUMMARIES[kind], **_help(_EXAMPLES["worker"]))
        _kafka(worker)
        _columns(worker, kind)
        _settings(worker, kind)
    options = parser.parse_args(argv)
    if options.command is None:
        parser.print_help(sys.stderr)
        raise SystemExit(2)
    return options


def _help(examples: list[str]) -> dict[str, Any]:
    return {
        "epilog": "\n  ".join(["examples:", *examples]),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,  # or a new option could break a script
    }


def _command(commands: Any, name: str, usage: str = "") -> _Parser:
    summary = _SUMMARIES[name]
    command: _Parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        usage=f"%(prog)s {usage}" if usage else None,
        **_help(_EXAMPLES[name]),
    )
    return command


def _columns(command: _Parser, kind: str) -> None:
    add = command.add_argument_group("columns, or JSON keys").add_argument
    if kind != "columns":
        add("--text", metavar="COL", help="the documents (default: text)")
    if kind != "pairs":
        add("--label", metavar="COL", required=kind == "columns", help="what the features should tell about")
    add("--time", metavar="COL", help="each row's time, for a window or half-life such as 15m")


def _output(command: _Parser, *, streams: bool, labels: bool) -> None:
    add = command.add_argument_group("output").add_argument
    add("-k", type=types.positive, metavar="N", help="how many to list")
    if labels:
        add("--per-label", action="store_true", help="list each label's own terms")
    add("--format", choices=("table", "json", "csv"), default="table", help="(default: table)")
    add("--plot", metavar="FILE", help="draw the ranking as PNG, SVG or PDF")
    if streams:
        add("--plot-ranks", metavar="FILE", help="draw how the leaders' ranks moved along the stream")
        add("--no-live", action="store_true", help="show no live table in a terminal")


def _scoring(group: Any, kind: str) -> None:
    add = group.add_argument
    measures = {
        "terms": "with a label: mi (default), chi2 or pmi",
        "pairs": "pmi (default), npmi or mi",
        "show": "mi, chi2 or pmi for terms; pmi, npmi or mi for pairs",
    }
    add("--measure", metavar="NAME", help=measures[kind])
    if kind != "pairs":
        add("--min-df", type=types.number, metavar="N", help="leave out terms in fewer documents: 5, or 0.01")
        add("--max-df", type=types.number, metavar="N", help="with no label: and in more (default: 0.1)")
    if kind != "terms":
        add("--min-count", type=types.number, metavar="N", help="leave out rarer pairs (default: 5)")


def _settings(command: _Parser, kind: str) -> None:
    group = command.add_argument_group("counting and scoring", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    if kind == "columns":
        add("--discrete", action="append", metavar="COL", help="count its numbers as categories; or: all")
        add("--n-neighbors", type=types.positive, metavar="N", help="for numbers (default: 3)")
        add("--max-samples", type=types.positive, metavar="N", help="numbers held a column (default: 2000)")
        add("--seed", type=int, metavar="N", help="for sampling and breaking ties (default: 0)")
        add("--window", type=types.duration, metavar="SPAN", help="keep the last 5000 rows, or 15m, or 2d")
        return
    _scoring(group, kind)
    if kind == "pairs":
        add("--span", type=types.span, metavar="N", help="pair within N words (default: 2); or: document")
        add("--symmetric", action="store_true", help="ignore the order of the two words")
    else:
        add("--ngram-range", type=types.positive, nargs=2, metavar=("MIN", "MAX"), help="words a term")
    add("--stop-words", metavar="WORDS", help="english, none, or a file of words")
    add("--lowercase", action=argparse.BooleanOptionalAction, help="(default: on)")
    add("--strip-accents", action="store_true", help="read café as cafe")
    add("--tokenizer", choices=("jieba",), help="segment Chinese into words")
    add("--tokenizer-pattern", metavar="REGEX", help="what a word looks like")
    add = command.add_argument_group("forgetting", argument_default=argparse.SUPPRESS).add_argument
    add("--window", type=types.duration, metavar="SPAN", help="keep the last 5000 documents, or 15m, or 2d")
    add("--half-life", type=types.duration, metavar="SPAN", help="or halve the weights in every such span")
    add(f"--max-{kind}", type=types.positive, metavar="N", help=f"a hard cap on the {kind} held")


def _input(command: _Parser, kind: str) -> None:
    add = command.add_argument_group("reading").add_argument
    formats = ("csv", "tsv", "jsonl") if kind == "columns" else ("csv", "tsv", "jsonl", "lines")
    add("--input-format", choices=formats, help="(default: by the file's name)")
    add("--encoding", type=types.encoding, metavar="NAME", help="(default: UTF-8, UTF-16, cp1252 or GBK)")
    add("--delimiter", type=types.delimiter, metavar="CHAR", help="(default: whichever the header uses)")
    add("--no-quotes", action="store_true", help='read " in a table as an ordinary character')
    add("--time-format", metavar="FORMAT", help="such as %%d/%%m/%%Y; or seconds, milliseconds, spreadsheet")
    add("--skip-bad-rows", action="store_true", help="count malformed rows and carry on")
    if kind == "columns":
        add("--ignore", action="append", default=[], metavar="COL", help="leave this column out")
        add("--decimal", choices=("point", "comma"), help="whether one and a half is 1.5 or 1,5")
        add("--missing", action="append", default=[], metavar="TEXT", help="one more way to say no value")


def _running(command: _Parser) -> None:
    group = command.add_argument_group("long runs")
    group.add_argument("--state", metavar="PATH", help="resume from this file, and save to it")
    _checkpoint_interval(group)
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--jobs",
        type=types.positive,
        metavar="N",
        help="learn in N processes, with Dask; fastest on several files",
    )
    add("--scheduler", metavar="ADDRESS", help="learn on a running Dask cluster")


def _kafka(command: _Parser) -> None:
    group = command.add_argument_group("Kafka")
    add = group.add_argument
    add("--broker", required=True, metavar="HOST:PORT")
    add("--topic", required=True, metavar="NAME", help="a topic whose messages are JSON objects")
    add("--state", required=True, metavar="DIR", help="the folder that all workers share")
    add("--group", default="streamfeat", metavar="NAME", help="the consumer group (default: streamfeat)")
    add("--start-from", metavar="STATE", help="a state file with the history before the topic")
    add("--config", type=types.assignment, action="append", metavar="NAME=VALUE", help="a librdkafka setting")
    _checkpoint_interval(group)


def _checkpoint_interval(group: Any) -> None:
    group.add_argument(
        "--checkpoint-interval",
        type=types.number,
        default=5.0,
        metavar="SECONDS",
        help="how often to save (default: 5)",
    )
