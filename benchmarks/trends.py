"""`Trending` against river, and what `PerKey` costs over one estimator."""

from __future__ import annotations

import datetime as dt
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from river import feature_extraction

import streamfeat

from .harness import Corpus, Row, cpu_seconds, in_fresh_process, resident_bytes, versus
from .memory import quarters

HOUR = dt.timedelta(hours=1)
KEYED = {
    "TFIDF": lambda: streamfeat.TFIDF(on="text"),
    "TFIDF(window=1 hour)": lambda: streamfeat.TFIDF(on="text", window=HOUR),
    "Trending(recent=1 hour)": lambda: streamfeat.Trending(on="text", recent=HOUR),
}


def run(corpus: Corpus) -> Iterator[Row]:
    texts, n = corpus.texts, len(corpus.texts)

    def river() -> None:
        model = feature_extraction.TFIDF()
        for text in texts:
            model.learn_one(text)

    def trends(**memory: Any) -> Callable[[], None]:
        def work() -> None:
            model = streamfeat.Trending(**memory)
            for text in texts:
                model.learn_one(text)
                model.top_k()

        return work

    for memory in ({}, {"window": 5000}, {"half_life": 5000}):
        name = ", ".join(f"{name}={value}" for name, value in memory.items())
        yield versus(f"Trending({name}), learn + top 10", trends(**memory), "river's learn_one", river, n)

    rng = random.Random(0)
    events = [{"text": text, "key": rng.randrange(1000)} for text in texts]
    for name, rank in [*((name, False) for name in KEYED), ("Trending(recent=1 hour)", True)]:
        keyed, one = cpu_seconds(*(partial(learn, name, by, events, rank) for by in ("key", None)))
        each = f"{keyed / n * 1e6:.1f} against {one / n * 1e6:.1f} µs each"
        work = f"PerKey over 1,000 keys, {name}, {'learn + top 10' if rank else 'learn'}"
        yield Row(work, f"{keyed / one:.1f}× one estimator's time ({each})")
    for name in KEYED:
        yield Row(f"10,000 small keys, {name}", f"{in_fresh_process(per_key, name) / 1000:.1f} KB a key")

    model = streamfeat.Trending(recent=5000, window=50_000)
    sizes, times, _ = in_fresh_process(quarters, Corpus(corpus.path, corpus.limit), n, model, True)
    yield Row(
        "Trending(recent=5_000, window=50_000)",
        f"{sizes[2] / 1e6:.0f} MB at the midpoint, {sizes[4] / sizes[2] - 1:+.1%} at the end; "
        f"learn + top_k takes {', '.join(f'{t:.0f}' for t in times)} µs by quarter",
    )


def learn(name: str, by: str | None, events: list[dict[str, Any]], rank: bool) -> None:
    """An event a second."""
    model = streamfeat.PerKey(KEYED[name](), by=by) if by else KEYED[name]()
    for second, event in enumerate(events):
        model.learn_one(event, t=float(second))
        if rank:
            (model[event[by]] if by else model).top_k()


def per_key(name: str) -> float:
    """Bytes a key, where each has had three lines of a log and has been ranked."""
    model, before = streamfeat.PerKey(KEYED[name](), by="key"), resident_bytes()
    for minute, text in [
        (0, "request served in time"),
        (40, "cache miss for item"),
        (61, "request timed out"),
    ]:
        for key in range(10_000):
            model.learn_one({"text": text, "key": key}, t=60.0 * minute)
    for key in model:
        model[key].top_k()
    return (resident_bytes() - before) / 10_000
