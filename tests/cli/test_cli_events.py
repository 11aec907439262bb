"""What makes an event: joined columns, weights and keys; and a state that knows how far files were read."""

import decimal
import json
import signal

import pyarrow as pa
import pyarrow.parquet as pq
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
    written,
)

import streamfeat


def learned(tmp_path, *arguments, stdin=b""):
    done = run(*arguments, "--state", tmp_path / "s", stdin=stdin)
    assert done.status == 0, done.err
    return streamfeat.load(tmp_path / "s")


def parquet(tmp_path, **columns):
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    return tmp_path / "t.parquet"


def test_texts_times_and_keys_are_joined(tmp_path):
    rows = ["title,body,day,clock,a,b", "oil,gas,2024-03-14,15:30,x/y,z", "tin,,2024-03-14,15:40,x,y/z"]
    flags = ["--text=title", "--text=body", "--time=day", "--time=clock", "--by=a", "--by=b", "--window=1h"]
    model = learned(tmp_path, "terms", saved(tmp_path / "t.csv", "\n".join(rows)), *flags)
    assert {key: model[key].n_terms for key in model} == {r"x\/y/z": 2, "x/y/z": 1}
    assert model._now() == 1_710_430_800


def test_no_phrase_runs_from_one_column_into_the_next(tmp_path):
    table = saved(tmp_path / "t.csv", "title,body\n" + "crude oil,prices rose\n" * 6)
    assert set(scores("phrases", table, "--text=title", "--text=body")) == {"crude oil", "prices rose"}


@pytest.mark.parametrize("command", [["terms"], ["columns", "--discrete", "all"]])
def test_a_weight_counts_as_so_many_rows(command, tmp_path):
    weighted = "".join(f"{text},{label},{i % 4}\n" for i, (text, label) in enumerate(ROWS))
    repeated = "".join(f"{text},{label}\n" * (i % 4) for i, (text, label) in enumerate(ROWS))
    got = scores(*command, saved(tmp_path / "a.csv", f"text,label,w\n{weighted}"), *LABELLED, "--weight", "w")
    assert got == pytest.approx(
        scores(*command, saved(tmp_path / "b.csv", f"text,label\n{repeated}"), *LABELLED)
    )


@pytest.mark.parametrize(
    ("weight", "cause"), [(-1, "not a number from"), ("x", "not a number"), (None, "missing")]
)
def test_a_bad_weight_is_a_bad_row(weight, cause):
    stdin = json_lines({"text": "oil", "w": 1}, {"text": "gas", "w": weight})
    message = refusal("terms", "-", "--text", "text", "--weight", "w", stdin=stdin)
    assert "line 2: the weight" in message and cause in message


def test_true_and_one_are_different_keys_also_after_a_restart(tmp_path):
    stdin = json_lines(*({"text": "oil", "k": key} for key in (1, True, 1.0, "1")))
    for n in (1, 2):
        model = learned(tmp_path, "terms", "-", "--by", "k", stdin=stdin)
        assert {key: model[key].n for key in model} == {1: 2 * n, "1.0": n, "true": n}


def test_long_decimals_stay_apart(tmp_path):
    for scale in (0, 2):
        keys = pa.array([decimal.Decimal(10**18 + i) for i in range(2)], pa.decimal128(38, scale))
        lines = written("terms", parquet(tmp_path, k=keys, text=["oil", "gas"]), "--by", "k", "--every", 9)
        assert [decimal.Decimal(line["key"]) for line in lines] == keys.to_pylist()


@pytest.mark.parametrize("stdin", [b"oops\n" * 3, json_lines({"text": "oil", "label": None})])
def test_a_run_that_skips_every_row_fails(stdin):
    assert "every row was skipped" in refusal("terms", "-", *LABELLED, "--skip-bad-rows", stdin=stdin)


def test_the_first_bad_row_is_named_whichever_step_finds_it():
    wide = json_lines({"text": " ".join(f"w{i}" for i in range(15_001))})
    flags = ("pairs", "-", "--text", "text", "--span", "document")
    stdin = b"".join([*LINES[:5], wide, b'{"text": {}}\n', b"oops\n"])
    assert "line 6" in refusal(*flags, stdin=stdin)
    assert (
        "3 bad rows; the first was standard input, line 6" in run(*flags, "--skip-bad-rows", stdin=stdin).err
    )


def test_the_same_command_learns_only_what_is_new(tmp_path):
    for n in (20, 20, 60):
        path = saved(tmp_path / f"{n}.jsonl", b"".join(LINES[:n]))
        got = scores("terms", path, *LABELLED, "--state", tmp_path / "s")
        assert got == pytest.approx(term_information(ROWS[:n]))
    assert "nothing new" in run("terms", path, "--state", tmp_path / "s").err
    assert learned(tmp_path, "terms", "-", stdin=b"".join(LINES)).n == 120


@posix
@pytest.mark.parametrize("stop", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_a_run_that_is_stopped_within_a_batch_goes_on_from_its_row(stop, tmp_path, started):
    path, state = saved(tmp_path / "a.jsonl", b"".join(LINES) * 30), tmp_path / "s"
    flags = ("terms", path, *LABELLED, "--state", state, "--checkpoint-interval", 0)
    process = started(*flags, "--every", 1)  # which nobody reads
    until(state.exists)
    process.send_signal(stop)
    process.wait(20)
    assert 0 < streamfeat.load(state).n < 1800
    assert scores(*flags) == pytest.approx(term_information(ROWS)) and streamfeat.load(state).n == 1800


RECORDS = [
    {"text": "The oil", "http": {"status": "503"}, "ok": False, "ms": 230.5},
    {"text": "gas", "ms": "slow"},
]
FIELD_TERMS = {"http.status=503", "http.status=500..1000", "ms=200..500", "ms=slow"}


@pytest.mark.parametrize(
    ("flags", "terms"),
    [
        ("--fields http,ms", FIELD_TERMS),
        ("--fields http,ms --text text", FIELD_TERMS | {"oil", "gas"}),
        ("--analyzer fields", FIELD_TERMS | {"ok=false", "text=The oil", "text=gas"}),
    ],
)
def test_fields_are_terms(flags, terms):
    assert scores("terms", "-", *flags.split(), stdin=json_lines(*RECORDS)).keys() == terms


def flooded(tmp_path, seconds):
    """The command for a log of a line a second, whose disk is full from second 300 to 330."""
    rows = [{"t": t + 0.5, "text": "disk full" if 300 <= t < 330 else "served"} for t in range(seconds)]
    path = saved(tmp_path / "log.jsonl", json_lines(*rows))
    return "alerts", path, "--time", "t", "--recent", "20s", "--state", tmp_path / "s"


def test_a_restart_repeats_no_alert_though_the_run_failed(tmp_path):
    command = flooded(tmp_path, 330)
    saved(command[1], command[1].read_bytes() + b"oops\n")
    failed = run(*command)
    (opened,) = map(json.loads, failed.out.splitlines())
    (closed,) = written(*flooded(tmp_path, 500))
    assert (failed.status, opened["event"], closed["event"], closed["id"]) == (
        1,
        "open",
        "close",
        opened["id"],
    )


@posix
def test_an_alert_that_could_not_be_written_comes_after_the_restart(tmp_path, started):
    process = started(*flooded(tmp_path, 500))
    process.stdout.close()
    assert process.wait(60) == 141
    assert [alert["event"] for alert in written(*flooded(tmp_path, 500))] == ["open", "close"]
    assert not written(*flooded(tmp_path, 500))
