"""Logs in DataFrames."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pytest

import tabrl


def events() -> pd.DataFrame:
    """Twenty customers walk for 0, and a month later open for 2 or 4. The rows are out of order."""
    rows = [(i, "2024-02-01", "door", "open", 2 + i % 2 * 2, True) for i in range(20)]
    rows += [(i, "2024-01-15", "hall", "walk", 0, False) for i in range(20)]
    return pd.DataFrame(
        rows, columns=["id", "timestamp", "state", "action", "reward", "terminated"]
    )


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_an_event_log(zone: str | None) -> None:
    log = events().assign(timestamp=lambda log: pd.to_datetime(log.timestamp).dt.tz_localize(zone))
    fitted = tabrl.fit(log, gamma=0.5, columns={"episode": "id"})
    assert pd.DataFrame(fitted.table).set_index("state").value.to_dict() == pytest.approx(
        {"door": 3, "hall": 1.5}
    )
    assert fitted.behavior["value"] == pytest.approx(1.5)


def test_times_are_read_as_told_and_the_fit_is_saved(tmp_path: Path) -> None:
    # If the month came first, each customer would open the door before walking to it.
    log = events().assign(timestamp=["01/02/2024"] * 20 + ["02/01/2024"] * 20)
    tabrl.fit(log, gamma=0.5, columns="episode=id", time_format="%d/%m/%Y", out=tmp_path)
    saved = pd.read_csv(tmp_path / "values.csv").set_index("state").value
    assert saved.to_dict() == pytest.approx({"door": 3, "hall": 1.5})


def test_an_event_log_keeps_its_integer_states() -> None:
    log = events().assign(state=[7] * 20 + [3] * 20)
    states = tabrl.fit(log, gamma=0.5, columns="episode=id").states
    assert (states.tolist(), states.dtype.kind) == ([3, 7], "i")


def test_the_result_shows_the_answer_and_has_q_and_the_changes() -> None:
    steps = [(1, 0, 0, 2, False), (2, 0, 4, 3, True), (1, 1, 1, 3, True), (1, 1, 1, 3, True)]
    log = pd.DataFrame(
        steps * 30, columns=["state", "action", "reward", "next_state", "terminated"]
    )
    fitted = tabrl.fit(log, gamma=0.5)
    assert fitted.q[:2].tolist() == [[2, 1], [4, -float("inf")]]
    [change] = pd.DataFrame(fitted.changes).to_dict("records")
    assert change == pytest.approx(
        {"state": 1, "usual_action": 1, "usual_share": 2 / 3, "action": 0, "gain": 2 / 3}
    )
    assert repr(fitted).startswith(fitted.summary) and "1 (67%)" in repr(fitted)


def test_the_numbers_are_the_commands(command: Callable[[str], Any]) -> None:
    events().to_csv("log.csv", index=False)
    printed = command("fit log.csv --gamma 0.5 --columns episode=id --policy uniform")
    for log in ("log.csv", events()):
        fitted = tabrl.fit(log, gamma=0.5, columns="episode=id", policy="uniform")
        assert (fitted.held_out, fitted.values.tolist()) == (printed["held_out"], printed["values"])
        assert fitted.evaluation == printed["evaluation"]
        assert all(hasattr(fitted, key) for key in printed)


def test_a_fitted_policy_is_evaluated_on_the_true_model() -> None:
    columns = {
        "state": [1, 1, 2],
        "action": [5, 6, 5],
        "reward": [0, 1, 4],
        "next_state": [2, 3, 3],
    }
    rows = pd.DataFrame(columns).assign(terminated=[False, True, True])
    truth = tabrl.model(rows.assign(probability=1), gamma=0.5, start=1)
    fitted = tabrl.fit(pd.concat([rows.iloc[[0, 2, 1]]] * 30), model=truth, policy=[6, 5, -1])
    assert (fitted.states.tolist(), fitted.policy.tolist()) == ([1, 2, 3], [5, 5, -1])
    assert fitted.true_start_value == tabrl.evaluate(truth, fitted).start_value == pytest.approx(2)
    assert fitted.evaluation["exact"] == pytest.approx(1)


def test_a_missing_cell_is_a_value_error() -> None:
    with pytest.raises(ValueError, match="action"):
        tabrl.fit(events().assign(action=None), gamma=0.5, columns="episode=id")


def test_the_average_reward_is_refused_before_the_log_is_read() -> None:
    options: dict[str, Any] = {"average": True}
    with pytest.raises(ValueError, match="discounted or total reward"):
        tabrl.fit("no-such-log.csv", **options)
