"""Learning from a log."""

import os
from types import SimpleNamespace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _frames, _native, _policy, _start
from ._model import ModelLike, as_model
from ._options import Renames, WorkOptions, for_rust, spans_columns
from ._policy import PolicyLike

_TASK = ("gamma", "start", "horizon", "minimize")


class Estimate(TypedDict):
    """A value, with a 95% interval if the log supports one."""

    value: float
    interval: list[float] | None


class FitOptions(WorkOptions, total=False):
    """The flags of `tabrl fit`."""

    gamma: float
    start: object
    horizon: int
    minimize: bool
    columns: Renames
    time_format: str
    method: Literal["pessimistic", "empirical", "q-replay"]
    unseen_value: float
    caution: float
    updates: int
    seed: int
    out: str | os.PathLike[str]


class Fit(SimpleNamespace):
    """What `fit` finds. Each key of `--json` is an attribute, and arrays are by state."""

    summary: str
    """A sentence that says whether the log shows a gain."""
    held_out: Estimate
    """The fitted policy's value, as estimated on data that did not choose it."""
    behavior: Estimate
    """The logger's value."""
    improvement: Estimate
    """Their difference."""
    states: NDArray[Any]
    state_columns: dict[str, NDArray[Any]] | None
    values: NDArray[np.float64]
    policy: NDArray[Any]
    """The label of each state's action, as in `Solution.policy`."""
    policy_csv: str
    """The text of `policy.csv`."""
    visits: NDArray[np.int64]
    start_value: float
    """The value in the log's own model. It flatters the policy: decide by `held_out`."""

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        """A row for each state, for `pandas.DataFrame`."""
        table = {"value": self.values, "action": self.policy, "visits": self.visits}
        return (self.state_columns or {"state": self.states}) | table

    def __repr__(self) -> str:
        return self.summary


def fit(
    log: Any, *, model: ModelLike = None, policy: PolicyLike = None, **options: Unpack[FitOptions]
) -> Fit:
    """Finds a policy from a log, and says whether it beats the one that made the log.

    `log` is a DataFrame or a path. With the true `model`, each estimate stands beside the exact
    value. A `policy` is evaluated too: `"behavior"`, or any that `evaluate` takes.
    """
    settings = for_rust(options)
    task = {name: settings[name] for name in _TASK if name in settings}
    truth = None if model is None else as_model(model, task)
    in_columns = spans_columns(options)
    if (start := settings.pop("start", None)) is not None:
        settings |= _start.for_rust(start, truth.states if truth else None, in_columns)
    rows, given = _frames.path_or_columns("log", log), _policy.for_rust(policy, truth, in_columns)
    return Fit(**_native.fit(rows, truth._native if truth else None, given, settings))
