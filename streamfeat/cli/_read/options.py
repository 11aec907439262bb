"""How the input is to be read."""

from __future__ import annotations

import dataclasses

from ..._records.lines import line_parser
from .._messages import Failure


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line option of that name."""

    files: tuple[str, ...] = ()
    input_format: str | None = None
    pattern: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    no_header: bool = False
    quote_char: str | None = None
    no_quotes: bool = False
    comment: str | None = None
    sheet: str | None = None
    follow: bool = False
    multilabel: str | None = None
    tokenizer_pattern: str | None = None

    def __post_init__(self) -> None:
        if self.quote_char and self.no_quotes:
            raise Failure("give --quote-char or --no-quotes, not both")
        if self.quote_char and self.quote_char == self.delimiter:
            raise Failure("--quote-char and --delimiter must differ")
        if self.pattern is not None:
            if self.input_format or self.delimiter:
                raise Failure("--pattern gives the columns, so leave out --input-format and --delimiter")
            try:
                line_parser(None, self.pattern)
            except ValueError as error:
                raise Failure(str(error)) from None
