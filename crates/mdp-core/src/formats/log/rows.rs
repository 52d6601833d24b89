//! The sorted rows of a log, and the checks that their order can be trusted.

use std::cmp::Ordering;

use super::columns::{
    self, ACTION, COST, COUNT, NEXT, PROBABILITY, REWARD, STATE, STEP, TERMINATED, TRUNCATED,
};
use super::order::RowOrder;
use crate::Ending;
use crate::formats::numbering::{MISSING, Numbering, number_steps};
use crate::formats::table::{Fault, Moment, Table};

/// The columns of a log, with its labels numbered. An optional one may be empty.
#[derive(Debug)]
pub struct LogRows<'a> {
    pub table: &'a Table,
    pub order: RowOrder,
    pub states: Numbering,
    pub actions: Numbering,
    pub state: Vec<u32>,
    pub action: Vec<u32>,
    pub next: Vec<u32>,
    pub reward: Vec<f64>,
    /// `None` where a flag is `NA`.
    pub ending: Vec<Option<Ending>>,
    pub probability: Vec<f64>,
    pub count: Vec<f64>,
}

impl<'a> LogRows<'a> {
    pub fn new(table: &'a mut Table, time_format: Option<&str>) -> Result<Self, Fault> {
        let order = RowOrder::impose(table, time_format)?;
        let labels = [STATE, ACTION, NEXT].map(|column| table.labels(column));
        let ([states, actions], [state, action, next]) = number_steps(labels, &table.names(STATE))?;
        states.labels.check_spelling("state")?;
        actions.labels.check_spelling("action")?;
        if let Some(row) = state.iter().position(|&state| state == MISSING) {
            return Err(table.missing(row, STATE));
        }

        let flags = table.flags(TERMINATED).into_iter().zip(table.flags(TRUNCATED));
        let ending = flags
            .map(|(terminated, cut)| Some(Ending::new(terminated.known()?, cut.known()?)))
            .collect();
        let reward = table.numbers(if table.has(COST) { COST } else { REWARD });
        let (probability, count) = (table.numbers(PROBABILITY), table.numbers(COUNT));
        Ok(Self {
            table,
            order,
            states,
            actions,
            state,
            action,
            next,
            reward,
            ending,
            probability,
            count,
        })
    }

    /// Whether a flag ends the episode at `row`.
    pub fn is_flagged(&self, row: usize) -> bool {
        self.ending[row].is_some_and(|ending| ending != Ending::Continuing)
    }

    /// Whether the log itself shows that the episode goes on from `row` in the state of `later`.
    fn leads_to(&self, row: usize, later: usize) -> bool {
        !self.is_flagged(row) && self.next.get(row) == Some(&self.state[later])
    }

    /// Whether the row `later` belongs with `row`, and yet does not go on from it.
    fn breaks(&self, row: usize, later: usize) -> bool {
        let is_same_episode = match self.order.episodes.is_empty() {
            true => !self.is_flagged(row),
            false => self.order.episodes[row] == self.order.episodes[later],
        };
        let is_implied = self.next.is_empty() && !self.is_flagged(row);
        is_same_episode && !is_implied && !self.leads_to(row, later)
    }

    /// Whether `row` has the same step as the row before it.
    fn is_like_previous(&self, row: usize) -> bool {
        let step = |row| {
            let outcome = (self.reward[row], self.next.get(row), self.ending[row]);
            (self.order.episode(row), self.state[row], self.action[row], outcome)
        };
        step(row) == step(row - 1)
    }

    /// How many rows repeat the one before them in their episode, and cannot be its next step.
    pub fn repeats(&self) -> usize {
        let RowOrder { episodes, clock, ties, .. } = &self.order;
        let is_repeat = |row: &usize| self.is_like_previous(*row);
        match clock {
            _ if episodes.is_empty() => 0,
            Some(_) => ties.iter().copied().filter(is_repeat).count(),
            None => (1..episodes.len())
                .filter(is_repeat)
                .filter(|&row| self.breaks(row - 1, row))
                .count(),
        }
    }

    /// Refuses an order that is in doubt, and returns what there is to say about one that is not.
    pub fn check_order(&self) -> Result<Vec<String>, Fault> {
        let Self { table, order, .. } = self;
        let (origin, clock, or_else) = (&table.origin, &order.clock_name, &order.how_to_keep_order);
        let mut remarks = order.remarks.clone();

        let is_boundary = |row: usize| {
            order.episodes.is_empty() && order.goes_back_at.is_none() && self.is_flagged(row - 1)
        };
        let ties = || order.ties.iter().copied().filter(|&row| !is_boundary(row));
        if let Some(row) = ties().find(|&row| !self.leads_to(row - 1, row)) {
            let setting = table.header.renames.advice("episode", "NAME");
            let remedy = match order.clock {
                _ if order.episodes.is_empty() => {
                    &format!("name the episodes' column with {setting}")
                }
                _ if self.is_like_previous(row) => {
                    "it is an exact repeat, so remove the duplicates"
                }
                Some(STEP) => "give each episode an id of its own",
                _ => "add a column `step`",
            };
            let problem = format!(
                "this row ties with {} in `{clock}`, so their order is unknown; {remedy}, or {or_else}",
                origin.place(row - 1)
            );
            return Err(Fault::at(row, problem));
        }
        remarks.extend(ties().next().map(|row| {
            let (ties, place) = (ties().count(), origin.place(row));
            format!(
                "{ties} of the rows tie with the one before in `{clock}`, such as {place}; \
                 their next states confirm the order in which they are written"
            )
        }));

        let breaks = || (1..table.rows).filter(|&row| self.breaks(row - 1, row));
        let first_break = breaks().next();
        let is_confirmed = order.counts_by_one && first_break.is_none();
        if let Some(place) = order.goes_back_at.as_ref().filter(|_| !is_confirmed) {
            match breaks().count().cmp(&self.breaks_as_written()) {
                Ordering::Greater => return Err(Fault::from(format!(
                    "the rows follow one another better as they stand than in the order of `{clock}`; \
                     check that column and the episodes' ids, or {or_else}"
                ))),
                Ordering::Equal if !order.counts_by_one => remarks.push(format!(
                    "`{clock}` goes back at {place}, so the rows were put in its order, which nothing \
                     else in the log confirms; if a clock was set back, give the times a zone, or {or_else}"
                )),
                _ => {}
            }
        }
        if let Some(first) = first_break.filter(|_| !order.episodes.is_empty()) {
            columns::ask_about_order(table)?;
            let (count, place) = (breaks().count(), origin.place(first));
            let remedy =
                order.clock.map_or("; if they are out of order, add a column `step`", |_| "");
            remarks.push(format!(
                "{count} of the rows do not start in the state that the row before them in their \
                 episode led to, such as {place}{remedy}"
            ));
        }
        Ok(remarks)
    }

    /// The breaks that there would be, had the times not moved any row.
    fn breaks_as_written(&self) -> usize {
        let place = |row| Moment::from_secs(self.table.origin.unsorted(row) as i64);
        let rows = self.order.sorted_rows(self.table.rows, place);
        rows.windows(2).filter(|pair| self.breaks(pair[0] as usize, pair[1] as usize)).count()
    }
}
