"""Weighted counts under dense, reusable ids."""

include "counts/document.pyx"
include "counts/counts.pyx"
include "counts/expiring.pyx"
include "counts/vocabulary.pyx"
include "counts/id_pairs.pyx"
