//! The gains and relative values of a policy in twice the usual precision, and their residuals.

use mdp_core::Outcome;
use rayon::prelude::*;

use crate::dp::double::Double;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::{chunk_length, largest, rounding};
use crate::dp::precise::{Advantage, expectation};

/// A number for each state, and a bound on the error of each.
#[derive(Debug, Clone)]
pub struct Bounded {
    pub numbers: Vec<Double>,
    pub error: f64,
}

/// What a policy earns.
#[derive(Debug, Clone)]
pub struct LongRun {
    pub gains: Bounded,
    /// The relative values.
    pub values: Bounded,
    /// The states whose rewards may count in a gain.
    pub in_classes: Vec<usize>,
    /// Whether every state leads to the one recurrent class for certain.
    pub is_unichain: bool,
}

impl Bounded {
    pub fn guess(numbers: &[f64]) -> Self {
        Self { numbers: numbers.iter().copied().map(Double::of).collect(), error: f64::INFINITY }
    }

    /// The numbers in the usual precision, and a bound on their error.
    pub fn rounded(&self) -> (Vec<f64>, f64) {
        let numbers: Vec<f64> = self.numbers.iter().map(|number| number.rounded()).collect();
        let error = (self.error + f64::EPSILON * largest(&numbers)).next_up();
        (numbers, error)
    }

    /// The number after `outcome` less that of `state`, and the size that its rounding error is
    /// relative to. At the end of an episode the number is 0.
    #[inline]
    pub fn rise(&self, state: usize, outcome: Outcome) -> (Double, f64) {
        let own = self.numbers[state];
        match if outcome.terminated { Double::of(0.0) } else { self.numbers[outcome.next] } {
            next if next == own => (Double::of(0.0), 0.0),
            next => (next.minus(own), next.high.abs() + own.high.abs()),
        }
    }

    /// Takes its long-run `mean` from each relative value. An error in those is also one in their mean.
    pub fn centre(&mut self, mean: impl Fn(usize) -> Double, error_of_mean: f64) {
        for (state, number) in self.numbers.iter_mut().enumerate() {
            *number = number.minus(mean(state));
        }
        self.error = (2.0 * self.error + error_of_mean) * (1.0 + rounding(0));
    }

    pub fn add(&mut self, correction: impl Fn(usize) -> f64) {
        for (state, number) in self.numbers.iter_mut().enumerate() {
            *number = number.minus(Double::of(-correction(state)));
        }
    }
}

/// By state: a residual, and a bound on its exact size.
pub type Residuals = (Vec<f64>, Vec<f64>);

#[derive(Clone, Copy)]
pub struct PolicyEquations<'a> {
    pub model: &'a InexactMdp<'a>,
    pub actions: &'a [u32],
}

impl PolicyEquations<'_> {
    /// Gives τ from a guess T at the `steps` to a reference, or else the residuals of T.
    ///
    /// If T − P T is at least ½ in every state, the expected steps are at most 2 T.
    pub fn prove_steps(
        self,
        steps: &Bounded,
        is_reference: impl Fn(usize) -> bool + Sync,
    ) -> Result<f64, Vec<f64>> {
        let (residuals, sizes) = self.residuals(|state, outcome| {
            let terminated = outcome.terminated || is_reference(outcome.next);
            let (rise, size) = steps.rise(state, Outcome { terminated, ..outcome });
            (rise.plus(Double::of(1.0)), size + 1.0)
        });
        let most = 2.0 * largest(&steps.rounded().0) * (1.0 + rounding(0));
        if largest(&sizes) <= 0.5 { Ok(most) } else { Err(residuals) }
    }

    /// e = r − g + P h − h
    pub fn value_residuals(
        self,
        reward: &(impl Fn(usize, Outcome) -> Double + Sync),
        LongRun { gains, values, .. }: &LongRun,
    ) -> Residuals {
        self.residuals(|state, outcome| {
            let (reward, gain) = (reward(state, outcome), gains.numbers[state]);
            let (rise, size) = values.rise(state, outcome);
            (reward.minus(gain).plus(rise), size + reward.high.abs() + gain.high.abs())
        })
    }

    /// d = P g − g, which is left out where all the gains are the same and nothing ends.
    pub fn gain_residuals(self, LongRun { gains, .. }: &LongRun) -> Residuals {
        let is_common = gains.numbers.iter().all(|&gain| gain == gains.numbers[0]);
        match is_common && !self.model.mdp.is_episodic() {
            true => Residuals::default(),
            false => self.residuals(|state, outcome| gains.rise(state, outcome)),
        }
    }

    /// The mean of `term` over the outcomes of each state's action.
    fn residuals(self, term: impl Fn(usize, Outcome) -> (Double, f64) + Sync) -> Residuals {
        let (model, mdp) = (self.model, &*self.model.mdp);
        let states = self.actions.par_iter().enumerate().with_min_len(chunk_length(mdp));
        let residuals = states.map(|(state, &action)| {
            let pair = mdp.shape().pairs_of(state).nth(action as usize);
            let mean = pair.map(|pair| expectation(model, pair, |outcome| term(state, outcome)));
            mean.map_or((0.0, 0.0), |Advantage { value, error }| (value, value.abs() + error))
        });
        residuals.unzip()
    }
}
