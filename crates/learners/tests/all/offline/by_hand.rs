//! Logs whose answers can be worked by hand.

use learners::PolicySource;
use learners::offline::{
    self, Coverage, Fit, FitError, FitMethod, FitOptions, FitReport, Length, Log, NoInterval,
    ReportOptions, Rollout, StartSource, TargetPolicy, ValueEstimate, Verdict,
};
use mdp_core::formats::{LoggedEpisodes, read_episodes};
use mdp_core::random::Seed;
use mdp_core::{Mdp, Outcome, PairTable, Policy};

use crate::{assert_near, builtin, end, go, model};

const HEADER: &str = "state,action,reward,next_state,terminated\n";

fn episodes(text: &str) -> LoggedEpisodes {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.csv");
    std::fs::write(&path, text).unwrap();
    read_episodes(path.as_path(), &Default::default()).unwrap()
}

fn read(text: &str) -> Log {
    Log::new(episodes(text)).unwrap()
}

fn report(text: &str, options: ReportOptions) -> FitReport {
    offline::report(episodes(text), &ReportOptions { gamma: Some(0.5), ..options }).unwrap()
}

fn limits(estimate: ValueEstimate) -> [f64; 2] {
    estimate.interval.unwrap().into()
}

fn fit(log: &Log, method: FitMethod) -> Fit {
    offline::fit(log, &FitOptions { method, updates: Some(300_000), ..FitOptions::new(0.9) })
        .unwrap()
}

#[test]
fn every_method_recovers_the_gridworld_from_a_full_log_of_cut_episodes() {
    let mdp = builtin("gridworld");
    let uniform = Policy::uniform(mdp.shape());
    let rollout =
        Rollout { time_limit: Some(4), ..Rollout::new(&mdp, &uniform, Length::Steps(5000)) };
    let log = Log::new(rollout.episodes().unwrap()).unwrap();
    for method in FitMethod::ALL {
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
    for method in FitMethod::ALL {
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
    assert!(matches!(error, FitError::MayBeTerminal { state } if state == "2"));
    let flagged = read(&format!("{HEADER}1,go,1,2,false\n"));
    let error = offline::fit(&flagged, &FitOptions::new(1.0)).unwrap_err();
    assert!(matches!(error, FitError::NoLowestReturn { state } if state == "2"));
    let told = FitOptions { unseen_value: Some(-4.0), ..FitOptions::new(1.0) };
    assert_eq!(offline::fit(&flagged, &told).unwrap().values[0], -3.0);
}

#[test]
fn one_lucky_sample_does_not_outrank_a_well_measured_action() {
    for steady in ["s,steady,1,x,true\n", "s,steady,0,x,true\ns,steady,2,x,true\n"] {
        let log = read(&format!("{HEADER}{}s,lucky,50,x,true\n", steady.repeat(200)));
        let choice = |method| log.action_label(0, fit(&log, method).actions[0].unwrap());
        assert_eq!([FitMethod::Empirical, FitMethod::Pessimistic].map(choice), ["lucky", "steady"]);
        assert_near(
            &fit(&log, FitMethod::Pessimistic).values[..1],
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
    let seen = Coverage::new(&log, &TargetPolicy::uniform(&log), 0.5).unwrap();
    assert_eq!((seen.steps, seen.episodes, seen.pairs_seen, seen.thin_pairs), (11, 10, 2, 1));
    // One step in a, and then one in b with chance 0.1 and discount 0.5.
    assert_near(
        &[seen.path.on_thin_data, seen.path.leaves_data],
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
    let estimates = offline::evaluate(&log, &TargetPolicy::uniform(&log), &FitOptions::new(0.5));
    let sampled = estimates.unwrap().importance_sampling.unwrap();
    // The episodes have weights 2 and 1, and returns 2 and 4.
    let found = [
        sampled.per_decision.value,
        sampled.weighted.unwrap().value,
        sampled.effective_sample_size,
    ];
    assert_near(&found, &[4.0, 8.0 / 3.0, 9.0 / 5.0], 1e-12, "by hand");
    assert!(sampled.up_to_cut);
    assert_eq!(sampled.per_decision.interval, Err(NoInterval::FewEpisodes));

    // V = ½ (1 + ½ V) + ½ (3 + ¼ V), so V = 3.2, and the Q of r is 3.8. Only its steps have errors:
    // −0.2 with discount ½ and weight 4/3, and 0.2 with weight 2/3.
    let doubly_robust = 3.2 + (-0.2 * 0.5 * 4.0 / 3.0 + 0.2 * 2.0 / 3.0) / 2.0;
    assert_near(&[sampled.weighted_doubly_robust.value], &[doubly_robust], 1e-9, "doubly robust");
}

#[test]
fn per_decision_sampling_is_unbiased_even_on_tiny_logs() {
    let coin = |a, b| vec![Outcome::to(1, 0.5, a), Outcome::ending_in(0, 0.5, b)];
    let noisy = vec![Outcome::ending_in(0, 0.3, 3.0), Outcome::ending_in(0, 0.7, 0.0)];
    let mdp: Mdp = model(0.9, &[&[coin(1.0, 0.0), coin(-1.0, 2.0)], &[noisy, end(-1.0)]]);
    let target = PairTable::from_fn(mdp.shape(), |_, action| [0.7, 0.3][action]);
    let (target, uniform) =
        (Policy::stochastic(&mdp, target).unwrap(), Policy::uniform(mdp.shape()));
    let truth = 0.5 + 0.9 * 0.5 * (0.7 * 0.9 - 0.3);
    let errors = (0..1000).map(|seed| {
        let rollout = Rollout::new(&mdp, &uniform, Length::Episodes(4));
        let log =
            Log::new(Rollout { seed: Seed::new(0, seed), ..rollout }.episodes().unwrap()).unwrap();
        let target = offline::Alignment::new(&log, &mdp).unwrap().target(&target);
        let found = offline::evaluate(&log, &target, &FitOptions::new(0.9)).unwrap();
        found.importance_sampling.unwrap().per_decision.value - truth
    });
    let (sum, squares) = errors.fold((0.0, 0.0), |(sum, squares), e| (sum + e, squares + e * e));
    assert!(f64::abs(sum) < 3.0 * f64::sqrt(squares), "the mean error is {}", sum / 1000.0);
}

#[test]
fn a_sure_idle_loop_does_not_outrank_a_doubtful_gain() {
    let rows = "depot,drive,0,shop\n".repeat(20)
        + &"depot,drive,0,depot\n".repeat(5)
        + &"shop,drive,100,depot\n".repeat(20)
        + &"shop,drive,0,shop\n".repeat(5)
        + &"depot,wait,0,depot\nshop,wait,0,shop\n".repeat(25);
    let log = read(&format!("state,action,reward,next_state\n{rows}"));
    let fit = offline::fit(&log, &FitOptions::new(0.95)).unwrap();
    // V(depot) = 76 V(shop) / 81, and V(shop) = (8000 + 76 V(depot)) / 81.
    assert_near(&fit.values[..1], &[76.0 * 8000.0 / (81.0 * 81.0 - 76.0 * 76.0)], 1e-8, "driving");

    let once = "s,wait,0,s,false\n".repeat(100) + "s,leave,100,x,true\n";
    for gamma in [0.99, 1.0] {
        let fit = offline::fit(&read(&format!("{HEADER}{once}")), &FitOptions::new(gamma)).unwrap();
        assert_near(&fit.values[..1], &[100.0], 1e-8, "leaving");
    }
}

#[test]
fn with_nothing_to_tell_actions_apart_the_policy_follows_the_logger() {
    let log = read(&format!("{HEADER}s,rare,0,x,true\n{}", "s,usual,0,x,true\n".repeat(50)));
    let fit = fit(&log, FitMethod::Pessimistic);
    assert_eq!(log.action_label(0, fit.actions[0].unwrap()), "usual");
    let found = offline::held_out(&log, &fit, &FitOptions::new(0.9)).unwrap();
    assert_eq!(found.held_out.interval, Err(NoInterval::NoReward));
}

#[test]
fn a_log_that_never_reaches_the_goal_gets_no_interval() {
    let rows = format!("{HEADER}{}", "a,on,-1,b,false\nb,back,-1,a,false\n".repeat(50));
    let found = report(&rows, ReportOptions::default());
    let intervals = [found.held_out, found.behavior, found.improvement].map(|e| e.interval);
    assert_eq!(intervals, [Err(NoInterval::SameReturns); 3]);
}

const OFFERS: &str = "state,action,reward,next_state,terminated,count\n\
    s,offer,100,won,true,500\ns,offer,0,lost,true,500\ns,skip,20,done,true,1000\n";

#[test]
fn a_table_of_counts_gets_the_textbook_intervals() {
    let found = report(OFFERS, ReportOptions::default());
    assert_eq!((found.verdict, found.start), (Verdict::Gain, StartSource::Flow));
    // The offers have a deviation of 50, and all the steps one of √1475.
    let reach = |variance: f64, n: f64| 1.96 * (variance / n).sqrt();
    let (offer, all) = (reach(2500.0, 1000.0), reach(1475.0, 2000.0));
    assert_near(&limits(found.held_out), &[50.0 - offer, 50.0 + offer], 0.2, "held out");
    assert_near(&limits(found.behavior), &[35.0 - all, 35.0 + all], 0.05, "logger");
    // The two means share the offers, with a covariance of 2500 / 2000.
    let gain = reach(2.5 + 0.7375 - 2.0 * 1.25, 1.0);
    assert_near(&limits(found.improvement), &[15.0 - gain, 15.0 + gain], 0.2, "improvement");
}

#[test]
fn with_costs_the_improvement_is_the_saving() {
    let found = report(OFFERS, ReportOptions { minimize: true, ..ReportOptions::default() });
    let values = [found.held_out, found.behavior, found.improvement].map(|estimate| estimate.value);
    assert_near(&values, &[20.0, 35.0, 15.0], 1e-6, "costs");
    assert!(limits(found.behavior)[0] < 35.0 && found.verdict == Verdict::Gain);
}

#[test]
fn a_lone_action_is_worth_what_the_logger_earns() {
    let rows = (0..200).map(|row| format!("{},go,{},{},false\n", row % 7, row % 11, (row + 1) % 7));
    let found = report(&(HEADER.to_owned() + &rows.collect::<String>()), ReportOptions::default());
    assert_near(&[found.improvement.value], &[0.0], 1e-9, "improvement");
    assert_eq!(found.verdict, Verdict::Unclear);
}

#[test]
fn rows_with_no_episodes_start_alike_in_any_order() {
    let rows = ["a,go,1,b,false\n", "b,go,10,c,false\n", "c,go,100,x,true\n"];
    for order in [[0, 1, 2], [2, 1, 0], [1, 0, 2]] {
        let text = order.map(|row| rows[row].repeat(9)).concat();
        let found = report(&format!("{HEADER}{text}"), ReportOptions::default());
        assert_near(&[found.start_value, found.held_out.value], &[31.0; 2], 1e-9, "start");
        assert_eq!(found.coverage.episodes, 9);
    }
}

#[test]
fn a_policy_that_leaves_the_data_may_be_worth_anything_there() {
    let mdp = model(0.5, &[&[end(4.0), end(7.0)], &[end(10.0)], &[end(0.0)]]);
    let text = format!("{HEADER}{}1,0,10,1,true\n2,0,0,2,true\n", "0,0,4,0,true\n".repeat(40));
    let (start, policy) = (vec![("0".into(), 1.0)], Some(PolicySource::Uniform));
    let found =
        report(&text, ReportOptions { model: Some(&mdp), start, policy, ..Default::default() });
    let found = found.evaluation.unwrap();
    // Half the time it takes an action that could pay from 0 to 10.
    assert_near(&limits(found.estimates.model_based), &[2.0, 7.0], 1e-6, "bounds");
    assert_eq!((found.estimates.model_based.value, found.exact), (4.0, Some(5.5)));
}

#[test]
fn the_loggers_own_ratios_are_one_whatever_its_probabilities() {
    let rows = "s,l,1,x,true,0.001\ns,r,3,x,true,0.999\n".repeat(100);
    let text = HEADER.replace('\n', ",behavior_probability\n") + &rows;
    let found =
        report(&text, ReportOptions { policy: Some(PolicySource::Behavior), ..Default::default() });
    let sampled = found.evaluation.unwrap().estimates.importance_sampling.unwrap();
    assert_eq!((sampled.per_decision.value, sampled.effective_sample_size), (2.0, 200.0));
    let reach = 1.959964 / 199f64.sqrt();
    assert_near(&limits(sampled.per_decision), &[2.0 - reach, 2.0 + reach], 1e-6, "a plain mean");
}

#[test]
fn the_truth_is_from_the_logs_start() {
    let mdp = model(0.5, &[&[go(1, 1.0)], &[end(8.0)]]);
    let text = format!("{HEADER}1,0,8,0,true\n");
    let found = report(&text, ReportOptions { model: Some(&mdp), ..Default::default() });
    let truth = found.truth.unwrap();
    assert_eq!([found.start_value, truth.start_value, truth.optimal_start_value], [8.0; 3]);
    assert_eq!(found.held_out.interval, Err(NoInterval::FewSteps));
}

#[test]
fn every_step_is_evidence_at_every_stage_of_a_horizon() {
    let text = format!("{HEADER}{}", "s,stay,2,s,false\ns,sell,3,x,true\n".repeat(20));
    for method in FitMethod::ALL {
        let updates = (method == FitMethod::QReplay).then_some(100_000);
        let found = report(
            &text,
            ReportOptions { horizon: Some(2), method, updates, ..Default::default() },
        );
        // Stay and then sell. The logger earns 2.5, and half the time 2.5 again.
        let values = [found.start_value, found.held_out.value, found.behavior.value];
        assert_near(&values, &[3.5, 3.5, 2.5 + 0.5 * 0.5 * 2.5], 1e-6, method.name());
    }
}

#[test]
fn the_noise_of_replay_is_no_verdict() {
    let text =
        HEADER.replace('\n', ",count\n") + "s,a,1,x,true,1000000000\ns,a,0,x,true,1000000000\n";
    let found = report(
        &text,
        ReportOptions { method: FitMethod::QReplay, updates: Some(1000), ..Default::default() },
    );
    assert_eq!(found.verdict, Verdict::Unclear);
    assert_near(&[found.held_out.value], &[0.5], 1e-4, "held out");
}

#[test]
fn an_endless_total_gets_no_interval() {
    let log = read(&format!("{HEADER}{}", "s,up,1,s,false\ns,down,-1,s,false\n".repeat(40)));
    let options = FitOptions::new(1.0);
    let found = offline::held_out(&log, &offline::fit(&log, &options).unwrap(), &options).unwrap();
    assert_eq!([found.held_out.interval, found.behavior.interval], [Err(NoInterval::Endless); 2]);
}
