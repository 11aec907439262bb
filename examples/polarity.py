"""Learn which words praise and which blame, from two seed words and no labels. The reviews are generated."""

import random

import streamfeat

PRAISE = ["excellent", "fresh", "friendly", "quick", "generous"]
BLAME = ["poor", "stale", "rude", "slow", "greasy"]
THINGS = ["soup", "bread", "waiter", "delivery"]

rng = random.Random(0)
words = streamfeat.Cooccurrence(span=None, stop_words="english")
for _ in range(3000):
    mood, other = rng.sample([PRAISE, BLAME], 2)
    first, second = (rng.choice(mood if rng.random() < 0.9 else other) for _ in range(2))
    words.learn_one(f"The {rng.choice(THINGS)} was {first} and the {rng.choice(THINGS)} was {second}.")

scores = {word: words.polarity(word, ["excellent"], ["poor"]) for word in PRAISE[1:] + THINGS + BLAME[1:]}
for word in sorted(scores, key=scores.get, reverse=True):
    print(f"{word:>10} {scores[word]:+.2f}")
