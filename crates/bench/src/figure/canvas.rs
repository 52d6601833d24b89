//! The SVG that plotters draws on. Lengths are in CSS pixels until they are handed to it.

use std::io;

use plotters::coord::Shift;
use plotters::prelude::*;

pub const INK: RGBColor = RGBColor(30, 30, 30);
pub const GREY: RGBColor = RGBColor(95, 95, 95);
pub const FAINT: RGBColor = RGBColor(228, 228, 228);

/// The space at each side of a panel.
pub const MARGIN: f64 = 10.0;
/// Plotters has whole coordinates, so a pixel is divided into this many to keep curves smooth.
const SUBPIXELS: f64 = 10.0;

/// Unicode has no raised π, so this stands for one, as in V^π.
pub const RAISED_PI: &str = "^π";

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<io::Error>>;

/// A length in plotters' units.
pub fn px(pixels: f64) -> i32 {
    (pixels * SUBPIXELS).round() as i32
}

/// A position in plotters' units.
pub fn at(x: f64, y: f64) -> (i32, i32) {
    (px(x), px(y))
}

pub fn stroke(colour: RGBColor, width: f64) -> ShapeStyle {
    colour.stroke_width(px(width) as u32)
}

/// An SVG document of `width` by `height` pixels, which is shown at the size in `attributes`.
pub fn document(
    (width, height): (f64, f64),
    attributes: &str,
    draw: impl FnOnce(&Area) -> Drawn,
) -> String {
    let (mut svg, (width, height)) = (String::new(), at(width, height));
    {
        let size = (width as u32, height as u32);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE).and_then(|()| draw(&page)).expect("drawing in memory cannot fail");
    }
    let own_size = format!(r#"width="{width}" height="{height}""#);
    svg.replacen(&own_size, &format!(r#"{attributes} stroke-linejoin="round""#), 1)
        .replace(RAISED_PI, r#"<tspan baseline-shift="0.45em" font-size="0.8em">π</tspan>"#)
        .replace(r#" opacity="1""#, "")
        // `opacity` would make a renderer draw each band on a layer of its own.
        .replace(r#" opacity=""#, r#" fill-opacity=""#)
}
