use std::sync::Arc;

use mdp_core::random::Role;
use mdp_core::settings::Spec;
use mdp_core::{Mdp, MdpBuilder, Outcome, PairTable, Policy};
use rand::RngExt;

use super::*;
use crate::agent::Prediction;
use crate::algorithm::OneByOne;
use crate::{
    Aim, Control, ExpectedSarsa, Lookahead, OneStep, QLearning, Rule, Sarsa, Step, catalog,
};

/// Every instruction set that this processor has, down to the one that all of its kind have.
fn levels() -> Vec<Level> {
    let mut levels = vec![Level::new(), Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    levels
}

/// Ragged rows, terminating outcomes, many ties, and one or several starts.
fn random_model(case: u64, most_actions: usize, most_outcomes: usize) -> (Mdp, Arc<Policy>) {
    let mut random = Seed::new(1, case).generator(Role::Model);
    let states = random.random_range(1..7);
    let mut builder = MdpBuilder::new(0.9);
    for state in 0..states {
        builder.state();
        let actions = if state == 0 { most_actions } else { random.random_range(1..=most_actions) };
        for action in 0..actions {
            let count = random.random_range(1..=most_outcomes);
            let outcome = |index| Outcome {
                probability: 1.0 / count as f64,
                next: random.random_range(0..=states),
                reward: index as f64 - f64::from(random.random_range(0..2)),
                terminated: random.random_bool(0.1),
            };
            builder.action(action, (0..count).map(outcome));
        }
    }
    builder.state();
    let mdp = builder.build().unwrap();
    let first_state = (0..=states).map(|state| f64::from(state == 0)).collect();
    let mdp = if case.is_multiple_of(2) { mdp.with_start(first_state).unwrap() } else { mdp };
    let ranks = PairTable::from_fn(mdp.shape(), |_, _| f64::from(random.random_range(0..2)));
    (mdp, Arc::new(Policy::epsilon_greedy(&ranks, (case % 3) as f64 / 4.0)))
}

/// Reads every value that a rule can, and has its own update.
#[derive(Clone, Copy)]
struct Mixture<const CHOOSES_FIRST: bool>;

impl<const CHOOSES_FIRST: bool> Rule for Mixture<CHOOSES_FIRST> {
    const AIM: Aim = Aim::Unknown;
    const CHOOSES_FIRST: bool = CHOOSES_FIRST;

    fn target(&self, step: &Step<impl Lookahead>) -> f64 {
        let next = 0.5 * step.next.max() + 0.2 * step.next.expected() + 0.3 * step.next.chosen();
        step.reward + step.gamma * next - f64::from(step.terminated)
    }

    fn update(&self, value: f64, alpha: f64, target: f64) -> f64 {
        value + alpha * (target - value).clamp(-0.5, 1.0)
    }
}

/// Compares the lanes that `make` describes with the scalar learner that it gives for them.
fn assert_same_bits<A: Agents>(
    make: impl Fn(&str, &Arc<Policy>) -> (A::Settings, Box<dyn crate::Algorithm>),
) {
    let settings = ["alpha=0.3", "alpha=1/n,initial=2", "alpha=1/n^0.6", "alpha=2/(2+t)^0.9"];
    let sizes = [(1, 1), (2, 2), (4, 1), (4, 3), (5, 4), (7, 3), (11, 2), (3, 24), (6, 1)];
    for (case, (actions, outcomes)) in sizes.into_iter().cycle().take(36).enumerate() {
        let (mdp, policy) = random_model(case as u64, actions, outcomes);
        let simulator = Simulator::new(&mdp, [1, 3, 7, 50, 1000][case % 5]).unwrap();
        let runs = [3, 8, 13, 32, 37, 5, 4][case % 7];
        let seeds: Vec<Seed> = (0..runs).map(|index| Seed::new(7, index)).collect();
        let (settings, algorithm) = make(settings[case % 4], &policy);
        for level in levels() {
            let mut lanes = Runs::<A>::new(level, &settings, &simulator, &seeds);
            let mut alone = OneByOne::new(&*algorithm, &simulator, &seeds);
            for steps in [0, 1, 2, 150] {
                lanes.advance(steps);
                alone.advance(steps);
                for run in 0..seeds.len() {
                    assert_eq!(lanes.estimate(run), alone.estimate(run), "case {case}, {level:?}");
                    assert_eq!(lanes.tally(run), alone.tally(run), "case {case}, {level:?}");
                }
            }
        }
    }
}

fn spec(name: &str, settings: &str) -> Spec {
    format!("{name}:{settings}").parse().unwrap()
}

fn control(settings: &str) -> (Control, String) {
    let epsilon = if settings.contains("/n") { "0.2" } else { "5/(4+t)" };
    let settings = format!("{settings},epsilon={epsilon}");
    (spec("any", &settings).resolve(Control::read).unwrap().0, settings)
}

fn assert_rule_has_same_bits<R: Rule>(rule: R) {
    assert_same_bits::<Controllers<R>>(|settings, _| {
        let (control, _) = control(settings);
        ((rule, control), Box::new(OneStep::new(rule, control)))
    });
}

#[test]
fn textbook_rules_get_the_same_bits_on_every_instruction_set_as_alone() {
    assert_rule_has_same_bits(QLearning);
    assert_rule_has_same_bits(Sarsa);
    assert_rule_has_same_bits(ExpectedSarsa);
}

#[test]
fn so_do_a_users_own_rules() {
    assert_rule_has_same_bits(Mixture::<true>);
    assert_rule_has_same_bits(Mixture::<false>);
}

#[test]
fn so_does_double_q() {
    assert_same_bits::<DoubleControllers>(|settings, policy| {
        let (control, settings) = control(settings);
        (control, catalog::build(&spec("double-q", &settings), policy).unwrap().0)
    });
}

#[test]
fn so_does_td0() {
    assert_same_bits::<Predictors>(|settings, policy| {
        let prediction = Prediction { table: control(settings).0.table, policy: policy.clone() };
        (prediction, catalog::build(&spec("td0", settings), policy).unwrap().0)
    });
}
