//! The choices of one run.

use std::sync::Arc;

use mdp_core::random::{Draw, Role, Seed, Stream, Word};
use mdp_core::{Policy, Shape, Transition};

use super::Rate;
use super::exploration::{Behaviour, Exploration, Strategy};
use super::greedy::{self, epsilon_greedy, greedy_probability};
use super::math::{exp_of_each, ln};

/// An [`Exploration`] during a run: its random stream and its counts.
///
/// ```
/// use learners::{Exploration, Explorer};
/// use mdp_core::{Shape, random::Seed};
///
/// let greedy = Exploration::epsilon_greedy("0".parse()?);
/// let mut explorer = Explorer::new(greedy, &Shape::new([3]), Seed::new(0, 0));
/// assert_eq!(explorer.choose(0, &[1.0, 5.0, 2.0]), 1);
/// # Ok::<(), learners::ScheduleError>(())
/// ```
#[derive(Debug, Clone)]
pub struct Explorer {
    pub(crate) stream: Stream,
    /// The number of draws that explore, if ε is the same in every state.
    exploring: Option<i64>,
    /// Whether `observe` has anything to count.
    counts: bool,
    chooser: Chooser,
    shape: Shape,
    /// Room for a number for each action.
    scratch: Vec<f64>,
}

#[derive(Debug, Clone)]
enum Chooser {
    EpsilonGreedy { epsilon: Rate, visits: Vec<f64> },
    Softmax { temperature: f64 },
    CountBonus { bonus: f64, visits: Vec<f64> },
    Policy(Arc<Policy>),
    Uniform,
}

impl Explorer {
    /// An explorer that has taken no step. It draws from the agent's stream of `seed`.
    pub fn new(Exploration(kind): Exploration, shape: &Shape, seed: Seed) -> Self {
        let chooser = match kind {
            Strategy::EpsilonGreedy(epsilon) => {
                let epsilon = Rate::new(epsilon);
                Chooser::EpsilonGreedy { epsilon, visits: epsilon.no_visits(shape.states()) }
            }
            Strategy::Softmax { temperature } => Chooser::Softmax { temperature },
            Strategy::CountBonus { bonus } => {
                Chooser::CountBonus { bonus, visits: vec![0.0; shape.pairs()] }
            }
        };
        Self::with(chooser, shape, seed)
    }

    /// One for each seed.
    pub(crate) fn each(behaviour: &Behaviour, shape: &Shape, seeds: &[Seed]) -> Vec<Self> {
        let follow = |chooser: Chooser| {
            seeds.iter().map(|&seed| Self::with(chooser.clone(), shape, seed)).collect()
        };
        match behaviour {
            Behaviour::Explore(way) => seeds.iter().map(|&s| Self::new(*way, shape, s)).collect(),
            Behaviour::Follow(policy) if **policy == Policy::uniform(shape) => {
                follow(Chooser::Uniform)
            }
            Behaviour::Follow(policy) => follow(Chooser::Policy(policy.clone())),
        }
    }

    fn with(chooser: Chooser, shape: &Shape, seed: Seed) -> Self {
        let (exploring, counts) = match &chooser {
            Chooser::EpsilonGreedy { epsilon, visits } => (
                visits.is_empty().then(|| Draw::count_below(epsilon.value)),
                epsilon.schedule.clock().is_some(),
            ),
            other => (None, matches!(other, Chooser::CountBonus { .. })),
        };
        let (stream, shape) = (seed.stream(Role::Agent), shape.clone());
        Self { stream, exploring, counts, chooser, shape, scratch: Vec::new() }
    }

    /// Chooses an action in `state`, whose values are `row`.
    #[inline(always)]
    pub fn choose(&mut self, state: usize, row: &[f64]) -> usize {
        let word = self.stream.word();
        self.choose_with(word, state, row, row.len())
    }

    /// The choice that `word` makes. After the `legal` values, `row` may have padding.
    #[inline(always)]
    pub(crate) fn choose_with(
        &mut self,
        word: Word,
        state: usize,
        row: &[f64],
        legal: usize,
    ) -> usize {
        match self.exploring {
            Some(exploring) => epsilon_greedy(row, legal, word, exploring),
            None => self.choose_otherwise(word, state, &row[..legal]),
        }
    }

    #[inline(always)]
    pub(crate) fn choose_uniformly(&self, word: Word, state: usize) -> usize {
        word.second().below(self.shape.actions(state))
    }

    #[inline(never)]
    fn choose_otherwise(&mut self, word: Word, state: usize, row: &[f64]) -> usize {
        let draw = word.second();
        match &self.chooser {
            Chooser::Uniform => self.choose_uniformly(word, state),
            Chooser::Policy(policy) => policy.sample(state, draw),
            Chooser::EpsilonGreedy { epsilon, visits } => {
                epsilon_greedy(row, row.len(), word, Draw::count_below(epsilon.peek(visits, state)))
            }
            chooser => {
                let mut numbers = std::mem::take(&mut self.scratch);
                let action = if let Chooser::CountBonus { bonus, visits } = chooser {
                    score(*bonus, &visits[self.shape.pairs_of(state)], row, &mut numbers);
                    greedy::argmax(&numbers, draw)
                } else {
                    self.weigh(state, row, &mut numbers);
                    draw.weighted(&numbers, numbers.iter().sum())
                };
                self.scratch = numbers;
                action
            }
        }
    }

    /// Counts a step that was taken, whoever chose its action. Call it before the next choice.
    #[inline(always)]
    pub fn observe(&mut self, step: &Transition) {
        if self.counts {
            self.observe_after(step, None);
        }
    }

    /// The same. The explorer of a `previous` run may have worked out the new ε already.
    #[inline]
    pub(crate) fn observe_after(&mut self, step: &Transition, previous: Option<&Self>) {
        match &mut self.chooser {
            Chooser::EpsilonGreedy { epsilon, visits } if visits.is_empty() => {
                epsilon.tick_after(step.is_last(), previous.and_then(Self::epsilon_rate));
                self.exploring = Some(Draw::count_below(epsilon.value));
            }
            Chooser::EpsilonGreedy { visits, .. } => visits[step.state] += 1.0,
            Chooser::CountBonus { visits, .. } => {
                visits[self.shape.pair(step.state, step.action)] += 1.0
            }
            _ => {}
        }
    }

    fn epsilon_rate(&self) -> Option<&Rate> {
        let Chooser::EpsilonGreedy { epsilon, .. } = &self.chooser else { return None };
        Some(epsilon)
    }

    /// Σ π(a|s) Q(s,a), for the next choice in `state`.
    #[inline(always)]
    pub fn expected(&self, state: usize, row: &[f64]) -> f64 {
        let Some(epsilon) = self.epsilon(state) else { return self.weighted_mean(state, row) };
        let mean = row.iter().sum::<f64>() / f64::from(row.len() as u32);
        mix(epsilon, greedy::max(row), mean)
    }

    /// The same, for a loop that rarely needs it.
    #[inline(never)]
    pub(crate) fn expected_apart(&self, state: usize, row: &[f64]) -> f64 {
        self.expected(state, row)
    }

    fn weighted_mean(&self, state: usize, row: &[f64]) -> f64 {
        let mut weights = Vec::new();
        self.weigh(state, row, &mut weights);
        let sum = weights.iter().zip(row).fold(0.0, |sum, (weight, value)| sum + weight * value);
        sum / weights.iter().sum::<f64>()
    }

    /// π(`action` | `state`), for the next choice there.
    #[inline(always)]
    pub fn probability(&self, state: usize, row: &[f64], action: usize) -> f64 {
        if let Some(epsilon) = self.epsilon(state) {
            return mix(epsilon, greedy_probability(row, action), 1.0 / row.len() as f64);
        }
        let mut weights = Vec::new();
        self.weigh(state, row, &mut weights);
        weights[action] / weights.iter().sum::<f64>()
    }

    /// ε for the next choice in `state`, if the exploration is ε-greedy.
    #[inline(always)]
    pub(crate) fn epsilon(&self, state: usize) -> Option<f64> {
        let Chooser::EpsilonGreedy { epsilon, visits } = &self.chooser else { return None };
        Some(epsilon.peek(visits, state))
    }

    /// The number of draws that explore, if this is ε-greedy with the same ε in every state.
    #[inline(always)]
    pub(crate) fn exploring(&self) -> Option<i64> {
        self.exploring
    }

    #[inline(always)]
    pub(crate) fn counts(&self) -> bool {
        self.counts
    }

    pub(crate) fn is_uniform(&self) -> bool {
        matches!(self.chooser, Chooser::Uniform)
    }

    /// Writes π(·|s) up to a factor. ε-greedy has no need of this.
    fn weigh(&self, state: usize, row: &[f64], weights: &mut Vec<f64>) {
        weights.clear();
        match &self.chooser {
            Chooser::Softmax { temperature } => {
                // Measuring from the best value keeps the exponential from overflowing.
                let best = greedy::max(row);
                exp_of_each(row, |value| (value - best) / temperature, weights);
            }
            Chooser::CountBonus { bonus, visits } => {
                score(*bonus, &visits[self.shape.pairs_of(state)], row, weights);
                let best = greedy::max(weights);
                weights.iter_mut().for_each(|score| *score = f64::from(*score == best));
            }
            // A predictor's row holds V(s) alone.
            _ => weights.push(1.0),
        }
    }
}

/// Writes Q(s,a) + `bonus` · √(ln n(s) / n(s,a)), which is ∞ for an untried action.
fn score(bonus: f64, visits: &[f64], row: &[f64], scores: &mut Vec<f64>) {
    let log_visits = ln(visits.iter().sum::<f64>() + 1.0);
    scores.clear();
    scores.extend(row.iter().zip(visits).map(|(value, &n)| {
        if n == 0.0 { f64::INFINITY } else { value + bonus * (log_visits / n).sqrt() }
    }));
}

/// The mean of something under ε-greedy, from its means under the greedy and the uniform policy.
#[inline(always)]
fn mix(epsilon: f64, greedy: f64, uniform: f64) -> f64 {
    (1.0 - epsilon) * greedy + epsilon * uniform
}
