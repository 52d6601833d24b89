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


def labels(given: Any) -> list[str]:
    """The labels in a list, or in the text of a flag, such as `"sold,scrapped"`."""
    if isinstance(given, str):
        return [part.strip() for part in given.split(",")]
    is_list = isinstance(given, Iterable) and not isinstance(given, tuple)
    return [label(item) for item in (given if is_list else [given])]


def renames(given: Any) -> list[tuple[str, str]]:
    """Pairs of our name and the user's, from a dictionary or from the text of the flag.

    In a dictionary, a list names the columns that one state spans, and `None` says that there is none.
    """
    if not isinstance(given, Mapping):
        parts = labels(list(given) if isinstance(given, tuple) else given)
        if not all("=" in part for part in parts):
            raise ValueError(
                f"{given!r} does not say which name means what; "
                'give a dictionary, such as {"state": ["x", "y"], "reward": "profit"}'
            )
        return [(ours, theirs) for ours, _, theirs in (part.partition("=") for part in parts)]
    return [
        (
            str(ours),
            "+".join(map(str, theirs)) if isinstance(theirs, list | tuple) else label(theirs),
        )
        for ours, theirs in given.items()
    ]
