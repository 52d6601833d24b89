//! What a user asks of `compare` or `tune`, and the experiment that follows from it.

use std::path::Path;

use mdp_core::Starts;
use mdp_core::formats::ModelSource;
use mdp_core::settings::{SettingError, Spec};

use crate::experiment::overridden;
use crate::options::overlay;
use crate::store::migrate;
use crate::{
    Catalog, Error, Experiment, LearnerEntry, Metric, ModelEntry, Plan, Result, Results, Stage,
    Tuning, gallery,
};

/// The options that a user gave. Each takes the place of an experiment's own.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Request {
    /// Learners with any settings, or the labels of some of an experiment's. The default is
    /// q-learning,q-replay,sarsa,mc,td0,mc-prediction.
    // With its full path, clap takes the whole list from one value.
    #[arg(long, value_name = "A,B:SETTING=X", value_parser = parse_learners)]
    pub learners: Option<std::vec::Vec<LearnerEntry>>,
    /// The models to compare on, in place of a subject.
    #[arg(skip)]
    pub models: Vec<ModelEntry>,
    #[command(flatten)]
    pub experiment: Experiment,
    #[command(flatten)]
    pub model: ModelEntry,
    #[command(flatten)]
    pub source: ModelSource,
}

impl Request {
    /// The plan of a `stage` for `subject`: a model, an entry of the gallery, an experiment's `.toml`
    /// file, or a saved `manifest.json`.
    pub fn plan(&self, subject: &str, stage: Stage, mut catalog: Catalog) -> Result<Plan> {
        let (path, mut saved) = (Path::new(subject), None);
        let is_manifest = path.file_name().is_some_and(|name| name == "manifest.json");
        let is_file = is_manifest || subject.to_lowercase().ends_with(".toml");
        let experiment = if !self.models.is_empty() {
            self.on_models(self.models.clone())
        } else if !is_file && gallery::find(subject).is_none() {
            check_is_model(subject)?;
            self.on_models(vec![ModelEntry::new(subject)])
        } else {
            // A copy of an entry of the gallery runs under any name.
            catalog = gallery::catalog().with_all(catalog);
            match gallery::find(subject) {
                Some(entry) => entry.experiment()?,
                None if is_manifest => {
                    saved.insert(Results::read_manifest(path)?).experiment.clone()
                }
                None => migrate::lift_tuned(Experiment::read(path, &catalog)?, path),
            }
        };
        let mut experiment = self.apply_to(experiment);
        if stage == Stage::Tune && !experiment.tune {
            check_tunable(&experiment)?;
            experiment.tuning.get_or_insert_with(Tuning::default);
        }
        let plan = Plan::new(&experiment, &catalog)?;
        let repeated = saved.filter(|saved| saved.experiment.models == experiment.models);
        if let Some(label) = repeated.as_ref().and_then(|saved| plan.changed_model(saved)) {
            let problem = "has changed since this run, which it cannot repeat; restore it";
            return Err(Error::saved(path, format!("{label} {problem}")));
        }
        Ok(plan)
    }

    /// The comparison of learners on `models`.
    ///
    /// It asks about convergence, so it uses exploring starts. A start state, a budget of
    /// episodes, or a metric of behaviour asks about the real task, which has the model's starts.
    fn on_models(&self, models: Vec<ModelEntry>) -> Experiment {
        let is_real_task = self.source.start.is_some()
            || self.experiment.episodes.is_some()
            || self.experiment.metric.is_some_and(Metric::judges_behaviour);
        let starts = Some(if is_real_task { Starts::Model } else { Starts::Exploring });
        Experiment { starts, models, ..Experiment::default() }
    }

    /// `experiment`, with whatever was given in place of its own.
    fn apply_to(&self, mut experiment: Experiment) -> Experiment {
        if let Some(learners) = &self.learners {
            let pick = |given: &LearnerEntry| {
                let name = given.spec(&Default::default()).to_string();
                let is_name = given.label.is_none() && given.lists().next().is_none();
                let is_meant = |entry: &&LearnerEntry| is_name && entry.shown_as() == name;
                let labelled: Vec<_> =
                    experiment.learners.iter().filter(is_meant).cloned().collect();
                if labelled.is_empty() { vec![given.clone()] } else { labelled }
            };
            experiment.learners = learners.iter().flat_map(pick).collect();
        }
        for entry in &mut experiment.models {
            *entry = ModelEntry {
                source: overridden(&entry.source, &self.source),
                starts: entry.starts.filter(|_| self.experiment.starts.is_none()),
                ..overlay(entry, &self.model)
            };
        }
        if self.experiment.budget().is_some() {
            (experiment.steps, experiment.episodes) = (None, None);
        }
        overlay(&experiment, &self.experiment)
    }
}

fn parse_learners(list: &str) -> Result<Vec<LearnerEntry>, SettingError> {
    Ok(Spec::parse_list(list)?.into_iter().map(LearnerEntry::from).collect())
}

/// A mistyped name may have been meant for an experiment as well as for a model.
fn check_is_model(subject: &str) -> Result<()> {
    let name = subject.split([':', ',']).next().unwrap_or_default();
    let models = mdp_core::envs::BUILTINS.iter().map(|model| model.name);
    if ModelSource::new(subject).is_file() || models.clone().any(|model| model == name) {
        return Ok(());
    }
    if Path::new(name).is_dir() {
        let problem = "this is a folder; to repeat a run, give its manifest.json";
        return Err(Error::saved(Path::new(name), problem));
    }
    let known = models.chain(gallery::ENTRIES.iter().map(|entry| entry.name));
    Err(SettingError::unknown("model or experiment", name, known).into())
}

fn check_tunable(experiment: &Experiment) -> Result<()> {
    let lists = experiment.learners.iter().flat_map(|entry| entry.settings.values());
    if lists.chain(&experiment.alpha).chain(&experiment.epsilon).any(|choices| choices.0.len() > 1)
    {
        return Ok(());
    }
    let problem = "there is nothing to tune; give a setting several values, as in \
                   alpha = [0.1, 0.5], or try the built-in lists with `tune=true`";
    Err(Error::invalid("tuning", problem))
}
