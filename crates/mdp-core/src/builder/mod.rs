//! The one way to make an [`Mdp`], and so the one place where a model is validated.

mod rows;

use std::collections::HashSet;

use crate::mdp::OutcomeRows;
use crate::stats::rounded;
use crate::{GridLayout, Labels, Mdp, ModelError, Objective, Outcome, PairProblem, Shape};
use rows::RawRows;

/// The most states that a model may have.
pub const MAX_STATES: usize = 100_000_000;
/// The most outcomes that a model may have, over all its pairs.
pub const MAX_OUTCOMES: usize = 1_000_000_000;
/// Probabilities whose sum is this close to 1 are rescaled, and others refused.
pub(crate) const SUM_TOLERANCE: f64 = 1e-5;

/// Builds an [`Mdp`] state by state, in order.
///
/// ```
/// use mdp_core::{MdpBuilder, Outcome};
///
/// let mut coin = MdpBuilder::new(0.9);
/// coin.state().action(0, [Outcome::to(0, 0.5, 0.0), Outcome::to(1, 0.5, 2.0)]);
/// coin.state(); // no actions: terminal
/// let mdp = coin.build()?;
/// assert_eq!(mdp.mean_reward(0), 1.0);
/// # Ok::<(), mdp_core::ModelError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct MdpBuilder {
    action_counts: Vec<u32>,
    raw: RawRows,
    gamma: f64,
    start: Option<Vec<f64>>,
    terminal_values: Option<Vec<f64>>,
    time_limit: Option<u32>,
    state_labels: Labels,
    action_labels: Labels,
    layout: Option<GridLayout>,
    normalize: bool,
    absorbing_is_terminal: bool,
}

impl MdpBuilder {
    /// An empty model with discount `gamma`.
    pub fn new(gamma: f64) -> Self {
        Self::from_rows(gamma, Vec::new(), OutcomeRows { begin: vec![0], ..OutcomeRows::default() })
    }

    /// Takes whole rows without a copy. Their lists must fit each other, and `begin` must not fall.
    ///
    /// Each pair has one reward, and no outcome is marked as terminating. What `rows` derives is
    /// left at its default.
    pub(crate) fn from_rows(gamma: f64, action_counts: Vec<u32>, rows: OutcomeRows) -> Self {
        let raw = RawRows { rows, terminated: Vec::new() };
        Self { gamma, action_counts, raw, ..Self::default() }
    }

    /// The number of actions in each state so far, and their outcomes.
    pub(crate) fn rows(&self) -> (&[u32], &OutcomeRows) {
        (&self.action_counts, &self.raw.rows)
    }

    /// Makes room for a model of about this size, unless it is past the limits.
    pub fn reserve(
        &mut self,
        states: usize,
        pairs: usize,
        outcomes: usize,
    ) -> Result<&mut Self, ModelError> {
        Self::check_size(states, outcomes.max(pairs))?;
        let rows = &mut self.raw.rows;
        let room = (self.action_counts.try_reserve_exact(states))
            .and_then(|()| rows.action.try_reserve_exact(pairs))
            .and_then(|()| rows.begin.try_reserve_exact(pairs))
            .and_then(|()| rows.mean_reward.try_reserve_exact(pairs))
            .and_then(|()| rows.next.try_reserve_exact(outcomes))
            .and_then(|()| rows.probability.try_reserve_exact(outcomes));
        room.map(|()| self).map_err(|_| ModelError::OutOfMemory { outcomes })
    }

    /// Begins the next state. A state that is given no action is terminal.
    #[inline]
    pub fn state(&mut self) -> &mut Self {
        self.action_counts.push(0);
        self
    }

    /// Gives the current state a legal action, named by `id`. Outcomes of probability 0 are dropped.
    ///
    /// # Panics
    /// If no state has been begun.
    pub fn action(&mut self, id: usize, outcomes: impl IntoIterator<Item = Outcome>) -> &mut Self {
        *self.action_counts.last_mut().expect("call `state` before `action`") += 1;
        let RawRows { rows, terminated } = &mut self.raw;
        let mut first_reward = None;
        for outcome in outcomes.into_iter().filter(|outcome| outcome.probability != 0.0) {
            let first = *first_reward.get_or_insert(outcome.reward);
            // Rewards by outcome are stored only once some pair needs them.
            if rows.reward.is_empty() && outcome.reward != first && !first.is_nan() {
                rows.reward.reserve_exact(rows.next.capacity());
                for (pair, &reward) in rows.mean_reward.iter().enumerate() {
                    rows.reward.resize(rows.begin[pair + 1] as usize, reward);
                }
                rows.reward.resize(rows.next.len(), first);
            }
            if !rows.reward.is_empty() {
                rows.reward.push(outcome.reward);
            }
            if outcome.terminated {
                terminated.resize(rows.next.len(), false);
                terminated.push(true);
            }
            rows.next.push(saturate(outcome.next));
            rows.probability.push(outcome.probability);
        }
        rows.action.push(saturate(id));
        rows.mean_reward.push(first_reward.unwrap_or(0.0));
        rows.begin.push(saturate(rows.next.len()));
        self
    }

    /// Gives every next state so far a `new` number.
    pub(crate) fn renumber(&mut self, new: impl Fn(usize) -> usize) {
        self.raw.rows.next.iter_mut().for_each(|next| *next = saturate(new(*next as usize)));
    }

    /// Sets each state's chance of starting an episode. The default is uniform over the states
    /// that are not [idle](Mdp::is_idle).
    pub fn start(&mut self, probabilities: Vec<f64>) -> &mut Self {
        self.start = Some(probabilities);
        self
    }

    /// Starts every episode in `state`. All states must have been begun.
    pub(crate) fn start_in(&mut self, state: usize) -> &mut Self {
        self.start((0..self.action_counts.len()).map(|other| f64::from(other == state)).collect())
    }

    /// Sets what each state is worth at the deadline of a finite horizon. The default is 0, which is
    /// also what an episode that has already ended gets.
    pub fn terminal_values(&mut self, values: Vec<f64>) -> &mut Self {
        self.terminal_values = Some(values);
        self
    }

    /// Sets the limit on the length of a simulated episode.
    pub fn time_limit(&mut self, steps: Option<u32>) -> &mut Self {
        self.time_limit = steps;
        self
    }

    /// Names the states, and the action ids. By default both are named by their numbers.
    pub fn labels(&mut self, states: Labels, actions: Labels) -> &mut Self {
        (self.state_labels, self.action_labels) = (states, actions);
        self
    }

    /// Says where the states lie on a grid.
    pub fn layout(&mut self, layout: GridLayout) -> &mut Self {
        self.layout = Some(layout);
        self
    }

    /// Rescales any positive sum of probabilities to 1, not only one within 1e-5 of it.
    pub fn normalize(&mut self, normalize: bool) -> &mut Self {
        self.normalize = normalize;
        self
    }

    /// Makes a state terminal if its every action stays there for reward 0. That is how formats
    /// without a termination flag write the end of an episode.
    pub fn absorbing_is_terminal(&mut self, terminal: bool) -> &mut Self {
        self.absorbing_is_terminal = terminal;
        self
    }

    /// Refuses a size that is past the limits. Call it before allocating for a large model.
    pub fn check_size(states: usize, outcomes: usize) -> Result<(), ModelError> {
        if states > MAX_STATES {
            return Err(ModelError::TooLarge { what: "states", limit: MAX_STATES });
        }
        if outcomes > MAX_OUTCOMES {
            return Err(ModelError::TooLarge { what: "outcomes", limit: MAX_OUTCOMES });
        }
        Ok(())
    }

    /// Validates the model.
    pub fn build(mut self) -> Result<Mdp, ModelError> {
        self.check_header()?;
        let mut shape = self.shape();
        self.check_rows(&shape)?;
        let terminal_values = self.checked_terminal_values()?;
        let is_worthless =
            |s: usize| terminal_values.as_ref().is_none_or(|values| values[s] == 0.0);
        let absorbing: Vec<bool> = (0..shape.states())
            .map(|s| self.raw.rows.is_absorbing(&shape, s) && is_worthless(s))
            .collect();
        if self.absorbing_is_terminal && absorbing.contains(&true) {
            self.raw.drop_actions(&shape, &absorbing);
            let counts = self.action_counts.iter_mut().zip(&absorbing);
            counts.filter(|(_, absorbs)| **absorbs).for_each(|(count, _)| *count = 0);
            shape = self.shape();
        }
        let rows = self.raw.finish(&self.action_counts);
        let start = match self.start {
            Some(start) => checked_start(start, shape.states(), self.normalize)?,
            None => {
                let is_idle = |s: usize| absorbing[s] && rows.always_terminates(&shape, s);
                uniform_start(&(0..shape.states()).map(is_idle).collect::<Vec<_>>())
            }
        };
        let Self { gamma, time_limit, state_labels, action_labels, layout, .. } = self;
        Ok(Mdp {
            shape,
            rows,
            objective: Objective::discounted(gamma),
            gamma,
            terminal_values,
            start,
            time_limit,
            state_labels,
            action_labels,
            layout,
            later_stages: None,
            repetition: None,
            estimated_from: None,
        })
    }

    /// Takes the terminal values, unless all are 0.
    fn checked_terminal_values(&mut self) -> Result<Option<Vec<f64>>, ModelError> {
        let Some(values) = self.terminal_values.take() else { return Ok(None) };
        let (given, needed) = (values.len(), self.action_counts.len());
        if given != needed {
            return Err(ModelError::LabelCount { what: "terminal value", given, needed });
        }
        for (state, (&value, &actions)) in values.iter().zip(&self.action_counts).enumerate() {
            let remedy = if !value.is_finite() {
                "give a finite number"
            } else if value != 0.0 && actions == 0 {
                "it has no actions, so no episode lasts to the deadline there: let it stay put"
            } else {
                continue;
            };
            let state = self.state_labels.get(state).into();
            return Err(ModelError::TerminalValue { state, value, remedy });
        }
        Ok(values.iter().any(|&value| value != 0.0).then_some(values))
    }

    fn shape(&self) -> Shape {
        Shape::new(self.action_counts.iter().map(|&count| count as usize))
    }

    fn check_header(&self) -> Result<(), ModelError> {
        let states = self.action_counts.len();
        if states == 0 {
            return Err(ModelError::Empty);
        }
        Self::check_size(states, self.raw.rows.next.len().max(self.raw.rows.action.len()))?;
        check_discount(self.gamma)?;
        if self.time_limit == Some(0) {
            return Err(ModelError::NoSteps("time limit"));
        }
        if self.layout.as_ref().is_some_and(|layout| !layout.is_rectangle()) {
            return Err(ModelError::Ragged);
        }
        let ids = self.raw.rows.action.iter().max().map_or(0, |&id| id as usize + 1);
        let count = |labels: &Labels| labels.names().map(<[String]>::len);
        let squares = |grid: &GridLayout| grid.squares().filter_map(|(_, state)| state).count();
        let mismatches = [
            ("state", count(&self.state_labels).filter(|&given| given != states), states),
            ("action", count(&self.action_labels).filter(|&given| given < ids), ids),
            ("square", self.layout.as_ref().map(squares).filter(|&given| given != states), states),
        ];
        for (what, given, needed) in mismatches {
            if let Some(given) = given {
                return Err(ModelError::LabelCount { what, given, needed });
            }
        }
        Ok(())
    }

    fn check_rows(&mut self, shape: &Shape) -> Result<(), ModelError> {
        let mut suspects = self.raw.suspects(shape.states());
        if !suspects.is_empty() && self.raw.drop_impossible_outcomes() {
            suspects = self.raw.suspects(shape.states());
        }
        let mut state = 0;
        for pair in suspects {
            while shape.pairs_of(state).end <= pair {
                state += 1;
            }
            self.check_row(pair).map_err(|problem| ModelError::Pair {
                state: self.state_labels.get(state).into(),
                action: self.action_labels.get(self.raw.rows.action[pair] as usize).into(),
                problem,
            })?;
        }
        Ok(())
    }

    /// Checks one pair, and rescales its probabilities.
    fn check_row(&mut self, pair: usize) -> Result<(), PairProblem> {
        let (rows, states) = (&mut self.raw.rows, self.action_counts.len());
        let span = rows.span(pair);
        let (next, probabilities) = (&rows.next[span.clone()], &mut rows.probability[span.clone()]);
        let rewards = rows.reward.get(span).unwrap_or(&rows.mean_reward[pair..=pair]);
        if next.is_empty() {
            Err(PairProblem::NoOutcome)
        } else if let Some(&probability) = probabilities.iter().find(|p| !is_weight(**p)) {
            Err(PairProblem::Probability { probability, sum: sum_to_show(probabilities) })
        } else if !rescale(probabilities, self.normalize) {
            let repeats = next.iter().collect::<HashSet<_>>().len() < next.len();
            Err(PairProblem::Sum { sum: sum_to_show(probabilities), repeats })
        } else if let Some(&next) = next.iter().find(|&&next| next as usize >= states) {
            Err(PairProblem::NextState { next: next as usize, states })
        } else if let Some(&reward) = rewards.iter().find(|reward| !reward.is_finite()) {
            Err(PairProblem::Reward(reward))
        } else {
            Ok(())
        }
    }
}

/// A message shows a sum as 0.999, and not as 0.9990000000000001.
fn sum_to_show(probabilities: &[f64]) -> f64 {
    rounded(probabilities.iter().sum(), 12)
}

/// An index too large for 32 bits becomes one that validation refuses.
fn saturate(index: usize) -> u32 {
    u32::try_from(index).unwrap_or(u32::MAX)
}

pub(crate) fn is_weight(number: f64) -> bool {
    number >= 0.0 && number.is_finite()
}

/// Scales `weights` to sum to 1. Returns false if their sum is too far from 1 to be a rounding.
pub(crate) fn rescale(weights: &mut [f64], any_sum: bool) -> bool {
    let sum: f64 = weights.iter().sum();
    let gap = (sum - 1.0).abs();
    let rounding = weights.len() as f64 * f64::EPSILON;
    let usable = gap <= SUM_TOLERANCE + rounding || (any_sum && sum > 0.0 && sum.is_finite());
    // A row that is off by rounding alone stays as it is, so that saving and loading changes no bit.
    if usable && gap > rounding {
        weights.iter_mut().for_each(|weight| *weight /= sum);
    }
    usable
}

pub(crate) fn check_discount(gamma: f64) -> Result<(), ModelError> {
    if (0.0..=1.0).contains(&gamma) { Ok(()) } else { Err(ModelError::Discount(gamma)) }
}

pub(crate) fn checked_start(
    mut start: Vec<f64>,
    states: usize,
    normalize: bool,
) -> Result<Vec<f64>, ModelError> {
    let problem = if start.len() != states {
        format!("has {} entries; give one for each of the {states} states", start.len())
    } else if let Some(bad) = start.iter().find(|p| !is_weight(**p)) {
        format!("holds {bad}; give numbers from 0 to 1")
    } else if !rescale(&mut start, normalize) {
        format!("sums to {}; make it sum to 1", start.iter().sum::<f64>())
    } else {
        return Ok(start);
    };
    Err(ModelError::Start(problem))
}

/// Uniform over the states in which something can happen, or over all if there are none.
fn uniform_start(idle: &[bool]) -> Vec<f64> {
    match idle.iter().filter(|&&idle| !idle).count() {
        0 => vec![1.0 / idle.len() as f64; idle.len()],
        busy => idle.iter().map(|&idle| if idle { 0.0 } else { 1.0 / busy as f64 }).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_rows_with_zeros_and_an_absorbing_state_give_the_same_model() {
        let rows = OutcomeRows {
            action: vec![0, 0, 1, 0],
            begin: vec![0, 2, 5, 6, 8],
            mean_reward: vec![0.0, 1.0, 2.0, 3.0],
            next: vec![0, 1, 0, 1, 2, 2, 1, 2],
            probability: vec![1.0, 0.0, 0.25, 0.0, 0.75, 1.0, 0.5, 0.5],
            ..OutcomeRows::default()
        };
        let mut whole = MdpBuilder::from_rows(0.9, vec![1, 2, 1], rows);
        whole.absorbing_is_terminal(true);

        let mut plain = MdpBuilder::new(0.9);
        plain.state();
        plain.state().action(0, [Outcome::to(2, 0.75, 1.0), Outcome::ending_in(0, 0.25, 1.0)]);
        plain.action(1, [Outcome::to(2, 1.0, 2.0)]);
        plain.state().action(0, [Outcome::to(1, 0.5, 3.0), Outcome::to(2, 0.5, 3.0)]);
        assert_eq!(whole.build().unwrap(), plain.build().unwrap());
    }
}
