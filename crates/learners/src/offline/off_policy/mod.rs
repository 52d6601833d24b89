//! Off-policy evaluation: the value of one policy, from the log of another.

mod importance;
mod model_based;
mod target;

use mdp_core::random::{Role, Seed};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

pub use self::importance::ImportanceSampling;
pub use self::target::TargetPolicy;
use super::{Error, Log};

/// What to ask of [`estimate`].
#[derive(Debug, Clone, Copy)]
pub struct EstimateOptions {
    /// The discount γ.
    pub gamma: f64,
    /// What the model-based estimate assumes past the data, in place of the lowest return.
    pub unseen_value: Option<f64>,
    /// The resamples behind each interval. The default is 1000, or as few as 100 for a large log.
    pub resamples: Option<usize>,
    /// The master seed of the bootstrap.
    pub seed: u64,
}

impl EstimateOptions {
    /// The defaults, with discount `gamma`.
    pub fn new(gamma: f64) -> Self {
        Self { gamma, unseen_value: None, resamples: None, seed: 0 }
    }

    /// The value of `statistic` on each resample, where one costs about `work` draws.
    fn bootstrap<T: Send>(
        &self,
        work: usize,
        statistic: impl Fn(&mut ChaCha8Rng) -> T + Sync,
    ) -> Vec<T> {
        const BUDGET: usize = 20_000_000;
        let resamples = self.resamples.unwrap_or((BUDGET / work.max(1)).clamp(100, 1000));
        let resample =
            |index| statistic(&mut Seed::new(self.seed, index).generator(Role::Bootstrap));
        (0..resamples as u64).into_par_iter().map(resample).collect()
    }
}

/// An estimate with its uncertainty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The estimate.
    pub value: f64,
    /// The 95% percentile bootstrap interval, if there is enough to resample.
    pub bounds: Option<(f64, f64)>,
}

impl Interval {
    fn new(value: f64, mut resampled: Vec<f64>) -> Self {
        resampled.sort_unstable_by(f64::total_cmp);
        let tail = resampled.len() / 40;
        let bounds =
            (resampled.len() > 1).then(|| (resampled[tail], resampled[resampled.len() - 1 - tail]));
        Self { value, bounds }
    }
}

/// Estimates of a policy's value of the start.
#[derive(Debug, Clone, PartialEq)]
pub struct Estimates {
    /// Its value in the empirical model, which bootstraps through cuts.
    pub model_based: Interval,
    /// What that assumes where the policy leaves the data, if it can.
    pub unseen_value: Option<f64>,
    /// Importance sampling needs the log's steps, in order, from the log's own starts.
    pub importance_sampling: Option<ImportanceSampling>,
}

/// Estimates the value of `policy` from `log`.
pub fn estimate(
    log: &Log,
    policy: &TargetPolicy,
    options: &EstimateOptions,
) -> Result<Estimates, Error> {
    let (model_based, unseen_value) = model_based::estimate(log, policy, options)?;
    let has_episodes = !log.steps.is_empty() && log.totals.gaps == 0 && !log.start_is_chosen;
    let importance_sampling = has_episodes.then(|| importance::estimate(log, policy, options));
    Ok(Estimates { model_based, unseen_value, importance_sampling })
}
