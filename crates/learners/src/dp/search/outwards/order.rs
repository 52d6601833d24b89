//! An order of the states in which each tends to follow those that its value comes from.

use std::collections::BinaryHeap;

use mdp_core::graph::Lists;
use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::linear::Equation;
use crate::dp::proof::{chunk_length, higher};

/// Whether a few steps lead almost anywhere: the states within reach double with each.
pub fn is_well_connected(mdp: &Mdp) -> bool {
    const SAMPLE: usize = 4000;
    // A search from the middle state stands for all.
    let mut seen = vec![false; mdp.states()];
    let mut frontier =
        Vec::from_iter((mdp.states() / 2..mdp.states()).find(|&s| !mdp.is_terminal(s)));
    let (mut count, mut earlier) = (1, 0);
    while count >= 2 * earlier {
        earlier = count;
        for pair in std::mem::take(&mut frontier).into_iter().flat_map(|s| mdp.shape().pairs_of(s))
        {
            for next in mdp.continuing(pair).0.iter().map(|&next| next as usize) {
                if !std::mem::replace(&mut seen[next], true) {
                    frontier.push(next);
                    count += 1;
                }
            }
            if count >= SAMPLE.min(mdp.states() / 2) {
                return true;
            }
        }
    }
    false
}

/// Dijkstra's algorithm, as if every action had the best of its likely outcomes.
pub struct BestFirst {
    /// The states that have actions, in the order in which they are settled.
    order: Vec<u32>,
    /// By state: what it would be worth, or −∞ if it leads to nothing that has a worth.
    pub worth: Vec<f64>,
    /// By state: how many had been settled when its best step was found.
    found_at: Vec<u32>,
}

/// A likely step into some state.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct LikelyStep {
    source: u32,
    reward: f64,
}

impl BestFirst {
    pub fn of(mdp: &Mdp) -> Self {
        let (mut worth, length) = (vec![f64::NEG_INFINITY; mdp.states()], chunk_length(mdp));
        let chunks = worth.par_chunks_mut(length).enumerate();
        let steps: Vec<_> =
            chunks.map(|(chunk, worth)| likely_steps(mdp, chunk * length, worth)).collect();
        let into = Lists::group(mdp.states(), steps.iter().flatten().copied());
        drop(steps);
        if mdp.gamma() < 1.0 {
            attract_to_richest(mdp, &mut worth);
        }
        let mut queue = OfferQueue::default();
        let finite = worth.iter().zip(0..).filter(|(worth, _)| worth.is_finite());
        finite.for_each(|(&worth, state)| queue.push(worth, state));
        let mut order = Vec::with_capacity(mdp.states());
        let mut settled: Vec<bool> = (0..mdp.states()).map(|s| mdp.is_terminal(s)).collect();
        let mut found_at = vec![0; mdp.states()];
        let mut unreached = 0..mdp.states() as u32;
        while let Some(state) = queue.pop().or_else(|| unreached.next()) {
            if std::mem::replace(&mut settled[state as usize], true) {
                continue;
            }
            order.push(state);
            if !worth[state as usize].is_finite() {
                found_at[state as usize] = order.len() as u32;
            }
            let own = Some(worth[state as usize]).filter(|worth| worth.is_finite()).unwrap_or(0.0);
            for &LikelyStep { source, reward } in into.of(state as usize) {
                let offer = bellman::target(reward, mdp.gamma(), own);
                if offer > worth[source as usize] && !settled[source as usize] {
                    (worth[source as usize], found_at[source as usize]) =
                        (offer, order.len() as u32);
                    queue.push(offer, source);
                }
            }
        }
        Self { order, worth, found_at }
    }

    /// The states that have actions, each as soon after its best successor as it can be. A costly
    /// state is settled late, but its neighbours need its value early.
    pub fn order_for_sweeps(&self) -> Vec<u32> {
        let mut order = self.order.clone();
        order.sort_by_cached_key(|&state| self.found_at[state as usize]);
        order
    }

    /// Values to start sweeping from. They are likely to be too low, so that news of the goal wins
    /// wherever it arrives, but not by much: chance is taken to double each cost.
    pub fn low_values(&self, mdp: &Mdp) -> Vec<f64> {
        let steps = (1.0 / (1.0 - mdp.gamma())).min(16.0 * mdp.states() as f64);
        let best_reward =
            |state| mdp.mean_rewards()[mdp.shape().pairs_of(state)].iter().copied().reduce(higher);
        let worst = if mdp.gamma() < 1.0 {
            (0..mdp.states()).filter_map(best_reward).fold(0.0, f64::min)
        } else {
            mdp.mean_rewards().iter().copied().fold(0.0, f64::min)
        };
        let floor = (worst * steps).max(-1e300);
        let top = self.worth.iter().copied().fold(0.0, higher);
        self.worth.iter().map(|worth| higher(floor, (2.0 * worth - top).min(0.0))).collect()
    }
}

/// The likely steps from the states that begin at `first`, each with the state that it leads to.
/// Their `worth` becomes the reward of their best likely exit.
fn likely_steps(mdp: &Mdp, first: usize, worth: &mut [f64]) -> Vec<(u32, LikelyStep)> {
    let mut steps = Vec::with_capacity(mdp.shape().pairs_of_all(first..first + worth.len()).len());
    for (source, worth) in (first as u32..).zip(worth) {
        for pair in mdp.shape().pairs_of(source as usize) {
            let undiscounted = Equation { discount: 1.0, ..Equation::of(mdp, pair) };
            let moves = undiscounted.moves(source as usize);
            let likely = 0.5 * moves.clone().map(|step| step.1).fold(0.0, higher);
            let step = LikelyStep { source, reward: mdp.mean_reward(pair) };
            moves
                .filter(|&(_, p)| p > likely)
                .for_each(|(next, _)| steps.push((next as u32, step)));
            if mdp.can_terminate(pair) {
                let exits = mdp.outcomes(pair).filter(|o| o.terminated && o.probability >= likely);
                *worth = exits.fold(*worth, |best, exit| best.max(exit.reward));
            }
        }
    }
    steps
}

/// Without a goal, or with a reward that can be earned again, that reward is the attraction.
fn attract_to_richest(mdp: &Mdp, worth: &mut [f64]) {
    let rewards = mdp.mean_rewards();
    let most = rewards.iter().copied().fold(f64::NEG_INFINITY, higher);
    if most > 0.0 || worth.iter().all(|worth| worth.is_infinite()) {
        let earns_most = |&state: &usize| rewards[mdp.shape().pairs_of(state)].contains(&most);
        if let Some(state) = (0..mdp.states()).find(earns_most) {
            worth[state] = worth[state].max(most / (1.0 - mdp.gamma()));
        }
    }
}

/// A priority queue, first in first out among equals.
#[derive(Default)]
struct OfferQueue {
    /// From the highest bits: the rank of the worth, the reverse of the time of arrival, and the state.
    heap: BinaryHeap<i128>,
    arrivals: u32,
}

impl OfferQueue {
    fn push(&mut self, worth: f64, state: u32) {
        // Flipping the bits of a negative float gives integers in the order of the floats.
        let bits = worth.to_bits() as i64;
        let rank = if bits < 0 { bits ^ i64::MAX } else { bits };
        let entry = i128::from(rank) << 64 | i128::from(!self.arrivals) << 32 | i128::from(state);
        self.arrivals += 1;
        self.heap.push(entry);
    }

    fn pop(&mut self) -> Option<u32> {
        self.heap.pop().map(|entry| entry as u32)
    }
}
