"""Learning from a log."""

import os
from types import SimpleNamespace
from typing import Any, Literal, NotRequired, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _episodes, _frames, _native, _notebook, _own, _policy, _start
from ._labels import Naming
from ._model import Model
from ._options import Renames, WorkOptions, for_rust, spans_columns
from ._policy import PolicyLike
from ._sources import ModelLike, as_model

_TASK = ("gamma", "start", "horizon", "minimize")


class Estimate(TypedDict):
    """A value and its 95% interval, as far as the log supports them."""

    value: float | None
    interval: list[float] | None
    reason: NotRequired[str]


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
    exact_rewards: bool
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
    actions: NDArray[Any]
    """The label of each column of `q`."""
    q: NDArray[np.float64]
    """The fitted policy's Q in the log's own model. An action that a state lacks is infinitely bad.

    A state with no logged action has its value in every column.
    """
    policy_csv: str
    """The text of `policy.csv`."""
    visits: NDArray[np.int64]
    start_value: float
    """The value in the log's own model. It flatters the policy: decide by `held_out`."""
    model: Model
    """The model that the log implies, with the actions that it shows. A state that it never acts in
    has the one action `(no data)`, which ends the episode for the `unseen_value`.
    """
    _text: str
    _action_ids: NDArray[np.int64]
    _changes: tuple[list[int], list[int], list[float], list[float]]

    @property
    def changes(self) -> dict[str, NDArray[Any]]:
        """A row for each state where the logger does otherwise, with the largest claimed gain first."""
        rows, usual, share, gain = self._changes
        states = self.state_columns or {"state": self.states}
        return {name: column[rows] for name, column in states.items()} | {
            "usual_action": self.actions[usual],
            "usual_share": np.array(share),
            "action": self.policy[rows],
            "gain": np.array(gain),
        }

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        """A row for each state, for `pandas.DataFrame`."""
        table = {"value": self.values, "action": self.policy, "visits": self.visits}
        return (self.state_columns or {"state": self.states}) | table

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        picture = self.model._native.picture(self.values.tolist(), self._action_ids.tolist())
        return _notebook.html(repr(self), picture)


def fit(
    log: Any, *, model: ModelLike = None, policy: PolicyLike = None, **options: Unpack[FitOptions]
) -> Fit:
    """Finds a policy from a log, and says whether it beats the one that made the log.

    `log` is a DataFrame, a path, or Minari's dataset or episodes. With the true `model`, each
    estimate stands beside the exact value. A `policy` is evaluated too: `"behavior"`, or any that `evaluate` takes.
    """
    log = _episodes.as_table(log)
    settings = _frames.with_own_columns(log, for_rust(options))
    task = {name: settings[name] for name in _TASK if name in settings}
    truth = None if model is None else as_model(model, task)
    in_columns = spans_columns(settings)
    if (start := settings.pop("start", None)) is not None:
        naming = truth._naming if truth else Naming(in_columns)
        settings |= _start.for_rust(start, truth.states if truth else None, naming)
    rows, given = _frames.path_or_columns("log", log), _policy.for_rust(policy, truth, in_columns)
    found = _native.fit(rows, truth._native if truth else None, given, settings)
    chosen = _own.chosen(found["actions"], found["_action_ids"])
    return Fit(**found | {"model": Model(found["model"]), "policy": chosen})
