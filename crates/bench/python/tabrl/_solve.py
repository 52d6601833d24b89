"""Exact values, with a proven bound on their error."""

import os
from functools import cached_property
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native, _notebook, _own, _policy
from ._fetched import Fetched, fetched
from ._labels import Naming, hashable
from ._options import ModelOptions
from ._policy import PolicyLike
from ._sources import ModelLike, as_model

Floats = NDArray[np.float64]
Method = Literal[
    "auto", "value-iteration", "gauss-seidel", "policy-iteration", "modified-policy-iteration"
]


class SolveOptions(ModelOptions, total=False):
    """The flags that `tabrl solve` and `tabrl evaluate` share."""

    tol: float | None
    method: Method
    occupancy: bool
    stages: bool
    out: str | os.PathLike[str] | None


class Solution(Fetched):
    """What `solve` and `evaluate` find. Arrays are by state, and costs are reported as costs."""

    @fetched
    def states(self) -> NDArray[Any]:
        """Each state, as in `Model.states`."""

    @fetched
    def state_columns(self) -> dict[str, NDArray[Any]] | None:
        """The same by column, if a state spans several."""

    @fetched
    def actions(self) -> NDArray[Any]:
        """The label of each column of `q`."""

    @fetched
    def values(self) -> Floats:
        """V: at the first step of a horizon, and relative with `average`."""

    @cached_property
    def policy(self) -> NDArray[Any]:
        """The label of each state's action.

        A state with no action, or a random one, has −1 if the labels are integers from 0 up, and
        otherwise `None`.
        """
        return _own.chosen(self.actions, self._native.get("policy"))

    @fetched
    def probabilities(self) -> Floats:
        """By state and action: the chance that the policy takes it."""

    @fetched
    def q(self) -> Floats:
        """Q by state and action. An illegal action is infinitely bad, and a terminal state has 0."""

    @fetched
    def advantage(self) -> Floats:
        """Q − V."""

    @fetched
    def optimal_actions(self) -> NDArray[np.bool_]:
        """By state and action: whether its Q cannot be told from the best."""

    @fetched
    def start_value(self) -> float:
        """The mean of V over the start distribution."""

    @fetched
    def error_bound(self) -> float:
        """A proven bound on the error of every finite value or, with `average`, of every gain."""

    @fetched
    def values_bound(self) -> float:
        """The same as `error_bound` or, with `average`, a proven bound for the relative values."""

    @fetched
    def gain(self) -> Floats | None:
        """With `average`: the long-run mean reward per step."""

    @fetched
    def start_gain(self) -> float | None:
        """Its mean over the start distribution."""

    @fetched
    def occupancy(self) -> Floats | None:
        """If asked for: the expected discounted visits or, with `average`, the share of time."""

    @fetched
    def endings(self) -> Floats | None:
        """With `occupancy`: the chance that an episode ends on entering each state."""

    @cached_property
    def policy_by_step(self) -> NDArray[Any] | None:
        """With a horizon: the policy of each step, from the first."""
        ids = self._native.get("policy_by_step")
        return _own.chosen(self.actions, ids).reshape(self.horizon, -1) if self.horizon else None

    @cached_property
    def values_by_step(self) -> Floats | None:
        """With a horizon and `stages`: the values of each step, from the first."""
        values = self._native.get("values_by_step")
        return values.reshape(self.horizon, -1) if len(values) else None

    @fetched
    def seconds(self) -> float:
        """How long the solver took."""

    @fetched
    def backups(self) -> int:
        """How many times it updated the value of a state."""

    @fetched
    def gamma(self) -> float | None:
        """The discount."""

    @fetched
    def horizon(self) -> int | None:
        """The number of steps to the deadline, if there is one."""

    @fetched
    def estimated_from(self) -> int | None:
        """If the model is an estimate: the number of steps that were counted to make it."""

    @fetched
    def notes(self) -> list[str]:
        """Whatever the numbers do not show."""

    @fetched
    def policy_csv(self) -> str:
        """The text of `policy.csv`: the whole policy, even a random one or one by stage."""

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        """A row for each state, for `pandas.DataFrame`."""
        table = {"value": self.values, "action": self.policy}
        optional = {"gain": self.gain, "occupancy": self.occupancy, "ending": self.endings}
        table |= {name: column for name, column in optional.items() if column is not None}
        return (self.state_columns or {"state": self.states}) | table

    def value(self, state: Any, steps_left: int | None = None) -> float:
        """V of `state`. A later step of a horizon needs `stages=True`."""
        return float(self._at("values", steps_left)[self._index(state)])

    def action(self, state: Any, steps_left: int | None = None) -> Any:
        """The action to take in `state`, or `None` if it is terminal or the choice is random."""
        action = self._at("policy", steps_left).item(self._index(state))
        return action if action in self._actions else None

    def _at(self, name: str, steps_left: int | None) -> NDArray[Any]:
        if steps_left is None or steps_left == self.horizon:
            return np.asarray(getattr(self, name))
        by_step = getattr(self, f"{name}_by_step")
        if steps_left not in range(1, self.horizon or 0) or by_step is None:
            remedy = "give from 1 to the `horizon=`, and for values solve with `stages=True`"
            raise ValueError(f"there is no stage with {steps_left} steps left; {remedy}")
        return np.asarray(by_step[-steps_left])

    def _index(self, state: Any) -> int:
        index = self._indices.get(hashable(state))
        if index is None:
            index = self._indices.get(Naming(self.state_columns is not None).state(state))
        if index is None:
            raise ValueError(f"there is no state {state!r}; the first is {self.states.item(0)!r}")
        return index

    @cached_property
    def _indices(self) -> dict[Any, int]:
        return {state: index for index, state in enumerate(self.states.tolist())}

    @cached_property
    def _actions(self) -> set[Any]:
        return set(self.actions.tolist())

    def __getstate__(self) -> dict[str, Any]:
        kept = (name for name, it in vars(Solution).items() if isinstance(it, cached_property))
        return {name: getattr(self, name) for name in kept if not name.startswith("_")}

    def __repr__(self) -> str:
        name = "start_value" if self.start_gain is None else "start_gain"
        found = f"{name} {getattr(self, name):.10g} ± {self.error_bound:.1e}"
        if self.estimated_from is not None:
            found += f", in a model estimated from {self.estimated_from:,} steps"
        return f"<tabrl.Solution: {found}>"

    def _repr_html_(self) -> str:
        # A copy has no model to draw.
        picture = self._native.get("picture") if hasattr(self, "_native") else None
        return _notebook.html("\n".join([repr(self), *self.notes]), picture, self.table)


def solve(
    mdp: ModelLike,
    *,
    epsilon: float | None = None,
    temperature: float | None = None,
    first_policy: PolicyLike = None,
    **options: Unpack[SolveOptions],
) -> Solution:
    """The optimal values, and a policy that earns them.

    `tol` is the largest error allowed; with none, the aim is 1e-9 or the best that can be proven.
    With `epsilon`, it is the best policy that acts at random with that probability. With a
    `temperature`, each step also earns so many times the policy's entropy, and the policy is a softmax.
    `first_policy` is where the search starts: give the last `Solution` in a sweep over a parameter.
    `stages` keeps the values of every step of a horizon. `out` is a folder to save it in. The
    other options are those of `model`.
    """
    settings = dict(options, epsilon=epsilon, temperature=temperature)
    model = as_model(mdp, settings)
    first = _policy.for_rust(first_policy, model)
    return Solution(_native.solve(model._native, None, first, settings), model._own)


def evaluate(
    mdp: ModelLike,
    policy: PolicyLike,
    **options: Unpack[SolveOptions],
) -> Solution:
    """The values of `policy`.

    That is `"uniform"`, `"optimal"`, a path, an action for each state, probabilities by state and
    action, a `policy_by_step`, a dictionary by state or a function of the state, a DataFrame of
    `state,action[,probability]`, or a `Solution` or a `Fit`. The other arguments are those of `solve`.
    """
    settings = dict(options)
    model = as_model(mdp, settings)
    if (given := _policy.for_rust(policy, model)) is None:
        raise ValueError("give a policy to evaluate")
    return Solution(_native.solve(model._native, given, None, settings), model._own)
