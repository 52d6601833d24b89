//! Fitting and off-policy evaluation, on logs written by hand and on seeded ones.

use learners::dp::{self, Options};
use learners::offline::{
    self, Alignment, Error, EstimateOptions, Estimates, Fit, FitOptions, Interval, Keep, Length,
    Log, Method, Rollout, TargetPolicy,
};
use mdp_core::random::Seed;
use mdp_core::{Mdp, Outcome, PairTable, Policy};

use crate::{assert_near, builtin, end, model};

const HEADER: &str = "state,action,reward,next_state,terminated\n";

fn read(text: &str) -> Log {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.csv");
    std::fs::write(&path, text).unwrap();
    Log::read(&path, &Default::default(), Keep::Steps).unwrap()
}

fn fit(log: &Log, method: Method) -> Fit {
    offline::fit(log, &FitOptions { method, updates: Some(300_000), ..FitOptions::new(0.9) })
        .unwrap()
}

#[test]
fn every_method_recovers_the_gridworld_from_a_full_log_of_cut_episodes() {
    let mdp = builtin("gridworld");
    let uniform = Policy::uniform(mdp.shape());
    let rollout =
        Rollout { time_limit: Some(4), ..Rollout::new(&mdp, &uniform, Length::Steps(5000)) };
    let log = rollout.log(Keep::Steps).unwrap();
    for method in Method::ALL {
        assert_near(
            &fit(&log, method).values,
            &[-1.9, -1.0, 0.0, -1.0, 0.0, 0.0],
            1e-9,
            method.name(),
        );
    }
}

#[test]
fn neither_an_untried_action_nor_a_state_without_data_is_worth_zero() {
    let rows = "a,pay,-2,x,true\na,leap,-1,unknown,false\nb,other,3,x,true\n".repeat(20);
    let log = read(&format!("{HEADER}{rows}"));
    for method in Method::ALL {
        let fit = fit(&log, method);
        assert_eq!(log.action_label(0, fit.actions[0].unwrap()), "pay");
        // The lowest return is −2 for ever.
        assert_near(
            &[fit.values[0], fit.unseen_value.unwrap()],
            &[-2.0, -20.0],
            1e-9,
            method.name(),
        );
    }
}

#[test]
fn it_asks_where_no_safe_assumption_exists() {
    let unflagged = read("s,a,r,sp\n1,go,1,2\n");
    let error = offline::fit(&unflagged, &FitOptions::new(0.9)).unwrap_err();
    assert_eq!(error, Error::MayBeTerminal { state: "2".into() });
    let flagged = read(&format!("{HEADER}1,go,1,2,false\n"));
    let error = offline::fit(&flagged, &FitOptions::new(1.0)).unwrap_err();
    assert_eq!(error, Error::NoLowestReturn { state: "2".into() });
    let told = FitOptions { unseen_value: Some(-4.0), ..FitOptions::new(1.0) };
    assert_eq!(offline::fit(&flagged, &told).unwrap().values[0], -3.0);
}

#[test]
fn one_lucky_sample_does_not_outrank_a_well_measured_action() {
    for steady in ["s,steady,1,x,true\n", "s,steady,0,x,true\ns,steady,2,x,true\n"] {
        let log = read(&format!("{HEADER}{}s,lucky,50,x,true\n", steady.repeat(200)));
        let choice = |method| log.action_label(0, fit(&log, method).actions[0].unwrap());
        assert_eq!([Method::Empirical, Method::Pessimistic].map(choice), ["lucky", "steady"]);
        assert_near(
            &fit(&log, Method::Pessimistic).values[..1],
            &[1.0],
            1e-9,
            "no penalty is reported",
        );
    }
}

#[test]
fn coverage_counts_thin_data_on_the_policys_path() {
    let rows = "a,go,0,b,false\nb,go,1,x,true\n".to_owned() + &"a,go,0,x,true\n".repeat(9);
    let log = read(&format!("{HEADER}{rows}"));
    let seen = log.coverage(&TargetPolicy::uniform(&log), 0.5).unwrap();
    assert_eq!((seen.steps, seen.episodes, seen.pairs_seen, seen.thin_pairs), (11, 10, 2, 1));
    // One step in a, and then one in b with chance 0.1 and discount 0.5.
    assert_near(
        &[seen.path_on_thin_data, seen.path_leaves_data],
        &[0.05 / 1.05, 0.0],
        1e-9,
        "path",
    );
}

#[test]
fn importance_sampling_gives_the_estimates_worked_by_hand_and_joins_no_episodes() {
    let log = read(
        "state,action,reward,next_state,terminated,truncated,behavior_probability\n\
         s,l,1,s,false,false,0.25\ns,r,2,s,false,true,0.5\ns,r,4,x,true,false,0.5\n",
    );
    let estimates =
        offline::estimate(&log, &TargetPolicy::uniform(&log), &EstimateOptions::new(0.5));
    let sampled = estimates.unwrap().importance_sampling.unwrap();
    // The episodes have weights 2 and 1, and returns 2 and 4.
    let found = [
        sampled.per_decision.value,
        sampled.weighted.unwrap().value,
        sampled.effective_sample_size,
    ];
    assert_near(&found, &[4.0, 8.0 / 3.0, 9.0 / 5.0], 1e-12, "by hand");
    assert!(sampled.up_to_cut);
}

/// The estimates from many logs of a uniform policy, and the truth that they are about.
fn estimates_by_seed(logs: u64, episodes: u64) -> (Vec<Estimates>, f64) {
    let coin = |a, b| vec![Outcome::to(1, 0.5, a), Outcome::ending_in(0, 0.5, b)];
    let noisy = vec![Outcome::ending_in(0, 0.3, 3.0), Outcome::ending_in(0, 0.7, 0.0)];
    let mdp: Mdp = model(0.9, &[&[coin(1.0, 0.0), coin(-1.0, 2.0)], &[noisy, end(-1.0)]]);
    let target = PairTable::from_fn(mdp.shape(), |_, action| [0.8, 0.2][action]);
    let (target, uniform) =
        (Policy::stochastic(&mdp, target).unwrap(), Policy::uniform(mdp.shape()));
    let estimate = |seed| {
        let rollout = Rollout::new(&mdp, &uniform, Length::Episodes(episodes));
        let log = Rollout { seed: Seed::new(0, seed), ..rollout }.log(Keep::Steps).unwrap();
        let options = EstimateOptions { resamples: Some(200), seed, ..EstimateOptions::new(0.9) };
        offline::estimate(&log, &Alignment::new(&log, &mdp).unwrap().target(&target), &options)
            .unwrap()
    };
    let truth = dp::evaluate(&mdp, &target, &Options::default()).unwrap().values()[0];
    ((0..logs).map(estimate).collect(), truth)
}

#[test]
fn per_decision_sampling_is_unbiased_even_on_tiny_logs() {
    let (estimates, truth) = estimates_by_seed(1000, 4);
    let errors =
        estimates.into_iter().map(|e| e.importance_sampling.unwrap().per_decision.value - truth);
    let (sum, squares) = errors.fold((0.0, 0.0), |(sum, squares), e| (sum + e, squares + e * e));
    assert!(f64::abs(sum) < 3.0 * f64::sqrt(squares), "the mean error is {}", sum / 1000.0);
}

#[test]
fn intervals_cover_about_95_times_in_100() {
    let (estimates, truth) = estimates_by_seed(300, 300);
    let mut coverage = [0.0; 3];
    for Estimates { model_based, importance_sampling, .. } in estimates {
        let sampled = importance_sampling.unwrap();
        let intervals = [model_based, sampled.per_decision, sampled.weighted.unwrap()];
        for (share, Interval { bounds, .. }) in coverage.iter_mut().zip(intervals) {
            *share +=
                f64::from(bounds.is_some_and(|(low, high)| (low..=high).contains(&truth))) / 300.0;
        }
    }
    assert_near(&coverage, &[0.95; 3], 0.04, "coverage");
}
