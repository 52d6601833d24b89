//! What to ask of a solver, and how to watch it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use mdp_core::{Mdp, Policy};
use serde::Deserialize;

use super::proof::reward_size;

/// The error to aim for when none is asked for, with rewards of size 1 or more.
pub(super) const DEFAULT_TOLERANCE: f64 = 1e-9;

/// The same for `mdp`. With tiny rewards, an error of 1e-9 could hide the whole answer.
pub(super) fn default_tolerance(mdp: &Mdp) -> f64 {
    let mut sizes = (0..mdp.shape().pairs()).map(|pair| reward_size(mdp, pair));
    let below_one = sizes.try_fold(0.0, |most, size| (size < 1.0).then(|| size.max(most)));
    DEFAULT_TOLERANCE * below_one.filter(|&size| size > 0.0).map_or(1.0, |size| size.max(1e-280))
}

/// How a solution is searched for. Every method's answer is certified in the same way.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, clap::ValueEnum, strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum SolveMethod {
    /// Chooses from the model's structure and the progress observed.
    #[default]
    Auto,
    /// Applies the Bellman optimality operator until the values settle.
    ValueIteration,
    /// Value iteration in place: each backup sees the ones before it.
    GaussSeidel,
    /// Evaluates a policy exactly, and then improves it.
    PolicyIteration,
    /// Policy iteration that evaluates each policy by a few sweeps only.
    ModifiedPolicyIteration,
}

impl SolveMethod {
    /// The methods of the textbooks: all but [`SolveMethod::Auto`].
    pub const TEXTBOOK: [Self; 4] = [
        Self::ValueIteration,
        Self::GaussSeidel,
        Self::PolicyIteration,
        Self::ModifiedPolicyIteration,
    ];

    /// The name on the command line and in saved files.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Whose values are wanted.
#[derive(Clone, Copy)]
pub(super) enum Question<'a> {
    Optimal,
    Given(&'a Policy),
    /// The best policy that acts at random with this probability, which is not 0 or 1.
    EpsilonGreedy(f64),
}

/// What to ask of a solver.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The largest error allowed; it is an error if that cannot be proven.
    ///
    /// `None` aims for 1e-9, times the largest reward if that is below 1, and settles for the best
    /// bound that can be proven, however wide.
    pub tolerance: Option<f64>,
    /// The method.
    pub method: SolveMethod,
    /// Where the search starts, in place of its own first guess. It need not be good, nor finish.
    /// Where it is random, its likeliest action is taken.
    pub first_policy: Option<Policy>,
    /// The same for the values, by state. See [`Options::starting_from`].
    pub first_values: Option<Vec<f64>>,
    /// With a finite horizon, whether to keep the values of every stage, at 8 bytes each.
    pub stage_values: bool,
    /// For another thread to watch, or to cancel.
    pub progress: Option<Arc<Progress>>,
}

impl Options {
    /// Starts from an `earlier` solution, of a model with the same states and actions. That saves time
    /// if the models are alike, as in a sweep over a parameter, and the answer is proven all the same.
    pub fn starting_from(self, earlier: &super::Solution) -> Self {
        let (policy, values) = (earlier.policy().clone(), earlier.values().to_vec());
        Self { first_policy: Some(policy), first_values: Some(values), ..self }
    }
}

/// How far a solver has got, and a way to stop it.
#[derive(Debug, Default)]
pub struct Progress {
    backups: AtomicU64,
    change: AtomicU64,
    cancelled: AtomicBool,
    /// In multiplications by a probability.
    work: AtomicUsize,
}

impl Progress {
    /// The number of times that the value of a state has been updated.
    pub fn backups(&self) -> u64 {
        self.backups.load(Relaxed)
    }

    /// The largest change of a value in the latest sweep. It is no bound on the error.
    pub fn change(&self) -> f64 {
        f64::from_bits(self.change.load(Relaxed))
    }

    /// Makes the solver return [`SolveError::Cancelled`](super::SolveError::Cancelled) soon.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether [`Progress::cancel`] has been called.
    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Counts `more` multiplications, and returns all that have been counted.
    pub(super) fn add_work(&self, more: usize) -> usize {
        self.work.fetch_add(more, Relaxed) + more
    }

    pub(super) fn record(&self, backups: usize, change: f64) {
        self.backups.fetch_add(backups as u64, Relaxed);
        self.change.store(change.to_bits(), Relaxed);
    }
}
