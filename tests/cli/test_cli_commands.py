"""What each command prints, its defaults, and its refusals."""

import csv
import importlib.util
import inspect
import io
import json
import math
import subprocess
import sys

import pytest
from cli_support import json_lines, refusal, run, saved, scores, term_information
from nltk.collocations import BigramCollocationFinder
from quix import needs_quix
from sklearn.metrics import mutual_info_score

import streamfeat
from streamfeat.cli._commands import catalog, settings, words

ROWS = [
    ("win cash now", "spam"),
    ("win a prize", "spam"),
    ("lunch now", "ham"),
    ("late lunch", "ham"),
    ("cash due", "bill"),
]
MAIL = json_lines(*({"text": text, "label": label} for text, label in ROWS))


def test_unlabelled_terms_leave_out_common_words_in_any_language():
    lines = "".join(f"the la {'oil' if i < 10 else f'word{i}'} {'de ' * 3 * (i % 2)}\n" for i in range(200))
    got = scores("terms", "-", stdin=lines.encode())
    assert next(iter(got.items())) == ("oil", pytest.approx(10 / 200 * math.log(200 / 10)))
    assert not got.keys() & {"the", "la", "de"}


def test_a_tiny_input_prints_something_and_keeps_its_settings(tmp_path):
    got = scores("terms", "-", "--state", tmp_path / "s", stdin=b"the oil price\nthe oil\nwheat\n")
    assert got == pytest.approx(
        {"price": math.log(3) / 3, "wheat": math.log(3) / 3, "oil": math.log(1.5) * 2 / 3}
    )
    assert streamfeat.load(tmp_path / "s").max_df == 0.1
    assert scores("show", tmp_path / "s") == got
    assert scores("pairs", "-", stdin=b"new york\nnew york\nold town\n") == pytest.approx(
        {"new york": math.log(1.5)}
    )


def test_what_the_default_filter_hid_is_named():
    lines = "".join(
        f"{'disk quota' if i % 5 < 2 else 'quota' if i % 5 == 2 else ''} w{i}\n" for i in range(200)
    )
    done = run("terms", "-", stdin=lines.encode())
    assert "disk" not in done.out and "streamfeat trends" in done.err
    assert "left out 2 terms" in done.err and "'quota' (60%), 'disk' (40%);" in done.err
    assert run("terms", "-", "--max-df", 0.1, stdin=lines.encode()) == (0, done.out, "")


@pytest.mark.parametrize(
    ("least", "kept"), [("1.0", {"oil"}), ("0.5", {"oil", "gas"}), ("1", {"oil", "gas", "tin"})]
)
def test_min_df_is_a_share_if_written_with_a_point(least, kept):
    assert scores("terms", "-", "--min-df", least, stdin=b"oil gas\noil gas\noil tin\n").keys() == kept


def test_a_filter_that_was_asked_for_is_kept():
    done = run("pairs", "-", "--min-count", 5, "--format", "json", stdin=b"new york\n")
    assert (done.status, done.out) == (0, "[]\n") and "no pair is left" in done.err


@pytest.mark.parametrize(("stdin", "reason"), [(b"", "no documents"), (MAIL.splitlines()[0], "second label")])
def test_an_empty_ranking_is_explained(stdin, reason):
    assert reason in run("terms", "-", "--label", "label", stdin=stdin).err


def test_pairs_within_a_span():
    text = "we saw new york and then saw new jersey and then we left"
    words = text.split()
    counts = BigramCollocationFinder.from_words(words, window_size=3).ngram_fd
    rows, columns = ({w: sum(n for p, n in counts.items() if p[side] == w) for w in words} for side in (0, 1))
    expected = {f"{a} {b}": math.log(n * counts.N() / (rows[a] * columns[b])) for (a, b), n in counts.items()}
    got = scores("pairs", "-", "--span", 3, "--min-count", 1, stdin=text.encode())
    assert got == pytest.approx(expected)


def test_per_label():
    done = run("terms", "-", "--label", "label", "--per-label", "-k", 1, "--format", "json", stdin=MAIL)
    rows = json.loads(done.out)
    assert [(row["label"], row["feature"]) for row in rows] == [
        ("bill", "due"),
        ("ham", "lunch"),
        ("spam", "win"),
    ]
    assert rows[2]["score"] == pytest.approx(mutual_info_score([1, 1, 0, 0, 0], [1, 1, 0, 0, 0]))


def test_a_window_forgets():
    got = scores("terms", "-", "--label", "label", "--window", 3, stdin=MAIL)
    assert got == pytest.approx(term_information(ROWS[-3:]))


def test_stop_words_from_a_file(tmp_path):
    words = saved(tmp_path / "stop.txt", "Le\r\nla\r\n".encode("utf-8-sig"))
    assert scores("terms", "-", "--stop-words", words, stdin=b"le the\nla vie\n").keys() == {"the", "vie"}


def test_the_piped_table():
    assert run("terms", "-", "--label", "label", "-k", 2, stdin=MAIL) == (
        0,
        "rank  feature   score\n   1  lunch    0.6730\n   2  win      0.6730\n",
        "",
    )


def test_jieba_segments_and_its_state_resumes(tmp_path):
    flags = ("terms", "-", "--tokenizer", "jieba", "--state", tmp_path / "s")
    scores(*flags, stdin="我来到北京，清华大学！\n".encode())
    assert scores(*flags, stdin="北京 天气\n".encode()).keys() == {"我", "来到", "北京", "清华大学", "天气"}
    assert "清华大学" in scores("show", tmp_path / "s")
    assert "大学" in scores("terms", "-", "--state", tmp_path / "s", stdin="我的大学\n".encode())


ODD = ["\x1b[31mred", "\x9b2J", "[bold]x[/]", "=1+1", "@sum", "-2+3", "\u202egnp", "\ud800", 'a,"b"']


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_terms_and_labels_stay_text(form):
    rows = json_lines(*({"text": [odd], "label": odd} for odd in ODD))
    out = run("terms", "-", "--label", "label", "--per-label", "--format", form, stdin=rows).out
    assert out.replace("\n", "").isprintable()
    if form == "json":
        assert [(row["label"], row["feature"]) for row in json.loads(out)] == [
            (odd, odd) for odd in sorted(ODD)
        ]
    elif form == "csv":
        cells = {cell for row in csv.reader(io.StringIO(out)) for cell in row}
        assert {"'=1+1", "'@sum", "'-2+3", 'a,"b"'} <= cells and not any(cell[0] in "=@-+" for cell in cells)
    else:
        assert out.count("\\x1b[31mred") == out.count("[bold]x[/]") == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("terms - missing.csv", "missing.csv: No such file"),
        ("show missing.state", "missing.state: No such file"),
        ("show .", "not a directory of Kafka workers"),
        ("terms - --time t --window 50", "--time needs"),
        ("terms - --window soon", "such as 30s"),
        ("terms - --window 5 --half-life 5", "--window or --half-life"),
        ("terms - --measure chi2", "--measure does not apply to terms without --label"),
        ("keywords - --measure mi", "it takes tfidf or bm25"),
        ("pairs - --measure chi2", "--measure must be one of"),
        ("terms - --per-label", "--label"),
        ("terms - --label a --text A", "named twice"),
        ("terms - --label a --input-format lines", "plain lines have no columns"),
        ("terms - --stop-words french", "no file 'french'"),
        ("terms - --encoding latin-99", "no encoding"),
        ("terms - --tokenizer-pattern (", "not a regular expression"),
        ("terms - -k 3 -k 4", "-k was given twice"),
        ("terms - --label a --label b", "--label was given twice"),
        ("terms - --lowercase --no-lowercase", "given twice"),
        ("worker terms --broker 127.0.0.1:1 --topic a --topic b --state s", "--topic was given twice"),
        ("terms - -k 0", "above 0"),
        ("trends - --recent 2h --window 1h", "must be shorter than --window"),
        ("trends - --recent 50 --half-life 1h", "--recent and --half-life must both be"),
        ("trends - --time t", "--time needs a --recent"),
        ("trends - --jobs 2", "cannot merge with --recent 1000"),
        ("terms - --changes", "--changes needs --every"),
        ("terms - --every 5 --format csv", "--format csv"),
        ("terms - --every 5 --jobs 2", "--every cannot go with --jobs"),
        ("terms - --by shop --plot-ranks a.png", "--plot-ranks cannot go with --by"),
        ("terms - --by text", "--by and --text"),
        ("terms - --max-keys 5", "--max-keys needs --by"),
        ("terms - --multilabel", "--multilabel needs --label"),
        ("terms - --strategy diverse", "--strategy does not apply to terms without --label"),
        ("terms - --label y --strategy diverse --per-label", "--strategy"),
        ("keywords - --k1 2", "--k1 does not apply to --measure tfidf"),
        ("show s --every 5", "such as 5s"),
        ("terms - --plot a.doc", ".png"),
        ("terms - --plot nowhere/a.png", "no folder nowhere"),
        ("terms - --state nowhere/s", "cannot write --state"),
        ("terms - --jobs 2 --window 100", "cannot merge with --window 100"),
        ("columns - --label y --jobs 2 --method neighbors", "--method"),
        ("columns -", "--label"),
        ("worker pairs --broker 127.0.0.1:1 --topic t --state s --half-life 9", "--half-life 9"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in refusal(*arguments.split(), stdin=b"some text\n")
    assert not list(tmp_path.iterdir())


def test_a_broker_without_a_port_gets_one_line(tmp_path):
    needs_quix()
    assert "HOST:PORT" in refusal(
        "worker", "terms", "--broker=nonsense", "--topic=t", "--state", tmp_path / "s"
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ("terms - --plot a.png", "plot"),
        ("terms - --tokenizer jieba", "chinese"),
        ("terms - --jobs 2", "dask"),
        ("worker terms --broker 127.0.0.1:1 --topic t --state s", "kafka"),
    ],
)
def test_a_missing_extra_is_named(arguments, extra, monkeypatch):
    words.segmenter.cache_clear()
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert f"streamfeat[{extra}]" in refusal(*arguments.split())


def test_show_merges_a_workers_folder_with_a_file(tmp_path):
    from streamfeat.engines import kafka

    needs_quix()
    sink = kafka.Sink(streamfeat.TermSelector(on="text"), tmp_path / "d", label="label")
    for offset, message in enumerate([*MAIL.splitlines()[:3], b"not json"]):
        sink.add(message, None, 0, None, "mail", offset % 2, offset)
    sink.flush()
    scores(
        "terms", "-", "--label", "label", "--state", tmp_path / "s", stdin=b"\n".join(MAIL.splitlines()[3:])
    )
    assert scores("show", tmp_path / "s", tmp_path / "d") == pytest.approx(term_information(ROWS))
    assert "1 malformed or far-future message" in run("show", tmp_path / "d").err


def test_pictures(tmp_path):
    rows = MAIL + json_lines({"text": ["$\\frac$", "味道"], "label": "$\\oops$"})
    bars, lines = tmp_path / "bars.svg", tmp_path / "lines.png"
    done = run(
        "terms", "-", "--label", "label", "--per-label", "--plot", bars, "--plot-ranks", lines, stdin=rows
    )
    assert done.status == 0 and done.err.count("\n") == done.err.count("no installed font") <= 1
    assert all(name in bars.read_text("utf-8") for name in ("lunch", "$\\frac$", "$\\oops$"))
    assert lines.read_bytes().startswith(b"\x89PNG")


def test_the_demo_finds_what_each_package_is_about():
    done = run("demo", "--format", "json")
    found = {(row["ranking"], row["feature"]) for row in json.loads(done.out)}
    assert {("asyncio", "loop"), ("logging", "logger"), ("collocations", "event loop")} <= found
    assert (done.status, done.err) == (0, "")


def test_the_demo_says_what_it_shows_and_what_to_try():
    _, *sections, last = run("demo", "-k", 3).out.split("\n\n")
    headings = [section.splitlines()[0] for section in sections]
    assert [heading.rpartition(", by ")[2] for heading in headings] == [
        "TF-IDF",
        "NPMI",
        "mutual information",
    ]
    assert "\nasyncio " in sections[2] and "streamfeat terms FILE" in last


@pytest.mark.parametrize("command", ["", "demo", *catalog.COMMANDS, "show", "worker", "worker pairs"])
def test_help_starts_with_an_example(command):
    done = run(*command.split(), "--help")
    assert done.status == 0 and done.out.startswith(f"examples:\n  streamfeat {command}")


def test_every_option_for_a_setting_reaches_an_estimator():
    for name, command in catalog.COMMANDS.items():
        kinds = [getattr(streamfeat, model.estimator) for model in catalog.models(name)]
        taken = {"measure"}.union(*(inspect.signature(kind).parameters for kind in kinds))
        assert set(command.settings) <= taken & settings.FLAGS.keys(), name


def test_help_imports_nothing_heavy():
    code = "import sys, streamfeat.cli; print({'numpy', 'river', 'rich'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
