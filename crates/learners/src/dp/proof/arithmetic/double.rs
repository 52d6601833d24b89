//! Numbers in twice the usual precision (Dekker 1971).

/// A number, and what rounding has dropped from it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Double {
    pub high: f64,
    pub low: f64,
}

impl Double {
    pub fn of(high: f64) -> Self {
        Self { high, low: 0.0 }
    }

    /// `a` + `b` exactly, by Knuth's two-sum.
    pub fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    pub fn plus(self, other: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, other.high);
        Self { high, low: low + (self.low + other.low) }
    }

    /// The difference, in which `low` is again far smaller than `high`.
    pub fn minus(self, other: Self) -> Self {
        let Self { high, low } = self.plus(Self { high: -other.high, low: -other.low });
        Self::sum(high, low)
    }

    /// `mul_add` rounds once on every CPU, so it recovers the rounding error of a product exactly.
    pub fn times(self, factor: f64) -> Self {
        let high = self.high * factor;
        Self { high, low: self.high.mul_add(factor, -high) + self.low * factor }
    }

    pub fn rounded(self) -> f64 {
        self.high + self.low
    }
}

/// The exact sum of `numbers`, less 1, rounded once.
pub fn excess_over_one(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers.map(Double::of).fold(Double::of(-1.0), Double::plus).rounded()
}
