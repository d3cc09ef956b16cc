"""Numbers the features of items, and counts them. A negative number stands for no feature."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from structkern._native.numbering cimport *

cdef long long MOST_UNCOMPACTED = 1 << 16


def join(const int[::1] heads, long long head_kinds, const int[::1] tails, long long tail_kinds):
    """Number the pairs (heads[i], tails[i]). Returns the numbers, and a bound on them."""
    joined = np.full(len(heads), -1, np.int32)
    cdef int[::1] out = joined
    cdef bint compact = head_kinds * tail_kinds > MOST_UNCOMPACTED
    cdef Numbering pairs = Numbering(NULL, 0, 0)
    cdef Py_ssize_t at
    try:
        reset(&pairs)
        for at in range(min(len(heads), len(tails))):
            if heads[at] < 0 or tails[at] < 0:
                continue
            if compact:
                out[at] = number_of(&pairs, pair_key(heads[at], tails[at]))
            else:
                out[at] = heads[at] * tail_kinds + tails[at]
            if at % 65536 == 0:
                PyErr_CheckSignals()
        return joined, pairs.count if compact else head_kinds * tail_kinds
    finally:
        release(&pairs)


def tally(const int[:, :] features, const Py_ssize_t[:] starts, const Py_ssize_t[:] ends, kinds):
    """Rows of (feature, count) for each item, features[:, start:end], and the items' offsets."""
    counted = np.empty((features.shape[0] * np.subtract(ends, starts).sum(), 2), np.int32)
    offsets = np.zeros(len(starts) + 1, np.intp)
    cdef int[:, ::1] out = counted
    cdef Py_ssize_t[::1] bounds = offsets, end_of_last = np.zeros(kinds, np.intp)
    cdef Py_ssize_t item, level, at, used = 0
    cdef int feature
    for item in range(len(starts)):
        for level in range(features.shape[0]):
            for at in range(starts[item], ends[item]):
                feature = features[level, at]
                if feature < 0:
                    continue
                if end_of_last[feature] <= bounds[item]:
                    out[used, 0], out[used, 1] = feature, 0
                    used += 1
                    end_of_last[feature] = used
                out[end_of_last[feature] - 1, 1] += 1
            PyErr_CheckSignals()
        bounds[item + 1] = used
    return counted[:used], offsets
