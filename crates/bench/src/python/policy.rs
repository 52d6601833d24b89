//! A policy, in the forms that `tabrl/_policy.py` hands over.

use mdp_core::formats::{Array, Frame, Notice, PolicyTable, policy_from_array};
use mdp_core::{Mdp, Policy};
use pyo3::prelude::*;

use super::error::{invalid, warn};
use super::inputs::{Columns, DenseArray};
use super::work::Worker;
use crate::exact::{named_policy, policy_for};

#[derive(FromPyObject)]
pub enum GivenPolicy<'py> {
    Named(String),
    Array(DenseArray<'py>),
    Table(Columns<'py>),
}

/// The same, in a form that another thread may read.
enum Borrowed<'a> {
    Named(&'a str),
    Array(Array<'a>),
    Table(Frame<'a>),
}

impl GivenPolicy<'_> {
    /// Its name or its path, unless it is held in memory.
    pub fn name(&self) -> Option<String> {
        if let Self::Named(name) = self { Some(name.clone()) } else { None }
    }

    pub fn read(&self, py: Python, worker: Worker, mdp: &Mdp) -> PyResult<Policy> {
        let given = match self {
            Self::Named(name) => Borrowed::Named(name),
            Self::Array(array) => Borrowed::Array(array.borrow()?),
            Self::Table(columns) => Borrowed::Table(columns.borrow()?),
        };
        let read = || policy_for(mdp, |mdp| given.read(mdp));
        let (policy, notices) = worker.run(py, mdp.outcome_count(), read)??;
        warn(py, notices).map(|()| policy)
    }
}

impl Borrowed<'_> {
    fn read(&self, mdp: &Mdp) -> PyResult<(Policy, Vec<Notice>)> {
        match self {
            Self::Named(name) => named_policy(name, mdp).map_err(invalid),
            Self::Array(array) => {
                Ok((policy_from_array(array.clone(), mdp).map_err(invalid)?, Vec::new()))
            }
            Self::Table(frame) => {
                let table = PolicyTable::new(frame, mdp.state_labels()).map_err(invalid)?;
                Ok((table.policy(mdp).map_err(invalid)?, table.notices().to_vec()))
            }
        }
    }
}
