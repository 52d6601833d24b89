//! Numbers as people write them: `0.5`, `0,5`, `1/2`, `50%`, `−1 234,5`.
//!
//! `1,234` could be a decimal or a thousand. It is read as a decimal, and once the whole file has
//! been seen, that reading is refused unless the file's other numbers or its separator bear it out.

use std::cell::{Cell, OnceCell};

/// Marks that only ever group thousands.
const GROUPING: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// Reads a number that stands alone.
pub fn parse_number(text: &str) -> Option<f64> {
    let numbers = Numbers::new(b',');
    numbers.parse(text, 0).filter(|_| numbers.finish().is_ok())
}

/// What a file has shown of one decimal mark.
#[derive(Debug, Default)]
struct Evidence {
    /// Some number has it where it can only be decimal.
    certain: Cell<bool>,
    /// The first number in which it could also group thousands, and its line.
    doubtful: OnceCell<(u64, String)>,
}

#[derive(Debug)]
pub struct Numbers {
    separator: u8,
    point: Evidence,
    comma: Evidence,
}

impl Numbers {
    pub fn new(separator: u8) -> Self {
        Self { separator, point: Evidence::default(), comma: Evidence::default() }
    }

    #[inline]
    pub fn parse(&self, text: &str, line: u64) -> Option<f64> {
        let Ok(number) = text.parse() else { return self.parse_unusual(text, line) };
        if self.point.doubtful.get().is_none() || !self.point.certain.get() {
            self.point.note(text, b'.', line);
        }
        Some(number)
    }

    fn parse_unusual(&self, text: &str, line: u64) -> Option<f64> {
        if let Some((above, below)) = text.split_once('/') {
            return Some(self.decimal(above, line)? / self.decimal(below, line)?);
        }
        match text.strip_suffix('%') {
            Some(percentage) => Some(self.decimal(percentage, line)? / 100.0),
            None => self.decimal(text, line),
        }
    }

    fn decimal(&self, text: &str, line: u64) -> Option<f64> {
        let text = text.trim().replace('−', "-");
        // The decimal mark is the last point or comma, unless it repeats and so groups thousands.
        let last = text.rfind(['.', ',']);
        let mark = last.filter(|&at| !text[..at].contains(&text[at..=at]));
        let (whole, fraction) = mark.map_or((&*text, ""), |at| (&text[..at], &text[at + 1..]));
        let mut groups = whole.split(|c| c == '.' || c == ',' || GROUPING.contains(&c));
        let mut plain = groups.next()?.to_owned();
        let may_group = leads_thousands(&plain);
        for group in groups {
            plain.push_str(Some(group).filter(|group| may_group && group.len() == 3)?);
        }
        if let Some(at) = mark {
            let mark = text.as_bytes()[at];
            (if mark == b'.' { &self.point } else { &self.comma }).note(&text, mark, line);
            plain.extend([".", fraction]);
        }
        plain.parse().ok()
    }

    /// Refuses a number that was read as a decimal and may well be a thousand.
    pub fn finish(&self) -> Result<(), (u64, String)> {
        let (point, comma) = (&self.point, &self.comma);
        let commas_are_decimal =
            !point.certain.get() && (comma.certain.get() || self.separator == b';');
        let points_are_decimal = !comma.certain.get() && comma.doubtful.get().is_none();
        let doubt = (comma.doubtful.get().filter(|_| !commas_are_decimal))
            .or(point.doubtful.get().filter(|_| !points_are_decimal));
        let Some((line, text)) = doubt else { return Ok(()) };
        let thousands = text.replace(['.', ','], "");
        let message = format!(
            "`{text}` could be a decimal or {thousands}; save the file without thousands \
             separators, and with one kind of decimal mark"
        );
        Err((*line, message))
    }
}

impl Evidence {
    #[inline]
    fn note(&self, text: &str, mark: u8, line: u64) {
        let Some(at) = text.bytes().position(|byte| byte == mark) else { return };
        let (whole, fraction) = (&text[..at], &text[at + 1..]);
        if fraction.len() == 3 && is_digits(fraction) && leads_thousands(whole) {
            self.doubtful.get_or_init(|| (line, text.to_owned()));
        } else {
            self.certain.set(true);
        }
    }
}

/// Whether `text` could stand before the first thousands separator of a number.
fn leads_thousands(text: &str) -> bool {
    let digits = text.trim_start_matches(['-', '+']);
    (1..=3).contains(&digits.len()) && is_digits(digits) && !digits.starts_with('0')
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
