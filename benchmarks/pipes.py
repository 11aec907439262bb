"""The command on a pipe of JSON log lines: its speed against programs that only parse, and its memory."""

from __future__ import annotations

import datetime as dt
import json
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator

import psutil

from .command_line import COMMAND, in_turns
from .harness import Corpus, Row

_LINES, _PER_SECOND, _SERVICES = 400_000, 200, 20
_MESSAGES, _LONGEST = 4000, 100  # so many of the corpus's texts, cut to so many characters
_STRETCHES = 10  # of `_LINES` each, for memory
_READING = ["-", "--text", "log.message", "--time", "time", "--recent", "5m", "--by", "service"]
_COMMANDS = {"trends": ["trends", *_READING, "--every", "1m"], "alerts": ["alerts", *_READING]}
_PARSE_ONLY = "import json, sys\nfor line in sys.stdin: json.loads(line)"


def run(corpus: Corpus) -> Iterator[Row]:
    messages = [text[:_LONGEST] for text in corpus.texts[:_MESSAGES]]
    peers = {"a loop that only calls json.loads": [sys.executable, "-c", _PARSE_ONLY]}
    if jq := shutil.which("jq"):
        peers["jq -r .log.message"] = [jq, "-r", ".log.message"]
    commands = [[*COMMAND, *words] for words in _COMMANDS.values()]
    times = in_turns(*commands, *peers.values(), stdin=_log(messages, 0))
    for name, ours in zip(_COMMANDS, times, strict=False):
        for peer, theirs in zip(peers, times[len(commands) :], strict=True):
            yield Row(name, f"{theirs / ours:.2f}× {peer} ({ours:.2f} against {theirs:.2f} s)")
    yield _memory(messages)


def _log(messages: list[str], stretch: int) -> bytes:
    """One stretch of an endless log, whose messages are drawn at random."""
    start, rng = dt.datetime(2025, 3, 1, tzinfo=dt.UTC), random.Random(stretch)
    events = (
        {
            "time": (start + dt.timedelta(seconds=i / _PER_SECOND)).isoformat(),
            "service": f"s{rng.randrange(_SERVICES)}",
            "level": "info",
            "log": {"message": rng.choice(messages)},
        }
        for i in range(stretch * _LINES, (stretch + 1) * _LINES)
    )
    return "".join(f"{json.dumps(event)}\n" for event in events).encode()


def _memory(messages: list[str]) -> Row:
    """A write returns once the command has read nearly all of it, so each size is that after a stretch."""
    command, sizes = [*COMMAND, *_COMMANDS["trends"]], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin is not None
        for stretch in range(_STRETCHES):
            process.stdin.write(_log(messages, stretch))
            sizes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
    after = (
        f"{sizes[i]:.0f} MB after {(i + 1) * _LINES:,} lines"
        for i in (0, _STRETCHES // 2 - 1, _STRETCHES - 1)
    )
    return Row("memory of trends", ", ".join(after))
