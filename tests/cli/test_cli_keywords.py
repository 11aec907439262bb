"""`keywords`."""

import json
import math

import pytest
from cli_support import ROWS, json_lines, run, saved, written
from sklearn.feature_extraction.text import TfidfVectorizer

TEXTS = [text for text, _ in ROWS[:12]]


def found(line):
    return {row["feature"]: row["score"] for row in line["keywords"]}


def tfidf_of_last(texts):
    vectorizer = TfidfVectorizer()
    last = vectorizer.fit_transform(texts).toarray()[-1]
    return pytest.approx({term: last[i] for term, i in vectorizer.vocabulary_.items() if last[i]})


def test_each_document_is_scored_against_those_up_to_it():
    lines = written("keywords", "-", stdin="\n".join(TEXTS).encode())
    assert [list(line) for line in lines] == [["keywords"]] * 12
    assert [found(line) for line in lines] == [tfidf_of_last(TEXTS[:n]) for n in range(1, 13)]


def test_bm25():
    stdin, flags = b"oil price\noil oil gas tin\n", ("--measure", "bm25", "--k1", 1.2, "--b", 0.5)
    damping = 1.2 * (1 - 0.5 + 0.5 * 4 / 3)
    rare, common = math.log(1 + 1.5 / 1.5) / (1 + damping), math.log(1 + 0.5 / 2.5) * 2 / (2 + damping)
    last = written("keywords", "-", *flags, stdin=stdin)[-1]
    assert found(last) == pytest.approx({"gas": rare, "tin": rare, "oil": common})


def test_each_key_has_its_own_background():
    stdin = json_lines(*({"text": text, "shop": "ab"[i % 2]} for i, text in enumerate(TEXTS)))
    last = written("keywords", "-", "--text", "text", "--by", "shop", stdin=stdin)[-1]
    assert (last["key"], last["shop"], found(last)) == ("b", "b", tfidf_of_last(TEXTS[1::2]))


def test_a_documents_own_fields_come_through_as_strict_json():
    own = {"id": 2**70, "deep": {"list": [1, None]}, "text": "oil \u2028\x1b\ud800", "keywords": "theirs"}
    stdin = json_lines(own | {"ratio": math.nan}, own | {"ratio": -math.inf})
    done = run("keywords", "-", "--text", "text", stdin=stdin)
    assert done.out.replace("\n", "").isprintable() and done.err.count("'_keywords'") == 1
    added = {"ratio": None, "_keywords": "theirs", "keywords": [{"feature": "oil", "score": 1.0}]}
    assert written("keywords", "-", "--text", "text", stdin=stdin) == [own | added] * 2


def test_a_tables_cells_come_through(tmp_path):
    (line,) = written("keywords", saved(tmp_path / "a.csv", "id,text\n007,the oil\n"))
    assert line == {"id": "007", "text": "the oil", "keywords": [{"feature": "oil", "score": 1.0}]}


def test_a_line_is_written_while_the_pipe_is_open(started):
    process = started("keywords", "-")
    process.stdin.write(b"wheat\n")
    assert found(json.loads(process.stdout.readline())) == {"wheat": 1.0}


def test_columns_of_one_name_are_all_kept(tmp_path):
    [line] = written("keywords", saved(tmp_path / "join.csv", "id,text,id,_id,id\n1,oil,2,3,4\n"))
    assert [line[name] for name in ("id", "__id", "_id", "___id")] == ["1", "2", "3", "4"]
