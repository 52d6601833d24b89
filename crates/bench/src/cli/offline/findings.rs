//! All that `tabrl fit` finds, and the files that it saves.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use learners::offline::{Coverage, Estimates, Fit, Interval, Log, Method};
use mdp_core::formats::{CsvWriter, write_atomically};

pub struct Findings<'a> {
    pub log: &'a Log,
    pub method: Method,
    /// Whether the rewards are negated costs.
    pub costs: bool,
    pub seconds: f64,
    pub fit: Fit,
    pub coverage: Coverage,
    pub truth: Option<Truth>,
    pub evaluation: Option<Evaluation>,
}

/// What the fitted policy is really worth.
pub struct Truth {
    /// By state of the log.
    pub values: Vec<Option<f64>>,
    pub start_value: f64,
    pub optimal_start_value: f64,
}

/// What the log says of the policy that `--policy` names.
pub struct Evaluation {
    pub policy: String,
    pub estimates: Estimates,
    pub coverage: Coverage,
    pub exact: Option<f64>,
}

impl Findings<'_> {
    /// A value, as a cost if the rewards are costs. Both forms turn −0 into 0.
    pub fn reported(&self, value: f64) -> f64 {
        if self.costs { 0.0 - value } else { 0.0 + value }
    }

    pub fn reported_interval(&self, Interval { value, bounds }: Interval) -> Interval {
        let bounds = bounds.map(|(low, high)| (self.reported(low), self.reported(high)));
        Interval { value: self.reported(value), bounds: bounds.map(|(a, b)| (a.min(b), a.max(b))) }
    }

    pub fn states(&self) -> usize {
        self.fit.values.len()
    }

    pub fn value(&self, state: usize) -> f64 {
        self.reported(self.fit.values[state])
    }

    pub fn true_value(&self, state: usize) -> Option<f64> {
        Some(self.reported(self.truth.as_ref()?.values[state]?))
    }

    pub fn action(&self, state: usize) -> Option<Cow<'_, str>> {
        self.fit.actions[state].map(|action| self.log.action_label(state, action))
    }

    /// How often the log takes the action that was chosen.
    pub fn visits(&self, state: usize) -> u64 {
        self.fit.actions[state].map_or(0, |action| self.log.visits(state, action))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        write_atomically(&folder.join("values.csv"), |out| self.write_values(out))?;
        write_atomically(&folder.join("policy.csv"), |out| self.fit.write_policy(out))?;
        Ok(write_atomically(&folder.join("visits.csv"), |out| self.write_visits(out))?)
    }

    fn write_values(&self, out: impl Write) -> io::Result<()> {
        let mut table = CsvWriter::new(out, &["state", "value", "unseen", "true_value"])?;
        for state in 0..self.states() {
            table.label(&self.log.state_label(state)).number(self.value(state));
            table.flag(self.log.is_unseen(state)).optional_number(self.true_value(state));
            table.end_row()?;
        }
        table.finish()
    }

    fn write_visits(&self, out: impl Write) -> io::Result<()> {
        let (log, mut table) = (self.log, CsvWriter::new(out, &["state", "action", "visits"])?);
        for state in 0..self.states() {
            for action in 0..log.shape().actions(state) {
                table.label(&log.state_label(state)).label(&log.action_label(state, action));
                table.integer(log.visits(state, action)).end_row()?;
            }
        }
        table.finish()
    }
}
