"""The explicit features of the gap-weighted kernel: one per sequence u of 1 to `levels` symbols.

P[u] weighs the occurrences of u so far by decay^(this position - their first + 1). At a symbol c:

    new[u c] = decay P[u]          feature[u c] += new[u c]          P = decay P + new
"""

import numpy as np

from structkern._native.lanes cimport stopped


def fill(strings, int symbols, int levels, double decay, double[:, ::1] out, bytearray stop):
    """Add each string's features, by length, to its row. A narrow row gets the longest alone."""
    cdef const int[::1] text = strings.values
    cdef const Py_ssize_t[::1] offsets = strings.offsets
    # Sequences of length l start at starts[l]; within it, their last symbol counts the most.
    cdef Py_ssize_t[::1] starts = np.cumsum([0] + [int(symbols) ** n for n in range(levels + 1)])
    cdef double[::1] open_buffer = np.empty(starts[levels])
    cdef double* pending = &open_buffer[0]
    cdef const unsigned char* flag = stop
    cdef Py_ssize_t item, at, u, size, target, skipped = starts[levels + 1] - out.shape[1]
    cdef const double* shorter
    cdef double* features
    cdef int level
    with nogil:
        for item in range(out.shape[0]):
            pending[0] = 1
            for u in range(1, starts[levels]):
                pending[u] = 0
            for at in range(offsets[item], offsets[item + 1]):
                if stopped(flag):
                    break
                for level in range(levels, 0, -1):
                    shorter, size = pending + starts[level - 1], starts[level] - starts[level - 1]
                    target = starts[level] + text[at] * size
                    if target >= skipped:
                        features = &out[item, target - skipped]
                        for u in range(size):
                            features[u] += decay * shorter[u]
                    if level < levels:
                        for u in range(starts[level], starts[level + 1]):
                            pending[u] *= decay
                        for u in range(size):
                            pending[target + u] += decay * shorter[u]
