//! The Bellman equations, as operators on V and on Q.
//!
//! ```text
//!              Q(s,a) = Σ p [r + γ (1 − d) V(s′)]
//! expectation  V(s)   = Σ π(a|s) Q(s,a)
//! optimality   V(s)   = max_a Q(s,a)
//! ```
//!
//! V^π and Q^π are fixed points of the expectation operators, and V\* and Q\* of the optimality ones.

use std::ops::Range;

use fearless_simd::{Level, SimdBase, f64x8};

use crate::mdp::OutcomeRows;
use crate::{ActionValues, Mdp, Policy};

/// r + γ V′, the right-hand side of every Bellman equation. V′ is 0 after termination.
///
/// Dynamic programming takes its expectation, TD samples it, and replay resamples it.
pub fn target(reward: f64, gamma: f64, next_value: f64) -> f64 {
    reward + gamma * next_value
}

/// Σ p [r + γ (1 − d) V(s′)] over the outcomes of one pair.
#[inline(always)]
pub fn backup(mdp: &Mdp, pair: usize, values: &[f64]) -> f64 {
    target(mdp.mean_reward(pair), mdp.gamma(), expected_next(mdp, pair, values))
}

/// Σ p (1 − d) V(s′) over the outcomes of one pair.
#[inline(always)]
pub fn expected_next(mdp: &Mdp, pair: usize, values: &[f64]) -> f64 {
    let (next, probability) = mdp.continuing(pair);
    expected_in(mdp, next, probability, values)
}

/// Calls `visit` with each of `pairs` and its [`backup`]. One loop over them all is the faster.
#[inline(always)]
pub fn for_each_backup(
    mdp: &Mdp,
    pairs: Range<usize>,
    values: &[f64],
    mut visit: impl FnMut(usize, f64),
) {
    let (rows, gamma) = (&mdp.rows, mdp.gamma());
    let (next, probability) = (&rows.next[..], &rows.probability[..rows.next.len()]);
    let (begin, end) = (&rows.begin[pairs.clone()], &rows.continuing_end[pairs.clone()]);
    for (index, &reward) in rows.mean_reward[pairs.clone()].iter().enumerate() {
        let span = begin[index] as usize..end[index] as usize;
        let expected = expected_in(mdp, &next[span.clone()], &probability[span], values);
        visit(pairs.start + index, target(reward, gamma, expected));
    }
}

/// [`expected`], for a row of `mdp`.
#[inline(always)]
fn expected_in(mdp: &Mdp, next: &[u32], probability: &[f64], values: &[f64]) -> f64 {
    let term = |i: usize| probability[i] * values[next[i] as usize];
    match next.len() {
        1 => term(0),
        2 => term(0) + term(1),
        3 => term(0) + term(1) + term(2),
        4 => term(0) + term(1) + term(2) + term(3),
        ..OutcomeRows::LONG => expected(next, probability, values),
        _ => expected_in_long(mdp, next, probability, values),
    }
}

#[inline(never)]
fn expected_in_long(mdp: &Mdp, next: &[u32], probability: &[f64], values: &[f64]) -> f64 {
    match consecutive(mdp, next) {
        Some(states) => dot(probability, &values[states]),
        None => expected(next, probability, values),
    }
}

/// The `next` states of a long row of `mdp`, if they are consecutive, as in dense and banded models.
/// They then need not be read.
#[inline(always)]
pub fn consecutive(mdp: &Mdp, next: &[u32]) -> Option<Range<usize>> {
    let states = *next.first()? as usize..*next.last()? as usize + 1;
    let ascends = mdp.rows.long_rows_ascend && next.len() >= OutcomeRows::LONG;
    (ascends && states.len() == next.len()).then_some(states)
}

/// Σ p V(s′), over next states and their probabilities.
#[inline(always)]
pub fn expected(next: &[u32], probability: &[f64], values: &[f64]) -> f64 {
    sum_over(next, probability, 0.0, |next, p| p * values[next as usize], |a, b| a + b)
}

/// The sum of `term(s′, p)` over a row, in an order that depends only on its length.
#[inline(always)]
pub fn sum_over<T: Copy>(
    next: &[u32],
    probability: &[f64],
    zero: T,
    term: impl Fn(u32, f64) -> T,
    add: impl Fn(T, T) -> T,
) -> T {
    let (mut sum, mut done) = (zero, 0);
    if next.len() >= 8 {
        // Four sums, so that an addition need not wait for the one before it.
        let mut sums = [zero; 4];
        for (next, p) in next.as_chunks::<4>().0.iter().zip(probability.as_chunks::<4>().0) {
            sums = std::array::from_fn(|i| add(sums[i], term(next[i], p[i])));
        }
        (sum, done) = (add(add(sums[0], sums[1]), add(sums[2], sums[3])), next.len() / 4 * 4);
    }
    let rest = next[done..].iter().zip(&probability[done..]);
    rest.fold(sum, |sum, (&next, &p)| add(sum, term(next, p)))
}

/// 1 − γ Σ p (1 − d): the chance that a step is the last, if discounting is read as a chance of
/// 1 − γ that the episode ends at each step.
///
/// It is summed from the terminating outcomes, so a rare exit keeps all its digits.
#[inline]
pub fn exit_chance(mdp: &Mdp, pair: usize) -> f64 {
    let exits = mdp.rows.continuing_end[pair] as usize..mdp.rows.begin[pair + 1] as usize;
    (1.0 - mdp.gamma()) + mdp.gamma() * mdp.rows.probability[exits].iter().sum::<f64>()
}

/// The first best action of `state` and its backup. A terminal state gives (0, 0).
pub fn best(mdp: &Mdp, state: usize, values: &[f64]) -> (usize, f64) {
    let (pairs, mut best) = (mdp.shape().pairs_of(state), (0, 0.0));
    for_each_backup(mdp, pairs.clone(), values, |pair, q| {
        if pair == pairs.start || q > best.1 {
            best = (pair - pairs.start, q);
        }
    });
    best
}

/// T ln Σ exp(Q(s,a) / T), which tends to max Q(s,·) as the `temperature` T falls to 0.
///
/// ```
/// assert_eq!(mdp_core::bellman::soft_max(&[3.0, 3.0], 2.0), 3.0 + 2.0 * 2f64.ln());
/// ```
pub fn soft_max(q: &[f64], temperature: f64) -> f64 {
    // Measuring from the best value keeps the exponential from overflowing.
    let best = q.iter().copied().reduce(f64::max).unwrap_or(0.0);
    let sum: f64 = q.iter().map(|value| libm::exp((value - best) / temperature)).sum();
    if q.is_empty() { 0.0 } else { best + temperature * libm::log(sum) }
}

/// Q from V, by one step of look-ahead.
pub fn action_values(mdp: &Mdp, values: &[f64]) -> ActionValues {
    let mut entries = Vec::with_capacity(mdp.shape().pairs());
    for_each_backup(mdp, 0..mdp.shape().pairs(), values, |_, q| entries.push(q));
    ActionValues::from_entries(mdp.shape(), entries)
}

/// Σ π(a|s) Q(s,a) in one state.
#[inline]
fn mean_under(policy: &Policy, state: usize, q: impl Fn(usize) -> f64) -> f64 {
    policy.choices(state).fold(0.0, |sum, (action, p)| sum + p * q(action))
}

/// (T^π V)(s) = Σ π(a|s) Σ p [r + γ (1 − d) V(s′)]
pub fn expectation_v(mdp: &Mdp, policy: &Policy, values: &[f64]) -> Vec<f64> {
    let q = |state, action| backup(mdp, mdp.shape().pair(state, action), values);
    (0..mdp.states()).map(|state| mean_under(policy, state, |action| q(state, action))).collect()
}

/// (T\* V)(s) = max_a Σ p [r + γ (1 − d) V(s′)]
pub fn optimality_v(mdp: &Mdp, values: &[f64]) -> Vec<f64> {
    (0..mdp.states()).map(|state| best(mdp, state, values).1).collect()
}

/// (T^π Q)(s,a) = Σ p [r + γ (1 − d) Σ π(a′|s′) Q(s′,a′)]
pub fn expectation_q(mdp: &Mdp, policy: &Policy, q: &ActionValues) -> ActionValues {
    let value = |state| mean_under(policy, state, |action| q[(state, action)]);
    action_values(mdp, &(0..mdp.states()).map(value).collect::<Vec<_>>())
}

/// (T\* Q)(s,a) = Σ p [r + γ (1 − d) max_a′ Q(s′,a′)]
pub fn optimality_q(mdp: &Mdp, q: &ActionValues) -> ActionValues {
    action_values(mdp, &q.state_values())
}

/// Σ a b, over slices of one length, in an order that depends only on that length.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    /// From this length, it pays to look up the processor's widest vectors.
    const LONG: usize = 128;
    if a.len() < LONG { dot_in_eights(a, b) } else { long_dot(a, b) }
}

/// The same operations in wider registers, and so the same bits.
#[inline(never)]
fn long_dot(a: &[f64], b: &[f64]) -> f64 {
    fearless_simd::dispatch!(Level::new(), simd => {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
        let mut sums = f64x8::splat(simd, 0.0);
        for (a, b) in a.iter().zip(b) {
            sums += f64x8::from_slice(simd, a) * f64x8::from_slice(simd, b);
        }
        total(sums.into(), a_rest, b_rest)
    })
}

#[inline(always)]
fn dot_in_eights(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|i| sums[i] + a[i] * b[i]);
    }
    total(sums, a_rest, b_rest)
}

#[inline(always)]
fn total(sums: [f64; 8], a_rest: &[f64], b_rest: &[f64]) -> f64 {
    let half = |i: usize| (sums[i] + sums[i + 2]) + (sums[i + 4] + sums[i + 6]);
    a_rest.iter().zip(b_rest).fold(0.0, |sum, (a, b)| sum + a * b) + (half(0) + half(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_form_gives_the_same_bits() {
        let a: Vec<f64> = (1..1004).map(|i| 1.0 / f64::from(i)).collect();
        let b: Vec<f64> = (1..1004).map(|i| f64::from(i * 37 % 101) - 50.1).collect();
        assert_eq!(long_dot(&a, &b), dot_in_eights(&a, &b));
        assert_eq!(dot(&[0.5; 1003], &[4.0; 1003]), 2006.0);
    }
}
