"""Following a page of the manual as a reader would, in one folder and one Python session.

A `pycon` block is a doctest. In a `console` block, bash runs each `$ command`, and its standard output and
error must be the lines below it. In both, runs of white space are equal and `...` stands for anything.
`$ cat NAME` of a file that is not there makes it, from the lines shown.

A comment on the line before a block changes that. `<!-- until Ctrl-C -->` stops each command once it has
printed what is shown. `<!-- not run: REASON -->` skips the block, as is done with every `sh` block.

"""

import contextlib
import doctest
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

_BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n+)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_PATIENCE = 60  # seconds
_PYTHON = shlex.quote(sys.executable)
_FUNCTIONS = f'python() {{ {_PYTHON} "$@"; }}; streamfeat() {{ {_PYTHON} -m streamfeat "$@"; }}'


class Block(NamedTuple):
    mark: str
    language: str
    text: str
    line: int


def blocks(page):
    text = page.read_text("utf-8")
    return [
        Block(found[1] or "", found[2], found[3], text.count("\n", 0, found.start(3)))
        for found in _BLOCK.finditer(text)
    ]


def commands(block):
    """The block's command lines."""
    if block.language == "console":
        return [command.replace("\\\n", "") for command, _ in _COMMAND.findall(block.text)]
    return block.text.replace("\\\n", "").splitlines() if block.language == "sh" else []


def differences(page):
    """Follow the page in the current folder, and report each snippet that does not print what it shows."""
    names, reports = {"__name__": "__main__"}, []
    for block in blocks(page):
        if block.mark.startswith("not run: "):
            continue
        if block.language == "pycon":
            test = doctest.DocTestParser().get_doctest(block.text, names, page.name, str(page), block.line)
            doctest.DocTestRunner(verbose=False, optionflags=_FLAGS).run(test, None, reports.append, False)
            names = test.globs
        elif block.language == "console":
            for command, shown in _COMMAND.findall(block.text):
                printed = _printed(command, shown, endless=block.mark == "until Ctrl-C")
                if not _agree(shown, printed):
                    reports.append(f"{page}:{block.line}: $ {command}\nExpected:\n{shown}Got:\n{printed}")
    return reports


def _agree(shown, printed):
    return doctest.OutputChecker().check_output(shown, printed, _FLAGS)


def _printed(command, shown, *, endless):
    if (cat := re.fullmatch(r"cat ([\w./-]+)", command)) and not (path := Path(cat[1])).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(shown, "utf-8")
    with tempfile.TemporaryDirectory() as folder, open(log := Path(folder, "log"), "wb") as output:
        process = subprocess.Popen(
            ["bash", "-c", f"{_FUNCTIONS}; {command}"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        deadline = time.monotonic() + _PATIENCE
        try:
            while process.poll() is None and time.monotonic() < deadline:
                if endless and _agree(f"{shown.rstrip()}...", log.read_text("utf-8")):
                    return shown
                time.sleep(0.02)
            return log.read_text("utf-8") + ("" if process.returncode is not None else "(it did not end)\n")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
