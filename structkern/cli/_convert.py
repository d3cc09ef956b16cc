"""``structkern convert``."""

from typing import Literal

import click

from . import _flags


@click.command()
@click.argument("model", type=_flags.MODEL)
@click.option(
    "--output", "-o", required=True, type=click.Path(dir_okay=False), help="The new model file."
)
@click.option(
    "--format", required=True, type=click.Choice(["lsgkm", "structkern"], case_sensitive=False)
)
def convert(model: str, output: str, format: Literal["lsgkm", "structkern"]) -> None:
    """Write a model in LS-GKM's format, or in structkern's.

    \b
    Examples:
      structkern convert model.skm -o ours.model.txt --format lsgkm
    """
    from ..store._file import load, save

    _flags.check_output(output, [model])
    save(load(model), output, format=format)
