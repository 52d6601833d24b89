//! Where a policy spends its time: the transposed equations of its chain.
//!
//! ```text
//! expected visits          x = start + γ Pᵀ x
//! stationary distribution  x = Pᵀ x,   summing to 1 in each recurrent class
//! ```
//!
//! A small chain is eliminated. A large one first gets a trial of the Krylov method.

use mdp_core::Mdp;
use mdp_core::graph::{Components, NONE, distances};

use super::error::SolveError;
use super::linear::krylov::{self, System};
use super::linear::{Chain, Equation, Factors};
use super::numbers::largest;

/// With no more states than this, elimination is always cheap.
const FEW_STATES: usize = 200;
/// The products of the Krylov method before elimination is tried, and after it is found too large.
const PRODUCTS: [usize; 2] = [200, 40_000];

/// The occupancy of each state from the start, when `chance(step, state, action)` is the policy.
/// Only with a finite horizon may that depend on the step.
pub fn occupancy(
    mdp: &Mdp,
    chance: impl Fn(usize, usize, usize) -> f64,
) -> Result<Vec<f64>, SolveError> {
    let acting = |(state, &p): (usize, &f64)| if mdp.is_terminal(state) { 0.0 } else { p };
    let start: Vec<f64> = mdp.start().iter().enumerate().map(acting).collect();
    if let Some(horizon) = mdp.criterion().horizon() {
        let (mut now, mut total) = (start, vec![0.0; mdp.states()]);
        for step in 0..horizon {
            total.iter_mut().zip(&now).for_each(|(total, now)| *total += now);
            let chain =
                chain_of(
                    mdp,
                    |state, action| {
                        if now[state] > 0.0 { chance(step, state, action) } else { 0.0 }
                    },
                );
            let before = std::mem::replace(&mut now, vec![0.0; mdp.states()]);
            add_flow(&chain, &before, 1.0, &mut now);
        }
        return Ok(total);
    }
    let chain = chain_of(mdp, |state, action| chance(0, state, action));
    let classes = RecurrentClasses::of(&chain);
    // Counting each arrival in a recurrent class once gives the chance of settling in it.
    let mut found =
        visits(&edited(&chain, |state| classes.class(state).is_none(), |_| true), &start)?;
    if mdp.criterion().has_gain() {
        let (arrivals, shares) = (classes.sums(|state| found[state]), classes.stationary(&chain)?);
        let share =
            |state| classes.class(state).map_or(0.0, |class| arrivals[class] * shares[state]);
        return Ok((0..mdp.states()).map(share).collect());
    }
    let starts = (0..mdp.states()).filter(|&state| start[state] > 0.0);
    let steps = distances(mdp.states(), starts, |state| {
        chain.row(state).0.iter().map(|&next| next as usize)
    });
    for (state, visits) in found.iter_mut().enumerate() {
        if steps[state] == NONE {
            *visits = 0.0;
        } else if classes.class(state).is_some() {
            *visits = f64::INFINITY;
        }
    }
    Ok(found)
}

/// The transitions of a policy, without rewards.
fn chain_of(mdp: &Mdp, chance: impl Fn(usize, usize) -> f64) -> Chain {
    let (mut chain, mut slots) = (Chain::new(), vec![0; mdp.states()]);
    for state in 0..mdp.states() {
        let mut exit_chance = f64::from(mdp.is_terminal(state));
        for action in 0..mdp.shape().actions(state) {
            let chance = chance(state, action);
            if chance > 0.0 {
                let equation = Equation::of(mdp, state, action as u32);
                for (&next, p) in equation.next.iter().zip(equation.weight) {
                    chain.merge(next, chance * equation.discount * p, &mut slots);
                }
                exit_chance += chance * equation.exit_chance;
            }
        }
        chain.end_row(0.0, exit_chance);
    }
    chain
}

/// `chain`, in which only the states that `go_on` have a row, and only steps to `allowed` ones are
/// kept. Everything else exits.
fn edited(chain: &Chain, go_on: impl Fn(usize) -> bool, allowed: impl Fn(usize) -> bool) -> Chain {
    let mut edited = Chain::with_capacity(chain.states(), chain.size());
    for state in 0..chain.states() {
        let Equation { next, weight, mut exit_chance, .. } = chain.equation(state);
        for (&next, &weight) in next.iter().zip(weight) {
            if go_on(state) && allowed(next as usize) {
                edited.push(next, weight);
            } else {
                exit_chance += weight;
            }
        }
        edited.end_row(0.0, exit_chance);
    }
    edited
}

impl Chain {
    /// The same chain without rewards, which stops on any step into a state that `is_stop`.
    pub fn stopped_at(&self, is_stop: impl Fn(usize) -> bool) -> Self {
        edited(self, |_| true, |next| !is_stop(next))
    }
}

/// `output` += `factor` Pᵀ `input`
fn add_flow(chain: &Chain, input: &[f64], factor: f64, output: &mut [f64]) {
    for (state, &mass) in input.iter().enumerate().filter(|(_, mass)| **mass != 0.0) {
        let (next, weight) = chain.row(state);
        next.iter()
            .zip(weight)
            .for_each(|(&next, weight)| output[next as usize] += factor * mass * weight);
    }
}

/// The expected visits to each state of a chain that finishes.
fn visits(chain: &Chain, start: &[f64]) -> Result<Vec<f64>, SolveError> {
    let system = Transposed { chain, inflow: start, classes: None };
    // All that starts must exit in the end. A small residual does not show that, if episodes are long.
    let is_conserved = |visits: &[f64]| {
        let exited: f64 =
            visits.iter().enumerate().map(|(state, x)| x * chain.equation(state).exit_chance).sum();
        (exited - start.iter().sum::<f64>()).abs() <= 1e-10
    };
    system.solve(is_conserved, || Some(Factors::of(chain)?.visits(start)))
}

/// The sets of states that a chain never leaves, in which each can reach each.
pub struct RecurrentClasses {
    /// By state, or `NONE`.
    class: Vec<u32>,
    count: usize,
}

impl RecurrentClasses {
    pub fn of(chain: &Chain) -> Self {
        let recurrent = chain.recurrent_states();
        let roots = (0..chain.states() as u32).filter(|&state| recurrent[state as usize]);
        let components =
            Components::find(chain.states(), roots, |state| chain.row(state).0.iter().copied());
        let mut classes = Self { class: vec![NONE; chain.states()], count: 0 };
        for members in components.iter() {
            members.iter().for_each(|&state| classes.class[state as usize] = classes.count as u32);
            classes.count += 1;
        }
        classes
    }

    #[inline]
    pub fn class(&self, state: usize) -> Option<usize> {
        Some(self.class[state]).filter(|&class| class != NONE).map(|class| class as usize)
    }

    /// By class: the sum of `term(state)`.
    fn sums(&self, term: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        for state in 0..self.class.len() {
            self.class(state).into_iter().for_each(|class| sums[class] += term(state));
        }
        sums
    }

    /// `terms`, scaled to sum to 1 in each class, and 0 elsewhere.
    fn normalized(&self, term: impl Fn(usize) -> f64) -> Vec<f64> {
        let sums = self.sums(&term);
        (0..self.class.len())
            .map(|state| self.class(state).map_or(0.0, |class| term(state) / sums[class]))
            .collect()
    }

    /// By class: its state with the highest `weight`.
    fn heaviest(&self, weight: &[f64]) -> Vec<usize> {
        let mut heaviest = vec![None::<usize>; self.count];
        for state in 0..self.class.len() {
            if let Some(class) = self.class(state)
                && heaviest[class].is_none_or(|best| weight[state] > weight[best])
            {
                heaviest[class] = Some(state);
            }
        }
        heaviest.into_iter().flatten().collect()
    }

    /// By class: the state in which the chain spends the most time, or any if that cannot be found.
    pub fn most_visited(&self, chain: &Chain) -> Vec<usize> {
        self.heaviest(&self.stationary(chain).unwrap_or_else(|_| vec![0.0; chain.states()]))
    }

    /// Each state's long-run share of the time in its class.
    fn stationary(&self, chain: &Chain) -> Result<Vec<f64>, SolveError> {
        let uniform = self.normalized(|_| 1.0);
        let system = Transposed { chain, inflow: &uniform, classes: Some(self) };
        // The shares are as the visits between two returns to one state. From a rare state those
        // overflow, so the likeliest over a long but limited time is taken.
        let by_returns = || {
            let is_recurrent = |state| self.class(state).is_some();
            let fading = edited(chain, is_recurrent, |_| true).with_extra_exit_chance(1e-17);
            let rough = Factors::of(&fading)?.visits(&uniform);
            let mut start = vec![0.0; chain.states()];
            self.heaviest(&rough).into_iter().for_each(|state| start[state] = 1.0);
            let visits = Factors::of(&edited(chain, is_recurrent, |next| start[next] == 0.0))?
                .visits(&start);
            Some(self.normalized(|state| visits[state]))
        };
        let shares = system.solve(|_| true, by_returns)?;
        Ok(self.normalized(|state| shares[state]))
    }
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
    ) -> Result<Vec<f64>, SolveError> {
        let mut x = self.inflow.to_vec();
        let iterate = |x: &mut Vec<f64>, mut products| {
            let converged =
                krylov::solve(self, x, 1e-15 / self.inflow.len() as f64, &mut products, None);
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
        add_flow(self.chain, input, -1.0, output);
        if let Some(classes) = self.classes {
            let sums = classes.sums(|state| input[state]);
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
