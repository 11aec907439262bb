"""From one line of text to a record: JSON, the usual formats of logs, or a user's pattern."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable
from typing import Any

import msgspec

LineParser = Callable[[str], dict[str, Any]]

LOG_FORMATS = ("syslog", "access", "logfmt")
DEFAULT_COLUMNS = {"text": "message", "time": "time"}
NOT_AN_OBJECT = (
    "JSON must be one array of objects, or one whole {...} object a line; jq -c writes that, and "
    "jq .data takes an array out of an object"
)

# Strict and fast. What it refuses gets a second opinion, and its message, from Python's own parser.
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode

# ECMA-48's control sequences; its commands, such as a link; and the choice of ASCII that ends `tput sgr0`.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[@-~]|\][^\a\x1b\r\n]*(?:\a|\x1b\\)|\(B)")
_QUOTED = r'(?:[^"\\]++|\\.)*+'
_SYSLOG = re.compile(
    r"(?:<\d{1,3}>)?"  # the priority, which a line has on the wire
    r"(?P<time>[A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\S*+) ++"
    r"(?P<host>\S++) *+"
    r"(?:(?P<service>[^\s:\[]++)(?:\[(?P<pid>[^\]\s]*+)\])?:(?: |$))?"
    r"(?P<message>.*)",
    re.S,
)
_ACCESS = re.compile(
    r"(?P<ip>\S++) \S++ (?P<user>[^\[]+) \[(?P<time>[^\]]++)\] "
    # A scanner's request need not be HTTP, and then has no method or path.
    r'"(?:(?P<method>[A-Z-]++) (?P<path>(?:[^"\\ ]++|\\.| (?!HTTP/))*+)'
    rf'(?: (?P<protocol>[^"]++))?|{_QUOTED})" '
    r"(?P<status>\d{3}) (?P<bytes>\d++|-)"
    rf'(?: "(?P<referrer>{_QUOTED})" "(?P<agent>{_QUOTED})"(?: |$)|\s*+$| (?!"))'
)
_PAIR = re.compile(rf'\s*+([^\s="]++)(?:(=)(?:"({_QUOTED})"|(?!")(\S*+)))?(?!\S)|\s*+(\S.*)|\s++', re.S)
_SPREAD_OUT = re.compile(r"[\[{\s]+")


def line_parser(input_format: str | None, pattern: str | None = None) -> LineParser:
    """A function from a line, without its ending, to a record. It raises `ValueError` for a bad line.

    >>> line_parser("logfmt")('level=error msg="disk full"')
    {'level': 'error', 'msg': 'disk full'}
    >>> line_parser(None, r"(?P<level>[A-Z]+) (?P<message>.*)")("WARN slow disk")
    {'level': 'WARN', 'message': 'slow disk'}

    """
    if pattern is None:
        return _PARSERS[input_format or "jsonl"]
    if input_format is not None:
        raise ValueError("give a pattern or an input format, not both")
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"the pattern is not a regular expression: {error}") from None
    if not compiled.groupindex:
        raise ValueError("the pattern has no named group, such as (?P<message>.*)")
    return functools.partial(_groups, compiled)


def columns_of(input_format: str | None, pattern: str | None = None) -> tuple[str, ...] | None:
    """The columns that every record has, or `None` if each names its own. The pattern must be a valid one."""
    found = (
        {"syslog": _SYSLOG, "access": _ACCESS}.get(input_format or "")
        if pattern is None
        else re.compile(pattern)
    )
    return None if found is None else tuple(found.groupindex)


def json_record(line: bytes | str) -> dict[str, Any]:
    """The object that a line holds, or `ValueError`. NaN is taken, since Python writes it."""
    try:
        return _decode_object(line)
    except (ValueError, RecursionError):
        text = line.decode("utf-8-sig") if isinstance(line, bytes) else line
    try:
        record = json.loads(text)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        if not _SPREAD_OUT.fullmatch(text):
            raise ValueError(f"not JSON: {_cause_of(error)}, character {error.pos + 1}") from None
        record = None
    if not isinstance(record, dict):
        raise ValueError(NOT_AN_OBJECT)
    return record


def uncolored(text: str) -> str:
    """Without the codes that color a log in a terminal, which would give terms such as `31merror`."""
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def _cause_of(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 40].strip()
    if before.endswith(",") and rest.startswith(("]", "}")):
        return f"a comma stands before {rest[0]!r}"
    return f"{error.msg.removesuffix(' at')} at {repr(rest) if rest else 'the end'}"


def _groups(pattern: re.Pattern[str], line: str) -> dict[str, Any]:
    if (found := pattern.search(uncolored(line))) is None:
        raise ValueError(f"{line[:50]!r} does not match the pattern")
    return found.groupdict()


def _syslog(line: str) -> dict[str, Any]:
    if (found := _SYSLOG.match(uncolored(line))) is None:
        raise ValueError(f"{line[:50]!r} is not a syslog line, as in 'Mar  7 13:06:56 host sshd[12]: ...'")
    record = found.groupdict()
    record["service"] = record["service"] or "-"  # "last message repeated" has none, and still needs a key
    return record


def _access(line: str) -> dict[str, Any]:
    if (found := _ACCESS.match(uncolored(line))) is None:
        raise ValueError(f"{line[:50]!r} is not a whole line of an access log, common or combined")
    record = found.groupdict()
    if record["bytes"] == "-":
        record["bytes"] = "0"
    return record


def _logfmt(line: str) -> dict[str, Any]:
    """A key without a value is a flag, which is true."""
    record: dict[str, Any] = {}
    has_pair = False
    for key, equals, in_quotes, bare, rest in _PAIR.findall(uncolored(line)):
        if rest:
            raise ValueError(f"not logfmt: expected key=value, got {rest[:50]!r}")
        if key:
            record[key] = (bare or _unescaped(in_quotes)) if equals else True
            has_pair = has_pair or bool(equals)
    if not has_pair:
        raise ValueError(f"not logfmt: expected key=value, got {line[:50]!r}")
    return record


def _unescaped(text: str) -> str:
    """Loggers escape as JSON does. Other backslashes, as in a Windows path, stay."""
    if "\\" not in text:
        return text
    try:
        return str(json.loads(f'"{text}"', strict=False))
    except ValueError:
        return text.replace('\\"', '"')


_PARSERS: dict[str, LineParser] = {
    "jsonl": json_record,
    "syslog": _syslog,
    "access": _access,
    "logfmt": _logfmt,
}
