"""Delimited text and workbooks as rows of stripped cells, without the empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ._source import Source

Row = tuple[int, list[str]]  # the line and the cells

_LARGEST_CELL = 2**31 - 1
_QUOTED_CELL = re.compile(r'(?<![^\t,;|\n ])"(?:[^"]++|"")*+"(?![^\t,;|\n ])')
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;]*\s*', re.IGNORECASE)  # Excel's


def likely_separator(lines: list[str], candidates: str) -> str | None:
    """The one that cuts most lines into the same number of cells; the first, if several do."""
    if named := _SEPARATOR_LINE.fullmatch(lines[0]):
        return named[1]
    rows = [row for row in without_quoted(lines) if row.strip(" \t,;|")]
    best, best_count = None, len(rows) / 2
    for separator in candidates:
        widths = Counter(row.count(separator) for row in rows if separator in row)
        count = max(widths.values(), default=0)
        if count > best_count:
            best, best_count = separator, count
    return best


def without_quoted(lines: list[str]) -> list[str]:
    """With a letter for each quoted cell, so that the separators inside it do not count."""
    return _QUOTED_CELL.sub("x", "".join(lines)).split("\n")


def delimited_rows(source: Source, separator: str) -> Iterator[Row]:
    # Spreadsheets quote properly. With tabs, one stray quote shows that quotes are just text.
    head = "".join(source.head)
    quoting = separator != "\t" or any(
        _is_well_quoted(text, "\t", cut_short=True) for text in (head, _without_escapes(head, "\t"))
    )
    multiline = separator != "\t" or (
        quoting and not all(_is_well_quoted(line, "\t") for line in source.head if '"' in line)
    )
    has_apostrophes = re.fullmatch(
        rf"(?:(?:'(?:[^'\n]|'')*+'|[-+\d.eE]*+)[{re.escape(separator)}\n])+", head
    )
    csv.field_size_limit(_LARGEST_CELL)
    lines = source.lines()
    for number, line in lines:
        if number == 1 and _SEPARATOR_LINE.fullmatch(line):
            continue
        if has_apostrophes and "'" in line:
            cells = next(csv.reader([line], delimiter=separator, quotechar="'"))
        elif quoting and '"' in line:
            cells = _quoted_cells(source, number, line, lines if multiline else iter(()), separator)
        else:
            cells = line.split(separator)
        cells = [cell.strip(" \t\n") for cell in cells]
        if any(cell.strip() for cell in cells):
            yield number, cells


def line_rows(source: Source) -> Iterator[Row]:
    return ((number, [line.strip(" \t\n")]) for number, line in source.lines() if line.strip())


def workbook_rows(source: Source) -> Iterator[Row]:
    """Those of the sheet that has most."""
    from python_calamine import CalamineWorkbook

    if source.workbook is None:
        raise source.error(None, "this is not a workbook; try another --format")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.workbook))
        sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a panic in its Rust code is no Exception
        raise source.error(
            None, f"cannot read this as a workbook ({error}); if it is a zip archive, unpack it"
        ) from None
    sheets = sorted((sheet for sheet in sheets if sheet.height), key=lambda sheet: -sheet.height)
    if len(sheets) > 1:
        others = ", ".join(repr(sheet.name) for sheet in sheets[1:])
        source.warn(None, f"read the longest sheet, {sheets[0].name!r}, and not {others}")
    for sheet in sheets[:1]:
        for number, values in enumerate(sheet.to_python(skip_empty_area=False), 1):
            if any(cells := [_cell_text(value) for value in values]):
                yield number, cells


def _cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip(" \t\n")


def _quoted_cells(
    source: Source, number: int, line: str, rest: Iterator[tuple[int, str]], separator: str
) -> list[str]:
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for _, text in chain([(number, line)], rest):
            taken.append(text)
            yield text

    is_plain = _is_well_quoted(line, separator) and '\\"' not in _QUOTED_CELL.sub("", line)
    if (
        '\\"' in line
        and not is_plain
        and _is_well_quoted(_without_escapes(line, separator), separator)
    ):
        return next(csv.reader([line], delimiter=separator, escapechar="\\"))
    cells = next(csv.reader(feed(), delimiter=separator, skipinitialspace=True))
    if _is_well_quoted("".join(taken), separator):
        return cells
    if len(taken) > 1:
        raise source.error(number, 'a cell opens a quote and does not close it; write "" for one')
    return line.split(separator)


def _without_escapes(text: str, separator: str) -> str:
    """Between tabs, a backslash is text unless the cells are quoted."""
    return re.sub(r"\\.", "x", text) if separator != "\t" or re.search('(^|\t)"', text) else text


def _is_well_quoted(text: str, separator: str, cut_short: bool = False) -> bool:
    """Between tabs, a quoted cell may not hold what looks like another row."""
    inside = r'(?:[^"\n]++|""|\n(?![^"\n]*\t))*+' if separator == "\t" else '(?:[^"]++|"")*+'
    closing = r'(?:" *+|\Z)' if cut_short else '" *+'
    end = re.escape(separator) + r"\n"
    bare = f'[^"{end}]*+' if separator == "\t" else f'(?! *")[^{end}]*+'
    return bool(re.fullmatch(rf'(?:(?: *+"{inside}{closing}|{bare})(?:[{end}]|\Z))*+', text))
