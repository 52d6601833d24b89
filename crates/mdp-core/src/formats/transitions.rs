//! Models as tables, with one outcome in each row.

use std::io::{self, Write};
use std::path::Path;

use super::outcomes::{Assembled, OutcomeList};
use super::{Column, CsvWriter, ModelSource, Row, read_table};
use crate::{FileError, Mdp, Outcome, Problem};

const STATE: usize = 0;
const ACTION: usize = 1;
const NEXT: usize = 2;
const PROBABILITY: usize = 3;
const REWARD: usize = 4;
const TERMINATED: usize = 5;
const START: usize = 6;
const GAMMA: usize = 7;
const TIME_LIMIT: usize = 8;

const COLUMNS: [Column; 9] = [
    Column::required("state").or(&["idstatefrom", "from_state", "s"]),
    Column::required("action").or(&["idaction", "a"]),
    Column::required("next_state").or(&["idstateto", "to_state", "sp", "s'", "s_next"]),
    Column::required("probability").or(&["prob", "p"]),
    Column::required("reward").or(&["r"]),
    Column::optional("terminated").or(&["terminal", "is_terminal", "done"]),
    Column::optional("start_probability"),
    Column::optional("gamma"),
    Column::optional("time_limit"),
];

/// What the rows have said so far.
#[derive(Default)]
struct Table {
    outcomes: OutcomeList,
    /// By provisional number.
    start: Vec<Option<f64>>,
    gamma: Option<f64>,
    time_limit: Option<f64>,
}

pub(super) fn read(path: &Path, source: &ModelSource) -> Result<Mdp, FileError> {
    let mut table = Table::default();
    let present = read_table(path, &COLUMNS, &source.columns, |row| table.add(row))?;
    table.build(source, present[TERMINATED]).map_err(|problem| FileError::new(path, problem))
}

impl Table {
    fn add(&mut self, row: &Row) -> Result<(), Problem> {
        let list = &mut self.outcomes;
        let state = list.states.intern(row.label(STATE)?)?;
        if [ACTION, NEXT, PROBABILITY].iter().all(|&column| row.text(column).is_empty())
            && row.optional_number(REWARD)?.is_none()
            && row.has(START)
        {
            list.list_state(state);
        } else {
            let action = list.actions.intern(row.label(ACTION)?)?;
            let next = list.states.intern(row.label(NEXT)?)?;
            let (probability, reward) = (row.number(PROBABILITY)?, row.number(REWARD)?);
            list.begin_pair(state, action);
            list.push(Outcome { probability, next, reward, terminated: row.flag(TERMINATED)? })?;
        }

        if row.has(START) {
            self.start.resize(self.start.len().max(state as usize + 1), None);
            keep_one(&mut self.start[state as usize], row, START)?;
        }
        keep_one(&mut self.gamma, row, GAMMA)?;
        keep_one(&mut self.time_limit, row, TIME_LIMIT)?;
        if self.time_limit.is_some_and(|steps| f64::from(steps as u32) != steps) {
            return Err(row.refuse(TIME_LIMIT, "give a whole number of steps"));
        }
        Ok(())
    }

    fn build(self, source: &ModelSource, has_flag: bool) -> Result<Mdp, Problem> {
        if self.outcomes.is_empty() {
            return Err("there are no rows below the header; add one for each outcome".into());
        }
        let Assembled { mut builder, states, actions, .. } =
            self.outcomes.assemble(source.discount(self.gamma)?)?;
        states.labels.check_spelling("state")?;
        actions.labels.check_spelling("action")?;
        if self.start.iter().any(Option::is_some) {
            let mut start = vec![0.0; states.count];
            for (&state, p) in states.index.iter().zip(self.start) {
                start[state as usize] += p.unwrap_or(0.0);
            }
            builder.start(start);
        }
        builder.time_limit(self.time_limit.map(|steps| steps as u32));
        builder.normalize(source.normalize).absorbing_is_terminal(!has_flag);
        Ok(builder.build()?)
    }
}

/// Reads a value that any number of rows may give, so long as they agree.
#[inline]
fn keep_one(kept: &mut Option<f64>, row: &Row, column: usize) -> Result<(), Problem> {
    match (row.optional_number(column)?, *kept) {
        (Some(new), Some(old)) if new != old => {
            Err(row.refuse(column, &format!("an earlier row says {old}, so make them agree")))
        }
        (new, old) => {
            *kept = new.or(old);
            Ok(())
        }
    }
}

/// Writes a model as a table that reads back with its labels, start, discount and time limit.
///
/// Each of the last three stands once, in a column of its own. A terminal state gets a row with no
/// action if it would otherwise lose its place or its chance of starting.
pub fn write_csv(out: impl Write, mdp: &Mdp) -> io::Result<()> {
    let names = [mdp.state_labels(), mdp.action_labels()].map(|labels| labels.names());
    let is_fragile = |name: &&String| name.is_empty() || name.trim() != *name;
    if let Some(name) = names.into_iter().flatten().flatten().find(is_fragile) {
        let refusal = format!("a table cannot hold the label {name:?}; write JSON instead");
        return Err(io::Error::other(refusal));
    }
    let mut implied = vec![false; mdp.states()];
    if mdp.state_labels().names().is_none() {
        mdp.rows.next.iter().for_each(|&next| implied[next as usize] = true);
    }

    let mut table = CsvWriter::new(out, &COLUMNS.map(|column| column.name()))?;
    let mut once = [None, Some(mdp.gamma()), mdp.time_limit().map(f64::from)];
    let end_row = |table: &mut CsvWriter<_>, once: &mut [Option<f64>; 3]| {
        std::mem::take(once).into_iter().fold(table, CsvWriter::optional_number).end_row()
    };
    for (state, &start) in mdp.start().iter().enumerate() {
        let label = mdp.state_label(state);
        once[0] = Some(start).filter(|&p| p > 0.0);
        if mdp.is_terminal(state) && (start > 0.0 || !implied[state]) {
            end_row(table.label(&label).empty().empty().empty().empty().empty(), &mut once)?;
        }
        for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
            let action = mdp.action_label(state, action);
            for Outcome { probability, next, reward, terminated } in mdp.outcomes(pair) {
                table.label(&label).label(&action).label(&mdp.state_label(next));
                end_row(table.number(probability).number(reward).flag(terminated), &mut once)?;
            }
        }
    }
    table.finish()
}
