//! Each entry of the gallery, run from its own seed, against the claim that its text makes.

use bench::{Experiment, LearnerConfig, Metric, Plan, Results, gallery, plot};
use learners::dp::{self, Options};
use mdp_core::formats::ModelSource;
use mdp_core::{Mdp, envs};

use Metric::{
    EpisodeLength, EpisodeReward, MaxError, PolicyLoss, RelativeError, RmsError, StartEstimate,
};

struct Run {
    results: Results,
    _folder: tempfile::TempDir,
}

fn run(name: &str) -> Run {
    run_on(name, u64::MAX)
}

/// Runs the entry on its first `seeds` alone, where its claim is plain enough for those.
fn run_on(name: &str, seeds: u64) -> Run {
    let (folder, whole) =
        (tempfile::tempdir().unwrap(), gallery::find(name).unwrap().experiment().unwrap());
    let experiment =
        Experiment { seeds: Some(mdp_core::settings::Whole(whole.seeds().min(seeds))), ..whole };
    let results = Plan::new(&experiment, &gallery::catalog()).unwrap().compare(&folder).unwrap();
    assert!(gallery::draw(&results).unwrap().is_some(), "it must be known as a lesson");
    assert_eq!(plot::warnings(&results), [""; 0]);
    Run { results, _folder: folder }
}

fn model(name: &str) -> Mdp {
    ModelSource::new(name).load().unwrap()
}

impl Run {
    fn config(&self, position: usize) -> &LearnerConfig {
        &self.results.manifest.configs[position]
    }

    fn last(&self, config: usize, metric: Metric) -> f64 {
        self.results.last(self.config(config), metric).unwrap().mean
    }

    fn median(&self, config: usize, metric: Metric) -> f64 {
        self.results.last(self.config(config), metric).unwrap().median
    }

    /// The height of the reference line with this name.
    fn level(&self, name: &str) -> f64 {
        let mut tables = self.results.manifest.experiment.figures.iter();
        *tables.find_map(|table| table.levels.get(name)).unwrap()
    }

    /// For each value of `setting`, its least error over the whole curve and the α that gives it.
    fn best_by(&self, setting: &str, values: [&str; 6]) -> [(f64, f64); 6] {
        let point = |config: &LearnerConfig| {
            (
                self.results.curve_mean(config, RmsError)[0].1.mean,
                config.swept["alpha"].parse().unwrap(),
            )
        };
        values.map(|value| {
            let configs = self
                .results
                .manifest
                .configs
                .iter()
                .filter(|config| config.swept[setting] == value);
            configs.map(point).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
        })
    }

    /// The states in which the first seed's greedy action is not optimal, with what it loses there.
    fn mistakes(&self) -> Vec<f64> {
        let entries = self.results.tables(&self.config(0).model).unwrap();
        let gaps = entries.chunk_by(|a, b| a.state == b.state).map(|row| {
            let greedy = row.iter().max_by(|a, b| a.learned.total_cmp(&b.learned)).unwrap();
            row.iter().map(|entry| entry.optimal - greedy.optimal).fold(0.0, f64::max)
        });
        gaps.filter(|&gap| gap > 1e-6).collect()
    }

    fn means(&self, config: usize, metric: Metric) -> Vec<f64> {
        self.results
            .curve(self.config(config), metric)
            .iter()
            .map(|(_, summary)| summary.mean)
            .collect()
    }

    /// The step from which the mean of `metric` stays below `level`.
    fn arrival(&self, config: usize, metric: Metric, level: f64) -> u64 {
        let curve = self.results.curve(self.config(config), metric).iter().rev();
        curve
            .take_while(|(_, summary)| summary.mean < level)
            .last()
            .map_or(u64::MAX, |point| point.0)
    }

    /// The first seed's best learned value in the state with this label.
    fn learned(&self, state: &str) -> f64 {
        let entries = self.results.tables(&self.config(0).model).unwrap().into_iter();
        entries
            .filter(|entry| entry.state == state)
            .map(|entry| entry.learned)
            .fold(f64::MIN, f64::max)
    }
}

#[test]
fn no_entry_hides_a_model() {
    assert!(envs::BUILTINS.iter().all(|model| gallery::find(model.name).is_none()));
}

#[test]
fn a_lessons_command_prints_its_point_and_names_its_picture() {
    let tabrl = crate::Tabrl::new();
    let [text, _] = tabrl.run("compare v-and-q --out r");
    assert!(text.contains("V is the value of a state") && text.contains("v-and-q.png"), "{text}");
    assert!(tabrl.read("r/report.html").contains("It is 0 for the best moves"));
    assert!(tabrl.run("compare dyna --seeds 16")[0].contains("dyna-q:planning=50 wins"));
    assert!(!tabrl.run("compare v-and-q --learners sarsa")[0].contains("V is the value"));
}

#[test]
fn all_default_learners_converge_on_the_gridworld() {
    let run = run_on("gridworld-2x3", 8);
    assert!((0..6).all(|config| run.last(config, RmsError) < 0.15));
    assert!((0..4).all(|config| run.last(config, PolicyLoss) == 0.0));
}

#[test]
fn on_the_small_slippery_grid_all_converge_with_replay_first_and_monte_carlo_last() {
    let run = run_on("slippery-6x6", 8);
    assert!((0..6).all(|config| run.median(config, RelativeError) < 0.05));
    let [q_learning, replay, sarsa, mc] =
        [0, 1, 2, 3].map(|config| run.median(config, Metric::StepsToTarget));
    assert!(replay < q_learning.min(sarsa) && 2.0 * q_learning.max(sarsa) < mc);
}

#[test]
fn only_exploring_starts_make_every_error_fall() {
    let run = run_on("slippery-10x10", 4);
    for (index, config) in run.results.manifest.configs.iter().enumerate() {
        let error = run.median(index, RelativeError);
        assert!(
            if config.model == "own start" { error > 0.3 } else { error < 0.1 },
            "{config:?}: {error}"
        );
    }
    let models = &run.results.manifest.models;
    assert!(run.median(0, PolicyLoss) < 0.01 * models[0].uniform_loss.unwrap());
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
    assert!((run.level("V*") - run.results.manifest.models[0].optimal_start).abs() < 1e-9);
    assert!((0..2).all(|config| (run.last(config, StartEstimate) + 6.716893).abs() < 0.05));
}

#[test]
fn taking_a_cut_for_an_end_converges_to_the_wrong_value() {
    let run = run("termination-and-truncation");
    assert!((run.last(0, StartEstimate) - 26.244).abs() < 0.1);
    let wrong = run.means(1, StartEstimate);
    assert!(wrong[24] < 15.0 && (wrong[24] - wrong[22]).abs() < 0.1, "{wrong:?}");
    assert!((run.last(2, StartEstimate) - run.config(2).exact_start).abs() < 0.05);
}

#[test]
fn the_discount_changes_the_policy_beyond_its_horizon_and_slows_learning() {
    let run = run("discount");
    // At γ = 0.5 it stays for 1 / (1 − γ). At 0.8 it walks 8 steps, though its horizon is 5.
    assert!((run.config(0).exact_start - 2.0).abs() < 1e-9);
    assert!((run.config(1).exact_start - 50.0 * 0.8f64.powi(8)).abs() < 1e-9);
    assert!(
        [0, 1, 2, 3].map(|config| run.arrival(config, MaxError, 0.01)).is_sorted_by(|a, b| a < b)
    );
}

#[test]
fn replay_saves_steps_but_not_updates_and_freezing_delays_it() {
    let run = run("replay");
    let [plain, replay, frozen] = [0, 1, 2].map(|config| run.arrival(config, RmsError, 0.01));
    assert!(
        2 * replay < plain && plain <= 5 * replay && replay < frozen,
        "{plain} {replay} {frozen}"
    );
}

#[test]
fn td_beats_monte_carlo_on_the_random_walk() {
    let run = run_on("td-and-monte-carlo", 50);
    let best = |configs: [usize; 3]| {
        configs.map(|config| run.last(config, RmsError)).into_iter().fold(1.0, f64::min)
    };
    assert!(best([0, 1, 2]) < 0.6 * best([3, 4, 5]));
}

#[test]
fn q_learning_finds_the_edge_and_sarsa_earns_more() {
    let (run, cliff) = (run_on("cliff-walking", 32), model("cliff"));
    assert!(run.median(0, PolicyLoss) == 0.0 && run.median(1, PolicyLoss) > 1.0);
    // In the book's figure they settle near −50 and −25.
    let late = |config| run.means(config, EpisodeReward)[50..].iter().sum::<f64>() / 50.0;
    assert!(
        (late(0) + 50.0).abs() < 5.0 && (late(1) + 25.0).abs() < 5.0,
        "{} {}",
        late(0),
        late(1)
    );

    let best = dp::solve_epsilon_greedy(&cliff, 0.1, &Options::default()).unwrap();
    assert!(
        (run.level("the best ε-greedy policy") - cliff.start_value(best.values())).abs() < 0.05
    );
    assert_eq!(run.level("the shortest path"), -run.results.manifest.models[0].optimal_start);
}

#[test]
fn on_the_noisy_grid_q_learning_overestimates_and_double_q_earns_more() {
    let run = run_on("double-q-grid", 32);
    // Four moves that cost 1 on average, and then 5.
    let exact = 5.0 * 0.95f64.powi(4) - (0..4).map(|k| 0.95f64.powi(k)).sum::<f64>();
    assert!((run.config(0).exact_start - exact).abs() < 1e-9 && (exact - 0.36).abs() < 0.005);
    assert_eq!(run.level("the best policy"), (5.0 - 4.0) / 5.0);
    for (single, double) in [(0, 2), (1, 3)] {
        assert!(
            run.last(single, StartEstimate) > exact + 3.0
                && run.last(double, StartEstimate) < exact
        );
        assert!(run.last(double, Metric::Reward) > run.last(single, Metric::Reward) + 3000.0);
    }
}

#[test]
fn monte_carlo_misses_only_close_calls_in_blackjack() {
    let mistakes = run_on("blackjack-exploring-starts", 1).mistakes();
    assert!(mistakes.len() <= 10 && mistakes.iter().all(|&gap| gap < 0.1), "{mistakes:?}");
}

#[test]
fn differential_q_finds_the_gain_and_keeps_the_last_servers() {
    let run = run_on("admission-queue", 8);
    assert!((run.last(0, StartEstimate) / run.config(0).exact_start - 1.0).abs() < 0.05);
    assert!(run.median(0, PolicyLoss) < 0.01);
    let policy = std::fs::read_to_string(
        run.results.folder().join(run.config(0).policy_file.as_ref().unwrap()),
    );
    let policy = policy.unwrap();
    assert!(policy.contains("\n1+8,accept") && policy.contains("\n1+1,reject"), "{policy}");
}

#[test]
fn q_learning_is_drawn_to_the_noisy_bets_and_double_q_is_not() {
    let run = run_on("maximisation-bias", 400);
    // A loss of 0.1 means that every run goes left.
    let peak = |config| run.means(config, PolicyLoss).into_iter().fold(0.0, f64::max);
    assert!(peak(0) > 0.08 && peak(1) < 0.06 && run.last(1, PolicyLoss) < run.last(0, PolicyLoss));
}

#[test]
fn a_few_steps_beat_one_and_many_and_want_smaller_step_sizes() {
    let best = run_on("n-step", 16).best_by("n", ["1", "2", "4", "8", "16", "64"]);
    // The book's lowest curve is that of n = 4, at about 0.26.
    assert!(
        (best[2].0 - 0.26).abs() < 0.03 && best[2].0 + 0.05 < best[0].0.min(best[5].0),
        "{best:?}"
    );
    assert!(best.is_sorted_by(|a, b| a.1 >= b.1), "{best:?}");
}

#[test]
fn a_middling_lambda_is_best_and_a_long_trace_is_unstable() {
    let run = run_on("td-lambda-by-alpha", 16);
    let best = run.best_by("lambda", ["0", "0.4", "0.8", "0.9", "0.95", "0.99"]);
    assert!(best[2].0 + 0.05 < best[0].0.min(best[5].0), "{best:?}");
    assert!(run.median(run.results.manifest.configs.len() - 1, RmsError) > 100.0);
}

#[test]
fn planning_shortens_the_episodes_sooner() {
    let run = run_on("dyna", 16);
    // The book gives about 25, 5 and 3 episodes.
    let [none, five, fifty] = [0, 1, 2].map(|config| run.arrival(config, EpisodeLength, 30.0));
    assert!(
        fifty <= 4 && fifty <= five && five <= 8 && (15..=40).contains(&none),
        "{none} {five} {fifty}"
    );
    // The one reward comes on the last step of that path.
    let value = 0.95f64.powf(run.level("the shortest path") - 1.0);
    assert!((run.results.manifest.models[0].optimal_start - value).abs() < 1e-9);
}

#[test]
fn the_gamblers_values_are_learned_and_most_capitals_have_ties() {
    let run = run("gamblers-problem");
    assert!((run.learned("50") - 0.4).abs() < 0.02);
    let mdp = model("gambler");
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
fn a_fit_claims_too_much_and_its_held_out_estimate_is_nearer_the_truth() {
    let run = run("claimed-and-true");
    // V* is 0, so an estimate's excess over the truth is the estimate plus the loss.
    let excess = |config, point: usize| {
        run.means(config, StartEstimate)[point] + run.means(config, PolicyLoss)[point]
    };
    // These are the checkpoints from 316 steps to 10,000.
    for point in 6..=12 {
        let [naive, cautious] = [0, 1].map(|config| excess(config, point));
        assert!(0.1 < cautious && cautious < naive, "{point}: {cautious} and {naive}");
        assert!(excess(2, point).abs() < naive / 2.0 && excess(3, point).abs() < cautious / 2.0);
    }
    let final_loss = |config| run.means(config, PolicyLoss)[16];
    assert!(final_loss(1) < final_loss(0) / 2.0);
}

#[test]
fn regret_on_river_swim_is_linear_for_epsilon_greedy_and_bends_for_the_explorers() {
    let run = run_on("river-swim-regret", 20);
    // The regret of the second half of the steps, over that of the first.
    let growth = |config| {
        let curve = run.results.curve(run.config(config), Metric::Regret);
        curve[curve.len() - 1].1.median / curve[curve.len() / 2 - 1].1.median - 1.0
    };
    assert!((growth(0) - 1.0).abs() < 0.05, "{}", growth(0));
    for config in 1..5 {
        // They bend more than √t does, which is the order of the published bounds.
        assert!(growth(config) < 2f64.sqrt() - 1.0, "{config}: {}", growth(config));
        assert!(
            run.median(config, Metric::Regret) < 0.25 * run.median(0, Metric::Regret),
            "{config}"
        );
    }
}

#[test]
fn deep_sea_is_exponential_for_epsilon_greedy_and_polynomial_for_psrl() {
    let run = run_on("deep-sea-by-size", 7);
    let episodes = |size: usize, learner: usize| {
        let from_end = run.results.curve(run.config(size - 4 + learner), PolicyLoss).iter().rev();
        from_end.take_while(|(_, loss)| loss.median < 0.5).last().unwrap().0 as f64
    };
    // From size 6 to 12, 2^size grows 64-fold, and the cube of the size 8-fold.
    let [random, psrl] = [0, 1].map(|learner| episodes(12, learner) / episodes(6, learner));
    assert!(random > 24.0 && psrl < 8.0, "{random} and {psrl}");
    assert!(episodes(12, 0) > 10.0 * episodes(12, 1));
}

#[test]
fn certainty_equivalence_learns_most_from_the_same_steps() {
    let run = run_on("use-of-data", 8);
    assert!((1..3).all(|config| run.last(config, Metric::Reward) == run.last(0, Metric::Reward)));
    let at = |config, step| {
        let mut curve = run.results.curve(run.config(config), RmsError).iter();
        curve.find(|point| point.0 >= step).unwrap().1.median
    };
    assert!(at(2, 2000) < at(1, 2000) && at(1, 2000) < at(0, 2000));
    assert!((0..2).all(|config| at(2, 300_000) < 0.7 * at(config, 300_000)));
}

#[test]
fn weighted_importance_sampling_has_the_smaller_error_as_in_figure_5_3() {
    let run = run_on("importance-sampling", 200);
    // The book's figure is from a hundred million episodes, which have a standard error of 1e-4.
    assert!((run.config(0).exact_start + 0.27726).abs() < 3e-4, "{}", run.config(0).exact_start);
    let [ordinary, weighted] = [0, 1].map(|config| run.means(config, Metric::StartSquaredError));
    let early = |errors: &[f64]| errors[..errors.len() / 2].iter().sum::<f64>();
    assert!(early(&weighted) < early(&ordinary) / 2.0, "{weighted:?} and {ordinary:?}");
    assert!(ordinary[ordinary.len() - 1] < 0.01 && weighted[weighted.len() - 1] < 0.01);
}

#[test]
fn reinforce_nears_the_best_policy_of_the_short_corridor_and_sooner_with_a_baseline() {
    let run = run("short-corridor");
    let curve = |config| run.results.curve(run.config(config), EpisodeReward).iter();
    let [plain, baseline] =
        [0, 1].map(|config| Vec::from_iter(curve(config).map(|at| at.1.median)));
    // Going right with the chance p is worth −2 (2 − p) / (p (1 − p)), which is −(6 + 4√2) at best.
    let best = -(6.0 + 4.0 * 2f64.sqrt());
    assert!((baseline[49] - best).abs() < 1.0 && (plain[49] - best).abs() < 2.0, "{baseline:?}");
    assert!(baseline[5] > plain[5] + 10.0, "{baseline:?} and {plain:?}");
}
