//! Searches in 128 digits, for the questions of a total reward that rounding would otherwise decide.

mod iteration;

use mdp_core::graph::{Components, EndComponents, Graph, NONE, RecurrentClasses};

use crate::dp::error::{Result, SolveError};
use crate::dp::linear::equations_of;
use crate::dp::options::Progress;
use crate::dp::proof::{
    Bracket, Evidence, Expansion, InexactMdp, Merged, MixedLoops, Quotient, largest, stays_unpaid,
};
use iteration::LONGEST;

pub use iteration::PreciseIteration;

/// The search is given up after this many rounds.
const MAX_ROUNDS: usize = 2000;
/// The step reward is cut this far below what the present policy needs, so that it is seldom cut.
const HEADROOM: f64 = 1e-6;

/// Values U with T\* U ≤ U, which are above V\* and within about `goal` of it. They are the optimal
/// values when each step also pays a little.
///
/// That reward must be so small that it adds up to little over the longest episode. Where a policy
/// can be trapped for longer than any precision allows, the trap is merged into one state. That
/// only helps the agent, so it still gives an upper bound, and it helps by next to nothing.
pub fn supersolution(
    model: &InexactMdp,
    actions: &[u32],
    goal: f64,
    progress: &Progress,
) -> Option<Vec<Expansion>> {
    let (mut step_reward, mut rounds) = (goal * HEADROOM, 0..MAX_ROUNDS);
    let (mut relaxed, mut actions) = (None::<InexactMdp>, actions.to_vec());
    // By state: the one of `relaxed` that it has been merged into.
    let mut node: Vec<usize> = (0..actions.len()).collect();
    loop {
        let present = relaxed.as_ref().unwrap_or(model);
        let mut iteration = PreciseIteration::new(present, actions);
        // Policy iteration goes on to the best policy, or to one that is trapped.
        let visits = loop {
            rounds.next().filter(|_| !progress.is_cancelled())?;
            let factors = iteration.factors()?;
            let steps = largest(&factors.solve(|_| 1.0));
            if steps > LONGEST {
                break factors.visits(&vec![1.0; present.mdp.states()]);
            } else if step_reward * steps > goal {
                step_reward = HEADROOM * goal / steps;
            }
            let margin = |_: &[Expansion], _, _, error| step_reward + 2.0 * error;
            iteration.evaluate(Some(factors), margin).ok()?;
            progress.record(present.mdp.states(), step_reward * steps);
            if !iteration.improve(|_, _| true, margin) {
                return Some(node.iter().map(|&node| iteration.values[node]).collect());
            }
        };
        let traps = traps_among(&iteration, |state| visits[state] > 1e-20 * LONGEST);
        let quotient = Quotient::new(present, &traps, |_| true, |_, _| Some(0.0), |_| None).ok()?;
        if quotient.model.mdp.shape() == present.mdp.shape() {
            return None;
        }
        actions = quotient.actions_that(|merged| match *merged {
            Merged::Leave { state, action } => iteration.actions[state as usize] == action,
            Merged::Stay { .. } => false,
        });
        node.iter_mut().for_each(|node| *node = quotient.node_of(*node));
        relaxed = Some(quotient.model);
    }
}

/// The sets of `trapped` states among which the policy goes round, with the unpaid pairs that stay in each.
fn traps_among(iteration: &PreciseIteration, trapped: impl Fn(usize) -> bool) -> EndComponents {
    let (model, mdp) = (iteration.model, &*iteration.model.mdp);
    let equation = equations_of(mdp, &iteration.actions);
    let is_trapped = |&state: &u32| trapped(state as usize);
    let successors = |state| equation(state).next.iter().copied().filter(is_trapped);
    let mut leader = vec![NONE; mdp.states()];
    let roots = (0..mdp.states() as u32).filter(is_trapped);
    for members in Components::find(mdp.states(), roots, successors).iter() {
        let first = members.iter().copied().fold(NONE, u32::min);
        members.iter().for_each(|&state| leader[state as usize] = first);
    }
    let pairs = (0..mdp.states())
        .flat_map(|state| mdp.shape().pairs_of(state).map(move |pair| (state, pair)));
    let stays = |(state, pair): (usize, usize)| {
        trapped(state) && stays_unpaid(model, pair, |next| leader[next] == leader[state])
    };
    EndComponents { inside: pairs.map(stays).collect(), leader }
}

/// The step costs to try, as shares of the goal.
const STEP_COSTS: [f64; 4] = [1e-15, 1e-30, 1e-50, 1e-80];
/// The search at one cost is given up after this many rounds.
const MAX_ROUNDS_PER_COST: usize = 500;

/// Raises the lower side of `bracket`, until it is within five times `goal` of the upper one.
///
/// That side is an L with T^π L ≥ L: the values of a policy when each step also costs a little. The
/// cost keeps episodes short. It is cut only while the values fall short of the upper bound.
pub fn raise_lower_bound(
    bracket: &mut Bracket,
    model: &InexactMdp,
    goal: f64,
    progress: &Progress,
) {
    let mut iteration = PreciseIteration::new(model, bracket.actions().to_vec());
    let mut has_bound = false;
    for step_cost in STEP_COSTS.map(|share| share * goal) {
        let margin = |_: &[Expansion], _, _, error| -step_cost - 2.0 * error;
        for _ in (0..MAX_ROUNDS_PER_COST).take_while(|_| !progress.is_cancelled()) {
            let Some(factors) = iteration.factors() else { return };
            let steps = factors.solve(|_| 1.0);
            if largest(&steps) > LONGEST {
                // Only the first policy can take so long, since it was not chosen with a cost.
                let is_quick = |state: usize| steps[state] <= LONGEST;
                if has_bound || !head_for_exits(model, is_quick, &mut iteration.actions) {
                    return;
                }
                continue;
            }
            has_bound = iteration.evaluate(Some(factors), margin).is_ok()
                && bracket.offer_lower(model, &iteration.values, &iteration.actions);
            let (width, size) = bracket.width_and_size();
            progress.record(steps.len(), width);
            if !has_bound || width <= 5.0 * goal.max(f64::EPSILON * size) {
                return;
            } else if !iteration.improve(|_, _| true, margin) {
                break;
            }
        }
    }
}

/// Makes the states that are not quick head for one that is, or for an exit. Returns whether any changed.
fn head_for_exits(
    model: &InexactMdp,
    is_quick: impl Fn(usize) -> bool,
    actions: &mut [u32],
) -> bool {
    let (mdp, before) = (&*model.mdp, actions.to_vec());
    let exit = |state| mdp.shape().pairs_of(state).position(|pair| mdp.can_terminate(pair));
    for state in (0..mdp.states()).filter(|&state| !is_quick(state)) {
        actions[state] = exit(state).map_or(actions[state], |action| action as u32);
    }
    Graph::new(mdp).steer(|state| is_quick(state) || exit(state).is_some(), |_| true, actions);
    *actions != before
}

/// Evidence on the loops whose steps both pay and cost, in the states whose gain is still in question.
///
/// The agent may stop anywhere for 0, each step is charged its margin, and `iteration` goes on from
/// where it last stopped. If it ever prefers not to stop at all, it has found a loop that earns.
pub fn find_evidence(
    iteration: &mut PreciseIteration,
    loops: &MixedLoops,
    progress: &Progress,
) -> Result<Evidence> {
    for state in (0..loops.open.len()).filter(|&state| !loops.open[state]) {
        (iteration.actions[state], iteration.values[state]) = (NONE, Expansion::default());
    }
    let margin =
        |values: &[Expansion], state, pair, error| loops.margin(values, state, pair, error);
    let charge = |values: &[Expansion], state, pair, error| -margin(values, state, pair, error);
    while RecurrentClasses::of_policy(&iteration.model.mdp, &iteration.actions).count == 0 {
        iteration.evaluate(None, charge)?;
        progress.record(loops.open.len(), 0.0);
        if progress.is_cancelled() {
            return Err(SolveError::Cancelled);
        } else if !iteration.improve(|state, pair| loops.holds(state, pair), charge) {
            let mut paid = iteration.clone();
            paid.evaluate(None, |values, state, pair, error| {
                2.0 * margin(values, state, pair, error)
            })?;
            let (charged, paid) = (iteration.values.clone(), paid.values);
            return Ok(Evidence::NoneEarns { charged, paid });
        }
    }
    let PreciseIteration { actions, values: potential, .. } = iteration.clone();
    Ok(Evidence::Earning { actions, potential })
}
