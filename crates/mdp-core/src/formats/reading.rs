//! What every reader of models takes, and what it gives back.

use crate::{FileProblem, Mdp};

/// The settings that bear on a model of any format.
#[derive(Debug, Clone, Copy)]
pub struct ReadOptions {
    pub gamma: Option<f64>,
    pub horizon: Option<usize>,
    pub minimize: bool,
    pub normalize: bool,
}

impl ReadOptions {
    /// The discount to use for a file that holds `own`.
    pub fn discount(&self, own: Option<f64>) -> Result<f64, FileProblem> {
        self.gamma.or(own).ok_or(FileProblem::NoDiscount)
    }
}

/// A model as it was written.
#[derive(Debug)]
pub struct ReadModel {
    pub mdp: Mdp,
    /// Whether the input says that its rewards are costs. They have not been negated.
    pub costs: bool,
    /// What the user should be told.
    pub remarks: Vec<String>,
}

/// Something that the user should know, though it did not stop the reading.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{input}: {message}")]
pub struct Notice {
    /// The file, or the name of what was given in memory.
    pub input: String,
    /// What was noticed. It names settings as [`respell`](crate::settings::respell) expects.
    pub message: String,
}
