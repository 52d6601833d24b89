//! The cells of one column, turned into what a format needs from them.

use super::column::Kind;
use super::date::{Moment, Reading, Scale, parse_date};
use super::number::DecimalMarks;
use crate::Label;
use crate::formats::input::excerpt;
use crate::formats::interner::{Interner, LabelColumn, MISSING};
use crate::formats::unguard_label;
use crate::label::means_missing;

/// Marks a code that is not an id itself, and so has to be looked up.
const LOOKED_UP: u32 = 1 << 31;

/// A cell of a text table, or of a frame.
#[derive(Debug, Clone, Copy)]
pub enum Cell<'a> {
    Empty,
    Text(&'a str),
    Integer(i64),
    Float(f64),
    Flag(bool),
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
    /// Empty is false, and `NA` is `None`.
    Flags(Vec<Option<bool>>),
    Times(Times),
    /// Of a column that nobody asked for, only whether it could be a flag.
    Unused {
        has_true: bool,
        has_false: bool,
        has_other: bool,
    },
}

impl Values {
    /// Room for a run of rows.
    pub fn for_run(kind: Option<Kind>) -> Self {
        match kind {
            Some(Kind::Label) => {
                Self::RunOfLabels { codes: Vec::new(), others: Interner::default() }
            }
            _ => Self::for_table(kind),
        }
    }

    /// Room for all the runs.
    pub fn for_table(kind: Option<Kind>) -> Self {
        match kind {
            Some(Kind::Label) => Self::Labels(LabelColumn::default()),
            Some(Kind::Number) => Self::Numbers(Vec::new()),
            Some(Kind::Flag) => Self::Flags(Vec::new()),
            Some(Kind::Time) => Self::Times(Times::default()),
            None => Self::Unused { has_true: false, has_false: false, has_other: false },
        }
    }

    /// Adds the cell of `row`, or says what to give in its place.
    #[inline(always)]
    pub fn push(
        &mut self,
        cell: Cell,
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
            Self::Times(times) => times.push(reading(cell, row, marks)?)?,
            Self::Unused { has_other: true, .. } => {}
            Self::Unused { has_true, has_false, has_other } => match flag(cell) {
                Some(Some(true)) => *has_true = true,
                Some(_) => *has_false = true,
                None => *has_other = true,
            },
        }
        Ok(())
    }

    /// Adds a run that begins at `row`.
    pub fn append(&mut self, run: &Self, row: usize) -> Result<(), &'static str> {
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
            (Self::Times(times), Self::Times(run)) => times.append(run)?,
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
        Ok(())
    }
}

#[inline(always)]
fn with_label<T>(cell: Cell, take: impl FnOnce(Option<Label>) -> T) -> T {
    let digits;
    take(match cell {
        Cell::Empty => None,
        Cell::Text(text) => Some(unguard_label(text).into()),
        Cell::Integer(id) => Some(Label::Whole(id)),
        Cell::Float(id) if id.fract() == 0.0 && id.abs() < 1e18 => Some(Label::Whole(id as i64)),
        Cell::Float(number) => {
            digits = number.to_string();
            Some(Label::Text(&digits))
        }
        Cell::Flag(flag) => Some(Label::Text(if flag { "True" } else { "False" })),
    })
}

/// NaN if it is missing.
#[inline(always)]
fn number(cell: Cell, row: usize, marks: &mut DecimalMarks) -> Option<f64> {
    match cell {
        Cell::Empty => Some(f64::NAN),
        Cell::Text(text) => {
            marks.parse(text, row).or_else(|| means_missing(text).then_some(f64::NAN))
        }
        Cell::Integer(integer) => Some(integer as f64),
        Cell::Float(number) => Some(number),
        Cell::Flag(flag) => Some(flag.into()),
    }
}

#[inline(always)]
fn flag(cell: Cell) -> Option<Option<bool>> {
    match cell {
        Cell::Flag(flag) => Some(Some(flag)),
        Cell::Empty | Cell::Integer(0) | Cell::Float(0.0) => Some(Some(false)),
        Cell::Text("0" | "false" | "False" | "FALSE") => Some(Some(false)),
        Cell::Integer(1) | Cell::Float(1.0) | Cell::Text("1" | "true") => Some(Some(true)),
        Cell::Text(text) => unusual_flag(text),
        _ => None,
    }
}

fn unusual_flag(text: &str) -> Option<Option<bool>> {
    let among = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    match text.replace(',', ".").parse() {
        _ if means_missing(text) => Some(None),
        _ if among(&["true", "yes", "t", "y"]) => Some(Some(true)),
        _ if among(&["false", "no", "f", "n"]) => Some(Some(false)),
        Ok(number) => flag(Cell::Float(number)),
        Err(_) => None,
    }
}

#[inline]
fn reading(
    cell: Cell,
    row: usize,
    marks: &mut DecimalMarks,
) -> Result<Option<Reading>, &'static str> {
    const CURE: &str = "give a number, or a date such as 2024-01-31 or 2024-01-31 14:05:00. If the column \
                        does not order the rows, say so with `columns=\"timestamp=\"` or `columns=\"step=\"`";
    let integer = |whole| Ok(Some(Reading::certain(Moment::at(whole), Scale::Number)));
    let number = match cell {
        Cell::Integer(whole) => return integer(whole),
        Cell::Text(text) if let Label::Whole(whole) = text.into() => return integer(whole),
        // The nanoseconds since 1970 have more digits than an id.
        Cell::Text(text)
            if text.len() == 19
                && let Ok(whole) = text.parse() =>
        {
            return integer(whole);
        }
        Cell::Text(text) if looks_like_date(text) => return parse_date(text).map(Some).ok_or(CURE),
        _ => number(cell, row, marks).ok_or(CURE)?,
    };
    let whole = number.floor();
    let moment = Moment { whole: whole as i64, billionths: ((number - whole) * 1e9) as u32 };
    Ok(number.is_finite().then_some(Reading::certain(moment, Scale::Number)))
}

fn looks_like_date(text: &str) -> bool {
    let is_mark = |byte: &u8| b"-/:".contains(byte) || byte.is_ascii_alphabetic();
    (text.as_bytes().iter().skip(1).any(is_mark) || text.matches('.').count() > 1)
        && text.parse::<f64>().is_err()
        && !means_missing(text)
}

/// A column of times, read both with the day before the month and with it after.
#[derive(Debug, Default)]
pub struct Times {
    day_first: Vec<Moment>,
    /// Empty while the two readings agree.
    month_first: Vec<Moment>,
    day_first_fails: bool,
    month_first_fails: bool,
    pub scale: Option<Scale>,
}

impl Times {
    #[inline]
    fn push(&mut self, reading: Option<Reading>) -> Result<(), &'static str> {
        let Reading { day_first, month_first, scale } =
            reading.unwrap_or(Reading::certain(Moment::MISSING, Scale::Number));
        self.agree(reading.map(|_| scale), day_first.is_none(), month_first.is_none())?;
        if day_first != month_first || !self.month_first.is_empty() {
            self.catch_up();
            self.month_first.push(month_first.unwrap_or_default());
        }
        self.day_first.push(day_first.unwrap_or_default());
        Ok(())
    }

    fn append(&mut self, run: &Self) -> Result<(), &'static str> {
        self.agree(run.scale, run.day_first_fails, run.month_first_fails)?;
        if !run.month_first.is_empty() {
            self.catch_up();
            self.month_first.extend(&run.month_first);
        }
        self.day_first.extend(&run.day_first);
        Ok(())
    }

    fn catch_up(&mut self) {
        self.month_first.extend(&self.day_first[self.month_first.len()..]);
    }

    #[inline]
    fn agree(
        &mut self,
        scale: Option<Scale>,
        day_fails: bool,
        month_fails: bool,
    ) -> Result<(), &'static str> {
        self.day_first_fails |= day_fails;
        self.month_first_fails |= month_fails;
        if self.day_first_fails && self.month_first_fails {
            return Err(
                "some dates have the day first and some the month; write all as 2024-01-31",
            );
        }
        match scale {
            Some(scale) if *self.scale.get_or_insert(scale) != scale => {
                Err("write every time in one way: as a number, or as a date with or without a zone")
            }
            _ => Ok(()),
        }
    }

    /// The times, and their other reading if the day and the month could be swapped throughout.
    pub fn into_readings(mut self) -> (Vec<Moment>, Option<Vec<Moment>>) {
        if self.month_first.is_empty() || self.month_first_fails {
            return (self.day_first, None);
        }
        self.catch_up();
        match self.day_first_fails {
            true => (self.month_first, None),
            false => (self.day_first, Some(self.month_first)),
        }
    }
}

/// Says what is wrong with a cell of the column `name`.
#[cold]
pub fn refusal(name: &str, cell: Cell, cure: &str) -> String {
    let shown = match cell {
        Cell::Empty => return format!("the {name} is missing (empty, NA or NaN); {cure}"),
        Cell::Text(text) => excerpt(text),
        Cell::Integer(integer) => integer.to_string(),
        Cell::Float(number) => number.to_string(),
        Cell::Flag(flag) => flag.to_string(),
    };
    format!("the {name} is `{shown}`; {cure}")
}
