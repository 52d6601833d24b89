//! Reading and writing models, and learning from logs.

use std::fs::File;
use std::io::sink;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};
use learners::Budget;
use learners::PolicySource;
use learners::offline::{self, FitMethod, ReportOptions, Rollout};
use mdp_core::formats::{
    Array, Arrays, Layout, ModelSource, Records, Sparse, SparseIndex, read_episodes, write_csv,
    write_json,
};
use mdp_core::{Mdp, Policy};

use crate::builtin;

/// Counted in outcomes.
pub fn models(criterion: &mut Criterion) {
    let (mut group, folder) = (criterion.benchmark_group("files"), tempfile::tempdir().unwrap());
    for (name, spec) in [("taxi", "taxi"), ("garnet-20k", "garnet:states=20000")] {
        let mdp = builtin(spec);
        group.throughput(Throughput::Elements(mdp.outcome_count() as u64));
        group.bench_function(format!("write-csv/{name}"), |b| {
            b.iter(|| write_csv(sink(), &mdp).unwrap())
        });
        group.bench_function(format!("write-json/{name}"), |b| {
            b.iter(|| write_json(sink(), &mdp).unwrap())
        });
        if mdp.shape().pairs() == mdp.states() * mdp.shape().max_actions() {
            bench_arrays(&mut group, name, &mdp);
        }
        for kind in ["csv", "json"] {
            let path = folder.path().join(name).with_extension(kind);
            let out = std::fs::File::create(&path).unwrap();
            if kind == "csv" { write_csv(out, &mdp) } else { write_json(out, &mdp) }.unwrap();
            let source = ModelSource::new(path.to_str().unwrap());
            group.bench_function(format!("read-{kind}/{name}"), |b| {
                b.iter(|| source.load().unwrap())
            });
        }
    }
}

/// Builds `mdp` again from a CSR matrix in memory. Each of its states must have the same actions.
fn bench_arrays(group: &mut BenchmarkGroup<WallTime>, name: &str, mdp: &Mdp) {
    let (states, pairs) = (mdp.states(), mdp.shape().pairs());
    let (mut data, mut indices, mut indptr) = (Vec::new(), Vec::new(), vec![0]);
    for pair in 0..pairs {
        data.extend(mdp.outcomes(pair).map(|outcome| outcome.probability));
        indices.extend(mdp.outcomes(pair).map(|outcome| outcome.next as i32));
        indptr.push(data.len() as i32);
    }
    let rewards: Vec<f64> = (0..pairs).map(|pair| mdp.mean_reward(pair)).collect();
    let (indices, indptr) =
        (Array::new(&indices, &[data.len()]), Array::new(&indptr, &[pairs + 1]));
    let index = SparseIndex::Csr { indices, indptr };
    let mut arrays = Arrays::default();
    arrays.insert(
        "P",
        Sparse { shape: [pairs, states], data: Array::new(&data, &[data.len()]), index },
    );
    arrays.insert("R", Array::new(&rewards, &[pairs]));
    let source =
        ModelSource { gamma: Some(0.9), layout: Some(Layout::Sas), ..ModelSource::new(name) };
    group.bench_function(format!("read-arrays/{name}"), |b| {
        b.iter(|| source.load_arrays(arrays.clone()).unwrap())
    });
}

/// Counted in rows.
pub fn logs(criterion: &mut Criterion) {
    const ROWS: u64 = 200_000;
    let (mut group, file) =
        (criterion.benchmark_group("offline"), tempfile::NamedTempFile::new().unwrap());
    let mdp = builtin("taxi");
    let uniform = Policy::uniform(mdp.shape());
    let rollout = Rollout::new(&mdp, &uniform, Budget::steps(ROWS));
    rollout.write(File::create(&file).unwrap()).unwrap();
    let log = rollout.episodes().unwrap();

    group.throughput(Throughput::Elements(ROWS));
    group.bench_function("rollout", |b| b.iter(|| rollout.write(sink()).unwrap()));
    group.bench_function("read", |b| {
        b.iter(|| read_episodes(file.path(), &Default::default(), None).unwrap())
    });
    let fits = [FitMethod::Pessimistic, FitMethod::Empirical, FitMethod::QReplay]
        .map(|method| (format!("fit/{method}"), method, None));
    let evaluation = ("evaluate".into(), FitMethod::default(), Some(PolicySource::Uniform));
    for (name, method, policy) in fits.into_iter().chain([evaluation]) {
        let options =
            ReportOptions { gamma: Some(0.99), method, policy, ..ReportOptions::default() };
        group.bench_function(name, |b| b.iter(|| offline::report(log.clone(), &options).unwrap()));
    }
}
