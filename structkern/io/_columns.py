"""What a table's columns look like, and whether a row names them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from ._numbers import is_number

_HEADINGS = {
    "label": "label class category target y outcome sentiment",
    "item": "item seq sequence string text message sentence word tree parse set element x dna rna "
    "protein peptide",
    "id": "id name identifier accession index",
    "remark": "remark note comment description",
}
_ROLES = {
    word + ending: role
    for role, words in _HEADINGS.items()
    for word in words.split()
    for ending in ("", "s", "es")
} | {"yes": ""}
_SHAPES = {
    "tree": re.compile(r"[(\[].*[);]", re.DOTALL),
    "dna": re.compile(r"[ACGTUN-]{2,}|(?=.{10})[ACGTUNRYKMBVDHSW-]+", re.IGNORECASE),
    "protein": re.compile(r"[A-Z*-]{20,}", re.IGNORECASE),
}
_NAME = re.compile(r"[#_]? ?[^\W\d][\w.:()/%#-]*(?: [\w.:()/%#\[\]-]+){0,3}")


def role_of(name: str) -> str:
    """What a heading says a column holds. Its last word decides: ``sequence_id``, ``DNA seq``."""
    words = re.findall("[a-z]+", name.lower())
    return _ROLES.get(words[-1], "") if words and _NAME.fullmatch(name) else ""


def shape_of(cell: str) -> str:
    if is_number(cell):
        return "number"
    return next((shape for shape, pattern in _SHAPES.items() if pattern.fullmatch(cell)), "text")


@dataclass(frozen=True)
class Column:
    position: int
    name: str  # empty without a header
    cells: list[str]  # of the head of the file, without the empty ones

    def __str__(self) -> str:
        return repr(self.name) if self.name else str(self.position + 1)

    @cached_property
    def role(self) -> str:
        return role_of(self.name)

    @cached_property
    def shape(self) -> str:
        """That of most cells, so that a broken one is reported as such."""
        sample = self.cells[:: len(self.cells) // 100 + 1]
        shape, count = Counter(map(shape_of, sample)).most_common(1)[0] if sample else ("text", 0)
        return shape if count >= 0.75 * len(sample) else "text"

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.cells)

    @cached_property
    def length(self) -> float:
        return fmean(map(len, self.cells)) if self.cells else 0.0

    @property
    def repeats(self) -> bool:
        return len(self.counts) <= len(self.cells) / 2

    @cached_property
    def is_structured(self) -> bool:
        return self.shape in _SHAPES and self.length >= 4

    @property
    def counts_up(self) -> bool:
        if len(self.cells) < 4 or not all(re.fullmatch(r"\d{1,18}", cell) for cell in self.cells):
            return False
        first = int(self.cells[0])
        return list(map(int, self.cells)) == list(range(first, first + len(self.cells)))


def columns_of(rows: list[list[str]], width: int, names: list[str]) -> list[Column]:
    return [
        Column(
            at,
            names[at] if at < len(names) else "",
            [row[at] for row in rows if at < len(row) and row[at]],
        )
        for at in range(width)
    ]


def could_be_names(row: list[str], columns: list[Column]) -> bool:
    """Whether no cell looks like the data below it."""
    numbered = len(row) > 3 and row[:2] in (["0", "1"], ["", "0"])  # as pandas names columns
    for cell, column in zip(row, columns, strict=False):
        if not cell or (numbered and cell.isdecimal()):
            continue
        shape = shape_of(cell)
        alike = shape == column.shape != "text" or (shape in _SHAPES and len(cell) >= 4)
        if alike or shape == "number" or len(cell) > 50 or cell in column.counts:
            return False
    return True


def has_known_names(row: list[str]) -> bool:
    """``x`` and ``y`` are common labels too, so they count only beside other headings."""
    cells = [cell for cell in row if cell]
    known = [cell for cell in cells if role_of(cell) not in ("", "remark")]
    return len(known) == len(cells) > 1 or any(
        len(cell) > 1 and (len(cells) > 2 or all(map(_NAME.fullmatch, cells))) for cell in known
    )


def stands_out(row: list[str], columns: list[Column]) -> bool | None:
    """Whether a row that `could_be_names` is a header in other words. None if that is unclear."""
    pairs = [(cell, column) for cell, column in zip(row, columns, strict=False) if column.cells]
    if not pairs or len(pairs[0][1].cells) < 2:
        return False
    for cell, column in pairs:
        peptide = column.shape == "protein" and cell.isalpha() and cell.isupper()
        if cell and not peptide and (column.shape == "number" or column.is_structured):
            return len(pairs) > 1 or bool(_NAME.fullmatch(cell))
    classes = [column.counts for _, column in pairs if column.repeats and len(column.counts) > 1]
    if len(pairs) < 2 or not classes or not all(_NAME.fullmatch(c) for c, _ in pairs if c):
        return False
    cell, longest = max(pairs, key=lambda pair: pair[1].length)
    if len(cell) < longest.length / 3:
        return True
    return None if any(min(counts.values()) > 1 for counts in classes) else False
