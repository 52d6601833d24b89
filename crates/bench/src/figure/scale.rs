//! An axis that has been fitted to its data, as a coordinate of plotters' that runs from 0 to 1.
//!
//! Plotters' own logarithmic axis has no place for a zero, and no labels within one power of ten.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::{Cartesian2d, ChartContext, SVGBackend};

use super::number::{count, number, power_of_ten};
use super::text::Font;

/// Two scales, at their place on the page.
pub type Context<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Scale, Scale>>;

/// The position of a mark along an axis, and its label.
pub type Tick = (f64, String);

#[derive(Debug, Clone, Default)]
pub struct Scale {
    /// Whether a value's position is its logarithm.
    pub log: bool,
    /// The least and the greatest regular position, each with its share of the axis.
    pub ends: [(f64, f64); 2],
    /// Whether a value beyond the ends leaves the chart, or else stays at its edge.
    pub clips: bool,
    /// The share at which anything below the ends lies, if it has a place of its own.
    pub floor: Option<f64>,
    /// The same for anything above them.
    pub ceiling: Option<f64>,
    /// By share.
    pub ticks: Vec<Tick>,
    /// The shares that are shaded, since they are no part of the regular scale.
    pub strips: Vec<Range<f64>>,
}

impl Scale {
    /// How far along the axis `value` lies.
    pub fn share(&self, value: f64) -> f64 {
        self.share_of_position(if self.log { libm::log10(value.max(0.0)) } else { value })
    }

    pub fn share_of_position(&self, position: f64) -> f64 {
        let [(low, start), (high, end)] = self.ends;
        let share = start + (position - low) / (high - low) * (end - start);
        match (self.floor, self.ceiling) {
            (Some(floor), _) if position < low => floor,
            (_, Some(ceiling)) if position > high => ceiling,
            _ if self.clips => share.clamp(-1e4, 1e4),
            _ => share.clamp(start, end),
        }
    }

    pub fn widest_label(&self) -> f64 {
        self.ticks.iter().map(|(_, label)| Font::LABEL.width(label)).fold(0.0, f64::max)
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, share: &f64, (start, end): (i32, i32)) -> i32 {
        start + (share * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().filter(|_| !hint.weight().allow_light_points());
        ticks.map(|&(share, _)| share).collect()
    }

    fn range(&self) -> Range<f64> {
        0.0..1.0
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, share: &f64) -> String {
        let tick = self.ticks.iter().find(|(at, _)| at == share);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

/// Up to `most` round numbers from `low` to `high`, with labels that tell them apart.
pub fn linear_ticks(low: f64, high: f64, most: usize) -> Vec<Tick> {
    // Plotters is given a range near 1, since it loses its way in very small and very large ones.
    let unit = libm::exp10(libm::log10(high - low).floor());
    let ticks = RangedCoordf64::from(low / unit - 1e-9..high / unit + 1e-9).key_points(most);
    let digits = libm::log10(low.abs().max(high.abs()) / unit).max(0.0) as usize + 3;
    let label = |tick: f64| match (tick * unit).abs() {
        _ if tick.abs() < 1e-9 => "0".to_owned(),
        size @ 1e3..1e7 if unit >= 1e3 => {
            format!("{}{}", if tick < 0.0 { "−" } else { "" }, count(size.round() as u64))
        }
        _ => number(tick * unit, digits),
    };
    ticks.into_iter().map(|tick| ((tick * unit).clamp(low, high), label(tick))).collect()
}

/// The same between two exponents. Over a span of `coarse_from` or more, all are powers of ten.
pub fn log_ticks(low: f64, high: f64, most: usize, coarse_from: f64) -> Vec<Tick> {
    let exponents = || low.floor() as i32..=high.floor() as i32;
    let inside = |(at, _): &Tick| (low - 1e-9..=high + 1e-9).contains(at);
    if high - low < 0.39 {
        let ticks = linear_ticks(libm::exp10(low), libm::exp10(high), most).into_iter();
        return ticks.map(|(value, label)| (libm::log10(value), label)).collect();
    }
    let multiples = |of: &[f64]| -> Vec<Tick> {
        let values = exponents().flat_map(|e| of.iter().map(move |m| m * libm::exp10(e.into())));
        values.map(|value| (libm::log10(value), number(value, 2))).filter(inside).collect()
    };
    let fine = [&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0][..], &[1.0, 2.0, 5.0], &[1.0, 3.0]];
    let mut fine = fine.into_iter().filter(|_| high - low < coarse_from).map(multiples);
    fine.find(|ticks| ticks.len() <= most).unwrap_or_else(|| {
        let stride = ((high - low) / most as f64).ceil() as i32;
        let is_short = low > -4.5 && high < 4.5;
        let label =
            |e: i32| if is_short { number(libm::exp10(e.into()), 1) } else { power_of_ten(e) };
        let powers = exponents().filter(|e| e % stride == 0);
        powers.map(|e| (f64::from(e), label(e))).filter(inside).collect()
    })
}
