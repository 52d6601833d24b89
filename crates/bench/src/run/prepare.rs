//! Checks an experiment, fills in its defaults, solves its models, and builds its learners.

use std::path::Path;

use learners::Target;
use mdp_core::graph::{EndComponents, Graph};
use mdp_core::settings::{SettingError, Whole};
use mdp_core::{Policy, Starts};

use super::configs::{self, PreparedConfig};
use super::model::{self, SolvedModel};
use super::{Plan, hash};
use crate::error::At;
use crate::store::{FORMAT, Manifest, Stage};
use crate::{Catalog, Error, Experiment, LearnerEntry, Metric, Result, Spacing, Unit};

impl Plan {
    /// Validates `experiment`, and finds every exact answer that its runs are measured against.
    pub fn new(experiment: &Experiment, catalog: &Catalog) -> Result<Self> {
        experiment.check()?;
        let has_default_learners = experiment.learners.is_empty();
        let mut experiment = experiment.clone().with_defaults();
        if experiment.tune {
            experiment = experiment.with_built_in_tuning(catalog)?;
            experiment.check()?;
        }
        let shared = experiment.shared_settings();
        let learners = experiment.learners.iter().map(|entry| entry.resolve(&shared, catalog));
        let learners = learners.collect::<Result<Vec<_>, _>>()?;
        let unused = shared.iter().filter(|(key, choices)| {
            !learners.iter().any(|entry| entry.settings.get(*key) == Some(choices))
        });
        let note = |key| format!("No learner takes the {key} that was given for all.");
        let mut notes: Vec<_> = unused.map(|(key, _)| note(key)).collect();
        let mut resolved =
            Experiment { alpha: None, epsilon: None, learners, ..experiment.clone() };

        let here = Path::new(".");
        let here = std::path::absolute(here).at(here)?;
        let mut models = Vec::new();
        for entry in &mut resolved.models {
            models.push(SolvedModel::load(entry, &experiment, catalog)?);
            // Paths stay absolute until the folder of the results is known. A model from Python is
            // in the catalog under the name of the file that it was read from.
            let is_file = entry.source.is_file() && Path::new(&entry.source.name).is_file();
            entry.relocate(&here, is_file, catalog);
        }
        check_models(&resolved, &models)?;
        // With no choice of action there is nothing to control, so the default learners only predict.
        let predicts = |entry: &LearnerEntry| predicts(entry, &models[0], catalog);
        let has_choices = models.iter().any(|model| model.mdp.shape().max_actions() > 1);
        if has_default_learners && !has_choices && resolved.learners.iter().any(predicts) {
            resolved.learners.retain(predicts);
        }
        if resolved.name.is_empty() {
            let first = &models[0].facts.label;
            resolved.name = first.split([':', '.']).next().unwrap_or(first).to_owned();
        }
        let checkpoints = resolve_budget(&mut resolved, &models);

        let mut configs = Vec::new();
        for (index, model) in models.iter().enumerate() {
            let on_this = configs::on(index, model, &resolved, catalog)?;
            notes.extend(notes_on(model, &on_this));
            configs.extend(on_this);
        }
        configs::name_policy_files(&mut configs, &resolved);
        let manifest = Manifest {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            id: hash::of_experiment(&resolved, &models),
            stage: Stage::Compare,
            shard: None,
            published: false,
            checkpoints,
            recorded: Metric::recorded().collect(),
            experiment: resolved,
            models: models.iter().map(|model| model.facts.clone()).collect(),
            configs: configs.iter().map(|prepared| prepared.config.clone()).collect(),
            notes,
        };
        let (observer, cancelled) = (Box::new(|_| {}), Default::default());
        Ok(Self { manifest, models, configs, observer, cancelled, resumes: true })
    }
}

fn predicts(entry: &LearnerEntry, model: &SolvedModel, catalog: &Catalog) -> bool {
    let learner = catalog.learner(&entry.spec(&Default::default()), model.context());
    learner.is_ok_and(|(algorithm, _)| matches!(algorithm.target(), Target::PolicyValues(_)))
}

/// Fills in the budget and the spacing, and gives the checkpoints.
fn resolve_budget(experiment: &mut Experiment, models: &[SolvedModel]) -> Vec<u64> {
    let needed =
        |model: &SolvedModel| model::default_steps(&model.mdp, &model.optimal, model.horizon());
    let most_needed = || models.iter().map(needed).max().unwrap_or(1);
    let budget =
        experiment.budget().unwrap_or_else(|| experiment.steps.insert(Whole(most_needed())).0);
    let (unit, count) = (experiment.unit(), experiment.checkpoints());
    let usual = if unit == Unit::Episodes { Spacing::Linear } else { Spacing::Log };
    experiment.spacing.get_or_insert(usual).checkpoints(count, budget, unit)
}

fn check_models(experiment: &Experiment, models: &[SolvedModel]) -> Result<()> {
    let labels = || models.iter().map(|model| model.facts.label.as_str());
    configs::check_distinct("models", labels())?;
    let mut named = experiment.learners.iter().filter_map(|entry| entry.only.as_deref());
    match named.find(|only| labels().all(|label| label != *only)) {
        Some(only) => Err(Error::invalid("only", SettingError::unknown("model", only, labels()))),
        None => Ok(()),
    }
}

/// What can make correct `configs` look wrong on `model`, found from the model before any run.
fn notes_on(model: &SolvedModel, configs: &[PreparedConfig]) -> Vec<String> {
    let controls = configs.iter().any(|prepared| !prepared.config.predicts());
    let predicts = configs.iter().any(|prepared| prepared.config.predicts());
    let behaviours = [controls.then_some(None), predicts.then_some(Some(model.followed()))];
    let unused =
        "`behavior=` has no effect, since it is for prediction learners, and there are none.";
    let gains = "the best gain differs from state to state, and a learner has only one. Its errors \
                 may not vanish. A `gamma=` near 1, in place of `average=true`, has no such limit.";
    let infinite = "some exact values are infinite, and no table can reach those. Errors cover the \
                    finite ones, and a learner that has none counts as failed.";
    let notes = [
        behaviours.into_iter().flatten().find_map(|policy| short_time_limit(model, policy)),
        controls.then(|| free_loop(model)).flatten(),
        (model.behavior.is_some() && !predicts).then(|| unused.to_owned()),
        model.has_several_gains().then(|| gains.to_owned()),
        wide_bound(model, configs),
        configs.iter().any(|prepared| prepared.exact.has_infinities).then(|| infinite.to_owned()),
    ];
    notes.into_iter().flatten().map(|note| format!("On {}, {note}", model.facts.label)).collect()
}

fn short_time_limit(model: &SolvedModel, policy: Option<&Policy>) -> Option<String> {
    let (mdp, limit) = (&model.mdp, model.facts.time_limit);
    let steps = (model.world.starts() == Starts::Model).then(|| mdp.steps_to_act(policy))?;
    let state =
        steps.iter().position(|&steps| steps == Some(limit)).filter(|_| mdp.gamma() > 0.0)?;
    Some(format!(
        "the time limit of {limit} is too short: a cut episode bootstraps from state {}, in which \
         no learner ever acts, so errors may not vanish. Use `time_limit={}` or more, or `horizon=` \
         if the deadline is part of the task.",
        mdp.state_label(state),
        steps.iter().flatten().max()? + 1,
    ))
}

fn wide_bound(model: &SolvedModel, configs: &[PreparedConfig]) -> Option<String> {
    let bounds = configs.iter().filter_map(|prepared| {
        let bound = prepared.exact.error_bound.max(model.optimal.error_bound);
        (bound > 1e-3 * prepared.config.target_size?).then_some(bound)
    });
    let bound = bounds.reduce(f64::max)?;
    Some(format!(
        "the exact values are proven only to within {bound:.1e}, so smaller errors and losses mean \
         nothing. A smaller `gamma=` gives a closer bound."
    ))
}

fn free_loop(model: &SolvedModel) -> Option<String> {
    let state = model.mdp.criterion().may_be_infinite().then(|| state_in_free_loop(model))??;
    Some(format!(
        "an agent can loop for free from state {}. At γ = 1 that gives Q-learning and similar methods more \
         than one fixed point, so a run can stop short of Q*, and its greedy policy may never \
         finish. A `gamma=` below 1 has one fixed point.",
        model.mdp.state_label(state),
    ))
}

/// A reachable state in which optimal actions can go round for ever at a finite value.
///
/// A loop's mean reward is the mean advantage of its actions, so a free loop has only optimal ones.
fn state_in_free_loop(model: &SolvedModel) -> Option<usize> {
    let (mdp, exact, graph) = (&model.mdp, &model.optimal, Graph::new(&model.mdp));
    let is_optimal = |pair| {
        let value = exact.v[graph.state_of(pair)];
        let noise = 2.0 * model.facts.error_bound + 1e-12 * value.abs();
        value.is_finite() && exact.q.entries()[pair] >= value - noise
    };
    let (loops, steps) = (EndComponents::find(&graph, is_optimal), mdp.steps_to_act(None));
    (0..mdp.states()).find(|&state| loops.contains(state) && steps[state].is_some())
}
