//! A report as one JSON object, and as CSV tables.

use std::io::{self, Write};

use mdp_core::formats::{ANY, CsvWriter};
use mdp_core::json::{List, Number, States};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::{Change, FitReport};

/// The lists that grow with the states are streamed.
#[derive(Serialize)]
struct ReportJson<'a, Changes, Values, Actions, Visits, TrueValues> {
    #[serde(flatten)]
    rest: WithoutLists<'a>,
    changes: Changes,
    #[serde(flatten)]
    states: States<'a>,
    values: Values,
    policy: Actions,
    visits: Visits,
    #[serde(skip_serializing_if = "Option::is_none")]
    true_values: Option<TrueValues>,
}

#[derive(Serialize)]
struct ChangeJson<Label> {
    state: Label,
    usual_action: Label,
    usual_share: f64,
    action: Option<Label>,
    gain: Number,
}

struct WithoutLists<'a>(&'a FitReport);

impl Serialize for FitReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let change = |&Change { state, usual_action, usual_share, gain }| ChangeJson {
            state: self.state_labels().get(state),
            usual_action: self.action_labels().get(usual_action),
            usual_share,
            action: self.action(state),
            gain: Number(gain),
        };
        let json = ReportJson {
            rest: WithoutLists(self),
            changes: List(self.changes.iter().map(change)),
            states: States(self.state_labels(), self.states()),
            values: numbers(&self.values),
            policy: List((0..self.states()).map(|state| self.action(state))),
            visits: List((0..self.states()).map(|state| self.visits(state))),
            true_values: self.truth.as_ref().map(|truth| numbers(&truth.values)),
        };
        json.serialize(serializer)
    }
}

fn numbers(values: &[f64]) -> impl Serialize {
    List(values.iter().copied().map(Number))
}

impl FitReport {
    /// The report's JSON, but for the lists that grow with the states.
    pub fn without_lists(&self) -> impl Serialize {
        WithoutLists(self)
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

impl Serialize for WithoutLists<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (report, mut map) = (self.0, serializer.serialize_map(None)?);
        map.serialize_entry("verdict", &report.verdict)?;
        map.serialize_entry("held_out", &report.held_out)?;
        map.serialize_entry("behavior", &report.behavior)?;
        map.serialize_entry("improvement", &report.improvement)?;
        map.serialize_entry("start_value", &Number(report.start_value))?;
        map.serialize_entry("penalised_start_value", &report.penalised_start_value.map(Number))?;
        map.serialize_entry("unseen_value", &report.unseen_value.map(Number))?;
        map.serialize_entry("error_bound", &Number(report.error_bound))?;
        map.serialize_entry("error_bound_concerns", "the empirical model, not the world")?;
        map.serialize_entry("gamma", &report.gamma)?;
        map.serialize_entry("method", &report.method)?;
        map.serialize_entry("start_from", &report.start)?;
        map.serialize_entry("coverage", &report.coverage)?;
        if let Some(truth) = &report.truth {
            map.serialize_entry("true_start_value", &Number(truth.start_value))?;
            map.serialize_entry("optimal_start_value", &Number(truth.optimal_start_value))?;
        }
        if let Some(evaluation) = &report.evaluation {
            map.serialize_entry("evaluation", evaluation)?;
        }
        map.serialize_entry("seconds", &report.seconds)?;
        map.end()
    }
}
