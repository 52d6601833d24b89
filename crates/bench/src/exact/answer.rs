//! A solution in the model's own terms, and the same as one JSON object. That is written as it is
//! made, since a model may have millions of states.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Instant;

use learners::dp::{self, Options, Solution, SolveError};
use mdp_core::json::{List, Number, StateColumns};
use mdp_core::{ActionValues, Labels, Mdp, Policy};
use serde::{Serialize, Serializer};

use crate::chunks::write_in_chunks;
use crate::words::estimate_from;

/// A bound above this share of the largest value deserves a note.
const WIDE_BOUND: f64 = 1e-4;

/// The policy whose values are wanted.
pub enum Goal {
    /// The best one that acts at random with probability `epsilon`. At 0 that is the optimal one.
    Best { epsilon: f64 },
    /// The entropy-regularised optimum. See [`dp::solve_soft`].
    Soft { temperature: f64 },
    /// A given one. With a finite horizon it may be one for the unrolled model.
    Follow(Policy),
}

/// What `solve` and `evaluate` find. Every number has the user's sign.
pub struct Answer {
    pub mdp: Arc<Mdp>,
    /// The solver's own result, in which costs are negated.
    pub solution: Solution,
    goal: Goal,
    /// V by state: at the first step of a horizon, and relative with the average reward.
    pub values: Vec<f64>,
    /// With the average reward: the gain of each state.
    pub gains: Option<Vec<f64>>,
    /// If it was asked for: where the policy spends its time. See [`Solution::occupancy`].
    pub occupancy: Option<Vec<f64>>,
    /// With the occupancy: where episodes end. See [`Solution::endings`].
    pub endings: Option<Vec<f64>>,
    /// How long the solver took.
    pub seconds: f64,
    /// Whether the best bound that could be proven leaves few digits.
    pub has_wide_bound: bool,
}

impl Answer {
    pub fn find(
        mdp: Arc<Mdp>,
        goal: Goal,
        options: &Options,
        with_occupancy: bool,
    ) -> Result<Self, SolveError> {
        let began = Instant::now();
        let solution = match &goal {
            Goal::Best { epsilon } => dp::solve_epsilon_greedy(&mdp, *epsilon, options),
            Goal::Soft { temperature } => dp::solve_soft(&mdp, *temperature, options),
            Goal::Follow(policy) => dp::evaluate(&mdp, policy, options),
        }?;
        let seconds = began.elapsed().as_secs_f64();
        let reported = |all: &[f64]| all.iter().map(|&value| mdp.sense().report(value)).collect();
        let bounded = solution.gains().unwrap_or(solution.values()).iter().map(|value| value.abs());
        let size = bounded.filter(|size| size.is_finite()).fold(1.0, f64::max);
        Ok(Self {
            values: reported(solution.values()),
            gains: solution.gains().map(reported),
            occupancy: with_occupancy.then(|| solution.occupancy(&mdp)).transpose()?,
            endings: with_occupancy.then(|| solution.endings(&mdp).ok()).flatten(),
            has_wide_bound: options.tolerance.is_none()
                && solution.error_bound() > WIDE_BOUND * size,
            mdp,
            solution,
            goal,
            seconds,
        })
    }

    /// The mean of V over the start distribution. NaN if episodes can start at both infinities.
    pub fn start_value(&self) -> f64 {
        self.mdp.sense().report(self.mdp.start_value(self.solution.values()))
    }

    /// With the average reward: the mean gain over the start distribution.
    pub fn start_gain(&self) -> Option<f64> {
        let gains = self.gains.as_ref()?;
        let is_common = gains.iter().all(|&gain| gain == gains[0]);
        Some(if is_common { gains[0] } else { self.mdp.start_value(gains) })
    }

    /// With a horizon and [`Options::stage_values`]: V of `state` with so many steps left, from 1.
    pub fn stage_value(&self, steps_left: usize, state: usize) -> Option<f64> {
        Some(self.mdp.sense().report(self.solution.stages()?.values(steps_left)?[state]))
    }

    /// With a horizon: the [id](Mdp::action_id) of the one action in `state` with so many steps left.
    pub fn stage_action(&self, steps_left: usize, state: usize) -> Option<usize> {
        let action = self.solution.stages()?.action(steps_left, state)?;
        Some(self.mdp.stage(steps_left).action_id(state, action))
    }

    /// The occupancy and, if an episode can end, the endings, each with the heading of its column.
    pub fn occupancy_columns(&self) -> impl Iterator<Item = (&'static str, &Vec<f64>)> {
        let endings = self.endings.iter().filter(|all| all.iter().any(|&chance| chance > 0.0));
        self.occupancy
            .iter()
            .map(|all| ("occupancy", all))
            .chain(endings.map(|all| ("ending", all)))
    }

    /// Q and the advantage.
    pub fn action_values(&self) -> [ActionValues; 2] {
        let q = self.solution.action_values(&self.mdp);
        let advantage = q.advantage(self.solution.values());
        let mut tables = [q, advantage];
        for entry in tables.iter_mut().flat_map(ActionValues::entries_mut) {
            *entry = self.mdp.sense().report(*entry);
        }
        tables
    }

    /// The one action that describes the policy in `state`, if there is one. An ε-greedy or a
    /// softmax policy is described by its likeliest action.
    pub fn action(&self, state: usize) -> Option<usize> {
        let policy = self.solution.policy();
        match self.goal {
            Goal::Best { epsilon: 0.0 | 1.0 } | Goal::Follow(_) => policy.action(state),
            _ => policy.choices(state).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(action, _)| action),
        }
    }

    /// Whether the policy in `state` is best told by the probability of each action.
    pub fn is_random(&self, state: usize) -> bool {
        matches!(self.goal, Goal::Soft { .. }) || self.action(state).is_none()
    }

    /// The actions to show for `state`: with `ties` all the best, and otherwise the policy's own.
    pub fn shown_actions(&self, state: usize, ties: bool) -> Vec<usize> {
        match self.action(state) {
            _ if ties => self.solution.best_actions(&self.mdp, state),
            Some(action) => vec![action],
            None => self.solution.policy().choices(state).map(|(action, _)| action).collect(),
        }
    }

    /// What the user should be told, since the numbers do not show it.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let bounded = self.gains.as_ref().unwrap_or(&self.values);
        if let count @ 1.. = bounded.iter().filter(|value| value.is_infinite()).count() {
            let remedy = "`average=true` gives the long-run mean per step";
            notes.push(format!("the total is infinite in {count} of the states; {remedy}"));
        }
        if let Some(state) = self.solution.taken_as_even() {
            notes.push(format!(
                "a loop through state {} breaks even to within the rounding of its own numbers, \
                 and is taken as even; the error bound is then an estimate, and not proven",
                self.mdp.state_label(state)
            ));
        }
        if self.has_wide_bound {
            notes.push("the error bound is wide, but is the best that could be proven".to_owned());
        }
        if self.occupancy.is_some() && self.endings.is_none() {
            notes.push("episodes are too long to work out where they end".to_owned());
        }
        if let Some(steps) = self.mdp.estimated_from() {
            let scope = "the error bound holds for it, and not for the real task";
            notes.push(format!("the model is {}, so {scope}", estimate_from(steps)));
        }
        notes
    }

    /// Writes one JSON object on one line. `docs/solving.md` lists its keys.
    pub fn write_json(&self, out: &mut dyn Write, extras: Extras) -> io::Result<()> {
        let (mdp, solution, states) = (&self.mdp, &self.solution, self.mdp.states());
        let by_id = |id| Label(mdp.action_labels(), id);
        let action = |state, action| by_id(mdp.action_id(state, action));
        let mut object = JsonWriter { out, separator: "{" };
        object.list("states", states, 1, |state| Label(mdp.state_labels(), state))?;
        if mdp.state_labels().columns().is_some() {
            object.entry("state_columns", StateColumns(mdp.state_labels(), states))?;
        }
        object.list("values", states, 1, |state| Number(self.values[state]))?;
        object.list("policy", states, 1, |state| Some(action(state, self.action(state)?)))?;
        object.entry("start_value", Number(self.start_value()))?;
        if let Some(gains) = &self.gains {
            object.list("gain", states, 1, |state| Number(gains[state]))?;
            object.entry("start_gain", self.start_gain())?;
            object.entry("values_bound", Number(solution.values_bound()))?;
        }
        object.entry("error_bound", solution.error_bound())?;
        object.entry("seconds", self.seconds)?;
        object.entry("backups", solution.backups())?;
        if !mdp.criterion().has_gain() {
            object.entry("gamma", mdp.gamma())?;
        }
        if let Some(stages) = solution.stages() {
            let horizon = stages.horizon();
            object.entry("horizon", horizon)?;
            if !stages.is_stationary() {
                object.list("policy_by_step", horizon, states, |step| {
                    List((0..states).map(move |s| self.stage_action(horizon - step, s).map(by_id)))
                })?;
            }
            if extras.stages {
                object.list("values_by_step", horizon, states, |step| {
                    List((0..states).map(move |s| self.stage_value(horizon - step, s).map(Number)))
                })?;
            }
        }
        for (key, by_state) in [("occupancy", &self.occupancy), ("endings", &self.endings)] {
            if let Some(by_state) = by_state {
                object.list(key, states, 1, |state| Number(by_state[state]))?;
            }
        }
        let width = mdp.shape().pairs().div_ceil(states);
        if extras.ties {
            object.list("optimal_actions", states, width, |state| {
                List(solution.best_actions(mdp, state).into_iter().map(move |a| action(state, a)))
            })?;
        }
        if extras.q {
            object.list("actions", states, width, |state| {
                List((0..mdp.shape().actions(state)).map(move |a| action(state, a)))
            })?;
            let ([q, advantage], policy) = (self.action_values(), solution.policy().table());
            for (key, table) in [("q", q), ("advantage", advantage), ("probabilities", policy)] {
                object
                    .list(key, states, width, |s| List(table.row(s).iter().copied().map(Number)))?;
            }
        }
        object.entry("notes", self.notes())?;
        object.out.write_all(b"}\n")
    }
}

/// The parts of an [`Answer`] that are given only on request.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extras {
    /// Every best action of each state.
    pub ties: bool,
    /// Q, the advantage and the probability of every action.
    pub q: bool,
    /// The values of every stage of a horizon, if the solver kept them.
    pub stages: bool,
}

struct JsonWriter<'a> {
    out: &'a mut dyn Write,
    separator: &'static str,
}

impl JsonWriter<'_> {
    fn key(&mut self, key: &str) -> io::Result<()> {
        write!(self.out, "{}\"{key}\":", std::mem::replace(&mut self.separator, ","))
    }

    fn entry(&mut self, key: &str, value: impl Serialize) -> io::Result<()> {
        self.key(key)?;
        Ok(serde_json::to_writer(&mut self.out, &value)?)
    }

    /// A list of so many `items`, each of about so many `cells`.
    fn list<T: Serialize>(
        &mut self,
        key: &str,
        items: usize,
        cells: usize,
        item: impl Fn(usize) -> T + Sync,
    ) -> io::Result<()> {
        self.key(key)?;
        write_in_chunks(self.out, items, cells, |out, mut indices| {
            indices.try_for_each(|index| {
                out.push(if index == 0 { b'[' } else { b',' });
                Ok(serde_json::to_writer(&mut *out, &item(index))?)
            })
        })?;
        self.out.write_all(b"]")
    }
}

/// The label with this index. Unlike [`Labels::get`], it makes no string for a number.
struct Label<'a>(&'a Labels, usize);

impl Serialize for Label<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.names() {
            Some(names) => serializer.serialize_str(&names[self.1]),
            None => serializer.serialize_str(itoa::Buffer::new().format(self.1)),
        }
    }
}
