//! The SVG that plotters draws on. Lengths are in CSS pixels until they are handed to it.

use plotters::coord::Shift;
use plotters::element::{DashedPathElement, Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::pen::Pen;
use super::text::{Font, RAISED_PI};

pub const INK: RGBColor = RGBColor(30, 30, 30);
pub const GREY: RGBColor = RGBColor(95, 95, 95);
pub const FAINT: RGBColor = RGBColor(228, 228, 228);

/// The space at each side of a panel.
pub const MARGIN: f64 = 10.0;
/// Plotters has whole coordinates, so a pixel is divided into this many to keep curves smooth.
const SUBPIXELS: f64 = 10.0;

/// A distance to the right, and a distance down.
pub type Place = (f64, f64);

/// A page to draw on, with an origin from which all places are measured.
#[derive(Clone, Copy)]
pub struct Canvas<'page, 'svg> {
    page: &'page DrawingArea<SVGBackend<'svg>, Shift>,
    origin: Place,
}

/// A length in plotters' units.
fn px(pixels: f64) -> i32 {
    (pixels * SUBPIXELS).round() as i32
}

impl<'svg> Canvas<'_, 'svg> {
    /// The same page, with its origin at `place`.
    pub fn at(self, (x, y): Place) -> Self {
        Self { origin: (self.origin.0 + x, self.origin.1 + y), ..self }
    }

    pub fn line(self, places: &[Place], pen: Pen) {
        let (points, style) = (self.points(places), pen.colour.stroke_width(px(pen.width) as u32));
        match pen.dash {
            Some((dash, gap)) => {
                self.draw(DashedPathElement::new(points, px(dash), px(gap), style))
            }
            None => self.draw(PathElement::new(points, style)),
        }
    }

    pub fn polygon(self, outline: &[Place], colour: impl Color) {
        self.draw(Polygon::new(self.points(outline), colour));
    }

    pub fn rectangle(self, top_left: Place, bottom_right: Place, colour: RGBColor) {
        self.draw(Rectangle::new(
            [self.point(top_left), self.point(bottom_right)],
            colour.filled(),
        ));
    }

    /// A filled circle around the origin.
    pub fn disc(self, radius: f64, colour: RGBColor) {
        self.draw(Circle::new(self.point((0.0, 0.0)), px(radius), colour.filled()));
    }

    /// Writes one line of text, which is centred vertically on `place`.
    pub fn text(self, text: &str, place: Place, font: Font, anchor: HPos) {
        self.draw(Text::new(text.to_owned(), self.point(place), style(font, anchor)));
    }

    /// Writes one line of text that runs upward, and is centred on `place`.
    pub fn upright_text(self, text: &str, place: Place, font: Font) {
        let style = style(font, HPos::Center).transform(FontTransform::Rotate270);
        self.draw(Text::new(text.to_owned(), self.point(place), style));
    }

    /// Writes `text` in a panel of this `width`, and returns the height of its lines.
    pub fn paragraph(self, text: &str, font: Font, width: f64) -> f64 {
        let mut height = 0.0;
        for line in font.wrap(text, width - 2.0 * MARGIN, 6) {
            self.text(&line, (MARGIN, height + font.size * 0.75), font, HPos::Left);
            height += font.line_height();
        }
        height
    }

    fn point(self, (x, y): Place) -> (i32, i32) {
        (px(self.origin.0 + x), px(self.origin.1 + y))
    }

    fn points(self, places: &[Place]) -> Vec<(i32, i32)> {
        places.iter().map(|&place| self.point(place)).collect()
    }

    fn draw<E: Drawable<SVGBackend<'svg>>>(self, element: E)
    where
        for<'b> &'b E: PointCollection<'b, (i32, i32)>,
    {
        self.page.draw(&element).expect("drawing in memory cannot fail");
    }
}

fn style(font: Font, anchor: HPos) -> TextStyle<'static> {
    /// Plotters' size of a font, over its size in ems.
    const SCALE: f64 = 1.24;
    let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
    let family = "DejaVu Sans, Verdana, sans-serif".into();
    let face = FontDesc::new(family, f64::from(px(font.size)) * SCALE, weight);
    face.color(&font.colour).pos(Pos::new(anchor, VPos::Center))
}

/// What was drawn on a page, and the width and the height that it took.
pub struct Drawing {
    elements: String,
    pub size: (f64, f64),
}

impl Drawing {
    /// Lets `draw` fill a page that has no end. It returns the size that it used.
    pub fn new(draw: impl FnOnce(Canvas) -> (f64, f64)) -> Self {
        const ENDLESS: (u32, u32) = (1 << 30, 1 << 30);
        let mut svg = String::new();
        let size = {
            let page = SVGBackend::with_string(&mut svg, ENDLESS).into_drawing_area();
            draw(Canvas { page: &page, origin: (0.0, 0.0) })
        };
        let (_, elements) = svg.split_once('\n').expect("the first line is the opening tag");
        let elements = elements
            .replace(RAISED_PI, r#"<tspan baseline-shift="0.45em" font-size="0.8em">π</tspan>"#)
            .replace(r#" opacity="1""#, "")
            // `opacity` would make a renderer draw each band on a layer of its own.
            .replace(r#" opacity=""#, r#" fill-opacity=""#);
        Self { elements, size }
    }

    /// An SVG document, which is shown at the size that its `attributes` give.
    pub fn svg(&self, attributes: &str) -> String {
        let (width, height, elements) = (px(self.size.0), px(self.size.1), &self.elements);
        format!(
            "<svg {attributes} viewBox=\"0 0 {width} {height}\" stroke-linejoin=\"round\" \
             xmlns=\"http://www.w3.org/2000/svg\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#FFFFFF\"/>\n{elements}"
        )
    }
}
