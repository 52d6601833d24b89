//! Starts, budgets, tallies and schedules.

use learners::*;
use mdp_core::random::Seed;
use mdp_core::{Criterion, Ending, Mdp, Outcome, Shape, Simulator, Starts, Transition};

use crate::conformance::{algorithm, entries, names};
use crate::{assert_near, builtin, end, go, model};

fn seeds(runs: u64) -> Vec<Seed> {
    (0..runs).map(|index| Seed::new(0, index)).collect()
}

fn runs<'a>(spec: &str, world: &'a Simulator, count: u64) -> Batch<'a> {
    let mut batch = algorithm(spec, world.shape()).batch(world, &seeds(count));
    batch.count_visits();
    batch
}

/// A greedy agent leaves at once. State 1 lies behind its other action, and state 2 behind none.
fn side_door() -> Mdp {
    model(0.5, &[&[end(1.0), go(1, -3.0)], &[end(4.0), end(-2.0), end(0.0)], &[end(9.0)]])
}

#[test]
fn exploring_starts_are_uniform_over_reachable_states_and_their_actions() {
    let world = Simulator::with_starts(&side_door(), 1, Starts::Exploring).unwrap();
    let mut batch = runs("q-learning:epsilon=0", &world, 4);
    batch.advance(60_000);
    let shares: Vec<f64> =
        batch.visits(3).unwrap().entries().iter().map(|&n| n as f64 / 6e4).collect();
    assert_near(&shares, &[0.25, 0.25, 1.0 / 6.0, 1.0 / 6.0, 1.0 / 6.0, 0.0], 0.01, "the shares");
}

#[test]
fn a_forced_first_action_is_a_visit_but_not_a_choice() {
    let world = Simulator::with_starts(&side_door(), 2, Starts::Exploring).unwrap();
    // One run goes alone, and several are interleaved.
    for count in [1, 8] {
        let mut batch = runs("q-learning", &world, count);
        batch.advance_to(Budget::episodes(1000)).unwrap();
        let (all, chosen) = (batch.visits(0).unwrap(), batch.chosen_visits(0).unwrap());
        // The learner chooses only in state 1, after it was forced through the side door.
        assert_eq!(chosen.row(0), [0, 0]);
        assert_eq!(chosen.row(1).iter().sum::<u64>(), all[(0, 1)]);
        assert_eq!(all.entries().iter().sum::<u64>(), 1000 + all[(0, 1)]);
    }
}

#[test]
fn a_greedy_learner_learns_every_pair_from_first_actions_that_it_did_not_choose() {
    let mdp = side_door();
    let world = Simulator::with_starts(&mdp, 10, Starts::Exploring).unwrap();
    for name in names().filter(|name| crate::has_setting(&name.parse().unwrap(), "epsilon")) {
        let mut batch = runs(&format!("{name}:epsilon=0"), &world, 3);
        batch.advance(5000);
        assert_near(&entries(batch.estimate(1))[..5], &[1.0, -1.0, 4.0, -2.0, 0.0], 1e-3, name);
    }
}

#[test]
fn a_predictor_follows_its_policy_from_an_exploring_start() {
    let mdp = side_door();
    let policy = mdp_core::Policy::deterministic(&mdp, vec![0, 1, 0]).unwrap().into();
    let world = Simulator::with_starts(&mdp, 10, Starts::Exploring).unwrap();
    for name in ["td0", "n-step-td", "td-lambda", "mc-prediction"] {
        let algorithm = catalog::build(&name.parse().unwrap(), &policy).unwrap().0;
        let mut batch = algorithm.batch(&world, &seeds(3));
        batch.advance(100);
        assert_eq!(entries(batch.estimate(0)), [1.0, -2.0, 0.0], "{name}");
    }
}

#[test]
fn a_trace_is_the_run_of_a_batch_and_its_updates_add_up_to_the_table() {
    let world = Simulator::new(&builtin("gridworld:slip=0.2"), 6).unwrap();
    for name in names() {
        let (algorithm, seed) = (algorithm(name, world.shape()), Seed::new(0, 0));
        let mut trace = Trace::new(algorithm.learner(&Task::of(&world), seed), &world, seed);
        let mut replayed = std::collections::HashMap::new();
        for update in (0..200).flat_map(|_| trace.step().unwrap().1) {
            let value: &mut f64 = replayed.entry((update.state, update.action)).or_default();
            *value += update.alpha * (update.target - *value);
        }
        let (mut batch, estimate) =
            (algorithm.batch(&world, &seeds(8)), trace.learner().estimate());
        batch.advance(200);
        assert_eq!(estimate, batch.estimate(0), "{name}");
        for (&(state, action), &value) in &replayed {
            assert_eq!(estimate.value(state, action), value, "{name}");
        }
        assert!(!replayed.is_empty() || !["sarsa", "q-replay", "mc", "td0"].contains(&name));
    }
}

#[test]
fn each_run_stops_at_its_last_episode() {
    let world = Simulator::new(&builtin("cliff"), 500).unwrap();
    let mut batch = runs("sarsa", &world, 8);
    for episodes in [1, 2, 40] {
        batch.advance_to(Budget::episodes(episodes)).unwrap();
        for tally in (0..8).map(|run| batch.tally(run)) {
            assert_eq!((tally.episodes, tally.episode_steps), (episodes, tally.steps));
        }
    }
    assert_ne!(batch.tally(0).steps, batch.tally(1).steps);
    assert_eq!(batch.visits(5).unwrap().entries().iter().sum::<u64>(), batch.tally(5).steps);
}

#[test]
fn an_endless_episode_is_cut_and_only_whole_episodes_have_a_return() {
    let world = Simulator::new(&model(0.9, &[&[go(0, 1.0)]]), 100).unwrap();
    for count in [1, 8] {
        let mut batch = runs("q-learning", &world, count);
        batch.advance(80);
        let early = batch.tally(0);
        assert_eq!(early.mean_episode_reward(&Tally::default()), None);
        batch.advance(170);
        let tally = batch.tally(0);
        assert_eq!((tally.reward, tally.mean_episode_reward(&early)), (250.0, Some(100.0)));
        assert_eq!(tally.mean_episode_length(&early), Some(100.0));
        batch.advance_to(Budget::episodes(7)).unwrap();
        assert_eq!(batch.tally(0).steps, 700);
    }
}

#[test]
fn a_time_limit_truncates_unless_the_step_terminates() {
    let mdp = model(0.9, &[&[go(1, 0.0)], &[end(1.0)]]);
    let policy = mdp_core::Policy::uniform(mdp.shape());
    let steps = |time_limit| {
        let rollout = offline::Rollout::new(&mdp, &policy, Budget::episodes(2));
        let log = offline::Rollout { time_limit: Some(time_limit), ..rollout }.episodes().unwrap();
        log.steps.iter().map(|step| (step.state, step.next, step.ending)).collect::<Vec<_>>()
    };
    assert_eq!(steps(1), [(0, 1, Ending::Truncated); 2]);
    assert_eq!(steps(2), [(0, 1, Ending::Continuing), (1, 0, Ending::Terminated)].repeat(2));
}

/// Takes one action for ever, and gives up after some steps.
#[derive(Clone, Copy)]
struct Stubborn {
    action: usize,
    patience: u32,
}

impl Learner for Stubborn {
    fn act(&mut self, _: usize) -> usize {
        self.action
    }

    fn observe(&mut self, _: &Transition) {
        self.patience -= 1;
    }

    fn estimate(&self) -> Estimate {
        Estimate::States(Vec::new())
    }

    fn has_failed(&self) -> bool {
        self.patience == 0
    }
}

impl Algorithm for Stubborn {
    fn target(&self) -> Target {
        Target::Unknown
    }

    fn learner(&self, _: &Task, _: Seed) -> Box<dyn Learner> {
        Box::new(*self)
    }
}

#[test]
fn a_learner_that_fails_or_cheats_stops_its_batch_at_once() {
    let world = Simulator::new(&side_door(), 10).unwrap();
    let illegal = Failure::IllegalAction { state: 0, action: 2, legal: 2 };
    for (action, failure, steps) in [(0, Failure::Abandoned, 5), (2, illegal, 0)] {
        let mut batch = Stubborn { action, patience: 5 }.batch(&world, &seeds(2));
        assert_eq!(batch.advance_to(Budget::steps(u64::MAX)), Err(failure));
        assert_eq!([batch.tally(0).steps, batch.tally(1).steps], [steps, 0]);
    }
}

#[test]
fn a_task_tells_the_range_of_the_rewards() {
    let task = Task::of(&Simulator::new(&side_door(), 7).unwrap());
    assert_eq!(task, Task::new(Shape::new([2, 3, 1]), 0.5, -3.0..=9.0, 7));
}

#[test]
fn schedules_read_back_as_they_are_written() {
    for (text, at_three) in [
        ("0.25", 0.25),
        ("10/(9+n)", 10.0 / 12.0),
        ("1/e^2", 1.0 / 9.0),
        ("0.5^t", 0.125),
        ("0.8*0.5^e", 0.1),
        ("0.5^n..0.2", 0.2),
        ("1/t..0.1", 1.0 / 3.0),
    ] {
        let schedule: Schedule = text.parse().unwrap();
        assert_eq!(schedule.to_string(), text);
        assert_near(&[schedule.at(3.0)], &[at_three], 1e-15, text);
    }
    assert_eq!("0.9^t >= 0.05".parse::<Schedule>().unwrap().limit(), 0.05);
    for bad in ["1^t", "1.1^t", "0^t", "3*0.5^t", "0.9^x", "0.9^t..0.95", "0.9^t..-1", "0.5..0.1"] {
        assert!(bad.parse::<Schedule>().is_err(), "{bad}");
    }
}

#[test]
fn a_schedule_in_episodes_holds_still_within_one() {
    // Two episodes of two steps move V from 0 toward 1 by ½, ½, ¼ and ¼.
    let world = Simulator::new(&model(0.0, &[&[go(0, 1.0)]]), 2).unwrap();
    let mut batch = runs("td0:alpha=0.5^e", &world, 1);
    batch.advance(4);
    assert_near(&entries(batch.estimate(0)), &[1.0 - 0.25 * 0.5625], 1e-15, "V");

    // The worse of two arms is pulled ε/2 of the time: Σ 0.999^e / 2 ≈ 500 times.
    let world = Simulator::new(&model(0.0, &[&[end(1.0), end(-1.0)]]), 2).unwrap();
    let mut batch = runs("q-learning:epsilon=0.999^e", &world, 1);
    batch.advance(20_000);
    assert_near(&[batch.visits(0).unwrap()[(0, 1)] as f64], &[500.0], 60.0, "the pulls");
}

#[test]
fn differential_q_finds_the_best_gain_and_the_relative_values() {
    // Staying pays 1 a step. The round trip pays 0 and then 6, and half the time takes a step more:
    // 6 in 3 steps. With a gain of 2, Q(0,stay) = Q(0,go) − 1 and Q(1) = Q(0,go) + 2.
    let back = vec![Outcome::to(0, 0.5, 6.0), Outcome::to(1, 0.5, 0.0)];
    let looping = model(1.0, &[&[go(0, 1.0), go(1, 0.0)], &[back]]);
    let ending = model(1.0, &[&[go(0, -1.0), go(1, 0.0)], &[end(2.0)]]);
    for (mdp, gain) in [(looping, 2.0), (ending, 0.0)] {
        let world = Simulator::new(&mdp.with_criterion(Criterion::Average).unwrap(), 50).unwrap();
        let mut batch = runs("differential-q", &world, 4);
        batch.advance(400_000);
        let q = entries(batch.estimate(0));
        assert_near(
            &[batch.gain(0).unwrap(), q[0] - q[1], q[2] - q[1]],
            &[gain, -1.0, gain],
            0.05,
            "ḡ, Q",
        );
    }
}
