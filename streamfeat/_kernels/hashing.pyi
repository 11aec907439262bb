from .tfidf import TfidfStream

class HashingStream(TfidfStream):
    def term(self, bucket: int) -> str | None: ...
