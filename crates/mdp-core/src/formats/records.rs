//! Tables whose cells are states, actions and numbers, on their way to a file or a data frame. A
//! model is written as such a table, with one outcome in each row.

use std::io::{self, Write};

use super::{ANY, CsvWriter};
use crate::{Labels, Mdp, Outcome};

/// One cell of a record. A cell that holds `None` is empty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field {
    /// A state, by its number.
    State(Option<usize>),
    /// An action, by its [id](Mdp::action_id).
    Action(Option<usize>),
    /// A number.
    Number(Option<f64>),
    /// A count.
    Count(u64),
    /// A truth value.
    Flag(Option<bool>),
}

/// A table about a model, which is made one record at a time.
pub trait Records {
    /// The model whose states and actions it holds.
    fn mdp(&self) -> &Mdp;

    /// The name of each field. The states are called `state` and `next_state`.
    fn header(&self) -> Vec<&'static str>;

    /// Calls `visit` with each record, until that fails.
    fn for_each(&self, visit: impl FnMut(&[Field]) -> io::Result<()>) -> io::Result<()>;

    /// Writes the table as CSV. A state that spans several columns is written in them.
    fn write(&self, out: impl Write) -> io::Result<()> {
        let (states, actions) = (self.mdp().state_labels(), self.mdp().action_labels());
        let columns = states.header(&[]);
        let next_columns = Vec::from_iter(columns.iter().map(|column| format!("next_{column}")));
        let header = self.header().into_iter().flat_map(|name| match name {
            "state" => columns.clone(),
            "next_state" => next_columns.iter().map(String::as_str).collect(),
            name => vec![name],
        });
        let mut table = CsvWriter::new(out, &Vec::from_iter(header))?;
        self.for_each(|record| {
            for &field in record {
                match field {
                    Field::State(Some(state)) => table.state(states, state),
                    Field::State(None) => columns.iter().fold(&mut table, |row, _| row.empty()),
                    Field::Action(Some(id)) => table.state(actions, id),
                    Field::Number(Some(number)) => table.number(number),
                    Field::Count(count) => table.integer(count),
                    Field::Flag(Some(flag)) => table.flag(flag),
                    Field::Action(None) | Field::Number(None) | Field::Flag(None) => table.empty(),
                };
            }
            table.end_row()
        })?;
        table.finish()
    }
}

impl<W: Write> CsvWriter<W> {
    /// Adds a state or an action, in as many cells as [`Labels::header`] has columns for it.
    ///
    /// ```
    /// use mdp_core::{Labels, formats::CsvWriter};
    ///
    /// let labels = Labels::named(["gold+3"]).in_columns(["tier", "level"]);
    /// let mut bytes = Vec::new();
    /// let mut table = CsvWriter::new(&mut bytes, &labels.header(&["value"]))?;
    /// table.state(&labels, 0).number(0.5).end_row()?;
    /// table.finish()?;
    /// assert_eq!(bytes, b"tier,level,value\ngold,3,0.5\n");
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn state(&mut self, labels: &Labels, state: usize) -> &mut Self {
        match (labels.names(), labels.columns()) {
            (None, None) => self.integer(state as u64),
            (Some(names), None) => self.label(&names[state]),
            _ => labels.cells(state).fold(self, |row, cell| row.label(&cell)),
        }
    }
}

/// Writes a model as a table that reads back with its labels, start, discount, time limit and
/// terminal values. A model that minimises is written with its costs.
pub fn write_csv(out: impl Write, mdp: &Mdp) -> io::Result<()> {
    let names = [mdp.state_labels(), mdp.action_labels()].map(|labels| labels.names());
    let is_fragile = |name: &&String| name.is_empty() || *name == ANY || name.trim() != *name;
    match names.into_iter().flatten().flatten().find(is_fragile) {
        Some(name) => Err(io::Error::other(format!(
            "a table cannot hold the label {name:?}; write JSON instead"
        ))),
        None => OutcomeRecords(mdp).write(out),
    }
}

/// The outcomes of a model, as [`write_csv`] lists them.
///
/// What belongs to a state or to the model stands once, in a column of its own. A terminal state
/// gets a row with no action if it would otherwise lose its place or its chance of starting.
#[derive(Debug, Clone, Copy)]
pub struct OutcomeRecords<'a>(pub &'a Mdp);

impl Records for OutcomeRecords<'_> {
    fn mdp(&self) -> &Mdp {
        self.0
    }

    fn header(&self) -> Vec<&'static str> {
        let reward = if self.0.sense().is_cost() { "cost" } else { "reward" };
        let mut header = vec!["state", "action", "next_state", "probability", reward, "terminated"];
        header.extend(["start_probability", "gamma", "time_limit"]);
        header.extend(self.0.terminal_values().map(|_| "terminal_value"));
        header
    }

    fn for_each(&self, mut visit: impl FnMut(&[Field]) -> io::Result<()>) -> io::Result<()> {
        let (mdp, sense, width) = (self.0, self.0.sense(), self.header().len());
        let mut is_implied = vec![false; mdp.states()];
        if mdp.state_labels().names().is_none() {
            mdp.rows.next.iter().for_each(|&next| is_implied[next as usize] = true);
        }
        let (mut gamma, mut time_limit) = (Some(mdp.gamma()), mdp.time_limit().map(f64::from));
        for state in 0..mdp.states() {
            let mut start = Some(mdp.start()[state]).filter(|&p| p > 0.0);
            let mut terminal_value = mdp.terminal_values().map(|all| sense.report(all[state]));
            let needs_own_row = mdp.is_terminal(state) && (start.is_some() || !is_implied[state]);
            let mut write = |action: Option<usize>, outcome: Option<Outcome>| {
                let record = [
                    Field::State(Some(state)),
                    Field::Action(action),
                    Field::State(outcome.map(|outcome| outcome.next)),
                    Field::Number(outcome.map(|outcome| outcome.probability)),
                    Field::Number(outcome.map(|outcome| sense.report(outcome.reward))),
                    Field::Flag(outcome.map(|outcome| outcome.terminated)),
                    Field::Number(start.take()),
                    Field::Number(gamma.take()),
                    Field::Number(time_limit.take()),
                    Field::Number(terminal_value.take()),
                ];
                visit(&record[..width])
            };
            if needs_own_row {
                write(None, None)?;
            }
            for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
                let id = mdp.action_id(state, action);
                mdp.outcomes(pair).try_for_each(|outcome| write(Some(id), Some(outcome)))?;
            }
        }
        Ok(())
    }
}
