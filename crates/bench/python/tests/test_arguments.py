"""An argument means the same in every call, and a result survives a copy."""

import copy
import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import tabrl

COLUMNS = {"state": ["tier", "level"]}
QUICK = {"seeds": 2, "steps": 2000, "learners": ["td0"]}


def ladder() -> pd.DataFrame:
    """To quit pays the level. To climb from level 1 is worth γ × 6."""
    rows = [
        ("a", 1, "quit", None, None, 1),
        ("a", 1, "climb", "a", 6, 0),
        ("a", 6, "quit", None, None, 6),
    ]
    names = ["tier", "level", "action", "next_tier", "next_level", "reward"]
    return pd.DataFrame(rows, columns=names)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("start", "value"),
    [
        (("a", 6), 6),
        ("a+1", 3),
        ({("a", 1): 0.5, ("a", np.int64(6)): 0.5}, 4.5),
        ([0.25, 0.75, 0], 5.25),
    ],
)
def test_a_start_and_a_policy_in_every_call(start: Any, value: float) -> None:
    table, log = ladder().assign(probability=1), ladder().assign(terminated=[1, 0, 1])
    table.to_csv("ladder.csv", index=False)
    mdp = tabrl.model(table, gamma=0.5, columns=COLUMNS)
    policy = {("a", 1): "climb", ("a", 6): {"quit": 1}}
    for source, options in [(mdp, {}), ("ladder.csv", {"gamma": 0.5, "columns": COLUMNS})]:
        options = options | {"start": start}
        assert tabrl.solve(source, **options).start_value == pytest.approx(value)
        assert tabrl.evaluate(source, policy, **options).start_value == pytest.approx(value)
        assert tabrl.env(source, **options).initial_state_distrib @ [3, 6, 0] == value
        learned = tabrl.compare(source, policy=policy, **options, **QUICK).learners[0]
        assert learned["start_estimate"] == pytest.approx(value, abs=0.05)
    fitted = tabrl.fit(
        log, model=mdp, columns=COLUMNS, start=start, policy=policy, method="empirical"
    )
    assert fitted.start_value == pytest.approx(value)


@pytest.mark.parametrize("model", ["frozenlake", "gambler"])
def test_a_policy_by_step_is_a_policy(model: str) -> None:
    best = tabrl.solve(model, horizon=12)
    assert tabrl.evaluate(model, best.policy_by_step, horizon=12).values == pytest.approx(
        best.values
    )


def test_terminal_states_are_declared_and_their_q_is_zero() -> None:
    table = {"state": [1], "action": [0], "next_state": [2], "probability": [1], "cost": [3]}
    for terminal in (2, [2], "2", "unlisted"):
        assert tabrl.solve(table, gamma=0.9, terminal=terminal).q.tolist() == [[3], [0]]
    with pytest.raises(ValueError, match='terminal="2"'):
        tabrl.solve(table, gamma=0.9)


def test_rewards_that_could_be_read_in_two_ways_are_refused() -> None:
    P, R = [np.eye(2), np.eye(2)[::-1]], np.array([[1.0, 5], [0, 2]])
    with pytest.raises(ValueError, match="column_stack"):
        tabrl.model(P=P, R=[R[:, 0], R[:, 1]], gamma=0.9)
    for masked in (np.ma.masked_equal(R, 5), [np.ma.masked_equal(np.eye(2), 0)] * 2):
        with pytest.raises(ValueError, match="masked"):
            tabrl.model(P=P, R=masked, gamma=0.9)


@pytest.mark.parametrize(
    "options", [{}, {"horizon": 3, "start": 2}, {"average": True}, {"minimize": True, "gamma": 0.5}]
)
@pytest.mark.parametrize("name", ["frozenlake", "gambler", "forest"])
def test_a_model_survives_a_copy(name: str, options: dict[str, Any]) -> None:
    mdp = tabrl.model(name, **options)
    for again in (pickle.loads(pickle.dumps(mdp)), copy.deepcopy(mdp)):
        assert repr(again) == repr(mdp) and np.array_equal(again.start, mdp.start)
        assert np.array_equal(tabrl.solve(again).q, tabrl.solve(mdp).q)


def test_results_survive_a_copy() -> None:
    results = tabrl.compare("gridworld", **QUICK)
    again = pickle.loads(pickle.dumps(results))
    assert (again.learners, again.html) == (results.learners, results.html)
    assert pd.DataFrame(copy.deepcopy(again).runs).equals(pd.DataFrame(results.runs))


def test_an_input_is_not_overwritten_from_another_folder(tmp_path: Path) -> None:
    text = "state,action,next_state,probability,reward,value\n0,0,0,1,1,9\n"
    Path("values.csv").write_text(text)
    with pytest.warns(UserWarning):
        mdp = tabrl.model("values.csv", gamma=0.5)
    os.chdir(tmp_path.parent)
    with pytest.raises(ValueError, match="values.csv"):
        tabrl.solve(mdp, out=tmp_path)
    assert (tmp_path / "values.csv").read_text() == text


def test_the_type_hints_name_exactly_the_options_that_rust_declares() -> None:
    from tabrl._commands import RolloutOptions
    from tabrl._compare import CompareOptions
    from tabrl._fit import FitOptions
    from tabrl._options import ModelOptions, WorkOptions
    from tabrl._results import PlotOptions
    from tabrl._solve import SolveOptions

    declared = {name: set(options) for name, options in tabrl._native.option_names().items()}
    model, work = ModelOptions.__optional_keys__, WorkOptions.__optional_keys__
    task = {"gamma", "start", "horizon", "minimize", "columns"}
    assert model - work == declared["model"]
    assert SolveOptions.__optional_keys__ - model == declared["solve"]
    assert CompareOptions.__optional_keys__ - model == declared["compare"] | {"out"}
    assert PlotOptions.__optional_keys__ == declared["plot"]
    assert FitOptions.__optional_keys__ - work - task == declared["fit"] | {"time_format", "out"}
    assert RolloutOptions.__optional_keys__ - model == declared["rollout"] | {"out"}
