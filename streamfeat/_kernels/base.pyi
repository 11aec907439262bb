import datetime as dt
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Final, TypeVar

_E = TypeVar("_E")

def by_name(key: object) -> str: ...
def rank(features: Iterable[Hashable], scores: Iterable[float], k: int, entry: type[_E]) -> list[_E]: ...

MICROSECOND: Final[dt.timedelta]

def microseconds(t: object, /) -> float: ...
def moment(time: float) -> dt.datetime: ...

class LeapError(ValueError): ...
class LateWarning(RuntimeWarning): ...

def is_future(seconds: float, /) -> bool: ...

class Guard:
    reentrant: bool
    def __enter__(self) -> None: ...
    def __exit__(self, *failure: object) -> None: ...

class Stream:
    clock: Final[Clock]

class Clock:
    read: Final[Callable[[Any], float] | None]
    window: Final[float]
    half_life: Final[float]
    now: Final[float]
    landmark: Final[float]
    late: Final[int]
    span: float
    reach: float
    seconds: Final[float]
    def __init__(self, *, window: float, half_life: float, read: Callable[[Any], float] | None) -> None: ...
    def blank(self) -> Clock: ...

class Chunk:
    format: Final[str]
    length: Final[int]
    offset: Final[int]
    n_buffers: Final[int]
    has_nulls: Final[bool]
    dictionary: Final[Chunk | None]
    def buffer(self, index: int, size: int) -> Any: ...

def chunks(column: Any) -> list[Chunk]: ...

MAX_LABELS: int

def amount(name: str, value: object) -> float: ...
def is_missing(value: object) -> bool: ...
