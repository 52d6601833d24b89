//! The exact values that a learner is measured against.

use std::ops::Range;

use learners::Estimate;
use mdp_core::{ActionValues, Mdp, bellman};

/// V and Q at one fixed point, and the entries of each that count in an error.
///
/// Those are the finite entries of the states in which the learner can act within the time limit.
#[derive(Debug)]
pub struct Exact {
    pub v: Vec<f64>,
    pub q: ActionValues,
    states: Vec<Range<usize>>,
    pairs: Vec<Range<usize>>,
    /// Whether some entry was left out for being infinite.
    pub has_infinities: bool,
}

/// How far one table is from another. Both are infinite if an entry is not finite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Distance {
    pub rms: f64,
    pub max: f64,
}

impl Exact {
    /// `steps_to_act` is as [`Mdp::steps_to_act`] gives it.
    pub fn new(mdp: &Mdp, v: Vec<f64>, steps_to_act: &[Option<u32>], time_limit: u32) -> Self {
        let q = bellman::action_values(mdp, &v);
        let states =
            || (0..mdp.states()).filter(|&s| steps_to_act[s].is_some_and(|t| t < time_limit));
        let pairs = || states().flat_map(|state| mdp.shape().pairs_of(state));
        Self {
            states: stretches(states().filter(|&state| v[state].is_finite())),
            pairs: stretches(pairs().filter(|&pair| q.entries()[pair].is_finite())),
            has_infinities: pairs().any(|pair| !q.entries()[pair].is_finite()),
            v,
            q,
        }
    }

    pub fn distance(&self, estimate: &Estimate) -> Distance {
        match estimate {
            Estimate::States(v) => distance(v, &self.v, &self.states),
            Estimate::Actions(q) => distance(q.entries(), self.q.entries(), &self.pairs),
        }
    }

    /// The RMS error of a V that is all zeros.
    pub fn size_of_v(&self) -> f64 {
        distance(&vec![0.0; self.v.len()], &self.v, &self.states).rms
    }

    /// The RMS error of a Q that is all zeros.
    pub fn size_of_q(&self) -> f64 {
        distance(&vec![0.0; self.q.entries().len()], self.q.entries(), &self.pairs).rms
    }
}

/// Joins rising indices into ranges.
fn stretches(indices: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for index in indices {
        match ranges.last_mut() {
            Some(last) if last.end == index => last.end += 1,
            _ => ranges.push(index..index + 1),
        }
    }
    ranges
}

fn distance(learned: &[f64], exact: &[f64], counted: &[Range<usize>]) -> Distance {
    let errors = || {
        let pairs = counted
            .iter()
            .flat_map(|range| learned[range.clone()].iter().zip(&exact[range.clone()]));
        pairs.map(|(learned, exact)| (learned - exact).abs())
    };
    let max = errors().fold(0.0, |max, error| if error > max { error } else { max });
    // In units of the largest error, no square overflows.
    let per_unit = 1.0 / max.max(f64::MIN_POSITIVE);
    let squares: f64 = errors().map(|error| (error * per_unit) * (error * per_unit)).sum();
    let count: usize = counted.iter().map(Range::len).sum();
    match (squares / count as f64).sqrt() * max.max(f64::MIN_POSITIVE) {
        rms if rms.is_finite() => Distance { rms, max },
        _ => Distance { rms: f64::INFINITY, max: f64::INFINITY },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_counted_entries_matter_and_nan_is_a_failure() {
        let (counted, exact) = ([0..1, 2..3], [0.0; 3]);
        let far = distance(&[1e200, f64::NAN, -7e200], &exact, &counted);
        assert!((far.rms / 5e200 - 1.0).abs() < 1e-15 && far.max == 7e200);
        assert_eq!(distance(&exact, &exact, &counted), Distance { rms: 0.0, max: 0.0 });
        assert_eq!(distance(&[0.0, 0.0, f64::NAN], &exact, &counted).max, f64::INFINITY);
    }
}
