"""The GPU back end: a `Batch` like any other, so the Gram assembly knows nothing of it.

One GPU thread computes one pair. ``tile.cu`` deals out the pairs, and each other source gives the
value of one. They use no shared memory and no warp operations, so the tests also build them for the
host. A pair that a source cannot do exactly comes back as NaN or infinity, and the CPU redoes it.
"""
