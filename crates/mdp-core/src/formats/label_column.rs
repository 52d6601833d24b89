//! A column of labels, which holds a small code for each row and each distinct text only once.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::Label;

/// The code of a cell that holds no label.
pub const MISSING: u32 = u32::MAX;

/// Ids below this are spared the hashing. The limit keeps a table that is indexed by code small.
const SMALL_IDS: i64 = 1 << 23;

/// The small id n has the code 2n. Any other label is kept as text, and text number n has the code
/// 2n + 1.
#[derive(Debug, Default)]
pub struct LabelColumn {
    /// By row: the code of its label, or [`MISSING`].
    pub codes: Vec<u32>,
    texts: IndexSet<Box<str>, RandomState>,
}

impl LabelColumn {
    #[inline(always)]
    pub fn push(&mut self, label: Option<Label>) {
        let code = label.map_or(MISSING, |label| self.code(label));
        self.codes.push(code);
    }

    /// Adds a row with the label of the row before it, and returns its code.
    pub fn repeat_last(&mut self) -> u32 {
        let last = *self.codes.last().expect("the column has a row");
        self.codes.push(last);
        last
    }

    /// The code of `label`, which is given one if it is new.
    #[inline(always)]
    pub fn code(&mut self, label: Label) -> u32 {
        match label {
            Label::Whole(id @ 0..SMALL_IDS) => 2 * id as u32,
            Label::Whole(id) => self.code_of_text(itoa::Buffer::new().format(id)),
            Label::Text(text) => self.code_of_text(text),
        }
    }

    fn code_of_text(&mut self, text: &str) -> u32 {
        let known = self.texts.get_index_of(text);
        2 * known.unwrap_or_else(|| self.texts.insert_full(text.into()).0) as u32 + 1
    }

    pub fn label(&self, code: u32) -> Label<'_> {
        match code % 2 {
            0 => Label::Whole((code / 2).into()),
            _ => Label::from(&*self.texts[code as usize / 2]),
        }
    }

    /// Adds the rows of a `later` column.
    pub fn append(&mut self, later: Self) {
        let new_code = |text| 2 * self.texts.insert_full(text).0 as u32 + 1;
        let new_codes: Vec<u32> = later.texts.into_iter().map(new_code).collect();
        self.codes.extend(later.codes.into_iter().map(|code| match code % 2 {
            0 => code,
            _ => new_codes.get(code as usize / 2).copied().unwrap_or(MISSING),
        }));
    }
}
