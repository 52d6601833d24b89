//! A policy, in the forms that `tabrl/_policy.py` hands over.

use learners::PolicySource;
use mdp_core::formats::{PolicyTable, policy_from_array};
use mdp_core::{Labels, Mdp, Policy};
use pyo3::prelude::*;

use super::error::{invalid, warn};
use super::inputs::{DenseArray, GivenTable};
use super::work::Worker;

#[derive(FromPyObject)]
pub enum GivenPolicy<'py> {
    Named(String),
    Array(DenseArray<'py>),
    Table(GivenTable<'py>),
}

impl GivenPolicy<'_> {
    /// Its name or its path, unless it is held in memory.
    pub fn name(&self) -> Option<String> {
        if let Self::Named(name) = self { Some(name.clone()) } else { None }
    }

    /// The policy, by the labels of `states`. An array needs the `mdp` whose numbering it follows.
    pub fn source(
        &self,
        py: Python,
        worker: Worker,
        states: &Labels,
        mdp: Option<&Mdp>,
    ) -> PyResult<PolicySource> {
        let size = mdp.map_or(usize::MAX, Mdp::outcome_count);
        Ok(match (self, mdp) {
            (Self::Named(name), _) => PolicySource::named(name),
            (Self::Table(columns), _) => {
                let frame = columns.borrow()?;
                let table = worker.run(py, size, || PolicyTable::new(&frame, states))?;
                PolicySource::Table(table.map_err(invalid)?)
            }
            (Self::Array(array), Some(mdp)) => {
                let array = array.borrow()?;
                let policy = worker.run(py, size, || policy_from_array(array, mdp))?;
                PolicySource::OfModel(policy.map_err(invalid)?)
            }
            (Self::Array(_), None) => return Err(invalid("a policy as an array needs a `model=`")),
        })
    }

    pub fn read(&self, py: Python, worker: Worker, mdp: &Mdp) -> PyResult<Policy> {
        let source = match self.source(py, worker, mdp.state_labels(), Some(mdp))? {
            PolicySource::OfModel(policy) => return Ok(policy),
            source => source,
        };
        let (policy, notices) =
            worker.run(py, mdp.outcome_count(), || source.read(mdp))?.map_err(invalid)?;
        warn(py, notices).map(|()| policy)
    }
}
