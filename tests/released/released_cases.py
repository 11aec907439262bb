"""What each release is asked to save, and what is observed of it."""

import datetime as dt

import streamfeat as sf
from streamfeat.compat import to_sklearn

SECOND = dt.timedelta(seconds=1)
PAST, FUTURE = range(60), range(60, 90)
PROBES = range(100, 104)
MEMORIES = {
    "plain": {},
    "window": {"window": 25},
    "timed_window": {"window": 25 * SECOND},
    "decay": {"half_life": 15},
    "timed_decay": {"half_life": 15 * SECOND},
}
TEXT = {
    "tfidf": lambda **memory: sf.TFIDF(stop_words=["w0"], ngram_range=(1, 2), **memory),
    "hashing": lambda **memory: sf.HashingTFIDF(16, **memory),
    "cooccurrence": lambda **memory: sf.Cooccurrence(5, span=3, measure="mi", min_count=1, **memory),
    "term_selector": lambda **memory: sf.TermSelector(4, **memory),
}


def estimators():
    """A new estimator for each name."""
    text = {
        f"{kind}_{name}": new(**memory) for kind, new in TEXT.items() for name, memory in MEMORIES.items()
    }
    return text | {
        "tfidf_capped": TEXT["tfidf"](max_terms=12),
        "cooccurrence_capped": TEXT["cooccurrence"](max_pairs=12, half_life=15),
        "term_selector_capped": TEXT["term_selector"](max_terms=6),
        "feature_selector_plain": sf.FeatureSelector(2),
        "feature_selector_sampled": sf.FeatureSelector(2, discrete=["floor"], max_samples=20, seed=3),
        "feature_selector_counted": sf.FeatureSelector(2, discrete=True),
        "feature_selector_window": sf.FeatureSelector(2, window=25),
        "feature_selector_timed_window": sf.FeatureSelector(2, window=25 * SECOND),
        "mutual_info": sf.MutualInfo(),
        "knn_mutual_info_plain": sf.KNNMutualInfo(max_samples=20),
        "knn_mutual_info_window": sf.KNNMutualInfo(window=25),
    }


def additions():
    """The same for what came with format 2."""
    timed = {"window": 50 * SECOND}
    models = {
        "bm25_plain": sf.BM25(1.2, analyzer="char_wb", ngram_range=(2, 3)),
        "bm25_window": sf.BM25(window=25, keep_numbers=False),
        "cooccurrence_breaks": sf.Cooccurrence(5, min_count=1, breaks=True, stop_words=["w3"], **timed),
        "term_selector_per_label": sf.TermSelector(4, strategy="per_label"),
        "term_selector_diverse": sf.TermSelector(4, strategy="diverse", max_samples=20, half_life=15),
        "term_selector_multilabel": sf.TermSelector(4, multilabel=True),
        "term_selector_multilabel_window": sf.TermSelector(4, multilabel=True, **timed),
        "trending_capped": sf.Trending(recent=7, half_life=15, max_terms=9),
        "trending_window": sf.Trending(recent=10 * SECOND, **timed),
        "per_key_terms": sf.PerKey(sf.TFIDF(on="text", **timed), by="key", max_keys=3),
        "per_key_columns": sf.PerKey(sf.FeatureSelector(2, method="bins"), by="key"),
        "feature_selector_bins": sf.FeatureSelector(2, method="bins"),
        "feature_selector_bins_window": sf.FeatureSelector(2, method="bins", **timed),
        "feature_selector_decay": sf.FeatureSelector(2, half_life=25 * SECOND),
        "feature_selector_regression": sf.FeatureSelector(2, target="number"),
        "feature_selector_diverse": sf.FeatureSelector(2, strategy="diverse"),
    }
    frozen = {"frozen_terms": "term_selector_per_label", "frozen_columns": "feature_selector_plain"}
    sources = estimators() | models
    return models | {name: feed(sources[source].clone(), PAST).freeze() for name, source in frozen.items()}


def later_additions():
    """The same for what came with format 3."""
    auto, timed = {"k": "auto", "false_discovery_rate": 0.9}, {"window": 50 * SECOND}
    return {
        "term_selector_auto": sf.TermSelector(**auto),
        "term_selector_auto_window": sf.TermSelector(**auto, **timed),
        "feature_selector_auto": sf.FeatureSelector(**auto),
        "term_classifier_plain": sf.TermClassifier(analyzer="log"),
        "term_classifier_window": sf.TermClassifier(**timed),
        "term_classifier_capped": sf.TermClassifier(half_life=15, max_terms=9),
        "alerts": sf.Alerts(5 * SECOND, on="text", by="key", min_count=1, min_ratio=1, min_score=1),
    }


def everything():
    return estimators() | additions() | later_additions()


def adapters():
    """Fitted scikit-learn transformers."""
    kinds = [*TEXT, "feature_selector"]
    return {f"adapter_{kind}": to_sklearn(feed(estimators()[f"{kind}_plain"], PAST)) for kind in kinds}


def label(model, i):
    target = model._traits.target
    return {
        "category": "abc"[i % 3],
        "categories": list("abc"[i % 3 :][: i % 4]),
        "number": i % 3 + i % 5 / 9,
    }[target]


def example(model, i):
    if isinstance(model, sf.PerKey):
        x = example(model.estimator, i)
        return (x if isinstance(x, dict) else {"text": x}) | {"key": i // 3 % 4}
    if isinstance(model, sf.Alerts):
        return {"text": "disk full" if 45 <= i < 60 else f"all is well w{i % 2}", "key": i // 3 % 2}
    if model._traits.takes == "rows":
        return {
            "size": i % 3 + i * 7 % 11 / 8,
            "floor": i * i % 4,
            "colour": "rgb"[(i + i // 7) % 3] if i % 5 else None,
            "street": f"s{i * i % 29}",
        }
    return " ".join(f"w{i * j % 11}" for j in range(5)) + " 東京 café" * (i % 3 == 0) + " w3" * (i % 3 == 1)


def feed(model, steps):
    """Weights vary, and times come out of order, some too late for a window."""
    for i in steps:
        w, t = 1 + i % 2 / 10, i - i % 5 * 8
        if isinstance(model, sf.MutualInfo | sf.KNNMutualInfo):
            model.update(i % 3 + i * 7 % 5 // 3, label(model, i), w)
        elif model._supervised:
            model.learn_one(example(model, i), label(model, i), w=w, t=t)
        else:
            model.learn_one(example(model, i), w=w, t=t)
    return model


def observed(model):
    """What a user can see of an estimator, as a flat dict of numbers."""
    if isinstance(model, sf.MutualInfo | sf.KNNMutualInfo):
        return {"n": model.n, "value": model.get()}
    if isinstance(model, sf.Alerts):
        alerts = model.clone(include_attributes=True).poll()
        seen = {f"{a.event} {a.id} {a.time} {a.terms}": a.score for a in alerts}
        return seen | {"n": model.n, "open": len(model.incidents)}
    if isinstance(model, sf.TermClassifier):
        shares = {i: model.predict_proba_one(example(model, i)) for i in PROBES}
        return {f"row {i}: {name}": shares[i][name] for i in PROBES for name in model.labels} | {"n": model.n}
    seen = {} if model._traits.fixed else {"n": model.n, "n_late": model.n_late}
    ranked = {key: model[key] for key in model} if isinstance(model, sf.PerKey) else {"": model}
    for key, one in ranked.items() if seen else ():
        seen |= {f"{key}{place} {feature}": score for place, (feature, score) in enumerate(one.top_k(8))}
    for i in PROBES:
        for name, value in model.transform_one(example(model, i)).items():
            seen[f"row {i}: {name}"] = value if isinstance(value, int | float) else 1
    return seen


def observed_adapter(adapter):
    matrix = adapter.transform([example(adapter.estimator_, i) for i in PROBES]).todok()
    names = adapter.get_feature_names_out()
    return {f"row {i}, column {j}: {names[j]}": float(value) for (i, j), value in sorted(matrix.items())}


def refit(adapter):
    model = adapter.estimator_
    return adapter.partial_fit([example(model, i) for i in FUTURE], [label(model, i) for i in FUTURE])


def work(directory, steps):
    """Learn as a Kafka worker with two partitions would; every tenth message is malformed."""
    from streamfeat.engines import kafka

    model = sf.TermSelector(4, on="body", window=40 * SECOND)
    sink = kafka.Sink(model, directory, label="kind", time="at")
    for i in steps:
        record = {"body": example(model, i), "kind": label(model, i), "at": i} if i % 10 else {}
        sink.add(record, None, 0, [], "mail", i % 2, i // 2)
    sink.flush()


def observed_folder(directory):
    from streamfeat.engines import kafka

    model = kafka.read(directory)
    model.mutate({"on": None})
    return observed(model) | {f"partition {p.partition}": p.offset for p in kafka.progress(directory)}
