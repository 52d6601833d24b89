"""A model that is described by functions. Rust finds its states."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeAlias

from . import _native, _own
from ._notices import ProgressLine

Outcomes: TypeAlias = Callable[[Any, Any], Iterable[Any]]
"""From a state and an action to each (probability, next state, reward[, terminated])."""

MAX_STATES, MAX_OUTCOMES = 1_000_000, 100_000_000


class Functions:
    """What the search needs. Rust reads each public attribute."""

    def __init__(self, outcomes: Outcomes, actions: Any, states: Any, start: Any) -> None:
        if actions is None:
            raise ValueError("give `actions=`: a list, or a function from a state to its actions")
        if start is None and states is None:
            raise ValueError("give `start=`, from which the other states are found")
        self.outcomes = outcomes
        if isinstance(actions, Mapping):
            actions = actions.__getitem__
        elif isinstance(actions, Iterable) or not callable(actions):
            same = listed("actions", actions)
            actions = lambda _: same  # noqa: E731
        self.actions = actions
        self.starts = _starts(start)
        self.listed = [] if states is None else listed("states", states)
        self.time_limit: int | None = None

    def compile(
        self, name: str, options: dict[str, Any], estimated_from: int | None = None
    ) -> tuple[_native.Model, dict[str, Any]]:
        """The model, and its own states and actions."""
        self.max_states = whole("max_states", options.pop("max_states", MAX_STATES))
        self.max_outcomes = whole("max_outcomes", options.pop("max_outcomes", MAX_OUTCOMES))
        self._line = ProgressLine(options.get("progress"))
        try:
            return _native.Model.from_functions(name, self, estimated_from, options), self._own
        finally:
            self._line.clear()

    def name_all(self, states: list[Any], actions: list[Any]) -> list[_own.Names]:
        self._own, *names = _own.named(states, actions)
        return names

    def show_progress(self, states: int) -> None:
        self._line.show(f"building: {states:,} states")


def listed(what: str, given: Any) -> list[Any]:
    """A list of hashable values. A count stands for the numbers below it."""
    try:
        values = list(given if isinstance(given, Iterable) else range(given))
        repeats = len(values) - len(set(values))
    except TypeError as error:
        raise ValueError(f"{what}: give a list of hashable values ({error})") from None
    if repeats:
        raise ValueError(f"{what}: {repeats} of them equal an earlier one; list each once")
    return values


def _starts(start: Any) -> list[tuple[Hashable, float]]:
    try:
        if isinstance(start, Hashable):
            hash(start)
            return [] if start is None else [(start, 1.0)]
        return [(state, float(probability)) for state, probability in start.items()]
    except (AttributeError, TypeError, ValueError):
        forms = "a hashable state, such as a tuple, or a dictionary of probabilities by state"
        raise ValueError(f"start: give {forms}") from None


def whole(name: str, number: Any, least: int = 1) -> int:
    """Reads a count, which may be written as 1e6."""
    try:
        if least <= number < 2**63 and number == int(number):
            return int(number)
    except TypeError:
        pass
    raise ValueError(f"{name} is {number!r}; give a whole number from {least}")
