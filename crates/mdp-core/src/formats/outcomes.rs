//! Gathers labelled outcomes that come in any order, and hands them to the builder state by state.

use rayon::slice::ParallelSliceMut;

use super::interner::{Interner, Numbering};
use crate::{MdpBuilder, ModelError, Outcome};

/// Stands for the action where a state is only named.
const NO_ACTION: u32 = u32::MAX;

/// Outcomes of one pair that follow each other in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    state: u32,
    action: u32,
    begin: u32,
    end: u32,
}

#[derive(Debug, Default)]
pub struct OutcomeList {
    pub states: Interner,
    pub actions: Interner,
    runs: Vec<Run>,
    outcomes: Vec<Outcome<u32>>,
}

/// A builder that has been given every outcome, and how its states and actions were numbered.
pub struct Assembled {
    pub builder: MdpBuilder,
    pub states: Numbering,
    pub actions: Numbering,
    /// By state: whether the file gives it an entry, and does not merely lead to it.
    pub listed: Vec<bool>,
}

impl OutcomeList {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Lists a state that may have no actions.
    pub fn list_state(&mut self, state: u32) {
        self.begin_pair(state, NO_ACTION);
    }

    /// Says which pair the outcomes that follow belong to.
    #[inline]
    pub fn begin_pair(&mut self, state: u32, action: u32) {
        if self.runs.last().is_none_or(|run| (run.state, run.action) != (state, action)) {
            let begin = self.outcomes.len() as u32;
            self.runs.push(Run { state, action, begin, end: begin });
        }
    }

    #[inline]
    pub fn push(&mut self, outcome: Outcome<u32>) -> Result<(), ModelError> {
        MdpBuilder::check_size(0, self.outcomes.len() + 1)?;
        self.outcomes.push(outcome);
        self.runs.last_mut().expect("a pair has been begun").end += 1;
        Ok(())
    }

    /// Numbered actions are put in order. Named ones keep the order that they have in each state.
    pub fn assemble(self, gamma: f64) -> Result<Assembled, ModelError> {
        let Self { states, actions, mut runs, outcomes } = self;
        let (states, actions) = (states.finish(runs.iter().map(|r| r.state)), actions.finish([]));
        let mut listed = vec![false; states.count];
        runs.retain_mut(|run| {
            run.state = states.index[run.state as usize];
            listed[run.state as usize] = true;
            actions.index.get(run.action as usize).map(|&action| run.action = action).is_some()
        });
        runs.par_sort_unstable();

        let same_pair = |a: &Run, b: &Run| (a.state, a.action) == (b.state, b.action);
        let mut builder = MdpBuilder::new(gamma);
        builder.reserve(states.count, runs.chunk_by(same_pair).count(), outcomes.len())?;
        let mut all_pairs = runs.chunk_by(same_pair).peekable();
        let mut pairs = Vec::new();
        for state in 0..states.count as u32 {
            builder.state();
            pairs.extend(std::iter::from_fn(|| all_pairs.next_if(|runs| runs[0].state == state)));
            if !actions.numerical {
                pairs.sort_unstable_by_key(|runs| runs[0].begin);
            }
            for runs in pairs.drain(..) {
                let rows = runs.iter().flat_map(|r| &outcomes[r.begin as usize..r.end as usize]);
                let renumbered =
                    rows.map(|row| row.map(|next| states.index[next as usize] as usize));
                builder.action(runs[0].action as usize, renumbered);
            }
        }
        builder.labels(states.labels.clone(), actions.labels.clone());
        Ok(Assembled { builder, states, actions, listed })
    }
}
