"""`columns` reads numbers however a spreadsheet wrote them."""

import random
import shlex
from unittest import mock

import pandas as pd
import pytest
from cli_support import json_lines, refusal, run, saved, scores
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import mutual_info_score

import streamfeat
from streamfeat._records import Events, columns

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
    got = scores("columns", table(tmp_path, prices), "--label", "label", "--discrete", "all", *flags)
    assert got["price"] == pytest.approx(expected)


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
    report = run("columns", table(tmp_path, ["ask", *["1.5", "2.5", "4"] * 13]), "--label", "label").err
    assert "'price' looks like numbers" in report and "'ask'" in report


@pytest.mark.parametrize("option", ["--ignore", "--discrete"])
def test_a_misspelled_column_names_the_real_ones(option, tmp_path):
    assert "'price', 'city', 'Label'" in refusal(
        "columns", table(tmp_path, PRICES), "--label", "label", option, "zip"
    )


def test_an_identifier_scores_nothing():
    rows = json_lines(*({"id": f"user{i}x", "odd": i % 2 == 1, "y": i % 2} for i in range(150)))
    got = scores("columns", "-", "--label", "y", stdin=rows)
    assert got.get("id", 0) < 0.01 and got["odd"] == pytest.approx(0.693, abs=0.01)


AMOUNTS = {
    "dollars": lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}",
    "sign after the dollar": lambda x: f"US${x:,.2f}",
    "euros": lambda x: f"{x:,.2f}\xa0€".translate({ord(","): ".", ord("."): ","}),
    "francs": lambda x: f"CHF {x:,.2f}".replace(",", "'"),
    "percent": lambda x: f"{100 * x:.0f}%",
    "brackets": lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f} ",
    "accounting": lambda x: f" $({-x:,.2f})" if x < 0 else f" ${x:,.2f} " if x else " $-   ",
    "accounting without a sign": lambda x: f" ({-x:,.2f})" if x < 0 else f" {x:,.2f} " if x else " -   ",
    "accounting in euros": lambda x: f" {x:.2f} € ".replace(".", ",") if x else " -   € ",
    "trailing minus": lambda x: f"{abs(x):.2f}{'-' * (x < 0)}",
}


def read_back(path, *flags):
    """The prices as the estimator is given them."""
    prices = []

    def teach(events, *_):
        prices.extend(row.get("price") for row in columns.values(events.X))
        return len(events)

    with mock.patch.object(Events, "teach", teach):
        assert run("columns", path, "--label", "label", *flags).status == 0
    return [price if price == price else None for price in prices]


@pytest.mark.parametrize("form", AMOUNTS)
def test_amounts_are_numbers(form, tmp_path):
    amounts = [0, *(round(3 * price - 3000, 2) for price in PRICES[2:]), 0]
    assert read_back(table(tmp_path, map(AMOUNTS[form], amounts))) == pytest.approx(amounts)


def test_lakhs(tmp_path):
    assert read_back(table(tmp_path, ["₹12,34,567.50"] * 40)) == [1_234_567.5] * 40


@pytest.mark.parametrize("cell", ["-", "$", "A$B", "5$5", "(a)", "1-2", "12 kg", "USD", "kr5", "--5", "(-5)"])
def test_what_only_resembles_an_amount_is_a_category(cell, tmp_path):
    assert read_back(table(tmp_path, [cell] * 40)) == [cell] * 40


def test_doubtful_amounts_are_named(tmp_path):
    assert "another currency" in refusal("columns", table(tmp_path, ["$5", "5 €"] * 20), "--label", "label")
    assert "pass --missing '-'" in refusal("columns", table(tmp_path, ["$5", "-"] * 20), "--label", "label")
    path = table(tmp_path, ["5", " - "] * 20)
    assert "read '-' in 'price' as zero" in run("columns", path, "--label", "label").err
    assert read_back(path, "--missing", "-") == [5, None] * 20


def test_categories_that_differ_in_case_are_reported(tmp_path):
    done = run("columns", table(tmp_path, ["High", "low", "HIGH", "low"] * 10), "--label", "label")
    assert (
        done.err == "streamfeat: the categories 'High', 'HIGH' in 'price' look alike but are counted apart\n"
    )


def test_a_resumed_column_keeps_its_kind(tmp_path):
    counted = streamfeat.FeatureSelector()
    counted.learn_many([{"price": "$5"}, {"price": "$7"}], LABELS[:2])
    counted.save(state := tmp_path / "state")
    got = scores("columns", table(tmp_path, ["$5", "$7"] * 20), "--label", "label", "--state", state)
    assert got["price"] == pytest.approx(mutual_info_score(LABELS, LABELS))


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_numeric_label_is_read_as_a_cell_is(form, tmp_path):
    def table(path, prices):
        pd.DataFrame({"price": prices, "city": CITIES, "label": LABELS}).pipe(
            lambda frame: getattr(frame, f"to_{form}")(path / f"a.{form}", index=False)
        )
        return path / f"a.{form}"

    expected = streamfeat.FeatureSelector(target="number")
    expected.learn_many([{"city": city} for city in CITIES[:-1]], PRICES[:-1])
    amounts = [*map(AMOUNTS["euros"], PRICES[:-1]), "N/A"]
    flags = ("--label", "price", "--target", "number", "--ignore", "label")
    path = table(tmp_path, amounts)
    assert scores("columns", path, *flags) == pytest.approx(dict(expected.top_k()))
    assert "1 row without a label" in run("columns", path, *flags).err
    message = refusal("columns", table(tmp_path, [*amounts[:-1], "ask"]), *flags)
    assert f"{'line 41' if form == 'csv' else 'row 40'}: the label 'ask' is not a number" in message


@pytest.mark.parametrize("gap", ["--", "-x", r"\N", "didn't say"])
def test_the_way_out_of_a_bad_number_can_be_pasted_into_a_shell(tmp_path, gap):
    table = saved(tmp_path / "t.csv", f"x,label\n1,a\n{gap},b\n2,b\n")
    advice = refusal("columns", table, "--label", "label").partition("; pass ")[2].partition(" or ")[0]
    assert list(scores("columns", table, "--label", "label", *shlex.split(advice))) == ["x"]


@pytest.mark.parametrize("flag", ["--weight", "--ignore", "--method", "--window", "--delimiter"])
def test_two_dashes_are_a_value_like_any_other(tmp_path, flag):
    table = saved(tmp_path / "t.csv", "x,label\n1,a\n")
    assert "'--'" in refusal("columns", table, "--label", "label", f"{flag}=--")


@pytest.mark.parametrize(("label", "is_named"), [("NULL", True), (r"\N", True), ("?", True), ("0", False)])
def test_a_label_that_looks_like_a_gap_is_named(tmp_path, label, is_named):
    table = saved(tmp_path / "t.csv", f"x,label\n1,a\n2,{label}\n")
    done = run("columns", table, "--label", "label", "--missing", "?", "--missing", "0")
    assert (f"{label!r} is counted as a label" in done.err) == is_named


def test_a_float32_can_be_named_as_missing(tmp_path):
    prices = pd.Series([-999.9, 0.5] * 20, dtype="float32")
    pd.DataFrame({"price": prices, "label": LABELS}).to_parquet(tmp_path / "t.parquet")
    assert read_back(tmp_path / "t.parquet", "--missing=-999.9") == [None, 0.5] * 20


def test_addresses_are_categories_without_a_remark(tmp_path):
    addresses = ["192.168.100.200", "10.0.0.7"] * 20
    assert read_back(table(tmp_path, addresses)) == addresses
    assert not run("columns", table(tmp_path, addresses), "--label", "label").err


def test_numbers_under_one_text_are_refused(tmp_path):
    path = table(tmp_path, ["approx 900", *PRICES[1:]])
    assert "--missing 'approx 900' or --discrete 'price'" in refusal(
        "columns", path, "--label", "label", "--skip-bad-rows"
    )
    assert read_back(path, "--missing", "approx 900") == [None, *PRICES[1:]]
