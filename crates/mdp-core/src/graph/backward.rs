//! Searching backwards: which states can get to a goal, and by which actions.

use super::{Lists, NONE, distances};
use crate::{Mdp, bellman};

/// A model, with the pairs that lead into each state from another.
pub struct Graph<'a> {
    /// The model.
    pub mdp: &'a Mdp,
    into: Lists,
    state_of_pair: Vec<u32>,
}

impl<'a> Graph<'a> {
    /// Reverses the edges of `mdp`.
    pub fn new(mdp: &'a Mdp) -> Self {
        let mut state_of_pair = Vec::with_capacity(mdp.shape().pairs());
        for state in 0..mdp.states() {
            state_of_pair.resize(mdp.shape().pairs_of(state).end, state as u32);
        }
        let moves = state_of_pair.iter().enumerate().flat_map(|(pair, &state)| {
            let others = mdp.continuing(pair).0.iter().filter(move |&&next| next != state);
            others.map(move |&next| (next, pair as u32))
        });
        Self { mdp, into: Lists::group(mdp.states(), moves), state_of_pair }
    }

    /// The state that `pair` belongs to.
    pub fn state_of(&self, pair: usize) -> usize {
        self.state_of_pair[pair] as usize
    }

    /// For each state, the fewest `allowed` steps that may lead to one of the `goals`, or `NONE`.
    pub fn distances(
        &self,
        goals: impl Fn(usize) -> bool,
        allowed: impl Fn(usize) -> bool,
    ) -> Vec<u32> {
        let states = self.mdp.states();
        distances(states, (0..states).filter(|&state| goals(state)), |reached| {
            let pairs = self.into.of(reached).iter().map(|&pair| pair as usize);
            pairs.filter(|&pair| allowed(pair)).map(|pair| self.state_of(pair))
        })
    }

    /// Makes each state that can reach one of the `goals`, and is not one, head for them.
    pub fn steer(
        &self,
        goals: impl Fn(usize) -> bool,
        allowed: impl Fn(usize) -> bool,
        actions: &mut [u32],
    ) {
        let distance = self.distances(goals, &allowed);
        for (state, &own) in distance.iter().enumerate().filter(|&(_, &d)| d != 0 && d != NONE) {
            // Any action that may get nearer will do in the end. But one that gets nearer only by
            // slipping can take astronomically long, so take the best on average.
            let mut least = f64::INFINITY;
            for (action, pair) in self.mdp.shape().pairs_of(state).enumerate() {
                let (next, probability) = self.mdp.continuing(pair);
                let after = next.iter().map(|&next| distance[next as usize]);
                let mean: f64 = after.clone().zip(probability).map(|(d, p)| f64::from(d) * p).sum();
                if allowed(pair) && after.min().is_some_and(|d| d < own) && mean < least {
                    (least, actions[state]) = (mean, action as u32);
                }
            }
        }
    }

    /// Forbids every pair that may enter one of the `avoided` states. A state that can then no
    /// longer leave itself is avoided in turn, unless it is `exempt`.
    pub fn avoid(
        &self,
        mut avoided: Vec<usize>,
        exempt: impl Fn(usize) -> bool,
        allowed: &mut [bool],
    ) {
        while let Some(target) = avoided.pop() {
            for &pair in self.into.of(target) {
                let state = self.state_of(pair as usize);
                let was_allowed = std::mem::take(&mut allowed[pair as usize]);
                if was_allowed && !exempt(state) && !self.can_leave(state, allowed) {
                    avoided.push(state);
                }
            }
        }
    }

    /// Whether some allowed pair of `state` may terminate or lead to another state.
    pub(crate) fn can_leave(&self, state: usize, allowed: &[bool]) -> bool {
        let moves = |pair| self.mdp.continuing(pair).0.iter().any(|&next| next as usize != state);
        let mut pairs = self.mdp.shape().pairs_of(state).filter(|&pair| allowed[pair]);
        pairs.any(|pair| moves(pair) || self.mdp.can_terminate(pair))
    }

    /// The states from which some policy is sure to terminate or to reach one of the `goals`, and
    /// the pairs that keep it so.
    pub fn sure_to_finish(&self, goals: impl Fn(usize) -> bool) -> (Vec<bool>, Vec<bool>) {
        let (mdp, shape) = (self.mdp, self.mdp.shape());
        let mut safe_state = vec![true; shape.states()];
        let mut safe_pair = vec![true; shape.pairs()];
        loop {
            let may_end = |pair| safe_pair[pair] && mdp.can_terminate(pair);
            let ends = |s| goals(s) || mdp.is_terminal(s) || shape.pairs_of(s).any(may_end);
            let distance = self.distances(ends, |pair| safe_pair[pair]);
            let is_lost = |&state: &usize| safe_state[state] && distance[state] == NONE;
            let lost: Vec<usize> = (0..shape.states()).filter(is_lost).collect();
            if lost.is_empty() {
                return (safe_state, safe_pair);
            }
            lost.iter().for_each(|&state| safe_state[state] = false);
            self.avoid(lost, &goals, &mut safe_pair);
        }
    }
}

/// Changes `actions` where they can never finish, so that every episode ends. Some policy must.
pub fn make_finish(mdp: &Mdp, actions: &mut [u32]) {
    let (graph, shape) = (Graph::new(mdp), mdp.shape());
    let taken = |state: usize| shape.pair(state, actions[state] as usize);
    let distance = graph.distances(
        |state| mdp.is_terminal(state) || mdp.can_terminate(taken(state)),
        |pair| pair == taken(graph.state_of(pair)),
    );
    let mut finishes: Vec<bool> = distance.iter().map(|&distance| distance != NONE).collect();
    for state in (0..mdp.states()).filter(|&state| distance[state] == NONE) {
        let exits = shape.pairs_of(state).map(|pair| bellman::exit_chance(mdp, pair)).zip(0..);
        if let Some((_, action)) =
            exits.filter(|exit| exit.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        {
            (actions[state], finishes[state]) = (action, true);
        }
    }
    graph.steer(|state| finishes[state], |_| true, actions);
}
