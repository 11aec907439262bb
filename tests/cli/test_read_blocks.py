"""A table gives the same rows and messages whether pyarrow parses it or not, and however it arrives."""

import contextlib
import csv
import gzip
import io
import random

import pytest
from cli_support import run, saved, scores, term_information
from read_support import batches, rows_of

from streamfeat.cli._read import content
from streamfeat.cli._read.formats import blocks, delimited, hashes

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
FAULTS = [
    "",
    " ",
    "{0}{0}",
    '"stray',
    'mid"dle',
    '"a"b{0}c',
    ' "a"{0}b',
    "{1}",
    "#a{0}b",
    "\ufeff{1}",
    "\udce9{0}a",
]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for name, value in (("_WORTH_ARROW", 0), ("_SMALLEST", 40), ("_FIRST_GROWTH", 2), ("_PER_COLUMN", 1)):
        monkeypatch.setattr(delimited, name, value)
    monkeypatch.setattr(hashes, "_SAMPLE", 3)


def outcome(path, **how):
    """The rows, the messages, and how many of the rows pyarrow parsed."""
    found, by_arrow = [], 0
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        for batch in batches(path, label="label", **how):
            by_arrow += 0 if isinstance(batch.columns["label"], list) else len(batch)
            found += rows_of(batch)
    unpadded = [
        (line, row if isinstance(row, str) else {name: cell.lstrip(" ") for name, cell in row.items()})
        for line, row in found
    ]
    return unpadded, messages.getvalue(), by_arrow


def share_by_arrow(path, piece=50, **how):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_WORTH_ARROW", 1 << 30)
        patch.setattr(delimited, "_SMALLEST", 1 << 30)
        *expected, none = outcome(path, **how)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(content, "PIECE", piece)
        *got, by_arrow = outcome(path, **how)
    assert got == expected and not none, path
    return by_arrow / len(got[0])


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


def test_random_tables_with_faults(tmp_path):
    shares = []
    for seed in range(150):
        rng = random.Random(seed)
        others = rng.random() < 0.6
        names = ["label", *([] if others else ["text"]), *rng.sample(list(KINDS)[2:], rng.randint(others, 3))]
        rng.shuffle(names)
        path = saved(tmp_path / f"{seed}.csv", table(rng, names, rng.choice([0, 0.01, 0.05, 0.2])))
        how = {"others": others, "encoding": "utf-8", "comment": rng.choice([None, None, "#"])}
        shares.append(share_by_arrow(path, rng.choice([1, 7, 100, 10_000]), **how))
    assert sum(shares) / len(shares) > 0.3


@pytest.mark.parametrize("name", ["text", "points", "commas", "amounts", "city", "sparse"])
def test_pyarrow_parses_a_clean_table(name, tmp_path):
    path = saved(tmp_path / "a.csv", table(random.Random(0), [name, "label"], 0))
    assert share_by_arrow(path, others=name != "text") > 0.8


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("packing", ["utf-8", "utf-8-sig", "utf-16", "gb18030", "gzip"])
def test_a_block_may_end_within_a_character_or_a_line_ending(packing, ending, tmp_path):
    lines = [f'"{"好é𝄞"[i % 3] * (i % 50)}{ending}{"x" * (i % 7)}",{i % 3}' for i in range(300)]
    text = ending.join(["text,label", *lines[:150], "bad row", *lines[150:], ""])
    data = gzip.compress(text.encode()) if packing == "gzip" else text.encode(packing)
    assert share_by_arrow(saved(tmp_path / "a.csv", data), encoding=packing.replace("gzip", "utf-8")) > 0.5


def test_a_piece_of_a_block_may_end_within_a_quoted_line_ending(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_PIECE", 1)
    rng = random.Random(0)
    lines = "".join(f'"{"x" * rng.randrange(9)}a\r\nb\r\nc",{i % 3}\n' for i in range(3000))
    assert share_by_arrow(saved(tmp_path / "a.csv", "text,label\n" + lines)) > 0.9


@pytest.mark.parametrize("fault", [b"caf\xe9", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80"])
def test_bytes_that_are_not_utf8_are_found_in_a_column_that_is_not_read(fault, tmp_path):
    good = "très bon,a,x\nwheat,b,y\n".encode() * 50
    path = saved(tmp_path / "a.csv", b"text,label,note\n" + good + b"oil,a," + fault + b"\n" + good)
    done = run("terms", path, "--label", "label", "--encoding", "utf-8")
    assert done.status == 1 and "line 102: it is not utf-8" in done.err


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_stray_quote_is_noticed_within_a_block(delimiter, ending, tmp_path):
    good = ["oil,a", '"two', 'lines",b'] * 100
    lines = ["text,label", *good, '"stray,a', "", *["corn,b"] * 5, 'stray",a', *good, ""]
    path = saved(tmp_path / "a.csv", ending.join(lines).replace(",", delimiter))
    assert "line 302: a quote runs to line 309" in run("terms", path, "--label", "label").err


def test_batches_are_learned_as_scikit_learn_counts_them(tmp_path):
    rng = random.Random(0)
    data = [(f"{rng.choice(WORDS[:5])} w{rng.randrange(9)}", rng.choice("ab")) for _ in range(200)]
    csv.writer(out := io.StringIO()).writerows([("text", "label"), *data])
    got = scores("terms", saved(tmp_path / "a.csv", out.getvalue()), "--label", "label")
    assert got == pytest.approx(term_information(data), abs=1e-12)


@pytest.mark.parametrize("flags", [(), ("--skip-bad-rows",)])
def test_a_row_that_the_estimator_refuses_is_named_by_its_line(flags, tmp_path, monkeypatch):
    data = "".join(f'"oil\nw{i % 7}",{i}\n' for i in range(10_020))
    arguments = ("terms", saved(tmp_path / "a.csv", "text,label\n" + data), "--label", "label", *flags)
    batched = run(*arguments)
    assert "line 20002" in batched.err
    monkeypatch.setattr(delimited, "_WORTH_ARROW", 1 << 30)
    assert run(*arguments) == batched
