//! Arrays, tables and Gymnasium's `P`, borrowed from Python in the forms that the readers take.
//!
//! The Python half has already made each array contiguous, and of one of the types named here.

use mdp_core::formats::{
    Array, Element, Frame, FrameColumn, GymnasiumTable, ModelSource, Operand, Sparse, SparseIndex,
};
use mdp_core::{Label, Outcome};
use numpy::{PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString, PyTuple};
use toml::Value;

use super::outputs::invalid;
use crate::options::{OptionError, OptionTable};

#[derive(FromPyObject)]
pub enum DenseArray<'py> {
    Doubles(PyReadonlyArrayDyn<'py, f64>),
    Ints(PyReadonlyArrayDyn<'py, i32>),
    Longs(PyReadonlyArrayDyn<'py, i64>),
    Floats(PyReadonlyArrayDyn<'py, f32>),
}

impl DenseArray<'_> {
    pub fn borrow(&self) -> PyResult<Array<'_>> {
        fn borrow<'a, T: Element + numpy::Element>(
            array: &'a PyReadonlyArrayDyn<T>,
        ) -> PyResult<Array<'a>> {
            let borrowed = Array::new(array.as_slice()?, array.shape());
            Ok(if array.is_c_contiguous() { borrowed } else { borrowed.column_major() })
        }
        match self {
            Self::Doubles(array) => borrow(array),
            Self::Ints(array) => borrow(array),
            Self::Longs(array) => borrow(array),
            Self::Floats(array) => borrow(array),
        }
    }
}

#[derive(FromPyObject)]
pub enum GivenMatrix<'py> {
    Dense(DenseArray<'py>),
    /// scipy's format, the shape, the data, and the two arrays of indices.
    Sparse(String, [usize; 2], DenseArray<'py>, DenseArray<'py>, DenseArray<'py>),
    ByAction(Vec<GivenMatrix<'py>>),
}

impl GivenMatrix<'_> {
    /// The number of its entries.
    pub fn size(&self) -> usize {
        match self {
            Self::Dense(array) | Self::Sparse(_, _, array, ..) => {
                array.borrow().map_or(0, |array| array.shape().iter().product())
            }
            Self::ByAction(matrices) => matrices.iter().map(Self::size).sum(),
        }
    }

    pub fn borrow(&self) -> PyResult<Operand<'_>> {
        Ok(match self {
            Self::Dense(array) => array.borrow()?.into(),
            Self::Sparse(format, shape, data, first, second) => {
                let index = match (&**format, first.borrow()?, second.borrow()?) {
                    ("coo", row, col) => SparseIndex::Coo { row, col },
                    ("csc", indices, indptr) => SparseIndex::Csc { indices, indptr },
                    (_, indices, indptr) => SparseIndex::Csr { indices, indptr },
                };
                Sparse { shape: *shape, data: data.borrow()?, index }.into()
            }
            Self::ByAction(all) => {
                all.iter().map(Self::borrow).collect::<PyResult<Vec<_>>>()?.into()
            }
        })
    }
}

#[derive(FromPyObject)]
enum GivenColumn<'py> {
    Integers(PyReadonlyArray1<'py, i64>),
    Floats(PyReadonlyArray1<'py, f64>),
    Flags(PyReadonlyArray1<'py, bool>),
    /// The code of each cell, and the name that each code stands for.
    Categories(PyReadonlyArray1<'py, i64>, Vec<String>),
    /// The ticks of each cell, and the ticks in a second.
    Times(PyReadonlyArray1<'py, i64>, i64),
}

/// The named columns of a table.
#[derive(FromPyObject)]
pub struct GivenTable<'py>(Vec<(String, GivenColumn<'py>)>);

impl GivenTable<'_> {
    pub fn borrow(&self) -> PyResult<Frame<'_>> {
        let mut frame = Frame::default();
        for (name, column) in &self.0 {
            let series = match column {
                GivenColumn::Integers(cells) => FrameColumn::Integers(cells.as_slice()?),
                GivenColumn::Floats(cells) => FrameColumn::Floats(cells.as_slice()?),
                GivenColumn::Flags(cells) => FrameColumn::Flags(cells.as_slice()?),
                GivenColumn::Categories(codes, names) => {
                    FrameColumn::Categories { codes: codes.as_slice()?, names }
                }
                GivenColumn::Times(ticks, per_second) => {
                    FrameColumn::Times { ticks: ticks.as_slice()?, per_second: *per_second }
                }
            };
            frame.push(name, series);
        }
        Ok(frame)
    }
}

/// Reads `table[state][action]`, which is a list of (probability, next state, reward, terminated).
pub fn gymnasium_table(table: &Bound<PyAny>) -> PyResult<GymnasiumTable> {
    let mut read = GymnasiumTable::default();
    for (state, actions) in entries(table)? {
        read.state(Label::from(&*state)).map_err(invalid)?;
        for (action, outcomes) in entries(&actions)? {
            read.action(Label::from(&*action)).map_err(invalid)?;
            let malformed = |_| {
                let expected = "a list of (probability, next state, reward, terminated)";
                invalid(format!("P[{state}][{action}] is {outcomes}; give {expected}"))
            };
            for [probability, next, reward, terminated] in
                outcomes.extract::<Vec<[Bound<PyAny>; 4]>>().map_err(malformed)?
            {
                let next = label(&next)?;
                let outcome = Outcome {
                    probability: probability.extract().map_err(malformed)?,
                    next: Label::from(&*next),
                    reward: reward.extract().map_err(malformed)?,
                    terminated: terminated.extract::<f64>().map_err(malformed)? != 0.0,
                };
                read.outcome(outcome).map_err(invalid)?;
            }
        }
    }
    Ok(read)
}

/// A tuple's own text would show which of its numbers are numpy's.
fn label(value: &Bound<PyAny>) -> PyResult<String> {
    match value.is_instance_of::<PyTuple>() {
        true => value.py().import("tabrl._labels")?.call_method1("label", (value,))?.extract(),
        false => Ok(value.to_string()),
    }
}

/// The items of a dictionary or of a list, each with its label.
fn entries<'py>(table: &Bound<'py, PyAny>) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
    if let Ok(mapping) = table.cast::<PyMapping>() {
        let items: Vec<(Bound<PyAny>, _)> = mapping.items()?.extract()?;
        return items.into_iter().map(|(key, item)| Ok((label(&key)?, item))).collect();
    }
    match table.try_iter() {
        Ok(items) if !table.is_instance_of::<PyString>() => {
            items.enumerate().map(|(index, item)| Ok((index.to_string(), item?))).collect()
        }
        _ => Err(invalid(format!("P holds {table:?} where a dictionary or a list should be"))),
    }
}

/// The keyword arguments of one call. They are read as a TOML table would be, into the structs that
/// the flags fill. One that is `None` is left at its default.
pub type Arguments = OptionTable<Value>;

impl FromPyObject<'_, '_> for Arguments {
    type Error = PyErr;

    fn extract(given: Borrowed<PyAny>) -> PyResult<Self> {
        let given = given.cast::<PyDict>()?.iter().filter(|(_, value)| !value.is_none());
        let entries = given.map(|(name, value)| Ok((name.to_string(), to_toml(&value)?)));
        Ok(Self::new(entries.collect::<PyResult<Vec<_>>>()?))
    }
}

fn to_toml(value: &Bound<PyAny>) -> PyResult<Value> {
    if let Ok(flag) = value.extract() {
        return Ok(Value::Boolean(flag));
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        let items: Vec<(String, Bound<PyAny>)> = mapping.items()?.extract()?;
        let entries = items.into_iter().map(|(key, item)| Ok((key, to_toml(&item)?)));
        return entries.collect::<PyResult<_>>().map(Value::Table);
    } else if value.is_instance_of::<PyString>() {
        return value.extract().map(Value::String);
    } else if value.hasattr("__fspath__")? {
        return value.call_method0("__fspath__")?.extract().map(Value::String);
    } else if let Ok(items) = value.try_iter() {
        return items.map(|item| to_toml(&item?)).collect::<PyResult<_>>().map(Value::Array);
    }
    // A number is read from its text, so that numpy's float32 0.1 is 0.1. An integer that is too
    // large for TOML stays text, since a float would round it.
    let text = value.to_string();
    Ok(match (text.parse(), text.parse()) {
        (Ok(integer), _) => Value::Integer(integer),
        (_, Ok(float)) if !text.bytes().all(|byte| byte.is_ascii_digit()) => Value::Float(float),
        _ => Value::String(text),
    })
}

impl Arguments {
    /// Reads the options that set a model's task. Those that say how it is read are refused.
    pub fn take_task(&mut self) -> PyResult<ModelSource> {
        let source: ModelSource = self.take_all()?;
        let table = |source: &ModelSource| toml::Table::try_from(source).map_err(invalid);
        let task = table(&source.task())?;
        let Some((key, _)) = table(&source)?.into_iter().find(|(key, _)| !task.contains_key(key))
        else {
            return Ok(source);
        };
        Err(invalid(format!("`{key}=` applies only while a model is read; leave it out")))
    }
}

impl From<OptionError> for PyErr {
    fn from(error: OptionError) -> Self {
        invalid(error)
    }
}
