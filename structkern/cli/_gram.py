"""``structkern gram``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..io._options import Options
from . import _flags
from ._notes import note

if TYPE_CHECKING:
    from ..io._read import Dataset
    from ..kernels._base import Kernel

_SUFFIXES = (".npy", ".tsv", ".libsvm")


@click.command()
@click.argument("data", type=_flags.DATA)
@click.argument("other", required=False, type=_flags.DATA)
@click.option(
    "--output", "-o", required=True, type=click.Path(), help=f"A {' or '.join(_SUFFIXES)} file."
)
@_flags.kernels
@_flags.regression
@click.option("--dtype", type=click.Choice(["float64", "float32"]), default="float64")
@_flags.jobs
@_flags.reading
@_flags.label_file
def gram(
    data: str,
    other: str | None,
    output: str,
    specs: tuple[str, ...],
    regression: bool,
    dtype: str,
    jobs: int | None,
    label_file: str | None,
    **reading: Any,
) -> None:
    """Write the Gram matrix of DATA.

    With OTHER, DATA gives the rows and OTHER the columns. The kernel is set on the columns' items,
    so a training and a test matrix agree.

    \b
    Examples:
      structkern gram proteins.fa --kernel spectrum:k=3 -o gram.npy
      structkern gram train.tsv -o train.libsvm
      structkern gram test.tsv train.tsv -o test.libsvm
    """
    from ..io._matrices import write_libsvm, write_tsv
    from ._inputs import how_read, items_of, like_training, read_data
    from ._kernel_spec import format_kernel
    from ._task import read_for_kernels

    suffix = Path(output).suffix.lower()
    if suffix not in _SUFFIXES:
        raise ValueError(f"the name of the output must end in {' or '.join(_SUFFIXES)}")
    _flags.check_output(output, [data, other, label_file])
    options = Options(**reading, needs_labels=suffix == ".libsvm" or len(specs) != 1)
    columns, kernels = read_for_kernels([other or data], specs, options, label_file)
    rows = columns
    if other is not None:
        options = like_training(options, how_read(columns, options))
        rows = read_data([data], options, label_file, by_name=False)
    kernel = _chosen(columns, kernels, regression, options.decimal, jobs)
    note(f"note: the kernel is --kernel {format_kernel(kernel)}")

    sides = [items_of(rows)] if other is None else [items_of(rows), items_of(columns)]
    matrix = kernel(*sides, n_jobs=jobs, dtype=dtype)
    if suffix == ".npy":
        import numpy as np

        from ..io._atomic import replacing

        with replacing(output) as file:
            np.save(file, matrix)
    elif suffix == ".tsv":
        write_tsv(output, matrix)
    else:
        write_libsvm(output, matrix, rows.labels, columns.labels)


def _chosen(
    data: "Dataset",
    kernels: "list[Kernel]",
    regression: bool,
    decimal: str | None,
    jobs: int | None,
) -> "Kernel":
    from ..io._kinds import KINDS
    from ..kernels._choice import PRACTICAL
    from ._inputs import items_of, why_not_classes
    from ._task import Task

    learnable = data.labels is not None and (regression or not why_not_classes(data.labels))
    if len(kernels) > 1 or (learnable and not kernels):
        return Task.of(data, kernels, regression, decimal, jobs).fit()[0].kernel_
    kernel = kernels[0] if kernels else PRACTICAL[KINDS[data.kind].family]
    return kernel.calibrate(items_of(data), n_jobs=jobs)
