"""The kernels: each holds its parameters, and turns items into a `Batch`."""
