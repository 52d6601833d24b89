//! `tabrl.solve` and `tabrl.evaluate`.

use std::sync::Arc;

use learners::dp::{self, Options, Progress, SolveMethod};
use mdp_core::formats::FileSet;
use mdp_core::{Mdp, Policy};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arguments::{self, Arguments};
use super::error::{in_python, invalid, warn};
use super::model::{NativeModel, describe};
use super::outputs::{self, Object};
use super::policy::GivenPolicy;
use super::work::{SMALL, Watched, Worker};
use crate::exact::{Answer, SolveRequest};

self_cell::self_cell!(
    /// An answer that keeps its model alive, so that Q can be worked out when it is asked for.
    struct OwnedAnswer {
        owner: Arc<Mdp>,
        #[covariant]
        dependent: Answer,
    }
);

#[pyclass(frozen, name = "Solution", module = "tabrl._native")]
pub struct NativeSolution(OwnedAnswer);

#[pyfunction]
pub fn solve(
    model: &NativeModel,
    first_policy: Option<GivenPolicy>,
    options: Bound<PyDict>,
) -> PyResult<NativeSolution> {
    let (py, mut arguments) = (options.py(), arguments::read(&options)?);
    let epsilon = arguments.take("epsilon")?.unwrap_or(0.0);
    let mut job = SolveCall::read(model, first_policy.as_ref(), arguments)?;
    job.options.first_policy =
        first_policy.map(|policy| policy.read(py, job.worker, &model.mdp)).transpose()?;
    job.run(py, Wanted::Best { epsilon })
}

#[pyfunction]
pub fn evaluate(
    model: &NativeModel,
    policy: Option<GivenPolicy>,
    options: Bound<PyDict>,
) -> PyResult<NativeSolution> {
    let (py, job) =
        (options.py(), SolveCall::read(model, policy.as_ref(), arguments::read(&options)?)?);
    let goal = match policy.ok_or_else(|| invalid("give a policy to evaluate"))? {
        GivenPolicy::Named(name) if name == "optimal" => Wanted::Best { epsilon: 0.0 },
        policy => Wanted::Follow(policy.read(py, job.worker, &model.mdp)?),
    };
    job.run(py, goal)
}

enum Wanted {
    Best { epsilon: f64 },
    Follow(Policy),
}

struct SolveCall<'a> {
    model: &'a NativeModel,
    /// The name of the policy, which may be a file.
    inputs: Option<String>,
    options: Options,
    request: SolveRequest,
    worker: Worker,
}

impl<'a> SolveCall<'a> {
    fn read(
        model: &'a NativeModel,
        policy: Option<&GivenPolicy>,
        mut arguments: Arguments,
    ) -> PyResult<Self> {
        let inputs = policy.and_then(GivenPolicy::name);
        let (request, worker) =
            (arguments.take_all::<SolveRequest>()?, Worker::read(&mut arguments)?);
        arguments.finish("argument")?;
        let options = request.solver_options(&model.mdp).map_err(invalid)?;
        Ok(Self { model, inputs, options, request, worker })
    }

    fn run(self, py: Python, goal: Wanted) -> PyResult<NativeSolution> {
        let Self { model, inputs, options, request: SolveRequest { occupancy, out, .. }, worker } =
            self;
        let (mdp, progress) = (model.mdp.clone(), Arc::new(Progress::default()));
        let size = mdp.outcome_count().saturating_mul(mdp.criterion().horizon().unwrap_or(1));
        let is_brief = size <= SMALL && options.method == SolveMethod::Auto;
        let options = Options { progress: Some(progress.clone()), ..options };
        let find = move || {
            OwnedAnswer::try_new(mdp, |mdp| -> Result<_, dp::SolveError> {
                let answer = match goal {
                    Wanted::Best { epsilon } => Answer::solve(mdp, epsilon, &options)?,
                    Wanted::Follow(policy) => Answer::evaluate(mdp, &policy, &options)?,
                };
                if occupancy { answer.with_occupancy() } else { Ok(answer) }
            })
        };
        let solved =
            if is_brief { worker.run(py, size, find) } else { worker.watch(py, &*progress, find) };
        let solved = solved?.map_err(invalid)?;
        let answer = solved.borrow_dependent();
        if let Some(folder) = out {
            let files = FileSet::sparing(inputs);
            warn(
                py,
                worker.run(py, usize::MAX, || answer.save(&folder, files))?.map_err(invalid)?,
            )?;
        }
        warn(py, answer.notes()).map(|()| NativeSolution(solved))
    }
}

impl Watched for Progress {
    fn status(&self) -> String {
        format!("solving: {} backups, last change {:.1e}", self.backups(), self.change())
    }

    fn cancel(&self) {
        Progress::cancel(self);
    }
}

#[pymethods]
impl NativeSolution {
    /// An attribute of `tabrl.Solution`.
    fn get<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Object<'py>> {
        let answer = self.0.borrow_dependent();
        let (mdp, stages) = (answer.mdp(), answer.solution().stages());
        let (states, worker) = (0..mdp.states(), Worker::default());
        let policy = |ids: Vec<Option<usize>>| outputs::policy(&describe(py, mdp, "actions")?, ids);
        let by_step = |flat: Object<'py>| flat.call_method1("reshape", (-1, mdp.states()));
        let cells = |horizon: usize| {
            (1..=horizon).rev().flat_map(|left| (0..mdp.states()).map(move |s| (left, s)))
        };
        match key {
            "values" => Ok(outputs::array(py, states.map(|state| answer.value(state)))),
            "policy" => {
                policy(states.map(|s| answer.action(s).map(|a| mdp.action_id(s, a))).collect())
            }
            "q" | "advantage" => {
                let [q, advantage] =
                    worker.run(py, mdp.outcome_count(), || answer.action_values())?;
                let (table, worst) =
                    (if key == "q" { q } else { advantage }, mdp.sense().report(f64::NEG_INFINITY));
                let table = outputs::by_action(py, mdp, worst, |state| table.row(state).to_vec())?;
                table.set_item(describe(py, mdp, "terminal")?, 0.0).map(|()| table)
            }
            "optimal_actions" => outputs::by_action(py, mdp, false, |state| {
                let best = answer.best_actions(state);
                (0..mdp.shape().actions(state))
                    .map(|action| best.binary_search(&action).is_ok())
                    .collect()
            }),
            "gain" => {
                let gains: Option<Vec<f64>> = states.map(|state| answer.gain(state)).collect();
                gains.map(|gains| outputs::array(py, gains)).into_bound_py_any(py)
            }
            "occupancy" => answer
                .occupancy()
                .map(|all| outputs::array(py, all.iter().copied()))
                .into_bound_py_any(py),
            "policy_by_step" => {
                let ids = stages.map(|stages| {
                    cells(stages.horizon())
                        .map(|(left, s)| stages.action(left, s).map(|a| mdp.action_id(s, a)))
                        .collect()
                });
                ids.map(|ids| by_step(policy(ids)?)).transpose()?.into_bound_py_any(py)
            }
            "values_by_step" => {
                let values: Option<Vec<f64>> = stages.and_then(|stages| {
                    cells(stages.horizon()).map(|(left, s)| answer.stage_value(left, s)).collect()
                });
                values
                    .map(|values| by_step(outputs::array(py, values)))
                    .transpose()?
                    .into_bound_py_any(py)
            }
            "policy_csv" => worker
                .run(py, usize::MAX, || outputs::text(|out| answer.write_policy(out)))??
                .into_bound_py_any(py),
            "start_value" => answer.start_value().into_bound_py_any(py),
            "start_gain" => answer.start_gain().into_bound_py_any(py),
            "error_bound" => answer.error_bound().into_bound_py_any(py),
            "values_bound" => answer.solution().values_bound().into_bound_py_any(py),
            "seconds" => answer.seconds().into_bound_py_any(py),
            "backups" => answer.solution().backups().into_bound_py_any(py),
            "notes" => {
                answer.notes().iter().map(in_python).collect::<Vec<_>>().into_bound_py_any(py)
            }
            _ => describe(py, mdp, key),
        }
    }
}
