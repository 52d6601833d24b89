//! `solve` and `evaluate` by each criterion, and what they print and save.

use serde_json::json;

use crate::{Tabrl, assert_near};

const HEADER: &str = "state,action,next_state,probability,reward";

#[test]
fn an_average_cost_is_reported_as_a_cost_with_its_shares() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", &format!("{HEADER}\na,go,b,1,3\na,stay,a,1,4\nb,go,a,1,1\n"));
    let answer = tabrl.json("solve m.csv --average --minimize --occupancy --out s");
    assert_eq!(answer["policy"], json!(["go", "go"]));
    for (key, want) in [("gain", 2.0), ("values", 0.5), ("occupancy", 0.5)] {
        assert_near(&answer[key][0], want, 1e-9);
    }
    assert!(tabrl.read("s/values.csv").starts_with("state,value,gain,occupancy\n"));
    let uniform = tabrl.json("evaluate m.csv --average --minimize --policy uniform");
    assert_near(&uniform["start_gain"], 8.0 / 3.0, 1e-9);
}

#[test]
fn the_output_says_what_its_numbers_do_not() {
    let tabrl = Tabrl::new();
    tabrl.write("endless.csv", &format!("{HEADER}\na,slow,a,1,1\na,fast,a,1,2\n"));
    let [text, _] = tabrl.run("solve endless.csv --gamma 1");
    assert!(text.contains("inf  fast") && text.contains("--average"), "{text}");
    let lap = "a,go,b,1,0.1\nb,go,c,1,0.2\nc,go,a,1,-0.3\na,quit,end,1,2\nend\n";
    tabrl.write("lap.csv", &format!("{HEADER}\n{lap}"));
    assert!(tabrl.run("solve lap.csv --gamma 1")[0].contains("taken as even"));
}

#[test]
fn every_stage_is_saved_with_its_steps_left() {
    let tabrl = Tabrl::new();
    let rows = "shed,rent,shed,1,1,0\nshed,build,house,1,-2,0\nhouse,keep,house,1,0,10\n";
    tabrl.write("m.csv", &format!("{HEADER},terminal_value\n{rows}"));
    let answer = tabrl.json("solve m.csv --gamma 1 --horizon 2 --stages --out s");
    assert_eq!(answer["values_by_step"], json!([[9.0, 10.0], [8.0, 10.0]]));
    assert_eq!(
        tabrl.read("s/stages.csv"),
        "state,steps_left,value,action\nshed,2,9,rent\nhouse,2,10,keep\nshed,1,8,build\nhouse,1,10,keep\n"
    );
    let again = tabrl.json("evaluate m.csv --gamma 1 --horizon 2 --policy s/policy.csv");
    assert_eq!(again["values"], answer["values"]);
    tabrl.run("solve m.csv --gamma 0.5 --out s");
    assert!(!tabrl.path("s/stages.csv").exists());
}

#[test]
fn a_long_answer_comes_out_whole_and_in_order() {
    let tabrl = Tabrl::new();
    let answer = tabrl.json("solve gridworld:rows=2,cols=9000,gamma=1 --q --out s");
    let table = tabrl.read("s/values.csv");
    assert_eq!((table.lines().count(), answer["q"].as_array().unwrap().len()), (18_001, 18_000));
    for (state, line) in table.lines().skip(1).enumerate().take(17_999) {
        // Every step costs 1 but the last.
        let want = 1.0 - (9000 - state % 9000 - state / 9000) as f64;
        let (label, value) = line.split_once(',').unwrap();
        assert_eq!((label, value.parse()), (answer["states"][state].as_str().unwrap(), Ok(want)));
        assert_eq!(answer["values"][state], want);
    }
}
