//! An order of the states in which each tends to follow those that its value comes from.

use std::collections::{BinaryHeap, VecDeque};

use mdp_core::{Mdp, bellman};

use crate::dp::graph::Lists;

/// Whether a few steps lead almost anywhere.
pub fn is_well_connected(mdp: &Mdp) -> bool {
    const SAMPLE: usize = 2000;
    const FEW_STEPS: usize = 8;
    // A search from the middle state stands for all.
    let mut seen = vec![false; mdp.states()];
    let mut frontier =
        Vec::from_iter((mdp.states() / 2..mdp.states()).find(|&s| !mdp.is_terminal(s)));
    let mut count = 0;
    for _ in 0..FEW_STEPS {
        for pair in std::mem::take(&mut frontier).into_iter().flat_map(|s| mdp.shape().pairs_of(s))
        {
            for next in mdp.continuing(pair).0.iter().map(|&next| next as usize) {
                if !std::mem::replace(&mut seen[next], true) {
                    frontier.push(next);
                    count += 1;
                }
            }
            if count >= SAMPLE.min(mdp.states() * 3 / 4) {
                return true;
            }
        }
    }
    false
}

/// 1 − γ P(s | s, a), found without subtraction.
#[inline]
pub fn leaving(mdp: &Mdp, state: usize, pair: usize) -> f64 {
    let moving: f64 = moves(mdp, state, pair).map(|(_, p)| p).sum();
    bellman::leak(mdp, pair) + mdp.gamma() * moving
}

/// The other states that `pair` may lead to, with their probabilities.
#[inline]
pub fn moves(mdp: &Mdp, state: usize, pair: usize) -> impl Iterator<Item = (u32, f64)> + Clone {
    let (next, probability) = mdp.continuing(pair);
    next.iter()
        .copied()
        .zip(probability.iter().copied())
        .filter(move |step| step.0 as usize != state)
}

/// The states that have actions, best first, as Dijkstra's algorithm would settle them if every
/// action had one of its likely outcomes. Also returns what each state would then be worth.
pub fn best_first(mdp: &Mdp) -> (Vec<u32>, Vec<f64>) {
    let mut entries = Vec::with_capacity(mdp.shape().pairs());
    let mut queue = Queue::default();
    let mut worth = vec![f64::NEG_INFINITY; mdp.states()];
    let mut richest = (f64::NEG_INFINITY, 0);
    for (state, worth) in worth.iter_mut().enumerate() {
        for pair in mdp.shape().pairs_of(state) {
            let reward = mdp.mean_reward(pair);
            let likely = 0.5 * moves(mdp, state, pair).fold(0.0, |most, (_, p)| p.max(most));
            for (next, _) in moves(mdp, state, pair).filter(|step| step.1 >= likely) {
                entries.push((next, (state as u32, reward)));
            }
            if mdp.can_terminate(pair) {
                let exits = mdp.outcomes(pair).filter(|o| o.terminated && o.probability >= likely);
                *worth = exits.fold(*worth, |best, exit| best.max(exit.reward));
            }
            if reward > richest.0 {
                richest = (reward, state);
            }
        }
    }
    // Without a goal, or with a reward that can be earned again, that reward is the attraction.
    if mdp.gamma() < 1.0 && (richest.0 > 0.0 || worth.iter().all(|worth| worth.is_infinite())) {
        worth[richest.1] = worth[richest.1].max(richest.0 / (1.0 - mdp.gamma()));
    }
    let into = Lists::group(mdp.states(), entries.iter().copied());
    for (state, &worth) in worth.iter().enumerate().filter(|(_, worth)| worth.is_finite()) {
        queue.push(worth, state as u32);
    }

    let mut order = Vec::with_capacity(mdp.states());
    let mut settled: Vec<bool> = (0..mdp.states()).map(|state| mdp.is_terminal(state)).collect();
    let mut unreached = 0..mdp.states() as u32;
    while let Some(state) = queue.pop().or_else(|| unreached.next()) {
        if std::mem::replace(&mut settled[state as usize], true) {
            continue;
        }
        order.push(state);
        let own = Some(worth[state as usize]).filter(|worth| worth.is_finite()).unwrap_or(0.0);
        for &(source, reward) in into.of(state as usize) {
            let offer = bellman::target(reward, mdp.gamma(), own);
            if offer > worth[source as usize] && !settled[source as usize] {
                worth[source as usize] = offer;
                queue.push(offer, source);
            }
        }
    }
    (order, worth)
}

/// A priority queue, first in first out among equals. Where steps cost alike, offers arrive in
/// falling order, and never touch the heap.
#[derive(Default)]
struct Queue {
    falling: VecDeque<Entry>,
    heap: BinaryHeap<Entry>,
    arrivals: u32,
}

/// The rank of the worth, the reverse of the time of arrival, and the state.
type Entry = (i64, u32, u32);

impl Queue {
    fn push(&mut self, worth: f64, state: u32) {
        // Flipping the bits of a negative float gives integers in the order of the floats.
        let bits = worth.to_bits() as i64;
        let entry = (if bits < 0 { bits ^ i64::MAX } else { bits }, !self.arrivals, state);
        self.arrivals += 1;
        if self.falling.back().is_none_or(|last| entry < *last) {
            self.falling.push_back(entry);
        } else {
            self.heap.push(entry);
        }
    }

    fn pop(&mut self) -> Option<u32> {
        let from_heap = self.heap.peek() > self.falling.front();
        if from_heap { self.heap.pop() } else { self.falling.pop_front() }.map(|entry| entry.2)
    }
}
