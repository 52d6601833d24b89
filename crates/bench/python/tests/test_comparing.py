"""Comparisons, with learners that are written in Python."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import tabrl


class QLearning:
    def __init__(self, task: tabrl.Task, rng: np.random.Generator, alpha: float = 1) -> None:
        self.task, self.rng, self.alpha = task, rng, alpha
        self.q = np.zeros(task.policy.shape)

    def act(self, state: int) -> Any:
        return self.rng.integers(self.task.actions[state])

    def observe(self, s: int, a: int, r: float, after: int, terminated: bool, _: bool) -> None:
        ahead = 0 if terminated else self.q[after, : self.task.actions[after]].max()
        self.q[s, a] += self.alpha * (r + self.task.gamma * ahead - self.q[s, a])

    def estimate(self) -> Any:
        return self.q


class Td:
    def __init__(self, task: tabrl.Task, rng: np.random.Generator) -> None:
        self.task, self.rng, self.v = task, rng, [0.0] * len(task.actions)

    def act(self, state: int) -> int:
        return int(self.task.policy[state].argmax())

    def observe(self, s: int, a: int, r: float, after: int, terminated: bool, _: bool) -> None:
        self.v[s] = r + (0 if terminated else self.task.gamma * self.v[after])

    def estimate(self) -> list[float]:
        return self.v


def test_the_numbers_are_the_commands(command: Callable[[str], Any]) -> None:
    printed = command("compare cliff --learners q-learning,td0 --seeds 3 --steps 2000 --out saved")
    saved = pd.read_csv("saved/runs.csv")
    for mdp in ("cliff", tabrl.model("cliff")):
        results = tabrl.compare(mdp, ["q-learning", "td0"], seeds=3, steps=2e3)
        assert results.verdict == printed["verdict"]
        assert results.learners[0]["rms_error"] == printed["learners"][0]["rms_error"]
        pd.testing.assert_frame_equal(pd.DataFrame(results.runs), saved, check_dtype=False)
    assert [path.name for path in Path().iterdir()] == ["saved"]
    assert "<svg" in results._repr_html_()


def test_python_learners_reach_their_own_targets() -> None:
    learners = [QLearning, Td, ("slow", partial(QLearning, alpha=0.001))]
    results = tabrl.compare("gridworld", learners, seeds=2, steps=2000, policy="optimal")
    error = {row["name"]: row["rms_error"] for row in results.learners}
    assert error["QLearning"] < 1e-9 and error["Td"] < 1e-9 and error["slow"] > 0.1


def test_a_python_learner_is_seeded() -> None:
    def runs(**options: Any) -> pd.DataFrame:
        return pd.DataFrame(
            tabrl.compare("frozenlake", [QLearning], seeds=3, steps=500, **options).runs
        )

    assert runs(threads=1).equals(runs(threads=3))
    assert not runs(seed=0).equals(runs(seed=1))


def test_a_time_limit_is_not_an_end() -> None:
    mdp = tabrl.model(P=[[[1]]], R=[[1]], gamma=0.5, layout="ass")
    row = tabrl.compare(mdp, [QLearning], seeds=1, steps=100, time_limit=2).learners[0]
    assert row["start_estimate"] == pytest.approx(2)


@pytest.mark.parametrize("method", ["__init__", "act", "observe", "estimate"])
def test_a_learners_exception_reaches_the_caller(method: str) -> None:
    def fail(*_: object) -> None:
        raise ZeroDivisionError(method)

    with pytest.raises(ZeroDivisionError, match=method):
        tabrl.compare(
            "gridworld", ["sarsa", type("Broken", (QLearning,), {method: fail})], steps=1e9
        )


@pytest.mark.parametrize(
    ("method", "returned"),
    [("act", 4), ("act", -1), ("act", 0.5), ("act", None), ("estimate", [[0]]), ("estimate", {})],
)
def test_a_wrong_return_is_a_value_error(method: str, returned: object) -> None:
    wrong = type("Wrong", (QLearning,), {method: lambda *_: returned})
    with pytest.raises(ValueError, match=f"Wrong.{method}"):
        tabrl.compare("gridworld", [wrong], seeds=2, steps=100)


def test_an_edited_learner_never_gets_old_numbers() -> None:
    made = []

    class Mine(QLearning):
        def __init__(self, task: tabrl.Task, rng: np.random.Generator) -> None:
            made.append(self)
            if len(made) == 4:
                raise KeyboardInterrupt
            super().__init__(task, rng, alpha=0 if len(made) < 4 else 1)

    options: Any = {"seeds": 4, "steps": 2000, "threads": 1, "out": "saved"}
    with pytest.raises(KeyboardInterrupt):
        tabrl.compare("gridworld", [Mine], **options)
    assert tabrl.compare("gridworld", [Mine], **options).learners[0]["rms_error"] < 1e-9


def test_an_estimate_may_be_any_view_of_an_array() -> None:
    class InRecords(QLearning):
        def __init__(self, task: tabrl.Task, rng: np.random.Generator) -> None:
            super().__init__(task, rng)
            self.q = np.zeros(self.q.shape, [("visits", "i4"), ("q", "f8")])["q"]

    rows = tabrl.compare("gridworld", [QLearning, InRecords], seeds=2, steps=2000).learners
    assert [row["rms_error"] for row in rows] == pytest.approx([0, 0], abs=1e-8)
