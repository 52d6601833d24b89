//! What a user asks for, and the experiment that follows from it.

use std::path::Path;

use mdp_core::Starts;
use mdp_core::formats::ModelSource;
use mdp_core::settings::{SettingError, Spec};

use crate::store::migrate;
use crate::{
    Catalog, Choices, Error, Experiment, LearnerEntry, Metric, ModelEntry, Over, Plan, Result,
    Results, Spacing, Stage, Tuning, gallery,
};

/// The settings that a user gave. Each overrides an experiment's, and is named as in [`Experiment`].
///
/// ```
/// use bench::{Catalog, Request};
/// use mdp_core::{Starts, formats::ModelSource};
///
/// let starts = |request: Request| {
///     request.on_model(ModelSource::new("cliff"), &Catalog::default()).map(|e| e.starts)
/// };
/// assert_eq!(starts(Request::default())?, Starts::Exploring);
/// assert_eq!(starts(Request { episodes: Some(500), ..Request::default() })?, Starts::Model);
/// # Ok::<(), bench::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs, reason = "`Experiment` and `ModelEntry` document the fields")]
pub struct Request {
    /// The label of one of an experiment's learners picks that learner, with its settings.
    pub learners: Option<Vec<Spec>>,
    pub seeds: Option<u64>,
    pub seed: Option<u64>,
    pub steps: Option<u64>,
    pub episodes: Option<u64>,
    pub checkpoints: Option<u64>,
    pub spacing: Option<Spacing>,
    pub starts: Option<Starts>,
    pub metric: Option<Metric>,
    pub over: Option<Over>,
    pub target_error: Option<f64>,
    pub alpha: Option<Choices>,
    pub epsilon: Option<Choices>,
    pub time_limit: Option<u32>,
    pub policy: Option<String>,
    pub aliased: Vec<Choices>,
    /// Whether to tune each learner first, over built-in lists of settings.
    pub tune: bool,
}

impl Request {
    /// The comparison of learners on one model.
    ///
    /// Its question is convergence, so it uses exploring starts. A start state, a budget of
    /// episodes, or a metric of behaviour asks about the real task, which has the model's starts.
    pub fn on_model(&self, source: ModelSource, catalog: &Catalog) -> Result<Experiment> {
        let is_real_task = source.start.is_some()
            || self.episodes.is_some()
            || self.metric.is_some_and(Metric::judges_behaviour);
        let starts = if is_real_task { Starts::Model } else { Starts::Exploring };
        let models = vec![ModelEntry { source, ..ModelEntry::default() }];
        self.apply_to(Experiment { starts, ..Experiment::on(models) }, catalog)
    }

    /// `experiment`, with whatever was given in place of its own.
    pub fn apply_to(&self, mut experiment: Experiment, catalog: &Catalog) -> Result<Experiment> {
        if let Some(specs) = &self.learners {
            let pick = |spec: &Spec| {
                let labelled =
                    experiment.learners.iter().filter(|e| e.shown_as() == spec.to_string());
                let named =
                    |entry: &LearnerEntry| LearnerEntry { by_default: false, ..entry.clone() };
                let labelled: Vec<LearnerEntry> = labelled.map(named).collect();
                if labelled.is_empty() { vec![spec.clone().into()] } else { labelled }
            };
            experiment.learners = specs.iter().flat_map(pick).collect();
        }
        for entry in &mut experiment.models {
            entry.time_limit = self.time_limit.or(entry.time_limit);
            entry.starts = entry.starts.filter(|_| self.starts.is_none());
            entry.policy = self.policy.clone().or(entry.policy.take());
            if !self.aliased.is_empty() {
                entry.aliased = self.aliased.clone();
            }
        }
        if self.steps.is_some() || self.episodes.is_some() {
            (experiment.steps, experiment.episodes) = (self.steps, self.episodes);
        }
        let experiment = Experiment {
            seeds: self.seeds.unwrap_or(experiment.seeds),
            seed: self.seed.unwrap_or(experiment.seed),
            checkpoints: self.checkpoints.unwrap_or(experiment.checkpoints),
            spacing: self.spacing.or(experiment.spacing),
            starts: self.starts.unwrap_or(experiment.starts),
            metric: self.metric.or(experiment.metric),
            over: self.over.unwrap_or(experiment.over),
            target_error: self.target_error.or(experiment.target_error),
            alpha: self.alpha.clone().or(experiment.alpha),
            epsilon: self.epsilon.clone().or(experiment.epsilon),
            ..experiment
        };
        experiment.check()?;
        if self.tune { experiment.with_built_in_tuning(catalog) } else { Ok(experiment) }
    }

    /// The plan of a `stage` for `subject`: a model, an entry of the gallery, an experiment's `.toml`
    /// file, or a saved `manifest.json`. `adjust` may change how each model is read.
    pub fn plan(
        &self,
        subject: &str,
        stage: Stage,
        mut catalog: Catalog,
        adjust: impl Fn(&mut ModelSource),
    ) -> Result<Plan> {
        let path = Path::new(subject);
        let is_manifest = path.file_name().is_some_and(|name| name == "manifest.json");
        let saved = is_manifest.then(|| Results::read_manifest(path)).transpose()?;
        let is_own_model = catalog.has_model(subject);
        let is_file = is_manifest || subject.to_lowercase().ends_with(".toml");
        if !is_own_model && (is_file || gallery::find(subject).is_some()) {
            // A copy of a gallery entry runs under any name.
            catalog = gallery::catalog().with_all(catalog);
        }
        let described = match (&saved, gallery::find(subject)) {
            _ if is_own_model => None,
            (Some(manifest), _) => Some(manifest.experiment.clone()),
            (None, Some(entry)) => Some(entry.experiment()?),
            _ if is_file => {
                let mut experiment = Experiment::read(path, &catalog)?;
                migrate::tuned(&mut experiment, path);
                Some(experiment)
            }
            _ => None,
        };
        let mut experiment = match described {
            Some(mut experiment) => {
                experiment.models.iter_mut().for_each(|entry| adjust(&mut entry.source));
                self.apply_to(experiment, &catalog)?
            }
            None => {
                let mut source = known_model(subject, &catalog)?;
                adjust(&mut source);
                self.on_model(source, &catalog)?
            }
        };
        if stage == Stage::Tune {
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
}

/// A mistyped name may have been meant for an experiment as well as for a model.
fn known_model(subject: &str, catalog: &Catalog) -> Result<ModelSource> {
    let (source, name) =
        (ModelSource::new(subject), subject.split([':', ',']).next().unwrap_or_default());
    let models = mdp_core::envs::list().iter().map(|model| model.name);
    if catalog.has_model(subject) || source.is_file() || models.clone().any(|model| model == name) {
        return Ok(source);
    }
    if Path::new(name).is_dir() {
        let problem = "this is a folder; to repeat a run, give its manifest.json";
        return Err(Error::saved(Path::new(name), problem));
    }
    let known = models.chain(gallery::list().iter().map(|entry| entry.name));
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
