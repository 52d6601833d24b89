//! What `--json` prints. Lists are written as they are made, since a model may be huge.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use serde::{Serialize, Serializer};

/// Prints `object` on one line.
pub fn print(object: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    serde_json::to_writer(&mut out, object).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

pub struct List<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// An infinity is `"inf"` or `"-inf"`, and an undefined number is `null`.
#[derive(Clone, Copy)]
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
