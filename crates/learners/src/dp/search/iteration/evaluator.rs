//! The evaluation step of policy iteration.

use mdp_core::Mdp;

use crate::dp::linear::{self, FEW_STATES, Solved, Sweeps};
use crate::dp::options::Progress;
use crate::dp::proof::{Guess, NOISE};

/// Rough evaluations cannot show that the rounds are going in circles.
const MAX_ROUGH_ROUNDS: usize = 60;

/// How an evaluation has gone.
#[derive(Clone, Copy, PartialEq)]
pub enum Evaluation {
    /// No residual is larger than this. It is 0 if only rounding is left, and ∞ if it is not known.
    Within(f64),
    /// More rounds would gain nothing.
    Stuck,
}

pub trait Evaluator {
    /// V ← V^π, aiming for residuals within `goal`. So many states have just `switched` action.
    fn evaluate(&mut self, guess: &mut Guess, goal: f64, switched: usize) -> Evaluation;
    /// What each step is charged, which is 0 but for the average reward.
    fn gain(&self) -> f64;
    /// Whether sweeps have been given up.
    fn mixes_slowly(&self) -> bool;
}

/// The evaluator for a discounted or a total reward.
pub struct ValueEvaluator<'a> {
    mdp: &'a Mdp,
    progress: &'a Progress,
    /// Until they turn out slow.
    sweeps: Option<Sweeps<'a>>,
    rounds: usize,
    /// By state: the highest value that an exact evaluation has given it, since the last rough one.
    record: Vec<f64>,
}

impl<'a> ValueEvaluator<'a> {
    pub fn new(mdp: &'a Mdp, progress: &'a Progress) -> Self {
        let sweeps = (mdp.states() > FEW_STATES).then(|| Sweeps::for_values(mdp));
        Self { sweeps, ..Self::by_components(mdp, progress) }
    }

    /// One that begins with its last resort.
    pub fn by_components(mdp: &'a Mdp, progress: &'a Progress) -> Self {
        Self { mdp, progress, sweeps: None, rounds: 0, record: Vec::new() }
    }

    /// Returns whether sweeps reach the `goal`.
    pub fn sweep(&mut self, guess: &mut Guess, goal: f64) -> bool {
        let Some(sweeps) = &mut self.sweeps else { return false };
        sweeps.policy.follow(&guess.actions);
        sweeps.solve(&mut guess.values, goal, self.progress)
    }

    /// Whether some state is worth more than ever. If none is, the last switches were rounding.
    fn sets_a_record(&mut self, values: &[f64]) -> bool {
        self.record.resize(values.len(), f64::NEG_INFINITY);
        let mut any = false;
        for (record, &value) in self.record.iter_mut().zip(values) {
            if value - NOISE * value.abs() > *record {
                (*record, any) = (value, true);
            }
        }
        any
    }
}

impl Evaluator for ValueEvaluator<'_> {
    fn evaluate(&mut self, guess: &mut Guess, mut goal: f64, _: usize) -> Evaluation {
        self.rounds += 1;
        if self.rounds > MAX_ROUGH_ROUNDS {
            (self.sweeps, goal) = (None, 0.0);
        }
        if self.sweep(guess, goal) {
            return Evaluation::Within(goal);
        }
        // With no discount, only its components can show that a policy never finishes.
        self.sweeps.take_if(|sweeps| sweeps.are_slow() || self.mdp.gamma() == 1.0);
        if self.sweeps.is_some() {
            return Evaluation::Within(f64::INFINITY);
        }
        match linear::evaluate(self.mdp, guess, goal, self.progress) {
            solved if solved != Solved::Exactly && goal > 0.0 => {
                // Rough values may lead to a worse policy, which is then no sign of being stuck.
                self.record.clear();
                Evaluation::Within(goal)
            }
            _ if self.sets_a_record(&guess.values) => Evaluation::Within(0.0),
            _ => Evaluation::Stuck,
        }
    }

    fn gain(&self) -> f64 {
        0.0
    }

    fn mixes_slowly(&self) -> bool {
        self.rounds > 1 && self.sweeps.is_none()
    }
}
