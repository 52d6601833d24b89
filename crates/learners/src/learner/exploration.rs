//! The ways to choose an action, as settings, and the choices of one run.

use std::sync::Arc;

use mdp_core::random::{Draw, Role, Seed, Stream, Word};
use mdp_core::settings::{SettingError, Settings};
use mdp_core::{Policy, Shape, Transition};

use super::greedy::{self, epsilon_greedy, greedy_probability};
use super::math::{exp_of_each, ln};
use super::{Rate, Schedule, Target};
use Behaviour::{Explore, Follow};
use Strategy::{CountBonus, EpsilonGreedy, Softmax};

/// A way to choose among the legal actions, given their values. The default is ε-greedy, at 0.1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exploration(pub(super) Strategy);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Strategy {
    EpsilonGreedy(Schedule),
    Softmax { temperature: f64 },
    CountBonus { bonus: f64 },
}

/// The number is out of range for its [`Exploration`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("give a number from {0:?} to 1e100")]
pub struct ExplorationError(f64);

const DEFAULT_EPSILON: Schedule = Schedule::fixed(0.1);

impl Default for Exploration {
    fn default() -> Self {
        Self::epsilon_greedy(DEFAULT_EPSILON)
    }
}

impl Exploration {
    /// Acts uniformly with probability `epsilon`, and otherwise greedily, breaking ties uniformly.
    pub fn epsilon_greedy(epsilon: Schedule) -> Self {
        Self(Strategy::EpsilonGreedy(epsilon))
    }

    /// π(a|s) ∝ exp(Q(s,a) / `temperature`)
    pub fn softmax(temperature: f64) -> Result<Self, ExplorationError> {
        Ok(Self(Strategy::Softmax { temperature: at_least(1e-100, temperature)? }))
    }

    /// Greedy in Q(s,a) + `bonus` · √(ln n(s) / n(s,a)), with untried actions first.
    pub fn count_bonus(bonus: f64) -> Result<Self, ExplorationError> {
        Ok(Self(Strategy::CountBonus { bonus: at_least(0.0, bonus)? }))
    }

    /// Reads `explore`, and the `epsilon`, `temperature` or `bonus` that goes with it.
    pub fn read(settings: &mut Settings) -> Result<Self, SettingError> {
        type Make = fn(f64) -> Result<Exploration, ExplorationError>;
        let kinds: [(&str, Option<(&str, Make)>); 3] = [
            ("epsilon-greedy", None),
            ("softmax", Some(("temperature", Self::softmax))),
            ("count-bonus", Some(("bonus", Self::count_bonus))),
        ];
        let Some((key, make)) = settings.choice("explore", &kinds)? else {
            return settings.get("epsilon", DEFAULT_EPSILON).map(Self::epsilon_greedy);
        };
        make(settings.get(key, 1.0).unwrap_or(f64::NAN))
            .map_err(|error| settings.refuse(key, error))
    }
}

fn at_least(lowest: f64, number: f64) -> Result<f64, ExplorationError> {
    if (lowest..=1e100).contains(&number) { Ok(number) } else { Err(ExplorationError(lowest)) }
}

/// Control explores, and prediction follows the policy that it evaluates.
#[derive(Debug, Clone)]
pub(crate) enum Behaviour {
    Explore(Strategy),
    Follow(Arc<Policy>),
}

impl Behaviour {
    /// What a learner of its own behaviour's values converges to.
    pub(crate) fn on_policy_target(&self) -> Target {
        match self {
            Self::Explore(Strategy::EpsilonGreedy(epsilon)) if epsilon.limit() > 0.0 => {
                Target::EpsilonGreedy(epsilon.limit())
            }
            Self::Explore(Strategy::Softmax { .. }) => Target::Unknown,
            Self::Explore(_) => Target::Optimal,
            Self::Follow(policy) => Target::PolicyValues(policy.clone()),
        }
    }
}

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
    /// The number of draws that explore, if it is ε-greedy and ε is the same in every state.
    pub(crate) exploring: Option<i64>,
    /// Whether `observe` has anything to count.
    pub(crate) counts: bool,
    behaviour: Behaviour,
    /// Whether it follows the uniform policy.
    pub(crate) is_uniform: bool,
    /// ε, if it is ε-greedy.
    epsilon: Option<Rate>,
    /// By pair for a count bonus, and by state for an ε that counts visits. Otherwise it is empty.
    visits: Vec<f64>,
    shape: Shape,
    /// Room for a number for each action.
    scratch: Vec<f64>,
}

impl Explorer {
    /// An explorer that has taken no step. It draws from the agent's stream of `seed`.
    pub fn new(exploration: Exploration, shape: &Shape, seed: Seed) -> Self {
        Self::each(&Explore(exploration.0), shape, &[seed]).remove(0)
    }

    /// One for each seed.
    pub(crate) fn each(behaviour: &Behaviour, shape: &Shape, seeds: &[Seed]) -> Vec<Self> {
        let (epsilon, counted) = match *behaviour {
            Explore(EpsilonGreedy(schedule)) => {
                let epsilon = Rate::new(schedule);
                (Some(epsilon), if epsilon.counts_visits() { shape.states() } else { 0 })
            }
            Explore(CountBonus { .. }) => (None, shape.pairs()),
            _ => (None, 0),
        };
        let is_uniform = matches!(behaviour, Follow(policy) if **policy == Policy::uniform(shape));
        let explorer = |seed: &Seed| Self {
            stream: seed.stream(Role::Agent),
            exploring: epsilon.filter(|_| counted == 0).map(|rate| Draw::count_below(rate.value)),
            counts: counted > 0 || epsilon.is_some_and(|rate| rate.is_timed()),
            behaviour: behaviour.clone(),
            is_uniform,
            epsilon,
            visits: vec![0.0; counted],
            shape: shape.clone(),
            scratch: Vec::new(),
        };
        seeds.iter().map(explorer).collect()
    }

    /// Chooses an action in `state`, whose values are `row`.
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
        if let Some(epsilon) = self.epsilon(state) {
            return epsilon_greedy(row, row.len(), word, Draw::count_below(epsilon));
        }
        match self.behaviour {
            Follow(_) if self.is_uniform => self.choose_uniformly(word, state),
            Follow(ref policy) => policy.sample(state, draw),
            Explore(CountBonus { bonus }) => {
                score(bonus, &self.visits[self.shape.pairs_of(state)], row, &mut self.scratch);
                greedy::argmax(&self.scratch, draw)
            }
            Explore(_) => {
                let mut weights = std::mem::take(&mut self.scratch);
                self.weigh(state, row, &mut weights);
                self.scratch = weights;
                draw.weighted(&self.scratch, self.scratch.iter().sum())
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

    /// The same, for an explorer that counts. That of a `previous` run may have the new ε already.
    pub(crate) fn observe_after(&mut self, step: &Transition, previous: Option<&Self>) {
        match &mut self.epsilon {
            Some(epsilon) if self.visits.is_empty() => {
                epsilon.tick_after(step.is_last(), previous.and_then(|run| run.epsilon.as_ref()));
                self.exploring = Some(Draw::count_below(epsilon.value));
            }
            Some(_) => self.visits[step.state] += 1.0,
            None => self.visits[self.shape.pair(step.state, step.action)] += 1.0,
        }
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
        Some(self.epsilon.as_ref()?.peek(&self.visits, state))
    }

    /// Writes π(·|s) up to a factor. ε-greedy has no need of this.
    fn weigh(&self, state: usize, row: &[f64], weights: &mut Vec<f64>) {
        weights.clear();
        match self.behaviour {
            Explore(Softmax { temperature }) => {
                // Measuring from the best value keeps the exponential from overflowing.
                let best = greedy::max(row);
                exp_of_each(row, |value| (value - best) / temperature, weights);
            }
            Explore(CountBonus { bonus }) => {
                score(bonus, &self.visits[self.shape.pairs_of(state)], row, weights);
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
fn mix(epsilon: f64, greedy: f64, uniform: f64) -> f64 {
    (1.0 - epsilon) * greedy + epsilon * uniform
}
