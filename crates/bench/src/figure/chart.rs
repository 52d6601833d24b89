//! Lines, points and bars on two axes.

use super::axis::Axis;
use super::frame::Frame;
use super::scene::{GREY, Pen, Scene};
use super::series::{Mark, Series};
use super::text::Font;
use super::{BODY_HEIGHT, MARGIN, PANEL_WIDTH, legend};

const MOST_FAILURE_ROWS: usize = 8;

/// Series on two axes, with a legend underneath.
#[derive(Debug, Clone)]
pub struct Chart {
    pub(super) title: String,
    pub(super) subtitle: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    levels: Vec<(String, f64)>,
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
        self.levels.extend(y.is_finite().then(|| (label.into(), y)));
        self
    }

    pub(super) fn scene(&self) -> Scene {
        let mut scene = Scene::default();
        let frame = self.frame();
        frame.draw(&mut scene, &self.x.label, &self.y.label);
        // Every band lies under every line.
        self.series.iter().for_each(|series| frame.band(&mut scene, series));
        let bars = || self.series.iter().filter(|series| series.mark == Mark::Bars);
        for (slot, series) in bars().enumerate() {
            frame.bars(&mut scene, series, slot, bars().count());
        }
        let mut entries: Vec<_> =
            self.series.iter().map(|s| (s.label.as_str(), s.pen, s.mark)).collect();
        for ((label, y), dash) in self.levels.iter().zip([5.0, 1.5, 10.0].into_iter().cycle()) {
            let pen = Pen { dash: Some((dash, 3.0)), ..Pen::solid(GREY, 1.2) };
            scene.line([(frame.left, frame.y(*y)), (frame.right, frame.y(*y))], pen);
            entries.push((label, pen, Mark::Line));
        }
        self.series.iter().for_each(|series| frame.marks(&mut scene, series));
        for (row, series) in self.failing().enumerate() {
            let y = frame.top - frame.failure_room + 6.0 + 6.0 * (row % MOST_FAILURE_ROWS) as f64;
            series.failures().for_each(|x| scene.cross((frame.x(x), y), series.pen.colour));
        }
        scene.height = BODY_HEIGHT;
        entries.retain(|(label, ..)| !label.is_empty());
        legend::draw(&mut scene, &entries, frame.left);
        scene
    }

    fn failing(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| series.failures().next().is_some())
    }

    fn frame(&self) -> Frame {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let mut xs: Vec<f64> = points().map(|point| point.x).collect();
        let levels = self.levels.iter().map(|(_, y)| *y);
        let mut ys: Vec<f64> =
            points().map(|point| point.y).filter(|y| y.is_finite()).chain(levels).collect();
        if self.series.iter().any(|series| series.mark == Mark::Bars) {
            xs = xs.into_iter().flat_map(|x| [x - 0.5, x + 0.5]).collect();
            ys.push(0.0);
        }
        let edges: Vec<f64> =
            points().filter_map(|point| point.band).flat_map(<[f64; 2]>::from).collect();
        let (x, y) = (self.x.fit(&xs, &[]), self.y.fit(&ys, &edges));
        let widest =
            y.ticks().iter().map(|(_, label)| Font::LABEL.width(label)).fold(34.0, f64::max);
        let failure_room = match self.failing().count().min(MOST_FAILURE_ROWS) {
            0 => 0.0,
            rows => 6.0 * rows as f64 + 6.0,
        };
        let (left, right) = (MARGIN + 24.0 + widest.min(120.0), PANEL_WIDTH - MARGIN - 4.0);
        Frame {
            x,
            y,
            left,
            right,
            top: 8.0 + failure_room,
            bottom: BODY_HEIGHT - 42.0,
            failure_room,
        }
    }
}
