"""Saved state, signals, pipes and terminals."""

import errno
import functools
import os
import re
import select
import signal

import pytest
from cli_support import (
    LABELLED,
    LINES,
    ROWS,
    json_lines,
    posix,
    refusal,
    run,
    saved,
    scores,
    term_information,
    until,
)

import streamfeat
from streamfeat import _file_format
from streamfeat._records import Events
from streamfeat.cli._input import documents as _documents
from streamfeat.cli._run import checkpoints as _checkpoints
from streamfeat.cli._run import interrupts as _interrupts


def before_each_row(monkeypatch, may_go_on):
    """Have a run learn a row at a time, and wait before the i-th until `may_go_on(i)`."""
    read = _documents.Documents.of

    def slowly(documents, sources):
        for item in read(documents, sources):
            for i in range(len(item)) if isinstance(item, Events) else ():
                until(functools.partial(may_go_on, item.rows[i] - 1))
                yield item[i : i + 1]
            if not isinstance(item, Events):
                yield item

    monkeypatch.setattr(_documents.Documents, "of", slowly)


def test_resuming_and_merging_equal_one_run(tmp_path):
    expected = pytest.approx(term_information(ROWS))
    for name, lines in (("a", LINES[:20]), ("b", LINES[20:40]), ("b", LINES[40:])):
        scores("terms", "-", *LABELLED, "--state", tmp_path / name, "-k", len(lines), stdin=b"".join(lines))
    assert scores("show", tmp_path / "a", tmp_path / "b") == expected
    assert scores("terms", "-", *LABELLED, "--state", tmp_path / "b", stdin=b"".join(LINES[:20])) == expected


def test_state_from_python_code(tmp_path):
    selector = streamfeat.TermSelector(k=50, on="body")
    selector.learn_many([{"body": text} for text, _ in ROWS[:30]], [label for _, label in ROWS[:30]])
    selector.save(tmp_path / "s")
    got = scores("terms", "-", *LABELLED, "--state", tmp_path / "s", stdin=b"".join(LINES[30:]))
    assert got == pytest.approx(term_information(ROWS))
    shouting = streamfeat.TFIDF(preprocessor=str.upper)
    shouting.learn_many(["oil", "gas"])
    shouting.save(tmp_path / "s")
    assert scores("show", tmp_path / "s").keys() == {"OIL", "GAS"}
    assert "preprocessor" in refusal("terms", "-", "--state", tmp_path / "s")


def test_other_settings_are_named_and_change_nothing(tmp_path):
    state, other = tmp_path / "s", tmp_path / "other"
    scores("terms", "-", *LABELLED, "--state", state, "--window", 50, stdin=b"".join(LINES))
    before = state.read_bytes()
    message = refusal("terms", "-", *LABELLED, "--state", state, "--window", 60, "--ngram-range", 1, 2)
    assert "--window was 50 and is now 60; --ngram-range was 1 1 and is now 1 2" in message
    for command, named in [("pairs", "pairs"), ("keywords", "keywords")]:
        message = refusal(command, "-", "--state", state)
        assert message.endswith(f"holds terms with --label, but this is {named}")
    scores("terms", "-", *LABELLED, "--state", other, stdin=LINES[0])
    assert "--window" in refusal("show", state, other)
    assert state.read_bytes() == before


def test_a_file_that_is_no_state_is_left_alone(tmp_path):
    path = saved(tmp_path / "data.csv", "text\noil\n")
    assert "not a streamfeat state" in refusal("terms", path, "--state", path)
    assert path.read_text() == "text\noil\n"


@pytest.mark.parametrize("existed", [True, False])
def test_a_failed_run_on_files_undoes_its_checkpoints(existed, tmp_path, monkeypatch):
    state = tmp_path / "s"
    if existed:
        scores("terms", "-", *LABELLED, "--state", state, stdin=LINES[0])
    before = existed and state.read_bytes()
    before_each_row(monkeypatch, lambda i: i != 10 or (state.exists() and streamfeat.load(state).n > 1))
    path = saved(tmp_path / "a.jsonl", b"".join(LINES) + b"oops\n")
    assert "line 61" in refusal("terms", path, *LABELLED, "--state", state, "--checkpoint-interval", 0)
    assert (state.exists() and state.read_bytes()) == before


def test_a_failed_run_on_a_pipe_keeps_what_cannot_be_read_again(tmp_path):
    message = refusal("terms", "-", *LABELLED, "--state", tmp_path / "s", stdin=b"".join(LINES) + b"oops\n")
    assert "the 60 learned before it are saved" in message and streamfeat.load(tmp_path / "s").n == 60


@posix
def test_a_full_disk_ends_a_run_that_waits_for_input(tmp_path, monkeypatch):
    def full(checkpoints):
        raise OSError(errno.ENOSPC, "No space left on device", str(checkpoints.path))

    monkeypatch.setattr(_checkpoints.Checkpoints, "save", full)
    before_each_row(monkeypatch, lambda i: i < 1)
    assert "No space left" in refusal(
        "terms", "-", "--state", tmp_path / "s", "--checkpoint-interval", 0, stdin=b"oil\ngas\n"
    )


def failing_from(monkeypatch, first):
    """Make the disk full from that save on. Returns the saves that were tried."""
    save, tried = streamfeat.TermSelector._save, []

    def save_or_fail(selector, path, progress):
        tried.append(selector.n)
        if len(tried) >= first:
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        save(selector, path, progress)

    monkeypatch.setattr(streamfeat.TermSelector, "_save", save_or_fail)
    return tried


def test_a_last_save_that_fails_says_what_the_state_holds(tmp_path, monkeypatch):
    flags, path = (*LABELLED, "--state", tmp_path / "s"), saved(tmp_path / "a.jsonl", b"".join(LINES))
    scores("terms", path, *flags)
    failing_from(monkeypatch, 1)
    saved(path, b"".join(LINES * 2))
    assert refusal("terms", path, *flags).endswith("s is as it was before this run")
    assert streamfeat.load(tmp_path / "s").n == 60


def test_a_pipe_that_is_saved_in_part_says_so(tmp_path, monkeypatch):
    tried = failing_from(monkeypatch, 2)
    before_each_row(monkeypatch, lambda i: i < 1 or tried)
    flags = (*LABELLED, "--state", tmp_path / "s", "--checkpoint-interval", 0)
    assert "only the first 1 of the 60 learned are saved" in refusal(
        "terms", "-", *flags, stdin=b"".join(LINES)
    )
    assert streamfeat.load(tmp_path / "s").n == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_output_that_fails_says_that_the_run_is_saved(tmp_path, started):
    with open("/dev/full", "wb") as full:
        process = started("terms", "-", *LABELLED, "-k", 1, "--state", tmp_path / "s", stdout=full)
    error = process.communicate(b"".join(LINES))[1].decode()
    assert process.returncode == 1 and error.count("\n") == 1
    assert "standard output: No space" in error and "saved with its 60 documents" in error


def test_a_save_waits_for_a_reader_where_an_open_file_cannot_be_replaced(tmp_path, monkeypatch):
    replace, refusals = os.replace, [PermissionError(errno.EACCES, "Access is denied")] * 5

    def replace_once_closed(draft, path):
        if refusals:
            raise refusals.pop()
        replace(draft, path)

    monkeypatch.setattr(os, "replace", replace_once_closed)
    monkeypatch.setattr(_file_format, "_READER_PAUSES", (0, 0))
    with pytest.raises(PermissionError):
        streamfeat.TFIDF().save(tmp_path / "s")
    assert not list(tmp_path.iterdir())
    streamfeat.TFIDF(k=7).save(tmp_path / "s")
    assert streamfeat.load(tmp_path / "s").k == 7


@posix
def test_a_hangup_stays_ignored_under_nohup():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with _interrupts.Interrupts() as interrupts:
            signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert interrupts.status == 0


def test_a_signal_and_its_echo_never_cut_a_document_short():
    finished = []
    with _interrupts.Interrupts() as interrupts:
        for item in interrupts.guard(iter("abc")):
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGTERM)
            finished.append(item)
    assert (finished, interrupts.status) == (["a"], 130)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_silent_pipe_is_checkpointed_and_a_signal_prints_the_ranking(name, tmp_path, started):
    state, number = tmp_path / "s", getattr(signal, name)
    process = started("terms", "-", *LABELLED, "--state", state, "--checkpoint-interval", 0.1)
    process.stdin.write(b"".join(LINES))
    until(lambda: state.exists() and streamfeat.load(state).n == 60)
    assert "another run is using" in refusal("terms", "-", *LABELLED, "--state", state, stdin=LINES[0])
    process.send_signal(number)
    assert process.wait(60) == 128 + number
    assert process.stdout.read().decode() == run("terms", "-", *LABELLED, stdin=b"".join(LINES)).out
    assert process.stderr.readline() == b"streamfeat: stopped after 60 documents\n"


@posix
def test_a_closed_pipe_ends_quietly_with_the_state_saved(tmp_path, started):
    process = started("terms", "-", *LABELLED, "-k", 1, "--state", tmp_path / "s")
    process.stdout.close()
    process.stdin.write(b"".join(LINES))
    process.stdin.close()
    assert (process.stderr.read(), process.wait(60)) == (b"", 141)
    assert streamfeat.load(tmp_path / "s").n == 60


@posix
def test_a_terminal_shows_each_line_of_a_slow_pipe_as_text(started):
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    process = started("terms", "-", "--text", "text", stdout=theirs, stderr=theirs, env=environment)
    seen = bytearray()

    def shows(pattern):
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 1 << 16))
        return re.search(pattern, re.sub(rb"\x1b\[[\d;]*m", b"", seen))

    process.stdin.write(json_lines({"text": ["[red]oil", "\x1b]0;title\x07"]}))
    until(lambda: shows(rb"\[red\]oil") and shows(rb"1 document, [\d.]+ a second"))
    process.stdin.write(json_lines({"text": "wheat wheat"}))
    until(lambda: shows(rb"wheat +0\.6931 +new") and shows(rb"\[red\]oil +0\.3466 +-1"))
    process.stdin.close()
    until(lambda: shows(rb"wheat  +0\.6931  [^ n]") and process.poll() == 0)
    assert b"\x1b]0;" not in seen
    os.close(ours)
    os.close(theirs)
