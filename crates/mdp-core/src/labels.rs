//! The names of states and actions.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::ModelError;

/// A name for each number. The default names a number by its digits, and stores nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Labels {
    names: Option<Arc<[String]>>,
}

impl Labels {
    /// Labels with the given names, in order.
    pub fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()) }
    }

    /// Labels from names that a user gave, which must differ if files are to tell them apart.
    pub(crate) fn distinct(what: &'static str, names: Vec<String>) -> Result<Self, ModelError> {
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

    /// A function from a label to its number, which is below `count`. Build it once for many look-ups.
    pub fn finder(&self, count: usize) -> impl Fn(&str) -> Option<usize> + '_ {
        let by_name: Option<HashMap<&str, usize>> =
            self.names().map(|names| names.iter().map(String::as_str).zip(0..).collect());
        move |label| {
            let number = || usize::try_from(whole_number(label)?).ok();
            let index = match &by_name {
                None => number(),
                Some(by_name) => (by_name.get(label).copied())
                    .or_else(|| by_name.get(whole_number(label)?.to_string().as_str()).copied()),
            };
            index.filter(|&index| index < count)
        }
    }
}

/// The value of a label such as `3`, `3.0` or `3.000e+00`.
pub(crate) fn whole_number(label: &str) -> Option<i64> {
    let value: f64 = label.parse().ok()?;
    (value.fract() == 0.0 && value.abs() < 1e15).then_some(value as i64)
}
