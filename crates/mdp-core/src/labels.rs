//! The names of states and actions.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::label::{normal_form, whole_number};
use crate::{ModelError, Unrolling};

/// A name for each number. The default names a number by its digits, and stores nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "pickle", derive(serde::Serialize, serde::Deserialize))]
pub struct Labels {
    names: Option<Arc<[String]>>,
    /// For states that span several columns of a table: the names of those columns.
    columns: Option<Arc<[String]>>,
    /// For the states of an unrolled horizon: the labels of one stage, and how the stages follow.
    stages: Option<Arc<(Labels, Unrolling)>>,
}

impl Labels {
    /// Labels with the given names, in order.
    pub fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()), ..Self::default() }
    }

    /// The same labels, each of which joins a cell of every one of `columns` with `+`.
    pub fn in_columns(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// The same labels, in the columns of the `original` ones from which they were made.
    pub(crate) fn with_columns_of(self, original: &Self) -> Self {
        Self { columns: original.columns.clone(), ..self }
    }

    /// The labels of all stages, given those of one `stage`. With 3 steps left, `s` becomes `s@3`.
    pub fn unrolled(stage: &Self, unrolling: Unrolling) -> Self {
        let states = (0..unrolling.all_states()).map(|unrolled| unrolling.split(unrolled));
        let names = states.map(|(state, steps_left)| with_stage(&stage.get(state), steps_left));
        let stages = Some(Arc::new((stage.clone(), unrolling)));
        Self { stages, ..Self::named(names).with_columns_of(stage) }
    }

    /// If the labels are [unrolled](Self::unrolled): the state's own label, and the steps left.
    pub(crate) fn stage_of(&self, index: usize) -> Option<(Cow<'_, str>, usize)> {
        let (labels, unrolling) = self.stages.as_deref()?;
        let (state, steps_left) = unrolling.split(index);
        Some((labels.get(state), steps_left))
    }

    /// The names of the columns, if a label spans several.
    pub fn columns(&self) -> Option<&[String]> {
        self.columns.as_deref()
    }

    /// The header of a table by state: `state` or the state's columns, and then `others`.
    pub fn header<'a>(&'a self, others: &[&'a str]) -> Vec<&'a str> {
        match self.columns() {
            Some(columns) => columns.iter().map(String::as_str).chain(others.to_vec()).collect(),
            None => [&["state"], others].concat(),
        }
    }

    /// The names of the columns of a next state.
    pub(crate) fn next_columns(&self) -> Vec<String> {
        self.header(&[]).into_iter().map(|column| format!("next_{column}")).collect()
    }

    /// The label of `index`, with a cell for each column.
    pub fn cells(&self, index: usize) -> impl Iterator<Item = Cow<'_, str>> {
        let cells = match self.columns() {
            None => vec![self.get(index)],
            Some(columns) => {
                split_cells(&self.get(index), columns.len()).into_iter().map(Cow::Owned).collect()
            }
        };
        cells.into_iter()
    }

    /// Labels from names that a user gave, which must differ if files are to tell them apart.
    pub fn distinct(what: &'static str, names: Vec<String>) -> Result<Self, ModelError> {
        if names.iter().enumerate().all(|(index, name)| *name == index.to_string()) {
            return Ok(Self::default());
        }
        let mut seen = HashSet::default();
        match names.iter().find(|name| !seen.insert(name.as_str())) {
            Some(label) => Err(ModelError::SameLabel { what, label: label.clone() }),
            None => Ok(Self::named(names)),
        }
    }

    /// The names, unless the labels are plain numbers.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The label of `index`.
    pub fn get(&self, index: usize) -> Cow<'_, str> {
        match self.names().and_then(|names| names.get(index)) {
            Some(name) => Cow::Borrowed(name),
            None => Cow::Owned(index.to_string()),
        }
    }

    /// The labels of the first `count` as integers, if each is one.
    pub fn whole_numbers(&self, count: usize) -> Option<Vec<i64>> {
        match self.names() {
            Some(names) => names.iter().take(count).map(|name| whole_number(name)).collect(),
            None => Some((0..count as i64).collect()),
        }
    }

    /// A function from a label to its number, which is below `count`. A label that is a number may
    /// be spelt in any way. Build the function once for many look-ups.
    pub fn finder(&self, count: usize) -> impl Fn(&str) -> Option<usize> + '_ {
        let by_name: Option<HashMap<Cow<str>, usize>> =
            self.names().map(|names| names.iter().map(|name| normal_form(name)).zip(0..).collect());
        move |label| {
            let index = match &by_name {
                None => usize::try_from(whole_number(label)?).ok(),
                Some(by_name) => by_name.get(&*normal_form(label)).copied(),
            };
            index.filter(|&index| index < count)
        }
    }

    /// The start probability of each of `count` states, from those that are `given` by label.
    /// They must sum to 1, unless they are to be normalized.
    pub fn distribution(
        &self,
        count: usize,
        given: &[(String, f64)],
        normalize: bool,
    ) -> Result<Vec<f64>, ModelError> {
        let (find, mut distribution) = (self.finder(count), vec![0.0; count]);
        for (label, probability) in given.iter().filter(|(_, probability)| *probability != 0.0) {
            let stray =
                || ModelError::Start(format!("names `{label}`, which is not among the states"));
            distribution[find(label).ok_or_else(stray)?] += probability;
        }
        crate::builder::checked_start(distribution, count, normalize)
    }
}

/// The label of `state` with so many steps left.
pub(crate) fn with_stage(state: &str, steps_left: impl std::fmt::Display) -> String {
    format!("{state}@{steps_left}")
}

/// Guards each `+` in a cell with a backslash, so that cells can be joined with `+`.
pub(crate) fn escape_cell(cell: &str) -> String {
    cell.replace('\\', r"\\").replace('+', r"\+")
}

/// Splits a label at each `+` that no backslash guards, into exactly `count` cells.
fn split_cells(label: &str, count: usize) -> Vec<String> {
    let mut cells = vec![String::new(); count];
    let (mut chars, mut cell) = (label.chars(), 0);
    while let Some(c) = chars.next() {
        match c {
            '+' if cell + 1 < count => cell += 1,
            '\\' => cells[cell].extend(chars.next()),
            _ => cells[cell].push(c),
        }
    }
    cells
}
