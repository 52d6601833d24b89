//! Damage to saved files is noticed and mended, and a user's own files survive.

use std::fs;
use std::path::{Path, PathBuf};

use bench::Results;

use crate::Tabrl;

const RUN: &str = "compare forest --learners q-learning,sarsa --seeds 4 --steps 200";

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn copy_folder(from: &Path, to: &Path) {
    for path in files_below(from) {
        let copy = to.join(path.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(path, copy).unwrap();
    }
}

/// `bytes` emptied, cut in the middle, and without their last line.
fn shortened(bytes: &[u8]) -> Vec<Vec<u8>> {
    let last_line = bytes.split_inclusive(|&byte| byte == b'\n').next_back().unwrap_or_default();
    [0, bytes.len() / 2, bytes.len() - last_line.len()].map(|end| bytes[..end].to_vec()).into()
}

fn with_a_digit_changed(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let place = bytes.iter().rposition(u8::is_ascii_digit).unwrap_or(0);
    bytes[place] ^= 1;
    bytes
}

/// Asserts that `opens` fails while the file at `path` has any of the `damages`.
fn assert_noticed(path: &Path, damages: fn(&[u8]) -> Vec<Vec<u8>>, opens: impl Fn() -> bool) {
    let whole = fs::read(path).unwrap();
    for damaged in damages(&whole).into_iter().filter(|damaged| *damaged != whole) {
        fs::write(path, &damaged).unwrap();
        assert!(!opens(), "{} passed with {} bytes", path.display(), damaged.len());
    }
    fs::write(path, whole).unwrap();
}

fn all_damages(bytes: &[u8]) -> Vec<Vec<u8>> {
    [shortened(bytes), vec![with_a_digit_changed(bytes)]].concat()
}

#[test]
fn any_damage_to_results_is_noticed_and_the_same_command_mends_what_was_deleted() {
    let tabrl = Tabrl::new();
    tabrl.run(&format!("{RUN} --out r"));
    copy_folder(&tabrl.path("r"), &tabrl.path("kept"));
    let data = Results::open(tabrl.path("r")).unwrap().data_files();
    assert!(data.len() >= 10, "{data:?}");
    for path in data {
        assert_noticed(&path, all_damages, || Results::open(tabrl.path("r")).is_ok());
    }
    tabrl.write("r/differences.csv", "");
    tabrl.refuses("plot r", &["differences.csv", "damaged"]);
    tabrl.write("r/manifest.json", "");
    for name in ["r/differences.csv", "r/manifest.json"] {
        tabrl.refuses(&format!("{RUN} --out r"), &[name, "has changed"]);
        fs::remove_file(tabrl.path(name)).unwrap();
    }
    tabrl.run(&format!("{RUN} --out r"));
    tabrl.assert_same("r", "kept");
}

#[test]
fn any_damage_to_a_shard_is_noticed_and_only_that_is_run_again() {
    let tabrl = Tabrl::new();
    let shard = |index: u32| tabrl.run(&format!("{RUN} --shard {index}/2 --out {index}"));
    let merges = || bench::merge(&[tabrl.path("0"), tabrl.path("1")], tabrl.path("merged")).is_ok();
    _ = [0, 1].map(shard);
    for path in files_below(&tabrl.path("0")) {
        assert_noticed(&path, all_damages, merges);
    }
    assert!(shard(0)[1].contains("4 of 4 runs were already saved"));

    tabrl.write("0/tabrl-shard/outputs/policy-sarsa.csv", "");
    fs::copy(tabrl.path("0/tabrl-shard/runs"), tabrl.path("1/tabrl-shard/runs")).unwrap();
    tabrl.refuses("merge 0 1 --out merged", &["policy-sarsa.csv"]);
    assert!(shard(0)[1].contains("3 of 4 runs were already saved"));
    tabrl.refuses("merge 0 1 --out merged", &["runs", "damaged"]);
    assert!(!shard(1)[1].contains("already saved"));

    assert!(merges());
    tabrl.run(&format!("{RUN} --out whole"));
    tabrl.assert_same("merged", "whole");
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// `format-1-shards/` was saved by the first release, and is never regenerated.
#[test]
fn shards_of_format_one_merge_and_what_is_cut_short_is_noticed() {
    let tabrl = Tabrl::new();
    copy_folder(&fixture("format-1-shards"), &tabrl.path("."));
    tabrl.run("merge 0 1 --out merged");
    let [old, new] = ["whole", "merged"].map(|name| Results::open(tabrl.path(name)).unwrap());
    for config in &old.manifest.configs {
        let mean = |results: &Results| results.last(config, bench::Metric::RmsError).unwrap().mean;
        assert_eq!(mean(&old), mean(&new));
    }

    // A curve of dynamic programming has no known length, so only its absence shows.
    for path in old.data_files().iter().filter(|path| !path.ends_with("dp.csv")) {
        assert_noticed(path, shortened, || Results::open(tabrl.path("whole")).is_ok());
    }
    fs::copy(tabrl.path("0/tabrl-shard/runs"), tabrl.path("1/tabrl-shard/runs")).unwrap();
    tabrl.refuses("merge 0 1 --out twice", &["the same runs"]);
    tabrl.write("0/tabrl-shard/outputs/policy-forest-sarsa.csv", "");
    tabrl.refuses("merge 0 1 --out twice", &["policy-forest-sarsa.csv"]);
}

/// `format-2-shards/` was saved by the release that wrote format 2, and is never regenerated.
#[test]
fn shards_of_format_two_merge_into_the_same_runs() {
    let tabrl = Tabrl::new();
    copy_folder(&fixture("format-2-shards"), &tabrl.path("."));
    tabrl.run("merge 0 1 --out merged");
    assert_eq!(tabrl.read("merged/runs.csv"), tabrl.read("whole/runs.csv"));
    tabrl.run("plot whole");
}

#[test]
fn reproduce_replaces_its_own_files_and_no_others() {
    let tabrl = Tabrl::new();
    fs::create_dir_all(tabrl.path("results/v-and-q")).unwrap();
    for name in ["results/v-and-q/summary.csv", "results/v-and-q/v-and-q.svg"] {
        tabrl.write(name, "mine");
        tabrl.refuses("reproduce v-and-q", &[name]);
        assert_eq!(files_below(&tabrl.path("results")), [tabrl.path(name)]);
        assert_eq!(tabrl.read(name), "mine");
        fs::remove_file(tabrl.path(name)).unwrap();
    }
    tabrl.write("results/v-and-q/notes.txt", "mine");
    tabrl.run("reproduce v-and-q");
    let kept = ["notes.txt", "ranking.csv", "tabrl-checksums.json", "v-and-q.png", "v-and-q.svg"];
    let kept = kept.map(|name| tabrl.path("results/v-and-q").join(name));
    let mut written = files_below(&tabrl.path("results"));
    written.sort();
    assert_eq!(written, kept);
    copy_folder(&tabrl.path("results/v-and-q"), &tabrl.path("kept"));
    fs::remove_file(tabrl.path("results/v-and-q/ranking.csv")).unwrap();
    tabrl.run("reproduce v-and-q");
    tabrl.assert_same("results/v-and-q", "kept");
}

/// The release that wrote format 2 saved this manifest and `tuned.toml`. Only their paths were changed.
#[test]
fn models_are_read_as_they_were_when_an_experiment_was_saved() {
    let tabrl = Tabrl::new();
    copy_folder(&fixture("format-2-readings"), &tabrl.path("old"));
    for source in ["manifest.json", "tuned.toml"] {
        tabrl.run(&format!("compare old/{source} --out from-{source}"));
        let saved = Results::open(tabrl.path(&format!("from-{source}"))).unwrap().manifest;
        // The last is Puterman's example, whose values are −60/7 and −20.
        for (model, value) in saved.models.iter().zip([3.0, 2.0, (-60.0 / 7.0 - 20.0) / 2.0]) {
            assert!((model.optimal_start - value).abs() < 1e-8, "{source}: {}", model.label);
        }
        tabrl.run(&format!("compare from-{source}/manifest.json --out again-{source}"));
    }
    tabrl.write("old/absorbing.csv", &tabrl.read("old/absorbing.csv").replace('4', "5"));
    tabrl.refuses("compare old/manifest.json", &["absorbing.csv has changed"]);
}

#[test]
fn only_a_file_that_tabrl_saved_and_that_is_unchanged_is_replaced() {
    let tabrl = Tabrl::new();
    tabrl.run("rollout forest --policy uniform --steps 100 --out log.csv");
    tabrl.write("e.toml", "steps = 50\nseeds = 2\nlearners = [\"sarsa\"]\nalpha = [0.1, 0.5]");
    for (command, name) in [
        ("solve forest --out s", "s/values.csv"),
        ("solve gridworld --out s", "s/solution.svg"),
        ("fit log.csv --gamma 0.9 --out s", "s/policy.csv"),
        ("tune e.toml --out t", "t/tuned.toml"),
        ("plot t", "t/report.md"),
    ] {
        tabrl.run(command);
        let edited = tabrl.read(name) + "\n";
        tabrl.run(command);
        tabrl.write(name, &edited);
        tabrl.refuses(command, &[name, "has changed"]);
        assert_eq!(tabrl.read(name), edited);
        fs::remove_file(tabrl.path(name)).unwrap();
        tabrl.run(command);
    }
    fs::create_dir(tabrl.path("mine")).unwrap();
    tabrl.write("mine/values.csv", &tabrl.read("s/values.csv"));
    tabrl.refuses("fit log.csv --gamma 0.9 --out mine", &["values.csv", "no record"]);
    assert_eq!(files_below(&tabrl.path("mine")).len(), 1);
}

#[test]
fn no_table_of_an_earlier_answer_is_left_beside_a_new_one() {
    let tabrl = Tabrl::new();
    tabrl.run(&format!("{RUN} --out s"));
    let experiment = files_below(&tabrl.path("s"));
    tabrl.run("solve gridworld --horizon 3 --out s");
    tabrl.run("rollout forest --policy uniform --steps 100 --out log.csv");
    tabrl.run("fit log.csv --gamma 0.9 --out s");
    let files = files_below(&tabrl.path("s"));
    let new =
        files.iter().filter(|path| !experiment.contains(path)).filter_map(|it| it.file_name());
    let mut new = Vec::from_iter(new);
    new.sort();
    assert_eq!(new, ["policy.csv", "tabrl-answer-checksums.json", "values.csv", "visits.csv"]);
    tabrl.run("plot s");
}

#[test]
fn no_command_overwrites_what_it_reads() {
    let tabrl = Tabrl::new();
    tabrl.run("export forest --out m.csv");
    tabrl.run("rollout m.csv --policy uniform --steps 100 --out log.csv");
    tabrl.run("solve m.csv --out s");
    tabrl.run(&format!("{RUN} --out r"));
    fs::copy(tabrl.path("m.csv"), tabrl.path("s/q.csv")).unwrap();
    for (input, command) in [
        ("m.csv", "export m.csv --out ./m.csv"),
        ("m.csv", "rollout m.csv --policy uniform --steps 5 --out m.csv"),
        ("s/policy.csv", "rollout m.csv --policy s/policy.csv --steps 5 --out s/policy.csv"),
        ("s/q.csv", "solve s/q.csv --out s"),
        ("s/policy.csv", "evaluate m.csv --policy s/policy.csv --out s"),
        ("s/policy.csv", "fit log.csv --gamma 0.9 --policy s/policy.csv --out s"),
        ("r/summary.csv", "plot r --y rms_error --out r/summary.csv"),
    ] {
        let before = tabrl.read(input);
        let done = tabrl.command(command).output().unwrap();
        assert!(!done.status.success() && tabrl.read(input) == before, "{command}");
    }
}

#[cfg(unix)]
#[test]
fn results_that_are_computed_again_keep_their_modes() {
    use std::os::unix::fs::PermissionsExt;
    let tabrl = Tabrl::new();
    tabrl.run(&format!("{RUN} --out r"));
    let files = files_below(&tabrl.path("r"));
    for path in &files {
        fs::set_permissions(path, fs::Permissions::from_mode(0o600)).unwrap();
    }
    tabrl.run(&format!("{RUN} --out r"));
    tabrl.run("plot r");
    assert!(
        files.iter().all(|path| path.metadata().unwrap().permissions().mode() & 0o777 == 0o600)
    );
}
