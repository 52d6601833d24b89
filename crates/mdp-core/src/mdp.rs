//! The validated model, and the way from the labels in a user's file back to its states and actions.

use std::borrow::Cow;
use std::ops::Range;

use crate::labels::whole_number;
use crate::settings::SettingError;
use crate::{Criterion, GridLayout, Labels, Objective, Repetition, Sense, Shape};

/// One thing that can happen after an action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome<S = usize> {
    /// The chance of this outcome.
    pub probability: f64,
    /// The state that it leads to.
    pub next: S,
    /// The reward that it pays.
    pub reward: f64,
    /// Whether the episode ends here. The reward is kept, and nothing follows it.
    pub terminated: bool,
}

impl<S> Outcome<S> {
    /// An outcome after which the episode goes on, unless `next` has no actions.
    pub fn to(next: S, probability: f64, reward: f64) -> Self {
        Self { probability, next, reward, terminated: false }
    }

    /// An outcome that ends the episode.
    pub fn ending_in(next: S, probability: f64, reward: f64) -> Self {
        Self { probability, next, reward, terminated: true }
    }

    /// The same outcome, with its next state put in other terms.
    pub fn map<T>(self, convert: impl FnOnce(S) -> T) -> Outcome<T> {
        let Self { probability, next, reward, terminated } = self;
        Outcome { probability, next: convert(next), reward, terminated }
    }
}

/// A finite Markov decision process: flat, validated and immutable.
///
/// Make one with a [`Model`](crate::Model) or an [`MdpBuilder`](crate::MdpBuilder). Then:
///
/// - every pair has outcomes with positive probabilities and finite rewards;
/// - a pair's probabilities sum to 1 up to rounding, and are read as summing to exactly 1;
/// - every outcome that leads to a state with no actions is marked as terminated.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "pickle", derive(serde::Serialize, serde::Deserialize))]
pub struct Mdp {
    pub(crate) shape: Shape,
    pub(crate) rows: OutcomeRows,
    pub(crate) objective: Objective,
    /// The objective's discount, which every backup needs.
    pub(crate) gamma: f64,
    pub(crate) terminal_values: Option<Vec<f64>>,
    pub(crate) start: Vec<f64>,
    pub(crate) time_limit: Option<u32>,
    pub(crate) state_labels: Labels,
    pub(crate) action_labels: Labels,
    pub(crate) layout: Option<GridLayout>,
    /// If the outcomes depend on the stage: every stage but the first, with 1, 2, … steps left.
    pub(crate) later_stages: Option<Vec<Mdp>>,
    pub(crate) repetition: Option<Repetition>,
    pub(crate) estimated_from: Option<u64>,
}

/// The outcomes of all pairs, as compressed sparse rows.
///
/// In each row the continuing outcomes come first, so a backup reads one run of `next` and
/// `probability` and needs no mask.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "pickle", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct OutcomeRows {
    /// By pair: the index of its action's label.
    pub action: Vec<u32>,
    /// By pair, and one more: where its outcomes begin.
    pub begin: Vec<u32>,
    /// By pair: where its continuing outcomes end.
    pub continuing_end: Vec<u32>,
    /// By pair.
    pub mean_reward: Vec<f64>,
    /// By outcome.
    pub next: Vec<u32>,
    /// By outcome.
    pub probability: Vec<f64>,
    /// By outcome; empty where the pair alone decides every reward.
    pub reward: Vec<f64>,
    /// Whether any outcome terminates.
    pub episodic: bool,
    /// The most outcomes of any pair.
    pub longest: usize,
    /// Whether the next states ascend in each row of [`OutcomeRows::LONG`] or more continuing outcomes.
    pub long_rows_ascend: bool,
}

impl OutcomeRows {
    pub const LONG: usize = 8;

    pub fn span(&self, pair: usize) -> Range<usize> {
        self.begin[pair] as usize..self.begin[pair + 1] as usize
    }

    /// Whether each action of `state`, if it has any, stays there for reward 0.
    pub fn is_absorbing(&self, shape: &Shape, state: usize) -> bool {
        shape.pairs_of(state).all(|pair| {
            let pays = |i| *self.reward.get(i).unwrap_or(&self.mean_reward[pair]) != 0.0;
            self.span(pair).all(|i| self.next[i] as usize == state && !pays(i))
        })
    }

    pub fn always_terminates(&self, shape: &Shape, state: usize) -> bool {
        shape.pairs_of(state).all(|pair| self.continuing_end[pair] == self.begin[pair])
    }
}

impl Mdp {
    /// The number of actions in each state, and the numbering of pairs.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.shape.states()
    }

    /// The number of outcomes, over all pairs.
    pub fn outcome_count(&self) -> usize {
        self.rows.next.len()
    }

    /// The most outcomes of any pair.
    pub fn max_outcomes(&self) -> usize {
        self.rows.longest
    }

    /// What is to be optimised.
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// The objective's criterion.
    pub fn criterion(&self) -> Criterion {
        self.objective.criterion
    }

    /// Whether the rewards are the user's own, or negated costs.
    pub fn sense(&self) -> Sense {
        self.objective.sense
    }

    /// What each state is worth at the deadline of a finite horizon, unless all are worth 0.
    pub fn terminal_values(&self) -> Option<&[f64]> {
        self.terminal_values.as_deref()
    }

    /// The discount γ. It is 1 for the total and the average reward.
    pub fn gamma(&self) -> f64 {
        self.gamma
    }

    /// The probability that an episode starts in each state.
    pub fn start(&self) -> &[f64] {
        &self.start
    }

    /// The mean of `values` under the start distribution.
    pub fn start_value(&self, values: &[f64]) -> f64 {
        // States that never start an episode are skipped, since 0 × ∞ is NaN.
        let starts = self.start.iter().zip(values).filter(|(p, _)| **p > 0.0);
        starts.fold(0.0, |sum, (p, value)| sum + p * value)
    }

    /// The model's own limit on the length of a simulated episode. It does not affect any value.
    pub fn time_limit(&self) -> Option<u32> {
        self.time_limit
    }

    /// Whether `state` has no actions. Such a state is worth 0.
    #[inline]
    pub fn is_terminal(&self, state: usize) -> bool {
        self.shape.actions(state) == 0
    }

    /// Whether `state` is terminal, or is written as Gymnasium writes a terminal state: each action
    /// stays there for reward 0, and terminates.
    pub fn is_idle(&self, state: usize) -> bool {
        self.is_absorbing(state) && self.rows.always_terminates(&self.shape, state)
    }

    /// Whether nothing more is paid in `state`: each action, if any, stays there for reward 0, and
    /// a deadline pays nothing there. The episode need not end.
    pub fn is_absorbing(&self, state: usize) -> bool {
        self.rows.is_absorbing(&self.shape, state)
            && self.terminal_values().is_none_or(|values| values[state] == 0.0)
    }

    /// Everything that can happen after `pair`, continuing outcomes first.
    pub fn outcomes(&self, pair: usize) -> impl ExactSizeIterator<Item = Outcome> + Clone + '_ {
        let rows = &self.rows;
        rows.span(pair).map(move |i| Outcome {
            probability: rows.probability[i],
            next: rows.next[i] as usize,
            reward: *rows.reward.get(i).unwrap_or(&rows.mean_reward[pair]),
            terminated: i >= rows.continuing_end[pair] as usize,
        })
    }

    /// The next states and probabilities of the outcomes of `pair` that do not terminate.
    #[inline]
    pub fn continuing(&self, pair: usize) -> (&[u32], &[f64]) {
        let span = self.rows.begin[pair] as usize..self.rows.continuing_end[pair] as usize;
        (&self.rows.next[span.clone()], &self.rows.probability[span])
    }

    /// Whether some outcome of `pair` terminates.
    pub fn can_terminate(&self, pair: usize) -> bool {
        self.rows.continuing_end[pair] < self.rows.begin[pair + 1]
    }

    /// Whether any outcome terminates.
    pub fn is_episodic(&self) -> bool {
        self.rows.episodic
    }

    /// The expected reward of `pair`. It is rounded only if the pair's outcomes pay differently.
    pub fn mean_reward(&self, pair: usize) -> f64 {
        self.rows.mean_reward[pair]
    }

    /// The expected reward of every pair.
    pub fn mean_rewards(&self) -> &[f64] {
        &self.rows.mean_reward
    }

    /// Whether some pair's outcomes pay different rewards.
    pub fn has_random_rewards(&self) -> bool {
        !self.rows.reward.is_empty()
    }

    /// The names of the states.
    pub fn state_labels(&self) -> &Labels {
        &self.state_labels
    }

    /// The names of the actions of all states, indexed by [`Mdp::action_id`].
    pub fn action_labels(&self) -> &Labels {
        &self.action_labels
    }

    /// Which of the model's actions the `action`th legal action of `state` is.
    pub fn action_id(&self, state: usize, action: usize) -> usize {
        self.rows.action[self.shape.pair(state, action)] as usize
    }

    /// One more than the highest [id](Mdp::action_id) of any action.
    pub fn action_ids(&self) -> usize {
        self.rows.action.iter().max().map_or(0, |&id| id as usize + 1)
    }

    /// The name of `state`.
    pub fn state_label(&self, state: usize) -> Cow<'_, str> {
        self.state_labels.get(state)
    }

    /// The name of the `action`th legal action of `state`.
    pub fn action_label(&self, state: usize, action: usize) -> Cow<'_, str> {
        self.action_labels.get(self.action_id(state, action))
    }

    /// Where the states lie, if the model is a grid.
    pub fn layout(&self) -> Option<&GridLayout> {
        self.layout.as_ref()
    }

    /// If the model is an estimate: the number of steps that were counted to make it.
    pub fn estimated_from(&self) -> Option<u64> {
        self.estimated_from
    }

    /// The legal action of `state` that has this label.
    ///
    /// Where actions are named by words, a number stands for an id, as it does in Gymnasium.
    pub fn find_action(&self, state: usize, label: &str) -> Result<usize, SettingError> {
        let actions = || 0..self.shape.actions(state);
        let name = |action| self.action_label(state, action);
        let number = |action| match name(action).parse::<f64>() {
            Ok(_) => whole_number(&name(action)),
            Err(_) => Some(self.action_id(state, action) as i64),
        };
        let by_number =
            || whole_number(label).and_then(|n| actions().find(|&a| number(a) == Some(n)));
        actions().find(|&action| name(action) == label).or_else(by_number).ok_or_else(|| {
            let what = format!("action in state {} called", self.state_label(state));
            unknown(&what, label, &actions().map(name).collect::<Vec<Cow<str>>>())
        })
    }

    /// An error for a label that no state has, which points to labels that some do.
    pub fn unknown_state(&self, label: &str) -> SettingError {
        let Some(names) = self.state_labels.names() else {
            let hint = format!("the states are numbered from 0 to {}", self.states() - 1);
            return SettingError::with_hint("state", label, &hint);
        };
        unknown("state", label, names)
    }
}

/// The effective horizon 1 / (1 − γ). It is a scale, not a cut-off: later rewards still count.
///
/// ```
/// assert_eq!(mdp_core::effective_horizon(0.75), 4.0);
/// ```
pub fn effective_horizon(gamma: f64) -> f64 {
    1.0 / (1.0 - gamma)
}

/// The most labels that a message lists.
const LISTED: usize = 20;

fn unknown(what: &str, label: &str, known: &[impl AsRef<str>]) -> SettingError {
    let names = known.iter().map(AsRef::as_ref);
    match names.clone().min_by_key(|name| strsim::levenshtein(name, label)) {
        Some(nearest) if known.len() > LISTED => {
            SettingError::with_hint(what, label, &format!("the nearest is `{nearest}`"))
        }
        _ => SettingError::unknown(what, label, names),
    }
}
