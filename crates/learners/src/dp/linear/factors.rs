//! Gaussian elimination on a sparse chain: I − P = L U.
//!
//! Each equation is rewritten in terms of later states alone, and the last is then solved first.
//! The pivot 1 − P(s, s) is found by adding up the ways of leaving s, as Grassmann, Taksar and
//! Heyman do. No weight is ever subtracted from another. So with rewards of one sign, every value
//! keeps its digits however long an episode lasts (O'Cinneide 1993).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::chain::Equation;
use super::krylov::add;
use crate::dp::options::Progress;

/// The most weights and multiplications that [`Factors::of`] spends.
const MAX_FILL: usize = 50_000_000;
const MAX_COST: usize = 20_000_000_000;

/// All but `order` is indexed by place in the order of elimination.
#[derive(Default)]
pub struct Factors {
    /// The states, in that order.
    order: Vec<usize>,
    /// The share of each earlier row that was added to a row, and the factor that then scaled it.
    lower: RunRows,
    scales: Vec<f64>,
    /// The rewritten equations.
    pub upper: RunRows,
    pub exit_chances: Vec<f64>,
}

impl Factors {
    /// The factors of a chain that finishes, unless they would be too large.
    pub fn of<'a>(states: usize, equation: impl Fn(usize) -> Equation<'a>) -> Option<Self> {
        let order = EliminationOrder::minimum_degree(states, &equation);
        let fits = order.fill <= MAX_FILL && order.cost <= MAX_COST;
        fits.then(|| Self::in_order(order, equation, &Progress::default()))?
    }

    /// Returns `None` if it is cancelled.
    pub fn in_order<'a>(
        EliminationOrder { states, place, .. }: EliminationOrder,
        equation: impl Fn(usize) -> Equation<'a>,
        progress: &Progress,
    ) -> Option<Self> {
        let Self { mut lower, mut scales, mut upper, mut exit_chances, .. } = Self::default();
        // The row being rewritten, by place, and the places that it mentions.
        let (mut row, mut mentioned) = (vec![0.0; states.len()], StateSet::new(states.len()));
        let mut multiplications = 0;
        for (own, &state) in states.iter().enumerate() {
            if progress.is_cancelled() {
                return None;
            }
            let (mut exit_chance, mut moving) = (equation(state).exit_chance, 0.0);
            for (next, weight) in equation(state).terms() {
                row[place[next]] += weight;
                mentioned.insert(place[next]..place[next] + 1);
            }
            while let Some(other) = mentioned.pop_first() {
                let share = std::mem::take(&mut row[other]);
                if other < own {
                    lower.push(other, share);
                    exit_chance += share * exit_chances[other];
                    for (later, weights) in upper.runs(other) {
                        mentioned.insert(later.clone());
                        multiplications += later.len();
                        add(&mut row[later], share, weights);
                    }
                } else if other > own {
                    upper.push(other, share);
                    moving += share;
                }
            }
            let scale = 1.0 / (exit_chance + moving);
            lower.end_row(1.0);
            upper.end_row(scale);
            scales.push(scale);
            exit_chances.push(exit_chance * scale);
        }
        // Each weight is scaled once, and used once to substitute.
        progress.add_work(multiplications + 2 * upper.weights.len());
        Some(Self { order: states, lower, scales, upper, exit_chances })
    }

    /// V = `reward` + P V
    pub fn solve(&self, reward: impl Fn(usize) -> f64) -> Vec<f64> {
        self.solve_with(reward, |own, reward, values| self.upper.add_to(reward, own, values))
    }

    /// [`Factors::solve`] in any kind of number. `value(own, reward, values)` solves the rewritten
    /// equation at the place `own`, from its reward and the values at later places.
    pub fn solve_with<T: Copy + Default>(
        &self,
        reward: impl Fn(usize) -> f64,
        value: impl Fn(usize, f64, &[T]) -> T,
    ) -> Vec<T> {
        let mut rewards: Vec<f64> = self.order.iter().map(|&state| reward(state)).collect();
        for own in 0..rewards.len() {
            rewards[own] = self.lower.add_to(rewards[own], own, &rewards) * self.scales[own];
        }
        let mut values = vec![T::default(); rewards.len()];
        for own in (0..rewards.len()).rev() {
            values[own] = value(own, rewards[own], &values);
        }
        self.by_state(values)
    }

    /// x = `start` + Pᵀ x: the expected visits to each state.
    pub fn visits(&self, start: &[f64]) -> Vec<f64> {
        let mut visits: Vec<f64> = self.order.iter().map(|&state| start[state]).collect();
        for own in 0..visits.len() {
            self.upper.terms(own).for_each(|(later, weight)| visits[later] += visits[own] * weight);
        }
        for own in (0..visits.len()).rev() {
            // A state that is never reached may have a pivot that has underflowed.
            if visits[own] > 0.0 {
                visits[own] *= self.scales[own];
                self.lower.terms(own).for_each(|(to, share)| visits[to] += visits[own] * share);
            }
        }
        self.by_state(visits)
    }

    fn by_state<T: Copy>(&self, in_order: Vec<T>) -> Vec<T> {
        let mut by_state = in_order.clone();
        self.order.iter().zip(in_order).for_each(|(&state, entry)| by_state[state] = entry);
        by_state
    }
}

/// Sparse rows whose columns are kept as runs of consecutive ones, which suit vector instructions.
#[derive(Default)]
pub struct RunRows {
    runs: Vec<Range<u32>>,
    weights: Vec<f64>,
    /// By row: where its runs and its weights begin, and where its runs end.
    rows: Vec<[usize; 3]>,
    /// Where those of the row that is being written begin.
    first_run: usize,
    first_weight: usize,
}

impl RunRows {
    fn push(&mut self, column: usize, weight: f64) {
        self.weights.push(weight);
        match self.runs[self.first_run..].last_mut() {
            Some(run) if run.end as usize == column => run.end += 1,
            _ => self.runs.push(column as u32..column as u32 + 1),
        }
    }

    /// Multiplies the row that is being written by `scale`, and begins the next.
    fn end_row(&mut self, scale: f64) {
        self.weights[self.first_weight..].iter_mut().for_each(|weight| *weight *= scale);
        self.rows.push([self.first_run, self.first_weight, self.runs.len()]);
        (self.first_run, self.first_weight) = (self.runs.len(), self.weights.len());
    }

    /// Each run of columns in `row`, with its weights.
    fn runs(&self, row: usize) -> impl Iterator<Item = (Range<usize>, &[f64])> {
        let [first_run, mut at, last_run] = self.rows[row];
        self.runs[first_run..last_run].iter().map(move |run| {
            at += run.len();
            (run.start as usize..run.end as usize, &self.weights[at - run.len()..at])
        })
    }

    /// Each column of `row`, with its weight.
    pub fn terms(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.runs(row).flat_map(|(columns, weights)| columns.zip(weights.iter().copied()))
    }

    /// `start` + Σ weight × value, over `row`.
    fn add_to(&self, start: f64, row: usize, values: &[f64]) -> f64 {
        self.terms(row).fold(start, |sum, (column, weight)| sum + weight * values[column])
    }
}

/// A bit for each state, and a heap of the words that are in use.
struct StateSet {
    words: Vec<u64>,
    in_use: BinaryHeap<Reverse<usize>>,
}

impl StateSet {
    fn new(states: usize) -> Self {
        Self { words: vec![0; states.div_ceil(64)], in_use: BinaryHeap::new() }
    }

    fn insert(&mut self, mut states: Range<usize>) {
        while !states.is_empty() {
            let (word, bit) = (states.start / 64, states.start % 64);
            let count = states.len().min(64 - bit);
            if self.words[word] == 0 {
                self.in_use.push(Reverse(word));
            }
            self.words[word] |= u64::MAX >> (64 - count) << bit;
            states.start += count;
        }
    }

    fn pop_first(&mut self) -> Option<usize> {
        let &Reverse(word) = self.in_use.peek()?;
        let bits = self.words[word];
        self.words[word] = bits & (bits - 1);
        if self.words[word] == 0 {
            self.in_use.pop();
        }
        Some(word * 64 + bits.trailing_zeros() as usize)
    }
}

/// The order in which elimination takes the states, which decides its cost.
pub struct EliminationOrder {
    /// The states in this order, and by state, its place in it.
    pub states: Vec<usize>,
    pub place: Vec<usize>,
    /// About how many weights each factor keeps.
    pub fill: usize,
    /// About how many multiplications it takes.
    pub cost: usize,
}

impl EliminationOrder {
    /// The states' own order. Its fill and its cost are upper bounds.
    pub fn natural<'a>(states: usize, equation: impl Fn(usize) -> Equation<'a>) -> Self {
        // `fill_before[k]` is the length of the first k rewritten rows together.
        let (mut fill_before, mut cost, mut farthest) = (vec![0; states + 1], 0usize, 0);
        for state in 0..states {
            let next = equation(state).terms().map(|(next, _)| next);
            let (first, last) = next.fold((state, state), |(a, b), to| (a.min(to), b.max(to)));
            farthest = last.max(farthest);
            cost = cost.saturating_add(fill_before[state] - fill_before[first]);
            fill_before[state + 1] = fill_before[state] + farthest - state + 1;
        }
        let place = Vec::from_iter(0..states);
        Self { states: place.clone(), place, fill: fill_before[states], cost }
    }

    /// An order that keeps the rows short: approximate minimum degree.
    pub fn minimum_degree<'a>(states: usize, equation: impl Fn(usize) -> Equation<'a>) -> Self {
        // The library wants each row in order, with its diagonal and no repeats.
        let (mut begin, mut next, mut row) = (vec![0], Vec::new(), Vec::new());
        for state in 0..states {
            row.extend(equation(state).terms().map(|(next, _)| next).chain([state]));
            row.sort_unstable();
            row.dedup();
            next.append(&mut row);
            begin.push(next.len());
        }
        let (states, place, info) = amd::order(states, &begin, &next, &Default::default())
            .expect("a chain is a valid square matrix");
        Self { states, place, fill: info.lnz, cost: info.n_mult_subs_lu }
    }
}
