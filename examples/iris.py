"""Rank iris's measurements as numbers and as categories, beside scikit-learn's batch values.

Counted, the two agree exactly. As numbers they agree only closely: the measurements are rounded to a
millimetre, and each library breaks the resulting ties with its own random jitter.
"""

from sklearn.datasets import load_iris
from sklearn.feature_selection import mutual_info_classif

import streamfeat

iris = load_iris()
millimetres = (iris.data * 10).round().astype(int)

for title, discrete in [("As numbers", "auto"), ("As categories", True)]:
    selector = streamfeat.FeatureSelector(discrete=discrete)
    for measurements, species in zip(millimetres, iris.target, strict=True):
        selector.learn_one(dict(zip(iris.feature_names, measurements, strict=True)), species)

    batch = mutual_info_classif(millimetres, iris.target, discrete_features=discrete, random_state=0)
    print(f"{title:<20}{'streamfeat':>12}{'scikit-learn':>14}")
    for name, score in selector.top_k():
        print(
            f"  {name.removesuffix(' (cm)'):<18}{score:>12.4f}{batch[iris.feature_names.index(name)]:>14.4f}"
        )
