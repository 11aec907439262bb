"""The worker's options that make one field of several, or leave fields out."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping
from typing import Any

from ..._base import dotted
from ..._base.contract import Estimator
from ..._kernels.tokenize import field_terms
from ...engines.kafka._schema import Parser, Schema, typed
from .._input import texts
from .._input.labels import Labels
from .._messages import quoted
from .._view.board import inner


@dataclasses.dataclass(frozen=True)
class JoiningSchema(Schema):
    """What is joined goes into the record, under the estimator's `on` or `by`."""

    text: list[str] | None = None  # the parts of the text, unless it is one field as it stands
    picked: list[str] | None = None  # --fields
    by: list[str] | None = None  # the parts of the key, if there are several
    ignore: list[str] | None = None

    def needed(self, estimator: Estimator) -> list[Hashable]:
        traits = estimator._traits
        made = [traits.on if self.text or self.picked else None, traits.by if self.by else None]
        parts = [name for names in (self.text, self.picked, self.by, self.ignore) for name in names or ()]
        return [*(name for name in super().needed(estimator) if name not in made), *parts]

    def parser(self, estimator: Estimator) -> Parser:
        parse, traits = super().parser(estimator), estimator._traits
        text, picked, by, ignore = self.text, self.picked, self.by, self.ignore
        if not (text or picked or by or ignore):
            return parse
        settings = inner(estimator)._settings()
        terms_of, between = texts.tokenizer(settings) if text and picked else None, texts.separator(settings)
        left_out = {*(ignore or ()), *(by or ())} - {*super().needed(estimator)}

        def joined(value: bytes) -> dict[Any, Any]:
            record = parse(value)
            made: dict[Any, Any] = {}
            if text:
                made[traits.on] = texts.joined(text, _cells(record, text), between)
            if picked:
                terms = terms_of(made[traits.on]) if terms_of else []
                made[traits.on] = [*terms, *field_terms(self._picked(record, picked))]
            if by:
                made[traits.by] = Labels([], "key").read_key(by, _cells(record, by))
            if traits.on is None:  # the rest of the record is learned
                record = dotted.flattened(record)
                for name in left_out:
                    record.pop(name, None)
            return {**record, **made}

        return joined

    def _picked(self, record: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
        cells = {name: cell for name in names if (cell := dotted.find(record, name)) is not dotted.ABSENT}
        return {name: typed(cell) for name, cell in cells.items()} if self.has_columns_of_text else cells


def _cells(record: Mapping[str, Any], names: list[str]) -> list[Any]:
    cells = [dotted.find(record, name) for name in names]
    if dotted.ABSENT in cells:
        raise ValueError(f"the record has no field {quoted(names[cells.index(dotted.ABSENT)])}")
    return cells
