//! Values and actions, laid out as the squares of their grid.

use comfy_table::Table;
use mdp_core::{Cell, GridLayout};

use super::answer::Answer;

/// Every value with the same number of decimals, so that the points line up.
pub fn values(answer: &Answer, layout: &GridLayout) -> Table {
    let sizes = (0..answer.mdp.states()).map(|state| answer.value(state).abs());
    let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
    let decimals = if largest < 10.0 {
        3
    } else if largest < 100.0 {
        2
    } else {
        1
    };
    let is_plain = largest == 0.0 || (0.01..1e7).contains(&largest);
    squares(layout, |_, state| match answer.value(state) {
        value if is_plain => format!("{value:.decimals$}"),
        value => format!("{value:.2e}"),
    })
}

/// The actions as arrows, and each terminal square as its letter.
pub fn arrows(answer: &Answer, layout: &GridLayout) -> Table {
    let arrow = |state, action| match &*answer.mdp.action_label(state, action) {
        "up" => '↑',
        "right" => '→',
        "down" => '↓',
        "left" => '←',
        _ => '?',
    };
    squares(layout, |cell, state| match (cell, answer.mdp.is_idle(state)) {
        (Cell::Goal, true) => "G".to_owned(),
        (Cell::Hole, true) => "H".to_owned(),
        (_, true) => "·".to_owned(),
        _ => answer.shown_actions(state).into_iter().map(|action| arrow(state, action)).collect(),
    })
}

fn squares(layout: &GridLayout, text: impl Fn(Cell, usize) -> String) -> Table {
    let square = |(cell, state): (Cell, Option<usize>)| {
        state.map_or("#".to_owned(), |state| text(cell, state))
    };
    let squares: Vec<String> = layout.squares().map(square).collect();
    let mut table = Table::new();
    table.add_rows(squares.chunks(layout.width));
    table
}
