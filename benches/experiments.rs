//! Whole experiments, from the text to the report, and their parts.

use bench::report::Report;
use bench::stats::{Bootstrap, Summary};
use bench::{Catalog, Experiment, Plan, Stage, plot};
use criterion::Criterion;
use tempfile::tempdir;

const DEFAULT: &str = "model = 'gridworld'";
const TAXI: &str = "model = 'taxi'\nlearners = ['q-learning']\nsteps = 1_000_000";
const MANY_SEEDS: &str = "learners = ['q-learning']\nseeds = 10_000\nsteps = 1000";

fn plan(text: &str) -> Plan {
    let catalog = Catalog::default();
    Plan::new(&Experiment::parse(text, &catalog).unwrap(), &catalog).unwrap()
}

pub fn whole(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("experiment");
    for (name, text) in [("default", DEFAULT), ("taxi", TAXI), ("many-seeds", MANY_SEEDS)] {
        group.bench_function(name, |b| b.iter(|| plan(text).compare(tempdir().unwrap()).unwrap()));
    }
}

pub fn parts(criterion: &mut Criterion) {
    let (mut group, folder) = (criterion.benchmark_group("experiment-parts"), tempdir().unwrap());
    let results = plan(DEFAULT).compare(folder.path().join("whole")).unwrap();
    let figure = plot::convergence(&results).unwrap();
    group.bench_function("png", |b| b.iter(|| figure.bytes(bench::figure::ImageFormat::Png)));
    group.bench_function("svg", |b| b.iter(|| figure.svg()));
    group.bench_function("tables", |b| b.iter(|| Report::of(&results)));

    for seeds in [32, 10_000] {
        let values: Vec<f64> = (0..seeds).map(|seed| f64::from(seed % 17)).collect();
        let bootstrap = Bootstrap::new(values.len(), 0);
        group.bench_function(format!("bootstrap/{seeds}"), |b| {
            b.iter(|| Summary::of(&values, &bootstrap))
        });
    }

    let shards = ["0/2", "1/2"].map(|shard| {
        let path = folder.path().join(&shard[..1]);
        plan(MANY_SEEDS).shard(Stage::Compare, shard.parse().unwrap(), &path).unwrap();
        path
    });
    group.bench_function("merge/10000", |b| {
        b.iter(|| bench::merge(&shards, tempdir().unwrap()).unwrap())
    });
}
