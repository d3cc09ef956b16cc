"""Model files as the commands use them."""

from collections.abc import Collection, Iterable
from typing import Any

from ..genomics._model import DnaModel
from ..kernels._algebra import FieldKernel
from ..kernels._base import Kernel
from ..learn._svm import SupportVectorMachine
from ..store._file import load
from ._notes import note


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


def load_dna_model(path: str, target: str | None, jobs: int | None, command: str) -> DnaModel:
    machine = load_machine(path, jobs, "cpu")
    return DnaModel(machine, named_class(machine, target, or_positive=True), command)


def named_class(machine: Any, name: str | None, or_positive: bool = False) -> Any:
    """The label that --target names. Without one, ``or_positive`` says which class scores go to."""
    classes = classes_by_name(machine)
    if name is None and or_positive and len(classes) == 2:
        if not hasattr(machine, "positive_") and set(classes) - {"-1", "0", "1"}:
            note(f"note: positive scores mean {list(classes)[1]!r}; --target changes that")
    elif name not in classes and (name is not None or (or_positive and classes)):
        raise ValueError(f"--target names a class, and this model has {listed_classes(classes)}")
    return classes.get(name)


def classes_by_name(machine: Any) -> dict[Any, Any]:
    """A model's labels under the names that a flag gives them. A regression has none."""
    return {str(label): label for label in getattr(machine, "classes_", ())}


def check_positive(name: str | None, classes: Collection[str], owner: str) -> None:
    if name is not None and (len(classes) != 2 or name not in classes):
        raise ValueError(
            f"--positive names one of two classes, and {owner} has {listed_classes(classes)}"
        )


def listed_classes(names: Iterable[str]) -> str:
    first = list(names)[:10]
    return f"the classes {', '.join(first)}" if first else "no classes"
