"""`-k auto`, the line about chance, and `columns --per-label`."""

import csv
import io
import json
import random

import pytest
from cli_support import json_lines, refusal, run, scores, written
from sklearn.metrics import mutual_info_score

rng = random.Random(0)
ROWS = [
    {"region": (region := rng.choice(["eu", "us"])), "coin": rng.choice(["heads", "tails"])}
    | {"failed": "yes" if rng.random() < (0.6 if region == "eu" else 0.1) else "no"}
    for _ in range(600)
]
TABLE = json_lines(*ROWS)
TEXTS = json_lines(*({"text": f"{row['region']} {row['coin']}", "failed": row["failed"]} for row in ROWS))
NOISE = json_lines(*({"text": row["coin"], "failed": row["failed"]} for row in ROWS))
FAILED = ("-", "--label", "failed")


def test_auto_lists_only_what_is_beyond_chance(tmp_path):
    assert scores("columns", *FAILED, "-k", "auto", stdin=TABLE).keys() == {"region"}
    assert scores("terms", *FAILED, "-k", "auto", "--state", tmp_path / "s", stdin=TEXTS).keys() == {
        "eu",
        "us",
    }
    assert scores("show", tmp_path / "s", "-k", "auto").keys() == {"eu", "us"}
    assert scores("show", tmp_path / "s", "-k", "auto", "--false-discovery-rate", "1e-200") == {}
    assert len(scores("show", tmp_path / "s")) == 4
    first, *_, last = written("terms", *FAILED, "-k", "auto", "--every", 4, stdin=TEXTS)
    assert (len(first["ranking"]), len(last["ranking"])) == (0, 2)


@pytest.mark.parametrize(
    ("flags", "stdin", "line"),
    [
        ("terms -k 2", TEXTS, ""),
        ("terms", TEXTS, "2 of the 4 terms do no better than chance: 'heads', 'tails'; see -k auto"),
        ("columns", TABLE, "1 of the 2 columns does no better than chance: 'coin'; see -k auto"),
        ("terms", NOISE, "with 600 documents, no term listed does better than chance"),
        ("terms -k auto", NOISE, "with 600 documents, no term does better than chance"),
        ("columns --by region", TABLE, "with 600 rows, no column listed does better than chance"),
    ],
    ids=range(6),
)
def test_one_line_says_what_is_no_better_than_chance(flags, stdin, line):
    done = run(*flags.split(), *FAILED, stdin=stdin, chance=True)
    assert (done.status, done.err) == (0, line and f"streamfeat: {line}\n")


def test_auto_is_refused_where_it_means_nothing():
    assert "needs a --label" in refusal("terms", "-", "-k", "auto")
    assert "--strategy" in refusal("terms", *FAILED, "-k", "auto", "--strategy", "diverse")


def test_a_labels_conditions_have_both_shares_in_every_output(tmp_path):
    flags = ("columns", *FAILED, "--per-label", "-k", "auto")
    failed, in_eu = [row["failed"] == "yes" for row in ROWS], [row["region"] == "eu" for row in ROWS]
    both = sum(map(min, failed, in_eu))
    share, rest = both / sum(failed), (sum(in_eu) - both) / (len(ROWS) - sum(failed))
    expected = {"score": mutual_info_score(failed, in_eu), "share": share, "rest": rest}
    expected = {"label": "yes", "feature": "region = eu"} | expected
    assert json.loads(run(*flags, "--format", "json", stdin=TABLE).out)[1] == pytest.approx(expected)
    header, _, row = csv.reader(io.StringIO(run(*flags, "--format", "csv", stdin=TABLE).out))
    assert dict(zip(header, [*row[:2], *map(float, row[2:])], strict=True)) == pytest.approx(expected)
    assert run(*flags, "--plot", tmp_path / "a.svg", stdin=TABLE).out.split()[-2:] == [
        f"{share:.1%}",
        f"{rest:.1%}",
    ]
    picture = (tmp_path / "a.svg").read_text("utf-8")
    assert all(f"<!-- {text} -->" in picture for text in ("region = eu", f"{share:.1%}", f"{rest:.1%}"))


def test_a_column_that_tells_of_one_label_need_not_tell_of_another():
    rare = [{"region": "eu", "coin": "heads", "failed": "unknown"}] * 2
    flags, stdin = ("columns", *FAILED, "--per-label", "--format", "json"), json_lines(*ROWS, *rare)
    assert {row["label"] for row in json.loads(run(*flags, "-k", "auto", stdin=stdin).out)} == {"yes", "no"}
    assert "1 of the 3 conditions does no better" in run(*flags, "-k", 1, stdin=stdin, chance=True).err


def test_a_condition_stays_listed_while_its_shares_move():
    lines = written("columns", *FAILED, "--per-label", "-k", 1, "--every", 200, "--changes", stdin=TABLE)
    assert [(line["n"], line["event"]) for line in lines] == [(200, "enter")] * 2


def test_a_number_has_no_labels_to_explain():
    assert "category" in refusal("columns", "-", "--label", "y", "--target", "number", "--per-label")
