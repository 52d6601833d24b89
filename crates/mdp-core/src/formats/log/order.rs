//! Puts the rows of a log in the order of their episodes, and each episode in the order of time.

use rayon::prelude::*;

use super::columns::{COUNT, EPISODE, NEXT, STEP, TIMESTAMP};
use crate::FileError;
use crate::formats::interner::MISSING;
use crate::formats::numbering::number_episodes;
use crate::formats::renames::key;
use crate::formats::table::{Moment, Scale, Table};
use crate::graph::Lists;

/// What sorting has found out about the rows, which are now in its order.
#[derive(Debug, Default)]
pub struct Order {
    /// By row: its episode's number. Empty if the log does not tell episodes apart.
    pub episodes: Vec<u32>,
    /// The column of times, if there is one.
    pub clock: Option<usize>,
    /// Whether the times have overruled the order of the input.
    pub reordered: bool,
    /// The rows that have the episode and the time of the row before.
    pub ties: Vec<usize>,
    pub remarks: Vec<String>,
}

impl Order {
    /// Sorts `table`, from which no column may have been taken.
    pub fn impose(table: &mut Table) -> Result<Self, FileError> {
        let mut order =
            Self { episodes: number_episodes(table.labels(EPISODE)), ..Self::default() };
        if let Some(row) = order.episodes.iter().position(|&episode| episode == MISSING) {
            return Err(table.missing(row, EPISODE));
        }
        order.clock = [STEP, TIMESTAMP].into_iter().find(|&column| table.has(column));
        if order.clock.is_some() && table.has(COUNT) && table.has(NEXT) && !table.has(EPISODE) {
            let name = order.clock_name(table);
            order
                .remarks
                .push(format!("the column `{name}` is not used, since the rows are totals"));
            order.clock = None;
        }
        let times = match order.clock {
            Some(column) => order.sort_by_time(table, column)?,
            None => {
                table.sort(order.sorted_rows(table.rows, |_| Moment::default()));
                Vec::new()
            }
        };
        order.episodes = table.sorted(order.episodes);
        order.scan(table, &table.sorted(times));
        Ok(order)
    }

    #[inline]
    pub fn episode(&self, row: usize) -> u32 {
        self.episodes.get(row).copied().unwrap_or(0)
    }

    /// What the table calls its times.
    pub fn clock_name(&self, table: &Table) -> String {
        self.clock.map(|column| table.names(column).join("+")).unwrap_or_default()
    }

    /// The setting with which the order of the input stands.
    pub fn how_to_keep_order(&self, table: &Table) -> String {
        let ours = table.header.columns[self.clock.unwrap_or(STEP)].name;
        format!("pass {} to keep the order of the rows", table.header.renames.advice(ours, ""))
    }

    /// Returns the times, in the order of the input.
    fn sort_by_time(&mut self, table: &mut Table, column: usize) -> Result<Vec<Moment>, FileError> {
        let (name, mut parts) = (self.clock_name(table), table.times(column).into_iter());
        let first = parts.next().unwrap_or_default();
        let scale = first.scale;
        let (mut times, mut swapped) = first.into_readings();
        // A date and a time of day may stand in columns of their own.
        for part in parts {
            if part.scale != Some(Scale::TimeOfDay) || !matches!(scale, Some(Scale::Local)) {
                return Err(table
                    .origin
                    .fault(format!("`{name}` must be a date, and then a time of day")));
            }
            let (clock, _) = part.into_readings();
            for times in [&mut times].into_iter().chain(&mut swapped) {
                times.iter_mut().zip(&clock).for_each(|(time, clock)| *time = time.plus(*clock));
            }
        }
        if let Some(row) = times.iter().position(|&time| time == Moment::MISSING) {
            return Err(table.missing(row, column));
        }
        if self.episodes.is_empty() && scale == Some(Scale::Number) {
            self.episodes = restarts(&times);
        }

        let sort = |times: &[Moment]| self.sorted_rows(times.len(), |row| times[row]);
        let rows = sort(&times);
        if let Some(swapped) = swapped {
            let doubt = format!("the day and the month could be swapped in every date of `{name}`");
            if sort(&swapped) != rows {
                let row = (0..times.len()).find(|&row| times[row] != swapped[row]).unwrap_or(0);
                let problem =
                    format!("{doubt}, and that changes their order; write them as 2024-01-31");
                return Err(table.origin.fault_at(row, problem));
            }
            self.remarks.push(format!("{doubt}, but their order is the same either way"));
        }
        let overrules = |pair: &[u32]| {
            pair[0] > pair[1] && self.episode(pair[0] as usize) == self.episode(pair[1] as usize)
        };
        self.reordered = rows.windows(2).any(overrules);
        // A bare `time` may be a duration, and a time of day may pass midnight.
        let is_vague =
            key(&name) == "time" && matches!(scale, Some(Scale::Number | Scale::TimeOfDay));
        if is_vague
            && self.reordered
            && !table.has(NEXT)
            && table.header.renames.get("timestamp").is_none()
        {
            return Err(table
                .origin
                .fault(table.header.question(table.header.places[column][0], column)));
        }
        table.sort(rows);
        Ok(times)
    }

    /// Finds the rows that tie, and those before which a step seems to be missing.
    fn scan(&mut self, table: &Table, times: &[Moment]) {
        let (mut single_steps, mut leaps, mut first_leap) = (0usize, 0usize, None);
        for row in
            (1..times.len()).filter(|&row| self.episodes.get(row) == self.episodes.get(row - 1))
        {
            match times[row].whole.abs_diff(times[row - 1].whole) {
                0 if times[row] == times[row - 1] => self.ties.push(row),
                0 => {}
                1 => single_steps += 1,
                _ => (leaps, first_leap) = (leaps + 1, first_leap.or(Some(row))),
            }
        }
        let counts_by_one = self.clock == Some(STEP) && single_steps > leaps;
        if let Some(row) = first_leap.filter(|_| counts_by_one && !table.has(NEXT)) {
            self.remarks.push(format!(
                "steps are missing before {leaps} of the rows, such as {}; \
                 each of those is taken to follow the row before the gap",
                table.origin.place(row)
            ));
        }
    }

    /// The rows by episode and then by time, with ties as they stand. Empty if that is how they are.
    pub fn sorted_rows(&self, rows: usize, time: impl Fn(usize) -> Moment + Sync) -> Vec<u32> {
        let key = |row| (self.episode(row), time(row));
        if (1..rows).all(|row| key(row - 1) <= key(row)) {
            return Vec::new();
        }
        let episodes = self.episodes.iter().max().map_or(1, |&last| last as usize + 1);
        let by_episode =
            Lists::group(episodes, (0..rows).map(|row| (self.episode(row), row as u32)));
        let in_order = |episode| {
            let keyed = by_episode.of(episode).iter().map(|&row| {
                let Moment { whole, billionths } = time(row as usize);
                (whole, u64::from(billionths) << 32 | u64::from(row))
            });
            let mut keyed: Vec<_> = keyed.collect();
            keyed.par_sort_unstable();
            keyed.into_iter().map(|(_, row)| row as u32)
        };
        (0..episodes).into_par_iter().flat_map_iter(in_order).collect()
    }
}

/// Numbers the episodes, if the steps rise through each and then fall back to the same first one.
fn restarts(steps: &[Moment]) -> Vec<u32> {
    let first = steps[0];
    let is_regular = steps.windows(2).all(|pair| pair[1] > pair[0] || pair[1] == first);
    if !is_regular || steps.is_sorted() {
        return Vec::new();
    }
    let number = |episodes: &mut u32, &step| {
        *episodes += u32::from(step == first);
        Some(*episodes)
    };
    steps.iter().scan(0, number).collect()
}
