//! Symmetric Gauss-Seidel as a preconditioner, at the cost of one pass (Eisenstat, 1981).
//!
//! With self-loops solved, P = L + U, where L leads to earlier states and U to later ones. Then
//!
//! ```text
//! (I − L)⁻¹ (I − P) (I − U)⁻¹ x  =  t + (I − L)⁻¹ (x − t),   where t = (I − U)⁻¹ x
//! ```
//!
//! Each inverse is one sweep in place, which carries a value across the whole chain in its direction.

use mdp_core::bellman;

use super::chain::Chain;
use super::krylov::{System, add};

/// L and U are flat lists, so that a sweep has no end of a row to mispredict.
pub struct Splitting<'a> {
    chain: &'a Chain,
    lower: Vec<TwoTerms>,
    upper: Vec<TwoTerms>,
}

/// Two terms of one state's equation. The second has weight 0 if only one was left.
struct TwoTerms {
    state: u32,
    next: [u32; 2],
    weight: [f64; 2],
}

impl<'a> Splitting<'a> {
    /// `chain` must have no self-loops.
    pub fn new(chain: &'a Chain) -> Self {
        let [mut lower, mut upper] = [(); 2].map(|()| Vec::with_capacity(chain.size() / 2));
        for (own, state) in chain.equations().zip(0..) {
            for (&next, &weight) in own.next.iter().zip(own.weight) {
                let side: &mut Vec<TwoTerms> = if next < state { &mut lower } else { &mut upper };
                match side.last_mut().filter(|last| last.state == state && last.weight[1] == 0.0) {
                    Some(last) => (last.next[1], last.weight[1]) = (next, weight),
                    None => side.push(TwoTerms { state, next: [next; 2], weight: [weight, 0.0] }),
                }
            }
        }
        Self { chain, lower, upper }
    }
}

/// Adds each term to its state's entry of `x`, in place.
fn sweep<'a>(terms: impl Iterator<Item = &'a TwoTerms>, x: &mut [f64]) {
    for TwoTerms { state, next, weight } in terms {
        x[*state as usize] += weight[0] * x[next[0] as usize] + weight[1] * x[next[1] as usize];
    }
}

impl System for Splitting<'_> {
    /// Getting this far costs several products, which a round of policy iteration should not waste.
    const LEAST_FALL: f64 = 0.5;

    fn residuals(&self, values: &[f64], output: &mut [f64]) {
        for ((output, own), value) in output.iter_mut().zip(self.chain.equations()).zip(values) {
            *output = own.reward - value + bellman::expected(own.next, own.weight, values);
        }
    }

    fn product(&self, input: &[f64], output: &mut [f64], t: &mut [f64]) {
        t.copy_from_slice(input);
        self.recover(t);
        output.iter_mut().zip(input).zip(&*t).for_each(|((output, x), t)| *output = x - t);
        self.precondition(output);
        add(output, 1.0, t);
    }

    fn exit_chances(&self) -> Vec<f64> {
        self.chain.equations().map(|own| own.exit_chance).collect()
    }

    /// x ← (I − L)⁻¹ x
    fn precondition(&self, x: &mut [f64]) {
        sweep(self.lower.iter(), x);
    }

    /// x ← (I − U)⁻¹ x
    fn recover(&self, x: &mut [f64]) {
        sweep(self.upper.iter().rev(), x);
    }
}
