//! The built-in learners, by name, with their settings and defaults.

use std::num::NonZeroU32;
use std::sync::Arc;

use mdp_core::counts::Counts;
use mdp_core::random::{Role, Seed};
use mdp_core::settings::{SettingError, Settings, Spec};
use mdp_core::{Criterion, PairTable, Policy, Shape, Simulator};

use crate::engine::{Algorithm, OneStep, Tabular, algorithm_from_fn};
use crate::learner::{
    ActorSettings, Agent, AgentSettings, Aim, Clock, Control, Criteria, PolicyGradient, Rate,
    Replay, ReplayBuffer, Rule, Schedule, StepSize, SumTree, SweepQueue, Target, Traces,
    UniformMemory,
};
use crate::methods::actor_critic::ActorCritic;
use crate::methods::certainty_equivalence::certainty_equivalence;
use crate::methods::differential_q::DifferentialQ;
use crate::methods::double_q::DoubleQ;
use crate::methods::dyna::DynaQ;
use crate::methods::importance_sampling::ImportanceSampling;
use crate::methods::lambda::WithTraces;
use crate::methods::model_based::replanning;
use crate::methods::monte_carlo::MonteCarlo;
use crate::methods::n_step::NStep;
use crate::methods::off_policy_mc::OffPolicyMonteCarlo;
use crate::methods::off_policy_td::OffPolicyTd;
use crate::methods::psrl::Psrl;
use crate::methods::q_learning::QLearning;
use crate::methods::r_max::RMax;
use crate::methods::reinforce::Reinforce;
use crate::methods::replay::{FrozenReplay, PrioritizedReplay, UniformReplay};
use crate::methods::sarsa::{ExpectedSarsa, Sarsa};
use crate::methods::soft_q::SoftQ;
use crate::methods::sweeping::PrioritizedSweeping;
use crate::methods::td::Td0;
use crate::methods::ucbvi::{Bonus, Ucbvi};
use crate::methods::ucrl2::Ucrl2;

/// A whole return carries little of the table's own error, so its step size ignores the discount.
/// In control, it must still forget the returns of earlier policies, which 1/n never does.
const FOR_RETURNS: StepSize = StepSize::Given(Schedule::harmonic(10.0, Clock::Visits));

type Built = Result<Box<dyn Algorithm>, SettingError>;

/// A learner, and its spec with every default filled in.
pub type Resolved = Result<(Box<dyn Algorithm>, Spec), SettingError>;

/// One built-in learner.
#[derive(Debug, Clone, Copy)]
pub struct BuiltinLearner {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it does, in one line.
    pub description: &'static str,
    build: fn(&mut Settings, &Arc<Policy>) -> Built,
}

impl BuiltinLearner {
    /// Its name with the default of every setting.
    pub fn defaults(&self) -> Spec {
        let name = Spec { name: self.name.to_owned(), ..Spec::default() };
        resolve(&name).expect("the defaults are valid")
    }
}

/// Every built-in learner.
pub const ENTRIES: &[BuiltinLearner] = &[
    BuiltinLearner {
        name: "q-learning",
        description: "Off-policy one-step control with a terminal-masked target",
        build: |s, _| one_step(s, QLearning),
    },
    BuiltinLearner {
        name: "q-replay",
        description: "Q-learning with a replay buffer, and optionally a frozen target table",
        build: |s, _| q_replay(s),
    },
    BuiltinLearner {
        name: "prioritized-replay",
        description: "Q-learning that replays surprising steps more often",
        build: |s, _| prioritized_replay(s),
    },
    BuiltinLearner {
        name: "double-q",
        description: "Q-learning with two tables, which avoids maximisation bias",
        build: |s, _| {
            let control = Control::read_with(s, StepSize::Gentle)?;
            Ok(Box::new(Tabular::new(control, Aim::OffPolicy, DoubleQ::new).keeping(bytes(32, 0))))
        },
    },
    BuiltinLearner {
        name: "q-lambda",
        description: "Watkins's Q-learning with eligibility traces",
        build: |s, _| with_traces(traced_control(s)?, s, QLearning),
    },
    BuiltinLearner {
        name: "sarsa",
        description: "On-policy one-step control",
        build: |s, _| one_step(s, Sarsa),
    },
    BuiltinLearner {
        name: "expected-sarsa",
        description: "SARSA that averages over the next action",
        build: |s, _| one_step(s, ExpectedSarsa),
    },
    BuiltinLearner {
        name: "n-step-sarsa",
        description: "SARSA that looks n rewards ahead",
        build: |s, _| n_step(Control::read(s)?, s),
    },
    BuiltinLearner {
        name: "sarsa-lambda",
        description: "SARSA with eligibility traces",
        build: |s, _| with_traces(traced_control(s)?, s, Sarsa),
    },
    BuiltinLearner {
        name: "mc",
        description: "On-policy Monte Carlo control",
        build: |s, _| monte_carlo(Control::read_with(s, FOR_RETURNS)?, s),
    },
    BuiltinLearner {
        name: "off-policy-mc",
        description: "Monte Carlo control with weighted importance sampling",
        build: |s, _| {
            let control = Control::read_with(s, FOR_RETURNS)?;
            let algorithm =
                Tabular::new(control, Aim::OffPolicy, |q, _| OffPolicyMonteCarlo::new(q));
            Ok(Box::new(algorithm.keeping(bytes(8, 24))))
        },
    },
    BuiltinLearner {
        name: "soft-q",
        description: "Q-learning that also values the entropy of its softmax policy",
        build: |s, _| {
            // These are read first, so that by default it acts by its own policy, as in its paper.
            s.get("explore", "softmax".to_owned())?;
            let temperature = s.number("temperature", 0.1, 1e-100..=1e100)?;
            let algorithm =
                Tabular::new(Control::read(s)?, Aim::Unknown, move |_, _| SoftQ { temperature });
            Ok(Box::new(algorithm.converging_to(Target::Soft(temperature))))
        },
    },
    BuiltinLearner {
        name: "reinforce",
        description: "Follows the policy gradient, from whole returns",
        build: |s, _| {
            let settings = ActorSettings::read(s, FOR_RETURNS)?;
            let has_baseline = s.choice("baseline", &[("value", true), ("none", false)])?;
            policy_gradient(settings, Reinforce { has_baseline, episode: Vec::new() })
        },
    },
    BuiltinLearner {
        name: "actor-critic",
        description: "Follows the policy gradient, from one-step TD errors",
        build: |s, _| {
            policy_gradient(ActorSettings::read(s, StepSize::Auto)?, ActorCritic { discount: 1.0 })
        },
    },
    BuiltinLearner {
        name: "dyna-q",
        description: "Q-learning that also plans with a learned model",
        build: |s, _| {
            let (control, planning) = (Control::read(s)?, planning(s)?);
            let algorithm =
                Tabular::new(control, Aim::OffPolicy, move |q, seed| DynaQ::new(q, planning, seed));
            Ok(Box::new(algorithm.alone()))
        },
    },
    BuiltinLearner {
        name: "prioritized-sweeping",
        description: "Plans backward from the states whose values changed most",
        build: |s, _| {
            let control = Control::read_without_alpha(s, Schedule::fixed(1.0).into())?;
            let (planning, threshold) = (planning(s)?, s.number("threshold", 1e-6, 0.0..=1e100)?);
            let make = move |agent: &Agent, _| {
                let (model, queue) =
                    (Counts::new(agent.values.len()), SweepQueue::new(agent, threshold));
                PrioritizedSweeping { model, queue, planning, updates: 0 }
            };
            Ok(Box::new(Tabular::new(control, Aim::OffPolicy, make).alone()))
        },
    },
    BuiltinLearner {
        name: "certainty-equivalence",
        description: "Estimates a model from the steps that Q-learning takes, and solves it",
        build: |s, _| Control::read(s).map(certainty_equivalence),
    },
    BuiltinLearner {
        name: "r-max",
        description: "Explores by assuming the best of each action until it has been tried enough",
        build: |s, _| {
            let model = RMax { tries: s.number("tries", 30, 1..=u32::MAX)?.into() };
            replanning(s, move |_, _| model)
        },
    },
    BuiltinLearner {
        name: "psrl",
        description: "Explores by acting optimally in a model drawn from the posterior",
        build: |s, _| {
            let prior = s.number("prior", 1.0, 1e-6..=1e3)?;
            replanning(s, move |task, seed| Psrl::new(prior, task, seed))
        },
    },
    BuiltinLearner {
        name: "ucbvi",
        description: "Explores by planning with a bonus on every reward",
        build: |s, _| {
            let bonuses = [("bernstein", Bonus::Bernstein), ("hoeffding", Bonus::Hoeffding)];
            let (bonus, (scale, delta)) = (s.choice("bound", &bonuses)?, confidence(s, 0.01)?);
            replanning(s, move |_, _| Ucbvi::new(bonus, scale, delta))
        },
    },
    BuiltinLearner {
        name: "ucrl2",
        description: "Explores by planning in the best model that the counts leave plausible",
        build: |s, _| {
            let (scale, delta) = confidence(s, 0.02)?;
            replanning(s, move |_, _| Ucrl2::new(scale, delta))
        },
    },
    BuiltinLearner {
        name: "differential-q",
        description: "Q-learning for the average reward, which also estimates the gain",
        build: |s, _| {
            let eta = s.number("eta", DifferentialQ::default().eta, 1e-9..=1e9)?;
            one_step(s, DifferentialQ { eta, gain: 0.0 })
        },
    },
    BuiltinLearner {
        name: "td0",
        description: "One-step prediction of a policy's values",
        build: |s, policy| {
            Ok(Box::new(Tabular::new(prediction(s, policy)?, Aim::OnPolicy, |_, _| Td0)))
        },
    },
    BuiltinLearner {
        name: "n-step-td",
        description: "Prediction that looks n rewards ahead",
        build: |s, policy| n_step(prediction(s, policy)?, s),
    },
    BuiltinLearner {
        name: "td-lambda",
        description: "Prediction with eligibility traces",
        build: |s, policy| with_traces(prediction(s, policy)?, s, Td0),
    },
    BuiltinLearner {
        name: "mc-prediction",
        description: "Monte Carlo prediction of a policy's values",
        build: |s, policy| {
            // With no behaviour of its own, every ratio is 1, and both kinds are the same.
            is_weighted(s)?;
            monte_carlo(looking_ahead(prediction(s, policy)?, f64::INFINITY, false), s)
        },
    },
];

/// The learners that are compared under `criterion` when none is named.
pub fn default_names(criterion: Criterion) -> &'static [&'static str] {
    match criterion.has_gain() {
        true => &["differential-q"],
        false => &["q-learning", "q-replay", "sarsa", "mc", "td0", "mc-prediction"],
    }
}

/// The learner that `spec` names, and `spec` with every default filled in.
///
/// A prediction learner follows and evaluates `policy`. The others ignore it.
pub fn build(spec: &Spec, policy: &Arc<Policy>) -> Resolved {
    let unknown = || SettingError::unknown("learner", &spec.name, ENTRIES.iter().map(|e| e.name));
    let entry = ENTRIES.iter().find(|entry| entry.name == spec.name).ok_or_else(unknown)?;
    spec.resolve(|settings| (entry.build)(settings, policy))
}

/// The same for a learner that evaluates `policy` from the steps of `behavior`, if `spec` names one
/// that can. `behavior` must give a chance to every action that `policy` does.
pub fn build_off_policy(
    spec: &Spec,
    policy: &Arc<Policy>,
    behavior: &Arc<Policy>,
) -> Option<Resolved> {
    type Build = fn(&mut Settings, AgentSettings, Arc<PairTable<f64>>, Target) -> Built;
    let build: Build = match spec.name.as_str() {
        "td0" => |_, agent, ratios, target| off_policy_td(1, agent, ratios, target),
        "n-step-td" => {
            |s, agent, ratios, target| off_policy_td(steps_ahead(s)?, agent, ratios, target)
        }
        "mc-prediction" => importance_sampling,
        _ => return None,
    };
    let ratio = |s, a| policy.probability(s, a) / behavior.probability(s, a);
    let ratios = Arc::new(PairTable::from_fn(policy.shape(), ratio));
    let target = Target::PolicyValues(policy.clone());
    Some(spec.resolve(|s| {
        let agent = prediction(s, behavior)?;
        build(s, agent, ratios, target)
    }))
}

/// The settings whose defaults depart from the paper of the learner `name`, and so belong in its label.
pub fn departures(name: &str) -> &'static [&'static str] {
    if matches!(name, "ucbvi" | "ucrl2") { &["scale"] } else { &[] }
}

/// Checks `spec` before any model is at hand, and fills in its defaults.
pub fn resolve(spec: &Spec) -> Result<Spec, SettingError> {
    build(spec, &Arc::new(Policy::uniform(&Shape::new([])))).map(|(_, resolved)| resolved)
}

fn prediction(s: &mut Settings, policy: &Arc<Policy>) -> Result<AgentSettings, SettingError> {
    AgentSettings::read_prediction(s, policy, StepSize::SCALED)
}

/// `agent`, whose step size is scaled, if at all, for a target of `lookahead` rewards.
fn looking_ahead(
    agent: impl Into<AgentSettings>,
    lookahead: f64,
    accumulates: bool,
) -> AgentSettings {
    let mut agent = agent.into();
    if matches!(agent.alpha, StepSize::Scaled { .. }) {
        agent.alpha = StepSize::Scaled { lookahead, accumulates };
    }
    agent
}

/// The memory of a method that keeps so many bytes for each pair, and for each step of an episode.
fn bytes(per_pair: usize, per_step: usize) -> impl Fn(&Simulator) -> usize + Send + Sync {
    move |world| per_pair * world.shape().pairs() + per_step * world.time_limit() as usize
}

fn one_step(s: &mut Settings, rule: impl Rule) -> Built {
    Ok(Box::new(OneStep::new(rule, Control::read(s)?)))
}

/// The critic of such a method tends to V\* as its policy tends to the best.
fn policy_gradient(settings: ActorSettings, method: impl PolicyGradient) -> Built {
    let make = move |task: &_, seed| settings.learner(method.clone(), task, seed);
    Ok(algorithm_from_fn(Target::OptimalValues, Criteria::DISCOUNTED, make))
}

fn is_first_visit(s: &mut Settings) -> Result<bool, SettingError> {
    s.choice("visits", &[("first", true), ("every", false)])
}

fn is_weighted(s: &mut Settings) -> Result<bool, SettingError> {
    s.choice("sampling", &[("weighted", true), ("ordinary", false)])
}

fn importance_sampling(
    s: &mut Settings,
    agent: AgentSettings,
    ratios: Arc<PairTable<f64>>,
    target: Target,
) -> Built {
    let (is_weighted, first_visit, states) =
        (is_weighted(s)?, is_first_visit(s)?, ratios.shape().states());
    let make = move |_: &Agent, _| ImportanceSampling {
        is_weighted,
        first_visit,
        ratios: ratios.clone(),
        mean_ratio: vec![0.0; states],
        episode: Vec::new(),
        visits: vec![0; states],
    };
    let algorithm = Tabular::new(looking_ahead(agent, f64::INFINITY, false), Aim::OffPolicy, make);
    Ok(Box::new(algorithm.converging_to(target).keeping(bytes(12, 24))))
}

fn off_policy_td(
    n: usize,
    agent: AgentSettings,
    ratios: Arc<PairTable<f64>>,
    target: Target,
) -> Built {
    let make =
        move |_: &Agent, _| OffPolicyTd { n, ratios: ratios.clone(), window: Default::default() };
    let algorithm = Tabular::new(looking_ahead(agent, n as f64, false), Aim::OffPolicy, make);
    Ok(Box::new(algorithm.converging_to(target)))
}

fn steps_ahead(s: &mut Settings) -> Result<usize, SettingError> {
    s.number("n", 4, 1..=100_000)
}

fn monte_carlo(agent: impl Into<AgentSettings>, s: &mut Settings) -> Built {
    let first_visit = is_first_visit(s)?;
    let algorithm = Tabular::new(agent, Aim::OnPolicy, move |_, _| MonteCarlo {
        first_visit,
        episode: Vec::new(),
    });
    Ok(Box::new(algorithm.keeping(bytes(0, 32))))
}

fn n_step(agent: impl Into<AgentSettings>, s: &mut Settings) -> Built {
    let n = steps_ahead(s)?;
    let agent = looking_ahead(agent, n as f64, false);
    let algorithm = Tabular::new(agent, Aim::OnPolicy, move |_, _| NStep { n, steps: Vec::new() });
    Ok(Box::new(algorithm))
}

fn accumulates(s: &mut Settings) -> Result<bool, SettingError> {
    s.choice("traces", &[("replacing", false), ("accumulating", true)])
}

/// Traces that add up multiply the step size, so one that begins at 1 overshoots.
fn traced_control(s: &mut Settings) -> Result<Control, SettingError> {
    let alpha = if accumulates(s)? { StepSize::Gentle } else { StepSize::Auto };
    Control::read_with(s, alpha)
}

fn with_traces<R: Rule + Copy>(
    agent: impl Into<AgentSettings>,
    s: &mut Settings,
    rule: R,
) -> Built {
    let (lambda, accumulates) = (s.number("lambda", 0.8, 0.0..=1.0)?, accumulates(s)?);
    let agent = looking_ahead(agent, 1.0 / (1.0 - lambda), accumulates);
    let make = move |q: &Agent, _| WithTraces { rule, traces: Traces::new(q, lambda), accumulates };
    Ok(Box::new(Tabular::new(agent, R::AIM, make).keeping(bytes(16, 0))))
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
    let memory = move |_: &Simulator| 16 * replay.capacity.get() as usize;
    if freeze == 0 {
        let make = move |_: &Agent, seed| UniformReplay(UniformMemory::new(replay, seed));
        let algorithm = Tabular::new(control, Aim::OffPolicy, make);
        return Ok(Box::new(algorithm.keeping(memory).alone_if_large()));
    }
    let make = move |agent: &Agent, seed| FrozenReplay {
        memory: UniformMemory::new(replay, seed),
        frozen: agent.values.to_vec(),
        period: freeze.into(),
        steps: 0,
        stale: Vec::new(),
        is_stale: vec![false; agent.values.len()],
    };
    Ok(Box::new(Tabular::new(control, Aim::OffPolicy, make).keeping(memory).alone_if_large()))
}

fn prioritized_replay(s: &mut Settings) -> Built {
    let (control, Replay { capacity, replays }) = (Control::read(s)?, replay(s)?);
    let exponent = s.number("priority", 0.5, 0.0..=1.0)?;
    let bias = s.get("bias", Schedule::harmonic(1000.0, Clock::Steps))?;
    if bias.clock() == Some(Clock::Visits) {
        return Err(s.refuse("bias", "give a constant, or a decay in t or e"));
    }
    let aim = if bias.limit() == 0.0 { Aim::OffPolicy } else { Aim::Unknown };
    let make = move |_: &Agent, seed: Seed| PrioritizedReplay {
        buffer: ReplayBuffer::new(capacity),
        priorities: SumTree::new(),
        random: seed.stream(Role::Planning),
        replays,
        exponent,
        bias: Rate::new(bias),
        updates: 0,
    };
    Ok(Box::new(Tabular::new(control, aim, make).alone()))
}

fn planning(s: &mut Settings) -> Result<usize, SettingError> {
    s.number("planning", 5, 0..=100_000)
}

/// The scale of a confidence bound, which is 1 in its paper, and the chance δ that it then fails.
fn confidence(s: &mut Settings, scale: f64) -> Result<(f64, f64), SettingError> {
    Ok((s.number("scale", scale, 0.0..=1e6)?, s.number("delta", 0.05, 1e-100..=1.0)?))
}
