//! What to ask of a log.

use mdp_core::formats::ModelSource;
use mdp_core::settings::Whole;
use mdp_core::{Criterion, Mdp, ModelError, Objective};
use serde::Deserialize;

use super::FitError;
use super::choice::Caution;
use crate::PolicySource;

/// The default penalty, in standard errors.
pub const CAUTION: f64 = 2.0;

/// How a policy is chosen. Every method chooses only among the logged actions of a state.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum, strum::Display,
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

/// What to ask of [`report`](super::report()). Values are costs if the log holds costs.
#[derive(Debug, Default, Deserialize, clap::Args)]
#[serde(default)]
pub struct ReportOptions<'a> {
    /// The discount γ. The default is the model's.
    #[arg(skip)]
    pub gamma: Option<f64>,
    /// How the policy is chosen.
    #[arg(long, value_enum, default_value_t)]
    pub method: FitMethod,
    /// The value of a state that is not terminal and has no data. The default is the lowest return.
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    pub unseen_value: Option<f64>,
    /// The size of the pessimistic penalty, in standard errors. The default is 2.
    #[arg(long, value_name = "X")]
    pub caution: Option<f64>,
    /// The steps that q-replay replays. The default is 100 for each row, from 2 to 50 million.
    #[arg(long, value_name = "N")]
    pub updates: Option<Whole<u64>>,
    /// The seed for replay, and for splitting the log into folds. The default is 0.
    #[arg(long, value_name = "N")]
    pub seed: Option<Whole<u64>>,
    /// In a log with a column of counts: each of a row's steps paid exactly its reward, which is
    /// not just their mean.
    #[arg(long)]
    pub exact_rewards: bool,
    /// The labels of the states to value, each with its probability. If there are none, they are
    /// the states in which the log's episodes start.
    #[arg(skip)]
    pub start: Vec<(String, f64)>,
    /// The number of steps after which the task ends. The steps left become part of the state.
    #[arg(skip)]
    pub horizon: Option<usize>,
    /// Whether the rewards are costs, even if neither the log nor the model says so.
    #[arg(skip)]
    pub minimize: bool,
    /// The true model, with the same horizon unrolled, to set each estimate beside the exact value.
    #[arg(skip)]
    #[serde(skip)]
    pub model: Option<&'a Mdp>,
    /// A policy to evaluate as well.
    #[arg(skip)]
    #[serde(skip)]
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
            |name, method: FitMethod| FitError::OtherMethod { name, method: method.to_string() };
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
