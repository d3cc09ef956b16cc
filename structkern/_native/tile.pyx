"""The passes over a finished tile or matrix: normalising, storing, and checking symmetry."""

from cython cimport floating
from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport INFINITY, fabs

from structkern._native.lanes cimport *

cdef enum:
    LINE = 8  # doubles in a cache line


def normalize(
    double[:, ::1] values, const double[::1] row_scales, const double[::1] column_scales,
    double near_one,
):
    """Scale in place. Results within `near_one` of 1 become 1."""
    cdef Py_ssize_t row, column
    cdef double value, scale
    with nogil:
        for row in range(values.shape[0]):
            scale = row_scales[row]
            for column in range(values.shape[1]):
                value = values[row, column] * (scale * column_scales[column])
                values[row, column] = 1 if fabs(value - 1) < near_one else value


def store(const double[:, ::1] values, floating[:, :] out, bint triangle):
    """Copy all values, or the lower triangle. Returns how many do not fit the type of `out`."""
    cdef double largest = DBL_MAX if floating is double else FLT_MAX
    cdef Py_ssize_t row, column, overflows = 0
    cdef floating* target
    with nogil:
        for row in range(values.shape[0]):
            target = &out[row, 0]
            for column in range(row + 1 if triangle else values.shape[1]):
                overflows += not fabs(values[row, column]) <= largest
                target[column] = <floating>values[row, column]
    return overflows


def store_transposed(const double[:, ::1] values, floating[:, :] out, bint triangle):
    """Copy all values, or the lower triangle, into the mirror image of their places."""
    cdef Py_ssize_t band, first, column, row, end
    cdef floating* target
    with nogil:
        for band in range((values.shape[0] + 127) // 128):
            first, end = band * 128, min(band * 128 + 128, values.shape[0])
            for column in range(end if triangle else values.shape[1]):
                target = &out[column, 0]
                for row in range(max(first, column) if triangle else first, end):
                    target[row] = <floating>values[row, column]


def asymmetry(const double[:, ::1] matrix, Py_ssize_t first, Py_ssize_t end):
    """The largest |K[i, j] - K[j, i]| and the largest |K[i, j]|, for first <= i < end and j < end.

    The first is infinite if any of these entries is not finite.
    """
    cdef Py_ssize_t block, row, column, left, right
    cdef double gap = 0, size = 0, poison = 0, value, difference
    with nogil:
        for block in range((end + 63) // 64):
            left, right = block * 64, min(block * 64 + 64, end)
            for row in range(first, end):
                for column in range(left, right):
                    value = matrix[row, column]
                    difference = fabs(value - matrix[column, row])
                    if not difference <= gap:
                        gap = difference if difference < INFINITY else INFINITY
                    if fabs(value) > size:
                        size = fabs(value)
    return gap, size
