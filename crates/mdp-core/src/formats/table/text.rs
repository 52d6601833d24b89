//! Parses a text table. Its header fixes how the rest is read, which is a block of rows on each thread.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use csv_core::ReadRecordResult;
use rayon::prelude::*;

use super::column::{Column, Header};
use super::values::TableCell;
use super::{Fault, Table};
use crate::FileError;
use crate::formats::Renames;
use crate::formats::input::{MAX_UNPACKED_BYTES, NOT_UTF8, open_text};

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

/// The longest row, and also the most text that may stand above the header.
const MAX_ROW_BYTES: usize = 1 << 20;
const TOO_LONG: &str = "the row is longer than 1 MiB, which is the limit; close any open quote";
const OPEN_QUOTE: &str = "a quote is opened and not closed; close it";
/// How much text one thread parses at a time, and how many such blocks are read together.
const BLOCK_BYTES: usize = 1 << 18;
const BATCH_BLOCKS: usize = 32;

/// Reads a whole table. Empty rows, comments and repeats of the header are skipped.
pub fn read(
    path: &Path,
    columns: &'static [Column],
    renames: &Renames,
) -> Result<Table, FileError> {
    let unreadable = |cause| FileError::new(path, cause);
    let (mut text, mut top) =
        (open_text(path, MAX_UNPACKED_BYTES).map_err(unreadable)?, Vec::new());
    text.by_ref().take(MAX_ROW_BYTES as u64).read_to_end(&mut top).map_err(unreadable)?;
    // An old Mac ends its lines with a bare `\r`.
    let line_end = if top.contains(&b'\n') { b'\n' } else { b'\r' };
    let dialect = Dialect::find(&with_newlines(top.clone(), line_end), columns, renames)
        .map_err(|(line, problem)| FileError { line, ..FileError::new(path, problem) })?;

    let mut body = BufReader::new(top[dialect.end..].chain(text));
    let mut whole = Block { lines: dialect.line, ..Block::new(&dialect) };
    whole.table.origin.path = path.into();
    let (mut texts, mut blocks) =
        (read_batch(&mut body, line_end).map_err(unreadable)?, Vec::new());
    while !(texts.is_empty() && blocks.is_empty()) {
        // One batch is parsed while the one before is appended and the one after is read.
        let parse = |text: Vec<u8>| (Block::parse(&text, &dialect), text);
        let parse_all = || texts.into_par_iter().map(parse).collect();
        let (appended, (read, parsed)) = rayon::join(
            || blocks.into_iter().try_for_each(|(block, text)| whole.append(block, text, &dialect)),
            || rayon::join(|| read_batch(&mut body, line_end), parse_all),
        );
        appended?;
        (texts, blocks) = (read.map_err(unreadable)?, parsed);
    }
    if !whole.unfinished.is_empty() {
        return Err(FileError::at(path, whole.lines + 1, OPEN_QUOTE));
    }
    let mut table = whole.table;
    table.marks.has_semicolons = dialect.separator == b';';
    table.marks.finish().map_err(|fault| table.origin.locate(fault))?;
    Ok(table)
}

/// The next blocks of whole lines. Each ends in `\n`.
fn read_batch(text: &mut impl BufRead, line_end: u8) -> io::Result<Vec<Vec<u8>>> {
    let mut batch = Vec::new();
    while batch.len() < BATCH_BLOCKS && !text.fill_buf()?.is_empty() {
        let mut block = Vec::with_capacity(2 * BLOCK_BYTES);
        text.take(BLOCK_BYTES as u64).read_to_end(&mut block)?;
        text.take(MAX_ROW_BYTES as u64).read_until(line_end, &mut block)?;
        if block.last() != Some(&line_end) {
            // This is the last line, or one that the parser will refuse for its length.
            block.push(line_end);
        }
        batch.push(with_newlines(block, line_end));
    }
    Ok(batch)
}

fn with_newlines(mut text: Vec<u8>, line_end: u8) -> Vec<u8> {
    if line_end != b'\n' {
        text.iter_mut().filter(|byte| **byte == line_end).for_each(|end| *end = b'\n');
    }
    text
}

/// A stretch of text, parsed up to its end or its first problem.
struct Block {
    table: Table,
    /// The number of lines that were parsed.
    lines: u64,
    /// The start of a row whose quotes run on past the end of the block.
    unfinished: Vec<u8>,
    /// What is wrong with the next line.
    problem: Option<Fault>,
}

impl Block {
    fn new(dialect: &Dialect) -> Self {
        let table = Table::new(dialect.header.clone());
        Self { table, lines: 0, unfinished: Vec::new(), problem: None }
    }

    fn parse(text: &[u8], dialect: &Dialect) -> Self {
        let mut block = Self::new(dialect);
        block.problem = block.push_rows(text, dialect.separator).err();
        block
    }

    fn push_rows(&mut self, mut text: &[u8], separator: u8) -> Result<(), Fault> {
        let mut reader = csv_core::ReaderBuilder::new()
            .delimiter(separator)
            .terminator(csv_core::Terminator::Any(b'\n'))
            .build();
        let (mut bytes, mut ends) = (vec![0; text.len()], vec![0; self.table.values.len() + 1]);
        loop {
            while let [b'\n', rest @ ..] = text {
                (text, self.lines) = (rest, self.lines + 1);
            }
            let lines_before = reader.line();
            let (result, read, written, cells) = reader.read_record(text, &mut bytes, &mut ends);
            if result == ReadRecordResult::OutputEndsFull {
                // The row has more cells than any so far, so it is read again with more room.
                ends.resize(2 * ends.len(), 0);
                reader.reset();
                continue;
            } else if read > MAX_ROW_BYTES {
                return Err(TOO_LONG.into());
            } else if result != ReadRecordResult::Record {
                self.unfinished = text.to_vec();
                return Ok(());
            }
            let row = str::from_utf8(&bytes[..written]).map_err(|_| NOT_UTF8)?;
            self.push(&Record { text: row, ends: &ends[..cells] }, separator)?;
            (text, self.lines) = (&text[read..], self.lines + reader.line() - lines_before);
        }
    }

    fn push(&mut self, record: &Record, separator: u8) -> Result<(), Fault> {
        let Table { header, origin, rows, marks, values } = &mut self.table;
        if record.is_filler(&header.names) {
            return Ok(());
        }
        let (cells, width) = (record.ends.len(), values.len());
        if !record.is_blank(width..cells) {
            let remedy =
                format!("put quotes around any label or number that holds {:?}", separator as char);
            return Err(
                format!("the row has {cells} cells and the header {width}; {remedy}").into()
            );
        }
        for (place, values) in values.iter_mut().enumerate() {
            values.push(TableCell::from(record.cell(place)), *rows, marks)?;
        }
        origin.note_line(*rows, self.lines + 1);
        *rows += 1;
        Ok(())
    }

    /// Adds the block that comes next, which was parsed from `text` as if a row began there.
    fn append(
        &mut self,
        mut next: Self,
        text: Vec<u8>,
        dialect: &Dialect,
    ) -> Result<(), FileError> {
        let table = &mut self.table;
        if !self.unfinished.is_empty() {
            next = Self::parse(&[&self.unfinished[..], &text].concat(), dialect);
        }
        if let Some(Fault { problem, .. }) = next.problem {
            return Err(FileError::at(&table.origin.path, self.lines + next.lines + 1, problem));
        }
        for (row, line) in next.table.origin.lines {
            table.origin.note_line(table.rows + row, self.lines + line);
        }
        table.marks.append(next.table.marks, table.rows);
        let columns = table.values.par_iter_mut().zip(next.table.values);
        columns.for_each(|(values, later)| values.append(later, table.rows));
        (self.lines, self.unfinished) = (self.lines + next.lines, next.unfinished);
        table.add_rows(next.table.rows).map_err(|fault| table.origin.locate(fault))
    }
}

/// The cells of one row, end to end.
struct Record<'a> {
    text: &'a str,
    ends: &'a [usize],
}

impl Record<'_> {
    /// It is empty if the row is shorter.
    #[inline(always)]
    fn cell(&self, place: usize) -> &str {
        let Some(&end) = self.ends.get(place) else { return "" };
        let begin = place.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.text.get(begin..end).map_or("\u{fffd}", tidy)
    }

    #[inline]
    fn is_blank(&self, mut places: Range<usize>) -> bool {
        places.all(|place| self.cell(place).is_empty())
    }

    /// Whether it is empty, a comment, or the header of a further file that was joined on.
    fn is_filler(&self, header: &[String]) -> bool {
        let first = self.cell(0);
        ((first.is_empty() || first.starts_with('#')) && self.is_blank(1..self.ends.len()))
            || (first == header[0]
                && header.iter().enumerate().all(|(at, name)| self.cell(at) == name))
    }
}
