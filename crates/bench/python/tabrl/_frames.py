"""Puts a table in the typed columns that the Rust readers borrow, and keeps its missing values.

narwhals gives one view of pandas, polars and Arrow.
"""

import os
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._labels import label

Columns = list[tuple[str, Any]]
Spellings = dict[Hashable, str]
# The code of each cell, and the text that each code stands for.
Coded = tuple[NDArray[np.int64], list[str]]
"""The text of each tuple or other object in a table, so that cells that are equal share one."""

_MISSING = np.iinfo(np.int64).min
_PLAIN = (bool, int, float, np.bool_, np.int64, np.float64)


class Table(dict[str, NDArray[Any]]):
    """Columns that tabrl has made, which remember those that a state spans."""

    state_columns: list[str] | None = None


def with_own_columns(table: Any, options: dict[str, Any]) -> dict[str, Any]:
    """`options`, which say where the state is if `table` knows that."""
    if isinstance(table, Table) and table.state_columns and options.get("columns") is None:
        return options | {"columns": {"state": "+".join(table.state_columns)}}
    return options


def is_table(value: Any) -> bool:
    """Whether it is a DataFrame, or a dictionary of columns."""
    if isinstance(value, Mapping):
        return all(
            isinstance(name, str)
            and not isinstance(cells, str | Mapping)
            and hasattr(cells, "__len__")
            for name, cells in value.items()
        )
    return hasattr(type(value), "columns")


def path_or_columns(what: str, value: Any) -> str | Columns:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if is_table(value):
        return columns(value)
    raise ValueError(f"a {type(value).__name__} is no {what}; give a DataFrame or a path")


def columns(table: Any) -> Columns:
    spellings: Spellings = {}
    if not isinstance(table, Mapping):
        table = _by_name(table)
    return [(str(name), _column(name, cells, spellings)) for name, cells in table.items()]


def _by_name(table: Any) -> Mapping[Any, Any]:
    import narwhals as nw

    if hasattr(table, "reset_index"):
        unlisted = [name for name in table.index.names if name and name not in table.columns]
        table = table.reset_index(unlisted) if unlisted else table
    frame = nw.from_native(table, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise ValueError(f"a {type(table).__name__} is no table of pandas, polars or Arrow")
    return (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_dict()


def _column(name: object, cells: Any, spellings: Spellings) -> Any:
    if isinstance(cells, np.ndarray):
        if cells.ndim != 1:
            raise ValueError(f"the column {name} has shape {cells.shape}; give a cell for each row")
        return _array(cells, spellings)
    if not isinstance(cells, list | tuple | range):
        import narwhals as nw

        series = nw.from_native(cells, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            return _series(series, spellings)
    cells = list(cells)
    # numpy would turn whole numbers into floats if there were floats among them, or if they were huge.
    if len(set(map(type, cells))) == 1 and type(cells[0]) in _PLAIN:
        if (array := np.array(cells)).dtype == type(cells[0]):
            return array
    return _objects(cells, spellings)


def _series(series: Any, spellings: Spellings) -> Any:
    import narwhals as nw

    dtype, is_null = series.dtype, series.is_null().to_numpy()
    if dtype.is_float() or (dtype == nw.Boolean and not is_null.any()):
        return _array(series.to_numpy(), spellings)
    if dtype.is_integer() and dtype not in (nw.UInt64, nw.Int128, nw.UInt128):
        integers = np.ascontiguousarray(series.fill_null(0).to_numpy(), np.int64)
        return np.where(is_null, _MISSING, integers) if is_null.any() else integers
    if dtype in (nw.Datetime, nw.Duration):
        return _array(series.to_numpy(), spellings)
    if dtype in (nw.String, nw.Categorical, nw.Enum) and not is_null.all():
        if series.implementation.is_pandas():
            codes, distinct = series.to_native().factorize()
            return _coded(codes, list(distinct), spellings)
        distinct = series.cast(nw.String).drop_nulls().unique().to_list()
        codes = series.cast(nw.String).replace_strict(distinct, range(len(distinct)))
        return _coded(codes.fill_null(-1).to_numpy(), distinct, spellings)
    return _objects(series.to_list(), spellings)


def _array(cells: NDArray[Any], spellings: Spellings) -> Any:
    kind = cells.dtype.kind
    if type(cells) is np.ndarray:
        if kind == "M":
            unit = "ns" if np.datetime_data(cells.dtype)[0] == "ns" else "us"
            ticks = np.ascontiguousarray(cells, f"M8[{unit}]").view(np.int64)
            return ticks, 10**9 if unit == "ns" else 10**6
        if kind == "m":
            return np.ascontiguousarray(cells, "m8[ns]").view(np.int64)
        if kind == "f" and cells.itemsize < 8:
            # A float32 of 0.1 is written as 0.1 in a file, but a plain cast gives 0.10000000149.
            distinct, codes = np.unique(cells, return_inverse=True)
            return distinct.astype(str).astype(np.float64)[codes]
        if kind in "bif" or (kind == "u" and cells.itemsize < 8):
            return np.ascontiguousarray(cells, {"b": np.bool_, "f": np.float64}.get(kind, np.int64))
    return _objects(cells.tolist(), spellings)


def _objects(cells: list[Any], spellings: Spellings) -> Coded:
    try:
        distinct = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:
        # A list or an array cannot be a key, but its text can.
        return _objects(list(map(label, cells)), spellings)
    codes = np.fromiter(map(distinct.__getitem__, cells), np.int64, len(cells))
    return _coded(codes, list(distinct), spellings)


def _coded(codes: NDArray[Any], distinct: list[Any], spellings: Spellings) -> Coded:
    def text(cell: Any) -> str:
        is_scalar = isinstance(cell, str | int | float | np.generic)
        return label(cell) if is_scalar else spellings.setdefault(cell, label(cell))

    return np.ascontiguousarray(codes, np.int64), list(map(text, distinct))
