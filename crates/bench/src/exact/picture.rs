//! The picture that is saved beside an answer's tables.

use super::answer::Answer;
use crate::figure::Figure;
use crate::plot;

impl Answer<'_> {
    /// Its values and actions, if the states are a grid, or one number or two.
    pub fn figure(&self) -> Option<Figure> {
        let values: Vec<f64> = (0..self.mdp().states()).map(|state| self.value(state)).collect();
        let figure = plot::solution("", self.mdp(), &values, |s| self.shown_actions(s, false))?;
        Some(match self.mdp().criterion().horizon() {
            Some(steps) => figure.caption(format!("With all {steps} steps left.")),
            None if self.solution().gains().is_some() => figure.caption("The values are relative."),
            None => figure,
        })
    }
}
