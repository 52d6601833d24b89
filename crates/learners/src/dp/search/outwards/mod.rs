//! Strategies that work outwards from a goal.

mod block;
mod order;

use mdp_core::graph::Lists;
use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::options::Progress;
use crate::dp::proof::{Guess, NOISE, chunk_length, every_step_costs, higher};
use block::{BLOCK, Block};

pub use order::{BestFirst, is_well_connected};

/// The window reaches about this many steps past its first block.
const WINDOW_STEPS: usize = 48;
/// It doubles each time that it has stood still for this many passes.
const PASSES_TO_WIDEN: usize = 32;
/// The longest stride of a model that is like a chain.
const NARROW: usize = 8;

/// Modified policy iteration by Gauss-Seidel sweeps, outwards from the goal.
///
/// The states are renumbered [best first](order), and cut into blocks. Values settle near the
/// goal first, and nothing far beyond can be right until they have. So only a window is swept, which
/// begins at the first block that is out of date, and stays in the cache as it moves outwards.
/// If that is [too slow](Pace), the sweeps are over-relaxed, and then given up.
pub struct GaussSeidel {
    order: Vec<u32>,
    blocks: Vec<Block>,
    /// By block: the blocks that read its values.
    readers: Lists,
}

impl GaussSeidel {
    /// `order` has each state that has actions.
    pub fn new(mdp: &Mdp, order: Vec<u32>) -> Self {
        let mut place = vec![0; mdp.states()];
        order.iter().zip(0..).for_each(|(&state, index)| place[state as usize] = index);
        let chunks = order.par_chunks(BLOCK).with_min_len(16);
        let blocks: Vec<Block> = chunks.map(|states| Block::new(mdp, states, &place)).collect();
        let reads = (blocks.iter().zip(0..))
            .flat_map(|(block, reader)| block.reads.iter().map(move |&read| (read, reader)));
        Self { readers: Lists::group(blocks.len(), reads), order, blocks }
    }

    /// Sweeps while that goes well. Unless every state ends within `residual`, it fails with
    /// the largest change of late.
    pub fn run(
        &mut self,
        guess: &mut Guess,
        residual: f64,
        progress: &Progress,
    ) -> Result<(), f64> {
        let mut values: Vec<f64> =
            self.order.iter().map(|&state| guess.values[state as usize]).collect();
        self.blocks.iter_mut().for_each(Block::restart);
        // A state may be off by its own last change, and by what it has not been told of.
        let settled = self.settle(&mut values, 0.7 * residual, progress);
        guess.values.fill(0.0);
        let actions = self.blocks.iter().flat_map(Block::actions);
        for ((&state, value), action) in self.order.iter().zip(values).zip(actions) {
            (guess.values[state as usize], guess.actions[state as usize]) = (value, action);
        }
        settled
    }

    /// Whether steps are so short in this order that elimination costs only a few sweeps.
    fn is_narrow(&self) -> bool {
        self.blocks.iter().all(|block| block.stride <= NARROW)
    }

    fn settle(
        &mut self,
        values: &mut [f64],
        residual: f64,
        progress: &Progress,
    ) -> Result<(), f64> {
        let count = self.blocks.len();
        let mut stale = vec![true; count];
        // By block: the sum of its changes, and the part that its readers have not been told of.
        let (mut travel, mut untold) = (vec![0.0; count], vec![0.0; count]);
        let (mut first, mut farthest, mut stalled) = (0, 0, 0);
        let (mut pace, mut fallback) = (Pace::new(count), Vec::new());
        while first < count && !progress.is_cancelled() {
            // If the window stops moving, what it waits for may lie beyond it.
            let length = (WINDOW_STEPS * self.blocks[first].stride / BLOCK + 2)
                << (stalled / PASSES_TO_WIDEN).min(20);
            let (mut swept, mut most) = (0, 0.0);
            let window = first..count.min(first + length);
            for index in window {
                if !stale[index] {
                    continue;
                }
                let block = &mut self.blocks[index];
                let (change, was_greedy) = block.sweep(values, &travel, residual);
                (swept, most, stale[index]) = (swept + 1, higher(most, change), !was_greedy);
                travel[index] += change;
                untold[index] += change;
                if untold[index] > block.noise {
                    untold[index] = 0.0;
                    let readers = self.readers.of(index);
                    readers.iter().for_each(|&reader| stale[reader as usize] = true);
                    first = readers.first().map_or(first, |&reader| first.min(reader as usize));
                }
            }
            progress.record(swept * BLOCK, most);
            first += stale[first..].iter().take_while(|&&stale| !stale).count();
            (farthest, stalled) =
                if first > farthest { (first, 0) } else { (farthest, stalled + 1) };
            match pace.judge(swept, most, farthest) {
                NextMove::GoOn => {}
                NextMove::OverRelax if !self.is_narrow() => {
                    fallback = values.to_vec();
                    self.blocks.iter_mut().for_each(Block::over_relax);
                }
                verdict => {
                    if verdict == NextMove::Diverging {
                        values.copy_from_slice(&fallback);
                    }
                    return Err(pace.earlier_change);
                }
            }
        }
        Ok(())
    }
}

/// They are judged after this many sweeps of every block, or this many once they are over-relaxed.
const PERIOD: usize = 40;
const RELAXED_PERIOD: usize = 250;
/// In each period, the largest change must fall by this factor, or this share of the blocks settle.
const MIN_FALL: f64 = 3.0;
const MIN_SHARE: f64 = 0.03;
/// Over-relaxed sweeps are diverging once the change has grown by this factor.
const MAX_GROWTH: f64 = 1e4;

#[derive(PartialEq)]
enum NextMove {
    GoOn,
    OverRelax,
    Diverging,
    Stalled,
}

/// Whether sweeps are going well enough to go on with.
#[derive(Default)]
struct Pace {
    blocks: usize,
    /// The blocks swept in this period.
    swept: usize,
    /// The largest change in the second half of this period, and in that of the last.
    change: f64,
    earlier_change: f64,
    earlier_settled: usize,
    /// The change at which over-relaxation began.
    relaxed_at: Option<f64>,
    /// Whether an over-relaxed period has gone badly.
    warned: bool,
}

impl Pace {
    pub fn new(blocks: usize) -> Self {
        Self { blocks, earlier_change: f64::INFINITY, ..Self::default() }
    }

    /// Takes note of one pass over `swept` blocks, after which the first `settled` are done.
    pub fn judge(&mut self, swept: usize, change: f64, settled: usize) -> NextMove {
        if self.relaxed_at.is_some_and(|start| change > MAX_GROWTH * start) {
            return NextMove::Diverging;
        }
        let period = self.blocks * if self.relaxed_at.is_some() { RELAXED_PERIOD } else { PERIOD };
        self.swept += swept;
        if 2 * self.swept >= period {
            self.change = higher(self.change, change);
        }
        if self.swept < period {
            return NextMove::GoOn;
        }
        let falls = MIN_FALL * self.change < self.earlier_change;
        let advances = (settled - self.earlier_settled) as f64 > MIN_SHARE * self.blocks as f64;
        (self.swept, self.earlier_settled) = (0, settled);
        self.earlier_change = std::mem::take(&mut self.change);
        if falls || advances {
            NextMove::GoOn
        } else if self.relaxed_at.is_none() {
            self.relaxed_at = Some(self.earlier_change);
            NextMove::OverRelax
        } else if !std::mem::replace(&mut self.warned, true) {
            // While the policy is still changing, the values may hold their pace for a while.
            NextMove::GoOn
        } else {
            NextMove::Stalled
        }
    }
}

/// Dijkstra's algorithm, for a model in which every step costs and nothing is left to chance.
///
/// It answers if the goal is in reach from everywhere. At γ = 1 the model then needs no reduction.
pub fn shortest_paths(mdp: &Mdp, progress: &Progress) -> Option<Guess> {
    if !(mdp.max_outcomes() == 1 && mdp.is_episodic() && every_step_costs(mdp)) {
        return None;
    }
    progress.record(mdp.states(), 0.0);
    let mut values = BestFirst::of(mdp).worth;
    (0..mdp.states()).filter(|&state| mdp.is_terminal(state)).for_each(|state| values[state] = 0.0);
    let mut actions = vec![0; mdp.states()];
    let states = actions.par_iter_mut().enumerate().with_min_len(chunk_length(mdp));
    let is_fixed_point = states.all(|(state, chosen)| {
        let (action, value) = bellman::best(mdp, state, &values);
        *chosen = action as u32;
        (value - values[state]).abs() <= NOISE * value.abs() && value.is_finite()
    });
    is_fixed_point.then_some(Guess { values, actions })
}
