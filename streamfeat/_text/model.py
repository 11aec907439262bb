"""What all that read text share: the text options, and the reader that applies them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, ClassVar

from river import base

from .._base.stateful import Stateful
from .._kernels.tokenize import Reader
from . import options
from .batch import TextBatch


class TextModel(Stateful, base.Estimator):
    """`options.takes` says which of the text options a subclass takes."""

    on: Hashable | None
    _text_options: ClassVar[tuple[str, ...]]

    def _take_text(self, text: Mapping[str, Any]) -> None:
        """Store the text options, and make the reader that applies them."""
        if unknown := text.keys() - self._text_options:
            raise TypeError(f"{type(self).__name__}() got an unexpected keyword argument {min(unknown)!r}")
        checked = options.checked(**text)
        vars(self).update({name: checked[name] for name in self._text_options})
        self._reader = self._new_reader(checked)

    def _new_reader(self, checked: dict[str, Any]) -> Reader:
        return options.reader(checked)

    def _configure(self) -> None:
        self._reader.on = self.on

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT}

    def _batch(self, X: Any, n_jobs: Any) -> TextBatch:
        return TextBatch(X, self._reader, n_jobs, tally=self._traits.ranks != "pair")
