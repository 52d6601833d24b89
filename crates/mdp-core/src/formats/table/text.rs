//! Parses the rows of a text table, a block on each thread.

use std::io::{self, Read};
use std::ops::Range;

use csv_core::ReadRecordResult;
use rayon::prelude::*;

use super::column::{Column, ColumnKind, Header};
use super::dialect::{Dialect, tidy};
use super::number::DecimalMarks;
use super::values::{TableCell, Values, refusal};
use crate::formats::Renames;
use crate::formats::input::NOT_UTF8;
use crate::{FileProblem, MAX_OUTCOMES, ModelError};

/// The longest row, and also the most text that may stand above the header.
const MAX_ROW_BYTES: usize = 1 << 20;
const TOO_LONG: &str = "the row is longer than 1 MiB, which is the limit; close any open quote";
const OPEN_QUOTE: &str = "a quote is opened and not closed; close it";
/// How much text one thread parses at a time, and how many such blocks are read together.
const BLOCK_BYTES: usize = 1 << 18;
const BATCH_BLOCKS: usize = 32;

/// A problem, and its line if it has one.
pub type Fault = (Option<u64>, FileProblem);

/// The line of each row, held only where it does not follow from that of the row before.
#[derive(Debug, Default)]
pub struct LineNumbers(Vec<(usize, u64)>);

impl LineNumbers {
    pub fn of(&self, row: usize) -> Option<u64> {
        let (first, line) = self.0[..self.0.partition_point(|&(first, _)| first <= row)].last()?;
        Some(line + (row - first) as u64)
    }

    #[inline]
    fn note(&mut self, row: usize, line: u64) {
        if self.0.last().is_none_or(|&(first, known)| known + (row - first) as u64 != line) {
            self.0.push((row, line));
        }
    }
}

/// Rows that follow one another, column by column.
#[derive(Debug)]
pub struct RowBlock {
    pub values: Vec<Values>,
    pub count: usize,
    pub lines: LineNumbers,
    /// How many lines lie before the next row.
    lines_read: u64,
    pub marks: DecimalMarks,
}

/// Reads a whole table. Empty rows, comments and repeats of the header are skipped.
pub fn read(
    text: impl Read + Send,
    columns: &'static [Column],
    renames: &Renames,
) -> Result<(Header, RowBlock), Fault> {
    let unreadable = |cause: io::Error| (None, cause.into());
    let mut blocks = Blocks::new(text).map_err(unreadable)?;
    let dialect =
        Dialect::find(&blocks.rest, columns, renames).map_err(|(at, p)| (at, p.into()))?;
    blocks.rest.drain(..dialect.end);

    let mut table =
        RowBlock { lines_read: dialect.line, ..RowBlock::new(&dialect.header, Values::for_table) };
    let mut batch = blocks.batch().map_err(unreadable)?;
    // The start of a row whose quotes run on past the end of its block.
    let mut unfinished = Vec::new();
    let (mut runs, mut lines_read) = (Vec::new(), dialect.line);
    while !batch.is_empty() {
        // One batch is parsed while the one before is appended and the one after is read.
        let parse_all =
            || batch.par_iter().map(|block| RowBlock::parse(block, &dialect)).collect::<Vec<_>>();
        let (appended, (next_batch, parsed)) = rayon::join(
            || table.append(&std::mem::take(&mut runs)),
            || rayon::join(|| blocks.batch(), parse_all),
        );
        appended?;
        for (mut block, mut parsed) in batch.into_iter().zip(parsed) {
            if !unfinished.is_empty() {
                block = [unfinished, block].concat();
                parsed = RowBlock::parse(&block, &dialect);
            }
            let (run, end) = parsed.map_err(|(line, p)| (Some(lines_read + line), p.into()))?;
            lines_read += run.lines_read;
            unfinished = block[end..].to_vec();
            if unfinished.len() > MAX_ROW_BYTES {
                return Err((Some(lines_read + 1), TOO_LONG.into()));
            }
            runs.push(run);
        }
        batch = next_batch.map_err(unreadable)?;
    }
    table.append(&runs)?;
    if !unfinished.is_empty() {
        return Err((Some(table.lines_read + 1), OPEN_QUOTE.into()));
    }
    table.marks.has_semicolons = dialect.separator == b';';
    table.marks.finish().map_err(|(row, problem)| (table.lines.of(row), problem.into()))?;
    Ok((dialect.header, table))
}

impl RowBlock {
    fn new(header: &Header, room: fn(Option<ColumnKind>) -> Values) -> Self {
        let kind = |place| header.column_at(place).map(|column| column.kind);
        let values = (0..header.names.len()).map(kind).map(room).collect();
        Self {
            values,
            count: 0,
            lines: LineNumbers::default(),
            lines_read: 0,
            marks: DecimalMarks::default(),
        }
    }

    /// The whole rows of `block`, and where they end. Lines are counted from its start.
    fn parse(block: &[u8], dialect: &Dialect) -> Result<(Self, usize), (u64, String)> {
        let mut rows = Self::new(&dialect.header, Values::for_run);
        let mut reader = csv_core::ReaderBuilder::new()
            .delimiter(dialect.separator)
            .terminator(csv_core::Terminator::Any(b'\n'))
            .build();
        let (mut bytes, mut ends) = (vec![0; block.len()], vec![0; block.len() + 1]);
        let mut begin = 0;
        loop {
            let blank_lines = block[begin..].iter().take_while(|&&byte| byte == b'\n').count();
            (begin, rows.lines_read) = (begin + blank_lines, rows.lines_read + blank_lines as u64);
            let (line, lines_before) = (rows.lines_read + 1, reader.line());
            let (result, read, written, cells) =
                reader.read_record(&block[begin..], &mut bytes, &mut ends);
            if result != ReadRecordResult::Record {
                return Ok((rows, begin));
            }
            let added = match str::from_utf8(&bytes[..written]) {
                _ if read > MAX_ROW_BYTES => Err(TOO_LONG.to_owned()),
                Ok(text) => rows.push(&Record { text, ends: &ends[..cells] }, line, dialect),
                Err(_) => Err(NOT_UTF8.to_owned()),
            };
            added.map_err(|problem| (line, problem))?;
            begin += read;
            rows.lines_read += reader.line() - lines_before;
        }
    }

    #[inline]
    fn push(&mut self, record: &Record, line: u64, dialect: &Dialect) -> Result<(), String> {
        let (header, width) = (&dialect.header, dialect.header.names.len());
        if record.is_filler(&header.names) {
            return Ok(());
        }
        if !record.is_blank(width..record.ends.len()) {
            return Err(format!(
                "the row has {} cells and the header {width}; \
                 put quotes around any label or number that holds {:?}",
                record.ends.len(),
                char::from(dialect.separator)
            ));
        }
        for (place, values) in self.values.iter_mut().enumerate() {
            let text = record.cell(place);
            let cell = if text.is_empty() { TableCell::Empty } else { TableCell::Text(text) };
            if let Err(remedy) = values.push(cell, self.count, &mut self.marks) {
                return Err(refusal(header.column_at(place).map_or("", |c| c.name), cell, remedy));
            }
        }
        self.lines.note(self.count, line);
        self.count += 1;
        Ok(())
    }

    fn append(&mut self, runs: &[Self]) -> Result<(), Fault> {
        let first_row = self.count;
        for run in runs {
            for &(row, line) in &run.lines.0 {
                self.lines.note(self.count + row, self.lines_read + line);
            }
            self.marks.append(&run.marks, self.count);
            self.count += run.count;
            self.lines_read += run.lines_read;
        }
        if self.count > MAX_OUTCOMES {
            return Err((None, ModelError::TooLarge { what: "rows", limit: MAX_OUTCOMES }.into()));
        }
        self.values.par_iter_mut().enumerate().for_each(|(place, values)| {
            let mut row = first_row;
            for run in runs {
                values.append(&run.values[place], row);
                row += run.count;
            }
        });
        Ok(())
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
    #[inline]
    fn is_filler(&self, header: &[String]) -> bool {
        let first = self.cell(0);
        ((first.is_empty() || first.starts_with('#')) && self.is_blank(1..self.ends.len()))
            || (first == header[0]
                && header.iter().enumerate().all(|(at, name)| self.cell(at) == name))
    }
}

/// Cuts a text into blocks of whole lines, each of which ends in `\n`.
struct Blocks<R> {
    text: R,
    /// What has been read, and is not yet in a block.
    rest: Vec<u8>,
    /// Whether lines end in a bare `\r`, as an old Mac wrote them.
    bare_returns: bool,
}

impl<R: Read> Blocks<R> {
    fn new(text: R) -> io::Result<Self> {
        let mut blocks = Self { text, rest: Vec::new(), bare_returns: false };
        blocks.read_more(MAX_ROW_BYTES)?;
        blocks.bare_returns = !blocks.rest.contains(&b'\n');
        blocks.mend_line_ends(0);
        Ok(blocks)
    }

    /// Returns false at the end of the text.
    fn read_more(&mut self, bytes: usize) -> io::Result<bool> {
        let known = self.rest.len();
        self.rest.reserve(bytes + 1);
        let read = self.text.by_ref().take(bytes as u64).read_to_end(&mut self.rest)?;
        self.mend_line_ends(known);
        Ok(read == bytes)
    }

    fn mend_line_ends(&mut self, from: usize) {
        if self.bare_returns {
            self.rest[from..]
                .iter_mut()
                .filter(|byte| **byte == b'\r')
                .for_each(|end| *end = b'\n');
        }
    }

    fn batch(&mut self) -> io::Result<Vec<Vec<u8>>> {
        let mut batch = Vec::new();
        while batch.len() < BATCH_BLOCKS {
            let goes_on = self.read_more(BLOCK_BYTES)?;
            let end = match self.rest.iter().rposition(|&byte| byte == b'\n') {
                _ if self.rest.is_empty() => break,
                Some(last) if goes_on => last + 1,
                None if goes_on && self.rest.len() <= MAX_ROW_BYTES => continue,
                // The last line, or one that the parser will refuse for its length.
                _ => {
                    self.rest.push(b'\n');
                    self.rest.len()
                }
            };
            let rest = self.rest.split_off(end);
            batch.push(std::mem::replace(&mut self.rest, rest));
        }
        Ok(batch)
    }
}
