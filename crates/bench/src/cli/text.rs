//! Numbers, labels and notes for a terminal.

use std::fmt::Display;

pub use crate::words::with_flags;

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
