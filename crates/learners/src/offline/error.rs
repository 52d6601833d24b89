//! Why a log gives no answer.

use mdp_core::ModelError;
use mdp_core::settings::SettingError;

use crate::dp;

/// Why a log gives no answer. States are named by their labels.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the log has no steps; add a row for each")]
    Empty,
    #[error(
        "the log never acts in state {state}, and has no `terminated` column to say whether such \
         states are terminal; pass --unseen-value 0 if they are, or else a cautious value for them"
    )]
    MayBeTerminal { state: String },
    #[error(
        "the data runs out at state {state}, and at γ = 1 there is no lowest return to assume \
         there; pass --unseen-value with the worst total reward that could follow"
    )]
    NoLowestReturn { state: String },
    #[error("the {name} is {value}; give {expected}")]
    Option { name: &'static str, value: f64, expected: &'static str },
    #[error("replay needs the log's steps, and this log holds only their counts")]
    NoSteps,
    #[error("the log does not match the model: {0}")]
    Mismatch(SettingError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Solver(#[from] dp::Error),
}
