//! A model with each of some end components merged into one state (de Alfaro 1997, chapter 3).
//!
//! Within an end component, every state can be sure to reach every other. So where those steps do
//! not count, the component is one state, which may take any pair that leaves it, or stay for ever.

use mdp_core::graph::{EndComponents, Lists, NONE};
use mdp_core::{MdpBuilder, Outcome, PairTable};

use super::models::InexactMdp;
use crate::dp::error::Result;

/// What an action of a merged state stands for.
#[derive(Clone, Copy)]
pub enum Merged {
    /// Go to `state`, and take `action` there.
    Leave { state: u32, action: u32 },
    /// Go to `state`, and stay in its end component for ever.
    Stay { state: u32 },
}

/// What staying for ever from `state` is worth, and the error of that.
pub struct Staying {
    pub state: u32,
    pub value: f64,
    pub error: f64,
}

pub struct Quotient {
    pub model: InexactMdp<'static>,
    /// By original state: its merged state, or `NONE` if it was left out.
    node: Vec<u32>,
    choices: PairTable<Merged>,
}

impl Quotient {
    /// Keeps the states that are `kept`, and each of their pairs for which `extra_error(state, pair)`
    /// gives what to add to the error of its reward. `staying` is given the members of each state.
    pub fn new(
        source: &InexactMdp,
        merged: &EndComponents,
        kept: impl Fn(usize) -> bool,
        extra_error: impl Fn(usize, usize) -> Option<f64>,
        staying: impl Fn(&[u32]) -> Option<Staying>,
    ) -> Result<Self> {
        let mdp = &*source.mdp;
        let (node, nodes) = number(merged, kept);
        let members = Lists::group(
            nodes.max(1),
            node.iter().copied().zip(0..).filter(|&(node, _)| node != NONE),
        );
        let renumber =
            |o: Outcome| o.map(|next| if o.terminated { 0 } else { node[next] as usize });
        let mut builder = MdpBuilder::new(1.0);
        let (mut choices, mut reward_errors) = (Vec::new(), Vec::new());
        for members in (0..nodes.max(1)).map(|node| members.of(node)) {
            builder.state();
            let first = choices.len();
            if let Some(Staying { state, value, error }) = staying(members) {
                builder.action(0, [Outcome::ending_in(0, 1.0, value)]);
                choices.push(Merged::Stay { state });
                reward_errors.push(error);
            }
            for &state in members {
                let pairs = mdp.shape().pairs_of(state as usize).zip(0..);
                for (pair, action) in pairs.filter(|&(pair, _)| !merged.inside[pair]) {
                    if let Some(error) = extra_error(state as usize, pair) {
                        builder.action(choices.len() - first, mdp.outcomes(pair).map(renumber));
                        choices.push(Merged::Leave { state, action });
                        reward_errors.push(source.reward_error(pair) + error);
                    }
                }
            }
        }
        let model = InexactMdp {
            reward_errors,
            ..InexactMdp::derived(builder.build()?, source.probability_error)
        };
        Ok(Self { choices: PairTable::from_entries(model.mdp.shape(), choices), model, node })
    }

    /// The merged state of the original `state`, which must have been kept.
    pub fn node_of(&self, state: usize) -> usize {
        self.node[state] as usize
    }

    /// The entry of `values` that belongs to the original `state`, or 0 if it was left out.
    pub fn value_of(&self, state: usize, values: &[f64]) -> f64 {
        values.get(self.node[state] as usize).copied().unwrap_or(0.0)
    }

    /// What each merged state does when it takes its one of `actions`.
    pub fn meanings<'a>(&'a self, actions: &'a [u32]) -> impl Iterator<Item = Merged> + 'a {
        let choice = |(node, &action)| self.choices.row(node).get(action as usize).copied();
        actions.iter().enumerate().filter_map(choice)
    }

    /// For each merged state, its first action that `agrees`, or else its first.
    pub fn actions_that(&self, agrees: impl Fn(&Merged) -> bool) -> Vec<u32> {
        let first = |node| self.choices.row(node).iter().position(&agrees).unwrap_or(0) as u32;
        (0..self.model.mdp.states()).map(first).collect()
    }
}

/// Gives each `kept` state a number, which the states of one component share. Also returns how many.
fn number(merged: &EndComponents, kept: impl Fn(usize) -> bool) -> (Vec<u32>, usize) {
    let (mut node, mut nodes) = (vec![NONE; merged.leader.len()], 0);
    for state in (0..node.len()).filter(|&state| kept(state)) {
        let leader = merged.leader[state] as usize;
        if leader < state {
            node[state] = node[leader];
        } else {
            node[state] = nodes as u32;
            nodes += 1;
        }
    }
    (node, nodes)
}
