"""The public names, which ``__init__.pyi`` lists. One line there registers a kernel.

Nothing is imported here: scikit-learn takes a second to load, and ``structkern --help`` needs none.
"""

import ast
import re
from importlib import import_module
from importlib.resources import files
from typing import Any

FAMILIES = ("string", "tree", "set", "vector")

_STUB = ast.parse((files("structkern") / "__init__.pyi").read_text("utf-8"))
HOMES = {
    alias.name: line.module
    for line in _STUB.body
    if isinstance(line, ast.ImportFrom) and line.module
    for alias in line.names
}


def public(name: str) -> Any:
    return getattr(import_module(f"structkern.{HOMES[name]}"), name)


def is_public(kind: type) -> bool:
    """Whether this class is one of ours, and no subclass or namesake."""
    return kind.__name__ in HOMES and kind is public(kind.__name__)


def kernels_of(family: str) -> dict[str, str]:
    """From each one's name on the command line to that of its class."""
    return {
        re.sub("(?<=[a-z])(?=[A-Z])", "-", name.removesuffix("Kernel")).lower(): name
        for name, home in HOMES.items()
        if home.startswith(f"kernels.{family}s.") and name.endswith("Kernel")
    }
