"""Spells keywords as the commands' flags. What they mean, and whether they are valid, is for the commands to say."""

import datetime
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import TypeAlias

import numpy as np

Scalar: TypeAlias = str | int | float | Decimal | np.generic | datetime.date | datetime.time | datetime.timedelta | os.PathLike[str]
Setting: TypeAlias = "Scalar | Iterable[Setting] | Mapping[str, Setting] | None"


def flag_name(keyword: str) -> str:
    """`fee_share` is fee-share, and `from_` is from."""
    return keyword.rstrip("_").replace("_", "-")


def flags(settings: Mapping[str, Setting]) -> list[str]:
    """None leaves a flag out, a list repeats it, and a dict gives it as NAME=VALUE."""
    spelt = []
    for keyword, value in settings.items():
        if isinstance(value, Mapping):
            texts = [f"{name}={text(item)}" for name, item in value.items()]
        else:
            texts = [text(item) for item in items(value)]
            if value is not None and not texts:
                # To leave the flag out would turn "no instruments" into "all of them".
                raise ValueError(f"{keyword} is an empty list; give at least one value, or leave it out")
        spelt += [f"--{flag_name(keyword)}={each}" for each in texts]
    return spelt


def items(value: Setting) -> list[Setting]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def text(value: object) -> str:
    match value:
        case bool() | np.bool_():
            return "true" if value else "false"
        case float() | np.floating():
            # Twelve digits turn 0.1 + 0.2 back into 0.3, which a price can hold.
            return np.format_float_positional(value, precision=12, trim="-")
        case Decimal():
            return format(value, "f")
        case np.datetime64():
            return text(value.astype("datetime64[us]").item())
        case np.timedelta64():
            return text(value / np.timedelta64(1, "s")) + "s"
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case datetime.timedelta():
            return text(value.total_seconds()) + "s"
        case os.PathLike():
            return os.path.expanduser(os.fsdecode(value))
        case str() | int() | np.integer() | datetime.date() | datetime.time():
            return str(value)
    raise TypeError(f"a setting cannot be {value!r}; give text, a number, a date, a duration or a path")


def path(value: str | os.PathLike[str]) -> str:
    """Expands a leading ~, as the shell would have."""
    return os.path.abspath(os.path.expanduser(value))


def document(value: Setting) -> object:
    """Returns a setting as JSON, for a settings file."""
    if isinstance(value, Mapping):
        return {str(key): document(item) for key, item in value.items() if item is not None}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [document(item) for item in value]
    return text(value)
