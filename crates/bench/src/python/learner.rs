//! A learner that is written in Python, as an [`Algorithm`]. `tabrl/_entry.py` is its other half.

use std::collections::BTreeMap;
use std::sync::Arc;

use learners::{Algorithm, Batch, Criteria, Estimate, Learner, Lockstep, Target, Task};
use mdp_core::random::{Role, Seed};
use mdp_core::settings::{SettingError, Settings};
use mdp_core::{Mdp, PairTable, Policy, Shape, Simulator};
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;

use super::instance::Instance;
use super::outputs::array;
use super::supervisor::{Attached, Supervisor};
use crate::catalog::Context;

/// A learner's class, as a `LearnerClass` presents it.
pub struct Class {
    object: Py<PyAny>,
    name: String,
    /// The names of its settings.
    keys: Vec<String>,
    is_batched: bool,
}

impl FromPyObject<'_, '_> for Class {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self {
            name: object.getattr("name")?.extract()?,
            keys: object.getattr("keys")?.extract()?,
            is_batched: object.getattr("is_batched")?.extract()?,
            object: object.to_owned().unbind(),
        })
    }
}

/// A class with one value for each of its settings, on one model.
#[derive(Clone)]
pub struct Candidate {
    class: Arc<Class>,
    settings: BTreeMap<String, String>,
    /// What a learner of V evaluates, and what it follows.
    policies: [Arc<Policy>; 2],
    target: Target,
    supervisor: Arc<Supervisor>,
}

impl Candidate {
    pub fn new(
        class: &Arc<Class>,
        settings: &mut Settings,
        context: Context,
        supervisor: &Arc<Supervisor>,
    ) -> Result<Self, SettingError> {
        let read = |key: &String| Ok((key.clone(), settings.get(key, String::new())?));
        let candidate = Self {
            settings: class.keys.iter().map(read).collect::<Result<_, SettingError>>()?,
            policies: [context.policy, context.behavior.unwrap_or(context.policy)].map(Arc::clone),
            target: Target::Optimal,
            class: class.clone(),
            supervisor: supervisor.clone(),
        };
        let probe = |(label, mdp)| supervisor.call(|py| candidate.probe(py, label, mdp));
        Ok(Self { target: context.model.and_then(probe).unwrap_or(Target::Optimal), ..candidate })
    }

    /// Makes one learner, whose outputs show what it aims at.
    fn probe(&self, py: Python, label: &str, mdp: &Mdp) -> PyResult<Target> {
        let host = self.host(py, mdp.shape(), mdp.gamma(), &[Seed::new(0, 0)])?;
        let (is_by_state, has_policy, epsilon): (bool, bool, Option<f64>) =
            host.call_method0("kind")?.extract()?;
        let own =
            self.class.object.bind(py).call_method1("target", (label, &self.settings, &host))?;
        Ok(match (own.extract::<Option<PyReadonlyArrayDyn<f64>>>()?, is_by_state) {
            (Some(table), _) => Target::Own {
                table: Arc::new(in_rewards(&table, mdp)),
                predicts: is_by_state && !has_policy,
            },
            (None, true) if has_policy => Target::OptimalValues,
            (None, true) => Target::PolicyValues(self.policies[0].clone()),
            (None, false) => epsilon.map_or(Target::Optimal, Target::EpsilonGreedy),
        })
    }

    /// A new learner for the runs of `seeds`, inside the `Host` that checks its outputs.
    fn host<'py>(
        &self,
        py: Python<'py>,
        shape: &Shape,
        gamma: f64,
        seeds: &[Seed],
    ) -> PyResult<Bound<'py, PyAny>> {
        let actions = Vec::from_iter((0..shape.states()).map(|state| shape.actions(state)));
        let policies = self
            .policies
            .each_ref()
            .map(|policy| array(py, policy.table().entries().iter().copied()));
        let seed = seeds[0].stream(Role::Agent).state;
        let arguments = (&self.settings, gamma, actions, policies, seed, seeds.len());
        self.class.object.bind(py).call_method1("host", arguments)
    }

    fn instance(&self, task: &Task, seeds: &[Seed]) -> Instance {
        let host = |py: Python| Ok(self.host(py, &task.shape, task.gamma, seeds)?.unbind());
        let (host, is_by_state) = (self.supervisor.call(host), self.target.is_by_state());
        Instance::new(&self.class.name, host, &task.shape, is_by_state, &self.supervisor)
    }
}

/// A table in the form of a solution's `values` or `q`, as a learner would hold it.
fn in_rewards(table: &PyReadonlyArrayDyn<f64>, mdp: &Mdp) -> Estimate {
    let (table, as_reward) = (table.as_array(), |value| mdp.sense().report(value));
    match table.ndim() {
        1 => Estimate::States(table.iter().copied().map(as_reward).collect()),
        _ => Estimate::Actions(PairTable::from_fn(mdp.shape(), |state, action| {
            as_reward(table[[state, mdp.action_id(state, action)]])
        })),
    }
}

/// The learners alone, whose batch is the engine's own.
struct OneByOne<'a>(&'a Candidate);

impl Algorithm for OneByOne<'_> {
    fn target(&self) -> Target {
        self.0.target()
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        self.0.learner(task, seed)
    }
}

impl Algorithm for Candidate {
    fn target(&self) -> Target {
        self.target.clone()
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Box::new(self.instance(task, &[seed]))
    }

    fn criteria(&self) -> Criteria {
        Criteria::BOTH
    }

    fn is_lockstep(&self) -> bool {
        self.class.is_batched
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Box<dyn Batch + 'a> {
        let batch = match self.class.is_batched {
            true => self.instance(&Task::of(world), seeds).into_batch(world, &self.target, seeds),
            false => OneByOne(self).batch(world, seeds),
        };
        Box::new(Attached(batch, self.supervisor.clone()))
    }
}
