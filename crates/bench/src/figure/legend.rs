//! The legend of a chart, in rows under its axes.

use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Drawn, MARGIN, at};
use super::clip::Place;
use super::pen::{PENS, Pen};
use super::text::Font;

const ROW: f64 = Font::LABEL.size * 1.45;
/// The length of a sample of a line, and of the sample with the space after it.
const SAMPLE: f64 = 20.0;
const INDENT: f64 = 25.0;
/// The space between two entries in a row.
const GAP: f64 = 12.0;

/// How a series looks.
#[derive(Clone, Copy)]
pub struct Swatch {
    pub pen: Pen,
    pub has_line: bool,
    pub has_marker: bool,
}

/// Each line of text with its place, and the sample that stands before it.
pub struct Legend(Vec<(String, Place, Option<Swatch>)>);

impl Legend {
    /// Sets the `entries` that have a label in rows, across a panel of this width.
    pub fn new<'a>(entries: impl Iterator<Item = (&'a str, Swatch)>, panel_width: f64) -> Self {
        let entries = entries.filter(|(label, _)| !label.is_empty());
        let mut entries: Vec<_> =
            entries.map(|(text, look)| (text.to_owned(), Some(look))).collect();
        if entries.len() > PENS {
            let more = entries.drain(PENS..).len();
            entries.push((format!("and {more} more"), None));
        }
        let (right, mut x, mut y) = (panel_width - MARGIN, f64::INFINITY, 3.0 - ROW / 2.0);
        let mut lines = Vec::new();
        for (label, mut sample) in entries {
            // A label that is wider than the panel takes several rows.
            for line in Font::LABEL.wrap(&label, right - MARGIN - INDENT, 3) {
                let width = INDENT + Font::LABEL.width(&line);
                if x + width > right {
                    (x, y) = (MARGIN, y + ROW);
                }
                lines.push((line, (x, y), sample.take()));
                x += width + GAP;
            }
        }
        Self(lines)
    }

    pub fn height(&self) -> f64 {
        self.0.last().map_or(0.0, |(_, (_, y), _)| y + ROW / 2.0)
    }

    pub fn draw(&self, area: &Area) -> Drawn {
        for &(ref line, (x, y), sample) in &self.0 {
            if let Some(Swatch { pen, has_line: true, .. }) = sample {
                area.draw(&pen.line(vec![at(x, y), at(x + SAMPLE, y)]))?;
            }
            if let Some(Swatch { pen, has_marker: true, .. }) = sample {
                area.draw(&pen.mark(at(x + SAMPLE / 2.0, y)))?;
            }
            area.draw_text(line, &Font::LABEL.aligned(HPos::Left), at(x + INDENT, y))?;
        }
        Ok(())
    }
}
