//! Measures and fits text in the embedded typeface.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef};
use plotters::style::RGBColor;

use super::scene::{GREY, INK};

/// DejaVu Sans, regular or bold.
pub fn typeface(bold: bool) -> &'static FontRef<'static> {
    static FACES: LazyLock<[FontRef; 2]> = LazyLock::new(|| {
        [dejavu::sans::regular(), dejavu::sans::bold()]
            .map(|bytes| FontRef::try_from_slice(bytes).expect("the embedded font is valid"))
    });
    &FACES[usize::from(bold)]
}

/// Unicode has no raised π, so this stands for one, as in V^π.
pub const RAISED: &str = "^π";
pub const RAISED_SIZE: f64 = 0.8;

/// The typeface's design units in one em.
pub const UNITS_PER_EM: f64 = 2048.0;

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
    pub const NOTE: Self = Self { size: 11.0, bold: false, colour: GREY };

    pub fn width(self, text: &str) -> f64 {
        self.letters(text).map(|(c, font)| font.advance(c)).sum()
    }

    /// Each letter with its font, which is smaller for a [`RAISED`] one.
    pub fn letters(self, text: &str) -> impl Iterator<Item = (char, Self)> {
        let raised = ('π', Self { size: self.size * RAISED_SIZE, ..self });
        text.split(RAISED).enumerate().flat_map(move |(index, plain)| {
            (index > 0).then_some(raised).into_iter().chain(plain.chars().map(move |c| (c, self)))
        })
    }

    pub fn advance(self, c: char) -> f64 {
        let face = typeface(self.bold);
        f64::from(face.h_advance_unscaled(face.glyph_id(c))) * self.size / UNITS_PER_EM
    }

    /// `text`, cut with an ellipsis if it is wider than `width`.
    pub fn fit(self, text: &str, width: f64) -> String {
        if self.width(text) <= width {
            return text.to_owned();
        }
        let mut used = self.advance('…');
        let fits = |&c: &char| {
            used += self.advance(c);
            used <= width
        };
        text.chars().take_while(fits).chain(['…']).collect()
    }

    /// `text` broken between words into at most `most` lines.
    pub fn wrap(self, text: &str, width: f64, most: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            let full = lines.len() == most;
            match lines.last_mut() {
                Some(line) if full || self.width(&format!("{line} {word}")) <= width => {
                    line.extend([" ", word]);
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.iter().map(|line| self.fit(line, width)).collect()
    }
}
