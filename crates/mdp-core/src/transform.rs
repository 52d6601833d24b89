//! Models made from other models.

use crate::builder::{check_discount, checked_start};
use crate::settings::SettingError;
use crate::{Criterion, Labels, Mdp, ModelError, Objective, Sense};

impl Mdp {
    /// The same model with another discount. A finite horizon is kept.
    pub fn with_gamma(self, gamma: f64) -> Result<Self, ModelError> {
        let criterion = self.criterion().with_gamma(gamma);
        self.with_criterion(criterion)
    }

    /// The same model with another criterion.
    pub fn with_criterion(mut self, criterion: Criterion) -> Result<Self, ModelError> {
        let gamma = criterion.gamma();
        check_discount(gamma)?;
        if let Some(later) = self.later_stages.take() {
            if criterion.horizon() != Some(later.len() + 1) {
                return Err(ModelError::FixedHorizon(later.len() + 1));
            }
            let later = later.into_iter().map(|stage| stage.with_gamma(gamma));
            self.later_stages = Some(later.collect::<Result<_, _>>()?);
        }
        let criterion = match criterion {
            Criterion::FiniteHorizon { steps: 0, .. } => {
                return Err(ModelError::NoSteps("horizon"));
            }
            Criterion::Discounted { .. } => Criterion::with_discount(gamma),
            Criterion::Total | Criterion::FiniteHorizon { .. } | Criterion::Average => criterion,
        };
        Ok(Self { objective: Objective { criterion, ..self.objective }, gamma, ..self })
    }

    /// The same model with another start distribution, given as a probability for each state.
    pub fn with_start(self, start: Vec<f64>) -> Result<Self, ModelError> {
        Ok(Self { start: checked_start(start, self.states(), false)?, ..self })
    }

    /// The same model, with every episode starting in the state that has this label.
    pub fn starting_in(mut self, label: &str) -> Result<Self, SettingError> {
        let state = self.state_labels.finder(self.states())(label);
        let state = state.ok_or_else(|| self.unknown_state(label))?;
        self.start.fill(0.0);
        self.start[state] = 1.0;
        Ok(self)
    }

    /// The same model, in which the user's numbers are read as rewards, or as costs.
    pub fn with_sense(mut self, sense: Sense) -> Self {
        if std::mem::replace(&mut self.objective.sense, sense) != sense {
            let rewards = self.rows.mean_reward.iter_mut().chain(&mut self.rows.reward);
            for reward in rewards.chain(self.terminal_values.iter_mut().flatten()) {
                *reward = Sense::Minimize.report(*reward);
            }
        }
        let in_this_sense =
            |later: Vec<Self>| later.into_iter().map(|s| s.with_sense(sense)).collect();
        Self { later_stages: self.later_stages.map(in_this_sense), ..self }
    }

    /// The same model, with other names for its states and for its action ids.
    pub fn with_labels(self, state_labels: Labels, action_labels: Labels) -> Self {
        Self { state_labels, action_labels, ..self }
    }

    /// The same model, marked as an estimate that was made by counting so many `steps`.
    pub fn estimated(self, steps: u64) -> Self {
        Self { estimated_from: Some(steps), ..self }
    }

    /// The same dynamics, in which every outcome of a pair pays that pair's entry of `rewards`.
    ///
    /// Returns `None` unless there is one finite reward for each pair, and the model has no
    /// [stages](Self::has_stages).
    pub fn with_rewards(mut self, rewards: Vec<f64>) -> Option<Self> {
        let valid = rewards.len() == self.shape.pairs() && rewards.iter().all(|r| r.is_finite());
        (self.rows.mean_reward, self.rows.reward, self.repetition) = (rewards, Vec::new(), None);
        (valid && !self.has_stages()).then_some(self)
    }
}
