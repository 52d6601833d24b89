//! Every table that is printed in a terminal. It is quick enough for a million rows.

use std::ops::Range;

use mdp_core::Labels;
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::text::printable;

/// The lines of `rows`, with their cells two spaces apart, and the columns in `right` set flush right.
pub fn aligned(rows: &[Vec<String>], right: Range<usize>) -> String {
    let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
    for row in rows {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
    }
    let mut text = String::new();
    for row in rows {
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let padding = width - cell.width();
            let before = if right.contains(&column) { padding } else { 0 };
            text.extend(std::iter::repeat_n(' ', before));
            text.push_str(cell);
            text.extend(std::iter::repeat_n(' ', padding - before + 2));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

/// A table whose `rows` each begin with the label of a state. The `numeric` ones among the other
/// columns, which have these `headings`, are set flush right.
pub fn by_states(
    labels: &Labels,
    headings: &[&str],
    numeric: Range<usize>,
    rows: Vec<(usize, Vec<String>)>,
) -> String {
    let mut table = vec![Vec::from_iter(labels.header(headings).into_iter().map(printable))];
    let before = table[0].len() - headings.len();
    table.par_extend(rows.into_par_iter().map(|(state, cells)| {
        labels
            .cells(state)
            .chain(cells.into_iter().map(Into::into))
            .map(|it| printable(&it))
            .collect()
    }));
    aligned(&table, before + numeric.start..before + numeric.end)
}

/// A line for each name and its fact.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let rows = facts.into_iter().map(|(name, fact)| vec![name.to_owned(), fact]);
    aligned(&Vec::from_iter(rows), 0..0)
}
