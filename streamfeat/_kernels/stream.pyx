# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""A table in time: learning, forgetting, merging and ranking, each as one step that fails or is whole.

Decay is forward decay (Cormode, Shkapenyuk, Srivastava and Xu, 2009): a document adds
2^((time − landmark) / half_life), so old counts need no update, and readers divide by today's such weight.
"""

from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, exp2, isfinite

from .counts cimport ADD, Counts
from .document cimport SMALLEST, amount, is_missing, single
from .memory cimport NONE
from .snapshots cimport absorb_counts, absorb_documents, export_counts, export_documents
from .table cimport Record, weight_of

cdef double SWEEP = 8  # half-lives between moves of the landmark; an entry fades in 30, so meets few sweeps
cdef double FADED = 1e-9
cdef Py_ssize_t MAX_INDEXES = 256


cdef class Stream:
    def __cinit__(self, Reader reader not None, double window, double half_life, clock, *settings):
        if not (0 <= window < INFINITY and 0 <= half_life < INFINITY) or (window and half_life):
            raise ValueError("a stream takes a finite window or a finite half-life")
        self.guard, self.reader, self.indexes = Guard(), reader, {}
        self.length, self.half_life, self.clock = window, half_life, clock
        self.now = self.landmark = 0 if clock is None else -INFINITY
        self.start()

    cdef Table new_table(self):
        return Table(self.length > 0)

    cdef Scorer new_scorer(self, uint32_t label):
        raise NotImplementedError

    cdef bint can_rank(self) noexcept:
        return True

    cdef int start(self) except -1:
        """Begin with an empty table. A subclass calls this once it knows its settings."""
        self.table, self.window = self.new_table(), Window() if self.length else None
        self.table.rounding = 1e-12 if self.half_life else 0
        self.epoch = Epoch(self.table, self.window)
        return 0

    cdef int set_minimum(self, double count, double share) except -1:
        """Begin a change of the scoring options, which no other call may be using."""
        self.guard.enter()
        self.indexes.clear()
        self.min_count, self.min_share = count, share
        self.guard.leave()
        return 0

    cdef Document read(self, x):
        cdef Document document = self.reader.read(x)
        cdef Table table = self.table  # a key's __eq__ may let another call replace it
        table.arrange(document)
        return document

    cdef Index index(self, uint32_t label):
        index = self.indexes.get(label)
        if index is None:
            if len(self.indexes) >= MAX_INDEXES:
                self.indexes.popitem()
            index = self.indexes[label] = Index(self.new_scorer(label))
        return index

    def learn(self, x, y, w, t):
        if self.labelled and is_missing(y):
            return
        cdef double weight = amount("w", w)
        cdef double time = 0 if self.clock is None else read_clock(self, t)
        cdef Document label = single(y) if self.labelled else None
        cdef Document document = self.read(x)
        self.guard.enter()
        try:
            if self.clock is None and (self.length or self.half_life):
                time = self.now + 1
            take(self, document, label, weight, time)
            self.reader.hand_back(document)
        finally:
            self.guard.leave()

    def advance(self, t):
        cdef double time = read_clock(self, t)
        self.guard.enter()
        try:
            if time > self.now:
                take(self, None, None, 0, time)
        finally:
            self.guard.leave()

    def top(self, size_t k, entry, label=None):
        """The ranking as a list of `entry(feature, score)`."""
        cdef Document key = None if label is None else single(label)
        cdef uint32_t id = NONE
        self.guard.enter()
        try:
            if key is not None:
                id = id_of(self.table.labels, key)
                if id == NONE:
                    return []
            return self.index(id).top(k, entry) if self.can_rank() else []
        finally:
            self.guard.leave()

    def sizes(self):
        """The total weight; how many terms, pairs and late documents; the error bound; how many labels."""
        self.guard.enter()
        cdef Table table = self.table
        try:
            weight, error = weight_of(table) / table.scale, table.error() / table.scale
            return weight, table.terms.size, table.pairs.size, self.late, error, table.labels.size
        finally:
            self.guard.leave()

    def snapshot(self):
        self.guard.enter()
        try:
            return {"now": self.now, "landmark": self.landmark, "n_late": self.late, **export(self)}
        finally:
            self.guard.leave()

    def absorb(self, dict state not None):
        """Add a snapshot's counts and move on to the later of the two times."""
        cdef double now = state["now"], theirs = state["landmark"], landmark
        cdef uint64_t late = state["n_late"]
        if not -INFINITY <= theirs <= now < INFINITY:
            raise ValueError("the times are out of order")
        self.guard.enter()
        cdef bint loading = weight_of(self.table) == 0 and self.now <= now  # a load must alter nothing
        try:
            now, landmark = max(now, self.now), max(theirs, self.landmark)
            if self.window is not None:
                absorb_documents(self.table, self.window, state, now - self.length)
            else:
                landmark = next_landmark(self, now, landmark)
                absorb_counts(
                    self.table, state, decay(self, self.landmark, landmark), decay(self, theirs, landmark)
                )
            self.late += late
            self.epoch.upset()
            settle(self, NULL, now, landmark, not loading or landmark != theirs)
        finally:
            self.guard.leave()

    def check(self):
        """Verify the tables' invariants."""
        cdef size_t i, id, n_references = 0
        cdef Counts counts
        for counts in self.table.parts:
            counts.check()
        if self.window is not None:
            for i in range(self.window.size()):
                assert self.now - self.length < self.window.at(i).time <= self.now, "a document overstays"
                n_references += self.window.at(i).terms.size + self.window.at(i).pairs.size
            for counts in (self.table.terms, self.table.pairs):
                for id in range(counts.end):
                    n_references -= counts.references[id]
            assert n_references == 0, "references and documents disagree"


cdef uint32_t id_of(Vocabulary vocabulary, Document key) except? 0:
    vocabulary.find(key)
    return key.tokens[0].id


cdef double read_clock(Stream self, t) except? -1:
    cdef double time = self.clock(t)
    if not isfinite(time):
        raise ValueError("t must be finite")
    return time


cdef inline double decay(Stream self, double time, double landmark) noexcept:
    return exp2((time - landmark) / self.half_life) if self.half_life and time != landmark else 1


cdef inline double next_landmark(Stream self, double now, double landmark) noexcept:
    return now if self.half_life and now - landmark > SWEEP * self.half_life else landmark


cdef int take(Stream self, Document document, Document label, double weight, double time) except -1:
    cdef double now = max(self.now, time), landmark = next_landmark(self, now, self.landmark)
    cdef Record* record = NULL
    if self.window is not None and time <= now - self.length:
        self.late += 1
        return 0
    weight *= decay(self, time, landmark)
    if weight >= SMALLEST:
        self.table.mark()
        try:
            if self.window is not None:
                self.window.reserve(1)
            record = self.table.intern(document, label)
        except BaseException:
            self.table.roll_back()
            raise
        record.time, record.weight = time, weight
    # Nothing fails from here on.
    if landmark != self.landmark:
        self.table.rescale(decay(self, self.landmark, landmark))
    if record != NULL:
        self.table.apply(record, ADD)
        self.epoch.note(record)
        if self.window is not None:
            self.window.add(record)
    if record != NULL or now != self.now:
        settle(self, record, now, landmark, landmark != self.landmark)
    if self.window is None:
        PyMem_Free(record)
    return 0


cdef void settle(Stream self, const Record* record, double now, double landmark, bint sweep) noexcept:
    """Move the clock, and let go of what has expired, faded or passed the cap."""
    cdef Table table = self.table
    self.now, self.landmark, table.scale = now, landmark, decay(self, now, landmark)
    self.epoch.version += 1
    if self.window is not None:
        if self.window.expire(table, now - self.length):
            self.epoch.upset()
    elif table.trim(record):
        self.epoch.upset()
    if sweep and self.half_life:
        # Relative to the total once that is under 1, so that a stream of tiny weights keeps its ranking.
        table.fade(max(SMALLEST, FADED * min(table.scale, weight_of(table))))
        if weight_of(table) < SMALLEST / 4:
            table.rescale(0)
        self.epoch.upset()
    if is_worn(self):
        try:
            rebuild(self)
        except Exception:  # the old table is whole, and the next document tries again
            pass


cdef inline bint is_worn(Stream self) noexcept:
    """Whether most of the memory lies unused, or weights have left that dwarf the precision of the rest."""
    if is_sparse(self.table.terms) or is_sparse(self.table.pairs):
        return True
    return self.window is not None and (
        self.window.staying.capacity > 4 * self.window.size() + 4096
        or self.window.heaviest > 1e12 * weight_of(self.table)
    )


cdef inline bint is_sparse(Counts counts) noexcept:
    return counts.capacity > 4 * counts.size + 4096


cdef dict export(Stream self):
    return export_counts(self.table) if self.window is None else export_documents(self.table, self.window)


cdef int rebuild(Stream self) except -1:
    cdef Table table = self.new_table()
    cdef Window window = None if self.window is None else Window()
    cdef Epoch epoch = Epoch(table, window)
    if window is None:
        absorb_counts(table, export(self), 1, 1)
    else:
        absorb_documents(table, window, export(self), -INFINITY)
    table.scale, table.rounding = self.table.scale, self.table.rounding
    self.table, self.window, self.epoch = table, window, epoch
    self.indexes.clear()
    return 0
