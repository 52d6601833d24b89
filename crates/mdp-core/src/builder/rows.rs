//! The passes that bring a builder's rows into the form that an [`Mdp`](crate::Mdp) promises.
//!
//! Nearly all rows need no change. So the threads only read, to find the few that do.

use std::ops::Range;

use rayon::prelude::*;

use crate::Shape;
use crate::mdp::OutcomeRows;

/// The outcomes that are worth handing to a thread.
const CHUNK_OUTCOMES: usize = 1 << 17;

/// Rows whose terminating outcomes may still be anywhere.
#[derive(Debug, Clone, Default)]
pub struct RawRows {
    pub rows: OutcomeRows,
    /// By outcome. Those past its end do not terminate.
    pub terminated: Vec<bool>,
}

impl RawRows {
    /// The pairs that may be invalid or need rescaling, in order.
    pub fn suspects(&self, states: usize) -> Vec<usize> {
        let rows = &self.rows;
        let found = self.map_chunks(|pairs| {
            let outcomes = rows.begin[pairs.start] as usize..rows.begin[pairs.end] as usize;
            let rewards =
                rows.reward.get(outcomes.clone()).unwrap_or(&rows.mean_reward[pairs.clone()]);
            let entries_are_valid = all(&rows.next[outcomes.clone()], |n| n < states as u32)
                && all(&rows.probability[outcomes], |p| p > 0.0)
                && all(rewards, f64::is_finite);
            let is_sound =
                |pair| entries_are_valid && sums_to_one(&rows.probability[rows.span(pair)]);
            pairs.filter(|&pair| !is_sound(pair)).collect::<Vec<_>>()
        });
        found.concat()
    }

    /// Removes the outcomes of probability 0, which only [whole rows](super::MdpBuilder::from_rows)
    /// can have. Returns whether there were any.
    pub fn drop_impossible_outcomes(&mut self) -> bool {
        let OutcomeRows { begin, next, probability, .. } = &mut self.rows;
        if !probability.contains(&0.0) {
            return false;
        }
        let (mut start, mut kept) = (0, 0);
        for end in &mut begin[1..] {
            kept += probability[start..*end as usize].iter().filter(|&&p| p != 0.0).count() as u32;
            start = std::mem::replace(end, kept) as usize;
        }
        let mut probabilities = probability.iter();
        next.retain(|_| probabilities.next() != Some(&0.0));
        probability.retain(|&p| p != 0.0);
        true
    }

    /// Removes every action of the `idle` states, in place.
    pub fn drop_actions(&mut self, shape: &Shape, idle: &[bool]) {
        let Self { rows, terminated } = self;
        // The stretches of pairs and of outcomes that are kept.
        let (mut pairs, mut outcomes) = (Vec::new(), Vec::new());
        let (mut state, mut begin) = (0, vec![0]);
        for stretch in idle.chunk_by(|a, b| a == b) {
            let kept = shape.pairs_of_all(state..state + stretch.len());
            state += stretch.len();
            if !stretch[0] {
                let fall = rows.begin[kept.start] - begin[begin.len() - 1];
                begin.extend(rows.begin[kept.start + 1..kept.end + 1].iter().map(|end| end - fall));
                outcomes.push(rows.begin[kept.start] as usize..rows.begin[kept.end] as usize);
                pairs.push(kept);
            }
        }
        if !terminated.is_empty() {
            terminated.resize(rows.next.len(), false);
        }
        rows.begin = begin;
        keep(&mut rows.action, &pairs);
        keep(&mut rows.mean_reward, &pairs);
        keep(&mut rows.next, &outcomes);
        keep(&mut rows.probability, &outcomes);
        keep(&mut rows.reward, &outcomes);
        keep(terminated, &outcomes);
    }

    /// Orders each row as [`OutcomeRows`] requires, and then averages its rewards, so that a model
    /// rebuilt from its own outcomes is the same to the bit.
    pub fn finish(mut self, action_counts: &[u32]) -> OutcomeRows {
        let has_terminal_states = action_counts.contains(&0);
        self.rows.continuing_end = self.rows.begin[1..].to_vec();
        let ends = |raw: &Self, outcome: usize| {
            raw.terminated.get(outcome) == Some(&true)
                || action_counts[raw.rows.next[outcome] as usize] == 0
        };
        if has_terminal_states || !self.terminated.is_empty() {
            let ending = self.map_chunks(|pairs| {
                let can_end = |&pair: &usize| self.rows.span(pair).any(|i| ends(&self, i));
                pairs.filter(can_end).collect::<Vec<_>>()
            });
            let mut outcomes = Vec::new();
            for pair in ending.into_iter().flatten() {
                let rows = &self.rows;
                let outcome = |i| {
                    (ends(&self, i), rows.next[i], rows.probability[i], rows.reward.get(i).copied())
                };
                outcomes.extend(rows.span(pair).map(outcome));
                outcomes.sort_by_key(|&(ends, ..)| ends);
                let rows = &mut self.rows;
                for (i, (ends, next, p, reward)) in rows.span(pair).zip(outcomes.drain(..)) {
                    (rows.next[i], rows.probability[i]) = (next, p);
                    if let Some(reward) = reward {
                        rows.reward[i] = reward;
                    }
                    rows.continuing_end[pair] -= u32::from(ends);
                }
                rows.episodic = true;
            }
        }
        let summaries = self.map_chunks(|pairs| self.rows.summarise(pairs));
        let mut rows = self.rows;
        rows.longest = summaries.iter().map(|summary| summary.0).max().unwrap_or(0);
        rows.long_rows_ascend = summaries.iter().all(|summary| summary.1);
        rows.average_rewards();
        rows
    }

    /// `work` on each chunk of pairs. A small model does not wake the threads.
    fn map_chunks<T: Send>(&self, work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
        let (pairs, chunks) = (self.rows.action.len(), self.rows.next.len() / CHUNK_OUTCOMES);
        if chunks < 2 {
            return vec![work(0..pairs)];
        }
        let chunk = |index: usize| work(index * pairs / chunks..(index + 1) * pairs / chunks);
        (0..chunks).into_par_iter().map(chunk).collect()
    }
}

impl OutcomeRows {
    /// The length of the longest row of `pairs`, and whether their long rows ascend.
    fn summarise(&self, mut pairs: Range<usize>) -> (usize, bool) {
        let bounds = &self.begin[pairs.start..=pairs.end];
        let lengths = bounds[1..].iter().zip(bounds).map(|(end, begin)| end - begin);
        let longest = lengths.fold(0, u32::max) as usize;
        let ascends = |pair: usize| {
            let next = &self.next[self.begin[pair] as usize..self.continuing_end[pair] as usize];
            next.len() < Self::LONG
                || next.iter().zip(&next[1..]).fold(true, |all, (a, b)| all & (a < b))
        };
        (longest, longest < Self::LONG || pairs.all(ascends))
    }

    fn average_rewards(&mut self) {
        for pair in 0..if self.reward.is_empty() { 0 } else { self.action.len() } {
            let span = self.span(pair);
            let rewards = &self.reward[span.clone()];
            let terms = self.probability[span].iter().zip(rewards).map(|(p, reward)| p * reward);
            let is_sure = rewards.iter().all(|&reward| reward == rewards[0]);
            self.mean_reward[pair] = if is_sure { rewards[0] } else { terms.sum() };
        }
    }
}

/// Like [`Iterator::all`], with no early exit to stand in the way of vector instructions.
fn all<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> bool {
    items.iter().fold(true, |all, &item| all & test(item))
}

/// Whether [`rescale`](super::rescale) would surely leave `probabilities` as they are.
fn sums_to_one(probabilities: &[f64]) -> bool {
    let rounding = probabilities.len() as f64 * f64::EPSILON;
    if probabilities.len() < 32 {
        return (probabilities.iter().sum::<f64>() - 1.0).abs() <= rounding;
    }
    // Eight sums need not wait for each other. In another order, the total moves by less than
    // three quarters of `rounding`.
    let (groups, rest) = probabilities.as_chunks::<8>();
    let sums = groups.iter().fold([0.0; 8], |sums, p| std::array::from_fn(|i| sums[i] + p[i]));
    (rest.iter().chain(&sums).sum::<f64>() - 1.0).abs() <= 0.125 * rounding
}

/// Keeps only these `stretches` of a list. A list that is not in use is empty, and stays so.
fn keep<T: Copy>(items: &mut Vec<T>, stretches: &[Range<usize>]) {
    if items.is_empty() {
        return;
    }
    let mut length = 0;
    for stretch in stretches {
        items.copy_within(stretch.clone(), length);
        length += stretch.len();
    }
    items.truncate(length);
}
