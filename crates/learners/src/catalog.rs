//! The built-in learners, by name, with their settings and defaults.

use std::num::NonZeroU32;
use std::sync::Arc;

use mdp_core::random::Seed;
use mdp_core::settings::{SettingError, Settings, Spec};
use mdp_core::{Policy, Shape};

use crate::agent::{AgentSettings, BRISK, Prediction, StepSize, TableSettings};
use crate::algorithm::Recipe;
use crate::monte_carlo::{MonteCarlo, OffPolicyMonteCarlo, Visits};
use crate::n_step::NStep;
use crate::one_step::{OneStepDouble, OneStepPrediction};
use crate::planning::{DynaQ, PrioritizedSweeping};
use crate::replay::{Priorities, PrioritizedReplay, Replay, UniformReplay};
use crate::schedule::Clock;
use crate::traces::{OnPolicyLambda, Revisit, Traces, WatkinsLambda};
use crate::{
    Algorithm, Control, ExpectedSarsa, Learner, OneStep, QLearning, Rule, Sarsa, Schedule, Target,
    Task,
};

/// The learners that are compared when none is named.
pub const DEFAULT: [&str; 6] = ["q-learning", "q-replay", "sarsa", "mc", "td0", "mc-prediction"];

/// A whole return carries little of the table's own error, so its step size ignores the discount.
const FOR_RETURNS: StepSize = StepSize::Given(BRISK);

type Built = Result<Box<dyn Algorithm>, SettingError>;

/// One built-in learner.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it does, in one line.
    pub description: &'static str,
    build: fn(&mut Settings, &Arc<Policy>) -> Built,
}

impl Entry {
    /// Its name with the default of every setting.
    pub fn defaults(&self) -> Spec {
        let name = Spec { name: self.name.to_owned(), ..Spec::default() };
        resolve(&name).expect("the defaults are valid")
    }
}

const ENTRIES: &[Entry] = &[
    Entry {
        name: "q-learning",
        description: "Off-policy one-step control with a terminal-masked target",
        build: |s, _| one_step(s, QLearning),
    },
    Entry {
        name: "q-replay",
        description: "Q-learning with a replay buffer, and optionally a frozen target table",
        build: |s, _| q_replay(s),
    },
    Entry {
        name: "prioritized-replay",
        description: "Q-learning that replays surprising steps more often",
        build: |s, _| prioritized_replay(s),
    },
    Entry {
        name: "double-q",
        description: "Q-learning with two tables, against maximisation bias",
        build: |s, _| Ok(Box::new(OneStepDouble(Control::read(s)?))),
    },
    Entry {
        name: "q-lambda",
        description: "Watkins's Q-learning with eligibility traces",
        build: |s, _| q_lambda(s),
    },
    Entry {
        name: "sarsa",
        description: "On-policy one-step control",
        build: |s, _| one_step(s, Sarsa),
    },
    Entry {
        name: "expected-sarsa",
        description: "SARSA that averages over the next action",
        build: |s, _| one_step(s, ExpectedSarsa),
    },
    Entry {
        name: "n-step-sarsa",
        description: "SARSA that looks n rewards ahead",
        build: |s, _| n_step(Control::read(s)?, s),
    },
    Entry {
        name: "sarsa-lambda",
        description: "SARSA with eligibility traces",
        build: |s, _| on_policy_lambda(Control::read(s)?, s),
    },
    Entry {
        name: "mc",
        description: "On-policy Monte Carlo control",
        build: |s, _| monte_carlo(Control::read_with(s, FOR_RETURNS)?, s),
    },
    Entry {
        name: "off-policy-mc",
        description: "Monte Carlo control with weighted importance sampling",
        build: |s, _| off_policy_monte_carlo(s),
    },
    Entry {
        name: "dyna-q",
        description: "Q-learning that also plans with a learned model",
        build: |s, _| dyna_q(s),
    },
    Entry {
        name: "prioritized-sweeping",
        description: "Plans backward from the states whose values changed most",
        build: |s, _| prioritized_sweeping(s),
    },
    Entry {
        name: "td0",
        description: "One-step prediction of a policy's values",
        build: |s, policy| Ok(Box::new(OneStepPrediction(prediction(s, policy, StepSize::Auto)?))),
    },
    Entry {
        name: "n-step-td",
        description: "Prediction that looks n rewards ahead",
        build: |s, policy| n_step(prediction(s, policy, StepSize::Auto)?, s),
    },
    Entry {
        name: "td-lambda",
        description: "Prediction with eligibility traces",
        build: |s, policy| on_policy_lambda(prediction(s, policy, StepSize::Auto)?, s),
    },
    Entry {
        name: "mc-prediction",
        description: "Monte Carlo prediction of a policy's values",
        build: |s, policy| monte_carlo(prediction(s, policy, FOR_RETURNS)?, s),
    },
];

/// Every built-in learner.
pub fn list() -> &'static [Entry] {
    ENTRIES
}

/// The learner that `spec` names, and `spec` with every default filled in.
///
/// A prediction learner follows and evaluates `policy`. The others ignore it.
pub fn build(
    spec: &Spec,
    policy: &Arc<Policy>,
) -> Result<(Box<dyn Algorithm>, Spec), SettingError> {
    let unknown = || SettingError::unknown("learner", &spec.name, ENTRIES.iter().map(|e| e.name));
    let entry = ENTRIES.iter().find(|entry| entry.name == spec.name).ok_or_else(unknown)?;
    spec.resolve(|settings| (entry.build)(settings, policy))
}

/// Checks `spec` before any model is at hand, and fills in its defaults.
pub fn resolve(spec: &Spec) -> Result<Spec, SettingError> {
    build(spec, &Arc::new(Policy::uniform(&Shape::new([])))).map(|(_, resolved)| resolved)
}

/// Whether the learner of `spec` has the setting `key`. With `explore=softmax`, none has `epsilon`.
pub fn accepts(spec: &Spec, key: &str) -> bool {
    resolve(spec).is_ok_and(|resolved| resolved.settings.contains_key(key))
}

fn recipe<L: Learner + 'static>(
    target: Target,
    make: impl Fn(&Task, Seed) -> L + Send + Sync + 'static,
) -> Built {
    Ok(Box::new(Recipe { target, make }))
}

fn prediction(
    s: &mut Settings,
    policy: &Arc<Policy>,
    alpha: StepSize,
) -> Result<Prediction, SettingError> {
    let table = TableSettings::read(s, alpha)?;
    Ok(Prediction { table, policy: policy.clone() })
}

fn one_step(s: &mut Settings, rule: impl Rule) -> Built {
    Ok(Box::new(OneStep::new(rule, Control::read(s)?)))
}

fn monte_carlo(agent: impl AgentSettings, s: &mut Settings) -> Built {
    let visits = s.choice("visits", &[("first", Visits::First), ("every", Visits::Every)])?;
    recipe(agent.on_policy_target(), move |task, seed| {
        MonteCarlo::new(agent.agent(task, seed), visits)
    })
}

fn off_policy_monte_carlo(s: &mut Settings) -> Built {
    let control = Control::read_with(s, FOR_RETURNS)?;
    recipe(Target::Optimal, move |task, seed| OffPolicyMonteCarlo::new(control.agent(task, seed)))
}

fn n_step(agent: impl AgentSettings, s: &mut Settings) -> Built {
    let n = s.number("n", 4, 1..=100_000)?;
    recipe(agent.on_policy_target(), move |task, seed| NStep::new(agent.agent(task, seed), n))
}

fn traces(s: &mut Settings) -> Result<Traces, SettingError> {
    let kinds = [("replacing", Revisit::Replace), ("accumulating", Revisit::Accumulate)];
    Ok(Traces::new(s.number("lambda", 0.8, 0.0..=1.0)?, s.choice("traces", &kinds)?))
}

fn on_policy_lambda(agent: impl AgentSettings, s: &mut Settings) -> Built {
    let traces = traces(s)?;
    recipe(agent.on_policy_target(), move |task, seed| OnPolicyLambda {
        agent: agent.agent(task, seed),
        traces: traces.clone(),
    })
}

fn q_lambda(s: &mut Settings) -> Built {
    let (control, traces) = (Control::read(s)?, traces(s)?);
    recipe(Target::Optimal, move |task, seed| WatkinsLambda {
        agent: control.agent(task, seed),
        traces: traces.clone(),
    })
}

fn replay(s: &mut Settings) -> Result<Replay, SettingError> {
    let count = |number| NonZeroU32::new(number).expect("the number is not 0");
    Ok(Replay {
        capacity: s.number("capacity", count(10_000), count(1)..=count(100_000_000))?,
        replays: s.number("replays", 4, 0..=100_000)?,
    })
}

fn q_replay(s: &mut Settings) -> Built {
    let (control, replay) = (Control::read(s)?, replay(s)?);
    let freeze = s.number("freeze", 0, 0..=u32::MAX)?;
    recipe(Target::Optimal, move |task, seed| {
        UniformReplay::new(control.agent(task, seed), replay, freeze, seed)
    })
}

fn prioritized_replay(s: &mut Settings) -> Built {
    let (control, replay) = (Control::read(s)?, replay(s)?);
    let priorities = Priorities {
        exponent: s.number("priority", 0.5, 0.0..=1.0)?,
        bias: s.get("bias", Schedule::harmonic(1000.0, Clock::Steps))?,
    };
    if priorities.bias.counts_visits() {
        return Err(s.refuse("bias", "give a constant, or a decay in t"));
    }
    let target = if priorities.bias.limit() == 0.0 { Target::Optimal } else { Target::Unknown };
    recipe(target, move |task, seed| {
        PrioritizedReplay::new(control.agent(task, seed), replay, priorities, seed)
    })
}

fn planning(s: &mut Settings) -> Result<u32, SettingError> {
    s.number("planning", 5, 0..=100_000)
}

fn dyna_q(s: &mut Settings) -> Built {
    let (control, planning) = (Control::read(s)?, planning(s)?);
    recipe(Target::Optimal, move |task, seed| DynaQ::new(control.agent(task, seed), planning, seed))
}

fn prioritized_sweeping(s: &mut Settings) -> Built {
    let (control, planning) = (Control::read_without_alpha(s)?, planning(s)?);
    let threshold = s.number("threshold", 1e-6, 0.0..=1e100)?;
    recipe(Target::Optimal, move |task, seed| {
        PrioritizedSweeping::new(control.agent(task, seed), planning, threshold)
    })
}
