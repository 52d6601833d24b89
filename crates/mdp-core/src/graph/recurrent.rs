//! The recurrent classes of a Markov chain.

use super::components::Components;
use super::search::NONE;
use crate::Mdp;

/// The sets of states that a chain never leaves, and in which each state can reach every other.
pub struct RecurrentClasses {
    /// By state: its class, or `NONE`.
    class: Vec<u32>,
    count: usize,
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

    /// The number of classes.
    pub fn count(&self) -> usize {
        self.count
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
