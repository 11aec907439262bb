"""JSON arrays, Parquet, workbooks and folders give what the same table gives as CSV."""

import datetime as dt
import decimal
import gzip
import json
import math

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from cli_support import json_lines, posix, refusal, run, saved, scores, term_information
from sklearn.metrics import mutual_info_score

import streamfeat
from streamfeat.cli._read import text as lines

ROWS = [("café très bon", "pos"), ("thé très froid", "neg"), ("service bon", "pos"), ("café froid", "neg")]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]
EXPECTED = pytest.approx(term_information(ROWS), abs=1e-12)
LABELLED = ("--label", "label")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def parquet(path, table):
    pyarrow.parquet.write_table(table, path)
    return path


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        saved(root / name, content)
    return root


ARRAYS = {
    "indented.json": json.dumps(RECORDS, indent=2),
    "one line.json": json.dumps(RECORDS, ensure_ascii=False),
    "joined.json": "\ufeff" + json.dumps(RECORDS[:2]) + "[ ]\r\n\ufeff" + json.dumps(RECORDS[2:]),
    "utf16.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "zipped.json.gz": gzip.compress(json.dumps(RECORDS).encode()),
    "no suffix": "\n" + json.dumps(RECORDS, indent=1),
    "lines.json": json_lines(*RECORDS),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_a_json_array(name, tmp_path):
    assert scores("terms", saved(tmp_path / name, ARRAYS[name]), *LABELLED) == EXPECTED


def test_an_array_on_one_line_may_pass_the_limit_on_lines(monkeypatch):
    monkeypatch.setattr(lines, "LONGEST", 50)
    assert scores("terms", "-", *LABELLED, stdin=json.dumps(RECORDS * 200).encode()) == EXPECTED


def test_a_log_line_in_brackets_is_no_array():
    piped = b"[INFO] started\n" + json_lines(*RECORDS)
    assert scores("terms", "-", *LABELLED, "--skip-bad-rows", stdin=piped) == EXPECTED


def test_a_workbook_with_a_cover_a_title_and_remarks(tmp_path):
    table = [
        ["Avis"],
        [],
        [None, "Text ", "Label"],
        *([None, *row, None, "seen"] for row in ROWS),
        [None] * 4 + ["end"],
    ]
    path = workbook(tmp_path / "a.xlsx", cover=[["About"]], data=table, other=[["text", "label"], ["a", "b"]])
    assert scores("terms", path, *LABELLED) == EXPECTED
    assert run("terms", path, *LABELLED).err.splitlines() == [
        f"streamfeat: reading the sheet 'data' of {path}; for another, pass --sheet"
    ]
    assert scores("terms", path, *LABELLED, "--sheet", "OTHER") == {}
    assert "its sheets are 'cover', 'data', 'other'" in refusal("terms", path, "--sheet", "x")


def test_a_carriage_return_in_a_workbook_is_no_word(tmp_path):
    rows = [(text.replace(" ", "_x000D_\n"), f"{label}_x000D_") for text, label in ROWS]
    path = workbook(tmp_path / "a.xlsx", posts=[("text", "label"), *rows])
    assert scores("terms", path, *LABELLED) == EXPECTED


def test_a_workbook_without_a_header(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=ROWS)
    assert scores("terms", path, "--no-header", "--text", 1, "--label", 2) == EXPECTED
    assert "--no-header" in refusal("terms", path, *LABELLED)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "json"])
def test_typed_cells_score_as_their_text_does(suffix, tmp_path):
    frame = pd.DataFrame(
        {
            "price": [decimal.Decimal(i * 7 % 31 + i) / 4 for i in range(40)],
            "day": [dt.date(2024, 3, 1 + i // 15) for i in range(40)],
            "member": [i % 7 < i // 10 for i in range(40)],
            "size": [None if i % 5 == 0 else i % 4 + 0.5 for i in range(40)],
            "label": [i // 20 for i in range(40)],
        },
        index=[f"r{i}" for i in range(40)],
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    path = tmp_path / f"a.{suffix}"
    if suffix == "parquet":
        frame.to_parquet(path)
    elif suffix == "xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.astype({"day": str}).to_json(path, orient="records")
    got = scores("columns", path, *LABELLED)
    assert got == pytest.approx(scores("columns", tmp_path / "a.csv", *LABELLED))
    assert got["day"] == pytest.approx(mutual_info_score(frame["day"].astype(str), frame["label"]))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_typed_times_and_the_row_of_a_fault(suffix, tmp_path):
    times = [dt.datetime(2024, 3, 1, hour) for hour in (0, 9, 10)]
    frame, path = (
        pd.DataFrame({"text": ["old", "oil", "gas", "bad"], "t": [*times, None]}),
        tmp_path / f"a.{suffix}",
    )
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path, index=False)
    arguments = ("terms", path, "--time", "t", "--window", "2h")
    assert scores(*arguments, "--skip-bad-rows").keys() == {"oil", "gas"}
    assert f"row {4 + (suffix == 'xlsx')}: the time is missing" in refusal(*arguments)


def test_parquet_structs_and_maps_take_dotted_names(tmp_path):
    tags = pa.array([[("mood", label)] for _, label in ROWS], pa.map_(pa.string(), pa.string()))
    path = parquet(
        tmp_path / "a.parquet", pa.table({"log": [{"message": text} for text, _ in ROWS], "tags": tags})
    )
    assert scores("terms", path, "--text", "log.message", "--label", "tags.mood") == EXPECTED
    assert "no column 'text' (--text); its columns are 'log', 'tags'" in refusal("terms", path)
    assert "no column 'tags.x'" in refusal("terms", path, "--text", "log.message", "--label", "tags.x")


def test_parquet_cannot_come_through_a_pipe_or_gzip(tmp_path):
    assert "from a pipe" in refusal("terms", "-", "--input-format", "parquet")
    data = parquet(tmp_path / "000000_0", pa.Table.from_pylist(RECORDS)).read_bytes()
    assert "or gzip" in refusal("terms", saved(tmp_path / "a.parquet.gz", gzip.compress(data)))
    assert "pass --input-format parquet" in refusal("terms", tmp_path / "000000_0")


@pytest.mark.parametrize("name", ["a.parquet.gzip", "a.parquet.gz", "a.PARQUET.zst", "a.parq", "a.pqt"])
def test_the_names_that_parquet_goes_by(name, tmp_path):
    pd.DataFrame(RECORDS).to_parquet(tmp_path / name, compression="gzip")
    assert scores("terms", tmp_path / name, *LABELLED) == EXPECTED


@pytest.mark.parametrize("partitions", [None, ["label"]])
def test_a_folder_of_parquet_files_is_one_table(partitions, tmp_path):
    table = pa.Table.from_pylist(RECORDS * 50)
    pyarrow.parquet.write_to_dataset(table, tmp_path, partitions, max_rows_per_file=70, row_group_size=70)
    folder(tmp_path, {"_SUCCESS": "", ".part-0.parquet.crc": b"crc\0\0"})
    assert scores("terms", tmp_path, *LABELLED) == EXPECTED
    assert scores("columns", tmp_path, *LABELLED) == {"text": pytest.approx(math.log(2), abs=0.02)}


def test_the_parts_of_a_table_come_by_number_and_may_differ_in_their_columns(tmp_path):
    parquet(tmp_path / "part.0.parquet", pa.table({"text": [None]}))
    for i in range(1, 12):
        parquet(tmp_path / f"part.{i}.parquet", pa.table({"text": [f"w{i}"], "label": [f"l{i}"]}))
    assert scores("terms", tmp_path, *LABELLED, "--window", "2").keys() == {"w10", "w11"}


def test_a_folder_is_labelled_by_its_subfolders(tmp_path):
    files = {
        "pos/1.txt": "café\r\ntrès bon".encode("cp1252"),
        "pos/more/2": "\ufeffservice\n\nbon\n",
        "neg/1.txt.gz": gzip.compress(ROWS[1][0].encode()),
        "neg/2.txt": ROWS[3][0].encode("utf-16"),
        "neg/.DS_Store": b"\0\0\0\1",
        "README": "about this",
    }
    root = folder(tmp_path, files)
    (root / "pos" / "loop").symlink_to(root)
    assert scores("terms", root, "--label", "folder") == EXPECTED
    report = run("terms", root, "--label", "folder").err
    assert "1 row without a label" in report and f"read 1 file in {root} as cp1252" in report
    assert "its columns are 'text', 'folder', 'file'" in refusal("terms", root, *LABELLED)


@pytest.mark.parametrize("name", ["Icon\r", "~$1.txt", "1.txt~", "1.txt:Zone.Identifier", "Thumbs.db"])
@posix
def test_what_other_programs_leave_in_a_folder_is_no_document(name, tmp_path):
    folder(
        tmp_path, {f"{label}/{i}.txt": text for i, (text, label) in enumerate(ROWS)} | {f"pos/{name}": "oil"}
    )
    assert scores("terms", tmp_path, "--label", "folder") == EXPECTED


def test_a_folder_is_read_without_what_the_run_writes_to_it(tmp_path, monkeypatch):
    monkeypatch.chdir(folder(tmp_path, {f"{label}/{i}.txt": text for i, (text, label) in enumerate(ROWS)}))
    outputs = ("--state", "pos/counts", "--plot", "terms.png")
    for _ in range(2):
        assert scores("terms", tmp_path, "--label", "folder", *outputs) == EXPECTED
    assert streamfeat.load("pos/counts").n == len(ROWS)


def test_folders_named_one_by_one_are_their_own_labels(tmp_path):
    folder(tmp_path, {f"{label}/{i}.txt": text for i, (text, label) in enumerate(ROWS)})
    assert scores("terms", tmp_path / "pos", f"{tmp_path}/neg/", "--label", "folder") == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "text\noil\n", "is a table"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\r", "a.png"),
        ("a.pdf", "", ".pdf"),
    ],
)
def test_a_file_in_a_folder_that_is_no_text_is_a_bad_row(name, content, cause, tmp_path):
    folder(tmp_path, {name: content, "b.txt": "wheat"})
    assert cause in refusal("terms", tmp_path)
    assert scores("terms", tmp_path, "--skip-bad-rows").keys() == {"wheat"}


NESTED = [{"log": {"message": text}, "k8s": {"app.io/mood": label}} for text, label in ROWS]


@pytest.mark.parametrize("text", ["log.message", "LOG.Message"])
def test_dotted_names(text):
    assert (
        scores("terms", "-", "--text", text, "--label", "k8s.app.io/mood", stdin=json_lines(*NESTED))
        == EXPECTED
    )


def test_a_key_that_is_spelled_so_comes_first():
    piped = json_lines({"log": {"message": "nested"}, "log.message": "spelled"})
    assert scores("terms", "-", "--text", "log.message", stdin=piped).keys() == {"spelled"}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"log": {"level": 3}, "app": "a"}, "no key 'log.message', only 'log.level', 'app'"),
        ({"log": "flat", "app": "a"}, "no key 'log.message'"),
        ({"log": {"message": {"en": "oil"}}, "app": "a"}, "a document is a string"),
        ({"log": {"message": "oil"}}, "no key 'app'"),
        ({"log": {"message": "oil"}, "app": " "}, "the key in 'app' is missing"),
        ({"log": {"message": "oil"}, "app": {}}, "a key is one value"),
    ],
)
def test_a_record_of_another_shape_is_a_bad_row(bad, cause):
    arguments = ("terms", "-", "--text", "log.message", "--by", "app")
    piped = json_lines({"log": {"message": "wheat"}, "app": "a"}, bad)
    assert "line 2: " in (message := refusal(*arguments, stdin=piped)) and cause in message
    assert scores(*arguments, "--skip-bad-rows", stdin=piped).keys() == {"wheat"}


def test_columns_flattens_objects():
    rows = [
        {"client": {"os": "ab"[i % 2], "geo": {"n": i}}, "out": {"ok": i % 2, "fast": i < 4}}
        for i in range(8)
    ]
    got = scores("columns", "-", "--label", "out.ok", "--ignore", "client.geo", stdin=json_lines(*rows))
    assert got == pytest.approx({"client.os": math.log(2), "out.fast": 0})


TOPICS = [
    ("wheat corn up", ["grain", "wheat"]),
    ("corn down", ["grain"]),
    ("oil up", ["crude"]),
    ("calm up", []),
]


@pytest.mark.parametrize(
    ("spell", "separator"),
    [
        (lambda labels: labels or None, ()),
        (lambda labels: labels * 2, (";",)),
        (json.dumps, ()),
        (repr, (",",)),
        (" | ".join, ("|",)),
        (" ".join, (" ",)),
        (lambda labels: {"crude": False} | dict.fromkeys(labels, True), ()),
    ],
)
def test_spellings_of_several_labels(spell, separator, tmp_path):
    path = saved(tmp_path / "a.jsonl", json_lines(*({"text": x, "label": spell(y)} for x, y in TOPICS)))
    clean = json_lines(*({"text": x, "label": y} for x, y in TOPICS))
    expected = scores("terms", "-", *LABELLED, "--multilabel", stdin=clean)
    assert scores("terms", path, *LABELLED, "--multilabel", *separator) == expected


def test_a_document_counts_for_each_of_its_labels():
    piped = json_lines(*({"text": text, "label": labels} for text, labels in TOPICS))
    each = [term_information([(x, topic in y) for x, y in TOPICS]) for topic in ("grain", "wheat", "crude")]
    expected = {term: sum(scored[term] for scored in each) for term in each[0]}
    assert scores("terms", "-", *LABELLED, "--multilabel", stdin=piped) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("grain;wheat", "--multilabel ';'"),
        ("['grain' 'wheat']", "not a JSON list"),
        ([["a"]], "a label is one value"),
    ],
)
def test_what_is_no_list_of_labels_is_refused(written, cause):
    assert cause in refusal(
        "terms", "-", *LABELLED, "--multilabel", stdin=json_lines({"text": "a", "label": written})
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--sheet", "data"), "--sheet needs a workbook"),
        (("--quote-char", "'", "--no-quotes"), "not both"),
        (("--quote-char", ";", "--delimiter", ";"), "must differ"),
        (("--multilabel", "b.csv"), "name the files first"),
    ],
)
def test_options_that_make_no_sense_are_refused_before_any_reading(flags, cause):
    assert cause in refusal("terms", "-", *LABELLED, *flags)


def test_a_table_that_pandas_wrote_by_columns_is_explained():
    assert "orient='records'" in refusal(
        "terms", "-", *LABELLED, stdin=pd.DataFrame(RECORDS).to_json().encode()
    )


def test_rows_within_one_object_are_pointed_out(tmp_path):
    answer = saved(tmp_path / "answer.json", json.dumps({"page": 1, "result": {"rows": RECORDS}}))
    done = run("terms", answer, "--label", "label")
    assert done.status == 1 and "in its list 'result.rows'" in done.err


@pytest.mark.parametrize("separator", [(), (",",)])
@pytest.mark.parametrize(
    "cell", ['{oil,"a, b"}', "{'oil', 'a, b'}", '{"oil": true, "a, b": true, "c": false}']
)
def test_labels_in_braces_lose_them(tmp_path, cell, separator):
    pd.DataFrame({"text": ["up", "down"], "tags": [cell, "{}"]}).to_csv(table := tmp_path / "t.csv")
    done = run("terms", table, "--label", "tags", "--multilabel", *separator, "--state", tmp_path / "s")
    assert done.status == 0 and set(streamfeat.load(tmp_path / "s").labels) == {"oil", "a, b"}


def test_a_whole_label_written_in_two_ways_is_named(tmp_path):
    table = saved(tmp_path / "t.csv", "text,label\noil,10\ngas,1\ncorn,1.0\n")
    assert "the labels '1', '1.0' look alike" in run("terms", table, "--label", "label").err
