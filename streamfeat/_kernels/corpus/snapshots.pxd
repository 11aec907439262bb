cdef dict export_counts(Corpus corpus)
cdef dict export_documents(Corpus corpus, Window window)
cdef int absorb_counts(Corpus corpus, dict state, double ours, double theirs) except -1
cdef int absorb_documents(Corpus corpus, Window window, dict state, double cutoff) except -1
