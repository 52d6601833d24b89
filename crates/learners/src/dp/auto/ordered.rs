//! Gauss-Seidel sweeps outwards from the goal.
//!
//! The states are renumbered [best first](super::order), and cut into blocks. Values settle near the
//! goal first, and nothing far beyond can be right until they have. So only a window is swept, which
//! begins at the first block that is out of date, and stays in the cache as it moves outwards.

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use super::order::{best_first, leaving, moves};
use crate::dp::Progress;
use crate::dp::graph::Lists;
use crate::dp::guess::Guess;
use crate::dp::numbers::largest;
use crate::dp::shortlist::warm_cache;

/// The states in a block.
const BLOCK: usize = 128;
/// The window reaches about this many steps past its first block.
const WINDOW_STEPS: usize = 16;
/// The sweeps allowed for every block, and the further ones that each block earns by settling.
const TRIAL_SWEEPS: usize = 60;
const EARNED_SWEEPS: usize = 1000;

/// A start below the values of a typical model, so that news of the goal wins wherever it arrives.
pub fn pessimistic_value(mdp: &Mdp, best_rewards: &[f64]) -> f64 {
    let steps = (1.0 / (1.0 - mdp.gamma())).min(16.0 * mdp.states() as f64);
    let rewards = (0..mdp.shape().pairs()).map(|pair| mdp.mean_reward(pair));
    let worst = if mdp.gamma() < 1.0 {
        best_rewards.iter().copied().fold(0.0, f64::min)
    } else {
        rewards.fold(0.0, f64::min)
    };
    (worst * steps).max(-1e300)
}

pub struct Ordered {
    order: Vec<u32>,
    blocks: Vec<Block>,
    /// By block: the blocks that read its values.
    readers: Lists,
}

/// The pairs of some consecutive states, with their self-loops solved and the discount folded in.
struct Block {
    actions: Vec<u32>,
    reward: Vec<f64>,
    /// By pair, and one more.
    begin: Vec<u32>,
    next: Vec<u32>,
    weight: Vec<f64>,
    /// The length of the longest row. Up to 4, the others are padded to match, so no branch varies.
    width: usize,
    /// How far ahead a step goes, in states: the median over the block of each state's longest step.
    stride: usize,
    reads: Vec<u32>,
}

impl Ordered {
    pub fn new(mdp: &Mdp) -> Self {
        let order = best_first(mdp).0;
        let mut place = vec![0; mdp.states()];
        order.iter().zip(0..).for_each(|(&state, index)| place[state as usize] = index);
        let chunks = order.par_chunks(BLOCK).with_min_len(16);
        let blocks: Vec<Block> = chunks.map(|states| Block::new(mdp, states, &place)).collect();
        let reads = blocks
            .iter()
            .zip(0..)
            .flat_map(|(b, reader)| b.reads.iter().map(move |&r| (r, reader)));
        Self { readers: Lists::group(blocks.len(), reads), order, blocks }
    }

    /// Sweeps while that goes well. Returns whether every state is within `residual`.
    pub fn run(&self, guess: &mut Guess, residual: f64, progress: &Progress) -> bool {
        let mut values: Vec<f64> =
            self.order.iter().map(|&state| guess.values[state as usize]).collect();
        let settled = self.settle(&mut values, residual, progress);
        let mut actions = vec![0; values.len()];
        let parts = actions.par_chunks_mut(BLOCK).zip(&self.blocks).with_min_len(64);
        parts.for_each(|(actions, block)| block.choose(&values, actions));
        guess.values.fill(0.0);
        for ((&state, value), action) in self.order.iter().zip(values).zip(actions) {
            (guess.values[state as usize], guess.actions[state as usize]) = (value, action);
        }
        settled
    }

    fn settle(&self, values: &mut [f64], residual: f64, progress: &Progress) -> bool {
        let count = self.blocks.len();
        let mut stale = vec![true; count];
        // By block: how far its values may have moved since its readers were last told.
        let mut moved = vec![0.0; count];
        let (mut first, mut farthest, mut stalled, mut spent) = (0, 0, 0, 0);
        while first < count {
            if spent > TRIAL_SWEEPS * count + EARNED_SWEEPS * farthest {
                return false;
            }
            // If the window stops moving, what it waits for may lie beyond it.
            let length =
                (WINDOW_STEPS * self.blocks[first].stride / BLOCK + 2) << (stalled / 32).min(20);
            let (window, before, mut most) = (first..count.min(first + length), spent, 0.0f64);
            for index in window {
                if !std::mem::take(&mut stale[index]) {
                    continue;
                }
                let change = self.blocks[index].sweep(values, index * BLOCK);
                (spent, most) = (spent + 1, most.max(change));
                moved[index] += change;
                let own = &values[index * BLOCK..values.len().min((index + 1) * BLOCK)];
                if moved[index] > residual && moved[index] > f64::EPSILON * largest(own) {
                    moved[index] = 0.0;
                    for reader in self.readers.of(index).iter().map(|&reader| reader as usize) {
                        (stale[reader], first) = (true, first.min(reader));
                    }
                }
            }
            progress.record((spent - before) * BLOCK, most);
            first += stale[first..].iter().take_while(|&&stale| !stale).count();
            (farthest, stalled) =
                if first > farthest { (first, 0) } else { (farthest, stalled + 1) };
        }
        true
    }
}

impl Block {
    fn new(mdp: &Mdp, states: &[u32], place: &[u32]) -> Self {
        let pairs_of = |&state: &u32| mdp.shape().pairs_of(state as usize);
        warm_cache(mdp, states.iter().map(pairs_of).flat_map(|pairs| [pairs.start, pairs.end - 1]));
        let lengths = states.iter().flat_map(|state| {
            pairs_of(state).map(|pair| moves(mdp, *state as usize, pair).count())
        });
        let (pairs, entries, width) =
            lengths.fold((0, 0, 1), |(pairs, sum, most), n| (pairs + 1, sum + n, n.max(most)));
        let padded = if width <= 4 { width } else { 0 };
        let entries = entries.max(pairs * padded);
        let mut block = Self {
            actions: states.iter().map(|state| pairs_of(state).len() as u32).collect(),
            reward: Vec::with_capacity(pairs),
            begin: vec![0],
            next: Vec::with_capacity(entries),
            weight: Vec::with_capacity(entries),
            width,
            stride: 0,
            reads: Vec::new(),
        };
        let mut strides = Vec::with_capacity(states.len());
        for state in states {
            let (own, first) = (place[*state as usize], block.next.len());
            for pair in pairs_of(state) {
                let (scale, end) =
                    (1.0 / leaving(mdp, *state as usize, pair), block.next.len() + padded);
                for (next, p) in moves(mdp, *state as usize, pair) {
                    block.next.push(place[next as usize]);
                    block.weight.push(mdp.gamma() * p * scale);
                }
                block.reward.push(mdp.mean_reward(pair) * scale);
                if padded == 0 {
                    block.begin.push(block.next.len() as u32);
                } else {
                    block.next.resize(end, own);
                    block.weight.resize(end, 0.0);
                }
            }
            strides.push(
                block.next[first..].iter().fold(0, |most, next| next.saturating_sub(own).max(most)),
            );
        }
        block.stride = *strides.select_nth_unstable(states.len() / 2).1 as usize;
        for read in block.next.iter().map(|next| next / BLOCK as u32) {
            if !block.reads.iter().rev().take(8).any(|&known| known == read) {
                block.reads.push(read);
            }
        }
        block
    }

    /// Backs up each state in place, where the block's own values begin at `first`.
    fn sweep(&self, values: &mut [f64], first: usize) -> f64 {
        match self.width {
            1 => self.sweep_with(values, first, Self::padded_backup::<1>),
            2 => self.sweep_with(values, first, Self::padded_backup::<2>),
            3 => self.sweep_with(values, first, Self::padded_backup::<3>),
            4 => self.sweep_with(values, first, Self::padded_backup::<4>),
            _ => self.sweep_with(values, first, Self::backup),
        }
    }

    #[inline]
    fn sweep_with(
        &self,
        values: &mut [f64],
        first: usize,
        backup: impl Fn(&Self, usize, &[f64]) -> f64,
    ) -> f64 {
        let higher = |a: f64, b: f64| if b > a { b } else { a };
        let (mut pairs, mut change) = (0..0, 0.0);
        for (state, &actions) in (first..).zip(&self.actions) {
            pairs = pairs.end..pairs.end + actions as usize;
            let best = pairs.clone().map(|pair| backup(self, pair, values)).fold(f64::MIN, higher);
            change = higher(change, (best - values[state]).abs());
            values[state] = best;
        }
        change
    }

    #[inline(always)]
    fn padded_backup<const WIDTH: usize>(&self, pair: usize, values: &[f64]) -> f64 {
        let (next, weight) = (self.next.as_chunks::<WIDTH>().0, self.weight.as_chunks::<WIDTH>().0);
        self.reward[pair] + bellman::expected(&next[pair], &weight[pair], values)
    }

    #[inline(always)]
    fn backup(&self, pair: usize, values: &[f64]) -> f64 {
        let row = match self.width {
            ..=4 => pair * self.width..(pair + 1) * self.width,
            _ => self.begin[pair] as usize..self.begin[pair + 1] as usize,
        };
        self.reward[pair] + bellman::expected(&self.next[row.clone()], &self.weight[row], values)
    }

    /// Writes each state's first best action.
    fn choose(&self, values: &[f64], chosen: &mut [u32]) {
        let mut pairs = 0..0;
        for (chosen, &actions) in chosen.iter_mut().zip(&self.actions) {
            pairs = pairs.end..pairs.end + actions as usize;
            let backups = pairs.clone().map(|pair| self.backup(pair, values)).zip(0..);
            *chosen = backups.reduce(|a, b| if b.0 > a.0 { b } else { a }).map_or(0, |best| best.1);
        }
    }
}
