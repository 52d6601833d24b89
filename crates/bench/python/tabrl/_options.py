"""The keyword arguments that several functions share.

Rust declares each option, as the flag of the same name. The classes here only give editors their types.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from ._labels import labels, renames

Renames: TypeAlias = Mapping[str, str | Sequence[str] | None] | str
"""What the user's data calls each name, or the text of the flag."""


class WorkOptions(TypedDict, total=False):
    """How work is run. Results are the same for any `threads`.

    Work that lasts over a second shows its `progress` in a terminal or a notebook.
    """

    threads: int
    progress: bool


class ModelOptions(WorkOptions, total=False):
    """The task that a model sets, and how it is read."""

    gamma: float
    horizon: int
    average: bool
    minimize: bool
    start: object
    normalize: bool
    layout: Literal["ass", "sas", "ssa"]
    columns: Renames
    terminal: object
    arrays: Renames
    rules: Literal["gridworld", "frozenlake"]
    slip: float
    step_reward: float
    goal_reward: float
    hole_reward: float


def for_rust(options: Mapping[str, Any]) -> dict[str, Any]:
    """Converts each option that can be given in several forms into the one that Rust reads."""
    readers: dict[str, Any] = {"columns": renames, "arrays": renames, "terminal": labels}
    return {
        name: readers[name](value) if name in readers and value is not None else value
        for name, value in options.items()
    }


def spans_columns(options: Mapping[str, Any]) -> bool:
    """Whether `options` say that a state stands in several columns."""
    columns = renames(options.get("columns") or "")
    return "+" in (columns.get("state", "") if isinstance(columns, dict) else columns)
