"""The result of ``structkern evaluate``, as JSON's values and as lines of text."""

import math
from collections.abc import Iterator
from typing import Any

from ..kernels._spelling import format_kernel
from ..learn._evaluation import Evaluation
from ._notes import printable

_SCORES = ("accuracy", "auc", "r2", "spearman")
_WIDEST_CONFUSION = 20  # classes


def summary(evaluation: Evaluation) -> dict[str, Any]:
    def settings(choice: Any) -> dict[str, Any]:
        C = choice.C if math.isfinite(choice.C) else "inf"
        return {"kernel": format_kernel(choice.kernel), "C": C}

    task = evaluation.task
    result: dict[str, Any] = evaluation.scores() | settings(evaluation)
    result |= {"kind": task.data.kind, "n_train": len(task.data)}
    if evaluation.data is task.data:
        result |= {"folds": len(evaluation.folds)}
    else:
        result |= {"n_test": len(evaluation.data)}
    result |= {"flags": task.flags(evaluation.kernel, evaluation.C)}
    result |= {"epsilon": task.template.epsilon} if task.is_regression else evaluation.per_class()
    result["candidates"] = [
        settings(tried) | {"score": None if math.isnan(tried.score) else tried.score}
        for tried in evaluation.candidates
    ]
    return result


def summary_lines(result: dict[str, Any]) -> Iterator[str]:
    for key in _SCORES:
        if key in result:
            yield f"{key:9} {share(result[key])}"
    if "baseline" in result:
        yield f"baseline  {share(result['baseline'])} (always {result['majority']!r})"
    for key in "kernel", "C", "epsilon", "kind", "n_train", "n_test", "folds":
        if key in result:
            yield f"{key:9} {result[key]}"
    if result["candidates"]:
        yield f"flags     {result['flags']}"
    if "classes" not in result:
        return

    names = [printable(entry["label"]) for entry in result["classes"]]
    rows = [
        [name, share(entry["precision"]), share(entry["recall"]), entry["items"]]
        for name, entry in zip(names, result["classes"], strict=True)
    ]
    yield from _aligned([["class", "precision", "recall", "items"], *rows])
    if len(names) > _WIDEST_CONFUSION:
        yield "\nThe confusion matrix is too wide to show; --json has it."
    else:
        rows = [[name, *counts] for name, counts in zip(names, result["confusion"], strict=True)]
        yield from _aligned([["true \\ predicted", *names], *rows])


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _aligned(rows: list[list[Any]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    yield ""
    for first, *rest in rows:
        cells = (f"{cell:>{width}}" for cell, width in zip(rest, widths[1:], strict=True))
        yield "  ".join([first.ljust(widths[0]), *cells])
