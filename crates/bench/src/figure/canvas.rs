//! The SVG that plotters draws on, and the measuring and fitting of its text.
//!
//! Lengths are in CSS pixels until they are handed to plotters. Only the embedded typeface is
//! measured, so every machine gives one layout.

use std::sync::LazyLock;

use plotters::coord::Shift;
use plotters::element::{DashedPathElement, Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::RGBColor;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use ttf_parser::Face;

use super::series::Pen;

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

/// Unicode has no raised π, so this stands for one, as in V^π.
pub const RAISED_PI: &str = "^π";

/// The files of DejaVu Sans, regular and bold.
pub fn embedded_fonts() -> [&'static [u8]; 2] {
    [dejavu::sans::regular(), dejavu::sans::bold()]
}

#[derive(Debug, Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub bold: bool,
    pub colour: RGBColor,
}

impl Font {
    pub const TITLE: Self = Self { size: 17.0, bold: true, colour: INK };
    pub const HEADING: Self = Self { size: 13.0, bold: true, colour: INK };
    pub const LABEL: Self = Self { size: 11.5, bold: false, colour: INK };
    pub const NOTE: Self = Self { size: 10.5, bold: false, colour: GREY };

    pub fn line_height(self) -> f64 {
        self.size * 1.45
    }

    /// The width of `c`, unless the embedded typeface lacks it.
    pub fn own_advance(self, c: char) -> Option<f64> {
        static FACES: LazyLock<[Face; 2]> = LazyLock::new(|| {
            embedded_fonts().map(|file| Face::parse(file, 0).expect("the embedded font is valid"))
        });
        let face = &FACES[usize::from(self.bold)];
        let units = face.glyph_hor_advance(face.glyph_index(c)?)?;
        Some(self.size * f64::from(units) / f64::from(face.units_per_em()))
    }

    /// A glyph from another font is taken to be square, as Chinese ones are.
    fn advance(self, c: char) -> f64 {
        self.own_advance(c).unwrap_or(self.size)
    }

    pub fn width(self, text: &str) -> f64 {
        text.replace(RAISED_PI, "π").chars().map(|c| self.advance(c)).sum()
    }

    /// `text` as XML can hold it, cut with an ellipsis if it is wider than `width`.
    pub fn fit(self, text: &str, width: f64) -> String {
        let text =
            text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        if self.width(&text) <= width {
            return text;
        }
        let mut used = self.advance('…');
        let fits = |&c: &char| {
            used += self.advance(c);
            used <= width
        };
        text.chars().take_while(fits).chain(['…']).collect()
    }

    /// `text` broken into at most `most` lines: after a space, a comma or a Chinese character.
    pub fn wrap(self, text: &str, width: f64, most: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        let may_break = |c: char| c.is_whitespace() || ('\u{2e80}'..='\u{9fff}').contains(&c);
        // A learner with its settings is one long word, which may break between the settings.
        let parts =
            |word| str::split_inclusive(word, move |c| c == ',' && self.width(word) > width);
        for word in text.trim().split_inclusive(may_break).flat_map(parts) {
            let full = lines.len() == most;
            match lines.last_mut() {
                Some(line) if full || self.width(line) + self.width(word.trim_end()) <= width => {
                    line.push_str(word);
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.iter().map(|line| self.fit(line.trim_end(), width)).collect()
    }
}
