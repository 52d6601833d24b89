//! An answer as one JSON object, written as it is made, since a model may have millions of states.

use std::io::{self, Write};

use mdp_core::Labels;
use mdp_core::json::{List, Number, States};
use serde::{Serialize, Serializer};

use super::answer::Answer;
use crate::chunks::write_in_chunks;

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

impl Answer {
    /// Writes one JSON object on one line. `docs/solving.md` lists its keys.
    pub fn write_json(&self, out: &mut dyn Write, extras: Extras) -> io::Result<()> {
        let (mdp, solution, states) = (&self.mdp, &self.solution, self.mdp.states());
        let by_id = |id| Label(mdp.action_labels(), id);
        let action = |state, action| by_id(mdp.action_id(state, action));
        let mut object = JsonWriter { out, separator: "{" };
        object.list("states", states, 1, |state| Label(mdp.state_labels(), state))?;
        if mdp.state_labels().columns().is_some() {
            let labels = serde_json::to_value(States(mdp.state_labels(), states))?;
            object.entry("state_columns", &labels["state_columns"])?;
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
