//! Models and learners that exist only for the lessons.

use learners::offline::{self, FitOptions, Keep, Recorder};
use learners::{Algorithm, Control, Estimate, Learner, OneStep, QLearning, Target, Task};
use mdp_core::envs::GridRules;
use mdp_core::formats::LogRow;
use mdp_core::random::{Role, Seed, Stream};
use mdp_core::settings::{SettingError, Settings};
use mdp_core::{ActionValues, Ending, Labels, Mdp, MdpBuilder, Outcome, Transition, bellman};

use crate::Catalog;

/// In `near-and-far`, the steps from the state that pays 1 to the one that pays [`FAR_REWARD`].
pub const FAR: usize = 8;
const FAR_REWARD: f64 = 10.0;

pub fn catalog() -> Catalog {
    let hairpin = "S..\n##.\nG..".parse().expect("the map is well formed");
    let hairpin = GridRules::GRIDWORLD.compile(hairpin, 0.9).expect("the map is valid");
    Catalog::default()
        .with_model("hairpin", hairpin)
        .with_model("near-and-far", near_and_far())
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
    method: offline::Method,
    unseen_value: f64,
}

impl Offline {
    fn read(settings: &mut Settings) -> Result<Self, SettingError> {
        use offline::Method::{Empirical, Pessimistic};
        let method = settings.choice("method", &[Pessimistic, Empirical].map(|m| (m.name(), m)))?;
        Ok(Self { method, unseen_value: settings.number("unseen_value", 0.0, -1e9..=1e9)? })
    }
}

impl Algorithm for Offline {
    fn target(&self) -> Target {
        Target::Optimal
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        let stream = seed.stream(Role::Agent);
        Box::new(Logger { settings: *self, task: task.clone(), stream, steps: Vec::new() })
    }
}

struct Logger {
    settings: Offline,
    task: Task,
    stream: Stream,
    steps: Vec<Transition>,
}

impl Learner for Logger {
    fn act(&mut self, state: usize) -> usize {
        self.stream.word().second().below(self.task.shape.actions(state))
    }

    fn observe(&mut self, step: &Transition) {
        self.steps.push(*step);
    }

    /// A fit that fails counts as a failed run.
    fn estimate(&self) -> Estimate {
        Estimate::Actions(
            self.fit().unwrap_or_else(|_| ActionValues::filled(&self.task.shape, f64::NAN)),
        )
    }
}

impl Logger {
    /// Q in the empirical model, with every action kept below the one that the fit chose.
    fn fit(&self) -> Result<ActionValues, offline::Error> {
        let Self { settings: Offline { method, unseen_value }, task, .. } = self;
        let numbers = 0..task.shape.states().max(task.shape.most_actions());
        let labels: Vec<String> = numbers.map(|number| number.to_string()).collect();
        let mut recorder = Recorder::new(Keep::Counts);
        for &Transition { state, action, reward, next, ending } in &self.steps {
            let [state, action, next] = [state, action, next].map(|number| labels[number].as_str());
            let (episode, behavior_probability) = (None, None);
            recorder.record(&LogRow {
                episode,
                state,
                action,
                reward,
                next,
                ending,
                behavior_probability,
            })?;
        }
        let log = recorder.finish()?;
        let options = FitOptions {
            method: *method,
            unseen_value: Some(*unseen_value),
            ..FitOptions::new(task.gamma)
        };
        let fit = offline::fit(&log, &options)?;

        let number = |label: &str| label.parse::<usize>().expect("the labels are numbers");
        let fitted = bellman::action_values(&fit.model, &fit.values);
        let mut q = ActionValues::filled(&task.shape, *unseen_value);
        for (logged, chosen) in fit.actions.iter().enumerate() {
            let Some(chosen) = *chosen else { continue };
            let row = q.row_mut(number(&log.state_label(logged)));
            let place = |action| number(&log.action_label(logged, action));
            fitted
                .row(logged)
                .iter()
                .enumerate()
                .for_each(|(action, &value)| row[place(action)] = value);
            row.iter_mut().for_each(|value| *value = value.min(fit.values[logged].next_down()));
            row[place(chosen)] = fit.values[logged];
        }
        Ok(q)
    }
}
