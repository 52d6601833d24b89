//! Records how the table of a small grid changes, for the report's player and for a GIF.

use learners::Estimate;
use mdp_core::PairTable;

use super::exact::Exact;
use super::model::SolvedModel;
use crate::figure::arrow;
use crate::stats::rounded;
use crate::store::Frame;

/// The frames of one learner, or of one method of dynamic programming.
pub struct FrameRecorder<'a> {
    model: &'a SolvedModel,
    exact: &'a Exact,
    /// Prediction has no arrows.
    predicts: bool,
    /// Actions whose values differ by no more than this are tied.
    tolerance: f64,
    /// The exact values, and then each table that was recorded.
    pub frames: Vec<Frame>,
}

impl<'a> FrameRecorder<'a> {
    /// Records a `learner`, or a method of `dp`, that aims at `exact`, if `model` is a small grid.
    pub fn new(
        model: &'a SolvedModel,
        exact: &'a Exact,
        learner: &str,
        dp: bool,
        predicts: bool,
    ) -> Option<Self> {
        model.facts.small_grid()?;
        let tolerance = model.facts.rounding(exact.size_of_v());
        let mut recorder = Self { model, exact, predicts, tolerance, frames: Vec::new() };
        let values = if predicts { &exact.v } else { &exact.q.state_values() };
        let squares = recorder.squares(values, Some(&exact.q));
        let (learner, model) = (learner.to_owned(), model.facts.label.clone());
        recorder.frames.push(Frame { learner, model, dp, after: None, squares });
        Some(recorder)
    }

    /// Adds the table after a checkpoint or a sweep. Its arrows are the likeliest actions of the
    /// `policy`, if there is one, and otherwise the greedy ones.
    pub fn record(&mut self, after: u64, table: &Estimate, policy: Option<&PairTable<f64>>) {
        let offset = self.exact.offset(table);
        let values = Vec::from_iter(table.state_values().iter().map(|value| value - offset));
        let q = if let Estimate::Actions(q) = table { Some(q) } else { None };
        let squares = self.squares(&values, policy.or(q));
        self.frames.push(Frame { after: Some(after), squares, ..self.frames[0].clone() });
    }

    /// The text of a frame, with arrows for the actions that have the highest `preferences`.
    fn squares(&self, values: &[f64], preferences: Option<&PairTable<f64>>) -> String {
        let mdp = &self.model.mdp;
        let square = |state: usize| {
            if mdp.is_idle(state) || !self.exact.is_reachable[state] {
                return "·".to_owned();
            }
            let row =
                preferences.filter(|_| !self.predicts).map_or(&[][..], |table| table.row(state));
            let best = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let greedy = (0..row.len()).filter(|&action| best - row[action] <= self.tolerance);
            let arrows: String =
                greedy.filter_map(|a| arrow(&mdp.action_label(state, a))).collect();
            format!("{:?}{arrows}", rounded(mdp.sense().report(values[state]), 6))
        };
        Vec::from_iter((0..mdp.states()).map(square)).join(" ")
    }
}
