//! Bellman backups, and dynamic programming.

use criterion::{Criterion, Throughput};
use learners::dp::{self, Options, SolveMethod};
use mdp_core::{Policy, bellman};

use crate::builtin;

const MODELS: [(&str, &str); 5] = [
    ("garnet-10", "garnet:states=10"),
    ("frozenlake", "frozenlake:size=8"),
    ("taxi", "taxi"),
    ("grid-10k", "gridworld:rows=100,cols=100,walls=0.2,slip=0.2,gamma=0.99"),
    ("garnet-10k", "garnet:states=10000,actions=5,branching=5"),
];
const DENSE: (&str, &str) = ("car-rental", "car-rental");
const LARGE: [(&str, &str); 7] = [
    ("grid-200k", "gridworld:rows=500,cols=500,walls=0.2,slip=0.2,gamma=0.999"),
    ("maze-undiscounted", "gridworld:rows=500,cols=500,walls=0.35,gamma=1"),
    ("garnet-100k", "garnet:states=100000,actions=10,branching=10,gamma=0.99"),
    ("grid-undiscounted", "gridworld:rows=300,cols=300,walls=0.2,slip=0.2,gamma=1"),
    ("gambler-2k", "gambler:goal=2000"),
    ("forest-100k", "forest:states=100000,gamma=0.96"),
    DENSE,
];

/// One sweep, counted in outcomes.
pub fn backups(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("bellman");
    for (name, spec) in [MODELS[1], LARGE[2], DENSE] {
        let mdp = builtin(spec);
        let (values, uniform) = (vec![1.0; mdp.states()], Policy::uniform(mdp.shape()));
        let q = bellman::action_values(&mdp, &values);
        group.throughput(Throughput::Elements(mdp.outcome_count() as u64));
        group.bench_function(format!("optimality-v/{name}"), |b| {
            b.iter(|| bellman::optimality_v(&mdp, &values))
        });
        group.bench_function(format!("optimality-q/{name}"), |b| {
            b.iter(|| bellman::optimality_q(&mdp, &q))
        });
        group.bench_function(format!("expectation-v/{name}"), |b| {
            b.iter(|| bellman::expectation_v(&mdp, &uniform, &values))
        });
        group.bench_function(format!("expectation-q/{name}"), |b| {
            b.iter(|| bellman::expectation_q(&mdp, &uniform, &q))
        });
    }
}

/// A whole solve, with its proof.
pub fn methods(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("solve");
    let by_all = MODELS.into_iter().flat_map(|model| {
        [SolveMethod::Auto]
            .into_iter()
            .chain(SolveMethod::TEXTBOOK)
            .map(move |method| (model, method))
    });
    for ((name, spec), method) in by_all.chain(LARGE.map(|model| (model, SolveMethod::Auto))) {
        let (mdp, options) = (builtin(spec), Options { method, ..Options::default() });
        group.bench_function(format!("{}/{name}", method.name()), |b| {
            b.iter(|| dp::solve(&mdp, &options).unwrap())
        });
    }
    for (name, spec) in [MODELS[1], MODELS[3]] {
        let (mdp, options) = (builtin(spec), Options::default());
        let uniform = Policy::uniform(mdp.shape());
        group.bench_function(format!("evaluate/{name}"), |b| {
            b.iter(|| dp::evaluate(&mdp, &uniform, &options).unwrap())
        });
        group.bench_function(format!("epsilon-greedy/{name}"), |b| {
            b.iter(|| dp::solve_epsilon_greedy(&mdp, 0.1, &options).unwrap())
        });
        let deadline = mdp_core::Criterion::FiniteHorizon { steps: 100, gamma: mdp.gamma() };
        let mdp = mdp.with_criterion(deadline).unwrap();
        group.bench_function(format!("horizon-100/{name}"), |b| {
            b.iter(|| dp::solve(&mdp, &options).unwrap())
        });
    }
}

/// Scoring a policy, as each checkpoint does: at first it is random, and at last optimal.
pub fn checkpoints(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("checkpoint");
    for (name, spec) in MODELS.into_iter().chain([DENSE]) {
        let mdp = builtin(spec);
        let optimal = dp::solve(&mdp, &Options::default()).unwrap().policy().clone();
        for (kind, policy) in [("uniform", Policy::uniform(mdp.shape())), ("optimal", optimal)] {
            group.bench_function(format!("{kind}/{name}"), |b| {
                b.iter(|| dp::start_value(&mdp, &policy, &mut Vec::new()).unwrap())
            });
        }
    }
}
