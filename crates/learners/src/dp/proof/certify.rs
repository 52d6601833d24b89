//! The one proof of every error bound.
//!
//! Take any values V, a policy π, and weights W, which serve as a Lyapunov function. For each pair, let
//!
//! ```text
//! A(s,a) = Σ p [r + γ (1 − d) V(s′)] − V(s)     the advantage
//! D(s,a) = W(s) − Σ p γ (1 − d) W(s′)           the drop in W
//! ```
//!
//! If A ≤ u D for every pair, then U = V + u W has T\* U ≤ U, and so V\* ≤ U. If D > 0 and A ≥ l D for
//! the pairs of π, then π finishes, L = V + l W has T^π L ≥ L, and so L ≤ V^π. Together:
//!
//! ```text
//! V + l W  ≤  V^π  ≤  V*  ≤  V + u W
//! ```
//!
//! With γ < 1, W = 1 will do, and these are MacQueen's bounds (Puterman 1994, section 6.6.3). With γ = 1, W is like the number of
//! steps left, and every policy that never finishes must be worth −∞.
//!
//! A and D are computed as intervals that hold the exact numbers, and the worse end is always used.
//! Most pairs lose by so much that a plain backup shows it, or their reward alone, and need no more.

use std::ops::Range;

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::guess::Guess;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::{
    BackupError, chunk_length, highest_successor, largest, reward_size, rounding,
};
use crate::dp::shortlist::{Shortlist, for_each_above};

/// A loss of this share of the values is far more than any useful bound.
const CLEAR_LOSS: f64 = 1e-7;

/// Values and a policy, where both V\* and V^π are within `bound` of the values.
pub struct Certified {
    pub guess: Guess,
    pub bound: f64,
}

/// Proves a bound for `guess`, with W = `weights`, or W = 1. The bound is infinite if it fails.
///
/// If the bound would be above `tolerance`, and the values are all too high or all too low, they
/// are moved to the middle of their intervals.
pub fn certify(
    problem: &InexactMdp,
    mut guess: Guess,
    weights: Option<&[f64]>,
    tolerance: f64,
) -> Certified {
    let mdp = &*problem.mdp;
    let (size, longest) = (largest(&guess.values), weights.map_or(1.0, largest));
    let claim = Claim::new(problem, &guess, weights);
    let Constraints { lower, upper, upper_at_most } = match weights {
        // D > 0, so any u ≥ 0 covers a pair with A ≤ 0.
        None => claim.limits(0.0, Constraints { upper: 0.0, ..Constraints::NONE }),
        // |D| ≤ 2 max |W|, so a small enough u covers a pair with A ≤ −gap.
        Some(_) => {
            let gap = 8.0 * tolerance + CLEAR_LOSS * size;
            let limits = claim.limits(gap, Constraints::NONE);
            let holds = limits.has_failed() || 4.0 * limits.upper.abs() * longest <= gap;
            if holds { limits } else { claim.limits(f64::INFINITY, Constraints::NONE) }
        }
    };

    let mut bound =
        if mdp.shape().pairs() == 0 { 0.0 } else { lower.abs().max(upper.abs()) * longest };
    if !(size.is_finite() && bound.is_finite() && upper <= upper_at_most) {
        return Certified { guess, bound: f64::INFINITY };
    }
    if bound > tolerance && (lower > 0.0 || upper < 0.0) {
        let middle = 0.5 * (lower + upper);
        for state in (0..mdp.states()).filter(|&state| !mdp.is_terminal(state)) {
            guess.values[state] += middle * weights.map_or(1.0, |steps| steps[state]);
        }
        bound = 0.5 * (upper - lower) * longest + f64::EPSILON * (size + 2.0 * bound);
    }
    Certified { guess, bound: bound * (1.0 + rounding(0)) }
}

/// What is to be proven.
struct Claim<'a> {
    problem: &'a InexactMdp<'a>,
    guess: &'a Guess,
    weights: Option<&'a [f64]>,
    /// The highest value that a step can lead to.
    top: f64,
    /// The largest size of a value, and the largest error of a given reward.
    size: f64,
    reward_error: f64,
    backup_error: BackupError,
}

impl<'a> Claim<'a> {
    fn new(problem: &'a InexactMdp, guess: &'a Guess, weights: Option<&'a [f64]>) -> Self {
        Self {
            problem,
            guess,
            weights,
            top: highest_successor(&problem.mdp, &guess.values),
            size: largest(&guess.values),
            reward_error: largest(&problem.reward_errors),
            backup_error: BackupError::of(&problem.mdp),
        }
    }

    /// A pair of `state` has A ≤ −`gap` if its plain backup is at most this. The errors are
    /// doubled, to cover the rounding here and their own part in the size of the backup.
    #[inline]
    fn bar(&self, state: usize, gap: f64) -> f64 {
        let highest = self.guess.values[state] - gap - 2.0 * self.reward_error;
        highest - 2.0 * self.backup_error.at_most(highest, self.size)
    }

    /// Narrows `start` by the pairs of π, and by every other that may have A > −`gap`.
    fn limits(&self, gap: f64, start: Constraints) -> Constraints {
        let (mdp, length) = (&*self.problem.mdp, chunk_length(&self.problem.mdp));
        let scan = |chunk: usize| {
            let states = chunk * length..mdp.states().min((chunk + 1) * length);
            let limits = self.scan(states, gap, start);
            (!limits.has_failed()).then_some(limits)
        };
        let chunks = (0..mdp.states().div_ceil(length)).into_par_iter().map(scan);
        chunks.try_reduce(|| start, |a, b| Some(a.and(b))).unwrap_or(Constraints::FAILED)
    }

    fn scan(&self, states: Range<usize>, gap: f64, mut limits: Constraints) -> Constraints {
        let (mdp, Guess { values, actions }) = (&*self.problem.mdp, self.guess);
        if !Shortlist::suits(mdp) {
            for state in states.filter(|&state| !mdp.is_terminal(state)) {
                let taken = mdp.shape().pair(state, actions[state] as usize);
                limits.meet(self, state, taken, true);
                let (pairs, bar) = (mdp.shape().pairs_of(state), self.bar(state, gap));
                for_each_above(mdp, pairs, values, self.top, bar, |pair, _| {
                    if pair != taken {
                        limits.meet_rival(self, state, pair);
                    }
                    bar
                });
            }
            return limits;
        }
        let (mut list, mut bars) = (Shortlist::default(), Vec::new());
        for batch in Shortlist::batches(states) {
            let first = batch.start;
            bars.clear();
            bars.extend(batch.clone().map(|state| self.bar(state, gap)));
            list.fill(mdp, batch, 0, |state, action, pair| {
                let at_most = bellman::target(mdp.mean_reward(pair), mdp.gamma(), self.top);
                (action == actions[state]) | (at_most > bars[state - first])
            });
            for entry in list.iter() {
                let (state, pair) = (entry.state as usize, entry.pair());
                if entry.action == actions[state] {
                    limits.meet(self, state, pair, true);
                } else if bellman::backup(mdp, pair, values) > bars[state - first] {
                    limits.meet_rival(self, state, pair);
                }
            }
        }
        limits
    }

    /// Intervals that hold A and D.
    #[inline(always)]
    fn advantage_and_drop(&self, state: usize, pair: usize) -> [[f64; 2]; 2] {
        let mdp = &*self.problem.mdp;
        let (exit_chance, error) =
            (bellman::exit_chance(mdp, pair), rounding(mdp.outcomes(pair).len()));
        let reward = Sum { value: mdp.mean_reward(pair), size: reward_size(mdp, pair) };
        let change = drift(mdp, state, pair, exit_chance, &self.guess.values);
        let drop = match self.weights {
            None => Sum::of(exit_chance),
            Some(steps) => drift(mdp, state, pair, exit_chance, steps).negated(),
        };
        [
            reward.plus(change).interval(error, self.problem.reward_error(pair)),
            drop.interval(error, 0.0),
        ]
    }
}

/// Whether `advantage` ≤ `upper` D for every D in `drop`, all of which are positive.
#[inline(always)]
fn is_covered(advantage: f64, [least, most]: [f64; 2], upper: f64) -> bool {
    (least > 0.0) & (advantage <= upper * least) & (advantage <= upper * most)
}

/// What the pairs seen so far ask of l and u.
#[derive(Clone, Copy)]
struct Constraints {
    lower: f64,
    upper: f64,
    /// Pairs that raise W put a ceiling on u.
    upper_at_most: f64,
}

impl Constraints {
    const NONE: Self =
        Self { lower: f64::INFINITY, upper: f64::NEG_INFINITY, upper_at_most: f64::INFINITY };
    const FAILED: Self = Self { upper: f64::INFINITY, ..Self::NONE };

    fn has_failed(&self) -> bool {
        self.upper == f64::INFINITY
    }

    fn and(self, other: Self) -> Self {
        Self {
            lower: self.lower.min(other.lower),
            upper: self.upper.max(other.upper),
            upper_at_most: self.upper_at_most.min(other.upper_at_most),
        }
    }

    /// Meets the conditions for one pair.
    #[inline(always)]
    fn meet(&mut self, claim: &Claim, state: usize, pair: usize, taken: bool) {
        let [[low, high], drop] = claim.advantage_and_drop(state, pair);
        if !is_covered(high, drop, self.upper) {
            drop.into_iter().for_each(|drop| self.cover(high, drop));
        }
        let [min_drop, max_drop] = drop;
        if taken & !((min_drop > 0.0) & (low <= high)) {
            *self = Self::FAILED;
        }
        let asked = (low / min_drop).min(low / max_drop);
        self.lower =
            std::hint::select_unpredictable(taken & (asked < self.lower), asked, self.lower);
    }

    /// Kept out of the loops that seldom call it.
    #[inline(never)]
    fn meet_rival(&mut self, claim: &Claim, state: usize, pair: usize) {
        self.meet(claim, state, pair, false);
    }

    /// Asks that `advantage` ≤ u `drop`.
    #[inline]
    fn cover(&mut self, advantage: f64, drop: f64) {
        let ratio = advantage / drop;
        if ratio.is_nan() || (drop == 0.0 && advantage > 0.0) {
            *self = Self::FAILED;
        } else if drop > 0.0 {
            self.upper = self.upper.max(ratio);
        } else if drop < 0.0 {
            self.upper_at_most = self.upper_at_most.min(ratio);
        }
    }
}

/// Σ p γ (1 − d) X(s′) − X(s), for X = V or W.
///
/// It is summed as γ Σ p (1 − d) [X(s′) − X(s)] − exit_chance X(s). That reads the row as summing to exactly
/// 1, and its rounding error follows the differences between neighbours, not the values themselves.
#[inline(always)]
fn drift(mdp: &Mdp, state: usize, pair: usize, exit_chance: f64, x: &[f64]) -> Sum {
    let (next, probability) = mdp.continuing(pair);
    let own = x[state];
    let term = |next: u32, p: f64| Sum::of(p * (x[next as usize] - own));
    let Sum { value, size } = bellman::sum_over(next, probability, Sum::of(0.0), term, Sum::plus);
    Sum { value: mdp.gamma() * value, size: mdp.gamma() * size }.plus(Sum::of(-exit_chance * own))
}

/// A computed sum, and the total size of its terms, which its rounding error is relative to.
#[derive(Clone, Copy)]
struct Sum {
    value: f64,
    size: f64,
}

impl Sum {
    #[inline]
    fn of(value: f64) -> Self {
        Self { value, size: value.abs() }
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        Self { value: self.value + other.value, size: self.size + other.size }
    }

    #[inline]
    fn negated(self) -> Self {
        Self { value: -self.value, ..self }
    }

    /// An interval that holds the exact sum. The smallest normal number covers underflow.
    #[inline]
    fn interval(self, relative_error: f64, absolute_error: f64) -> [f64; 2] {
        let error =
            relative_error * (self.size + absolute_error) + absolute_error + f64::MIN_POSITIVE;
        [self.value - error, self.value + error]
    }
}
