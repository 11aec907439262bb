"""A table in time: learning, forgetting, merging and ranking, each as one step that fails or is whole."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, floor, isfinite
from libc.stdint cimport uint64_t

from streamfeat._kernels.base cimport SMALLEST, Clock, Move, Stream, arrival, decay, is_late, move_for

from streamfeat._kernels.base import by_name

ctypedef object (*Question)(TableStream stream, object argument)


@cython.final
cdef class TableStream(Stream):
    cdef readonly Rules rules
    cdef Table table
    cdef Query query  # None until something is asked
    cdef bint prepared  # whether that has read today's labels
    cdef KeptFeatures selection
    cdef readonly uint64_t n_calls  # rows that were taken, skipped as late or found to weigh nothing

    def __cinit__(self, *, Rules rules not None, Clock clock not None):
        if rules.windowed != (clock.window > 0) or rules.decays != (clock.half_life > 0):
            raise ValueError("the rules do not suit the clock")
        self.rules, self.table, self.selection = rules, Table(rules=rules), KeptFeatures()

    def __sizeof__(self):
        self.guard.enter()
        try:
            return sizeof(TableStream) + self.table.__sizeof__()
        finally:
            self.guard.leave()

    cdef double total(self) noexcept:
        return self.table.labels.total.high

    cdef void expire(self) noexcept:
        self.prepared, self.selection.current = False, None
        if self.clock.window:
            self.table.expire(self.clock.now - self.clock.window, &self.selection.left)

    cdef void fade(self, double floor) noexcept:
        self.table.fade(floor)

    cdef bint is_worn(self) noexcept:
        return self.table.is_worn()

    cdef int rebuild(self) except -1:
        self.table, self.prepared = loaded(self.rules, [export(self.table, False)], [1.0]), False
        return 0

    def learn(self, dict x not None, y, double weight, double time, frozenset categories=None):
        """Learn a row. The label, weight and time (in microseconds, or 0) have been checked.

        A row of a batch comes with the names of the batch's `categories`.
        """
        cdef Table table
        self.guard.enter()
        table = self.table
        try:
            table.begin(len(x), NO_NAMES if categories is None else categories)
            for name, value in x.items():
                table.read(name, value)
            take_row(self, y, weight, time, categories is not None)
        finally:
            table.skip()
            self.guard.leave()

    def learn_rows(
        self,
        columns,
        labels,
        const double[::1] weights not None,
        const double[::1] times not None,
        frozenset categories not None,
    ):
        """Learn a frame's rows in turn, but for those whose label is None."""
        cdef tuple cells = tuple(columns), ys = tuple(labels)
        cdef size_t i, row, size = len(ys)
        cdef Table table
        for column in cells:
            if (<Column?>column).size() != size:
                raise ValueError("the columns differ in length")
        if not size == <size_t>len(weights) == <size_t>len(times):
            raise ValueError("labels, weights and times differ in number")
        for row in range(size):
            PyErr_CheckSignals()
            if ys[row] is None:
                self.n_calls += 1
                continue
            self.guard.enter()
            table = self.table
            try:
                table.begin(len(cells), categories)
                for i in range(len(cells)):
                    (<Column>cells[i]).read(table, row)
                take_row(self, ys[row], weights[row], times[row], True)
            finally:
                table.skip()
                self.guard.leave()

    def draft(self, y, keys, weights):
        """Begin a batch whose rows all have a label and a positive weight. It counts once it is adopted."""
        if self.rules.windowed or self.rules.decays:
            raise ValueError("a table that forgets learns a row at a time")
        self.guard.enter()
        try:
            draft = new_draft(self.table, y, keys, weights)
            draft.n_calls = self.n_calls
            return draft
        finally:
            self.guard.leave()

    def adopt(self, Draft draft not None):
        self.guard.enter()
        try:
            if not draft.is_whole or draft.source is not self.table or draft.n_calls != self.n_calls:
                raise ValueError("the draft has failed, or the table has changed since it was begun")
            draft.table.check_limits(0, 0)
            self.table, draft.is_whole, self.selection.came = draft.table, False, 1
            self.expire()
        finally:
            self.guard.leave()

    def advance(self, double time):
        self.guard.enter()
        try:
            if self.clock.now < time < INFINITY:
                take(self, None, 0, time)
        finally:
            self.guard.leave()

    def score(self, name):
        return ask(self, score_of, name)

    def evidence(self, name):
        return ask(self, evidence_for, name)

    def top(self, size_t k, entry):
        """The ranking as a list of `entry(name, score)`; None until there are two labels."""
        return ask(self, top_of, (k, entry))

    def rank(self, frozenset names not None, entry):
        """The same of these features alone."""
        return ask(self, rank_of, (names, entry))

    def discoveries(self, double rate):
        """The names of the features that are beyond chance at this moment."""
        return ask(self, discoveries_at, rate)

    def keep_discoveries(self, double rate):
        """From now on keep the set that `kept` gives, at this rate of false discoveries; or at 0, none."""
        if rate != self.selection.rate:
            self.selection.rate, self.selection.came, self.selection.current = rate, 1, None

    def kept(self):
        """The discoveries as of their last renewal. Some may have been forgotten since."""
        return ask(self, kept_now, None) if self.selection.is_due() else self.selection.names

    def split(self, name, label):
        """A feature's weights in the label's rows and in the rest; None if either is not held."""
        return ask(self, split_of, (name, label))

    @property
    def weight(self):
        return self.total() / decay(self.clock, self.clock.now, self.clock.landmark)

    @property
    def n_labels(self):
        return self.table.labels.size

    @property
    def n_keys(self):
        """About how many names, values and labels are held."""
        return self.table.n_keys

    @property
    def n_features(self):
        return self.table.n_features

    def labels(self):
        cdef size_t id
        cdef list held = []
        self.guard.enter()
        try:
            for id in range(0 if self.rules.numeric_target else self.table.labels.end):
                if self.table.labels.entries[id].rows:
                    held.append(self.table.labels.keys[id])
            return held
        finally:
            self.guard.leave()

    def kinds(self, names=None):
        """Whether each feature that is held, or each of these that is, is numeric."""
        cdef dict kinds = {}
        self.guard.enter()
        try:
            for name in self.table.features if names is None else names:
                feature = feature_named(self, name)
                if feature is not None:
                    kinds[name] = type(feature) is not Categorical
            return kinds
        finally:
            self.guard.leave()

    def categories(self, name):
        """The values of a categorical feature that are held and known by name; None for any other feature."""
        self.guard.enter()
        try:
            feature = feature_named(self, name)
            return (<Categorical>feature).held() if type(feature) is Categorical else None
        finally:
            self.guard.leave()

    def snapshot(self):
        cdef KeptFeatures selection = self.selection
        self.guard.enter()
        try:
            names = sorted(() if selection.is_due() else selection.names, key=by_name)
            turnover = {"came": min(selection.came, 1.0), "left": min(selection.left, 1.0)}
            return self.times() | export(self.table, True) | {"selection": {"names": names} | turnover}
        finally:
            self.guard.leave()

    def absorb(self, dict state not None, *, bint loading=False):
        """Add a snapshot's counts and move on to the later of the two times. `loading` alters nothing."""
        self.guard.enter()
        try:
            absorb(self, state, loading)
        finally:
            self.guard.leave()


cdef frozenset NO_NAMES = frozenset()


def kept_cells(dict row not None, frozenset names):
    """The row's cells that are among `names`, or all for `None`."""
    cdef dict kept = {}
    for name, value in row.items():
        if names is None or name in names:
            kept[name] = value
    return kept


cdef int take_row(TableStream self, y, double weight, double time, bint in_batch) except -1:
    """Take the row that was read. After a batch the selection is due, and so exact when it is asked for."""
    cdef KeptFeatures selection = self.selection
    take(self, y, weight, arrival(self.clock, time))
    self.n_calls += 1
    if in_batch:
        selection.came = 1
    elif selection.rate and selection.is_due():
        try:
            selection.names = answer(self, kept_now, None)
            selection.came = selection.left = 0
        except MemoryError:  # the row is learned, and the set stays due
            pass
    return 0


cdef int take(TableStream self, y, double weight, double time) except -1:
    cdef Clock clock = self.clock
    cdef Move move = move_for(clock, time)
    cdef double target = y if self.rules.numeric_target and weight else 0
    if not (isfinite(time) and isfinite(target) and 0 <= weight < INFINITY):
        raise ValueError("a row's time, target and weight must be finite")
    if is_late(clock, time):
        clock.late += 1
    elif weight * move.theirs >= SMALLEST:
        era = floor(time / (ERA * clock.half_life)) if clock.half_life else 0.0
        self.table.take(y, Row(time, weight, target, 0, 0), move.theirs, era, move.ours)
        self.selection.came += self.table.labels.share_of(weight * move.theirs)
    elif move.ours != 1:
        self.table.rescale(move.ours)
    return self.settle(move)


cdef int absorb(TableStream self, dict state, bint loading) except -1:
    cdef Move move = self.move_to_join(state, loading)
    cdef uint64_t late = state["n_late"]
    cdef list states = [state], factors = [move.theirs]
    cdef KeptFeatures selection = KeptFeatures()
    selection.rate = self.selection.rate
    if loading and selection.rate:
        saved = state["selection"]
        selection.names = frozenset(saved["names"])
        selection.came, selection.left = saved["came"], saved["left"]
    if self.table.labels.size:
        states, factors = [export(self.table, False), state], [move.ours, move.theirs]
    cdef Table table = loaded(self.rules, states, factors)
    table.expire(move.now - self.clock.window, &selection.left)
    table.check_limits(0, 0)
    self.table, self.selection, self.clock.late = table, selection, self.clock.late + late
    return self.settle(move)


cdef object ask(TableStream self, Question question, argument):
    self.guard.enter()
    try:
        return answer(self, question, argument)
    finally:
        self.guard.leave()


cdef object answer(TableStream self, Question question, argument):
    """That a window's sample has become too thin shows only in use, and then the question is put again."""
    prepare(self)
    found = question(self, argument)
    if self.query.is_stale:
        self.rebuild()
        prepare(self)
        self.selection.current = None
        found = question(self, argument)
        self.query.is_stale = False
    return found


cdef int prepare(TableStream self) except -1:
    """Before a query, make the buckets those that the rows held would have had by themselves."""
    cdef Labels labels = self.table.labels
    if self.prepared:
        return 0
    if self.rules.windowed and labels.size <= TARGET_BUCKETS and labels.shifts.get(0.0):
        self.table.coarse = True
    if self.table.coarse or labels.overfull:
        self.rebuild()
    if self.query is None:
        self.query = Query()
    self.query.prepare(self.table.labels, decay(self.clock, self.clock.now, self.clock.landmark))
    self.prepared = True
    return 0


cdef Feature feature_named(TableStream self, name):
    """None unless it has rows."""
    cdef Feature feature = self.table.features.get(name)
    return feature if feature is not None and feature.rows else None


cdef object score_of(TableStream self, name):
    cdef Feature feature = feature_named(self, name)
    if feature is None or self.query.classes.n_held < 2:
        return 0.0
    return min(feature.score(self.query, 0), self.query.most)


cdef object evidence_for(TableStream self, name):
    cdef Feature feature = feature_named(self, name)
    return 0.0 if feature is None or self.query.classes.n_held < 2 else feature.evidence(self.query)


cdef object top_of(TableStream self, arguments):
    return top(self.table, self.query, arguments[0], arguments[1]) if self.table.labels.size > 1 else None


cdef object rank_of(TableStream self, arguments):
    return ranked(self.table, self.query, arguments[0], arguments[1]) if self.table.labels.size > 1 else None


cdef object discoveries_at(TableStream self, rate):
    return discovered(self.table, self.query, rate)


cdef object kept_now(TableStream self, _):
    if self.selection.current is None:
        self.selection.current = discovered(self.table, self.query, self.selection.rate)
    return self.selection.current


cdef object split_of(TableStream self, arguments):
    cdef Feature feature = feature_named(self, arguments[0])
    cdef Labels labels = self.table.labels
    cdef Split split = Split()
    id = None if labels.numeric else labels.ids.get(arguments[1])
    if feature is None or id is None or not labels.entries[<size_t>id].rows or labels.size < 2:
        return None
    split.label, split.own_total = id, labels.entries[<size_t>id].weight.high
    for id in range(labels.end):
        split.rest_total += labels.entries[<size_t>id].weight.high if id != split.label else 0
    split.n_rows = self.query.classes.n_rows()
    feature.split(self.query, split)
    return split
