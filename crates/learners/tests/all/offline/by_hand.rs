//! Logs whose answers can be worked by hand.

use learners::Budget;
use learners::offline::{
    self, FitError, FitMethod, NoInterval, ReportOptions, Rollout, StartSource, Verdict,
};
use mdp_core::Policy;
use mdp_core::settings::Whole;

use super::logs::{HEADER, at, by, limits, report, try_report};
use crate::{assert_near, builtin, end, go, model};

const METHODS: [FitMethod; 3] = [FitMethod::Pessimistic, FitMethod::Empirical, FitMethod::QReplay];

#[test]
fn every_method_recovers_the_gridworld_from_a_full_log_of_cut_episodes() {
    let mdp = builtin("gridworld");
    let uniform = Policy::uniform(mdp.shape());
    let rollout =
        Rollout { time_limit: Some(4), ..Rollout::new(&mdp, &uniform, Budget::steps(5000)) };
    for method in METHODS {
        let fit = offline::report(rollout.episodes().unwrap(), &by(method, 0.9)).unwrap();
        assert_near(&fit.values, &[-1.9, -1.0, 0.0, -1.0, 0.0, 0.0], 1e-9, &method.to_string());
    }
}

#[test]
fn every_method_chooses_one_of_two_actions_that_tie() {
    let rows = "s,tea,1,x,true\ns,coffee,1,x,true\ns,water,0,x,true\n".repeat(20);
    for method in METHODS {
        let fit = report(&format!("{HEADER}{rows}"), by(method, 0.9));
        assert!(matches!(fit.action(0).as_deref(), Some("tea" | "coffee")), "{method}");
    }
}

#[test]
fn neither_an_untried_action_nor_a_state_without_data_is_worth_zero() {
    let rows = "a,pay,-2,x,true\na,leap,-1,unknown,false\nb,other,3,x,true\n".repeat(20);
    for method in METHODS {
        let fit = report(&format!("{HEADER}{rows}"), by(method, 0.9));
        assert_eq!(fit.action(0).unwrap(), "pay");
        // The lowest return is −2 for ever.
        let found = [fit.values[0], fit.unseen_value.unwrap()];
        assert_near(&found, &[-2.0, -20.0], 1e-9, &method.to_string());
    }
}

#[test]
fn it_asks_where_no_safe_assumption_exists() {
    let error = try_report("s,a,r,sp\n1,go,1,2\n", at(0.9)).unwrap_err();
    assert!(matches!(error, FitError::MayBeTerminal { state } if state == "2"));
    let flagged = format!("{HEADER}1,go,1,2,false\n");
    let error = try_report(&flagged, at(1.0)).unwrap_err();
    assert!(matches!(error, FitError::NoLowestReturn { state } if state == "2"));
    let told = ReportOptions { unseen_value: Some(-4.0), ..at(1.0) };
    assert_eq!(report(&flagged, told).values[0], -3.0);
}

#[test]
fn one_lucky_sample_does_not_outrank_a_well_measured_action() {
    let steady = "s,steady,-9,x,true\ns,steady,11,x,true\n".repeat(200);
    let text = format!("{HEADER}{steady}s,lucky,11,x,true\n");
    let [plain, cautious] =
        [FitMethod::Empirical, FitMethod::Pessimistic].map(|method| report(&text, by(method, 0.9)));
    assert_eq!([plain.action(0).unwrap(), cautious.action(0).unwrap()], ["lucky", "steady"]);
    assert_near(&cautious.values[..1], &[1.0], 1e-9, "no penalty is reported");
}

#[test]
fn the_penalty_is_two_standard_errors_less_those_of_the_most_tried_action() {
    let usual = "s,usual,-1,x,true\ns,usual,1,x,true\n".repeat(200);
    let rare = "s,rare,4,x,true\ns,rare,6,x,true\n".repeat(50);
    let fit = report(&format!("{HEADER}{usual}{rare}"), at(0.5));
    // Every step is 1 from its pair's mean, and the two means cost two degrees of freedom.
    let penalty = 2.0 * f64::sqrt(500.0 / 498.0) * (1.0 / 10.0 - 1.0 / 20.0);
    let found = [fit.start_value, fit.penalised_start_value.unwrap()];
    assert_near(&found, &[5.0, 5.0 - penalty], 1e-9, "the claim");
}

#[test]
fn the_last_row_of_a_cut_episode_counts_as_a_survivor() {
    // Of every four users, one leaves at once, one leaves after a step, and two are still there.
    let users = (0..50).map(|n| {
        format!(
            "{n}a,0,s,go,1,true\n{n}b,0,s,go,1,false\n{n}b,1,s,go,1,true\n\
             {n}c,0,s,go,1,false\n{n}d,0,s,go,1,false\n{n}d,1,s,go,1,false\n"
        )
    });
    let text =
        "episode,step,state,action,reward,terminated\n".to_owned() + &String::from_iter(users);
    let fit = report(&text, at(0.9));
    // Four of the six rows survive, so V = 1 + 0.9 · ⅔ V.
    assert_near(&[fit.start_value, fit.behavior.value], &[2.5; 2], 1e-9, "value");
    assert_eq!((fit.states(), fit.coverage.steps, fit.coverage.cut_episodes), (1, 300, 100));
}

#[test]
fn coverage_counts_thin_data_on_the_policys_path() {
    let rows = "a,go,0,b,false\nb,go,1,x,true\n".to_owned() + &"a,go,0,x,true\n".repeat(9);
    let seen = report(&format!("{HEADER}{rows}"), at(0.5)).coverage;
    assert_eq!((seen.steps, seen.episodes, seen.pairs_seen, seen.thin_pairs), (11, 10, 2, 1));
    // One step in a, and then one in b with chance 0.1 and discount 0.5.
    let found = [seen.path.on_thin_data, seen.path.leaves_data];
    assert_near(&found, &[0.05 / 1.05, 0.0], 1e-9, "path");
}

#[test]
fn a_sure_idle_loop_does_not_outrank_a_doubtful_gain() {
    let rows = "depot,drive,0,shop\n".repeat(20)
        + &"depot,drive,0,depot\n".repeat(5)
        + &"shop,drive,100,depot\n".repeat(20)
        + &"shop,drive,0,shop\n".repeat(5)
        + &"depot,wait,0,depot\nshop,wait,0,shop\n".repeat(25);
    let fit = report(&format!("state,action,reward,next_state\n{rows}"), at(0.95));
    // V(depot) = 76 V(shop) / 81, and V(shop) = (8000 + 76 V(depot)) / 81.
    assert_near(&fit.values[..1], &[76.0 * 8000.0 / (81.0 * 81.0 - 76.0 * 76.0)], 1e-8, "driving");

    let once = "s,wait,0,s,false\n".repeat(100) + "s,leave,100,x,true\n";
    for gamma in [0.99, 1.0] {
        let fit = report(&format!("{HEADER}{once}"), at(gamma));
        assert_near(&fit.values[..1], &[100.0], 1e-8, "leaving");
    }
}

#[test]
fn with_nothing_to_tell_actions_apart_the_policy_follows_the_logger() {
    let text = format!("{HEADER}s,rare,0,x,true\n{}", "s,usual,0,x,true\n".repeat(50));
    let fit = report(&text, at(0.9));
    assert_eq!(fit.action(0).unwrap(), "usual");
    assert_eq!(fit.held_out.interval, Err(NoInterval::SameReturns));
}

#[test]
fn a_log_that_never_reaches_the_goal_gets_no_interval() {
    let rows = format!("{HEADER}{}", "a,on,-1,b,false\nb,back,-1,a,false\n".repeat(50));
    let found = report(&rows, at(0.5));
    let intervals = [found.held_out, found.behavior, found.improvement].map(|e| e.interval);
    assert_eq!(intervals, [Err(NoInterval::SameReturns); 3]);
}

fn offers(unit: f64) -> String {
    let [won, skipped] = [100.0 * unit, 20.0 * unit];
    format!(
        "state,action,reward,next_state,terminated,count\n\
         s,offer,{won:e},won,true,500\ns,offer,0,lost,true,500\ns,skip,{skipped:e},done,true,1000\n"
    )
}

#[test]
fn a_table_of_counts_gets_the_textbook_intervals_at_any_scale() {
    for unit in [1.0, 1e160, 1e-200] {
        let found = report(&offers(unit), ReportOptions { exact_rewards: true, ..at(0.5) });
        assert_eq!((found.verdict, found.start), (Verdict::Gain, StartSource::Flow));
        let limits = |estimate| limits(estimate).map(|limit| limit / unit);
        // The offers have a deviation of 50, and all the steps one of √1475.
        let reach = |variance: f64, n: f64| 1.96 * (variance / n).sqrt();
        let (offer, all) = (reach(2500.0, 1000.0), reach(1475.0, 2000.0));
        assert_near(&limits(found.held_out), &[50.0 - offer, 50.0 + offer], 0.2, "held out");
        assert_near(&limits(found.behavior), &[35.0 - all, 35.0 + all], 0.05, "logger");
        // The two means share the offers, with a covariance of 2500 / 2000.
        let gain = reach(2.5 + 0.7375 - 2.0 * 1.25, 1.0);
        assert_near(&limits(found.improvement), &[15.0 - gain, 15.0 + gain], 0.2, "improvement");
    }
}

#[test]
fn with_costs_the_improvement_is_the_saving() {
    let found = report(&offers(1.0), ReportOptions { minimize: true, ..at(0.5) });
    assert_near(&[found.start_value, found.behavior.value], &[20.0, 35.0], 1e-6, "costs");
    assert!(found.held_out.interval.unwrap().contains(20.0));
    assert_near(&[found.held_out.value], &[20.0], 0.01, "skipping always costs 20");
    assert_near(&[found.improvement.value], &[35.0 - found.held_out.value], 1e-9, "the saving");
    assert!(limits(found.behavior)[0] < 35.0 && found.verdict == Verdict::Gain);
}

#[test]
fn the_rows_of_one_user_count_as_one_observation() {
    // Each of 100 users has 25 short episodes, and always pays the same: 0 or 2.
    let rows = (0..2500)
        .map(|row| format!("{},{},s,go,{},x,true\n", row / 25, row % 25, row / 25 % 2 * 2));
    let found = report(&format!("episode,step,{HEADER}{}", String::from_iter(rows)), at(0.5));
    // The mean of 100 such users has a standard error of 0.1, and t is 1.984.
    assert_near(&limits(found.behavior), &[1.0 - 0.1984, 1.0 + 0.1984], 1e-3, "logger");
}

#[test]
fn no_limit_lies_outside_the_possible_returns() {
    let rows = "s,go,1,x,true\n".repeat(39) + "s,go,0,x,true\n";
    let found = report(&format!("{HEADER}{rows}"), at(0.5));
    assert!(limits(found.behavior)[0] < 0.975 && limits(found.behavior)[1] == 1.0);
}

#[test]
fn the_changes_add_up_to_the_claimed_gain_and_the_largest_is_first() {
    let rows = "a,low,0,b,false\nb,low,0,x,true\na,high,1,b,false\nb,high,8,x,true\n\
                a,low,0,b,false\nb,high,8,x,true\na,low,0,b,false\nb,high,8,x,true\n";
    let found = report(&format!("{HEADER}{}", rows.repeat(20)), at(0.5));
    let [first, second] = found.changes[..] else { panic!("{:?}", found.changes) };
    // In b a quarter of the steps give up 8, a step later. In a three quarters give up 1.
    assert_eq!([first.state, second.state], [1, 0]);
    assert_near(&[first.gain, second.gain], &[0.5 * 0.25 * 8.0, 0.75], 1e-9, "gains");
    assert_near(&[found.start_value - found.behavior.value], &[1.75], 1e-9, "their sum");
    let usual = found.action_labels().get(second.usual_action);
    assert_eq!((&*usual, second.usual_share), ("low", 0.75));
}

#[test]
fn a_lone_action_is_worth_what_the_logger_earns() {
    let rows = (0..200).map(|row| format!("{},go,{},{},false\n", row % 7, row % 11, (row + 1) % 7));
    let found = report(&(HEADER.to_owned() + &rows.collect::<String>()), at(0.5));
    assert_near(&[found.improvement.value], &[0.0], 1e-9, "improvement");
    assert_eq!(found.verdict, Verdict::Unclear);
}

#[test]
fn rows_with_no_episodes_start_alike_in_any_order() {
    let rows = ["a,go,1,b,false\n", "b,go,10,c,false\n", "c,go,100,x,true\n"];
    for order in [[0, 1, 2], [2, 1, 0], [1, 0, 2]] {
        let text = order.map(|row| rows[row].repeat(9)).concat();
        let found = report(&format!("{HEADER}{text}"), at(0.5));
        assert_near(&[found.start_value, found.held_out.value], &[31.0; 2], 1e-9, "start");
        assert_eq!(found.coverage.episodes, 9);
    }
}

#[test]
fn the_truth_is_from_the_logs_start() {
    let mdp = model(0.5, &[&[go(1, 1.0)], &[end(8.0)]]);
    let text = format!("{HEADER}1,0,8,0,true\n");
    let found = report(&text, ReportOptions { model: Some(&mdp), ..at(0.5) });
    let truth = found.truth.unwrap();
    assert_eq!([found.start_value, truth.start_value, truth.optimal_start_value], [8.0; 3]);
    assert_eq!(found.held_out.interval, Err(NoInterval::FewSteps));
}

#[test]
fn every_step_is_evidence_at_every_stage_of_a_horizon() {
    let text = format!("{HEADER}{}", "s,stay,2,s,false\ns,sell,3,x,true\n".repeat(20));
    for method in METHODS {
        let found = report(&text, ReportOptions { horizon: Some(2), ..by(method, 0.5) });
        // Stay and then sell. The logger earns 2.5, and half the time 2.5 again.
        let values = [found.start_value, found.held_out.value, found.behavior.value];
        assert_near(&values, &[3.5, 3.5, 2.5 + 0.5 * 0.5 * 2.5], 1e-6, &method.to_string());
    }
}

#[test]
fn a_horizon_that_would_not_fit_in_memory_is_refused() {
    let text = format!("{HEADER}s,stay,2,s,false\n");
    let error = try_report(&text, ReportOptions { horizon: Some(usize::MAX), ..at(0.5) });
    assert!(error.unwrap_err().to_string().contains("states times steps"));
}

#[test]
fn the_noise_of_replay_is_no_verdict() {
    let text =
        HEADER.replace('\n', ",count\n") + "s,a,1,x,true,1000000000\ns,a,0,x,true,1000000000\n";
    let found =
        report(&text, ReportOptions { updates: Some(Whole(1000)), ..by(FitMethod::QReplay, 0.5) });
    assert_eq!(found.verdict, Verdict::Unclear);
    assert_near(&[found.held_out.value], &[0.5], 1e-4, "held out");
}

#[test]
fn an_endless_total_gets_no_interval() {
    let rows = "s,up,2,s,false\ns,down,-1,s,false\n".repeat(40);
    let found = report(&format!("{HEADER}{rows}"), at(1.0));
    assert_eq!([found.held_out.interval, found.behavior.interval], [Err(NoInterval::Endless); 2]);
}
