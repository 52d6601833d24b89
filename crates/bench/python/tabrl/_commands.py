"""`rollout`, `check` and `export`."""

import os
from types import SimpleNamespace
from typing import Literal, Unpack

from . import _frames, _native, _policy
from ._model import Model
from ._notices import warn
from ._options import ModelOptions
from ._policy import PolicyLike
from ._sources import ModelLike, as_model, model


class RolloutOptions(ModelOptions, total=False):
    """The flags of `tabrl rollout`."""

    steps: float
    episodes: float
    epsilon: float
    time_limit: int
    seed: int
    out: str | os.PathLike[str]


def rollout(mdp: ModelLike, policy: PolicyLike, **options: Unpack[RolloutOptions]) -> _frames.Table:
    """The columns of a log of so many `steps` or `episodes`, for `pandas.DataFrame` or for `fit`.

    It follows `policy`, but acts at random with probability `epsilon`. A step's `return` is its
    reward and all that follow it, discounted. `out` is a file to save it in too.
    """
    settings = dict(options)
    mdp = _noting_estimate(as_model(mdp, settings))
    if policy is None:
        raise ValueError("give a policy to follow")
    given, unrolled = _policy.for_rust(policy, mdp), mdp._unrolled
    return unrolled._named(_native.rollout(unrolled._native, given, settings))


class Check(SimpleNamespace):
    """What `check` finds. Each key of `--json` is an attribute."""

    concerns: list[str]
    """Whatever is valid, but may be a mistake."""
    _text: str

    def __repr__(self) -> str:
        return self._text.rstrip()


def check(mdp: ModelLike, **options: Unpack[ModelOptions]) -> Check:
    """Sums up a model, and points out anything suspicious."""
    text, found = model(mdp, **options)._native.check()
    return Check(**found, _text=text)


def export(
    mdp: ModelLike,
    out: str | os.PathLike[str],
    *,
    format: Literal["csv", "json"] | None = None,
    **options: Unpack[ModelOptions],
) -> None:
    """Saves a model as a `.csv` or a `.json` file, which is gzipped if its name ends in `.gz`."""
    mdp = _noting_estimate(model(mdp, **options))
    mdp._native.export(os.fspath(out), {"format": format})


def _noting_estimate(mdp: Model) -> Model:
    """A table has no place to say that its model is an estimate, so a warning does."""
    if mdp.estimated_from is not None:
        warn(f"the model is an estimate from {mdp.estimated_from:,} steps, and not the real task")
    return mdp
