//! Numbers as people write them: `0.5`, `0,5`, `1/2`, `50%`, `−1 234,5`.
//!
//! `1,234` could be a decimal or a thousand. It is read as a decimal, and once the whole file has
//! been seen, that reading is refused unless the file's other numbers or its separator bear it out.

use super::Fault;

/// Marks that only ever group thousands.
const GROUPING: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// Reads a number that stands alone.
pub fn parse_number(text: &str) -> Option<f64> {
    let mut marks = DecimalMarks::default();
    marks.parse(text, 0).filter(|_| marks.finish().is_ok())
}

/// What a file has shown of one decimal mark.
#[derive(Debug, Default)]
struct Evidence {
    /// Some number has it where it can only be decimal.
    certain: bool,
    /// The first number in which it could also group thousands, and its row.
    doubtful: Option<(usize, String)>,
}

/// Reads the numbers of a file, and remembers what they show of its decimal mark.
#[derive(Debug, Default)]
pub struct DecimalMarks {
    point: Evidence,
    comma: Evidence,
    /// Spreadsheets separate cells by semicolons where the decimal mark is a comma.
    pub has_semicolons: bool,
}

impl DecimalMarks {
    pub fn parse(&mut self, text: &str, row: usize) -> Option<f64> {
        let bytes = text.as_bytes();
        if let [digit @ b'0'..=b'9'] = bytes {
            return Some((digit - b'0').into());
        }
        let Ok(number) = text.parse() else { return self.parse_unusual(text, row) };
        let could_group = self.point.doubtful.is_none() && matches!(bytes, [.., b'.', _, _, _]);
        if could_group || !self.point.certain {
            self.point.note(text, b'.', row);
        }
        Some(number)
    }

    /// Adds what `later` rows have shown, which begin at `first_row`.
    pub fn append(&mut self, later: Self, first_row: usize) {
        for (ours, theirs) in [(&mut self.point, later.point), (&mut self.comma, later.comma)] {
            ours.certain |= theirs.certain;
            if ours.doubtful.is_none() {
                ours.doubtful = theirs.doubtful.map(|(row, text)| (first_row + row, text));
            }
        }
    }

    fn parse_unusual(&mut self, text: &str, row: usize) -> Option<f64> {
        if let Some((above, below)) = text.split_once('/') {
            return Some(self.decimal(above, row)? / self.decimal(below, row)?);
        }
        match text.strip_suffix('%') {
            Some(percentage) => Some(self.decimal(percentage, row)? / 100.0),
            None => self.decimal(text, row),
        }
    }

    fn decimal(&mut self, text: &str, row: usize) -> Option<f64> {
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
            (if mark == b'.' { &mut self.point } else { &mut self.comma }).note(&text, mark, row);
            plain.extend([".", fraction]);
        }
        plain.parse().ok()
    }

    /// Refuses a number that was read as a decimal and may well be a thousand.
    pub fn finish(&self) -> Result<(), Fault> {
        let (point, comma) = (&self.point, &self.comma);
        let expects_commas = self.has_semicolons && !point.certain;
        let commas_are_decimal = expects_commas || (comma.certain && !point.certain);
        let points_are_decimal = !expects_commas && !comma.certain && comma.doubtful.is_none();
        let doubt = (comma.doubtful.as_ref().filter(|_| !commas_are_decimal))
            .or(point.doubtful.as_ref().filter(|_| !points_are_decimal));
        let Some((row, text)) = doubt else { return Ok(()) };
        let thousands = text.replace(['.', ','], "");
        let message = format!(
            "`{text}` could be a decimal or {thousands}; save the file without thousands \
             separators, and with one kind of decimal mark"
        );
        Err(Fault::at(*row, message))
    }
}

impl Evidence {
    fn note(&mut self, text: &str, mark: u8, row: usize) {
        let Some(at) = text.bytes().position(|byte| byte == mark) else { return };
        let (whole, fraction) = (&text[..at], &text[at + 1..]);
        if fraction.len() == 3 && is_digits(fraction) && leads_thousands(whole) {
            self.doubtful.get_or_insert_with(|| (row, text.to_owned()));
        } else {
            self.certain = true;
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
