"""Σ over pairs of windows of weight[their Hamming distance], by counting: linear in the lengths.

A column's *profile* holds, for every possible window u, the summed weight of u with the column's
windows. A value is then the sum of the profile at a row's windows. Each lane holds one column.

The weights come as Σ over d of factors[d] · (the ways to blank d positions so that the two
windows agree). Level d holds the window counts, summed over those ways. Position by position:

    level[d] += level[d - 1] summed over the symbol at that position
"""

import numpy as np

cimport cython
from libc.string cimport memset

from structkern._native.lanes cimport *
from structkern._native.scratch cimport zeros


@cython.final
cdef class Windows:
    """Each string's windows that hold no negative symbol, as numbers in base `symbols`."""

    cdef int[::1] codes
    cdef Py_ssize_t[::1] offsets

    def __cinit__(self, strings, int length, int symbols):
        cdef const int[::1] text = strings.values
        cdef const Py_ssize_t[::1] bounds = strings.offsets
        self.codes, self.offsets = np.empty(len(text), np.int32), np.zeros(len(bounds), np.intp)
        cdef int code, run, leading = int(symbols) ** int(length - 1)
        cdef Py_ssize_t item, at, used = 0
        with nogil:
            for item in range(bounds.shape[0] - 1):
                code = run = 0
                for at in range(bounds[item], bounds[item + 1]):
                    if text[at] < 0:
                        code = run = 0
                        continue
                    if run >= length:
                        code -= text[at - length] * leading
                    code, run = code * symbols + text[at], run + 1
                    self.codes[used] = code
                    used += run >= length
                self.offsets[item + 1] = used


@cython.final
cdef class Profile:
    cdef list buffers
    cdef Windows rows, columns
    cdef const double[::1] factors
    cdef vec* levels
    cdef Py_ssize_t size
    cdef int length, symbols

    def __cinit__(self, rows, columns, int length, int symbols, factors):
        self.rows, self.columns = Windows(rows, length, symbols), Windows(columns, length, symbols)
        self.length, self.symbols, self.factors = length, symbols, factors
        self.buffers, self.size = [], int(symbols) ** int(length)
        self.levels = <vec*>zeros(self.buffers, len(factors) * self.size * sizeof(vec))

    cdef void load(self, Py_ssize_t first, int lanes, const unsigned char* stop) noexcept nogil:
        """Leave the profiles of these columns in level 0."""
        cdef Py_ssize_t at, stride = 1, size = self.size
        cdef int index, position, level, top = self.factors.shape[0] - 1
        cdef const Py_ssize_t* offsets = &self.columns.offsets[first]
        cdef vec total
        memset(self.levels, 0, (top + 1) * size * sizeof(vec))
        for index in range(lanes):
            for at in range(offsets[index], offsets[index + 1]):
                (<double*>(self.levels + self.columns.codes[at]))[index] += 1
        for position in range(self.length):
            for level in range(min(top, position + 1), 0, -1):
                if stopped(stop):
                    return
                blank(
                    self.levels + (level - 1) * size, self.levels + level * size,
                    size, stride, self.symbols,
                )
            stride *= self.symbols
        for at in range(size):
            total = splat(0)
            for level in range(top + 1):
                total += splat(self.factors[level]) * self.levels[level * size + at]
            self.levels[at] = total

    cdef vec compare(self, Py_ssize_t row) noexcept nogil:
        cdef const int* codes = &self.rows.codes[self.rows.offsets[row]]
        cdef Py_ssize_t at, count = self.rows.offsets[row + 1] - self.rows.offsets[row]
        cdef const vec* profile = self.levels
        cdef vec[4] sums
        cdef int part
        for part in range(4):
            sums[part] = splat(0)
        for at in range(count // 4):
            for part in range(4):
                sums[part] += profile[codes[4 * at + part]]
        for at in range(count - count % 4, count):
            sums[0] += profile[codes[at]]
        return (sums[0] + sums[1]) + (sums[2] + sums[3])


cdef void blank(
    const vec* source, vec* target, Py_ssize_t size, Py_ssize_t stride, int symbols
) noexcept nogil:
    cdef Py_ssize_t outer, at
    cdef int symbol
    cdef vec total
    for outer in range(size // (stride * symbols)):
        for at in range(outer * stride * symbols, outer * stride * symbols + stride):
            total = source[at]
            for symbol in range(1, symbols):
                total += source[at + symbol * stride]
            for symbol in range(symbols):
                target[at + symbol * stride] += total


def block(
    rows, columns, int length, int symbols, factors, bint triangle, double[:, ::1] out,
    bytearray stop,
):
    """Fill in every pair, or the lower triangle."""
    cdef Profile profile = Profile(rows, columns, length, symbols, factors)
    cdef const unsigned char* flag = stop
    cdef Py_ssize_t group, first, row
    cdef int lanes, index
    cdef vec values
    with nogil:
        for group in range((out.shape[1] + LANES - 1) // LANES):
            first = group * LANES
            lanes = min(<Py_ssize_t>LANES, out.shape[1] - first)
            if stopped(flag):
                break
            profile.load(first, lanes, flag)
            for row in range(first if triangle else 0, out.shape[0]):
                if stopped(flag):
                    break
                values = profile.compare(row)
                for index in range(lanes):
                    out[row, first + index] = lane(values, index)


def diagonal(rows, columns, int length, int symbols, factors, double[::1] out, bytearray stop):
    cdef Profile profile = Profile(rows, columns, length, symbols, factors)
    cdef const unsigned char* flag = stop
    cdef Py_ssize_t item
    with nogil:
        for item in range(out.shape[0]):
            if stopped(flag):
                break
            if item % LANES == 0:
                profile.load(item, min(<Py_ssize_t>LANES, out.shape[0] - item), flag)
            out[item] = lane(profile.compare(item), item % LANES)
