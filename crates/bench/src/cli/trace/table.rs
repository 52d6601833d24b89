//! A table of values with its greedy actions, as a grid where the model is one.

use mdp_core::{ActionValues, GridLayout, Mdp};

use crate::cli::text::{Number, aligned, by_states, number, printable};
use crate::report::grid;

/// A larger model is shown only in part.
const MAX_STATES: usize = 400;
const MAX_ROWS: usize = 40;

/// The layout of `mdp`, if it is a grid that fits in a terminal.
pub fn small_grid(mdp: &Mdp) -> Option<&GridLayout> {
    mdp.layout().filter(|layout| layout.width <= 20 && mdp.states() <= MAX_STATES)
}

/// The labels of the best actions of `state` in `q`. Values that differ only by rounding tie.
pub fn greedy(mdp: &Mdp, q: &ActionValues, state: usize) -> Vec<String> {
    let (best, row) = (q.max(state), q.row(state));
    let ties = (0..row.len()).filter(|&action| row[action] >= best - 1e-13 * best.abs());
    ties.map(|action| printable(&mdp.action_label(state, action))).collect()
}

/// The `values` of the states, beside the actions that are greedy in `q`.
pub fn show(mdp: &Mdp, values: &[f64], q: Option<&ActionValues>) -> String {
    let value = |state: usize| mdp.sense().report(values[state]);
    let actions = |state| q.map_or(Vec::new(), |q| greedy(mdp, q, state));
    if let Some(layout) = small_grid(mdp) {
        let mut rows = grid::numbers(layout, mdp.states(), value);
        for (row, arrows) in rows.iter_mut().zip(grid::arrows(layout, actions)) {
            row.extend([String::new()].into_iter().chain(arrows).filter(|_| q.is_some()));
        }
        return aligned(&rows, 0..layout.width);
    }
    let headings = [mdp.sense().noun(), if q.is_some() { "greedy actions" } else { "" }];
    let cells = |state| vec![number(value(state), f64::MIN_POSITIVE), actions(state).join(", ")];
    let rows = (0..mdp.states().min(MAX_ROWS)).map(|state| (state, cells(state)));
    let table = by_states(mdp.state_labels(), &headings, 0..1, rows.collect());
    match mdp.states().saturating_sub(MAX_ROWS) {
        0 => table,
        rest => format!("{table}and {rest} more states, which --json gives\n"),
    }
}

/// `values` for JSON, as costs if the model has costs.
pub fn reported(mdp: &Mdp, values: &[f64]) -> Vec<Number> {
    values.iter().map(|&value| Number(mdp.sense().report(value))).collect()
}

pub fn state_labels(mdp: &Mdp) -> Vec<String> {
    (0..mdp.states()).map(|state| mdp.state_label(state).into()).collect()
}
