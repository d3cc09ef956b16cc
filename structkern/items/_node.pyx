"""The storage of a tree, and its flat form: labels and numbers of children, in pre-order."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals

# Shared subtrees can make a tree exponentially large, so its size saturates.
cdef long long HUGE = 1LL << 61


@cython.trashcan(True)  # frees a deep tree without recursion
cdef class Node:
    cdef readonly str label
    cdef readonly tuple children
    cdef readonly long long size
    cdef size_t digest

    cdef int fill(self, str label, tuple children) except -1:
        cdef Node child
        self.label = label
        self.children = children
        self.size = 1
        self.digest = <size_t>hash(label)
        for child in children:
            self.size = min(self.size + child.size, HUGE)
            self.digest = (self.digest ^ self.digest >> 29) * 0x9E3779B97F4A7C15ULL + child.digest
        return 0

    def __hash__(self):
        return <Py_hash_t>(self.digest >> 1)

    def __eq__(self, other):
        if not isinstance(other, Node):
            return NotImplemented
        cdef Node a, b
        cdef list ours = [self], theirs = [other]
        while ours:
            a, b = ours.pop(), theirs.pop()
            if a is b:
                continue
            if a.digest != b.digest or a.label != b.label or len(a.children) != len(b.children):
                return False
            ours.extend(a.children)
            theirs.extend(b.children)
            PyErr_CheckSignals()
        return True


def join(cls, str label not None, tuple children not None):
    """A new node of class ``cls``."""
    cdef Node node = Node.__new__(cls)
    node.fill(label, children)
    return node


def flatten(Node root not None):
    cdef list labels = [], arities = [], pending = [root]
    cdef Node node
    while pending:
        node = pending.pop()
        labels.append(node.label)
        arities.append(len(node.children))
        for child in reversed(node.children):
            pending.append(child)
        PyErr_CheckSignals()
    return labels, arities


def unflatten(cls, list labels not None, list arities not None):
    cdef list finished = []
    cdef Node node
    cdef Py_ssize_t position
    for label, arity in zip(reversed(labels), reversed(arities), strict=True):
        node = Node.__new__(cls)
        node.fill(label, tuple([finished.pop() for position in range(arity)]))
        finished.append(node)
        PyErr_CheckSignals()
    root, = finished
    return root
