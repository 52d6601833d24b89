//! Maximisation bias (Sutton and Barto, Example 6.7).
//!
//! From A, `right` ends the episode for 0, and `left` leads to B. Every action of B ends it for a
//! noisy reward whose mean is −0.1, so left is worse, though the best of many estimates looks good.

use super::reward;
use crate::settings::Settings;
use crate::{LoadError, Mdp, Model, Outcome};

/// A finite stand-in for the book's normal noise: 16 coin flips, scaled to variance 1.
const FLIPS: u32 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Position {
    A,
    B,
    End,
}

struct MaxBias {
    bets: usize,
    mean: f64,
    gamma: f64,
}

pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let bets = settings.number("actions", 10, 1..=100_000)?;
    Ok(MaxBias { bets, mean: reward(settings, "mean", -0.1)?, gamma }.compile()?)
}

impl Model for MaxBias {
    type State = Position;
    type Action = String;

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn starts(&self) -> Vec<(Position, f64)> {
        vec![(Position::A, 1.0)]
    }

    fn actions(&self, place: &Position) -> Vec<String> {
        match place {
            Position::A => vec!["left".into(), "right".into()],
            Position::B => (0..self.bets).map(|bet| format!("bet-{bet}")).collect(),
            Position::End => vec![],
        }
    }

    fn outcomes(&self, _: &Position, action: &String) -> Vec<Outcome<Position>> {
        match action.as_str() {
            "left" => vec![Outcome::to(Position::B, 1.0, 0.0)],
            "right" => vec![Outcome::to(Position::End, 1.0, 0.0)],
            _ => {
                let flips = f64::from(FLIPS);
                let mut binomial = 1.0 / f64::from(1 << FLIPS);
                let outcome = |heads: f64| {
                    let probability = binomial;
                    binomial = binomial * (flips - heads) / (heads + 1.0);
                    let noise = (2.0 * heads - flips) / flips.sqrt();
                    Outcome::to(Position::End, probability, self.mean + noise)
                };
                (0..=FLIPS).map(f64::from).map(outcome).collect()
            }
        }
    }

    fn action_label(&self, action: &String) -> String {
        action.clone()
    }
}
