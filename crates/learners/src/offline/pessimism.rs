//! The best policy by a lower confidence bound on Q.
//!
//! A pair that was tried n times, with targets y = r + γ (1 − d) V(s′), has the penalty
//!
//! ```text
//! b(s,a) = caution · [ sd(y) / √n  +  3 range(s) / n ]
//! ```
//!
//! The first term is the standard error. The second is the rule of three: an outcome that n tries
//! have not shown may still have a chance of 3/n, and may be as far off as the targets seen in s
//! range. It is dropped for a pair that is not thin if nothing in the log is random, so a
//! deterministic world gets its exact answer.
//!
//! Subtracting b at each step would make a quick end, or an idle loop, look better than any long
//! path. So the penalty instead moves Q a share w = b / (Q − L) of the way to a floor L, which is
//! just below the lowest target that the logger's own values give:
//!
//! ```text
//! V(s) = max_a min( Q(s,a),  (1 − w) Q(s,a) + w L )
//! ```
//!
//! This is a robust MDP (Iyengar, 2005), in which an adversary may end the episode for L with
//! chance w. It does so only where that lowers Q, so a penalty never raises a value. An idle loop
//! keeps its own poor worth, and no sum of penalties can sink a path to a reward beneath L.
//!
//! w is worked out from the empirical optimum and from the logger's values, and the larger one holds.
//! Luck flatters the optimum twice: on thin data it finds a lucky path from every state, so that b
//! seems small, and a lucky loop is paid for ever, so that Q − L seems large.

use std::ops::Range;

use mdp_core::{Mdp, ModelError, Outcome};

use super::sample::{LogSample, Moments, made_finite, target};
use super::{FitError, THIN};
use crate::dp;

/// How far L lies below the lowest target, as a share of their range. Any further, and a doubted path
/// to a rare reward would lose to an idle loop.
const MARGIN: f64 = 1e-6;
/// The same for a pair that was tried once, which must lose even to the worst that is well measured.
const MARGIN_OF_ONE_TRY: f64 = 0.01;
/// However large its penalty, a pair keeps (n / (n + this))² of its lead over L. Among such pairs
/// the more tried then wins, and one lucky try never beats 15 steady ones.
const TRUSTED_VISITS: f64 = 30.0;

/// The robust MDP of a sample.
pub struct RobustModel<'a> {
    sample: LogSample<'a>,
    gamma: f64,
    /// The lowest and the highest target.
    extremes: (f64, f64),
    /// w, by pair. It is 0 where the adversary declines.
    shares: Vec<f64>,
}

/// The solution of a [`RobustModel`].
pub struct LowerBound {
    /// By state: which of its logged actions to take.
    pub actions: Vec<Option<usize>>,
    pub start_value: f64,
    pub error_bound: f64,
}

impl<'a> RobustModel<'a> {
    /// `optimal` are the optimal values of the sample's empirical model, and `logger` the logger's.
    pub fn new(
        sample: LogSample<'a>,
        gamma: f64,
        caution: f64,
        optimal: &[f64],
        logger: &[f64],
    ) -> Self {
        let (shape, optimal) = (sample.log.shape(), made_finite(optimal));
        let (lowest, highest) = extreme_targets(sample, 0..shape.pairs(), gamma, logger);
        let extremes = if lowest <= highest { (lowest, highest) } else { (0.0, 0.0) };
        let is_random = sample.is_random();

        let mut shares = vec![0.0; shape.pairs()];
        for state in 0..shape.states() {
            let share_by = |values| {
                let (low, high) = extreme_targets(sample, shape.pairs_of(state), gamma, values);
                move |pair: usize| {
                    let Moments { count: n, mean, squares, .. } =
                        sample.moments(pair..pair + 1, gamma, values);
                    let unseen =
                        if is_random || n < THIN as f64 { 3.0 * (high - low) } else { 0.0 };
                    let penalty = caution * (squares.sqrt() + unseen) / n;
                    let lead = mean - floor(extremes, n);
                    if lead > 0.0 { penalty / lead } else { 0.0 }
                }
            };
            let [by_optimum, by_logger] = [&optimal, logger].map(share_by);
            for pair in sample.tried(state) {
                let trust = sample.visits(pair) / (sample.visits(pair) + TRUSTED_VISITS);
                shares[pair] = f64::max(by_optimum(pair), by_logger(pair)).min(1.0 - trust * trust);
            }
        }
        Self { sample, gamma, extremes, shares }
    }

    /// Solves it by policy iteration for the adversary (Hoffman and Karp, 1966). The adversary
    /// begins by taking every chance, and gives up those that do not lower Q. Values only fall, so
    /// it never wants one back.
    pub fn solve(mut self, past_data: impl Fn(usize) -> f64) -> Result<LowerBound, FitError> {
        let (sample, shape) = (self.sample, self.sample.log.shape());
        loop {
            let model = self.model(&past_data)?;
            let solution = dp::solve(&model, &dp::Options::default())?;
            let (values, error_bound) = (solution.values(), solution.error_bound());
            let actions = sample.logged_actions(&model, solution.policy());
            // At γ = 1 a free loop is worth exactly L, for the adversary's ending alone.
            let is_raised = |pair: usize| {
                let floor = floor(self.extremes, sample.visits(pair));
                let tie = 2.0 * error_bound + 4.0 * f64::EPSILON * floor.abs();
                sample.mean(pair, self.gamma, values) <= floor + tie
            };
            let mut chosen =
                actions.iter().enumerate().filter_map(|(s, a)| Some(shape.pair(s, (*a)?)));
            if !chosen.any(|pair| self.shares[pair] > 0.0 && is_raised(pair)) {
                return Ok(LowerBound {
                    actions,
                    start_value: model.start_value(values),
                    error_bound,
                });
            }
            for (pair, share) in self.shares.iter_mut().enumerate() {
                if *share > 0.0 && is_raised(pair) {
                    *share = 0.0;
                }
            }
        }
    }

    /// The most tried actions come first, so where the log tells none apart the policy follows it.
    fn model(&self, past_data: impl Fn(usize) -> f64) -> Result<Mdp, ModelError> {
        let sample = self.sample;
        let by_visits = |state| {
            let mut pairs: Vec<usize> = sample.tried(state).collect();
            pairs.sort_by(|&a, &b| sample.visits(b).total_cmp(&sample.visits(a)));
            pairs
        };
        sample.model(self.gamma, past_data, by_visits, |pair| {
            let (share, floor) = (self.shares[pair], floor(self.extremes, sample.visits(pair)));
            let kept =
                move |o: Outcome| Outcome { probability: (1.0 - share) * o.probability, ..o };
            sample.outcomes(pair).map(kept).chain([Outcome::ending_in(0, share, floor)])
        })
    }
}

/// L, for a pair that was tried `n` times.
fn floor((lowest, highest): (f64, f64), n: f64) -> f64 {
    lowest - (highest - lowest) * if n > 1.0 { MARGIN } else { MARGIN_OF_ONE_TRY }
}

/// The lowest and the highest target of `pairs`. A noisy reward reaches one deviation each way.
fn extreme_targets(
    sample: LogSample,
    pairs: Range<usize>,
    gamma: f64,
    values: &[f64],
) -> (f64, f64) {
    sample.tallies(pairs).fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), tally| {
        let (mean, deviation) = (target(&tally, gamma, values), tally.reward_variance().sqrt());
        (low.min(mean - deviation), high.max(mean + deviation))
    })
}
