//! Gives labels their final numbers, whichever way each was spelt and however many columns it spans.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::input::excerpt;
use crate::labels::{escape_cell, means_missing, normal_form, normal_number};
use crate::{Label, Labels, MAX_STATES, ModelError};

/// The code of a cell that holds no label.
pub const MISSING: u32 = u32::MAX;

/// Ids below this are spared the hashing. The limit keeps a table that is indexed by code small.
const SMALL_IDS: i64 = 1 << 23;

/// A column of labels, which holds a small code for each row and each distinct text only once.
///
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

/// The longest label of a state or an action, in bytes.
const MAX_LABEL_BYTES: usize = 1024;

/// The label of the next state where an outcome that terminates leaves it out, and of the action of
/// a state at a stage for which it has no rows.
pub const END: &str = "(end)";

/// A set of labels in their final order: numerical if all are numbers, and else that of first sight.
#[derive(Debug, Default)]
pub struct Numbering {
    pub labels: Labels,
    pub count: usize,
    pub numerical: bool,
}

impl Numbering {
    /// Numbers labels that have a column for each of their `parts`.
    ///
    /// Also returns each row's number, or [`MISSING`] if a part is empty or says `NA` among numbers.
    pub fn of(what: &'static str, parts: Vec<LabelColumn>) -> Result<(Self, Vec<u32>), ModelError> {
        let has_several_parts = parts.len() > 1;
        let (mut numbering, mut numbers) = (Self::default(), Vec::new());
        for (index, part) in parts.into_iter().enumerate() {
            let part = NumberedColumn::new(part, false);
            let cells = part.numbering(what, has_several_parts)?;
            if index == 0 {
                (numbering, numbers) = (cells, part.numbers);
                continue;
            }
            let numerical = numbering.numerical && cells.numerical;
            let pairs = number_pairs(&mut numbers, &part.numbers, numerical);
            let names = pairs.iter().map(|pair| {
                let [first, cell] = pair.map(|number| number as usize);
                format!("{}+{}", numbering.labels.get(first), cells.labels.get(cell))
            });
            numbering = Self { labels: Labels::named(names), count: pairs.len(), numerical };
        }
        if numbering.count > MAX_STATES {
            return Err(ModelError::TooLarge { what: "labels", limit: MAX_STATES });
        }
        Ok((numbering, numbers))
    }

    /// The number of the label [`END`], which is added if need be.
    pub fn end(&mut self) -> u32 {
        let names = self.labels.names().unwrap_or_default();
        names.iter().position(|name| name == END).unwrap_or_else(|| {
            let names = (0..self.count).map(|index| self.labels.get(index)).chain([END.into()]);
            self.labels = Labels::named(names).with_columns_of(&self.labels);
            self.count += 1;
            self.count - 1
        }) as u32
    }
}

/// Numbers the states, the actions and any next states of a table, which calls the parts of a state
/// `state_columns`. Returns the sets of states and of actions, and the three columns as numbers.
pub fn number_steps(
    [mut state, action, next]: [Vec<LabelColumn>; 3],
    state_columns: &[&str],
) -> Result<([Numbering; 2], [Vec<u32>; 3]), ModelError> {
    // The states and the next states are numbered together, as one column.
    let rows = state[0].codes.len();
    state.iter_mut().zip(next).for_each(|(state, next)| state.append(next));
    let (states, actions) =
        rayon::join(|| Numbering::of("state", state), || Numbering::of("action", action));
    let ((mut states, mut state), (actions, action)) = (states?, actions?);
    let next = state.split_off(rows);
    if state_columns.len() > 1 {
        states.labels = states.labels.in_columns(state_columns.iter().copied());
    }
    Ok(([states, actions], [state, action, next]))
}

/// Numbers the episodes in the order of their ids, so that the order of the rows plays no part.
pub fn number_episodes(parts: Vec<LabelColumn>) -> Vec<u32> {
    let mut parts = parts.into_iter().map(|part| NumberedColumn::new(part, true).numbers);
    let mut numbers = parts.next().unwrap_or_default();
    for part in parts {
        number_pairs(&mut numbers, &part, true);
    }
    numbers
}

pub fn check_length(what: &'static str, label: &str) -> Result<(), ModelError> {
    if label.len() > MAX_LABEL_BYTES {
        return Err(ModelError::LongLabel { what, label: excerpt(label), limit: MAX_LABEL_BYTES });
    }
    Ok(())
}

/// Replaces each of the `firsts` by the number of the pair that it makes with its row's second.
/// Returns the pairs, which are `sorted` or else in the order of first sight.
fn number_pairs(firsts: &mut [u32], seconds: &[u32], sorted: bool) -> Vec<[u32; 2]> {
    let mut pairs = IndexSet::<_, RandomState>::default();
    for (first, &second) in firsts.iter_mut().zip(seconds) {
        *first = match [*first, second] {
            [MISSING, _] | [_, MISSING] => MISSING,
            pair => pairs.insert_full(pair).0 as u32,
        };
    }
    let mut pairs = Vec::from_iter(pairs);
    if sorted {
        let unsorted = pairs.clone();
        pairs.sort_unstable();
        let rank = |pair| pairs.partition_point(|other| other < pair) as u32;
        let ranks: Vec<u32> = unsorted.iter().map(rank).collect();
        firsts.iter_mut().for_each(|n| *n = ranks.get(*n as usize).copied().unwrap_or(MISSING));
    }
    pairs
}

/// One column, in which all the spellings of a label have the same number.
struct NumberedColumn {
    /// By row.
    numbers: Vec<u32>,
    /// By number: the codes of the label's normal form, and of the spelling that came first.
    distinct: Vec<(u32, u32)>,
    /// It says what the codes stand for.
    column: LabelColumn,
    numerical: bool,
}

impl NumberedColumn {
    /// Labels that are not all numbers are sorted only if `sort_words`.
    fn new(mut column: LabelColumn, sort_words: bool) -> Self {
        let mut codes = distinct_codes(&column.codes);
        let is_present =
            |&code: &u32| !matches!(column.label(code), Label::Text(text) if means_missing(text));
        let mut present = codes.iter().copied().filter(is_present).peekable();
        let numerical =
            present.peek().is_some() && present.all(|code| value(column.label(code)).is_some());
        if numerical {
            codes.retain(is_present);
        }

        let mut spellings: Vec<(u32, u32)> =
            codes.into_iter().map(|code| (normal_code(&mut column, code), code)).collect();
        if numerical {
            // Long ids that round to the same float are told apart by their digits.
            spellings.sort_by_cached_key(|&(normal, _)| {
                let label = column.label(normal);
                (sort_key(value(label).unwrap_or(0.0)), label.id())
            });
        } else if sort_words {
            spellings.par_sort_by_cached_key(|&(normal, _)| column.label(normal));
        }

        // By code: its number plus 1. Zeros cost no memory until they are touched.
        let highest = spellings.iter().map(|&(normal, code)| normal.max(code)).max().unwrap_or(0);
        let (mut by_code, mut distinct) = (vec![0u32; highest as usize + 1], Vec::new());
        for (normal, code) in spellings {
            if by_code[normal as usize] == 0 {
                distinct.push((normal, code));
                by_code[normal as usize] = distinct.len() as u32;
            }
            by_code[code as usize] = by_code[normal as usize];
        }
        let mut numbers = std::mem::take(&mut column.codes);
        numbers.par_iter_mut().with_min_len(1 << 16).for_each(|code| {
            *code = by_code.get(*code as usize).and_then(|n| n.checked_sub(1)).unwrap_or(MISSING);
        });
        Self { numbers, distinct, column, numerical }
    }

    /// With `as_cells`, the names are fit to be joined to others.
    fn numbering(&self, what: &'static str, as_cells: bool) -> Result<Numbering, ModelError> {
        let (count, numerical) = (self.distinct.len(), self.numerical);
        let ids = || self.distinct.iter().map(|&(normal, _)| self.column.label(normal).id());
        if ids().zip(0..).all(|(id, number)| id == Some(number)) {
            return Ok(Numbering { labels: Labels::default(), count, numerical });
        }
        let are_ids = ids().all(|id| id.is_some());
        let name = |&(normal, first): &(u32, u32)| {
            let name = match self.column.label(first) {
                // Unless all labels are ids, a number is shown as the file first spelt it.
                Label::Text(text) if !are_ids && normal_number(text).is_some() => text.to_owned(),
                _ => self.column.label(normal).to_string(),
            };
            check_length(what, &name)?;
            Ok(if as_cells { escape_cell(&name) } else { name })
        };
        let names: Result<Vec<String>, _> = self.distinct.iter().map(name).collect();
        Ok(Numbering { labels: Labels::named(names?), count, numerical })
    }
}

/// The codes that a column uses, in the order in which it first does.
fn distinct_codes(codes: &[u32]) -> Vec<u32> {
    // Adding 1 turns `MISSING` into 0.
    let end = codes.iter().map(|code| code.wrapping_add(1)).fold(0, u32::max);
    let mut seen = vec![false; end as usize];
    let is_new = |code: &u32| {
        seen.get_mut(*code as usize).is_some_and(|seen| !std::mem::replace(seen, true))
    };
    codes.iter().copied().filter(is_new).collect()
}

/// The code of the [normal form](normal_form) of a label.
fn normal_code(column: &mut LabelColumn, code: u32) -> u32 {
    let Label::Text(text) = column.label(code) else { return code };
    match normal_form(text) {
        Cow::Borrowed(_) => code,
        Cow::Owned(normal) => column.code(normal.as_str().into()),
    }
}

/// The finite number that a label spells, if it does.
fn value(label: Label) -> Option<f64> {
    match label {
        Label::Whole(id) => Some(id as f64),
        Label::Text(text) => {
            let value = text.parse().ok().or_else(|| normal_number(text)?.parse().ok());
            value.filter(|value: &f64| value.is_finite())
        }
    }
}

/// An integer that sorts as `value` does.
fn sort_key(value: f64) -> i64 {
    let size = value.abs().to_bits() as i64;
    if value < 0.0 { -size } else { size }
}
