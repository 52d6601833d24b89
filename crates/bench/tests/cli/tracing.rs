//! `tabrl trace`, against arithmetic that is done here or by hand.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{Tabrl, assert_near};

fn steps(tabrl: &Tabrl, words: &str) -> Vec<Value> {
    tabrl.json(&format!("trace {words}"))["steps"].as_array().unwrap().clone()
}

#[test]
fn sweeps_are_those_worked_by_hand() {
    let tabrl = Tabrl::new();
    let sweeps = &tabrl.json("trace gridworld --learner value-iteration --steps 2")["sweeps"];
    assert_eq!(*sweeps, json!([[-1., -1., 0., -1., 0., 0.], [-1.9, -1., 0., -1., 0., 0.]]));

    // Sutton and Barto, Figure 4.1, at k = 3. Its first row is 0.0, −2.4, −2.9, −3.0.
    let sweeps = &tabrl.json("trace grid-4x4 --learner policy-evaluation --steps 3")["sweeps"];
    for (state, value) in [0.0, -2.4375, -2.9375, -3.0].into_iter().enumerate() {
        assert_near(&sweeps[2][state], value, 1e-12);
    }
    let [text, _] = tabrl.run("trace gridworld --learner value-iteration");
    assert!(text.contains("→↓") && text.contains("Sweep 3: no value changes"), "{text}");
}

#[test]
fn q_learning_masks_a_termination_and_bootstraps_after_a_truncation() {
    let learner = "--learner q-learning:alpha=0.5,initial=2 --time-limit 4 --steps 300";
    let steps = steps(&Tabrl::new(), &format!("gridworld {learner}"));
    assert!(["terminated", "truncated"].iter().all(|end| steps.iter().any(|s| s[end] == true)));
    let mut q = HashMap::new();
    for step in &steps {
        let value = |state: &Value, action: Value| *q.get(&(state.clone(), action)).unwrap_or(&2.0);
        let ahead = ["up", "right", "down", "left"].map(|a| value(&step["next_state"], a.into()));
        let discount = if step["terminated"] == true { 0.0 } else { 0.9 };
        let target = step["reward"].as_f64().unwrap()
            + discount * ahead.into_iter().fold(f64::MIN, f64::max);
        let before = value(&step["state"], step["action"].clone());
        for (key, want) in [("before", before), ("target", target), ("alpha", 0.5)] {
            assert_near(&step[key], want, 1e-12);
        }
        assert_near(&step["after"], (before + target) / 2.0, 1e-12);
        q.insert((step["state"].clone(), step["action"].clone()), (before + target) / 2.0);
    }
}

#[test]
fn costs_stay_costs_and_a_return_is_learned_when_its_episode_ends() {
    let tabrl = Tabrl::new();
    tabrl.write("m.csv", "state,action,next_state,probability,cost\na,go,b,1,2\nb,go,,1,4\n");
    let trace = |learner| {
        let words = "trace m.csv --gamma 0.5 --start a --steps 3 --learner";
        tabrl.run(&format!("{words} {learner}:alpha=0.5,initial=0"))[0].clone()
    };
    let text = trace("q-learning");
    assert!(text.contains("r + γ min Q(b,·) = 2 + 0.5 × 2 = 3"), "{text}");
    assert!(text.contains("Q(a,go) ← 1 + 0.5 × [3 − 1] = 2"), "{text}");
    let text = trace("mc-prediction");
    let (first, second) = text.split_once("Step 2").unwrap();
    assert!(first.contains("no value changes") && second.contains("V(a) ← 0 + 0.5 × [4 − 0] = 2"));
}

#[test]
fn what_cannot_be_traced_is_refused() {
    let tabrl = Tabrl::new();
    tabrl.refuses("trace --steps 0", &["--steps"]);
    tabrl.refuses("trace taxi --learner value-iteration --steps 1e5", &["fewer --steps"]);
    tabrl.refuses("trace --learner q-lerning", &["q-learning"]);
    tabrl.refuses("trace --learner value-iteration:alpha=1", &["no settings"]);
    tabrl.refuses("trace forest --average --learner value-iteration", &["--gamma"]);
    tabrl.refuses("trace forest --average", &["differential-q"]);
}
