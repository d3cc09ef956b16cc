"""Exact explanations: what a model's decision loses when each part of an item matches nothing.

`_terms` turns a model's kernel into plain kernels, each with a weight per support vector. For each
plain kernel, a function of `_strings`, `_trees` or `_sets` then gives, for every part p at once,

    Σ over support vectors z of weight(z) · [k(x, z) − k(x with p masked, z)].
"""
