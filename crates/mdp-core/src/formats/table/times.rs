//! A column of times as the table holds it. Only the whole column can show how it is spelt.

/// A point in time as the time since 1970, or a plain number as so many seconds.
pub type Moment = jiff::SignedDuration;

/// The cells of a column of times.
#[derive(Debug, Default)]
pub struct TimeColumn {
    /// A frame's column that has the type of a time gives these, and no texts.
    pub moments: Vec<Moment>,
    /// The texts, end to end.
    text: String,
    ends: Vec<usize>,
}

impl TimeColumn {
    /// The number of texts.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn text(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }

    /// Adds the texts of a `later` column.
    pub fn append(&mut self, later: &Self) {
        self.ends.extend(later.ends.iter().map(|end| self.text.len() + end));
        self.text.push_str(&later.text);
    }

    /// Whether some text begins with a zero that a plain number would not have.
    pub fn has_leading_zeros(&self) -> bool {
        (0..self.len()).any(|row| matches!(self.text(row).as_bytes(), [b'0', b'0'..=b'9', ..]))
    }
}
