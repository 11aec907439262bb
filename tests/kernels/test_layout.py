"""The rows of a block of CSV, against the `csv` module."""

import csv
import io
import random

import pytest
from csv_layout import check_layout, csv_rows

from streamfeat._kernels.csv_rows import whole_rows


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("delimiter", "quote"), [(",", '"'), ("\t", "'")])
def test_a_written_table_has_its_rows_wherever_it_is_cut(delimiter, quote, ending):
    rng, data = random.Random(0), b""
    for _ in range(40):
        cells = ["".join(rng.choices("aé,\t\"'\n\r", k=rng.randrange(4))) for _ in range(rng.randrange(4))]
        csv.writer(out := io.StringIO(), delimiter=delimiter, quotechar=quote).writerow(cells)
        data += (out.getvalue().removesuffix("\r\n") + ending).encode()
    for size in range(len(data) + 1):
        assert whole_rows(data[:size], delimiter, quote).tolist() == csv_rows(data[:size], delimiter, quote)


def test_long_cells_have_their_lines_and_delimiters_counted():
    rng, out = random.Random(0), io.StringIO()
    cells = ["".join(rng.choices('a,\n"', [40, 8, 2, 1], k=size)) for size in range(300)]
    csv.writer(out, lineterminator="\n").writerows([cell, "b"] for cell in [*cells, "\n" * 300])
    data = out.getvalue().encode()
    assert whole_rows(data, ",", '"').tolist() == csv_rows(data, ",", '"')


@pytest.mark.parametrize("quote", ['"', None])
def test_any_bytes_give_the_same_rows_or_none(quote):
    rng = random.Random(0)
    blocks = [bytes(rng.choices(b'a\0\xff,,""\n\r', k=rng.randrange(14))) for _ in range(3000)]
    assert sum(check_layout(block, ",", quote) > 1 for block in blocks) > 100


@pytest.mark.parametrize("row", [b'mid"dle,x', b'"a"b,x', b' "a",x', b'"a" ,x'])
def test_a_quote_against_the_rules_gives_no_rows(row):
    assert len(whole_rows(b"a,b\n" + row + b"\nc,d\n", ",", '"')) == 0
    assert len(whole_rows(b"a,b\n" + row + b"\nc,d\n", ",", None)) == 3
