//! U with T\* U ≤ U: the optimal values when each step also pays a little.
//!
//! That reward must be so small that it adds up to little over the longest episode. Where a policy
//! can be trapped for longer than any precision allows, the trap is merged into one state. That
//! only helps the agent, so it still gives an upper bound, and it helps by next to nothing.

use mdp_core::graph::{Components, EndComponents, NONE};

use super::iteration::{LONGEST, PreciseIteration};
use crate::dp::linear::equations_of;
use crate::dp::options::Progress;
use crate::dp::proof::{Expansion, InexactMdp, Merged, Quotient, largest, stays_unpaid};

/// The search is given up after this many rounds.
const MAX_ROUNDS: usize = 2000;
/// The step reward is cut this far below what the present policy needs, so that it is seldom cut.
const HEADROOM: f64 = 1e-6;

/// Values above V\*, and within about `goal` of it.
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
