//! `tabrl.compare`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use mdp_core::Mdp;
use mdp_core::formats::ModelSource;
use mdp_core::settings::Spec;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tempfile::TempDir;

use super::arguments;
use super::error::{invalid, warn};
use super::learner::{Factory, Supervisor};
use super::model::NativeModel;
use super::outputs::{self, Object};
use super::policy::GivenPolicy;
use super::work::{Watched, Worker};
use crate::report::{self, Comparison};
use crate::request::Request;
use crate::{Catalog, Event, Stage, gallery, plot};

#[derive(FromPyObject)]
pub enum Subject<'py> {
    /// Whatever the command takes.
    Named(String),
    Model(PyRef<'py, NativeModel>),
}

#[pyclass(frozen, name = "Results", module = "tabrl._native")]
pub struct NativeResults {
    results: crate::Results,
    /// Holds the files, if the user asked for no folder.
    scratch: Option<TempDir>,
}

#[pyfunction]
pub fn compare(
    subject: Subject,
    learners: Option<Vec<(String, Option<Py<PyAny>>)>>,
    policy: Option<GivenPolicy>,
    options: Bound<PyDict>,
) -> PyResult<NativeResults> {
    let (py, mut arguments) = (options.py(), arguments::read(&options)?);
    let (mut worker, out) = (Worker::read(&mut arguments)?, arguments.take::<PathBuf>("out")?);
    let mut request = Request {
        learners: None,
        experiment: arguments.take_all()?,
        model: arguments.take_all()?,
        source: arguments.take_all()?,
    };
    arguments.finish("argument")?;
    let (mut catalog, supervisor) = (Catalog::default(), Arc::new(Supervisor::default()));
    request.model.policy = policy.as_ref().and_then(GivenPolicy::name);
    let (name, gamma) = match subject {
        Subject::Named(name) => (name, None),
        Subject::Model(model) => {
            catalog = catalog.with_model(&model.name, Mdp::clone(&model.mdp));
            if let Some(given) = policy.filter(|_| request.model.policy.is_none()) {
                let name = request.model.policy.insert("given".to_owned());
                catalog = catalog.with_policy(name, given.read(py, worker, &*model.unrolled()?)?);
            }
            request.source = ModelSource { name: model.name.clone(), ..model.source.clone() };
            (model.name.clone(), Some(model.mdp.gamma()))
        }
    };

    let (mut specs, mut written_in_python) = (Vec::new(), Vec::new());
    for (name, class) in learners.into_iter().flatten() {
        let Some((class, gamma)) = class.map(Arc::new).zip(gamma) else {
            specs.extend(Spec::parse_list(&name).map_err(invalid)?);
            continue;
        };
        if written_in_python.contains(&name) {
            return Err(invalid(format!(
                "two learners are called {name}; give each as (name, class)"
            )));
        }
        specs.push(Spec { name: name.clone(), settings: Default::default() });
        written_in_python.push(name.clone());
        let supervisor = supervisor.clone();
        catalog = catalog.with_learner(&name.clone(), move |_, policy| {
            Ok(Factory::new(&name, class.clone(), gamma, policy, supervisor.clone()))
        });
    }
    // A learner may call tabrl, which must not queue behind the learner itself.
    worker.has_own_pool = !written_in_python.is_empty();
    request.learners = (!specs.is_empty()).then_some(specs);

    let plan = move || request.plan(&name, Stage::Compare, catalog);
    let plan = worker.watch(py, &"solving", plan);
    let plan = supervisor.check().and(plan)?.map_err(invalid)?;
    warn(py, plan.notices())?;
    warn(py, &plan.manifest().notes)?;

    let progress =
        Arc::new(RunProgress { stop: supervisor.stop.clone(), ..RunProgress::default() });
    let observer = progress.clone();
    let plan =
        plan.cancelled_by(supervisor.stop.clone()).observed_by(move |event| observer.record(event));
    // A class may have been edited since its runs were saved.
    let plan = if written_in_python.is_empty() { plan } else { plan.fresh() };
    let scratch = out.is_none().then(|| TempDir::with_prefix("tabrl-")).transpose()?;
    let results = worker.watch(py, &*progress, move || {
        let folder = out.as_deref().or(scratch.as_ref().map(TempDir::path)).unwrap_or(".".as_ref());
        let results = plan.compare(folder)?;
        gallery::draw(&results).map(|_| NativeResults { results, scratch })
    });
    let found = supervisor.check().and(results)?.map_err(invalid)?;
    warn(py, plot::warnings(&found.results.manifest, Some(&found.results))).map(|()| found)
}

#[derive(Default)]
struct RunProgress {
    stop: Arc<AtomicBool>,
    is_tuning: AtomicBool,
    budget: AtomicU64,
    spent: AtomicU64,
}

impl RunProgress {
    fn record(&self, event: Event) {
        match event {
            Event::Started { stage, runs, budget, .. } => {
                self.is_tuning.store(stage == Stage::Tune, Relaxed);
                self.budget.store(runs.saturating_mul(budget), Relaxed);
                self.spent.store(0, Relaxed);
            }
            Event::Advanced { spent } => _ = self.spent.fetch_add(spent, Relaxed),
            _ => {}
        }
    }
}

impl Watched for RunProgress {
    fn status(&self) -> String {
        let share = self.spent.load(Relaxed) as f64 / self.budget.load(Relaxed).max(1) as f64;
        let stage = if self.is_tuning.load(Relaxed) { "tuning" } else { "learning" };
        format!("{stage}: {:.0}%", 100.0 * share)
    }

    fn cancel(&self) {
        self.stop.store(true, Relaxed);
    }
}

#[pymethods]
impl NativeResults {
    /// What `--json` prints.
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let summary = outputs::from_json(
            py,
            &serde_json::to_value(Comparison::of(&self.results)).map_err(invalid)?,
        )?;
        if self.scratch.is_some() {
            summary.set_item("folder", py.None())?;
        }
        Ok(summary)
    }

    fn runs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let runs =
            Worker::default().run(py, usize::MAX, || self.results.runs())?.map_err(invalid)?;
        let texts = |cells: Vec<String>| -> PyResult<_> {
            let cells = cells.iter().map(|cell| PyString::intern(py, cell).into_py_any(py));
            Ok(outputs::array(py, cells.collect::<PyResult<Vec<_>>>()?))
        };
        let counts =
            |cells: Vec<u64>| outputs::array(py, cells.into_iter().map(|cell| cell as i64));
        let columns = PyDict::new(py);
        columns.set_item("learner", texts(runs.learner)?)?;
        columns.set_item("seed", counts(runs.seed))?;
        columns.set_item("step", counts(runs.step))?;
        for (metric, cells) in runs.metrics {
            columns.set_item(metric.name(), outputs::array(py, cells))?;
        }
        columns.set_item("model", texts(runs.model)?)?;
        Ok(columns)
    }

    fn html(&self, py: Python) -> PyResult<String> {
        Worker::default().run(py, usize::MAX, || report::html(&self.results))?.map_err(invalid)
    }
}
