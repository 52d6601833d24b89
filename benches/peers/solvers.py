"""Times `tabrl solve` in turn with the fastest known settings of QuantEcon and Storm.

Both sides solve to an error of 1e-6. Reading and building the model are left out on both.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable

# Set before numpy loads, since these would slow it.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

import numpy as np
import scipy.sparse as sp
import stormpy
from quantecon.markov import DiscreteDP

from models import Array, Model, make
from race import arguments, summarise

TOLERANCE = 1e-6
Solver = Callable[[], Array]


def quantecon(m: Model, method: str, sweeps: int = 20) -> Solver:
    if m.P.nnz == m.S * m.A * m.S:
        dp = DiscreteDP(m.r.reshape(m.S, m.A), m.P.toarray().reshape(m.S, m.A, m.S), m.gamma)
    else:
        dp = DiscreteDP(m.r, m.P, m.gamma, *np.divmod(np.arange(m.S * m.A), m.A))
    return lambda: dp.solve(method, epsilon=TOLERANCE, max_iter=10**6, k=sweeps).v


def storm(m: Model) -> Solver:
    """Value iteration for the least cost to the last state. It gives no guarantee."""
    P, cost, goals = m.P, -m.r, [m.S - 1]
    if m.gamma < 1:
        # A discount becomes a chance of moving to one more goal.
        P = sp.hstack([m.gamma * P, sp.csr_matrix(np.full((m.S * m.A, 1), 1 - m.gamma))], "csr")
        P = sp.vstack([P, sp.csr_matrix(([1.0], ([0], [m.S])), shape=(1, m.S + 1))], "csr")
        cost, goals = np.r_[cost, 0.0], [*goals, m.S]
    rows, states = P.shape
    data, models, settings = stormpy.datastructures, stormpy.models, stormpy.environments
    matrix = data.SparseMatrixBuilder[float](rows, states, P.nnz, True, True, states)
    row_of = np.repeat(np.arange(rows), np.diff(P.indptr)).tolist()
    matrix.add_next_values(row_of, P.indices.tolist(), P.data.tolist(), list(range(0, rows, m.A)))
    labels = models.StateLabeling(states)
    for name, members in (("init", [0]), ("end", goals)):
        labels.add_label(name)
        labels.set_states(name, data.BitVector(states, members))
    rewards = models.SparseRewardModel[float](optional_state_action_reward_vector=cost.tolist())
    parts = models.SparseModelComponents[float](matrix.build(), labels, {"": rewards})
    mdp, query = models.SparseMdp[float](parts), stormpy.parse_properties('Rmin=? [F "end"]')[0]

    env = settings.Environment()
    env.solver().force_soundness = False
    for solver in (env.solver().min_max(), env.solver().native()):
        solver.precision = stormpy.Rational(TOLERANCE * (1 - m.gamma) or TOLERANCE)
        solver.relative_termination_criterion = False
    env.solver().min_max().method = settings.MinMaxMethod.VALUE_ITERATION
    return lambda: -np.array(stormpy.model_checking(mdp, query, environment=env).get_value_vector())


PEERS: dict[str, tuple[str, Callable[[Model], Solver]]] = {
    "garnet": ("QuantEcon", lambda m: quantecon(m, "mpi", 10)),
    "dense": ("QuantEcon", lambda m: quantecon(m, "mpi", 2)),
    "forest": ("QuantEcon", lambda m: quantecon(m, "mpi")),
    "inventory": ("QuantEcon", lambda m: quantecon(m, "pi")),
    **dict.fromkeys(("grid", "grid-shuffled", "maze", "maze-undiscounted"), ("Storm", storm)),
}


def race(tabrl: str, name: str, model: Model) -> float:
    """Prints one row. Returns the median ratio of the times, or 0 if the values disagree."""
    peer, prepare = PEERS[name]
    solve = prepare(model)
    values = solve()  # also compiles Numba's kernels
    theirs, ours = [], []
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        model.save(file.name)
        for _ in range(5):
            began = time.perf_counter()
            solve()
            theirs.append(time.perf_counter() - began)
            time.sleep(0.2)  # lets BLAS threads stop spinning
            command = [tabrl, "solve", file.name, "--tol", str(TOLERANCE), "--json"]
            answer = json.loads(subprocess.check_output(command))
            ours.append(answer["seconds"])
    gap = np.abs(np.array(answer["values"], float) - values[: model.S]).max()
    ratio: float = statistics.median(a / b for a, b in zip(theirs, ours, strict=True))
    ratio = ratio if gap <= 2 * TOLERANCE else 0.0
    times = [f"{1000 * statistics.median(side):7.1f} ms" for side in (theirs, ours)]
    print(f"{name:18} {peer:9} {times[0]}  tabrl {times[1]}  gap {gap:.0e}  {ratio:5.2f}x")
    return ratio


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("names", nargs="*", default=list(PEERS), help="the models to race on")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies their size")
    args = parser.parse_args()
    summarise([race(args.tabrl, name, make(name, args.seed, args.scale)) for name in args.names])
