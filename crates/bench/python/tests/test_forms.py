"""The other forms in which a model or a log goes in, and those in which they come out."""

import pickle
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

import tabrl

FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
REWARDS = np.array([[0, 0], [0, 1], [4, 2]])
MODELS = ["gridworld", "cliff", "frozenlake", "taxi", "gambler", "blackjack", "access-control"]


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_a_table_and_arrays_give_the_model_back(name: str, minimize: bool) -> None:
    mdp = tabrl.model(name, gamma=0.9, minimize=minimize)
    best, again = tabrl.solve(mdp), tabrl.solve(mdp.table)
    assert [again.value(state) for state in mdp.states] == pytest.approx(best.values)
    assert again.start_value == pytest.approx(best.start_value)

    P, R = mdp.arrays()
    assert P.sum(1) == pytest.approx(1)
    values = np.zeros(len(R))
    for _ in range(300):
        values = (R + 0.9 * (P @ values).reshape(R.shape)).max(1)
    assert values[: len(mdp.states)] * (-1 if minimize else 1) == pytest.approx(
        best.values, abs=1e-9
    )


@pytest.mark.parametrize("name", ["frozenlake", "forest"])
def test_tables_have_the_columns_of_the_commands(name: str, command: Callable[[str], Any]) -> None:
    tabrl.export(name, "model.csv")
    log = tabrl.rollout(name, "optimal", epsilon=0.5, steps=500, seed=3, out="log.csv")
    for table, path in ((tabrl.model(name).table, "model.csv"), (log, "log.csv")):
        saved = pd.read_csv(path)
        assert list(table) == list(saved)
        numbers = ["state", "reward", "probability" if "probability" in table else "return"]
        assert np.allclose(pd.DataFrame(table)[numbers], saved[numbers], equal_nan=True)
    found = vars(tabrl.check("model.csv"))
    assert "valid model" in found.pop("_text") and found == command("check model.csv")


def test_the_returns_of_a_rollout_have_the_values_as_their_means() -> None:
    log = pd.DataFrame(tabrl.rollout("forest", "optimal", steps=100_000, time_limit=5))
    means = log.groupby("state")["return"].mean()
    assert means.tolist() == pytest.approx([26.244, 29.484, 33.484], abs=0.2)


def test_rewards_are_replaced() -> None:
    mdp = tabrl.model(P=FOREST, R=REWARDS, gamma=0.9, layout="ass", actions=["wait", "cut"])
    assert tabrl.solve(tabrl.model(mdp, R=2 * REWARDS)).values[0] == pytest.approx(2 * 26.244)
    assert tabrl.solve(tabrl.model(mdp, R=[1, 1, 1], gamma=0.5)).values == pytest.approx([2] * 3)
    costs = tabrl.model(mdp, cost=lambda state, action: 1 + (action == "wait"), minimize=True)
    assert (tabrl.solve(costs).value(2), tabrl.solve(costs).action(2)) == (pytest.approx(10), "cut")
    for given, cause in [
        ({"cost": REWARDS}, "give R="),
        ({"R": REWARDS.T}, "shape"),
        ({"R": [0, np.nan, 0]}, "state 1, action wait"),
    ]:
        with pytest.raises(ValueError, match=cause):
            tabrl.model(mdp, **given)


def test_arrays_may_have_labels() -> None:
    arrays = {"P": FOREST, "R": REWARDS, "gamma": 0.9, "layout": "ass"}
    best = tabrl.solve(tabrl.model(**arrays, states=["young", (1, 2), 7], start=(1, 2)))
    assert (best.start_value, best.value(7)) == pytest.approx((29.484, 33.484))
    for labels in ({"states": "ab"}, {"states": "abcd"}, {"states": "aab"}, {"actions": "a"}):
        with pytest.raises(ValueError, match=next(iter(labels))):
            tabrl.model(**arrays, **labels)


@pytest.mark.parametrize(
    ("P", "R"),
    [
        ([[[0.5, 0.5], [0, 1]], [[0, 1]]], [[5, 10], [-1]]),
        ([[[0.5, 0.5], [0, 1]], [None, [0, 1]]], [[[5, 5], [0, 10]], [None, [7, -1]]]),
        ([np.array([[0.5, 0.5], [0, 1]]), np.array([[0, 1]])], [np.array([5, 10]), -1]),
    ],
)
def test_putermans_two_states_as_ragged_lists(P: Any, R: Any) -> None:
    """Puterman (1994), example 6.2.1."""
    best = tabrl.solve(tabrl.model(P=P, R=R, gamma=0.95))
    assert best.values == pytest.approx([-60 / 7, -20])
    with pytest.raises(ValueError, match="state 0 has 2 actions in P, and 1 in R"):
        tabrl.model(P=P, R=[[5], R[1]], gamma=0.95)


def test_a_table_of_successors() -> None:
    arrays = {"cost": [[1, 5], [1, np.inf], [0, 0]], "gamma": 1}
    best = tabrl.solve(tabrl.model(next_state=[[1, 2], [2, 0], [2, 2]], **arrays))
    assert best.values.tolist() == [2, 1, 0]
    with pytest.raises(ValueError, match="state 1, action 1: next_state is -1"):
        tabrl.model(next_state=[[1, 2], [2, -1], [2, 2]], **arrays)


def test_a_model_with_stages_survives_a_copy_and_keeps_its_horizon() -> None:
    table = {"steps_left": [2, 1], "state": [0, 0], "action": [4, 7], "next_state": [0, 0]}
    mdp = tabrl.model(table | {"probability": [1, 1], "cost": [3, 8]}, gamma=1, horizon=2)
    best = tabrl.solve(pickle.loads(pickle.dumps(mdp)), gamma=0.5)
    assert (best.start_value, best.policy_by_step.tolist()) == (7, [[4], [7]])
    assert tabrl.evaluate(mdp, best.policy_by_step).start_value == 11
    for call in (
        mdp.arrays,
        lambda: tabrl.solve(mdp, horizon=3),
        lambda: tabrl.model(mdp, cost=[1]),
    ):
        with pytest.raises(ValueError, match="by stage|horizon of 2"):
            call()


@pytest.mark.filterwarnings("ignore:the model is an estimate")
def test_the_model_of_a_log_answers_what_if() -> None:
    log = {"state": "aaab", "action": [1, 1, 2, 1], "next_state": "abba", "cost": [1, 3, 9, 2]}
    log = {name: list(cells) * 10 for name, cells in log.items()}
    fitted = pickle.loads(pickle.dumps(tabrl.fit(log, gamma=0.5, start="a")))
    assert fitted.model.actions.tolist() == [1, 2] and fitted.model.estimated_from == 40
    # V(a) = 9 + V(b) / 2, and V(b) = 2 + V(a) / 2.
    assert tabrl.evaluate(fitted.model, {"a": 2, "b": 1}).start_value == pytest.approx(40 / 3)
    assert tabrl.solve(fitted.model, gamma=0).start_value == pytest.approx(2)
    assert "estimated" in repr(tabrl.solve(fitted.model))


def test_episodes_with_one_more_observation_than_actions() -> None:
    episode = {
        "observations": {"x": np.array([0, 1, 2]), "y": np.zeros((3, 2), int)},
        "actions": np.array([0, 1]),
        "rewards": np.array([1.0, 4]),
        "terminations": np.array([False, True]),
        "truncations": np.array([False, False]),
    }
    dataset = SimpleNamespace(iterate_episodes=lambda: [SimpleNamespace(**episode)] * 5)
    for log in (dataset, [episode] * 5, episode):
        fitted = tabrl.fit(log, gamma=0.5)
        assert (fitted.start_value, len(fitted.states)) == (pytest.approx(3), 3)
    with pytest.raises(ValueError, match="episode 1 has 2 observations and 2 actions"):
        tabrl.fit([episode, episode | {"observations": [0, 1]}], gamma=0.5)


@pytest.mark.parametrize("text", ["S.#\n..G", "\n  S . #\n  . . G\n", ["SF#", "FFG"]])
def test_a_map_as_text_is_solved_and_rendered(text: Any) -> None:
    assert tabrl.solve(text, gamma=1, step_reward=-2).start_value == -4
    env = tabrl.env(text, gamma=1, horizon=5, render_mode="ansi")
    env.reset(seed=0)
    env.step("down")
    assert env.render() == "S · #\n@ · G\n"
    check_env(tabrl.env(text, gamma=1, render_mode="rgb_array"), skip_close_check=True)


def test_a_notebook_shows_pictures_and_keeps_labels_as_text() -> None:
    fitted = tabrl.fit(tabrl.rollout("gambler", "uniform", steps=3000), gamma=0.9)
    for drawn in (tabrl.model("cliff"), tabrl.solve("cliff"), fitted):
        assert "<img" in drawn._repr_html_()
    Path("<b>.csv").write_text("state,next_state,probability\n<i>,<i>,1\n")
    for shown in (tabrl.model("<b>.csv", gamma=0.5), tabrl.solve("<b>.csv", gamma=0.5)):
        page = shown._repr_html_()
        assert "<b>" not in page and "<i>" not in page and ("&lt;b" in page or "&lt;i" in page)


def test_a_map_with_exits_may_be_one_row_or_a_list_of_rows() -> None:
    assert tabrl.solve("-1 S . +2.5", gamma=0.5, step_reward=0).start_value == pytest.approx(1.25)
    results = tabrl.compare([". . +1", "S # -1"], "q-learning", gamma=0.9, seeds=1, steps=10)
    assert [row["model"] for row in results.learners] == ["map"]
