//! What to ask of a log.

use mdp_core::formats::ModelSource;
use mdp_core::{Criterion, Mdp, ModelError, Objective};
use serde::Deserialize;

use super::FitError;
use super::choice::Caution;
use crate::PolicySource;

/// The default penalty, in standard errors.
pub const CAUTION: f64 = 2.0;

/// How a policy is chosen. Every method chooses only among the logged actions of a state.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum, strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum FitMethod {
    /// The best policy once each action is shrunk toward its state, and charged for its uncertainty.
    #[default]
    Pessimistic,
    /// The optimum of the empirical model. It believes lucky samples, and so overestimates.
    Empirical,
    /// Q-learning on replayed steps, which tends to the same optimum.
    QReplay,
}

impl FitMethod {
    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What to ask of [`report`](super::report()). Values are in the log's own sign.
#[derive(Debug, Default)]
pub struct ReportOptions<'a> {
    /// The discount γ. The default is the model's.
    pub gamma: Option<f64>,
    /// The method.
    pub method: FitMethod,
    /// The value of a state that is not terminal and has no data. The default is the lowest return.
    pub unseen_value: Option<f64>,
    /// The pessimistic method's penalty, in standard errors. The default is 2.
    pub caution: Option<f64>,
    /// How many steps to replay. The default is 100 for each logged one, from 2 to 50 million.
    pub updates: Option<u64>,
    /// The master seed of replay, and of dealing the log into folds.
    pub seed: u64,
    /// Whether each reward beside a count is known to be that of every such step, and not their mean.
    pub exact_rewards: bool,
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
        let ModelSource { gamma, horizon, minimize, .. } = *task;
        Ok(Self { gamma, horizon, minimize, start, ..self })
    }

    /// Refuses options that no log could make right. Call it before reading a large one.
    pub fn check(&self) -> Result<(), FitError> {
        self.policy.iter().try_for_each(PolicySource::check)?;
        self.model.map(Mdp::criterion).into_iter().try_for_each(check_criterion)?;
        let only_for =
            |name, method: FitMethod| FitError::OtherMethod { name, method: method.name() };
        let refuse = |name, value, expected| Err(FitError::Option { name, value, expected });
        if self.caution.is_some() && self.method != FitMethod::Pessimistic {
            Err(only_for("caution", FitMethod::Pessimistic))
        } else if self.updates.is_some() && self.method != FitMethod::QReplay {
            Err(only_for("updates", FitMethod::QReplay))
        } else if let Some(value) = self.unseen_value.filter(|value| !value.is_finite()) {
            refuse("unseen_value", value, "a finite number")
        } else if let Some(value) = self.caution.filter(|value| !(0.0..=1e6).contains(value)) {
            refuse("caution", value, "0 or more")
        } else {
            self.gamma().map(drop)
        }
    }

    pub(super) fn gamma(&self) -> Result<f64, FitError> {
        let gamma = self.gamma.or(self.model.map(Mdp::gamma)).ok_or(FitError::NoDiscount)?;
        (0.0..=1.0).contains(&gamma).then_some(gamma).ok_or(ModelError::Discount(gamma).into())
    }

    /// In the folds, replay is stood in for by its limit.
    pub(super) fn caution(&self) -> Caution {
        (self.method == FitMethod::Pessimistic).then_some(self.caution.unwrap_or(CAUTION))
    }
}

fn check_criterion(criterion: Criterion) -> Result<(), FitError> {
    if criterion.has_gain() { Err(FitError::Average) } else { Ok(()) }
}
