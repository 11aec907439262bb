"""The commands that learn, and the estimators behind them. A new estimator is one line of `MODELS`.

`--help` reads this, so estimators are named here and not imported.

"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._view.options import UNLABELLED_MAX_DF


class Model(NamedTuple):
    command: str
    estimator: str  # its name in `streamfeat`
    defaults: Mapping[str, Any] = {}  # where they are not the library's
    label: bool = False  # whether `--label` chooses it
    measure: str | None = None  # the `--measure` that chooses it, if that is not a setting of its own


_ENGLISH = {"stop_words": "english"}

# Where the options fit several, the first is taken.
MODELS = (
    Model("terms", "TFIDF", _ENGLISH | {"max_df": UNLABELLED_MAX_DF}),
    Model("terms", "TermSelector", label=True),
    Model("trends", "Trending"),
    Model("alerts", "Alerts"),
    Model("keywords", "TFIDF", _ENGLISH, measure="tfidf"),
    Model("keywords", "BM25", _ENGLISH, measure="bm25"),
    Model("pairs", "Cooccurrence"),
    Model("phrases", "Cooccurrence", _ENGLISH | {"measure": "mi", "breaks": True, "keep_numbers": False}),
    Model("columns", "FeatureSelector", label=True),
)


class Command(NamedTuple):
    summary: str
    examples: tuple[str, ...]
    settings: tuple[str, ...]  # names in `settings.FLAGS`
    hints: Mapping[str, str] = {}  # its own help for some of those
    rows: bool = False  # whether it reads all of a table's cells, and not one text
    ranks: bool = True  # whether it gives a ranking of the stream, and not lines as it goes
    extras: tuple[str, ...] = ()  # names in `arguments._EXTRAS`
    of_worker: str | None = "--text body"  # its options in the example of a worker, if it has one


_WORDS = ("stop_words", "keep_numbers", "lowercase", "strip_accents", "tokenizer", "tokenizer_pattern")
_TERMS = ("ngram_range", "analyzer", *_WORDS, "window", "half_life", "max_terms")
_PAIRS = ("measure", "min_count", "span", "symmetric", "breaks", *_WORDS, "window", "half_life", "max_pairs")

COMMANDS = {
    "terms": Command(
        "rank terms: by mutual information with a label, else by TF-IDF",
        (
            "streamfeat terms reviews.csv --text review --label stars --per-label",
            "streamfeat terms notes.txt --ngram-range 1 2 --plot terms.png",
            "tail -F events.jsonl | streamfeat terms - --text body --window 15m --every 30s",
        ),
        ("measure", "min_df", "max_df", "false_discovery_rate", "strategy", "max_samples", "seed", *_TERMS),
        {
            "measure": "with a label: mi (default), chi2 or pmi",
            "max_df": f"with no label: and in more (default: {UNLABELLED_MAX_DF})",
            "strategy": "with a label, which k to list: best (default), per_label or diverse",
            "max_samples": "documents held for --strategy diverse (default: 2000)",
        },
        extras=("per_label",),
        of_worker="--text body --label stars",
    ),
    "trends": Command(
        "rank the terms that are unusually common now",
        (
            "streamfeat trends news.jsonl --time published --recent 6h --groups",
            "streamfeat trends auth.log --input-format syslog --recent 5m --by service --follow",
        ),
        ("recent", "min_score", *_TERMS),
        {
            "window": "compare with no more than the last 5000 documents, or 15m, or 2d",
            "max_terms": "a hard cap on the earlier terms held",
        },
        extras=("groups",),
        of_worker="--text body --recent 5m",
    ),
    "alerts": Command(
        "write a JSON line when an incident opens in a log, and when it closes",
        (
            "streamfeat alerts /var/log/auth.log --input-format syslog --follow",
            "streamfeat alerts app.log --text message --time time --by service --state app.state",
        ),
        ("recent", "min_count", "min_ratio", "min_score", *(name for name in _TERMS if name != "window")),
        {
            "recent": "the time that is compared with all before it (default: 5m)",
            "min_count": "the fewest recent lines that must hold a term (default: 10)",
            "min_score": "the least G statistic of its count (default: 25)",
            "analyzer": "(default: log, which keeps addresses and paths whole)",
            "half_life": "how fast what was usual is forgotten (default: 7d)",
            "max_terms": "a hard cap on the earlier terms held for each key",
        },
        ranks=False,
        of_worker="--text message --time time --by service",
    ),
    "keywords": Command(
        "write each document as a JSON line, with its keywords",
        (
            "streamfeat keywords news.jsonl --text body -k 5",
            "tail -F notes.txt | streamfeat keywords - --measure bm25 --half-life 1000",
        ),
        ("measure", "min_df", "max_df", "k1", "b", *_TERMS),
        {"measure": "tfidf (default) or bm25"},
        ranks=False,
        of_worker=None,
    ),
    "pairs": Command(
        "rank the word pairs that go together",
        (
            "streamfeat pairs news.jsonl.gz --text body --measure npmi",
            "streamfeat pairs notes.txt --span 5 --min-count 20 --format csv",
        ),
        _PAIRS,
        {"measure": "pmi (default), npmi or mi"},
    ),
    "phrases": Command(
        "rank the common phrases of two words, such as new york",
        ("streamfeat phrases news.jsonl.gz --text body -k 25",),
        _PAIRS,
        {
            "measure": "mi (default), npmi or pmi",
            "stop_words": "english (default), none, or a file of words",
            "breaks": "pair no words across punctuation or a dropped word (default: on)",
            "keep_numbers": "words that hold a digit (default: off)",
        },
    ),
    "columns": Command(
        "rank a table's columns by mutual information with a label",
        (
            "streamfeat columns customers.csv --label churned --ignore id --discrete zip",
            "streamfeat columns requests.jsonl --label status --per-label -k auto",
            "streamfeat columns houses.csv --label price --target number --strategy diverse",
        ),
        (
            *("target", "method", "strategy", "discrete", "n_neighbors", "max_samples", "seed"),
            *("false_discovery_rate", "window", "half_life"),
        ),
        {
            "strategy": "which k to list: best (default) or diverse",
            "max_samples": "rows held for neighbors or diverse (default: 2000)",
            "window": "keep the last 5000 rows, or 15m, or 2d",
        },
        rows=True,
        extras=("per_label",),
        of_worker="--label churned",
    ),
}


def models(command: str) -> list[Model]:
    return [model for model in MODELS if model.command == command]


def described(model: Model) -> str:
    """The command, with what sets this model apart from its others."""
    others, words = models(model.command), model.command
    if any(other.label != model.label for other in others):
        words += " with --label" if model.label else " without --label"
    return words if model.measure in (None, others[0].measure) else f"{words} --measure {model.measure}"
