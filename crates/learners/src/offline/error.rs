//! Why a log gives no answer.

use mdp_core::settings::SettingError;
use mdp_core::{FileError, LoadError, ModelError};

use crate::{PolicyError, dp};

/// Why a log gives no answer. States are named by their labels.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FitError {
    #[error("the log has no steps; add a row for each")]
    Empty,
    #[error("a log gives no discount; give `gamma=`")]
    NoDiscount,
    #[error(
        "the log does not show what follows state {state}, and has no `terminated` column to say \
         whether episodes end there; give `unseen_value=0` if they do, or else a cautious value for what follows"
    )]
    MayBeTerminal { state: String },
    #[error(
        "the log does not show what follows state {state}, and at γ = 1 there is no lowest return \
         to assume there; give `unseen_value=` with the worst total reward that could follow"
    )]
    NoLowestReturn { state: String },
    #[error("`{name}=` is {value}; give {expected}")]
    Option { name: &'static str, value: f64, expected: &'static str },
    #[error("`{name}=` applies only to `method=\"{method}\"`; leave it out")]
    OtherMethod { name: &'static str, method: String },
    #[error("this policy needs the true model, which a log does not give; add `model=`")]
    NoModel,
    #[error(transparent)]
    Policy(#[from] PolicyError),
    #[error(transparent)]
    Task(#[from] LoadError),
    #[error("a log is fitted for its discounted or total reward, and not for `average=true`")]
    Average,
    #[error("the log does not match the model: {0}")]
    Mismatch(SettingError),
    #[error(transparent)]
    PolicyFile(#[from] FileError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Solver(#[from] dp::SolveError),
}
