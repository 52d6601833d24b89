//! The policy that a user names or hands over. Every command reads `policy=` through this.

use std::path::{Path, PathBuf};

use mdp_core::formats::{Notice, PolicyTable, read_policy};
use mdp_core::{FileError, Mdp, Policy};

use crate::dp;

/// Where a policy comes from.
#[derive(Debug)]
pub enum PolicySource {
    /// The one that made a log.
    Behavior,
    /// Uniform over the model's actions or, with a log and no model, over the logged ones.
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

/// Why a [`PolicySource`] gives no policy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum PolicyError {
    #[error(
        "there is no policy {0:?}; give uniform, optimal, the path of a file, or for a log behavior"
    )]
    Unknown(String),
    #[error("only a log has a behavior policy; give uniform, optimal, or the path of a file")]
    NoLog,
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Solver(#[from] dp::SolveError),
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

    /// Its name in results. A policy that is held in memory is called `given`.
    pub fn name(&self) -> String {
        match self {
            Self::Behavior => "behavior".into(),
            Self::Uniform => "uniform".into(),
            Self::Optimal => "optimal".into(),
            Self::File(path) => path.display().to_string(),
            Self::Table(_) | Self::OfModel(_) => "given".into(),
        }
    }

    /// Its file, if it has one.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// Refuses a single word that names neither a policy nor a file.
    pub fn check(&self) -> Result<(), PolicyError> {
        let is_word = |path: &&Path| !path.to_string_lossy().contains(['.', '/', '\\']);
        match self.path().filter(is_word) {
            Some(path) if !path.exists() => Err(PolicyError::Unknown(self.name())),
            _ => Ok(()),
        }
    }

    /// The policy on `mdp`, and what the user should be told about its table.
    ///
    /// With a finite horizon, a policy that depends on the steps left is one for the
    /// [unrolled](Mdp::unrolled) model. That is far larger, so it is only tried second.
    pub fn read(&self, mdp: &Mdp) -> Result<(Policy, Vec<Notice>), PolicyError> {
        self.check()?;
        if mdp.has_stages() && !matches!(self, Self::OfModel(_)) {
            // Each stage may have actions of its own.
            return self.read_as_it_is(&mdp.clone().unrolled().map_err(dp::SolveError::from)?);
        }
        self.read_as_it_is(mdp).or_else(|error| {
            match mdp.criterion().horizon().map(|_| mdp.clone().unrolled()) {
                Some(Ok(unrolled)) => self.read_as_it_is(&unrolled),
                _ => Err(error),
            }
        })
    }

    fn read_as_it_is(&self, mdp: &Mdp) -> Result<(Policy, Vec<Notice>), PolicyError> {
        let policy = match self {
            Self::File(path) => return Ok(read_policy(path, mdp)?),
            Self::Table(table) => return Ok((table.policy(mdp)?, table.notices.clone())),
            Self::Behavior => return Err(PolicyError::NoLog),
            Self::Uniform => Policy::uniform(mdp.shape()),
            Self::Optimal => dp::solve(mdp, &dp::Options::default())?.policy().clone(),
            Self::OfModel(policy) if policy.shape() == mdp.shape() => policy.clone(),
            Self::OfModel(_) => return Err(dp::SolveError::ForeignPolicy.into()),
        };
        Ok((policy, Vec::new()))
    }
}
