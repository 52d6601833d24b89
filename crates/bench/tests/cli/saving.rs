//! Nothing is lost: folders, shards, resuming, and the saved format.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use bench::{Metric, Results};

use crate::{Tabrl, number, runs};

const STUDY: &str = "models = ['gridworld', 'forest']\nlearners = ['q-learning', 'mc']\nalpha = [0.1, 0.5]\n\
                     steps = 500\nseeds = 11\n";

#[test]
fn shards_merge_into_the_same_bytes_as_one_run() {
    for (command, extra) in [("compare", ""), ("tune", "[tuning]\nseeds = 2")] {
        let tabrl = Tabrl::new();
        tabrl.write("e.toml", &format!("{STUDY}{extra}"));
        tabrl.run(&format!("{command} e.toml --out whole"));
        for shard in 0..3 {
            tabrl.run(&format!("{command} e.toml --shard {shard}/3 --out {shard}"));
        }
        tabrl.run("merge 2 0 1 --out merged");
        tabrl.assert_same("whole", "merged");

        tabrl.run(&format!("{command} e.toml --seed 1 --shard 2/3 --out foreign"));
        tabrl.refuses("merge 0 2 --out x", &["1/3 is missing"]);
        tabrl.refuses("merge 0 1 1 2 --out x", &["both shard 1/3"]);
        tabrl.refuses("merge 0 1 foreign --out x", &["different experiments"]);
        assert!(!tabrl.path("x").exists());
    }
}

#[test]
fn a_killed_run_keeps_out_a_second_writer_and_then_resumes_to_the_same_bytes() {
    const RUN: &str = "compare --learners mc --seeds 200 --steps 100000 --threads 1 --out";
    let tabrl = Tabrl::new();
    let mut child = tabrl.command(&format!("{RUN} cut")).stdout(Stdio::null()).spawn().unwrap();
    let journal = tabrl.path("cut/tabrl-unfinished/runs");
    while fs::metadata(&journal).map_or(0, |file| file.len()) < 5000 {
        assert!(child.try_wait().unwrap().is_none(), "the run ended before it could be killed");
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    tabrl.refuses("plot cut", &["unfinished"]);

    let lock = fs::File::open(tabrl.path("cut/tabrl.lock")).unwrap();
    lock.lock().unwrap();
    tabrl.refuses(&format!("{RUN} cut"), &["another tabrl"]);
    lock.unlock().unwrap();

    // A full disk leaves the last run written in part.
    let journal = fs::File::options().write(true).open(journal).unwrap();
    journal.set_len(journal.metadata().unwrap().len() - 7).unwrap();
    let [_, progress] = tabrl.run(&format!("{RUN} cut"));
    assert!(progress.contains("resuming") && progress.contains("already saved"), "{progress}");
    tabrl.run(&format!("{RUN} whole"));
    tabrl.assert_same("cut", "whole");
    assert_eq!(
        BufReader::new(fs::File::open(tabrl.path("cut/runs.csv")).unwrap()).lines().count(),
        5001
    );
}

#[test]
fn another_builds_runs_are_not_kept() {
    let tabrl = Tabrl::new();
    tabrl.run("compare --steps 100 --out r");
    fs::create_dir(tabrl.path("r/tabrl-unfinished")).unwrap();
    tabrl.write("r/tabrl-unfinished/build", "an edited learner");
    assert!(tabrl.run("compare --steps 100 --out r")[1].contains("starting again"));
}

#[test]
fn nothing_else_is_overwritten() {
    let tabrl = Tabrl::new();
    tabrl.run("compare --steps 100 --out r");
    tabrl.refuses("compare --steps 200 --out r", &["different experiment"]);
    tabrl.write("summary.csv", "my own work");
    tabrl.refuses("compare --steps 100 --out .", &["summary.csv"]);
    tabrl.run("reproduce v-and-q");
    tabrl.refuses("compare v-and-q --out results/v-and-q", &["reproduce"]);
}

#[test]
fn plots_are_drawn_again_from_the_saved_rows_alone() {
    let tabrl = Tabrl::new();
    for folder in ["kept", "redrawn"] {
        tabrl.run(&format!("compare --steps 300 --out {folder}"));
        fs::remove_file(tabrl.path(&format!("{folder}/runs.csv"))).unwrap();
    }
    for name in ["convergence.png", "values.svg", "report.html"] {
        fs::remove_file(tabrl.path("redrawn").join(name)).unwrap();
    }
    tabrl.refuses("plot elsewhere", &["elsewhere", "tabrl compare"]);
    tabrl.run("plot redrawn");
    tabrl.assert_same("kept", "redrawn");
}

#[test]
fn a_study_can_be_moved_and_repeated() {
    let tabrl = Tabrl::new();
    fs::create_dir_all(tabrl.path("here/data")).unwrap();
    tabrl.run("export forest --out here/data/m.csv");
    tabrl.write("here/p.csv", "state,action\n0,wait\n1,wait\n2,cut\n");
    let study = "model = 'data/m.csv'\npolicy = 'p.csv'\nlearners = ['td0']\nsteps = 99\nseeds = 2";
    tabrl.write("here/e.toml", &format!("{study}\nalpha = [0.1, 0.5]\n[tuning]\nseeds = 2"));
    tabrl.run("tune here/e.toml --out here/tuning");
    tabrl.run("compare here/tuning/tuned.toml --out here");
    for shard in 0..2 {
        tabrl
            .run(&format!("compare here/manifest.json --shard {shard}/2 --out here/parts/{shard}"));
    }
    tabrl.run("merge here/parts/0 here/parts/1 --out here/merged");
    let place = tabrl.0.path().file_name().unwrap().to_str().unwrap();
    for name in ["manifest.json", "report.html", "tuning/tuned.toml", "merged/manifest.json"] {
        assert!(!tabrl.read(&format!("here/{name}")).contains(place), "{name}");
    }

    fs::rename(tabrl.path("here"), tabrl.path("there")).unwrap();
    let sources = ["manifest.json", "merged/manifest.json", "tuning/tuned.toml"];
    for (index, source) in sources.into_iter().enumerate() {
        tabrl.run(&format!("compare there/{source} --out {index}"));
        assert_eq!(tabrl.read(&format!("{index}/runs.csv")), tabrl.read("there/runs.csv"));
    }
}

#[cfg(unix)]
#[test]
fn a_manifest_finds_its_model_from_a_folder_that_is_reached_through_a_link() {
    let tabrl = Tabrl::new();
    fs::create_dir_all(tabrl.path("scratch/deep")).unwrap();
    std::os::unix::fs::symlink(tabrl.path("scratch/deep"), tabrl.path("link")).unwrap();
    tabrl.run("export forest --out m.csv");
    tabrl.run("compare m.csv --steps 99 --seeds 2 --out link/r");
    assert!(tabrl.read("link/r/manifest.json").contains(r#""../../../m.csv""#));
    tabrl.run("compare link/r/manifest.json --out again");
}

/// NFS keeps a deleted file while it is open, and so cannot remove the folder that holds it.
#[cfg(target_os = "linux")]
#[test]
fn no_file_of_the_unfinished_work_is_kept_open() {
    use bench::{Catalog, Event, Experiment, Plan, Stage};
    let (folder, catalog) = (tempfile::tempdir().unwrap(), Catalog::default());
    let work = fs::canonicalize(&folder).unwrap().join("tabrl-unfinished");
    let text = "learners = ['q-learning', 'sarsa']\nsteps = 9\nseeds = 1";
    let plan = Plan::new(&Experiment::parse(text, &catalog).unwrap(), &catalog).unwrap();
    let (sender, open_after_a_save) = std::sync::mpsc::channel();
    let plan = plan.observed_by(move |event| {
        if matches!(event, Event::Advanced { .. }) && work.join("runs").exists() {
            let open = fs::read_dir("/proc/self/fd").unwrap().flatten();
            let mut open = open.flat_map(|entry| fs::read_link(entry.path()));
            sender.send(open.any(|path| path.starts_with(&work))).unwrap();
        }
    });
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one_thread.install(|| plan.shard(Stage::Compare, "0/1".parse().unwrap(), &folder)).unwrap();
    assert_eq!(open_after_a_save.iter().reduce(|a, b| a || b), Some(false));
}

#[test]
fn a_folder_of_format_one_still_opens_draws_and_repeats() {
    assert_opens_draws_and_repeats(1, Metric::PolicyLoss);
}

#[test]
fn a_folder_of_format_two_still_opens_draws_and_repeats() {
    assert_opens_draws_and_repeats(2, Metric::StepsToTarget);
}

/// Each `format-N/` was saved when that format was new, and is never regenerated.
fn assert_opens_draws_and_repeats(format: u32, ranked_by: Metric) {
    let tabrl = Tabrl::new();
    fs::create_dir(tabrl.path("old")).unwrap();
    for entry in
        fs::read_dir(format!("{}/tests/format-{format}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    {
        let path = entry.unwrap().path();
        fs::copy(&path, tabrl.path("old").join(path.file_name().unwrap())).unwrap();
    }
    let results = Results::open(tabrl.path("old")).unwrap();
    assert_eq!(results.curve(results.learner("q-learning").unwrap(), Metric::PolicyLoss).len(), 2);
    tabrl.run("plot old");
    tabrl.refuses("plot old --out old.gif", &["no such frames", "manifest.json"]);
    tabrl.run("evaluate gridworld --policy old/policy-q-learning.csv");
    for (source, folder) in [("manifest.json", "a"), ("tuned.toml", "b")] {
        tabrl.run(&format!("compare old/{source} --out {folder}"));
        let repeated = Results::open(tabrl.path(folder)).unwrap();
        assert_eq!(repeated.ranking[0].metric, ranked_by);
        let [old, new] = [&results, &repeated].map(runs);
        assert_eq!(old.len(), new.len());
        // Format 1 counted parts of episodes in their reward, and format 2 forced actions in regret.
        let changed = if format == 1 { "episode_reward" } else { "regret" };
        // The exact values may differ within their proven bound.
        let is_near = |a: f64, b: f64| (a - b).abs() < 1e-12 * a.abs().max(1.0);
        for (old, new) in old.iter().zip(&new) {
            for (column, cell) in old.iter().filter(|(column, _)| *column != changed) {
                let agree = *cell == new[column] || is_near(number(cell), number(&new[column]));
                assert!(agree, "{column}: {old:?} {new:?}");
            }
        }
    }
    tabrl.write(
        "old/manifest.json",
        &tabrl
            .read("old/manifest.json")
            .replace(&format!("\"format\": {format}"), "\"format\": 99"),
    );
    tabrl.refuses("plot old", &["format 99", "update"]);
}
