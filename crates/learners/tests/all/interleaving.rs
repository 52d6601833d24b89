//! A run gets the same bits interleaved as alone, on every instruction set.

use std::sync::Arc;

use fearless_simd::Level;
use learners::*;
use mdp_core::random::{Role, Seed};
use mdp_core::settings::Spec;
use mdp_core::{MdpBuilder, Outcome, PairTable, Policy, Simulator, Starts};
use rand::RngExt;

/// Even or ragged rows, terminating outcomes, many ties, and one or several starts. One model in
/// four pays rewards that overflow.
fn random_model(case: usize) -> (Simulator, Arc<Policy>) {
    let sizes = [
        (1, 1),
        (2, 2),
        (4, 1),
        (4, 3),
        (5, 4),
        (7, 3),
        (11, 2),
        (3, 24),
        (6, 1),
        (67, 2),
        (16, 1),
        (30, 2),
        (3, 2),
    ];
    let (max_actions, max_outcomes) = sizes[case % sizes.len()];
    let mut random = Seed::new(1, case as u64).generator(Role::Model);
    let (states, scale) = (random.random_range(1..7), if case % 4 == 3 { 1e308 } else { 1.0 });
    let (is_even, mut builder) = (random.random_bool(0.5), MdpBuilder::new(0.9));
    for state in 0..states {
        builder.state();
        let fewest = if state == 0 || is_even { max_actions } else { 1 };
        for action in 0..random.random_range(fewest..=max_actions) {
            let count = random.random_range(1..=max_outcomes);
            let outcome = |_| Outcome {
                probability: 1.0 / count as f64,
                next: random.random_range(0..=states),
                reward: scale * f64::from(random.random_range(-1..2)),
                terminated: random.random_bool(0.1),
            };
            builder.action(action, (0..count).map(outcome));
        }
    }
    builder.state();
    if random.random_bool(0.5) {
        builder.start((0..=states).map(|state| f64::from(state == 0)).collect());
    }
    let mdp = builder.build().unwrap();
    let ranks = PairTable::from_fn(mdp.shape(), |_, _| f64::from(random.random_range(0..2)));
    let policy = match case % 3 {
        0 => Policy::uniform(mdp.shape()),
        third => Policy::epsilon_greedy(&ranks, (third - 1) as f64 / 4.0),
    };
    let starts = if random.random_bool(0.5) { Starts::Model } else { Starts::Exploring };
    let time_limit = [1, 3, 7, 50, 1000][case % 5];
    (Simulator::with_starts(&mdp, time_limit, starts).unwrap(), Arc::new(policy))
}

/// `name`, with those of this case's settings that it has.
fn spec(name: &str, case: usize) -> Spec {
    let alphas = ["0.9", "1/n", "1/n^0.6", "2/(2+t)^0.9", "0.9^e..0.2", "auto", "0.99^n"];
    let ways = "epsilon=0.3 epsilon=5/(4+t) explore=softmax epsilon=0.9^e epsilon=0.5 epsilon=1/n \
                explore=count-bonus epsilon=0.1 epsilon=0";
    let (alpha, way) = (alphas[case % alphas.len()], ways.split(' ').cycle().nth(case).unwrap());
    let own = [
        "n=4,replays=4,lambda=0.8",
        "n=1,replays=0,planning=0,lambda=0,visits=every",
        "n=32,replays=3,capacity=5,lambda=1,traces=accumulating",
        "n=33,replays=2,freeze=7,lambda=0.3",
        "n=2,replays=9,capacity=1,planning=2",
        "n=7,replays=1,capacity=50,lambda=0.95",
    ][case / 2 % 6];
    let mut spec: Spec =
        format!("{name}:alpha={alpha},{way},{own},initial={}", case % 2).parse().unwrap();
    let bare: Spec = name.parse().unwrap();
    spec.settings.retain(|key, _| crate::has_setting(&bare, key));
    spec
}

fn seeds(runs: u64) -> Vec<Seed> {
    (0..runs).map(|index| Seed::new(7, index)).collect()
}

/// Everything that can be seen of a run. All NaNs count as one.
fn bits(batch: &Batch, run: usize) -> impl PartialEq + use<> {
    let Tally { steps, updates, reward, episodes, episode_steps, episode_reward } =
        batch.tally(run);
    let mut numbers = match batch.estimate(run) {
        Estimate::States(v) => v,
        Estimate::Actions(q) => q.entries().to_vec(),
    };
    numbers.extend([reward, episode_reward].into_iter().chain(batch.gain(run)));
    let numbers: Vec<_> = numbers.iter().map(|x| (!x.is_nan()).then(|| x.to_bits())).collect();
    (numbers, [steps, updates, episodes, episode_steps], batch.visits(run))
}

/// Pauses `together` at budgets of both kinds, and holds each run to one that went straight there.
fn assert_same_bits(
    mut together: Batch,
    algorithm: &dyn Algorithm,
    world: &Simulator,
    seeds: &[Seed],
    what: &str,
) {
    together.count_visits();
    let last = Budget { steps: 400, episodes: 150 };
    for budget in [Budget::steps(1), Budget::steps(3), Budget { episodes: 9, ..last }, last] {
        together.advance_to(budget).unwrap();
    }
    for (run, &seed) in seeds.iter().enumerate() {
        let mut alone = algorithm.batch(world, &[seed]);
        alone.count_visits();
        alone.advance_to(last).unwrap();
        assert!(bits(&together, run) == bits(&alone, 0), "{what}, run {run}");
    }
}

/// The learners that can advance together. The others plan in a model of their own.
fn tabular_names() -> impl Iterator<Item = &'static str> {
    let planners = ["r-max", "psrl", "ucbvi", "ucrl2", "certainty-equivalence"];
    catalog::ENTRIES.iter().map(|entry| entry.name).filter(move |name| !planners.contains(name))
}

#[test]
fn every_learner_gets_the_same_bits_interleaved_as_alone() {
    for case in 0..52 {
        let ((world, policy), seeds) = (random_model(case), seeds([6, 8, 13, 37, 5, 7][case % 6]));
        for name in tabular_names() {
            let (algorithm, spec) = catalog::build(&spec(name, case), &policy).unwrap();
            let what = format!("{spec} in case {case}");
            assert_same_bits(algorithm.batch(&world, &seeds), &*algorithm, &world, &seeds, &what);
        }
    }
}

#[test]
fn so_it_does_on_a_table_that_is_fetched_ahead_for_two_teams() {
    let mdp = crate::builtin("garnet:states=20000,branching=3");
    let (world, seeds) = (Simulator::new(&mdp, 100).unwrap(), seeds(18));
    let policy = Arc::new(Policy::uniform(mdp.shape()));
    for name in ["sarsa", "q-replay", "mc-prediction", "double-q", "sarsa-lambda", "n-step-td"] {
        let algorithm = catalog::build(&name.parse().unwrap(), &policy).unwrap().0;
        assert_same_bits(algorithm.batch(&world, &seeds), &*algorithm, &world, &seeds, name);
    }
}

/// Reads every value that a rule can, keeps state, and has its own update.
#[derive(Clone, Copy)]
struct Mixture<const CHOOSES_FIRST: bool>(f64);

impl<const CHOOSES_FIRST: bool> Rule for Mixture<CHOOSES_FIRST> {
    const AIM: Aim = Aim::Unknown;
    const CHOOSES_FIRST: bool = CHOOSES_FIRST;

    fn target(&self, step: &Step<impl Lookahead>) -> f64 {
        let next = 0.5 * step.next.max() + 0.2 * step.next.expected() + 0.3 * step.next.chosen();
        step.reward + step.gamma * next - f64::from(step.terminated) + self.0
    }

    fn update(&self, value: f64, alpha: f64, target: f64) -> f64 {
        value + alpha * (target - value).min(1.0)
    }

    fn adapt(&mut self, step: &Step<impl Lookahead>, alpha: f64, _: f64) {
        self.0 = 0.1 * alpha * step.value;
    }
}

fn assert_rule_has_same_bits(rule: impl Rule) {
    for case in 0..44 {
        let ((world, _), seeds) = (random_model(case), seeds([9, 5, 32][case % 3]));
        let control = spec("sarsa", case).resolve(Control::read).unwrap().0;
        let algorithm = OneStep::new(rule.clone(), control);
        let levels = [Level::new(), Level::baseline()].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
        for level in levels {
            let batch = algorithm.batch_with(level, &world, &seeds);
            assert_same_bits(batch, &algorithm, &world, &seeds, &format!("case {case}, {level:?}"));
        }
    }
}

#[test]
fn so_do_a_users_own_rules_on_every_instruction_set() {
    assert_rule_has_same_bits(Mixture::<true>(0.0));
    assert_rule_has_same_bits(Mixture::<false>(0.0));
}
