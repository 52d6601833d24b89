//! A policy, in the forms that `tabrl/_policy.py` hands over.

use learners::PolicySource;
use mdp_core::formats::{PolicyTable, policy_from_actions, policy_from_array};
use mdp_core::{Labels, Mdp, Policy};
use numpy::{PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::error::{invalid, warn};
use super::inputs::{DenseArray, GivenTable};
use super::solution::NativeSolution;
use super::work::Worker;

pub enum GivenPolicy<'py> {
    Named(String),
    /// The label of each state's action.
    Actions(PyReadonlyArray1<'py, i64>),
    Probabilities(DenseArray<'py>),
    /// A solution of a model with the same states and actions.
    Solved(Bound<'py, NativeSolution>),
    Table(GivenTable<'py>),
}

/// The derived form would raise an exception for each variant that it tries, which takes longer than
/// evaluating a small policy.
impl<'py> FromPyObject<'_, 'py> for GivenPolicy<'py> {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match given.cast::<PyUntypedArray>() {
            Ok(array) if array.ndim() == 1 => Self::Actions(given.extract()?),
            Ok(_) => Self::Probabilities(given.extract()?),
            Err(_) if given.is_instance_of::<PyString>() => Self::Named(given.extract()?),
            Err(_) if given.is_instance_of::<NativeSolution>() => Self::Solved(given.extract()?),
            Err(_) => Self::Table(given.extract()?),
        })
    }
}

impl GivenPolicy<'_> {
    /// Its name or its path, unless it is held in memory.
    pub fn name(&self) -> Option<&str> {
        if let Self::Named(name) = self { Some(name) } else { None }
    }

    /// The policy, by the labels of `states`. An array needs the `mdp` whose numbering it follows.
    pub fn source(
        &self,
        worker: Worker,
        states: &Labels,
        mdp: Option<&Mdp>,
    ) -> PyResult<PolicySource> {
        let size = mdp.map_or(usize::MAX, Mdp::outcome_count);
        let policy = match (self, mdp) {
            (Self::Named(name), _) => return Ok(PolicySource::named(name)),
            (Self::Table(columns), _) => {
                let frame = columns.borrow()?;
                return worker
                    .run(size, || PolicyTable::new(&frame, states))
                    .map(PolicySource::Table);
            }
            (Self::Solved(earlier), _) => earlier.get().0.solution.policy().clone(),
            (Self::Actions(ids), Some(mdp)) => {
                policy_from_actions(ids.as_slice()?, mdp).map_err(invalid)?
            }
            (Self::Probabilities(array), Some(mdp)) => {
                let array = array.borrow()?;
                worker.run(size, || policy_from_array(array, mdp))?
            }
            (_, None) => return Err(invalid("a policy as an array needs a `model=`")),
        };
        Ok(PolicySource::OfModel(policy))
    }

    pub fn read(&self, worker: Worker, mdp: &Mdp) -> PyResult<Policy> {
        let source = match self.source(worker, mdp.state_labels(), Some(mdp))? {
            PolicySource::OfModel(policy) => return Ok(policy),
            source => source,
        };
        let (policy, notices) = worker.run(mdp.outcome_count(), || source.read(mdp))?;
        warn(worker.py, notices).map(|()| policy)
    }
}
