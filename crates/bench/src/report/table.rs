//! A table that is ready to be shown.

use crate::words::capitalised;

/// Rows of text under a title.
#[derive(Debug, Clone)]
pub struct TextTable {
    /// What it shows.
    pub title: String,
    /// How to read it.
    pub note: String,
    /// The names of the columns.
    pub header: Vec<String>,
    /// How many of the first columns hold words. The others hold numbers.
    pub word_columns: usize,
    /// The cells.
    pub rows: Vec<Vec<String>>,
}

/// The cell of a quantity that does not apply.
pub(super) const BLANK: &str = "–";

impl TextTable {
    /// There is none unless some number differs from 0. A column that applies to no row is left out.
    pub(super) fn new<const N: usize>(
        title: String,
        note: impl Into<String>,
        (header, word_columns): ([&str; N], usize),
        rows: impl Iterator<Item = [String; N]>,
    ) -> Option<Self> {
        let rows: Vec<[String; N]> = rows.collect();
        let kept: Vec<usize> =
            (0..N).filter(|&column| rows.iter().any(|row| row[column] != BLANK)).collect();
        let mut numbers = rows.iter().flat_map(|row| &row[word_columns..]);
        numbers.any(|cell| cell != BLANK && cell != "0").then(|| Self {
            title,
            note: note.into(),
            header: kept.iter().map(|&column| capitalised(header[column])).collect(),
            word_columns: kept.partition_point(|&column| column < word_columns),
            rows: rows
                .iter()
                .map(|row| kept.iter().map(|&column| row[column].clone()).collect())
                .collect(),
        })
    }
}
