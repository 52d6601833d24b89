//! Numbers, labels, tables, notes and JSON, as a terminal shows them. The tables are quick enough
//! for a million rows.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use anyhow::Result;
use mdp_core::Labels;
use rayon::prelude::*;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

pub use crate::words::with_flags;
pub use mdp_core::json::Number;

const SIGNIFICANT_DIGITS: usize = 7;

/// An error bound, rounded up so that what is printed is still a bound.
pub fn bound(error: f64) -> String {
    format!("{:.1e}", error * 1.05)
}

/// A few significant digits of `value`, or 0 if it is within `noise` of that.
pub fn number(value: f64, noise: f64) -> String {
    let rounded = crate::stats::rounded(value, SIGNIFICANT_DIGITS);
    match rounded.abs() {
        _ if value.is_nan() => "undefined".to_owned(),
        size if size <= noise && size.is_finite() => "0".to_owned(),
        size if (1e-4..1e9).contains(&size) => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}

/// Tells the user something on the side, where it stays out of the result.
pub fn note(message: impl Display) {
    eprintln!("note: {}", printable(&with_flags(&message.to_string())));
}

/// A label cannot break a line or command the terminal.
pub fn printable(label: &str) -> String {
    label.replace(char::is_control, "\u{FFFD}")
}

/// Prints a warning of the library's on stderr.
pub fn warning(text: &str) {
    eprintln!("warning: {}", printable(&with_flags(text)));
}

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

/// Prints `object` on one line.
pub fn print_json(object: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    serde_json::to_writer(&mut out, object).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}
