//! The cells of one column, turned into what a format needs from them.

use std::borrow::Cow;

use super::column::ColumnKind;
use super::number::DecimalMarks;
use super::times::{Moment, Texts, TimeColumn};
use crate::Label;
use crate::formats::input::excerpt;
use crate::formats::interner::{Interner, LabelColumn, MISSING};
use crate::formats::unguard_label;
use crate::label::means_missing;

/// Marks a code that is not an id itself, and so has to be looked up.
const LOOKED_UP: u32 = 1 << 31;

/// From 2⁵³ on, different whole numbers become the same float.
const FIRST_INEXACT: f64 = (1u64 << 53) as f64;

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

impl TableCell<'_> {
    /// As a file would spell it.
    fn text(&self) -> Cow<'_, str> {
        match *self {
            Self::Empty => "".into(),
            Self::Text(text) => text.into(),
            Self::Integer(integer) => integer.to_string().into(),
            Self::Float(number) => number.to_string().into(),
            Self::Flag(flag) => if flag { "True" } else { "False" }.into(),
            Self::Time(moment) => moment.text().into(),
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
    #[inline]
    pub fn known(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::True)
    }
}

/// A column of a run of rows. Runs are read side by side, and then appended to one another.
#[derive(Debug)]
pub enum Values {
    /// Small ids stand for themselves, so that only the other labels are hashed twice.
    RunOfLabels {
        codes: Vec<u32>,
        others: Interner,
    },
    Labels(LabelColumn),
    /// NaN where one is missing. Those that are missing at the end take no room.
    Numbers(Vec<f64>),
    Flags(Vec<TruthValue>),
    Times(TimeColumn),
    /// Of a column that nobody asked for, only whether it could be a flag.
    Unused {
        has_true: bool,
        has_false: bool,
        has_other: bool,
    },
}

impl Values {
    /// Room for a run of rows.
    pub fn for_run(kind: Option<ColumnKind>) -> Self {
        match kind {
            Some(ColumnKind::Label) => {
                Self::RunOfLabels { codes: Vec::new(), others: Interner::default() }
            }
            _ => Self::for_table(kind),
        }
    }

    /// Room for all the runs.
    pub fn for_table(kind: Option<ColumnKind>) -> Self {
        match kind {
            Some(ColumnKind::Label) => Self::Labels(LabelColumn::default()),
            Some(ColumnKind::Number) => Self::Numbers(Vec::new()),
            Some(ColumnKind::Flag) => Self::Flags(Vec::new()),
            Some(ColumnKind::Time) => Self::Times(TimeColumn::Texts(Texts::default())),
            None => Self::Unused { has_true: false, has_false: false, has_other: false },
        }
    }

    /// Adds the cell of `row`, or says what to give in its place.
    #[inline(always)]
    pub fn push(
        &mut self,
        cell: TableCell,
        row: usize,
        marks: &mut DecimalMarks,
    ) -> Result<(), &'static str> {
        match self {
            Self::RunOfLabels { codes, others } => {
                codes.push(with_label(cell, |label| match label {
                    None => MISSING,
                    Some(Label::Whole(id @ 0..0x8000_0000)) => id as u32,
                    Some(other) => others.intern(other) | LOOKED_UP,
                }))
            }
            Self::Labels(_) if matches!(cell, TableCell::Float(id) if id.abs() >= FIRST_INEXACT) => {
                return Err(
                    "a float this large has lost digits, so give the column an integer type",
                );
            }
            Self::Labels(column) => with_label(cell, |label| column.push(label)),
            Self::Numbers(numbers) => {
                let number =
                    number(cell, row, marks).ok_or("give a number, such as 0.25 or 1/4")?;
                if !number.is_nan() {
                    if numbers.len() < row {
                        numbers.resize(row, f64::NAN);
                    }
                    numbers.push(number);
                }
            }
            Self::Flags(flags) => flags.push(flag(cell).ok_or("give true or false, or 1 or 0")?),
            Self::Times(times) => match (&mut *times, cell) {
                (_, TableCell::Empty) => return Err("fill it in"),
                (TimeColumn::Moments(moments), TableCell::Time(moment)) => moments.push(moment),
                (_, TableCell::Time(first)) => *times = TimeColumn::Moments(vec![first]),
                (TimeColumn::Texts(texts), TableCell::Integer(whole)) => {
                    texts.push(itoa::Buffer::new().format(whole))
                }
                (TimeColumn::Texts(texts), _) => texts.push(&cell.text()),
                _ => unreachable!("the cells of a frame's column have one type"),
            },
            Self::Unused { has_other: true, .. } => {}
            Self::Unused { has_true, has_false, has_other } => match flag(cell) {
                Some(TruthValue::True) => *has_true = true,
                Some(_) => *has_false = true,
                None => *has_other = true,
            },
        }
        Ok(())
    }

    /// Adds a run that begins at `row`.
    pub fn append(&mut self, run: &Self, row: usize) {
        match (self, run) {
            (Self::Labels(column), Self::RunOfLabels { codes, others }) => {
                let labels = &mut column.labels;
                let looked_up = labels.intern_all(others);
                column.codes.extend(codes.iter().map(|&code| match code {
                    ..LOOKED_UP => labels.intern(Label::Whole(code.into())),
                    MISSING => MISSING,
                    _ => looked_up[(code - LOOKED_UP) as usize],
                }));
            }
            (Self::Numbers(_), Self::Numbers(run)) if run.is_empty() => {}
            (Self::Numbers(numbers), Self::Numbers(run)) => {
                numbers.resize(row, f64::NAN);
                numbers.extend(run);
            }
            (Self::Flags(flags), Self::Flags(run)) => flags.extend(run),
            (Self::Times(TimeColumn::Texts(texts)), Self::Times(TimeColumn::Texts(run))) => {
                texts.append(run)
            }
            (
                Self::Unused { has_true, has_false, has_other },
                Self::Unused { has_true: run_true, has_false: run_false, has_other: run_other },
            ) => {
                *has_true |= run_true;
                *has_false |= run_false;
                *has_other |= run_other;
            }
            _ => unreachable!("a run has the kind of its column"),
        }
    }
}

#[inline(always)]
fn with_label<T>(cell: TableCell, take: impl FnOnce(Option<Label>) -> T) -> T {
    let text;
    take(match cell {
        TableCell::Empty => None,
        TableCell::Text(text) => Some(unguard_label(text).into()),
        TableCell::Integer(id) => Some(Label::Whole(id)),
        TableCell::Float(id) if id.fract() == 0.0 => Some(Label::Whole(id as i64)),
        _ => {
            text = cell.text();
            Some(Label::Text(&text))
        }
    })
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

/// Says what is wrong with a cell of the column `name`.
#[cold]
pub fn refusal(name: &str, cell: TableCell, remedy: &str) -> String {
    match cell {
        TableCell::Empty => format!("the {name} is missing (empty, NA or NaN); {remedy}"),
        _ => format!("the {name} is `{}`; {remedy}", excerpt(&cell.text())),
    }
}
