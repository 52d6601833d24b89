//! The legend of a chart, in rows under its axes.

use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, MARGIN};
use super::pen::PENS;
use super::series::{Mark, Series};
use super::text::Font;

/// The length of a sample of a line, and of the sample with the space after it.
const SAMPLE: f64 = 20.0;
const INDENT: f64 = 25.0;
/// The space between two entries in a row.
const GAP: f64 = 12.0;

/// Names those `series` that have a label, in a panel of this `width`. Returns the height it took.
pub fn draw<'a>(canvas: Canvas, series: impl Iterator<Item = &'a Series>, width: f64) -> f64 {
    let mut labelled = series.filter(|series| !series.label.is_empty());
    let named = labelled.by_ref().take(PENS);
    let mut entries: Vec<_> = named.map(|series| (series.label.clone(), Some(series))).collect();
    if let more @ 1.. = labelled.count() {
        entries.push((format!("and {more} more"), None));
    }
    let (font, mut x, mut height) = (Font::LABEL, f64::INFINITY, 3.0);
    for (label, mut sample) in entries {
        // A label that is wider than the panel takes several rows.
        for line in font.wrap(&label, width - 2.0 * MARGIN - INDENT, 3) {
            if x + INDENT + font.width(&line) > width - MARGIN {
                (x, height) = (MARGIN, height + font.line_height());
            }
            let entry = canvas.at((x, height - font.line_height() / 2.0));
            if let Some(series) = sample.take() {
                if series.has_line() {
                    entry.line(&[(0.0, 0.0), (SAMPLE, 0.0)], series.pen);
                }
                if series.mark != Mark::Line {
                    series.pen.mark(entry.at((SAMPLE / 2.0, 0.0)));
                }
            }
            entry.text(&line, (INDENT, 0.0), font, HPos::Left);
            x += INDENT + font.width(&line) + GAP;
        }
    }
    height
}
