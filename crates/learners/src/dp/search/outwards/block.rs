//! Some states that [Gauss-Seidel](crate::dp::search::outwards) sweeps together.
//!
//! Most sweeps follow the last policy. In the greedy ones between, a state compares its actions
//! only if the values that the block reads have moved far enough to use up the lead of its best.

use std::ops::Range;

use mdp_core::Mdp;
use mdp_core::bellman::expected;

use crate::dp::linear::Equation;
use crate::dp::proof::{BestTwo, higher, largest};
use crate::prefetch::prefetch_row;

/// The states in a block.
pub const BLOCK: usize = 128;

/// The pairs of consecutive states, with their self-loops solved and the discount folded in.
pub struct Block {
    /// The new number of its first state.
    first: usize,
    /// By state, and one more.
    first_pair: Vec<u32>,
    pairs: PackedRows,
    rewards: Vec<f64>,
    /// By state: the pair last chosen.
    chosen: Vec<u32>,
    /// By state: a copy of that pair's reward, and of its row unless the rows are ragged.
    own_rewards: Vec<f64>,
    own_rows: PackedRows,
    /// The sweeps that the policy gets before the next greedy one.
    policy_sweeps: usize,
    /// A bound on how far the gap between any two actions has moved since the restart.
    drift: f64,
    /// By state: its chosen action stays the best until the drift reaches this.
    best_until: Vec<f64>,
    /// The blocks whose values it reads, and how far each had travelled at the last greedy sweep.
    pub reads: Vec<u32>,
    seen: Vec<f64>,
    /// ω − 1, where a policy sweep moves each value ω times as far as its backup asks.
    over_relaxation: f64,
    /// A change that is too small to matter.
    pub noise: f64,
    /// How far ahead a step goes, in states: the median over the block of each state's longest step.
    pub stride: usize,
}

impl Block {
    /// `place` is the new number of each state.
    pub fn new(mdp: &Mdp, states: &[u32], place: &[u32]) -> Self {
        let pairs_of = |&state: &u32| mdp.shape().pairs_of(state as usize);
        let ends = states.iter().map(pairs_of).flat_map(|pairs| [pairs.start, pairs.end - 1]);
        ends.for_each(|pair| prefetch_row(mdp, pair));
        let lengths = states.iter().flat_map(pairs_of).map(|pair| mdp.continuing(pair).0.len());
        let (count, longest) = lengths.fold((0, 0), |(count, most), n| (count + 1, n.max(most)));
        let (mut pairs, mut rewards) = (PackedRows::new(count, longest), Vec::with_capacity(count));
        let (mut first_pair, mut strides) = (vec![0], Vec::with_capacity(states.len()));
        for state in states.iter().map(|&state| state as usize) {
            let (own, mut farthest) = (place[state], place[state]);
            for equation in mdp.shape().pairs_of(state).map(|pair| Equation::of(mdp, pair)) {
                // A pair that never leaves has no weights, and its reward alone rules it out.
                let scale = 1.0 / equation.leaving(state);
                let terms = equation.moves(state).map(|(next, p)| (place[next], p * scale));
                pairs.set(
                    rewards.len(),
                    own,
                    terms.inspect(|term| farthest = term.0.max(farthest)),
                );
                rewards.push(higher(f64::MIN, equation.reward * scale));
            }
            strides.push(farthest - own);
            first_pair.push(rewards.len() as u32);
        }
        // A small table of recent blocks leaves few repeats.
        let mut recent = [u32::MAX; 512];
        let is_new =
            |&read: &u32| std::mem::replace(&mut recent[read as usize % 512], read) != read;
        let reads =
            Vec::from_iter(pairs.next.iter().map(|next| next / BLOCK as u32).filter(is_new));
        Self {
            drift: 0.0,
            best_until: vec![0.0; states.len()],
            seen: vec![0.0; reads.len()],
            reads,
            first: place[states[0] as usize] as usize,
            chosen: first_pair[..states.len()].to_vec(),
            own_rewards: vec![0.0; states.len()],
            own_rows: PackedRows::new(states.len(), longest),
            first_pair,
            pairs,
            rewards,
            policy_sweeps: 0,
            over_relaxation: 0.0,
            noise: 0.0,
            stride: *strides.select_nth_unstable(states.len() / 2).1 as usize,
        }
    }

    pub fn actions(&self) -> impl Iterator<Item = u32> {
        self.chosen.iter().zip(&self.first_pair).map(|(chosen, first)| chosen - first)
    }

    /// Makes the next sweep compare the actions of every state, and ends any over-relaxation.
    pub fn restart(&mut self) {
        (self.policy_sweeps, self.drift, self.over_relaxation) = (0, 0.0, 0.0);
        self.best_until.fill(0.0);
        self.seen.fill(0.0);
    }

    /// Turns to successive over-relaxation. What a sweep misses is the change still to come in the
    /// later states, so ω grows with the weight that the policy gives them.
    pub fn over_relax(&mut self) {
        let later = |(&pair, state): (&u32, usize)| {
            let terms = self.pairs.terms(pair as usize).filter(|&(next, _)| next > state);
            terms.map(|(_, weight)| weight).sum::<f64>()
        };
        let total: f64 = self.chosen.iter().zip(self.first..).map(later).sum();
        self.over_relaxation = (1.2 * total / self.chosen.len() as f64).min(0.8);
    }

    /// Backs up each state in place. Returns the largest change, and whether the sweep was greedy.
    /// After a change within the noise, the next is. `travel` is the sum of each block's changes so far.
    pub fn sweep(&mut self, values: &mut [f64], travel: &[f64], residual: f64) -> (f64, bool) {
        let is_greedy = self.policy_sweeps == 0;
        if is_greedy {
            let reads = self.reads.iter().map(|&read| travel[read as usize]).zip(&mut self.seen);
            let moves = reads.map(|(now, seen)| now - std::mem::replace(seen, now));
            self.drift += 2.0 * moves.fold(0.0, higher);
            let size = largest(&values[self.first..][..self.chosen.len()]);
            self.noise = residual.max(f64::EPSILON * size);
            // The policy gets about as much time as comparing all actions takes.
            self.policy_sweeps = 1 + 3 * self.rewards.len() / (2 * self.chosen.len());
        }
        let change = match self.pairs.width {
            1 => self.back_up::<1>(values, is_greedy),
            2 => self.back_up::<2>(values, is_greedy),
            3 => self.back_up::<3>(values, is_greedy),
            4 => self.back_up::<4>(values, is_greedy),
            5 => self.back_up::<5>(values, is_greedy),
            6 => self.back_up::<6>(values, is_greedy),
            7 => self.back_up::<7>(values, is_greedy),
            8 => self.back_up::<8>(values, is_greedy),
            _ => self.back_up::<RAGGED>(values, is_greedy),
        };
        self.policy_sweeps = if change <= self.noise { 0 } else { self.policy_sweeps - 1 };
        (change, is_greedy)
    }

    /// The sweep itself, compiled once for each width of the rows.
    #[inline(never)]
    fn back_up<const WIDTH: usize>(&mut self, values: &mut [f64], is_greedy: bool) -> f64 {
        let over_relaxation = if is_greedy { 0.0 } else { self.over_relaxation };
        let mut change = 0.0;
        for index in 0..self.chosen.len() {
            let old = values[self.first + index];
            let value = if is_greedy && self.drift >= self.best_until[index] {
                self.choose::<WIDTH>(index, values)
            } else {
                let (rows, row) = match WIDTH {
                    RAGGED => (&self.pairs, self.chosen[index] as usize),
                    _ => (&self.own_rows, index),
                };
                let q = rows.add_to::<WIDTH>(self.own_rewards[index], row, values);
                q + over_relaxation * (q - old)
            };
            change = higher(change, (value - old).abs());
            values[self.first + index] = value;
        }
        change
    }

    /// Compares the actions of the block's state `index`. Returns the highest Q.
    #[inline(always)]
    fn choose<const WIDTH: usize>(&mut self, index: usize, values: &[f64]) -> f64 {
        let pairs = self.first_pair[index] as usize..self.first_pair[index + 1] as usize;
        let mut ranking = BestTwo::starting_at(pairs.start);
        for (pair, reward) in pairs.clone().zip(&self.rewards[pairs]) {
            ranking.meet(pair, self.pairs.add_to::<WIDTH>(*reward, pair, values));
        }
        (self.chosen[index], self.own_rewards[index]) =
            (ranking.pair as u32, self.rewards[ranking.pair]);
        self.own_rows.copy_row::<WIDTH>(index, &self.pairs, ranking.pair);
        self.best_until[index] = self.drift + (ranking.best - ranking.second) + 0.25 * self.noise;
        ranking.best
    }
}

/// The width of rows that are not padded.
pub const RAGGED: usize = 0;
const MAX_WIDTH: usize = 8;

/// Sparse rows, laid out for a sweep to stream through.
///
/// Short rows are padded to one width, so that a sweep has no branch to mispredict. Long ones keep
/// their own lengths.
pub struct PackedRows {
    pub width: usize,
    /// By row, and one more, if they are ragged.
    begin: Vec<u32>,
    /// The states that the rows read, with repeats.
    pub next: Vec<u32>,
    weight: Vec<f64>,
}

impl PackedRows {
    /// Room for so many `rows`, of at most `longest` terms.
    pub fn new(rows: usize, longest: usize) -> Self {
        let width = if longest <= MAX_WIDTH { longest.max(1) } else { RAGGED };
        let (next, weight) = (vec![0; rows * width], vec![0.0; rows * width]);
        Self { width, begin: vec![0], next, weight }
    }

    /// Writes a row of (state, weight) terms. Padding reads the state `own`, with weight 0.
    /// Ragged rows must be written in order.
    #[inline(always)]
    pub fn set(&mut self, row: usize, own: u32, mut terms: impl Iterator<Item = (u32, f64)>) {
        for index in row * self.width..(row + 1) * self.width {
            (self.next[index], self.weight[index]) = terms.next().unwrap_or((own, 0.0));
        }
        if self.width == RAGGED {
            for (next, weight) in terms {
                self.next.push(next);
                self.weight.push(weight);
            }
            self.begin.push(self.next.len() as u32);
        }
    }

    /// Makes `row` a copy of the row `source` of `other`, unless they are ragged.
    #[inline(always)]
    pub fn copy_row<const WIDTH: usize>(&mut self, row: usize, other: &Self, source: usize) {
        let (to, from) = (row * WIDTH..(row + 1) * WIDTH, source * WIDTH..(source + 1) * WIDTH);
        self.next[to.clone()].copy_from_slice(&other.next[from.clone()]);
        self.weight[to].copy_from_slice(&other.weight[from]);
    }

    fn span(&self, row: usize) -> Range<usize> {
        match self.width {
            RAGGED => self.begin[row] as usize..self.begin[row + 1] as usize,
            width => row * width..(row + 1) * width,
        }
    }

    /// The terms of `row`, with its padding.
    pub fn terms(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.span(row).map(|index| (self.next[index] as usize, self.weight[index]))
    }

    /// `start` + Σ weight × value, over `row`. `WIDTH` must be the rows' own.
    ///
    /// The first term is added last, so it can be the one whose value has only just been written.
    #[inline(always)]
    pub fn add_to<const WIDTH: usize>(&self, start: f64, row: usize, values: &[f64]) -> f64 {
        if WIDTH == RAGGED {
            return start
                + expected(&self.next[self.span(row)], &self.weight[self.span(row)], values);
        }
        let next = &self.next.as_chunks::<WIDTH>().0[row];
        let weight = &self.weight.as_chunks::<WIDTH>().0[row];
        (0..WIDTH).rev().fold(start, |sum, i| sum + weight[i] * values[next[i] as usize])
    }
}
