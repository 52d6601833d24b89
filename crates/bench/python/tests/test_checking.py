"""`check_learner` names each classic mistake once, and finds none in a correct learner."""

import itertools
from typing import Any

import numpy as np
import pytest
import students
from students import QLearning

import tabrl

METHODS = [
    *(QLearning, students.ExpectedSarsa, students.Sarsa, students.LateSarsa, students.SoftQ),
    *(students.CountBonus, students.DoubleQ, students.UnseededDoubleQ, students.NStep),
    *(students.MonteCarlo, students.BootstrappingMonteCarlo, students.SarsaLambda, students.Dyna),
    *(students.Replay, students.PrioritisedReplay, students.Td0, students.ActorCritic),
]
HABITS: list[dict[str, Any]] = [
    {"alpha": 1.0, "behaviour": "uniform", "initial": "random"},
    {"alpha": "1/n", "behaviour": "softmax", "initial": 5},
    {"alpha": 0.1, "behaviour": "greedy", "initial": -10},
]


@pytest.mark.parametrize("habits", HABITS)
@pytest.mark.parametrize("method", METHODS)
def test_a_correct_learner_has_no_fault(method: type, habits: dict[str, Any]) -> None:
    assert tabrl.check_learner(tabrl.learner(method, **habits)).faults == []


@pytest.mark.parametrize(
    "learner",
    [
        *(students.FrozenReplay, students.WithDictionaries, students.Batched, students.PolicyAlone),
        tabrl.learner(QLearning, alpha=[0.001, 1e-5, "1/t", "0.99^t", "rescaled"]),
        tabrl.learner(students.Sarsa, alpha=0.002, initial=100, behaviour="greedy"),
    ],
)
def test_nor_has_a_slow_or_an_unusual_one(learner: Any) -> None:
    assert tabrl.check_learner(learner).faults == []


def adding_the_target(self: Any, state: int, action: int, target: float) -> None:
    self.q[state, action] += 0.1 * target


def descending(self: Any, state: int, action: int, target: float) -> None:
    self.q[state, action] -= 0.1 * (target - self.q[state, action])


def any_action(self: Any, state: int) -> int:
    return self.rng.integers(self.q.shape[1])


# Each bug replaces one method, and has a word that its fault must hold.
BUGS: dict[str, tuple[str, str, Any]] = {
    "no mask": ("terminal", "ends", lambda self, terminated, cut: False),
    "cut as end": ("time limit", "ends", lambda self, terminated, cut: terminated or cut),
    "no discount": ("ignores the discount", "target", lambda self, r, ahead: r + ahead),
    "fixed discount": ("ignores the discount", "target", lambda self, r, ahead: r + 0.9 * ahead),
    "all discounted": ("misplaced", "target", lambda self, r, ahead: self.gamma * (r + ahead)),
    "minus ahead": ("sign", "target", lambda self, r, ahead: r - self.gamma * ahead),
    "minus reward": ("sign", "target", lambda self, r, ahead: self.gamma * ahead - r),
    "min": ("minimum", "ahead", lambda self, s, s2: self.row(s2).min()),
    "argmin": ("minimum", "best", lambda self, s: self.row(s).argmin()),
    "from one": ("illegal", "act", lambda self, s: 1 + self.rng.integers(len(self.row(s)))),
}
# These hide other mistakes, or show only if there is no other.
LONE_BUGS: dict[str, tuple[str, str, Any]] = {
    "no update": ("never updates", "learn", lambda self, s, a, target: None),
    "descent": ("sign", "learn", descending),
    "no old value": ("diverge", "learn", adding_the_target),
    "own state": ("next state", "ahead", lambda self, s, s2: self.row(s).max()),
    "argmax": ("next state", "ahead", lambda self, s, s2: self.row(s2).argmax()),
    "twice": ("1.75, 1.5, 1", "target", lambda self, r, ahead: r + self.gamma**2 * ahead),
    "crash": ("ZeroDivisionError", "act", lambda self, state: 1 // 0),
    "no table": ("estimate() returned", "estimate", lambda self: None),
}


def assert_faults(method: type, *bugs: tuple[str, str, Any], **habits: Any) -> None:
    buggy = type("Buggy", (method,), {name: code for _, name, code in bugs})
    faults = tabrl.check_learner(tabrl.learner(buggy, **habits)).faults
    assert len(faults) == len(bugs), faults
    for word, _, _ in bugs:
        assert sum(word in fault for fault in faults) == 1, faults


@pytest.mark.parametrize("habits", [{}, {"alpha": 0.005}, {"alpha": "1/n", "initial": "random"}])
@pytest.mark.parametrize("bug", BUGS)
def test_one_bug_gives_one_fault(bug: str, habits: dict[str, Any]) -> None:
    assert_faults(QLearning, BUGS[bug], **habits)


@pytest.mark.parametrize("bug", LONE_BUGS)
def test_so_does_a_graver_one(bug: str) -> None:
    assert_faults(QLearning, LONE_BUGS[bug])


def are_independent(first: str, second: str) -> bool:
    (word, method, _), (other_word, other_method, _) = BUGS[first], BUGS[second]
    # With the wrong sign the worse action seems the better one, and a random action ignores both.
    is_hidden = {word, other_word} == {"sign", "minimum"} or {method, other_method} == {
        "best",
        "act",
    }
    return word != other_word and method != other_method and not is_hidden


@pytest.mark.parametrize(
    "pair", [p for p in itertools.combinations(BUGS, 2) if are_independent(*p)]
)
def test_two_bugs_give_two_faults(pair: tuple[str, str]) -> None:
    assert_faults(QLearning, *(BUGS[bug] for bug in pair))


def test_both_classic_bugs_at_once() -> None:
    buggy = type("Buggy", (QLearning,), {"ends": lambda self, terminated, cut: cut})
    check = tabrl.check_learner(buggy)
    assert ["terminal" in fault for fault in check.faults] == [True, False]
    assert ["time limit" in fault for fault in check.faults] == [False, True]
    assert str(check).startswith("Found 2 faults in Buggy.\n1. It lacks a terminal mask")


@pytest.mark.parametrize("bug", ["no mask", "cut as end", "no discount"])
@pytest.mark.parametrize(
    "method", [students.Sarsa, students.NStep, students.SarsaLambda, students.Dyna, students.Replay]
)
def test_other_methods_have_the_same_faults(method: type, bug: str) -> None:
    assert_faults(method, BUGS[bug])


def test_episodes_must_be_kept_apart() -> None:
    for clears in (lambda self, terminated, cut: False, lambda self, terminated, cut: terminated):
        assert_faults(students.SarsaLambda, ("into the next", "clears", clears))
    assert_faults(students.MonteCarlo, BUGS["cut as end"])


def test_a_batched_class_is_checked_too() -> None:
    assert_faults(students.Batched, ("time limit", "ends", lambda self, ended, cut: ended | cut))
    assert_faults(students.Batched, ("terminal", "ends", lambda self, ended, cut: ended & False))


@pytest.mark.parametrize(
    "shortcut", [{"ahead": lambda self, s, s2: self.q[s2].max()}, {"act": any_action}]
)
def test_a_learner_that_is_correct_only_on_a_grid_gets_a_note(shortcut: dict[str, Any]) -> None:
    check = tabrl.check_learner(type("ForGrids", (QLearning,), shortcut))
    assert check.faults == [] and "same actions" in check.notes[0]
    assert tabrl.check_learner(QLearning).notes == []


def test_what_could_not_be_checked_is_said() -> None:
    class Unseeded(QLearning):
        def reset(self) -> None:
            self.q = np.random.default_rng().normal(size=self.q.shape)

    assert str(tabrl.check_learner(Unseeded)) == "Found no fault in Unseeded."
    slow = tabrl.check_learner(tabrl.learner(Unseeded, alpha=1e-4))
    assert slow.faults == [] and "only from `rng`" in slow.notes[0]
    with pytest.raises(ValueError, match="give a class"):
        tabrl.check_learner("sarsa")
