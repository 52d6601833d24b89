//! Drives a learner from a simulator that has no table.
//!
//! `cargo run --release --example own_simulator`

use std::sync::Arc;

use learners::{Task, catalog};
use mdp_core::random::Seed;
use mdp_core::{Ending, Policy, Shape, Transition};

const GOAL: usize = 5;
const TIME_LIMIT: u32 = 20;

/// A corridor in which action 0 steps back and action 1 forward. Each step costs 1.
fn simulate(position: usize, action: usize) -> (usize, f64) {
    (if action == 1 { position + 1 } else { position.saturating_sub(1) }, -1.0)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A learner is told the number of legal actions in each state, γ, the range of the rewards
    // and the time limit.
    let shape = Shape::new((0..=GOAL).map(|position| if position == GOAL { 0 } else { 2 }));
    let (algorithm, _) = catalog::build(&"q-lambda".parse()?, &Arc::new(Policy::uniform(&shape)))?;
    let task = Task::new(shape, 1.0, -1.0..=-1.0, TIME_LIMIT);
    let mut learner = algorithm.learner(&task, Seed::new(0, 0));

    for _ in 0..1000 {
        let mut state = 0;
        for elapsed in 1..=TIME_LIMIT {
            let action = learner.act(state);
            let (next, reward) = simulate(state, action);
            let ending = Ending::new(next == GOAL, elapsed == TIME_LIMIT);
            learner.observe(&Transition { state, action, reward, next, ending });
            if ending != Ending::Continuing {
                break;
            }
            state = next;
        }
    }
    println!("Learned values: {:.2?}", learner.estimate().state_values());
    Ok(())
}
