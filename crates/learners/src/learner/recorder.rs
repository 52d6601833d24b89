//! The arithmetic of each update, as it is written down for a [`Trace`](crate::Trace).

use std::cell::{Cell, RefCell};

use mdp_core::sampling::Rows;

/// One update of a value: `after` = `before` + `alpha` (`target` − `before`).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Update {
    /// The state whose value was updated.
    pub state: usize,
    /// The action, in a table of Q. It is 0 in a table of V.
    pub action: usize,
    /// The value before the update.
    pub before: f64,
    /// The step size α.
    pub alpha: f64,
    /// What the value was moved toward.
    pub target: f64,
    /// The value after the update.
    pub after: f64,
    /// The parts of the target, if it looked one step ahead.
    pub bootstrap: Option<Bootstrap>,
}

/// The parts of a one-step target, r + γ `next_value`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bootstrap {
    /// r
    pub reward: f64,
    /// s′, unless the step terminated.
    pub next: Option<usize>,
    /// How s′ was valued.
    pub valuation: Valuation,
    /// The value that this gave.
    pub next_value: f64,
}

/// The method of [`Lookahead`](crate::Lookahead) by which a target valued the next state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Valuation {
    /// max Q(s′,·)
    Max,
    /// Σ π(a′|s′) Q(s′,a′), which for a predictor is V(s′).
    Expected,
    /// Q(s′,a′), for this next action.
    Chosen(usize),
}

/// Collects the updates of one step. An agent has one only while it is traced.
#[derive(Default)]
pub(crate) struct Recorder {
    /// The parts of the target that the coming update will use.
    pub bootstrap: Cell<Option<Bootstrap>>,
    pub updates: RefCell<Vec<Update>>,
}

impl Recorder {
    #[cold]
    pub fn record(&self, rows: Rows, entry: usize, [before, alpha, target, after]: [f64; 4]) {
        let ((state, action), bootstrap) = (pair_at(rows, entry), self.bootstrap.take());
        let update = Update { state, action, before, alpha, target, after, bootstrap };
        self.updates.borrow_mut().push(update);
    }

    /// Drops the updates of `entry`, which have been undone.
    #[cold]
    pub fn forget(&self, rows: Rows, entry: usize) {
        let pair = pair_at(rows, entry);
        self.updates.borrow_mut().retain(|update| (update.state, update.action) != pair);
    }
}

fn pair_at(rows: Rows, entry: usize) -> (usize, usize) {
    let state = (0..rows.end).find(|&state| rows.of(state).contains(&entry)).unwrap_or(rows.end);
    (state, entry - rows.first(state))
}
