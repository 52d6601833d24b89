"""Solve a finite MDP exactly, compare tabular learners on it, or learn from a log.

Arguments are named as the flags of the `tabrl` command are, and results as its JSON keys are.
Bad input raises `ValueError`.
"""

from typing import TYPE_CHECKING, Unpack

from . import _native
from ._compare import Results, compare
from ._fit import Fit, fit
from ._learner import Learner, Task
from ._model import Model, ModelLike, as_model, model
from ._options import ModelOptions
from ._solve import Solution, evaluate, solve

if TYPE_CHECKING:
    from ._env import Env

__all__ = [
    "Fit",
    "Learner",
    "Model",
    "Results",
    "Solution",
    "Task",
    "compare",
    "env",
    "evaluate",
    "fit",
    "model",
    "solve",
]
__version__: str = _native.VERSION

_native.identify(_native.__file__)


def env(mdp: ModelLike, *, time_limit: int | None = None, **options: Unpack[ModelOptions]) -> "Env":
    """The model as a `gymnasium.Env`. Only this function needs Gymnasium.

    An observation is an index into `env.model.states`, and an action an index into
    `env.model.actions`. `info["action_mask"]` shows the legal ones, and any other acts as the first
    legal one. Costs come as negative rewards. An episode is truncated after `time_limit` steps, by
    default the model's own limit.
    """
    from ._env import Env

    return Env(as_model(mdp, dict(options)), time_limit)
