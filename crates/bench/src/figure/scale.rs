//! An axis that has been fitted to its data, and the round numbers that mark it.
//!
//! Plotters' own logarithmic axis has no place for a zero, and no labels within one power of ten.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::number::{count, number, power_of_ten};

/// The share of an axis that is set aside for zeros at its foot, or for infinities at its top.
pub const STRIP: f64 = 0.1;

/// Where a mark lies along an axis, and its label.
pub type Tick = (f64, String);

/// Turns a value into a share of its axis, from 0 to 1.
#[derive(Debug, Clone)]
pub struct Scale {
    /// Whether a value's position is its logarithm.
    pub log: bool,
    /// The least and the greatest regular position.
    pub range: (f64, f64),
    /// Whether a value beyond the range leaves the chart, or else stays at its edge.
    pub clips: bool,
    /// Whether anything below the range has a strip of its own.
    pub has_floor: bool,
    /// The same for anything above it.
    pub has_ceiling: bool,
    /// By share.
    pub ticks: Vec<Tick>,
}

impl Scale {
    /// How far along the axis `value` lies.
    pub fn share(&self, value: f64) -> f64 {
        self.share_of_position(if self.log { libm::log10(value.max(0.0)) } else { value })
    }

    pub fn share_of_position(&self, position: f64) -> f64 {
        let (low, high) = self.range;
        let start = if self.has_floor { STRIP } else { 0.0 };
        let end = if self.has_ceiling { 1.0 - 1.5 * STRIP } else { 1.0 };
        match start + (position - low) / (high - low) * (end - start) {
            _ if self.has_floor && position < low => STRIP / 3.0,
            _ if self.has_ceiling && position > high => 1.0 - STRIP / 3.0,
            share if self.clips => share.clamp(-1e4, 1e4),
            share => share.clamp(start, end),
        }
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
