//! The results of a comparison, and `tabrl.merge`.

use std::fs;
use std::path::{Path, PathBuf};

use mdp_core::Labels;
use mdp_core::formats::unguard_label;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString};
use tempfile::TempDir;

use super::arguments::Arguments;
use super::error::{invalid, warn};
use super::outputs::{self, Object};
use super::work::Worker;
use crate::report;
use crate::{FigureEntry, Results, TableEntry, gallery, plot};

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
        warn(py, plot::warnings(&self.results.manifest, Some(&self.results))).map(|()| self)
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

    fn runs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let runs = Worker::new(py).run(usize::MAX, || self.results.runs())?;
        let counts =
            |cells: Vec<u64>| outputs::array(py, cells.into_iter().map(|cell| cell as i64));
        let columns = PyDict::new(py);
        columns.set_item("learner", texts(py, &runs.learner)?)?;
        columns.set_item("seed", counts(runs.seed))?;
        columns.set_item("step", counts(runs.step))?;
        for (metric, cells) in runs.metrics {
            columns.set_item(metric.name(), outputs::array(py, cells))?;
        }
        columns.set_item("model", texts(py, &runs.model)?)?;
        Ok(columns)
    }

    fn html(&self, py: Python) -> PyResult<String> {
        Worker::new(py).run(usize::MAX, || report::html(&self.results))
    }

    fn latex(&self) -> String {
        report::latex(&self.results)
    }

    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let mut rows = Vec::new();
        for model in &self.results.manifest.models {
            rows.extend(Worker::new(py).run(usize::MAX, || self.results.tables(&model.label))?);
        }
        let words = |of: fn(&TableEntry) -> &String| texts(py, rows.iter().map(of));
        let numbers = |of: fn(&TableEntry) -> f64| outputs::array(py, rows.iter().map(of));
        let flags = |of: fn(&TableEntry) -> bool| outputs::array(py, rows.iter().map(of));
        let columns = [
            ("learner", words(|row| &row.learner)?),
            ("model", words(|row| &row.model)?),
            ("state", words(|row| &row.state)?),
            ("action", words(|row| &row.action)?),
            ("learned", numbers(|row| row.learned)),
            ("target", numbers(|row| row.target)),
            ("optimal", numbers(|row| row.optimal)),
            ("solver_takes", flags(|row| row.solver_takes)),
            ("visits", numbers(|row| row.visits.map_or(f64::NAN, |visits| visits as f64))),
            ("unreachable", flags(|row| row.unreachable)),
        ];
        columns.into_py_dict(py)
    }

    /// The columns of each saved policy, by the labels of its model and its learner.
    fn policies<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let policies = PyDict::new(py);
        for config in &self.results.manifest.configs {
            let Some(name) = &config.policy_file else { continue };
            let columns = policy_columns(py, &self.results.folder().join(name))?;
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

fn texts<'py, 'a>(
    py: Python<'py>,
    cells: impl IntoIterator<Item = &'a String>,
) -> PyResult<Object<'py>> {
    let cells = cells.into_iter().map(|cell| PyString::intern(py, cell).into_py_any(py));
    Ok(outputs::array(py, cells.collect::<PyResult<Vec<_>>>()?))
}

/// The last column of a policy's file holds probabilities, and the others hold labels.
fn policy_columns<'py>(py: Python<'py>, path: &Path) -> PyResult<Bound<'py, PyDict>> {
    let (mut file, columns) = (csv::Reader::from_path(path).map_err(invalid)?, PyDict::new(py));
    let header = file.headers().map_err(invalid)?.clone();
    let rows = file.records().collect::<Result<Vec<_>, _>>().map_err(invalid)?;
    for (at, name) in header.iter().enumerate() {
        let cells = rows.iter().map(|row| unguard_label(&row[at]));
        let column = match at + 1 == header.len() {
            true => outputs::array(py, cells.map(|cell| cell.parse().unwrap_or(f64::NAN))),
            false => outputs::labels(py, &Labels::named(cells), rows.len())?,
        };
        columns.set_item(unguard_label(name), column)?;
    }
    Ok(columns)
}
