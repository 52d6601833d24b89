//! Steps a second on one thread, for every learner.

use std::sync::Arc;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};
use learners::{ReplayBuffer, catalog};
use mdp_core::random::{Role, Seed};
use mdp_core::{Ending, Policy, Simulator, Transition};

use crate::builtin;

const SMALL: (&str, &str) = ("taxi", "taxi");
const LARGE: (&str, &str) = ("garnet-100k", "garnet:states=100000");
const VARIANTS: [&str; 5] = [
    "q-learning:alpha=0.1",
    "q-learning:alpha=1/n^0.7",
    "q-learning:explore=softmax",
    "q-learning:explore=count-bonus",
    "q-replay:freeze=1000",
];

/// Each learner with its defaults, and as many seeds together as it likes.
pub fn learners(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("learners");
    let names = || catalog::list().iter().map(|entry| entry.name);
    measure(&mut group, SMALL, names().chain(VARIANTS), usize::MAX);
    measure(&mut group, LARGE, names(), usize::MAX);
}

pub fn one_seed(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("one-seed");
    for model in [SMALL, LARGE] {
        measure(&mut group, model, ["q-learning", "sarsa", "td0"].into_iter(), 1);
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
