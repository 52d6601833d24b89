"""What a comparison finds: its numbers, figures and tables."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypedDict, Unpack

from numpy.typing import NDArray

from . import _native
from ._frames import Table


class PlotOptions(TypedDict, total=False):
    """The flags of `tabrl plot`, which are also the keys of a `[[figure]]` table."""

    out: str | os.PathLike[str]
    y: str
    x: str
    by: str
    learners: Sequence[str]
    models: Sequence[str]
    statistic: Literal["mean", "median"]
    averaged: bool
    per_step: bool
    y_factor: float
    x_scale: Literal["linear", "log"]
    y_scale: Literal["linear", "log"]
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    x_label: str
    y_label: str
    title: str
    subtitle: str
    caption: str
    labels: Sequence[str]
    size: str
    font_size: float
    levels: Mapping[str, float]


@dataclass(frozen=True)
class Figure:
    """A picture, which a notebook shows."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


class Results:
    """What `compare` finds. Each key of `--json` is an attribute. A notebook shows the report."""

    learners: list[dict[str, Any]]
    """A row for each learner, with each metric's mean at the end."""
    dp: list[dict[str, Any]]
    """A row for each method of dynamic programming, with the sweeps that it took."""
    verdict: list[str]
    """Who leads, whose values have converged, and whose policy is optimal."""

    def __init__(self, native: _native.Results) -> None:
        self._native = native
        vars(self).update(native.summary())

    @cached_property
    def runs(self) -> dict[str, NDArray[Any]]:
        """The columns of `runs.csv`: every run at every checkpoint, for `pandas.DataFrame`."""
        return self._native.table("runs.csv")

    @cached_property
    def html(self) -> str:
        """The report with its plots, as one page."""
        return self._native.html()

    @cached_property
    def tables(self) -> Table:
        """The columns of `tables.csv`: what the first seed of each learner ended with."""
        return Table(self._native.table("tables.csv"))

    @cached_property
    def policies(self) -> dict[tuple[str, str], Table]:
        """By model and learner: the policy that the first seed ended with. `evaluate` takes it."""
        return {key: Table(columns) for key, columns in self._native.policies().items()}

    def plot(self, **keys: Unpack[PlotOptions]) -> Figure:
        """Draws one panel, and saves it if `out` names a .png, .svg or .pdf file.

        If `out` names a .gif file, this saves a grid being learned, and returns the last frame.
        """
        return Figure(self._native.plot(dict(keys)))

    def latex(self) -> str:
        """The ranking as a LaTeX `tabular`, with a column for each model."""
        return self._native.latex()

    def _repr_html_(self) -> str:
        # A frame keeps the report's style out of the notebook.
        page = self.html.replace("&", "&amp;").replace('"', "&quot;")
        fit = "this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'"
        style = "width: 100%; height: 60em; border: 0"
        return f'<iframe title="Report" style="{style}" onload="{fit}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return "\n".join(self.verdict)
