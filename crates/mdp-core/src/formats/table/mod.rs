//! The one reader of tables, as people and spreadsheets really save them.

mod header;
mod number;

use std::io::{Cursor, Read};
use std::path::Path;

use csv::StringRecord;

use self::header::Header;
pub use self::header::{Column, Renames};
use self::number::Numbers;
pub(super) use self::number::parse_number;
use super::input::{MAX_UNPACKED_BYTES, NOT_UTF8, excerpt, open_text};
use super::unguard_label;
use crate::{FileError, Problem};

/// The longest row, and also the most text that may stand above the header.
const MAX_ROW_BYTES: u64 = 1 << 20;

/// Calls `visit` on each row of a table, and returns which of `columns` it has.
///
/// The header is the first line that holds every required name. It fixes the separator: a comma,
/// semicolon, tab or bar. Empty rows, comments and repeats of the header are skipped. A problem
/// that `visit` returns gains the file and the line.
pub fn read_table(
    path: &Path,
    columns: &[Column],
    renames: &Renames,
    mut visit: impl FnMut(&Row) -> Result<(), Problem>,
) -> Result<Vec<bool>, FileError> {
    let unreadable = |cause| FileError::new(path, cause);
    let mut text = open_text(path, MAX_UNPACKED_BYTES).map_err(unreadable)?;
    let mut top = Vec::new();
    text.by_ref().take(MAX_ROW_BYTES).read_to_end(&mut top).map_err(unreadable)?;
    let header = Header::find(path, &top, columns, renames)?;

    // With one byte as the end of every line, the last included, the parser counts lines exactly.
    let body = Cursor::new(&top[header.end..]).chain(text).chain(Cursor::new([header.newline]));
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(header.separator)
        .terminator(csv::Terminator::Any(header.newline))
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(body.take(0));
    let numbers = Numbers::new(header.separator);
    let mut record = StringRecord::new();
    loop {
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        let read = reader.read_record(&mut record);
        let position = reader.position();
        let lines = if header.newline == b'\n' { position.line() - 1 } else { position.record() };
        let row = Row { record: &record, header: &header, columns, numbers: &numbers, lines };
        let outcome = match read.map_err(csv::Error::into_kind) {
            Err(csv::ErrorKind::Io(cause)) => return Err(unreadable(cause)),
            Err(_) => Err(NOT_UTF8.into()),
            Ok(_) if reader.get_ref().limit() == 0 => {
                Err("the row is longer than 1 MiB, which is the limit; close any open quote".into())
            }
            Ok(false) => break,
            Ok(true) if row.is_filler() => Ok(()),
            Ok(true) => row.check_width().and_then(|()| visit(&row)),
        };
        outcome.map_err(|problem| FileError::at(path, row.first_line(), problem))?;
    }
    numbers.finish().map_err(|(line, problem)| FileError::at(path, line, problem))?;
    Ok(header.positions.iter().map(Option::is_some).collect())
}

/// One row of a table. A cell is asked for by its index among the columns that were sought.
#[derive(Debug)]
pub struct Row<'a> {
    record: &'a StringRecord,
    header: &'a Header,
    columns: &'a [Column],
    numbers: &'a Numbers,
    /// The lines after the header, up to the end of this row.
    lines: u64,
}

impl Row<'_> {
    /// The line on which the row ends, counted from 1.
    pub fn line(&self) -> u64 {
        self.header.line + self.lines
    }

    /// Whether the table has this column.
    #[inline]
    pub fn has(&self, column: usize) -> bool {
        self.header.positions[column].is_some()
    }

    /// The cell without the space around it. It is empty if the table has no such column.
    #[inline]
    pub fn text(&self, column: usize) -> &str {
        self.header.positions[column].and_then(|at| self.record.get(at)).map_or("", tidy)
    }

    /// The name of a state or an action, which may not be empty.
    #[inline]
    pub fn label(&self, column: usize) -> Result<&str, Problem> {
        match self.text(column) {
            "" => Err(self.refuse(column, "fill it in")),
            cell => Ok(unguard_label(cell)),
        }
    }

    /// A number such as `0.5`, `0,5`, `1/2` or `50%`. It may be infinite or NaN.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64, Problem> {
        let number = self.numbers.parse(self.text(column), self.line());
        number.ok_or_else(|| self.refuse(column, "give a number, such as 0.25 or 1/4"))
    }

    /// A number, or nothing if the cell is empty.
    #[inline]
    pub fn optional_number(&self, column: usize) -> Result<Option<f64>, Problem> {
        if self.text(column).is_empty() { Ok(None) } else { self.number(column).map(Some) }
    }

    /// A truth value. An empty cell is false.
    #[inline]
    pub fn flag(&self, column: usize) -> Result<bool, Problem> {
        let cell = self.text(column);
        let among = |words: [&str; 5]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
        if cell.is_empty() || among(["false", "0", "no", "f", "n"]) {
            return Ok(false);
        }
        if among(["true", "1", "yes", "t", "y"]) {
            return Ok(true);
        }
        match self.numbers.parse(cell, self.line()) {
            Some(0.0) => Ok(false),
            Some(1.0) => Ok(true),
            _ => Err(self.refuse(column, "give true or false, or 1 or 0")),
        }
    }

    /// A problem that quotes the cell and gives the `cure`.
    #[cold]
    pub fn refuse(&self, column: usize, cure: &str) -> Problem {
        let name = self.columns[column].name();
        match self.text(column) {
            "" if self.spans_lines() => "a quote is opened and not closed; close it".into(),
            "" => format!("the {name} is missing; {cure}").into(),
            cell => format!("the {name} is `{}`; {cure}", excerpt(cell)).into(),
        }
    }

    fn spans_lines(&self) -> bool {
        self.first_line() < self.line()
    }

    fn first_line(&self) -> u64 {
        let breaks = self.record.as_slice().trim_end_matches('\n').matches('\n').count();
        self.line().saturating_sub(breaks as u64).max(self.header.line + 1)
    }

    #[inline]
    fn is_filler(&self) -> bool {
        let mut cells = self.record.iter().map(tidy);
        match cells.next().unwrap_or("") {
            "" => cells.all(str::is_empty) || self.repeats_header(),
            first if first.starts_with('#') && cells.all(str::is_empty) => true,
            _ => self.repeats_header(),
        }
    }

    /// Files that were joined end to end hold several headers.
    #[inline]
    fn repeats_header(&self) -> bool {
        let last = self.header.names.len() - 1;
        self.record.get(last).is_some_and(|cell| tidy(cell) == self.header.names[last])
            && self.record.iter().zip(&self.header.names).all(|(cell, name)| tidy(cell) == name)
    }

    #[inline]
    fn check_width(&self) -> Result<(), Problem> {
        let (width, cells) = (self.header.names.len(), self.record.len());
        if cells <= width || self.record.iter().skip(width).all(|cell| tidy(cell).is_empty()) {
            return Ok(());
        }
        let separator = char::from(self.header.separator);
        Err(Problem::Format(format!(
            "the row has {cells} cells and the header {width}; \
             put quotes around any label or number that holds {separator:?}"
        )))
    }
}

/// Strips white space, and the quotes that the parser leaves on a cell that begins with a space.
#[inline]
fn tidy(cell: &str) -> &str {
    let bytes = cell.as_bytes();
    if bytes
        .first()
        .zip(bytes.last())
        .is_some_and(|(a, z)| a.is_ascii_graphic() && z.is_ascii_graphic())
    {
        return cell;
    }
    let bare = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let unquoted = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(bare)
}
