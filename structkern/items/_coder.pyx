"""Numbers tokens 0, 1, ... in the order in which they first appear."""

import array

cimport cython
from cpython cimport array
from cpython.dict cimport PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject


@cython.final
cdef class Coder:
    """Collects the codes of one item after another."""

    cdef readonly dict vocabulary
    cdef array.array last_holder  # per code, the last item that held it
    cdef readonly array.array codes
    cdef readonly list lengths

    def __cinit__(self):
        self.vocabulary, self.codes, self.lengths = {}, array.array("i"), []
        self.last_holder = array.array("i")

    cpdef int code(self, token) except -1:
        cdef PyObject* known = PyDict_GetItemWithError(self.vocabulary, token)
        if known != NULL:
            return <object>known
        if token != token:
            raise ValueError("it holds NaN, which equals nothing, not even itself")
        self.last_holder.append(-1)
        self.vocabulary[token] = len(self.vocabulary)
        return len(self.vocabulary) - 1

    def add(self, tokens, bint distinct=False):
        """Append one item. With `distinct`, a token that it repeats counts once."""
        cdef tuple listed = tuple(tokens)  # brings the tokens into the cache all at once
        cdef Py_ssize_t at, start = len(self.codes), end = start
        cdef int code, item = len(self.lengths)
        array.resize_smart(self.codes, start + len(listed))
        for at in range(len(listed)):
            code = self.code(listed[at])
            if not distinct or self.last_holder.data.as_ints[code] != item:
                self.last_holder.data.as_ints[code] = item
                self.codes.data.as_ints[end] = code
                end += 1
            if at % 65536 == 65535:
                PyErr_CheckSignals()
        array.resize_smart(self.codes, end)
        self.lengths.append(end - start)
