//! A learner that is written in Python, as an [`Algorithm`]. `tabrl/_entry.py` is its other half.

use std::collections::BTreeMap;
use std::sync::Arc;

use learners::{
    Algorithm, Batch, Budget, Criteria, Estimate, Failure, Learner, Lockstep, Target, Task,
};
use mdp_core::random::{Role, Seed};
use mdp_core::settings::{SettingError, Settings, Spec};
use mdp_core::{Mdp, PairTable, Policy, Shape, Simulator};
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;

use super::instance::{Instance, Supervisor};
use super::outputs::{Object, array, invalid};
use crate::catalog::Context;
use crate::{Catalog, LearnerEntry};

/// What `tabrl.learner` gives.
#[derive(FromPyObject)]
pub struct GivenLearner {
    /// The name of a class, or what `--learners` takes.
    source: String,
    label: Option<String>,
    /// The values of each setting.
    texts: Vec<(String, Vec<String>)>,
    /// A `LearnerClass`, unless the learner is built in.
    pub own_class: Option<Py<PyAny>>,
}

impl GivenLearner {
    /// Puts any class in the `catalog`, and gives the entries that this stands for.
    pub fn add_to(
        self,
        catalog: &mut Catalog,
        supervisor: &Arc<Supervisor>,
    ) -> PyResult<Vec<LearnerEntry>> {
        let specs = match self.own_class {
            Some(_) => vec![Spec { name: self.source.clone(), ..Spec::default() }],
            None => Spec::parse_list(&self.source).map_err(invalid)?,
        };
        let entry = |spec: Spec| {
            let entry = LearnerEntry { label: self.label.clone(), ..spec.into() };
            self.texts.iter().fold(entry, |entry, (key, texts)| entry.with(key, texts))
        };
        let entries = specs.into_iter().map(entry).collect();
        if let Some(class) = self.own_class.map(Arc::new) {
            let supervisor = supervisor.clone();
            let build = move |settings: &mut Settings, context: Context| {
                let read =
                    |(key, _): &(String, _)| Ok((key.clone(), settings.get(key, String::new())?));
                let mut candidate = Candidate {
                    class: class.clone(),
                    settings: self.texts.iter().map(read).collect::<Result<_, SettingError>>()?,
                    policies: [context.policy, context.behavior.unwrap_or(context.policy)]
                        .map(Arc::clone),
                    target: Target::Optimal,
                    is_batched: false,
                    supervisor: supervisor.clone(),
                };
                if let Some((label, mdp)) = context.model {
                    supervisor.call(|py| candidate.probe(py, label, mdp));
                }
                Ok(Box::new(candidate) as Box<dyn Algorithm>)
            };
            catalog.learners.insert(self.source, Box::new(build));
        }
        Ok(entries)
    }
}

/// A class with one value for each of its settings, on one model.
struct Candidate {
    class: Arc<Py<PyAny>>,
    settings: BTreeMap<String, String>,
    /// What a learner of V evaluates, and what it follows.
    policies: [Arc<Policy>; 2],
    target: Target,
    is_batched: bool,
    supervisor: Arc<Supervisor>,
}

impl Candidate {
    /// Makes one learner, whose outputs show what it aims at.
    fn probe(&mut self, py: Python, label: &str, mdp: &Mdp) -> PyResult<()> {
        let host = self.host(py, mdp.shape(), mdp.gamma(), &[Seed::new(0, 0)])?;
        let (is_by_state, has_policy, epsilon): (bool, bool, Option<f64>) =
            host.call_method0("kind")?.extract()?;
        let own = self.class.bind(py).call_method1("target", (label, &self.settings, &host))?;
        self.target = match (own.extract::<Option<PyReadonlyArrayDyn<f64>>>()?, is_by_state) {
            (Some(table), _) => Target::Own {
                table: Arc::new(in_rewards(&table, mdp)),
                predicts: is_by_state && !has_policy,
            },
            (None, true) if has_policy => Target::OptimalValues,
            (None, true) => Target::PolicyValues(self.policies[0].clone()),
            (None, false) => epsilon.map_or(Target::Optimal, Target::EpsilonGreedy),
        };
        self.is_batched = self.class.bind(py).getattr("is_batched")?.extract()?;
        Ok(())
    }

    /// A new learner for the runs of `seeds`, inside the `Host` that checks its outputs.
    fn host<'py>(
        &self,
        py: Python<'py>,
        shape: &Shape,
        gamma: f64,
        seeds: &[Seed],
    ) -> PyResult<Object<'py>> {
        let actions = Vec::from_iter((0..shape.states()).map(|state| shape.actions(state)));
        let policies = self.policies.each_ref().map(|it| array(py, it.table().entries().to_vec()));
        let seed = seeds[0].stream(Role::Agent).state;
        let arguments = (&self.settings, gamma, actions, policies, seed, seeds.len());
        self.class.bind(py).call_method1("host", arguments)
    }

    fn instance(&self, task: &Task, seeds: &[Seed]) -> Instance {
        Instance {
            host: self
                .supervisor
                .call(|py| self.host(py, &task.shape, task.gamma, seeds)?.extract()),
            shape: task.shape.clone(),
            is_by_state: self.target.is_by_state(),
            learned: Default::default(),
            supervisor: self.supervisor.clone(),
        }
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
        self.is_batched
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Batch<'a> {
        match self.is_batched {
            true => self.instance(&Task::of(world), seeds).into_batch(world, &self.target, seeds),
            false => Batch::one_by_one(self, world, seeds),
        }
    }

    /// It takes the interpreter's lock once for a whole stride, and not for each step.
    fn advance(&self, batch: &mut Batch, budget: Budget) -> Result<(), Failure> {
        self.supervisor.in_turn(|| batch.advance_to(budget))
    }
}
