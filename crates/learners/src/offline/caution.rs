//! A lower confidence bound on Q, as a model that the exact solver can solve.
//!
//! A pair that was tried n times, with targets y = r + γ (1 − d) V(s′), is marked down by
//!
//! ```text
//! b(s,a) = caution · [ sd(y) / √n  +  3 range(s) / n ]
//! ```
//!
//! The first term is the standard error. The second is the rule of three: an outcome that n tries
//! have not shown may still have a chance of 3/n, and may be as far off as the targets seen in s
//! range. It is dropped for a pair that is not thin if nothing in the log is random, so a
//! deterministic world gets its exact answer. V is the optimum of the empirical model.
//!
//! Subtracting b at each step would make any quick end look better than a long path, even an end in
//! failure. So the pair instead ends the episode, with chance w = b / (Q − L), on a return L below
//! every target in the log. That also lowers Q by b, but no sum of penalties can sink it past L.

use mdp_core::{Mdp, ModelError, Outcome, bellman};

use super::log::Edge;
use super::{Log, THIN};

/// How far L lies below the lowest target, as a share of their range. It makes an action about which
/// nothing is known lose even to the worst one that is well measured.
const MARGIN: f64 = 0.02;
/// The largest w. What is left of a pair still ranks it among others that are as thin.
const MOST_DOUBT: f64 = 1.0 - MARGIN / 2.0;

/// The empirical model with every pair marked down. `values` are its optimal values as it stands.
pub fn cautious_model(
    log: &Log,
    gamma: f64,
    unseen_value: f64,
    values: &[f64],
    caution: f64,
) -> Result<Mdp, ModelError> {
    let targets = Targets::new(log, gamma, values);
    let (lowest, highest) = targets.extremes(0..log.pairs.len());
    let worst = lowest - MARGIN * (highest - lowest);
    let is_random = log.edges.len() > log.pairs.len() || log.edges.iter().any(|e| e.scatter > 0.0);

    let mut doubts = Vec::with_capacity(log.pairs.len());
    for pairs in (0..log.shape.states()).map(|state| log.shape.pairs_of(state)) {
        let (low, high) = targets.extremes(pairs.clone());
        doubts.extend(pairs.map(|pair| {
            let visits = log.pairs[pair].visits;
            let (n, (mean, variance)) = (visits as f64, targets.moments(pair));
            let surprise = if is_random || visits < THIN { 3.0 * (high - low) / n } else { 0.0 };
            let penalty = caution * ((variance / n).sqrt() + surprise);
            if penalty > 0.0 { (penalty / (mean - worst)).clamp(0.0, MOST_DOUBT) } else { 0.0 }
        }));
    }
    log.model(gamma, unseen_value, |pair| {
        let (doubt, state) = (doubts[pair], log.pairs[pair].state as usize);
        let trusted = move |o: Outcome| Outcome { probability: (1.0 - doubt) * o.probability, ..o };
        log.outcomes(pair).map(trusted).chain([Outcome::ending_in(state, doubt, worst)])
    })
}

/// The targets y of the logged steps.
struct Targets<'a> {
    log: &'a Log,
    gamma: f64,
    values: Vec<f64>,
}

impl<'a> Targets<'a> {
    /// At γ = 1, a chance loop in the log can make a value infinite. It counts as the nearest finite one.
    fn new(log: &'a Log, gamma: f64, values: &[f64]) -> Self {
        let finite = values.iter().filter(|value| value.is_finite());
        let (low, high) = finite.fold((0.0, 0.0), |(low, high), &v| (v.min(low), v.max(high)));
        Self { log, gamma, values: values.iter().map(|value| value.clamp(low, high)).collect() }
    }

    fn mean_of(&self, edge: &Edge) -> f64 {
        let next_value = if edge.terminated { 0.0 } else { self.values[edge.next as usize] };
        bellman::target(edge.mean_reward, self.gamma, next_value)
    }

    /// The mean and the variance of the targets of `pair`.
    fn moments(&self, pair: usize) -> (f64, f64) {
        let average = |of: &dyn Fn(&Edge) -> f64| {
            let share = |edge: &Edge| edge.count as f64 / self.log.pairs[pair].visits as f64;
            self.log.edges_of(pair).iter().map(|edge| share(edge) * of(edge)).sum::<f64>()
        };
        let mean = average(&|edge| self.mean_of(edge));
        let square = |gap: f64| gap * gap;
        (mean, average(&|edge| square(self.mean_of(edge) - mean) + edge.reward_variance()))
    }

    /// The lowest and the highest target of `pairs`. A noisy reward reaches one deviation each way.
    fn extremes(&self, pairs: std::ops::Range<usize>) -> (f64, f64) {
        let edges = pairs.flat_map(|pair| self.log.edges_of(pair));
        edges.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), edge| {
            let (mean, deviation) = (self.mean_of(edge), edge.reward_variance().sqrt());
            (low.min(mean - deviation), high.max(mean + deviation))
        })
    }
}
