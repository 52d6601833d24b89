"""The models of the solver race. Row s * A + a of P holds the successors of (s, a)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import label
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.stats import binom

Array = NDArray[Any]
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]


class Model(NamedTuple):
    P: sp.csr_matrix
    r: Array
    gamma: float
    S: int
    A: int

    def save(self, path: str) -> None:
        P, R = self.P, self.r.reshape(self.S, self.A)
        np.savez(path, data=P.data, indices=P.indices, indptr=P.indptr, R=R, gamma=self.gamma)


def from_rows(successors: Array, chances: Array, r: Array, gamma: float, A: int) -> Model:
    """The first two have a row for each pair. Repeats are summed, and zeros dropped."""
    pairs, k = successors.shape
    starts = np.arange(0, pairs * k + 1, k, dtype=np.int32)
    entries = (np.array(chances, float).ravel(), successors.ravel().astype(np.int32), starts)
    P = sp.csr_matrix(entries, shape=(pairs, pairs // A))
    P.sum_duplicates()
    P.eliminate_zeros()
    return Model(P, np.array(r, float).ravel(), gamma, pairs // A, A)


def garnet(rng: Generator, S: int, A: int = 10, k: int = 10) -> Model:
    successors = np.sort(rng.integers(S, size=(S * A, k)), axis=1)
    while (repeats := (np.diff(successors, axis=1) == 0).any(axis=1)).any():
        successors[repeats] = np.sort(rng.integers(S, size=(repeats.sum(), k)), axis=1)
    return from_rows(successors, rng.dirichlet(np.ones(k), S * A), rng.random(S * A), 0.99, A)


def dense(rng: Generator, S: int, A: int = 20) -> Model:
    chances = rng.random((S * A, S))
    chances /= chances.sum(1, keepdims=True)
    everywhere = np.tile(np.arange(S, dtype=np.int32), (S * A, 1))
    return from_rows(everywhere, chances, rng.random(S * A), 0.95, A)


def forest(S: int) -> Model:
    """MDPtoolbox's forest: action 0 waits, and action 1 cuts."""
    successors, r = np.zeros((S, 2, 2), int), np.zeros((S, 2))
    successors[:, 0, 1] = np.minimum(np.arange(S) + 1, S - 1)
    r[1:, 1] = 1
    r[-1] = 4, 2
    return from_rows(successors.reshape(-1, 2), np.tile([[0.1, 0.9], [1, 0]], (S, 1)), r, 0.96, 2)


def inventory(rng: Generator, S: int, A: int = 50, k: int = 30) -> Model:
    """A state is the stock, and an action the order. Demand is binomial, and unmet sales are lost."""
    demand = np.arange(k)
    chances = binom.pmf(demand, k - 1, rng.uniform(0.45, 0.55))
    stock, order = np.divmod(np.arange(S * A), A)
    offered = np.minimum(stock + order, S - 1)[:, None]
    left = np.maximum(offered - demand, 0)
    r = (offered - left) @ chances - 0.5 * order - 2.0 * (order > 0) - 0.01 * (left @ chances)
    return from_rows(left, np.tile(chances / chances.sum(), (S * A, 1)), r, 0.999, A)


def on_squares(free: Array, slip: float, gamma: float) -> Model:
    """The largest connected set of free squares. Each step costs 1 until the last state."""
    regions, _ = label(free)
    free = np.pad(regions == 1 + np.bincount(regions.ravel())[1:].argmax(), 1)
    y, x = np.nonzero(free)
    states, state_at = np.arange(len(y)), np.full(free.shape, -1)
    state_at[y, x] = states
    ahead = np.stack([state_at[y + dy, x + dx] for dy, dx in MOVES], 1)
    ahead = np.where(ahead < 0, states[:, None], ahead)
    ahead[-1] = states[-1]
    successors = np.stack([ahead, np.roll(ahead, 1, 1), np.roll(ahead, -1, 1)], 2).reshape(-1, 3)
    r = np.full(ahead.shape, -1.0)
    r[-1] = 0
    return from_rows(successors, np.tile([1 - 2 * slip, slip, slip], (r.size, 1)), r, gamma, 4)


def grid(rng: Generator, side: int) -> Model:
    return on_squares(rng.random((side, side)) >= 0.2, 0.1, 0.999)


def maze(rng: Generator, side: int, gamma: float) -> Model:
    """A random spanning tree of rooms, so that one path joins any two."""
    m = side // 2
    rooms = np.arange(m * m).reshape(m, m)
    one = np.r_[rooms[:, :-1].ravel(), rooms[:-1].ravel()]
    other = np.r_[rooms[:, 1:].ravel(), rooms[1:].ravel()]
    doors = sp.csr_matrix((1 + rng.random(len(one)), (one, other)), shape=(m * m, m * m))
    tree = minimum_spanning_tree(doors).tocoo()
    free = np.zeros((side, side), bool)
    free[::2, ::2] = True
    free[tree.row // m + tree.col // m, tree.row % m + tree.col % m] = True
    return on_squares(free, 0.0, gamma)


def shuffled(model: Model, rng: Generator) -> Model:
    """The same model with its states renumbered at random, but for the last."""
    old = np.r_[rng.permutation(model.S - 1), model.S - 1]
    rows = (old[:, None] * model.A + np.arange(model.A)).ravel()
    P = model.P[rows][:, old]
    P.sort_indices()
    return model._replace(P=P, r=model.r[rows])


def make(name: str, seed: int, scale: float) -> Model:
    """The named model, with about `scale` times its usual number of non-zeros."""
    rng, side = np.random.default_rng(seed), 2 * int(250 * scale**0.5)
    makers: dict[str, Callable[[], Model]] = {
        "garnet": lambda: garnet(rng, int(100_000 * scale)),
        "dense": lambda: dense(rng, int(1000 * scale**0.5)),
        "forest": lambda: forest(int(100_000 * scale)),
        "inventory": lambda: inventory(rng, int(2000 * scale)),
        "grid": lambda: grid(rng, side),
        "grid-shuffled": lambda: shuffled(grid(rng, side), rng),
        "maze": lambda: maze(rng, side, 0.999),
        "maze-undiscounted": lambda: maze(rng, side, 1.0),
    }
    return makers[name]()
