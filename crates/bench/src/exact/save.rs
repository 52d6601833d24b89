//! An answer as files in a folder: its tables, and a picture.

use std::io::{self, Write};
use std::path::Path;

use learners::offline::FitReport;
use mdp_core::formats::{CsvWriter, FileSet, write_policy};

use super::answer::Answer;
use crate::chunks::write_in_chunks;
use crate::figure::{Figure, ImageFormat};
use crate::store::FolderContents;
use crate::words::estimate_from;
use crate::{Result, plot};

type ChunkWriter<'a> = CsvWriter<&'a mut Vec<u8>>;

/// The tables that [`save_fit`] writes.
pub const FIT_TABLES: [&str; 3] = ["values.csv", "policy.csv", "visits.csv"];

/// Saves what a log has shown in `folder`, as [`Answer::save`] saves what a model has.
pub fn save_fit(report: &FitReport, folder: &Path, files: FileSet) -> Result<()> {
    let (mut contents, [values, policy, visits]) =
        (FolderContents::of_answer(folder, files), FIT_TABLES);
    contents.add(values, |out| report.write_values(out))?;
    contents.add(policy, |out| report.write_policy(out))?;
    contents.add(visits, |out| report.write_visits(out))?;
    contents.commit_alone()
}

/// Refuses `folder` before any work is done, if a file is in the way of one of the `tables`.
pub fn check_room(folder: &Path, tables: [&str; 3], files: FileSet) -> Result<()> {
    let contents = FolderContents::of_answer(folder, files);
    tables.iter().try_for_each(|name| contents.check_free(name))
}

impl Answer {
    /// The tables that [`Answer::save`] always writes.
    pub const TABLES: [&'static str; 3] = ["values.csv", "q.csv", "policy.csv"];

    /// Saves the answer in `folder`, in place of any earlier one. `files` knows the inputs to spare.
    /// Returns what a user should know about its picture. `docs/solving.md` lists the columns.
    pub fn save(&self, folder: &Path, files: FileSet) -> Result<Vec<String>> {
        let (mut contents, [values, q, policy]) =
            (FolderContents::of_answer(folder, files), Self::TABLES);
        contents.add(values, |out| self.write_values(out))?;
        contents.add(q, |out| self.write_q(out))?;
        contents.add(policy, |out| self.write_policy(out))?;
        if self.stage_value(1, 0).is_some() {
            contents.add("stages.csv", |out| self.write_stage_values(out))?;
        }
        let figure = self.figure();
        if let Some(figure) = &figure {
            for (name, format) in ImageFormat::files("solution") {
                contents.add(&name, |out| out.write_all(&figure.bytes(format)))?;
            }
        }
        contents.commit_alone()?;
        Ok(Vec::from_iter(figure.and_then(|figure| plot::font_warning(&figure.svg()))))
    }

    /// Writes the policy as a table that `evaluate` reads, by stage if it depends on the steps left.
    pub fn write_policy(&self, out: &mut dyn Write) -> io::Result<()> {
        let mdp = &self.mdp;
        let Some(stages) = self.solution.stages().filter(|stages| !stages.is_stationary()) else {
            return write_policy(out, mdp, self.solution.policy());
        };
        self.write_by_stage(out, ["action", "probability"], |table, steps_left, state| {
            for (action, probability) in stages.choices(steps_left, state) {
                table.state(mdp.state_labels(), state).integer(steps_left as u64);
                let label = mdp.stage(steps_left).action_label(state, action);
                table.label(&label).number(probability).end_row()?;
            }
            Ok(())
        })
    }

    fn write_values(&self, out: &mut dyn Write) -> io::Result<()> {
        let gains = self.gains.iter().map(|gains| ("gain", gains));
        let (headings, columns): (Vec<_>, Vec<_>) = [("value", &self.values)]
            .into_iter()
            .chain(gains)
            .chain(self.occupancy_columns())
            .unzip();
        self.write_table(out, &headings, self.values.len(), |table, state| {
            let row = table.state(self.mdp.state_labels(), state);
            columns.iter().fold(row, |row, column| row.number(column[state])).end_row()
        })
    }

    fn write_q(&self, out: &mut dyn Write) -> io::Result<()> {
        let (mdp, [q, advantage]) = (&self.mdp, self.action_values());
        let headings = ["action", "q", "advantage", "best"];
        self.write_table(out, &headings, mdp.states(), |table, state| {
            let best = self.solution.best_actions(mdp, state);
            for action in 0..mdp.shape().actions(state) {
                table.state(mdp.state_labels(), state).label(&mdp.action_label(state, action));
                table.number(q[(state, action)]).number(advantage[(state, action)]);
                table.flag(best.binary_search(&action).is_ok()).end_row()?;
            }
            Ok(())
        })
    }

    fn write_stage_values(&self, out: &mut dyn Write) -> io::Result<()> {
        let mdp = &self.mdp;
        self.write_by_stage(out, ["value", "action"], |table, steps_left, state| {
            let action = self.stage_action(steps_left, state).map(|id| mdp.action_labels().get(id));
            table.state(mdp.state_labels(), state).integer(steps_left as u64);
            table.optional_number(self.stage_value(steps_left, state));
            table.label(&action.unwrap_or_default()).end_row()
        })
    }

    /// A table by stage from the first, and then by state.
    fn write_by_stage(
        &self,
        out: &mut dyn Write,
        [first, second]: [&str; 2],
        rows: impl Fn(&mut ChunkWriter, usize, usize) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        let (states, horizon) = (self.mdp.states(), self.mdp.criterion().horizon().unwrap_or(0));
        self.write_table(out, &["steps_left", first, second], states * horizon, |table, index| {
            rows(table, horizon - index / states, index % states)
        })
    }

    /// A table with the state's columns and then `columns`, and some `rows` for each of `items`.
    fn write_table(
        &self,
        out: &mut dyn Write,
        columns: &[&str],
        items: usize,
        rows: impl Fn(&mut ChunkWriter, usize) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        let header = self.mdp.state_labels().header(columns);
        CsvWriter::new(&mut *out, &header)?.finish()?;
        write_in_chunks(out, items, header.len(), |out, mut indices| {
            let mut table = CsvWriter::without_header(out);
            indices.try_for_each(|index| rows(&mut table, index))?;
            table.finish()
        })
    }

    /// Its values and actions, if the states are a grid, or one number or two.
    pub fn figure(&self) -> Option<Figure> {
        let figure = plot::solution("", &self.mdp, &self.values, |s| self.shown_actions(s, false))?;
        let caption = [
            self.mdp.criterion().horizon().map(|steps| format!("With all {steps} steps left.")),
            self.solution.gains().map(|_| "The values are relative.".to_owned()),
            self.mdp.estimated_from().map(|n| format!("The model is {}.", estimate_from(n))),
        ];
        Some(figure.caption(Vec::from_iter(caption.into_iter().flatten()).join(" ")))
    }
}
