//! Finds the header of a text table, which fixes how the rest is read.

use super::column::{Column, Header};
use crate::formats::Renames;
use crate::formats::input::NOT_UTF8;

const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_TITLE_LINES: usize = 1000;

/// A header, and where and how it is written.
#[derive(Debug)]
pub struct Dialect {
    pub header: Header,
    pub separator: u8,
    pub line: u64,
    /// The offset of the first byte after the header.
    pub end: usize,
}

impl Dialect {
    /// Looks for the header in `top`, the first part of a file. A problem may come with its line.
    pub fn find(
        top: &[u8],
        columns: &'static [Column],
        renames: &Renames,
    ) -> Result<Self, (Option<u64>, String)> {
        let (mut nearest, mut end): (Option<Self>, _) = (None, 0);
        'search: for (line, bytes) in (1..).zip(lines(top).take(MAX_TITLE_LINES)) {
            end += bytes.len();
            for separator in SEPARATORS {
                let mut names = split(bytes, separator);
                if has_unnamed_index(bytes, &top[end..], separator) {
                    names.insert(0, String::new());
                }
                let found =
                    Self { header: Header::new(names, columns, renames), separator, line, end };
                let is_complete = found.header.is_complete();
                let promise = found.header.promise();
                if is_complete
                    || nearest.as_ref().is_none_or(|best| promise > best.header.promise())
                {
                    nearest = Some(found);
                }
                if is_complete {
                    break 'search;
                }
            }
        }
        let Some(found) = nearest.filter(|nearest| !nearest.header.names.is_empty()) else {
            return Err((None, "the file is empty".to_owned()));
        };
        match found.header.check() {
            Ok(()) => Ok(found),
            Err(_) if top.contains(&0) => Err((None, NOT_UTF8.to_owned())),
            Err(problem) => Err((Some(found.line), problem)),
        }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// R's `write.table` begins each row with its quoted number, and gives those no name in the header.
fn has_unnamed_index(header: &[u8], body: &[u8], separator: u8) -> bool {
    let separators = |line: &[u8]| line.iter().filter(|&&byte| byte == separator).count();
    header.starts_with(b"\"")
        && body.starts_with(&[b'"', b'1', b'"', separator])
        && lines(body).next().is_some_and(|row| separators(row) == separators(header) + 1)
        && split(body, separator).len() > split(header, separator).len()
}

/// The cells of the first line, without any empty ones at its end.
fn split(text: &[u8], separator: u8) -> Vec<String> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).from_reader(text);
    let record = reader.byte_records().next().and_then(Result::ok).unwrap_or_default();
    let mut cells: Vec<String> =
        record.iter().map(|cell| tidy(&String::from_utf8_lossy(cell)).to_owned()).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

/// Strips white space, and the quotes that the parser leaves on a cell that begins with a space.
#[inline]
pub fn tidy(cell: &str) -> &str {
    match cell.as_bytes() {
        [] => return cell,
        [only] if only.is_ascii_graphic() => return cell,
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => return cell,
        _ => {}
    }
    let bare = cell.trim_matches(|c: char| c.is_whitespace() || "\0\u{200b}\u{feff}".contains(c));
    let unquoted = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(bare)
}
