//! Axes. Every awkward number is dealt with here, so that ranges are always finite and padded.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::number::{number, power_of_ten};

/// The share of a logarithmic axis that is kept for its floor.
const FLOOR: f64 = 0.1;

/// The label and the kind of one axis. Its range comes from the data.
#[derive(Debug, Clone)]
pub struct Axis {
    pub(super) label: String,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    Linear(Option<(f64, f64)>),
    Log { decades: f64 },
    Categories(Vec<String>),
}

impl Axis {
    /// An evenly divided axis.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), kind: Kind::Linear(None) }
    }

    /// An evenly divided axis with a fixed range. A value outside it is drawn at the edge.
    pub fn between(label: impl Into<String>, low: f64, high: f64) -> Self {
        Self { label: label.into(), kind: Kind::Linear(Some((low, high))) }
    }

    /// A logarithmic axis of up to 16 powers of ten.
    pub fn log(label: impl Into<String>) -> Self {
        Self::log_within(label, 16)
    }

    /// A logarithmic axis on which anything more than `decades` below the top lies on the floor.
    pub fn log_within(label: impl Into<String>, decades: u8) -> Self {
        Self { label: label.into(), kind: Kind::Log { decades: f64::from(decades.max(1)) } }
    }

    /// An axis with the given names at 0, 1, 2, …
    pub fn categories(
        label: impl Into<String>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let names = names.into_iter().map(Into::into).collect();
        Self { label: label.into(), kind: Kind::Categories(names) }
    }

    /// Fits the axis to `values`, and to the `edges` of bands, which do not call for a floor.
    pub(super) fn fit(&self, values: &[f64], edges: &[f64]) -> Scale {
        match &self.kind {
            Kind::Linear(Some((low, high))) => Scale::linear(&[*low, *high], 0.0),
            Kind::Linear(None) => Scale::linear(&[values, edges].concat(), 0.04),
            Kind::Log { decades } => Scale::log(values, edges, *decades),
            Kind::Categories(names) => Scale {
                low: -0.5,
                high: names.len().max(1) as f64 - 0.5,
                ticks: (0..).map(f64::from).zip(names.iter().cloned()).collect(),
                ..Scale::default()
            },
        }
    }
}

/// An axis with a range. On a logarithmic one, `low`, `high` and the ticks are exponents.
#[derive(Debug, Default)]
pub struct Scale {
    low: f64,
    high: f64,
    log: bool,
    ticks: Vec<(f64, String)>,
    /// The label of the floor, if anything lies on it.
    floor: Option<String>,
}

/// The least and the greatest of the finite `values`.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// About six round numbers from `low` to `high`, with labels that tell them apart.
fn round_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    // Plotters is given a range near 1, since it loses its way in very small and very large ones.
    let unit = libm::exp10(libm::log10(high - low).floor());
    let ticks = RangedCoordf64::from(low / unit..high / unit).key_points(7);
    let digits = libm::log10(low.abs().max(high.abs()) / unit).max(0.0) as usize + 3;
    let label = |tick: f64| number(if tick.abs() < 1e-9 { 0.0 } else { tick * unit }, digits);
    ticks.into_iter().map(|tick| (tick * unit, label(tick))).collect()
}

impl Scale {
    fn linear(values: &[f64], padding: f64) -> Self {
        let (low, high) = extent(values.iter().copied()).unwrap_or((0.0, 1.0));
        let (low, high) = (low.clamp(-1e300, 1e300), high.clamp(-1e300, 1e300));
        let size = low.abs().max(high.abs());
        let pad = match high - low {
            _ if size < 1e-300 => 1.0,
            span if span < size * 1e-7 => size * 0.1,
            span => span * padding,
        };
        let (low, high) = (low - pad, high + pad);
        Self { low, high, ticks: round_ticks(low, high), ..Self::default() }
    }

    fn log(values: &[f64], edges: &[f64], decades: f64) -> Self {
        let exponents = |of: &[f64]| of.iter().map(|&value| libm::log10(value)).collect::<Vec<_>>();
        let (exponents, edges) = (exponents(values), exponents(edges));
        let Some((least, greatest)) = extent(exponents.iter().copied()) else {
            let floor = values.iter().any(|value| value.is_finite()).then(|| "0".to_owned());
            return Self { high: 1.0, log: true, floor, ..Self::default() };
        };
        let (band_low, band_high) = extent(edges).unwrap_or((least, greatest));
        let top = greatest.max(band_high);
        let lowest = (top - decades).floor();
        let shown = extent(exponents.into_iter().filter(|&exponent| exponent >= lowest));
        let bottom = shown.map_or(lowest, |(least, _)| band_low.clamp(least - 0.5, least));
        let pad = ((top - bottom) * 0.04).max(0.02).max((0.4 - (top - bottom)) / 2.0);
        let (low, high) = (if least < lowest { lowest } else { bottom - pad }, top + pad);
        let floor = if least < lowest {
            Some(format!("<{}", power_of_ten(lowest as i32)))
        } else {
            values.iter().any(|&value| value <= 0.0).then(|| "0".to_owned())
        };
        Self { low, high, log: true, ticks: log_ticks(low, high), floor }
    }

    /// How far along the axis a finite `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        self.share_of_position(if self.log { libm::log10(value.max(0.0)) } else { value })
    }

    fn share_of_position(&self, position: f64) -> f64 {
        let share = (position - self.low) / (self.high - self.low);
        match self.floor {
            Some(_) if share < 0.0 => FLOOR / 3.0,
            Some(_) => FLOOR + share.min(1.0) * (1.0 - FLOOR),
            None => share.clamp(0.0, 1.0),
        }
    }

    /// The share and the label of each tick, the floor included.
    pub fn ticks(&self) -> Vec<(f64, &str)> {
        let floor = self.floor.iter().map(|label| (FLOOR / 3.0, label.as_str()));
        let ticks =
            self.ticks.iter().map(|(at, label)| (self.share_of_position(*at), label.as_str()));
        floor.chain(ticks).collect()
    }

    /// The share of the axis that lies below the scale proper.
    pub fn floor(&self) -> Option<f64> {
        self.floor.as_ref().map(|_| FLOOR * 0.75)
    }
}

fn log_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let exponents = low.floor() as i32..=high.floor() as i32;
    let ticks: Vec<_> = if high - low >= 2.2 {
        let stride = ((high - low) / 8.0).ceil() as i32;
        exponents.filter(|e| e % stride == 0).map(|e| (f64::from(e), power_of_ten(e))).collect()
    } else {
        let multiples: &[f64] =
            if high - low > 1.0 { &[1.0, 2.0, 5.0] } else { &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0] };
        let values =
            exponents.flat_map(|e| multiples.iter().map(move |m| m * libm::exp10(f64::from(e))));
        values.map(|value| (libm::log10(value), number(value, 2))).collect()
    };
    ticks.into_iter().filter(|(at, _)| (low..=high).contains(at)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &Scale) -> Vec<&str> {
        scale.ticks().into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn a_zero_lies_on_a_labelled_floor_below_every_other_value() {
        let scale = Axis::log("").fit(&[1.0, 1e-3, 0.0], &[]);
        assert_eq!(labels(&scale), ["0", "10⁻³", "10⁻²", "10⁻¹", "10⁰"]);
        assert!(scale.share(0.0) < scale.floor().unwrap());
        assert!(scale.share(1e-3) > scale.floor().unwrap());
    }

    #[test]
    fn a_floor_that_holds_more_than_zeros_says_so() {
        assert_eq!(labels(&Axis::log_within("", 4).fit(&[1.0, 1e-15], &[]))[0], "<10⁻⁴");
    }

    #[test]
    fn every_range_of_positive_values_gets_distinct_labels() {
        let cases = [[3.0, 3.0], [3.1, 3.2], [1e-200, 2e-200], [1.0, 1e300], [1e9, 1e9 + 500.0]];
        for values in cases {
            for axis in [Axis::log(""), Axis::linear("")] {
                let scale = axis.fit(&values, &[]);
                let labels = labels(&scale);
                assert!(labels.len() >= 2 && labels.windows(2).all(|w| w[0] != w[1]), "{labels:?}");
                assert!(values.iter().all(|&value| (0.0..=1.0).contains(&scale.share(value))));
            }
        }
    }
}
