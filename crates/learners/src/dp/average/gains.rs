//! An answer to the average reward.

pub struct Gains {
    /// By state. The best gain and the policy's own are both within `bound` of it.
    pub gains: Vec<f64>,
    /// The relative values.
    pub values: Vec<f64>,
    pub actions: Vec<u32>,
    pub bound: f64,
}

/// The least and the greatest of some numbers, or NaN if any is.
#[derive(Clone, Copy)]
pub struct Extremes {
    pub low: f64,
    pub high: f64,
}

impl Extremes {
    pub const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    #[inline]
    pub fn of(number: f64) -> Self {
        Self { low: number, high: number }
    }

    #[inline]
    pub fn of_all(numbers: impl Iterator<Item = f64>) -> Self {
        numbers.map(Self::of).fold(Self::EMPTY, Self::and)
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self {
            low: if other.low < self.low || other.low.is_nan() { other.low } else { self.low },
            high: if other.high > self.high { other.high } else { self.high },
        }
    }

    pub fn middle(self) -> f64 {
        0.5 * self.low + 0.5 * self.high
    }

    /// No number in the span is farther than this from its middle. It is never NaN.
    pub fn radius(self) -> f64 {
        let (below, above) = (self.middle() - self.low, self.high - self.middle());
        if (below + above).is_finite() { below.max(above).next_up() } else { f64::INFINITY }
    }
}
