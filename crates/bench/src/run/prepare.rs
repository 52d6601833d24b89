//! Checks an experiment, fills in its defaults, solves its models, and builds its learners.

use std::path::Path;

use learners::Target;
use mdp_core::settings::{SettingError, Whole};

use super::model::SolvedModel;
use super::{Plan, configs, defaults, hash, notes};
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
            notes.extend(notes::on(model, &on_this));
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
    let needed = |model: &SolvedModel| defaults::steps(&model.mdp, &model.optimal, model.horizon());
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
