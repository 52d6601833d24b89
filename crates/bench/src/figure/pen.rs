//! The look of a series: its colour, its dashes, and the marker that tells it apart in grey.

use plotters::element::{DashedPathElement, DynElement, IntoDynElement};
use plotters::prelude::*;

use super::canvas::{at, px, stroke};

/// Okabe and Ito's colours, which stay apart under colour blindness, with a wine in place of their
/// yellow, which is too pale on white.
const STYLES: [(RGBColor, Marker); 8] = [
    (RGBColor(0, 114, 178), Marker::Dot),
    (RGBColor(230, 159, 0), Marker::Square),
    (RGBColor(0, 158, 115), Marker::Box),
    (RGBColor(213, 94, 0), Marker::Ring),
    (RGBColor(204, 121, 167), Marker::Diamond),
    (RGBColor(86, 180, 233), Marker::Cross),
    (RGBColor(40, 40, 40), Marker::Plus),
    (RGBColor(136, 34, 85), Marker::Star),
];
/// Indigo, brown, violet, olive and black, each with its place among the dashes.
const SECOND_STYLES: [(RGBColor, usize); 5] = [
    (RGBColor(68, 51, 187), 0),
    (RGBColor(140, 81, 10), 1),
    (RGBColor(190, 70, 225), 0),
    (RGBColor(150, 160, 30), 1),
    (RGBColor(20, 20, 20), 2),
];
const DASHES: [Option<(f64, f64)>; 3] = [None, Some((6.0, 3.0)), Some((2.0, 2.0))];

/// The number of pens that differ.
pub const PENS: usize = STYLES.len() * DASHES.len();

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Dot,
    Square,
    Ring,
    Diamond,
    Plus,
    Box,
    Cross,
    Star,
}

#[derive(Debug, Clone, Copy)]
pub struct Pen {
    pub colour: RGBColor,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dash: Option<(f64, f64)>,
    pub marker: Marker,
}

impl Pen {
    /// The pen of style number `style`. When the colours run out, they come again with dashes.
    pub fn numbered(style: usize) -> Self {
        let (colour, marker) = STYLES[style % STYLES.len()];
        Self { colour, width: 1.8, dash: DASHES[style / STYLES.len() % DASHES.len()], marker }
    }

    /// Some are dashed, so that a curve shows through a later one where the two coincide.
    pub fn in_second_colour(self, style: usize) -> Self {
        let (colour, dash) = SECOND_STYLES[style % SECOND_STYLES.len()];
        Self { colour, dash: DASHES[dash], ..self }
    }

    /// A line through `points`.
    pub fn line<'a, B: DrawingBackend + 'a, C: Clone + 'static>(
        self,
        points: Vec<C>,
    ) -> DynElement<'a, B, C> {
        let style = stroke(self.colour, self.width);
        match self.dash {
            Some((dash, gap)) => {
                DashedPathElement::new(points, px(dash), px(gap), style).into_dyn()
            }
            None => PathElement::new(points, style).into_dyn(),
        }
    }

    /// The marker at `place`.
    pub fn mark<'a, B: DrawingBackend + 'a, C: Clone + 'static>(
        self,
        place: C,
    ) -> DynElement<'a, B, C> {
        let (origin, outline) = (EmptyElement::at(place), stroke(self.colour, 1.3));
        let corners = |of: &[(f64, f64)]| of.iter().map(|&(x, y)| at(x, y)).collect::<Vec<_>>();
        let polygon = |of: &[(f64, f64)]| Polygon::new(corners(of), self.colour);
        let bar = |x: f64, y: f64| PathElement::new([at(-x, -y), at(x, y)], outline);
        let disc = |style| Circle::new((0, 0), px(2.7), style);
        // Plotters gives the outline of a rectangle no width, so a hollow one is two filled ones.
        let square = |half: f64, fill: RGBColor| {
            Rectangle::new([at(-half, -half), at(half, half)], fill.filled())
        };
        let diamond = [(0.0, -3.9), (3.3, 0.0), (0.0, 3.9), (-3.3, 0.0)];
        match self.marker {
            Marker::Dot => (origin + disc(self.colour.filled())).into_dyn(),
            Marker::Ring => (origin + disc(WHITE.filled()) + disc(outline)).into_dyn(),
            Marker::Square => (origin + square(2.6, self.colour)).into_dyn(),
            Marker::Box => (origin + square(3.2, self.colour) + square(1.9, WHITE)).into_dyn(),
            Marker::Star => (origin + bar(0.0, 3.8) + bar(3.3, 1.9) + bar(3.3, -1.9)).into_dyn(),
            Marker::Diamond => (origin + polygon(&diamond)).into_dyn(),
            Marker::Plus => (origin + bar(3.8, 0.0) + bar(0.0, 3.8)).into_dyn(),
            Marker::Cross => (origin + bar(3.0, 3.0) + bar(3.0, -3.0)).into_dyn(),
        }
    }
}
