"""What each format gives, for files as they are published, and for those that could be misread."""

import bz2
import datetime as dt
import gzip
import io
import json
import lzma
import os
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli_support import json_lines, posix, saved
from read_support import batches, rows, rows_of

from streamfeat.cli._messages import Failure
from streamfeat.cli._read import content
from streamfeat.cli._read.formats import array

TABLE = b"text,label\noil up,a\ngas down,b\n"
ROWS = [{"text": "oil up", "label": "a"}, {"text": "gas down", "label": "b"}]


def zipped(**members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return data.getvalue()


PACKED = {
    "a.csv.gz": gzip.compress,
    "a.csv.bz2": bz2.compress,
    "a.csv.xz": lzma.compress,
    "a.csv.zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "a.zip": lambda data: zipped(**{"in/": "", "in/a.csv": data, "__MACOSX/in/._a.csv": "\0"}),
}


@pytest.mark.parametrize("name", PACKED)
def test_compression(name, tmp_path):
    assert rows(saved(tmp_path / name, PACKED[name](TABLE)), "text", "label") == ROWS
    with pytest.raises(Failure, match="damaged or cut short"):
        rows(saved(tmp_path / name, PACKED[name](TABLE)[:-9]))


@pytest.mark.parametrize("name", list(PACKED)[:-1])
def test_a_pipe_of_compressed_files_that_were_joined(name, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(PACKED[name](TABLE) * 2))))
    assert rows("-", "text", "label", input_format="csv") == ROWS * 2


def test_an_archive_of_several_files_is_refused(tmp_path):
    with pytest.raises(Failure, match="of 2 files; unpack it"):
        rows(saved(tmp_path / "a.zip", zipped(a=TABLE, b=TABLE)))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "доставка была долгой, но товар хороший"),
        ("shift_jis", "配達は遅かったですが、商品は良いです"),
        ("gbk", "送餐太慢了，菜都凉了，不过味道很好"),
        ("cp1252", "la livraison a été très lente, mais le café est bon"),
        ("cp949", "배송은 느렸지만 상품은 좋습니다"),
    ],
)
def test_an_encoding_is_detected_and_named(encoding, text, tmp_path, capsys):
    assert rows(saved(tmp_path / "a.txt", f"{text}\n".encode(encoding) * 5), None) == [{"text": text}] * 5
    assert "if that is wrong, pass --encoding" in capsys.readouterr().err


@posix
@pytest.mark.parametrize(
    ("parts", "form"),
    [
        ([b"text,n\noil,1\n", b'gas,2\n"tin\n'], "csv"),
        ([b'{"text":"oil"}\n', b'{"text":"gas"}\n{"te'], "jsonl"),
    ],
)
def test_a_row_of_a_pipe_does_not_wait_for_the_next(parts, form):
    reading_end, writing_end = os.pipe()
    stream = batches(f"/dev/fd/{reading_end}", input_format=form)
    for part, text in zip(parts, ["oil", "gas"], strict=True):
        os.write(writing_end, part)
        assert next(stream).columns["text"] == [text]
    stream.close()
    os.close(reading_end), os.close(writing_end)


@pytest.mark.parametrize("piece", [16, 17, 23, 1000])
@pytest.mark.parametrize("how", [{"indent": 2}, {"separators": (",", ":")}])
def test_a_json_array_as_python_writes_it(how, piece, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "PIECE", piece)
    records = [{"text": 'a": NaN, b', "label": 10**30, "x": float("nan"), "y": 1e-7}] * 3
    path = saved(tmp_path / "a.json", f"\ufeff{json.dumps(records, **how)}[ ]\r\n" * 2)
    assert rows(path, "text", "label", others=True) == [records[0] | {"x": None}] * 6


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('[{"text": "a"},\n{"text":\n}]', "item 2: not JSON"),
        ('[{"text": "a"}\n{"text": "b"}]', "item 2: not JSON"),
        ('[{"text": "a"},\n{"text": "b"', "item 2: not JSON"),
        ('[{"text": "a"}, {"text": "' + "b" * 5000, "item 2: longer than 900"),
        ('[{"text": "a"}, ' + "[" * 600, "item 2: the JSON is nested too deeply"),
    ],
    ids=range(5),
)
def test_the_items_before_a_fault_in_an_array_come_first(written, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "PIECE", 50)
    monkeypatch.setattr(array, "PIECE", 50)
    monkeypatch.setattr(array, "LONGEST", 900)
    found = []
    with pytest.raises(Failure, match=cause):
        for batch in batches(saved(tmp_path / "a.json", written)):
            found += batch.columns["text"]
    assert found == ["a"]


def test_arff_with_quotes_gaps_comments_and_sparse_rows(tmp_path):
    arff = """% about it
        @RELATION cars
        @ATTRIBUTE "top speed" REAL
        @attribute doors {2, 4, 5more}
        @attribute seen date "yyyy-MM-dd'T'HH:mm:ss"
        @attribute 'the class' {no, 'yes, sure'}
        @DATA
        1.5,5more,2024-03-14T10:00:00,'yes, sure'
        % a comment
        ?, 2, ?, no
        1,2
        {0 3, 1 4}
    """
    path = saved(tmp_path / "a.arff", arff)
    first, second, fault, sparse = rows(path, label="The Class", others=True)
    assert first == {
        "top speed": 1.5,
        "doors": "5more",
        "seen": "2024-03-14T10:00:00",
        "The Class": "yes, sure",
    }
    assert second == {"doors": "2", "The Class": "no"} and "does not fit the 4 attributes" in fault
    assert sparse == {"top speed": 3, "doors": "4", "The Class": "no"}
    assert next(batches(path, label="doors", others=True)).categories == {"doors", "the class"}


def test_libsvm(tmp_path):
    path = saved(
        tmp_path / "a.libsvm", "+1 qid:3 1:0.5\t7:2 # remark\n# all remark\n-1\n1.0 2:x\n0.5  2:1e3 \n"
    )
    first, bare, fault, last = rows(path, label="label", others=True)
    assert [first, bare, last] == [{"label": 1, "1": 0.5, "7": 2}, {"label": -1}, {"label": 0.5, "2": 1000}]
    assert "is not libsvm" in fault


@pytest.mark.parametrize(
    ("multilabel", "labels"), [(None, ["a", ["a", "b"], ""]), ("", [["a"], ["a", "b"], []])]
)
def test_fasttext(multilabel, labels, tmp_path):
    path = saved(tmp_path / "a", "__label__a oil up\n__label__a oil\tup __label__b\noil up\n")
    found = rows(path, "text", "label", input_format="fasttext", multilabel=multilabel)
    assert found == [{"text": "oil up", "label": label} for label in labels]


@pytest.mark.parametrize(
    "written",
    [
        '"x","y"\n"Mazda RX4",1.5,"a b"\n"Valiant",2,"c"\n',
        '"x" "y"\n"1" 1.5 "a b"\n"2" 2 "c"\n',
        "x\ty\nMazda\t1.5\ta b\nValiant\t2\tc\n",
        "x,y\n1,1.5,a b\n2,2,c\n",
        '"","x","y"\n"1",1.5,"a b"\n"2",2,"c"\n',
        '  x   y\n  1.5   "a b" \r\n\n2\tc\n',
    ],
)
def test_row_names_and_columns_set_apart_by_spaces(written, tmp_path):
    found = rows(saved(tmp_path / "a.txt", written), label="y", others=True)
    assert found == [{"x": "1.5", "y": "a b"}, {"x": "2", "y": "c"}]


def test_unquoted_commas_are_not_taken_for_row_names(tmp_path):
    found = rows(saved(tmp_path / "a.csv", "text,label\nred, green,a\nblue, pink,b\n"), "text", "label")
    assert found == ["3 fields where the header has 2"] * 2


@pytest.mark.parametrize("comment", ["#a,1", "# b,2", "#7,3", '#"a",1', "# a remark"])
def test_a_row_that_is_commented_out_is_a_bad_row_until_that_is_settled(comment, tmp_path):
    path = saved(tmp_path / "a.csv", f"y,x\na,1\n5,2\n{comment}\n")
    *good, fault = rows(path, label="y", others=True)
    assert "--comment '#'" in fault
    assert rows(path, label="y", others=True, comment="#") == good


def test_hashtags_and_colors_are_data(tmp_path, capsys):
    assert rows(saved(tmp_path / "a.csv", "text,y\noil,a\n#oil,b\n"))[1] == {"text": "#oil"}
    assert rows(saved(tmp_path / "a.csv", "y,x\n#1,a\n#2,b\n"), label="y", others=True)[1]["y"] == "#2"
    assert rows(saved(tmp_path / "a.csv", "y,x\n1,a\n#N/A,b\n"), label="y", others=True)[1]["y"] == "#N/A"
    assert (
        rows(saved(tmp_path / "a.csv", "y,x\n1,a\n#1,b\n"), label="y", others=True, comment="")[1]["y"]
        == "#1"
    )
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("cell", "is_stray"), [('"great film,a\na screen of 15"', True), ('"Dear Sir, or Madam\nhello"', False)]
)
def test_a_stray_quote_is_told_from_prose_over_two_lines(cell, is_stray, tmp_path, capsys):
    rows(saved(tmp_path / "a.csv", f"text,label\n{cell},b\n"))
    assert ("a quote runs to line 3" in capsys.readouterr().err) == is_stray


def test_the_names_of_many_repeated_columns_stay_short(tmp_path):
    [batch] = batches(saved(tmp_path / "a.csv", f"text{',a' * 1000}\nx{',1' * 1000}\n"), own=True)
    assert len(batch.records[0]) == 1001 and max(map(len, batch.records[0])) == len("_a_999")


def test_a_row_of_too_many_columns_is_refused(tmp_path):
    commas = "," * 1_000_000
    assert rows(saved(tmp_path / "a.csv", f"text,y\na,b\n{commas}\n"))[1].startswith("a row has more than")
    with pytest.raises(Failure, match="line 1: a row has more than 1,000,000 columns"):
        rows(saved(tmp_path / "a.csv", f"text{commas}\n"))


def test_a_long_key_over_many_others_is_passed_by(tmp_path):
    record = {"k" * 200_000: dict.fromkeys(map(str, range(30_000))), "Log": {"Text": "oil"}}
    assert rows(saved(tmp_path / "a.jsonl", json_lines(record)), "log.text") == [{"log.text": "oil"}]


@pytest.mark.parametrize(
    ("form", "line"),
    [
        ("syslog", "Mar  7 13:06:56 web1 sshd[12]: Accepted key"),
        ("access", '10.0.0.7 - - [17/May/2015:10:05:03 +0000] "GET / HTTP/1.1" 200 5'),
        ("logfmt", 'level=info msg="all is well"'),
        ("fasttext", "__label__a oil"),
        ("libsvm", "+1 1:0.5 2:1"),
        (None, "2024-03-14T10:00:00Z INFO all is well, x=1"),
    ],
)
def test_plain_lines_that_look_like_a_format_say_which(form, line, tmp_path, capsys):
    assert rows(saved(tmp_path / "a.log", line), None) == [{"text": line}]
    assert capsys.readouterr().err.partition("--input-format ")[2].strip() == (form or "")


def test_logfmt_s_usual_keys_serve_as_message_and_time(tmp_path):
    path = saved(tmp_path / "a.log", "ts=5 msg=oil\n")
    assert rows(path, "message", "time", input_format="logfmt") == [{"message": "oil", "time": "5"}]


def test_a_workbook_s_escapes_and_formulas(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "sum"], ["a_x000A_b _xD83D__xDE00_", 2], ["c", None], ["d", "=1+1"]):
        book.active.append(row)
    book.active["B3"].number_format = "0.00"
    book.save(path := tmp_path / "a.xlsx")
    assert rows(path) == [{"text": "a\nb 😀"}, {"text": "c"}, {"text": "d"}]
    *good, fault = rows(path, "text", "sum")
    assert [row["sum"] for row in good] == [2, None] and "the formula in B4" in fault


def parts(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"text": ["oil"]}), root / name)
    return root


def test_partitions_stay_text_and_spark_s_own_folders_are_left_out(tmp_path):
    names = ["_k=007", "_k=7", "_k=__HIVE_DEFAULT_PARTITION__", "_k=a%2Fb", "_temporary/0", "_spark_metadata"]
    parts(tmp_path, *(f"{name}/0.parquet" for name in names), "_spark_metadata/0")
    assert [row["_k"] for row in rows(tmp_path, "text", "_k")] == ["007", "7", None, "a/b"]


def test_a_delta_table_is_refused(tmp_path):
    with pytest.raises(Failure, match="Delta table"):
        rows(parts(tmp_path, "0.parquet", "_delta_log/0.json"))


NOON = dt.datetime(2024, 3, 1, 12)
NANOSECONDS = pa.array([1_709_294_400_000_000_001], pa.timestamp("ns"))


@pytest.mark.parametrize(
    ("column", "value"),
    [
        (pa.array([dt.datetime(9999, 12, 31)]), dt.datetime(9999, 12, 31)),
        (NANOSECONDS, NOON),
        (pa.StructArray.from_arrays([NANOSECONDS], ["t"]), {"t": NOON}),
        (pd.period_range("2024-03", periods=1, freq="M"), dt.datetime(2024, 3, 1)),
        (pa.array(["oil"], pa.string_view()), "oil"),
        (pa.array(["oil"]).dictionary_encode(), "oil"),
    ],
)
def test_parquet_s_types(column, value, tmp_path):
    table = (
        pa.table({"text": column})
        if isinstance(column, pa.Array)
        else pa.table(pd.DataFrame({"text": column}))
    )
    is_spark = value == dt.datetime(9999, 12, 31)
    pq.write_table(table, path := tmp_path / "a.parquet", use_deprecated_int96_timestamps=is_spark)
    [row] = rows(path)
    assert row == {"text": value} and type(row["text"]) is type(value)


def test_a_fault_in_a_parquet_column_names_it(tmp_path):
    pq.write_table(pa.table({"text": pa.array([b"\xff"]).view(pa.string())}), path := tmp_path / "a.parquet")
    with pytest.raises(Failure, match="the column 'text' of"):
        rows(path)


@posix
def test_a_dangling_link_in_a_folder_is_a_bad_row(tmp_path):
    (tmp_path / "a.txt").symlink_to("gone")
    saved(tmp_path / "b.txt", "oil")
    assert rows(tmp_path) == ["No such file or directory", {"text": "oil"}]


def test_a_log_that_was_truncated_under_its_writer(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "PIECE", 50)
    assert rows(saved(tmp_path / "a.log", bytes(151) + b"oil\n"), None) == [{"text": "oil"}]


def test_a_colored_log(tmp_path):
    path = saved(tmp_path / "a.log", "\x1b[31mlevel\x1b[0m=error text=oil\n")
    assert rows(path, "text", "level", input_format="logfmt") == [{"text": "oil", "level": "error"}]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(
    "odd",
    [
        b'{"log": {"text": "a"}, "label": 1}{"log": {"text": "b"}, "label": 1}\n',
        b'{"log": {"text": "a"}, "label": 1}{"log":\n{"text": "b"}, "label": 1}',
        b'{"log": {"text": "a"},\r"label": 1}',
        b'{"log": {"text": "a"}, "log.text": "b", "label": 1}',
        b'{"log": {"text": "a"}, "label": 1, "note": "\xe9"}',
        b'{"log": {"Text": "a"}, "label": NaN, "label": 2}',
        b'{"log": null, "label": [1]}',
        b'{"log": {"text": "\\u00e9"}, "label": 123456789012345678901234567890}',
    ],
)
def test_json_lines_are_read_alike_in_blocks_and_singly(odd, ending, tmp_path):
    good = b'{"log": {"text": "oil"}, "label": true}'
    path = saved(tmp_path / "a.jsonl", ending.join([good, odd, good, b""]))
    in_blocks, singly = (
        [
            row
            for batch in batches(path, "log.text", "label", own=own, encoding="utf-8")
            for row in rows_of(batch)
        ]
        for own in (False, True)
    )
    assert in_blocks == singly and len(singly) >= 3
