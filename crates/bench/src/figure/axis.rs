//! Axes. Every awkward number is dealt with here, so that ranges are always finite and padded.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::canvas::Font;
use super::number::{count, number, power_of_ten};

/// Plotters loses its way beyond these powers of ten, so no axis reaches further.
const EXTREME: f64 = 300.0;

/// The label and the kind of one axis. Its range comes from the data, unless it is given.
#[derive(Debug, Clone)]
pub struct Axis {
    pub(super) label: String,
    kind: Division,
    range: Option<(f64, f64)>,
}

#[derive(Debug, Clone)]
enum Division {
    Linear,
    /// Values beyond these powers of ten lie on the floor, or on the ceiling.
    Log {
        least: f64,
        most: f64,
    },
    Categories(Vec<String>),
}

/// What an axis must hold.
#[derive(Debug, Default)]
pub struct AxisData {
    pub values: Vec<f64>,
    /// The edges of bands, which do not call for a floor.
    pub edges: Vec<f64>,
}

/// The least and the greatest of the finite `values`.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Axis {
    fn new(label: impl Into<String>, kind: Division) -> Self {
        Self { label: label.into(), kind, range: None }
    }

    /// An evenly divided axis.
    pub fn linear(label: impl Into<String>) -> Self {
        Self::new(label, Division::Linear)
    }

    /// A logarithmic axis, on which zeros lie on a floor.
    pub fn log(label: impl Into<String>) -> Self {
        Self::new(label, Division::Log { least: -EXTREME, most: EXTREME })
    }

    /// The same, for values within so many `decades` of `size`. The floor holds whatever is smaller,
    /// and the ceiling whatever is larger.
    pub fn log_around(label: impl Into<String>, size: f64, decades: u8) -> Self {
        let (middle, reach) = ((libm::log10(size) + 1e-9).floor(), f64::from(decades));
        match middle.abs() + reach < EXTREME {
            true => Self::new(label, Division::Log { least: middle - reach, most: middle + reach }),
            false => Self::log(label),
        }
    }

    /// An axis with the given names at 0, 1, 2, …
    pub(crate) fn categories(label: &str, names: &[String]) -> Self {
        let fit = |name: &String| Font::LABEL.fit(name, 120.0);
        Self::new(label, Division::Categories(names.iter().map(fit).collect()))
    }

    /// Fixes the range. Whatever lies outside it is cut off.
    pub fn between(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    /// The least and the greatest position of those `values` that have a regular place.
    fn extent(&self, values: &[f64]) -> Option<(f64, f64)> {
        let finite = values.iter().filter(|value| value.is_finite());
        match self.kind {
            Division::Log { least, most } => {
                let exponents = finite.map(|&value| libm::log10(value));
                extent(exponents.filter(|exponent| (least..=most).contains(exponent)))
            }
            _ => extent(finite.map(|value| value.clamp(-1e300, 1e300))),
        }
    }

    /// The scale that shows `data` along so many pixels.
    pub(super) fn fit(&self, data: &AxisData, length: f64, is_horizontal: bool) -> Scale {
        let given = self.range.and_then(|(low, high)| self.extent(&[low, high]));
        let given = given.filter(|(low, high)| high - low > 1e-9 * high.abs() + 1e-300);
        let (range, floor) = match (&self.kind, given) {
            (Division::Categories(names), _) => ((-0.5, names.len().max(1) as f64 - 0.5), None),
            (_, Some(range)) => (range, None),
            (Division::Linear, None) => (self.linear_range(data), None),
            (Division::Log { least, .. }, None) => self.log_range(data, *least),
        };
        let ceiling = self.ceiling(&data.values).filter(|_| self.range.is_none());
        let mut scale = Scale {
            log: matches!(self.kind, Division::Log { .. }),
            range,
            clips: self.range.is_some(),
            has_floor: floor.is_some(),
            has_ceiling: ceiling.is_some(),
            ticks: Vec::new(),
        };
        // With nothing to place, a tick would only suggest a size.
        let is_given = self.range.is_some() || matches!(self.kind, Division::Categories(_));
        if is_given || self.extent(&data.values).is_some() {
            scale.ticks = self.ticks(&scale, &data.values, length, is_horizontal);
        }
        // A label such as "<0.001" takes the place of the tick that it names.
        if floor.as_ref().is_some_and(|label| label != "0") {
            scale.ticks.retain(|&(share, _)| share >= STRIP + 6.0 / length);
        }
        for (position, label) in [(f64::NEG_INFINITY, floor), (f64::INFINITY, ceiling)] {
            let share = scale.share_of_position(position);
            scale.ticks.extend(label.map(|label| (share, label)));
        }
        scale
    }

    /// The label of the strip at the top, if some of `values` lie there.
    fn ceiling(&self, values: &[f64]) -> Option<String> {
        if let Division::Log { most, .. } = self.kind
            && values.iter().any(|&value| value.is_finite() && libm::log10(value) > most)
        {
            return Some(format!(">{}", power_of_ten(most as i32)));
        }
        values.contains(&f64::INFINITY).then(|| "∞".to_owned())
    }

    /// As many regular ticks as have room, by share.
    fn ticks(&self, scale: &Scale, values: &[f64], length: f64, is_horizontal: bool) -> Vec<Tick> {
        let (low, high) = scale.range;
        let is_whole = |value: &f64| (value - value.round()).abs() < 1e-6;
        let counts = is_horizontal && high - low > 1.0 && values.iter().all(is_whole);
        let up_to = |most: usize| -> Vec<Tick> {
            let ticks = match &self.kind {
                Division::Linear => {
                    let ticks = linear_ticks(low, high, most).into_iter();
                    ticks.filter(|(at, _)| !counts || is_whole(at)).collect()
                }
                // Above a floor, only powers of ten show at a glance that the scale is logarithmic.
                Division::Log { .. } if scale.has_floor => log_ticks(low, high, most, 0.0),
                Division::Log { .. } if is_horizontal => log_ticks(low, high, most, 2.4),
                Division::Log { .. } => log_ticks(low, high, most, 3.2),
                Division::Categories(names) => {
                    let stride = names.len().div_ceil(most).max(1);
                    (0..).map(f64::from).zip(names.iter().cloned()).step_by(stride).collect()
                }
            };
            ticks.into_iter().map(|(at, label)| (scale.share_of_position(at), label)).collect()
        };
        let are_apart = |[(from, one), (to, other)]: &[Tick; 2]| {
            let widths = f64::midpoint(Font::LABEL.width(one), Font::LABEL.width(other));
            (to - from) * length >= if is_horizontal { widths + 6.0 } else { 13.0 }
        };
        let most = match self.kind {
            Division::Categories(_) => 24,
            _ => ((length / 22.0) as usize).clamp(4, 8),
        };
        let mut choices = (2..=most).rev().map(up_to);
        choices.find(|ticks| ticks.array_windows().all(are_apart)).unwrap_or_else(|| up_to(1))
    }

    fn linear_range(&self, data: &AxisData) -> (f64, f64) {
        let all = self.extent(&[&data.values[..], &data.edges].concat());
        let (low, high) = all.unwrap_or((0.0, 1.0));
        let size = low.abs().max(high.abs());
        let pad = match high - low {
            _ if size < 1e-300 => 1.0,
            span if span < size * 1e-7 => size * 0.1,
            span => span * 0.04,
        };
        (low - pad, high + pad)
    }

    /// The range of the exponents, and the label of the floor if some values lie below `least`.
    fn log_range(&self, data: &AxisData, least: f64) -> ((f64, f64), Option<String>) {
        let (bottom, top) = self.extent(&data.values).unwrap_or((least, least));
        let (band_low, band_high) = self.extent(&data.edges).unwrap_or((bottom, top));
        let (bottom, top) = (band_low.clamp(bottom - 0.5, bottom), top.max(band_high));
        let pad = ((top - bottom) * 0.04).max(0.02).max((0.4 - (top - bottom)) / 2.0);
        let on_floor = data.values.iter().copied().filter(|v| libm::log10(v.max(0.0)) < least);
        let (low, label) = match on_floor.reduce(f64::max) {
            None => return ((bottom - pad, top + pad), None),
            Some(..=0.0) => (bottom.floor(), "0".to_owned()),
            Some(_) if least < -4.0 => (least, format!("<{}", power_of_ten(least as i32))),
            Some(_) => (least, format!("<{}", number(libm::exp10(least), 1))),
        };
        ((low, (top + pad).max(low + 1.0)), Some(label))
    }
}

/// The share of an axis that is set aside for zeros at its foot, or for infinities at its top.
pub const STRIP: f64 = 0.1;

/// Where a mark lies along an axis, and its label.
pub type Tick = (f64, String);

/// An axis that has been fitted to its data. It turns a value into a share of the axis, from 0 to 1.
///
/// Plotters' own logarithmic axis has no place for a zero, and no labels within one power of ten.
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
fn linear_ticks(low: f64, high: f64, most: usize) -> Vec<Tick> {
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
fn log_ticks(low: f64, high: f64, most: usize, coarse_from: f64) -> Vec<Tick> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(axis: Axis, values: &[f64]) -> Scale {
        axis.fit(&AxisData { values: values.to_vec(), edges: Vec::new() }, 220.0, false)
    }

    fn labels(scale: &Scale) -> Vec<&str> {
        scale.ticks.iter().map(|(_, label)| label.as_str()).collect()
    }

    #[test]
    fn a_zero_lies_on_a_labelled_floor_below_every_other_value() {
        let scale = fit(Axis::log(""), &[1.0, 1e-3, 0.0]);
        assert_eq!(labels(&scale), ["0.001", "0.01", "0.1", "1", "0"]);
        assert!(scale.share(0.0) < STRIP && scale.share(1e-3) >= STRIP);
    }

    #[test]
    fn a_floor_that_holds_more_than_zeros_says_so() {
        assert!(labels(&fit(Axis::log_around("", 2.0, 4), &[1.0, 1e-15])).contains(&"<0.0001"));
    }

    #[test]
    fn every_range_of_positive_values_gets_distinct_labels() {
        let cases = [[3.0, 3.0], [3.1, 3.2], [1e-200, 2e-200], [1.0, 1e300], [1e9, 1e9 + 500.0]];
        for values @ [low, high] in cases {
            let free = [Axis::log(""), Axis::linear("")];
            for axis in free.clone().into_iter().chain(free.map(|axis| axis.between(low, high))) {
                let scale = fit(axis, &values);
                let labels = labels(&scale);
                assert!(labels.len() >= 2 && labels.windows(2).all(|w| w[0] != w[1]), "{labels:?}");
                assert!(values.iter().all(|&value| (0.0..=1.0).contains(&scale.share(value))));
            }
        }
    }

    #[test]
    fn a_few_losses_lie_on_powers_of_ten_between_zero_and_infinity() {
        let scale = fit(Axis::log(""), &[f64::INFINITY, 4.0, 2.0, 0.0]);
        assert_eq!(labels(&scale), ["1", "10", "0", "∞"]);
        assert!(scale.share(4.0) < 1.0 - STRIP && scale.share(f64::INFINITY) > 1.0 - STRIP);
    }

    #[test]
    fn a_curve_that_diverges_lies_on_the_ceiling_and_flattens_no_other() {
        let scale = fit(Axis::log_around("", 1.0, 5), &[1.0, 0.01, 1e40]);
        assert!(scale.share(1.0) - scale.share(0.01) > 0.5);
        assert!(labels(&scale).contains(&">10⁵") && scale.share(1e40) > 1.0 - STRIP);
    }
}
