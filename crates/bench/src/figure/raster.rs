//! A plotters backend with smooth edges. Plotters' own bitmap backend leaves thick lines ragged.

use std::convert::Infallible;

use ab_glyph::{Font as _, PxScale};
use plotters_backend::text_anchor::HPos;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle, FontTransform,
};
use tiny_skia::{Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

use super::scene::{FONT_SCALE, SUBPIXELS, Scene};
use super::text::{Font, UNITS_PER_EM, typeface};

/// Pixels of the image for each subpixel of the scene. The image is 1.5 times the scene's size.
const ZOOM: f32 = 1.5 / SUBPIXELS as f32;

pub fn png(scene: &Scene) -> Vec<u8> {
    let size = scene.size_in_subpixels();
    let (width, height) = ((size.0 as f32 * ZOOM) as u32, (size.1 as f32 * ZOOM) as u32);
    let mut pixmap = Pixmap::new(width, height).expect("a figure has a size");
    scene.draw(Raster { pixmap: &mut pixmap, size });

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let written = encoder.write_header().and_then(|mut png| png.write_image_data(pixmap.data()));
    written.expect("writing to memory cannot fail");
    bytes
}

struct Raster<'a> {
    pixmap: &'a mut Pixmap,
    size: (u32, u32),
}

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

impl DrawingBackend for Raster<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    /// A subpixel is too small to see.
    fn draw_pixel(&mut self, _: BackendCoord, _: BackendColor) -> Drawn {
        Ok(())
    }

    /// A scene draws one rectangle: its background.
    fn draw_rect<S: BackendStyle>(
        &mut self,
        _: BackendCoord,
        _: BackendCoord,
        style: &S,
        _: bool,
    ) -> Drawn {
        self.pixmap.fill(colour(style.color()));
        Ok(())
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        points: I,
        style: &S,
    ) -> Drawn {
        let width = style.stroke_width() as f32 * ZOOM;
        let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
        if let Some(path) = path(points) {
            self.pixmap.stroke_path(
                &path,
                &paint(style.color()),
                &stroke,
                Transform::identity(),
                None,
            );
        }
        Ok(())
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        points: I,
        style: &S,
    ) -> Drawn {
        if let Some(path) = path(points) {
            let paint = paint(style.color());
            self.pixmap.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        }
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Drawn {
        let size = style.size() / FONT_SCALE * f64::from(ZOOM);
        let font = Font { size, bold: matches!(style.style(), FontStyle::Bold), ..Font::LABEL };
        let face = typeface(font.bold);
        let mut along = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => -font.width(text) / 2.0,
            HPos::Right => -font.width(text),
        };
        let origin = ((x as f32 * ZOOM).round() as i32, (y as f32 * ZOOM).round() as i32);
        // The baseline lies half the height of an x below the place, as it does in SVG.
        let baseline = (size * 0.27).round() as f32;
        let (turn, ink): (FontTransform, _) = (style.transform(), style.color().rgb);
        for (c, own) in font.letters(text) {
            let scale = PxScale::from((own.size / UNITS_PER_EM) as f32 * face.height_unscaled());
            let lift = if own.size < size { (size * 0.35).round() as f32 } else { 0.0 };
            let glyph =
                face.glyph_id(c).with_scale_and_position(scale, (along as f32, baseline - lift));
            along += own.advance(c);
            let Some(outline) = face.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|dx, dy, coverage| {
                let (dx, dy) =
                    turn.transform(corner.x as i32 + dx as i32, corner.y as i32 + dy as i32);
                self.blend(origin.0 + dx, origin.1 + dy, ink, coverage.min(1.0));
            });
        }
        Ok(())
    }
}

impl Raster<'_> {
    fn blend(&mut self, x: i32, y: i32, (red, green, blue): (u8, u8, u8), coverage: f32) {
        let (width, height) = (self.pixmap.width() as i32, self.pixmap.height() as i32);
        if coverage > 0.0 && (0..width).contains(&x) && (0..height).contains(&y) {
            let pixel =
                &mut self.pixmap.data_mut()[4 * (y as usize * width as usize + x as usize)..];
            for (old, new) in pixel.iter_mut().zip([red, green, blue]) {
                *old =
                    (f32::from(*old) + (f32::from(new) - f32::from(*old)) * coverage + 0.5) as u8;
            }
        }
    }
}

fn path(points: impl IntoIterator<Item = BackendCoord>) -> Option<Path> {
    let mut points = points.into_iter().map(|(x, y)| (x as f32 * ZOOM, y as f32 * ZOOM));
    let (mut path, (x, y)) = (PathBuilder::new(), points.next()?);
    path.move_to(x, y);
    points.for_each(|(x, y)| path.line_to(x, y));
    path.finish()
}

fn colour(BackendColor { alpha, rgb: (red, green, blue) }: BackendColor) -> Color {
    Color::from_rgba8(red, green, blue, (alpha * 255.0) as u8)
}

fn paint(of: BackendColor) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(colour(of));
    paint
}
