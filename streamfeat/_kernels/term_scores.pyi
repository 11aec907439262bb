from .topk import Scorer

MEASURES: tuple[str, ...]

class TermScorer(Scorer): ...
