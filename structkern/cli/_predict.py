"""``structkern predict``."""

from typing import Any

import click

from ..io._options import Options
from . import _flags
from ._notes import note


@click.command()
@_flags.model_and_data
@_flags.output
@click.option(
    "--positive",
    metavar="LABEL",
    help="Of two classes, the one with positive scores. By default the model's, or else the one "
    "that sorts last.",
)
@_flags.hardware
@_flags.reading
def predict(
    model: str,
    data: tuple[str, ...],
    output: str | None,
    positive: str | None,
    jobs: int | None,
    device: str,
    **reading: Any,
) -> None:
    """Write the id, prediction and score of each item, in order.

    A model with probabilities adds a column for each class.

    Items are read as the model's training items were, and files may be of any size.

    \b
    Examples:
      structkern predict model.skm new.fa --positive bound -o predictions.tsv
      gzip -dc reads.fastq.gz | structkern predict model.skm - | head
    """
    from ._inputs import batches_for, items_of
    from ._models import check_positive, classes_by_name, load_machine, shown
    from ._tables import table

    _flags.check_output(output, [model, *data, reading["genome"]], or_standard=True)
    machine = load_machine(model, jobs, device)
    classes = list(classes_by_name(machine))
    check_positive(positive, classes, "this model")
    if positive is None and hasattr(machine, "positive_"):
        positive = str(machine.positive_)
    several = hasattr(machine, "multilabel_")
    if len(classes) == 2 and positive is None and not several:
        note(f"note: positive scores mean {classes[1]!r}; --positive changes that")

    ways, header = [machine._predictions, machine._scores], ["id", "prediction", "score"]
    if hasattr(machine, "sigmoids_"):
        ways, header = [*ways, machine._probabilities], header + [f"p_{name}" for name in classes]
    with table(output, header) as write:
        for batch in batches_for(machine, data, Options(**reading)):
            predicted, scores, *chances = machine._reduce_each(items_of(batch), *ways)
            columns = (
                *shown(machine, predicted, scores, positive),
                *(chances and chances[0].T.tolist()),
            )
            write(zip(batch.ids, *columns, strict=True))
