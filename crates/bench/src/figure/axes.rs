//! The two axes of a chart or a table, with their ticks and labels.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, AxisData, STRIP, Scale, Tick};
use super::canvas::{Canvas, FAINT, Font, GREY, MARGIN, Place};
use super::series::Pen;

/// The room above the axes, and under them for the ticks and the label.
pub const ABOVE: f64 = 7.0;
const BELOW: f64 = 38.0;
const SHADE: RGBColor = RGBColor(243, 243, 243);

/// The rectangle that two axes enclose.
pub struct Axes<'page, 'svg> {
    /// Its origin is the top left corner.
    pub canvas: Canvas<'page, 'svg>,
    pub size: (f64, f64),
    pub x: Scale,
    pub y: Scale,
}

impl<'page, 'svg> Axes<'page, 'svg> {
    /// Fits the axes `x` and `y` to their data and to a panel of this size, and draws them.
    pub fn draw(
        panel: Canvas<'page, 'svg>,
        (width, height): (f64, f64),
        [(x, xs), (y, ys)]: [(&Axis, AxisData); 2],
    ) -> Self {
        let (font, up) = (Font::LABEL, height - ABOVE - BELOW);
        let mut left = MARGIN;
        for line in font.wrap(&y.label, up + 2.0 * ABOVE, 4) {
            panel.upright_text(&line, (left + 0.6 * font.size, ABOVE + up / 2.0), font);
            left += 1.2 * font.size;
        }
        let y_scale = y.fit(&ys, up, false);
        let widest = y_scale.ticks.iter().map(|(_, label)| font.width(label)).fold(20.0, f64::max);
        left += 12.0 + widest.min(width / 3.0);

        // The last label of x may reach beyond the end of its axis.
        let length = width - left - MARGIN;
        let x_scale = x.fit(&xs, length, true);
        let overhang = |(share, label): &Tick| font.width(label) / 2.0 - (1.0 - share) * length;
        let right = 2.0 + x_scale.ticks.iter().map(overhang).fold(MARGIN - 2.0, f64::max);
        let across = width - left - right.min(width / 6.0);

        let canvas = panel.at((left, ABOVE));
        let label = font.fit(&x.label, across + 2.0 * MARGIN);
        canvas.text(&label, (across / 2.0, up + BELOW - 8.0), font, HPos::Center);
        let axes = Self { canvas, size: (across, up), x: x_scale, y: y_scale };
        axes.draw_mesh();
        axes
    }

    /// The place that lies these shares of the way along x and up y.
    pub fn place(&self, (x, y): (f64, f64)) -> Place {
        (x * self.size.0, (1.0 - y) * self.size.1)
    }

    fn draw_mesh(&self) {
        let (canvas, (width, height)) = (self.canvas, self.size);
        // A floor and a ceiling are shaded, since they are no part of the regular scale.
        let strip = 0.75 * STRIP;
        let strips = [
            (self.y.has_floor, (0.0, strip), (1.0, 0.0)),
            (self.y.has_ceiling, (0.0, 1.0), (1.0, 1.0 - strip)),
            (self.x.has_floor, (0.0, 1.0), (strip, 0.0)),
        ];
        for (_, top_left, bottom_right) in strips.into_iter().filter(|(exists, ..)| *exists) {
            canvas.rectangle(self.place(top_left), self.place(bottom_right), SHADE);
        }
        let (mesh, edge) = (Pen::solid(FAINT, 0.7), Pen::solid(GREY, 0.9));
        for (share, label) in &self.x.ticks {
            let tick = canvas.at(self.place((*share, 0.0)));
            tick.line(&[(0.0, 0.0), (0.0, -height)], mesh);
            tick.line(&[(0.0, 0.0), (0.0, 3.0)], edge);
            tick.text(label, (0.0, 11.5), Font::LABEL, HPos::Center);
        }
        for (share, label) in &self.y.ticks {
            let tick = canvas.at(self.place((0.0, *share)));
            tick.line(&[(0.0, 0.0), (width, 0.0)], mesh);
            tick.line(&[(0.0, 0.0), (-3.0, 0.0)], edge);
            tick.text(label, (-6.0, 0.0), Font::LABEL, HPos::Right);
        }
        canvas.line(&[(0.0, 0.0), (0.0, height), (width, height)], edge);
    }
}
