"""Gymnasium environments, read and written."""

import copy
import pickle
import re
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import StickyAction, TimeLimit, TransformObservation, TransformReward

import tabrl


class Fined(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A fall into a hole costs 1."""

    def step(self, action: int) -> Any:
        state, reward, terminated, *rest = self.env.step(action)
        return state, -1 if terminated and reward == 0 else reward, terminated, *rest


class FinedInItsTable(Fined):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.P = {
            s: {
                a: [(p, t, r or -float(end), end) for p, t, r, end in row]
                for a, row in rows.items()
            }
            if env.unwrapped.desc.flat[s] in b"SF"
            else rows
            for s, rows in env.unwrapped.P.items()
        }


class LessSlippery(FrozenLakeEnv):
    """Each of its outcomes is in `P`, but with another probability."""

    def step(self, action: int) -> Any:
        _, self.s, reward, terminated = self.P[self.s][action][
            self.np_random.choice(3, p=[0.2, 0.6, 0.2])
        ]
        return self.s, reward, terminated, False, {}


class StartsElsewhere(FrozenLakeEnv):
    def reset(self, **options: Any) -> Any:
        super().reset(**options)
        self.s = 14
        return self.s, {}


def lake(name: str = "FrozenLake-v1") -> Any:
    return gymnasium.make(name)


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: Fined(lake()), "reward -1"),
        (LessSlippery, "other probabilities"),
        (StartsElsewhere, "initial_state_distrib"),
        (lambda: StickyAction(lake(), 0.1), "does not list"),
        (lambda: TransformObservation(lake(), lambda s: np.eye(16)[s], None), "no state"),
        # Acting at random would hardly ever meet these rewards.
        (lambda: TransformReward(lake("FrozenLake8x8-v1"), lambda r: 2 * r), "reward 2"),
        (lambda: TransformReward(lake("Taxi-v4"), lambda r: min(r, 10)), "reward 10"),
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "does not list"),
    ],
)
def test_an_environment_that_departs_from_its_table_is_refused(
    make: Callable[[], Any], named: str
) -> None:
    with pytest.raises(ValueError, match=named):
        tabrl.model(make(), gamma=0.99)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["FrozenLake8x8-v1", "CliffWalkingSlippery-v1", "Taxi-v4"])
def test_an_honest_environment_is_accepted_and_left_as_it_was(name: str) -> None:
    env = TransformReward(gymnasium.make(name), lambda reward: reward)
    state, _ = env.reset(seed=1)
    generator = env.np_random.bit_generator.state
    tabrl.model(env, gamma=0.99)
    assert (env.unwrapped.s, env.np_random.bit_generator.state) == (state, generator)


def test_a_wrappers_own_table_and_time_limit_are_used() -> None:
    best = tabrl.solve(FinedInItsTable(lake()), gamma=0.99)
    assert best.start_value == pytest.approx(0.423975, abs=1e-6)
    assert tabrl.env(TimeLimit(FrozenLakeEnv(), 30), gamma=0.9).time_limit == 30
    assert tabrl.env(TimeLimit(lake(), 500), gamma=0.9).time_limit == 100


@pytest.mark.filterwarnings("ignore")
def test_every_built_in_model_is_a_valid_environment_that_can_be_copied() -> None:
    listed = subprocess.run([sys.executable, "-m", "tabrl", "list"], capture_output=True)
    names = re.findall(r"^  (\S+)", listed.stdout.decode().split("\n\n")[0], re.MULTILINE)
    assert len(names) >= 22
    for name in names:
        env = tabrl.env(name)
        check_env(env, skip_render_check=True)
        env.reset(seed=0)
        copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
        assert len({str([it.step(0)[:4] for _ in range(20)]) for it in copies}) == 1, name


def test_an_illegal_action_acts_as_the_first_legal_one() -> None:
    env = tabrl.env("gambler", start=1)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="illegal"):
        assert env.step(len(env.model.actions) - 1)[0] in (0, 2)
