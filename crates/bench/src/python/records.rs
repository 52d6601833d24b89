//! A model's outcomes and its rollouts, as the columns of a data frame.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use mdp_core::formats::{Field, FileSet, OutcomeRecords, Records};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::inputs::Arguments;
use super::model::NativeModel;
use super::outputs::{Object, invalid};
use super::solution::GivenPolicy;
use super::work::Worker;
use crate::exact::RolloutRequest;

/// The most steps of a rollout, which take 6 GB.
const MAX_STEPS: u64 = 100_000_000;
const TOO_LONG: &str =
    "a log in memory has at most 100 million steps; `tabrl rollout` writes longer ones";

/// Each column with its name. States and actions are their numbers, or −1 in an empty cell.
type Columns = Vec<(&'static str, Column)>;

/// The columns of `export`.
#[pyfunction]
pub fn outcomes(py: Python, model: &NativeModel) -> PyResult<Columns> {
    Worker::new(py).run(model.mdp.outcome_count(), || gather(&OutcomeRecords(&model.mdp), || true))
}

/// The columns of a log. The `model` must have no horizon.
#[pyfunction]
pub fn rollout(
    py: Python,
    model: &NativeModel,
    policy: GivenPolicy,
    mut options: Arguments,
) -> PyResult<Columns> {
    let (request, out) = (options.take_all::<RolloutRequest>()?, options.take::<PathBuf>("out")?);
    let worker = Worker::from_rest(py, options)?;
    if request.steps.or(request.episodes).is_some_and(|length| length.0 > MAX_STEPS) {
        return Err(invalid(TOO_LONG));
    }
    let mut files = FileSet::sparing(policy.name().into_iter().chain([&*model.name]));
    let (mdp, policy) = (model.mdp.clone(), policy.read(worker, &model.mdp)?);
    let steps = Arc::new(AtomicU64::new(0));
    let counter = steps.clone();
    let status = || format!("logging: {} steps", steps.load(Relaxed));
    let cancel = || steps.store(MAX_STEPS, Relaxed);
    worker.watch(status, cancel, move || {
        request.play(&mdp, policy, |rollout| {
            let columns = gather(&rollout, || counter.fetch_add(1, Relaxed) < MAX_STEPS)?;
            if let Some(path) = out {
                files.add(&path, |out| rollout.write(out))?;
                files.commit()?;
            }
            anyhow::Ok(columns)
        })?
    })
}

/// Gathers the `records`. It fails as soon as there is no room for another.
fn gather(records: &impl Records, has_room: impl Fn() -> bool) -> io::Result<Columns> {
    let mut columns = Vec::from_iter(records.header().into_iter().map(|h| (h, Column::default())));
    records.for_each(|record| {
        for ((_, column), &field) in columns.iter_mut().zip(record) {
            match field {
                Field::State(index) | Field::Action(index) => {
                    column.integers.push(index.map_or(-1, |index| index as i64))
                }
                Field::Count(count) => column.integers.push(count as i64),
                Field::Number(number) => column.numbers.push(number.unwrap_or(f64::NAN)),
                Field::Flag(flag) => column.flags.push(flag == Some(true)),
            }
        }
        if has_room() { Ok(()) } else { Err(io::Error::other(TOO_LONG)) }
    })?;
    Ok(columns)
}

/// Its cells are all in one of the lists, which becomes an array.
#[derive(Default)]
pub struct Column {
    integers: Vec<i64>,
    numbers: Vec<f64>,
    flags: Vec<bool>,
}

impl<'py> IntoPyObject<'py> for Column {
    type Target = PyAny;
    type Output = Object<'py>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(match (self.numbers.len(), self.flags.len()) {
            (0, 0) => self.integers.into_pyarray(py).into_any(),
            (_, 0) => self.numbers.into_pyarray(py).into_any(),
            _ => self.flags.into_pyarray(py).into_any(),
        })
    }
}
