//! A table that is ready to be shown.

use crate::words::capitalised;

/// Rows of text under a title.
#[derive(Debug, Clone, Default)]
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

/// Builds a table column by column, with a row for each of some items.
pub(super) struct Columns<T> {
    items: Vec<T>,
    table: TextTable,
}

impl<T: Copy> Columns<T> {
    pub fn of(items: impl IntoIterator<Item = T>) -> Self {
        let items = Vec::from_iter(items);
        let table = TextTable { rows: vec![Vec::new(); items.len()], ..TextTable::default() };
        Self { items, table }
    }

    /// Adds a column of numbers, unless it applies to no row.
    pub fn numbers<C: Into<Option<String>>>(mut self, header: &str, cell: impl Fn(T) -> C) -> Self {
        let cells = Vec::from_iter(self.items.iter().map(|&item| cell(item).into()));
        if cells.iter().any(Option::is_some) {
            self.table.header.push(capitalised(header));
            for (row, cell) in self.table.rows.iter_mut().zip(cells) {
                row.push(cell.unwrap_or(BLANK.to_owned()));
            }
        }
        self
    }

    /// The same for a column of words. Those come first.
    pub fn words<C: Into<Option<String>>>(self, header: &str, cell: impl Fn(T) -> C) -> Self {
        let mut columns = self.numbers(header, cell);
        columns.table.word_columns = columns.table.header.len();
        columns
    }

    /// The table, if some number in it differs from 0.
    pub fn titled(self, title: String, note: &str) -> Option<TextTable> {
        let mut numbers = self.table.rows.iter().flat_map(|row| &row[self.table.word_columns..]);
        let is_worth_showing = numbers.any(|cell| cell != BLANK && cell != "0");
        is_worth_showing.then(|| TextTable { title, note: note.to_owned(), ..self.table })
    }
}
