//! Lines, points and bars on two axes, with their legend.

use plotters::style::Color;
use plotters::style::text_anchor::HPos;

use super::axes::Axes;
use super::axis::{Axis, AxisData};
use super::canvas::{Canvas, Font, GREY, MARGIN, Place};
use super::clip;
use super::series::{Mark, PENS, Pen, Point, Series};

/// The size of a chart on a screen, without its heading and its legend.
pub const USUAL_SIZE: (f64, f64) = (420.0, 270.0);
/// About how many markers a marked line has.
const MARKERS: f64 = 6.0;

/// Series on two axes, with a legend.
#[derive(Debug, Clone)]
pub struct Chart {
    pub(super) title: String,
    pub(super) subtitle: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    /// The reference lines. Each has one point, whose height is the line's.
    levels: Vec<Series>,
}

impl Chart {
    /// A chart with no series yet.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), subtitle: String::new(), x, y, series: vec![], levels: vec![] }
    }

    /// Adds small print under the title.
    pub fn subtitle(self, subtitle: impl Into<String>) -> Self {
        Self { subtitle: subtitle.into(), ..self }
    }

    /// Adds a series.
    pub fn with(self, series: Series) -> Self {
        self.with_all([series])
    }

    /// Adds several series.
    pub fn with_all(mut self, series: impl IntoIterator<Item = Series>) -> Self {
        self.series.extend(series);
        self
    }

    /// Adds a grey reference line across the chart at `y`, if that is finite.
    pub fn level(mut self, label: impl Into<String>, y: f64) -> Self {
        let dash = [5.0, 1.5, 10.0][self.levels.len() % 3];
        let pen = Pen { dash: Some((dash, 3.0)), ..Pen::solid(GREY, 1.2) };
        let level = Series { pen, ..Series::line(label, 0, [Point::new(0.0, y)]) };
        self.levels.extend(y.is_finite().then_some(level));
        self
    }

    /// Draws it at this size, with its legend below. Returns the height of both.
    pub(super) fn draw(&self, canvas: Canvas, (width, height): (f64, f64)) -> f64 {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let levels = self.levels.iter().map(|level| level.points[0].y);
        let bars = Vec::from_iter(self.series.iter().filter(|series| series.mark == Mark::Bars));
        let (mut xs, mut ys) = (AxisData::default(), AxisData::default());
        (xs.values, ys.values) = points().map(|point| (point.x, point.y)).unzip();
        ys.values.extend(levels.clone());
        ys.edges.extend(points().filter_map(|point| point.band).flat_map(<[f64; 2]>::from));
        if !bars.is_empty() {
            xs.values = xs.values.iter().flat_map(|x| [x - 0.5, x + 0.5]).collect();
            ys.values.push(0.0);
        }
        let axes = Axes::draw(canvas, (width, height), [(&self.x, xs), (&self.y, ys)]);

        // Every band lies under every line.
        self.series.iter().for_each(|series| axes.draw_band(series));
        let bar_width = 0.8 / bars.len() as f64;
        for (slot, series) in bars.iter().enumerate() {
            for point in &series.points {
                let left = point.x - 0.4 + bar_width * slot as f64;
                let right = left + bar_width;
                let corners = [(left, 0.0), (left, point.y), (right, point.y), (right, 0.0)];
                axes.fill(corners.into_iter(), series.pen.colour);
            }
        }
        for (level, y) in self.levels.iter().zip(levels) {
            axes.draw_line(&[0.0, 1.0].map(|x| (x, axes.y.share(y))), level.pen);
        }
        for (index, series) in self.series.iter().enumerate() {
            axes.draw_series(series, (index as f64 + 0.5) / self.series.len() as f64);
        }
        let entries = self.series.iter().chain(&self.levels);
        height + draw_legend(canvas.at((0.0, height)), entries, width)
    }
}

impl Axes<'_, '_> {
    /// How far along each axis a point of the data lies.
    fn shares(&self, (x, y): (f64, f64)) -> Place {
        (self.x.share(x), self.y.share(y))
    }

    /// Draws the parts of a line through `shares` that lie within the axes.
    fn draw_line(&self, shares: &[Place], pen: Pen) {
        for part in clip::lines(shares) {
            self.canvas.line(&Vec::from_iter(part.into_iter().map(|at| self.place(at))), pen);
        }
    }

    /// Fills the part of a polygon of the data that lies within the axes.
    fn fill(&self, outline: impl Iterator<Item = (f64, f64)>, colour: impl Color) {
        let inside = clip::polygon(&Vec::from_iter(outline.map(|point| self.shares(point))));
        self.canvas.polygon(&Vec::from_iter(inside.into_iter().map(|at| self.place(at))), colour);
    }

    /// Draws the intervals of `series`: as a band along a curve, and otherwise as whiskers.
    fn draw_band(&self, series: &Series) {
        for stretch in series.points.split(|point| point.band.is_none()) {
            let lower = stretch.iter().filter_map(|point| Some((point.x, point.band?.0)));
            let upper = stretch.iter().filter_map(|point| Some((point.x, point.band?.1)));
            if !series.has_line() || series.points.len() == 1 {
                let pen = Pen::solid(series.pen.colour, 1.2);
                for (low, high) in lower.zip(upper) {
                    self.draw_line(&[self.shares(low), self.shares(high)], pen);
                }
            } else if stretch.len() > 1 {
                self.fill(lower.chain(upper.rev()), series.pen.colour.mix(0.2));
            }
        }
    }

    /// `stagger`, from 0 to 1, keeps the markers of one series off those of the others.
    fn draw_series(&self, series: &Series, stagger: f64) {
        let mut shares = Vec::from_iter(series.points.iter().map(|p| self.shares((p.x, p.y))));
        let is_curve = series.has_line() && shares.len() > 1;
        if is_curve {
            self.draw_line(&shares, series.pen);
        }
        shares.retain(|&share| clip::contains(share));
        match series.mark {
            Mark::Bars => shares.clear(),
            Mark::Line if is_curve => shares.clear(),
            Mark::MarkedLine => {
                shares.dedup_by_key(|(x, _)| (*x * MARKERS - stagger).floor());
                // All curves begin alike, so markers there would hide one another.
                shares.drain(..usize::from(shares.len() > 2));
            }
            _ => {}
        }
        shares.into_iter().for_each(|share| series.pen.mark(self.canvas.at(self.place(share))));
    }
}

/// The length of a sample of a line, and of the sample with the space after it.
const SAMPLE: f64 = 20.0;
const INDENT: f64 = 25.0;
/// The space between two entries in a row.
const GAP: f64 = 12.0;

/// Names those `series` that have a label, in a panel of this `width`. Returns the height it took.
fn draw_legend<'a>(canvas: Canvas, series: impl Iterator<Item = &'a Series>, width: f64) -> f64 {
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
