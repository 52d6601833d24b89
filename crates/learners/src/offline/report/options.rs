//! What to ask of a log.

use mdp_core::formats::{LoggedEpisodes, ModelSource};
use mdp_core::{Criterion, Mdp, Objective, Sense};

use crate::PolicySource;
use crate::offline::{FitError, FitMethod, FitOptions, Log};

/// What to ask of [`report`](super::report). Values are in the log's own sign.
#[derive(Debug, Default)]
pub struct ReportOptions<'a> {
    /// The discount γ. The default is the model's.
    pub gamma: Option<f64>,
    /// The method.
    pub method: FitMethod,
    /// See [`FitOptions::unseen_value`].
    pub unseen_value: Option<f64>,
    /// See [`FitOptions::caution`].
    pub caution: Option<f64>,
    /// See [`FitOptions::updates`].
    pub updates: Option<u64>,
    /// See [`FitOptions::seed`].
    pub seed: u64,
    /// The labels of the states to value, each with its probability. If there are none, they are
    /// the states in which the log's episodes start.
    pub start: Vec<(String, f64)>,
    /// The number of steps after which the task ends. The steps left become part of the state.
    pub horizon: Option<usize>,
    /// Whether the rewards are costs, even if neither the log nor the model says so.
    pub minimize: bool,
    /// The true model, with the same horizon unrolled, to set each estimate beside the exact value.
    pub model: Option<&'a Mdp>,
    /// A policy to evaluate as well.
    pub policy: Option<PolicySource>,
}

impl ReportOptions<'_> {
    /// The same options, with the objective and any start state that `task` asks for.
    pub fn for_task(self, task: &ModelSource) -> Result<Self, FitError> {
        check_criterion(task.objective(Objective::discounted(1.0))?.criterion)?;
        let start = task.start.clone().map_or(self.start, |label| vec![(label, 1.0)]);
        Ok(Self {
            gamma: task.gamma,
            horizon: task.horizon,
            minimize: task.minimize,
            start,
            ..self
        })
    }

    /// The log of the task that these options pose.
    pub(super) fn log(&self, mut episodes: LoggedEpisodes) -> Result<Log, FitError> {
        episodes.costs |= self.minimize || self.model.is_some_and(|mdp| mdp.sense().is_cost());
        let mut log = Log::new(episodes)?;
        if !self.start.is_empty() {
            log = log.starting_from(&self.start)?;
        }
        // A log that was made on the unrolled model has that model's states already.
        let has_states_of =
            |mdp: &Mdp| mdp.state_labels().finder(mdp.states())(&log.state_label(0)).is_some();
        match self.horizon {
            Some(steps) if !self.model.is_some_and(has_states_of) => Ok(log.with_horizon(steps)?),
            _ => Ok(log),
        }
    }

    /// Refuses options that no log could make right. Call it before reading a large one.
    pub fn check(&self) -> Result<(), FitError> {
        self.policy.iter().try_for_each(PolicySource::check)?;
        self.fit_options(Sense::default())?.check()
    }

    pub(super) fn fit_options(&self, sense: Sense) -> Result<FitOptions, FitError> {
        self.model.map(Mdp::criterion).into_iter().try_for_each(check_criterion)?;
        let settings = [
            ("caution", self.caution.is_some(), FitMethod::Pessimistic),
            ("updates", self.updates.is_some(), FitMethod::QReplay),
        ];
        let stray = settings.into_iter().find(|&(_, given, method)| given && method != self.method);
        if let Some((name, _, method)) = stray {
            return Err(FitError::OtherMethod { name, method: method.name() });
        }
        let gamma = self.gamma.or(self.model.map(Mdp::gamma)).ok_or(FitError::NoDiscount)?;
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

fn check_criterion(criterion: Criterion) -> Result<(), FitError> {
    match criterion {
        Criterion::Discounted { .. } | Criterion::Total | Criterion::FiniteHorizon { .. } => Ok(()),
        Criterion::Average => Err(FitError::Average),
    }
}
