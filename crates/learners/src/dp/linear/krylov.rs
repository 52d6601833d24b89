//! Gauss-Seidel sweeps, accelerated by BiCGSTAB (van der Vorst, 1992).
//!
//! A sweep is an affine map V ↦ G V + c whose fixed point is the solution. Plain sweeps crawl if G
//! has an eigenvalue near 1. BiCGSTAB solves (I − G) V = c, and removes a few such at little cost.

use mdp_core::bellman::expected;

use super::Chain;
use crate::dp::numbers::{NOISE, largest, largest_gap};

/// After this many complete runs, what is left of the residual is rounding.
const MOST_RUNS: usize = 4;

/// Improves `values` for up to `steps` steps. Returns whether they are within `residual`.
pub fn solve(chain: &Chain, values: &mut [f64], residual: f64, mut steps: usize) -> bool {
    let mut complete_runs = 0;
    loop {
        if !largest(values).is_finite() {
            values.fill(0.0);
        }
        let before = values.to_vec();
        sweep(chain, values, |state| chain.reward[state]);
        let change = largest_gap(values, &before);
        let goal = residual.max(NOISE * largest(values));
        if change <= goal || complete_runs == MOST_RUNS {
            return true;
        }
        if steps == 0 {
            return false;
        }
        // In units of `change`, no inner product overflows or underflows.
        let mut gap: Vec<f64> = values.iter().zip(&before).map(|(a, b)| (a - b) / change).collect();
        let mut correction = vec![0.0; values.len()];
        let complete = correct(chain, &mut correction, &mut gap, 0.5 * goal / change, &mut steps);
        complete_runs += usize::from(complete);
        for ((value, before), correction) in values.iter_mut().zip(before).zip(correction) {
            *value = before + change * correction;
        }
    }
}

/// Backs up each state in place, forwards and then backwards, so either direction of flow is quick.
fn sweep(chain: &Chain, values: &mut [f64], reward: impl Fn(usize) -> f64) {
    (0..values.len()).chain((0..values.len()).rev()).for_each(|state| {
        let (next, weight) = chain.row(state);
        values[state] = reward(state) + expected(next, weight, values);
    });
}

/// Solves (I − G) x = r from x = 0. Returns whether `r` fell to `goal`, or as far as rounding lets it.
fn correct(chain: &Chain, x: &mut [f64], r: &mut [f64], goal: f64, steps: &mut usize) -> bool {
    let apply = |input: &[f64], output: &mut [f64]| {
        output.copy_from_slice(input);
        sweep(chain, output, |_| 0.0);
        output.iter_mut().zip(input).for_each(|(output, input)| *output = input - *output);
    };
    let (shadow, mut direction) = (r.to_vec(), r.to_vec());
    let (mut v, mut t) = (vec![0.0; x.len()], vec![0.0; x.len()]);
    let mut rho = dot(&shadow, r);
    while *steps > 0 {
        *steps -= 1;
        apply(&direction, &mut v);
        let alpha = rho / dot(&shadow, &v);
        if !alpha.is_finite() {
            break;
        }
        add(x, alpha, &direction);
        add(r, -alpha, &v);
        apply(r, &mut t);
        let omega = dot(&t, r) / dot(&t, &t).max(f64::MIN_POSITIVE);
        add(x, omega, r);
        add(r, -omega, &t);
        if largest(r) <= goal.max(f64::EPSILON * largest(x)) {
            return true;
        }
        let previous = std::mem::replace(&mut rho, dot(&shadow, r));
        let beta = (rho / previous) * (alpha / omega);
        if !beta.is_normal() {
            break;
        }
        for ((direction, r), v) in direction.iter_mut().zip(&*r).zip(&v) {
            *direction = r + beta * (*direction - omega * v);
        }
    }
    false
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}
