"""Kernels as the command line spells them: ``all-subsequence:decay=0.3,normalize=false``."""

import re
import shlex
from contextlib import suppress
from typing import Any

from .._registry import FAMILIES, is_public, kernels_of, public
from ._algebra import RBFOfKernel
from ._base import Kernel
from ._similarity import Similarity

_CLASSES = {name: kind for family in FAMILIES for name, kind in kernels_of(family).items()}
_QUIET = ("shift", "root_decay")  # shown only if they are set
_NAMES = {kind: name for name, kind in _CLASSES.items()}


def parse_kernel(spec: str, similarity: Similarity | None = None) -> Kernel:
    """``similarity`` goes to a kernel that takes one, and names no other."""
    name, _, settings = spec.partition(":")
    name = name.strip().lower().replace("_", "-")
    if name not in _CLASSES:
        raise ValueError(f"there is no kernel {name!r}; choose from {', '.join(_CLASSES)}")
    kernel = public(_CLASSES[name])._usual()
    gamma: Any = None
    if "similarity" in kernel.get_params():
        kernel.set_params(similarity=similarity)
    for setting in filter(None, re.split("[,:]", settings)):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.lower().replace("-", "_")
        if equals and key == "rbf":
            gamma = _value(value)
            continue
        if not equals or key not in kernel.get_params():
            raise ValueError(
                f"cannot read {setting!r} in --kernel: {name} takes NAME=VALUE, "
                f"where NAME is one of {', '.join(kernel.get_params())}, rbf"
            )
        read = _similarity(value, similarity) if key == "similarity" else _value(value)
        kernel.set_params(**{key: read})
    return kernel if gamma is None else kernel.rbf(gamma)


def format_kernel(kernel: Any) -> str:
    """A spelling that `parse_kernel` turns back into ``kernel``, or else Python's."""
    inner = kernel.kernel if type(kernel) is RBFOfKernel else kernel
    if not is_public(type(inner)) or type(inner).__name__ not in _NAMES:
        return " ".join(str(kernel).split())
    usual = inner._usual().get_params()
    shown = [
        f"{key}={_text(value)}"
        for key, value in inner.get_params().items()
        if value != usual[key] or not (isinstance(value, bool | None) or key in _QUIET)
    ]
    shown += [] if inner is kernel else [f"rbf={kernel.gamma}"]
    return f"{_NAMES[type(inner).__name__]}:{','.join(shown)}".removesuffix(":")


def flags(kernel: Any, C: float) -> str:
    """Those that repeat a choice."""
    words = ["--kernel", format_kernel(kernel), "-C", repr(C).removesuffix(".0")]
    for value in kernel.get_params().values() if isinstance(kernel, Kernel) else ():
        if isinstance(value, Similarity) and value._kind != "matrix" and "--vectors" not in words:
            words += ["--vectors", value._source or "FILE"]
    return shlex.join(words)


def _similarity(text: str, given: Similarity | None) -> Similarity | None:
    if found := re.fullmatch(r"blosum62(?:/([\d.e-]+))?", text.lower()):
        return Similarity.blosum62(float(found[1] or 0.2))
    if text.lower() != "none" and (text.lower() != "vectors" or given is None):
        raise ValueError(f"similarity is blosum62, none or, with --vectors, vectors; not {text!r}")
    return given if text.lower() == "vectors" else None


def _text(value: object) -> str:
    if isinstance(value, Similarity):
        if value._kind != "matrix":
            return "vectors"
        return value._source.replace("(0.2)", "").replace("(", "/").rstrip(")") or "matrix()"
    if isinstance(value, tuple | list):
        return "/".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _value(text: str) -> object:
    if re.fullmatch(r"[\d.]+ */ *[\d.e+-]+", text):
        return tuple(map(_value, text.split("/")))
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "auto": "auto"}.get(text.lower(), text)
