from typing import Any, Final

class Chunk:
    format: Final[str]
    length: Final[int]
    offset: Final[int]
    n_buffers: Final[int]
    has_nulls: Final[bool]
    dictionary: Final[Chunk | None]
    def buffer(self, index: int, size: int) -> Any: ...

def chunks(column: Any) -> list[Chunk]: ...
