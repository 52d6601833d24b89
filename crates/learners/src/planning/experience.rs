//! A learned model: what has followed each pair, and how often.
//!
//! The textbook keeps only the latest outcome of a pair, which is wrong in a stochastic world.

use mdp_core::random::Draw;
use mdp_core::{Ending, Transition};

/// The steps of one pair that went to one place.
#[derive(Clone, Copy)]
struct Seen {
    /// Such a step, with the mean of their rewards.
    step: Transition,
    count: f64,
}

#[derive(Clone, Default)]
struct PairHistory {
    visits: f64,
    outcomes: Vec<Seen>,
}

pub(super) struct Experience {
    by_pair: Vec<PairHistory>,
    /// The pairs that have been tried.
    pub tried: Vec<usize>,
}

impl Experience {
    pub fn new(pairs: usize) -> Self {
        Self { by_pair: vec![PairHistory::default(); pairs], tried: Vec::new() }
    }

    /// Counts `step`, which took `pair`. Returns whether this outcome of the pair is new.
    pub fn record(&mut self, pair: usize, step: &Transition) -> bool {
        // A cut is an accident of the clock, and no part of the model.
        let step = Transition { ending: Ending::new(step.terminated(), false), ..*step };
        let history = &mut self.by_pair[pair];
        if history.visits == 0.0 {
            self.tried.push(pair);
        }
        history.visits += 1.0;
        let same =
            |seen: &&mut Seen| (seen.step.next, seen.step.ending) == (step.next, step.ending);
        let Some(seen) = history.outcomes.iter_mut().find(same) else {
            history.outcomes.push(Seen { step, count: 1.0 });
            return true;
        };
        seen.count += 1.0;
        seen.step.reward += (step.reward - seen.step.reward) / seen.count;
        false
    }

    /// An outcome of a tried `pair`, drawn as often as it was seen.
    #[inline]
    pub fn sample(&self, pair: usize, draw: Draw) -> &Transition {
        let history = &self.by_pair[pair];
        let (point, mut sum) = (draw.unit() * history.visits, 0.0);
        let passed = history.outcomes.iter().filter(|seen| {
            sum += seen.count;
            sum <= point
        });
        &history.outcomes[passed.count()].step
    }

    /// The mean of `target` over the outcomes of a tried `pair`.
    pub fn mean(&self, pair: usize, target: impl Fn(&Transition) -> f64) -> f64 {
        let PairHistory { visits, outcomes } = &self.by_pair[pair];
        outcomes.iter().map(|seen| seen.count * target(&seen.step)).sum::<f64>() / visits
    }
}
