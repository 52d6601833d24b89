//! Lines, points and bars on two axes.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, AxisContents};
use super::canvas::{Area, Drawn, FAINT, GREY, MARGIN, at, px, stroke};
use super::clip::{self, Place};
use super::legend::{Legend, Swatch};
use super::pen::{Marker, Pen};
use super::scale::{Context, Scale};
use super::series::{Mark, Series};
use super::text::Font;

/// The size of a chart on a screen, without its heading.
pub const USUAL_SIZE: (f64, f64) = (420.0, 270.0);
/// The room above the axes, and under them for the ticks and the label.
const ABOVE: f64 = 7.0;
const BELOW: f64 = 38.0;
const SHADE: RGBColor = RGBColor(243, 243, 243);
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
    levels: Vec<(String, f64)>,
}

/// A chart at one size.
struct ChartLayout {
    x: Scale,
    y: Scale,
    /// The distances of the axes from the sides of the panel.
    left: f64,
    right: f64,
    /// The width and the height of the axes.
    size: (f64, f64),
    /// The label of y, in as many lines as it needs.
    y_label: Vec<String>,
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

    /// The height that its legend needs, in a panel of this width.
    pub(super) fn legend_height(&self, width: f64) -> f64 {
        self.legend(width).height()
    }

    pub(super) fn draw(&self, area: &Area, width: f64, height: f64) -> Drawn {
        let layout = self.layout(width, height);
        let (body, footer) = area.split_vertically(px(height));
        let mut chart = ChartBuilder::on(&body)
            .margin_left(px(MARGIN))
            .margin_right(px(layout.right))
            .margin_top(px(ABOVE))
            .margin_bottom(px(2.0))
            .y_label_area_size(px(layout.left - MARGIN))
            .x_label_area_size(px(BELOW - 2.0))
            .build_cartesian_2d(layout.x.clone(), layout.y.clone())?;
        chart.draw_series(layout.y.strips.iter().map(|shares| {
            Rectangle::new([(0.0, shares.end), (1.0, shares.start)], SHADE.filled())
        }))?;
        chart.draw_series(layout.x.strips.iter().map(|shares| {
            Rectangle::new([(shares.start, 1.0), (shares.end, 0.0)], SHADE.filled())
        }))?;
        (chart.configure_mesh())
            .bold_line_style(stroke(FAINT, 0.7))
            .axis_style(stroke(GREY, 0.9))
            .set_all_tick_mark_size(px(3.0))
            .label_style(Font::LABEL.style())
            .x_desc(Font::LABEL.fit(&self.x.label, layout.size.0 + 2.0 * layout.right))
            .draw()?;
        let upright = Font::LABEL.aligned(HPos::Center).transform(FontTransform::Rotate270);
        for (index, line) in (0..).zip(&layout.y_label) {
            let x = MARGIN + (f64::from(index) + 0.5) * Font::LABEL.size * 1.2;
            body.draw_text(line, &upright, at(x, ABOVE + layout.size.1 / 2.0))?;
        }

        // Every band lies under every line.
        let bands = self.series.iter().flat_map(|series| layout.bands(series));
        chart.draw_series(bands.map(|(outline, colour)| Polygon::new(outline, colour.mix(0.2))))?;
        self.draw_bars(&mut chart, &layout)?;
        for (_, pen, y) in self.level_lines() {
            draw_line(&mut chart, pen, &[0.0, 1.0].map(|x| (x, layout.y.share(y))))?;
        }
        for (index, series) in self.series.iter().enumerate() {
            layout.draw_series(
                &mut chart,
                series,
                (index as f64 + 0.5) / self.series.len() as f64,
            )?;
        }
        self.legend(width).draw(&footer)
    }

    fn layout(&self, width: f64, height: f64) -> ChartLayout {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let levels = self.levels.iter().map(|(_, y)| *y);
        let mut xs: Vec<f64> = points().map(|point| point.x).collect();
        let mut ys: Vec<f64> = points().map(|point| point.y).chain(levels).collect();
        if self.bars().next().is_some() {
            xs = xs.into_iter().flat_map(|x| [x - 0.5, x + 0.5]).collect();
            ys.push(0.0);
        }
        let upright = AxisContents {
            values: ys,
            edges: points().filter_map(|point| point.band).flat_map(<[f64; 2]>::from).collect(),
            length: height - ABOVE - BELOW,
            horizontal: false,
        };
        let y = self.y.fit(&upright);
        let y_label = Font::LABEL.wrap(&self.y.label, upright.length + 2.0 * ABOVE, 4);
        let label_room = y_label.len().max(1) as f64 * Font::LABEL.size * 1.2 + 12.0;
        let left = MARGIN + label_room + y.widest_label().clamp(20.0, width / 3.0);
        let length = width - left - MARGIN;
        let x = self.x.fit(&AxisContents {
            values: xs,
            length,
            horizontal: true,
            ..AxisContents::default()
        });
        let overhang = |(share, label): &(f64, String)| {
            Font::LABEL.width(label) / 2.0 - (1.0 - share) * length + 2.0
        };
        let right = x.ticks.iter().map(overhang).fold(MARGIN, f64::max).min(width / 6.0);
        ChartLayout { x, y, left, right, size: (width - left - right, upright.length), y_label }
    }

    fn legend(&self, width: f64) -> Legend {
        let series = self.series.iter().map(|series| {
            let (has_line, has_marker) = (series.has_line(), series.mark != Mark::Line);
            (series.label.as_str(), Swatch { pen: series.pen, has_line, has_marker })
        });
        let levels = self.level_lines();
        let levels = levels
            .map(|(label, pen, _)| (label, Swatch { pen, has_line: true, has_marker: false }));
        Legend::new(series.chain(levels), width)
    }

    fn level_lines(&self) -> impl Iterator<Item = (&str, Pen, f64)> {
        let dashes = [5.0, 1.5, 10.0].into_iter().cycle();
        self.levels.iter().zip(dashes).map(|((label, y), dash)| {
            let pen =
                Pen { colour: GREY, width: 1.2, dash: Some((dash, 3.0)), marker: Marker::Dot };
            (label.as_str(), pen, *y)
        })
    }

    fn bars(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| series.mark == Mark::Bars)
    }

    fn draw_bars(&self, chart: &mut Context, layout: &ChartLayout) -> Drawn {
        let width = 0.8 / self.bars().count() as f64;
        for (slot, series) in self.bars().enumerate() {
            chart.draw_series(series.points.iter().map(|point| {
                let from = point.x - 0.4 + width * slot as f64;
                let corners = [layout.place(from, 0.0), layout.place(from + width, point.y)];
                Rectangle::new(corners, series.pen.colour.filled())
            }))?;
        }
        Ok(())
    }
}

fn draw_line(chart: &mut Context, pen: Pen, path: &[Place]) -> Drawn {
    clip::lines(path).into_iter().try_for_each(|part| chart.plotting_area().draw(&pen.line(part)))
}

impl ChartLayout {
    fn place(&self, x: f64, y: f64) -> Place {
        (self.x.share(x), self.y.share(y))
    }

    /// The outline and the colour of each stretch of the band of `series`.
    fn bands(&self, series: &Series) -> impl Iterator<Item = (Vec<Place>, RGBColor)> {
        let banded = series.points.split(|point| point.band.is_none());
        banded.filter(|stretch| series.has_line() && stretch.len() > 1).map(|stretch| {
            let bands = || stretch.iter().filter_map(|point| Some((point.x, point.band?)));
            let lower = bands().map(|(x, (low, _))| self.place(x, low));
            let upper = bands().rev().map(|(x, (_, high))| self.place(x, high));
            (clip::polygon(&lower.chain(upper).collect::<Vec<_>>()), series.pen.colour)
        })
    }

    /// `stagger`, from 0 to 1, keeps the markers of one series off those of the others.
    fn draw_series(&self, chart: &mut Context, series: &Series, stagger: f64) -> Drawn {
        let Series { pen, mark, ref points, .. } = *series;
        let mut places: Vec<Place> = points.iter().map(|p| self.place(p.x, p.y)).collect();
        if mark == Mark::Bars {
            return Ok(());
        } else if series.has_line() && points.len() > 1 {
            draw_line(chart, pen, &places)?;
        } else {
            for (x, (low, high)) in points.iter().filter_map(|point| Some((point.x, point.band?))) {
                let whisker = [self.place(x, low), self.place(x, high)];
                draw_line(chart, Pen { width: 1.2, dash: None, ..pen }, &whisker)?;
            }
        }
        places.retain(|&place| clip::contains(place));
        match mark {
            _ if points.len() == 1 => {}
            Mark::Line => places.clear(),
            Mark::MarkedLine => places.dedup_by_key(|(x, _)| (*x * MARKERS - stagger).floor()),
            _ => {}
        }
        // All curves begin alike, so markers there would hide one another.
        let crowded = usize::from(mark == Mark::MarkedLine && places.len() > 2);
        places
            .into_iter()
            .skip(crowded)
            .try_for_each(|place| chart.plotting_area().draw(&pen.mark(place)))
    }
}
