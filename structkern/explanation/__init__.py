"""Exact explanations: what a model's decision loses when each part of an item matches nothing.

A model's kernel is a sum of plain kernels, each with a weight per support vector. The `_losses` of
each gives, for every part p at once,

    Σ over support vectors z of weight(z) · [k(x, z) − k(x with p masked, z)].
"""
