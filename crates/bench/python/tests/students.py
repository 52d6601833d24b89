"""Correct learners, written as students write them. A subclass changes one habit, or adds one bug."""

import random
from collections import defaultdict, deque
from typing import Any

import numpy as np

import tabrl


class Student:
    """Holds a table, and behaves as its settings say."""

    def __init__(
        self,
        task: tabrl.Task,
        rng: np.random.Generator,
        alpha: float | str = 0.1,
        behaviour: str = "epsilon-greedy",
        initial: float | str = 0.0,
    ) -> None:
        self.task, self.rng, self.gamma = task, rng, task.gamma
        self.alpha, self.behaviour = alpha, behaviour
        shape = len(task.actions), max(task.actions)
        self.q = rng.normal(size=shape) if initial == "random" else np.full(shape, float(initial))
        self.visits, self.steps = np.zeros(shape), 0
        self.reset()

    def reset(self) -> None:
        self.episode: list[tuple[int, int, float]] = []

    def row(self, state: int) -> Any:
        return self.q[state, : self.task.actions[state]]

    def best(self, state: int) -> int:
        return int(self.row(state).argmax())

    def chances(self, state: int) -> Any:
        row = self.row(state)
        if self.behaviour == "softmax":
            weights = np.exp((row - row.max()) / 0.5)
            return weights / weights.sum()
        epsilon = {"epsilon-greedy": 0.1, "uniform": 1.0, "greedy": 0.0}[self.behaviour]
        chances = np.full(len(row), epsilon / len(row))
        chances[self.best(state)] += 1 - epsilon
        return chances

    def act(self, state: int) -> int:
        return int((self.chances(state).cumsum()[:-1] < self.rng.random()).sum())

    def step_size(self, state: int, action: int) -> float:
        self.visits[state, action] += 1
        self.steps += 1
        if not isinstance(self.alpha, str):
            return self.alpha
        count = self.visits[state, action]
        decays = {"1/n": 1 / count, "1/t": 1 / self.steps, "0.99^t": 0.1 * 0.99**self.steps}
        return (decays | {"rescaled": 1 / (1 + (1 - self.gamma) * count)})[self.alpha]

    def learn(self, state: int, action: int, target: float) -> None:
        self.q[state, action] += self.step_size(state, action) * (target - self.q[state, action])

    def estimate(self) -> Any:
        return self.q


class QLearning(Student):
    def ends(self, terminated: bool, truncated: bool) -> bool:
        return terminated

    def ahead(self, state: int, next_state: int) -> float:
        return self.row(next_state).max()

    def target(self, reward: float, ahead: float) -> float:
        return reward + self.gamma * ahead

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        self.learn(s, a, self.target(r, 0 if self.ends(terminated, cut) else self.ahead(s, s2)))


class ExpectedSarsa(QLearning):
    def ahead(self, state: int, next_state: int) -> float:
        return self.chances(next_state) @ self.row(next_state)


class SoftQ(QLearning):
    def ahead(self, state: int, next_state: int) -> float:
        return np.logaddexp.reduce(self.row(next_state))


class CountBonus(QLearning):
    def learn(self, state: int, action: int, target: float) -> None:
        super().learn(state, action, target + 1 / np.sqrt(1 + self.visits[state, action]))


class Sarsa(QLearning):
    """Chooses its next action as it learns, and then takes it."""

    chosen: int | None = None

    def act(self, state: int) -> int:
        return super().act(state) if self.chosen is None else self.chosen

    def ahead(self, state: int, next_state: int) -> float:
        self.chosen = super().act(next_state)
        return self.q[next_state, self.chosen]

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        super().observe(s, a, r, s2, terminated, cut)
        if terminated or cut:
            self.chosen = None


class LateSarsa(Student):
    """Waits to see its next action, so it drops a step that is truncated."""

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        if self.episode:
            state, action, reward = self.episode.pop()
            self.learn(state, action, reward + self.gamma * self.q[s, a])
        if terminated:
            self.learn(s, a, r)
        elif not cut:
            self.episode.append((s, a, r))


class DoubleQ(Student):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.tables = [self.q.copy(), self.q.copy()]

    def coin(self) -> int:
        return int(self.rng.integers(2))

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        first, second = self.tables if self.coin() else self.tables[::-1]
        ahead = 0 if terminated else second[s2, first[s2, : self.task.actions[s2]].argmax()]
        first[s, a] += self.step_size(s, a) * (r + self.gamma * ahead - first[s, a])
        self.q = (first + second) / 2


class UnseededDoubleQ(DoubleQ):
    def coin(self) -> int:
        return random.randrange(2)

    def act(self, state: int) -> int:
        return np.random.choice(self.task.actions[state], p=self.chances(state))


class NStep(QLearning):
    n = 3

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        self.episode.append((s, a, r))
        while len(self.episode) >= (1 if terminated or cut else self.n):
            total = 0 if self.ends(terminated, cut) else self.q[s2, self.act(s2)]
            for _, _, reward in reversed(self.episode):
                total = self.target(reward, total)
            self.learn(*self.episode.pop(0)[:2], total)


class MonteCarlo(QLearning):
    """Drops an episode that is truncated, since its return is not known."""

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        self.episode.append((s, a, r))
        total = 0.0
        for state, action, reward in reversed(self.episode if self.ends(terminated, cut) else []):
            total = self.target(reward, total)
            self.learn(state, action, total)
        if terminated or cut:
            self.reset()


class BootstrappingMonteCarlo(NStep):
    n = 10**6


class SarsaLambda(Sarsa):
    def reset(self) -> None:
        self.traces = np.zeros(self.q.shape)

    def learn(self, state: int, action: int, target: float) -> None:
        self.traces *= 0.9 * self.gamma
        self.traces[state, action] += 1
        self.q += self.step_size(state, action) * (target - self.q[state, action]) * self.traces

    def clears(self, terminated: bool, truncated: bool) -> bool:
        return terminated or truncated

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        super().observe(s, a, r, s2, terminated, cut)
        if self.clears(terminated, cut):
            self.reset()


class Dyna(QLearning):
    def reset(self) -> None:
        self.model: dict[tuple[int, int], Any] = {}

    def observe(self, s: int, a: int, *outcome: Any) -> None:
        self.model[s, a] = outcome
        pairs = list(self.model)
        for pair in [(s, a), *(pairs[at] for at in self.rng.integers(len(pairs), size=3))]:
            super().observe(*pair, *self.model[pair])


class Replay(QLearning):
    warm_up = 1

    def reset(self) -> None:
        self.buffer: deque[Any] = deque(maxlen=2000)

    def sample(self) -> Any:
        return self.rng.integers(len(self.buffer), size=2)

    def observe(self, *step: Any) -> None:
        self.buffer.append(step)
        for at in self.sample() if len(self.buffer) >= self.warm_up else []:
            super().observe(*self.buffer[at])


class PrioritisedReplay(Replay):
    def reset(self) -> None:
        self.buffer = deque(maxlen=6)

    def sample(self) -> Any:
        errors = np.array(
            [
                abs(self.target(r, 0 if ended else self.ahead(s, s2)) - self.q[s, a]) + 0.01
                for s, a, r, s2, ended, _ in self.buffer
            ]
        )
        return self.rng.choice(len(errors), size=2, p=errors / errors.sum())


class FrozenReplay(Replay):
    """As DQN does, it waits for data and bootstraps from an old copy of its table."""

    warm_up, frozen = 1000, None

    def ahead(self, state: int, next_state: int) -> float:
        return self.frozen[next_state, : self.task.actions[next_state]].max()

    def learn(self, state: int, action: int, target: float) -> None:
        super().learn(state, action, target)
        if self.steps % 2000 == 0:
            self.frozen = self.q.copy()

    def observe(self, *step: Any) -> None:
        self.frozen = self.q.copy() if self.frozen is None else self.frozen
        super().observe(*step)


class Td0(Student):
    def act(self, state: int) -> int:
        return self.rng.choice(self.q.shape[1], p=self.task.policy[state])

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        self.learn(s, 0, r + self.gamma * (not terminated) * self.q[s2, 0])

    def estimate(self) -> Any:
        return self.q[:, 0]


class ActorCritic(Td0):
    def reset(self) -> None:
        self.preferences = np.zeros(self.q.shape)

    def policy(self) -> Any:
        legal = np.arange(self.q.shape[1]) < np.maximum(self.task.actions, 1)[:, None]
        weights = legal * np.exp(self.preferences.clip(-30, 30))
        return weights / weights.sum(1, keepdims=True)

    def act(self, state: int) -> int:
        return self.rng.choice(self.q.shape[1], p=self.policy()[state])

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        error = r + self.gamma * (not terminated) * self.q[s2, 0] - self.q[s, 0]
        self.preferences[s] += 0.1 * error * (np.eye(self.q.shape[1])[a] - self.policy()[s])
        super().observe(s, a, r, s2, terminated, cut)


class PolicyAlone(ActorCritic):
    def estimate(self) -> Any:
        return np.zeros(len(self.q))


class WithDictionaries:
    def __init__(self, task: tabrl.Task, rng: np.random.Generator) -> None:
        self.task, self.q = task, defaultdict(float)

    def act(self, state: int) -> int:
        actions = range(self.task.actions[state])
        if random.random() < 0.2:
            return random.choice(actions)
        return max(actions, key=lambda action: self.q[state, action])

    def observe(self, s: int, a: int, r: float, s2: int, terminated: bool, cut: bool) -> None:
        if not terminated:
            r += self.task.gamma * max(self.q[s2, b] for b in range(self.task.actions[s2]))
        self.q[s, a] = 0.5 * self.q[s, a] + 0.5 * r

    def estimate(self) -> Any:
        actions = self.task.actions
        return [[self.q[s, a] for a in range(max(actions))] for s in range(len(actions))]


class Batched:
    batched = True

    def __init__(self, task: tabrl.Task, rng: np.random.Generator, runs: int) -> None:
        self.gamma, self.rng, self.run = task.gamma, rng, np.arange(runs)
        self.counts = np.array(task.actions)
        self.legal = np.arange(self.counts.max()) < np.maximum(self.counts, 1)[:, None]
        self.q = np.zeros((runs, *self.legal.shape))

    def ends(self, terminated: Any, truncated: Any) -> Any:
        return terminated

    def act(self, states: Any) -> Any:
        return self.rng.integers(self.counts[states])

    def observe(self, s: Any, a: Any, r: Any, s2: Any, terminated: Any, cut: Any) -> None:
        ahead = np.where(self.legal[s2], self.q[self.run, s2], -np.inf).max(1)
        target = r + self.gamma * ~self.ends(terminated, cut) * ahead
        self.q[self.run, s, a] += 0.2 * (target - self.q[self.run, s, a])

    def estimate(self) -> Any:
        return self.q
