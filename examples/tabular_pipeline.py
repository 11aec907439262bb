"""Select features inside a river pipeline, on the image segments that come with river.

Each row is predicted before it is learned, and the selection may change after any row.
"""

from river import datasets, evaluate, metrics, naive_bayes

import streamfeat

rows = list(datasets.ImageSegments().take(1000))
selector = streamfeat.FeatureSelector(k=8)
models = {
    f"all {len(rows[0][0])} features": naive_bayes.GaussianNB(),
    f"the best {selector.k}": selector | naive_bayes.GaussianNB(),
}
for name, model in models.items():
    print(f"{name}: {evaluate.progressive_val_score(rows, model, metrics.Accuracy())}")

for feature, score in selector.top_k():
    print(f"  {feature:<20}{score:.3f}")
