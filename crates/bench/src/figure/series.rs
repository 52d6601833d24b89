//! The data of a chart, and how each series is drawn.

use plotters::style::{RGBColor, WHITE};

use super::canvas::Canvas;

/// One value of a series.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    /// Where it lies along the bottom.
    pub x: f64,
    /// The value. +∞ has a place of its own, and a point at −∞ or NaN is left out.
    pub y: f64,
    /// An interval around the value.
    pub band: Option<(f64, f64)>,
}

impl Point {
    /// A value with no interval.
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, band: None }
    }

    /// The same value with an interval. One end may be infinite, and then runs off the chart.
    pub fn within(self, low: f64, high: f64) -> Self {
        let exists = low <= high && (low.is_finite() || high.is_finite());
        Self { band: exists.then_some((low, high)), ..self }
    }

    /// The value and its interval, multiplied by a positive `factor`.
    pub fn scaled(self, factor: f64) -> Self {
        let band = self.band.map(|(low, high)| (low * factor, high * factor));
        Self { y: self.y * factor, band, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Line,
    /// A line with a few markers along it.
    MarkedLine,
    JoinedPoints,
    Points,
    Bars,
}

/// Values that belong together. Series with the same style number look the same in every chart,
/// and one with an empty label stays out of the legend.
#[derive(Debug, Clone)]
pub struct Series {
    pub(crate) label: String,
    pub(super) pen: Pen,
    pub(super) mark: Mark,
    pub(crate) points: Vec<Point>,
}

impl Series {
    /// A curve, with its intervals as a band.
    pub fn line(
        label: impl Into<String>,
        style: usize,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let has_place = |point: &Point| point.x.is_finite() && point.y > f64::NEG_INFINITY;
        let points = points.into_iter().filter(has_place).collect();
        Self { label: label.into(), pen: Pen::numbered(style), mark: Mark::Line, points }
    }

    /// Adds a few markers along the curve, so that it can be told from the others in grey.
    pub fn marked(self) -> Self {
        Self { mark: Mark::MarkedLine, ..self }
    }

    /// Adds a marker at each point of the curve.
    pub(crate) fn dotted(self) -> Self {
        Self { mark: Mark::JoinedPoints, ..self }
    }

    /// Draws dots alone, with their intervals as whiskers.
    pub(crate) fn scattered(self) -> Self {
        Self { mark: Mark::Points, pen: Pen { marker: Marker::Dot, ..self.pen }, ..self }
    }

    /// Draws bars from zero, one unit of x apart. Several series stand side by side.
    pub fn bars(self) -> Self {
        Self { mark: Mark::Bars, pen: Pen { marker: Marker::Square, ..self.pen }, ..self }
    }

    /// Draws a thin, dashed line, as suits an exact answer.
    pub fn dashed(self) -> Self {
        Self { pen: Pen { width: 1.3, dash: Some((5.0, 3.0)), ..self.pen }, ..self }
    }

    /// Takes the colour of the `style` from a second set, for curves of another kind.
    pub(crate) fn in_second_colours(self, style: usize) -> Self {
        let (colour, dash) = SECOND_STYLES[style % SECOND_STYLES.len()];
        Self { pen: Pen { colour, dash: DASHES[dash], ..self.pen }, ..self }
    }

    pub(super) fn has_line(&self) -> bool {
        !matches!(self.mark, Mark::Points | Mark::Bars)
    }
}

/// Okabe and Ito's colours, which stay apart under colour blindness, with a wine in place of their
/// yellow, which is too pale on white.
const STYLES: [(RGBColor, Marker); 8] = [
    (RGBColor(0, 114, 178), Marker::Dot),
    (RGBColor(230, 159, 0), Marker::Square),
    (RGBColor(0, 158, 115), Marker::Box),
    (RGBColor(213, 94, 0), Marker::Ring),
    (RGBColor(204, 121, 167), Marker::Diamond),
    (RGBColor(86, 180, 233), Marker::Cross),
    (RGBColor(40, 40, 40), Marker::Plus),
    (RGBColor(136, 34, 85), Marker::Star),
];
/// Indigo, brown, violet, olive and black, each with its place among the dashes. Some are dashed,
/// so that a curve shows through a later one where the two coincide.
const SECOND_STYLES: [(RGBColor, usize); 5] = [
    (RGBColor(68, 51, 187), 0),
    (RGBColor(140, 81, 10), 1),
    (RGBColor(190, 70, 225), 0),
    (RGBColor(150, 160, 30), 1),
    (RGBColor(20, 20, 20), 2),
];
const DASHES: [Option<(f64, f64)>; 3] = [None, Some((6.0, 3.0)), Some((2.0, 2.0))];

/// The number of pens that differ.
pub const PENS: usize = STYLES.len() * DASHES.len();

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Dot,
    Square,
    Ring,
    Diamond,
    Plus,
    Box,
    Cross,
    Star,
}

/// The look of a series: its colour, its dashes, and the marker that tells it apart in grey.
#[derive(Debug, Clone, Copy)]
pub struct Pen {
    pub colour: RGBColor,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dash: Option<(f64, f64)>,
    pub marker: Marker,
}

impl Pen {
    pub fn solid(colour: RGBColor, width: f64) -> Self {
        Self { colour, width, dash: None, marker: Marker::Dot }
    }

    /// The pen of style number `style`. When the colours run out, they come again with dashes.
    pub fn numbered(style: usize) -> Self {
        let (colour, marker) = STYLES[style % STYLES.len()];
        Self { colour, width: 1.8, dash: DASHES[style / STYLES.len() % DASHES.len()], marker }
    }

    /// Draws its marker at the origin of `canvas`.
    pub fn mark(self, canvas: Canvas) {
        let colour = self.colour;
        let square = |half: f64, fill| canvas.rectangle((-half, -half), (half, half), fill);
        let bar = |(x, y): (f64, f64)| canvas.line(&[(-x, -y), (x, y)], Self::solid(colour, 1.3));
        let diamond = [(0.0, -3.9), (3.3, 0.0), (0.0, 3.9), (-3.3, 0.0)];
        match self.marker {
            Marker::Dot => canvas.disc(2.7, colour),
            Marker::Square => square(2.6, colour),
            Marker::Diamond => canvas.polygon(&diamond, colour),
            Marker::Ring => {
                canvas.disc(3.3, colour);
                canvas.disc(2.0, WHITE);
            }
            Marker::Box => {
                square(3.2, colour);
                square(1.9, WHITE);
            }
            Marker::Plus => [(3.8, 0.0), (0.0, 3.8)].into_iter().for_each(bar),
            Marker::Cross => [(3.0, 3.0), (3.0, -3.0)].into_iter().for_each(bar),
            Marker::Star => [(0.0, 3.8), (3.3, 1.9), (3.3, -1.9)].into_iter().for_each(bar),
        }
    }
}
