"""Ross's estimate over labelled points on a line, kept up as points come and go.

A point's ball reaches to its k-th nearest neighbour of the same label, and m counts the points of any label
strictly inside it. A new point resizes at most 2k balls, and lies in at most 2k of each other label. So a
change takes O(labels × (k + log n)) steps, and two moves of an array's tail.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport log
from libc.stdint cimport uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memmove

from streamfeat._kernels.base cimport NONE, Sum, accumulate, prefetch, resized, roomier

cdef double* psi = NULL  # ψ(n) + γ for n > 0, shared by all; Euler's γ cancels in Ross's formula
cdef size_t n_psi = 0
cdef Sum harmonic = Sum(0, 0)  # the last of those, before it was rounded


@cython.final
cdef class Neighborhoods:
    """After a `MemoryError` it is fit only to be thrown away."""

    def __cinit__(self, *, size_t n_neighbors):
        self.k, self.free = n_neighbors, NONE

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.n_groups):
            PyMem_Free(self.groups[i].members.ids)
        PyMem_Free(self.groups)
        PyMem_Free(self.balls)
        PyMem_Free(self.everyone.ids)

    def __sizeof__(self):
        cdef size_t ball = sizeof(Ball) + 2 * sizeof(uint32_t)  # it is in two lines
        return self.ball_capacity * ball + self.group_capacity * sizeof(Group)

    cdef int fill(self, Labelled* points, size_t size) except -1:
        """Give an empty one all its points in O(n log n). It sorts their array."""
        cdef size_t i
        cdef IdArray* members
        reserve_balls(self, size)
        for i in range(size):  # labels tend to come in the order of their ids, so few groups have to move
            group_of(self, points[i].label)
        qsort(points, size, sizeof(Labelled), by_position)
        for i in range(size):  # a ball's id is its rank
            begin(&self.balls[i], points[i].point)
        self.n_balls = size
        for i in range(size):
            members = &group_of(self, points[i].label).members
            insert(members, members.size, i)
        for i in range(size):
            if group_of(self, points[i].label).members.size > 1:
                insert(&self.everyone, self.everyone.size, i)
        for i in range(self.n_groups):
            if self.groups[i].members.size > 1:
                measure(self, &self.groups[i].members, 0, size, 0)
        return 0

    cdef int add(self, Labelled point) except -1:
        cdef IdArray* members = &group_of(self, point.label).members
        cdef uint32_t id = new_ball(self, point.point)
        cdef size_t at = rank(self, members, &point.point), near = 0
        if members.size == 1:
            enter(self, members.ids[0])
        if members.size:
            near = enter(self, id)
        insert(members, at, id)
        if members.size > 1:
            measure(self, members, at - min(at, self.k), at + self.k + 1, near)
        return 0

    cdef void remove(self, Labelled point) noexcept:
        """The point must be held."""
        cdef size_t place = group_place(self, point.label), near = 0
        cdef IdArray* members = &self.groups[place].members
        cdef size_t at = rank(self, members, &point.point)
        cdef uint32_t id = members.ids[at]
        delete(members, at)
        if members.size == 0:
            PyMem_Free(members.ids)
            self.n_groups -= 1
            memmove(self.groups + place, self.groups + place + 1, (self.n_groups - place) * sizeof(Group))
        else:
            near = leave(self, id)
            if members.size == 1:
                leave(self, members.ids[0])
            else:
                measure(self, members, at - min(at, self.k), at + self.k, near)
        self.balls[id].edge, self.free = self.free, id

    cdef double estimate(self) noexcept:
        """ψ(N) + mean ψ(k) − mean ψ(N_label) − mean ψ(m), clipped to [0, H(label)]."""
        cdef size_t i, size, n = self.everyone.size, n_held = 0
        if n == 0 or centre(self, &self.everyone, 0).value == centre(self, &self.everyone, n - 1).value:
            return 0  # all that is left to measure is the jitter
        cdef Sum total = Sum(-self.total.high, -self.total.low)
        for i in range(self.n_groups):
            size = self.groups[i].members.size
            if size > 1:
                accumulate(&total.high, &total.low, size * (psi[n] - psi[size] + psi[min(self.k, size - 1)]))
            n_held += size
        return min(total.high / n, label_entropy(self, n_held)) if total.high > NOISE * n else 0


cdef double label_entropy(Neighborhoods self, size_t n) noexcept:
    cdef Sum total = Sum(0, 0)
    cdef size_t i, size
    for i in range(self.n_groups):
        size = self.groups[i].members.size
        if size > 1:
            accumulate(&total.high, &total.low, size * log(<double>n / size))
    return (total.high + (n - self.everyone.size) * log(n)) / n


cdef Py_ssize_t enter(Neighborhoods self, uint32_t id) except -1:
    """Let a point take part, and return its place among all."""
    cdef size_t at = rank(self, &self.everyone, &self.balls[id].centre)
    insert(&self.everyone, at, id)
    recount(self, &self.balls[id].centre, 1)
    return at


cdef size_t leave(Neighborhoods self, uint32_t id) noexcept:
    cdef size_t at = rank(self, &self.everyone, &self.balls[id].centre)
    delete(&self.everyone, at)
    recount(self, &self.balls[id].centre, -1)
    set_m(self, &self.balls[id], 0)
    self.balls[id].edge = NONE
    return at


cdef inline void set_m(Neighborhoods self, Ball* ball, uint32_t m) noexcept:
    accumulate(&self.total.high, &self.total.low, psi[m])
    accumulate(&self.total.high, &self.total.low, -psi[ball.m])
    ball.m = m


cdef void recount(Neighborhoods self, const Point* point, int step) noexcept:
    """Change m in the balls that hold `point`. One label's balls end in order, so those are adjacent."""
    cdef size_t g, i, at
    cdef IdArray* members
    for g in range(self.n_groups):
        members = &self.groups[g].members
        if members.size > 1:
            at = i = rank(self, members, point)
            while i > 0 and count_in(self, &self.balls[members.ids[i - 1]], point, step):
                i -= 1
            while at < members.size and count_in(self, &self.balls[members.ids[at]], point, step):
                at += 1


cdef inline bint count_in(Neighborhoods self, Ball* ball, const Point* point, int step) noexcept:
    """Whether the point is strictly inside the ball, whose m then changes by `step`."""
    if not is_nearer(&ball.centre, point, &self.balls[ball.edge].centre):
        return False
    set_m(self, ball, ball.m + step)
    return True


cdef void measure(Neighborhoods self, const IdArray* members, size_t start, size_t stop, size_t near) noexcept:
    """Find the balls of a run of one label's points anew. `near` is about where they lie among all."""
    cdef size_t i, k = min(self.k, members.size - 1), low = near, high = near
    cdef size_t first = start - min(start, k)  # a point and its neighbours are members[first : first + k + 1]
    cdef const Point* point
    cdef const Point* edge
    cdef Ball* ball
    cdef bint leftward
    cdef uint32_t farthest
    for i in range(start, min(stop, members.size)):
        ball = &self.balls[members.ids[i]]
        point = &ball.centre
        while first + k + 1 < members.size and (  # signed gaps, so that `first` catches up with the point
            compare_gaps(centre(self, members, first + k + 1), point, point, centre(self, members, first)) < 0
        ):
            first += 1
        leftward = is_nearer(point, centre(self, members, first + k), centre(self, members, first))
        farthest = members.ids[first if leftward else first + k]
        if ball.edge != farthest:  # otherwise `recount` has kept its m right
            ball.edge = farthest
            edge = &self.balls[ball.edge].centre
            low = count_up_to(self, point, earlier(edge, point), later(edge, point), True, low)
            high = count_up_to(self, point, later(edge, point), earlier(edge, point), False, high)
            set_m(self, ball, high - low)


cdef size_t count_up_to(
    Neighborhoods self, const Point* origin, const Point* a, const Point* b, bint inclusive, size_t guess
) noexcept:
    """How many points lie before origin + (a − b). It gallops, in O(log of how far off the guess is)."""
    cdef const IdArray* line = &self.everyone
    cdef size_t low = guess, high = guess, step = 1, middle
    while high < line.size and compare_gaps(centre(self, line, high), origin, a, b) < inclusive:
        low, high, step = high + 1, min(high + step, line.size), 2 * step
    if high == guess:
        while low > 0 and compare_gaps(centre(self, line, low - 1), origin, a, b) >= inclusive:
            low, high, step = low - min(low, step), low - 1, 2 * step
    while low < high:
        middle = (low + high) // 2
        if compare_gaps(centre(self, line, middle), origin, a, b) < inclusive:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline const Point* centre(Neighborhoods self, const IdArray* line, size_t i) noexcept:
    return &self.balls[line.ids[i]].centre


cdef inline size_t rank(Neighborhoods self, const IdArray* line, const Point* point) noexcept:
    """How many of the line's points precede this one.

    Balls lie all over memory, so each step looks at several, whose loads can overlap.
    """
    cdef size_t i, low = 0, size = line.size, quarter, passed
    while size > 8:
        quarter, passed = size // 4, 0
        for i in range(1, 4):
            passed += precedes(centre(self, line, low + i * quarter), point)
        low += passed * quarter
        size = quarter if passed < 3 else size - 3 * quarter
    for i in range(low - min(low, <size_t>4), min(low + size + 4, line.size)):
        prefetch(centre(self, line, i))
    passed = low
    for i in range(low, low + size):
        passed += precedes(centre(self, line, i), point)
    return passed


cdef int by_position(const void* a, const void* b) noexcept nogil:
    return <int>precedes(<const Point*>b, <const Point*>a) - <int>precedes(<const Point*>a, <const Point*>b)


cdef size_t group_place(Neighborhoods self, uint32_t label) noexcept:
    cdef size_t low = 0, size = self.n_groups
    while size:
        low += (self.groups[low + size // 2].label < label) * (size - size // 2)
        size //= 2
    return low


cdef Group* group_of(Neighborhoods self, uint32_t label) except NULL:
    """The label's group, which is begun if there is none."""
    cdef size_t at = group_place(self, label)
    if at == self.n_groups or self.groups[at].label != label:
        if self.n_groups == self.group_capacity:
            self.groups = <Group*>resized(self.groups, roomier(self.n_groups, 0), sizeof(Group))
            self.group_capacity = roomier(self.n_groups, 0)
        memmove(self.groups + at + 1, self.groups + at, (self.n_groups - at) * sizeof(Group))
        self.groups[at] = Group(label, IdArray(NULL, 0, 0))
        self.n_groups += 1
    return &self.groups[at]


cdef uint32_t new_ball(Neighborhoods self, Point point) except NONE:
    cdef uint32_t id = self.free
    if id != NONE:
        self.free = self.balls[id].edge
    else:
        if self.n_balls == self.ball_capacity:
            reserve_balls(self, roomier(self.n_balls, 0))
        id = self.n_balls
        self.n_balls += 1
    begin(&self.balls[id], point)
    return id


cdef inline void begin(Ball* ball, Point centre) noexcept:
    ball.centre, ball.edge, ball.m = centre, NONE, 0


cdef int reserve_balls(Neighborhoods self, size_t capacity) except -1:
    """Make room for that many points, and have ψ ready for every count of them."""
    global psi, n_psi
    cdef size_t n
    if capacity >= n_psi:
        psi = <double*>resized(psi, capacity + 1, sizeof(double))
        for n in range(n_psi, capacity + 1):
            accumulate(&harmonic.high, &harmonic.low, 1.0 / (n - 1) if n > 1 else 0)
            psi[n] = harmonic.high
        n_psi = capacity + 1
    self.balls = <Ball*>resized(self.balls, capacity, sizeof(Ball))
    self.ball_capacity = capacity
    return 0
