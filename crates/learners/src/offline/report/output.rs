//! A report as one JSON object, and as CSV tables.

use std::io::{self, Write};

use mdp_core::formats::{ANY, CsvWriter};
use mdp_core::json::{List, Number, StateColumns};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::{Change, FitReport};

#[derive(Serialize)]
struct ChangeJson<Label> {
    state: Label,
    usual_action: Label,
    usual_share: f64,
    action: Option<Label>,
    gain: Number,
}

impl Serialize for FitReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let change = |&Change { state, usual_action, usual_share, gain }| ChangeJson {
            state: self.state_labels().get(state),
            usual_action: self.action_labels().get(usual_action),
            usual_share,
            action: self.action(state),
            gain: Number(gain),
        };
        let (labels, states) = (self.state_labels(), 0..self.states());
        let mut map = serializer.serialize_map(None)?;
        self.serialize_headline(&mut map)?;
        // The lists that grow with the states are streamed.
        map.serialize_entry("changes", &List(self.changes.iter().map(change)))?;
        map.serialize_entry("states", &List(states.clone().map(|state| labels.get(state))))?;
        if labels.columns().is_some() {
            map.serialize_entry("state_columns", &StateColumns(labels, states.len()))?;
        }
        map.serialize_entry("values", &List(self.values.iter().copied().map(Number)))?;
        map.serialize_entry("policy", &List(states.clone().map(|state| self.action(state))))?;
        map.serialize_entry("visits", &List(states.map(|state| self.visits(state))))?;
        if let Some(truth) = &self.truth {
            map.serialize_entry("true_values", &List(truth.values.iter().copied().map(Number)))?;
        }
        map.end()
    }
}

impl FitReport {
    /// Adds the entries of the report's JSON to `map`, but for the lists that grow with the states.
    pub fn serialize_headline<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry("verdict", &self.verdict)?;
        map.serialize_entry("held_out", &self.held_out)?;
        map.serialize_entry("behavior", &self.behavior)?;
        map.serialize_entry("improvement", &self.improvement)?;
        map.serialize_entry("start_value", &Number(self.start_value))?;
        map.serialize_entry("penalised_start_value", &self.penalised_start_value.map(Number))?;
        map.serialize_entry("unseen_value", &self.unseen_value.map(Number))?;
        map.serialize_entry("error_bound", &Number(self.error_bound))?;
        map.serialize_entry("error_bound_concerns", "the empirical model, not the world")?;
        map.serialize_entry("gamma", &self.gamma)?;
        map.serialize_entry("method", self.method.name())?;
        map.serialize_entry("start_from", &self.start)?;
        map.serialize_entry("coverage", &self.coverage)?;
        if let Some(truth) = &self.truth {
            map.serialize_entry("true_start_value", &Number(truth.start_value))?;
            map.serialize_entry("optimal_start_value", &Number(truth.optimal_start_value))?;
        }
        if let Some(evaluation) = &self.evaluation {
            map.serialize_entry("evaluation", evaluation)?;
        }
        map.serialize_entry("seconds", &self.seconds)
    }

    /// Writes the value of each state.
    pub fn write_values(&self, out: impl Write) -> io::Result<()> {
        let labels = self.state_labels();
        let mut table = CsvWriter::new(out, &labels.header(&["value", "unseen", "true_value"]))?;
        for (state, &value) in self.values.iter().enumerate() {
            table.state(labels, state).number(value).flag(self.is_unseen(state));
            table.optional_number(self.true_value(state)).end_row()?;
        }
        table.finish()
    }

    /// Writes the policy. Its last row says to act at random wherever there is no data.
    pub fn write_policy(&self, out: impl Write) -> io::Result<()> {
        let labels = self.state_labels();
        let header = labels.header(&["action"]);
        let mut table = CsvWriter::new(out, &header)?;
        for state in 0..self.states() {
            if let Some(action) = self.action(state) {
                table.state(labels, state).label(&action).end_row()?;
            }
        }
        header.iter().fold(&mut table, |row, _| row.label(ANY)).end_row()?;
        table.finish()
    }

    /// Writes how often each pair was tried.
    pub fn write_visits(&self, out: impl Write) -> io::Result<()> {
        let labels = self.state_labels();
        let mut table = CsvWriter::new(out, &labels.header(&["action", "visits"]))?;
        for state in 0..self.states() {
            for (action, visits, _) in self.logged_actions(state) {
                table.state(labels, state).label(&self.action_labels().get(action));
                table.integer(visits).end_row()?;
            }
        }
        table.finish()
    }
}
