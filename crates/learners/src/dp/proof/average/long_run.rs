//! The gains and the relative values of a policy, in twice the usual precision.

use mdp_core::Outcome;

use crate::dp::proof::arithmetic::{Double, largest, rounding};
use crate::dp::proof::residuals::value_after;

/// A number for each state, and a bound on the error of each.
#[derive(Debug, Clone)]
pub struct Bounded {
    pub(super) numbers: Vec<Double>,
    pub(super) error: f64,
}

/// What a policy earns.
#[derive(Debug, Clone)]
pub struct LongRun {
    pub(super) gains: Bounded,
    pub(super) values: Bounded,
}

impl Bounded {
    /// Numbers of which nothing is proven.
    pub fn guess(numbers: impl Iterator<Item = f64>) -> Self {
        Self { numbers: numbers.map(Double::of).collect(), error: f64::INFINITY }
    }

    pub fn error(&self) -> f64 {
        self.error
    }

    /// The numbers in the usual precision, and a bound on their error.
    pub fn rounded(&self) -> (Vec<f64>, f64) {
        let numbers: Vec<f64> = self.numbers.iter().map(|number| number.rounded()).collect();
        let error = (self.error + f64::EPSILON * largest(&numbers)).next_up();
        (numbers, error)
    }

    /// The number after `outcome` less that of `state`, and the size that its rounding error is
    /// relative to. At the end of an episode the number is 0.
    pub fn rise(&self, state: usize, outcome: Outcome) -> (Double, f64) {
        let own = self.numbers[state];
        match value_after(outcome, &self.numbers) {
            next if next == own => (Double::of(0.0), 0.0),
            next => (next.minus(own), next.high.abs() + own.high.abs()),
        }
    }

    /// Adds a correction to each number, which ends the bound.
    pub fn add(&mut self, correction: impl Fn(usize) -> f64) {
        for (state, number) in self.numbers.iter_mut().enumerate() {
            *number = number.minus(Double::of(-correction(state)));
        }
        self.error = f64::INFINITY;
    }
}

impl LongRun {
    pub fn guess(gains: Bounded, values: Bounded) -> Self {
        Self { gains, values }
    }

    pub fn gains(&self) -> &Bounded {
        &self.gains
    }

    /// The relative values.
    pub fn values(&self) -> &Bounded {
        &self.values
    }

    /// Adds a correction to each gain and to each relative value.
    pub fn add(&mut self, gain: impl Fn(usize) -> f64, value: impl Fn(usize) -> f64) {
        self.gains.add(gain);
        self.values.add(value);
    }

    /// Takes its long-run mean from each relative value. An error in those is also one in their mean.
    ///
    /// `means` is what the policy earns if each state pays its relative value.
    pub fn centre(&mut self, means: &Self) {
        let Bounded { numbers, error } = &mut self.values;
        numbers
            .iter_mut()
            .zip(&means.gains.numbers)
            .for_each(|(value, &mean)| *value = value.minus(mean));
        *error = (2.0 * *error + means.gains.error) * (1.0 + rounding(0));
    }
}
