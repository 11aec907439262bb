"""A state remembers how far each file was read, so that no row is counted twice or missed."""

import gzip
import json
import os
import pickle
import random

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from cli_support import json_lines, saved
from read_support import batches, reopened, rows_of

from streamfeat.cli._read import content
from streamfeat.cli._read.formats import delimited, objects, parquet, workbook
from streamfeat.cli._read.positions import Positions


def words(n, start=0):
    return [f"w{i}" for i in range(start, n)]


def as_workbook(path, texts):
    book = openpyxl.Workbook()
    for row in ["text", *texts]:
        book.active.append([row])
    book.active.cell(len(texts) + 2, 1).number_format = "0.00"  # an empty row that a later one replaces
    book.save(path)


def as_parquet(path, texts):
    table = pa.table({"text": texts, "note": ["a\nb"] * len(texts), "n": range(len(texts))})
    pyarrow.parquet.write_table(table, path, row_group_size=len(texts) // 3 + 1)


def as_folder(path, texts):
    path.mkdir(exist_ok=True)
    for i, text in enumerate(texts):
        saved(path / f"{i:03}.txt", text)


def as_parts(path, texts):
    path.mkdir(exist_ok=True)
    for i in range(0, len(texts), 15):
        as_parquet(path / f"part-{i}.parquet", texts[i : i + 15])


def as_table(texts, end="\n"):
    return end.join(["title", "text,note", *(f'{text},"a{end}b"' for text in texts), ""])


WRITERS = {
    "a.txt": lambda path, texts: saved(path, "".join(f"{text}\n\n" for text in texts)),
    "a.csv": lambda path, texts: saved(path, as_table(texts)),
    "utf16.csv": lambda path, texts: saved(path, as_table(texts, "\r\n").encode("utf-16")),
    "cr.csv": lambda path, texts: saved(path, as_table(texts, "\r")),
    "open.csv": lambda path, texts: saved(path, as_table(texts).rstrip()),
    "a.csv.gz": lambda path, texts: saved(path, gzip.compress(as_table(texts).encode())),
    "a.jsonl": lambda path, texts: saved(path, json_lines(*({"text": text} for text in texts))),
    "a.json": lambda path, texts: saved(path, json.dumps([{"text": text} for text in texts], indent=1)),
    "a.arff": lambda path, texts: saved(path, "\n".join(["@attribute text string", "@data", *texts, ""])),
    "a.xlsx": as_workbook,
    "a.parquet": as_parquet,
    "texts": as_folder,
    "parts": as_parts,
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(content, "PIECE", 64)
    monkeypatch.setattr(objects, "_BLOCK", 100)
    monkeypatch.setattr(workbook, "_ROWS", 7)
    monkeypatch.setattr(parquet, "_MOST_ROWS", 7)
    for name, value in (("_WORTH_ARROW", 0), ("_SMALLEST", 40), ("_PER_COLUMN", 1)):
        monkeypatch.setattr(delimited, name, value)


class State:
    def __init__(self):
        self.positions = Positions()

    def learn(self, *paths, most=None, **how):
        """The texts and faults of one run, which is stopped after so many rows."""
        self.positions, found = reopened(self.positions), []
        for path in paths:
            text = None if path.suffix in (".txt", ".log") and not how else how.get("text", "text")
            for batch in batches(path, positions=self.positions, **how | {"text": text}):
                for line, row in rows_of(batch):
                    found.append(row if isinstance(row, str) else row[text or "text"])
                    self.positions.advance(batch, line)
                    if len(found) == most:
                        return found
                self.positions.advance(batch)
        return found


def append(path, text):
    with path.open("a", newline="") as file:
        file.write(text)


@pytest.mark.parametrize("name", WRITERS)
def test_runs_that_stop_anywhere_learn_each_row_once(name, tmp_path):
    WRITERS[name](path := tmp_path / name, words(40))
    state, learned, rng = State(), [], random.Random(0)
    while some := state.learn(path, most=rng.randint(1, 12)):
        learned += some
        assert len(learned) <= 40
    assert learned == words(40)


@pytest.mark.parametrize("name", WRITERS)
def test_a_longer_file_of_another_name_adds_only_its_new_rows(name, tmp_path, capsys):
    WRITERS[name](first := tmp_path / name, words(20))
    WRITERS[name](longer := tmp_path / f"longer {name}", words(35))
    state = State()
    assert state.learn(first) == words(20)
    assert state.learn(longer) == words(35, 20)
    assert "reading on from" in capsys.readouterr().err
    assert state.learn(longer) == state.learn(first) == []
    assert capsys.readouterr().err.count("nothing new in") == 2


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "texts"])
def test_a_file_that_only_begins_like_another_counts_in_full(name, tmp_path):
    state, other = State(), [*words(5), *words(130, 100)]
    for texts in (words(20), other):
        WRITERS[name](path := tmp_path / name, texts)
        assert state.learn(path) == texts


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "texts"])
@pytest.mark.parametrize("lengths", [(10, 10), (10, 20), (20, 10)])
def test_files_of_one_command_all_count_however_alike(name, lengths, tmp_path):
    paths = [tmp_path / f"{i} {name}" for i in range(2)]
    for path, n in zip(paths, lengths, strict=True):
        WRITERS[name](path, words(n))
    state, learned = State(), []
    while some := state.learn(*paths, most=7):
        learned += some
    assert sorted(learned) == sorted(words(lengths[0]) + words(lengths[1]))


def test_a_file_is_known_again_once_it_is_compressed(tmp_path):
    state = State()
    state.learn(saved(tmp_path / "a.csv", as_table(words(9))))
    assert state.learn(saved(tmp_path / "a.csv.gz", gzip.compress(as_table(words(10)).encode()))) == ["w9"]


def test_lines_keep_their_numbers_on_resuming(tmp_path):
    state, path = State(), saved(tmp_path / "a.csv", as_table(words(20), "\r\n"))
    state.learn(path)
    append(path, "a,b,c\r\n")
    [bad] = [row for batch in batches(path, positions=reopened(state.positions)) for row in batch.bad]
    assert bad.line == 43


@pytest.mark.parametrize(
    ("name", "begun", "rest", "how"),
    [
        ("a.jsonl", '{"text": "oil"}\n{"text": "wh', 'eat"}\n', {}),
        ("a.csv", "text,n\noil,1\nwh", "eat,2\n", {}),
        ("a.csv", 'text,n\noil,1\nwheat,"a\nb', 'c"\n', {}),
        ("a.log", "oil\nwh", "eat\n", {}),
        ("a", "text=oil\ntext=wh", "eat\n", {"input_format": "logfmt"}),
    ],
)
def test_a_row_that_is_still_being_written_waits(name, begun, rest, how, tmp_path, capsys):
    state, path = State(), saved(tmp_path / name, begun)
    assert state.learn(path, **how) == ["oil"]
    assert "seems unfinished" in capsys.readouterr().err
    assert state.learn(path, **how) == []
    append(path, rest)
    assert state.learn(path, **how) == ["wheat"]


def test_a_file_that_grows_by_whole_lines_has_its_last_awaited(tmp_path):
    state, path = State(), saved(tmp_path / "a.txt", "oil\n")
    for more, new in [("", ["oil"]), ("gas\nwh", ["gas"]), ("", []), ("eat\n", ["wheat"])]:
        append(path, more)
        assert state.learn(path) == new


def test_the_last_line_of_a_log_that_has_been_still_counts(tmp_path):
    os.utime(path := saved(tmp_path / "a.log", "oil\nwheat"), (1e9, 1e9))
    assert State().learn(path) == ["oil", "wheat"]


def test_a_line_that_grows_after_it_was_learned_counts_once(tmp_path, capsys):
    state, path = State(), saved(tmp_path / "a.txt", "oil\nwh")
    assert state.learn(path) == ["oil", "wh"]
    append(path, "eat\ngas\n")
    assert state.learn(path) == ["gas"]
    assert "line 2 has grown" in capsys.readouterr().err


def test_a_document_keeps_its_label_when_its_twin_is_added(tmp_path):
    state = State()
    for label in ("spam", "ham"):
        (tmp_path / label).mkdir()
        saved(tmp_path / label / "1.txt", "hello")
        assert state.learn(tmp_path, text="folder") == [label]


def test_the_positions_of_workers_add_up(tmp_path):
    paths, state = [saved(tmp_path / f"{i}.txt", "oil\n") for i in range(2)], State()
    for path in paths:
        (worker := State()).learn(path)
        state.positions.add(pickle.loads(pickle.dumps(worker.positions)))
    assert state.learn(*paths) == []
