//! Traces that are paid late give the values of the textbook's, which sweep the table at each step.

use mdp_core::random::{Role, Seed};
use mdp_core::{Ending, Transition};
use rand::RngExt;

use crate::assert_near;
use crate::conformance::{entries, learner};

const ALPHA: f64 = 0.1;
const GAMMA: f64 = 0.9;

/// Sutton and Barto's loop, with no trace dropped.
struct Textbook {
    values: Vec<f64>,
    traces: Vec<f64>,
    actions: usize,
    lambda: f64,
    accumulates: bool,
    is_watkins: bool,
}

impl Textbook {
    fn row(&self, state: usize) -> &[f64] {
        &self.values[state * self.actions..][..self.actions]
    }

    fn max(&self, state: usize) -> f64 {
        self.row(state).iter().copied().fold(f64::MIN, f64::max)
    }

    fn learn(&mut self, step: &Transition, next_action: usize) {
        let entry = step.state * self.actions + step.action;
        if self.is_watkins && self.values[entry] < self.max(step.state) {
            self.traces.fill(0.0);
        }
        let next = match step.terminated() {
            true => 0.0,
            false if self.is_watkins => self.max(step.next),
            false => self.row(step.next)[next_action],
        };
        let delta = step.reward + GAMMA * next - self.values[entry];
        self.traces[entry] = 1.0 + if self.accumulates { self.traces[entry] } else { 0.0 };
        for (value, trace) in self.values.iter_mut().zip(&mut self.traces) {
            *value += ALPHA * delta * *trace;
            *trace *= if step.is_last() { 0.0 } else { GAMMA * self.lambda };
        }
    }
}

/// Holds each method to the textbook after every step of a random walk, whose episodes end after
/// `length` steps.
fn assert_textbook_values(states: usize, lambda: f64, length: usize, within: f64) {
    for (name, actions) in [("td-lambda", 1), ("sarsa-lambda", 3), ("q-lambda", 4)] {
        for traces in ["replacing", "accumulating"] {
            let spec = format!("{name}:alpha={ALPHA},lambda={lambda},traces={traces}");
            let mut learner = learner(&spec, &vec![actions; states], GAMMA);
            let mut textbook = Textbook {
                values: vec![0.0; states * actions],
                traces: vec![0.0; states * actions],
                actions,
                lambda,
                accumulates: traces == "accumulating",
                is_watkins: name == "q-lambda",
            };
            let mut random = Seed::new(5, 0).generator(Role::World);
            let (mut state, mut action) = (0, learner.act(0));
            for time in 1..=600 {
                let (next, reward) =
                    (random.random_range(0..states), random.random_range(-1.0..1.0));
                let ending = Ending::new(time % length == 0, false);
                let step = Transition { state, action, reward, next, ending };
                learner.observe(&step);
                (state, action) = (next, learner.act(next));
                textbook.learn(&step, action);
                assert_near(&entries(learner.estimate()), &textbook.values, within, &spec);
            }
        }
    }
}

#[test]
fn they_agree_to_rounding_while_no_trace_is_negligible() {
    // 0.9^80 is 2e-4.
    assert_textbook_values(7, 1.0, 80, 1e-10);
}

#[test]
fn in_a_long_episode_only_negligible_traces_are_lost() {
    // A dropped trace would have earned under α · 1e-4 · |δ| / (1 − γλ), with either sign.
    assert_textbook_values(30, 0.5, 1000, 1e-4);
}
