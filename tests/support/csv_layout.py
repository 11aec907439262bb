"""Where the rows of a block of CSV lie, by the `csv` module."""

import csv

from streamfeat._kernels.csv_rows import whole_rows


def csv_rows(data, delimiter, quote):
    """Start, end, first line, last line and frame of each row that has a line ending."""
    lines = [line for line in data.splitlines(keepends=True) if line.endswith((b"\n", b"\r"))]
    texts = [line.decode("latin-1") for line in lines]
    quoting = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    # One line more, so that a row which is still open at the end does not look whole.
    reader = csv.reader([*texts, "\n"], delimiter=delimiter, quotechar=quote, quoting=quoting)
    rows, first, start = [], 0, 0
    for cells in reader:
        own = texts[first : reader.line_num]
        end = start + sum(map(len, own))
        if cells and reader.line_num <= len(texts):
            head, tail = own[0].count(delimiter), own[-1].count(delimiter)
            rows.append((start, end, first, reader.line_num - 1, head if own[1:] and head == tail else -1))
        first, start = reader.line_num, end
    return rows


def check_layout(data, delimiter, quote):
    """The kernel finds those rows or none. Returns how many."""
    found = whole_rows(data, delimiter, quote).tolist()
    assert found in ([], csv_rows(data, delimiter, quote))
    return len(found)
