"""A table gives what its CSV file gives, whichever library holds it."""

import datetime as dt
import io
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import tabrl

BIG = 2**60
MODEL = f"""state,action,next_state,probability,reward,terminated
{BIG + 1},go,{BIG + 2},1,0.1,
{BIG + 2},go,{BIG + 2},0.5,2,false
{BIG + 2},go,,0.5,2,true
"""
# The last row of an episode says where it had got to. The times undo the order of the rows.
LOG = """episode,timestamp,state,action,reward,terminated
1,2024-02-01 00:10:00,b,x,10,true
1,2024-01-31 23:50:00,a,x,0,false
2,2024-01-31 23:55:00,a,x,0,false
2,2024-02-01 00:00:00,b,,,
"""


def arrow(text: str) -> Any:
    options = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
    return pyarrow.csv.read_csv(io.BytesIO(text.encode()), convert_options=options)


READERS: dict[str, Callable[[str], Any]] = {
    "pandas nullable": lambda text: pd.read_csv(io.StringIO(text), dtype_backend="numpy_nullable"),
    "pandas arrow": lambda text: arrow(text).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas text": lambda text: pd.read_csv(io.StringIO(text), dtype=str),
    "pandas categories": lambda text: pd.read_csv(io.StringIO(text), dtype="category"),
    "pandas objects": lambda text: pd.DataFrame(arrow(text).to_pydict(), dtype=object),
    "polars": lambda text: pl.read_csv(text.encode(), try_parse_dates=True),
    "polars lazy": lambda text: pl.read_csv(text.encode()).lazy(),
    "polars categories": lambda text: pl.read_csv(text.encode(), infer_schema=False).cast(
        pl.Categorical
    ),
    "arrow": arrow,
    "lists": lambda text: arrow(text).to_pydict(),
    "series": lambda text: pl.read_csv(text.encode()).to_dict(),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("reader", READERS)
def test_each_library_keeps_large_ids_missing_values_and_times(reader: str) -> None:
    read = READERS[reader]
    best = tabrl.solve(read(MODEL), gamma=0.9)
    assert best.states.tolist() == [BIG + 1, BIG + 2, "(end)"]
    assert best.values == pytest.approx([0.1 + 0.9 * 2 / 0.55, 2 / 0.55, 0], abs=1e-8)

    fitted = tabrl.fit(read(LOG), gamma=0.9, method="empirical")
    assert fitted.values[:2] == pytest.approx([9, 10])
    with pytest.raises(ValueError, match="action is missing"):
        tabrl.fit(read(LOG.replace("a,x,0,false\n2", "a,,0,false\n2")), gamma=0.9)


def ring(states: list[Any], successors: list[Any], **types: Any) -> pd.DataFrame:
    columns = {"state": states, "action": "go", "next_state": successors}
    return pd.DataFrame(columns | {"probability": 1, "reward": [1, 0]}).astype(types)


@pytest.mark.parametrize(
    ("frame", "labels"),
    [
        (ring([(0, 0), (0, 1)], [(0, np.int64(1)), (np.int32(0), 0.0)]), ["(0, 0)", "(0, 1)"]),
        (ring([[0, 0], [0, 1]], [np.array([0, 1]), np.array([0, 0])]), ["[0, 0]", "[0, 1]"]),
        (ring([0.1, 0.2], [0.2, 0.1], state="float32"), ["0.1", "0.2"]),
        (ring([Decimal("0.1"), Decimal("0.2")], [0.2, 0.1]), ["0.1", "0.2"]),
        (ring([1, 2], [2, 1], state="uint64", next_state="Int8"), [1, 2]),
        (ring([False, True], [True, False], state="boolean"), ["False", "True"]),
        (
            ring(
                ["2024-01-31", "2024-02-01"],
                [dt.date(2024, 2, 1), dt.date(2024, 1, 31)],
                state="M8[s]",
            ),
            ["2024-01-31", "2024-02-01"],
        ),
    ],
)
def test_equal_cells_are_one_label(frame: pd.DataFrame, labels: list[Any]) -> None:
    best = tabrl.solve(frame, gamma=0.5)
    assert best.states.tolist() == labels
    assert best.values == pytest.approx([4 / 3, 2 / 3])


def test_an_id_that_a_float_has_rounded_is_refused() -> None:
    with pytest.raises(ValueError, match="lost digits"):
        tabrl.solve(ring([BIG, BIG + 1], [BIG + 1, BIG], next_state=float), gamma=0.5)


def test_a_masked_cell_is_missing() -> None:
    columns = {name: cells.to_numpy() for name, cells in ring([0, 1], [1, 0]).items()}
    with pytest.raises(ValueError, match="reward is missing"):
        tabrl.solve(columns | {"reward": np.ma.array([1, 0], mask=[0, 1])}, gamma=0.5)


def test_times_with_a_zone_are_in_order_across_a_change_of_clocks() -> None:
    times = pd.to_datetime(["2024-10-27 01:10Z", "2024-10-27 00:50Z"]).tz_convert("Europe/Berlin")
    log = pd.DataFrame({"timestamp": times, "state": ["b", "a"], "action": "x", "reward": [10, 0]})
    log["terminated"] = [True, False]
    for frame in (log, pl.from_pandas(log), pa.Table.from_pandas(log)):
        with pytest.warns(UserWarning):
            assert tabrl.fit(frame, gamma=0.9, method="empirical").values[:2] == pytest.approx(
                [9, 10]
            )


def test_parquet_is_named(tmp_path: Path) -> None:
    ring([0, 1], [1, 0]).to_parquet(tmp_path / "table.parquet")
    for call in (tabrl.solve, tabrl.fit):
        with pytest.raises(ValueError, match="Parquet"):
            call(tmp_path / "table.parquet", gamma=0.9)
