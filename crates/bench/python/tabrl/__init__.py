"""Solve a finite MDP exactly, compare tabular learners on it, or learn from a log.

Arguments are named as the flags of the `tabrl` command are, and results as its JSON keys are.
Bad input raises `ValueError`.
"""

from typing import TYPE_CHECKING, Literal, Unpack

from . import _native
from ._checker import LearnerCheck, check_learner
from ._commands import Check, check, export, rollout
from ._compare import compare, merge
from ._coverage import Coverage
from ._entry import learner
from ._estimate import estimate_model
from ._fit import Fit, fit
from ._learner import Learner, Task
from ._model import Model
from ._options import ModelOptions
from ._results import Results
from ._solve import Solution, evaluate, solve
from ._sources import ModelLike, as_model, model

if TYPE_CHECKING:
    from ._env import Env

__all__ = [
    "Check",
    "Coverage",
    "Fit",
    "Learner",
    "LearnerCheck",
    "Model",
    "Results",
    "Solution",
    "Task",
    "check",
    "check_learner",
    "compare",
    "env",
    "estimate_model",
    "evaluate",
    "export",
    "fit",
    "learner",
    "merge",
    "model",
    "rollout",
    "solve",
]
__version__: str = _native.VERSION

_native.identify(_native.__file__)


def env(
    mdp: ModelLike,
    *,
    time_limit: int | None = None,
    render_mode: Literal["ansi", "rgb_array"] | None = None,
    **options: Unpack[ModelOptions],
) -> "Env":
    """The model as a `gymnasium.Env`. Only this function needs Gymnasium.

    An observation is an index into `env.model.states`, and an action an index into
    `env.model.actions`. `info["action_mask"]` shows the legal ones, and any other acts as the first
    legal one. Costs come as negative rewards. An episode is truncated after `time_limit` steps, by
    default the model's own limit. `render_mode` shows a grid as text or as an image.
    """
    from ._env import Env

    return Env(as_model(mdp, dict(options)), time_limit, render_mode)
