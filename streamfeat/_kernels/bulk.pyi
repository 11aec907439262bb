from .bags import Bags
from .stream import Stream

def count_in_bulk(stream: Stream, bags: Bags, labels: object, w: object) -> bool: ...
