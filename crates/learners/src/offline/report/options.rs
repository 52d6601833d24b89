//! What to ask of a log.

use std::path::PathBuf;

use mdp_core::formats::{LoggedEpisodes, PolicyTable};
use mdp_core::{Criterion, Mdp, Policy, Sense};

use crate::offline::{Error, FitOptions, Log, Method};

/// What to ask of [`report`](super::report). Values are in the log's own sign.
#[derive(Debug, Default)]
pub struct ReportOptions<'a> {
    /// The discount γ. The default is the model's.
    pub gamma: Option<f64>,
    /// The method.
    pub method: Method,
    /// See [`FitOptions::unseen_value`].
    pub unseen_value: Option<f64>,
    /// See [`FitOptions::caution`].
    pub caution: Option<f64>,
    /// See [`FitOptions::updates`].
    pub updates: Option<u64>,
    /// See [`FitOptions::seed`].
    pub seed: u64,
    /// The label of the state to value, in place of those where the log's episodes start.
    pub start: Option<String>,
    /// The labels of several start states, each with its probability. It is used if `start` is not given.
    pub start_distribution: Vec<(String, f64)>,
    /// A deadline. See [`Log::with_horizon`].
    pub horizon: Option<usize>,
    /// Whether the rewards are costs, even if neither the log nor the model says so.
    pub minimize: bool,
    /// Whether the average reward was asked for, which is refused.
    pub average: bool,
    /// The true model, with the same horizon, to set each estimate beside the exact value.
    pub model: Option<&'a Mdp>,
    /// A policy to evaluate as well.
    pub policy: Option<PolicySource>,
}

/// A policy to evaluate.
#[derive(Debug)]
pub enum PolicySource {
    /// The logger's.
    Behavior,
    /// Uniform over the model's actions or, with no model, over the logged ones.
    Uniform,
    /// The model's optimum.
    Optimal,
    /// The one in a file.
    File(PathBuf),
    /// One by the labels of its states and actions.
    Table(PolicyTable),
    /// One of the model.
    OfModel(Policy),
}

impl PolicySource {
    /// `behavior`, `uniform`, `optimal`, or else the file of this name.
    pub fn named(name: &str) -> Self {
        match name {
            "behavior" | "behaviour" => Self::Behavior,
            "uniform" => Self::Uniform,
            "optimal" => Self::Optimal,
            path => Self::File(path.into()),
        }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Behavior => "behavior".into(),
            Self::Uniform => "uniform".into(),
            Self::Optimal => "optimal".into(),
            Self::File(path) => path.display().to_string(),
            Self::Table(_) | Self::OfModel(_) => "given".into(),
        }
    }
}

impl ReportOptions<'_> {
    /// The log of the task that these options pose.
    pub(super) fn log(&self, mut episodes: LoggedEpisodes) -> Result<Log, Error> {
        episodes.costs |= self.minimize || self.model.is_some_and(|mdp| mdp.sense().is_cost());
        let mut log = Log::new(episodes)?;
        if let Some(label) = &self.start {
            log = log.starting_in(label)?;
        } else if !self.start_distribution.is_empty() {
            log = log.starting_from(&self.start_distribution)?;
        }
        if let Some(steps) = self.horizon {
            log = log.with_horizon(steps)?;
        }
        Ok(log)
    }

    /// Refuses options that no log could make right. Call it before reading a large one.
    pub fn check(&self) -> Result<(), Error> {
        if let Some(PolicySource::File(path)) = &self.policy
            && !path.to_string_lossy().contains(['.', '/', '\\'])
            && !path.exists()
        {
            return Err(Error::NoPolicy(path.display().to_string()));
        }
        self.fit_options(Sense::default())?.check()
    }

    pub(super) fn fit_options(&self, sense: Sense) -> Result<FitOptions, Error> {
        if self.average || self.model.is_some_and(|mdp| mdp.criterion() == Criterion::Average) {
            return Err(Error::Average);
        }
        let settings = [
            ("caution", self.caution.is_some(), Method::Pessimistic),
            ("updates", self.updates.is_some(), Method::QReplay),
        ];
        let stray = settings.into_iter().find(|&(_, given, method)| given && method != self.method);
        if let Some((name, _, method)) = stray {
            return Err(Error::OtherMethod { name, method: method.name() });
        }
        let gamma = self.gamma.or(self.model.map(Mdp::gamma)).ok_or(Error::NoDiscount)?;
        let defaults = FitOptions::new(gamma);
        Ok(FitOptions {
            method: self.method,
            unseen_value: self.unseen_value.map(|value| sense.report(value)),
            caution: self.caution.unwrap_or(defaults.caution),
            updates: self.updates,
            seed: self.seed,
            ..defaults
        })
    }
}
