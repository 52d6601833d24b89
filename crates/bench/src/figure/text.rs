//! Measures and fits text. Only the embedded typeface counts, so every machine gives one layout.

use std::sync::LazyLock;

use plotters::style::RGBColor;
use ttf_parser::Face;

use super::canvas::{GREY, INK};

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
