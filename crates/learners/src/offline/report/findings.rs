//! What a log says. Every value here has the user's sign, so it is a cost if the log's are.

use std::borrow::Cow;

use mdp_core::formats::Notice;
use mdp_core::{Labels, Sense};
use serde::Serialize;

use crate::offline::{Coverage, FitMethod, Log, PolicyEvaluation, StartSource, ValueEstimate};

/// A policy fitted to a log, and how it compares with the logger.
///
/// It is serialised as `tabrl fit --json` prints it.
#[derive(Debug, Clone)]
pub struct FitReport {
    /// Whether the log shows a gain.
    pub verdict: Verdict,
    /// The fitted policy's value of the start, on data that did not choose it.
    pub held_out: ValueEstimate,
    /// The logger's value of the start.
    pub behavior: ValueEstimate,
    /// How much better the first is than the second. For costs, that is the saving.
    pub improvement: ValueEstimate,
    /// By state: the fitted policy's value in the empirical model.
    pub values: Vec<f64>,
    /// The same for the start. The data that chose the policy flatters it.
    pub start_value: f64,
    /// For the pessimistic method, that value with the penalties left in.
    pub penalised_start_value: Option<f64>,
    /// What unseen states were taken to be worth, if there are any.
    pub unseen_value: Option<f64>,
    /// How far `values` can be from exact **in the empirical model**.
    pub error_bound: f64,
    /// The discount γ.
    pub gamma: f64,
    /// The method.
    pub method: FitMethod,
    /// Whether the values are costs.
    pub sense: Sense,
    /// Where the start distribution came from.
    pub start: StartSource,
    /// What the log covers.
    pub coverage: Coverage,
    /// The exact values, if a model was given.
    pub truth: Option<Truth>,
    /// The estimates for the policy that was given, if one was.
    pub evaluation: Option<PolicyReport>,
    /// The time that all this took, once the log had been read.
    pub seconds: f64,
    /// What the reader of the given policy has to say.
    pub notices: Vec<Notice>,
    pub(super) log: Log,
    pub(super) actions: Vec<Option<usize>>,
}

/// What the interval of the improvement shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It lies above 0.
    Gain,
    /// It lies below 0.
    Loss,
    /// It holds 0, or there is none.
    Unclear,
}

/// Exact values in the true model. Those of the start are from the log's start, as the estimates are.
#[derive(Debug, Clone, PartialEq)]
pub struct Truth {
    /// The fitted policy's, by state of the log, where the model has that state.
    pub values: Vec<Option<f64>>,
    /// The fitted policy's value of the start.
    pub start_value: f64,
    /// The optimal value of the start.
    pub optimal_start_value: f64,
}

/// What a log says of a given policy.
#[derive(Debug, Clone, PartialEq)]
pub struct PolicyReport {
    /// The policy's name.
    pub policy: String,
    /// The estimates of its value.
    pub estimates: PolicyEvaluation,
    /// Its exact value, if a model was given.
    pub exact: Option<f64>,
}

impl Verdict {
    pub(super) fn of(improvement: ValueEstimate) -> Self {
        match improvement.interval {
            Ok(interval) if interval.low > 0.0 => Self::Gain,
            Ok(interval) if interval.high < 0.0 => Self::Loss,
            _ => Self::Unclear,
        }
    }
}

impl FitReport {
    /// The verdict, in a sentence.
    pub fn summary(&self) -> String {
        match (self.verdict, self.improvement.interval) {
            (Verdict::Gain, _) => {
                "The log shows a gain: the fitted policy beats the logger.".into()
            }
            (Verdict::Loss, _) => {
                "The log shows a loss: the logger beats the fitted policy.".into()
            }
            (_, Ok(_)) => {
                "The log shows no clear gain: the fitted policy may be no better than the logger."
                    .into()
            }
            (_, Err(reason)) => format!("The log cannot show whether there is a gain: {reason}."),
        }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.values.len()
    }

    /// The names of the states.
    pub fn state_labels(&self) -> &Labels {
        self.log.state_labels()
    }

    /// The name of the action to take in `state`, unless the log shows none there.
    pub fn action(&self, state: usize) -> Option<Cow<'_, str>> {
        self.actions[state].map(|action| self.log.action_label(state, action))
    }

    /// How often the log takes that action.
    pub fn visits(&self, state: usize) -> u64 {
        self.actions[state].map_or(0, |action| self.log.visits(state, action))
    }

    /// Whether the task can go on in `state`, but the log shows no action there.
    pub fn is_unseen(&self, state: usize) -> bool {
        self.log.is_unseen(state)
    }

    /// The fitted policy's exact value of `state`, if a model has given it.
    pub fn true_value(&self, state: usize) -> Option<f64> {
        self.truth.as_ref()?.values[state]
    }
}
