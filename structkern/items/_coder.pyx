"""Numbers tokens 0, 1, ... in the order in which they first appear."""

import array

cimport cython
from cpython cimport array
from cpython.dict cimport PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_1BYTE_KIND, PyUnicode_KIND


@cython.final
cdef class Coder:
    """Collects the codes of one item after another.

    The tokens of `known` keep their codes, and it is never changed. `vocabulary` has the others.
    """

    cdef readonly dict vocabulary, known
    cdef readonly array.array codes
    cdef readonly list lengths
    cdef int[256] latin  # per character, its code plus one, or 0

    def __cinit__(self, Coder known=None):
        self.vocabulary, self.codes, self.lengths = {}, array.array("i"), []
        self.known = {} if known is None else known.vocabulary

    def __len__(self):
        return len(self.known) + len(self.vocabulary)

    def tokens(self):
        """All of them, in the order of their codes."""
        return [*self.known, *self.vocabulary]

    cpdef int code(self, token) except -1:
        cdef PyObject* found = NULL
        if self.known:
            found = PyDict_GetItemWithError(self.known, token)
        if found == NULL:
            found = PyDict_GetItemWithError(self.vocabulary, token)
        if found != NULL:
            return <object>found
        if token != token:
            raise ValueError("it holds NaN, which equals nothing, not even itself")
        self.vocabulary[token] = len(self)
        return len(self) - 1

    cpdef add(self, tokens):
        """Append one item."""
        cdef Py_ssize_t at, start = len(self.codes), count = len(tokens)
        array.resize_smart(self.codes, start + count)
        cdef int* codes = self.codes.data.as_ints + start
        cdef const unsigned char* characters
        cdef tuple listed
        if type(tokens) is str and PyUnicode_KIND(tokens) == PyUnicode_1BYTE_KIND:
            characters = PyUnicode_1BYTE_DATA(tokens)
            for at in range(count):
                if self.latin[characters[at]] == 0:
                    self.latin[characters[at]] = self.code(chr(characters[at])) + 1
                codes[at] = self.latin[characters[at]] - 1
        else:
            listed = tuple(tokens)  # brings the tokens into the cache all at once
            if len(listed) != count:
                raise ValueError("its length is not the number of its parts")
            for at in range(count):
                codes[at] = self.code(listed[at])
                if at % 65536 == 65535:
                    PyErr_CheckSignals()
        self.lengths.append(count)

    def add_texts(self, list items, Py_ssize_t longest):
        """Append them all, if each is a plain `str` of at most this length. Returns whether."""
        for item in items:
            if type(item) is not str or len(<str>item) > longest:
                return False
        for item in items:
            self.add(item)
            PyErr_CheckSignals()
        return True
