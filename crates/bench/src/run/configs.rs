//! Builds the learners of an experiment on a model, each with the exact values that it aims at.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use learners::{Algorithm, Schedule, StepSize, Target, Task, aliased};
use mdp_core::settings::Spec;

use super::exact::Exact;
use super::model::SolvedModel;
use crate::experiment::describe;
use crate::store::{LearnerConfig, Reference, TARGET_SHARE, slug};
use crate::{Catalog, Error, Experiment, LearnerEntry, Result};

/// A [`LearnerConfig`] that can be run.
pub struct PreparedConfig {
    pub config: LearnerConfig,
    /// The position of its model.
    pub model: usize,
    pub algorithm: Box<dyn Algorithm>,
    pub exact: Arc<Exact>,
}

/// A learner, and its name with every setting written out.
type Resolved = (Box<dyn Algorithm>, Spec);

/// Every candidate of every learner that runs on `model`, which is the experiment's at `index`.
pub fn on(
    index: usize,
    model: &SolvedModel,
    experiment: &Experiment,
    catalog: &Catalog,
) -> Result<Vec<PreparedConfig>> {
    let label = &model.facts.label;
    let runs_here =
        |(_, entry): &(_, &LearnerEntry)| entry.only.as_ref().is_none_or(|only| only == label);
    let entries = || experiment.learners.iter().enumerate().filter(runs_here);
    check_distinct("learners", entries().map(|(_, entry)| entry.shown_as()))?;
    let mut solved: Vec<(Target, Arc<Exact>)> = Vec::new();
    let mut configs = Vec::new();
    for (position, entry) in entries() {
        for swept in entry.candidates() {
            let (algorithm, spec) = build(&entry.spec(&swept), model, catalog)?;
            let target = algorithm.target();
            let exact = match solved.iter().find(|(known, _)| *known == target) {
                Some((_, exact)) => exact.clone(),
                None => solved.push_mut((target.clone(), model.exact(&target)?)).1.clone(),
            };
            let mut config = config(&spec, &target, &exact, model);
            config.learner = entry.shown_as().to_owned();
            if !swept.is_empty() {
                config.learner.push(if entry.shown_as().contains(':') { ',' } else { ':' });
                config.learner += &describe(&swept);
            }
            (config.entry, config.swept) = (position, swept);
            config.target_error = experiment.target_error.unwrap_or(config.target_error);
            configs.push(PreparedConfig { config, model: index, algorithm, exact });
        }
    }
    check_distinct("learners", configs.iter().map(|prepared| prepared.config.learner.as_str()))?;
    if configs.is_empty() {
        return Err(Error::invalid("learners", format!("none runs on {label}; add one")));
    }
    Ok(configs)
}

/// The learner of `spec` as it meets `model`.
fn build(spec: &Spec, model: &SolvedModel, catalog: &Catalog) -> Result<Resolved> {
    let (mut algorithm, mut spec) = catalog.learner(spec, model.context())?;
    if let Some(alpha) = scaled_step_size(&*algorithm, &spec, model) {
        spec.settings.insert("alpha".to_owned(), alpha.to_string());
        (algorithm, spec) = catalog.learner(&spec, model.context())?;
    }
    let (criterion, label) = (model.mdp.criterion(), &model.facts.label);
    if !algorithm.criteria().contains(criterion) {
        let problem = if criterion.has_gain() {
            "needs a discount; use differential-q, or give a `gamma=` in place of `average=true`"
        } else {
            "learns the average reward; give `average=true`, or use q-learning"
        };
        return Err(Error::model(label, format!("{} {problem}", spec.name)));
    }
    // An action that ends the episode, and so gives up the gain, has a Q of −∞.
    if algorithm.criteria().needs_common_gain()
        && (model.has_several_gains() || model.optimal.has_infinities)
    {
        let problem = "learns one gain for all states, which this model does not have: its best gain \
                       differs between states, or falls to 0 when an episode ends. Use \
                       certainty-equivalence, or give a `gamma=` in place of `average=true`";
        return Err(Error::model(label, format!("{} {problem}", spec.name)));
    }
    let Some(observations) = &model.observations else { return Ok((algorithm, spec)) };
    if algorithm.is_lockstep() || (model.behavior.is_some() && algorithm.target().is_by_state()) {
        let problem = "aliased states cannot go with a batched learner, or with `behavior=`";
        return Err(Error::model(label, problem));
    }
    let aliased = aliased(algorithm, &model.mdp, observations);
    Ok((aliased.map_err(|error| Error::model(label, error))?, spec))
}

/// The step size that `alpha=scaled` stands for on `model`, if `algorithm` predicts and asks for it.
fn scaled_step_size(
    algorithm: &dyn Algorithm,
    spec: &Spec,
    model: &SolvedModel,
) -> Option<Schedule> {
    let written = spec.settings.get("alpha")?.parse().ok();
    match (algorithm.target(), algorithm.step_size().or(written)?) {
        (Target::PolicyValues(_), StepSize::Scaled { lookahead, accumulates }) => {
            let (time_limit, horizon) = (model.facts.time_limit, model.horizon()?);
            Some(StepSize::for_lookahead(lookahead, accumulates, time_limit, horizon))
        }
        _ => None,
    }
}

/// All that follows from a learner's settings and its target.
fn config(spec: &Spec, target: &Target, exact: &Exact, model: &SolvedModel) -> LearnerConfig {
    let (reference, start_values) = match *target {
        Target::PolicyValues(_) => (Reference::Policy, &exact.v),
        Target::Optimal => (Reference::Optimal, &exact.v),
        Target::Unknown => (Reference::Unknown, &exact.v),
        Target::EpsilonGreedy(e) => (Reference::EpsilonGreedy(e), &exact.q.state_values()),
        Target::OptimalValues => (Reference::OptimalValues, &exact.v),
        Target::Soft(t) => (Reference::Soft(t), &exact.q.state_values()),
        Target::Own { predicts: true, .. } => (Reference::OwnPrediction, &exact.v),
        Target::Own { predicts: false, .. } => (Reference::Own, &exact.v),
    };
    let size = if target.is_by_state() { exact.size_of_v() } else { exact.size_of_q() };
    let (entries, uniform_loss) = match reference {
        Reference::Policy | Reference::OwnPrediction => (exact.states().count(), None),
        _ => (exact.pairs().count(), model.facts.uniform_loss),
    };
    // A target of 0 may come out as rounding error, which is no scale.
    let target_size =
        Some(size).filter(|size| size.is_normal() && *size > exact.error_bound.min(1e-9));
    let scales = [uniform_loss, Some(exact.size_of_v())];
    let step_size = |alpha: &String| match alpha.parse::<StepSize>() {
        Ok(StepSize::Scaled { .. }) | Err(_) => alpha.clone(),
        Ok(alpha) => alpha.schedule(&Task::of(&model.world)).to_string(),
    };
    let start = exact.gain.unwrap_or(model.mdp.start_value(start_values));
    LearnerConfig {
        learner: spec.name.clone(),
        model: model.facts.label.clone(),
        entry: 0,
        spec: spec.to_string(),
        swept: Default::default(),
        reference,
        target_size,
        entries: Some(entries),
        target_error: TARGET_SHARE * target_size.unwrap_or(0.0),
        step_size: spec.settings.get("alpha").map(step_size),
        exact_start: model.mdp.sense().report(start),
        scale: scales.into_iter().flatten().find(|scale| scale.is_normal()).unwrap_or(1.0),
        policy_file: None,
    }
}

pub fn check_distinct<'a>(
    key: &'static str,
    mut labels: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let mut seen = HashSet::new();
    let problem = match labels.find(|label| label.is_empty() || !seen.insert(*label)) {
        Some("") => "a label is empty; write one".to_owned(),
        Some(label) => format!("two are called `{label}`; drop one, or give it a label"),
        None => return Ok(()),
    };
    Err(Error::invalid(key, problem))
}

/// Gives each control learner a file of its own. Candidates in tuning share theirs: one is chosen.
pub fn name_policy_files(configs: &mut [PreparedConfig], experiment: &Experiment) {
    let (mut taken, mut files) = (HashSet::new(), HashMap::new());
    for config in configs.iter_mut().map(|c| &mut c.config).filter(|config| !config.predicts()) {
        let family = experiment.learners[config.entry].shown_as();
        let learner = if experiment.tuning.is_some() { family } else { &config.learner };
        let model = if experiment.models.len() > 1 { &config.model } else { "" };
        let stem = slug(&format!("policy {model} {learner}"));
        let mut names = (1..).map(|n| match n {
            1 if stem != "policy" => format!("{stem}.csv"),
            _ => format!("{stem}-{n}.csv"),
        });
        let file = files.entry((model.to_owned(), learner.to_owned()));
        config.policy_file =
            file.or_insert_with(|| names.find(|n| taken.insert(n.clone()))).clone();
    }
}
