//! The outcomes of every pair, laid out so that a draw selects one quickly.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::{Pages, RowIndex};
use crate::random::Draw;
use crate::{Mdp, Outcome};

/// Up to this many outcomes are compared with a draw one by one.
const FEW_OUTCOMES: usize = 4;

/// An outcome, prepared for sampling.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Branch {
    /// The reward.
    pub reward: f64,
    /// The highest draw that selects this outcome or an earlier one.
    pub last_draw: u32,
    /// The next state, plus [`TERMINATED`](Self::TERMINATED) if the step terminates.
    pub link: u32,
}

impl Branch {
    /// A bit that no state has.
    pub const TERMINATED: u32 = 1 << 31;

    fn of(outcome: &Outcome, last_draw: u32) -> Self {
        let link = outcome.next as u32 + u32::from(outcome.terminated) * Self::TERMINATED;
        Self { reward: outcome.reward, last_draw, link }
    }

    /// The next state.
    pub fn next(&self) -> usize {
        (self.link & !Self::TERMINATED) as usize
    }

    /// Whether the step terminates.
    pub fn terminated(&self) -> bool {
        self.link >= Self::TERMINATED
    }
}

/// The memory that [`Outcomes`] borrows.
#[derive(Debug)]
pub(super) struct OutcomeTable {
    branches: Pages,
    per_entry: usize,
    first_shares: Vec<u32>,
}

impl OutcomeTable {
    pub fn new(mdp: &Mdp, index: &RowIndex) -> Self {
        let shape = mdp.shape();
        let most = (0..shape.pairs()).map(|pair| mdp.outcomes(pair).len()).max().unwrap_or(0);
        let per_entry = if most <= FEW_OUTCOMES { most } else { 0 };
        let length = if per_entry > 0 { most * index.entries() } else { 2 * mdp.outcome_count() };
        let (mut branches, mut first_shares, mut shares) = (Pages::zeroed(2 * length), vec![], 0);
        let table: &mut [Branch] = bytemuck::cast_slice_mut(&mut branches);
        let (mut outcomes, mut alias) = (Vec::new(), AliasMethod::default());
        for state in 0..shape.states() {
            for (pair, entry) in shape.pairs_of(state).zip(index.rows().of(state)) {
                outcomes.clear();
                outcomes.extend(mdp.outcomes(pair));
                if per_entry > 0 {
                    write_in_turn(&outcomes, &mut table[entry * per_entry..][..per_entry]);
                    continue;
                }
                first_shares.resize(entry + 1, shares as u32);
                let divided = alias.shares(outcomes.iter().map(|outcome| outcome.probability));
                for (outcome, &(last_draw, other)) in outcomes.iter().zip(divided) {
                    table[2 * shares] = Branch::of(outcome, last_draw);
                    table[2 * shares + 1] = Branch::of(&outcomes[other], u32::MAX);
                    shares += 1;
                }
            }
        }
        first_shares.push(shares as u32);
        Self { branches, per_entry, first_shares }
    }

    #[inline(always)]
    pub fn outcomes(&self) -> Outcomes<'_> {
        let Self { branches, per_entry, first_shares } = self;
        Outcomes { branches: bytemuck::cast_slice(branches), per_entry: *per_entry, first_shares }
    }
}

/// Divides the 2³² draws among `outcomes` in their order, and fills the rest of `row` with the last.
fn write_in_turn(outcomes: &[Outcome], row: &mut [Branch]) {
    let total: f64 = outcomes.iter().map(|outcome| outcome.probability).sum();
    let mut sum = 0.0;
    for (place, outcome) in outcomes.iter().enumerate() {
        sum += outcome.probability;
        row[place..].fill(Branch::of(outcome, last_draw(sum / total)));
    }
}

/// The outcomes of a model, by the entry that its [`RowIndex`] gives each pair.
#[derive(Debug, Clone, Copy)]
pub struct Outcomes<'a> {
    /// Those of one entry after another.
    pub branches: &'a [Branch],
    /// If every pair has few outcomes, the number that each is padded to. Otherwise it is 0, and they
    /// are drawn by the alias method, with two branches for each share of the draws.
    pub per_entry: usize,
    /// Where the shares of each entry then begin.
    first_shares: &'a [u32],
}

impl<'a> Outcomes<'a> {
    /// The same outcomes, whose [`per_entry`](Self::per_entry) the compiler can then see.
    pub fn padded_to(self, per_entry: usize) -> Self {
        Self { per_entry, ..self }
    }

    /// The outcome of `entry` that `draw` selects.
    #[inline(always)]
    pub fn select(&self, entry: usize, draw: Draw) -> &'a Branch {
        let (row, draw) = self.candidates(entry, draw);
        // No branch of the code depends on the draw, since the processor could only guess it.
        let later = |chosen, two: &'a [Branch]| {
            select_unpredictable(two[0].last_draw < draw.0, &two[1], chosen)
        };
        row.windows(2).fold(&row[0], later)
    }

    /// The few outcomes that [`select`](Self::select) reads, and the draw that decides among them.
    #[inline(always)]
    pub fn candidates(&self, entry: usize, draw: Draw) -> (&'a [Branch], Draw) {
        match self.per_entry {
            0 => {
                let (first, end) = (self.first_shares[entry], self.first_shares[entry + 1]);
                let (share, within) = share_of(draw, (end - first) as usize);
                (&self.branches.as_chunks::<2>().0[first as usize + share], within)
            }
            3 => (&self.branches.as_chunks::<3>().0[entry], draw),
            count => (&self.branches[entry * count..entry * count + count], draw),
        }
    }
}

/// The working memory of Walker's alias method, which draws one of n things in constant time.
///
/// The draws are cut into n equal shares. Each thing has a share of its own, and gives the part of
/// it that it does not need to one other thing, its alias.
#[derive(Default)]
pub(super) struct AliasMethod {
    shares: Vec<(u32, usize)>,
    /// By thing: the shares that it still needs.
    needs: Vec<f64>,
    light: Vec<usize>,
    heavy: Vec<usize>,
}

impl AliasMethod {
    /// For each of the positive `weights`, the last draw within its share that it keeps, and its alias.
    pub fn shares(&mut self, weights: impl Iterator<Item = f64>) -> &[(u32, usize)] {
        let Self { shares, needs, light, heavy } = self;
        shares.clear();
        needs.clear();
        light.clear();
        heavy.clear();
        needs.extend(weights);
        let mean = needs.iter().sum::<f64>() / needs.len() as f64;
        for (thing, need) in needs.iter_mut().enumerate() {
            *need /= mean;
            shares.push((u32::MAX, thing));
            if *need < 1.0 { light.push(thing) } else { heavy.push(thing) }
        }
        while let (Some(giver), Some(&taker)) = (light.pop(), heavy.last()) {
            shares[giver] = (last_draw(needs[giver]), taker);
            needs[taker] -= 1.0 - needs[giver];
            if needs[taker] < 1.0 {
                light.extend(heavy.pop());
            }
        }
        shares
    }
}

/// The highest of the lowest draws that together have this `probability`.
pub(super) fn last_draw(probability: f64) -> u32 {
    ((probability * Draw::RANGE).round() - 1.0) as u32
}

/// The share that `draw` selects among `count`, and the draw within it. They are the high and the low
/// half of the product of the two.
pub(super) fn share_of(draw: Draw, count: usize) -> (usize, Draw) {
    (draw.below(count), Draw(draw.0.wrapping_mul(count as u32)))
}
