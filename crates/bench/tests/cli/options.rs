//! An option means the same as a flag and in a file.

use bench::{Catalog, Experiment, Plan};
use learners::{Agent, AgentSettings, Aim, Experience, Method, StepSize, Tabular};
use serde_json::Value;

use crate::Tabrl;

#[test]
fn flags_and_a_file_describe_the_same_experiment() {
    let tabrl = Tabrl::new();
    let experiment = |words: &str, out: &str| {
        tabrl.run(&format!("compare {words} --learners td0,mc --seeds 2 --out {out}"));
        let manifest: Value =
            serde_json::from_str(&tabrl.read(&format!("{out}/manifest.json"))).unwrap();
        (manifest["id"].clone(), manifest["experiment"]["metric"].clone())
    };
    for (starts, metric) in [("model", "policy_loss"), ("exploring", "steps_to_target")] {
        let keys = "model = 'gridworld'\nstep_reward = -2\nstart = 1\ncheckpoints = 2e0";
        tabrl.write("study.toml", &format!("{keys}\nstarts = '{starts}'"));
        let flags = format!("--step-reward -2 --start 1 --checkpoints 2e0 --starts {starts}");
        let from_flags = experiment(&flags, &format!("flags-{starts}"));
        assert_eq!(from_flags, experiment("study.toml", &format!("file-{starts}")));
        assert_eq!(from_flags.1, metric);
    }
}

#[test]
fn a_number_that_json_or_toml_cannot_hold_is_not_lost() {
    let tabrl = Tabrl::new();
    tabrl.refuses("compare --gamma nan", &["NaN"]);
    tabrl.refuses("compare --target-error nan", &["finite"]);
    tabrl.run(&format!("compare --seeds 1 --steps 10 --seed {} --out big", u64::MAX));
    assert_eq!(
        bench::Results::open(tabrl.path("big")).unwrap().manifest.experiment.seed(),
        u64::MAX
    );
}

#[test]
fn help_offers_the_average_reward_only_where_it_is_accepted() {
    let offers = |command| Tabrl::new().run(&format!("{command} --help"))[0].contains("--average");
    assert_eq!(["solve", "compare", "fit"].map(offers), [true, true, false]);
}

#[test]
fn a_predictor_of_ones_own_gets_the_step_size_that_suits_the_model() {
    struct Idle;
    impl Method for Idle {
        fn update(&mut self, _: &mut Agent, _: &Experience) {}
    }
    let catalog = Catalog::default().with_learner("mine", |settings, policy| {
        let alpha = StepSize::Scaled { lookahead: 1.0, accumulates: false };
        let agent = AgentSettings::read_prediction(settings, policy, alpha)?;
        Ok(Tabular::new(agent, Aim::OnPolicy, |_, _| Idle))
    });
    let text = "model = 'random-walk:states=19'\nlearners = ['mine', 'td0']";
    let plan = Plan::new(&Experiment::parse(text, &catalog).unwrap(), &catalog).unwrap();
    // From the middle of 19 states, a fair walk takes 10² steps to leave.
    for config in &plan.manifest().configs {
        assert_eq!(config.step_size.as_deref(), Some("100/(99+n)"), "{}", config.learner);
    }
}

#[test]
fn a_log_of_the_unrolled_model_is_fitted_with_or_without_its_horizon() {
    let tabrl = Tabrl::new();
    tabrl.run("rollout gridworld --horizon 2 --policy uniform --episodes 500 --out log.csv");
    // The goal is three steps away, so two steps cost 1 + 0.9.
    for flags in ["--gamma 0.9", "--gamma 0.9 --horizon 2", "--model gridworld --horizon 2"] {
        crate::assert_near(&tabrl.json(&format!("fit log.csv {flags}"))["start_value"], -1.9, 1e-9);
    }
}
