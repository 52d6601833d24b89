//! Off-policy evaluation, on logs whose answers can be worked by hand.

use learners::Budget;
use learners::PolicySource;
use learners::offline::{self, NoInterval, NoSampling, PolicyEvaluation, ReportOptions, Rollout};
use mdp_core::random::Seed;
use mdp_core::{Outcome, PairTable, Policy};

use super::logs::{HEADER, at, limits, report};
use crate::{assert_near, end, model};

fn evaluate(text: &str, policy: PolicySource) -> PolicyEvaluation {
    report(text, ReportOptions { policy: Some(policy), ..at(0.5) }).evaluation.unwrap()
}

#[test]
fn importance_sampling_gives_the_estimates_worked_by_hand_and_joins_no_episodes() {
    let text = "state,action,reward,next_state,terminated,truncated,behavior_probability\n\
                s,l,1,s,false,false,0.25\ns,r,2,s,false,true,0.5\ns,r,4,x,true,false,0.5\n";
    let sampled = evaluate(text, PolicySource::Uniform).importance_sampling.unwrap();
    // The episodes have weights 2 and 1, and returns 2 and 4.
    let found = [sampled.per_decision.value, sampled.weighted.value, sampled.effective_sample_size];
    assert_near(&found, &[4.0, 8.0 / 3.0, 9.0 / 5.0], 1e-12, "by hand");
    assert!(sampled.up_to_cut);
    assert_eq!(sampled.per_decision.interval, Err(NoInterval::FewEpisodes));

    // V = ½ (1 + ½ V) + ½ (3 + ¼ V), so V = 3.2, and the Q of r is 3.8. Only its steps have errors:
    // −0.2 with discount ½ and weight 4/3, and 0.2 with weight 2/3.
    let doubly_robust = 3.2 + (-0.2 * 0.5 * 4.0 / 3.0 + 0.2 * 2.0 / 3.0) / 2.0;
    assert_near(&[sampled.weighted_doubly_robust.value], &[doubly_robust], 1e-9, "doubly robust");
}

#[test]
fn per_decision_sampling_is_unbiased_even_on_small_logs() {
    let coin = |a, b| vec![Outcome::to(1, 0.5, a), Outcome::ending_in(0, 0.5, b)];
    let noisy = vec![Outcome::ending_in(0, 0.3, 3.0), Outcome::ending_in(0, 0.7, 0.0)];
    let mdp = model(0.9, &[&[coin(1.0, 0.0), coin(-1.0, 2.0)], &[noisy, end(-1.0)]]);
    let target = PairTable::from_fn(mdp.shape(), |_, action| [0.7, 0.3][action]);
    let (target, uniform) =
        (Policy::stochastic(&mdp, target).unwrap(), Policy::uniform(mdp.shape()));
    let truth = 0.5 + 0.9 * 0.5 * (0.7 * 0.9 - 0.3);
    let errors = (0..400).map(|seed| {
        let rollout = Rollout::new(&mdp, &uniform, Budget::episodes(10));
        let log = Rollout { seed: Seed::new(0, seed), ..rollout }.episodes().unwrap();
        let policy = Some(PolicySource::OfModel(target.clone()));
        let found = offline::report(log, &ReportOptions { model: Some(&mdp), policy, ..at(0.9) });
        found.unwrap().evaluation.unwrap().importance_sampling.unwrap().per_decision.value - truth
    });
    let (sum, squares) = errors.fold((0.0, 0.0), |(sum, squares), e| (sum + e, squares + e * e));
    assert!(f64::abs(sum) < 3.0 * f64::sqrt(squares), "the mean error is {}", sum / 400.0);
}

#[test]
fn collapsed_weights_give_no_estimate() {
    // The logger nearly always goes left, so an episode of 30 steps has a weight of about 2⁻³⁰.
    let episode = "s,l,1,s,false,0.99\n".repeat(29) + "s,l,1,x,true,0.99\n";
    let text = HEADER.replace('\n', ",behavior_probability\n")
        + &episode.repeat(50)
        + "s,r,0,s,false,0.01\n"
        + &episode;
    let found = evaluate(&text, PolicySource::Uniform);
    assert_eq!(found.importance_sampling, Err(NoSampling::Collapsed));
}

/// State 0 has an action that the log never takes, which a uniform policy takes with chance 1 / `actions`.
fn with_an_unlogged_action(actions: usize) -> PolicyEvaluation {
    let mut first = vec![end(4.0); actions - 1];
    first.push(end(7.0));
    let mdp = model(0.5, &[&first, &[end(10.0)], &[end(0.0)]]);
    let rows = String::from_iter((0..actions - 1).map(|action| format!("0,{action},4,0,true\n")));
    let text = format!("{HEADER}{}1,0,10,1,true\n2,0,0,2,true\n", rows.repeat(40));
    let (start, policy) = (vec![("0".into(), 1.0)], Some(PolicySource::Uniform));
    report(&text, ReportOptions { model: Some(&mdp), start, policy, ..at(0.5) }).evaluation.unwrap()
}

#[test]
fn a_policy_that_leaves_the_data_may_be_worth_anything_there() {
    let found = with_an_unlogged_action(5);
    // A fifth of the time it takes an action that could pay from 0 to 10.
    let [low, high] = limits(found.model_based);
    assert!(low <= 0.8 * 4.0 && high >= 0.8 * 4.0 + 0.2 * 10.0, "{low} to {high}");
    assert_near(&[found.model_based.value, found.exact.unwrap()], &[4.0, 4.6], 1e-9, "values");
}

#[test]
fn a_policy_that_often_leaves_the_data_gets_no_estimate() {
    let found = with_an_unlogged_action(2);
    for estimate in [found.doubly_robust, found.model_based, found.improvement] {
        assert!(estimate.value.is_nan() && estimate.interval == Err(NoInterval::LeavesData));
    }
}

#[test]
fn the_loggers_own_ratios_are_one_whatever_its_probabilities() {
    let rows = "s,l,1,x,true,0.001\ns,r,3,x,true,0.999\n".repeat(100);
    let text = HEADER.replace('\n', ",behavior_probability\n") + &rows;
    let sampled = evaluate(&text, PolicySource::Behavior).importance_sampling.unwrap();
    assert_eq!((sampled.per_decision.value, sampled.effective_sample_size), (2.0, 200.0));
    // Each return is 1 from the mean, and t is 1.9719 at 200 degrees of freedom.
    let reach = 1.9719 / 200f64.sqrt();
    assert_near(&limits(sampled.per_decision), &[2.0 - reach, 2.0 + reach], 1e-5, "a plain mean");
}
