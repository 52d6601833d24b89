//! Numbers and actions, laid out as the squares of their grid.

use mdp_core::{Cell, GridLayout};

use crate::figure::arrow;

/// A number for each of so many `states`, all with as many decimals, so that the points line up.
pub fn numbers(
    layout: &GridLayout,
    states: usize,
    number: impl Fn(usize) -> f64,
) -> Vec<Vec<String>> {
    let sizes = (0..states).map(|state| number(state).abs());
    let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
    let decimals = match largest {
        ..10.0 => 3,
        10.0..100.0 => 2,
        _ => 1,
    };
    let is_plain = largest == 0.0 || (0.01..1e7).contains(&largest);
    squares(layout, |_, state| match number(state) {
        value if is_plain => format!("{value:.decimals$}"),
        value => format!("{value:.2e}"),
    })
}

/// The labels of each state's `actions` as arrows. A square that has none shows its letter.
pub fn arrows(layout: &GridLayout, actions: impl Fn(usize) -> Vec<String>) -> Vec<Vec<String>> {
    squares(layout, |cell, state| match actions(state) {
        actions if actions.is_empty() => letter(cell),
        actions => actions.iter().map(|label| arrow(label).unwrap_or('?')).collect(),
    })
}

pub fn letter(cell: Cell) -> String {
    cell.mark().unwrap_or_else(|| "·".to_owned())
}

/// The `text` of each square and its state, row by row. A wall is `#`.
pub fn squares(layout: &GridLayout, text: impl Fn(Cell, usize) -> String) -> Vec<Vec<String>> {
    let square = |(cell, state): (_, Option<_>)| state.map_or("#".to_owned(), |s| text(cell, s));
    let squares = Vec::from_iter(layout.squares().map(square));
    squares.chunks(layout.width.max(1)).map(<[String]>::to_vec).collect()
}
