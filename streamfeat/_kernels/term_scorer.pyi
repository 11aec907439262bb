from .epoch import Scorer

MEASURES: tuple[str, ...]

class TermScorer(Scorer): ...
