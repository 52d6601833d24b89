//! A column of times as the table holds it. Only the whole column can show how it is spelt.

use jiff::civil::{Date, DateTime};

/// A point in time, or in any other order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The seconds since 1970, or the whole part of a number.
    pub whole: i64,
    pub billionths: u32,
}

impl Moment {
    pub const fn at(whole: i64) -> Self {
        Self { whole, billionths: 0 }
    }

    /// The moment at which a clock shows `datetime`, if it is `offset` seconds ahead of UTC.
    pub fn of(datetime: DateTime, offset: Option<i32>) -> Self {
        let clock = datetime.time().duration_since(jiff::civil::Time::midnight());
        let midnight = datetime.date().duration_since(Date::constant(1970, 1, 1)).as_secs();
        let whole = midnight + clock.as_secs() - i64::from(offset.unwrap_or(0));
        Self { whole, billionths: clock.subsec_nanos() as u32 }
    }

    /// As a file would spell it, such as `2024-01-31` or `2024-01-31 14:05:00`.
    pub fn text(self) -> String {
        let Ok(instant) = jiff::Timestamp::new(self.whole, self.billionths as i32) else {
            return self.whole.to_string();
        };
        let datetime = jiff::tz::Offset::UTC.to_datetime(instant);
        format!("{} {}", datetime.date(), datetime.time()).trim_end_matches(" 00:00:00").to_owned()
    }
}

/// The cells of a column of times.
#[derive(Debug)]
pub enum TimeColumn {
    Texts(Texts),
    /// A frame's column that has the type of a time.
    Moments(Vec<Moment>),
}

impl TimeColumn {
    /// Whether some cell begins with a zero that a plain number would not have.
    pub fn has_leading_zeros(&self) -> bool {
        let is_padded = |text: &str| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        matches!(self, Self::Texts(texts) if (0..texts.len()).any(|row| is_padded(texts.get(row))))
    }
}

/// Texts, end to end.
#[derive(Debug, Default)]
pub struct Texts {
    text: String,
    ends: Vec<usize>,
}

impl Texts {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }

    pub fn append(&mut self, later: &Self) {
        self.ends.extend(later.ends.iter().map(|end| self.text.len() + end));
        self.text.push_str(&later.text);
    }
}
