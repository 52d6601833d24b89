//! The picture that is saved beside an answer's tables.

use super::answer::Answer;
use crate::figure::Figure;
use crate::plot;
use crate::words::estimate_from;

impl Answer {
    /// Its values and actions, if the states are a grid, or one number or two.
    pub fn figure(&self) -> Option<Figure> {
        let figure = plot::solution("", &self.mdp, &self.values, |s| self.shown_actions(s, false))?;
        let caption = [
            self.mdp.criterion().horizon().map(|steps| format!("With all {steps} steps left.")),
            self.solution.gains().map(|_| "The values are relative.".to_owned()),
            self.mdp.estimated_from().map(|n| format!("The model is {}.", estimate_from(n))),
        ];
        Some(figure.caption(Vec::from_iter(caption.into_iter().flatten()).join(" ")))
    }
}
