//! Shapes at their final places, which plotters then draws on any backend.

use plotters::element::{DashedPathElement, PathElement, Polygon};
use plotters::prelude::{DrawingBackend, IntoDrawingArea, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontDesc, FontStyle, FontTransform, RGBAColor, RGBColor, WHITE};

use super::text::{Font, RAISED, RAISED_SIZE};

pub const INK: RGBColor = RGBColor(30, 30, 30);
pub const GREY: RGBColor = RGBColor(95, 95, 95);
pub const FAINT: RGBColor = RGBColor(228, 228, 228);

/// Plotters has whole coordinates, so a pixel is divided into this many to keep curves smooth.
pub const SUBPIXELS: f64 = 10.0;
/// Plotters' size of a font, over its size in ems.
pub const FONT_SCALE: f64 = 1.24;

/// A position in CSS pixels from the top left.
pub type Place = (f64, f64);

/// Which part of a text lies at its place. It is always centred vertically.
#[derive(Debug, Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and read from bottom to top.
    Upward,
}

#[derive(Debug, Clone, Copy)]
pub struct Pen {
    pub colour: RGBColor,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dash: Option<(f64, f64)>,
}

impl Pen {
    pub const fn solid(colour: RGBColor, width: f64) -> Self {
        Self { colour, width, dash: None }
    }
}

#[derive(Debug)]
enum Shape {
    Line(Pen),
    Area(RGBAColor),
    Text(String, Align, Font),
}

#[derive(Debug, Default)]
pub struct Scene {
    pub width: f64,
    pub height: f64,
    shapes: Vec<(Shape, Vec<Place>)>,
}

impl Scene {
    pub fn line(&mut self, places: impl IntoIterator<Item = Place>, pen: Pen) {
        self.shapes.push((Shape::Line(pen), places.into_iter().collect()));
    }

    pub fn area(&mut self, places: impl IntoIterator<Item = Place>, colour: impl Color) {
        self.shapes.push((Shape::Area(colour.to_rgba()), places.into_iter().collect()));
    }

    pub fn rectangle(&mut self, (left, top): Place, (right, bottom): Place, colour: impl Color) {
        self.area([(left, top), (right, top), (right, bottom), (left, bottom)], colour);
    }

    pub fn dot(&mut self, (x, y): Place, radius: f64, colour: RGBColor) {
        let angles = (0..16).map(|i| f64::from(i) * std::f64::consts::TAU / 16.0);
        self.area(angles.map(|a| (x + radius * libm::cos(a), y + radius * libm::sin(a))), colour);
    }

    pub fn cross(&mut self, (x, y): Place, colour: RGBColor) {
        for rise in [-2.5, 2.5] {
            self.line([(x - 2.5, y - rise), (x + 2.5, y + rise)], Pen::solid(colour, 1.4));
        }
    }

    pub fn text(&mut self, text: &str, place: Place, align: Align, font: Font) {
        // XML has no way to write these characters.
        let text =
            text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        self.shapes.push((Shape::Text(text, align, font), vec![place]));
    }

    /// Adds `parts` side by side below everything else.
    pub fn add_row(&mut self, parts: impl IntoIterator<Item = Self>, pitch: f64) {
        let top = self.height;
        for (column, mut part) in parts.into_iter().enumerate() {
            for (x, y) in part.shapes.iter_mut().flat_map(|(_, places)| places) {
                (*x, *y) = (*x + column as f64 * pitch, *y + top);
            }
            self.height = self.height.max(top + part.height);
            self.shapes.append(&mut part.shapes);
        }
    }

    pub fn size_in_subpixels(&self) -> (u32, u32) {
        (subpixels(self.width.ceil()) as u32, subpixels(self.height.ceil()) as u32)
    }

    pub fn svg(&self) -> String {
        let (width, height) = self.size_in_subpixels();
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, (width, height)));
        let in_pixels = format!(
            r#"<svg width="{}" height="{}" stroke-linejoin="round""#,
            self.width.ceil(),
            self.height.ceil()
        );
        let raised =
            format!(r#"<tspan baseline-shift="35%" font-size="{RAISED_SIZE}em">π</tspan>"#);
        svg.replace(RAISED, &raised).replacen(
            &format!(r#"<svg width="{width}" height="{height}""#),
            &in_pixels,
            1,
        )
    }

    pub fn draw(&self, backend: impl DrawingBackend) {
        let page = backend.into_drawing_area();
        let draw = |(shape, places): &(Shape, Vec<Place>)| {
            let points: Vec<_> =
                places.iter().map(|&(x, y)| (subpixels(x), subpixels(y))).collect();
            match shape {
                Shape::Area(colour) => page.draw(&Polygon::new(points, colour)),
                Shape::Line(pen) => {
                    let style = pen.colour.stroke_width(subpixels(pen.width) as u32);
                    match pen.dash.map(|(dash, gap)| (subpixels(dash), subpixels(gap))) {
                        Some((dash, gap)) => {
                            page.draw(&DashedPathElement::new(points, dash, gap, style))
                        }
                        None => page.draw(&PathElement::new(points, style)),
                    }
                }
                Shape::Text(text, align, font) => {
                    let (across, turn) = match align {
                        Align::Left => (HPos::Left, FontTransform::None),
                        Align::Centre => (HPos::Center, FontTransform::None),
                        Align::Right => (HPos::Right, FontTransform::None),
                        Align::Upward => (HPos::Center, FontTransform::Rotate270),
                    };
                    let family = "DejaVu Sans, Verdana, sans-serif".into();
                    let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
                    let size = f64::from(subpixels(font.size)) * FONT_SCALE;
                    let style =
                        FontDesc::new(family, size, weight).transform(turn).color(&font.colour);
                    page.draw_text(text, &style.pos(Pos::new(across, VPos::Center)), points[0])
                }
            }
        };
        let drawn = page.fill(&WHITE).and_then(|()| self.shapes.iter().try_for_each(draw));
        drawn.expect("drawing in memory cannot fail");
    }
}

fn subpixels(pixels: f64) -> i32 {
    (pixels * SUBPIXELS).round() as i32
}
