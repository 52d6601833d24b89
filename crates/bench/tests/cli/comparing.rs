//! What `compare` and `tune` measure and report.

use serde_json::json;

use crate::{Tabrl, assert_near};

const HEADER: &str = "state,action,next_state,probability,reward\n";

#[test]
fn a_runs_numbers_depend_only_on_its_own_seed_and_settings() {
    let tabrl = Tabrl::new();
    let rows = |flags: &str| {
        let folder =
            tabrl.json(&format!("compare frozenlake --steps 2000 {flags}"))["folder"].clone();
        let runs = tabrl.read(&format!("{}/runs.csv", folder.as_str().unwrap()));
        runs.lines().filter(|row| row.starts_with("sarsa,1,")).map(String::from).collect::<Vec<_>>()
    };
    let alone = rows("--learners sarsa --seeds 2 --threads 1");
    assert_eq!(alone.len(), 25);
    assert_eq!(alone, rows("--learners mc,sarsa --seeds 37 --threads 3"));
    assert_ne!(alone, rows("--learners sarsa --seeds 2 --seed 1"));
}

#[test]
fn metrics_are_those_worked_by_hand() {
    let tabrl = Tabrl::new();
    // Whichever action is tried first then looks worse than the untried one, or ties with it.
    tabrl.write(
        "m.csv",
        &format!("{HEADER}s,a,end,1,-3\ns,b,end,1,-3\ns,c,end,1,-3\ns,d,end,1,-3\nend\n"),
    );
    let found = tabrl.json("compare m.csv --gamma 1 --learners q-learning --alpha 1 --steps 1");
    for (metric, want) in [
        ("rms_error", 6.75f64.sqrt()),
        ("max_error", 3.0),
        ("policy_loss", 0.0),
        ("start_estimate", 0.0),
        ("reward", -3.0),
    ] {
        assert_near(&found["learners"][0][metric], want, 1e-12);
    }
    // After one step of nothing, the table ties everywhere, and its policy is uniform.
    let found =
        tabrl.json("compare --starts model --learners q-learning:alpha=1,initial=-10 --steps 1");
    assert_near(&found["learners"][0]["policy_loss"], 6.716893 - 1.9, 1e-6);
}

#[test]
fn a_greedy_policy_that_loops_is_counted_and_drawn_but_is_no_failure() {
    let tabrl = Tabrl::new();
    let found =
        tabrl.json("compare windy --starts model --learners q-learning --steps 300 --out r");
    let learner = &found["learners"][0];
    assert!(learner["policy_loss"] == "inf" && learner["infinite_losses"].as_u64().unwrap() > 0);
    let verdict = found["verdict"][0].as_str().unwrap();
    assert!(
        learner["failed"] == 0
            && verdict.contains("loop for ever")
            && !verdict.contains("diverged")
    );
    assert!(tabrl.read("r/convergence.svg").contains('∞'));
}

#[test]
fn what_can_make_a_learner_look_wrong_is_said_before_the_run() {
    let tabrl = Tabrl::new();
    let warning =
        |flags| tabrl.run(&format!("compare --learners q-learning --steps 100 {flags}"))[1].clone();
    assert!(warning("gridworld --time-limit 2 --starts model").contains("too short"));
    assert!(warning("frozenlake --gamma 1").contains("loop for free"));
    assert_eq!(warning("gridworld"), "");
}

#[test]
fn flags_a_file_and_a_manifest_give_the_same_experiment() {
    let tabrl = Tabrl::new();
    tabrl.run("compare cliff --gamma 0.9 --learners sarsa-lambda:lambda=0.5,td0 --alpha 0.2 --seeds 5 --steps 500 --out flags");
    let learners = "learners = ['sarsa-lambda:lambda=0.5', 'td0']";
    tabrl.write(
        "cliff.toml",
        &format!("model = 'cliff'\ngamma = 0.9\n{learners}\nalpha = 0.2\nseeds = 5\nsteps = 500\nstarts = 'exploring'"),
    );
    tabrl.run("compare cliff.toml --out file");
    tabrl.run("compare flags/manifest.json --out manifest");
    tabrl.assert_same("flags", "file");
    tabrl.assert_same("flags", "manifest");
}

#[test]
fn a_fault_in_an_experiment_is_given_with_its_line() {
    let tabrl = Tabrl::new();
    for (text, naming) in [
        ("seeds = 4\n\nsetps = 9", ["line 3", "`steps`"]),
        ("[[learners]]\nname = 'sarsa'\nalpah = 0.1", ["line 3", "`alpha`"]),
        ("[[models]]\nname = 'cliff'\ngama = 0.5", ["line 3", "gama"]),
        ("\n\nalpha = [0.5, 7]", ["line 3", "alpha=7"]),
    ] {
        tabrl.write("e.toml", text);
        tabrl.refuses("compare e.toml", &naming);
    }
}

#[test]
fn tuning_chooses_on_its_own_seeds_and_says_when_the_grid_is_too_narrow() {
    let tabrl = Tabrl::new();
    let study = "learners = ['q-learning']\nalpha = [0.01, 0.1]\nsteps = 500\nseeds = 8\n";
    tabrl.write("e.toml", &format!("{study}[tuning]\nmetric = 'rms_error'\nseeds = 8"));
    let found = tabrl.json("compare e.toml --out both");
    assert!(found["learners"][0]["settings"].as_str().unwrap().contains("alpha=0.1,"));
    assert!(found["notes"][0].as_str().unwrap().contains("edge of the grid"));
    let fresh = found["learners"][0]["rms_error"].as_f64().unwrap();
    assert!(
        !tabrl.read("both/tuning.csv").contains(&format!("{fresh:.8}")[..8]),
        "the seeds were reused"
    );

    tabrl.run("tune e.toml --out tuned");
    tabrl.run("compare tuned/tuned.toml --out after");
    assert_eq!(tabrl.read("after/runs.csv"), tabrl.read("both/runs.csv"));
}

#[test]
fn a_winner_is_named_only_when_the_data_names_one() {
    let tabrl = Tabrl::new();
    let verdict = |learners| {
        let flags = format!("compare --metric rms_error --steps 2000 --learners {learners}");
        tabrl.json(&flags)["verdict"][0].as_str().unwrap().to_owned()
    };
    assert!(verdict("q-learning:alpha=0.01,q-learning").contains("q-learning wins"));
    assert!(verdict("sarsa:alpha=0.1,n-step-sarsa:alpha=0.1,n=1").contains("no winner"));
}

#[test]
fn labels_stay_text_in_every_output() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", &format!("{HEADER}=cmd(),@go,end,1,1\nend\n"));
    let learner = "{ name = 'sarsa', label = '=<script>&' }";
    tabrl.write(
        "e.toml",
        &format!("title = '<b>'\nmodel = 'm.csv'\ngamma = 0.9\nsteps = 50\nlearners = [{learner}]"),
    );
    assert_eq!(tabrl.json("compare e.toml --out r")["learners"][0]["name"], json!("=<script>&"));
    for page in ["r/report.html", "r/convergence.svg"].map(|name| tabrl.read(name)) {
        assert!(
            page.contains("=&lt;script&gt;&amp;")
                && !page.contains("<script>")
                && !page.contains("<b>")
        );
    }
    assert!(tabrl.read("r/tables.csv").contains("\n'=<script>&,m.csv,'=cmd(),'@go,"));
}
