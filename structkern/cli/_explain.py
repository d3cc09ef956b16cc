"""``structkern explain``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..io._options import Options
from . import _flags
from ._notes import note

if TYPE_CHECKING:
    from ..explanation._explain import Explanation

_MOST_ON_A_PAGE = 200  # items


@click.command()
@_flags.model_and_data
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write here, not to standard output. A name that ends in .html gives a page.",
)
@click.option("--target", metavar="LABEL", help="The class to explain. By default the predicted.")
@_flags.jobs
@_flags.reading
def explain(
    model: str,
    data: tuple[str, ...],
    output: str | None,
    target: str | None,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Score each symbol, node or element of the items.

    A part's score is what the decision loses when that part matches nothing.

    \b
    Examples:
      structkern explain model.skm new.fa --target bound -o page.html
      structkern explain model.skm questions.mrg > scores.tsv
    """
    from ._models import classes_by_name, listed_classes, load_machine
    from ._tables import table

    _flags.check_output(output, [model, *data], or_standard=True)
    machine = load_machine(model, jobs, "cpu")
    classes = classes_by_name(machine)
    if target is not None and target not in classes:
        has = listed_classes(classes)
        raise ValueError(f"--target names a class, and this model has {has}")
    explained = _explained(
        machine, data, Options(**reading), None if target is None else classes[target]
    )

    if output is not None and Path(output).suffix.lower() in (".html", ".htm"):
        _write_page(output, explained)
        return
    with table(output, ["id", "target", "position", "part", "score"]) as write:
        for id, found in explained:
            parts = [str(getattr(part, "label", part)) for part in found.parts]
            toward = "" if found.target is None else str(found.target)
            scored = enumerate(zip(parts, found.scores.tolist(), strict=True), 1)
            write([id, toward, position, part, score] for position, (part, score) in scored)


def _explained(
    machine: Any, paths: tuple[str, ...], options: Options, target: Any
) -> "Iterator[tuple[str, Explanation]]":
    from ..explanation._explain import explain
    from ._inputs import batches_for, items_of

    for batch in batches_for(machine, paths, options):
        for id, item in zip(batch.ids, items_of(batch).chunks(1), strict=True):
            yield id, explain(machine, item, target)


def _write_page(output: str, explained: "Iterator[tuple[str, Explanation]]") -> None:
    from .._atomic import replacing
    from ..pages._html import MOST_BYTES, page, text

    sections: list[str] = []
    room = MOST_BYTES
    for id, found in explained:
        said = f"{found.prediction:.7g}" if found.target is None else text(found.prediction)
        section = f"<h3>{text(id)} <small>predicted as {said}</small></h3>{found._repr_html_()}"
        room -= len(section.encode())
        if room < 0 or len(sections) == _MOST_ON_A_PAGE:
            limit = (
                f"the page is full after the first {len(sections)} items; a table holds them all"
            )
            note(f"note: {limit}")
            sections.insert(0, f"<p><b>{limit.capitalize()}.</b></p>")
            break
        sections.append(section)
    lead = "<p>A part's score is what the decision loses without it. Point at one to see it.</p>"
    with replacing(output) as file:
        file.write(page("structkern explanations", [lead, *sections]))
