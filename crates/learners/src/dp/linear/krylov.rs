//! BiCGSTAB (van der Vorst, 1992), with the slowest mode deflated.
//!
//! Sweeps crawl if the chain has eigenvalues near 1, and a Krylov method removes a few such at
//! little cost. The nearest belongs to the error that all states share. Since that direction z is
//! known, the unknown is written as y + c z, where c is the part of y that lies along A z. That
//! adds 1 to the eigenvalue of A along z, and moves no other.

use mdp_core::bellman::{self, dot};

use super::chain::Chain;
use crate::dp::options::Progress;
use crate::dp::proof::{NOISE, largest};

/// It gives up after this many restarts that fail to halve the residual.
const MAX_SETBACKS: usize = 3;

/// The equations V = r + P V, as A x = b for the correction x to a guess of V.
pub trait System {
    /// The share of the first residual to aim below, even if that is small enough already.
    const LEAST_FALL: f64 = 1.0;

    /// Writes r + P `values` − `values`.
    fn residuals(&self, values: &[f64], output: &mut [f64]);
    /// Writes A `input`.
    fn product(&self, input: &[f64], output: &mut [f64], spare: &mut [f64]);
    /// By state: 1 − Σ P, which is (I − P) z.
    fn exit_chances(&self) -> Vec<f64>;
    /// Turns residuals into b, if A is preconditioned.
    fn precondition(&self, _residuals: &mut [f64]) {}
    /// Turns x into a change of V, if A is preconditioned.
    fn recover(&self, _correction: &mut [f64]) {}
}

/// Improves `values`, and counts down the `products` that it may use. Returns whether each
/// equation is within `residual`, or as near as rounding lets it be.
pub fn solve<S: System>(
    system: &S,
    values: &mut [f64],
    residual: f64,
    products: &mut usize,
    progress: &Progress,
) -> bool {
    if !largest(values).is_finite() {
        values.fill(0.0);
    }
    let mut image = system.exit_chances();
    system.precondition(&mut image);
    let (mut trial, mut gaps) = (values.to_vec(), vec![0.0; values.len()]);
    system.residuals(&trial, &mut gaps);
    let (aim, mut least, mut setbacks) =
        (residual.min(S::LEAST_FALL * largest(&gaps)), f64::INFINITY, 0);
    loop {
        let (size, noise) = (largest(&gaps), NOISE * largest(&trial));
        setbacks += usize::from(size > 0.5 * least);
        if size < least {
            least = size;
            values.copy_from_slice(&trial);
        }
        if least <= aim.max(NOISE * largest(values)) {
            return true;
        }
        if *products == 0 || setbacks == MAX_SETBACKS || !size.is_finite() {
            return least <= residual.max(4.0 * NOISE * largest(values));
        }
        // In units of `size`, no inner product overflows or underflows.
        gaps.iter_mut().for_each(|gap| *gap /= size);
        system.precondition(&mut gaps);
        let goal = 0.5 * aim.max(noise) / size;
        let (mut rest, shared) = bicgstab(system, &image, &mut gaps, goal, products, progress);
        system.recover(&mut rest);
        trial.iter_mut().zip(rest).for_each(|(value, rest)| *value += size * (rest + shared));
        system.residuals(&trial, &mut gaps);
    }
}

/// Solves A x = `r` from x = 0, where `image` is A z. Returns y and c.
fn bicgstab(
    system: &impl System,
    image: &[f64],
    r: &mut [f64],
    goal: f64,
    products: &mut usize,
    progress: &Progress,
) -> (Vec<f64>, f64) {
    let [mut y, mut v, mut t, mut spare] = [(); 4].map(|()| vec![0.0; r.len()]);
    let norm = dot(image, image);
    let slow_part = |y: &[f64]| if norm.is_normal() { dot(image, y) / norm } else { 0.0 };
    let mut apply = |input: &[f64], output: &mut [f64]| {
        if *products == 0 || progress.is_cancelled() {
            *products = 0;
            return false;
        }
        *products -= 1;
        system.product(input, output, &mut spare);
        add(output, slow_part(input), image);
        true
    };
    let goal = goal.max(f64::EPSILON * largest(r));

    let (shadow, mut direction) = (r.to_vec(), r.to_vec());
    let (mut rho, mut converged) = (dot(&shadow, r), false);
    while !converged && apply(&direction, &mut v) {
        let alpha = rho / dot(&shadow, &v);
        if !alpha.is_finite() {
            break;
        }
        add(&mut y, alpha, &direction);
        add(r, -alpha, &v);
        converged = largest(r) <= goal;
        if converged || !apply(r, &mut t) {
            break;
        }
        let omega = dot(&t, r) / dot(&t, &t).max(f64::MIN_POSITIVE);
        add(&mut y, omega, r);
        add(r, -omega, &t);
        converged = largest(r) <= goal;
        let previous = std::mem::replace(&mut rho, dot(&shadow, r));
        let beta = (rho / previous) * (alpha / omega);
        if !beta.is_normal() {
            break;
        }
        for ((direction, r), v) in direction.iter_mut().zip(&*r).zip(&v) {
            *direction = r + beta * (*direction - omega * v);
        }
    }
    let shared = slow_part(&y);
    (y, shared)
}

/// `sum` += `factor` `term`
pub fn add(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}

/// Symmetric Gauss-Seidel as a preconditioner, at the cost of one pass (Eisenstat, 1981).
///
/// With self-loops solved, P = L + U, where L leads to earlier states and U to later ones. Then
///
/// ```text
/// (I − L)⁻¹ (I − P) (I − U)⁻¹ x  =  t + (I − L)⁻¹ (x − t),   where t = (I − U)⁻¹ x
/// ```
///
/// Each inverse is one sweep in place, which carries a value across the whole chain in its direction.
///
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
