"""Files as people have them give the clean file's result, or a message that names the cause."""

import datetime as dt
import gzip
import json

import pytest
from cli_support import json_lines, refusal, run, saved, scores, term_information

import streamfeat
from streamfeat.cli._read import content as reader
from streamfeat.cli._read import text as lines

ROWS = [("café très bon", "pos"), ("thé très froid", "neg"), ("service bon", "pos"), ("café froid", "neg")]
EXPECTED = pytest.approx(term_information(ROWS), abs=1e-12)
NAMED = ("--text", "text", "--label", "label")


def table(row="{},{}", header="text,label", end="\n"):
    return end.join([header, *(row.format(*cells) for cells in ROWS)]) + end


OBJECTS = json_lines(*({"text": text, "label": label} for text, label in ROWS))
FILES = {
    "clean.csv": table(),
    "semicolons.csv": table("{}, merci;{}", "text;label").replace(", merci", ","),
    "tabs.tsv": table("{}\t{}", "text\tlabel"),
    "tabs.csv": table("{}\t{}", "text\tlabel"),
    "crlf.csv": table(end="\r\n"),
    "cr.csv": table(end="\r"),
    "no last newline.csv": table().rstrip(),
    "bom.csv": table().encode("utf-8-sig"),
    "excel unicode.txt": table("{}\t{}", "text\tlabel", "\r\n").encode("utf-16"),
    "big endian.csv": ("\ufeff" + table()).encode("utf-16-be"),
    "windows.csv": table().encode("cp1252"),
    "quoted newlines.csv": table('"{}\n,""",{}'),
    "long field.csv": table("{}" + " " * 200_000 + ",{}"),
    "title.csv": 'Avis "de mars\nExported by: me, today\n\n' + table(),
    "separator hint.csv": "sep=;\n" + table("{};{}", "text;label"),
    "empty rows.csv": "\n" + table(end="\n\n,\n  \n"),
    "padded.csv": table('"{}", " {} "', " TEXT , Label "),
    "more columns.csv": table("1,{1},{0},", "id,label,text,"),
    "wrapped header.csv": table("1,{},{}", '"row\nnumber",text,label'),
    "repeated header.csv": table().replace("service", "text,label\nservice"),
    "joined.csv": "\ufeff" + table(header='"text",label').replace("service", '\ufeff"text",label\nservice'),
    "joined.jsonl": OBJECTS.replace(b"{", b"\xef\xbb\xbf{"),
    "lines in a cell.tsv": table('"{}\n\n."\t{}', "text\tlabel"),
    "decomposed.csv": table().replace("é", "e\u0301"),
    "ZIPPED.CSV.GZ": gzip.compress(table().encode("cp1252")),
    "objects.jsonl": OBJECTS,
    "objects.log": b"\n" + OBJECTS.replace(b"\n", b"\r\n \r\n"),
    "keys.ndjson": b"\xef\xbb\xbf" + OBJECTS.replace(b'"text"', b'"Text "'),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_clean_result(name, tmp_path):
    assert scores("terms", saved(tmp_path / name, FILES[name]), *NAMED) == EXPECTED


@pytest.mark.parametrize(
    ("content", "flags"),
    [(OBJECTS, ()), (gzip.compress(OBJECTS), ()), (table().encode(), ("--input-format", "csv"))],
    ids=["plain", "gzip", "csv"],
)
def test_standard_input(content, flags):
    assert scores("terms", "-", *NAMED, *flags, stdin=content) == EXPECTED


def test_files_of_different_formats_share_their_labels(tmp_path):
    first = saved(tmp_path / "a.csv", "label,text\n1,win cash\n0,late lunch\n")
    second = saved(
        tmp_path / "b.jsonl", json_lines({"text": "win now", "label": 1}, {"text": "now", "label": 0})
    )
    rows = [("win cash", 1), ("late lunch", 0), ("win now", 1), ("now", 0)]
    assert scores("terms", first, second, *NAMED) == pytest.approx(term_information(rows), abs=1e-12)


def test_gbk_is_read_and_named(tmp_path):
    content = "text,label\n味道很好，送餐很快,好评\n送餐太慢了，菜都凉了,差评\n"
    path = saved(tmp_path / "gbk.csv", content.encode("gbk"))
    assert scores("terms", path, *NAMED) == scores("terms", saved(tmp_path / "utf8.csv", content), *NAMED)
    assert "gb18030" in run("terms", path, *NAMED).err


@pytest.mark.parametrize("text", ["£5 – “ok”", "señor año", "price 5€", "it’s fine", "Größe für Männer"])
def test_short_utf8_is_never_taken_for_anything_else(text, tmp_path):
    done = run("terms", saved(tmp_path / "a.csv", f"text,label\n{text},a\nother,b\n"), *NAMED)
    assert (done.status, done.err) == (0, "")


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_the_sample_for_the_encoding_may_end_inside_a_character(encoding, shift, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "PIECE", 512)
    path = saved(tmp_path / "a.txt", (" " * shift + "味道很好 送餐很快\n" * 60 + "太慢\n").encode(encoding))
    assert "太慢" in scores("terms", path)


def test_bytes_that_do_not_decode_are_found_by_their_line(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "PIECE", 64)
    path = saved(tmp_path / "a.csv", b"text,label\n" + b"plain,a\n" * 3000 + b"caf\xe9,b\n")
    message = refusal("terms", path, *NAMED)
    assert "a.csv, line 3002" in message and "--encoding" in message
    assert "café" in scores("terms", path, *NAMED, "--encoding", "cp1252")


def test_one_column_keeps_its_commas(tmp_path):
    path = saved(tmp_path / "a.csv", 'text\nred, green\n"blue; pink"\n')
    assert scores("terms", path).keys() == {"red", "green", "blue", "pink"}


BAD = {
    "long.csv": ("text,label\nok,a\nred, green,b\n", "line 3: 3 fields where the header has 2"),
    "short.csv": ('title\n\ntext,label\n"o\nk",a\nred\n', "line 6: 1 field"),
    "quote.tsv": ('text\tlabel\n"red\ta\nblue\tb\n', "line 2: a quote is not closed"),
    "twice.csv": ("Text,TEXT,label\na,b,c\n", "more than one column named 'text'"),
    "unknown.csv": (
        "Report\nbody;label;id\na;b;1\n",
        "no column 'text' (--text); its columns are 'body', 'label', 'id'",
    ),
    "broken.jsonl": ('{"text": "a", "label": 1}\n{"text": \n', "line 2: not JSON"),
    "wrapped.json": ('{\n"data": [{"text": "a", "label": 1}]\n}\n', "line 1: JSON must be one array"),
    "deep.jsonl": ("[" * 100_000, "line 1: "),
    "no text.jsonl": ('{"body": "a", "label": 1}\n', "no key 'text', only 'body', 'label'"),
    "no label.jsonl": (
        '{"text": "a", "stars": 1}\n',
        "no column 'label' (--label); its columns are 'text', 'stars'",
    ),
    "labels.jsonl": ('{"text": "a", "label": [1, 2]}\n', "line 1: a label is one value"),
    "nested.jsonl": ('{"text": {"a": 1}, "label": 1}\n', "line 1: a document is a string"),
    "cut.csv.gz": (gzip.compress(table().encode())[:-12], "gzip data is damaged"),
    "no bom.csv": ("text,label\na,b\n".encode("utf-16-le"), "--encoding utf-16-le"),
    "book.xls": (b"\xd0\xcf", "save it as CSV"),
    "book.xlsx": (b"PK\3\4", "cannot be read as a workbook"),
    "cut.parquet": (b"PAR1\0\0", "cannot be read as Parquet"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_cause(name, tmp_path):
    content, cause = BAD[name]
    message = refusal("terms", saved(tmp_path / name, content), *NAMED)
    assert name in message and cause in message


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(lines, "LONGEST", 50)
    assert "line 2: longer than 50" in refusal("terms", "-", stdin=b"short\n" + b"long " * 20)


def test_skipping_a_stray_quote_keeps_the_rows_after_it(tmp_path):
    path = saved(tmp_path / "a.csv", table().replace("thé", '"stray,pos\nthé') + "a,b,c\nno label,\n")
    assert scores("terms", path, *NAMED, "--skip-bad-rows") == EXPECTED
    report = run("terms", path, *NAMED, "--skip-bad-rows").err
    assert "skipped 2 bad rows" in report and "line 3" in report and "skipped 1 row without a label" in report


def test_quotes_can_be_plain_text(tmp_path):
    path = saved(tmp_path / "a.tsv", table('"{}\t{}', "text\tlabel"))
    assert scores("terms", path, *NAMED, "--no-quotes") == EXPECTED


def test_likely_mistakes_are_mentioned():
    assert "name a key with --text" in run("terms", "-", stdin=OBJECTS).err
    assert (
        "'Pos', 'pos' look alike" in run("terms", "-", *NAMED, stdin=OBJECTS.replace(b"pos", b"Pos", 1)).err
    )
    assert "so far" in run("terms", "-", "--label", "stars", stdin=OBJECTS * 5).err


MOMENT = dt.datetime(2024, 3, 14, 15, 30, tzinfo=dt.UTC)


@pytest.mark.parametrize(
    ("written", "form"),
    [
        ("2024-03-14T15:30:00", None),
        ("2024-03-14 16:30+01:00", None),
        ("2024-03-14T15:30:00.000Z", None),
        (1710430200, None),
        ("1710430200.0", None),
        (1710430200000, None),
        ("20240314153000", None),
        ("2024/03/14 15:30", None),
        ("14.03.2024 15:30", None),
        ("3/14/2024 3:30 PM", None),
        ("Thu, 14 Mar 2024 15:30:00 GMT", None),
        ("Thu Mar 14 2024 16:30:00 GMT+0100", None),
        ("14/Mar/2024:10:30:00 -0500", None),
        ("14/03/24 15h30", "%d/%m/%y %Hh%M"),
        (45365 + 15.5 / 24, "spreadsheet"),
    ],
)
def test_spellings_of_a_time(written, form, tmp_path):
    flags = (
        "--time",
        "t",
        "--window",
        "10s",
        "--state",
        tmp_path / "s",
        *(["--time-format", form] if form else []),
    )
    scores("terms", "-", *flags, stdin=json_lines({"text": "oil", "t": written}))
    estimator = streamfeat.load(tmp_path / "s")
    for seconds, remembered in ((9.99, 1), (10.01, 0)):
        estimator.advance(MOMENT + dt.timedelta(seconds=seconds))
        assert estimator.n == remembered


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("01/02/2024 10:00", "'%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'"),
        ("14/03/24", "ambiguous"),
        ("45365.5", "--time-format spreadsheet"),
        ("15:30", "lacks a year"),
        ("March 2024", "lacks a year, month or day"),
        ("2024-03-14 10:00 CST", "time zone CST"),
        ("yesterday", "is not a time"),
        ("", "missing"),
    ],
)
def test_a_doubtful_time_is_not_guessed(written, cause):
    message = refusal(
        "terms", "-", "--time", "t", "--window", "1d", stdin=json_lines({"text": "a", "t": written})
    )
    assert "line 1" in message and cause in message


def test_ambiguous_dates_are_not_skipped_as_bad_rows():
    rows = json.dumps({"text": "oil", "t": "01/02/2024"}).encode()
    assert "ambiguous" in refusal(
        "terms", "-", "--time", "t", "--window", "1d", "--skip-bad-rows", stdin=rows
    )


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (table("{}, ah, ah\t{}", "").replace("ah", ""), ()),
        (table("'{}; '';';{}", ""), ("--quote-char", "'")),
        (table('"{}\n",{}', "\n"), ()),
    ],
    ids=["commas in the text", "single quotes", "quoted newlines"],
)
def test_a_table_without_a_header(content, flags, tmp_path):
    flags = ("--no-header", "--text", 1, "--label", 2, *flags)
    assert scores("terms", saved(tmp_path / "a.data", content), *flags) == EXPECTED
    assert scores("terms", "-", *flags, stdin=content.encode()) == EXPECTED


@pytest.mark.parametrize(
    ("content", "label", "status"),
    [
        ("0.5,7,0\n1.5,8,1\n2.5,9,1\n", "1", 1),
        ("0.5,7,1\n1.5,8,0\n2.5,9,1\n", "1", 0),
        ("0.5,7,no\n1.5,8,yes\n2.5,9,no\n", "no", 0),
        ("0.5,7,no\n1.5,8,yes\n", "3", 1),
    ],
)
def test_a_row_of_data_is_never_silently_the_header(content, label, status, tmp_path):
    done = run("columns", saved(tmp_path / "a.csv", content), "--label", label)
    assert done.status == status and "pass --no-header" in done.err


def test_a_header_that_numbers_its_columns_is_one(tmp_path):
    done = run("terms", saved(tmp_path / "a.csv", table(header="0,1")), "--text", 0, "--label", 1)
    assert (done.status, done.err) == (0, "")


def test_single_quotes_are_pointed_out(tmp_path):
    for content in (table("'{}, merci',{}"), table(header="'text','label'")):
        assert "--quote-char" in refusal("terms", saved(tmp_path / "a.csv", content), *NAMED)


def test_a_stray_quote_in_a_tsv_does_not_swallow_rows(tmp_path):
    content = (
        table("{1}\t{0}", "label\ttext")
        .replace("café très", '"café très')
        .replace("café froid", 'café froid"')
    )
    path = saved(tmp_path / "a.tsv", content)
    assert "line 2: a quote runs to line 5" in refusal("terms", path, *NAMED)
    assert scores("terms", path, *NAMED, "--no-quotes") == EXPECTED
    assert scores("terms", path, *NAMED, "--skip-bad-rows") == pytest.approx(term_information(ROWS[1:]))
    assert run("terms", path, *NAMED, "--quote-char", '"').status == 0


def test_skipping_a_pair_of_stray_quotes_keeps_the_rows_between(tmp_path):
    path = saved(tmp_path / "a.csv", table(header='text,label\nx,"stray') + 'a 15",pos\n')
    expected = term_information([*ROWS, ("a 15", "pos")])
    assert scores("terms", path, *NAMED, "--skip-bad-rows") == pytest.approx(expected)


def test_a_stray_quote_in_a_csv_is_reported(tmp_path):
    path = saved(tmp_path / "a.csv", 'label,text\na,"Best\n' + "b,row\n" * 9 + 'a,a 15"\nb,last\n')
    assert "line 2: a quote runs to line 12" in run("terms", path, *NAMED).err


@pytest.mark.parametrize("bad", ['a",b,"c\n', 'a,"b\n', 'a,""b,"c\n'])
def test_skipping_unclosed_quotes_reads_each_line_a_few_times(bad, tmp_path, monkeypatch):
    handed_out, read = [], lines.Text.next_line
    monkeypatch.setattr(lines.Text, "next_line", lambda text: handed_out.append(1) or read(text))
    path = saved(tmp_path / "a.csv", table() + (bad + table(header="")) * 301)
    done = run("terms", path, *NAMED, "--skip-bad-rows", "--state", tmp_path / "s")
    assert "skipped 301 bad rows" in done.err and streamfeat.load(tmp_path / "s").n == 4 * 302
    assert 0 < len(handed_out) < 5 * path.read_text("utf-8").count("\n")
