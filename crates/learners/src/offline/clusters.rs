//! The parts of a log that are taken to be independent of one another, and their split into folds.

use std::ops::Range;

use rand::Rng;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Distribution};

use super::log::{Log, StartSource};

pub const FOLDS: usize = 5;
/// No interval rests on fewer clusters than this. A log with fewer episodes is cut into about `BLOCKS`.
pub const MIN_CLUSTERS: f64 = 20.0;
const BLOCKS: usize = 100;

/// All the steps under one episode id, or a block of a long episode, or one row of totals.
pub struct Cluster {
    steps: Range<u32>,
    starts: Range<u32>,
    /// How many times it happened.
    pub copies: f64,
}

impl Cluster {
    pub fn steps(&self) -> Range<usize> {
        self.steps.start as usize..self.steps.end as usize
    }
}

/// Some clusters by their numbers, each with how many of its copies belong.
pub type Fold = Vec<(usize, f64)>;

pub struct Clusters {
    pub all: Vec<Cluster>,
    /// The start state of each episode. Empty if the user has chosen the start.
    starts: Vec<u32>,
}

impl Clusters {
    pub fn of(log: &Log) -> Self {
        let logged = &log.logged;
        let is_by_id = !logged.id_ends.is_empty() && logged.counts.is_empty();
        let mut ends = if is_by_id { &logged.id_ends } else { &logged.episode_ends }.clone();
        ends.retain(|&end| end > 0);
        if ends.iter().map(|&end| logged.count(end as usize - 1)).sum::<f64>() < MIN_CLUSTERS {
            let steps = logged.steps.len();
            ends.extend((0..steps as u32).step_by(steps.div_ceil(BLOCKS)).skip(1));
            ends.sort_unstable();
            ends.dedup();
        }
        let has_starts = matches!(log.start_source, StartSource::Episodes | StartSource::Breaks);
        let mut firsts =
            logged.episodes().map(|steps| steps.start).filter(|_| has_starts).peekable();
        let (mut all, mut starts, mut begin) = (Vec::with_capacity(ends.len()), Vec::new(), 0);
        for end in ends {
            let before = starts.len() as u32;
            while let Some(first) = firsts.next_if(|&first| first < end as usize) {
                starts.push(logged.steps[first].state);
            }
            let copies = logged.count(begin as usize);
            all.push(Cluster { steps: begin..end, starts: before..starts.len() as u32, copies });
            begin = end;
        }
        // Where no row is known to be a start, the starts are a sample of their own.
        if log.start_source == StartSource::Flow {
            for (state, &copies) in (0..).zip(&log.starts).filter(|(_, copies)| **copies > 0.0) {
                let first = starts.len() as u32;
                starts.push(state);
                all.push(Cluster { steps: 0..0, starts: first..first + 1, copies });
            }
        }
        Self { all, starts }
    }

    pub fn starts(&self, cluster: usize) -> impl Iterator<Item = usize> + '_ {
        let Range { start, end } = self.all[cluster].starts;
        self.starts[start as usize..end as usize].iter().map(|&state| state as usize)
    }

    pub fn whole(&self) -> Fold {
        self.all.iter().map(|cluster| cluster.copies).enumerate().collect()
    }

    /// Deals the clusters evenly into folds, in a random order. Copies go at random, one by one, since
    /// even shares of each would give every fold the same luck.
    pub fn deal(&self, generator: &mut impl Rng) -> [Fold; FOLDS] {
        let mut places: Vec<u8> = (0..self.all.len()).map(|index| (index % FOLDS) as u8).collect();
        places.shuffle(generator);
        let mut folds = [const { Fold::new() }; FOLDS];
        for (index, (cluster, place)) in self.all.iter().zip(places).enumerate() {
            if cluster.copies == 1.0 {
                folds[usize::from(place)].push((index, 1.0));
                continue;
            }
            let mut left = cluster.copies as u64;
            for (fold, folds_left) in folds.iter_mut().zip((1..=FOLDS).rev()) {
                let share = Binomial::new(left, 1.0 / folds_left as f64).expect("it is a chance");
                let copies = share.sample(generator);
                fold.extend((copies > 0).then_some((index, copies as f64)));
                left -= copies;
            }
        }
        folds
    }
}
