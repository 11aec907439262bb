from collections.abc import Iterator
from typing import Final

from .document import Document
from .numbering import Numbering
from .reader import Reader
from .slices import Slice

class Bags:
    size: Final[int]
    start: Final[int]
    error: Final[Exception | None]
    def __getitem__(self, row: int) -> Document: ...
    def __iter__(self) -> Iterator[Document]: ...

def read_bags(
    reader: Reader, part: Slice, first: int, tally: bool, numbering: Numbering | None = None
) -> Bags: ...
