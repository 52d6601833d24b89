//! The columns of a log, and the questions to ask where one may be there under another name.

use crate::formats::table::ColumnKind::{Flag, Label, Number, Time};
use crate::formats::table::{Column, Table};

pub const EPISODE: usize = 0;
pub const STATE: usize = 1;
pub const ACTION: usize = 2;
pub const REWARD: usize = 3;
pub const COST: usize = 4;
pub const NEXT: usize = 5;
pub const TERMINATED: usize = 6;
pub const TRUNCATED: usize = 7;
pub const PROBABILITY: usize = 8;
pub const STEP: usize = 9;
pub const TIMESTAMP: usize = 10;
pub const COUNT: usize = 11;

pub const COLUMNS: &[Column] = &[
    Column::optional("episode", Label).or(&["episode_id", "ep", "trajectory", "trajectory_id"]),
    Column::required("state", Label).or(&[
        "s",
        "idstatefrom",
        "states",
        "observation",
        "observations",
        "obs",
    ]),
    Column::required("action", Label).or(&["a", "idaction", "actions"]),
    Column::required("reward", Number).or(&["r", "rewards"]),
    Column::optional("cost", Number).or(&["costs"]).instead_of(REWARD),
    Column::optional("next_state", Label)
        .or(&["sp", "s'", "s_next", "idstateto", "to_state", "next_states"])
        .after(STATE),
    // Many loggers set `done` at a time limit too, which is not the end of the task.
    Column::optional("terminated", Flag)
        .or(&["terminal", "is_terminal", "terminals", "terminations", "termination"])
        .perhaps(&["done", "dones"]),
    Column::optional("truncated", Flag).or(&["timeout", "timeouts", "truncations", "truncation"]),
    Column::optional("behavior_probability", Number).or(&[
        "behaviour_probability",
        "behavior_prob",
        "behaviour_prob",
        "propensity",
    ]),
    Column::optional("step", Time).or(&["timestep", "step_id", "t"]),
    Column::optional("timestamp", Time)
        .or(&["datetime", "event_time", "date", "time"])
        .instead_of(STEP),
    Column::optional("count", Number).or(&["counts"]).perhaps(&["n", "freq", "frequency"]),
];

/// Asks about an unused column that would change the answer, if it means what it seems to.
pub fn check_unused(table: &Table) -> Result<(), String> {
    if let Some(place) = table.unused_flag().filter(|_| table.header.is_open(TERMINATED)) {
        return Err(table.header.question(place, TERMINATED));
    }
    if table.has(NEXT) {
        return Ok(());
    }
    // Each successor is about to be taken from another row, which nothing can check.
    table.ask(NEXT, |name| {
        name == "to"
            || ["next", "new", "state", "s2", "succ"].iter().any(|part| name.contains(part))
    })?;
    ask_about_order(table)?;
    table.ask(EPISODE, |name| name.ends_with("id"))?;
    table.ask(EPISODE, |_| true)
}

/// Asks about an unused column that is named like a time.
pub fn ask_about_order(table: &Table) -> Result<(), String> {
    let parts =
        ["time", "date", "step", "when", "day", "week", "month", "period", "seq", "created"];
    table.ask(TIMESTAMP, |name| name == "ts" || parts.iter().any(|part| name.contains(part)))
}
