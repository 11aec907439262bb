"""Output as the stream goes by: `--every`, `--changes`, `show --every`, and time."""

import datetime as dt
import json
import signal
import time

import pytest
from cli_support import (
    LABELLED,
    LINES,
    ROWS,
    json_lines,
    listed,
    posix,
    refusal,
    run,
    saved,
    scores,
    term_information,
    until,
    written,
)
from quix import needs_quix

import streamfeat
from streamfeat.cli._input.documents import Documents
from streamfeat.cli._run import ticks
from streamfeat.cli._view import remarks

STREAM = b"".join(LINES)
NOON = 1_700_006_400


def seconds(line):
    return dt.datetime.fromisoformat(line["time"]).timestamp()


def events(*times):
    return json_lines(*({"text": f"w{i}", "t": t} for i, t in enumerate(times)))


@pytest.mark.parametrize(("every", "counts"), [(25, [25, 50, 60]), (30, [30, 60]), (99, [60])])
def test_a_line_every_so_many_rows(every, counts):
    lines = written("terms", "-", *LABELLED, "--every", every, stdin=STREAM)
    assert [(line["n"], line["time"], list(line)) for line in lines] == [
        (n, None, ["n", "time", "ranking"]) for n in counts
    ]
    for line in lines:
        assert listed(line) == pytest.approx(term_information(ROWS[: line["n"]]))


def test_rows_that_are_skipped_count_as_read():
    stdin = b"".join([*LINES[:3], b"oops\n" * 4, *LINES[3:5], b'{"text": "no label"}\n' * 2])
    lines = written("terms", "-", *LABELLED, "--every", 2, "--skip-bad-rows", stdin=stdin)
    assert [line["n"] for line in lines] == [2, 4, 6, 8, 10, 11]
    assert listed(lines[2]) == pytest.approx(term_information(ROWS[:3]))


def test_a_line_at_a_boundary_holds_the_window_that_ends_there():
    lines = written("terms", "-", *LABELLED, "--time", "t", "--window", "15s", "--every", "20s", stdin=STREAM)
    assert [(line["n"], seconds(line)) for line in lines] == [(1, 0), (21, 20), (41, 40), (60, 59)]
    for line in lines[1:]:
        assert listed(line) == pytest.approx(term_information(ROWS[line["n"] - 15 : line["n"]]))


def test_a_gap_gets_its_lines_and_a_late_row_turns_no_clock_back():
    stdin = events(NOON + 1, NOON + 35, NOON + 29, NOON + 36)
    lines = written("terms", "-", "--time", "t", "--window", "15s", "--every", "10s", stdin=stdin)
    assert [(seconds(line) - NOON, line["n"], sorted(listed(line))) for line in lines] == [
        (10, 1, ["w0"]),
        (20, 1, []),
        (30, 1, []),
        (36, 4, ["w1", "w2", "w3"]),
    ]


def test_a_gap_of_decades_is_cut_short(monkeypatch):
    monkeypatch.setattr(ticks, "_LONGEST_GAP", 3)
    lines = written("terms", "-", "--time", "t", "--every", "1s", stdin=events(0.5, NOON + 0.5))
    assert [seconds(line) for line in lines] == [1, 2, 3, NOON, NOON + 0.5]


def test_a_resumed_run_writes_no_boundary_that_its_state_has_passed(tmp_path):
    flags = ("terms", "-", "--time", "t", "--window", "1h", "--state", tmp_path / "s")
    scores(*flags, stdin=events(NOON + 25))
    lines = written(*flags, "--every", "10s", stdin=events(NOON + 1, NOON + 31))
    assert [seconds(line) - NOON for line in lines] == [30, 31]


@pytest.mark.parametrize("more", [(), ("--per-label",)])
def test_the_changes_add_up_to_each_ranking(more):
    flags = ("terms", "-", *LABELLED, "--window", 6, "-k", 2, "--every", 3, *more)
    changes, held = written(*flags, "--changes", stdin=STREAM), set()
    assert {change["event"] for change in changes} == {"enter", "leave"}
    for line in written(*flags, stdin=STREAM):
        now = {(row.get("label"), row["feature"]): row["score"] for row in line["ranking"]}
        for change in (change for change in changes if change["n"] == line["n"]):
            entry = change.get("label"), change["feature"]
            assert (entry in held) == (change["event"] == "leave")
            assert change["event"] == "leave" or change["score"] == now[entry]
            held ^= {entry}
        assert held == now.keys()


@pytest.mark.parametrize("position", [0, 3, 6])
@pytest.mark.parametrize("span", ["--window", "--half-life", "--every"])
def test_a_far_future_time_costs_its_row_alone(span, position, tmp_path):
    times = [NOON + 1] * 6
    times.insert(position, NOON * 10)
    done = run("terms", "-", "--time", "t", span, "1h", "--state", tmp_path / "s", stdin=events(*times))
    assert done.status == 0 and f"line {position + 1}: set aside" in done.err and "2508-" in done.err
    assert streamfeat.load(tmp_path / "s").n == 6 and done.out.count('"n"') <= 1


def test_a_saved_clock_is_guarded_from_the_first_row(tmp_path):
    flags = ("terms", "-", "--time", "t", "--window", "1h", "--state", tmp_path / "s")
    scores(*flags, stdin=events(NOON))
    assert "skipped: 2 rows with a time too far ahead" in run(*flags, stdin=events(NOON * 10, NOON * 10)).err
    assert streamfeat.load(tmp_path / "s").n == 1


def test_a_stream_may_lie_wholly_in_the_future():
    assert len(scores("terms", "-", "--time", "t", "--window", "1h", stdin=events(*[NOON * 10] * 3))) == 3


@pytest.mark.parametrize("span", ["--window", "--every"])
def test_only_a_pipe_goes_by_arrival(span, tmp_path):
    path = saved(tmp_path / "a.txt", "oil\n")
    assert f"{span} 15m needs each row's time" in refusal("terms", "-", path, span, "15m")


def test_a_flood_is_named_once_while_the_pipe_is_open(monkeypatch):
    read, said = Documents.of, []

    def left_open(documents, sources):
        yield from read(documents, sources)
        until(lambda: said)

    monkeypatch.setattr(Documents, "of", left_open)
    monkeypatch.setattr(remarks, "_LOOK_EVERY", 0)
    monkeypatch.setattr(remarks, "note", said.append)
    assert run("terms", "-", stdin="".join(f"flood w{i}\n" for i in range(100)).encode()).status == 0
    assert len(said) == 1 and "'flood' (100%)" in said[0]


@posix
def test_a_quiet_pipe_ticks_and_forgets_until_its_reader_leaves(tmp_path, started):
    process = started("terms", "-", "--window", "1s", "--every", "0.2s", "--state", tmp_path / "s")
    lines, before = map(json.loads, process.stdout), time.time()
    assert next(lines)["n"] == 0
    process.stdin.write(b"oil\n")
    arrived = next(line for line in lines if line["n"])
    gone = next(line for line in lines if not line["ranking"])
    assert listed(arrived).keys() == {"oil"} and before < seconds(arrived) < time.time()
    assert seconds(gone) - seconds(arrived) == pytest.approx(1, abs=0.21)
    process.stdout.close()
    assert process.wait(60) == 141 and process.stderr.read().count(b"\n") == 1
    assert streamfeat.load(tmp_path / "s").window == dt.timedelta(seconds=1)


@posix
def test_a_slow_reader_holds_the_run_back_and_loses_nothing(tmp_path, started):
    path, state = saved(tmp_path / "a.jsonl", STREAM * 30), tmp_path / "s"
    process = started("terms", path, *LABELLED, "--every", 1, "--state", state, "--checkpoint-interval", 0)
    until(state.exists)
    time.sleep(0.3)
    assert process.poll() is None and streamfeat.load(state).n < 1800
    assert [json.loads(line)["n"] for line in process.communicate()[0].splitlines()] == [*range(1, 1801)]
    assert process.returncode == 0 and streamfeat.load(state).n == 1800


@posix
def test_a_reader_that_leaves_in_the_middle_of_a_file_is_told_what_is_saved(tmp_path, started):
    path, state = saved(tmp_path / "a.jsonl", STREAM * 30), tmp_path / "s"
    process = started("terms", path, *LABELLED, "--every", 1, "--state", state)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(60) == 141
    assert f"stopped after {streamfeat.load(state).n:.0f} doc" in process.stderr.read().decode()


@posix
def test_show_follows_workers(tmp_path, started):
    from streamfeat.engines import kafka

    needs_quix()
    sink = kafka.Sink(streamfeat.TermSelector(on="text"), tmp_path / "d", label="label")
    process = None
    for offsets in (range(20), range(20, 60)):
        for offset in offsets:
            sink.add(LINES[offset], None, 0, None, "mail", 0, offset)
        sink.flush()
        process = process or started("show", tmp_path / "d", "--every", "0.05s")
        line = next(line for line in map(json.loads, process.stdout) if line["n"] == offsets.stop)
        assert listed(line) == pytest.approx(term_information(ROWS[: offsets.stop]))
    process.send_signal(signal.SIGTERM)
    assert (process.communicate()[1], process.returncode) == (b"", 143)


@pytest.mark.parametrize("position", [0, 15])
def test_a_wrong_year_in_an_old_file_costs_its_row_alone(position, tmp_path):
    times = [NOON + i for i in range(30)]
    times[position] += 365 * 86_400
    flags = ("--time", "t", "--window", "1h", "--state", tmp_path / "s")
    done = run("terms", saved(tmp_path / "a.jsonl", events(*times)), *flags)
    assert f"line {position + 1}: set aside" in done.err and "ten rows after it" in done.err
    assert streamfeat.load(tmp_path / "s").n == 29


def test_the_next_file_and_the_saved_clock_judge_a_leap(tmp_path):
    flags = ("--time", "t", "--window", "1h", "--state", tmp_path / "s")
    scores("terms", "-", *flags, stdin=events(NOON))
    contents = [events(NOON + 86_400), events(*range(NOON, NOON + 10))]
    files = [saved(tmp_path / f"{i}.jsonl", content) for i, content in enumerate(contents)]
    assert "0.jsonl, line 1: set aside" in run("terms", *files, *flags).err
    assert "set aside" not in run("terms", *files, *flags).err and streamfeat.load(tmp_path / "s").n == 11


def test_a_hundred_rows_from_the_future_are_believed(tmp_path):
    stdin = events(time.time() - 1, *[time.time() + 8 * 3600] * 100)
    done = run("terms", "-", "--time", "t", "--window", "1h", "--state", tmp_path / "s", stdin=stdin)
    assert "set aside" not in done.err and streamfeat.load(tmp_path / "s").n == 100


@posix
def test_a_quiet_live_stream_has_its_clock_go_on(started):
    process = started("terms", "-", "--time", "t", "--window", "0.5s", "--every", "0.25s")
    start = time.time() - 7200  # as from another time zone
    process.stdin.write(events(start))
    lines = map(json.loads, process.stdout)
    assert listed(next(lines)).keys() == {"w0"}
    assert 0.5 <= seconds(next(line for line in lines if not line["ranking"])) - start < 0.8


@posix
def test_a_pause_in_an_old_stream_moves_nothing(started):
    process = started("terms", "-", "--time", "t", "--window", "0.2s", "--every", 1)
    process.stdin.write(events(NOON, NOON))
    assert [json.loads(process.stdout.readline())["n"] for _ in range(2)] == [1, 2]
    time.sleep(1.5)
    (last,) = map(json.loads, process.communicate(events(NOON))[0].splitlines())
    assert seconds(last) == NOON and listed(last).keys() == {"w0", "w1"}


@posix
def test_skipped_rows_are_reported_while_the_pipe_is_open(started):
    process = started("terms", "-", *LABELLED, "--skip-bad-rows")
    process.stdin.write(b"".join(LINES) + b'{"label": 1, "body": "renamed"}\n' * 3)
    assert b"so far, skipped 3 bad rows; the latest was standard input, line 63" in process.stderr.readline()


@posix
@pytest.mark.parametrize("case", ["stalled reader", "long gap"])
def test_sigterm_ends_a_run_that_is_busy_writing(case, tmp_path, started):
    rows = [{"text": "oil", "key": i, "t": NOON} for i in range(300)]
    path = saved(tmp_path / "a.jsonl", json_lines(*rows, rows[0] | {"t": NOON + 9000}))
    flags = ("--by", "key", "--time", "t", "--every", "1s", "--state", tmp_path / "s")
    with open(tmp_path / "out", "wb") as out:
        process = started("terms", path, *flags, **({"stdout": out} if case == "long gap" else {}))
    until(lambda: (tmp_path / "out").stat().st_size if case == "long gap" else process.stdout.read(1))
    process.send_signal(signal.SIGTERM)
    assert process.wait(20) == 143 and streamfeat.load(tmp_path / "s").n == 300
    assert (tmp_path / "out").read_bytes()[-1:] in (b"", b"\n")
