//! Steps a second on one thread, for every learner.

use std::sync::Arc;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};
use learners::{Budget, ReplayBuffer, catalog};
use mdp_core::random::{Role, Seed};
use mdp_core::{Ending, Policy, Simulator, Starts, Transition};

use crate::builtin;

const SMALL: (&str, &str) = ("taxi", "taxi");
const LARGE: (&str, &str) = ("garnet-100k", "garnet:states=100000");
const VARIANTS: [&str; 6] = [
    "q-learning:alpha=0.1",
    "q-learning:alpha=1/n^0.7",
    "q-learning:epsilon=0.99999^t..0.05",
    "q-learning:explore=softmax",
    "q-learning:explore=count-bonus",
    "q-replay:freeze=1000",
];

/// Each learner with its defaults, and as many seeds together as it likes.
pub fn learners(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("learners");
    let names = || catalog::ENTRIES.iter().map(|entry| entry.name);
    measure(&mut group, SMALL, names().chain(VARIANTS), usize::MAX);
    measure(&mut group, LARGE, names(), usize::MAX);
    group.finish();
    engine(criterion);
}

pub fn one_seed(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("one-seed");
    for model in [SMALL, LARGE] {
        measure(&mut group, model, ["q-learning", "sarsa", "td0"].into_iter(), 1);
    }
}

/// What exploring starts, counts of visits and a budget of episodes add to a step.
fn engine(criterion: &mut Criterion) {
    const EPISODES: u64 = 1000;
    let (mut group, mdp) = (criterion.benchmark_group("engine"), builtin(SMALL.1));
    let uniform = Arc::new(Policy::uniform(mdp.shape()));
    let (algorithm, _) = catalog::build(&"q-learning".parse().unwrap(), &uniform).unwrap();
    let seeds: Vec<Seed> = (0..32).map(|index| Seed::new(0, index)).collect();
    group.throughput(Throughput::Elements(EPISODES * seeds.len() as u64));
    for (starts, visits) in
        [(Starts::Model, false), (Starts::Exploring, false), (Starts::Model, true)]
    {
        let world = Simulator::with_starts(&mdp, 200, starts).unwrap();
        group.bench_function(format!("episodes/starts={starts:?},visits={visits}"), |b| {
            b.iter(|| {
                let mut runs = algorithm.batch(&world, &seeds);
                if visits {
                    runs.count_visits();
                }
                runs.advance_to(Budget::episodes(EPISODES))
            })
        });
    }
}

fn measure<'a>(
    group: &mut BenchmarkGroup<WallTime>,
    (model, spec): (&str, &str),
    learners: impl Iterator<Item = &'a str>,
    most_seeds: usize,
) {
    const STEPS: u64 = 10_000;
    let mdp = builtin(spec);
    let (world, uniform) =
        (Simulator::new(&mdp, 200).unwrap(), Arc::new(Policy::uniform(mdp.shape())));
    for learner in learners {
        let (algorithm, _) = catalog::build(&learner.parse().unwrap(), &uniform).unwrap();
        let count = algorithm.batch_size(&world).min(most_seeds) as u64;
        let seeds: Vec<Seed> = (0..count).map(|index| Seed::new(0, index)).collect();
        let mut runs = algorithm.batch(&world, &seeds);
        group.throughput(Throughput::Elements(STEPS * count));
        group.bench_function(format!("{learner}/{model}"), |b| b.iter(|| runs.advance(STEPS)));
    }
}

pub fn replay_buffer(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("replay-buffer");
    let step = Transition { state: 0, action: 0, reward: 1.0, next: 1, ending: Ending::Continuing };
    for capacity in [1000, 1_000_000] {
        let mut buffer = ReplayBuffer::new(capacity.try_into().unwrap());
        (0..capacity).for_each(|_: u32| _ = buffer.push(step));
        let mut stream = Seed::new(0, 0).stream(Role::Planning);
        group.bench_function(format!("push/{capacity}"), |b| b.iter(|| buffer.push(step)));
        group.bench_function(format!("sample/{capacity}"), |b| {
            b.iter(|| buffer.sample(stream.word().first()).copied())
        });
    }
}
