//! `tabrl.fit`.

use std::path::PathBuf;

use learners::offline::{self, FitReport, ReportOptions};
use mdp_core::formats::{FileSet, ModelSource, read_episodes};
use pyo3::prelude::*;
use serde::ser::{SerializeMap, Serializer};

use super::inputs::{Arguments, GivenTable};
use super::model::NativeModel;
use super::outputs::{self, Object, array, in_python, invalid, warn};
use super::solution::GivenPolicy;
use super::work::Worker;
use crate::cli::offline::text;
use crate::exact::save_fit;
use crate::experiment::overridden;

#[derive(FromPyObject)]
pub enum GivenLog<'py> {
    Path(String),
    Table(GivenTable<'py>),
}

#[pyfunction]
pub fn fit<'py>(
    py: Python<'py>,
    log: GivenLog,
    model: Option<&NativeModel>,
    policy: Option<GivenPolicy>,
    mut options: Arguments,
) -> PyResult<Object<'py>> {
    let asked: ReportOptions = options.take_all()?;
    let (times, out) = (options.take::<String>("time_format")?, options.take::<PathBuf>("out")?);
    let renames = options.take("columns")?.unwrap_or_default();
    let start = options.take("start_distribution")?.unwrap_or_default();
    let (task, worker) = (options.take_task()?, Worker::from_rest(py, options)?);
    let task = model.map_or(task.clone(), |model| overridden(&model.source, &task));
    let options = ReportOptions { start, ..asked }.for_task(&task).map_err(invalid)?;
    options.check().map_err(invalid)?;

    let mut inputs = Vec::from_iter(policy.iter().filter_map(GivenPolicy::name).map(str::to_owned));
    let episodes = match log {
        GivenLog::Path(path) => {
            inputs.push(path.clone());
            let read = move || read_episodes(&path, &renames, times.as_deref());
            worker.wait("reading", read)?
        }
        GivenLog::Table(columns) => {
            let frame = columns.borrow()?;
            let read = || read_episodes(&frame, &renames, times.as_deref());
            worker.run(usize::MAX, read)?
        }
    };
    warn(py, &episodes.notices)?;

    let truth = model.map(NativeModel::unrolled).transpose()?;
    let policy = policy.map(|given| given.source(worker, &episodes.state_labels, truth.as_deref()));
    let policy = policy.transpose()?;
    let report = worker.wait("fitting", move || {
        offline::report(episodes, &ReportOptions { model: truth.as_deref(), policy, ..options })
    })?;
    warn(py, &report.notices)?;
    if let Some(folder) = out {
        worker.run(usize::MAX, || save_fit(&report, &folder, FileSet::sparing(inputs)))?;
    }
    attributes(py, report)
}

/// The keys of `--json`, with arrays in place of its lists.
fn attributes(py: Python<'_>, report: FitReport) -> PyResult<Object<'_>> {
    let (labels, states, actions) =
        (report.state_labels(), report.states(), report.coverage.actions);
    let worst = report.sense.report(f64::NEG_INFINITY);
    let q = outputs::table(py, [states, actions], worst, |state, row| {
        if report.logged_actions(state).next().is_none() {
            row.fill(report.values[state]);
        }
        report.logged_actions(state).for_each(|(id, _, q)| row[id] = q);
    })?;
    let changes = report.changes.iter().map(|c| (c.state, c.usual_action, c.usual_share, c.gain));

    let mut headline = serde_json::value::Serializer.serialize_map(None).map_err(invalid)?;
    report.serialize_headline(&mut headline).map_err(invalid)?;
    let found = outputs::json(py, headline.end().map_err(invalid)?)?;
    found.set_item("summary", in_python(&report.summary()))?;
    found.set_item("_text", text::answer(&report, |text| in_python(&text)))?;
    found.set_item("_changes", changes.collect::<(Vec<_>, Vec<_>, Vec<_>, Vec<_>)>())?;
    found.set_item("_action_ids", outputs::ids(py, (0..states).map(|s| report.action_id(s))))?;
    found.set_item("actions", outputs::labels(py, report.action_labels(), actions)?)?;
    found.set_item("q", q)?;
    found.set_item("states", outputs::labels(py, labels, states)?)?;
    found.set_item("state_columns", outputs::state_columns(py, labels, states)?)?;
    found.set_item("values", array(py, report.values.iter().copied()))?;
    found.set_item("policy_csv", outputs::text(|out| report.write_policy(out))?)?;
    found.set_item("visits", array(py, (0..states).map(|state| report.visits(state) as i64)))?;
    if report.truth.is_some() {
        let values = (0..states).map(|state| report.true_value(state).unwrap_or(f64::NAN));
        found.set_item("true_values", array(py, values))?;
    }
    let (gamma, minimize) = (Some(report.gamma), report.sense.is_cost());
    let horizon = report.model.criterion().horizon();
    let source = ModelSource { gamma, minimize, horizon, ..ModelSource::new("fitted") };
    let model = NativeModel { mdp: report.model.into(), name: source.name.clone(), source };
    found.set_item("model", model).map(|()| found)
}
