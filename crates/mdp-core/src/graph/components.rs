//! Strongly connected components, by Tarjan's algorithm with a stack on the heap, and the recurrent
//! classes of a Markov chain, which are the components that cannot be left.

use super::NONE;
use super::backward::Graph;
use crate::Mdp;

/// The largest sets of states that can all reach each other.
pub struct Components {
    states: Vec<u32>,
    bounds: Vec<u32>,
}

impl Components {
    /// Finds the components that can be reached from `roots`, in a graph of `size` states.
    pub fn find<I: Iterator<Item = u32>>(
        size: usize,
        roots: impl IntoIterator<Item = u32>,
        successors: impl Fn(usize) -> I,
    ) -> Self {
        const UNSEEN: u32 = 0;
        let mut found = Self { states: Vec::with_capacity(size), bounds: vec![0] };
        // A state waits in `open` until its component is complete. `low` is the earliest place
        // there, counted from 1, that it is known to reach, and then `NONE`.
        let mut open = Vec::new();
        let mut low = vec![UNSEEN; size];
        let mut path = Vec::new();
        for root in roots {
            let mut entering = (low[root as usize] == UNSEEN).then_some(root);
            loop {
                if let Some(state) = entering.take() {
                    open.push(state);
                    low[state as usize] = open.len() as u32;
                    path.push((state as usize, open.len(), successors(state as usize)));
                }
                let Some((state, place, rest)) = path.last_mut() else { break };
                let (state, place) = (*state, *place);
                let mut lowest = low[state];
                entering = rest.find(|&next| {
                    let unseen = low[next as usize] == UNSEEN;
                    lowest = if unseen { lowest } else { lowest.min(low[next as usize]) };
                    unseen
                });
                low[state] = lowest;
                if entering.is_some() {
                    continue;
                }
                path.pop();
                if lowest as usize == place {
                    for member in open.drain(place - 1..) {
                        low[member as usize] = NONE;
                        found.states.push(member);
                    }
                    found.bounds.push(found.states.len() as u32);
                } else if let Some(&(parent, ..)) = path.last() {
                    low[parent] = low[parent].min(lowest);
                }
            }
        }
        found
    }

    /// Each component, after all those that it can reach.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.bounds.windows(2).map(|bounds| &self.states[bounds[0] as usize..bounds[1] as usize])
    }
}

/// The sets of states that a chain never leaves, and in which each state can reach every other.
pub struct RecurrentClasses {
    /// By state: its class, or `NONE`.
    class: Vec<u32>,
    /// The number of classes.
    pub count: usize,
}

impl RecurrentClasses {
    /// The classes of a chain with these `successors`. A state that `can_end` the episode is in none.
    pub fn find<'a>(
        states: usize,
        successors: impl Fn(usize) -> &'a [u32],
        can_end: impl Fn(usize) -> bool,
    ) -> Self {
        let components =
            Components::find(states, 0..states as u32, |state| successors(state).iter().copied());
        let (mut class, mut count, mut seen) = (vec![NONE; states], 0, vec![false; states]);
        // A component comes after all that it leads to, so a step out of it is to a state already seen.
        for members in components.iter() {
            let members = members.iter().map(|&state| state as usize);
            let stays = |state| {
                !can_end(state) && successors(state).iter().all(|&next| !seen[next as usize])
            };
            if members.clone().all(stays) {
                members.clone().for_each(|state| class[state] = count as u32);
                count += 1;
            }
            members.for_each(|state| seen[state] = true);
        }
        Self { class, count }
    }

    /// The classes of the policy that takes `actions[s]`, or stops if a state has no such action.
    pub fn of_policy(mdp: &Mdp, actions: &[u32]) -> Self {
        let taken = |state: usize| mdp.shape().chosen(state, actions[state]);
        Self::find(
            mdp.states(),
            |state| taken(state).map_or(&[], |pair| mdp.continuing(pair).0),
            |state| taken(state).is_none_or(|pair| mdp.can_terminate(pair)),
        )
    }

    /// The number of the class that `state` is in, unless it is transient.
    #[inline]
    pub fn class(&self, state: usize) -> Option<usize> {
        Some(self.class[state]).filter(|&class| class != NONE).map(|class| class as usize)
    }

    /// Whether `state` is in any class.
    pub fn contains(&self, state: usize) -> bool {
        self.class[state] != NONE
    }

    /// Each recurrent state, with its class.
    pub fn members(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.class.len()).filter_map(|state| Some((state, self.class(state)?)))
    }

    /// By class: the sum of `terms`, which are by state.
    pub fn sums(&self, terms: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        self.members().for_each(|(state, class)| sums[class] += terms[state]);
        sums
    }

    /// By class: its first state with the highest `weight`.
    pub fn heaviest(&self, weight: &[f64]) -> Vec<usize> {
        let mut heaviest = vec![None::<usize>; self.count];
        for (state, class) in self.members() {
            if heaviest[class].is_none_or(|best| weight[state] > weight[best]) {
                heaviest[class] = Some(state);
            }
        }
        heaviest.into_iter().flatten().collect()
    }
}

/// The sets of states in which a policy can go round for ever (de Alfaro 1997, chapter 3). They are
/// the largest, with pairs that stay among them, in which each state can reach every other.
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
