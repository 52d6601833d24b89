"""The text by which the Rust side knows a state, an action or a column."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np


def label(value: Any) -> str:
    """The text of a cell, whatever types numpy has given its parts. A missing value has none."""
    if isinstance(value, str):
        return value
    plain = _plain(value)
    # NaN, NaT and pandas' NA are each not known to equal themselves.
    is_missing = plain is None or (plain != plain) is not False
    return "" if is_missing else str(plain).removesuffix(" 00:00:00")


def _plain(value: Any) -> Any:
    if isinstance(value, np.floating):
        return float(str(value))
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind != "M":
        return value.tolist()
    if isinstance(value, np.datetime64):
        return value.astype("M8[us]").item()
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(map(_plain, value))
    return value


def state_label(state: Any, in_columns: bool) -> str:
    """The same for a state. If states are `in_columns`, a tuple has a cell for each column."""
    if in_columns and isinstance(state, tuple):
        cells = (int(x) if isinstance(x, float) and x.is_integer() else x for x in state)
        return "+".join(label(x).replace("\\", "\\\\").replace("+", "\\+") for x in cells)
    return label(state)


def labels(given: Any) -> list[str] | str:
    """The labels of one state or of a list. Text, such as `"sold,scrapped"`, is left for Rust."""
    if isinstance(given, str):
        return given
    is_list = isinstance(given, Iterable) and not isinstance(given, tuple)
    return [label(item) for item in (given if is_list else [given])]


def renames(given: Any) -> Any:
    """The user's name for each of ours. Text, such as `"state=x+y"`, is left for Rust.

    In a dictionary, a list names the columns that one state spans, and `None` says that there is none.
    """
    if not isinstance(given, Mapping):
        return given
    return {
        str(ours): "+".join(map(str, theirs)) if isinstance(theirs, list | tuple) else label(theirs)
        for ours, theirs in given.items()
    }
