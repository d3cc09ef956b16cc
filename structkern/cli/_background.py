"""``structkern background``."""

import click

from . import _flags


@click.command()
@click.argument("peaks", type=_flags.DATA)
@_flags.needed_genome
@click.option(
    "--output", "-o", required=True, type=click.Path(dir_okay=False), help="The BED file to write."
)
@click.option(
    "--seed", default=0, type=click.IntRange(0, 2**32 - 1), metavar="N", help="By default 0."
)
def background(peaks: str, genome: str, output: str, seed: int) -> None:
    """Draw a region for each peak, of the same length, GC and repeats.

    \b
    Examples:
      structkern background peaks.narrowPeak --genome hg38.fa -o background.bed
    """
    from ..genomics._background import matched_background
    from ..io import _bed
    from ..io._genome import Genome
    from ..io._source import opened
    from ._tables import table

    _flags.check_output(output, [peaks, genome], or_standard=True)
    letters = Genome(genome)
    with opened(peaks, None) as source:
        regions = [region for _, region, _ in _bed.regions(source, letters)]
    with table(output, None) as write:
        write(matched_background(regions, letters, seed))
