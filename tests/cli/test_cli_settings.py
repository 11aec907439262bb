"""Options give what the same settings give in Python, and released states resume."""

import datetime as dt
import random
import shutil
from pathlib import Path

import pytest
from cli_support import ROWS, json_lines, refusal, run, scores

import streamfeat

rng = random.Random(0)
MAIL = [
    {"text": f"{text} no{i % 4}", "label": label, "tags": text.split()[: i % 3], "t": i}
    for i, (text, label) in enumerate(ROWS)
]
TABLE = [{"x": (x := rng.random()), "twin": -x, "noise": rng.random(), "y": round(3 * x)} for _ in range(200)]


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--strategy per-label", {"strategy": "per_label"}),
        (
            "--strategy diverse --max-samples 30 --seed 3",
            {"strategy": "diverse", "max_samples": 30, "seed": 3},
        ),
        ("--analyzer char_wb --ngram-range 2 3", {"analyzer": "char_wb", "ngram_range": (2, 3)}),
        ("--no-keep-numbers", {"keep_numbers": False}),
        ("--multilabel", {"multilabel": True}),
        ("--half-life 9s --time t", {"half_life": dt.timedelta(seconds=9)}),
    ],
)
def test_terms(flags, settings):
    selector = streamfeat.TermSelector(**settings)
    for row in MAIL:
        selector.learn_one(row["text"], row["tags" if "multilabel" in settings else "label"], t=row["t"])
    label = "tags" if "multilabel" in settings else "label"
    got = scores("terms", "-", "--label", label, "-k", 8, *flags.split(), stdin=json_lines(*MAIL))
    assert got == pytest.approx(dict(selector.top_k(8))) and list(got) == list(dict(selector.top_k(8)))
    assert got != scores("terms", "-", "--label", "label", "-k", 8, stdin=json_lines(*MAIL))


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--method bins", {"method": "bins"}),
        ("--target number", {"target": "number"}),
        ("--half-life 50", {"half_life": 50}),
        ("--strategy diverse", {"strategy": "diverse"}),
    ],
)
def test_columns(flags, settings):
    selector = streamfeat.FeatureSelector(**settings)
    for row in TABLE:
        selector.learn_one({name: row[name] for name in ("x", "twin", "noise")}, row["y"])
    got = scores("columns", "-", "--label", "y", *flags.split(), stdin=json_lines(*TABLE))
    assert got == pytest.approx(dict(selector.top_k()))
    assert got != scores("columns", "-", "--label", "y", stdin=json_lines(*TABLE))


def test_phrases_stop_at_punctuation_numbers_and_stop_words():
    stdin = b"New York, Paris and Rome 1987 oil price\n" * 5
    assert scores("phrases", "-", stdin=stdin).keys() == {"new york", "oil price"}
    assert "york paris" in scores("phrases", "-", "--no-breaks", stdin=stdin)


def test_a_default_gives_way_to_an_option_but_an_option_does_not():
    flags, stdin = ("phrases", "-", "--tokenizer-pattern", r"[a-z+]+"), b"c++ code\nnew york\n" * 5
    assert scores(*flags, stdin=stdin).keys() == {"c++ code", "new york"}
    assert "--breaks" in refusal(*flags, "--breaks")


def test_a_tie_of_rare_pairs_points_to_phrases():
    names, common = b"aa bb\ncc dd\nee ff\n" * 5, b"new york\n" * 50
    assert "streamfeat phrases" in run("pairs", "-", stdin=names + common).err
    assert run("pairs", "-", "--measure", "mi", stdin=names + common).err == ""
    assert run("pairs", "-", stdin=names + b"aa bb\n" + common).err == ""


def test_a_released_state_of_columns_resumes_with_the_command_that_wrote_it(tmp_path):
    state = shutil.copy(Path(__file__).parent.parent / "released/v1/feature_selector_plain.state", tmp_path)
    before, flags = streamfeat.load(state).n, ("columns", "-", "--label", "y", "--state", state)
    scores(*flags, stdin=json_lines(*TABLE))
    assert streamfeat.load(state).n == before + len(TABLE)
    assert "--method was neighbors and is now bins" in refusal(*flags, "--method", "bins")


def test_show_keeps_the_strategy_of_a_table(tmp_path):
    state = tmp_path / "s"
    learned = scores("columns", "-", "--label", "y", "--state", state, stdin=json_lines(*TABLE))
    assert scores("show", state, "--strategy", "best") == learned
    assert "learned with --strategy best" in refusal("show", state, "--strategy", "diverse")


@pytest.mark.parametrize(
    "flags",
    [
        "terms --text text --label label --measure chi2 --ngram-range 1 2 --no-keep-numbers --window 40",
        "terms --text text --label tags --multilabel --half-life 9s --time t",
        "terms --text text --fields label --stop-words none --weight t",
        "keywords --text text --measure bm25 --k1 0.5",
        "trends --text text --time t --recent 5s --by label --max-keys 3",
        "pairs --text text --span 3 --min-count 1",
        "columns --label label --ignore t --ignore tags --window 40",
    ],
)
def test_a_resumed_run_needs_no_option_again(flags, tmp_path):
    command, *flags = flags.split()
    runs = {}
    for name, again in (("in full", flags), ("bare", [])):
        state = ("--state", tmp_path / name)
        assert run(command, "-", *flags, *state, stdin=json_lines(*MAIL[:30])).status == 0
        runs[name] = run(command, "-", *again, *state, stdin=json_lines(*MAIL[30:]))
    assert runs["bare"].out == runs["in full"].out and runs["bare"].out.count("\n") > 1
    assert f"going on with the state's {flags[0]} '" in runs["bare"].err
    assert "the state's" not in runs["in full"].err


@pytest.mark.parametrize("how", [("--input-format", "syslog"), ("--pattern", ".*: (?P<message>.*)")])
def test_a_resumed_run_reads_a_log_as_before_unless_its_name_tells_another_format(how, tmp_path):
    log, state = tmp_path / "a.log", ("--state", tmp_path / "s", "--max-df", "1.0")
    log.write_text("Mar 27 13:06:56 box sshd[1]: oil\n")
    assert run("terms", log, *how, *state).status == 0
    log.write_text(log.read_text() + "Mar 27 13:06:57 box sshd[1]: gas\n")
    assert set(scores("terms", log, *state)) == {"oil", "gas"}
    (table := tmp_path / "b.csv").write_text("text,id\ntin,1\n")
    assert set(scores("terms", table, *state)) == {"oil", "gas", "tin"}


def test_a_resumed_run_may_read_other_columns_but_not_count_otherwise(tmp_path):
    state, stdin = ("--state", tmp_path / "s"), json_lines(*MAIL)
    run(
        "terms",
        "-",
        "--text",
        "text",
        "--label",
        "label",
        "--weight",
        "t",
        "--window",
        70,
        *state,
        stdin=stdin,
    )
    other = json_lines({"body": "tin", "label": 0})
    assert "tin" in scores("terms", "-", "--text", "body", "--weight", "", *state, stdin=other)
    assert "--window was 70 and is now 9" in refusal("terms", "-", "--window", 9, *state)
    assert "saved with other settings" in refusal("terms", "-", "--half-life", 9, *state)
    assert "holds terms with --label, but this is pairs" in refusal("pairs", "-", *state)


def test_a_state_from_python_asks_for_the_labels_column(tmp_path):
    streamfeat.TermSelector().save(tmp_path / "s")
    assert "pass --label COL" in refusal("terms", "-", "--state", tmp_path / "s")
