//! Every table that is printed in a terminal. It is quick enough for a million rows.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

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

/// A line for each name and its fact.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let rows = facts.into_iter().map(|(name, fact)| vec![name.to_owned(), fact]);
    aligned(&Vec::from_iter(rows), 0..0)
}
