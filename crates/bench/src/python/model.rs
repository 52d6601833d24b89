//! A model that is held in memory between calls.

use std::path::PathBuf;
use std::sync::Arc;

use mdp_core::formats::{Arrays, FileSet, Loaded, ModelSource};
use mdp_core::{Mdp, PairTable};
use numpy::PyReadonlyArray2;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use super::functions::{Functions, NameList};
use super::inputs::{Arguments, GivenMatrix, GivenTable, gymnasium_table};
use super::outputs::{self, Object, invalid, warn};
use super::work::Worker;
use crate::cli::models::{ExportFormat, check};
use crate::experiment::overridden;
use crate::figure::{Figure, GridMap, Shading, Square};
use crate::plot;
use crate::report::grid;

#[pyclass(frozen, name = "Model", module = "tabrl._native")]
#[derive(serde::Serialize, serde::Deserialize)]
pub struct NativeModel {
    /// As the solver takes it: costs are negated, and a horizon is its criterion.
    pub mdp: Arc<Mdp>,
    /// How it was read, with the defaults filled in.
    pub source: ModelSource,
    /// What the user called it.
    pub name: String,
}

#[pymethods]
impl NativeModel {
    #[staticmethod]
    fn named(py: Python, name: &str, options: Arguments) -> PyResult<Self> {
        let (source, worker) = read_options(py, name, options)?;
        Self::new(py, name, worker.wait("reading", move || source.resolve())?)
    }

    #[staticmethod]
    fn from_arrays(
        py: Python,
        given: Vec<(String, GivenMatrix)>,
        options: Arguments,
    ) -> PyResult<Self> {
        let (source, worker) = read_options(py, "arrays", options)?;
        let mut arrays = Arrays::default();
        for (name, matrix) in &given {
            arrays.insert(name, matrix.borrow()?);
        }
        let size = given.iter().map(|(_, matrix)| matrix.size()).sum();
        Self::new(py, &source.name, worker.run(size, || source.load_arrays(arrays))?)
    }

    #[staticmethod]
    fn from_columns(py: Python, columns: GivenTable, options: Arguments) -> PyResult<Self> {
        let ((source, worker), frame) = (read_options(py, "table", options)?, columns.borrow()?);
        Self::new(py, &source.name, worker.run(usize::MAX, || source.load_frame(&frame))?)
    }

    #[staticmethod]
    fn from_gymnasium(
        name: &str,
        table: &Bound<PyAny>,
        start: Option<Vec<f64>>,
        time_limit: Option<u32>,
        options: Arguments,
    ) -> PyResult<Self> {
        let (source, worker) = read_options(table.py(), name, options)?;
        let mut table = gymnasium_table(table)?;
        start.into_iter().for_each(|start| table.start(start));
        table.time_limit(time_limit);
        Self::new(worker.py, name, worker.run(usize::MAX, || source.load_gymnasium(table))?)
    }

    #[staticmethod]
    fn from_map(py: Python, text: &str, options: Arguments) -> PyResult<Self> {
        let (source, worker) = read_options(py, "map", options)?;
        Self::new(py, &source.name, worker.run(text.len(), || source.load_map(text))?)
    }

    #[staticmethod]
    fn from_functions(
        py: Python,
        name: &str,
        functions: Functions,
        estimated_from: Option<u64>,
        options: Arguments,
    ) -> PyResult<Self> {
        let (source, worker) = read_options(py, name, options)?;
        let builder = functions.explore(source.check_for_builder().map_err(invalid)?)?;
        let loaded = worker.run(usize::MAX, || source.load_builder(builder))?;
        let mdp = estimated_from.into_iter().fold(loaded.mdp, Mdp::estimated);
        Self::new(py, name, Loaded { mdp, ..loaded })
    }

    /// The same model with other labels.
    fn labelled(&self, states: NameList, actions: NameList) -> PyResult<Self> {
        let states = states.labels("state").map_err(invalid)?;
        let actions = actions.labels("action").map_err(invalid)?;
        Ok(self.holding(Mdp::clone(&self.mdp).with_labels(states, actions)))
    }

    /// The same model with other `rewards`, or costs, by state and action id.
    fn paying(&self, rewards: PyReadonlyArray2<f64>) -> PyResult<Self> {
        let (mdp, rewards) = (&self.mdp, rewards.as_array());
        let rewards = PairTable::from_fn(mdp.shape(), |state, action| {
            mdp.sense().report(rewards[[state, mdp.action_id(state, action)]])
        });
        let paying = Mdp::clone(mdp).with_rewards(rewards.entries().to_vec());
        Ok(self
            .holding(paying.ok_or_else(|| invalid("give a finite reward for each legal action"))?))
    }

    #[pyo3(name = "unrolled")]
    fn unrolled_model(&self) -> PyResult<Self> {
        let source = ModelSource { horizon: None, start: None, ..self.source.clone() };
        Ok(Self { mdp: self.unrolled()?, source, name: self.name.clone() })
    }

    /// What the command prints, and its JSON.
    fn check<'py>(&self, py: Python<'py>) -> PyResult<(String, Object<'py>)> {
        let mdp = Arc::unwrap_or_clone(self.unrolled()?);
        let find = || anyhow::Ok(check(&self.name, mdp));
        let (text, object) = Worker::new(py).run(self.mdp.outcome_count(), find)?;
        Ok((text, outputs::json(py, object)?))
    }

    fn export(&self, py: Python, path: PathBuf, mut options: Arguments) -> PyResult<()> {
        let format = ExportFormat::of(&path, options.take("format")?).map_err(invalid)?;
        let (mdp, files) = (self.unrolled()?, FileSet::sparing([&self.name]));
        Worker::new(py).run(usize::MAX, || format.save(&mdp, &path, files))
    }

    /// The SVG of `values` and of each state's action id, if the states can be drawn.
    fn picture(&self, values: Vec<f64>, ids: Vec<i64>) -> Option<String> {
        let actions = |state| Vec::from_iter(action_with_id(&self.mdp, state, ids[state] as usize));
        Some(plot::solution("", &self.mdp, &values, actions)?.svg())
    }

    /// The same model with another discount, start, horizon or criterion.
    fn changed(&self, py: Python, mut options: Arguments) -> PyResult<Self> {
        let start: Option<Vec<(String, f64)>> = options.take("start_distribution")?;
        let mut source = overridden(&self.source, &options.take_task()?);
        source.start = source.start.filter(|_| start.is_none());
        let mdp = Worker::from_rest(py, options)?.run(self.mdp.outcome_count(), || {
            let mut mdp = Mdp::clone(&self.mdp);
            if let Some(given) = start {
                let start =
                    mdp.state_labels().distribution(mdp.states(), &given, source.normalize)?;
                mdp = mdp.with_start(start)?;
            }
            source.apply(mdp)
        })?;
        Ok(Self { source, ..self.holding(mdp) })
    }

    /// The bytes from which `pickle` restores it to the bit.
    fn save(&self, py: Python) -> PyResult<Vec<u8>> {
        Worker::new(py).run(self.mdp.outcome_count(), || rmp_serde::to_vec_named(self))
    }

    #[staticmethod]
    fn restore(py: Python, saved: &[u8]) -> PyResult<Self> {
        Worker::new(py).run(saved.len(), || rmp_serde::from_slice(saved))
    }

    /// An attribute of `tabrl.Model`.
    fn get<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Object<'py>> {
        let (mdp, layout) = (&self.mdp, self.mdp.layout());
        let picture = |layout| {
            let map = GridMap::new("", layout, vec![Square::default(); mdp.states()]);
            Figure::new("", 1, [map.shaded(Shading::Classes(Vec::new()))]).svg()
        };
        match key {
            "name" => (&self.name).into_bound_py_any(py),
            "minimize" => mdp.sense().is_cost().into_bound_py_any(py),
            "has_stages" => mdp.has_stages().into_bound_py_any(py),
            "squares" => layout
                .map(|map| grid::squares(map, |cell, _| grid::letter(cell)))
                .into_bound_py_any(py),
            "picture" => layout.map(picture).into_bound_py_any(py),
            _ => describe(py, mdp, key),
        }
    }
}

impl NativeModel {
    fn new(py: Python, name: &str, Loaded { mdp, source, notices }: Loaded) -> PyResult<Self> {
        warn(py, notices)?;
        Ok(Self { mdp: mdp.into(), source, name: name.to_owned() })
    }

    fn holding(&self, mdp: Mdp) -> Self {
        Self { mdp: mdp.into(), source: self.source.clone(), name: self.name.clone() }
    }

    /// The model as learners meet it, with any horizon unrolled into its states.
    pub fn unrolled(&self) -> PyResult<Arc<Mdp>> {
        match self.mdp.criterion().horizon() {
            Some(_) => Ok(Mdp::clone(&self.mdp).unrolled().map_err(invalid)?.into()),
            None => Ok(self.mdp.clone()),
        }
    }
}

/// One of the models that `check_learner` uses.
#[pyfunction]
pub fn conformance_model(name: String) -> Option<NativeModel> {
    let mdp = learners::conformance::models().remove(&*name)?.into();
    Some(NativeModel { mdp, source: ModelSource::new(&name), name })
}

/// An attribute that a model and its solutions share.
pub fn describe<'py>(py: Python<'py>, mdp: &Mdp, key: &str) -> PyResult<Object<'py>> {
    let states = mdp.states();
    match key {
        "states" => outputs::labels(py, mdp.state_labels(), states),
        "state_columns" => {
            outputs::state_columns(py, mdp.state_labels(), states)?.into_bound_py_any(py)
        }
        "actions" => outputs::labels(py, mdp.action_labels(), outputs::action_count(mdp)),
        "legal" => outputs::by_action(py, mdp, false, PairTable::filled(mdp.shape(), true)),
        "terminal" => Ok(outputs::array(py, (0..states).map(|state| mdp.is_terminal(state)))),
        "start" => Ok(outputs::array(py, mdp.start().iter().copied())),
        "gamma" => (!mdp.criterion().has_gain()).then(|| mdp.gamma()).into_bound_py_any(py),
        "horizon" => mdp.criterion().horizon().into_bound_py_any(py),
        "estimated_from" => mdp.estimated_from().into_bound_py_any(py),
        _ => Err(PyKeyError::new_err(key.to_owned())),
    }
}

/// The position of the action `id` among the legal actions of `state`.
pub fn action_with_id(mdp: &Mdp, state: usize, id: usize) -> Option<usize> {
    (0..mdp.shape().actions(state)).find(|&action| mdp.action_id(state, action) == id)
}

fn read_options<'py>(
    py: Python<'py>,
    name: &str,
    mut options: Arguments,
) -> PyResult<(ModelSource, Worker<'py>)> {
    let source = ModelSource { name: name.to_owned(), ..options.take_all()? };
    Ok((source, Worker::from_rest(py, options)?))
}
