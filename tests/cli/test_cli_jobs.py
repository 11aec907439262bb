"""`--jobs` and `--scheduler`."""

import json

import pytest
from cli_support import LABELLED, LINES, ROWS, json_lines, run, saved, scores, term_information
from engine_data import VARIED

import streamfeat
from streamfeat.cli._input import documents as _documents
from streamfeat.cli._run import workers


def test_jobs_equal_one_process(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_SHARE", 500)
    flags = (
        "terms",
        saved(tmp_path / "a.jsonl", b"".join(LINES)),
        *LABELLED,
        "--time",
        "t",
        "--window",
        "30s",
    )
    assert scores(*flags, "--jobs", 2) == pytest.approx(term_information(ROWS[30:]))


def test_jobs_read_several_files_as_one_process_does(tmp_path, monkeypatch):
    table = "text,label\n" + "".join(f"{text} café,{label}\n" for text, label in ROWS)
    files = [
        saved(tmp_path / f"{i}.jsonl", b"".join(LINES[i::6]) + b'oops\n{"text": "no"}\n') for i in range(6)
    ]
    files.append(saved(tmp_path / "other.csv", table.replace(",1", ",one").replace(",2", ",").encode()))
    files.append(saved(tmp_path / "wide.csv", "text,label\nsoya,beans\n".encode("utf-16")))
    flags = ("terms", *files, *LABELLED, "--per-label")
    skipping, stopping = run(*flags, "--skip-bad-rows"), run(*flags)
    assert "6 bad rows" in skipping.err and "as utf-16" in skipping.err and "0.jsonl, line 11" in stopping.err

    read_here, read = [], _documents.Documents.of
    monkeypatch.setattr(
        _documents.Documents,
        "of",
        lambda self, sources: read_here.append(sources[0].path) or read(self, sources),
    )
    assert run(*flags, "--skip-bad-rows", "--jobs", 2) == skipping
    assert read_here == [str(tmp_path / "other.csv")]  # its label "0" is the 0 of the files before it
    assert run(*flags, "--jobs", 2) == stopping


def test_jobs_set_far_future_rows_aside_in_files_as_one_process_does(tmp_path):
    stray = json_lines({"text": "oil", "label": 0, "t": 17_000_000_000})
    contents = [b"".join(LINES[:20]), LINES[20] + stray + b"".join(LINES[21:40]), stray * 2, *LINES[40:42]]
    files = [saved(tmp_path / f"{i}.jsonl", content) for i, content in enumerate(contents)]
    flags = ("terms", *files, *LABELLED, "--time", "t", "--window", "30s")
    done = run(*flags, "--jobs", 2, "--state", tmp_path / "state")
    assert "1.jsonl, line 2: set aside" in done.err and "set aside 3 rows" in done.err
    assert done == run(*flags)
    assert scores("show", tmp_path / "state") == pytest.approx(term_information(ROWS[12:42]))


def test_jobs_keep_their_places_in_files(tmp_path):
    files = [saved(tmp_path / f"{i}.jsonl", b"".join(LINES[10 * i : 10 * i + 10])) for i in range(3)]
    flags = ("terms", *files, *LABELLED, "--state", tmp_path / "s", "--jobs", 1)
    scores(*flags)
    saved(files[2], b"".join(LINES[20:]))
    assert scores(*flags) == pytest.approx(term_information(ROWS))
    assert "nothing new" in run(*flags[:-2]).err and streamfeat.load(tmp_path / "s").n == 60


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", **loopback
    ) as cluster:
        yield cluster.scheduler_address


TOO_WIDE = json_lines({"text": " ".join(f"w{i}" for i in range(15_001))})


@pytest.mark.parametrize(
    ("arguments", "last"),
    [
        ("terms - --text text", b""),
        ("columns - --label label --discrete all --ignore t", b""),
        ("terms - --label label", b"oops\n"),
        ("pairs - --text text --span document", TOO_WIDE + LINES[0]),
        ("pairs - --text text --span document --skip-bad-rows", TOO_WIDE + LINES[0]),
    ],
    ids=["terms", "columns", "bad row", "past a limit", "skipped"],
)
def test_a_cluster_gives_the_same_output_messages_and_state(
    arguments, last, scheduler, tmp_path, monkeypatch
):
    monkeypatch.setattr(workers, "_SHARE", 1000)
    stdin = b"".join(LINES) + last
    alone = run(*arguments.split(), "--state", tmp_path / "b", stdin=stdin)
    (tmp_path / "b").rename(tmp_path / "a")
    assert run(*arguments.split(), "--state", tmp_path / "b", "--scheduler", scheduler, stdin=stdin) == alone
    assert scores("show", tmp_path / "b") == pytest.approx(scores("show", tmp_path / "a"))
    assert streamfeat.load(tmp_path / "b").n >= 60


def test_a_cluster_does_the_learning(scheduler, monkeypatch):
    monkeypatch.setattr(workers.Learner, "_teach", lambda *_: pytest.fail("learned in this process"))
    got = scores("terms", "-", *LABELLED, "--scheduler", scheduler, stdin=b"".join(LINES))
    assert got == pytest.approx(term_information(ROWS))
    flags = ("columns", "-", *LABELLED, "--discrete", "all", "--time", "t", "--window", "30s")
    assert scores(*flags, "--scheduler", scheduler, stdin=b"".join(LINES)).keys() == {"text"}


@pytest.mark.parametrize(
    "arguments",
    [
        "trends --time time --recent 20s --by service",
        "trends --time time --recent 20s --groups",
        "phrases --text text --min-count 2",
        "terms --label labels --multilabel",
        "terms --label label --strategy per_label --analyzer char_wb --ngram-range 2 3",
        "columns --label label --ignore text --ignore labels",
        "columns --label amount --target number --ignore text --ignore labels --time time --half-life 1m",
    ],
)
def test_a_cluster_learns_for_every_command(arguments, scheduler, monkeypatch):
    command, *options = arguments.split()
    flags = (command, "-", *options, "--format", "json")
    stdin = json_lines(*VARIED[:70], VARIED[70] | {"time": 17_000_000_000}, *VARIED[71:])
    alone = run(*flags, stdin=stdin)
    monkeypatch.setattr(workers, "_SHARE", 3000)
    monkeypatch.setattr(workers.Learner, "_teach", lambda *_: pytest.fail("learned in this process"))
    spread = run(*flags, "--scheduler", scheduler, stdin=stdin)
    assert (spread.status, spread.err) == (0, alone.err)
    assert ("line 71: set aside" in spread.err) == ("--time" in flags)
    expected = [row | {"score": pytest.approx(row["score"])} for row in json.loads(alone.out)]
    assert json.loads(spread.out) == expected != []
