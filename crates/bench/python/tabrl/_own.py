"""States and actions that are the user's own values. Rust knows each by a label that no other has."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._labels import guarded, label

Names = tuple[list[str], list[str] | None]
"""A label for each value, and the columns that a label spans."""

_LONGEST = 250
"""So many characters always fit in a label."""
_TAKEN = {
    *("state", "action", "probability", "reward", "cost", "terminated", "truncated", "episode"),
    *("return", "gamma", "time_limit", "value", "gain", "occupancy", "ending", "visits", "q"),
}
"""Tables have columns of these names already."""


def named(states: Sequence[Any], actions: Sequence[Any]) -> tuple[dict[str, Any], Names, Names]:
    """The attributes that a model with these values has, and the names of both."""
    own: dict[str, Any] = {"states": array(states), "actions": array(actions)}
    fields = next((s._fields for s in states if isinstance(s, tuple) and hasattr(s, "_fields")), ())
    if len(fields) < 2 or not _TAKEN.isdisjoint(fields):
        return own, (_distinct(_texts(states)), None), (_distinct(_texts(actions)), None)
    # A state of another kind, such as "sold", stands in every column.
    width = len(fields)
    rows = [s if isinstance(s, tuple) and len(s) == width else (s,) * width for s in states]
    columns = [[row[at] for row in rows] for at in range(width)]
    own["state_columns"] = dict(zip(fields, map(array, columns), strict=True))
    joined = list(map("+".join, zip(*map(_cells, columns), strict=True)))
    return own, (_distinct(joined), list(fields)), (_distinct(_texts(actions)), None)


def array(values: Sequence[Any]) -> NDArray[Any]:
    """An array of numbers if the values are numbers of one kind, and otherwise one of objects."""
    kinds = set(map(type, values))
    if kinds <= {int, np.int64, np.int32} or kinds <= {float, np.float64}:
        numbers = np.array(values, None if values else np.int64)
        if numbers.dtype.kind == ("i" if kinds.isdisjoint({float, np.float64}) else "f"):
            return numbers.astype(np.int64) if numbers.dtype.kind == "i" else numbers
    return np.fromiter(values, object, len(values))


def chosen(actions: NDArray[Any], ids: NDArray[np.int64]) -> NDArray[Any]:
    """The action of each id. An id of −1 is no action: −1 if no label could be that, or `None`."""
    keeps_numbers = actions.dtype == np.int64 and ((actions >= 0).all() or (ids >= 0).all())
    return np.append(actions, np.array(-1 if keeps_numbers else None))[ids]


def readable(values: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """`values`, but with its label in place of any that a table would read as something else."""
    if values is labels or values.dtype != object:
        return values
    pairs = zip(values.tolist(), labels.tolist(), strict=True)
    return array([value if label(value) == str(text) else text for value, text in pairs])


def _texts(values: Sequence[Any]) -> list[str]:
    texts = list(map(str, values))
    # That is quick, and is the label of any number or tuple that holds nothing of numpy's.
    if set(map(type, values)) <= {int, tuple} and "np." not in "".join(texts):
        return texts if max(map(len, texts), default=0) <= _LONGEST else _shortened(texts)
    # In a table, an empty cell is a missing value, and `*` stands for any.
    texts = [label(value).strip() for value in values]
    pairs = zip(texts, values, strict=True)
    return _shortened([f"({value!r})" if text in ("", "*") else text for text, value in pairs])


def _shortened(texts: list[str]) -> list[str]:
    return [text[:_LONGEST].rstrip() for text in texts]


def _cells(column: list[Any]) -> list[str]:
    distinct = list(dict.fromkeys(column))
    texts = dict(zip(distinct, map(guarded, _distinct(_texts(distinct))), strict=True))
    return list(map(texts.__getitem__, column))


def _distinct(texts: list[str]) -> list[str]:
    """Numbers the texts that an earlier one has, as `1` and `"1"` would."""
    if len(set(texts)) < len(texts):
        seen: Counter[str] = Counter()
        for at, text in enumerate(texts):
            seen[text] += 1
            texts[at] = text if seen[text] == 1 else f"{text} #{seen[text]}"
    return texts
