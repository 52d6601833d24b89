//! `tabrl.solve` and `tabrl.evaluate`, and what a `tabrl.Solution` holds.

use std::sync::Arc;

use learners::PolicySource;
use learners::dp::{Options, Progress, SolveMethod};
use mdp_core::formats::{FileSet, PolicyTable, policy_from_actions, policy_from_array};
use mdp_core::{Labels, Mdp, PairTable, Policy};
use numpy::{PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::inputs::{Arguments, DenseArray, GivenTable};
use super::model::{NativeModel, describe};
use super::outputs::{self, Object, in_python, invalid, warn};
use super::work::{SMALL, Worker};
use crate::exact::{Answer, Goal, SolveRequest};
use crate::words::solver_status;

/// The values of `policy`, or else of the best one. Its search begins at any `first_policy`.
#[pyfunction]
pub fn solve(
    py: Python,
    model: &NativeModel,
    policy: Option<GivenPolicy>,
    first_policy: Option<GivenPolicy>,
    mut options: Arguments,
) -> PyResult<NativeSolution> {
    let (epsilon, temperature) = match policy {
        None => (options.take("epsilon")?, options.take("temperature")?),
        Some(_) => (None, None),
    };
    let (request, worker) = (options.take_all::<SolveRequest>()?, Worker::from_rest(py, options)?);
    let files = FileSet::sparing(policy.iter().chain(&first_policy).filter_map(GivenPolicy::name));
    let (mdp, progress) = (model.mdp.clone(), Arc::new(Progress::default()));
    let goal =
        match (policy.filter(|policy| policy.name() != Some("optimal")), epsilon, temperature) {
            (Some(policy), ..) => Goal::Follow(policy.read(worker, &mdp)?),
            (_, epsilon, None) => Goal::Best { epsilon: epsilon.unwrap_or(0.0) },
            (_, None, Some(temperature)) => Goal::Soft { temperature },
            _ => return Err(invalid("give `epsilon=` or `temperature=`, not both")),
        };
    let options = Options {
        first_values: match &first_policy {
            Some(GivenPolicy::Solved(earlier)) => Some(earlier.get().0.solution.values().to_vec()),
            _ => None,
        },
        first_policy: first_policy.map(|policy| policy.read(worker, &mdp)).transpose()?,
        progress: Some(progress.clone()),
        ..request.solver_options(&mdp).map_err(invalid)?
    };

    let size = mdp.outcome_count().saturating_mul(mdp.criterion().horizon().unwrap_or(1));
    // Without a discount, even a small model may need a long proof.
    let most = if mdp.gamma() < 1.0 { SMALL } else { SMALL / 16 };
    let find = move || Answer::find(mdp, goal, &options, request.occupancy);
    let answer = match size <= most && request.method == SolveMethod::Auto {
        true => worker.run(size, find)?,
        false => worker.watch(|| solver_status(&progress), || progress.cancel(), find)?,
    };
    if let Some(folder) = request.out {
        warn(py, worker.run(usize::MAX, || answer.save(&folder, files))?)?;
    }
    warn(py, answer.notes())?;
    Ok(NativeSolution(answer))
}

#[pyclass(frozen, name = "Solution", module = "tabrl._native")]
pub struct NativeSolution(pub Answer);

#[pymethods]
impl NativeSolution {
    /// Whether its policy means the same in `model`, without a look-up of labels.
    fn suits(&self, model: &NativeModel) -> bool {
        let (own, other) = (&self.0.mdp, &model.mdp);
        self.0.solution.stages().is_none()
            && own.has_actions_of(other)
            && own.state_labels() == other.state_labels()
            && own.action_labels() == other.action_labels()
    }

    /// An attribute of `tabrl.Solution`. A policy is given by the ids of its actions, or −1 for none.
    fn get<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Object<'py>> {
        let (answer, solution, worker) = (&self.0, &self.0.solution, Worker::new(py));
        let (mdp, states) = (&answer.mdp, answer.mdp.states());
        let copied = |all: Option<&Vec<f64>>| {
            all.map(|all| outputs::array(py, all.iter().copied())).into_bound_py_any(py)
        };
        // The steps left and the state, from the first step of any horizon on.
        let stages = (1..=mdp.criterion().horizon().unwrap_or(0)).rev();
        let by_step =
            stages.flat_map(|steps_left| (0..states).map(move |state| (steps_left, state)));
        match key {
            "values" => copied(Some(&answer.values)),
            "gain" => copied(answer.gains.as_ref()),
            "occupancy" => copied(answer.occupancy.as_ref()),
            "endings" => copied(answer.endings.as_ref()),
            "policy" => {
                let id = |state| Some(mdp.action_id(state, answer.action(state)?));
                Ok(outputs::ids(py, (0..states).map(id)))
            }
            "policy_by_step" => {
                Ok(outputs::ids(py, by_step.map(|(n, s)| answer.stage_action(n, s))))
            }
            "values_by_step" => {
                Ok(outputs::array(py, by_step.map_while(|(n, s)| answer.stage_value(n, s))))
            }
            "q" | "advantage" => {
                let [q, advantage] =
                    worker.run(mdp.outcome_count(), || anyhow::Ok(answer.action_values()))?;
                let worst = mdp.sense().report(f64::NEG_INFINITY);
                let table =
                    outputs::by_action(py, mdp, worst, if key == "q" { q } else { advantage })?;
                table.set_item(describe(py, mdp, "terminal")?, 0.0).map(|()| table)
            }
            "probabilities" => outputs::by_action(py, mdp, 0.0, solution.policy().table()),
            "optimal_actions" => {
                let mut is_best = PairTable::filled(mdp.shape(), false);
                for state in 0..states {
                    let row = is_best.row_mut(state);
                    solution.best_actions(mdp, state).into_iter().for_each(|best| row[best] = true);
                }
                outputs::by_action(py, mdp, false, is_best)
            }
            "picture" => answer.figure().map(|figure| figure.svg()).into_bound_py_any(py),
            "policy_csv" => {
                let write = || outputs::text(|out| answer.write_policy(out));
                worker.run(usize::MAX, write)?.into_bound_py_any(py)
            }
            "start_value" => answer.start_value().into_bound_py_any(py),
            "start_gain" => answer.start_gain().into_bound_py_any(py),
            "error_bound" => solution.error_bound().into_bound_py_any(py),
            "values_bound" => solution.values_bound().into_bound_py_any(py),
            "seconds" => answer.seconds.into_bound_py_any(py),
            "backups" => solution.backups().into_bound_py_any(py),
            "notes" => Vec::from_iter(answer.notes().iter().map(in_python)).into_bound_py_any(py),
            _ => describe(py, mdp, key),
        }
    }
}

/// A policy, in the forms that `tabrl/_policy.py` hands over.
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
