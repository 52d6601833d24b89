//! Turns an SVG into a PNG or a PDF, and several into a GIF.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::fontdb::{Database, Source};
use resvg::usvg::{Options, Tree};

use super::canvas::{Font, embedded_fonts};
use super::grid::value_colours;

/// The pixels in an inch of an SVG.
const SVG_DPI: f64 = 96.0;

/// The kinds of file that a figure can be saved as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum ImageFormat {
    /// Pixels.
    Png,
    /// Vectors, with the text as text.
    Svg,
    /// Vectors, with the fonts embedded.
    Pdf,
}

impl ImageFormat {
    /// The files of a figure called `name`: that one, or if it has no ending, a PNG and an SVG.
    pub fn files(name: &str) -> Vec<(String, Self)> {
        match name.rsplit_once('.').and_then(|(_, ending)| ending.parse().ok()) {
            Some(format) => vec![(name.to_owned(), format)],
            None => vec![(format!("{name}.png"), Self::Png), (format!("{name}.svg"), Self::Svg)],
        }
    }
}

static EMBEDDED: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    for file in embedded_fonts() {
        fonts.load_font_source(Source::Binary(Arc::new(file)));
    }
    Arc::new(fonts)
});

/// The embedded fonts come first, and so are preferred to the system's.
static WITH_SYSTEM: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::clone(&EMBEDDED);
    fonts.load_system_fonts();
    Arc::new(fonts)
});

/// The characters of `text` that need a font of the system's.
fn foreign(text: &str) -> impl Iterator<Item = char> {
    let is_lacked =
        |c: char| [Font::LABEL, Font::HEADING].iter().any(|f| f.own_advance(c).is_none());
    text.chars().filter(move |&c| !c.is_ascii() && !c.is_control() && is_lacked(c))
}

/// The characters of `text` that no font here has. A PNG or a PDF shows them as empty boxes.
pub fn missing_glyphs(text: &str) -> String {
    let mut missing: BTreeSet<char> = foreign(text).collect();
    if !missing.is_empty() {
        for face in WITH_SYSTEM.faces() {
            WITH_SYSTEM.with_face_data(face.id, |file, index| {
                let face = ttf_parser::Face::parse(file, index).ok();
                missing.retain(|&c| face.as_ref().is_none_or(|face| face.glyph_index(c).is_none()));
            });
        }
    }
    missing.into_iter().collect()
}

fn parse(svg: &str) -> Tree {
    let fonts = if foreign(svg).next().is_some() { &WITH_SYSTEM } else { &EMBEDDED };
    let options = Options { fontdb: Arc::clone(fonts), ..Options::default() };
    Tree::from_str(svg, &options).expect("plotters writes valid SVG")
}

fn render(svg: &str, dpi: f64) -> Pixmap {
    let (tree, zoom) = (parse(svg), (dpi / SVG_DPI) as f32);
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|side| (side * zoom).round() as u32);
    let mut pixmap = Pixmap::new(width, height).expect("a figure has a size");
    pixmap.fill(Color::WHITE);
    resvg::render(&tree, Transform::from_scale(zoom, zoom), &mut pixmap.as_mut());
    pixmap
}

pub fn png(svg: &str, dpi: f64) -> Vec<u8> {
    let pixmap = render(svg, dpi);
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixmap.width(), pixmap.height());
    let per_metre = (dpi / 0.0254).round() as u32;
    let unit = png::Unit::Meter;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit }));
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let written = encoder.write_header().and_then(|mut png| png.write_image_data(pixmap.data()));
    written.expect("writing to memory cannot fail");
    bytes
}

pub fn pdf(svg: &str) -> Vec<u8> {
    let (tree, page) = (parse(svg), svg2pdf::PageOptions { dpi: SVG_DPI as f32 });
    let convert = |embed_text| {
        let options = svg2pdf::ConversionOptions { embed_text, ..Default::default() };
        svg2pdf::to_pdf(&tree, options, page)
    };
    // A font of the system's may be of a kind that cannot be embedded.
    convert(true).or_else(|_| convert(false)).expect("outlines need no font")
}

/// A GIF that shows each of the `svgs` in turn, rests on the last, and begins again. They are maps
/// of values, of one size. All share one palette, so that a value never changes its colour.
pub fn gif(svgs: &[String]) -> Vec<u8> {
    let greys = (0..=u8::MAX).step_by(3).map(|level| [level; 3]);
    let palette: Vec<[u8; 3]> = value_colours(160).chain(greys).collect();
    let nearest = |pixel: &[u8; 4]| {
        let gaps = |index: u8| palette[usize::from(index)].into_iter().zip(pixel);
        let distance =
            |index: &u8| gaps(*index).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>();
        (0..palette.len() as u8).min_by_key(distance).unwrap_or(0)
    };
    let frame = |(index, svg): (usize, &String)| {
        let (pixmap, mut known) = (render(svg, SVG_DPI), HashMap::new());
        let mut indices = Vec::new();
        for run in pixmap.data().as_chunks().0.chunk_by(|a, b| a == b) {
            let index = *known.entry(run[0]).or_insert_with_key(nearest);
            indices.resize(indices.len() + run.len(), index);
        }
        let (width, height) = (pixmap.width() as u16, pixmap.height() as u16);
        // The delay is in hundredths of a second.
        let delay = if index + 1 == svgs.len() { 200 } else { 30 };
        gif::Frame { delay, ..gif::Frame::from_indexed_pixels(width, height, indices, None) }
    };
    let frames: Vec<gif::Frame> = svgs.par_iter().enumerate().map(frame).collect();
    let encode = || {
        let (width, height) = (frames[0].width, frames[0].height);
        let mut encoder = gif::Encoder::new(Vec::new(), width, height, palette.as_flattened())?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        frames.iter().try_for_each(|frame| encoder.write_frame(frame))?;
        encoder.into_inner()
    };
    encode().expect("writing to memory cannot fail")
}
