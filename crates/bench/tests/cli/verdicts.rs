//! The defaults converge, and what is claimed of the runs is true of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bench::stats::{Bootstrap, Summary};
use bench::{Catalog, Error, Event, Experiment, Metric, Plan, Results, report};
use serde_json::Value;

use crate::{Tabrl, assert_near, number, runs};

const HEADER: &str = "state,action,next_state,probability,reward\n";

fn plan(text: &str) -> Plan {
    let catalog = Catalog::default();
    Plan::new(&Experiment::parse(text, &catalog).unwrap(), &catalog).unwrap()
}

/// The value of `metric` in each run of `learner`, after `step` steps.
fn values(results: &Results, learner: &str, metric: Metric, step: u64) -> Vec<f64> {
    let mut rows = runs(results);
    rows.retain(|row| row["learner"] == learner && row["step"] == step.to_string());
    rows.iter().map(|row| number(&row[metric.name()])).collect()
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
        ("--steps 10 --start 1", "model", "policy_loss"),
        ("--episodes 1", "model", "policy_loss"),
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
        let truth = results.last(results.learner("q-learning").unwrap(), metric).unwrap();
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
    for words in ["q-replay wins", "5 times the updates", "both have converged"] {
        assert!(verdict(&found).contains(words), "{}", verdict(&found));
    }
    let found = run("--steps 2e4 --seeds 8 --starts model --metric rms_error");
    for words in ["Both are still far off", "% off", "barely tried", "of 184 state-action pairs"] {
        assert!(verdict(&found).contains(words), "{}", verdict(&found));
    }
}

#[test]
fn reward_and_regret_are_judged_by_their_means() {
    let tabrl = Tabrl::new();
    // A greedy learner keeps its first configuration: the poor one on a third of the seeds, for a mean of 7 a
    // step. On the other seeds it is a little ahead of one that explores.
    tabrl.write("m.csv", &format!("{HEADER}s,a,end,1,1\ns,b,end,1,10\ns,c,end,1,10\nend\n"));
    for metric in ["reward", "regret", "episode_reward"] {
        let flags = "--gamma 1 --learners q-learning --epsilon 0,0.1 --steps 1000 --seeds 200";
        let found = tabrl.json(&format!("compare m.csv {flags} --metric {metric} --out {metric}"));
        assert!(verdict(&found).contains("q-learning:epsilon=0.1 wins, with a mean"), "{found}");
        let Results { ranking, differences, .. } = Results::open(tabrl.path(metric)).unwrap();
        assert_eq!(ranking[0].learner, "q-learning:epsilon=0.1");
        assert!(differences[0].wins < differences[0].losses && differences[0].p_value < 1e-6);
        let gap = ranking[0].score - ranking[1].score;
        assert!((differences[0].difference.unwrap() / gap - 1.0).abs() < 1e-9);
    }
}

#[test]
fn every_ranking_follows_its_printed_scores() {
    let tabrl = Tabrl::new();
    for metric in ["steps_to_target", "policy_loss", "max_error", "regret", "episode_length"] {
        let flags = "--learners q-learning,sarsa,mc --alpha 0.1,0.5 --steps 5000 --seeds 7";
        tabrl.run(&format!("compare gridworld:slip=0.3 {flags} --metric {metric} --out {metric}"));
        let ranking = Results::open(tabrl.path(metric)).unwrap().ranking;
        let is_sorted = ranking.is_sorted_by(|a, b| a.score <= b.score * (1.0 + 1e-8));
        assert!(ranking.len() == 6 && is_sorted, "{ranking:?}");
    }
}

#[test]
fn a_clear_lead_is_named_though_all_are_far_off() {
    for metric in ["relative_error", "steps_to_target"] {
        let flags = "frozenlake --learners double-q,q-learning --steps 1e4 --seeds 100";
        let found = Tabrl::new().json(&format!("compare {flags} --metric {metric}"));
        let (lead, rest) = verdict(&found).split_once("(p <").unwrap();
        assert!(lead.contains("q-learning wins") && rest.contains("still far off"), "{found}");
    }
}

#[test]
fn the_values_and_the_policy_are_reported_apart() {
    let found = Tabrl::new().json("compare frozenlake --learners q-learning --seeds 4 --steps 3e5");
    let (values, policies) = verdict(&found).split_once("Policies:").unwrap();
    assert!(values.contains("% off") && policies.contains("an optimal policy"), "{found}");
}

#[test]
fn a_leader_in_regret_that_has_settled_on_a_poor_policy_is_said_to_have() {
    let has_settled = |learner| {
        let flags = format!("compare six-arms --learners {learner} --metric regret --steps 2e5");
        verdict(&Tabrl::new().json(&flags)).contains("has settled on a poor policy")
    };
    assert!(has_settled("r-max") && !has_settled("r-max:tries=1000"));
}

#[test]
fn exploring_starts_are_said_to_hide_exploration_and_add_nothing_to_regret() {
    let tabrl = Tabrl::new();
    // Each episode is one forced step, so the learner never chooses.
    tabrl.write("m.csv", &format!("{HEADER}s,a,end,1,1\ns,b,end,1,10\nend\n"));
    for (starts, is_forced) in [("exploring", true), ("model", false)] {
        let flags = "--gamma 1 --learners q-learning --steps 1000 --seeds 2";
        let found = tabrl.json(&format!("compare m.csv {flags} --starts {starts}"));
        assert_eq!(found["learners"][0]["regret"] == 0.0, is_forced);
        assert_eq!(
            found["verdict"].to_string().contains("hard the model is to explore"),
            is_forced
        );
    }
}

#[test]
fn dynamic_programming_goes_from_its_first_error_to_the_answer_on_every_model() {
    for model in mdp_core::envs::BUILTINS {
        let text = format!(
            "model = '{}'\nlearners = ['q-learning', 'td0']\nsteps = 2\nseeds = 1",
            model.name
        );
        let folder = tempfile::tempdir().unwrap();
        let results = plan(&format!("{text}\nstarts = 'exploring'")).compare(&folder).unwrap();
        assert_eq!(results.dp_curves().count(), 5);
        for curve in results.dp_curves() {
            let errors = curve.errors(Metric::MaxError).unwrap();
            let ((start, first), (end, last)) = (errors[0], errors[errors.len() - 1]);
            assert!(start == 0 && last < 1e-6 * first, "{} on {}", curve.method(), model.name);
            assert!(
                curve.sweeps_to_answer() == Some(end) && curve.sweeps_to_target().unwrap() <= end
            );
        }
    }
}

#[test]
fn the_sweeps_of_value_iteration_are_those_worked_by_hand() {
    let tabrl = Tabrl::new();
    // After k sweeps the relative error is 0.9ᵏ, which falls below 5% at 29 and below 1e-9 at 197.
    tabrl.write("m.csv", &format!("{HEADER}s,stay,s,1,1\ns,quit,end,1,0\nend\n"));
    let found = tabrl.json("compare m.csv --gamma 0.9 --learners q-learning --steps 9");
    let first = &found["dp"][0];
    assert!(first["name"] == "value-iteration" && first["sweeps"] == 29, "{first}");
    assert_eq!(first["sweeps_to_answer"], 197);
    tabrl.refuses("compare --learners policy-iteration", &["dynamic programming", "tabrl solve"]);
}

#[test]
fn a_model_with_no_choices_gets_control_learners_only_by_name() {
    let tabrl = Tabrl::new();
    let names = |flags| {
        let found = tabrl.json(&format!("compare random-walk --steps 9 {flags}"));
        Vec::from_iter(found["learners"].as_array().unwrap().iter().map(|row| row["name"].clone()))
    };
    assert_eq!(names(""), ["td0", "mc-prediction"]);
    assert_eq!(names("--learners sarsa,td0"), ["sarsa", "td0"]);
}

#[test]
fn the_problem_comes_first_and_then_the_verdict_the_figure_and_the_tables() {
    let tabrl = Tabrl::new();
    let [terminal, _] = tabrl.run("compare --steps 2e4 --out r");
    let grid = "S · ·    → → ↓             -1.900 -1.000  0.000";
    let page = tabrl.read("r/report.html");
    for (text, parts) in [
        (terminal, ["A step pays −1.", grid, "q-replay wins", "convergence.png", "Should reach"]),
        (page, ["A step pays −1.", "an optimal policy", "q-replay wins", "Convergence", "<table"]),
    ] {
        let places = parts.map(|part| text.find(part));
        assert!(places[0].is_some() && places.is_sorted(), "{places:?}");
        assert!(!text.contains("Median loss"), "every loss is 0, which needs no table");
    }
}

#[test]
fn a_metric_that_no_run_has_is_explained() {
    let found = Tabrl::new().json("compare forest --steps 50 --seeds 1 --metric episode_reward");
    assert!(verdict(&found).contains("no episode ended"), "{found}");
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
    assert!((plan.manifest().configs[1].target_error - 0.05 * size).abs() < 1e-6);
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
    let rows = runs(&plan(text).compare(&folder).unwrap());
    let pairs =
        rows.iter().map(|row| (number(&row["episode_reward"]), number(&row["episode_length"])));
    let (blank, whole): (Vec<_>, Vec<_>) = pairs.partition(|(reward, _)| reward.is_nan());
    // Every step costs 1.
    assert!(
        whole.iter().all(|(reward, length)| -reward == *length && (1.0..=7.0).contains(length))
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
    let curve = results.curve(&results.manifest.configs[0], Metric::Steps).iter();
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
    let last = |metric| results.last(&results.manifest.configs[0], metric).unwrap();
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
    // Ending the episode gives up the gain of 3, which its one estimate cannot express.
    tabrl.write("m.csv", &format!("{HEADER}a,stay,a,1,3\na,sell,,1,25\n"));
    tabrl.refuses("compare m.csv --average", &["differential-q", "one gain", "--gamma"]);
    let found = tabrl
        .json("compare m.csv --average --learners certainty-equivalence --seeds 2 --steps 500");
    assert_near(&found["learners"][0]["start_estimate"], 3.0, 1e-9);
    assert_near(&found["learners"][0]["policy_loss"], 0.0, 0.0);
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
    assert_eq!(runs(&results).len(), 50);
    let saved = std::fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert_eq!(report::html(&results).unwrap(), saved);
}
