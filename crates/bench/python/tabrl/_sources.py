"""Models, from wherever the user holds them."""

import os
import re
from collections.abc import Mapping
from typing import Any, TypeAlias, Unpack

import numpy as np

from . import _arrays, _forms, _frames, _gymnasium, _native, _own, _start
from ._functions import Functions, listed
from ._model import Model
from ._notices import warn
from ._options import ModelOptions, WorkOptions, for_rust

ModelLike: TypeAlias = Any
"""A `Model`, or whatever `model` takes as its source."""


def model(
    source: ModelLike = None,
    *,
    actions: Any = None,
    states: Any = None,
    max_states: float | None = None,
    max_outcomes: float | None = None,
    P: Any = None,
    next_state: Any = None,
    R: Any = None,
    cost: Any = None,
    terminal_value: Any = None,
    s_indices: Any = None,
    a_indices: Any = None,
    **options: Unpack[ModelOptions],
) -> Model:
    """Builds or reads a model.

    `source` is a built-in name such as `"frozenlake:size=8"`, a path, the text of a grid map, a
    DataFrame with the columns of a CSV model, or a Gymnasium environment or its table `P`.

    Or it is a function `outcomes(state, action)`, which yields each (probability, next state,
    reward), with a fourth item that is true if the step ends the episode. `actions` is a list, or a
    function from a state to its legal actions. A state with none is terminal. The states are those
    that can be reached from `start`, and any `states`, which come first. The search stops with an
    error past `max_states` (a million) or `max_outcomes` (100 million).

    Or give arrays: `P` and `R` (or `cost`), each dense, sparse, a list of matrices by action, or
    lists by state that differ in length. `layout` is the order of the axes, where their sizes leave
    a doubt. `s_indices` and `a_indices` name the pair of each row, as in QuantEcon. A deterministic
    model may have `next_state` of shape (S, A) in place of `P`. `states` and `actions` label them.

    Given a `Model`, it returns that one with another `gamma`, `start`, `horizon` or criterion, or
    with another `R` or `cost`: an array of shape (S, A) or (S), or a function of state and action.

    `start` is a state, a dictionary of probabilities by state, or a probability for each state.
    """
    settings = for_rust(options)
    arrays = {"P": P, "next_state": next_state, "R": R, "cost": cost}
    arrays |= {"terminal_value": terminal_value, "s_indices": s_indices, "a_indices": a_indices}
    arrays = {name: value for name, value in arrays.items() if value is not None}
    limits = {"max_states": max_states, "max_outcomes": max_outcomes}
    settings |= {name: limit for name, limit in limits.items() if limit is not None}
    # Only the model can say what a tuple or an array means as a start.
    start = settings.pop("start", None)

    if source is not None and (states is not None or actions is not None) and not callable(source):
        raise ValueError(
            "`states=` and `actions=` are for a function or for arrays; leave them out"
        )
    if not callable(source) and not limits.keys().isdisjoint(settings):
        raise ValueError("`max_states=` and `max_outcomes=` are for a function; leave them out")
    if isinstance(source, Model) and list(arrays) in ([], ["R"], ["cost"]):
        changed = _changed(source, settings, start)
        return _paying(changed, *arrays.popitem()) if arrays else changed
    if source is not None and arrays:
        raise ValueError(f"give a source or arrays, not both: {', '.join(arrays)}")
    if callable(source):
        name = getattr(getattr(source, "func", source), "__name__", "<lambda>")
        name = name.replace("<lambda>", "function")
        return Model(*Functions(source, actions, states, start).compile(name, settings))
    if isinstance(P, Mapping) and list(arrays) == ["P"]:
        read = _labelled(
            _native.Model.from_gymnasium("P", P, None, None, settings), states, actions
        )
    elif source is None:
        arrays = _forms.standard(arrays, settings)
        given = [(name, _arrays.matrix(name, value)) for name, value in arrays.items()]
        read = _labelled(_native.Model.from_arrays(given, settings), states, actions)
    else:
        read = Model(_read(source, settings, has_start=start is not None))
    return read if start is None else _changed(read, {"threads": settings.get("threads")}, start)


def as_model(source: ModelLike, options: dict[str, Any]) -> Model:
    """`source` as a model. Takes from `options` those that only a model has a use for."""
    if isinstance(source, Model) and _MODEL_OPTIONS.isdisjoint(options):
        return source
    shared = {name: options[name] for name in WorkOptions.__optional_keys__ if name in options}
    taken = _MODEL_OPTIONS | ({"actions", "states"} if callable(source) else set())
    own = {name: options.pop(name) for name in list(options) if name in taken}
    return model(source, **own, **shared)


_MODEL_OPTIONS = frozenset(_native.option_names()["model"])


MAP_ROW = r"([.#FH ]|[+-]?\d+(\.\d+)? )*[SG]([.#SGFH ]| [+-]?\d+(\.\d+)?)*"
"""A row of a map with its start or its goal. A number, set apart by spaces, is an exit."""


def is_name(source: Any) -> bool:
    """Whether `source` is a built-in name or a path, and not the text of a map."""
    return isinstance(source, str | os.PathLike) and _map_text(source) is None


def _map_text(source: Any) -> str | None:
    """A map has several lines, or a list of them. One of a single line holds only its squares."""
    if isinstance(source, list | tuple) and source and all(isinstance(s, str) for s in source):
        return "\n".join(source)
    is_map = isinstance(source, str) and re.search(rf"\n|^{MAP_ROW}$", source)
    return source if is_map else None


def _read(source: Any, options: dict[str, Any], has_start: bool) -> _native.Model:
    if (text := _map_text(source)) is not None:
        return _native.Model.from_map(text, options)
    if is_name(source):
        return _native.Model.named(str(os.fspath(source)), options)
    if hasattr(source, "unwrapped"):
        name, (table, start, time_limit) = _gymnasium.name(source), _gymnasium.read(source)
        read = _native.Model.from_gymnasium(name, table, start, time_limit, options)
        _gymnasium.check(source, table, None if has_start else start)
        if start is None and not has_start:
            warn(f"{name} has no initial_state_distrib, so the start is uniform; give `start=`")
        return read
    if _frames.is_table(source):
        options = _frames.with_own_columns(source, options)
        return _native.Model.from_columns(_frames.columns(source), options)
    if isinstance(source, Mapping | list):
        return _native.Model.from_gymnasium("P", source, None, None, options)
    raise ValueError(
        f"a {type(source).__name__} is no model; give a name, a path, a function, a DataFrame, "
        "a Gymnasium environment, or arrays as P= and R="
    )


def _changed(mdp: Model, settings: dict[str, Any], start: Any) -> Model:
    if start is not None:
        settings = settings | _start.for_rust(start, mdp.states, mdp._naming)
    return Model(mdp._native.changed(settings), mdp._own)


def _labelled(native: _native.Model, states: Any, actions: Any) -> Model:
    """The model with your own `states` and `actions`, in the order of its numbers."""
    if states is None and actions is None:
        return Model(native)
    values = []
    for what, given in (("states", states), ("actions", actions)):
        numbers = native.get(what).tolist()
        values.append(numbers if given is None else listed(what, given))
        if len(values[-1]) < len(numbers) or (what == "states" and len(values[-1]) > len(numbers)):
            raise ValueError(f"{what} has {len(values[-1])} labels, for {len(numbers)} {what}")
    own, *names = _own.named(*values)
    return Model(native.labelled(*names), own)


def _paying(mdp: Model, name: str, given: Any) -> Model:
    """The model with other rewards or costs. Those of illegal actions are not read."""
    mdp._refuse_stages("rewards")
    if (name == "cost") != mdp.minimize:
        raise ValueError(
            f"this model has {'costs; give cost=' if mdp.minimize else 'rewards; give R='}"
        )
    if callable(given):
        states, actions = mdp._given_states(), mdp.actions.tolist()
        table = np.zeros(mdp.legal.shape)
        paid = [given(states[s], actions[a]) for s, a in np.argwhere(mdp.legal).tolist()]
        table[mdp.legal] = _arrays.dense(name, paid)
    else:
        table = _arrays.matrix(name, given.toarray() if hasattr(given, "toarray") else given)
        shapes = mdp.legal.shape, mdp.terminal.shape
        if getattr(table, "shape", None) not in shapes:
            raise ValueError(f"{name} must have the shape {shapes[0]} or {shapes[1]}")
        table = np.broadcast_to(table.reshape(len(table), -1), shapes[0]).astype(np.float64)
    for state, action in np.argwhere(mdp.legal & ~np.isfinite(table))[:1]:
        pair = f"state {mdp.states[state]}, action {mdp.actions[action]}"
        raise ValueError(f"{pair}: {name} is {table[state, action]}; give a finite number")
    return Model(mdp._native.paying(table), mdp._own)
