//! Numbers the pairs of a log, and counts their outcomes.

use foldhash::HashMap;
use mdp_core::counts::{Counts, OutcomeTally};
use mdp_core::formats::LoggedEpisodes;
use mdp_core::graph::{Lists, NONE};
use mdp_core::{Ending, Shape};

const BATCH: usize = 256;

/// The steps of each pair, side by side. Counting a large log in the order of time would wait on
/// memory at every step, and it is counted again for each half.
#[derive(Debug, Clone)]
pub struct StepsByPair {
    pairs: usize,
    lists: Lists<Arrival>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Arrival {
    step: u32,
    /// 2 s′ + d
    outcome: u32,
    reward: f64,
}

impl StepsByPair {
    pub fn new(logged: &LoggedEpisodes, pair_of_step: &[u32], pairs: usize) -> Self {
        let arrivals = logged.steps.iter().enumerate().map(|(index, step)| Arrival {
            step: index as u32,
            outcome: 2 * step.next + u32::from(step.ending == Ending::Terminated),
            reward: step.reward,
        });
        Self { pairs, lists: Lists::group(pairs, pair_of_step.iter().copied().zip(arrivals)) }
    }

    /// Counts each step `times(step)` times.
    pub fn count(&self, times: impl Fn(usize) -> f64) -> Counts {
        let mut counts = Counts::new(self.pairs);
        let mut batch = [(Arrival::default(), 0.0); BATCH];
        for pair in 0..self.pairs {
            for arrivals in self.lists.of(pair).chunks(BATCH) {
                // Which steps count is unpredictable, so they are picked out without a branch.
                let mut kept = 0;
                for &arrival in arrivals {
                    let times = times(arrival.step as usize);
                    batch[kept] = (arrival, times);
                    kept += usize::from(times > 0.0);
                }
                for &(Arrival { outcome, reward, .. }, times) in &batch[..kept] {
                    let (next, terminated) = (outcome as usize / 2, outcome % 2 == 1);
                    counts.add(pair, OutcomeTally::new(next, terminated, reward, times));
                }
            }
        }
        counts
    }
}

/// The shape of the logged pairs, the action of each, and the pair of each step.
pub fn number_pairs(logged: &LoggedEpisodes) -> (Shape, Vec<u32>, Vec<u32>) {
    // A table of all states and actions spares the hashing, as far as it is no larger than the log.
    let room = logged.states.saturating_mul(logged.actions).min(logged.steps.len());
    let (mut table, mut overflow, mut pairs) = (vec![NONE; room], HashMap::default(), Vec::new());
    let number = |(state, action): (u32, u32)| {
        let place = state as usize * logged.actions + action as usize;
        let number = table.get_mut(place).unwrap_or_else(|| overflow.entry(place).or_insert(NONE));
        if *number == NONE {
            *number = pairs.len() as u32;
            pairs.push(((state, action), *number));
        }
        *number
    };
    let mut pair_of_step: Vec<u32> =
        logged.steps.iter().map(|step| (step.state, step.action)).map(number).collect();

    pairs.sort_unstable();
    let (mut rank, mut actions) = (vec![0; pairs.len()], vec![0; logged.states]);
    for (&((state, _), sighted), pair) in pairs.iter().zip(0..) {
        rank[sighted as usize] = pair;
        actions[state as usize] += 1;
    }
    pair_of_step.iter_mut().for_each(|pair| *pair = rank[*pair as usize]);
    (Shape::new(actions), pairs.iter().map(|&((_, action), _)| action).collect(), pair_of_step)
}
