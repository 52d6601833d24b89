//! Models whose states lie in a row: the random walk, river swim and the forest.

use super::{probability, reward};
use crate::settings::Settings;
use crate::{LoadError, Mdp, Model, Outcome};

const MAX_LENGTH: usize = 10_000_000;

/// States `0..length`, in which `step` gives the outcomes of an action.
struct Corridor<Step> {
    length: usize,
    start: usize,
    terminals: Vec<usize>,
    actions: &'static [&'static str],
    gamma: f64,
    step: Step,
}

impl<Step: Fn(usize, &str) -> Vec<Outcome>> Model for Corridor<Step> {
    type State = usize;
    type Action = &'static str;

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn starts(&self) -> Vec<(usize, f64)> {
        vec![(self.start, 1.0)]
    }

    fn actions(&self, state: &usize) -> Vec<&'static str> {
        if self.terminals.contains(state) { vec![] } else { self.actions.to_vec() }
    }

    fn outcomes(&self, &state: &usize, action: &&'static str) -> Vec<Outcome> {
        (self.step)(state, action)
    }

    fn listed_states(&self) -> Vec<usize> {
        (0..self.length).collect()
    }

    fn action_label(&self, action: &&'static str) -> String {
        (*action).to_owned()
    }
}

/// Sutton and Barto, Example 6.2. Their Example 7.1 is `states=19,left_reward=-1`.
pub fn random_walk(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let right_end = settings.number("states", 5, 1..=MAX_LENGTH)? + 1;
    let left_reward = reward(settings, "left_reward", 0.0)?;
    let step = |state: usize, _: &str| {
        vec![
            Outcome::to(state - 1, 0.5, if state == 1 { left_reward } else { 0.0 }),
            Outcome::to(state + 1, 0.5, f64::from(state + 1 == right_end)),
        ]
    };
    let (length, start, terminals) = (right_end + 1, right_end / 2, vec![0, right_end]);
    Ok(Corridor { length, start, terminals, actions: &["walk"], gamma, step }.compile()?)
}

/// Strehl and Littman's RiverSwim. Drifting left always works, and swimming right seldom does.
pub fn river_swim(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let length = settings.number("states", 6, 2..=MAX_LENGTH)?;
    let to = Outcome::to;
    let step = |state: usize, action: &str| match (action, state) {
        ("left", 0) => vec![to(0, 1.0, 5.0)],
        ("left", _) => vec![to(state - 1, 1.0, 0.0)],
        (_, 0) => vec![to(0, 0.7, 0.0), to(1, 0.3, 0.0)],
        _ if state == length - 1 => vec![to(state - 1, 0.7, 0.0), to(state, 0.3, 10_000.0)],
        _ => vec![to(state - 1, 0.1, 0.0), to(state, 0.6, 0.0), to(state + 1, 0.3, 0.0)],
    };
    let actions = &["left", "right"];
    Ok(Corridor { length, start: 0, terminals: vec![], actions, gamma, step }.compile()?)
}

/// MDPtoolbox's forest. A state is the age of the trees, which a fire or a cut sets back to 0.
pub fn forest(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let length = settings.number("states", 3, 2..=MAX_LENGTH)?;
    let fire = probability(settings, "fire", 0.1)?;
    let wait_reward = reward(settings, "wait_reward", 4.0)?;
    let cut_reward = reward(settings, "cut_reward", 2.0)?;
    let oldest = length - 1;
    let step = |age: usize, action: &str| match action {
        "wait" => {
            let reward = if age == oldest { wait_reward } else { 0.0 };
            vec![Outcome::to(0, fire, reward), Outcome::to(oldest.min(age + 1), 1.0 - fire, reward)]
        }
        _ => vec![Outcome::to(0, 1.0, if age == oldest { cut_reward } else { f64::from(age > 0) })],
    };
    let actions = &["wait", "cut"];
    Ok(Corridor { length, start: 0, terminals: vec![], actions, gamma, step }.compile()?)
}
