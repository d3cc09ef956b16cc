"""``structkern variants``."""

import click

from . import _flags


@click.command()
@click.argument("model", type=_flags.MODEL)
@click.argument("vcf", type=_flags.DATA)
@_flags.needed_genome
@click.option(
    "--flank",
    type=click.IntRange(0),
    metavar="N",
    help="Letters on either side. By default half the training sequences' length.",
)
@_flags.output
@_flags.target
@_flags.jobs
def variants(
    model: str,
    vcf: str,
    genome: str,
    flank: int | None,
    output: str | None,
    target: str | None,
    jobs: int | None,
) -> None:
    """Score each alternative allele of a VCF file against its reference.

    \b
    Examples:
      structkern variants model.skm snps.vcf.gz --genome hg38.fa -o scores.tsv
    """
    from ..genomics._variants import Variant, VariantScorer
    from ..gram._progress import Progress
    from ..io._genome import Genome
    from ._models import load_dna_model
    from ._tables import table

    _flags.check_output(output, [model, vcf, genome], or_standard=True)
    scorer = VariantScorer(load_dna_model(model, target, jobs, "variants"), Genome(genome), flank)
    columns = slice(None if scorer.window else -1)
    with (
        table(output, Variant._fields[columns], whole=True) as write,
        Progress("Variants", None) as bar,
    ):
        write([])
        for part in scorer.parts(vcf, bar.update):
            write(part if scorer.window else (row[columns] for row in part))
