import datetime as dt
from collections.abc import Callable
from typing import Any, Final

MICROSECOND: Final[dt.timedelta]

def microseconds(t: object, /) -> float: ...
def moment(time: float) -> dt.datetime: ...

class Clock:
    read: Final[Callable[[Any], float] | None]
    window: Final[float]
    half_life: Final[float]
    now: Final[float]
    landmark: Final[float]
    late: Final[int]
    seconds: Final[float]
    def __init__(self, *, window: float, half_life: float, read: Callable[[Any], float] | None) -> None: ...
    def blank(self) -> Clock: ...
