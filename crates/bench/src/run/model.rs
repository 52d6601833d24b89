//! One model of an experiment: loaded, solved and ready to be simulated, with the time limit and the
//! budget that suit it where the experiment gives none.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use learners::{Estimate, PolicySource, StepSize, Target, dp};
use mdp_core::formats::{Loaded, Notice};
use mdp_core::settings::Whole;
use mdp_core::{Mdp, Policy, Simulator, Starts, bellman, effective_horizon};

use super::exact::Exact;
use super::{describe, hash};
use crate::catalog::Context;
use crate::store::ModelFacts;
use crate::{Catalog, Error, Experiment, ModelEntry, Result, Unit};

pub struct SolvedModel {
    pub mdp: Mdp,
    pub world: Simulator,
    /// What prediction learners evaluate.
    pub policy: Arc<Policy>,
    /// What they follow, if not that.
    pub behavior: Option<Arc<Policy>>,
    pub optimal: Arc<Exact>,
    pub optimal_policy: Policy,
    /// The optimal gain of each state, under the average reward.
    pub gains: Option<Vec<f64>>,
    /// By state, if some states look the same.
    pub observations: Option<Vec<usize>>,
    pub facts: ModelFacts,
    /// What the readers have to say of its files.
    pub notices: Vec<Notice>,
    horizon: OnceLock<Option<f64>>,
}

impl SolvedModel {
    /// Loads `entry`, which is one of `experiment`'s, and fills in its defaults.
    pub fn load(
        entry: &mut ModelEntry,
        experiment: &Experiment,
        catalog: &Catalog,
    ) -> Result<Self> {
        let file =
            Path::new(&entry.source.name).file_name().filter(|_| catalog.is_file(&entry.source));
        let name = file.map_or(entry.source.name.clone(), |file| file.display().to_string());
        let label = entry.label.get_or_insert(name).clone();
        let Loaded { mdp, source, mut notices } = catalog.model(&entry.source)?;
        entry.source = source;
        let starts = entry.starts.unwrap_or(experiment.starts());
        let default_limit = || Whole(default_time_limit(&mdp, starts, experiment.unit()));
        let Whole(time_limit) = *entry.time_limit.get_or_insert_with(default_limit);
        let (solution, (world, hash)) = rayon::join(
            || dp::solve(&mdp, &dp::Options::default()),
            || (Simulator::with_starts(&mdp, time_limit, starts), hash::of_model(&mdp)),
        );
        let world = world.map_err(|error| Error::model(&label, error))?;
        let solution = solution.map_err(|error| Error::model(&label, error))?;
        let mut read = |name: &str| match catalog.policy(name) {
            PolicySource::Optimal => Ok(Arc::new(solution.policy().clone())),
            source => source.read(&mdp).map(|(policy, more)| {
                notices.extend(more);
                Arc::new(policy)
            }),
        };
        let policy = read(entry.policy.get_or_insert_with(|| "uniform".to_owned()))?;
        let behavior = entry.behavior.as_deref().map(read).transpose()?;
        let optimal = Exact::new(&mdp, &solution, can_act_in(&mdp, starts, time_limit, None));
        let facts = ModelFacts {
            hash,
            description: describe::model(&mdp, catalog.summary(&entry.source)),
            states: mdp.states(),
            objective: mdp.objective(),
            time_limit,
            starts,
            optimal_start: mdp.sense().report(optimal.gain.unwrap_or(mdp.start_value(&optimal.v))),
            error_bound: solution.error_bound(),
            uniform_loss: None,
            layout: mdp.layout().cloned(),
            estimated_from: mdp.estimated_from(),
            label,
        };
        let mut model = Self {
            observations: observations(entry, &mdp)
                .map_err(|error| Error::model(&facts.label, error))?,
            policy,
            behavior,
            optimal: Arc::new(optimal),
            optimal_policy: solution.policy().clone(),
            gains: solution.gains().map(<[f64]>::to_vec),
            world,
            mdp,
            facts,
            notices,
            horizon: OnceLock::new(),
        };
        model.check_coverage().map_err(|problem| Error::model(&model.facts.label, problem))?;
        let uniform = Policy::uniform(model.mdp.shape());
        let loss = model.loss(&uniform, &mut Vec::new());
        model.facts.uniform_loss = loss.ok().filter(|loss| model.has_losses() && !loss.is_nan());
        Ok(model)
    }

    /// What its learners are built for.
    pub fn context(&self) -> Context<'_> {
        let model = Some((self.facts.label.as_str(), &self.mdp));
        Context { model, policy: &self.policy, behavior: self.behavior.as_ref() }
    }

    /// The policy whose steps prediction learners take.
    pub fn followed(&self) -> &Policy {
        self.behavior.as_ref().unwrap_or(&self.policy)
    }

    /// Refuses a behaviour that never takes some action of the policy, where a learner can act.
    fn check_coverage(&self) -> Result<(), String> {
        let Self { mdp, policy, behavior: Some(behavior), .. } = self else { return Ok(()) };
        let can_act_in = self.can_act_in(Some(behavior));
        let states = (0..mdp.states()).filter(|&state| can_act_in(state));
        let mut taken = states.flat_map(|s| policy.choices(s).map(move |(action, _)| (s, action)));
        let Some((state, action)) = taken.find(|&(s, a)| behavior.probability(s, a) == 0.0) else {
            return Ok(());
        };
        let (action, state) = (mdp.action_label(state, action), mdp.state_label(state));
        Err(format!(
            "the behavior does not cover the policy: in state {state} it never takes action {action}, \
             which the policy does. Give it some chance of that, or use `behavior=\"uniform\"`"
        ))
    }

    fn can_act_in(&self, behavior: Option<&Policy>) -> impl Fn(usize) -> bool + use<> {
        can_act_in(&self.mdp, self.world.starts(), self.facts.time_limit, behavior)
    }

    /// Solves for the fixed point that `target` names.
    pub fn exact(&self, target: &Target) -> Result<Arc<Exact>> {
        let (mdp, options) = (&self.mdp, dp::Options::default());
        let (solution, behavior) = match target {
            Target::Optimal | Target::OptimalValues | Target::Unknown => {
                return Ok(self.optimal.clone());
            }
            Target::PolicyValues(policy) => (
                dp::evaluate(mdp, policy, &options),
                Some(self.behavior.as_deref().unwrap_or(policy)),
            ),
            Target::EpsilonGreedy(e) => (dp::solve_epsilon_greedy(mdp, *e, &options), None),
            Target::Soft(temperature) => (dp::solve_soft(mdp, *temperature, &options), None),
            Target::Own { table, predicts } => {
                let (v, can_act_in) =
                    (table.state_values(), self.can_act_in(predicts.then(|| self.followed())));
                let q = match &**table {
                    Estimate::Actions(q) => q.clone(),
                    Estimate::States(v) => bellman::action_values(mdp, v),
                };
                let mut exact = Exact::of_tables(mdp, v, q, can_act_in);
                exact.gain = self.optimal.gain;
                return Ok(Arc::new(exact));
            }
        };
        let solution = solution.map_err(|error| Error::model(&self.facts.label, error))?;
        Ok(Arc::new(Exact::new(mdp, &solution, self.can_act_in(behavior))))
    }

    /// The expected discounted steps of an episode under [`Self::policy`], from the state where they
    /// are most. States from which it may never end are left out.
    pub fn horizon(&self) -> Option<f64> {
        *self.horizon.get_or_init(|| {
            let mdp = Some(&self.mdp).filter(|mdp| !mdp.criterion().has_gain())?;
            let counting = mdp.clone().with_rewards(vec![1.0; mdp.shape().pairs()])?;
            let steps = dp::evaluate(&counting, &self.policy, &dp::Options::default()).ok()?;
            let steps = self.optimal.states().map(|state| steps.values()[state]);
            steps.filter(|steps| steps.is_finite()).reduce(f64::max)
        })
    }

    /// With the average reward: whether the best gain differs between states that can be reached.
    pub fn has_several_gains(&self) -> bool {
        let Some(gains) = &self.gains else { return false };
        let mut gains = self.optimal.states().map(|state| gains[state]);
        let first = gains.next().unwrap_or(0.0);
        gains.any(|gain| (gain - first).abs() > 2.0 * self.facts.error_bound)
    }

    /// Where V\*(start) is −∞, every policy is as bad as the best, and none has a loss.
    pub fn has_losses(&self) -> bool {
        self.best() > f64::NEG_INFINITY
    }

    /// V\*(start) − V^π(start), or the same in gains. `warm` is kept between calls.
    ///
    /// It fails if the policy has no defined value, or none that can be proven.
    pub fn loss(&self, policy: &Policy, warm: &mut Vec<f64>) -> Result<f64, dp::SolveError> {
        let (best, value) = (self.best(), dp::start_value(&self.mdp, policy, warm)?);
        // Neither value is known more closely than this, so a smaller loss is none.
        let noise = self.facts.error_bound + 1e-9 * best.abs();
        let is_optimal = value == best || (best.is_finite() && best - value <= noise);
        Ok(if is_optimal { 0.0 } else { best - value })
    }

    fn best(&self) -> f64 {
        self.mdp.sense().report(self.facts.optimal_start)
    }
}

/// Whether a learner can ever act in a state, if it follows `behaviour` or else tries every action.
fn can_act_in(
    mdp: &Mdp,
    starts: Starts,
    time_limit: u32,
    behaviour: Option<&Policy>,
) -> impl Fn(usize) -> bool + use<> {
    let (steps, limit) = match starts {
        Starts::Exploring => (mdp.steps_to_act(None), u32::MAX),
        Starts::Model => (mdp.steps_to_act(behaviour), time_limit),
    };
    move |state| steps[state].is_some_and(|steps| steps < limit)
}

fn observations(entry: &ModelEntry, mdp: &Mdp) -> Result<Option<Vec<usize>>, String> {
    if entry.aliased.is_empty() {
        return Ok(None);
    }
    let find = mdp.state_labels().finder(mdp.states());
    let mut observations: Vec<usize> = (0..mdp.states()).collect();
    for (group, labels) in (mdp.states()..).zip(&entry.aliased) {
        if labels.0.len() < 2 {
            return Err("aliased: each group needs two or more states, as in [[1, 3]]".to_owned());
        }
        for label in &labels.0 {
            let state =
                find(label).ok_or_else(|| format!("aliased: there is no state `{label}`"))?;
            if std::mem::replace(&mut observations[state], group) != state {
                return Err(format!("aliased: state {label} is listed twice; keep one"));
            }
        }
    }
    Ok(Some(observations))
}

const STEPS_PER_PAIR: f64 = 1e4;
const STEPS_PER_HORIZON: f64 = 2e4;
/// A small model with a long horizon gets no more steps than this.
const MAX_FOR_HORIZON: f64 = 5e6;
const MIN_STEPS: f64 = 1e5;
/// The same, where outcomes are random and must be averaged.
const MIN_IF_RANDOM: f64 = 1e6;
/// The most steps, on a model whose steps cost no more than a grid's.
const MAX_STEPS: f64 = 1e7;

pub fn default_time_limit(mdp: &Mdp, starts: Starts, unit: Unit) -> u32 {
    let is_endless = mdp.criterion().has_gain() && unit == Unit::Steps;
    mdp.time_limit().unwrap_or_else(|| match starts {
        // Only a new episode explores, so episodes are short, but long enough to cross the model
        // and to see all that the discount lets count.
        Starts::Exploring => {
            let farthest = mdp.steps_to_act(None).into_iter().flatten().max().unwrap_or(0);
            let foresight = (5.0 * effective_horizon(mdp.gamma())).round().min(100.0);
            farthest.saturating_mul(2).max(foresight as u32)
        }
        Starts::Model if is_endless => u32::MAX,
        Starts::Model => mdp.default_time_limit(),
    })
}

/// Enough steps for control to visit every pair often, and for prediction to see many whole episodes
/// of its `horizon`. It is the same for all learners, since no run may depend on its neighbours.
pub fn default_steps(mdp: &Mdp, optimal: &Exact, horizon: Option<f64>) -> u64 {
    let for_control =
        STEPS_PER_PAIR * optimal.pairs().count() as f64 * (1.0 + noise(mdp, optimal) / 20.0);
    let for_prediction = (STEPS_PER_HORIZON * horizon.unwrap_or(0.0)).min(MAX_FOR_HORIZON);
    let fewest = if mdp.outcome_count() > mdp.shape().pairs() { MIN_IF_RANDOM } else { MIN_STEPS };
    let steps = for_control.max(for_prediction).min(MAX_STEPS / step_cost(mdp)).max(fewest);
    let unit = 10u64.pow((steps as u64).ilog10());
    (steps / unit as f64).round() as u64 * unit
}

/// About how many steps on a grid take as long as one on `mdp`. A step looks at every action of a
/// state, and long rows of outcomes do not stay in the cache.
fn step_cost(mdp: &Mdp) -> f64 {
    let pairs = mdp.shape().pairs().max(1) as f64;
    (pairs / mdp.states() as f64 / 8.0).max(mdp.outcome_count() as f64 / pairs / 100.0).max(1.0)
}

/// h · Var[r + γ V\*(s′)] / Q\*², over all pairs. With α = h/(h−1+n), the relative error that
/// sampling leaves after n visits is about the root of this over 2n.
fn noise(mdp: &Mdp, optimal: &Exact) -> f64 {
    let (size, gain) = (optimal.size_of_q(), optimal.gain.unwrap_or(0.0));
    let variance = |pair: usize| {
        let squares = mdp.outcomes(pair).map(|outcome| {
            let later =
                if outcome.terminated { 0.0 } else { mdp.gamma() * optimal.v[outcome.next] };
            let surprise = (outcome.reward - gain + later - optimal.q.entries()[pair]) / size;
            outcome.probability * surprise * surprise
        });
        squares.sum::<f64>()
    };
    let mean = optimal.pairs().map(variance).sum::<f64>() / optimal.pairs().count() as f64;
    if mean.is_finite() { mean * StepSize::auto_horizon(mdp.gamma()) } else { 0.0 }
}
