//! The cells of one column, turned into what a format needs from them.

use std::borrow::Cow;

use super::Fault;
use super::column::{Column, ColumnKind};
use super::number::DecimalMarks;
use crate::Label;
use crate::formats::input::excerpt;
use crate::formats::numbering::LabelColumn;
use crate::formats::unguard_label;
use crate::labels::means_missing;

/// From 2⁵³ on, different whole numbers become the same float.
const FIRST_INEXACT: f64 = (1u64 << 53) as f64;
const INEXACT: &str = "a float this large has lost digits, so give the column an integer type";

/// A cell of a text table, or of a frame.
#[derive(Debug, Clone, Copy)]
pub enum TableCell<'a> {
    Empty,
    Text(&'a str),
    Integer(i64),
    Float(f64),
    Flag(bool),
    Time(Moment),
}

impl<'a> From<&'a str> for TableCell<'a> {
    fn from(text: &'a str) -> Self {
        if text.is_empty() { Self::Empty } else { Self::Text(text) }
    }
}

impl TableCell<'_> {
    /// As a file would spell it.
    fn text(&self) -> Cow<'_, str> {
        match *self {
            Self::Empty => "".into(),
            Self::Text(text) => text.into(),
            Self::Integer(integer) => integer.to_string().into(),
            Self::Float(number) => number.to_string().into(),
            Self::Flag(flag) => if flag { "True" } else { "False" }.into(),
            Self::Time(moment) => match jiff::Timestamp::from_duration(moment) {
                Ok(time) => format!("{}", time.strftime("%F %T%.f"))
                    .trim_end_matches(" 00:00:00")
                    .to_owned()
                    .into(),
                Err(_) => moment.as_secs().to_string().into(),
            },
        }
    }
}

/// A cell in a column of truth values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TruthValue {
    True,
    False,
    /// It counts as false, unless something else in its row says otherwise.
    Empty,
    /// `NA`, or another word for a missing value.
    Unknown,
}

impl TruthValue {
    pub fn known(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::True)
    }
}

/// The cells of one column. Only the field of its kind is filled.
#[derive(Debug, Default)]
pub struct Values {
    /// What the format uses it as, if anything.
    column: Option<&'static Column>,
    pub labels: LabelColumn,
    /// NaN where one is missing. Those that are missing at the end take no room.
    pub numbers: Vec<f64>,
    /// A column that is not used has these too, up to the first cell that is no truth value.
    pub flags: Vec<TruthValue>,
    pub times: TimeColumn,
}

impl Values {
    pub fn new(column: Option<&'static Column>) -> Self {
        Self { column, ..Self::default() }
    }

    /// Adds the cell of `row`.
    #[inline(always)]
    pub fn push(
        &mut self,
        cell: TableCell,
        row: usize,
        marks: &mut DecimalMarks,
    ) -> Result<(), Fault> {
        let Some(column) = self.column else {
            if self.flags.len() == row {
                self.flags.extend(flag(cell));
            }
            return Ok(());
        };
        let refuse = |remedy| refusal(row, column, cell, remedy);
        match column.kind {
            ColumnKind::Label => match cell {
                TableCell::Empty => self.labels.push(None),
                TableCell::Text(text) => self.labels.push(Some(unguard_label(text).into())),
                TableCell::Integer(id) => self.labels.push(Some(id.into())),
                TableCell::Float(id) if id.abs() >= FIRST_INEXACT => return Err(refuse(INEXACT)),
                TableCell::Float(id) if id.fract() == 0.0 => {
                    self.labels.push(Some(Label::Whole(id as i64)))
                }
                _ => self.labels.push(Some(Label::Text(&cell.text()))),
            },
            ColumnKind::Number => match number(cell, row, marks) {
                None => return Err(refuse("give a number, such as 0.25 or 1/4")),
                Some(missing) if missing.is_nan() => {}
                Some(number) => {
                    if self.numbers.len() < row {
                        self.numbers.resize(row, f64::NAN);
                    }
                    self.numbers.push(number);
                }
            },
            ColumnKind::Flag => {
                self.flags.push(flag(cell).ok_or_else(|| refuse("give true or false, or 1 or 0"))?)
            }
            ColumnKind::Time => match cell {
                TableCell::Empty => return Err(refuse("fill it in")),
                TableCell::Time(moment) => self.times.moments.push(moment),
                TableCell::Integer(whole) => {
                    self.times.texts.push_field(itoa::Buffer::new().format(whole))
                }
                _ => self.times.texts.push_field(&cell.text()),
            },
        }
        Ok(())
    }

    /// Adds the `later` cells of a text table, which begin at `row`.
    pub fn append(&mut self, later: Self, row: usize) {
        self.labels.append(later.labels);
        self.times.texts.extend(&later.times.texts);
        if !later.numbers.is_empty() {
            self.numbers.resize(row, f64::NAN);
            self.numbers.extend(later.numbers);
        }
        if self.flags.len() == row {
            self.flags.extend(later.flags);
        }
    }
}

/// NaN if it is missing.
#[inline(always)]
fn number(cell: TableCell, row: usize, marks: &mut DecimalMarks) -> Option<f64> {
    match cell {
        TableCell::Empty => Some(f64::NAN),
        TableCell::Text(text) => {
            marks.parse(text, row).or_else(|| means_missing(text).then_some(f64::NAN))
        }
        TableCell::Integer(integer) => Some(integer as f64),
        TableCell::Float(number) => Some(number),
        TableCell::Flag(flag) => Some(flag.into()),
        TableCell::Time(_) => None,
    }
}

#[inline(always)]
fn flag(cell: TableCell) -> Option<TruthValue> {
    match cell {
        TableCell::Empty => Some(TruthValue::Empty),
        TableCell::Flag(false) | TableCell::Integer(0) | TableCell::Float(0.0) => {
            Some(TruthValue::False)
        }
        TableCell::Text("0" | "false" | "False" | "FALSE") => Some(TruthValue::False),
        TableCell::Flag(true) | TableCell::Integer(1) | TableCell::Float(1.0) => {
            Some(TruthValue::True)
        }
        TableCell::Text("1" | "true") => Some(TruthValue::True),
        TableCell::Text(text) => unusual_flag(text),
        _ => None,
    }
}

fn unusual_flag(text: &str) -> Option<TruthValue> {
    let among = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    match text.replace(',', ".").parse() {
        _ if means_missing(text) => Some(TruthValue::Unknown),
        _ if among(&["true", "yes", "t", "y"]) => Some(TruthValue::True),
        _ if among(&["false", "no", "f", "n"]) => Some(TruthValue::False),
        Ok(number) => flag(TableCell::Float(number)),
        Err(_) => None,
    }
}

/// Says what is wrong with a cell.
#[cold]
pub fn refusal(row: usize, column: &Column, cell: TableCell, remedy: &str) -> Fault {
    let content = match cell {
        TableCell::Empty => "missing (empty, NA or NaN)".to_owned(),
        _ => format!("`{}`", excerpt(&cell.text())),
    };
    Fault::at(row, format!("the {} is {content}; {remedy}", column.name))
}

/// A point in time as the time since 1970, or a plain number as so many seconds.
pub type Moment = jiff::SignedDuration;

/// A column of times as the table holds it. Only the whole column can show how it is spelt.
#[derive(Debug, Default)]
pub struct TimeColumn {
    /// A frame's column that has the type of a time gives these, and no texts.
    pub moments: Vec<Moment>,
    pub texts: csv::StringRecord,
}

impl TimeColumn {
    /// Whether some text begins with a zero that a plain number would not have.
    pub fn has_leading_zeros(&self) -> bool {
        self.texts.iter().any(|text| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]))
    }
}
