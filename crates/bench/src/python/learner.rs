//! A learner that is written in Python, run by the same engine as any other.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use learners::{
    Algorithm, Batch, Budget, Criteria, Estimate, Failure, Learner, Tally, Target, Task,
};
use mdp_core::random::{Role, Seed};
use mdp_core::{Ending, PairTable, Policy, Shape, Simulator, Transition};
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::error::invalid;
use super::work::locked;

/// What the Python learners of one comparison share.
#[derive(Default)]
pub struct Supervisor {
    /// Set by Ctrl-C, or by the first exception.
    pub stop: Arc<AtomicBool>,
    exception: Mutex<Option<PyErr>>,
    /// Two threads that run Python at once spend their time handing over the interpreter's lock.
    turn: Mutex<()>,
}

impl Supervisor {
    /// The first exception of any learner.
    pub fn check(&self) -> PyResult<()> {
        locked(&self.exception).take().map_or(Ok(()), Err)
    }

    fn call<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        let keep = |exception| {
            locked(&self.exception).get_or_insert(exception);
            self.stop.store(true, Ordering::Relaxed);
        };
        (!self.is_stopped()).then(|| Python::attach(call).map_err(keep).ok())?
    }

    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

/// A Python class, or any callable that makes a learner from a task and a generator.
#[derive(Clone)]
pub struct Factory {
    name: Arc<str>,
    make: Arc<Py<PyAny>>,
    policy: Arc<Policy>,
    target: Target,
    supervisor: Arc<Supervisor>,
}

impl Factory {
    /// Makes one learner, whose estimate shows whether it predicts `policy` or controls.
    pub fn new(
        name: &str,
        make: Arc<Py<PyAny>>,
        gamma: f64,
        policy: &Arc<Policy>,
        supervisor: Arc<Supervisor>,
    ) -> Self {
        let factory = Self {
            name: name.into(),
            make,
            policy: policy.clone(),
            target: Target::Optimal,
            supervisor,
        };
        // A Python learner is told neither the range of the rewards nor the time limit.
        let task = Task::new(policy.shape().clone(), gamma, f64::MIN..=f64::MAX, u32::MAX);
        // Settings are checked on an empty model before the real one is at hand.
        let target = (task.shape.states() > 0)
            .then(|| factory.supervisor.call(|py| factory.probe(py, &task)));
        Self { target: target.flatten().unwrap_or(Target::Optimal), ..factory }
    }

    fn probe(&self, py: Python, task: &Task) -> PyResult<Target> {
        let object = self.instance(py, task, Seed::new(0, 0))?;
        Ok(match (self.estimate(&object, &task.shape)?, object.getattr_opt("on_policy_epsilon")?) {
            (Estimate::States(_), _) => Target::PolicyValues(self.policy.clone()),
            (Estimate::Actions(_), Some(epsilon)) => Target::EpsilonGreedy(epsilon.extract()?),
            (Estimate::Actions(_), None) => Target::Optimal,
        })
    }

    fn instance<'py>(
        &self,
        py: Python<'py>,
        task: &Task,
        seed: Seed,
    ) -> PyResult<Bound<'py, PyAny>> {
        let states = 0..task.shape.states();
        let actions: Vec<usize> = states.clone().map(|state| task.shape.actions(state)).collect();
        let choices =
            states.flat_map(|s| self.policy.choices(s).map(move |(action, p)| (s, action, p)));
        let arguments = (
            &*self.make,
            task.gamma,
            actions,
            choices.collect::<Vec<_>>(),
            seed.stream(Role::Agent).state,
        );
        py.import("tabrl._learner")?.call_method1("make", arguments)
    }

    fn estimate(&self, object: &Bound<PyAny>, shape: &Shape) -> PyResult<Estimate> {
        let (states, returned) = (shape.states(), object.call_method0("estimate")?);
        let actions = (0..states).map(|state| shape.actions(state)).max().unwrap_or(0);
        let refusal = |found: String| {
            let wanted = format!("Q of shape ({states}, {actions}), or V of shape ({states},)");
            invalid(format!("{}.estimate() returned {found}; return {wanted}", self.name))
        };
        // It is copied, since a view's entries need not lie a whole number of floats apart.
        let table = object.py().import("numpy")?.call_method1("array", (&returned, "float64"));
        let table = table.and_then(|table| table.extract::<PyReadonlyArrayDyn<f64>>());
        let table = table.map_err(|_| refusal(format!("a {}", returned.get_type())))?;
        let entries = table.as_array();
        match *table.shape() {
            [rows] if rows == states => {
                // A terminal state is worth 0, whatever a table that never saw it holds.
                let value = |state| if shape.actions(state) == 0 { 0.0 } else { entries[[state]] };
                Ok(Estimate::States((0..states).map(value).collect()))
            }
            [rows, columns] if rows == states && columns >= actions => {
                Ok(Estimate::Actions(PairTable::from_fn(shape, |state, action| {
                    entries[[state, action]]
                })))
            }
            _ => Err(refusal(format!("an array of shape {:?}", table.shape()))),
        }
    }
}

/// The learners alone, whose batch is the engine's own.
struct Unbatched<'a>(&'a Factory);

impl Algorithm for Unbatched<'_> {
    fn target(&self) -> Target {
        self.0.target.clone()
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        let methods = self.0.supervisor.call(|py| {
            let object = self.0.instance(py, task, seed)?;
            let (act, observe) =
                (object.getattr("act")?.unbind(), object.getattr("observe")?.unbind());
            Ok(Methods { object: object.unbind(), act, observe })
        });
        Box::new(PythonLearner { methods, shape: task.shape.clone(), factory: self.0.clone() })
    }
}

impl Algorithm for Factory {
    fn target(&self) -> Target {
        Unbatched(self).target()
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Unbatched(self).learner(task, seed)
    }

    fn criteria(&self) -> Criteria {
        Criteria::BOTH
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Box<dyn Batch + 'a> {
        Box::new(Attached(Unbatched(self).batch(world, seeds), self.supervisor.clone()))
    }
}

struct Methods {
    object: Py<PyAny>,
    act: Py<PyAny>,
    observe: Py<PyAny>,
}

/// One run. After any exception it does nothing, and reports that it has failed.
struct PythonLearner {
    methods: Option<Methods>,
    shape: Shape,
    factory: Factory,
}

impl PythonLearner {
    fn call<T>(&self, call: impl FnOnce(Python, &Methods) -> PyResult<T>) -> Option<T> {
        let methods = self.methods.as_ref()?;
        self.factory.supervisor.call(|py| call(py, methods))
    }
}

impl Learner for PythonLearner {
    fn act(&mut self, state: usize) -> usize {
        let act = |py: Python, methods: &Methods| {
            let (action, legal) =
                (methods.act.bind(py).call1((state,))?, self.shape.actions(state));
            action.extract().ok().filter(|action| *action < legal).ok_or_else(|| {
                let (name, last) = (&self.factory.name, legal - 1);
                invalid(format!(
                    "{name}.act({state}) returned {action:?}; return an integer from 0 to {last}"
                ))
            })
        };
        self.call(act).unwrap_or(0)
    }

    fn observe(&mut self, step: &Transition) {
        let (terminated, truncated) =
            (step.ending == Ending::Terminated, step.ending == Ending::Truncated);
        let step = (step.state, step.action, step.reward, step.next, terminated, truncated);
        self.call(|py, methods| methods.observe.bind(py).call1(step).map(drop));
    }

    fn estimate(&self) -> Estimate {
        let estimate = self.call(|py, methods| {
            let estimate = self.factory.estimate(methods.object.bind(py), &self.shape)?;
            match matches!(estimate, Estimate::States(_))
                == matches!(self.factory.target, Target::PolicyValues(_))
            {
                true => Ok(estimate),
                false => Err(invalid(format!(
                    "{}.estimate() must always return Q, or always V",
                    self.factory.name
                ))),
            }
        });
        estimate.unwrap_or_else(|| match self.factory.target {
            Target::PolicyValues(_) => Estimate::States(vec![0.0; self.shape.states()]),
            _ => Estimate::Actions(PairTable::from_fn(&self.shape, |_, _| 0.0)),
        })
    }

    fn gain(&self) -> Option<f64> {
        self.call(|py, methods| {
            let gain = methods.object.bind(py).getattr_opt("gain")?;
            gain.map(|gain| gain.extract()).transpose()
        })?
    }

    fn has_failed(&self) -> bool {
        self.factory.supervisor.is_stopped()
    }
}

/// A batch that takes the interpreter's lock once for a whole stride, and not for each step.
struct Attached<'a>(Box<dyn Batch + 'a>, Arc<Supervisor>);

impl Batch for Attached<'_> {
    fn advance_to(&mut self, budget: Budget) -> Result<(), Failure> {
        let _turn = locked(&self.1.turn);
        Python::attach(|_| self.0.advance_to(budget))
    }

    fn advance(&mut self, steps: u64) {
        self.0.advance(steps);
    }

    fn estimate(&self, run: usize) -> Estimate {
        self.0.estimate(run)
    }

    fn gain(&self, run: usize) -> Option<f64> {
        self.0.gain(run)
    }

    fn tally(&self, run: usize) -> Tally {
        self.0.tally(run)
    }

    fn count_visits(&mut self) {
        self.0.count_visits();
    }

    fn visits(&self, run: usize) -> Option<PairTable<u64>> {
        self.0.visits(run)
    }

    fn chosen_visits(&self, run: usize) -> Option<PairTable<u64>> {
        self.0.chosen_visits(run)
    }
}
