//! The bounds on the gains and the relative values of one policy.
//!
//! They solve Poisson's equations, whose residuals are d and e:
//!
//! ```text
//! d = P g − g            = 0
//! e = r − g + P h − h    = 0
//! ```
//!
//! Each recurrent class has one reference state, and τ is at least the expected number of steps
//! from any state to a reference, or to the end. Summing the residuals along that way gives
//!
//! ```text
//! error of g  ≤  max |e| in the classes + τ max |d|
//! error of h  ≤  τ (max |e| + error of g)          if h is taken as right in the references
//! ```
//!
//! A transition of probability 10⁻⁹ can make τ 10⁹, so g and h are kept in twice the usual precision.
//! The residuals are worked out in that too, unless the usual one is enough.

use mdp_core::graph::RecurrentClasses;
use mdp_core::{Mdp, Outcome, bellman};
use rayon::prelude::*;

use crate::dp::proof::arithmetic::{Double, chunk_length, largest, largest_of, rounding};
use crate::dp::proof::models::InexactMdp;
use crate::dp::proof::residuals::{Advantage, Sum, drift, expectation, value_after};
use crate::prefetch::prefetch_policy;

/// Poisson's equations for one policy.
pub struct Poisson<'a> {
    model: &'a InexactMdp<'a>,
    actions: &'a [u32],
    /// `None` if there is one reference, and no search has been made for its class.
    classes: Option<&'a RecurrentClasses>,
    /// By class.
    references: Vec<usize>,
    /// Whether every state leads to the one class for certain.
    is_unichain: bool,
    /// τ
    max_steps: f64,
}

/// What each step pays.
#[derive(Clone, Copy)]
pub enum Paid<'a> {
    Rewards,
    One,
    /// The relative value of the state that it starts from.
    Values(&'a LongRun),
}

/// By state: a residual, and a bound on its exact size.
type Residuals = (Vec<f64>, Vec<f64>);

impl<'a> Poisson<'a> {
    /// For a model that never ends. If τ turns out finite, the policy has only the class of `reference`.
    pub fn with_reference(model: &'a InexactMdp, actions: &'a [u32], reference: usize) -> Self {
        assert!(!can_end(&model.mdp), "an ending has a gain of its own");
        let (references, max_steps) = (vec![reference], f64::INFINITY);
        Self { model, actions, classes: None, references, is_unichain: true, max_steps }
    }

    /// The reference of each of the policy's `classes` is its state with the highest `weight`.
    pub fn with_classes(
        model: &'a InexactMdp,
        actions: &'a [u32],
        classes: &'a RecurrentClasses,
        weight: &[f64],
    ) -> Self {
        let (mdp, references) = (&*model.mdp, classes.heaviest(weight));
        let goes_on = |state| {
            mdp.shape().chosen(state, actions[state]).is_some_and(|pair| !mdp.can_terminate(pair))
        };
        let is_unichain = references.len() == 1 && (0..mdp.states()).all(goes_on);
        let (classes, max_steps) = (Some(classes), f64::INFINITY);
        Self { model, actions, classes, references, is_unichain, max_steps }
    }

    pub fn is_unichain(&self) -> bool {
        self.is_unichain
    }

    /// τ, which is infinite until it has been proven.
    pub fn max_steps(&self) -> f64 {
        self.max_steps
    }

    /// The reference whose gain `state` is sure to have.
    pub fn reference(&self, state: usize) -> Option<usize> {
        let class = if self.is_unichain { Some(0) } else { self.classes?.class(state) };
        class.map(|class| self.references[class])
    }

    /// Whether the rewards of `state` may count in a gain.
    pub fn may_recur(&self, state: usize) -> bool {
        self.classes.is_none_or(|classes| classes.contains(state))
    }

    /// Proves τ from a guess T at the `steps` to a reference, or else gives the residuals of T.
    ///
    /// If T − P T is at least ½ in every state, the expected steps are at most 2 T.
    pub fn prove_steps(&mut self, steps: &Bounded) -> Result<(), Vec<f64>> {
        // These are Poisson's equations too, if a reference is worth 0 and is charged its time to return.
        let is_reference = |state| self.reference(state) == Some(state);
        let part = |of_references| {
            let kept = |(state, &steps)| {
                if is_reference(state) == of_references { steps } else { Double::default() }
            };
            Bounded { numbers: steps.numbers.iter().enumerate().map(kept).collect(), ..*steps }
        };
        let counting = LongRun { gains: part(true), values: part(false) };
        let (residuals, sizes) = self.value_residuals(Paid::One, &counting, 0.01);
        if largest(&sizes) <= 0.5 {
            self.max_steps = 2.0 * largest(&steps.rounded().0) * (1.0 + rounding(0));
            Ok(())
        } else {
            Err(residuals)
        }
    }

    /// Gives `guess` its bounds, and returns e, to within `accuracy` if it can.
    pub fn certify(&self, paid: Paid, guess: &mut LongRun, accuracy: f64) -> Vec<f64> {
        let (e, most_e) = self.value_residuals(paid, guess, accuracy);
        let (states, gains) = (0..e.len(), &guess.gains.numbers);
        let has_gain_of_class = |s| self.reference(s).is_none_or(|own| gains[s] == gains[own]);
        if states.clone().all(has_gain_of_class) && self.max_steps.is_finite() {
            let recurring = states.filter(|&state| self.may_recur(state));
            let in_classes = largest_of(recurring.map(|state| most_e[state]));
            let most_d = largest(&self.gain_residuals(guess).1);
            guess.gains.error = (in_classes + self.max_steps * most_d).min(f64::INFINITY);
            guess.values.error =
                (self.max_steps * (largest(&most_e) + guess.gains.error)).min(f64::INFINITY);
        }
        e
    }

    /// e = r − g + P h − h, to within `accuracy` if it can.
    pub fn value_residuals(
        &self,
        paid: Paid,
        LongRun { gains, values }: &LongRun,
        accuracy: f64,
    ) -> Residuals {
        let reward = |state: usize, own: f64| match paid {
            Paid::Rewards => Double::of(own),
            Paid::One => Double::of(1.0),
            Paid::Values(earlier) => earlier.values.numbers[state],
        };
        let (mdp, rounded) = (&*self.model.mdp, values.rounded().0);
        let storing_error = 2.0 * f64::EPSILON * largest(&rounded);
        let (e, most_e) = self.by_state(|state, pair| {
            let paid = match paid {
                Paid::Rewards => Sum::reward_of(mdp, pair),
                _ => Sum::of(reward(state, 0.0).rounded()),
            };
            let rise = drift(mdp, state, pair, bellman::exit_chance(mdp, pair), &rounded);
            let relative_error =
                rounding(mdp.outcomes(pair).len()) + 2.0 * self.model.probability_error;
            let sum = paid.plus(Sum::of(-gains.numbers[state].rounded())).plus(rise);
            let [low, high] = sum.interval(relative_error, storing_error);
            (0.5 * (low + high), high.max(-low))
        });
        if e.iter().zip(&most_e).all(|(e, most)| most - e.abs() <= accuracy) {
            return (e, most_e);
        }
        self.precisely(|state, outcome| {
            let (reward, gain) = (reward(state, outcome.reward), gains.numbers[state]);
            let (rise, size) = values.rise(state, outcome);
            (reward.minus(gain).plus(rise), size + reward.high.abs() + gain.high.abs())
        })
    }

    /// d = P g − g, which is left out where all the gains are the same and nothing ends.
    pub fn gain_residuals(&self, LongRun { gains, .. }: &LongRun) -> Residuals {
        let is_common = gains.numbers.iter().all(|&gain| gain == gains.numbers[0]);
        match is_common && !self.model.mdp.is_episodic() {
            true => Residuals::default(),
            false => self.precisely(|state, outcome| gains.rise(state, outcome)),
        }
    }

    /// The mean of `term` over the outcomes of each state's action.
    fn precisely(&self, term: impl Fn(usize, Outcome) -> (Double, f64) + Sync) -> Residuals {
        self.by_state(|state, pair| {
            let Advantage { value, error } =
                expectation(self.model, pair, |outcome| term(state, outcome));
            (value, value.abs() + error)
        })
    }

    /// The `residual` of each state and its pair. That of a terminal state is 0.
    fn by_state(&self, residual: impl Fn(usize, usize) -> (f64, f64) + Sync) -> Residuals {
        let mdp = &*self.model.mdp;
        let states = self.actions.par_iter().enumerate().with_min_len(chunk_length(mdp));
        let residuals = states.map(|(state, &action)| {
            prefetch_policy(mdp, self.actions, state);
            mdp.shape().chosen(state, action).map_or((0.0, 0.0), |pair| residual(state, pair))
        });
        residuals.unzip()
    }
}

/// A number for each state, and a bound on the error of each.
#[derive(Debug, Clone)]
pub struct Bounded {
    pub(super) numbers: Vec<Double>,
    pub(super) error: f64,
}

/// What a policy earns.
#[derive(Debug, Clone)]
pub struct LongRun {
    pub gains: Bounded,
    /// The relative values.
    pub values: Bounded,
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

/// Whether some episode of `mdp` can end.
pub fn can_end(mdp: &Mdp) -> bool {
    mdp.is_episodic() || (0..mdp.states()).any(|state| mdp.is_terminal(state))
}
