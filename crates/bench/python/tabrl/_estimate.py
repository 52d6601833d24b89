"""A model of a Gymnasium environment that has no table, from playing it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, Unpack

import numpy as np

from . import _gymnasium, _native
from ._coverage import Coverage
from ._functions import MAX_STATES, Functions, listed, whole
from ._labels import hashable
from ._model import Model
from ._notices import ProgressLine, warn
from ._options import ModelOptions
from ._sources import model

_SHORTEST_CUT = 1000
"""An episode is cut after so many steps, or twice as many as there are states, in case it is trapped."""


class _Step(NamedTuple):
    """States and actions are their numbers."""

    state: int
    action: int
    next: int
    reward: float
    terminated: bool


def estimate_model(
    env: Any,
    *,
    steps: float = 100_000,
    state: Callable[[Any], Hashable] | None = None,
    actions: Iterable[Any] | None = None,
    seed: int = 0,
    **options: Unpack[ModelOptions],
) -> Model:
    """Plays `env` for so many `steps`, and returns the model of what it counted.

    It uses only `reset` and `step`, and steers toward the pairs that it has tried least. `state`
    maps an observation to a state, which must hold all that the future depends on. By default it is
    the observation, with any array or dictionary as a tuple. `actions` are those to try, by default
    all of a discrete space. The model's `coverage` says how often each pair was tried.
    """
    if not (hasattr(env, "reset") and hasattr(env, "step") and hasattr(env, "unwrapped")):
        raise ValueError(f"a {type(env).__name__} is no Gymnasium environment")
    settings: dict[str, Any] = dict(options)
    start = settings.pop("start", None)
    # A mistake in the options must show before the long part.
    model(lambda *_: [(1, 0, 0)], actions=1, start=0, **settings)
    survey = _Survey(env, _actions(env, actions), state, whole("seed", seed, least=0))
    survey.play(whole("steps", steps), settings.get("progress"))
    mdp = survey.model(settings)
    warn(str(mdp.coverage))
    return mdp if start is None else model(mdp, start=start)


def _actions(env: Any, given: Iterable[Any] | None) -> list[Any]:
    from gymnasium.spaces import Discrete

    space = env.action_space
    if given is None and not isinstance(space, Discrete):
        raise ValueError(f"the actions are {space}, and not Discrete; list some with `actions=`")
    actions = list(range(space.start, space.start + space.n) if given is None else given)
    if not listed("actions", map(hashable, actions)):
        raise ValueError("actions: give at least one")
    return actions


class _Survey:
    def __init__(self, env: Any, actions: list[Any], state: Any, seed: int) -> None:
        self.env, self.actions, self.to_state, self.seed = env, actions, state, seed
        self.numbers: dict[Hashable, int] = {}
        self.starts: Counter[int] = Counter()
        self.counts: Counter[_Step] = Counter()

    def number(self, observation: Any) -> int:
        state = hashable(observation if self.to_state is None else self.to_state(observation))
        try:
            return self.numbers.setdefault(state, len(self.numbers))
        except TypeError as error:
            raise ValueError(f"a state is not hashable ({error}); give `state=`") from None

    def play(self, steps: int, progress: bool | None) -> None:
        surveyor, state, age = _native.Surveyor(len(self.actions), self.seed), None, 0
        line = ProgressLine(progress)
        try:
            for step in range(steps):
                if state is None:
                    state, age = self.number(self.env.reset(seed=None if step else self.seed)[0]), 0
                    self.starts[state] += 1
                    surveyor.start(state)
                action, age = surveyor.act(state), age + 1
                observation, reward, terminated, truncated, _ = self.env.step(self.actions[action])
                after = self.number(observation)
                self.counts[_Step(state, action, after, float(reward), bool(terminated))] += 1
                is_over = terminated or truncated or age > max(_SHORTEST_CUT, 2 * len(self.numbers))
                surveyor.observe(state, action, None if is_over else after)
                state = None if is_over else after
                if step % 1000 == 999:
                    line.show(f"playing: {step / steps:.0%}, {len(self.numbers):,} states")
                    self.check_repeats(step + 1, is_last=False)
        finally:
            line.clear()
        self.check_repeats(steps, is_last=True)

    def check_repeats(self, steps: int, is_last: bool) -> None:
        """Refuses states that hardly ever repeat, as continuous ones do not."""
        if len(self.numbers) > (steps / 2 if is_last else MAX_STATES):
            raise ValueError(
                f"{steps:,} steps met {len(self.numbers):,} states, which is too many to count; "
                "give `state=` a function that groups observations, or give more `steps=`"
            )

    def model(self, options: dict[str, Any]) -> Model:
        states, actions = list(self.numbers), list(map(hashable, self.actions))
        kept = _without_dead_ends(self.counts)
        starts = {states[state]: count for state, count in self.starts.items() if state in kept}
        if not starts:
            raise ValueError("every step led to states that were never left; give more `steps=`")
        rows = {
            states[state]: {actions[action]: own[action] for action in sorted(own)}
            for state, own in kept.items()
        }

        def outcomes(state: Hashable, action: Hashable) -> Iterable[Any]:
            total = rows[state][action].total()
            for step, count in rows[state][action].items():
                yield count / total, states[step.next], step.reward, step.terminated

        episodes = sum(starts.values())
        start = {state: count / episodes for state, count in starts.items()}
        functions = Functions(outcomes, rows, None, start)
        functions.time_limit = _gymnasium.time_limit(self.env)
        name = f"{_gymnasium.name(self.env)} (estimated)"
        mdp = Model(*functions.compile(name, options, estimated_from=self.counts.total()))

        visits = np.zeros(mdp.legal.shape, np.int64)
        own_states, own_actions = mdp.states.tolist(), mdp.actions.tolist()
        for state, action in np.argwhere(mdp.legal).tolist():
            visits[state, action] = rows[own_states[state]][own_actions[action]].total()
        return Model(mdp._native, mdp._own | {"coverage": self.coverage(visits)})

    def coverage(self, visits: Any) -> Coverage:
        met = {step.next for step in self.counts if not step.terminated} | set(self.starts)
        tried = len({(step.state, step.action) for step in self.counts})
        return Coverage(
            steps=self.counts.total(),
            episodes=self.starts.total(),
            states=len(met),
            untried=len(met) * len(self.actions) - tried,
            left_out=self.counts.total() - int(visits.sum()),
            visits=visits,
            deterministic=tried == len(self.counts),
        )


def _without_dead_ends(counts: Counter[_Step]) -> dict[int, dict[int, Counter[_Step]]]:
    """The steps by state and action, but for those that go on in a state that has none.

    No value can be assumed there: 0 would be a free way out of any task whose steps cost.
    """
    kept: dict[int, dict[int, Counter[_Step]]] = {}
    arrivals = defaultdict(list)
    for step, count in counts.items():
        kept.setdefault(step.state, {}).setdefault(step.action, Counter())[step] = count
        if not step.terminated:
            arrivals[step.next].append(step)
    dead_ends = [state for state in arrivals if state not in kept]
    while dead_ends:
        for step in arrivals[dead_ends.pop()]:
            own = kept[step.state]
            del own[step.action][step]
            if not own[step.action]:
                del own[step.action]
            if not own:
                del kept[step.state]
                dead_ends.append(step.state)
    return kept
