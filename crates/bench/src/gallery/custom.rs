//! Models and learners that exist only for the lessons.

use learners::offline::{self, ReportOptions};
use learners::{Algorithm, Control, Estimate, Learner, OneStep, QLearning, Target, Task};
use mdp_core::envs::GridRules;
use mdp_core::formats::{LoggedEpisodes, LoggedStep, ModelSource};
use mdp_core::random::{Role, Seed, Stream};
use mdp_core::settings::{SettingError, Settings};
use mdp_core::{ActionValues, Ending, Labels, Mdp, MdpBuilder, Outcome, Policy, Transition};

use crate::Catalog;

/// In `near-and-far`, the steps from the state that pays 1 to the one that pays [`FAR_REWARD`].
pub const FAR: usize = 8;
const FAR_REWARD: f64 = 10.0;

/// The built-in models and learners, and those that exist only for lessons.
pub fn catalog() -> Catalog {
    let hairpin = "S..\n##.\nG..".parse().expect("the map is well formed");
    let hairpin = GridRules::GRIDWORLD.compile(hairpin, 0.9).expect("the map is valid");
    Catalog::default()
        .with_model("hairpin", hairpin)
        .with_model("near-and-far", near_and_far())
        .with_model("switched-corridor", switched_corridor())
        .with_policy("stick-on-20", stick_on_20())
        .with_learner("cut-as-end", |s, _| Ok(CutAsEnd(OneStep::new(QLearning, Control::read(s)?))))
        .with_learner("fit", |settings, _| Offline::read(settings))
}

/// A corridor in which pushing against the left end pays 1, and against the right end much more.
fn near_and_far() -> Mdp {
    let mut builder = MdpBuilder::new(0.9);
    for state in 0..=FAR {
        let left = Outcome::to(state.saturating_sub(1), 1.0, f64::from(state == 0));
        let right = Outcome::to(FAR.min(state + 1), 1.0, FAR_REWARD * f64::from(state == FAR));
        builder.state().action(0, [left]).action(1, [right]);
    }
    builder.start((0..=FAR).map(|state| f64::from(state == 0)).collect());
    builder.labels(Labels::default(), Labels::named(["left", "right"]));
    builder.build().expect("the corridor is valid")
}

/// Sutton and Barto's Example 13.1: three squares before a goal, in the second of which the actions swap.
fn switched_corridor() -> Mdp {
    let mut builder = MdpBuilder::new(1.0);
    for [left, right] in [[0, 1], [2, 0], [1, 3]] {
        builder
            .state()
            .action(0, [Outcome::to(left, 1.0, -1.0)])
            .action(1, [Outcome::to(right, 1.0, -1.0)]);
    }
    builder.state().start(vec![1.0, 0.0, 0.0, 0.0]);
    builder.labels(Labels::default(), Labels::named(["left", "right"]));
    builder.build().expect("the corridor is valid")
}

/// The policy for `blackjack` that sticks on a sum of 20 or 21, and otherwise hits.
fn stick_on_20() -> Policy {
    let mdp = ModelSource::new("blackjack").load().expect("it is built in");
    Policy::of_actions(mdp.shape().clone(), |state| {
        let sticks = matches!(mdp.state_label(state).split('-').nth(1), Some("20" | "21"));
        mdp.find_action(state, if sticks { "stick" } else { "hit" }).expect("both are legal")
    })
}

/// The fault of taking a time limit for the end of the task.
struct CutAsEnd<T>(T);

impl<A: Algorithm> Algorithm for CutAsEnd<A> {
    fn target(&self) -> Target {
        self.0.target()
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Box::new(CutAsEnd(self.0.learner(task, seed)))
    }
}

impl Learner for CutAsEnd<Box<dyn Learner>> {
    fn act(&mut self, state: usize) -> usize {
        self.0.act(state)
    }

    fn observe(&mut self, step: &Transition) {
        self.0.observe(&Transition { ending: Ending::new(step.is_last(), false), ..*step });
    }

    fn estimate(&self) -> Estimate {
        self.0.estimate()
    }
}

/// Logs a random policy, and fits the log whenever it is asked what it has learned.
#[derive(Clone, Copy)]
struct Offline {
    method: offline::FitMethod,
    unseen_value: f64,
    /// Whether its estimate of the start is the held-out one, and not the claim.
    held_out: bool,
}

impl Offline {
    fn read(settings: &mut Settings) -> Result<Self, SettingError> {
        use offline::FitMethod::{Empirical, Pessimistic};
        let method =
            settings.choice("method", &[("pessimistic", Pessimistic), ("empirical", Empirical)])?;
        let unseen_value = settings.number("unseen_value", 0.0, -1e9..=1e9)?;
        let held_out = settings.choice("estimate", &[("claimed", false), ("held-out", true)])?;
        Ok(Self { method, unseen_value, held_out })
    }
}

impl Algorithm for Offline {
    fn target(&self) -> Target {
        Target::Optimal
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        let stream = seed.stream(Role::Agent);
        Box::new(OfflineRun { settings: *self, task: task.clone(), stream, steps: Vec::new() })
    }
}

struct OfflineRun {
    settings: Offline,
    task: Task,
    stream: Stream,
    steps: Vec<LoggedStep>,
}

impl Learner for OfflineRun {
    fn act(&mut self, state: usize) -> usize {
        self.stream.word().second().below(self.task.shape.actions(state))
    }

    fn observe(&mut self, step: &Transition) {
        let Transition { state, action, reward, next, ending } = *step;
        let [state, action, next] = [state, action, next].map(|number| number as u32);
        self.steps.push(LoggedStep { state, action, next, ending, reward });
    }

    /// A fit that fails counts as a failed run.
    fn estimate(&self) -> Estimate {
        let failed = |_| ActionValues::filled(&self.task.shape, f64::NAN);
        Estimate::Actions(self.fit().unwrap_or_else(failed))
    }
}

impl OfflineRun {
    /// Q in the empirical model, with every action kept below the one that the fit chose.
    fn fit(&self) -> Result<ActionValues, offline::FitError> {
        let (Offline { method, unseen_value, held_out }, task) = (self.settings, &self.task);
        let steps = self.steps.clone();
        let is_end =
            |&end: &usize| end == steps.len() || steps[end - 1].ending != Ending::Continuing;
        let log = LoggedEpisodes {
            states: task.shape.states(),
            actions: task.shape.max_actions(),
            names_episodes: true,
            marks_termination: true,
            episode_ends: (1..=steps.len()).filter(is_end).map(|end| end as u32).collect(),
            steps,
            ..LoggedEpisodes::default()
        };
        let (gamma, given) = (Some(task.gamma), Some(unseen_value));
        let options = ReportOptions { gamma, method, unseen_value: given, ..Default::default() };
        let fit = offline::report(log, &options)?;

        let mut q = ActionValues::filled(&task.shape, unseen_value);
        for (state, &value) in fit.values.iter().enumerate() {
            let Some(chosen) = fit.action_id(state) else { continue };
            let row = q.row_mut(state);
            fit.logged_actions(state).for_each(|(action, _, fitted)| row[action] = fitted);
            // The gap must outlast the rounding of the shift below.
            let below = value - 1e-12 * (1.0 + value.abs());
            row.iter_mut().for_each(|value| *value = value.min(below));
            row[chosen] = value;
        }
        if held_out {
            let shift = fit.held_out.value - fit.start_value;
            q.entries_mut().iter_mut().for_each(|value| *value += shift);
        }
        Ok(q)
    }
}
