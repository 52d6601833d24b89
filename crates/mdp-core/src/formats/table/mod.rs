//! The one reader of tables, as people and spreadsheets really save them, or as frames hold them.
//!
//! A format lists the [`Column`]s that it needs, and gets each back as a vector of its [`ColumnKind`].

mod column;
mod number;
mod origin;
mod text;
mod values;

use std::mem::take;
use std::path::Path;

use rayon::prelude::*;

use super::Renames;
use super::input::not_used;
use super::numbering::LabelColumn;
use super::renames::key;
use crate::{FileError, MAX_OUTCOMES, ModelError};
use column::Header;
use text::tidy;
use values::{TableCell, Values, refusal};

pub(super) use column::{Column, ColumnKind};
pub(super) use number::{DecimalMarks, parse_number};
pub(super) use origin::{Fault, Origin};
pub(super) use values::{Moment, TimeColumn, TruthValue};

/// Where a table is.
#[derive(Debug, Clone, Copy, derive_more::From)]
pub enum TableInput<'a> {
    /// In a text file, which may be gzipped.
    File(&'a Path),
    /// In memory.
    #[from]
    Frame(&'a Frame<'a>),
}

impl<'a, P: AsRef<Path> + ?Sized> From<&'a P> for TableInput<'a> {
    fn from(path: &'a P) -> Self {
        Self::File(path.as_ref())
    }
}

/// A table that has been read. Each column can be taken from it once.
#[derive(Debug)]
pub(super) struct Table {
    pub header: Header,
    pub origin: Origin,
    pub rows: usize,
    /// What its numbers have shown of its decimal mark.
    pub marks: DecimalMarks,
    /// By place.
    values: Vec<Values>,
}

impl Table {
    /// The header of a file is the first line that holds every required name. It fixes the
    /// separator: a comma, semicolon, tab or bar.
    pub fn read(
        input: TableInput,
        columns: &'static [Column],
        renames: &Renames,
    ) -> Result<Self, FileError> {
        let path = if let TableInput::File(path) = input { path } else { Path::new("the table") };
        let ours: Vec<&str> = columns.iter().map(|column| column.name).collect();
        renames.check("column to rename", &ours).map_err(|error| FileError::new(path, error))?;
        let TableInput::Frame(frame) = input else { return text::read(path, columns, renames) };
        let origin = Origin { path: path.into(), ..Origin::default() };
        let table = frame.read(columns, renames).map_err(|fault| origin.locate(fault))?;
        Ok(Self { origin, ..table })
    }

    /// A table with no rows.
    fn new(header: Header) -> Self {
        let values = (0..header.names.len()).map(|at| Values::new(header.column_at(at))).collect();
        Self { header, origin: Origin::default(), rows: 0, marks: DecimalMarks::default(), values }
    }

    fn add_rows(&mut self, rows: usize) -> Result<(), Fault> {
        self.rows += rows;
        if self.rows > MAX_OUTCOMES {
            return Err(ModelError::TooLarge { what: "rows", limit: MAX_OUTCOMES }.into());
        }
        Ok(())
    }

    pub fn has(&self, column: usize) -> bool {
        !self.header.places[column].is_empty()
    }

    /// What the table calls the parts of `column`.
    pub fn names(&self, column: usize) -> Vec<&str> {
        self.header.places[column].iter().map(|&place| self.header.names[place].as_str()).collect()
    }

    /// Names the columns that nobody asked for.
    pub fn unused_columns(&self) -> Option<String> {
        let name = |place: usize| match self.header.names[place].as_str() {
            "" => format!("number {}", place + 1),
            name => name.to_owned(),
        };
        let names: Vec<String> = self.header.unexplained().map(name).collect();
        not_used("column", &names)
    }

    /// The place of an unused column that holds truth values, of both kinds.
    pub fn unused_flag(&self) -> Option<usize> {
        self.header.unexplained().find(|&place| {
            let flags = &self.values[place].flags;
            let trues = flags.iter().filter(|&&flag| flag == TruthValue::True).count();
            flags.len() == self.rows && (1..self.rows).contains(&trues)
        })
    }

    /// Refuses a table that lacks `column`, but has an unused one whose name `is_like` it.
    pub fn ask(&self, column: usize, is_like: impl Fn(&str) -> bool) -> Result<(), String> {
        match self.header.unexplained().find(|&place| is_like(&key(&self.header.names[place]))) {
            Some(place) if self.header.is_open(column) => Err(self.header.question(place, column)),
            _ => Ok(()),
        }
    }

    /// The cells of each part of `column`, in the order of the input.
    pub fn take(&mut self, column: usize) -> Vec<Values> {
        self.header.places[column].iter().map(|&place| take(&mut self.values[place])).collect()
    }

    /// A column for each part of the labels, or none if the table has no such column.
    pub fn labels(&mut self, column: usize) -> Vec<LabelColumn> {
        let mut parts = Vec::from_iter(self.take(column).into_iter().map(|part| part.labels));
        parts.iter_mut().for_each(|part| part.codes = self.sorted(take(&mut part.codes)));
        parts
    }

    /// A number for each row, or NaN where it is missing. It is empty if there is no such column.
    pub fn numbers(&mut self, column: usize) -> Vec<f64> {
        let Some(mut values) = self.take(column).pop() else { return Vec::new() };
        values.numbers.resize(self.rows, f64::NAN);
        self.sorted(values.numbers)
    }

    /// The rows that give a number in a column that most leave empty, with those numbers.
    pub fn given(&mut self, column: usize) -> impl Iterator<Item = (usize, f64)> + use<> {
        let numbers = self.take(column).pop().unwrap_or_default().numbers;
        numbers.into_iter().enumerate().filter(|(_, number)| !number.is_nan())
    }

    /// A truth value for each row, which is empty if there is no such column.
    pub fn flags(&mut self, column: usize) -> Vec<TruthValue> {
        match self.take(column).pop() {
            Some(values) => self.sorted(values.flags),
            None => vec![TruthValue::Empty; self.rows],
        }
    }

    /// A column in the order of the input, put in that of the table.
    pub fn sorted<T: Copy + Send + Sync>(&self, cells: Vec<T>) -> Vec<T> {
        let order = &self.origin.unsorted;
        if order.is_empty() || cells.is_empty() {
            return cells;
        }
        order.par_iter().with_min_len(1 << 16).map(|&row| cells[row as usize]).collect()
    }

    /// An error for a cell that must be filled in.
    pub fn missing(&self, row: usize, column: usize) -> Fault {
        self.refuse(row, column, f64::NAN, "fill it in")
    }

    /// An error that quotes the `number` in a cell, and gives the `remedy`.
    pub fn refuse(&self, row: usize, column: usize, number: f64, remedy: &str) -> Fault {
        let cell = if number.is_nan() { TableCell::Empty } else { TableCell::Float(number) };
        refusal(row, &self.header.columns[column], cell, remedy)
    }
}

/// One column of a [`Frame`].
#[derive(Debug, Clone, Copy)]
pub enum FrameColumn<'a> {
    /// Whole numbers, with `i64::MIN` where one is missing.
    Integers(&'a [i64]),
    /// Numbers, with NaN where one is missing.
    Floats(&'a [f64]),
    /// Truth values.
    Flags(&'a [bool]),
    /// Text, which is read as the cells of a file are.
    Categories {
        /// By row: the index of its text in `names`, or a negative number if it is missing.
        codes: &'a [i64],
        /// The distinct texts.
        names: &'a [String],
    },
    /// Points in time.
    Times {
        /// By row: the ticks since 1970, or `i64::MIN` if the time is missing.
        ticks: &'a [i64],
        /// The ticks in a second, from 1 to 10⁹.
        per_second: i64,
    },
}

impl<'a> FrameColumn<'a> {
    fn len(&self) -> usize {
        match self {
            Self::Integers(rows)
            | Self::Times { ticks: rows, .. }
            | Self::Categories { codes: rows, .. } => rows.len(),
            Self::Floats(rows) => rows.len(),
            Self::Flags(rows) => rows.len(),
        }
    }

    fn cell(&self, row: usize) -> TableCell<'a> {
        match *self {
            Self::Integers(cells) | Self::Times { ticks: cells, .. } if cells[row] == i64::MIN => {
                TableCell::Empty
            }
            Self::Integers(integers) => TableCell::Integer(integers[row]),
            Self::Times { ticks, per_second } => {
                let nanoseconds = ticks[row] % per_second * (1_000_000_000 / per_second);
                TableCell::Time(Moment::new(ticks[row] / per_second, nanoseconds as i32))
            }
            Self::Floats(numbers) if numbers[row].is_nan() => TableCell::Empty,
            Self::Floats(numbers) => TableCell::Float(numbers[row]),
            Self::Flags(flags) => TableCell::Flag(flags[row]),
            Self::Categories { codes, names } => {
                names.get(codes[row] as usize).map_or("", |name| tidy(name)).into()
            }
        }
    }
}

/// A model, a log or a policy in memory, with the columns that its file would have.
///
/// ```
/// use mdp_core::formats::{Frame, ModelSource, FrameColumn};
///
/// let mut frame = Frame::default();
/// frame.push("state", FrameColumn::Integers(&[10, 20])).push("action", FrameColumn::Integers(&[0, 0]));
/// frame.push("next_state", FrameColumn::Integers(&[20, 10])).push("reward", FrameColumn::Floats(&[1.0, 4.0]));
/// frame.push("probability", FrameColumn::Floats(&[1.0, 1.0]));
/// let source = ModelSource { gamma: Some(0.5), ..ModelSource::new("my frame") };
/// assert_eq!(source.load_frame(&frame)?.mdp.state_label(1), "20");
/// # Ok::<(), mdp_core::LoadError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Frame<'a> {
    names: Vec<String>,
    columns: Vec<FrameColumn<'a>>,
}

impl<'a> Frame<'a> {
    /// Adds a column.
    pub fn push(&mut self, name: impl Into<String>, series: FrameColumn<'a>) -> &mut Self {
        self.names.push(name.into());
        self.columns.push(series);
        self
    }

    fn read(&self, columns: &'static [Column], renames: &Renames) -> Result<Table, Fault> {
        let mut table = Table::new(Header::new(self.names.clone(), columns, renames));
        table.header.check()?;
        table.add_rows(self.columns.first().map_or(0, FrameColumn::len))?;
        if self.columns.iter().any(|series| series.len() != table.rows) {
            return Err("its columns differ in length".into());
        }
        let read = |(values, series): (&mut Values, &FrameColumn)| {
            let mut marks = DecimalMarks::default();
            (0..series.len()).try_for_each(|row| values.push(series.cell(row), row, &mut marks))?;
            marks.finish()
        };
        let results: Vec<_> = table.values.par_iter_mut().zip(&self.columns).map(read).collect();
        results.into_iter().collect::<Result<(), _>>().map(|()| table)
    }
}
