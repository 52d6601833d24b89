//! The defaults converge, and what is claimed of the runs is true of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bench::stats::{Bootstrap, Summary};
use bench::{Catalog, Error, Event, Experiment, Metric, Plan, Results, report};
use serde_json::Value;

use crate::{Tabrl, assert_near};

const HEADER: &str = "state,action,next_state,probability,reward\n";

fn plan(text: &str) -> Plan {
    let catalog = Catalog::default();
    Plan::new(&Experiment::parse(text, &catalog).unwrap(), &catalog).unwrap()
}

/// The value of `metric` in each run of `learner`, after `step` steps.
fn values(results: &Results, learner: &str, metric: Metric, step: u64) -> Vec<f64> {
    let runs = results.runs().unwrap();
    let (_, column) = runs.metrics.iter().find(|(other, _)| *other == metric).unwrap();
    let rows = (0..column.len()).filter(|&i| runs.learner[i] == learner && runs.step[i] == step);
    rows.map(|row| column[row]).collect()
}

fn verdict(found: &Value) -> &str {
    found["verdict"][0].as_str().unwrap()
}

#[test]
fn every_default_learner_converges_on_a_slippery_grid_with_walls() {
    let found = Tabrl::new().json("compare gridworld:rows=4,cols=6,slip=0.3,walls=0.1 --seeds 2");
    assert_eq!(
        (&found["starts"], &found["metric"]),
        (&"exploring".into(), &"steps_to_target".into())
    );
    let learners = found["learners"].as_array().unwrap();
    assert_eq!(learners.len(), 6);
    learners.iter().for_each(|learner| assert_near(&learner["relative_error"], 0.0, 0.05));
}

#[test]
fn prediction_converges_where_episodes_are_long_and_undiscounted() {
    let flags = "compare gridworld:rows=7,cols=7,gamma=1 --learners td0,mc-prediction --seeds 2";
    let found = Tabrl::new().json(flags);
    (0..2).for_each(|i| assert_near(&found["learners"][i]["relative_error"], 0.0, 0.1));
}

#[test]
fn accumulating_traces_do_not_diverge_where_the_policy_often_stays_put() {
    // The error begins at 1. On `windy`, the noise of such long returns leaves about 0.1.
    for (model, learner) in [("windy", "td-lambda"), ("taxi --steps 1e6", "q-lambda")] {
        let learner = format!("{learner}:traces=accumulating,lambda=0.95");
        let found = Tabrl::new().json(&format!("compare {model} --learners {learner} --seeds 2"));
        assert_near(&found["learners"][0]["relative_error"], 0.0, 0.25);
    }
}

#[test]
fn a_question_about_the_real_task_gets_the_models_own_starts() {
    let tabrl = Tabrl::new();
    tabrl.write("e.toml", "model = { name = 'gridworld', horizon = 1e1 }\nsteps = 1e1");
    for (flags, starts, metric) in [
        ("--steps 10 --metric rms_error", "exploring", "rms_error"),
        ("--steps 10 --start 1", "model", "steps_to_target"),
        ("--episodes 1", "model", "steps_to_target"),
        ("--steps 10 --metric regret", "model", "regret"),
        ("--steps 10 --metric reward --starts exploring", "exploring", "reward"),
        ("e.toml", "model", "policy_loss"),
    ] {
        let found = tabrl.json(&format!("compare {flags} --learners sarsa --seeds 1"));
        assert_eq!([&found["starts"], &found["metric"]], [starts, metric], "{flags}");
    }
}

#[test]
fn an_empty_file_is_no_experiment() {
    let tabrl = Tabrl::new();
    for text in ["", "\n  \n", "# to do\n"] {
        tabrl.write("e.toml", text);
        tabrl.refuses("compare e.toml", &["e.toml", "no experiment"]);
    }
    tabrl.write("e.toml", "steps = 2.5");
    tabrl.refuses("compare e.toml", &["line 1", "whole number"]);
}

#[test]
fn the_median_interval_covers_on_real_heavy_tailed_runs() {
    let text = "model = 'slippery-grid'\nlearners = ['q-learning']\n\
                steps = 30_000\nseeds = 1920\ncheckpoints = 1";
    let folder = tempfile::tempdir().unwrap();
    let results = plan(text).compare(&folder).unwrap();
    let bootstrap = Bootstrap::new(32, 0);
    for metric in [Metric::PolicyLoss, Metric::RmsError, Metric::EpisodeReward] {
        let (all, statistic) = (values(&results, "q-learning", metric, 30_000), metric.statistic());
        let truth = results.last(results.arm("q-learning").unwrap(), metric).unwrap();
        assert!(metric != Metric::PolicyLoss || truth.max > 10.0 * truth.median, "{truth:?}");
        let intervals =
            all.chunks(32).map(|runs| Summary::of(runs, &bootstrap).interval(statistic));
        let covered =
            intervals.filter(|interval| interval.contains(truth.value(statistic))).count();
        assert!(covered >= 54, "{metric}: {covered} of 60");
    }
}

#[test]
fn a_failed_run_counts_against_its_learner_and_erases_no_median() {
    let text = "model = 'cliff'\nlearners = ['mc', 'q-learning']\nsteps = 30_000\ncheckpoints = 1";
    let folder = tempfile::tempdir().unwrap();
    let results = plan(text).compare(&folder).unwrap();
    let [best, worst] =
        ["q-learning", "mc"].map(|learner| values(&results, learner, Metric::PolicyLoss, 30_000));
    assert!(worst.contains(&f64::INFINITY), "this case needs a failed run");
    let wins = best.iter().zip(&worst).filter(|(a, b)| a < b).count() as u64;
    let difference = &results.differences[0];
    assert_eq!((difference.first.as_str(), difference.wins), ("q-learning", Some(wins)));
    assert!(difference.p_value < 1e-6 && difference.high.unwrap() < 0.0, "{difference:?}");
}

#[test]
fn the_verdict_says_who_is_fastest_at_what_cost_and_who_is_far_off() {
    let tabrl = Tabrl::new();
    let run =
        |flags| tabrl.json(&format!("compare dyna-maze --learners q-learning,q-replay {flags}"));
    let found = run("--steps 2e5 --seeds 8");
    for words in ["q-replay wins", "5 times the updates", "Both have converged"] {
        assert!(verdict(&found).contains(words), "{}", verdict(&found));
    }
    let found = run("--steps 2e4 --seeds 8 --starts model --metric rms_error");
    for words in ["all are far off", "% off", "barely tried", "of 184 pairs"] {
        assert!(verdict(&found).contains(words), "{}", verdict(&found));
    }
}

#[test]
fn a_metric_that_no_run_has_is_explained() {
    let found = Tabrl::new().json("compare forest --steps 50 --seeds 1 --metric episode_reward");
    assert!(found["verdict"][1].as_str().unwrap().contains("no episode ended"), "{found}");
}

#[test]
fn rounding_decides_no_verdict() {
    let flags = "compare --learners q-learning:alpha=0.3,q-learning:alpha=1 --metric rms_error";
    assert!(verdict(&Tabrl::new().json(flags)).contains("ties with"));
}

#[test]
fn each_target_error_is_scaled_by_the_learners_own_target() {
    let plan = plan("learners = ['q-learning', 'td0']");
    // V^π of the uniform policy, in the five states that are not the goal.
    let squares = [6.716893f64, 5.590525, 3.650669, 6.384103, 4.444247].map(|v| v * v);
    let size = (squares.iter().sum::<f64>() / 5.0).sqrt();
    assert!((plan.manifest().arms[1].target_error - 0.05 * size).abs() < 1e-6);
    assert!((plan.manifest().models[0].uniform_loss.unwrap() - (6.716893 - 1.9)).abs() < 1e-6);
}

#[test]
fn tuning_without_a_file_leaves_given_settings_alone() {
    let flags = "compare --tune --learners q-learning,sarsa:alpha=0.2 --steps 5000 --seeds 2";
    let found = Tabrl::new().json(flags);
    let settings = |i: usize| found["learners"][i]["settings"].as_str().unwrap();
    // With no noise in the model, nothing beats taking each target whole.
    assert!(
        settings(0).contains("alpha=1,") || settings(0).contains("alpha=100/"),
        "{}",
        settings(0)
    );
    assert!(settings(1).contains("alpha=0.2,"));
}

#[test]
fn an_episode_pays_what_it_pays_whatever_the_checkpoints() {
    let text = "model = { name = 'grid-4x4', time_limit = 7 }\nlearners = ['sarsa']\nsteps = 999";
    let folder = tempfile::tempdir().unwrap();
    let runs = plan(text).compare(&folder).unwrap().runs().unwrap();
    let column = |metric| &runs.metrics.iter().find(|(other, _)| *other == metric).unwrap().1;
    let pairs = column(Metric::EpisodeReward).iter().zip(column(Metric::EpisodeLength));
    let (blank, whole): (Vec<_>, Vec<_>) = pairs.partition(|(reward, _)| reward.is_nan());
    // Every step costs 1.
    assert!(
        whole.iter().all(|&(reward, length)| -reward == *length && (1.0..=7.0).contains(length))
    );
    assert!(!blank.is_empty() && whole.len() > blank.len());
}

#[test]
fn a_budget_of_episodes_ends_even_if_no_episode_does() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", &format!("{HEADER}s,stay,s,1,2\n"));
    let flags =
        "compare m.csv --gamma 0.5 --learners q-learning --episodes 6 --checkpoints 3 --out r";
    let found = tabrl.json(flags);
    for (metric, want) in [("episodes", 6.0), ("steps", 600.0), ("episode_reward", 200.0)] {
        assert_near(&found["learners"][0][metric], want, 0.0);
    }
    let results = Results::open(tabrl.path("r")).unwrap();
    let curve = results.curve(&results.manifest.arms[0], Metric::Steps).iter();
    assert!(curve.map(|(episode, steps)| (*episode, steps.mean)).eq([
        (2, 200.0),
        (4, 400.0),
        (6, 600.0)
    ]));
}

#[test]
fn the_mean_regret_is_the_shortfall_in_return() {
    let text = "model = 'blackjack'\nlearners = ['q-learning']\nepisodes = 20_000\nseeds = 16\n\
                checkpoints = 2";
    let folder = tempfile::tempdir().unwrap();
    let results = plan(text).compare(&folder).unwrap();
    let last = |metric| results.last(&results.manifest.arms[0], metric).unwrap();
    let shortfall = 20_000.0 * results.manifest.models[0].optimal_start - last(Metric::Reward).mean;
    // A hand pays at most 1 either way, so the mean of 16 totals has a standard error below 36.
    let regret = last(Metric::Regret);
    assert!(
        shortfall > 500.0 && (regret.mean - shortfall).abs() < 3.0 * 36.0,
        "{regret:?} {shortfall}"
    );
}

#[test]
fn the_average_reward_is_measured_against_the_gain_and_up_to_a_constant() {
    let tabrl = Tabrl::new();
    // Going round earns (0 + 6) / 2 = 3 a step, and staying 1.
    tabrl.write("m.csv", &format!("{HEADER}a,stay,a,1,1\na,go,b,1,0\nb,back,a,1,6\n"));
    let found =
        tabrl.json("compare m.csv --average --learners differential-q:initial=50 --seeds 2");
    let learner = &found["learners"][0];
    assert_near(&learner["exact_start_value"], 3.0, 1e-6);
    assert_near(&learner["start_estimate"], 3.0, 0.01);
    assert_near(&learner["rms_error"], 0.0, 0.01);
    assert_near(&learner["policy_loss"], 0.0, 0.0);
    // At random, it spends two thirds of its time in a, where it earns 1/2.
    assert_near(&learner["uniform_policy_loss"], 3.0 - 7.0 / 3.0, 1e-6);
    tabrl.refuses(
        "compare m.csv --average --learners sarsa",
        &["sarsa", "differential-q", "--gamma"],
    );
    tabrl.refuses("compare m.csv --gamma 0.9 --learners differential-q", &["--average"]);
}

#[test]
fn a_plan_can_be_cancelled_and_then_finished() {
    const TEXT: &str = "learners = ['q-learning']\nseeds = 2\nsteps = 5000";
    let (folder, flag) = (tempfile::tempdir().unwrap(), Arc::new(AtomicBool::new(false)));
    let cancelled = plan(TEXT).cancelled_by(flag.clone()).observed_by(move |event| {
        flag.fetch_or(matches!(event, Event::Advanced { .. }), Ordering::Relaxed);
    });
    assert!(matches!(cancelled.compare(&folder), Err(Error::Cancelled)));
    let results = plan(TEXT).compare(&folder).unwrap();
    assert_eq!(results.runs().unwrap().seed.len(), 50);
    let saved = std::fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert_eq!(report::html(&results).unwrap(), saved);
}
