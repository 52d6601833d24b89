//! Policy evaluation: solving the linear system V = r + γ P V. No answer here is trusted without a proof.
//!
//! | The equations are | And solved by |
//! |---|---|
//! | a function that gives each state's [`Equation`] | [`solve`], or [`Factors`] if there are many rewards to solve for |
//! | [`PolicyRows`], for many threads | [`Sweeps`] |
//! | a [`DenseChain`] | itself |
//!
//! Nothing here uses fused operations, and the order of a sum never depends on the number of threads.
//! So the bits are the same on every machine.

mod chain;
mod dense;
mod factors;
mod krylov;
mod sweeps;
#[cfg(test)]
mod tests;
mod transposed;

use mdp_core::Mdp;
use mdp_core::graph::{Components, NONE, make_finish};

use super::options::Progress;
use super::proof::Guess;
use factors::EliminationOrder;
use krylov::Splitting;

pub use chain::{Chain, Equation, PolicyChain, equations_of};
pub use dense::DenseChain;
pub use factors::Factors;
pub use sweeps::{PolicyRows, Sweeps, has_long_rows};
pub use transposed::{expected_visits, stationary_distribution};

/// A product of the Krylov method takes as long as one multiplication of elimination for each
/// entry, and this many for each state.
const PRODUCT_COST_BY_STATE: usize = 20;
/// With no more states than this, elimination is as cheap as a few sweeps.
pub const FEW_STATES: usize = 64;
/// Elimination is used at once if it costs no more than this many products, or a quarter as many if a
/// rough answer will do.
const FEW_PRODUCTS: usize = 20;
/// The products to try before paying for a good order of elimination.
const TRIAL_PRODUCTS: usize = 150;
/// The most products, where elimination does not fit in memory.
const MAX_PRODUCTS: usize = 40_000;
/// The most weights that each factor may keep: 4 GB of them.
const MAX_FILL: usize = 500_000_000;

/// How a chain was solved, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Solved {
    /// To rounding error.
    Exactly,
    /// To the residual that was asked for, unless it was cancelled or is too large to eliminate.
    Roughly,
    /// Some state never finishes.
    Endless,
}

/// Solves any chain for `values`, which hold a first guess, until each `equation` is within `residual`.
///
/// The states are split into strongly connected components, and each is solved after those that it
/// leads to. A component is solved by [elimination](factors) where that is cheap, as on chains,
/// queues and small grids. Otherwise a [Krylov method](krylov) gets as much time as elimination
/// would take, which is plenty on well-connected graphs.
///
/// Where states never finish, a loop that pays nothing is worth 0, one that
/// only earns or only costs ±∞, and one that does both NaN.
pub fn solve<'a>(
    equation: impl Fn(usize) -> Equation<'a>,
    values: &mut [f64],
    residual: f64,
    progress: &Progress,
) -> Solved {
    let successors = |state| equation(state).next.iter().copied();
    let (mut place, mut solved) = (vec![NONE; values.len()], Solved::Exactly);
    let mut component = Chain::default();
    for members in Components::find(values.len(), 0..values.len() as u32, successors).iter() {
        if let &[state] = members {
            solved = solved.max(solve_alone(equation(state as usize), state as usize, values));
            continue;
        }
        // The model's own numbering usually keeps neighbours close, which elimination needs.
        let mut members = members.to_vec();
        members.sort_unstable();
        members.iter().zip(0..).for_each(|(&state, index)| place[state as usize] = index);
        component.clear();
        for state in members.iter().map(|&state| state as usize) {
            add_member(&mut component, equation(state), state, &place, values);
        }
        let mut part: Vec<f64> = members.iter().map(|&state| values[state as usize]).collect();
        solved = solved.max(solve_component(&component, &mut part, residual, progress));
        for (&state, value) in members.iter().zip(part) {
            (values[state as usize], place[state as usize]) = (value, NONE);
        }
    }
    solved
}

/// V ← V^π, to within `residual` in each equation.
///
/// At γ = 1 a policy that never finishes has no values to improve on, so it is first made to.
pub fn evaluate(mdp: &Mdp, guess: &mut Guess, residual: f64, progress: &Progress) -> Solved {
    let solved = solve(equations_of(mdp, &guess.actions), &mut guess.values, residual, progress);
    if solved != Solved::Endless {
        return solved;
    }
    make_finish(mdp, &mut guess.actions);
    solve(equations_of(mdp, &guess.actions), &mut guess.values, residual, progress)
}

/// Finds the value of one state from those of the others.
fn solve_alone(equation: Equation, state: usize, values: &mut [f64]) -> Solved {
    let terms = equation.moves(state).map(|(next, weight)| weight * values[next]);
    let (total, leaving) = (equation.reward + terms.sum::<f64>(), equation.leaving(state));
    values[state] = if total == 0.0 { 0.0 } else { total / leaving };
    if leaving == 0.0 { Solved::Endless } else { Solved::Exactly }
}

/// Adds the equation of `state` to its `component`, renumbered by `place`, with its self-loop solved.
/// A step out of the component finishes, and pays the value of the state that it leads to.
fn add_member(
    component: &mut Chain,
    mut own: Equation,
    state: usize,
    place: &[u32],
    values: &[f64],
) {
    let scale = 1.0 / own.leaving(state);
    for (next, weight) in own.moves(state) {
        if place[next] == NONE {
            own.reward += weight * values[next];
            own.exit_chance += weight;
        } else {
            component.push(place[next] as usize, weight * scale);
        }
    }
    component.end_row(own.reward * scale, own.exit_chance * scale);
}

fn solve_component(
    chain: &Chain,
    values: &mut [f64],
    residual: f64,
    progress: &Progress,
) -> Solved {
    // If it never finishes, or leads to an infinity, all its states have the same value.
    let is_closed = chain.equations().all(|own| own.exit_chance == 0.0);
    let is_endless = |reward: &f64| !reward.is_finite() || (is_closed && *reward != 0.0);
    let endless = chain.equations().map(|own| own.reward).filter(is_endless);
    let endless = endless.fold(0.0, |sum, reward| sum + reward * f64::INFINITY);
    if is_closed || endless != 0.0 {
        values.fill(endless);
        return if is_closed { Solved::Endless } else { Solved::Exactly };
    }
    let states = values.len();
    let equation = |state| chain.equation(state);
    let products_for = |cost| cost / (chain.size() + PRODUCT_COST_BY_STATE * states);
    let mut converges = |most: usize| {
        let mut left = most;
        let converged =
            krylov::solve(&Splitting::new(chain), values, residual, &mut left, progress);
        progress.add_work((most - left + 2) * chain.size());
        converged
    };
    let mut order = EliminationOrder::natural(states, equation);
    let products = products_for(order.cost);
    let few = if residual > 0.0 && states > FEW_STATES { FEW_PRODUCTS / 4 } else { FEW_PRODUCTS };
    if products > few && converges(products.min(TRIAL_PRODUCTS)) {
        return Solved::Roughly;
    } else if products > 2 * TRIAL_PRODUCTS {
        order = EliminationOrder::minimum_degree(states, equation);
        let fits = order.fill <= MAX_FILL;
        if converges(if fits { products_for(order.cost) / 2 } else { MAX_PRODUCTS }) || !fits {
            return Solved::Roughly;
        }
    }
    let Some(factors) = Factors::in_order(order, equation, progress) else {
        return Solved::Roughly;
    };
    values.copy_from_slice(&factors.solve(|state| equation(state).reward));
    Solved::Exactly
}
