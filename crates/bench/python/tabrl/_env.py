"""A model as a Gymnasium environment."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from . import _native
from ._model import Model
from ._notices import warn


class Env(gymnasium.Env[Any, Any]):
    """See `tabrl.env`."""

    def __init__(self, model: Model, time_limit: int | None) -> None:
        self._sampler = _native.Sampler(model._native, {"time_limit": time_limit})
        self.model = Model(self._sampler.model(model._native))
        """The model that is sampled. A horizon is part of its states."""
        self.time_limit = self._sampler.time_limit()
        self.initial_state_distrib = self.model.start
        self.observation_space = gymnasium.spaces.Discrete(len(self.model.states))
        self.action_space = gymnasium.spaces.Discrete(len(self.model.actions))
        self._state: int | None = None
        self._steps = 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sampler"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._sampler = _native.Sampler(self.model._native, {"time_limit": self.time_limit})

    @cached_property
    def P(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """The table of outcomes, as Gymnasium's own small environments have it."""
        return {
            state: {a: self._sampler.outcomes(state, a) for a in np.flatnonzero(legal).tolist()}
            for state, legal in enumerate(self.model.legal)
        }

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._steps = self._sampler.start(self._draw()), 0
        return self._state, self._info(self._state)

    def step(self, action: int | str) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Takes an action by its index, or by its name."""
        if self._state is None:
            raise gymnasium.error.ResetNeeded("call reset() before the first step")
        index = self.model.actions.tolist().index(action) if isinstance(action, str) else action
        if not self.action_space.contains(index):
            raise ValueError(f"{action!r} is not among the {len(self.model.actions)} actions")
        if self.model.terminal[self._state]:
            return self._state, 0.0, True, False, self._info(self._state)
        legal = self.model.legal[self._state]
        if not legal[index]:
            # Gymnasium lets an agent take any action anywhere. A copy of a legal one changes no value.
            warn('an illegal action was taken as the first legal one; see info["action_mask"]')
            index = int(legal.argmax())
        self._state, reward, terminated = self._sampler.step(self._state, index, self._draw())
        self._steps += 1
        truncated = not terminated and self._steps >= self.time_limit
        return self._state, reward, terminated, truncated, self._info(self._state)

    def _draw(self) -> int:
        return int(self.np_random.random() * 2**32)

    def _info(self, state: int) -> dict[str, Any]:
        return {"action_mask": self.model.legal[state].astype(np.int8)}
