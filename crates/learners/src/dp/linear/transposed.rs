//! The transposed equations of a chain, which say where it spends its time.
//!
//! ```text
//! expected visits          x = start + γ Pᵀ x
//! stationary distribution  x = Pᵀ x,   summing to 1 in each recurrent class
//! ```
//!
//! A small chain is eliminated. A large one first gets a trial of the Krylov method.

use mdp_core::graph::RecurrentClasses;

use super::chain::Chain;
use super::factors::Factors;
use super::krylov::{self, System};
use crate::dp::error::{Result, SolveError};
use crate::dp::options::Progress;
use crate::dp::proof::largest;

/// With no more states than this, elimination is always cheap.
const FEW_STATES: usize = 200;
/// The products of the Krylov method before elimination is tried, and after it is found too large.
const PRODUCTS: [usize; 2] = [200, 40_000];

/// The expected visits to each state of a chain that finishes.
pub fn expected_visits(chain: &Chain, start: &[f64]) -> Result<Vec<f64>> {
    let system = Transposed { chain, inflow: start, classes: None };
    // All that starts must exit in the end. A small residual does not show that, if episodes are long.
    let is_conserved = |visits: &[f64]| {
        let exited = visits.iter().zip(chain.equations()).map(|(x, own)| x * own.exit_chance);
        (exited.sum::<f64>() - start.iter().sum::<f64>()).abs() <= 1e-10
    };
    system.solve(is_conserved, || {
        Some(Factors::of(start.len(), |s| chain.equation(s))?.visits(start))
    })
}

/// Each state's long-run share of the time in its class.
pub fn stationary_distribution(chain: &Chain, classes: &RecurrentClasses) -> Result<Vec<f64>> {
    let states = chain.states();
    let uniform = normalized(classes, &vec![1.0; states]);
    let system = Transposed { chain, inflow: &uniform, classes: Some(classes) };
    // The shares are as the visits between two returns to one state. From a rare state those
    // overflow, so the likeliest over a long but limited time is taken.
    let by_returns = || {
        let recurring = Chain::cut(chain.equations(), |state, _| classes.contains(state));
        let fading = |state| recurring.equation(state).with_extra_exit_chance(1e-17);
        let (rough, mut start) = (Factors::of(states, fading)?.visits(&uniform), vec![0.0; states]);
        classes.heaviest(&rough).into_iter().for_each(|state| start[state] = 1.0);
        let returning = Chain::cut(recurring.equations(), |_, next| start[next] == 0.0);
        let factors = Factors::of(states, |state| returning.equation(state))?;
        Some(normalized(classes, &factors.visits(&start)))
    };
    Ok(normalized(classes, &system.solve(|_| true, by_returns)?))
}

/// `terms`, scaled to sum to 1 in each class, and 0 elsewhere.
fn normalized(classes: &RecurrentClasses, terms: &[f64]) -> Vec<f64> {
    let sums = classes.sums(terms);
    (0..terms.len())
        .map(|state| classes.class(state).map_or(0.0, |class| terms[state] / sums[class]))
        .collect()
}

/// (I − Pᵀ) x = inflow. With `classes`, each state's inflow times the sum of x over its class is
/// added on the left, which makes the stationary distribution the one solution.
struct Transposed<'a> {
    chain: &'a Chain,
    inflow: &'a [f64],
    classes: Option<&'a RecurrentClasses>,
}

impl Transposed<'_> {
    fn solve(
        &self,
        is_sound: impl Fn(&[f64]) -> bool,
        eliminate: impl FnOnce() -> Option<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let (mut x, progress) = (self.inflow.to_vec(), Progress::default());
        let residual = 1e-15 / x.len() as f64;
        let iterate = |x: &mut Vec<f64>, mut products| {
            let converged = krylov::solve(self, x, residual, &mut products, &progress);
            x.iter_mut().for_each(|x| *x = x.max(0.0));
            converged && is_sound(x)
        };
        if x.len() > FEW_STATES && iterate(&mut x, PRODUCTS[0]) {
            return Ok(x);
        }
        match eliminate() {
            Some(x) if largest(&x).is_finite() => Ok(x),
            Some(_) => Err(SolveError::Overflow),
            None if iterate(&mut x, PRODUCTS[1]) => Ok(x),
            None => Err(SolveError::NoOccupancy),
        }
    }
}

impl System for Transposed<'_> {
    fn residuals(&self, values: &[f64], output: &mut [f64]) {
        self.product(values, output, &mut []);
        output.iter_mut().zip(self.inflow).for_each(|(output, inflow)| *output = inflow - *output);
    }

    fn product(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        output.copy_from_slice(input);
        self.chain.equations().zip(input).for_each(|(own, mass)| own.send(-mass, output));
        if let Some(classes) = self.classes {
            let sums = classes.sums(input);
            for (state, (output, inflow)) in output.iter_mut().zip(self.inflow).enumerate() {
                *output += classes.class(state).map_or(0.0, |class| inflow * sums[class]);
            }
        }
    }

    /// The slow direction is not known here, so none is deflated.
    fn exit_chances(&self) -> Vec<f64> {
        vec![0.0; self.inflow.len()]
    }
}
