"""The partial tree kernel.

The columns' distinct subtrees are grouped by label (see ``kernels/trees/_partial_tree.py``), and each
node u of a row tree gets its Δ against a whole group at once. Over the children u_i and v_j:

    F[i][j] = Δ(u_i, v_j) (1 + G[i-1][j-1])     the child sequences that end at (i, j)
    R[i][j] = λ R[i][j-1] + F[i][j]
    G[i][j] = λ G[i-1][j] + R[i][j]
    Δ(u, v) = μ (λ² + Σ F)

A group is sorted by falling arity, so the members that have a j-th child are a *run* at its
start, and the loops over a run vectorise. A node's largest child comes first and only the others
recurse, so at most log2(size) + 1 frames are alive. A tree that leaves float64 is run again in
wide numbers.

With a likeness, all the labels that it knows are one group, and Δ(u, v) is multiplied by σ(u, v).
Each Δ enters the kernel times root_decay^(depth of u + depth of v).
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, fabs, log2

from structkern._native.lanes cimport dot, stopped
from structkern._native.scratch cimport room, zeros
from structkern._native.subtree_nodes cimport Described
from structkern._native.wide cimport assign, fill, number, plus, rounded, split, times, wide, widen

cdef double SMALLEST_PLAIN = 2.0**-500


@cython.final
cdef class Comparer:
    # Per group, where its members, runs, children and uses start; one more entry ends the last.
    cdef const int[::1] member_starts, run_starts, child_starts, use_starts
    cdef const int[::1] run_lengths, children, used_members, using_trees, use_depths, member_symbols
    cdef const int[::1] row_groups, row_depths, row_symbols
    cdef const int[:, ::1] row_nodes
    cdef const double[:, ::1] likeness
    cdef int soft_group
    cdef bint is_plain, is_level
    cdef double* plain_powers  # of the root decay
    cdef wide* wide_powers
    cdef Py_ssize_t first  # of the row tree's nodes
    cdef double decay, depth_decay
    cdef const unsigned char* stop
    cdef list buffers
    cdef Py_ssize_t most_members, frame_size
    cdef void* frames
    cdef void* weights
    cdef void* scratch
    cdef unsigned char* weighted  # per group, by the row tree at hand
    cdef const Described* nodes
    cdef const int* groups  # per node of that tree; the last group is empty, for unknown labels

    def __cinit__(self, rows, notes, index, decays, bytearray stop):
        (
            self.member_starts, self.run_starts, self.child_starts, self.use_starts,
            self.run_lengths, self.children, self.used_members, self.using_trees,
            self.use_depths, self.member_symbols,
        ) = index
        self.row_groups, self.row_depths, self.row_symbols, self.likeness, self.soft_group = notes
        self.row_nodes, self.stop, self.buffers = rows.values, stop, [stop]
        self.decay, self.depth_decay, root_decay = decays
        largest_tree = rows.lengths.max()
        self.tabulate_powers(root_decay, 1 + max(np.max(self.row_depths), np.max(self.use_depths)))
        self.most_members = np.diff(self.member_starts).max() + 1
        self.frame_size = 2 * self.most_members + np.diff(self.child_starts).max()
        depth = int(largest_tree).bit_length() + 1
        self.frames = room(self.buffers, depth * self.frame_size * sizeof(wide))
        self.scratch = room(self.buffers, 2 * self.most_members * sizeof(wide))
        self.weights = room(self.buffers, np.max(self.member_starts) * sizeof(wide))
        self.weighted = <unsigned char*>zeros(self.buffers, len(self.member_starts))

    cdef tabulate_powers(self, double root_decay, int count):
        cdef int depth
        self.plain_powers = <double*>room(self.buffers, count * sizeof(double))
        self.wide_powers = <wide*>room(self.buffers, count * sizeof(wide))
        self.wide_powers[0], self.plain_powers[0] = widen(1, 0), 1
        for depth in range(1, count):
            self.wide_powers[depth] = times(self.wide_powers[depth - 1], widen(root_decay, 0))
            self.plain_powers[depth] = rounded(self.wide_powers[depth])
        self.is_level = root_decay == 1
        self.is_plain = SMALLEST_PLAIN <= (
            min(1, self.depth_decay) * self.decay * self.decay
            * 2 ** (-2 * count * fabs(log2(root_decay)))
        )

    cdef inline void take(self, Py_ssize_t first) noexcept nogil:
        self.nodes, self.groups = <const Described*>&self.row_nodes[first, 0], &self.row_groups[first]
        self.first = first

    cdef inline int size_of(self, int group) noexcept nogil:
        return self.member_starts[group + 1] - self.member_starts[group]


cdef inline const number* powers(Comparer c, number kind) noexcept nogil:
    if number is double:
        return c.plain_powers
    else:
        return c.wide_powers


cdef void fold(
    Comparer c, int group, int child_group, const number* child_row, number* sums, number* above
) noexcept nogil:
    """One more child of u. `child_row` ends with a 0, which stands for every other label."""
    cdef number* along = <number*>c.scratch
    cdef number* deltas = along + c.most_members
    cdef const int* children = &c.children[c.child_starts[group]]
    cdef unsigned int first = c.member_starts[child_group], size = c.size_of(child_group)
    cdef number decay, one, zero, corner, ending
    cdef int run, member, length
    assign(&decay, c.decay)
    assign(&one, 1)
    assign(&zero, 0)
    fill(along, c.size_of(group), zero)
    for run in range(c.run_starts[group], c.run_starts[group + 1]):
        length = c.run_lengths[run]
        for member in range(length):
            deltas[member] = child_row[min(<unsigned int>children[member] - first, size)]
        for member in range(length):
            corner = above[member]
            ending = times(deltas[member], plus(one, corner))
            above[member] = plus(times(decay, corner), along[member])
            along[member] = plus(times(decay, along[member]), ending)
            sums[member] = plus(sums[member], ending)
        children += length
        above += length


cdef number* evaluate(Comparer c, int top, number* frame) noexcept nogil:
    """The row of Δ of node `top`. Every row at or below it is added to the weights."""
    cdef number* row = frame
    cdef number* sums = frame + c.most_members
    cdef number* above = sums + c.most_members
    cdef number* weights
    cdef const number* child_row
    cdef const double* likes
    cdef const int* symbols
    cdef number decay, depth_decay, zero, match, nearness
    cdef int node = top, done = -1, child, slot, group, size, member
    assign(&decay, c.decay)
    assign(&depth_decay, c.depth_decay)
    assign(&zero, 0)
    while c.nodes[node].arity:
        node += c.nodes[node].to_largest

    while done != top:
        group = c.groups[node]
        size = c.size_of(group)
        fill(sums, size, times(decay, decay))
        if c.nodes[node].arity:
            fill(above, c.child_starts[group + 1] - c.child_starts[group], zero)
        child = node + 1
        for slot in range(c.nodes[node].arity):
            if stopped(c.stop):
                return row
            child_row = row if child == done else evaluate(c, child, frame + c.frame_size)
            fold(c, group, c.groups[child], child_row, sums, above)
            child += c.nodes[child].size

        weights = <number*>c.weights + c.member_starts[group]
        if not c.weighted[group]:
            c.weighted[group] = True
            fill(weights, size, zero)
        if group == c.soft_group:
            likes = &c.likeness[c.row_symbols[c.first + node], 0]
            symbols = &c.member_symbols[c.member_starts[group]]
            for member in range(size):
                assign(&match, likes[symbols[member]])
                sums[member] = times(match, sums[member])
        nearness = powers(c, zero)[c.row_depths[c.first + node]]
        for member in range(size):
            row[member] = times(depth_decay, sums[member])
            weights[member] = plus(weights[member], times(nearness, row[member]))
        row[size] = zero
        done, node = node, node - c.nodes[node].to_parent
    return row


cdef void compare(Comparer c, number* values, int count) noexcept nogil:
    cdef const number* weights = <number*>c.weights
    cdef const int* members = &c.used_members[0]
    cdef const int* trees = &c.using_trees[0]
    cdef const int* depths = &c.use_depths[0]
    cdef bint is_level = c.is_level
    cdef number zero, weight
    cdef int node, group, use
    assign(&zero, 0)
    cdef const number* nearness = powers(c, zero)
    fill(values, count, zero)
    evaluate(c, 0, <number*>c.frames)
    for node in range(c.nodes[0].size):
        group = c.groups[node]
        if c.weighted[group]:
            c.weighted[group] = False
            for use in range(c.use_starts[group], c.use_starts[group + 1]):
                weight = weights[members[use]]
                if not is_level:
                    weight = times(weight, nearness[depths[use]])
                values[trees[use]] = plus(values[trees[use]], weight)


def block(
    rows, notes, index, decays, double[:, ::1] mantissas, double[:, ::1] exponents,
    bytearray stop,
):
    """Fill in every pair. `exponents` is zeros."""
    cdef Comparer c = Comparer(rows, notes, index, decays, stop)
    cdef const Py_ssize_t[::1] offsets = rows.offsets
    cdef int row, column, faults, count = mantissas.shape[1]
    cdef wide* wide_values = <wide*>zeros(c.buffers, count * sizeof(wide))
    with nogil:
        for row in range(mantissas.shape[0]):
            c.take(offsets[row])
            faults = not c.is_plain
            if not faults:
                compare(c, &mantissas[row, 0], count)
                for column in range(count):
                    faults += not fabs(mantissas[row, column]) < INFINITY
            if faults:
                compare(c, wide_values, count)
                split(wide_values, count, &mantissas[row, 0], &exponents[row, 0])


def expand(
    rows, notes, index, decays, const double[:, ::1] tables, double[:, ::1] out,
    bytearray stop,
):
    """Add Σ over the row's nodes u and the distinct subtrees v of Δ(u, v) · table[v], per table."""
    cdef Comparer c = Comparer(rows, notes, index, decays, stop)
    cdef const Py_ssize_t[::1] offsets = rows.offsets
    cdef int row, node, group, table, first
    with nogil:
        for row in range(out.shape[0]):
            c.take(offsets[row])
            evaluate(c, 0, <double*>c.frames)
            for node in range(c.nodes[0].size):
                group = c.groups[node]
                first = c.member_starts[group]
                for table in range(tables.shape[0] if c.weighted[group] else 0):
                    out[row, table] += dot(
                        <double*>c.weights + first, &tables[table, first], c.size_of(group)
                    )
                c.weighted[group] = False
