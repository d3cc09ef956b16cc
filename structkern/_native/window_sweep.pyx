"""Σ over pairs of windows of weight[their Hamming distance], by visiting every pair.

Strings are cut into pieces, at negative symbols and where they are long, and each byte of a
vector holds one column piece. Along a diagonal the distance slides:

    h[i][j] = h[i-1][j-1] + [s_(i-1) = t_(j-1)] - [s_(i+L-1) = t_(j+L-1)]

The brackets are read from a table with a row for each symbol that the column pieces hold. A byte
shuffle turns distances into weights. It knows 16 distances and one byte of the weight, so more
weights, or larger ones, take several *passes*.
"""

import numpy as np

cimport cython
from libc.string cimport memset

from structkern._native.bytes cimport *
from structkern._native.lanes cimport stopped
from structkern._native.scratch cimport zeros

cdef enum:
    COLUMN_WINDOWS = 128  # per piece: so few that a row's sums fit 16 bits
    ROW_WINDOWS = 1024  # per piece: so few that all its sums fit 32 bits

cdef struct Piece:
    Py_ssize_t start
    Py_ssize_t windows
    Py_ssize_t owner

cdef struct Pass:
    byte_vec table
    int first  # distance
    int entries
    double scale


cdef Py_ssize_t cut(
    const int* symbols, const Py_ssize_t* offsets, Py_ssize_t items, int length, int most,
    Piece* pieces,
) noexcept nogil:
    """Returns the number of pieces, and writes them unless `pieces` is NULL."""
    cdef Py_ssize_t item, at, start, windows, parts, part, first, end, count = 0
    for item in range(items):
        start = offsets[item]
        for at in range(offsets[item], offsets[item + 1] + 1):
            if at < offsets[item + 1] and symbols[at] >= 0:
                continue
            windows = at - start - length + 1
            parts = (windows + most - 1) // most if windows > 0 else 0
            for part in range(parts if pieces else 0):
                first = windows * part // parts
                end = windows * (part + 1) // parts
                pieces[count + part] = Piece(start + first, end - first, item)
            count += parts
            start = at + 1
    return count


@cython.final
cdef class Pieces:
    cdef const int[::1] symbols
    cdef Py_ssize_t[:, ::1] table
    cdef Piece* pieces
    cdef Py_ssize_t count

    def __cinit__(self, strings, int length, int most, bint longest_first):
        cdef const Py_ssize_t[::1] offsets = strings.offsets
        self.symbols = strings.values
        self.count = cut(&self.symbols[0], &offsets[0], len(strings), length, most, NULL)
        self.table = table = np.empty((self.count, 3), np.intp)
        self.pieces = <Piece*>&self.table[0, 0]
        cut(&self.symbols[0], &offsets[0], len(strings), length, most, self.pieces)
        if longest_first:
            table[:] = table[np.argsort(-table[:, 1], kind="stable")]


@cython.final
cdef class Sweeper:
    cdef list buffers
    cdef Pieces rows, columns
    cdef int length, pass_count
    cdef Pass* passes
    cdef byte_vec* diagonals
    cdef const byte_vec** matches_of_row
    # For the loaded column pieces:
    cdef byte_vec* matches  # per symbol, 1 where a piece has it; the first row is all 0
    cdef int* slots  # per symbol, where its row starts
    cdef byte_vec* guards  # shut past a piece's last window
    cdef int most_windows, unguarded_windows

    def __cinit__(self, rows, columns, int length, weights, bint longest_first):
        self.buffers, self.length = [], length
        self.rows = Pieces(rows, length, ROW_WINDOWS, False)
        self.columns = Pieces(columns, length, COLUMN_WINDOWS, longest_first)
        symbols = 1 + int(max(rows.values.max(initial=0), columns.values.max(initial=0)))
        width = COLUMN_WINDOWS + length
        self.matches = self.vectors((1 + min(symbols, BYTES * width)) * width)
        self.slots = <int*>zeros(self.buffers, symbols * sizeof(int))
        self.guards = self.vectors(COLUMN_WINDOWS)
        self.diagonals = self.vectors(ROW_WINDOWS + COLUMN_WINDOWS)
        self.matches_of_row = <const byte_vec**>zeros(self.buffers, (ROW_WINDOWS + length) * 8)

        tables = passes(weights)
        self.passes = <Pass*>zeros(self.buffers, len(tables) * sizeof(Pass))
        cdef Pass* next_pass
        for first, scale, table in tables:
            next_pass = self.passes + self.pass_count
            next_pass.first, next_pass.entries, next_pass.scale = first, len(table), scale
            for at in range(BYTES):
                (<unsigned char*>&next_pass.table)[<int>at] = table.ljust(16, b"\0")[at % 16]
            self.pass_count += 1

    cdef byte_vec* vectors(self, Py_ssize_t count) except NULL:
        return <byte_vec*>zeros(self.buffers, count * BYTES)

    cdef void load(self, const Piece* pieces, int lanes) noexcept nogil:
        cdef int index, at, used = 0
        cdef const int* symbols
        self.most_windows = 0
        self.unguarded_windows = COLUMN_WINDOWS if self.length < 16 else 0
        for index in range(lanes):
            self.most_windows = max(self.most_windows, <int>pieces[index].windows)
            self.unguarded_windows = min(self.unguarded_windows, <int>pieces[index].windows)
        for at in range(self.most_windows):
            self.guards[at] = splat_byte(SHUT)
        for index in range(lanes):
            symbols = &self.columns.symbols[pieces[index].start]
            for at in range(pieces[index].windows):
                (<unsigned char*>(self.guards + at))[index] = OPEN
            for at in range(pieces[index].windows + self.length - 1):
                if self.slots[symbols[at]] == 0:
                    used += self.most_windows + self.length
                    self.slots[symbols[at]] = used
                (<unsigned char*>(self.matches + self.slots[symbols[at]] + at))[index] = 1

    cdef void unload(self, const Piece* pieces, int lanes) noexcept nogil:
        cdef int index, at, width = self.most_windows + self.length
        cdef const int* symbols
        for index in range(lanes):
            symbols = &self.columns.symbols[pieces[index].start]
            for at in range(pieces[index].windows + self.length - 1):
                if self.slots[symbols[at]]:
                    memset(self.matches + self.slots[symbols[at]], 0, width * BYTES)
                    self.slots[symbols[at]] = 0

    cdef inline byte_vec distance(self, int i, int j, int first) noexcept nogil:
        cdef byte_vec found = splat_byte(self.length - first)
        cdef int at
        for at in range(self.length):
            found -= self.matches_of_row[i + at][j + at]
        return found

    cdef void sweep(self, int rows, const Pass* weights, IntSums* total) noexcept nogil:
        cdef byte_vec table = weights.table, found
        cdef byte_vec* h = self.diagonals + rows  # moves back row by row, so diagonals stay put
        cdef const byte_vec* guards = self.guards
        cdef const byte_vec* leaving
        cdef const byte_vec* entering
        cdef ByteSums sums
        cdef Py_ssize_t j, columns = self.most_windows, unguarded = max(1, self.unguarded_windows)
        cdef int i, entries = weights.entries
        clear_ints(total)
        clear_bytes(&sums)
        for j in range(columns):
            h[j] = self.distance(0, j, weights.first)
            add_bytes(&sums, look_up(table, entries, guarded(h[j], guards[j])))
        widen_sums(total, &sums)
        for i in range(1, rows):
            h -= 1
            leaving = self.matches_of_row[i - 1] - 1
            entering = self.matches_of_row[i + self.length - 1] + self.length - 1
            clear_bytes(&sums)
            h[0] = self.distance(i, 0, weights.first)
            add_bytes(&sums, look_up(table, entries, guarded(h[0], guards[0])))
            for j in range(1, unguarded):
                h[j] = found = h[j] + leaving[j] - entering[j]
                add_bytes(&sums, look_up(table, entries, found))
            for j in range(unguarded, columns):
                h[j] = found = h[j] + leaving[j] - entering[j]
                add_bytes(&sums, look_up(table, entries, guarded(found, guards[j])))
            widen_sums(total, &sums)

    cdef void compare(self, Piece row, int lanes, double* values) noexcept nogil:
        """The values of one row piece with the loaded column pieces."""
        cdef const int* symbols = &self.rows.symbols[row.start]
        cdef IntSums total
        cdef int at, index
        for at in range(row.windows + self.length - 1):
            self.matches_of_row[at] = self.matches + self.slots[symbols[at]]
        for index in range(lanes):
            values[index] = 0
        for at in range(self.pass_count):
            self.sweep(row.windows, self.passes + at, &total)
            for index in range(lanes):
                values[index] += self.passes[at].scale * lane_sum(&total, index)


def passes(weights):
    """(first distance, scale, table of bytes) for each pass that these whole weights need."""
    found = []
    for first in range(0, len(weights), 16):
        part = weights[first:first + 16]
        for shift in range(0, max(part).bit_length(), 8):
            table = bytes([weight >> shift & 255 for weight in part]).rstrip(b"\0")
            if table:
                found.append((first, float(1 << shift), table))
    return found


def block(rows, columns, int length, weights, bint triangle, double[:, ::1] out, bytearray stop):
    """Add to `out` every pair, or the lower triangle."""
    cdef Sweeper sweeper = Sweeper(rows, columns, length, weights, True)
    cdef const unsigned char* flag = stop
    cdef const Piece* pieces
    cdef Piece row
    cdef double[BYTES] values
    cdef Py_ssize_t group, at, first_owner
    cdef int lanes, index
    with nogil:
        for group in range((sweeper.columns.count + BYTES - 1) // BYTES):
            pieces = sweeper.columns.pieces + group * BYTES
            lanes = min(<Py_ssize_t>BYTES, sweeper.columns.count - group * BYTES)
            sweeper.load(pieces, lanes)
            first_owner = pieces[0].owner
            for index in range(lanes):
                first_owner = min(first_owner, pieces[index].owner)
            for at in range(sweeper.rows.count):
                row = sweeper.rows.pieces[at]
                if stopped(flag):
                    break
                if triangle and row.owner < first_owner:
                    continue
                sweeper.compare(row, lanes, values)
                for index in range(lanes):
                    out[row.owner, pieces[index].owner] += values[index]
            sweeper.unload(pieces, lanes)


def diagonal(rows, columns, int length, weights, double[::1] out, bytearray stop):
    cdef Sweeper sweeper = Sweeper(rows, columns, length, weights, False)
    cdef const unsigned char* flag = stop
    cdef const Piece* pieces = sweeper.columns.pieces
    cdef const Piece* end = pieces + sweeper.columns.count
    cdef double[BYTES] values
    cdef Py_ssize_t at, first_row = 0
    cdef int lanes, index
    with nogil:
        while pieces < end:
            lanes = 1
            while lanes < BYTES and pieces + lanes < end and pieces[lanes].owner == pieces.owner:
                lanes += 1
            sweeper.load(pieces, lanes)
            for at in range(first_row, sweeper.rows.count):
                if sweeper.rows.pieces[at].owner > pieces.owner or stopped(flag):
                    break
                if sweeper.rows.pieces[at].owner < pieces.owner:
                    first_row = at + 1
                    continue
                sweeper.compare(sweeper.rows.pieces[at], lanes, values)
                for index in range(lanes):
                    out[pieces.owner] += values[index]
            sweeper.unload(pieces, lanes)
            pieces += lanes
