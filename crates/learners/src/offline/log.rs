//! A log, boiled down to how often each transition was seen.

use std::borrow::Cow;
use std::path::Path;

use mdp_core::formats::{Renames, read_log};
use mdp_core::{FileError, Labels, MdpBuilder, ModelError, Shape};

use super::{Error, Keep, Recorder};

/// Logged experience. Its memory follows the distinct transitions, unless the steps are kept too.
///
/// The actions of a state are those that the log shows there, so no method can choose another.
#[derive(Debug, Clone)]
pub struct Log {
    pub(super) shape: Shape,
    pub(super) state_labels: Labels,
    pub(super) action_labels: Labels,
    pub(super) action_count: usize,
    /// By pair.
    pub(super) pairs: Vec<Pair>,
    /// Sorted by pair.
    pub(super) edges: Vec<Edge>,
    /// By state: how many episodes start there.
    pub(super) starts: Vec<u64>,
    /// Whether `starts` is the user's choice, and so says nothing of the episodes.
    pub(super) start_is_chosen: bool,
    /// By state: whether an episode went on there, or was cut there.
    pub(super) continued_into: Vec<bool>,
    pub(super) marks_termination: bool,
    pub(super) lowest_reward: f64,
    pub(super) highest_reward: f64,
    pub(super) totals: Totals,
    /// In the order of the log; empty unless kept.
    pub(super) steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    pub state: u32,
    /// The index of the action's label.
    pub action: u32,
    pub visits: u64,
    pub first_edge: u32,
    pub edge_count: u32,
}

/// A distinct transition, with the rewards that it paid.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Edge {
    pub pair: u32,
    pub next: u32,
    pub terminated: bool,
    pub count: u64,
    pub mean_reward: f64,
    /// Σ (r − mean)²
    pub scatter: f64,
}

impl Edge {
    pub fn reward_variance(&self) -> f64 {
        self.scatter / self.count as f64
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    pub edge: u32,
    pub episode: u32,
    pub reward: f64,
    /// 0 if it was not logged.
    pub behavior_probability: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Totals {
    pub steps: u64,
    pub episodes: u64,
    pub terminated: u64,
    /// Steps that do not begin where the last one of their episode ended.
    pub gaps: u64,
}

impl Log {
    /// Reads a table of `state,action,reward,next_state`, and any of
    /// `terminated,truncated,episode,behavior_probability`.
    pub fn read(path: &Path, columns: &Renames, keep: Keep) -> Result<Self, FileError> {
        let mut recorder = Recorder::new(keep);
        let marks_termination = read_log(path, columns, |row| Ok(recorder.record(row)?))?;
        let log = recorder.finish().map_err(|empty| FileError::new(path, empty.to_string()))?;
        let spelling = log
            .state_labels
            .check_spelling("state")
            .and(log.action_labels.check_spelling("action"));
        spelling.map_err(|problem| FileError::new(path, problem))?;
        Ok(Self { marks_termination, ..log })
    }

    /// The number of logged actions in each state.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The name of `state`.
    pub fn state_label(&self, state: usize) -> Cow<'_, str> {
        self.state_labels.get(state)
    }

    /// The name of the `action`th logged action of `state`.
    pub fn action_label(&self, state: usize, action: usize) -> Cow<'_, str> {
        self.action_labels.get(self.pairs[self.shape.pair(state, action)].action as usize)
    }

    /// How often the `action`th logged action of `state` was taken.
    pub fn visits(&self, state: usize, action: usize) -> u64 {
        self.pairs[self.shape.pair(state, action)].visits
    }

    /// Whether the task can go on in `state`, but the log shows no action there.
    pub fn is_unseen(&self, state: usize) -> bool {
        self.continued_into[state] && self.shape.actions(state) == 0
    }

    pub(super) fn edges_of(&self, pair: usize) -> &[Edge] {
        let Pair { first_edge, edge_count, .. } = self.pairs[pair];
        &self.edges[first_edge as usize..][..edge_count as usize]
    }

    /// The same log, valued from the state with this label and not from where its episodes start.
    pub fn starting_in(mut self, label: &str) -> Result<Self, ModelError> {
        let state = self.state_labels.finder(self.shape.states())(label);
        let stray = || ModelError::Start(format!("names `{label}`, which is not in the log"));
        let state = state.ok_or_else(stray)?;
        self.starts.fill(0);
        self.starts[state] = 1;
        self.start_is_chosen = true;
        Ok(self)
    }

    /// The same log with every reward negated, for rewards that are costs.
    pub fn negated(mut self) -> Self {
        self.edges.iter_mut().for_each(|edge| edge.mean_reward = 0.0 - edge.mean_reward);
        self.steps.iter_mut().for_each(|step| step.reward = 0.0 - step.reward);
        (self.lowest_reward, self.highest_reward) = (-self.highest_reward, -self.lowest_reward);
        self
    }

    /// The counts for a task that ends after `horizon` steps, in which `s@n` is `s` with `n` left.
    ///
    /// Every step counts as evidence at every `n`. A log whose labels hold `n` already is unchanged.
    pub fn with_horizon(self, horizon: usize) -> Result<Self, Error> {
        let states = self.shape.states();
        let is_timed =
            |label: &str| label.rsplit_once('@').is_some_and(|(_, n)| n.parse::<u32>().is_ok());
        if horizon == 0 {
            return Err(ModelError::NoSteps("horizon").into());
        }
        if (0..states).all(|state| is_timed(&self.state_label(state))) {
            return Ok(self);
        }
        let all_states = states.saturating_mul(horizon.saturating_add(1));
        MdpBuilder::check_size(all_states, self.edges.len().saturating_mul(horizon))?;

        let (mut pairs, mut edges) = (Vec::new(), Vec::new());
        for elapsed in 0..horizon {
            let (first_state, first_pair) = ((elapsed * states) as u32, pairs.len() as u32);
            pairs.extend(self.pairs.iter().map(|&pair| Pair {
                state: first_state + pair.state,
                first_edge: edges.len() as u32 + pair.first_edge,
                ..pair
            }));
            edges.extend(self.edges.iter().map(|&edge| Edge {
                pair: first_pair + edge.pair,
                next: first_state + states as u32 + edge.next,
                terminated: edge.terminated || elapsed + 1 == horizon,
                ..edge
            }));
        }
        let has_time = |state: usize| state < states * horizon;
        let actions = |state| if has_time(state) { self.shape.actions(state % states) } else { 0 };
        let label =
            |state| format!("{}@{}", self.state_label(state % states), horizon - state / states);
        Ok(Self {
            shape: Shape::new((0..all_states).map(actions)),
            state_labels: Labels::named((0..all_states).map(label)),
            starts: (0..all_states).map(|s| self.starts.get(s).copied().unwrap_or(0)).collect(),
            continued_into: (0..all_states)
                .map(|s| has_time(s) && self.continued_into[s % states])
                .collect(),
            pairs,
            edges,
            steps: Vec::new(),
            ..self
        })
    }
}
