//! The equations of one policy.

use mdp_core::graph::{NONE, RecurrentClasses};
use mdp_core::{Mdp, Policy, bellman};

/// V(s) = `reward` + `discount` Σ weight V(s′), where the discounted weights and the exit chance sum to 1.
#[derive(Clone, Copy)]
pub struct Equation<'a> {
    pub reward: f64,
    pub exit_chance: f64,
    pub next: &'a [u32],
    pub weight: &'a [f64],
    pub discount: f64,
}

/// The equations of the policy that takes `actions[s]` in each state, or stops if there is no such action.
pub fn equations_of<'a>(mdp: &'a Mdp, actions: &[u32]) -> impl Fn(usize) -> Equation<'a> + Copy {
    let stops = Equation { reward: 0.0, exit_chance: 1.0, next: &[], weight: &[], discount: 1.0 };
    #[inline(always)]
    move |state| mdp.shape().chosen(state, actions[state]).map_or(stops, |p| Equation::of(mdp, p))
}

impl<'a> Equation<'a> {
    #[inline(always)]
    pub fn of(mdp: &'a Mdp, pair: usize) -> Self {
        let ((next, weight), exit_chance) = (mdp.continuing(pair), bellman::exit_chance(mdp, pair));
        Self { reward: mdp.mean_reward(pair), exit_chance, next, weight, discount: mdp.gamma() }
    }

    /// The equation that also stops with this chance at each step, which is lost in a row's rounding.
    pub fn with_extra_exit_chance(self, extra: f64) -> Self {
        Self { exit_chance: self.exit_chance + extra, ..self }
    }

    /// Each next state, with its discounted weight.
    pub fn terms(self) -> impl DoubleEndedIterator<Item = (usize, f64)> + Clone {
        let terms = self.next.iter().zip(self.weight);
        terms.map(move |(&next, weight)| (next as usize, self.discount * weight))
    }

    /// The terms that lead away from `state`, whose equation this is.
    pub fn moves(self, state: usize) -> impl DoubleEndedIterator<Item = (usize, f64)> + Clone {
        self.terms().filter(move |&(next, _)| next != state)
    }

    /// 1 − γ P(s | s), found without subtraction. Dividing by it solves the self-loop.
    pub fn leaving(self, state: usize) -> f64 {
        self.moves(state).fold(self.exit_chance, |sum, (_, weight)| sum + weight)
    }

    /// Adds to `arrivals` where one step takes this much `mass`.
    pub fn send(self, mass: f64, arrivals: &mut [f64]) {
        self.terms().for_each(|(next, weight)| arrivals[next] += mass * weight);
    }
}

/// Equations that are no model's own, as a sparse matrix. It is written row by row.
#[derive(Default)]
pub struct Chain {
    rows: Vec<ChainRow>,
    next: Vec<u32>,
    weight: Vec<f64>,
}

struct ChainRow {
    begin: u32,
    end: u32,
    reward: f64,
    exit_chance: f64,
}

impl Chain {
    /// Removes every row, and keeps the memory.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.next.clear();
        self.weight.clear();
    }

    /// A copy of `equations`, in which each step that is not `kept(state, next)` exits.
    pub fn cut<'a>(
        equations: impl Iterator<Item = Equation<'a>>,
        kept: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut cut = Self::default();
        for (state, mut own) in equations.enumerate() {
            for (next, weight) in own.terms() {
                if kept(state, next) { cut.push(next, weight) } else { own.exit_chance += weight }
            }
            cut.end_row(own.reward, own.exit_chance);
        }
        cut
    }

    /// The equations of the policy that takes `actions`.
    pub fn of(mdp: &Mdp, actions: &[u32]) -> Self {
        Self::cut((0..mdp.states()).map(equations_of(mdp, actions)), |_, _| true)
    }

    /// Adds a term to the row that is being written.
    #[inline]
    pub fn push(&mut self, next: usize, weight: f64) {
        self.next.push(next as u32);
        self.weight.push(weight);
    }

    /// Like `push`, but adds to the row's term for `next` if it has one. `slots` begins as a 0 for each
    /// state, and remembers where its latest term is.
    #[inline]
    pub fn merge(&mut self, next: usize, weight: f64, slots: &mut [u32]) {
        if slots[next] > self.written() {
            self.weight[slots[next] as usize - 1] += weight;
        } else {
            self.push(next, weight);
            slots[next] = self.next.len() as u32;
        }
    }

    #[inline]
    pub fn end_row(&mut self, reward: f64, exit_chance: f64) {
        let (begin, end) = (self.written(), self.next.len() as u32);
        self.rows.push(ChainRow { begin, end, reward, exit_chance });
    }

    /// The number of terms in the rows that have been ended.
    fn written(&self) -> u32 {
        self.rows.last().map_or(0, |row| row.end)
    }

    pub fn states(&self) -> usize {
        self.rows.len()
    }

    /// The work of one sweep.
    pub fn size(&self) -> usize {
        self.states() + self.next.len()
    }

    #[inline(always)]
    pub fn equation(&self, state: usize) -> Equation<'_> {
        let ChainRow { begin, end, reward, exit_chance } = self.rows[state];
        let span = begin as usize..end as usize;
        let (next, weight) = (&self.next[span.clone()], &self.weight[span]);
        Equation { reward, exit_chance, next, weight, discount: 1.0 }
    }

    pub fn equations(&self) -> impl Iterator<Item = Equation<'_>> {
        (0..self.states()).map(|state| self.equation(state))
    }

    pub fn recurrent_classes(&self) -> RecurrentClasses {
        let can_end = |state: usize| self.rows[state].exit_chance > 0.0;
        RecurrentClasses::find(self.states(), |state| self.equation(state).next, can_end)
    }
}

/// The equations of a policy that may be random, over the states that it can reach.
pub struct PolicyChain {
    pub chain: Chain,
    /// By row: its state. And by state: its row, or `NONE`.
    pub states: Vec<u32>,
    rows: Vec<u32>,
}

impl PolicyChain {
    /// The rows are in the order of a breadth-first search from the start. Neighbours stay close,
    /// which elimination needs, and a sweep seldom waits for the value that it has just written.
    pub fn new(mdp: &Mdp, policy: &Policy) -> Self {
        let starts = (0..mdp.states() as u32).filter(|&state| mdp.start()[state as usize] > 0.0);
        let (mut states, mut rows) = (Vec::from_iter(starts), vec![NONE; mdp.states()]);
        states.iter().zip(0..).for_each(|(&state, row)| rows[state as usize] = row);
        let (mut chain, mut slots) = (Chain::default(), vec![0; mdp.states()]);
        while let Some(state) = states.get(chain.states()).map(|&state| state as usize) {
            let (mut reward, mut exit_chance) = (0.0, f64::from(mdp.is_terminal(state)));
            for (action, chance) in policy.choices(state) {
                let own = Equation::of(mdp, mdp.shape().pair(state, action));
                for (next, weight) in own.terms() {
                    if rows[next] == NONE {
                        rows[next] = states.len() as u32;
                        states.push(next as u32);
                    }
                    chain.merge(rows[next] as usize, chance * weight, &mut slots);
                }
                reward += chance * own.reward;
                exit_chance += chance * own.exit_chance;
            }
            chain.end_row(reward, exit_chance);
        }
        Self { chain, states, rows }
    }

    pub fn contains(&self, state: usize) -> bool {
        self.rows[state] != NONE
    }

    /// The entry of each row, from a table by state.
    pub fn by_row(&self, by_state: &[f64]) -> Vec<f64> {
        self.states.iter().map(|&state| by_state[state as usize]).collect()
    }

    /// The entry of each state, from a table by row. A state that is out of reach gets `elsewhere`.
    pub fn by_state(&self, by_row: &[f64], elsewhere: f64) -> Vec<f64> {
        self.rows.iter().map(|&row| *by_row.get(row as usize).unwrap_or(&elsewhere)).collect()
    }
}
