"""``structkern fit``."""

from typing import Any

import click

from . import _flags


@click.command()
@click.argument("data", nargs=-1, required=True, type=_flags.DATA)
@click.option(
    "--output", "-o", required=True, type=click.Path(dir_okay=False), help="The model file."
)
@_flags.training
@_flags.reading
@_flags.label_file
def fit(data: tuple[str, ...], output: str, **flags: Any) -> None:
    """Train a model, and save it.

    \b
    Examples:
      structkern fit bound.fa unbound.fa --positive bound -o model.skm
      structkern fit peaks.narrowPeak --genome hg38.fa --background --kernel gkm -C 1 -o model.skm
      structkern fit questions.conllu --label topic -o model.skm
      structkern fit reads.fastq.gz --label-file labels.csv --kernel spectrum:k=6 -C 1 -o model.skm
    """
    import numpy as np

    from ..kernels._spelling import flags as spelled
    from ..store._file import save
    from ._inputs import how_read
    from ._task import Task

    _flags.check_output(output, [*data, flags["label_file"], flags["genome"]])
    task = Task.read(data, **flags)
    model, tried = task.fit()
    model.reading_ = how_read(task.data, task.options)
    if task.positive is not None:
        model.positive_ = task.positive
    save(model.set_params(n_jobs=None, device="cpu"), output)
    click.echo(f"flags    {spelled(model.kernel_, model.C)}")
    if tried:
        best = np.nanmax([candidate.score for candidate in tried])
        click.echo(
            f"chosen   from {len(tried)} candidates, at a cross-validated {task.score_name} of "
            f"{best:.4f}; the best of several flatters, so use evaluate for a fair score"
        )
    click.echo(f"saved    {len(model.support_):,} support vectors of {len(task.data):,} items")
