//! The data of a chart.

use super::legend;
use super::scene::Pen;

/// One value of a series.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    /// Where it lies along the bottom.
    pub x: f64,
    /// The value. One that is not finite is drawn as a failure.
    pub y: f64,
    /// An interval around the value.
    pub band: Option<(f64, f64)>,
}

impl Point {
    /// A value with no interval.
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, band: None }
    }

    /// The same value with an interval.
    pub fn within(self, low: f64, high: f64) -> Self {
        Self { band: (low.is_finite() && high.is_finite()).then_some((low, high)), ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Line,
    JoinedPoints,
    Points,
    Bars,
}

/// Values that belong together. Series with the same style number look the same in every chart,
/// and one with an empty label stays out of the legend.
#[derive(Debug, Clone)]
pub struct Series {
    pub(super) label: String,
    pub(super) pen: Pen,
    pub(super) mark: Mark,
    pub(super) points: Vec<Point>,
}

impl Series {
    /// A curve, with its intervals as a band.
    pub fn line(
        label: impl Into<String>,
        style: usize,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let points = points.into_iter().filter(|point| point.x.is_finite()).collect();
        Self { label: label.into(), pen: legend::pen(style), mark: Mark::Line, points }
    }

    /// Adds a dot at each point of the curve.
    pub fn dotted(self) -> Self {
        Self { mark: Mark::JoinedPoints, ..self }
    }

    /// Draws dots alone, with their intervals as whiskers.
    pub fn scattered(self) -> Self {
        Self { mark: Mark::Points, ..self }
    }

    /// Draws bars from zero, one unit of x apart. Several series stand side by side.
    pub fn bars(self) -> Self {
        Self { mark: Mark::Bars, ..self }
    }

    /// Draws a thin, dashed line, as suits an exact answer.
    pub fn dashed(self) -> Self {
        Self { pen: Pen { width: 1.3, dash: Some((5.0, 3.0)), ..self.pen }, ..self }
    }

    /// The stretches between failures.
    pub(super) fn stretches(&self) -> impl Iterator<Item = &[Point]> {
        self.points.split(|point| !point.y.is_finite()).filter(|stretch| !stretch.is_empty())
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = f64> {
        self.points.iter().filter(|point| !point.y.is_finite()).map(|point| point.x)
    }

    pub(super) fn is_curve(&self, stretch: &[Point]) -> bool {
        matches!(self.mark, Mark::Line | Mark::JoinedPoints) && stretch.len() > 1
    }
}
