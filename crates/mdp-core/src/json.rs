//! How results are serialised, where JSON has no form of its own for them.

use serde::{Serialize, Serializer};

use crate::Labels;

/// An infinity is `"inf"` or `"-inf"`, and an undefined number is `null`.
#[derive(Debug, Clone, Copy)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_infinite() {
            serializer.collect_str(&self.0)
        } else {
            self.0.serialize(serializer)
        }
    }
}

/// A list that is written as it is made, since a model may be huge.
#[derive(Debug, Clone)]
pub struct List<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// The labels of this many states that span columns, as a list for each column.
#[derive(Debug, Clone, Copy)]
pub struct StateColumns<'a>(pub &'a Labels, pub usize);

impl Serialize for StateColumns<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(labels, states) = *self;
        let cells = |column| List((0..states).map(move |state| labels.cells(state).nth(column)));
        serializer.collect_map(labels.columns().unwrap_or_default().iter().zip((0..).map(cells)))
    }
}
