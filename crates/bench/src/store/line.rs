//! Lines of the large CSV files, which are put together in memory on several threads.

use std::io::{self, Write};

/// CSV text in the making. Labels must come through [`Label::field`](super::Label::field).
#[derive(Debug, Default)]
pub struct Line(Vec<u8>);

impl Line {
    pub fn field(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(b',');
        self
    }

    pub fn count(&mut self, count: u64) -> &mut Self {
        self.field(itoa::Buffer::new().format(count))
    }

    /// The shortest text that reads back as `number`.
    pub fn any_number(&mut self, number: f64) -> &mut Self {
        self.field(zmij::Buffer::new().format(number))
    }

    /// The same, but NaN is left blank.
    pub fn number(&mut self, number: f64) -> &mut Self {
        if number.is_nan() { self.field("") } else { self.any_number(number) }
    }

    pub fn end(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }

    /// Writes the text so far, and forgets it.
    pub fn drain(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.0).map(|()| self.0.clear())
    }
}
