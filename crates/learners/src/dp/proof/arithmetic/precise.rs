//! Numbers in twice the usual precision (Dekker 1971), and in about eight times.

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

const PARTS: usize = 8;

/// A number of about 128 digits, as the exact sum of floats that do not overlap (Shewchuk 1997).
/// Each part is the rounding error of the one before.
///
/// Where an episode can last 10⁴⁰ steps, neighbouring states differ in their 40th digit, and that
/// difference decides which way to go.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Expansion([f64; PARTS]);

impl Expansion {
    /// Far more than the relative error of an addition.
    pub const RESOLUTION: f64 = 1e-115;

    pub fn rounded(&self) -> f64 {
        self.0[0]
    }

    pub fn plus(mut self, terms: impl IntoIterator<Item = f64>) -> Self {
        for mut carry in terms.into_iter().filter(|&term| term != 0.0) {
            for part in &mut self.0 {
                Double { high: *part, low: carry } = Double::sum(*part, carry);
            }
        }
        // In normal form, numbers that are nearly equal share their leading parts.
        for _ in 0..2 * PARTS {
            let before = self.0;
            for k in (1..PARTS).rev() {
                Double { high: self.0[k - 1], low: self.0[k] } =
                    Double::sum(self.0[k - 1], self.0[k]);
            }
            if self.0 == before {
                break;
            }
        }
        self
    }

    pub fn parts(&self) -> [f64; PARTS] {
        self.0
    }

    /// `self` − `other`, rounded.
    pub fn minus(&self, other: &Self) -> f64 {
        self.0.iter().zip(&other.0).map(|(a, b)| a - b).sum()
    }

    /// `self` − `other`, and a size of which its error is at most 100 ε².
    #[inline]
    pub fn minus_precisely(&self, other: &Self) -> (Double, f64) {
        let parts = self.0.iter().zip(&other.0).map(|(&a, &b)| Double::sum(a, -b));
        parts.fold((Double::of(0.0), 0.0), |(sum, size), part| {
            (sum.plus(part), size + part.high.abs())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_survives_beside_far_larger_terms() {
        let a = Expansion::default().plus([1e-90, 0.1, 1e20, 1e-40]);
        let b = Expansion::default().plus([1e20, 1e-40, 7.0, 0.1]).plus([-7.0]);
        assert_eq!((a.rounded(), a.minus(&b)), (1e20, 1e-90));
        assert_eq!(b.minus_precisely(&a).0.rounded(), -1e-90);
    }
}
