"""The weighted degree kernel.

If the strings have matched for r positions up to here, they share the k-mers that end here for
k = 1 … r. With r capped at the degree d, those weigh r (2d + 1 - r) / (d (d + 1)) together.
"""

import numpy as np

cimport cython

from structkern._native.lanes cimport LANES, stopped
from structkern._native.scratch cimport zeros

include "strings.pxi"

ctypedef unsigned short narrow

cdef enum:
    WIDTH = 8 * LANES  # columns side by side: two vectors of 16 bits
    NARROW_MAX = 65535  # also the padding, so no symbol may reach it
    FEWEST_LANES = 4


cdef double one_pair(Text s, Text t, double degree) noexcept nogil:
    cdef double run = 0, total = 0
    cdef Py_ssize_t at
    for at in range(min(s.length, t.length)):
        run = min(run + 1, degree) * (s.symbols[at] == t.symbols[at])
        total += run * (2 * degree + 1 - run)
    return total


cdef void many_pairs(
    const int* s, Py_ssize_t length, const narrow* t, narrow degree, double* totals
) noexcept nogil:
    cdef narrow[WIDTH] runs, sums
    cdef narrow run, symbol, twice = 2 * degree + 1
    cdef Py_ssize_t start = 0, at, stretch = NARROW_MAX // (degree * (degree + 1))
    cdef int index
    for index in range(WIDTH):
        runs[index], totals[index] = 0, 0
    while start < length:  # in stretches so short that the sums cannot wrap
        for index in range(WIDTH):
            sums[index] = 0
        for at in range(start, min(start + stretch, length)):
            symbol = s[at]
            for index in range(WIDTH):
                run = min(<short>(runs[index] + 1), <short>degree)
                run &= -<narrow>(t[at * WIDTH + index] == symbol)
                runs[index] = run
                sums[index] += <narrow>(run * <narrow>(twice - run))
        for index in range(WIDTH):
            totals[index] += sums[index]
        start += stretch


def block(rows, columns, double degree, bint triangle, double[:, ::1] out, bytearray stop):
    """Fill in every pair, or the lower triangle."""
    cdef Strings s = Strings(rows), t = Strings(columns)
    largest = max(rows.values.max(initial=0), columns.values.max(initial=0))
    cdef bint fits = largest < NARROW_MAX and degree * (degree + 1) <= NARROW_MAX
    cdef list buffers = []
    cdef Py_ssize_t longest = min(s.texts[0].length, t.texts[0].length) if fits else 0
    cdef narrow* side_by_side = <narrow*>zeros(buffers, longest * WIDTH * sizeof(narrow))
    cdef const unsigned char* flag = stop
    cdef const Text* texts
    cdef double[WIDTH] totals
    cdef double divisor = degree * (degree + 1)
    cdef Py_ssize_t group, first, length, rank, at, column
    cdef int lanes, index
    cdef bint together
    with nogil:
        for group in range((t.count + WIDTH - 1) // WIDTH):
            first = group * WIDTH
            texts, lanes = t.texts + first, min(<Py_ssize_t>WIDTH, t.count - first)
            length, together = min(longest, texts[0].length), fits and lanes >= FEWEST_LANES
            for at in range(length if together and not stopped(flag) else 0):
                for index in range(lanes):
                    side_by_side[at * WIDTH + index] = (
                        texts[index].symbols[at] if at < texts[index].length else NARROW_MAX
                    )
            for rank in range(first if triangle else 0, s.count):
                if together and not stopped(flag):
                    many_pairs(
                        s.texts[rank].symbols, min(length, s.texts[rank].length),
                        side_by_side, <narrow>degree, totals,
                    )
                for index in range(lanes):
                    if not together and not stopped(flag):
                        totals[index] = one_pair(s.texts[rank], texts[index], degree)
                    column = t.positions[first + index]
                    put(out, s.positions[rank], column, triangle, totals[index] / divisor)


def diagonal(strings, double degree, double[::1] out):
    cdef Strings s = Strings(strings)
    cdef double divisor = degree * (degree + 1)
    cdef Py_ssize_t rank
    with nogil:
        for rank in range(s.count):
            out[s.positions[rank]] = one_pair(s.texts[rank], s.texts[rank], degree) / divisor
