"""Looks for the classic mistakes in a learner that is written in Python.

A correct learner may be slow, and may start from any table, so its values alone prove nothing. The
checker measures its *response* instead. It trains two copies with the same random numbers, one on a
model and one with the model's rewards negated, and takes half the difference of their values. The
initial values cancel. What remains grows from 0 to the exact values at any step size, and stays 0
wherever no reward should reach. Each mistake breaks that rule on one model.
"""

import itertools
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _entry
from ._entry import LearnerClass, LearnerLike
from ._host import Floats
from ._solve import solve
from ._trial import Trial

_BUDGETS = (200, 800, 3200, 12_800)
"""The episodes from each start. A learner gets the first of these that is enough for it."""
_ROUNDING = 1e-6
_DIVERGED = 2
"""An estimate of a reward of 1 that is past this is further from it than it began."""
_SMALL_GAMMA = 0.01

_NOT_REPEATABLE = (
    "Its values were not checked, since they differ from run to run. "
    "Draw random numbers only from `rng`."
)

_ASSUMES_EQUAL_ACTIONS = (
    "It assumes that all states have the same actions, as they do on a grid. For other models, "
    "choose and maximise only among the actions in range(task.actions[state])."
)

_FAULTS = {
    "error": "It stopped with an error: {}.",
    "no update": "It never updates its estimate: a step that pays a reward changes nothing. "
    "Store the update for `state` and `action`, in the table of floats that estimate() returns.",
    "sign": "Its update has the wrong sign: {}. "
    "Add α × (reward + γ × next value − old value) to the old value.",
    "divergence": "Its values diverge: a state whose only step pays 1 grows past twice that. "
    "Subtract the old value from the target, and keep the step size at most 1.",
    "bootstrap": "It does not bootstrap from the next state: a reward never reaches the state "
    "before it. The target needs the value of `next_state`, or the rest of the return.",
    "no discount": "It ignores the discount: with γ = 0.01, a reward one step away still counts "
    "for much. Multiply the next value by `task.gamma`.",
    "misplaced discount": "Its discount is misplaced: γ changes the value of a reward that is paid "
    "at once. Multiply only the next value by γ, and not the reward or the old value.",
    "terminal": "It lacks a terminal mask: {}. When `terminated` is true, the target is the reward "
    "alone, so do not read the next state's values.",
    "time limit": "It takes a time limit for the end of the task: a step that is `truncated` gets "
    "nothing from its next state. Bootstrap there as usual, and stop only when `terminated` is true.",
    "carry over": "It carries one episode into the next: a reward changed the value of a state "
    "from the episode before. Clear any trace or stored steps when `terminated` or `truncated` is true.",
    "minimum": "It uses the minimum in place of the maximum: {}. Rewards are to be maximised.",
    "illegal": "It uses illegal actions: {}. A state has only the actions in range(task.actions[state]).",
    "fixed point": "It converges to the wrong values: three steps that each pay 1 are worth {} at "
    "γ = 0.5, but it learns {}. Compare its target with the Bellman equation.",
}


@dataclass(frozen=True, repr=False)
class LearnerCheck:
    """What `check_learner` finds. It prints as a short report."""

    name: str
    faults: list[str]
    """A description of each mistake, which says how to mend it. It is empty if all is well."""
    notes: list[str]
    """What could not be checked, and what the learner assumes of a model."""

    def __repr__(self) -> str:
        count = len(self.faults)
        found = f"{count or 'no'} fault{'s' * (count > 1)}"
        lines = [f"{number}. {fault}" for number, fault in enumerate(self.faults, 1)]
        return "\n".join(
            [f"Found {found} in {self.name}.", *lines, *(f"Note: {n}" for n in self.notes)]
        )


def check_learner(learner: LearnerLike) -> LearnerCheck:
    """Runs a class like `Learner` on small models, each built to expose one classic mistake.

    It may be on-policy or off-policy, learn Q or V, and have any step size and initial values, but
    it must learn a discounted return. To give it settings, pass `tabrl.learner(MyClass, alpha=0.5)`.
    Every value of a list is then checked.
    """
    (entry,) = _entry.entries([learner])
    if isinstance(entry.source, str):
        raise ValueError(f"{entry.source!r} is a name; give a class of your own to check")
    given = LearnerClass(entry, entry.source, {})
    faults: dict[str, str] = {}
    notes: dict[str, None] = {}
    for values in itertools.product(*entry.texts.values()):
        checker = _Checker(given, dict(zip(entry.texts, values, strict=True)))
        with np.errstate(all="ignore"):
            checker.run()
        faults |= checker.faults
        notes |= dict.fromkeys(checker.notes)
    return LearnerCheck(given.name, list(faults.values()), list(notes))


class _Checker:
    def __init__(self, learner: LearnerClass, settings: dict[str, str]) -> None:
        self.learner, self.settings = learner, settings
        self.faults: dict[str, str] = {}
        self.notes: list[str] = []
        self.trials: list[Trial] = []
        self.episodes = _BUDGETS[0]
        self.progress = 0.0
        """The response to a reward of 1 that is paid at once."""
        self.reward_sign = self.next_sign = 1.0
        """−1 if a reward lowers the value of its own state, or that of the state before."""

    @property
    def margin(self) -> float:
        """Half the least response that a reward can cause one step before it, at this progress."""
        return min(self.progress**2, 1) / 4

    def run(self) -> None:
        if not self.attempt(self.learns) or not self.attempt(self.bootstraps):
            if self.faults:
                self.notes.append("Mend that first, and check again: it may hide other mistakes.")
        else:
            checks = [self.discount, self.terminal_mask, self.time_limit, self.separate_episodes]
            for check in [*checks, self.maximum, self.unequal_actions, self.fixed_point]:
                self.attempt(check)
        for trial in self.trials:
            if trial.illegal and "illegal" not in self.faults:
                state, returned = trial.illegal
                legal = f"task.actions[{state}] is {trial.actions[state]}"
                self.report("illegal", f"act({state}) returned {returned}, but {legal}")

    def attempt(self, check: Callable[[], Any]) -> Any:
        try:
            return check()
        except Exception as error:
            return self.report("error", _describe(error))

    def report(self, mistake: str, *details: str) -> None:
        self.faults.setdefault(mistake, _FAULTS[mistake].format(*details))

    def trial(self, name: str, gamma: float | None = None) -> Trial:
        self.trials.append(Trial(self.learner, self.settings, name, gamma))
        return self.trials[-1]

    def trained(self, name: str, scale: float, gamma: float | None = None) -> Trial:
        """Later starts are learned first, so that no episode is followed by another's reward."""
        trial = self.trial(name, gamma)
        for start in reversed(np.flatnonzero(trial.model.start).tolist()):
            trial.play([start], self.episodes, scale)
        return trial

    def response(self, name: str, gamma: float | None = None) -> Floats:
        return (self.trained(name, 1, gamma).values() - self.trained(name, -1, gamma).values()) / 2

    def choose_budget(self) -> bool:
        """Finds the episodes that it needs to learn a reward, and to forget its initial value.

        Returns whether two copies then agree, without which a response cannot be measured.
        """
        for episodes in _BUDGETS:
            self.episodes = episodes
            up, again, down = (self.trained("one-step", sign).values()[0] for sign in (1, 1, -1))
            self.progress = (up - down) / 2
            is_repeatable = np.isclose(up, again, rtol=0, atol=_ROUNDING, equal_nan=True)
            has_learned = abs(self.progress) > 0.4 and abs(up + down) < 0.2
            if is_repeatable and (has_learned or not abs(self.progress) <= _DIVERGED):
                break
            # Only a learner that has not begun, such as one that first fills a buffer, gets them all.
            if abs(self.progress) > _ROUNDING and episodes == _BUDGETS[-2]:
                break
        return bool(is_repeatable)

    def learns(self) -> bool:
        """Whether it learns one reward well enough for the other checks to mean anything."""
        if not self.choose_budget():
            self.notes.append(_NOT_REPEATABLE)
        elif self.progress < -_ROUNDING:
            self.report("sign", "a positive reward lowers the value of the step that earned it")
            self.progress, self.reward_sign = -self.progress, -1
            return bool(self.progress <= _DIVERGED)
        elif not self.progress <= _DIVERGED:
            self.report("divergence")
        elif self.progress > _ROUNDING:
            return True
        elif self.trials[-1].host.has_policy:
            self.notes.append("It learns a policy and no values, so only its actions were checked.")
        else:
            self.report("no update")
        return False

    def bootstraps(self) -> bool:
        # A learner with a frozen target table passes a reward back only after some time.
        for episodes in _BUDGETS[_BUDGETS.index(self.episodes) :]:
            self.episodes = episodes
            if _reaches(response := self.response("two-steps"), 0, 1):
                self.next_sign = np.sign(response[0])
                if self.next_sign < 0:
                    self.report("sign", "a positive reward lowers the value of the state before it")
                return True
        self.report("bootstrap")
        return False

    def discount(self) -> None:
        before, at_once = self.response("two-steps", _SMALL_GAMMA)[:2]
        if not self.progress / 10 < self.reward_sign * at_once <= _DIVERGED:
            self.report("misplaced discount")
        elif self.next_sign * before > _SMALL_GAMMA + self.margin:
            self.report("no discount")

    def terminal_mask(self) -> None:
        if self.next_sign * self.response("valuable-end")[0] > self.margin:
            self.report("terminal", "a step that terminates still gets the value of its next state")
        try:
            self.trained("terminal-state", 1).values()
        except Exception as error:
            self.report(
                "terminal", f"a terminal state, which has no actions, gave {_describe(error)}"
            )

    def time_limit(self) -> None:
        # A learner that drops a truncated episode whole, as Monte Carlo may, is not biased by it.
        response = self.response("time-limit")
        if abs(response[1]) > self.margin and not _reaches(response, 0, 3):
            self.report("time limit")

    def separate_episodes(self) -> None:
        """A learner soon corrects what it has carried over, so the rewards begin only at the end."""
        tables = []
        for scale in (1, -1):
            trial, starts = self.trial("separate-episodes"), [0, 1, 2, 1]
            trial.play(starts, self.episodes, 0)
            error = abs(trial.values()[:3]).max()
            trial.play(starts, 2, scale)
            tables.append(trial.values())
        if abs(tables[0] - tables[1])[[0, 2]].max() > 2 * error + _ROUNDING:
            self.report("carry over")

    def maximum(self) -> None:
        """Negated rewards swap the two actions, so only a liking for the worse one shows in both."""
        if "sign" in self.faults:
            return
        rewards, values = [], []
        for scale in (1, -1, 0):
            trial = self.trial("choice")
            trial.play([1], 2 * self.episodes, scale)
            steps = [(trial.episode(0, scale), trial.values()[0]) for _ in range(self.episodes)]
            mean_reward, mean_value = np.mean(steps, axis=0)
            rewards.append(mean_reward)
            values.append(mean_value)
        # Acting at random earns 0, and is worth 0.
        if max(rewards[:2]) < -1 / 3:
            self.report("minimum", "it mostly takes the worse of two actions")
        elif max(values[:2]) < min(values[2], 0) - self.margin:
            self.report("minimum", "it values a state by the worse of its two actions")

    def unequal_actions(self) -> None:
        """A learner that fails here is still correct on most models, so it gets only a note.

        A reward below 0 is lost in a maximum over entries that stay at 0.
        """
        checked, self.trials = self.trials, []
        try:
            paid, unpaid = (self.trained("fewer-actions", scale) for scale in (self.reward_sign, 0))
            copes = not paid.illegal and _reaches(paid.values() - unpaid.values(), 0, 1)
        except Exception:
            copes = False
        self.trials = checked
        if not copes:
            self.notes.append(_ASSUMES_EQUAL_ACTIONS)

    def fixed_point(self) -> None:
        """Finds a mistake that has no name: values that have settled, and yet are not exact."""
        if self.faults or self.learner.entry.target is not None:
            return
        up, down = (self.trained("three-rewards", scale, 0.5) for scale in (1, -1))

        def response_after(episodes: int, scale: float) -> Floats:
            up.play([0], episodes, scale)
            down.play([0], episodes, -scale)
            return (up.values() - down.values())[:3] / 2

        first, later = response_after(0, 1), response_after(self.episodes, 1)
        after_swap = response_after(self.episodes, -1)
        exact = solve(up.model, gamma=0.5).values[:3]
        # A step size that has decayed to nothing also settles, but then learns no new rewards.
        has_settled = np.allclose(first, later, atol=1e-4) and (after_swap < later / 2).all()
        if has_settled and not np.allclose(later, exact, atol=0.05):
            self.report("fixed point", *(", ".join(f"{x:.3g}" for x in v) for v in (exact, later)))


def _reaches(response: Floats, state: int, paying: int) -> bool:
    """Whether `state` has any response to the reward of the state `paying`, which follows it."""
    return bool(abs(response[state]) > 1e-3 * min(response[paying] ** 2, 1))


def _describe(error: Exception) -> str:
    """The exception, with the last line of the learner's own code that it passed through."""
    ours = (str(Path(__file__).parent), str(Path(np.__file__).parent), "numpy/")
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    place = f", at line {frames[-1].lineno} in {frames[-1].name}()" if frames else ""
    return f"{type(error).__name__} ({error}){place}"
