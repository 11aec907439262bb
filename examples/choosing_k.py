"""Compare a fixed k, k="auto" and TermClassifier by progressive validation, on a stream that drifts."""

import itertools
import random

from river import metrics, naive_bayes

import streamfeat

TOPICS, NOISE = ["billing", "login", "shipping"], [f"word{i}" for i in range(2000)]
PERIOD, WINDOW = 1500, 600


def tickets(rng):
    """Each topic has 15 words of its own, among noise. Every period, all of those give way to new ones."""
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(NOISE) + 1)))
    for i in range(3 * PERIOD):
        topic = rng.choice(TOPICS)
        hints = [topic if rng.random() < 0.8 else rng.choice(TOPICS) for _ in range(3)]
        words = [f"{hint}{i // PERIOD}_{rng.randrange(15)}" for hint in hints]
        yield " ".join(words + rng.choices(NOISE, cum_weights=zipf, k=12)), topic


models = {
    "k=10": streamfeat.TermSelector(10, window=WINDOW) | naive_bayes.MultinomialNB(),
    "k=1000": streamfeat.TermSelector(1000, window=WINDOW) | naive_bayes.MultinomialNB(),
    'k="auto"': streamfeat.TermSelector("auto", window=WINDOW) | naive_bayes.MultinomialNB(),
    "TermClassifier": streamfeat.TermClassifier(window=WINDOW),
}
print(f"{'accuracy':16}" + "".join(f"  period {period + 1}" for period in range(3)))
for name, model in models.items():
    accuracies = [metrics.Accuracy() for _ in range(3)]
    for i, (text, topic) in enumerate(tickets(random.Random(0))):
        accuracies[i // PERIOD].update(topic, model.predict_one(text))
        model.learn_one(text, topic)
    print(f"{name:16}" + "".join(f"{accuracy.get():10.1%}" for accuracy in accuracies))

kept = [term for term, _ in models['k="auto"'][0].top_k()]
print(
    f'\nAt the end "auto" keeps {len(kept)} terms, {len(set(kept) & set(NOISE))} of them noise; 45 are real.'
)
