//! Each entry of the gallery, run from its own seed, against the claim that its text makes.

use bench::{Arm, Metric, Results, gallery};
use learners::dp::{self, Options};
use mdp_core::envs;

use Metric::{EpisodeReward, MaxError, PolicyLoss, RmsError, StartEstimate};

struct Run {
    results: Results,
    _folder: tempfile::TempDir,
}

fn run(name: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    Run { results: gallery::find(name).unwrap().run(folder.path()).unwrap(), _folder: folder }
}

impl Run {
    fn arm(&self, position: usize) -> &Arm {
        &self.results.manifest.arms[position]
    }

    fn last(&self, arm: usize, metric: Metric) -> f64 {
        self.results.last(self.arm(arm), metric).unwrap().mean
    }

    fn means(&self, arm: usize, metric: Metric) -> Vec<f64> {
        self.results.curve(self.arm(arm), metric).iter().map(|(_, summary)| summary.mean).collect()
    }

    /// The step from which the mean of `metric` stays below `level`.
    fn arrival(&self, arm: usize, metric: Metric, level: f64) -> u64 {
        let curve = self.results.curve(self.arm(arm), metric).iter().rev();
        curve
            .take_while(|(_, summary)| summary.mean < level)
            .last()
            .map_or(u64::MAX, |point| point.0)
    }

    /// The first seed's best learned value in the state with this label.
    fn learned(&self, state: &str) -> f64 {
        let entries = self.results.tables(&self.arm(0).model).unwrap().into_iter();
        entries
            .filter(|entry| entry.state == state)
            .map(|entry| entry.learned)
            .fold(f64::MIN, f64::max)
    }
}

#[test]
fn no_entry_hides_a_model() {
    assert!(envs::list().iter().all(|model| gallery::find(model.name).is_none()));
}

#[test]
fn all_default_learners_converge_on_the_gridworld() {
    let run = run("gridworld-2x3");
    assert!((0..6).all(|arm| run.last(arm, RmsError) < 0.15));
    assert!((0..4).all(|arm| run.last(arm, PolicyLoss) == 0.0));
}

#[test]
fn on_the_slippery_grid_replay_is_first_and_monte_carlo_last() {
    let run = run("slippery-10x10");
    let [q_learning, replay, sarsa, mc] = [0, 1, 2, 3].map(|arm| run.arrival(arm, PolicyLoss, 2.0));
    assert!(replay < q_learning.min(sarsa) && mc == u64::MAX);
}

#[test]
fn tuning_gives_every_learner_the_same_budget() {
    let results = run("tuned-comparison").results;
    let budgets = results.trials.chunk_by(|a, b| a.learner == b.learner && a.model == b.model);
    let budgets: Vec<_> =
        budgets.map(|all| (all.len(), all.iter().filter(|t| t.chosen).count())).collect();
    assert_eq!(budgets, [(24, 1); 10]);
    assert_eq!((results.differences.len(), results.overall.len()), (20, 5));
}

#[test]
fn aliasing_leaves_a_loss_that_data_does_not_remove() {
    let run = run("state-and-observation");
    // The best path costs 1 + 0.9 + … + 0.9⁴, and never arriving costs 10.
    assert_eq!(run.last(0, PolicyLoss), 0.0);
    assert!((run.last(1, PolicyLoss) - (10.0 - 4.0951)).abs() < 1e-6);
}

#[test]
fn the_value_rises_before_the_reward_and_falls_after_it() {
    let run = run("reward-and-return");
    let path = ["21", "16", "11", "6", "1", "21"].map(|state| run.learned(state));
    assert!(path[..5].is_sorted() && path[5] < path[4] - 8.0, "{path:?}");
}

#[test]
fn v_is_the_highest_q_and_a_wasted_step_costs_its_advantage() {
    let run = run("v-and-q");
    let entries = run.results.tables("gridworld").unwrap();
    let advantages = entries[..4].iter().map(|entry| entry.learned - run.learned("0"));
    assert!(advantages.zip([-0.81, 0.0, 0.0, -0.81]).all(|(got, want)| (got - want).abs() < 1e-6));
}

#[test]
fn evaluation_converges_on_the_policys_value_and_not_the_optimum() {
    let run = run("evaluation-and-optimality");
    assert!((0..2).all(|arm| (run.last(arm, StartEstimate) + 6.716893).abs() < 0.05));
}

#[test]
fn taking_a_cut_for_an_end_converges_to_the_wrong_value() {
    let run = run("termination-and-truncation");
    assert!((run.last(0, StartEstimate) - 26.244).abs() < 0.1);
    let wrong = run.means(1, StartEstimate);
    assert!(wrong[24] < 15.0 && (wrong[24] - wrong[22]).abs() < 0.1, "{wrong:?}");
    assert!((run.last(2, StartEstimate) - run.arm(2).exact_start).abs() < 0.05);
}

#[test]
fn the_discount_changes_the_policy_beyond_its_horizon_and_slows_learning() {
    let run = run("discount");
    // At γ = 0.5 it stays for 1 / (1 − γ). At 0.8 it walks 8 steps, though its horizon is 5.
    assert!((run.arm(0).exact_start - 2.0).abs() < 1e-9);
    assert!((run.arm(1).exact_start - 50.0 * 0.8f64.powi(8)).abs() < 1e-9);
    assert!([0, 1, 2, 3].map(|arm| run.arrival(arm, MaxError, 0.01)).is_sorted_by(|a, b| a < b));
}

#[test]
fn replay_saves_steps_but_not_updates_and_freezing_delays_it() {
    let run = run("replay");
    let [plain, replay, frozen] = [0, 1, 2].map(|arm| run.arrival(arm, RmsError, 0.01));
    assert!(
        2 * replay < plain && plain <= 5 * replay && replay < frozen,
        "{plain} {replay} {frozen}"
    );
}

#[test]
fn td_beats_monte_carlo_on_the_random_walk() {
    let run = run("td-and-monte-carlo");
    let best =
        |arms: [usize; 3]| arms.map(|arm| run.last(arm, RmsError)).into_iter().fold(1.0, f64::min);
    assert!(best([0, 1, 2]) < 0.6 * best([3, 4, 5]));
}

#[test]
fn q_learning_finds_the_edge_and_sarsa_earns_more() {
    let run = run("cliff-walking");
    assert!(run.last(0, PolicyLoss) == 0.0 && run.last(1, PolicyLoss) > 1.0);
    assert!(run.last(1, EpisodeReward) > run.last(0, EpisodeReward) + 20.0);
}

#[test]
fn q_learning_is_drawn_to_the_noisy_bets_and_double_q_is_not() {
    let run = run("maximisation-bias");
    // A loss of 0.1 means that every run goes left.
    let peak = |arm| run.means(arm, PolicyLoss).into_iter().fold(0.0, f64::max);
    assert!(peak(0) > 0.08 && peak(1) < 0.06 && run.last(1, PolicyLoss) < run.last(0, PolicyLoss));
}

#[test]
fn a_few_steps_beat_one_and_many() {
    let run = run("n-step");
    let error = |arm: &usize| run.last(*arm, RmsError);
    let best = (0..run.results.manifest.arms.len()).min_by(|a, b| error(a).total_cmp(&error(b)));
    assert!(["2", "4", "8"].contains(&run.arm(best.unwrap()).swept["n"].as_str()));
}

#[test]
fn planning_needs_fewer_steps() {
    let run = run("dyna");
    let [none, one, five, fifty] = [0, 1, 2, 3].map(|arm| run.arrival(arm, PolicyLoss, 0.15));
    assert!(fifty <= five && five <= one && 2 * one < none, "{none} {one} {five} {fifty}");
}

#[test]
fn the_gamblers_values_are_learned_and_most_capitals_have_ties() {
    let run = run("gamblers-problem");
    assert!((run.learned("50") - 0.4).abs() < 0.02);
    let mdp = envs::build(&"gambler".parse().unwrap()).unwrap();
    let solution = dp::solve(&mdp, &Options::default()).unwrap();
    assert!(
        (1..100).filter(|&capital| solution.best_actions(&mdp, capital).len() > 1).count() > 50
    );
}

#[test]
fn the_offline_fit_does_more_with_the_same_steps() {
    let run = run("online-and-offline");
    assert_eq!(run.means(1, Metric::Reward), run.means(2, Metric::Reward));
    assert!(run.arrival(2, PolicyLoss, 0.1) < run.arrival(1, PolicyLoss, 0.1));
}

#[test]
fn the_naive_fit_overestimates_and_the_cautious_one_does_not() {
    let run = run("claimed-and-true");
    // V* is 0, so the claim's excess over the truth is the estimate plus the loss.
    let excess = |arm| {
        run.means(arm, StartEstimate)
            .into_iter()
            .zip(run.means(arm, PolicyLoss))
            .map(|(a, b)| a + b)
    };
    assert!(excess(0).take(13).all(|excess| excess > 0.15));
    assert!(excess(1).skip(4).all(|excess| excess < 0.05));
}
