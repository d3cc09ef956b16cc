"""``structkern evaluate``."""

import json
import math
from pathlib import Path
from typing import Any

import click

from .._errors import KernelOverflowError
from ._notes import note

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_KINDS = ("dna", "protein", "text", "words", "set", "tree")


def _at_most_once(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(values) > 1:
        raise click.BadParameter("give it only once")
    return values[0] if values else None


@click.command()
@click.argument("data", nargs=-1, required=True, type=_FILE)
@click.option("--test", multiple=True, type=_FILE, help="Score on this file. May be repeated.")
@click.option(
    "--kind",
    type=click.Choice(_KINDS, case_sensitive=False),
    help="What the items are. All but words and set are recognised without it.",
)
@click.option(
    "--kernel",
    "spec",
    metavar="NAME[:KEY=VALUE,...]",
    multiple=True,
    callback=_at_most_once,
    help="For strings: all-subsequence (the default), gap-weighted, spectrum, mismatch, "
    "gapped-kmer, weighted-degree. For trees: all-subtree (the default), complete-subtree, "
    "partial-tree. For sets: all-subset.",
)
@click.option(
    "-C",
    "C",
    type=click.FloatRange(0, min_open=True),
    multiple=True,
    default=[1.0],
    callback=_at_most_once,
    help="The price of an item inside the margin: 1 by default, inf for a hard margin.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def evaluate(
    data: tuple[Path, ...],
    test: tuple[Path, ...],
    kind: str | None,
    spec: str | None,
    C: float,
    as_json: bool,
) -> None:
    """Train a classifier on label<TAB>item files, and score it.

    The score comes from the --test files or, without any, from 5-fold cross-validation.

    \b
    Examples:
      structkern evaluate messages.tsv
      structkern evaluate train.tsv --test test.tsv --kernel all-subtree:decay=0.3 -C 10
      structkern evaluate baskets.tsv --kind set --json
    """
    from ..io._kinds import KINDS, parse_items, recognise
    from ..io._table import check_labels, read_table
    from ..kernels._choice import PRACTICAL
    from ._kernel_spec import format_kernel, parse_kernel
    from ._scores import FOLDS, cross_validated, on_test_items

    family, kernel = parse_kernel(spec) if spec is not None else (None, None)
    rows = [row for path in data for row in read_table(path)]
    test_rows = [row for path in test for row in read_table(path)]
    check_labels(rows)
    if kind is None:
        kind = family if family in KINDS else recognise([row.text for row in rows])
        assert kind is not None
        note(f"note: reading the items as {kind}; --kind changes that")
    if family not in (None, KINDS[kind].family):
        suited = " or ".join(name for name in KINDS if KINDS[name].family == family)
        raise ValueError(f"{spec} does not take items of kind {kind}; use --kind {suited}")

    items, labels = parse_items(rows, kind), [row.label for row in rows]
    test_items, test_labels = parse_items(test_rows, kind), [row.label for row in test_rows]
    kernel = (kernel or PRACTICAL[KINDS[kind].family]).calibrate(items)
    try:
        if test:
            result = on_test_items(kernel, C, items, labels, test_items, test_labels)
        else:
            result = cross_validated(kernel, C, items, labels)
    except KernelOverflowError:
        raise OverflowError(
            "the kernel's values are beyond float64; drop normalize=false"
        ) from None
    result |= {"kernel": format_kernel(kernel), "C": C if math.isfinite(C) else "inf"}
    result |= {"kind": kind, "n_train": len(items)}
    result |= {"n_test": len(test_items)} if test else {"folds": FOLDS}

    if as_json:
        click.echo(json.dumps(result))
        return
    for key, value in result.items():
        click.echo(f"{key:9} {value:.4f}" if key in ("accuracy", "auc") else f"{key:9} {value}")
