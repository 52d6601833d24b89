//! The bound on the optimal values, from the [residuals](super::residuals) A and D of any guess.
//!
//! If A < u D for every pair, then U = V + u W has T\* U < U. So a policy that never finishes is worth
//! −∞, and V\* ≤ U. If D > 0 and A ≥ l D for the pairs of π, then π finishes, L = V + l W has
//! T^π L ≥ L, and so L ≤ V^π. Together:
//!
//! ```text
//! V + l W  ≤  V^π  ≤  V*  ≤  V + u W
//! ```
//!
//! With γ < 1, W = 1 will do, and these are MacQueen's bounds (Puterman 1994, section 6.6.3). With γ = 1,
//! W is like the number of steps left.
//!
//! A and D are computed as intervals that hold the exact numbers, and the worse end is always used.
//! Most pairs lose by so much that a plain backup shows it, or their reward alone, and need no more.

use std::ops::Range;

use mdp_core::{Mdp, Outcome, Policy, bellman};
use rayon::prelude::*;

use super::arithmetic::{BackupError, chunk_length, highest, largest, rounding, state_chunks};
use super::models::InexactMdp;
use super::residuals::{Sum, Weights, advantage_and_drop};
use super::{Certified, Guess};
use crate::prefetch::prefetch_policy;

/// A loss of this share of the values is far more than any useful bound.
const CLEAR_LOSS: f64 = 1e-7;

/// Proves a bound for `guess`, with W = `weights`, or with γ < 1 and W = 1.
///
/// If the bound would be above `tolerance`, and the values are all too high or all too low, they
/// are moved to the middle of their intervals.
pub fn certify(
    model: &InexactMdp,
    mut guess: Guess,
    weights: Option<&[f64]>,
    tolerance: f64,
) -> Certified {
    let (mdp, weights) = (&*model.mdp, weights.map_or(Weights::Ones, Weights::Given));
    let claim = Claim::new(model, &guess, weights);
    let (size, heaviest) = (claim.size, weights.heaviest());
    let Constraints { lower, upper, upper_at_most } = if let Weights::Ones = weights {
        // D > 0, so any u ≥ 0 covers a pair with A ≤ 0.
        claim.limits(0.0, Constraints::at_least(0.0))
    } else {
        // |D| ≤ 2 max |W|, so a small enough u covers a pair with A ≤ −gap.
        let gap = 8.0 * tolerance + CLEAR_LOSS * size;
        let limits = claim.limits(gap, Constraints::NONE);
        let holds = limits.has_failed() || 4.0 * limits.upper.abs() * heaviest <= gap;
        if holds { limits } else { claim.limits(f64::INFINITY, Constraints::NONE) }
    };

    let mut bound =
        if mdp.shape().pairs() == 0 { 0.0 } else { lower.abs().max(upper.abs()) * heaviest };
    if !(size.is_finite() && bound.is_finite() && upper <= upper_at_most) {
        return Certified { guess, bound: f64::INFINITY };
    }
    if bound > tolerance && (lower > 0.0 || upper < 0.0) {
        let middle = 0.5 * (lower + upper);
        for state in (0..mdp.states()).filter(|&state| !mdp.is_terminal(state)) {
            guess.values[state] += middle * weights.of(state);
        }
        bound = 0.5 * (upper - lower) * heaviest + f64::EPSILON * (size + 2.0 * bound);
    }
    Certified { guess, bound: bound * (1.0 + rounding(0)) }
}

/// What is to be proven.
pub struct Claim<'a> {
    model: &'a InexactMdp<'a>,
    guess: &'a Guess,
    weights: Weights<'a>,
    /// The highest value that a step can lead to.
    top: f64,
    /// The largest size of a value, and the largest error of a given reward.
    size: f64,
    reward_error: f64,
    backup_error: BackupError,
}

impl<'a> Claim<'a> {
    pub fn new(model: &'a InexactMdp, guess: &'a Guess, weights: Weights<'a>) -> Self {
        Self {
            model,
            guess,
            weights,
            top: highest_successor(&model.mdp, &guess.values),
            size: largest(&guess.values),
            reward_error: largest(&model.reward_errors),
            backup_error: BackupError::of(&model.mdp),
        }
    }

    /// A pair of `state` has A ≤ −`gap` if its plain backup is at most this. The errors are
    /// doubled, to cover the rounding here and their own part in the size of the backup.
    fn bar(&self, state: usize, gap: f64) -> f64 {
        let highest = self.guess.values[state] - gap - 2.0 * self.reward_error;
        highest - 2.0 * self.backup_error.at_most(highest, self.size)
    }

    /// Narrows `start` by the pairs of π, and by every rival that may have A > −`gap`.
    pub fn limits(&self, gap: f64, start: Constraints) -> Constraints {
        let (mdp, Guess { values, actions }) = (&*self.model.mdp, self.guess);
        let meet_state = |mut limits: Constraints, state: usize| {
            let Some(taken) = mdp.shape().chosen(state, actions[state]) else {
                return mdp.is_terminal(state).then_some(limits);
            };
            let (pairs, bar) = (mdp.shape().pairs_of(state), self.bar(state, gap));
            prefetch_policy(mdp, actions, state);
            for others in [pairs.start..taken, taken + 1..pairs.end] {
                for_each_above(mdp, others, values, self.top, bar, |pair, _| {
                    limits.meet_rival(self, state, pair);
                    bar
                });
            }
            limits.meet(self, state, taken, true);
            (!limits.has_failed()).then_some(limits)
        };
        let chunks = state_chunks(mdp).map(|mut states| states.try_fold(start, meet_state));
        chunks.try_reduce(|| start, |a, b| Some(a.and(b))).unwrap_or(Constraints::FAILED)
    }

    /// Intervals that hold A and D.
    #[inline(always)]
    fn intervals(&self, state: usize, pair: usize) -> [[f64; 2]; 2] {
        let mdp = &*self.model.mdp;
        let (advantage, drop) =
            advantage_and_drop(mdp, state, pair, &self.guess.values, self.weights);
        let error = rounding(mdp.outcomes(pair).len());
        [advantage.interval(error, self.model.reward_error(pair)), drop.interval(error, 0.0)]
    }
}

/// Whether `advantage` ≤ `upper` D for every D in `drop`, all of which are positive.
fn is_covered(advantage: f64, [least, most]: [f64; 2], upper: f64) -> bool {
    (least > 0.0) & (advantage <= upper * least) & (advantage <= upper * most)
}

/// What the pairs seen so far ask of l and u.
#[derive(Clone, Copy)]
pub struct Constraints {
    pub lower: f64,
    pub upper: f64,
    /// Pairs that raise W put a ceiling on u.
    upper_at_most: f64,
}

impl Constraints {
    const NONE: Self =
        Self { lower: f64::INFINITY, upper: f64::NEG_INFINITY, upper_at_most: f64::INFINITY };
    const FAILED: Self = Self { upper: f64::INFINITY, ..Self::NONE };

    pub fn at_least(upper: f64) -> Self {
        Self { upper, ..Self::NONE }
    }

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
        let [[low, high], drop] = claim.intervals(state, pair);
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

/// The highest value that a step can lead to. The end of an episode is one more state, worth 0.
pub fn highest_successor(mdp: &Mdp, values: &[f64]) -> f64 {
    highest(values, |value| value).max(if mdp.is_episodic() { 0.0 } else { f64::NEG_INFINITY })
}

/// Calls `visit(pair, q)` for each of `pairs` whose Q is above `bar`, and takes a new bar from it.
///
/// `top` is the [`highest_successor`]. The row of a pair is not read if r + γ `top` is at most `bar`.
#[inline(always)]
pub fn for_each_above(
    mdp: &Mdp,
    pairs: Range<usize>,
    values: &[f64],
    top: f64,
    mut bar: f64,
    mut visit: impl FnMut(usize, f64) -> f64,
) {
    let best_future = mdp.gamma() * top;
    let rewards = &mdp.mean_rewards()[pairs.clone()];
    let mut first = 0;
    // Each stretch of pairs that may pass the bar is read in one stream.
    while let Some(skipped) = rewards[first..].iter().position(|reward| reward + best_future > bar)
    {
        first += skipped;
        let length =
            rewards[first..].iter().take_while(|&reward| reward + best_future > bar).count();
        let stretch = pairs.start + first..pairs.start + first + length;
        bellman::for_each_backup(
            mdp,
            stretch,
            values,
            #[inline(always)]
            |pair, q| {
                if q > bar {
                    bar = visit(pair, q);
                }
            },
        );
        first += length;
    }
}

/// Bounds the error in the values of a given policy, which may choose at random.
///
/// Let A and D be the means under the policy of the [residuals](super::residuals) of a state's pairs.
/// If D > 0 and |A| ≤ u D in every state, then each value is within u W of V^π. This returns the
/// least such u over `states`, or ∞. Any other state that they lead to must have the value NaN.
pub fn error_per_weight(
    mdp: &Mdp,
    policy: &Policy,
    states: &[u32],
    values: &[f64],
    weights: Weights,
) -> f64 {
    let is_zero = |state: usize| {
        values[state] == 0.0 && (matches!(weights, Weights::Ones) || weights.of(state) == 0.0)
    };
    let ratio = |&state: &u32| {
        let state = state as usize;
        let pairs = policy.choices(state).map(|(action, p)| (mdp.shape().pair(state, action), p));
        // A state needs no drop if nothing is paid from there on.
        let is_idle = |o: Outcome| o.reward == 0.0 && (o.terminated || is_zero(o.next));
        if (is_zero(state) && pairs.clone().all(|(pair, _)| mdp.outcomes(pair).all(is_idle)))
            || (mdp.is_terminal(state) && values[state] == 0.0)
        {
            return 0.0;
        }
        let (mut advantage, mut drop, mut longest) = (Sum::of(0.0), Sum::of(0.0), 0);
        for (pair, chance) in pairs {
            let own = advantage_and_drop(mdp, state, pair, values, weights);
            (advantage, drop) =
                (advantage.plus(own.0.times(chance)), drop.plus(own.1.times(chance)));
            longest = mdp.outcomes(pair).len().max(longest);
        }
        let error = rounding(longest + mdp.shape().actions(state));
        let ([low, high], [least_drop, _]) =
            (advantage.interval(error, 0.0), drop.interval(error, 0.0));
        if least_drop > 0.0 && low <= high { high.max(-low) / least_drop } else { f64::INFINITY }
    };
    let most =
        states.par_iter().with_min_len(chunk_length(mdp)).map(ratio).reduce(|| 0.0, f64::max);
    most * (1.0 + rounding(0))
}
