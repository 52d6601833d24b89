//! A table that is held in memory as typed columns, as a data frame is.

use rayon::prelude::*;

use super::column::Header;
use super::dialect::tidy;
use super::number::DecimalMarks;
use super::times::Moment;
use super::values::{TableCell, Values, refusal};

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

    #[inline]
    fn cell(&self, row: usize) -> TableCell<'a> {
        match *self {
            Self::Integers(cells) | Self::Times { ticks: cells, .. } if cells[row] == i64::MIN => {
                TableCell::Empty
            }
            Self::Integers(integers) => TableCell::Integer(integers[row]),
            Self::Times { ticks, per_second } => {
                let billionths = ticks[row].rem_euclid(per_second) * (1_000_000_000 / per_second);
                TableCell::Time(Moment {
                    whole: ticks[row].div_euclid(per_second),
                    billionths: billionths as u32,
                })
            }
            Self::Floats(numbers) if numbers[row].is_nan() => TableCell::Empty,
            Self::Floats(numbers) => TableCell::Float(numbers[row]),
            Self::Flags(flags) => TableCell::Flag(flags[row]),
            Self::Categories { codes, names } => {
                let text = names.get(codes[row] as usize).map_or("", |name| tidy(name));
                if text.is_empty() { TableCell::Empty } else { TableCell::Text(text) }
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

    pub(super) fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    /// The number of rows, if every column has as many.
    pub(super) fn rows(&self) -> Option<usize> {
        let rows = self.columns.first().map_or(0, FrameColumn::len);
        self.columns.iter().all(|series| series.len() == rows).then_some(rows)
    }

    /// The values of each column. A problem comes with its row.
    pub(super) fn read(&self, header: &Header) -> Result<Vec<Values>, (usize, String)> {
        let read = |(place, series): (usize, &FrameColumn)| {
            let column = header.column_at(place);
            let mut values = Values::for_table(column.map(|column| column.kind));
            let mut marks = DecimalMarks::default();
            for (row, cell) in (0..series.len()).map(|row| (row, series.cell(row))) {
                let refuse = |remedy| (row, refusal(column.map_or("", |c| c.name), cell, remedy));
                values.push(cell, row, &mut marks).map_err(refuse)?;
            }
            marks.finish().map(|()| values)
        };
        let columns: Vec<_> = self.columns.par_iter().enumerate().map(read).collect();
        columns.into_iter().collect()
    }
}
