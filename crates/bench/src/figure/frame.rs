//! Draws the axes of a chart, and series between them.

use plotters::style::{Color, RGBColor};

use super::axis::Scale;
use super::scene::{Align, FAINT, GREY, Pen, Place, Scene};
use super::series::{Mark, Point, Series};
use super::text::Font;
use super::{BODY_HEIGHT, MARGIN, PANEL_WIDTH};

const SHADE: RGBColor = RGBColor(243, 243, 243);
const ALARM: RGBColor = RGBColor(253, 238, 234);

/// The axes of a chart, at their places.
pub struct Frame {
    pub x: Scale,
    pub y: Scale,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    /// The height of the strip above `top` that holds the failures.
    pub failure_room: f64,
}

impl Frame {
    fn across(&self, share: f64) -> f64 {
        self.left + share * (self.right - self.left)
    }

    fn up(&self, share: f64) -> f64 {
        self.bottom - share * (self.bottom - self.top)
    }

    pub fn x(&self, x: f64) -> f64 {
        self.across(self.x.share(x))
    }

    pub fn y(&self, y: f64) -> f64 {
        self.up(self.y.share(y))
    }

    fn place(&self, x: f64, y: f64) -> Place {
        (self.x(x), self.y(y))
    }

    pub fn draw(&self, scene: &mut Scene, x_label: &str, y_label: &str) {
        let &Self { left, right, top, bottom, .. } = self;
        let (rule, font) = (Pen::solid(FAINT, 0.7), Font::LABEL);
        if let Some(share) = self.y.floor() {
            scene.rectangle((left, self.up(share)), (right, bottom), SHADE);
        }
        if self.failure_room > 0.0 {
            scene.rectangle((left, top - self.failure_room), (right, top), ALARM);
            scene.text(
                "failed",
                (left - 6.0, top - self.failure_room / 2.0 - 2.0),
                Align::Right,
                font,
            );
        }
        for (share, label) in self.y.ticks() {
            let y = self.up(share);
            scene.line([(left, y), (right, y)], rule);
            if self.failure_room == 0.0 || y - top + self.failure_room / 2.0 > 10.0 {
                scene.text(&font.fit(label, 120.0), (left - 6.0, y), Align::Right, font);
            }
        }
        let mut free_from = 0.0;
        for (share, label) in self.x.ticks() {
            let (x, label) = (self.across(share), font.fit(label, 120.0));
            let half = font.width(&label) / 2.0;
            scene.line([(x, top), (x, bottom + 3.0)], rule);
            if x - half >= free_from && x + half < PANEL_WIDTH {
                scene.text(&label, (x, bottom + 12.0), Align::Centre, font);
                free_from = x + half + 4.0;
            }
        }
        scene.line([(left, top), (left, bottom), (right, bottom)], Pen::solid(GREY, 0.9));
        scene.text(
            &font.fit(x_label, right - left),
            (self.across(0.5), bottom + 29.0),
            Align::Centre,
            font,
        );
        scene.text(
            &font.fit(y_label, BODY_HEIGHT - 30.0),
            (MARGIN + 6.0, self.up(0.5)),
            Align::Upward,
            font,
        );
    }

    pub fn band(&self, scene: &mut Scene, series: &Series) {
        for stretch in series.stretches().filter(|stretch| series.is_curve(stretch)) {
            let banded = || stretch.iter().filter_map(|point| Some((point.x, point.band?)));
            let lower = banded().map(|(x, (low, _))| self.place(x, low));
            let upper = banded().rev().map(|(x, (_, high))| self.place(x, high));
            if banded().next().is_some() {
                scene.area(lower.chain(upper), series.pen.colour.mix(0.2));
            }
        }
    }

    pub fn marks(&self, scene: &mut Scene, series: &Series) {
        for stretch in series.stretches().filter(|_| series.mark != Mark::Bars) {
            let places = stretch.iter().map(|point| self.place(point.x, point.y));
            if series.is_curve(stretch) {
                scene.line(places.clone(), series.pen);
            } else {
                stretch
                    .iter()
                    .for_each(|point| self.whisker(scene, point.x, point, series.pen.colour));
            }
            if series.mark != Mark::Line || stretch.len() == 1 {
                places.for_each(|place| scene.dot(place, 2.6, series.pen.colour));
            }
        }
    }

    pub fn bars(&self, scene: &mut Scene, series: &Series, slot: usize, slots: usize) {
        let width = 0.8 / slots as f64;
        for point in series.stretches().flatten() {
            let from = point.x - 0.4 + width * slot as f64;
            scene.rectangle(
                self.place(from, 0.0),
                self.place(from + width, point.y),
                series.pen.colour,
            );
            self.whisker(scene, from + width / 2.0, point, GREY);
        }
    }

    fn whisker(&self, scene: &mut Scene, x: f64, point: &Point, colour: RGBColor) {
        if let Some((low, high)) = point.band {
            scene.line([self.place(x, low), self.place(x, high)], Pen::solid(colour, 1.2));
        }
    }
}
