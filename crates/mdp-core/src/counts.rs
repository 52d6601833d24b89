//! The counted model: what has followed each pair, and how often.
//!
//! ```text
//! p̂(s′,d | s,a) = N(s,a,s′,d) / N(s,a)        r̂ = the mean of the rewards that were paid
//! ```
//!
//! Planners, explorers and logs all count with it.

use std::hint::select_unpredictable;

use foldhash::HashMap;

use crate::random::Draw;
use crate::{MdpBuilder, Outcome, Shape, Transition};

/// A row with more outcomes than this is indexed, so that counting never scans a long one.
const SHORT_ROW: u32 = 16;

/// What has followed each pair, and how often. Memory follows the distinct outcomes.
///
/// Pairs are numbered as a [`Shape`] numbers them.
///
/// ```
/// use mdp_core::counts::{Counts, OutcomeTally};
/// use mdp_core::{Outcome, Shape};
///
/// let mut counts = Counts::new(1);
/// counts.add(0, OutcomeTally::new(0, false, 1.0, 3.0));
/// counts.add(0, OutcomeTally::new(0, true, 5.0, 1.0));
/// assert_eq!((counts.visits(0), counts.mean_reward(0)), (4.0, 2.0));
///
/// let untried = |state| Outcome::ending_in(state, 1.0, 0.0);
/// let mdp = counts.to_builder(&Shape::new([1]), 0.9, untried).build()?;
/// assert_eq!(mdp.continuing(0).1, [0.75]);
/// # Ok::<(), mdp_core::ModelError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Counts {
    rows: Vec<PairCounts>,
    /// Every row's tallies, each row in a run whose room is a power of two.
    tallies: Vec<OutcomeTally>,
    /// The place within its row of each (pair, outcome) of the long rows.
    places: HashMap<(u32, u64), u32>,
    tried: Vec<u32>,
}

#[derive(Debug, Clone, Copy, Default)]
struct PairCounts {
    visits: f64,
    begin: u32,
    len: u32,
}

impl Counts {
    /// No step of any of the `pairs` has been seen.
    pub fn new(pairs: usize) -> Self {
        Self { rows: vec![PairCounts::default(); pairs], ..Self::default() }
    }

    /// Grows the table to this number of `pairs`. The new ones are untried.
    pub fn widen(&mut self, pairs: usize) {
        self.rows.resize(pairs.max(self.rows.len()), PairCounts::default());
    }

    /// Counts `step`, which took `pair`. Returns whether this outcome of the pair is new.
    #[inline(always)]
    pub fn record(&mut self, pair: usize, step: &Transition) -> bool {
        let known = self.rows[pair].len as usize;
        self.add(pair, OutcomeTally::new(step.next, step.terminated(), step.reward, 1.0)) == known
    }

    /// Counts many steps of `pair` at once. Returns their place in [`Counts::tallies`], which
    /// never changes.
    #[inline(always)]
    pub fn add(&mut self, pair: usize, steps: OutcomeTally) -> usize {
        debug_assert!(steps.count > 0.0, "a tally counts something");
        let row = &mut self.rows[pair];
        row.visits += steps.count;
        let tallies = &mut self.tallies[row.begin as usize..][..row.len as usize];
        let place = if row.len <= SHORT_ROW {
            // Which outcome came is the least predictable thing in a step, so this has no branch.
            let found = tallies.iter().enumerate().fold(usize::MAX, |found, (place, tally)| {
                select_unpredictable(tally.key() == steps.key(), place, found)
            });
            Some(found).filter(|&found| found != usize::MAX)
        } else {
            self.places.get(&(pair as u32, steps.key())).map(|&place| place as usize)
        };
        match place {
            Some(place) => {
                tallies[place].merge(&steps);
                place
            }
            None => self.append(pair, steps),
        }
    }

    #[cold]
    fn append(&mut self, pair: usize, steps: OutcomeTally) -> usize {
        let row = &mut self.rows[pair];
        let (old_begin, place) = (row.begin as usize, row.len as usize);
        if place == 0 {
            self.tried.push(pair as u32);
        }
        if place == 0 || place.is_power_of_two() {
            // The last row can grow where it lies.
            let is_last = place > 0 && old_begin + place == self.tallies.len();
            let begin = if is_last { old_begin } else { self.tallies.len() };
            row.begin = u32::try_from(begin).expect("counts hold fewer than 2^32 tallies");
            if !is_last {
                self.tallies.extend_from_within(old_begin..old_begin + place);
            }
            self.tallies.resize(begin + (2 * place).max(1), OutcomeTally::default());
        }
        let tallies = &mut self.tallies[row.begin as usize..][..=place];
        tallies[place] = steps;
        row.len += 1;
        if row.len > SHORT_ROW {
            let unindexed = if row.len == SHORT_ROW + 1 { 0..=place } else { place..=place };
            self.places.extend(unindexed.map(|i| ((pair as u32, tallies[i].key()), i as u32)));
        }
        place
    }

    /// N(s,a)
    pub fn visits(&self, pair: usize) -> f64 {
        self.rows[pair].visits
    }

    /// The pairs that have been tried, in the order of their first tries.
    pub fn tried(&self) -> &[u32] {
        &self.tried
    }

    /// The distinct outcomes of `pair`, in the order of first sight.
    #[inline(always)]
    pub fn tallies(&self, pair: usize) -> &[OutcomeTally] {
        let PairCounts { begin, len, .. } = self.rows[pair];
        &self.tallies[begin as usize..][..len as usize]
    }

    /// The outcomes of `pair`, each as likely as it was frequent.
    #[inline]
    pub fn outcomes(&self, pair: usize) -> impl ExactSizeIterator<Item = Outcome> + Clone + '_ {
        let visits = self.visits(pair);
        self.tallies(pair).iter().map(move |tally| tally.outcome(tally.count / visits))
    }

    /// Σ p̂ `value(outcome)` for a tried `pair`.
    #[inline(always)]
    pub fn mean(&self, pair: usize, value: impl Fn(&OutcomeTally) -> f64) -> f64 {
        let weighted = self.tallies(pair).iter().map(|tally| tally.count * value(tally));
        weighted.sum::<f64>() / self.visits(pair)
    }

    /// r̂(s,a) for a tried `pair`.
    #[inline]
    pub fn mean_reward(&self, pair: usize) -> f64 {
        self.mean(pair, |tally| tally.mean_reward)
    }

    /// An outcome of a tried `pair`, drawn as often as it was seen.
    #[inline(always)]
    pub fn draw(&self, pair: usize, draw: Draw) -> &OutcomeTally {
        let tallies = self.tallies(pair);
        let (point, mut sum) = (draw.unit() * self.visits(pair), 0.0);
        let sums = tallies[..tallies.len() - 1].iter().map(|tally| {
            sum += tally.count;
            sum
        });
        // Stopping early costs a mispredicted branch, which only a long row repays.
        let passed = if tallies.len() <= SHORT_ROW as usize {
            sums.filter(|&sum| sum <= point).count()
        } else {
            sums.take_while(|&sum| sum <= point).count()
        };
        &tallies[passed]
    }

    /// The maximum-likelihood model on `shape`, ready for its start and labels.
    ///
    /// Its actions are those that were tried, and their ids are their numbers in `shape`. Where
    /// none was, action 0 stands for them all, with the one outcome `untried(state)`.
    ///
    /// # Panics
    /// If `shape` has more pairs than the counts.
    pub fn to_builder(
        &self,
        shape: &Shape,
        gamma: f64,
        untried: impl Fn(usize) -> Outcome,
    ) -> MdpBuilder {
        let mut builder = MdpBuilder::new(gamma);
        for state in 0..shape.states() {
            builder.state();
            let pairs = shape.pairs_of(state).enumerate();
            let mut tried = pairs.filter(|&(_, pair)| self.visits(pair) > 0.0).peekable();
            if tried.peek().is_none() && shape.actions(state) > 0 {
                builder.action(0, [untried(state)]);
            }
            tried.for_each(|(action, pair)| _ = builder.action(action, self.outcomes(pair)));
        }
        builder
    }
}

/// How often a pair led to one state with one ending, and what it paid there.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct OutcomeTally {
    /// s′
    pub next: u32,
    /// Whether the task ended. A time limit is no part of the model, so a cut step did not.
    pub terminated: bool,
    /// N(s,a,s′,d). It is positive, and need not be whole.
    pub count: f64,
    /// The mean of the rewards.
    pub mean_reward: f64,
    /// Σ (r − mean)²
    pub scatter: f64,
}

impl OutcomeTally {
    /// `count` steps that each paid `reward`.
    pub fn new(next: usize, terminated: bool, reward: f64, count: f64) -> Self {
        Self { next: next as u32, terminated, count, mean_reward: reward, scatter: 0.0 }
    }

    /// The outcome of a model that gives these steps this `probability`.
    pub fn outcome(&self, probability: f64) -> Outcome {
        let Self { next, mean_reward, terminated, .. } = *self;
        Outcome { probability, next: next as usize, reward: mean_reward, terminated }
    }

    fn key(&self) -> u64 {
        u64::from(self.next) << 1 | u64::from(self.terminated)
    }

    /// Pools two samples by Chan's form of Welford's update.
    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        let gap = other.mean_reward - self.mean_reward;
        self.count += other.count;
        self.scatter += other.scatter;
        // Most outcomes always pay the same, and are spared the division.
        if gap != 0.0 {
            self.mean_reward += gap * other.count / self.count;
            self.scatter += gap * other.count * (other.mean_reward - self.mean_reward);
        }
    }
}
