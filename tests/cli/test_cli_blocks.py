"""Reading in batches gives the events and the messages of reading row by row."""

import contextlib
import csv
import gzip
import io
import random

import pyarrow as pa
import pyarrow.parquet
import pytest
from cli_support import json_lines, run, saved, scores, term_information

import streamfeat
from streamfeat.cli._commands.arguments import parse
from streamfeat.cli._input import reading
from streamfeat.cli._input.documents import Documents
from streamfeat.cli._input.events import Batch
from streamfeat.cli._input.formats import blocks, lines, parquet
from streamfeat.cli._messages import Failure

# For each column, its usual cells and its rare ones.
WORDS = ["oil", "wheat, corn", 'a 15" screen', "two\nlines", "crlf\r\nand\rcr", "très bon; 好"]
KINDS = {
    "text": (WORDS, ["", " ", "text", "NA", "\0", "\x1b[1mx", "\n".join(["a,b;c\td"] * 7), "x\n\ufeffy"]),
    "label": (["a", "b", "1"], ["", " ", "A", " a ", "label", "NA", "a;b"]),
    "points": (
        ["0.5", "-12.25", "3", "1e3"],
        ["", "NA", " n/a ", "nan", "-nan", "inf", "1,5", "0x10", "-9", "$4"],
    ),
    "doubtful": (["1.234", "7"], ["1,234", "2.5", "2,5", "+3", ".5", "1_0", "١٢", "- "]),
    "commas": (["0,5", "12,25", "3"], ["1.234,5", "1.5", "", "7%", "(3)"]),
    "whole": (["1", "20", "-9"], ["2.5", "2,5", "1e2", " 4", "-9.0", "x", "1e999"]),
    "amounts": (["$1,234.50", "($3.25)", "$ -"], ["4 €", "5", "#N/A"]),
    "city": (["Köln", "Oslo"], ["OSLO", "Ko\u0308ln", "null", "", "3", " Oslo"]),
    "sparse": ([""], ["1.5", "x"]),
}
FAULTS = ["", " ", "{0}{0}", '"stray', 'mid"dle', '"a"b{0}c', ' "a"{0}b', "{1}", "\ufeff{1}", "\udce9{0}a"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(reading, "_WORTH_BATCHES", 0)
    monkeypatch.setattr(blocks, "_SMALLEST", 40)
    monkeypatch.setattr(blocks, "_FIRST_GROWTH", 2)
    for name, value in (("_FIRST_ROWS", 2), ("_FEWEST_ROWS", 5), ("_MOST_ROWS", 5)):
        monkeypatch.setattr(parquet, name, value)


def outcome(options, estimator, *, batched):
    """The events, the messages, and how many of the events came in batches."""
    documents = Documents(options, estimator)
    events, in_batches = [], 0
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        try:
            for item in documents.batches() if batched else documents:
                in_batches += len(item) if isinstance(item, Batch) else 0
                events += item if isinstance(item, Batch) else [item]
            documents.report()
        except Failure as failure:
            print(failure, file=messages)
    events = [
        event._replace(x=event.x.lstrip(" ")) if isinstance(event.x, str) else event for event in events
    ]
    return events, messages.getvalue(), in_batches


def share_in_batches(arguments, estimator):
    options = parse([str(argument) for argument in arguments])
    *expected, _ = outcome(options, estimator, batched=False)
    *got, in_batches = outcome(options, estimator, batched=True)
    assert got == expected, arguments
    return in_batches / max(1, len(got[0]))


def table(rng, names, rarely):
    delimiter, ending = rng.choice(",;\t"), rng.choice(["\n", "\r\n", "\r"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])

    def line(cells):
        csv.writer(out := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(cells)
        return out.getvalue().removesuffix("\r\n")

    rows = [line(names)]
    for _ in range(80):
        rows.append(line([rng.choice(KINDS[name][rng.random() < rarely]) for name in names]))
        if rng.random() < rarely:
            rows.append(rng.choice(FAULTS).format(delimiter, rows[0]))
    return (ending.join(rows) + rng.choice(["", ending])).encode(errors="surrogateescape")


def random_run(rng):
    """The columns, the command with its flags, and its estimator."""
    flags = ["--encoding", "utf-8", *rng.choice([[], ["--skip-bad-rows"], ["--skip-bad-rows"]])]
    if rng.random() < 0.4:
        names = ["text", "label", *rng.sample(["city", "whole"], rng.randrange(2))]
        more, estimator = rng.choice(
            [
                ([], streamfeat.TFIDF()),
                (["--label", "label"], streamfeat.TermSelector()),
                (["--label", "label", "--multilabel", ";"], streamfeat.TermSelector(multilabel=True)),
            ]
        )
        return names, ["terms", *flags, *more], estimator
    names = ["label", *rng.sample(list(KINDS)[2:], rng.randint(1, 3))]
    flags += rng.choice([[], [], ["--missing=-9"], ["--decimal", "comma"], ["--decimal", "point"]])
    estimator = streamfeat.FeatureSelector(discrete=rng.choice(["auto", "auto", "auto", [names[1]]]))
    return names, ["columns", "--label", "label", *flags], estimator


def test_random_tables_with_faults(tmp_path):
    shares = []
    for seed in range(40):
        rng = random.Random(seed)
        names, (command, *flags), estimator = random_run(rng)
        rng.shuffle(names)
        path = saved(tmp_path / f"{seed}.csv", table(rng, names, rng.choice([0, 0.01, 0.05, 0.2])))
        shares.append(share_in_batches([command, path, *flags], estimator))
    assert sum(shares) / len(shares) > 0.3


@pytest.mark.parametrize("name", ["text", "points", "commas", "whole", "amounts", "city", "sparse"])
def test_a_clean_table_comes_in_batches(name, tmp_path):
    path = saved(tmp_path / "a.csv", table(random.Random(0), [name, "label"], 0))
    command, estimator = (
        ("terms", streamfeat.TermSelector()) if name == "text" else ("columns", streamfeat.FeatureSelector())
    )
    assert share_in_batches([command, path, "--label", "label"], estimator) > 0.8


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("packing", ["utf-8", "utf-8-sig", "utf-16", "gb18030", "gzip"])
def test_a_block_may_end_within_a_character_or_a_line_ending(packing, ending, tmp_path):
    rows = [f'"{"好é𝄞"[i % 3] * (i % 50)}{ending}{"x" * (i % 7)}",{i % 3}' for i in range(300)]
    text = ending.join(["text,label", *rows[:150], "bad row", *rows[150:], ""])
    data = gzip.compress(text.encode()) if packing == "gzip" else text.encode(packing)
    flags = ["--label", "label", "--skip-bad-rows", "--encoding", packing.replace("gzip", "utf-8")]
    arguments = ["terms", saved(tmp_path / "a.csv", data), *flags]
    assert share_in_batches(arguments, streamfeat.TermSelector()) > 0.5


def test_a_piece_of_a_block_may_end_within_a_quoted_line_ending(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_PIECE", 1)
    rng = random.Random(0)
    rows = "".join(f'"{"x" * rng.randrange(9)}a\r\nb\r\nc",{i % 3}\n' for i in range(3000))
    arguments = ["terms", saved(tmp_path / "a.csv", "text,label\n" + rows), "--label", "label"]
    assert share_in_batches(arguments, streamfeat.TermSelector()) > 0.9


@pytest.mark.parametrize("fault", [b"caf\xe9", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80"])
def test_bytes_that_are_not_utf8_are_found_in_a_column_that_is_not_read(fault, tmp_path):
    rows = "très bon,a,x\nwheat,b,y\n".encode() * 50
    path = saved(tmp_path / "a.csv", b"text,label,note\n" + rows + b"oil,a," + fault + b"\n" + rows)
    done = run("terms", path, "--label", "label", "--encoding", "utf-8")
    assert done.status == 1 and "line 102: it is not utf-8" in done.err


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_stray_quote_is_noticed_within_a_block(delimiter, ending, tmp_path):
    rows = ["oil,a", '"two', 'lines",b'] * 100
    lines = ["text,label", *rows, '"stray,a', "", *["corn,b"] * 5, 'stray",a', *rows, ""]
    path = saved(tmp_path / "a.csv", ending.join(lines).replace(",", delimiter))
    assert "line 302: a quote runs to line 309" in run("terms", path, "--label", "label").err


@pytest.mark.parametrize("flags", [(), ("--missing=-9",), ("--skip-bad-rows",)])
@pytest.mark.parametrize("discrete", ["auto", True])
def test_typed_columns_of_parquet(flags, discrete, tmp_path):
    rng = random.Random(0)
    usual = {
        "label": [1, 2, 2, None],
        "floats": [0.5, -9.0, float("nan"), None],
        "whole": [1, -9, None],
        "flag": [True, False],
        "city": ["Oslo", "oslo ", "NA", None],
    }
    columns = {name: pa.array([rng.choice(cells) for _ in range(200)]) for name, cells in usual.items()}
    columns["coded"] = columns["city"].dictionary_encode()
    columns["late fault"] = pa.array([1.0] * 190 + [float("inf")] * 10)
    pyarrow.parquet.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    estimator = streamfeat.FeatureSelector(discrete=discrete)
    assert share_in_batches(["columns", path, "--label", "label", *flags], estimator) > (
        0 if discrete is True else 0.8
    )


def test_plain_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BATCH_CHARACTERS", 100)
    path = saved(tmp_path / "a.txt", b"oil up\r\n \n\xef\xbb\xbfwheat\rcaf\xe9\n" * 20 + b"last")
    assert (
        share_in_batches(["terms", path, "--encoding", "utf-8", "--skip-bad-rows"], streamfeat.TFIDF()) == 1
    )


@pytest.mark.parametrize("worth_batches", [0, 1 << 30])
@pytest.mark.parametrize("name", ["a.log", "a.csv", "a.jsonl", "a.parquet"])
def test_a_terminal_s_codes_are_not_text(name, worth_batches, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_WORTH_BATCHES", worth_batches)
    plain = [("error disk full", "bad"), ("info disks checked", "good"), ("error again", "bad")]
    colored = [
        ("\x1b[1;31merror\x1b(B\x1b[m disk full", "bad"),
        ("\x1b[38;5;2minfo\x1b[0m \x1b[01m\x1b[Kdisk\x1b[m\x1b[Ks checked", "good"),
        ("\x1b[?25lerror \x1b]8;;file:///log\x1b\\again\x1b]8;;\a", "bad"),
    ]
    path, records = tmp_path / name, [{"text": text, "label": label} for text, label in colored]
    if name == "a.log":
        saved(path, "\n".join([*(text for text, _ in colored), "\x1b[0m"]))
        clean = saved(tmp_path / "b.log", "\n".join(text for text, _ in plain))
        assert scores("terms", path) == scores("terms", clean)
        return
    if name == "a.parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(records), path)
    elif name == "a.jsonl":
        saved(path, json_lines(*records))
    else:
        saved(path, "".join(f"{text},{label}\n" for text, label in [("text", "label"), *colored]))
    assert scores("terms", path, "--label", "label") == pytest.approx(term_information(plain), abs=1e-12)


def test_batches_are_learned_as_scikit_learn_counts_them(tmp_path):
    rng = random.Random(0)
    rows = [(f"{rng.choice(WORDS[:5])} w{rng.randrange(9)}", rng.choice("ab")) for _ in range(200)]
    csv.writer(out := io.StringIO()).writerows([("text", "label"), *rows])
    got = scores("terms", saved(tmp_path / "a.csv", out.getvalue()), "--label", "label")
    assert got == pytest.approx(term_information(rows), abs=1e-12)


@pytest.mark.parametrize("flags", [(), ("--skip-bad-rows",)])
def test_a_row_that_the_estimator_refuses_is_named_by_its_line(flags, tmp_path, monkeypatch):
    rows = "".join(f'"oil\nw{i % 7}",{i}\n' for i in range(10_020))
    arguments = ("terms", saved(tmp_path / "a.csv", "text,label\n" + rows), "--label", "label", *flags)
    batched = run(*arguments)
    assert "line 20002" in batched.err
    monkeypatch.setattr(reading, "_WORTH_BATCHES", 1 << 30)
    assert run(*arguments) == batched
