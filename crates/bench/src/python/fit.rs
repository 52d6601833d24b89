//! `tabrl.fit`.

use std::collections::HashMap;
use std::path::PathBuf;

use learners::offline::{self, PolicySource, Report, ReportOptions};
use mdp_core::Labels;
use mdp_core::formats::{FileSet, PolicyTable, read_episodes_with_time_format};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arguments::Arguments;
use super::error::{invalid, warn};
use super::inputs::Columns;
use super::model::Model;
use super::outputs::{self, Object};
use super::policy::GivenPolicy;
use super::work::Worker;
use crate::exact::save_fit;

#[derive(FromPyObject)]
pub enum GivenLog<'py> {
    Path(String),
    Table(Columns<'py>),
}

#[pyfunction]
pub fn fit<'py>(
    log: GivenLog,
    model: Option<&Model>,
    policy: Option<GivenPolicy>,
    options: Bound<'py, PyDict>,
) -> PyResult<Object<'py>> {
    let (py, mut arguments) = (options.py(), Arguments::new(options));
    let (task, renames) = (arguments.task("")?, arguments.renames("columns")?);
    let time_format: Option<String> = arguments.parsed("time_format")?;
    let start_distribution: Vec<(String, f64)> = arguments.converted("start_distribution")?;
    let options = ReportOptions {
        gamma: task.gamma.or(model.map(|model| model.mdp.gamma())),
        method: arguments.parsed("method")?.unwrap_or_default(),
        unseen_value: arguments.parsed("unseen_value")?,
        caution: arguments.parsed("caution")?,
        updates: arguments.whole("updates")?,
        seed: arguments.whole("seed")?.unwrap_or_default(),
        start: task.start.or_else(|| model?.source.start.clone()),
        start_distribution,
        horizon: task.horizon.or_else(|| model?.source.horizon),
        minimize: task.minimize,
        average: task.average,
        ..ReportOptions::default()
    };
    let (out, worker): (Option<PathBuf>, _) =
        (arguments.parsed("out")?, Worker::read(&mut arguments)?);
    arguments.finish()?;
    options.check().map_err(invalid)?;

    let mut inputs: Vec<String> = policy.iter().filter_map(GivenPolicy::name).collect();
    let episodes = match &log {
        GivenLog::Path(path) => {
            inputs.push(path.clone());
            let path = path.clone();
            worker.watch(py, &"reading", move || {
                read_episodes_with_time_format(&path, &renames, time_format.as_deref())
            })?
        }
        GivenLog::Table(columns) => {
            let frame = columns.borrow()?;
            worker.run(py, usize::MAX, || {
                read_episodes_with_time_format(&frame, &renames, time_format.as_deref())
            })?
        }
    };
    let episodes = episodes.map_err(invalid)?;
    warn(py, &episodes.notices)?;

    let truth = model.map(Model::unrolled).transpose()?;
    let policy = match (policy, &truth) {
        (None, _) => None,
        (Some(GivenPolicy::Named(name)), _) => Some(PolicySource::named(&name)),
        (Some(GivenPolicy::Table(columns)), _) => {
            let frame = columns.borrow()?;
            let table =
                worker.run(py, usize::MAX, || PolicyTable::new(&frame, &episodes.state_labels))?;
            Some(PolicySource::Table(table.map_err(invalid)?))
        }
        (Some(array), Some(mdp)) => Some(PolicySource::OfModel(array.read(py, worker, mdp)?)),
        (Some(_), None) => return Err(invalid("a policy as an array needs a `model=`")),
    };
    let report = worker.watch(py, &"fitting", move || {
        offline::report(episodes, &ReportOptions { model: truth.as_deref(), policy, ..options })
    });
    let report = report?.map_err(invalid)?;
    warn(py, &report.notices)?;
    if let Some(folder) = out {
        worker
            .run(py, usize::MAX, || save_fit(&report, &folder, FileSet::sparing(inputs)))?
            .map_err(invalid)?;
    }
    attributes(py, &report)
}

/// The keys of `--json`, with arrays in place of its lists.
fn attributes<'py>(py: Python<'py>, report: &Report) -> PyResult<Object<'py>> {
    let attributes =
        outputs::from_json(py, &serde_json::to_value(report.without_lists()).map_err(invalid)?)?;
    let (labels, states) = (report.state_labels(), 0..report.states());
    let (mut ids, mut actions) = (HashMap::new(), Vec::new());
    let mut id = |action: String| {
        *ids.entry(action).or_insert_with_key(|action| {
            actions.push(action.clone());
            actions.len() - 1
        })
    };
    let policy: Vec<_> =
        states.clone().map(|state| Some(id(report.action(state)?.into()))).collect();
    let actions = outputs::labels(py, &Labels::named(actions), ids.len())?;

    attributes.set_item("summary", report.summary())?;
    attributes.set_item("states", outputs::labels(py, labels, states.len())?)?;
    attributes.set_item("state_columns", outputs::state_columns(py, labels, states.len())?)?;
    attributes.set_item("values", outputs::array(py, report.values.iter().copied()))?;
    attributes.set_item("policy", outputs::policy(&actions, policy)?)?;
    attributes.set_item("policy_csv", outputs::text(|out| report.write_policy(out))?)?;
    attributes.set_item(
        "visits",
        outputs::array(py, states.clone().map(|state| report.visits(state) as i64)),
    )?;
    if report.truth.is_some() {
        let values = states.map(|state| report.true_value(state).unwrap_or(f64::NAN));
        attributes.set_item("true_values", outputs::array(py, values))?;
    }
    Ok(attributes)
}
