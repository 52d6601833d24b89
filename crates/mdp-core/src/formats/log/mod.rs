//! Logs of experience, with one step or one event in each row.

mod columns;
mod order;
mod rows;
mod time;

use std::ops::Range;

use super::numbering::MISSING;
use super::table::{Fault, Table, TableInput};
use super::{Notice, Renames};
use crate::{Ending, FileError, Labels};
use columns::{
    ACTION, COLUMNS, COST, COUNT, EPISODE, NEXT, PROBABILITY, REWARD, TERMINATED, TRUNCATED,
};
use rows::LogRows;

/// The largest count of a row, which keeps the sum of all counts within 64 bits.
const MAX_COUNT: f64 = 1e10;

/// Reads a log from a path or a [`Frame`](super::Frame), and puts its steps in order.
///
/// The columns are `state,action,reward`, and any of `next_state`, `terminated`, `truncated`,
/// `episode`, `step` or `timestamp`, `count` and `behavior_probability`. A `time_format` gives the
/// spelling of the times in strftime's notation, such as `%d/%m/%y`.
pub fn read_episodes<'a>(
    input: impl Into<TableInput<'a>>,
    renames: &Renames,
    time_format: Option<&str>,
) -> Result<LoggedEpisodes, FileError> {
    let mut table = Table::read(input.into(), COLUMNS, renames)?;
    read(&mut table, time_format).map_err(|fault| table.origin.locate(fault))
}

fn read(table: &mut Table, time_format: Option<&str>) -> Result<LoggedEpisodes, Fault> {
    if table.rows == 0 {
        return Err("the log has no steps; add a row for each".into());
    }
    columns::check_unused(table)?;
    let rows = LogRows::new(table, time_format)?;
    let (mut log, table) = (follow(&rows)?, rows.table);
    if log.steps.iter().all(|step| step.next == LoggedStep::HIDDEN) {
        return Err(
            "no row of the log shows where its step led; give each row a `next_state`, or \
                    each episode a further row or an ending flag"
                .into(),
        );
    }
    settle_counts(&mut log, table)?;

    let mut remarks: Vec<String> = table.unused_columns().into_iter().collect();
    remarks.extend(if log.aggregated { rows.order.remarks.clone() } else { rows.check_order()? });
    log.repeats = rows.repeats() as u64;
    log.notices = remarks.into_iter().map(|remark| table.origin.notice(remark)).collect();
    (log.names_episodes, log.marks_termination) = (table.has(EPISODE), table.has(TERMINATED));
    log.costs = table.has(COST);
    (log.states, log.state_labels) = (rows.states.count, rows.states.labels);
    (log.actions, log.action_labels) = (rows.actions.count, rows.actions.labels);
    Ok(log)
}

/// Turns rows into steps and episodes.
fn follow(rows: &LogRows) -> Result<LoggedEpisodes, Fault> {
    let (count, has_next, has_ids) =
        (rows.table.rows, !rows.next.is_empty(), !rows.order.episodes.is_empty());
    let mut log = LoggedEpisodes { steps: Vec::with_capacity(count), ..LoggedEpisodes::default() };
    let terminates = |row: usize| rows.ending[row] == Some(Ending::Terminated);
    let is_idle = |row: usize| {
        rows.action[row] == MISSING && (rows.reward[row] == 0.0 || rows.reward[row].is_nan())
    };
    // Where an ending has a row of its own, a last row does not show that the episode went on from it.
    let ends_on_arrival = (0..count).any(|row| terminates(row) && is_idle(row));
    let shows_survival = |row: usize| {
        let is_whole = rows.action[row] != MISSING && !rows.reward[row].is_nan();
        is_whole && rows.ending[row].is_some() && !ends_on_arrival
    };
    // Where the episode that is under way has got to.
    let mut reached: Option<u32> = None;
    for row in 0..count {
        let state = rows.state[row];
        match reached {
            Some(reached) if reached == state => {}
            Some(_) if has_ids => log.gaps += 1,
            _ => log.end_episode(),
        }
        let ends_id = row + 1 == count || rows.order.episode(row + 1) != rows.order.episode(row);
        let is_last = ends_id || rows.is_flagged(row);
        let next = match rows.next.get(row) {
            Some(&next) => next,
            None if is_last => MISSING,
            None => rows.state[row + 1],
        };
        let may_lack_next = is_last && (has_ids || !has_next);
        let is_step = if terminates(row) { !is_idle(row) } else { shows_survival(row) };
        if next == MISSING && may_lack_next && !is_step {
            // The row only says where the episode had got to.
            if let Some(before) = log.last_open_step().filter(|_| reached == Some(state)) {
                before.ending = Ending::new(terminates(row), true);
            }
        } else if next == MISSING && terminates(row) {
            push_step(&mut log, rows, row, state)?;
        } else if next == MISSING && !may_lack_next && rows.action[row] != MISSING {
            return Err(rows.table.missing(row, NEXT));
        } else {
            push_step(&mut log, rows, row, next)?;
        }
        if ends_id && has_ids {
            log.id_ends.push(log.steps.len() as u32);
        }
        reached = (!is_last).then_some(next);
    }
    log.end_episode();
    log.id_ends.dedup();
    Ok(log)
}

fn push_step(log: &mut LoggedEpisodes, rows: &LogRows, row: usize, next: u32) -> Result<(), Fault> {
    let (table, action, reward) = (rows.table, rows.action[row], rows.reward[row]);
    if action == MISSING {
        return Err(table.missing(row, ACTION));
    }
    if !reward.is_finite() {
        let column = if table.has(COST) { COST } else { REWARD };
        return Err(table.refuse(row, column, reward, "give a finite number"));
    }
    let flag = || if table.has(TERMINATED) { TERMINATED } else { TRUNCATED };
    let ending = rows.ending[row].ok_or_else(|| table.missing(row, flag()))?;
    match rows.count.get(row) {
        None => {}
        Some(0.0) => return Ok(()),
        Some(&count @ 1.0..=MAX_COUNT) if count.fract() == 0.0 => log.counts.push(count as u64),
        Some(&count) => {
            return Err(table.refuse(row, COUNT, count, "give a whole number from 0 to 1e10"));
        }
    }
    match rows.probability.get(row) {
        None => {}
        Some(blank) if blank.is_nan() => log.behavior_probabilities.push(0.0),
        Some(&p) if p > 0.0 && p <= 1.0 => log.behavior_probabilities.push(p),
        Some(&p) => {
            return Err(table.refuse(row, PROBABILITY, p, "give a number above 0 and at most 1"));
        }
    }
    log.times.extend(rows.order.timestamps.get(row));
    log.steps.push(LoggedStep { state: rows.state[row], action, next, ending, reward });
    Ok(())
}

/// Decides whether the counts are of whole episodes, or of steps that stand alone.
fn settle_counts(log: &mut LoggedEpisodes, table: &Table) -> Result<(), Fault> {
    if log.counts.iter().all(|&count| count == 1) {
        log.counts = Vec::new();
        return Ok(());
    }
    let repeats_whole =
        log.episodes().all(|steps| log.counts[steps].windows(2).all(|n| n[0] == n[1]));
    if table.has(NEXT) && !(repeats_whole && table.has(EPISODE)) {
        (log.aggregated, log.gaps) = (true, 0);
        log.episode_ends = (1..=log.steps.len() as u32).collect();
    } else if !repeats_whole {
        let remedy = "give each row a `next_state`, or all rows of an episode one count";
        return Err(format!("the counts differ within an episode; {remedy}").into());
    }
    Ok(())
}

/// One logged step. States and actions are the indices of their labels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LoggedStep {
    /// s
    pub state: u32,
    /// a
    pub action: u32,
    /// s′, or [`LoggedStep::HIDDEN`].
    pub next: u32,
    /// Whether the episode goes on. It may seem to, where the log simply stops.
    pub ending: Ending,
    /// r
    pub reward: f64,
}

impl LoggedStep {
    /// The successor of a step where the log does not show it, as in the last row of an episode.
    pub const HIDDEN: u32 = MISSING;
}

/// The steps of a log, episode after episode, and each episode in the order of time.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LoggedEpisodes {
    /// The names of the states.
    pub state_labels: Labels,
    /// The names of the actions.
    pub action_labels: Labels,
    /// How many states there are.
    pub states: usize,
    /// How many actions there are.
    pub actions: usize,
    /// Every step.
    pub steps: Vec<LoggedStep>,
    /// By episode: where its steps end.
    pub episode_ends: Vec<u32>,
    /// By id in the `episode` column: where its steps end. Flags may cut one id into several episodes.
    pub id_ends: Vec<u32>,
    /// By step: its timestamp, counted from that of the first row. Empty if the log has none.
    pub times: Vec<f32>,
    /// By step: the logging policy's chance of the action, or 0 if blank. Empty if not logged.
    pub behavior_probabilities: Vec<f64>,
    /// By step: how many times it happened. Empty if each happened once.
    pub counts: Vec<u64>,
    /// Whether the counts are of single steps, and not of whole episodes. Each step then stands
    /// as an episode of its own, and their order means nothing.
    pub aggregated: bool,
    /// Whether the log says which episode each step belongs to.
    pub names_episodes: bool,
    /// Whether the log can say that an episode terminated.
    pub marks_termination: bool,
    /// Whether the rewards are costs. They have not been negated.
    pub costs: bool,
    /// The steps that do not begin where the last one of their episode ended.
    pub gaps: u64,
    /// The rows that repeat the one before them in their episode, and cannot be the next step.
    pub repeats: u64,
    /// What the reader has to say.
    pub notices: Vec<Notice>,
}

impl LoggedEpisodes {
    /// The steps of each episode.
    pub fn episodes(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + '_ {
        let end = |episode: usize| self.episode_ends[episode] as usize;
        (0..self.episode_ends.len()).map(move |e| e.checked_sub(1).map_or(0, end)..end(e))
    }

    /// How many times a step happened.
    #[inline]
    pub fn count(&self, step: usize) -> f64 {
        self.counts.get(step).map_or(1.0, |&count| count as f64)
    }

    /// The latest step, if its episode is still under way.
    fn last_open_step(&mut self) -> Option<&mut LoggedStep> {
        self.steps[self.episode_ends.last().map_or(0, |&end| end as usize)..].last_mut()
    }

    /// Ends the episode that is under way, if any step has begun one.
    fn end_episode(&mut self) {
        if self.last_open_step().is_some() {
            self.episode_ends.push(self.steps.len() as u32);
        }
    }
}
