//! Splits a log in two at random, by episode.

use std::ops::Range;

use mdp_core::counts::Counts;
use mdp_core::random::{Role, Seed};
use rand::RngExt;
use rand_distr::Binomial;

use super::Log;

/// An episode that is more than one in this many of the steps is split into blocks of that size.
/// The Markov property makes blocks as good as episodes.
const MIN_BLOCKS: usize = 32;

/// The counts of two halves. Of each two blocks in a row, each half gets one.
pub fn halves(log: &Log, seed: Seed) -> [Counts; 2] {
    let mut generator = seed.generator(Role::Bootstrap);
    let repeats = |block: &Range<usize>| log.logged.counts.get(block.start).copied().unwrap_or(1);
    let mut first_is_next = false;
    let deal = |(index, block): (usize, Range<usize>)| {
        first_is_next = if index % 2 == 0 { generator.random() } else { !first_is_next };
        match repeats(&block) {
            1 => u64::from(first_is_next),
            times => generator.sample(Binomial::new(times, 0.5).expect("a half is a probability")),
        }
    };
    // By step: whether the first half has it or, if the log gives counts, how many times.
    let mut in_first = vec![false; log.logged.steps.len()];
    let mut times_in_first = vec![0; log.logged.counts.len()];
    for (block, times) in blocks(log).zip(blocks(log).enumerate().map(deal)) {
        match times_in_first.get_mut(block.clone()) {
            Some(steps) => steps.fill(times),
            None => in_first[block].fill(times == 1),
        }
    }
    let count = |is_first: bool| {
        log.steps_by_pair.count(|step| match times_in_first.get(step) {
            None => f64::from(in_first[step] == is_first),
            Some(&times) if is_first => times as f64,
            Some(&times) => (log.logged.counts[step] - times) as f64,
        })
    };
    rayon::join(|| count(true), || count(false)).into()
}

/// Runs of steps that stay together. All the steps of one have the same count.
pub fn blocks(log: &Log) -> impl Iterator<Item = Range<usize>> + '_ {
    let longest = log.logged.steps.len().div_ceil(MIN_BLOCKS);
    log.logged.episodes().flat_map(move |Range { start, end }| {
        (start..end).step_by(longest).map(move |first| first..end.min(first + longest))
    })
}
