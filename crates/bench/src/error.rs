//! The ways in which an experiment can fail.

use std::io;
use std::path::{Path, PathBuf};

use mdp_core::settings::SettingError;
use mdp_core::{FileError, LoadError};

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why an experiment could not be read, run, merged or drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    /// The value of `key` in an experiment will not do.
    #[error("{key}: {problem}")]
    Invalid { key: &'static str, problem: String },
    #[error("{file}, line {line}: {problem}")]
    Line { file: String, line: usize, problem: String },
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    File(#[from] FileError),
    /// A model cannot be solved, simulated or aliased as asked.
    #[error("{model}: {cause}")]
    Model { model: String, cause: Cause },
    /// A folder or a saved file is not what it should be.
    #[error("{}: {problem}", path.display())]
    Saved { path: PathBuf, problem: String },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Solver(#[from] learners::dp::SolveError),
    #[error(transparent)]
    Policy(#[from] learners::PolicyError),
    #[error(transparent)]
    Offline(#[from] learners::offline::FitError),
    /// A learner broke off its run.
    #[error("{learner}: {cause}")]
    Learner { learner: String, cause: learners::Failure },
    #[error("the experiment was cancelled")]
    Cancelled,
    #[error("cannot merge: {0}")]
    Merge(String),
}

impl Error {
    pub(crate) fn invalid(key: &'static str, problem: impl ToString) -> Self {
        Self::Invalid { key, problem: problem.to_string() }
    }

    pub(crate) fn saved(path: &Path, problem: impl ToString) -> Self {
        Self::Saved { path: path.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn model(model: &str, cause: impl Into<Cause>) -> Self {
        Self::Model { model: model.to_owned(), cause: cause.into() }
    }
}

/// Names the file in a failed operation.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
