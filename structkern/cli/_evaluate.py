"""``structkern evaluate``."""

import json
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ..io._options import Options
from . import _flags
from ._notes import printable

if TYPE_CHECKING:
    from ._evaluation import Evaluation

_READING = ("kind", "format", "label", "column", "encoding", "header", "decimal")
_SCORES = ("accuracy", "auc", "r2", "spearman")
_WIDEST_CONFUSION = 20  # classes


@click.command()
@click.argument("data", nargs=-1, required=True, type=_flags.DATA)
@click.option(
    "--test", multiple=True, type=_flags.DATA, help="Score on this file. May be repeated."
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@_flags.training
@_flags.reading
@_flags.label_file
def evaluate(data: tuple[str, ...], test: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Say how well a model would do.

    The score comes from the --test files or, without any, from nested 5-fold cross-validation.

    \b
    Examples:
      structkern evaluate bound.fa unbound.fa
      structkern evaluate train.fasta --test test.fasta --label header
      structkern evaluate trees.tsv --kernel all-subtree:decay=0.3 -C 1 -C 10 --json
      structkern evaluate variants.xlsx --regression --label fitness
    """
    from ._evaluation import cross_validated, on_test_items
    from ._inputs import how_read, like_training, read_data, targets_of
    from ._task import Task

    task = Task.read(data, **flags)
    if test:
        options = Options(**{name: flags[name] for name in _READING})
        options = like_training(options, how_read(task.data, options))
        held_out = read_data(test, options, flags["label_file"], task.data._labelled_by_name)
        if flags["label_file"] and held_out._numbered and task.data._numbered:
            raise ValueError("the items have no ids, so --label-file cannot tell --test from DATA")
        truth = targets_of(held_out, task.is_regression, options.decimal)
        evaluation = on_test_items(task, held_out, truth)
    else:
        evaluation = cross_validated(task)
    result = _result(evaluation)
    click.echo(json.dumps(result) if as_json else "\n".join(_lines(result)))


def _result(evaluation: "Evaluation") -> dict[str, Any]:
    from ._kernel_spec import format_kernel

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


def _lines(result: dict[str, Any]) -> Iterator[str]:
    for key in _SCORES:
        if key in result:
            yield f"{key:9} {_share(result[key])}"
    if "baseline" in result:
        yield f"baseline  {_share(result['baseline'])} (always {result['majority']!r})"
    for key in "kernel", "C", "epsilon", "kind", "n_train", "n_test", "folds":
        if key in result:
            yield f"{key:9} {result[key]}"
    if result["candidates"]:
        yield f"flags     {result['flags']}"
    if "classes" not in result:
        return

    names = [printable(entry["label"]) for entry in result["classes"]]
    rows = [
        [name, _share(entry["precision"]), _share(entry["recall"]), entry["items"]]
        for name, entry in zip(names, result["classes"], strict=True)
    ]
    yield from _aligned([["class", "precision", "recall", "items"], *rows])
    if len(names) > _WIDEST_CONFUSION:
        yield "\nThe confusion matrix is too wide to show; --json has it."
    else:
        rows = [[name, *counts] for name, counts in zip(names, result["confusion"], strict=True)]
        yield from _aligned([["true \\ predicted", *names], *rows])


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _aligned(rows: list[list[Any]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    yield ""
    for first, *rest in rows:
        cells = (f"{cell:>{width}}" for cell, width in zip(rest, widths[1:], strict=True))
        yield "  ".join([first.ljust(widths[0]), *cells])
