"""One learner on one of the conformance suite's models, an episode at a time."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._entry import LearnerClass
from ._host import Floats
from ._model import Model

_RUNS = 2
"""A batched learner makes this many runs. All are given the steps of the first."""


class Trial:
    """A new learner with these `settings` on the model `name`. Each gets the same random numbers."""

    def __init__(
        self, learner: LearnerClass, settings: dict[str, str], name: str, gamma: float | None = None
    ) -> None:
        self.model = Model(_native.conformance_model(name))
        self.actions: list[int] = self.model.legal.sum(1).tolist()
        self._sampler, self._is_batched = (
            _native.Sampler(self.model._native, {}),
            learner.is_batched,
        )
        uniform = np.array([1 / count for count in self.actions for _ in range(count)])
        self.gamma = gamma or self.model.gamma or 1.0
        self.host = learner.host(settings, self.gamma, self.actions, [uniform] * 2, [0], _RUNS)
        self.learns_v = self.host.kind()[0]
        self.illegal: tuple[int, Any] | None = None
        """A state in which `act` returned no legal action, and what it returned."""
        self._episodes = [0] * len(self.actions)

    def play(self, starts: Iterable[int], times: int, scale: float) -> None:
        """Plays an episode from each of the `starts` in turn, so many `times`."""
        for start in list(starts) * times:
            self.episode(start, scale)

    def episode(self, state: int, scale: float) -> float:
        """Plays one episode, with each reward multiplied by `scale`. Returns the last reward.

        A learner of Q has exploring starts: it begins with each of the state's actions in turn.
        """
        first_action = self._episodes[state] % self.actions[state]
        self._episodes[state] += 1
        for steps_left in reversed(range(self._sampler.time_limit())):
            action = self._act(state)
            if first_action >= 0 and not self.learns_v:
                action, first_action = first_action, -1
            next_state, reward, terminated = self._sampler.step(state, action, 0)
            truncated = steps_left == 0 and not terminated
            step = state, action, scale * reward, next_state, terminated, truncated
            self.host.observe(
                *(np.full(_RUNS, part) for part in step) if self._is_batched else step
            )
            if terminated:
                break
            state = next_state
        return scale * reward

    def values(self) -> Floats:
        """By state: the learner's V, or the mean of its Q over the legal actions."""
        table: Floats = self.host.learned(self.learns_v)[0][0]
        if self.learns_v:
            return table
        states = np.nonzero(self.model.legal)[0]
        return np.asarray(
            np.bincount(states, table, len(self.actions)) / np.maximum(self.actions, 1)
        )

    def _act(self, state: int) -> int:
        returned = self.host.act(np.full(_RUNS, state) if self._is_batched else state)
        try:
            actions = list(
                map(operator.index, returned if self._is_batched else [returned] * _RUNS)
            )
        except TypeError:
            actions = []
        if len(actions) == _RUNS and all(0 <= action < self.actions[state] for action in actions):
            return actions[0]
        # The trial goes on with a legal action, so that other mistakes can show too.
        self.illegal = self.illegal or (state, returned)
        return 0
