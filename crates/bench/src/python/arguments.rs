//! Keyword arguments. Each is read from its text by the parser of the flag of the same name.

use std::fmt::Display;
use std::str::FromStr;

use mdp_core::formats::{ModelSource, Renames, TerminalStates};
use mdp_core::settings::{SettingError, parse_whole};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::error::invalid;

/// The keyword arguments of one call. `None` stands for the default.
pub struct Arguments<'py> {
    given: Bound<'py, PyDict>,
    known: Vec<&'static str>,
}

impl<'py> Arguments<'py> {
    pub fn new(given: Bound<'py, PyDict>) -> Self {
        Self { given, known: Vec::new() }
    }

    pub fn object(&mut self, name: &'static str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.known.push(name);
        Ok(self.given.get_item(name)?.filter(|value| !value.is_none()))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&mut self, name: &'static str) -> PyResult<Option<T>> {
        self.parsed_by(name, str::parse)
    }

    /// A count, which may be written `1e6`.
    pub fn whole<N: TryFrom<u64>>(&mut self, name: &'static str) -> PyResult<Option<N>> {
        self.parsed_by(name, parse_whole)
    }

    pub fn flag(&mut self, name: &'static str) -> PyResult<bool> {
        let read = |value: Bound<PyAny>| {
            value.extract().map_err(|_| invalid(format!("{name}={value:?}: give True or False")))
        };
        self.object(name)?.map_or(Ok(false), read)
    }

    fn parsed_by<T, E: Display>(
        &mut self,
        name: &'static str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> PyResult<Option<T>> {
        let Some(value) = self.object(name)? else { return Ok(None) };
        let parsed = parse(&value.str()?.to_cow()?);
        parsed.map(Some).map_err(|problem| invalid(format!("{name}={value:?}: {problem}")))
    }

    /// An argument that `tabrl/_options.py` has put in the form of a `T`.
    pub fn converted<T: FromPyObjectOwned<'py> + Default>(
        &mut self,
        name: &'static str,
    ) -> PyResult<T> {
        self.object(name)?.map_or(Ok(T::default()), |value| value.extract().map_err(Into::into))
    }

    pub fn renames(&mut self, name: &'static str) -> PyResult<Renames> {
        let pairs: Vec<(String, String)> = self.converted(name)?;
        Renames::new(pairs.iter().map(|(ours, theirs)| (&**ours, &**theirs))).map_err(invalid)
    }

    /// The arguments that change the task, and so apply to a model however it was read.
    pub fn task(&mut self, name: &str) -> PyResult<ModelSource> {
        Ok(ModelSource {
            gamma: self.parsed("gamma")?,
            start: self.parsed("start")?,
            horizon: self.whole("horizon")?,
            average: self.flag("average")?,
            minimize: self.flag("minimize")?,
            ..ModelSource::new(name)
        })
    }

    /// Those, and the arguments that say how a model is read.
    pub fn source(&mut self, name: &str) -> PyResult<ModelSource> {
        Ok(ModelSource {
            normalize: self.flag("normalize")?,
            layout: self.parsed("layout")?,
            arrays: self.renames("arrays")?,
            columns: self.renames("columns")?,
            terminal: TerminalStates(self.converted("terminal")?),
            rules: self.parsed("rules")?,
            slip: self.parsed("slip")?,
            step_reward: self.parsed("step_reward")?,
            goal_reward: self.parsed("goal_reward")?,
            hole_reward: self.parsed("hole_reward")?,
            ..self.task(name)?
        })
    }

    /// Refuses any argument that was not asked for.
    pub fn finish(self) -> PyResult<()> {
        let mut names = self.given.iter().map(|(name, _)| name.to_string());
        match names.find(|name| !self.known.contains(&&**name)) {
            Some(name) => Err(invalid(SettingError::unknown("argument", &name, self.known))),
            None => Ok(()),
        }
    }
}
