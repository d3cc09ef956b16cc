"""Tab-separated results, in which a user's text stays text."""

import csv
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from .._atomic import replacing
from ..io._numbers import is_plain_number

Rows = Iterable[Sequence[str | float]]


@contextmanager
def table(output: str | None, header: Sequence[str]) -> Iterator[Callable[[Rows], None]]:
    """A function that writes rows. If the reader of a pipe leaves, the block just ends."""
    waiting = [header]  # so that a mistake in the input leaves no output at all
    try:
        with nullcontext(sys.stdout.buffer) if output in (None, "-") else replacing(output) as file:

            def write(rows: Rows) -> None:
                text = io.StringIO()
                writer = csv.writer(text, delimiter="\t", lineterminator="\n")
                writer.writerows(map(_as_text, row) for row in (*waiting, *rows))
                waiting.clear()
                file.write(text.getvalue().encode("utf-8", "backslashreplace"))
                file.flush()

            yield write
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes on exit


def _as_text(cell: str | float) -> str | float:
    """A leading quote keeps a spreadsheet from running a cell. Numbers, + and - are harmless."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("=", "@", "+", "-")):
        return cell
    return cell if cell in ("+", "-") or is_plain_number(cell) else f"'{cell}"
