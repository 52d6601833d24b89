//! Models to log, and seeded logs of them whose true values are known.

use learners::Budget;
use learners::dp::{self, Options};
use learners::offline::{self, FitReport, ReportOptions, Rollout};
use mdp_core::formats::LoggedEpisodes;
use mdp_core::random::{Role, Seed};
use mdp_core::settings::Whole;
use mdp_core::{Mdp, MdpBuilder, Outcome, PairTable, Policy};
use rand::RngExt;

use crate::{builtin, model};

/// A built-in model, or the member `seed` of a family of random ones.
pub fn world(name: &str, seed: u64) -> Mdp {
    match name {
        "ring" => ring(seed, false),
        "ring-with-end" => ring(seed, true),
        "random" | "one-long-episode" => random(seed, false),
        "random-with-ends" => random(seed, true),
        "noisy-loops" => noisy_loops(seed),
        "fair-coins" => {
            let coin = vec![Outcome::ending_in(0, 0.5, 1.0), Outcome::ending_in(0, 0.5, 0.0)];
            model(1.0, &[&vec![coin; 40]])
        }
        spec => builtin(spec),
    }
}

/// Waiting is sure and pays least. Driving may stall, and pays 100 for each lap.
fn ring(seed: u64, ends: bool) -> Mdp {
    let mut generator = Seed::new(7, seed).generator(Role::Model);
    let states = generator.random_range(3..9);
    let mut builder = MdpBuilder::new(if ends && seed.is_multiple_of(2) { 1.0 } else { 0.95 });
    let base = if !ends && seed.is_multiple_of(3) { -50.0 } else { 0.0 };
    for state in 0..states {
        let (moves, laps) = (generator.random_range(0.5..0.95), state + 1 == states);
        let onward = Outcome::to((state + 1) % states, moves, base + 100.0 * f64::from(laps));
        let onward = Outcome { terminated: ends && laps, ..onward };
        builder.state().action(0, [Outcome::to(state, 1.0, base)]);
        builder.action(1, [onward, Outcome::to(state, 1.0 - moves, base)]);
    }
    builder.start((0..states).map(|state| f64::from(state == 0)).collect());
    builder.build().unwrap()
}

/// Four actions of four random outcomes. Either every step pays, or only one of two endings does.
fn random(seed: u64, ends: bool) -> Mdp {
    let mut generator = Seed::new(8, seed).generator(Role::Model);
    let states = generator.random_range(10..40);
    let mut outcome = || match (generator.random_range(0..states), generator.random()) {
        (next @ (1 | 2), weight) if ends => Outcome::ending_in(0, weight, f64::from(next == 1)),
        (next, weight) if ends => Outcome::to(next, weight, 0.0),
        (next, weight) => Outcome::to(next, weight, generator.random_range(-1.0..2.0)),
    };
    let mut builder = MdpBuilder::new(0.95);
    for _ in 0..states {
        builder.state();
        (0..4).for_each(|action| _ = builder.action(action, [(); 4].map(|()| outcome())));
    }
    builder.normalize(true).start((0..states).map(|state| f64::from(state == 0)).collect());
    builder.build().unwrap()
}

/// A corridor to a prize, in which every step is a gamble with a small mean cost. One may go on, go
/// back or wait, and the start is halfway, so a good logger seldom sees the far end.
fn noisy_loops(seed: u64) -> Mdp {
    let mut generator = Seed::new(9, seed).generator(Role::Model);
    let (states, stake) = (generator.random_range(5..12), generator.random_range(1.0..15.0));
    let gamble = |next| [-1.0 - stake, -1.0 + stake].map(|reward| Outcome::to(next, 0.5, reward));
    let mut builder = MdpBuilder::new(if seed.is_multiple_of(2) { 0.95 } else { 0.99 });
    for state in 0..states {
        builder.state().action(0, gamble(state)).action(1, gamble(state.saturating_sub(1)));
        match state + 1 {
            next if next < states => builder.action(2, gamble(next)),
            _ => builder.action(2, [Outcome::ending_in(0, 1.0, 20.0)]),
        };
    }
    builder.start((0..states).map(|state| f64::from(state == states / 2)).collect());
    builder.build().unwrap()
}

/// A log of an ε-soft optimal policy.
pub struct Case {
    pub mdp: Mdp,
    pub optimal: Policy,
    pub logger: Policy,
    pub log: LoggedEpisodes,
    seed: u64,
}

impl Case {
    pub fn new(name: &str, epsilon: f64, steps: u64, seed: u64) -> Self {
        let mdp = world(name, seed);
        let optimal = dp::solve(&mdp, &Options::default()).unwrap().policy().clone();
        let logger = offline::epsilon_soft(&mdp, optimal.clone(), epsilon).unwrap();
        let rollout = Rollout {
            seed: Seed::new(1, seed),
            time_limit: (name == "one-long-episode").then_some(u32::MAX),
            ..Rollout::new(&mdp, &logger, Budget::steps(steps))
        };
        let log = rollout.episodes().unwrap();
        Self { mdp, optimal, logger, log, seed }
    }

    pub fn report(&self, options: ReportOptions) -> FitReport {
        // No undiscounted model here can lose more than 1.
        let unseen_value = (self.mdp.gamma() == 1.0).then_some(-1.0);
        let options = ReportOptions {
            model: Some(&self.mdp),
            unseen_value,
            seed: Some(Whole(self.seed)),
            ..options
        };
        offline::report(self.log.clone(), &options).unwrap()
    }

    /// The fitted policy, which acts at random where the log has no data.
    pub fn policy_of(&self, report: &FitReport) -> Policy {
        let shape = self.mdp.shape();
        let table = PairTable::from_fn(shape, |state, action| match report.action_id(state) {
            Some(chosen) => f64::from(self.mdp.action_id(state, action) == chosen),
            None => 1.0 / shape.actions(state) as f64,
        });
        Policy::stochastic(&self.mdp, table).unwrap()
    }

    /// The exact value of the model's own start.
    pub fn value(&self, policy: &Policy) -> f64 {
        self.mdp.start_value(dp::evaluate(&self.mdp, policy, &Options::default()).unwrap().values())
    }

    /// The size of the values, against which an error is measured.
    pub fn scale(&self) -> f64 {
        self.value(&self.optimal).abs().max(self.value(&self.logger).abs())
    }
}
