"""A learner with its settings, as `compare` takes it."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._host import Floats, Host
from ._learner import Factory, Task
from ._model import Model


@dataclass(frozen=True)
class LearnerEntry:
    """What `learner` gives."""

    source: str | Factory
    name: str | None = None
    target: Callable[..., ArrayLike] | None = None
    settings: Mapping[str, list[Any]] = field(default_factory=dict)
    """The values to try for each."""

    @property
    def texts(self) -> dict[str, list[str]]:
        """The same values as text, by which Rust knows them."""
        return {key: list(map(_text, values)) for key, values in self.settings.items()}


LearnerLike: TypeAlias = str | Factory | tuple[str, Factory] | LearnerEntry


def learner(
    source: str | Factory,
    /,
    *,
    name: str | None = None,
    target: Callable[..., ArrayLike] | None = None,
    **settings: Any,
) -> LearnerEntry:
    """A built-in learner's name or a class like `Learner`, with its settings, for `compare`.

    A class gets its settings as keyword arguments. A list is a sweep: every value is run, or with
    `tune=True` the best is chosen. To give a list as one value, put it in another list.

    `target` is a class's own fixed point, against which its errors are measured. It is a function
    from the model to a table like a solution's `values` or `q`, and gets any settings that it names.
    """
    if not isinstance(source, str) and not callable(source):
        raise ValueError(f"{source!r} is no learner; give a name, or a class (and not an instance)")
    if target is not None and (isinstance(source, str) or not callable(target)):
        raise ValueError("target: give a function of the model, and only with a class of your own")
    for key in {"label", "only"} & settings.keys():
        raise ValueError(
            f"experiments have a use for the key `{key}`; call the setting another name"
        )
    return LearnerEntry(source, name, target, {key: _sweep(it) for key, it in settings.items()})


def entries(learners: Any) -> list[LearnerEntry]:
    """Whatever `learners=` takes, in one form."""
    if isinstance(learners, Mapping):
        learners = learners.items()
    elif isinstance(learners, str) or not isinstance(learners, Iterable):
        learners = [] if learners is None else [learners]
    return [_entry(given) for given in learners]


def _entry(given: Any) -> LearnerEntry:
    match given:
        case LearnerEntry():
            return given
        case (str(name), LearnerEntry() as entry):
            return LearnerEntry(entry.source, name, entry.target, entry.settings)
        case (str(name), source):
            return learner(source, name=name)
    return learner(given)


def for_rust(entries: list[LearnerEntry], models: Mapping[str, Model]) -> list[SimpleNamespace]:
    """The `entries` as Rust takes them. `models` are those at hand, by label."""
    found: list[SimpleNamespace] = []
    for entry in entries:
        texts = list(entry.texts.items())
        given = SimpleNamespace(source=entry.source, label=entry.name, texts=texts, own_class=None)
        if not isinstance(entry.source, str):
            given.own_class = LearnerClass(entry, entry.source, models)
            given.source = given.own_class.name
        found.append(given)
    # A class would hide a built-in learner of its name, or another class.
    names = [
        name.strip()
        for given in found
        for name in ([given.source] if given.own_class else re.split("[:,]", given.source))
    ]
    for given in found:
        if given.own_class and names.count(given.source) > 1:
            raise ValueError(f"two learners are called {given.source}; give each a `name=`")
    return found


def _sweep(given: Any) -> list[Any]:
    if isinstance(given, np.ndarray) and given.ndim == 1:
        return list(given.tolist())
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def _text(value: Any) -> str:
    return str(getattr(value, "__name__", value))


class LearnerClass:
    """What Rust asks of a learner's class."""

    def __init__(self, entry: LearnerEntry, factory: Factory, models: Mapping[str, Model]) -> None:
        inner = getattr(factory, "func", factory)
        self.entry, self.factory, self.models = entry, factory, models
        self.name: str = entry.name or getattr(inner, "__name__", "learner")
        self.is_batched = bool(getattr(inner, "batched", False))

    def host(
        self,
        texts: dict[str, str],
        gamma: float,
        actions: list[int],
        policies: list[Floats],
        seed: list[int],
        count: int,
    ) -> Host:
        """A new learner. Each of the `policies` has an entry for each legal pair."""
        legal = np.arange(max(actions)) < np.array(actions)[:, None]
        tables = np.zeros((len(policies), *legal.shape))
        tables[:, legal] = policies
        task, runs = Task(gamma, actions, *tables), (count,) if self.is_batched else ()
        made = self.factory(task, np.random.default_rng(seed), *runs, **self._settings(texts))
        return Host(self.name, made, legal, runs)

    def target(self, label: str, texts: dict[str, str], host: Host) -> NDArray[np.float64] | None:
        """Its own fixed point on the model with this `label`, in the form that `host` learns."""
        if (target := self.entry.target) is None:
            return None
        mdp, wanted = self.models[label]._unrolled, inspect.signature(target).parameters
        settings = {key: value for key, value in self._settings(texts).items() if key in wanted}
        table, is_by_state = np.array(target(mdp, **settings), np.float64), host.kind()[0]
        is_read = ~mdp.terminal if is_by_state else mdp.legal
        if table.shape != is_read.shape or not np.isfinite(table[is_read]).all():
            raise ValueError(
                f"the target of {self.name} on {label} has the shape {table.shape}; return finite "
                f"{'values' if is_by_state else 'Q'} of shape {is_read.shape}, as a solution has"
            )
        return np.where(is_read, table, 0)

    def _settings(self, texts: dict[str, str]) -> dict[str, Any]:
        return {
            key: next(value for value in values if _text(value) == texts[key])
            for key, values in self.entry.settings.items()
        }
