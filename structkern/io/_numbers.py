"""Numbers as people write them: ``1234.5``, ``1,234.5``, ``1.234,5``, ``1 234,5``."""

import math
import re
from collections.abc import Callable, Iterable

from .._errors import ReadError

_GAPS = " '\u00a0\u202f"  # between thousands


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}{_GAPS}]\d{{3}})+|\d*+)"
    return re.compile(rf"[-+−]?(?=[{mark}]?\d){whole}(?:[{mark}]\d*+)?(?:[eE][-+]?\d+)?", re.ASCII)


_WRITTEN_WITH = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PYTHON = {mark: str.maketrans(mark + "−", ".-", group + _GAPS) for mark, group in (".,", ",.")}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _WRITTEN_WITH.values())


def is_plain_number(text: str) -> bool:
    """Whether other programs read it as it stands."""
    return bool(_WRITTEN_WITH["."].fullmatch(text)) and text.translate(_TO_PYTHON["."]) == text


def decimal_mark(texts: Iterable[str], place: Callable[[int], str]) -> str:
    """The mark of the first number that shows it. Only a comma leaves doubt: ``1,234``."""
    doubt = None
    for position, text in enumerate(texts):
        marks = [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(text)]
        if len(marks) == 1:
            return marks[0]
        if marks and "," in text and doubt is None:
            doubt = f"{place(position)}: the comma in {text} may mark decimals or thousands"
    if doubt:
        raise ReadError(f"{doubt}; name the decimal mark with --decimal , or --decimal .")
    return "."


def plain(text: str, mark: str) -> str:
    """The same number as Python writes it."""
    if not _WRITTEN_WITH[mark].fullmatch(text):
        other = f" with the decimal mark {mark!r} (see --decimal)" if is_number(text) else ""
        raise ValueError(f"{text[:30]!r} is not a number{other}")
    return text.translate(_TO_PYTHON[mark])


def number(text: str, mark: str) -> float:
    if math.isinf(value := float(plain(text, mark))):
        raise ValueError(f"{text[:30]!r} is too large a number")
    return value
