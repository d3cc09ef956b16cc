"""The all-subtree kernel.

The column trees go into an index that holds each distinct subtree once, grouped by production.
Each node u of a row tree then gets its Δ against its whole group at once:

    Δ(u, v) = decay · Π over slots i of (1 + Δ(u_i, v_i))

A factor differs from 1 only where u_i and v_i have equal productions, and the index lists just
those v, under the *link* of u_i. Rows of Δ are summed into a weight per distinct subtree, and a
kernel value is the sum of the weights of a column tree's nodes.

A row of Δ is dropped once its parent has used it. Nodes come largest child first, so at most
log2(size) + 2 rows are alive. A tree that overflows float64 is run again in wide numbers.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY

from structkern._native.lanes cimport dot, stopped
from structkern._native.numbering cimport *
from structkern._native.scratch cimport room, zeros
from structkern._native.subtree_nodes cimport Node
from structkern._native.wide cimport assign, fill, number, plus, split, times, wide

cdef enum:
    LIVE_ROWS = 34  # enough for 2^31 nodes

cdef double SMALLEST_PLAIN_DECAY = 2.0**-500

cdef struct Span:
    int start
    int end

cdef struct Pair:
    int source
    int target

cdef struct Group:  # the distinct subtrees of one production
    int start  # of their weights
    int size
    Span uses  # Pairs of a member, and a tree that holds it

cdef struct Place:  # of a column node
    int group
    int member
    int link  # -1 unless the node's parent is the first to show its subtree


@cython.final
cdef class Index:
    cdef Numbering group_numbers, subtree_numbers, link_numbers
    cdef list buffers
    cdef const Node* nodes
    cdef const Py_ssize_t* offsets
    cdef Place* places
    cdef int* members  # per distinct subtree, its place in its group
    cdef int* first_seen  # per node, whether it is the first to show its subtree
    cdef Group* groups
    cdef Span* links  # Pairs of a child and its parent, each as a member of its group
    cdef Pair* uses
    cdef Pair* edges
    cdef int largest_group

    def __cinit__(self, trees, Py_ssize_t nodes):
        self.buffers = [trees]
        self.places = <Place*>room(self.buffers, nodes * sizeof(Place))
        self.members = <int*>room(self.buffers, nodes * sizeof(int))
        self.first_seen = <int*>room(self.buffers, nodes * sizeof(int))
        self.groups = <Group*>room(self.buffers, nodes * sizeof(Group))
        self.links = <Span*>room(self.buffers, nodes * sizeof(Span))
        self.uses = <Pair*>room(self.buffers, nodes * sizeof(Pair))
        self.edges = <Pair*>room(self.buffers, nodes * sizeof(Pair))

    def __dealloc__(self):
        release(&self.group_numbers)
        release(&self.subtree_numbers)
        release(&self.link_numbers)

    def __len__(self):
        """The number of distinct subtrees."""
        return self.subtree_numbers.count

    def fold(self, const double[::1] weights):
        """Per distinct subtree, the summed weight of the trees at its occurrences."""
        table = np.zeros(len(self))
        cdef double[::1] out = table
        cdef Group group
        cdef int number, at
        for number in range(self.group_numbers.count):
            group = self.groups[number]
            for at in range(group.uses.start, group.uses.end):
                out[group.start + self.uses[at].source] += weights[self.uses[at].target]
        return table

    cdef int lay_out(self, const Node* nodes, const Py_ssize_t* offsets, int trees) except -1 nogil:
        """Make room for these trees. They join the index one by one, through `admit`."""
        self.nodes, self.offsets = nodes + offsets[0], offsets
        reset(&self.group_numbers)
        reset(&self.subtree_numbers)
        reset(&self.link_numbers)
        cdef int tree, at, weights = 0, uses = 0, edges = 0
        for tree in range(trees):
            self.count(offsets[tree] - offsets[0], offsets[tree + 1] - offsets[0])
        self.largest_group = 0
        for at in range(self.group_numbers.count):
            self.largest_group = max(self.largest_group, self.groups[at].size)
            self.groups[at].start = weights
            weights += self.groups[at].size
            self.groups[at].size = 0
            uses = reserve(&self.groups[at].uses, uses)
        for at in range(self.link_numbers.count):
            edges = reserve(&self.links[at], edges)
        return 0

    cdef int count(self, int first, int end) except -1 nogil:
        cdef int at, known, group, subtree, link
        cdef const Node* node
        for at in range(end - 1, first - 1, -1):  # parents first
            node = self.nodes + at
            known = self.group_numbers.count
            group = number_of(&self.group_numbers, node.production)
            if group == known:
                self.groups[group] = Group(0, 0, Span(0, 0))
            self.groups[group].uses.end += 1

            known = self.subtree_numbers.count
            subtree = number_of(&self.subtree_numbers, node.subtree)
            if subtree == known:
                self.members[subtree] = self.groups[group].size
                self.groups[group].size += 1
            self.first_seen[at] = subtree == known

            link = -1
            if node.parent >= 0 and self.first_seen[first + node.parent]:
                known = self.link_numbers.count
                link = number_of(&self.link_numbers, node.link)
                if link == known:
                    self.links[link] = Span(0, 0)
                self.links[link].end += 1
            self.places[at] = Place(group, self.members[subtree], link)
        return 0

    cdef void admit(self, int tree) noexcept nogil:
        cdef int at, first = self.offsets[tree] - self.offsets[0]
        cdef Place place
        cdef Group* group
        for at in range(self.offsets[tree + 1] - self.offsets[0] - 1, first - 1, -1):
            place = self.places[at]
            group = self.groups + place.group
            group.size = max(group.size, place.member + 1)
            self.uses[group.uses.end] = Pair(place.member, tree)
            group.uses.end += 1
            if place.link >= 0:
                self.edges[self.links[place.link].end] = Pair(
                    place.member, self.places[first + self.nodes[at].parent].member
                )
                self.links[place.link].end += 1


@cython.final
cdef class Scratch:
    """What one call changes, so that threads can share an index."""

    cdef list buffers
    cdef unsigned char* weighted  # per group, by the row tree at hand
    cdef int* weighted_groups
    cdef void* weights
    cdef void* deltas
    cdef wide* wide_values

    def __cinit__(self, Py_ssize_t groups, Py_ssize_t members, Py_ssize_t largest, trees):
        self.buffers = []
        self.weighted = <unsigned char*>zeros(self.buffers, groups)
        self.weighted_groups = <int*>room(self.buffers, groups * sizeof(int))
        self.weights = room(self.buffers, members * sizeof(wide))
        self.deltas = room(self.buffers, LIVE_ROWS * (largest + 1) * sizeof(wide))
        self.wide_values = <wide*>room(self.buffers, trees * sizeof(wide))


cdef Scratch scratch_for(Index index, trees):
    return Scratch(index.group_numbers.count, len(index), index.largest_group, trees)


cdef inline int reserve(Span* span, int start) noexcept nogil:
    """Turn a count into an empty span at `start`, and return where the next one starts."""
    cdef int end = start + span.end
    span[0] = Span(start, start)
    return end


cdef int weigh(
    Index index, Scratch scratch, const Node* tree, int size, number decay,
    const unsigned char* stop,
) noexcept nogil:
    """Sum Δ(u, v) over the nodes u of `tree` into v's weight. Returns the groups that got any."""
    cdef number* rows[LIVE_ROWS]
    cdef int[LIVE_ROWS] owners, owner_groups
    cdef number* row
    cdef number* weights
    cdef number* parent_row
    cdef number one
    cdef Group* group
    cdef Pair edge
    cdef int node, parent, link, at, top, weighted = 0
    assign(&one, 1)
    for top in range(LIVE_ROWS):
        rows[top] = <number*>scratch.deltas + <Py_ssize_t>top * index.largest_group
    top, owners[0] = 0, -1

    for node in range(size):
        if stopped(stop):
            break
        if owners[top] != node:  # no child has started its row
            top += 1
            owners[top] = node
            owner_groups[top] = start_row(index, tree[node].production, rows[top], decay)
        row = rows[top]
        if owner_groups[top] >= 0:
            group = index.groups + owner_groups[top]
            weights = <number*>scratch.weights + group.start
            if scratch.weighted[owner_groups[top]]:
                for at in range(group.size):
                    weights[at] = plus(weights[at], row[at])
            else:
                scratch.weighted[owner_groups[top]] = True
                scratch.weighted_groups[weighted] = owner_groups[top]
                weighted += 1
                for at in range(group.size):
                    weights[at] = row[at]

        parent = tree[node].parent
        if parent < 0 or owners[top - 1] == parent:
            top -= 1
        else:  # the parent's row takes this one's place on the stack
            rows[top], rows[top + 1] = rows[top + 1], rows[top]
            owners[top] = parent
            owner_groups[top] = start_row(index, tree[parent].production, rows[top], decay)
        link = find(&index.link_numbers, tree[node].link) if parent >= 0 else -1
        if link >= 0:
            parent_row = rows[top]
            for at in range(index.links[link].start, index.links[link].end):
                edge = index.edges[at]
                parent_row[edge.target] = times(
                    parent_row[edge.target], plus(one, row[edge.source])
                )
    return weighted


cdef inline int start_row(Index index, int production, number* row, number decay) noexcept nogil:
    cdef int group = find(&index.group_numbers, production)
    if group >= 0:
        fill(row, index.groups[group].size, decay)
    return group


cdef void compare(
    Index index, Scratch scratch, const Node* tree, int size, double decay,
    number* values, int count, const unsigned char* stop,
) noexcept nogil:
    """The kernel of `tree` with each of the `count` trees admitted to the index."""
    cdef number constant
    cdef const number* weights
    cdef Group* group
    cdef Pair use
    cdef int weighted, at
    assign(&constant, 0)
    fill(values, count, constant)
    assign(&constant, decay)
    for weighted in range(weigh(index, scratch, tree, size, constant, stop)):
        group = index.groups + scratch.weighted_groups[weighted]
        scratch.weighted[scratch.weighted_groups[weighted]] = False
        weights = <number*>scratch.weights + group.start
        for at in range(group.uses.start, group.uses.end):
            use = index.uses[at]
            values[use.target] = plus(values[use.target], weights[use.source])


cdef bint compare_plain(
    Index index, Scratch scratch, const Node* tree, int size, double decay,
    double* values, int count, const unsigned char* stop,
) noexcept nogil:
    """`compare` in float64. If that is too narrow, False, with the values in `wide_values`."""
    cdef int at
    cdef long long overflows = 0
    if decay >= SMALLEST_PLAIN_DECAY:
        compare(index, scratch, tree, size, decay, values, count, stop)
        for at in range(count):
            overflows += values[at] == INFINITY
        if overflows == 0:
            return True
    compare(index, scratch, tree, size, decay, scratch.wide_values, count, stop)
    return False


def index(trees, bint admitted=True):
    cdef const int[:, ::1] nodes = trees.values
    cdef const Py_ssize_t[::1] offsets = trees.offsets
    cdef Index built = Index(trees, len(nodes))
    cdef int tree, count = len(trees)
    with nogil:
        built.lay_out(<const Node*>&nodes[0, 0], &offsets[0], count)
        for tree in range(count if admitted else 0):
            built.admit(tree)
    return built


def block(rows, Index columns, double decay, bint triangle, double[:, ::1] mantissas, bytearray stop):
    """Fill in every pair or, admitting the columns on the way, the lower triangle.

    Returns the exponents, or None if all are 0.
    """
    cdef const int[:, ::1] nodes = rows.values
    cdef const Py_ssize_t[::1] offsets = rows.offsets
    cdef int row, count = mantissas.shape[1]
    cdef Scratch scratch = scratch_for(columns, count)
    cdef const unsigned char* flag = stop
    cdef double[:, ::1] exponents = None
    cdef bint widened = False
    with nogil:
        for row in range(mantissas.shape[0]):
            if triangle:
                columns.admit(row)
                count = row + 1
            if not compare_plain(
                columns, scratch, <const Node*>&nodes[offsets[row], 0],
                offsets[row + 1] - offsets[row], decay, &mantissas[row, 0], count, flag,
            ):
                if not widened:
                    with gil:
                        exponents, widened = np.zeros_like(mantissas), True
                split(scratch.wide_values, count, &mantissas[row, 0], &exponents[row, 0])
    return exponents.base if widened else None


def expand(
    rows, Index columns, double decay, const double[:, ::1] tables, double[:, ::1] out,
    bytearray stop,
):
    """Add Σ over the row's nodes u and the distinct subtrees v of Δ(u, v) · table[v], per table."""
    cdef const int[:, ::1] nodes = rows.values
    cdef const Py_ssize_t[::1] offsets = rows.offsets
    cdef Scratch scratch = scratch_for(columns, 0)
    cdef const double* weights = <const double*>scratch.weights
    cdef const unsigned char* flag = stop
    cdef Group group
    cdef int row, at, table
    with nogil:
        for row in range(out.shape[0]):
            for at in range(weigh(
                columns, scratch, <const Node*>&nodes[offsets[row], 0],
                offsets[row + 1] - offsets[row], decay, flag,
            )):
                group = columns.groups[scratch.weighted_groups[at]]
                scratch.weighted[scratch.weighted_groups[at]] = False
                for table in range(tables.shape[0]):
                    out[row, table] += dot(
                        weights + group.start, &tables[table, group.start], group.size
                    )


def diagonal(trees, double decay, double[::1] mantissas, double[::1] exponents, bytearray stop):
    cdef const int[:, ::1] table = trees.values
    cdef const Node* nodes = <const Node*>&table[0, 0]
    cdef const Py_ssize_t[::1] offsets = trees.offsets
    cdef Py_ssize_t largest = trees.lengths.max()
    cdef Index index = Index(trees, largest)
    cdef Scratch scratch = Scratch(largest, largest, largest, 1)
    cdef const unsigned char* flag = stop
    cdef Py_ssize_t tree
    with nogil:
        for tree in range(mantissas.shape[0]):
            index.lay_out(nodes, &offsets[tree], 1)
            index.admit(0)
            if not compare_plain(
                index, scratch, nodes + offsets[tree], offsets[tree + 1] - offsets[tree], decay,
                &mantissas[tree], 1, flag,
            ):
                split(scratch.wide_values, 1, &mantissas[tree], &exponents[tree])
