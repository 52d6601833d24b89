//! One run's agent, as its method sees it.

use std::ops::{Deref, Range};

use mdp_core::Transition;
use mdp_core::random::Word;

use crate::explore::{Explorer, greedy};
use crate::indexing::Rows;
use crate::lanes::prefetch;
use crate::rule::{Lookahead, Step, move_toward};
use crate::schedule::Rate;

/// A step, with its places in the agent's table. It dereferences to its [`Transition`].
#[derive(Debug, Clone, Copy)]
pub struct Experience {
    /// The entry that holds V(s), or Q(s,a).
    pub entry: usize,
    /// s′; or after termination [`Agent::end`], so that a target needs no mask.
    pub successor: usize,
    /// The value of what the agent does next, if the method chooses first.
    pub(crate) next_value: Option<f64>,
    pub(crate) transition: Transition,
}

impl Deref for Experience {
    type Target = Transition;

    #[inline(always)]
    fn deref(&self) -> &Transition {
        &self.transition
    }
}

/// An update that is worked out, and not yet made: an entry's new value and count of visits.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Update {
    pub entry: usize,
    pub value: f64,
    pub visits: f64,
}

/// The table of one run, with its step sizes and its way to act.
///
/// A predictor holds V and follows a given policy. A controller holds Q and explores. A method that
/// speaks only of entries serves both.
pub struct Agent<'a> {
    /// V or Q, by entry.
    pub values: &'a mut [f64],
    /// The discount γ.
    pub gamma: f64,
    /// By entry; empty unless α counts them.
    pub(crate) visits: &'a mut [f64],
    pub(crate) alpha: &'a mut Rate,
    pub(crate) explorer: &'a mut Explorer,
    pub(crate) rows: Rows<'a>,
    pub(crate) predicts: bool,
    pub(crate) is_large: bool,
}

/// What the agents of a batch have in common.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub rows: Rows<'a>,
    pub gamma: f64,
    pub predicts: bool,
    /// Whether the tables are too large to stay in the cache.
    pub is_large: bool,
    /// The number of a run's values, and of their counts of visits, which is the same or 0.
    pub length: usize,
    pub counted: usize,
    /// An entry of no row, for a lane that has nothing to update.
    pub spare: usize,
    /// How far apart the numbers of two runs are.
    pub stride: usize,
}

impl<'a> Layout<'a> {
    /// The agent whose values and visits begin `numbers`.
    #[inline(always)]
    pub fn agent(
        self,
        numbers: &'a mut [f64],
        alpha: &'a mut Rate,
        explorer: &'a mut Explorer,
    ) -> Agent<'a> {
        let Self { rows, gamma, predicts, is_large, .. } = self;
        let (values, rest) = numbers.split_at_mut(self.length.min(numbers.len()));
        let counted = self.counted.min(rest.len());
        let visits = &mut rest[..counted];
        Agent { values, gamma, visits, alpha, explorer, rows, predicts, is_large }
    }
}

impl Agent<'_> {
    /// A state after the model's last, which stands for termination. Its values are 0.
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.rows.end
    }

    /// The entries of `state`: one for each action, or for a predictor just one.
    #[inline(always)]
    pub fn entries(&self, state: usize) -> Range<usize> {
        self.rows.of(state)
    }

    /// Q(`state`, ·)
    #[inline(always)]
    pub fn row(&self, state: usize) -> &[f64] {
        &self.values[self.entries(state)]
    }

    /// max Q(`state`, ·)
    #[inline(always)]
    pub fn max(&self, state: usize) -> f64 {
        greedy::max(self.row(state))
    }

    /// The value of `state` under the agent's own behaviour: V(s), or Σ π(a|s) Q(s,a).
    #[inline(always)]
    pub fn expected(&self, state: usize) -> f64 {
        self.lookahead(state, None, self.values).expected()
    }

    /// The value of what the agent does after `step`: V(s′), or as [`Lookahead::chosen`].
    #[inline(always)]
    pub fn next_value(&self, step: &Experience) -> f64 {
        step.next_value.unwrap_or_else(|| self.expected(step.successor))
    }

    /// Q(`state`, `action`), or with no action its expectation. For a predictor, V(`state`).
    #[inline(always)]
    pub(crate) fn value_of(&self, state: usize, action: Option<usize>) -> f64 {
        match action {
            _ if self.predicts => self.values[state],
            Some(action) => self.row(state)[action],
            None => self.expected(state),
        }
    }

    /// π(`action` | `state`), for a controller's next choice there.
    #[inline(always)]
    pub fn probability(&self, state: usize, action: usize) -> f64 {
        self.explorer.probability(state, self.row(state), action)
    }

    /// Counts an update of `entry`, and returns its step size α.
    #[inline(always)]
    pub fn visit(&mut self, entry: usize) -> f64 {
        self.alpha.visit(self.visits, entry)
    }

    /// The step size that the next [`visit`](Self::visit) would return.
    #[inline(always)]
    pub fn step_size(&self, entry: usize) -> f64 {
        self.alpha.peek(self.visits, entry)
    }

    /// Moves `entry` toward `target` by its step size.
    #[inline(always)]
    pub fn learn(&mut self, entry: usize, target: f64) {
        let alpha = self.visit(entry);
        self.values[entry] = move_toward(self.values[entry], alpha, target);
    }

    /// Fills in `update` with what [`learn`](Self::learn) would now do to its entry.
    #[inline(always)]
    pub(crate) fn propose(&self, update: &mut Update, target: f64) {
        let (value, alpha) = (self.values[update.entry], self.step_size(update.entry));
        if !self.visits.is_empty() {
            update.visits = self.visits[update.entry] + 1.0;
        }
        update.value = move_toward(value, alpha, target);
    }

    /// Makes an update, in place of any that its entry has had since it was proposed.
    #[inline(always)]
    pub(crate) fn commit(&mut self, update: &Update) {
        self.values[update.entry] = update.value;
        if !self.visits.is_empty() {
            self.visits[update.entry] = update.visits;
        }
    }

    /// Calls `work`, compiled apart for the common numbers of actions so that its loops unroll.
    #[inline(always)]
    pub(crate) fn unrolled<T>(&mut self, mut work: impl FnMut(&mut Agent) -> T) -> T {
        match self.rows.width {
            1 => work(&mut self.with_width(1)),
            4 => work(&mut self.with_width(4)),
            6 => work(&mut self.with_width(6)),
            _ => work(self),
        }
    }

    /// The same agent, whose `width` the compiler can then see.
    #[inline(always)]
    pub(crate) fn with_width(&mut self, width: usize) -> Agent<'_> {
        let Self { values, visits, alpha, explorer, .. } = self;
        Agent { values, visits, alpha, explorer, rows: self.rows.with_width(width), ..*self }
    }

    /// `step` as a [`Rule`](crate::Rule) sees it.
    #[inline(always)]
    pub fn view(&self, step: &Experience) -> Step<impl Lookahead> {
        let next = self.lookahead(step.successor, step.next_value, self.values);
        let (value, terminated) = (self.values[step.entry], step.terminated());
        Step { value, reward: step.reward, gamma: self.gamma, terminated, next }
    }

    /// The values of `state` in `table`, which is laid out like the agent's own.
    #[inline(always)]
    pub(crate) fn lookahead<'a>(
        &'a self,
        state: usize,
        chosen: Option<f64>,
        table: &'a [f64],
    ) -> impl Lookahead {
        let explorer = (!self.predicts && state != self.end()).then_some(&*self.explorer);
        NextState { explorer, state, chosen, row: &table[self.entries(state)] }
    }

    /// Starts to load the row of `state`, if the table is too large for the cache.
    #[inline(always)]
    pub(crate) fn prefetch_row(&self, state: usize) {
        if self.is_large {
            let row = self.entries(state);
            prefetch(self.values, row.start, row.len());
        }
    }

    /// Finds the places of `step`.
    #[inline(always)]
    pub(crate) fn locate(&self, step: &Transition) -> Experience {
        let action = if self.predicts { 0 } else { step.action };
        Experience {
            entry: self.entries(step.state).start + action,
            successor: self.rows.successor(step.next, step.terminated()),
            next_value: None,
            transition: *step,
        }
    }

    #[inline(always)]
    pub(crate) fn choose(&mut self, word: Word, state: usize) -> usize {
        self.explorer.choose_with(word, state, &self.values[self.rows.of(state)])
    }
}

struct NextState<'a> {
    /// `None` where there is no choice among values.
    explorer: Option<&'a Explorer>,
    state: usize,
    chosen: Option<f64>,
    row: &'a [f64],
}

impl Lookahead for NextState<'_> {
    #[inline(always)]
    fn max(&self) -> f64 {
        greedy::max(self.row)
    }

    #[inline(always)]
    fn expected(&self) -> f64 {
        self.explorer.map_or(self.row[0], |explorer| explorer.expected(self.state, self.row))
    }

    #[inline(always)]
    fn chosen(&self) -> f64 {
        self.chosen.unwrap_or_else(|| self.expected())
    }
}
