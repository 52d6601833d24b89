//! Keyword arguments. They are read as a TOML table would be, into the structs that the flags fill.

use mdp_core::formats::ModelSource;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString};
use toml::Value;

use super::error::invalid;
use crate::options::{OptionError, OptionTable};

/// The keyword arguments of one call. One that is `None` is left at its default.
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
