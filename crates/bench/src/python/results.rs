//! The results of a comparison, and `tabrl.merge`.

use std::fs;
use std::path::{Path, PathBuf};

use csv::StringRecord;
use mdp_core::Labels;
use mdp_core::formats::unguard_label;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tempfile::TempDir;

use super::arguments::Arguments;
use super::error::{invalid, warn};
use super::outputs::{self, Object, array};
use super::work::Worker;
use crate::report;
use crate::{Error, FigureEntry, Results, gallery, plot};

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
