"""Reading an input as the command does, without an estimator."""

import json

from streamfeat.cli._read import read
from streamfeat.cli._read.names import Wanted
from streamfeat.cli._read.options import ReadOptions
from streamfeat.cli._read.positions import Positions
from streamfeat.cli._read.source import Source


def batches(path, text="text", label=None, *, others=False, own=False, positions=None, **options):
    """With `text=None`, no column is named."""
    names = {"--text": None if others else text or "text", "--label": label}
    wanted = Wanted({option: name for option, name in names.items() if name}, bool(text), others, own)
    return read(Source(str(path)), wanted, ReadOptions(**options), positions)


def rows_of(batch):
    """Each row's line with its fields, or with its fault, in order."""
    columns = {name: c if isinstance(c, list) else c.to_pylist() for name, c in batch.columns.items()}
    rows = [{name: column[i] for name, column in columns.items()} for i in range(len(batch))]
    rows = [row | others for row, others in zip(rows, batch.others or [{}] * len(rows), strict=True)]
    return sorted([*zip(batch.lines, rows, strict=True), *map(tuple, batch.bad)], key=lambda row: row[0])


def rows(path, *names, **how):
    return [row for batch in batches(path, *names, **how) for _, row in rows_of(batch)]


def reopened(positions):
    """As the next run finds them in the state."""
    return Positions(json.loads(json.dumps(positions.dump())))
