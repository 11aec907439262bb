"""Find the set phrases of Python's language reference, which ships with the interpreter."""

from pydoc_data.topics import topics

import streamfeat

pairs = streamfeat.Cooccurrence(stop_words="english", min_count=8)
for paragraph in dict.fromkeys("\n\n".join(topics.values()).split("\n\n")):
    pairs.learn_one(paragraph)

# PMI favours rare pairs and MI common ones. The counts are the same, so the measure can change at any time.
for measure in ("pmi", "mi"):
    pairs.mutate({"measure": measure})
    print(f"By {measure.upper()}\n{pairs.top_k(8)}\n")

print(f"Next to 'argument'\n{pairs.neighbors('argument', 5)}")
