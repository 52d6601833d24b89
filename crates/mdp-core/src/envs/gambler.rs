//! The gambler's problem (Sutton and Barto, Example 4.3).

use super::probability;
use crate::settings::Settings;
use crate::{LoadError, Mdp, Model, Outcome};

/// A state is the gambler's capital, and an action a stake. Reaching the goal pays 1.
struct Gambler {
    goal: u32,
    heads: f64,
    gamma: f64,
}

pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let goal = settings.number("goal", 100, 2..=10_000)?;
    Ok(Gambler { goal, heads: probability(settings, "heads", 0.4)?, gamma }.compile()?)
}

impl Model for Gambler {
    type State = u32;
    type Action = u32;

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn starts(&self) -> Vec<(u32, f64)> {
        (1..self.goal).map(|capital| (capital, 1.0 / f64::from(self.goal - 1))).collect()
    }

    fn actions(&self, &capital: &u32) -> Vec<u32> {
        (1..=capital.min(self.goal - capital)).collect()
    }

    fn outcomes(&self, capital: &u32, stake: &u32) -> Vec<Outcome<u32>> {
        vec![
            Outcome::to(capital + stake, self.heads, f64::from(capital + stake == self.goal)),
            Outcome::to(capital - stake, 1.0 - self.heads, 0.0),
        ]
    }

    fn listed_states(&self) -> Vec<u32> {
        (0..=self.goal).collect()
    }
}
