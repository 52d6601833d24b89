//! `solve`, `evaluate`, `check`, `export`, `rollout` and `fit`.

use std::process::Stdio;

use serde_json::json;

use crate::{Tabrl, assert_near};

const HEADER: &str = "state,action,next_state,probability,reward\n";

#[test]
fn a_grid_is_printed_as_a_grid() {
    let [text, _] = Tabrl::new().run("solve gridworld --ties");
    let lines: Vec<String> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[2..7], ["-1.900 -1.000 0.000", "-1.000 0.000 0.000", "", "→↓ →↓ ↓", "→ → G"]);
}

#[test]
fn a_saved_policy_is_worth_what_was_solved() {
    let tabrl = Tabrl::new();
    for (model, want) in
        [("frozenlake --gamma 1", 14.0 / 17.0), ("frozenlake --gamma 1 --horizon 100", 0.74419029)]
    {
        assert_near(&tabrl.json(&format!("solve {model} --out s"))["start_value"], want, 1e-8);
        assert_near(
            &tabrl.json(&format!("evaluate {model} --policy s/policy.csv"))["start_value"],
            want,
            1e-8,
        );
    }
}

#[test]
fn costs_are_reported_as_costs_and_infinities_as_text() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", &format!("{HEADER}a,dear,end,1,5\na,cheap,end,1,2\nb,stay,b,1,1\nend\n"));
    let answer = tabrl.json("solve m.csv --gamma 1 --minimize");
    assert_eq!(answer["values"], json!([2.0, "inf", 0.0]));
    assert_eq!(answer["policy"], json!(["cheap", "stay", null]));
}

#[test]
fn an_exported_model_keeps_its_answer_and_its_facts() {
    let tabrl = Tabrl::new();
    for file in ["taxi.csv.gz", "taxi.json"] {
        tabrl.run(&format!("export taxi --out {file}"));
        assert_near(&tabrl.json(&format!("solve {file}"))["start_value"], 6.32746431, 1e-8);
        let facts = tabrl.json(&format!("check {file}"));
        let facts = ["states", "reachable_states", "start_states", "time_limit"]
            .map(|key| facts[key].clone());
        assert_eq!(facts, [500, 404, 300, 200]);
    }
}

#[test]
fn a_log_is_fitted_and_its_claims_are_shown_beside_the_truth() {
    let tabrl = Tabrl::new();
    tabrl.run("rollout gridworld --policy optimal --epsilon 0.5 --episodes 3000 --out log.csv");
    let found = tabrl.json("fit log.csv --model gridworld --policy uniform --out fitted");
    for key in ["start_value", "true_start_value", "optimal_start_value"] {
        assert_near(&found[key], -1.9, 1e-9);
    }
    assert_eq!([&found["coverage"]["pairs_seen"], &found["coverage"]["episodes"]], [20, 3000]);
    assert_near(&found["evaluation"]["exact"], -6.716893, 1e-6);
    assert_near(&found["evaluation"]["model_based"]["value"], -6.716893, 1e-6);
    assert_near(
        &tabrl.json("evaluate gridworld --policy fitted/policy.csv")["start_value"],
        -1.9,
        1e-9,
    );
}

#[test]
fn a_log_of_costs_with_its_own_column_names() {
    let tabrl = Tabrl::new();
    tabrl.write(
        "log.csv",
        &format!("from;do;cost;to\n{}", "300000;x;2,5;7\n300000;y;4;7\n".repeat(9)),
    );
    let fit = "fit log.csv --gamma 0.9 --minimize --columns state=from,action=do,reward=cost,next_state=to";
    tabrl.refuses(fit, &["log.csv", "state 7", "--unseen-value"]);
    let found = tabrl.json(&format!("{fit} --unseen-value 10"));
    assert_eq!((&found["values"], &found["policy"]), (&json!([10.0, 11.5]), &json!([null, "x"])));
}

#[test]
fn bad_input_gets_one_message_with_the_cure() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", &format!("{HEADER}home,walk,home,0.9,1\n"));
    tabrl.refuses("solve m.csv", &["m.csv", "--gamma"]);
    tabrl.refuses("solve m.csv --gamma 0.9", &["m.csv", "home", "walk", "--normalize"]);
    tabrl.refuses("solve absent.csv --gamma 0.9", &["absent.csv"]);
    tabrl.refuses("solve gridworld --start 9", &["0 to 5"]);
    tabrl.refuses("solve forest --tol 1e-30", &["bound reached"]);
    tabrl.refuses("compare --learners sarsa-lamda", &["did you mean `sarsa-lambda`"]);
    tabrl.refuses("compare --seeds 1e7 --checkpoints 1000", &["limit"]);
    tabrl.refuses("fit m.csv", &["--gamma"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let tabrl = Tabrl::new();
    for words in [
        "rollout taxi --policy uniform --steps 1e9",
        "solve garnet:states=20000 --json",
        "export car-rental --json",
    ] {
        let mut child =
            tabrl.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let done = child.wait_with_output().unwrap();
        assert!(done.status.success() && done.stderr.is_empty(), "{words}");
    }
}

#[test]
fn a_count_may_be_written_with_an_exponent_unless_it_is_too_large() {
    let tabrl = Tabrl::new();
    assert_eq!(tabrl.run("solve forest --horizon 1e2"), tabrl.run("solve forest --horizon 100"));
    tabrl.refuses("solve forest --horizon 2.5", &["--horizon", "whole number"]);
    tabrl.refuses("compare --time-limit 1e10", &["--time-limit", "too large"]);
    tabrl.refuses("compare --steps 1e30", &["--steps", "too large"]);
}
