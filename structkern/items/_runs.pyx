"""Gathers runs of bytes."""

from libc.string cimport memcpy


def gather(
    const unsigned char[::1] source, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] bounds,
    unsigned char[::1] out,
):
    """Fill each out[bounds[i]:bounds[i + 1]] from source[starts[i]:]."""
    cdef Py_ssize_t run
    with nogil:
        for run in range(starts.shape[0]):
            memcpy(&out[bounds[run]], &source[starts[run]], bounds[run + 1] - bounds[run])
