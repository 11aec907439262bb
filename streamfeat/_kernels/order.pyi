from collections.abc import Hashable, Iterable
from typing import TypeVar

_E = TypeVar("_E")

class Namer: ...

def rank(features: Iterable[Hashable], scores: Iterable[float], k: int, entry: type[_E]) -> list[_E]: ...
