//! The data of a chart.

use super::pen::{Marker, Pen};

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
        Self { pen: self.pen.in_second_colour(style), ..self }
    }

    pub(super) fn has_line(&self) -> bool {
        !matches!(self.mark, Mark::Points | Mark::Bars)
    }
}
