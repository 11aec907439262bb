"""The counts of one text estimator."""

include "corpus/corpus.pyx"
include "corpus/window.pyx"
include "corpus/snapshots.pyx"
include "corpus/term_corpus.pyx"
include "corpus/labelled_corpus.pyx"
include "corpus/pair_pruning.pyx"
include "corpus/pair_corpus.pyx"
