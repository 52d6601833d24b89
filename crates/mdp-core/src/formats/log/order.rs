//! Puts the rows of a log in the order of their episodes, and each episode in the order of time.

use rayon::prelude::*;

use super::columns::{COLUMNS, COUNT, EPISODE, NEXT, STEP, TIMESTAMP};
use super::time::{self, CLOCK, NUMBER, ParsedTimes};
use crate::formats::numbering::{MISSING, number_episodes};
use crate::formats::renames::key;
use crate::formats::table::{Fault, Moment, Table};
use crate::graph::Lists;

/// What sorting has found out about the rows, which are now in its order.
#[derive(Debug, Default)]
pub struct RowOrder {
    /// By row: its episode's number. Empty if the log does not tell episodes apart.
    pub episodes: Vec<u32>,
    /// The column of times, if there is one.
    pub clock: Option<usize>,
    /// For messages: what the table calls that column, and how to ignore it.
    pub clock_name: String,
    pub how_to_keep_order: String,
    /// The first place in the input where an episode's time goes back, so that sorting moved a row.
    pub goes_back_at: Option<String>,
    /// Whether the times are steps that count up by one, which confirms their order.
    pub counts_by_one: bool,
    /// The rows that have the episode and the time of the row before.
    pub ties: Vec<usize>,
    /// By row: its timestamp, counted from that of the first. Empty if there are none.
    pub timestamps: Vec<f32>,
    pub remarks: Vec<String>,
}

impl RowOrder {
    /// Sorts `table`, from which no column may have been taken.
    pub fn impose(table: &mut Table, time_format: Option<&str>) -> Result<Self, Fault> {
        let episodes = number_episodes(table.labels(EPISODE));
        if let Some(row) = episodes.iter().position(|&episode| episode == MISSING) {
            return Err(table.missing(row, EPISODE));
        }
        let clock = [STEP, TIMESTAMP].into_iter().find(|&column| table.has(column));
        let column = clock.unwrap_or(STEP);
        let clock_name = table.names(column).join("+");
        let setting = table.header.renames.advice(COLUMNS[column].name, "");
        let how_to_keep_order = format!("pass {setting} to keep the order of the rows");
        let mut order = Self { episodes, clock, clock_name, how_to_keep_order, ..Self::default() };

        let are_totals = table.has(COUNT) && table.has(NEXT) && !table.has(EPISODE);
        let mut times = Vec::new();
        match order.clock {
            Some(column) if are_totals => {
                // Totals have no order. Their dates, if they can be read, only serve to show a drift.
                let name = &order.clock_name;
                match order.read_times(table, column, time_format) {
                    Ok((readings, _)) => order.timestamps = since_first(&readings[0].moments),
                    Err(_) => order.remarks.push(format!(
                        "the column `{name}` is not used, since the rows are totals"
                    )),
                }
                return Ok(Self { clock: None, ..order });
            }
            Some(column) => times = order.sort_by_time(table, column, time_format)?,
            None if time_format.is_some() => {
                return Err(
                    "`time_format=` needs a column of times; name it with `columns=`".into()
                );
            }
            None => table.origin.unsorted = order.sorted_rows(table.rows, |_| Moment::ZERO),
        }
        order.episodes = table.sorted(order.episodes);
        let times = table.sorted(times);
        order.scan(table, &times);
        if order.clock == Some(TIMESTAMP) {
            order.timestamps = since_first(&times);
        }
        Ok(order)
    }

    pub fn episode(&self, row: usize) -> u32 {
        self.episodes.get(row).copied().unwrap_or(0)
    }

    /// Returns the times, in the order of the input.
    fn sort_by_time(
        &mut self,
        table: &mut Table,
        column: usize,
        time_format: Option<&str>,
    ) -> Result<Vec<Moment>, Fault> {
        let name = &self.clock_name;
        let (mut readings, is_padded) = self.read_times(table, column, time_format)?;
        let ParsedTimes { spelling, moments } = readings.remove(0);
        if self.episodes.is_empty() && spelling == NUMBER {
            self.episodes = restarts(&moments);
        }

        let sort = |times: &[Moment]| self.sorted_rows(times.len(), |row| times[row]);
        let rows = sort(&moments);
        if let Some(other) = readings.iter().find(|other| sort(&other.moments) != rows) {
            let [one, other] =
                [spelling, other.spelling].map(|it| format!("`time_format=\"{it}\"`"));
            return Err(Fault::from(format!(
                "the times in `{name}` can be read in several ways, which give different orders; \
                 give their spelling in strftime's notation, such as {other} or {one}"
            )));
        }
        let first_back = if rows.is_empty() { None } else { self.first_going_back(&moments) };
        self.goes_back_at = first_back.map(|row| table.origin.place(row));
        if let Some(row) = first_back.filter(|_| time_format.is_none()) {
            // Digits with a leading zero, such as 0010, may be a time of day as well.
            if spelling == CLOCK || (spelling == NUMBER && is_padded && readings.is_empty()) {
                let or_else = &self.how_to_keep_order;
                let problem = format!(
                    "the times in `{name}` have no date, and go back here, as they would at \
                     midnight; add the date, or {or_else}, or sort by them with \
                     `time_format=\"{spelling}\"`"
                );
                return Err(Fault::at(row, problem));
            }
            // A bare `time` may be a duration.
            let is_named = table.header.renames.get("timestamp").is_some();
            if spelling == NUMBER && key(name) == "time" && !is_named && !table.has(NEXT) {
                return Err(table.header.question(table.header.places[column][0], column).into());
            }
        }
        table.origin.unsorted = rows;
        Ok(moments)
    }

    /// The first row whose time is earlier than that of the row before it in its episode.
    fn first_going_back(&self, times: &[Moment]) -> Option<usize> {
        let mut latest = vec![Moment::MIN; self.episode_count()];
        (0..times.len()).find(|&row| {
            times[row] < std::mem::replace(&mut latest[self.episode(row) as usize], times[row])
        })
    }

    fn episode_count(&self) -> usize {
        self.episodes.iter().max().map_or(1, |&last| last as usize + 1)
    }

    /// Every reading of the times, and whether some are digits that begin with a zero.
    fn read_times<'a>(
        &self,
        table: &mut Table,
        column: usize,
        mut time_format: Option<&'a str>,
    ) -> Result<(Vec<ParsedTimes<'a>>, bool), Fault> {
        let (ours, or_else) = (COLUMNS[column].name, &self.how_to_keep_order);
        let refuse = |(row, cell)| Fault::at(row, format!("the {ours} is {cell}. Or {or_else}"));
        let (mut parts, mut is_padded) = (Vec::new(), false);
        for part in table.take(column) {
            is_padded |= parts.is_empty() && part.times.has_leading_zeros();
            let readings = time::readings(part.times, time_format.take(), &mut table.marks);
            parts.push(readings.map_err(refuse)?);
        }
        table.marks.finish()?;
        let mut readings = parts.remove(0);
        // A date and a time of day may stand in columns of their own.
        for clock in parts {
            readings.retain(|date| ![NUMBER, CLOCK].contains(&date.spelling));
            if clock[0].spelling != CLOCK || readings.is_empty() {
                let name = &self.clock_name;
                return Err(format!("`{name}` must be a date, and then a time of day").into());
            }
            for date in &mut readings {
                let days = date.moments.iter_mut().zip(&clock[0].moments);
                days.for_each(|(day, &clock)| *day = day.saturating_add(clock));
            }
        }
        Ok((readings, is_padded))
    }

    /// Finds the rows that tie, and those before which a step seems to be missing.
    fn scan(&mut self, table: &Table, times: &[Moment]) {
        let (mut single_steps, mut leaps, mut first_leap) = (0usize, 0usize, None);
        for row in
            (1..times.len()).filter(|&row| self.episodes.get(row) == self.episodes.get(row - 1))
        {
            match times[row].as_secs().abs_diff(times[row - 1].as_secs()) {
                0 if times[row] == times[row - 1] => self.ties.push(row),
                0 => {}
                1 => single_steps += 1,
                _ => (leaps, first_leap) = (leaps + 1, first_leap.or(Some(row))),
            }
        }
        self.counts_by_one = self.clock == Some(STEP) && single_steps > leaps;
        if let Some(row) = first_leap.filter(|_| self.counts_by_one && !table.has(NEXT)) {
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
        let episodes = self.episode_count();
        let by_episode =
            Lists::group(episodes, (0..rows).map(|row| (self.episode(row), row as u32)));
        let in_order = |episode| {
            let rows = by_episode.of(episode).iter();
            let mut timed: Vec<_> = rows.map(|&row| (time(row as usize), row)).collect();
            timed.par_sort_unstable();
            timed.into_iter().map(|(_, row)| row)
        };
        (0..episodes).into_par_iter().flat_map_iter(in_order).collect()
    }
}

fn since_first(times: &[Moment]) -> Vec<f32> {
    times.iter().map(|time| time.saturating_sub(times[0]).as_secs_f64() as f32).collect()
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
