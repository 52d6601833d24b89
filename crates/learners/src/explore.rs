//! How a control learner chooses actions. This is independent of how it updates its values.

use mdp_core::Shape;
use mdp_core::random::{Draw, Role, Seed, Stream, Word};
use mdp_core::settings::{SettingError, Settings};

use crate::{Schedule, Target};

/// A way to choose among the legal actions, given their values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exploration(Kind);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    /// Uniform over all legal actions with probability ε, and otherwise uniform over the best.
    EpsilonGreedy(Schedule),
    /// π(a|s) ∝ exp(Q(s,a) / temperature)
    Softmax { temperature: f64 },
    /// Greedy in Q(s,a) + bonus · √(ln n(s) / n(s,a)), with untried actions first.
    CountBonus { bonus: f64 },
}

const DEFAULT_EPSILON: Schedule = Schedule::fixed(0.1);

impl Default for Exploration {
    fn default() -> Self {
        Self::epsilon_greedy(DEFAULT_EPSILON)
    }
}

impl Exploration {
    /// Acts uniformly with probability `epsilon`, and otherwise greedily, breaking ties uniformly.
    pub fn epsilon_greedy(epsilon: Schedule) -> Self {
        Self(Kind::EpsilonGreedy(epsilon))
    }

    /// Reads `explore`, and the `epsilon`, `temperature` or `bonus` that goes with it.
    pub(crate) fn read(settings: &mut Settings) -> Result<Self, SettingError> {
        type Reader = fn(&mut Settings) -> Result<Kind, SettingError>;
        let readers: [(&str, Reader); 3] = [
            ("epsilon-greedy", |s| Ok(Kind::EpsilonGreedy(s.get("epsilon", DEFAULT_EPSILON)?))),
            ("softmax", |s| {
                Ok(Kind::Softmax { temperature: s.number("temperature", 1.0, 1e-100..=1e100)? })
            }),
            ("count-bonus", |s| {
                Ok(Kind::CountBonus { bonus: s.number("bonus", 1.0, 0.0..=1e100)? })
            }),
        ];
        settings.choice("explore", &readers)?(settings).map(Self)
    }

    /// What a learner of its own behaviour's values converges to.
    pub(crate) fn on_policy_target(&self) -> Target {
        match self.0 {
            Kind::EpsilonGreedy(epsilon) if epsilon.limit() > 0.0 => {
                Target::EpsilonGreedy(epsilon.limit())
            }
            Kind::EpsilonGreedy(_) | Kind::CountBonus { .. } => Target::Optimal,
            Kind::Softmax { .. } => Target::Unknown,
        }
    }

    /// ε, if this is ε-greedy and ε is the same in every state.
    pub(crate) fn shared_epsilon(&self) -> Option<Schedule> {
        match self.0 {
            Kind::EpsilonGreedy(epsilon) if !epsilon.counts_visits() => Some(epsilon),
            _ => None,
        }
    }
}

/// An [`Exploration`] during a run: its random stream and its counts.
pub(crate) struct Explorer {
    kind: Kind,
    shape: Shape,
    stream: Stream,
    steps: f64,
    /// ε, if it never changes.
    fixed_epsilon: Option<f64>,
    /// Empty unless the exploration depends on them, like `pair_visits`.
    state_visits: Vec<f64>,
    pair_visits: Vec<f64>,
    weights: Vec<f64>,
}

impl Explorer {
    pub fn new(Exploration(kind): Exploration, shape: &Shape, seed: Seed) -> Self {
        let (states, pairs) = match kind {
            Kind::EpsilonGreedy(epsilon) if epsilon.counts_visits() => (shape.states(), 0),
            Kind::CountBonus { .. } => (shape.states(), shape.pairs()),
            _ => (0, 0),
        };
        Self {
            kind,
            shape: shape.clone(),
            stream: seed.stream(Role::Agent),
            steps: 0.0,
            fixed_epsilon: Exploration(kind)
                .shared_epsilon()
                .filter(|e| !e.decays())
                .map(|e| e.limit()),
            state_visits: vec![0.0; states],
            pair_visits: vec![0.0; pairs],
            weights: Vec::new(),
        }
    }

    /// Counts a step whose action has been chosen.
    #[inline(always)]
    pub fn tick(&mut self) {
        self.steps += 1.0;
    }

    /// Chooses an action in `state`, whose values are `row`, with one word of the agent's stream.
    #[inline(always)]
    pub fn choose(&mut self, state: usize, row: &[f64]) -> usize {
        let word = self.stream.word();
        match self.fixed_epsilon {
            Some(epsilon) => epsilon_greedy(epsilon, row, word),
            None => self.choose_and_count(state, row, word),
        }
    }

    #[inline(never)]
    fn choose_and_count(&mut self, state: usize, row: &[f64], word: Word) -> usize {
        let action = match self.epsilon(state) {
            Some(epsilon) => epsilon_greedy(epsilon, row, word),
            None => self.choose_by_weight(state, row, word.second()),
        };
        if let Some(visits) = self.state_visits.get_mut(state) {
            *visits += 1.0;
        }
        action
    }

    fn choose_by_weight(&mut self, state: usize, row: &[f64], draw: Draw) -> usize {
        let mut weights = std::mem::take(&mut self.weights);
        weights.clear();
        weights.extend(self.weights_of(state, row));
        let action = draw.weighted(&weights, weights.iter().sum());
        if let Some(visits) = self.pair_visits.get_mut(self.shape.pair(state, action)) {
            *visits += 1.0;
        }
        self.weights = weights;
        action
    }

    /// Σ π(a|s) Q(s,a), for the next choice in `state`.
    #[inline(always)]
    pub fn expected(&self, state: usize, row: &[f64]) -> f64 {
        match self.epsilon(state) {
            Some(epsilon) => expected(epsilon, row),
            None => self.weighted_mean(state, row),
        }
    }

    /// Writes π(·|s), for the next choice in `state`, into `probabilities`.
    pub fn probabilities(&self, state: usize, row: &[f64], probabilities: &mut Vec<f64>) {
        probabilities.clear();
        if let Some(epsilon) = self.epsilon(state) {
            let uniform = 1.0 / row.len() as f64;
            let mix = |greedy| epsilon_greedy_value(epsilon, greedy, uniform);
            probabilities.extend(greedy_probabilities(row).map(mix));
        } else {
            probabilities.extend(self.weights_of(state, row));
            let total: f64 = probabilities.iter().sum();
            probabilities.iter_mut().for_each(|weight| *weight /= total);
        }
    }

    fn weighted_mean(&self, state: usize, row: &[f64]) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (weight, value) in self.weights_of(state, row).zip(row) {
            sum += weight * value;
            total += weight;
        }
        sum / total
    }

    /// ε for the next choice in `state`, if the exploration is ε-greedy.
    #[inline(always)]
    fn epsilon(&self, state: usize) -> Option<f64> {
        let Kind::EpsilonGreedy(epsilon) = &self.kind else { return None };
        let count = self.state_visits.get(state).copied().unwrap_or(self.steps);
        Some(epsilon.at(count + 1.0))
    }

    /// π(·|s) up to a factor, for softmax and the count bonus. The best action has weight 1.
    fn weights_of<'a>(&'a self, state: usize, row: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        let log_visits = self.state_visits.get(state).map_or(0.0, |n| libm::log(n + 1.0));
        let score = move |action: usize| match self.kind {
            Kind::CountBonus { bonus } => match self.pair_visits[self.shape.pair(state, action)] {
                0.0 => f64::INFINITY,
                visits => row[action] + bonus * (log_visits / visits).sqrt(),
            },
            _ => row[action],
        };
        let best = (0..row.len()).map(score).fold(f64::NEG_INFINITY, f64::max);
        (0..row.len()).map(score).map(move |score| match self.kind {
            // Measuring from the best score keeps the exponential from overflowing.
            Kind::Softmax { temperature } => libm::exp((score - best) / temperature),
            _ => f64::from(score == best),
        })
    }
}

/// A uniform action with probability `epsilon`, and otherwise one of the best.
#[inline(always)]
fn epsilon_greedy(epsilon: f64, row: &[f64], word: Word) -> usize {
    if word.first().unit() < epsilon {
        word.second().below(row.len())
    } else {
        argmax(row, word.second())
    }
}

/// The mean of `row` under ε-greedy.
#[inline(always)]
pub(crate) fn expected(epsilon: f64, row: &[f64]) -> f64 {
    let mean = row.iter().fold(0.0, |sum, value| sum + value) / row.len() as f64;
    epsilon_greedy_value(epsilon, max(row), mean)
}

/// The mean of something under ε-greedy, from its means under the greedy and the uniform policy.
#[inline(always)]
pub(crate) fn epsilon_greedy_value(epsilon: f64, greedy: f64, uniform: f64) -> f64 {
    (1.0 - epsilon) * greedy + epsilon * uniform
}

/// The greedy policy's probability of each action: an equal share for each of the best.
pub(crate) fn greedy_probabilities(row: &[f64]) -> impl Iterator<Item = f64> + '_ {
    let best = max(row);
    let share = 1.0 / row.iter().filter(|&&value| value == best).count() as f64;
    row.iter().map(move |&value| if value == best { share } else { 0.0 })
}

/// The largest value in `row`, or −∞ if it is empty.
#[inline(always)]
pub(crate) fn max(row: &[f64]) -> f64 {
    // A plain comparison is one instruction, where `f64::max` also handles NaN.
    let higher = |best: f64, &value: &f64| if best > value { best } else { value };
    unrolled(row, |row| row.iter().fold(f64::NEG_INFINITY, higher))
}

/// The position of the largest value in `row`. `draw` decides uniformly among ties.
#[inline(always)]
pub(crate) fn argmax(row: &[f64], draw: Draw) -> usize {
    let (best, first, ties) = unrolled(
        row,
        #[inline(always)]
        |row| {
            let (mut best, mut first, mut ties) = (row[0], 0, 1);
            for (action, &value) in row.iter().enumerate().skip(1) {
                if value > best {
                    // Left as a branch, this lets the processor run ahead on its guess of the action.
                    std::hint::cold_path();
                    (best, first, ties) = (value, action, 1);
                } else if value == best {
                    std::hint::cold_path();
                    ties += 1;
                }
            }
            (best, first, ties)
        },
    );
    if ties == 1 {
        return first;
    }
    (first..row.len()).filter(|&action| row[action] == best).nth(draw.below(ties)).unwrap_or(first)
}

/// `of(row)`, compiled apart for the common lengths, so that its loop disappears.
#[inline(always)]
fn unrolled<T>(row: &[f64], of: impl Fn(&[f64]) -> T) -> T {
    match row.len() {
        2 => of(&row[..2]),
        4 => of(&row[..4]),
        6 => of(&row[..6]),
        _ => of(row),
    }
}
