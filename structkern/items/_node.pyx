"""The storage of a tree, and its flat form: labels and numbers of children, in pre-order."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void*)

# Shared subtrees can make a tree exponentially large, so its size saturates.
cdef long long HUGE = 1LL << 61
cdef tuple NO_ARGUMENTS = ()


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
    cdef list finished = []  # subtrees that wait for their parent, the leftmost last
    cdef Node node
    cdef tuple children
    cdef Py_ssize_t at, slot, arity, waiting = 0
    cdef bint has_attributes = cls.__dictoffset__ or cls.__basicsize__ > Node.__basicsize__
    if len(labels) != len(arities):
        raise ValueError("every node needs a label and a number of children")
    for at in range(len(labels) - 1, -1, -1):
        arity = arities[at]
        if not 0 <= arity <= waiting:
            raise ValueError("a node has more children than there are nodes")
        children = PyTuple_New(arity)
        for slot in range(arity):
            child = finished[waiting - 1 - slot]
            Py_INCREF(child)
            PyTuple_SET_ITEM(children, slot, child)
        node = (<PyTypeObject*>Node).tp_new(<type?>cls, <PyObject*>NO_ARGUMENTS, NULL)
        node.fill(labels[at], children)
        # Such a node is in no cycle, and the collector's passes over a treebank cost more than
        # parsing it does.
        if not has_attributes:
            PyObject_GC_UnTrack(<void*>node)
            PyObject_GC_UnTrack(<void*>children)
        waiting += 1 - arity
        if waiting > len(finished):
            finished.append(node)
        else:
            finished[waiting - 1] = node
        if at % 1024 == 1023:
            PyErr_CheckSignals()
    if waiting != 1:
        raise ValueError("the nodes do not form one tree")
    return finished[0]
