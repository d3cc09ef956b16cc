"""Kernels that users define."""
