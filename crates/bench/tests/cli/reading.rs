//! What the commands say about the files that they read.

use crate::Tabrl;

const COSTS: &str =
    "state,action,next_state,probability,cost,bonus\na,dear,b,1,5,0\na,cheap,b,1,2,0\nb\n";

#[test]
fn every_command_names_an_unused_column() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", COSTS);
    tabrl.write("p.csv", "state,action,remark\na,dear,x\n");
    tabrl.write("log.csv", "state,action,cost,next_state,terminated,who\na,dear,5,b,1,me\n");
    for (command, unused) in [
        ("check m.csv", &["bonus"][..]),
        ("export m.csv", &["bonus"]),
        ("solve m.csv", &["bonus"]),
        ("evaluate m.csv --policy p.csv", &["bonus", "remark"]),
        ("rollout m.csv --policy p.csv --steps 3", &["bonus", "remark"]),
        ("fit log.csv --model m.csv --policy p.csv", &["bonus", "remark", "who"]),
        ("compare m.csv --learners td0 --policy p.csv --seeds 2 --steps 10", &["bonus", "remark"]),
    ] {
        let [_, notes] = tabrl.run(&format!("{command} --gamma 0.9"));
        for name in unused {
            assert!(notes.contains(&format!("`{name}` is not used")), "{command}: {notes}");
        }
    }
}

#[test]
fn a_cost_column_is_minimised_and_reported_as_a_cost() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", COSTS);
    let answer = tabrl.json("solve m.csv --gamma 1");
    assert_eq!((&answer["policy"][0], answer["values"][0].as_f64()), (&"cheap".into(), Some(2.0)));
    let log = &tabrl.run("rollout m.csv --gamma 1 --policy uniform --episodes 200")[0];
    tabrl.write("log.csv", log);
    let fit = tabrl.json("fit log.csv --gamma 1");
    assert_eq!((&fit["policy"][0], fit["values"][0].as_f64()), (&"cheap".into(), Some(2.0)));
}

#[test]
fn a_cure_is_spelt_as_a_flag_that_works() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", "from,action,next_state,probability,reward,is done\na,go,b,0.5,1,1\n");
    let check = "check m.csv --columns state=from";
    tabrl.refuses(check, &["with --terminal b,"]);
    tabrl.refuses(&format!("{check} --terminal b"), &["with --gamma"]);
    tabrl.refuses(&format!("{check} --terminal b --gamma 1"), &["line 2", "with --normalize"]);
    tabrl.write("log.csv", "date,state,action,reward\n1/2/24,a,go,1\n2/1/24,b,go,1\n");
    tabrl.refuses("fit log.csv --gamma 0.9", &["--time-format '%m/%d/%y'"]);
    tabrl.run("fit log.csv --gamma 0.9 --unseen-value 0 --time-format %m/%d/%y");
    tabrl.write("log.csv", "from,action,reward,next_state,done\na,go,1,b,1\n");
    let fit = "fit log.csv --gamma 1 --columns state=from";
    tabrl.refuses(fit, &["pass --columns state=from,terminated=done;"]);
    assert_eq!(tabrl.json(&format!("{fit},terminated=done"))["values"][0], 1.0);
}

#[test]
fn an_export_never_replaces_its_model() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", COSTS);
    tabrl.refuses("export m.csv --gamma 1 --out m.csv", &["m.csv"]);
    assert_eq!(tabrl.read("m.csv"), COSTS);
}

#[test]
fn a_log_and_its_model_may_share_the_columns_of_a_state() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", "x,y,action,next_x,next_y,probability,reward\n0,0,go,0,1,1,3\n0,1\n");
    let flags = "--gamma 1 --columns state=x+y";
    let [log, _] = tabrl.run(&format!("rollout m.csv {flags} --policy uniform --episodes 9"));
    tabrl.write("log.csv", &log);
    tabrl.run(&format!("fit log.csv --model m.csv {flags} --out fitted"));
    assert!(tabrl.read("fitted/policy.csv").starts_with("x,y,action\n0,0,go"));
}
