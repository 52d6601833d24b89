//! A table that is held in memory as typed columns, as a data frame is.

use rayon::prelude::*;

use super::column::{Column, Header};
use super::dialect::tidy;
use super::number::DecimalMarks;
use super::times::Moment;
use super::values::{TableCell, Values};
use super::{Fault, Table};
use crate::formats::Renames;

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

    pub(super) fn read(
        &self,
        columns: &'static [Column],
        renames: &Renames,
    ) -> Result<Table, Fault> {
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
