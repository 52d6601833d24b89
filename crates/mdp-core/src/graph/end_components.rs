//! End components: the sets of states in which a policy can go round for ever
//! (de Alfaro 1997, chapter 3).

use super::backward::Graph;
use super::components::Components;
use super::search::NONE;

/// The largest sets of states, with pairs that stay among them, in which each can reach each.
#[derive(Clone)]
pub struct EndComponents {
    /// By state: the first state of its end component, or `NONE`.
    pub leader: Vec<u32>,
    /// By pair: whether it belongs to an end component.
    pub inside: Vec<bool>,
}

impl EndComponents {
    /// Finds the end components that are made of `allowed` pairs alone.
    pub fn find(graph: &Graph, allowed: impl Fn(usize) -> bool) -> Self {
        let (mdp, shape) = (graph.mdp, graph.mdp.shape());
        let usable = |pair| !mdp.can_terminate(pair) && allowed(pair);
        let mut inside: Vec<bool> = (0..shape.pairs()).map(usable).collect();
        let mut leader = vec![NONE; shape.states()];
        if !inside.contains(&true) {
            return Self { leader, inside };
        }
        // A pair that may leave its strongly connected component is in no loop. Dropping it can
        // split the component, which is then unsettled and is looked at again.
        let mut unsettled: Vec<u32> = (0..shape.states() as u32).collect();
        while !unsettled.is_empty() {
            let states = unsettled.iter().map(|&state| state as usize);
            let stuck = states.filter(|&state| !graph.can_leave(state, &inside)).collect();
            graph.avoid(stuck, |_| false, &mut inside);
            let components = Components::find(shape.states(), unsettled.drain(..), |state| {
                let pairs = shape.pairs_of(state).filter(|&pair| inside[pair]);
                pairs.flat_map(|pair| mdp.continuing(pair).0).copied()
            });
            for members in components.iter() {
                let first = members.iter().fold(NONE, |first, &state| first.min(state));
                members.iter().for_each(|&state| leader[state as usize] = first);
            }
            for members in components.iter() {
                let is_outside = |&next: &u32| leader[next as usize] != leader[members[0] as usize];
                let mut split = false;
                for pair in members.iter().flat_map(|&state| shape.pairs_of(state as usize)) {
                    if inside[pair] && mdp.continuing(pair).0.iter().any(is_outside) {
                        (inside[pair], split) = (false, true);
                    }
                }
                if split && members.len() > 1 {
                    unsettled.extend(members);
                }
            }
        }
        for (state, leader) in leader.iter_mut().enumerate() {
            if !shape.pairs_of(state).any(|pair| inside[pair]) {
                *leader = NONE;
            }
        }
        Self { leader, inside }
    }

    /// Whether `state` is in an end component.
    pub fn contains(&self, state: usize) -> bool {
        self.leader[state] != NONE
    }

    /// By state: whether it is in an end component that holds a pair which passes the `test`.
    pub fn holding(&self, graph: &Graph, test: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut holds = vec![false; self.leader.len()];
        for pair in (0..self.inside.len()).filter(|&pair| self.inside[pair] && test(pair)) {
            holds[self.leader[graph.state_of(pair)] as usize] = true;
        }
        self.leader.iter().map(|&leader| leader != NONE && holds[leader as usize]).collect()
    }
}
