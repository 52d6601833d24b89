//! `tabrl.compare` and `tabrl.merge`, and the results that they give.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::bail;
use csv::StringRecord;
use indicatif::ProgressBar;
use mdp_core::formats::{ModelSource, unguard_label};
use mdp_core::{Labels, Mdp};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tempfile::TempDir;

use super::inputs::Arguments;
use super::instance::Supervisor;
use super::learner::GivenLearner;
use super::model::NativeModel;
use super::outputs::{self, Object, array, invalid, warn};
use super::solution::GivenPolicy;
use super::work::Worker;
use crate::cli::experiments::print;
use crate::request::Request;
use crate::{
    Catalog, Choices, Error, FigureEntry, ModelEntry, Results, Shard, Stage, gallery, plot, report,
};

/// A model, or else an experiment, with what prediction learners evaluate and follow on it.
#[derive(FromPyObject)]
pub struct Subject<'py> {
    label: Option<String>,
    /// Whatever the command takes, unless the `model` is at hand.
    name: String,
    model: Option<PyRef<'py, NativeModel>>,
    policy: Option<GivenPolicy<'py>>,
    behavior: Option<GivenPolicy<'py>>,
    aliased: Vec<Vec<String>>,
}

/// Gives no results for a shard.
#[pyfunction]
pub fn compare(
    py: Python,
    subjects: Vec<Subject>,
    learners: Vec<GivenLearner>,
    mut options: Arguments,
) -> PyResult<Option<NativeResults>> {
    let out: Option<PathBuf> = options.take("out")?;
    let shard = options.take::<String>("shard")?.map(|text| text.parse::<Shard>());
    let shard = shard.transpose().map_err(|problem| invalid(format!("shard: {problem}")))?;
    let (experiment, model, source) =
        (options.take_all()?, options.take_all()?, options.take_all()?);
    let mut request = Request { experiment, model, source, ..Request::default() };
    let mut worker = Worker::from_rest(py, options)?;

    let (mut catalog, supervisor) = (Catalog::default(), Arc::new(Supervisor::default()));
    let name = subjects.first().ok_or_else(|| invalid("give at least one model"))?.name.clone();
    for subject in &subjects {
        request.models.push(subject.add_to(&mut catalog, subjects.len() == 1, worker)?);
    }
    // One name may be that of an experiment, whose own models then take what was given.
    if let [Subject { model: None, label: None, .. }] = subjects[..] {
        let ModelEntry { policy, behavior, aliased, .. } = request.models.remove(0);
        request.model = ModelEntry { policy, behavior, aliased, ..request.model };
    }
    let has_classes = learners.iter().any(|learner| learner.own_class.is_some());
    for learner in learners {
        request.learners.get_or_insert_default().extend(learner.add_to(&mut catalog, &supervisor)?);
    }
    // A learner may call tabrl, which must not queue behind the learner itself.
    worker.has_own_pool = has_classes;

    let plan = worker.wait("solving", move || request.plan(&name, Stage::Compare, catalog));
    let mut plan = supervisor.check().and(plan)?;
    warn(py, plan.notices())?;
    warn(py, &plan.manifest().notes)?;
    // A class may have been edited since its runs were saved.
    plan.resumes = !has_classes;

    let bar = ProgressBar::hidden().with_message("learning");
    let followed = bar.clone();
    let plan = plan.cancelled_by(supervisor.stop.clone());
    let plan = plan.observed_by(move |event| print::follow(&followed, event));
    let run = move || match (shard, out) {
        (None, out) => NativeResults::saved(out, |folder| plan.compare(folder)).map(Some),
        (Some(shard), Some(out)) => Ok(plan.shard(Stage::Compare, shard, out).map(|()| None)?),
        (Some(_), None) => bail!("a shard is saved for `merge`; name its folder with `out=`"),
    };
    let share = || bar.position() as f64 / bar.length().unwrap_or(0).max(1) as f64;
    let status = || format!("{}: {:.0}%", bar.message(), 100.0 * share());
    let found = worker.watch(status, || supervisor.stop.store(true, Relaxed), run);
    supervisor.check().and(found)?.map(|results| results.with_warnings(py)).transpose()
}

impl Subject<'_> {
    /// Puts whatever is held in memory in the `catalog`, and gives the entry that names it.
    fn add_to(
        &self,
        catalog: &mut Catalog,
        is_alone: bool,
        worker: Worker,
    ) -> PyResult<ModelEntry> {
        let mut name_of = |what: &str, given: &Option<GivenPolicy>| match (given, &self.model) {
            (Some(given), Some(model)) if given.name().is_none() => {
                let name =
                    if is_alone { what.to_owned() } else { format!("{what} for {}", self.name) };
                catalog.policies.insert(name.clone(), given.read(worker, &*model.unrolled()?)?);
                PyResult::Ok(Some(name))
            }
            _ => Ok(given.as_ref().and_then(GivenPolicy::name).map(str::to_owned)),
        };
        let mut entry = ModelEntry {
            label: self.label.clone(),
            policy: name_of("given", &self.policy)?,
            behavior: name_of("given behavior", &self.behavior)?,
            aliased: self.aliased.iter().cloned().map(Choices).collect(),
            ..ModelEntry::new(&self.name)
        };
        if let Some(model) = &self.model {
            catalog.models.insert(self.name.clone(), Mdp::clone(&model.mdp));
            entry.source = ModelSource { name: self.name.clone(), ..model.source.clone() };
        }
        Ok(entry)
    }
}

/// The path and the contents of each file of data.
type Files = Vec<(PathBuf, Vec<u8>)>;

#[pyclass(frozen, name = "Results", module = "tabrl._native")]
pub struct NativeResults {
    results: Results,
    /// Holds the files, if the user asked for no folder.
    scratch: Option<TempDir>,
}

#[pyfunction]
pub fn merge(py: Python, shards: Vec<PathBuf>, out: Option<PathBuf>) -> PyResult<NativeResults> {
    let merge = move || NativeResults::saved(out, |folder| crate::merge(&shards, folder));
    Worker::new(py).wait("merging", merge)?.with_warnings(py)
}

impl NativeResults {
    /// What `save` puts in the folder `out`, or else in one that lasts as long as they do.
    pub fn saved(
        out: Option<PathBuf>,
        save: impl FnOnce(&Path) -> crate::Result<Results>,
    ) -> anyhow::Result<Self> {
        let scratch = out.is_none().then(|| TempDir::with_prefix("tabrl-")).transpose()?;
        let folder = out.as_deref().or(scratch.as_ref().map(TempDir::path));
        let results = save(folder.expect("there is a scratch folder unless there is another"))?;
        gallery::draw(&results)?;
        Ok(Self { results, scratch })
    }

    pub fn with_warnings(self, py: Python) -> PyResult<Self> {
        warn(py, plot::warnings(&self.results)).map(|()| self)
    }
}

#[pymethods]
impl NativeResults {
    /// Builds them again from their `files`.
    #[new]
    fn new(files: Files) -> PyResult<Self> {
        let scratch = TempDir::with_prefix("tabrl-")?;
        for (name, bytes) in files {
            fs::write(scratch.path().join(name.file_name().unwrap_or_default()), bytes)?;
        }
        let results = Results::read(scratch.path()).map_err(invalid)?;
        Ok(Self { results, scratch: Some(scratch) })
    }

    /// What `pickle` gives to [`new`](Self::new).
    fn __getnewargs__(&self) -> PyResult<(Files,)> {
        let paths = self.results.data_files().into_iter().filter(|path| path.exists());
        Ok((paths.map(|path| Ok((path.clone(), fs::read(path)?))).collect::<PyResult<_>>()?,))
    }

    /// What `--json` prints.
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let summary = outputs::json(py, report::comparison(&self.results))?;
        if self.scratch.is_some() {
            summary.set_item("folder", py.None())?;
        }
        Ok(summary)
    }

    /// The columns of `runs.csv` or of `tables.csv`.
    fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyDict>> {
        read_columns(py, &self.results.folder().join(name), |heading, cells| match heading {
            "learner" | "model" | "state" | "action" => {
                let text = |cell| PyString::intern(py, unguard_label(cell)).into_any().unbind();
                Ok(array(py, cells.iter().map(text)))
            }
            "seed" | "step" => {
                Ok(array(py, cells.iter().map(|cell| cell.parse().unwrap_or(-1_i64))))
            }
            "solver_takes" | "unreachable" => {
                Ok(array(py, cells.iter().map(|cell| cell == "true")))
            }
            _ => Ok(numbers(py, cells)),
        })
    }

    fn html(&self, py: Python) -> PyResult<String> {
        Worker::new(py).run(usize::MAX, || report::html(&self.results))
    }

    fn latex(&self) -> String {
        report::latex(&self.results)
    }

    /// The columns of each saved policy, by the labels of its model and its learner.
    fn policies<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let policies = PyDict::new(py);
        for config in &self.results.manifest.configs {
            let Some(name) = &config.policy_file else { continue };
            let path = self.results.folder().join(name);
            let columns = read_columns(py, &path, |heading, cells| match heading {
                "probability" => Ok(numbers(py, cells)),
                _ => outputs::labels(
                    py,
                    &Labels::named(cells.iter().map(unguard_label)),
                    cells.len(),
                ),
            })?;
            policies.set_item((&config.model, &config.learner), columns)?;
        }
        Ok(policies)
    }

    /// Draws one panel, saves it if `out` names a file, and gives it as SVG.
    fn plot(&self, py: Python, mut options: Arguments) -> PyResult<String> {
        let (mut entry, worker) =
            (options.take_all::<FigureEntry>()?, Worker::from_rest(py, options)?);
        let (figure, warning) = worker.run(usize::MAX, || match entry.out.take() {
            Some(out) => plot::save(&self.results, &entry, out.as_ref()),
            None => Ok((plot::panel(&self.results, &entry)?, None)),
        })?;
        warn(py, warning)?;
        Ok(figure.svg())
    }
}

/// Each column of a saved table, as `convert` makes it from its heading and its cells.
fn read_columns<'py>(
    py: Python<'py>,
    path: &Path,
    convert: impl Fn(&str, &StringRecord) -> PyResult<Object<'py>>,
) -> PyResult<Bound<'py, PyDict>> {
    let (header, columns) = Worker::new(py).run(usize::MAX, || {
        let mut file = csv::Reader::from_path(path).map_err(|error| Error::saved(path, error))?;
        let mut columns = vec![StringRecord::new(); file.headers()?.len()];
        for row in file.records() {
            columns.iter_mut().zip(&row?).for_each(|(column, cell)| column.push_field(cell));
        }
        anyhow::Ok((file.headers()?.clone(), columns))
    })?;
    let table = PyDict::new(py);
    for (heading, cells) in header.iter().map(unguard_label).zip(columns) {
        table.set_item(heading, convert(heading, &cells)?)?;
    }
    Ok(table)
}

/// An empty cell is NaN.
fn numbers<'py>(py: Python<'py>, cells: &StringRecord) -> Object<'py> {
    array(py, cells.iter().map(|cell| cell.parse().unwrap_or(f64::NAN)))
}
