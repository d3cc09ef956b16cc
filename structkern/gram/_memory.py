"""Refuses a matrix that will not fit, before any work is spent on it."""

import errno
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import DTypeLike

_NOT_WORTH_ASKING = 2**25
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_bytes() -> int:
    available = psutil.virtual_memory().available
    for path in _CONTAINER_LIMITS:  # psutil reports the host's memory, even in a container
        with suppress(OSError, ValueError):
            limit = int(Path(path).read_text())
            available = min(available, limit - psutil.Process().memory_info().rss)
    return available


def require_room(
    rows: int, columns: int, dtype: DTypeLike, advice: str = 'write it to disk with out="gram.npy"'
) -> None:
    needed = rows * columns * np.dtype(dtype).itemsize
    if needed > _NOT_WORTH_ASKING and needed > (available := available_bytes()):
        raise MemoryError(
            f"a {rows:,} × {columns:,} matrix of {np.dtype(dtype)} takes {needed / 1e9:,.1f} GB, "
            f"and {available / 1e9:,.1f} GB is free; {advice}"
        )


def require_disk_space(path: str, needed: int) -> None:
    if needed > (free := shutil.disk_usage(Path(path).resolve().parent).free):
        raise OSError(
            errno.ENOSPC,
            f"No space: the matrix takes {needed / 1e9:,.2f} GB, and {free / 1e9:,.2f} GB is free",
            path,
        )
