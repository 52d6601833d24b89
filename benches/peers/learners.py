"""Times `tabrl compare` in turn with tuned Numba, on ε-greedy Q-learning and every core.

tabrl's time is that of a long run less that of a short one, so loading and drawing cancel out.
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

import numba_q
from numba_q import Table
from race import arguments, summarise


def from_gymnasium(name: str) -> Table:
    """Short rows are padded with outcomes that never happen."""
    env = gymnasium.make(name).unwrapped
    rows = [list(actions.values()) for actions in env.P.values()]
    most = max(len(outcomes) for actions in rows for outcomes in actions)
    padded = [[o + [(0, *o[-1][1:])] * (most - len(o)) for o in actions] for actions in rows]
    chance, successor, reward, ends = np.moveaxis(np.array(padded, float), -1, 0)
    starts = np.flatnonzero(env.initial_state_distrib)
    return Table(chance, successor.astype(int), reward, ends > 0, starts)


def garnet(seed: int, S: int, A: int, K: int) -> Table:
    rng = np.random.default_rng(seed)
    chance, successor = rng.dirichlet(np.ones(K), (S, A)), rng.integers(0, S, (S, A, K))
    reward = np.repeat(rng.random((S, A, 1)), K, -1)
    return Table(chance, successor, reward, np.zeros((S, A, K), bool), np.arange(S))


def as_json(table: Table) -> str:
    P = [
        [list(zip(*pair, strict=True)) for pair in zip(*state, strict=True)]
        for state in zip(*(array.tolist() for array in table[:4]), strict=True)
    ]
    start = np.bincount(table.starts, minlength=len(P)) / len(table.starts)
    return json.dumps({"P": P, "start": start.tolist()})


def run_tabrl(tabrl: str, model: Path, seeds: int, steps: int) -> tuple[float, float]:
    flags = (
        f"--learners q-learning --seeds {seeds} --steps {steps} --checkpoints 1 --json"
        f" --alpha {numba_q.ALPHA} --epsilon {numba_q.EPSILON}"
        f" --gamma {numba_q.GAMMA} --time-limit {numba_q.LIMIT}"
    )
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        text = subprocess.check_output([tabrl, "compare", model, *flags.split(), "--out", out])
        return time.perf_counter() - began, json.loads(text)["learners"][0]["start_estimate"]


def race(tabrl: str, name: str, table: Table, seeds: int, steps: int) -> float:
    """Prints one row. Returns the median ratio of the times, or 0 if the two learn differently."""
    peers = [numba_q.prepare(table, seeds, lanes) for lanes in (1, 16) if seeds % lanes == 0]
    peer = min(peers, key=lambda run: run(steps // 8)[0])
    times = []
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.json")
        model.write_text(as_json(table))
        for _ in range(3):
            theirs, their_value = peer(steps)
            long, value = run_tabrl(tabrl, model, seeds, steps)
            short, _ = run_tabrl(tabrl, model, seeds, steps // 8)
            times.append((theirs, (long - short) * 8 / 7))
    # One seed's value is too noisy to compare.
    agree = seeds == 1 or abs(value - their_value) <= 0.05 * abs(their_value) + 0.01
    ratio = statistics.median(a / b for a, b in times) if agree else 0.0
    rates = [seeds * steps / statistics.median(side) / 1e6 for side in zip(*times, strict=True)]
    print(
        f"{name:18} Numba {rates[0]:4.0f}  tabrl {rates[1]:4.0f} M steps/s"
        f"  start value {their_value:.3f} and {value:.3f}  {ratio:5.2f}x"
    )
    return ratio


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=64, help="the runs on each side")
    parser.add_argument("--steps", type=int, default=8_000_000, help="the steps in each run")
    parser.add_argument("--garnets", nargs="+", metavar="S,A,K", help="other tables; A is up to 16")
    args = parser.parse_args()
    names = [] if args.garnets else ["FrozenLake8x8-v1", "CliffWalking-v1", "Taxi-v4"]
    tables = {name: from_gymnasium(name) for name in names}
    for sizes in args.garnets or ["100000,4,3"]:
        tables[f"garnet {sizes}"] = garnet(args.seed, *map(int, sizes.split(",")))
    summarise([race(args.tabrl, *named, args.seeds, args.steps) for named in tables.items()])
