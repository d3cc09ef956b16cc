r"""Bracketed text, such as ``(NP (D a) (N cat))``, to and from the flat form of a tree.

A backslash escapes a parenthesis, ASCII white space or itself, and ``\0`` is the empty label.
Any other backslash is literal, because treebanks write ``1\/2``.
"""

import re

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ

cdef object ESCAPED = re.compile(r"\\([()\\\s])", re.ASCII)
cdef object NEEDS_ESCAPE = re.compile(r"[()\s]|\\(?=[()\\\s]|\Z)|\A\\(?=0\Z)", re.ASCII)


cdef inline bint is_space(Py_UCS4 c) noexcept:
    return c in " \t\n\r\f\v"


cdef inline bint ends_label(Py_UCS4 c) noexcept:
    return c in "()" or is_space(c)


@cython.final
cdef class Scanner:
    cdef str text
    cdef void* characters
    cdef int kind
    cdef Py_ssize_t at, end

    cdef inline Py_UCS4 here(self) noexcept:
        return PyUnicode_READ(self.kind, self.characters, self.at)

    cdef inline Py_UCS4 peek(self) noexcept:
        """The next character that is not white space, or a space at the end of the text."""
        while self.at < self.end:
            if not is_space(self.here()):
                return self.here()
            self.at += 1
        return " "

    cdef str label(self):
        cdef Py_ssize_t start = self.at
        cdef bint escaped = False
        if ends_label(self.peek()):
            self.fail("a label")
        while self.at < self.end and not ends_label(self.here()):
            if self.here() == "\\":
                escaped = True
                self.at += 1
            self.at += 1
        self.at = min(self.at, self.end)
        label = self.text[start:self.at]
        if not escaped:
            return label
        return "" if label == "\\0" else ESCAPED.sub(r"\1", label)

    cdef int expect(self, Py_UCS4 bracket, str expected) except -1:
        if self.peek() != bracket:
            self.fail(expected)
        self.at += 1
        self.peek()
        return 0

    cdef int fail(self, str expected) except -1:
        found = repr(self.text[self.at:self.at + 20]) if self.at < self.end else "the end"
        raise ValueError(
            f"not a bracketed tree: expected {expected} at character {self.at + 1}, found {found}"
        )


def parse(text, Py_ssize_t most_nodes=-1):
    """The labels and arities of the one tree in ``text``; stops early past ``most_nodes``."""
    cdef Scanner scanner = Scanner.__new__(Scanner)
    scanner.text, scanner.end = str(text), len(str(text))
    scanner.characters, scanner.kind = PyUnicode_DATA(scanner.text), PyUnicode_KIND(scanner.text)
    scanner.expect("(", "'('")
    cdef bint wrapped = scanner.peek() == "("
    if wrapped:
        scanner.expect("(", "'('")

    cdef list labels = [scanner.label()], arities = [0], open_nodes = [0]
    cdef Py_UCS4 c
    cdef Py_ssize_t parent
    while open_nodes:
        c = scanner.peek()
        if c in ") ":
            scanner.expect(")", "')'")
            open_nodes.pop()
            continue
        parent = open_nodes[len(open_nodes) - 1]
        arities[parent] += 1
        if c == "(":
            scanner.expect("(", "'('")
            open_nodes.append(len(labels))
        labels.append(scanner.label())
        arities.append(0)
        if 0 <= most_nodes < len(labels):
            return labels, arities
        if len(labels) % 65536 == 0:
            PyErr_CheckSignals()

    if wrapped:
        scanner.expect(")", "')', since an unlabelled bracket holds one tree,")
    if scanner.peek() != " ":
        scanner.fail("nothing after the tree")
    return labels, arities


def tree_ends(str line not None, Py_ssize_t depth):
    """Where trees end in a line that begins ``depth`` brackets deep, and the depth after it."""
    cdef list ends = []
    cdef Py_ssize_t at = 0
    cdef Py_UCS4 c
    while at < len(line):
        c = line[at]
        at += 2 if c == "\\" else 1
        if c == "(":
            depth += 1
        elif c == ")":
            depth = max(depth - 1, 0)
            if depth == 0:
                ends.append(at)
    return ends, depth


def write(list labels, list arities):
    cdef list parts = [], unwritten = []  # per open node, how many children are still to come
    for label, arity in zip(labels, arities):
        label = NEEDS_ESCAPE.sub(r"\\\g<0>", label) or "\\0"
        if unwritten:
            parts.append(" ")
            unwritten.append(unwritten.pop() - 1)
        if arity or not unwritten:
            parts.append("(")
            unwritten.append(arity)
        parts.append(label)
        while unwritten and unwritten[len(unwritten) - 1] == 0:
            parts.append(")")
            unwritten.pop()
        PyErr_CheckSignals()
    return "".join(parts)
