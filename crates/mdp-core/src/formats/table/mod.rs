//! The one reader of tables, as people and spreadsheets really save them, or as frames hold them.
//!
//! A format lists the [`Column`]s that it needs, and gets each back as a vector of its [`ColumnKind`].

mod column;
mod dialect;
mod frame;
mod number;
mod origin;
mod text;
mod times;
mod values;

use std::mem::take;
use std::path::Path;

use rayon::prelude::*;

use self::column::Header;
pub(super) use self::column::{Column, ColumnKind};
pub use self::frame::{Frame, FrameColumn};
pub(super) use self::number::{DecimalMarks, parse_number};
pub(super) use self::origin::{Fault, Origin};
pub(super) use self::times::{Moment, TimeColumn};
pub(super) use self::values::TruthValue;
use self::values::{TableCell, Values, refusal};
use super::Renames;
use super::input::not_used;
use super::label_column::LabelColumn;
use super::renames::key;
use crate::{FileError, MAX_OUTCOMES, ModelError};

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
