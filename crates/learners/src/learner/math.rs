//! Exponentials and logarithms without branches, which the compiler can turn into vector
//! instructions. They use only exactly rounded operations, so every machine gets the same bits.

use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{Level, dispatch};

/// Adding this rounds a small number to an integer, and leaves that in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// ln 2 as two parts, of which the first times a small integer is exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_3e-17;

/// eˣ, to about 1e-15 of itself. It is 0 below −708, and stays at e⁷⁰⁹ above 709.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    // x = k ln 2 + r, and eʳ = Σ rⁿ / n!
    let bounded = x.clamp(-708.0, 709.0);
    let rounded = bounded * LOG2_E + ROUNDER;
    let k = rounded - ROUNDER;
    let r = (bounded - k * LN_2_HIGH) - k * LN_2_LOW;
    const TERMS: [f64; 12] = {
        let (mut terms, mut n) = ([1.0; 12], 1);
        while n < 12 {
            terms[n] = terms[n - 1] / (n + 1) as f64;
            n += 1;
        }
        terms
    };
    let two_to_the_k = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    (1.0 + r * polynomial(TERMS, r)) * if x < -708.0 { 0.0 } else { two_to_the_k }
}

/// Fills the empty `results` with [`exp`] of `exponent(x)`, for each x in `numbers`.
#[inline(always)]
pub(crate) fn exp_of_each(numbers: &[f64], exponent: impl Fn(f64) -> f64, results: &mut Vec<f64>) {
    dispatch!(Level::new(), _simd => {
        // Four numbers fill a vector. A shorter last chunk repeats its last number.
        for chunk in numbers.chunks(4) {
            let mut four: [f64; 4] = from_fn(|place| chunk[place.min(chunk.len() - 1)]);
            for x in &mut four {
                *x = exp(exponent(*x));
            }
            results.extend_from_slice(&four);
        }
    });
    results.truncate(numbers.len());
}

/// ln `x`, to about 1e-15 of itself, for a positive normal `x`.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    // x = 2ᵏ m with m near 1, and ln m = 2 Σ s²ⁿ⁺¹ / (2n + 1) for s = (m − 1) / (m + 1).
    let shifted = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let k = f64::from_bits(ROUNDER.to_bits() + (shifted >> 52)) - (ROUNDER + 1023.0);
    let m = f64::from_bits((shifted & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.0) / (m + 1.0);
    let terms = [1., 3., 5., 7., 9., 11., 13., 15., 17., 19., 21., 23.].map(|odd| 2.0 / odd);
    k * LN_2 + s * polynomial(terms, s * s)
}

/// A positive `base` to a power.
#[inline(always)]
pub(crate) fn raise(base: f64, power: f64) -> f64 {
    exp(power * ln(base))
}

/// Σ cₙ xⁿ by Estrin's scheme, whose products do not wait for one another.
fn polynomial(c: [f64; 12], x: f64) -> f64 {
    let (square, fourth) = (x * x, (x * x) * (x * x));
    let low = (c[0] + c[1] * x) + square * (c[2] + c[3] * x);
    let middle = (c[4] + c[5] * x) + square * (c[6] + c[7] * x);
    let high = (c[8] + c[9] * x) + square * (c[10] + c[11] * x);
    low + fourth * (middle + fourth * high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_standard_library() {
        for x in (-70_000..70_000).map(|step| f64::from(step) * 0.010_1) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-15, "exp {x}");
            assert!((ln(x.exp()) - x.exp().ln()).abs() <= 1e-15 * x.abs(), "ln {}", x.exp());
        }
        assert_eq!([exp(0.0), ln(1.0), exp(-800.0), exp(f64::NEG_INFINITY)], [1.0, 0.0, 0.0, 0.0]);
        assert!(exp(f64::NAN).is_nan());
    }
}
