"""Reads ``label<TAB>item`` files."""

import re
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

_LABEL_HEADING = re.compile(r"(label|class|category|target|y)(s|es)?", re.IGNORECASE)
_ITEM_HEADING = re.compile(
    r"(item|seq|sequence|string|text|message|sentence|word|tree|set|element|x)s?", re.IGNORECASE
)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class Row(NamedTuple):
    place: str  # file and line
    label: str
    text: str


def read_table(path: Path) -> list[Row]:
    """The rows of a file, without its empty lines and its header, if it has one."""
    lines = _cells(path)
    label_first = True
    for position, (number, cells) in enumerate(lines):
        if len(cells) < 2:
            continue  # perhaps a title
        if _is_header(cells) or _is_header(cells[::-1]):
            label_first = _is_header(cells)
            above = ", and what is above it as a title" if position else ""
            warnings.warn(f"{path}: took line {number} as a header{above}", stacklevel=2)
            lines = lines[position + 1 :]
        break
    if not lines:
        raise ValueError(f"{path} holds no items")
    rows = [_row(f"{path}, line {number}", cells, label_first) for number, cells in lines]
    if not any(row.text for row in rows):
        raise ValueError(f"{path}: the column of items is empty")
    return rows


def check_labels(rows: list[Row]) -> None:
    """Point out training labels that look like slips."""
    counts = Counter(row.label for row in rows)
    if len(counts) > 2 and [label for label in counts if counts[label] == 1] == [rows[0].label]:
        raise ValueError(
            f"{rows[0].place}: no other row has the label {rows[0].label!r}. "
            "Delete this row if it is a header, and move it down if it is not"
        )
    if len(counts) > 20 and len(counts) > len(rows) / 2:
        raise ValueError(
            f"{len(rows):,} rows have {len(counts):,} different labels, such as "
            f"{rows[0].label[:30]!r}; the first column must be the class, not an id or the item"
        )
    if lone := [row for row in rows if counts[row.label] == 1]:
        warnings.warn(
            f"{lone[0].place}: no other row has the label {lone[0].label[:30]!r}", stacklevel=2
        )
    spellings: dict[str, str] = {}
    for label in counts:
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            warnings.warn(
                f"the labels {other!r} and {label!r} differ only in case, and count as two classes",
                stacklevel=2,
            )


def _cells(path: Path) -> list[tuple[int, list[str]]]:
    """The numbered lines that are not empty. Empty cells past the second are dropped."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    # Not splitlines, which also splits at control characters that real messages hold.
    lines = [[cell.strip(" ") for cell in line.split("\t")] for line in text.split("\n")]

    # Spreadsheets quote properly. A single stray quote shows that quotes are part of the text.
    if all(_QUOTED.fullmatch(cell) for cells in lines for cell in cells if '"' in cell):
        lines = [
            [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]
            for cells in lines
        ]
    for cells in lines:
        while len(cells) > 2 and not cells[-1]:
            cells.pop()
    return [(number, cells) for number, cells in enumerate(lines, 1) if any(cells)]


def _is_header(cells: list[str]) -> bool:
    return bool(_LABEL_HEADING.fullmatch(cells[0]) and _ITEM_HEADING.fullmatch(cells[-1]))


def _row(place: str, cells: list[str], label_first: bool) -> Row:
    if len(cells) == 1:
        raise ValueError(
            f"{place}: expected a label, a tab and an item, but there is no tab in "
            f"{cells[0][:30]!r}; save the file as tab-separated text, one item to a line"
        )
    if len(cells) > 2:
        raise ValueError(f"{place}: expected a label, a tab and an item, not {len(cells)} columns")
    label, text = cells if label_first else cells[::-1]
    if not label.strip():
        raise ValueError(f"{place}: the label is empty")
    return Row(place, label.strip(), text)
