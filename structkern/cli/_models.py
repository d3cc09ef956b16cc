"""Model files as the commands use them."""

from collections.abc import Iterable
from typing import Any

from ..kernels._algebra import FieldKernel
from ..kernels._base import Kernel
from ..learn._svm import SupportVectorMachine
from ..store._file import load


def load_machine(path: str, jobs: int | None, device: str) -> Any:
    """A classifier or regressor whose items a file can hold."""
    model = load(path)
    model = getattr(model, "best_estimator_", model)
    if not isinstance(model, SupportVectorMachine):
        raise ValueError(f"{path} holds a {type(model).__name__}, which predicts nothing")
    kernel = model.kernel_
    if not isinstance(kernel, Kernel) or any(
        isinstance(part, FieldKernel) for part in (kernel, *kernel.get_params().values())
    ):
        raise ValueError(
            f"{path} takes records or a precomputed matrix, which no file holds; use it in Python"
        )
    return model.set_params(n_jobs=jobs, device=device, progress=None)


def classes_by_name(machine: Any) -> dict[str, Any]:
    """A model's labels under the names that a flag gives them. A regression has none."""
    return {str(label): label for label in getattr(machine, "classes_", ())}


def listed_classes(names: Iterable[str]) -> str:
    first = list(names)[:10]
    return f"the classes {', '.join(first)}" if first else "no classes"
