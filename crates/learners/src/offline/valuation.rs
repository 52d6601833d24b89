//! The value of a chain, and its sampling error by the delta method (Mannor et al., 2007).
//!
//! A group of n steps that is drawn with chance p, in a state of occupancy d, moves the value of the
//! start by d p times the mean of its targets. Those means are uncorrelated, even along one long
//! episode, so
//!
//! ```text
//! variance = Σ_groups (d p)² var(y) / n  +  var(V(start)) / episodes
//! ```

use super::chain::{self, SampledChain, StepGroup};
use super::estimate::{NoInterval, SamplingError, ValueEstimate};
use super::sample::{made_finite, target};
use super::{FitError, Log};

/// With fewer steps than this, the normal approximation is too rough for an interval.
const MIN_STEPS: f64 = 30.0;

/// A chain that has been solved.
pub struct Valuation<'a> {
    pub chain: SampledChain<'a>,
    pub start_value: f64,
    /// By state, and made finite.
    pub values: Vec<f64>,
    pub occupancy: Vec<f64>,
    pub gamma: f64,
    unseen_value: f64,
}

/// What each state adds to the sampling error of a value.
pub struct ErrorByState {
    pub variances: Vec<f64>,
    pub third: f64,
}

impl<'a> Valuation<'a> {
    pub fn new(chain: SampledChain<'a>, gamma: f64, unseen_value: f64) -> Result<Self, FitError> {
        let model = chain.model(gamma, unseen_value)?;
        let (values, occupancy) =
            rayon::join(|| chain::values(&model), || chain::occupancy(&model));
        let (values, occupancy) = (values?, occupancy?);
        let (start_value, values) = (model.start_value(&values), made_finite(&values));
        Ok(Self { chain, start_value, values, occupancy, gamma, unseen_value })
    }

    /// The value of the start, with an interval that allows for leaving the data.
    pub fn estimate(&self) -> ValueEstimate {
        let log = self.chain.log;
        let error = self.error_by_state().total(log).plus(start_error(log, &self.values));
        ValueEstimate::new(self.start_value, error)
            .widened(0.0, self.unseen_gain())
            .unless(too_poor(log))
    }

    /// The discounted chance of leaving the data. A state that may be terminal does not count.
    pub fn leaves_data(&self) -> f64 {
        let log = self.chain.log;
        let counts = |state: usize| log.logged.marks_termination || !log.is_unseen(state);
        let leaving =
            self.visited().filter(|&state| counts(state) && self.chain.leaves(state) > 0.0);
        leaving.fold(0.0, |sum, state| sum + self.occupancy[state] * self.chain.leaves(state))
    }

    /// How much more the start would be worth if all went well past the data.
    pub fn unseen_gain(&self) -> f64 {
        let leaves = self.leaves_data();
        if leaves == 0.0 {
            return 0.0;
        }
        leaves * (self.highest() - self.unseen_value).max(0.0)
    }

    /// The highest return that the log's rewards allow, or where there is none, the highest value.
    pub fn highest(&self) -> f64 {
        match self.chain.log.highest_return(self.gamma) {
            f64::INFINITY => self.values.iter().copied().fold(0.0, f64::max),
            highest => highest,
        }
    }

    pub fn error_by_state(&self) -> ErrorByState {
        let states = self.values.len();
        let mut error = ErrorByState { variances: vec![0.0; states], third: 0.0 };
        // By state, the squared influence of one more step in each group.
        let mut one_more = vec![0.0; states];
        let (mut pooled, mut pooled_weight) = (0.0, 0.0);
        for state in self.visited() {
            for group in self.chain.groups(state) {
                let targets = group.sample.moments(group.pairs.clone(), self.gamma, &self.values);
                let weight = self.influence(state, group);
                if weight.is_infinite() && targets.squares == 0.0 {
                    continue;
                }
                error.variances[state] += weight * weight * targets.squares;
                error.third += weight * weight * weight * targets.cubes;
                one_more[state] += weight * weight;
                pooled += weight * targets.squares;
                pooled_weight += weight * (targets.count - 1.0);
            }
        }
        // The squares of n steps estimate only n − 1 variances, and those of one step none. The
        // last is made up from the groups along the chain's path.
        let pooled = if pooled > 0.0 { pooled / pooled_weight } else { 0.0 };
        error.variances.iter_mut().zip(one_more).for_each(|(sum, weight)| *sum += weight * pooled);
        error
    }

    /// By state, the covariance of this value's error with that of the `logger`, who shares its steps.
    pub fn covariances(&self, logger: &Self) -> Vec<f64> {
        let mut covariances = vec![0.0; self.values.len()];
        for state in self.visited() {
            let [all] = logger.chain.groups(state) else { continue };
            for group in self.chain.groups(state) {
                let mean = group.sample.moments(group.pairs.clone(), self.gamma, &self.values).mean;
                let products = group.sample.tallies(group.pairs.clone()).map(|tally| {
                    let own = target(&tally, self.gamma, &self.values) - mean;
                    let other = target(&tally, self.gamma, &logger.values) - logger.values[state];
                    tally.count * own * other + tally.scatter
                });
                let weight = self.influence(state, group) * logger.influence(state, all);
                if weight.is_finite() {
                    covariances[state] += weight * products.sum::<f64>();
                }
            }
        }
        covariances
    }

    fn visited(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.values.len()).filter(|&state| self.occupancy[state] > 0.0)
    }

    /// How far one step's target moves the value of the start.
    fn influence(&self, state: usize, group: &StepGroup) -> f64 {
        self.occupancy[state] * group.probability / group.visits
    }
}

impl ErrorByState {
    /// The stages of a horizon share their steps, so a state's errors add up as deviations.
    pub fn total(&self, log: &Log) -> SamplingError {
        let mut deviations = vec![0.0; log.logged.states];
        for stage in self.variances.chunks(deviations.len()) {
            deviations
                .iter_mut()
                .zip(stage)
                .for_each(|(sum, v)| *sum += v.clamp(0.0, f64::INFINITY).sqrt());
        }
        SamplingError { variance: deviations.iter().map(|d| d * d).sum(), third: self.third }
    }
}

/// The error of averaging `values` over the logged starts, which are a sample too.
pub fn start_error(log: &Log, values: &[f64]) -> SamplingError {
    let starts = values.iter().copied().zip(log.starts.iter().copied());
    SamplingError::of_mean(starts.filter(|&(_, count)| count > 0.0))
}

/// Why `log` can bear no interval at all, if it cannot.
pub fn too_poor(log: &Log) -> Option<NoInterval> {
    let steps: f64 = (0..log.counts.pairs()).map(|pair| log.counts.visits(pair)).sum();
    if steps < MIN_STEPS {
        return Some(NoInterval::FewSteps);
    }
    // The log may have missed a rare reward or a rare ending, and says nothing of its worth.
    if log.has_no_reward() {
        return Some(NoInterval::NoReward);
    }
    log.has_one_return().then_some(NoInterval::SameReturns)
}
