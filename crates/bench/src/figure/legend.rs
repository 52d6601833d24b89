//! The look of each series, and the legend under a chart.

use plotters::style::RGBColor;

use super::scene::{Align, Pen, Scene};
use super::series::Mark;
use super::text::Font;
use super::{MARGIN, PANEL_WIDTH};

/// Okabe and Ito's colours, which stay apart under colour blindness, with a wine in place of their
/// yellow, which is too pale on white.
const PALETTE: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(40, 40, 40),
    RGBColor(136, 34, 85),
];
const DASHES: [Option<(f64, f64)>; 3] = [None, Some((6.0, 3.0)), Some((2.0, 2.0))];
const MOST_ENTRIES: usize = PALETTE.len() * DASHES.len();
const ROW: f64 = 17.0;
const SAMPLE: f64 = 20.0;

/// The pen of style number `style`. When the colours run out, they come again with dashes.
pub fn pen(style: usize) -> Pen {
    let dash = DASHES[style / PALETTE.len() % DASHES.len()];
    Pen { colour: PALETTE[style % PALETTE.len()], width: 1.8, dash }
}

/// Adds a sample and a label for each entry below everything else, in rows that begin at `left`.
pub fn draw(scene: &mut Scene, entries: &[(&str, Pen, Mark)], left: f64) {
    let right = PANEL_WIDTH - MARGIN;
    let mut x = f64::INFINITY;
    for &(label, pen, mark) in entries.iter().take(MOST_ENTRIES) {
        let label = Font::LABEL.fit(label, right - left - SAMPLE - 5.0);
        let width = SAMPLE + 5.0 + Font::LABEL.width(&label);
        if x + width > right {
            (x, scene.height) = (left, scene.height + ROW);
        }
        let y = scene.height - ROW / 2.0;
        match mark {
            Mark::Points => scene.dot((x + SAMPLE / 2.0, y), 2.6, pen.colour),
            Mark::Bars => scene.rectangle((x + 6.0, y - 4.0), (x + SAMPLE, y + 4.0), pen.colour),
            Mark::Line | Mark::JoinedPoints => scene.line([(x, y), (x + SAMPLE, y)], pen),
        }
        scene.text(&label, (x + SAMPLE + 5.0, y), Align::Left, Font::LABEL);
        x += width + 12.0;
    }
    if entries.len() > MOST_ENTRIES {
        let more = format!("and {} more", entries.len() - MOST_ENTRIES);
        scene.text(&more, (left, scene.height + ROW / 2.0), Align::Left, Font::NOTE);
        scene.height += ROW;
    }
}
