//! Evaluating a policy for its gain: finding h under which r + P h − h is the same in every state.
//!
//! [`Sweeps`] do that if the chain soon forgets where it began. Otherwise
//! the correction to h is solved for with a small chance of stopping at each step, which keeps the equations
//! regular even if the chain is periodic or has several recurrent classes.

use std::cell::OnceCell;
use std::cmp::Ordering;

use mdp_core::graph::{Graph, NONE};
use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::linear::{self, Equation, FEW_STATES, Sweeps, equations_of};
use crate::dp::options::Progress;
use crate::dp::proof::{Bounded, Extremes, Guess, NOISE, chunk_length, largest, rounding};
use crate::dp::search::iteration::{Evaluation, Evaluator};
use crate::prefetch::prefetch_policy;

/// That chance of stopping. At first it loses 9 digits, and is exact for chains that mix within 10⁹ steps.
const FIRST_EXIT_CHANCE: f64 = 1e-9;
const MIN_EXIT_CHANCE: f64 = 1e-19;
/// The same for the first correction while the policy is changing a lot.
const ROUGH_EXIT_CHANCE: f64 = 0.02;
/// Rough evaluations can lead round in circles, so each correction after this many is four times as close.
const ROUGH_CORRECTIONS: usize = 16;
/// Relative values that spread this much wider than the rewards point to several recurrent classes.
const SPLIT: f64 = 1e7;
const MAX_STEERS: usize = 4;
/// The most rounds in all, which only a search that is going in circles could need.
const MAX_ROUNDS: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum Connectivity {
    /// Every state can reach every other, so all have the same best gain.
    Communicating,
    Unknown,
}

pub struct GainEvaluator<'a> {
    mdp: &'a Mdp,
    connectivity: Connectivity,
    progress: &'a Progress,
    /// Until they turn out slow.
    sweeps: Option<Sweeps<'a>>,
    graph: OnceCell<Graph<'a>>,
    exit_chance: f64,
    gain: f64,
    rounds: usize,
    corrections: usize,
    steers: usize,
}

impl<'a> GainEvaluator<'a> {
    pub fn new(mdp: &'a Mdp, connectivity: Connectivity, progress: &'a Progress) -> Self {
        Self {
            mdp,
            connectivity,
            progress,
            sweeps: (mdp.states() > FEW_STATES).then(|| Sweeps::for_gain(mdp)),
            graph: OnceCell::new(),
            exit_chance: FIRST_EXIT_CHANCE,
            gain: 0.0,
            rounds: 0,
            corrections: 0,
            steers: 0,
        }
    }

    /// Adds to h what evens out its `changes`, to within `goal`, if each step may stop with this `exit_chance`.
    fn correct(&mut self, guess: &mut Guess, changes: &[f64], goal: f64, exit_chance: f64) {
        let (gain, equation) = (median(changes), equations_of(self.mdp, &guess.actions));
        let stopping =
            |s: usize| Equation { reward: changes[s] - gain, exit_chance, ..equation(s) };
        let mut corrections = vec![0.0; changes.len()];
        linear::solve(stopping, &mut corrections, 0.5 * goal, self.progress);
        self.progress.record(changes.len(), goal);
        let shared = median(&corrections);
        self.gain = gain + exit_chance * shared;
        guess.values.iter_mut().zip(corrections).for_each(|(value, by)| *value += by - shared);
    }

    /// Makes all states head for those with the highest h, which is in `span`. Returns whether they can.
    fn steer(&mut self, guess: &mut Guess, span: Extremes) -> bool {
        let graph = self.graph.get_or_init(|| Graph::new(self.mdp));
        let is_best = |state: usize| guess.values[state] >= span.high - 1e-3 * span.radius();
        if self.connectivity == Connectivity::Unknown
            && graph.distances(is_best, |_| true).contains(&NONE)
        {
            return false;
        }
        graph.steer(is_best, |_| true, &mut guess.actions);
        self.steers += 1;
        guess.values.fill(0.0);
        self.correct(guess, &changes(self.mdp, guess), 0.0, self.exit_chance);
        true
    }
}

impl Evaluator for GainEvaluator<'_> {
    fn evaluate(&mut self, guess: &mut Guess, goal: f64, switched: usize) -> Evaluation {
        let mdp = self.mdp;
        self.rounds += 1;
        if self.rounds > MAX_ROUNDS {
            return Evaluation::Stuck;
        } else if let Some(sweeps) = &mut self.sweeps {
            sweeps.policy.follow(&guess.actions);
            let converged = sweeps.solve(&mut guess.values, goal, self.progress);
            if converged || !sweeps.are_slow() {
                self.gain = sweeps.gain();
                return Evaluation::Within(if converged { goal } else { f64::INFINITY });
            }
            self.sweeps = None;
        }
        let before = changes(mdp, guess);
        let spread = Extremes::of(before.iter().copied());
        if spread.radius() <= goal.max(NOISE * (largest(&guess.values) + spread.middle().abs())) {
            self.gain = spread.middle();
            return Evaluation::Within(goal);
        }
        self.corrections += 1;
        // While much of the policy is changing, a short look ahead is as useful, and far cheaper.
        let is_rough = 100 * switched >= mdp.states() && mdp.states() > FEW_STATES;
        let rough = is_rough.then(|| ROUGH_EXIT_CHANCE / self.corrections.pow(2) as f64);
        let late = self.corrections.saturating_sub(ROUGH_CORRECTIONS);
        let goal = libm::ldexp(goal, -2 * late as i32);
        self.correct(guess, &before, goal, rough.unwrap_or(self.exit_chance));

        // Where one recurrent class earns more than another, h differs by about 1 / exit_chance, and greedy
        // steps would spread the news by one state a round. So all states head for the best at once
        // (Puterman 1994, chapter 9). That is also tried, ever more seldom, if rounds drag on.
        let span = Extremes::of(guess.values.iter().copied());
        let rewards =
            (0..mdp.states()).map(equations_of(mdp, &guess.actions)).map(|own| own.reward);
        let is_split = span.radius() > SPLIT * Extremes::of(rewards).radius().max(goal);
        let drags_on = self.corrections >= 32 && self.corrections.is_power_of_two() && switched > 0;
        if (is_split && self.steers < MAX_STEERS) || drags_on {
            let can_steer = self.steer(guess, span);
            return if can_steer { Evaluation::Within(f64::INFINITY) } else { Evaluation::Stuck };
        } else if is_rough {
            return Evaluation::Within(f64::INFINITY);
        }
        let left = Extremes::of(changes(mdp, guess).into_iter()).radius();
        // If the same policy has gained little, its chain mixes too slowly for this exit chance, or not at all.
        if switched == 0 && left > 0.5 * spread.radius() {
            self.exit_chance *= 1e-3;
            if self.connectivity == Connectivity::Unknown || self.exit_chance < MIN_EXIT_CHANCE {
                return Evaluation::Stuck;
            }
        }
        if left.is_finite() { Evaluation::Within(left) } else { Evaluation::Stuck }
    }

    fn gain(&self) -> f64 {
        self.gain
    }

    fn mixes_slowly(&self) -> bool {
        self.corrections > 1
    }
}

/// r + P h − h, by state.
pub fn changes(mdp: &Mdp, Guess { values, actions }: &Guess) -> Vec<f64> {
    let change = |state: usize| {
        prefetch_policy(mdp, actions, state);
        let pair = mdp.shape().chosen(state, actions[state]);
        pair.map_or(0.0, |pair| bellman::backup(mdp, pair, values) - values[state])
    };
    (0..values.len()).into_par_iter().with_min_len(chunk_length(mdp)).map(change).collect()
}

fn median(numbers: &[f64]) -> f64 {
    *numbers.to_vec().select_nth_unstable_by(numbers.len() / 2, f64::total_cmp).1
}

/// The gain of each state under one policy.
#[derive(Debug, Clone)]
pub struct OwnGains {
    pub gains: Vec<f64>,
    /// Two gains that may both be this close to one number are taken as equal.
    pub error: f64,
    /// Whether all states have the same gain.
    is_common: bool,
}

impl OwnGains {
    /// `reward_size` is that of the largest reward that counts in a gain.
    pub fn new(gains: &Bounded, reward_size: f64) -> Self {
        let (gains, error) = gains.rounded();
        let is_common = gains.iter().all(|&gain| gain == gains[0]);
        // A loop that pays 0.1, 0.2 and −0.3 should tie with one that pays nothing.
        Self { gains, error: error + 0.5 * rounding(0) * reward_size, is_common }
    }

    /// How the expected gain after `pair` compares with that of its `state`.
    pub fn change(&self, mdp: &Mdp, state: usize, pair: usize) -> Ordering {
        if self.is_common && (self.gains[0] == 0.0 || !mdp.is_episodic()) {
            return Ordering::Equal;
        }
        let (mut change, mut noise) = (0.0, 0.0);
        for outcome in
            mdp.outcomes(pair).filter(|outcome| outcome.terminated || outcome.next != state)
        {
            let rise =
                if outcome.terminated { 0.0 } else { self.gains[outcome.next] } - self.gains[state];
            change += outcome.probability * rise;
            noise += outcome.probability
                * (2.0 * self.error + rounding(mdp.outcomes(pair).len()) * rise.abs());
        }
        if change.abs() <= noise { Ordering::Equal } else { change.total_cmp(&0.0) }
    }
}
