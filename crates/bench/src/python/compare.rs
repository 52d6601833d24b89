//! `tabrl.compare`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::bail;
use indicatif::ProgressBar;
use mdp_core::Mdp;
use mdp_core::formats::ModelSource;
use pyo3::prelude::*;

use super::arguments::Arguments;
use super::error::{invalid, warn};
use super::learner::GivenLearner;
use super::model::NativeModel;
use super::policy::GivenPolicy;
use super::results::NativeResults;
use super::supervisor::Supervisor;
use super::work::Worker;
use crate::cli::experiments::progress;
use crate::request::Request;
use crate::{Catalog, Choices, ModelEntry, Shard, Stage};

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
    let plan = supervisor.check().and(plan)?;
    warn(py, plan.notices())?;
    warn(py, &plan.manifest().notes)?;
    // A class may have been edited since its runs were saved.
    let plan = if has_classes { plan.fresh() } else { plan };

    let bar = ProgressBar::hidden().with_message("learning");
    let followed = bar.clone();
    let plan = plan.cancelled_by(supervisor.stop.clone());
    let plan = plan.observed_by(move |event| progress::follow(&followed, event));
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
