"""`columns` reads numbers however a spreadsheet wrote them."""

import random

import pytest
from cli_support import json_lines, refusal, run, saved, scores
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import mutual_info_score

rng = random.Random(0)
LABELS = ["stay", "left"] * 20
PRICES = [round(rng.gauss(900 if label == "stay" else 1300, 200), 2) for label in LABELS]
CITIES = [rng.choice(["Köln", "Lyon", "Oslo"][label == "stay" :]) for label in LABELS]
EXPECTED = {
    "price": mutual_info_classif([[price] for price in PRICES], LABELS, random_state=0)[0],
    "city": mutual_info_score(CITIES, LABELS),
}


def table(path, prices, delimiter=";"):
    rows = [("price", "city", "Label"), *zip(prices, CITIES, LABELS, strict=True)]
    return saved(path / "a.csv", "".join(delimiter.join(f'"{cell}"' for cell in row) + "\n" for row in rows))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("thousands", "mark"), [("", "."), ("", ","), (",", "."), (".", ","), ("\u202f", ","), ("'", ".")]
)
def test_spellings_of_a_number(delimiter, thousands, mark, tmp_path):
    prices = [f"{price:,.2f}".translate({ord(","): thousands, ord("."): mark}) for price in PRICES]
    assert scores("columns", table(tmp_path, prices, delimiter), "--label", "label") == pytest.approx(
        EXPECTED
    )


def test_json_lines():
    rows = [
        {"price": p, "city": c, "y": y, "tags": []} for p, c, y in zip(PRICES, CITIES, LABELS, strict=True)
    ]
    flags = ("columns", "-", "--label", "y")
    assert scores(*flags, "--ignore", "tags", stdin=json_lines(*rows)) == pytest.approx(EXPECTED)
    assert "leave it out with --ignore" in refusal(*flags, stdin=json_lines(*rows))


@pytest.mark.parametrize(
    ("gap", "flags"), [("", ()), ("N/A", ()), ("#DIV/0!", ()), ("?", ("--missing", "?"))]
)
def test_gaps_are_absent(gap, flags, tmp_path):
    prices = [gap if label == "stay" and i < 30 else PRICES[i] for i, label in enumerate(LABELS)]
    present = [price != gap for price in prices]
    values = [str(price) for price in prices if price != gap]
    labels = [label for label, there in zip(LABELS, present, strict=True) if there]
    expected = mutual_info_score(present, LABELS) + len(values) / 40 * mutual_info_score(values, labels)
    got = scores("columns", table(tmp_path, prices), "--label", "label", "--discrete", "PRICE", *flags)
    assert got["PRICE"] == pytest.approx(expected)


def test_a_doubtful_mark_is_reported_and_never_changes_unnoticed(tmp_path):
    whole = [f"{price:,.0f}".replace(",", ".") for price in PRICES]
    path = table(tmp_path, whole)
    assert "pass --decimal" in run("columns", path, "--label", "label").err
    told = scores("columns", path, "--label", "label", "--decimal", "comma")
    assert told == scores(
        "columns", table(tmp_path, [f"{price:.0f}" for price in PRICES]), "--label", "label"
    )
    message = refusal("columns", table(tmp_path, [*whole[:-1], "2,5"]), "--label", "label")
    assert "line 41" in message and "--decimal comma" in message


def test_text_among_numbers(tmp_path):
    message = refusal("columns", table(tmp_path, [*PRICES[:-1], "ask"]), "--label", "label")
    assert "line 41: 'ask' is not a number" in message and "--discrete 'price'" in message
    report = run("columns", table(tmp_path, ["ask", *PRICES[1:]]), "--label", "label").err
    assert "'price' looks like numbers" in report and "'ask'" in report


@pytest.mark.parametrize("option", ["--ignore", "--discrete"])
def test_a_misspelled_column_names_the_real_ones(option, tmp_path):
    assert "'price', 'city', 'Label'" in refusal(
        "columns", table(tmp_path, PRICES), "--label", "label", option, "zip"
    )


def test_an_identifier_is_left_out_with_one_line():
    rows = json_lines(*({"id": f"user{i}x", "odd": i % 2 == 1, "y": i % 2} for i in range(150)))
    done = run("columns", "-", "--label", "y", "--format", "csv", stdin=rows)
    assert "id," not in done.out and "odd,0.693" in done.out
    assert done.err.count("\n") == 1 and "identifier" in done.err and "--discrete" in done.err
