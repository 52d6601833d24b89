"""Learners over many seeds, measured against the exact answer."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias, Unpack

from numpy.typing import NDArray

from . import _native
from ._learner import Factory
from ._model import ModelLike, as_model
from ._options import ModelOptions

Setting: TypeAlias = float | str | Sequence[float | str]
"""A constant, a schedule such as `"10/(9+n)"`, or a list of them to sweep."""


class CompareOptions(ModelOptions, total=False):
    """The flags of `tabrl compare`."""

    seeds: int
    seed: int
    steps: float
    episodes: float
    starts: Literal["exploring", "model"]
    checkpoints: int
    spacing: Literal["log", "linear"]
    alpha: Setting
    epsilon: Setting
    time_limit: int
    policy: str | os.PathLike[str]
    aliased: Sequence[Sequence[int | str]]
    metric: str
    over: Literal["last", "curve"]
    tune: bool
    target_error: float
    out: str | os.PathLike[str]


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
        return self._native.runs()

    @cached_property
    def html(self) -> str:
        """The report with its plots, as one page."""
        return self._native.html()

    def _repr_html_(self) -> str:
        # A frame keeps the report's style out of the notebook.
        page = self.html.replace("&", "&amp;").replace('"', "&quot;")
        fit = "this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'"
        style = "width: 100%; height: 60em; border: 0"
        return f'<iframe title="Report" style="{style}" onload="{fit}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return "\n".join(self.verdict)


def compare(
    mdp: ModelLike = "gridworld",
    learners: Iterable[str | Factory | tuple[str, Factory]] | Mapping[str, Factory] | None = None,
    **options: Unpack[CompareOptions],
) -> Results:
    """Runs learners over many seeds, and measures how each converges to its exact target.

    `mdp` is a model or, for built-in learners, an experiment: a gallery's name, a `.toml` file or
    a saved manifest. A learner is a built-in name with any settings, as in `"sarsa:alpha=0.1"`, or
    a class like `Learner`. Any callable will do for the class, and `(name, callable)` names it.
    Nothing is saved unless `out` names a folder.
    """
    settings: dict[str, Any] = dict(options)
    is_name = isinstance(mdp, str | os.PathLike)
    named = None if learners is None else _named(learners)
    if is_name and not any(factory for _, factory in named or []):
        return Results(_native.compare(str(os.fspath(mdp)), named, settings))
    model = as_model(mdp, settings)
    return Results(_native.compare(model._native, named, settings))


def _named(learners: Any) -> list[tuple[str, Factory | None]]:
    if isinstance(learners, Mapping):
        learners = learners.items()
    elif isinstance(learners, str) or not isinstance(learners, Iterable):
        learners = [learners]
    return [_name(learner) for learner in learners]


def _name(learner: Any) -> tuple[str, Factory | None]:
    match learner:
        case str():
            return learner, None
        case (str(name), factory) if callable(factory):
            return name, factory
        case _ if callable(learner):
            return getattr(getattr(learner, "func", learner), "__name__", "learner"), learner
    raise ValueError(f"{learner!r} is no learner; give a name, or a class (and not an instance)")
