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
fn any_damage_to_results_is_noticed_and_the_same_command_mends_it() {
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
    for name in ["r/manifest.json", "r/tabrl-checksums.json"] {
        tabrl.write(name, "");
        tabrl.run(&format!("{RUN} --out r"));
        tabrl.assert_same("r", "kept");
    }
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
    for arm in &old.manifest.arms {
        let mean = |results: &Results| results.last(arm, bench::Metric::RmsError).unwrap().mean;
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
    copy_folder(&tabrl.path("results/v-and-q"), &tabrl.path("kept"));
    tabrl.write("results/v-and-q/summary.csv", "");
    tabrl.run("reproduce v-and-q");
    tabrl.assert_same("results/v-and-q", "kept");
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
