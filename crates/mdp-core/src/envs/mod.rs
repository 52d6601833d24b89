//! The built-in models, and the grid builder that many of them use.
//!
//! ```
//! let mdp = mdp_core::formats::ModelSource::new("gridworld:rows=4,cols=5,slip=0.1").load()?;
//! assert_eq!(mdp.states(), 20);
//! # Ok::<(), mdp_core::LoadError>(())
//! ```
//!
//! "Sutton and Barto" is *Reinforcement Learning: An Introduction*, second edition.

mod blackjack;
mod car_rental;
mod chains;
mod exploration;
mod garnet;
mod grid;
mod maps;
mod taxi;
mod textbook;

use crate::settings::{SettingError, Settings, Spec};
use crate::{LoadError, Mdp};

pub use grid::{Direction, GridRules};

/// A model that can be built by name.
#[derive(Debug, Clone, Copy)]
pub struct Builtin {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it is, in one line.
    pub summary: &'static str,
    gamma: f64,
    build: Recipe,
}

/// Builds a model from its settings and its discount.
type Recipe = fn(&mut Settings, f64) -> Result<Mdp, LoadError>;

impl Builtin {
    const fn new(name: &'static str, gamma: f64, build: Recipe, summary: &'static str) -> Self {
        Self { name, summary, gamma, build }
    }

    /// The name, with every setting at its default.
    pub fn defaults(&self) -> Spec {
        let bare = Spec { name: self.name.to_owned(), ..Spec::default() };
        resolve(&bare).expect("the defaults are valid").1
    }
}

/// Every built-in model.
#[rustfmt::skip]
pub const BUILTINS: &[Builtin] = &[
    Builtin::new("gridworld", 0.9, maps::gridworld, "A grid to be crossed from one corner to the other"),
    Builtin::new("slippery-grid", 0.95, maps::slippery_grid, "A slippery 10×10 grid with walls and pits"),
    Builtin::new("grid-5x5", 0.9, maps::jumps, "Sutton and Barto's endless grid with two jumps (Example 3.5)"),
    Builtin::new("grid-4x4", 1.0, maps::corners, "Sutton and Barto's grid with two exits (Example 4.1)"),
    Builtin::new("cliff", 1.0, maps::cliff, "Cliff walking: a fall costs 100 and returns to the start"),
    Builtin::new("windy", 1.0, maps::windy, "A grid with an upward wind in its middle columns"),
    Builtin::new("dyna-maze", 0.95, maps::dyna_maze, "A maze that pays only at the goal, where planning helps"),
    Builtin::new("four-rooms", 0.99, maps::four_rooms, "Four slippery rooms joined by narrow doors"),
    Builtin::new("frozenlake", 0.99, maps::frozen_lake, "Gymnasium's FrozenLake, of size 4 or 8"),
    Builtin::new("taxi", 0.99, taxi::build, "Gymnasium's Taxi: fetch a passenger and drop them off"),
    Builtin::new("random-walk", 1.0, chains::random_walk, "A walk along a line with no choices, for prediction"),
    Builtin::new("river-swim", 0.95, chains::river_swim, "A large reward upstream and a small one at hand: hard to explore"),
    Builtin::new("six-arms", 0.95, exploration::six_arms, "Six rooms, of which the hardest to enter pays most: hard to explore"),
    Builtin::new("deep-sea", 1.0, exploration::deep_sea, "One costly path in 2^size leads to a treasure: hard to explore"),
    Builtin::new("access-control", 0.99, textbook::access_control, "Accept or reject customers for a few servers, without end"),
    Builtin::new("forest", 0.9, chains::forest, "Cut a forest now, or let it grow and risk a fire"),
    Builtin::new("gambler", 1.0, textbook::gambler, "Stake money on a biased coin, to reach a goal before ruin"),
    Builtin::new("car-rental", 0.9, car_rental::build, "Jack's car rental: move cars overnight between two sites"),
    Builtin::new("blackjack", 1.0, blackjack::build, "Blackjack with an infinite deck: hit or stick"),
    Builtin::new("max-bias", 1.0, textbook::max_bias, "Noisy losing actions that Q-learning overrates"),
    Builtin::new("noisy-grid", 0.95, maps::noisy_grid, "Van Hasselt's 3×3 grid, whose noisy rewards mislead Q-learning"),
    Builtin::new("garnet", 0.95, garnet::build, "A seeded random model of any size"),
];

/// Builds the model that `spec` names, and also returns `spec` with every default filled in.
pub(crate) fn resolve(spec: &Spec) -> Result<(Mdp, Spec), LoadError> {
    let builtin = find(&spec.name)?;
    spec.resolve(|settings| {
        let gamma = settings.number("gamma", builtin.gamma, 0.0..=1.0)?;
        (builtin.build)(settings, gamma)
    })
}

pub(crate) fn find(name: &str) -> Result<&'static Builtin, SettingError> {
    let unknown = || SettingError::unknown("model", name, BUILTINS.iter().map(|b| b.name));
    BUILTINS.iter().find(|builtin| builtin.name == name).ok_or_else(unknown)
}

fn probability(settings: &mut Settings, key: &str, default: f64) -> Result<f64, SettingError> {
    settings.number(key, default, 0.0..=1.0)
}

fn reward(settings: &mut Settings, key: &str, default: f64) -> Result<f64, SettingError> {
    settings.number(key, default, -1e100..=1e100)
}
