//! Tables, numbers and labels for a terminal.

use std::fmt::Display;
use std::io::{self, Write};

pub use crate::words::with_flags;

/// The most states that are printed without `--all`, and how many are printed of more.
const MAX_STATES: usize = 1000;
const SAMPLE: usize = 20;
const SIGNIFICANT_DIGITS: usize = 7;

pub fn rows_to_show(states: usize, all: bool) -> usize {
    if all || states <= MAX_STATES { states } else { SAMPLE }
}

/// Says where to find the states that were not `shown`.
pub fn write_rest(out: &mut impl Write, shown: usize, states: usize) -> io::Result<()> {
    if shown == states {
        return Ok(());
    }
    let rest = "--all, --json and --out give the rest";
    writeln!(out, "These are the first {shown} of {states} states; {rest}.\n")
}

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
