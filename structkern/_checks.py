"""Checks of parameters. A check returns the value as the plain type that the code expects."""

import math
from numbers import Integral, Real

import numpy as np


def real(
    name: str,
    value: object,
    *,
    above: float = -math.inf,
    at_least: float = -math.inf,
    allow_infinity: bool = False,
) -> float:
    bound = f"greater than {above:g}" if above > at_least else f"of at least {at_least:g}"
    message = f"{name} must be a {'' if allow_infinity else 'finite '}number {bound}, not {value!r}"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise (ValueError if isinstance(value, str) else TypeError)(message)
    number = float(value)
    if not (number > above and number >= at_least and (allow_infinity or number < math.inf)):
        raise ValueError(message)
    return number


def positive_integer(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a positive integer, not {value!r}")
    return int(value)


def integer_between(name: str, value: object, lowest: int, highest: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not lowest <= int(value) <= highest
    ):
        raise ValueError(f"{name} must be an integer from {lowest} to {highest:,}, not {value!r}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: object, *choices: str) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def is_named(value: object, name: str) -> bool:
    """Whether a parameter is this word, such as "auto". Safe on arrays, unlike ``==``."""
    return isinstance(value, str) and value == name
