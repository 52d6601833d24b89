//! The outputs that need the model: learned tables and policies, and the exact solution.

use std::fs::File;
use std::io;

use learners::{Batch, Estimate};
use mdp_core::formats::{CsvWriter, write_policy};
use mdp_core::{PairTable, Policy};

use super::configs::PreparedConfig;
use super::exact::Exact;
use super::model::SolvedModel;
use crate::Result;
use crate::figure::arrow;
use crate::stats::rounded;
use crate::store::{Folder, Frame, LearnerConfig, file, read_rows, write_rows};

/// The fields of a [`TableEntry`](crate::TableEntry). These rows are many, and so are written
/// straight from the tables.
const TABLE_COLUMNS: &str =
    "learner,model,state,action,learned,target,optimal,solver_takes,visits,unreachable";

/// The scratch file that holds the part of the output `name` for the configuration at `index`.
fn part(index: usize, name: &str) -> String {
    format!("{index}-{name}")
}

/// Whether all that [`save`] writes for the `config` at `index` is there, and whole.
pub fn are_saved(folder: &Folder, index: usize, config: &LearnerConfig) -> bool {
    [file::TABLES, file::FRAMES].iter().all(|name| folder.has_scratch(&part(index, name)))
        && config.policy_file.as_ref().is_none_or(|name| folder.has_output(name))
}

/// Saves the table and the policy that the first run of `batch` ended with, and its `frames`.
pub fn save(
    folder: &Folder,
    index: usize,
    model: &SolvedModel,
    prepared: &PreparedConfig,
    batch: &Batch,
    frames: &[Frame],
) -> Result<()> {
    let (mdp, optimal, PreparedConfig { config, exact, .. }) =
        (&model.mdp, &model.optimal, prepared);
    let (estimate, visits) = (batch.estimate(0), batch.visits(0));
    if let Some(name) = &config.policy_file {
        // A policy that has diverged prefers no action.
        let policy = match (batch.policy(0), &estimate) {
            (None, Estimate::Actions(q)) => Some(Policy::greedy(q)),
            (own, _) => own.and_then(|own| Policy::stochastic(mdp, own).ok()),
        };
        let policy = policy.unwrap_or_else(|| Policy::uniform(mdp.shape()));
        folder.write(name, |out| write_policy(out, mdp, &policy))?;
    }
    folder.write_scratch(&part(index, file::FRAMES), |out| write_rows(out, frames))?;
    let (values, offset) = (estimate.state_values(), exact.offset(&estimate));
    folder.write_scratch(&part(index, file::TABLES), |out| {
        let mut table = CsvWriter::without_header(out);
        let mut write = |state: usize, action: Option<usize>, [learned, target, best]: [f64; 3]| {
            table.label(&config.learner).label(&config.model).label(&mdp.state_label(state));
            table.label(&action.map(|a| mdp.action_label(state, a)).unwrap_or_default());
            for value in [learned - offset, target, best] {
                table.number(mdp.sense().report(value));
            }
            table.flag(action.is_some_and(|a| model.optimal_policy.probability(state, a) > 0.0));
            let row = visits.as_ref().map(|visits| visits.row(state));
            let visits = row.map(|row| action.map_or_else(|| row.iter().sum(), |a| row[a]));
            table.optional_number(visits.map(|visits| visits as f64));
            table.flag(!exact.is_reachable[state] && !mdp.is_terminal(state)).end_row()
        };
        for (state, &value) in values.iter().enumerate() {
            match &estimate {
                Estimate::Actions(q) if !mdp.is_terminal(state) => {
                    for action in 0..mdp.shape().actions(state) {
                        let entries = [q, &exact.q, &optimal.q].map(|q| q[(state, action)]);
                        write(state, Some(action), entries)?;
                    }
                }
                _ => write(state, None, [value, exact.v[state], optimal.v[state]])?,
            }
        }
        table.finish()
    })
}

/// Joins the saved parts of all `configs` into one file of tables, and one of frames. Those of
/// dynamic programming come first.
pub fn join(folder: &Folder, configs: usize, mut frames: Vec<Frame>) -> Result<()> {
    for index in 0..configs {
        frames.extend(read_rows(&folder.scratch(&part(index, file::FRAMES)), |_| true)?);
    }
    if !frames.is_empty() {
        folder.write(file::FRAMES, |out| write_rows(out, &frames))?;
    }
    folder.write(file::TABLES, |out| {
        writeln!(out, "{TABLE_COLUMNS}")?;
        let mut parts = (0..configs).map(|index| folder.scratch(&part(index, file::TABLES)));
        parts.try_for_each(|path| io::copy(&mut File::open(path)?, out).map(drop))
    })
}

/// Saves V\* and an optimal policy of each of the `models`.
pub fn save_optimal(folder: &Folder, models: &[SolvedModel]) -> Result<()> {
    folder.write(file::OPTIMAL, |out| {
        let mut table = CsvWriter::new(out, &["model", "state", "value", "action"])?;
        for SolvedModel { mdp, optimal, optimal_policy, facts, .. } in models {
            for (state, &value) in optimal.v.iter().enumerate() {
                let action = optimal_policy.action(state).filter(|_| !mdp.is_idle(state));
                let action = action.map(|a| mdp.action_label(state, a)).unwrap_or_default();
                table.label(&facts.label).label(&mdp.state_label(state));
                table.number(mdp.sense().report(value)).label(&action).end_row()?;
            }
        }
        table.finish()
    })
}

/// Records how the table of one learner, or of one method of dynamic programming, changes on a
/// small grid. Its frames are for the report's player and for a GIF.
pub struct FrameRecorder<'a> {
    model: &'a SolvedModel,
    exact: &'a Exact,
    /// Prediction has no arrows.
    predicts: bool,
    /// Actions whose values differ by no more than this are tied.
    tolerance: f64,
    /// The exact values, and then each table that was recorded.
    pub frames: Vec<Frame>,
}

impl<'a> FrameRecorder<'a> {
    /// Records a `learner`, or a method of `dp`, that aims at `exact`, if `model` is a small grid.
    pub fn new(
        model: &'a SolvedModel,
        exact: &'a Exact,
        learner: &str,
        dp: bool,
        predicts: bool,
    ) -> Option<Self> {
        model.facts.small_grid()?;
        let tolerance = model.facts.rounding(exact.size_of_v());
        let mut recorder = Self { model, exact, predicts, tolerance, frames: Vec::new() };
        let values = if predicts { &exact.v } else { &exact.q.state_values() };
        let squares = recorder.squares(values, Some(&exact.q));
        let (learner, model) = (learner.to_owned(), model.facts.label.clone());
        recorder.frames.push(Frame { learner, model, dp, after: None, squares });
        Some(recorder)
    }

    /// Adds the table after a checkpoint or a sweep. Its arrows are the likeliest actions of the
    /// `policy`, if there is one, and otherwise the greedy ones.
    pub fn record(&mut self, after: u64, table: &Estimate, policy: Option<&PairTable<f64>>) {
        let offset = self.exact.offset(table);
        let values = Vec::from_iter(table.state_values().iter().map(|value| value - offset));
        let q = if let Estimate::Actions(q) = table { Some(q) } else { None };
        let squares = self.squares(&values, policy.or(q));
        self.frames.push(Frame { after: Some(after), squares, ..self.frames[0].clone() });
    }

    /// The text of a frame, with arrows for the actions that have the highest `preferences`.
    fn squares(&self, values: &[f64], preferences: Option<&PairTable<f64>>) -> String {
        let mdp = &self.model.mdp;
        let square = |state: usize| {
            if mdp.is_idle(state) || !self.exact.is_reachable[state] {
                return "·".to_owned();
            }
            let row =
                preferences.filter(|_| !self.predicts).map_or(&[][..], |table| table.row(state));
            let best = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let greedy = (0..row.len()).filter(|&action| best - row[action] <= self.tolerance);
            let arrows: String =
                greedy.filter_map(|a| arrow(&mdp.action_label(state, a))).collect();
            format!("{:?}{arrows}", rounded(mdp.sense().report(values[state]), 6))
        };
        Vec::from_iter((0..mdp.states()).map(square)).join(" ")
    }
}
