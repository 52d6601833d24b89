//! Labels, tables and JSON values as Python objects, errors as exceptions, and notices as warnings.

use std::fmt::Display;
use std::io;

use mdp_core::formats::WriteContents;
use mdp_core::settings::respell;
use mdp_core::{Labels, Mdp, PairTable};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use serde::Serialize;
use serde_json::Value;

pub type Object<'py> = Bound<'py, PyAny>;

pub fn array<'py, T: numpy::Element>(
    py: Python<'py>,
    entries: impl IntoIterator<Item = T>,
) -> Object<'py> {
    PyArray1::from_iter(py, entries).into_any()
}

/// The first `count` labels: integers if each is one, and otherwise strings.
pub fn labels<'py>(py: Python<'py>, labels: &Labels, count: usize) -> PyResult<Object<'py>> {
    if let Some(numbers) = labels.whole_numbers(count) {
        return Ok(array(py, numbers));
    }
    // tabrl may add a last label, such as `(end)`, which must not turn the user's ids into text.
    let gained = count.checked_sub(1).filter(|&last| labels.get(last).starts_with('('));
    let given = gained.map(|last| (Labels::named((0..last).map(|index| labels.get(index))), last));
    let numbers = given.and_then(|(given, count)| given.whole_numbers(count)).unwrap_or_default();
    let names = (0..count).map(|index| match numbers.get(index) {
        Some(number) => number.into_py_any(py),
        None => labels.get(index).into_py_any(py),
    });
    Ok(array(py, names.collect::<PyResult<Vec<_>>>()?))
}

/// The numbers of some states or actions, with −1 for none.
pub fn ids<'py>(py: Python<'py>, ids: impl Iterator<Item = Option<usize>>) -> Object<'py> {
    array(py, ids.map(|id| id.map_or(-1, |id| id as i64)))
}

/// What `write` would put in a file.
pub fn text(write: impl WriteContents) -> io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    String::from_utf8(bytes).map_err(io::Error::other)
}

/// The cells of each state by column, if a state spans columns.
pub fn state_columns<'py>(
    py: Python<'py>,
    states: &Labels,
    count: usize,
) -> PyResult<Option<Bound<'py, PyDict>>> {
    let Some(names) = states.columns() else { return Ok(None) };
    let columns = PyDict::new(py);
    for (column, name) in names.iter().enumerate() {
        let cells = Labels::named((0..count).filter_map(|state| states.cells(state).nth(column)));
        columns.set_item(name, labels(py, &cells, count)?)?;
    }
    Ok(Some(columns))
}

/// The number of different actions, over all states.
pub fn action_count(mdp: &Mdp) -> usize {
    let most_ids = || mdp.stages().map(Mdp::action_ids).max().unwrap_or(0);
    mdp.action_labels().names().map_or_else(most_ids, <[_]>::len)
}

/// A table with a column for each of the model's actions, and `illegal` where a state lacks one.
pub fn by_action<'py, T: numpy::Element + Copy>(
    py: Python<'py>,
    mdp: &Mdp,
    illegal: T,
    entries: PairTable<T>,
) -> PyResult<Object<'py>> {
    table(py, [mdp.states(), action_count(mdp)], illegal, |state, row| {
        for (action, &entry) in entries.row(state).iter().enumerate() {
            row[mdp.action_id(state, action)] = entry;
        }
    })
}

/// A table that holds the `default`, except where `fill` changes the row of a state.
pub fn table<'py, T: numpy::Element + Copy>(
    py: Python<'py>,
    shape: [usize; 2],
    default: T,
    fill: impl Fn(usize, &mut [T]),
) -> PyResult<Object<'py>> {
    // numpy raises MemoryError for a table that is too large, where Rust would abort.
    let table =
        py.import("numpy")?.call_method1("full", (shape, array(py, [default]).get_item(0)?))?;
    let mut entries = table.cast::<numpy::PyArray2<T>>()?.readwrite();
    (0..)
        .zip(entries.as_slice_mut()?.chunks_mut(shape[1].max(1)))
        .for_each(|(s, row)| fill(s, row));
    Ok(table)
}

/// What `--json` would print of `value`, with its infinities as numbers again.
pub fn json<'py>(py: Python<'py>, value: impl Serialize) -> PyResult<Object<'py>> {
    from_json(py, &serde_json::to_value(value).map_err(invalid)?)
}

fn from_json<'py>(py: Python<'py>, value: &Value) -> PyResult<Object<'py>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => whole.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) if text == "inf" => f64::INFINITY.into_bound_py_any(py),
        Value::String(text) if text == "-inf" => f64::NEG_INFINITY.into_bound_py_any(py),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            let items = items.iter().map(|item| from_json(py, item));
            items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, entry)| Ok((key, from_json(py, entry)?)));
            Ok(entries.collect::<PyResult<Vec<_>>>()?.into_py_dict(py)?.into_any())
        }
    }
}

/// The exception for bad input.
pub fn invalid(problem: impl Display) -> PyErr {
    PyValueError::new_err(in_python(&problem))
}

pub fn warn(py: Python, notices: impl IntoIterator<Item = impl Display>) -> PyResult<()> {
    for notice in notices {
        py.import("tabrl._notices")?.call_method1("warn", (in_python(&notice),))?;
    }
    Ok(())
}

/// Spells each setting that `message` names as a keyword argument.
pub fn in_python(message: &impl Display) -> String {
    respell(&message.to_string(), |name, value| (value == "true").then(|| format!("`{name}=True`")))
}
