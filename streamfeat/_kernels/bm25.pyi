from .tfidf import TfidfStream

class Bm25Stream(TfidfStream):
    def configure(self, *, k1: float, b: float, **filters: float) -> None: ...  # type: ignore[override]
    @property
    def mean_length(self) -> float: ...
