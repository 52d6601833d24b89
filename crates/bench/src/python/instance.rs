//! One object of a Python learner's class, which makes one run, or all runs in lockstep.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use learners::{Estimate, Estimates, Learner, Lockstep};
use mdp_core::{Ending, PairTable, Shape, Transition};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::outputs::invalid;
use super::work::locked;

/// After any exception it does nothing, and reports that it has failed.
pub struct Instance {
    pub host: Option<Host>,
    pub shape: Shape,
    pub is_by_state: bool,
    /// By run. It is read at most once between two steps.
    pub learned: OnceCell<Option<Vec<Learned>>>,
    pub supervisor: Arc<Supervisor>,
}

/// The attributes of a `tabrl._host.Host`.
#[derive(FromPyObject)]
pub struct Host {
    name: String,
    act: Py<PyAny>,
    observe: Py<PyAny>,
    learned: Py<PyAny>,
}

/// A run's values, its policy and its gain. A table has an entry for each legal pair.
pub type Learned = (Vec<f64>, Option<Vec<f64>>, Option<f64>);

impl Instance {
    fn call<T>(&self, call: impl FnOnce(Python, &Host) -> PyResult<T>) -> Option<T> {
        let host = self.host.as_ref()?;
        self.supervisor.call(|py| call(py, host))
    }

    fn illegal(&self, host: &Host, state: usize, action: impl std::fmt::Debug) -> PyErr {
        let wanted = format!("an integer from 0 to {}", self.shape.actions(state) - 1);
        invalid(format!("{}.act({state}) returned {action:?}; return {wanted}", host.name))
    }

    fn learned(&self, run: usize) -> Option<&Learned> {
        let read = |py: Python, host: &Host| {
            type Rows<'py> = PyReadonlyArray2<'py, f64>;
            let (values, policies, gains): (Rows, Option<Rows>, Option<Vec<f64>>) =
                host.learned.bind(py).call1((self.is_by_state,))?.extract()?;
            let of_run = |run| {
                let row = |rows: &Rows| rows.as_array().row(run).to_vec();
                (row(&values), policies.as_ref().map(row), gains.as_ref().map(|gains| gains[run]))
            };
            Ok((0..values.shape()[0]).map(of_run).collect())
        };
        self.learned.get_or_init(|| self.call(read)).as_ref()?.get(run)
    }
}

impl Learner for Instance {
    fn act(&mut self, state: usize) -> usize {
        let act = |py: Python, host: &Host| {
            let action = host.act.bind(py).call1((state,))?;
            let legal = action.extract().ok().filter(|action| *action < self.shape.actions(state));
            legal.ok_or_else(|| self.illegal(host, state, action))
        };
        self.call(act).unwrap_or(0)
    }

    fn observe(&mut self, step: &Transition) {
        let [terminated, truncated] =
            [Ending::Terminated, Ending::Truncated].map(|e| step.ending == e);
        let step = (step.state, step.action, step.reward, step.next, terminated, truncated);
        self.call(|py, host| host.observe.bind(py).call1(step).map(drop));
        self.learned.take();
    }

    fn estimate(&self) -> Estimate {
        Estimates::estimate(self, 0)
    }

    fn policy(&self) -> Option<PairTable<f64>> {
        Estimates::policy(self, 0)
    }

    fn gain(&self) -> Option<f64> {
        Estimates::gain(self, 0)
    }

    fn has_failed(&self) -> bool {
        self.supervisor.is_stopped()
    }
}

impl Lockstep for Instance {
    fn act(&mut self, states: &[usize]) -> Option<Vec<usize>> {
        self.call(|py, host| {
            let returned =
                host.act.bind(py).call1((column(py, states.iter().map(|&s| s as i64)),))?;
            let actions: Option<Vec<i64>> = match returned.cast::<PyArray1<i64>>() {
                Ok(array) if array.is_contiguous() && array.is_aligned() => array.to_vec().ok(),
                _ => returned.extract().ok(),
            };
            let actions =
                actions.filter(|actions| actions.len() == states.len()).ok_or_else(|| {
                    let wanted = format!("an array of {} integers, one for each run", states.len());
                    invalid(format!("{}.act() returned {returned:?}; return {wanted}", host.name))
                })?;
            let legal = |(action, &state): (i64, &usize)| {
                let legal = usize::try_from(action).ok().filter(|&a| a < self.shape.actions(state));
                legal.ok_or_else(|| self.illegal(host, state, action))
            };
            actions.into_iter().zip(states).map(legal).collect()
        })
    }

    fn observe(&mut self, steps: &[Transition]) {
        self.call(|py, host| {
            let columns = (
                column(py, steps.iter().map(|step| step.state as i64)),
                column(py, steps.iter().map(|step| step.action as i64)),
                column(py, steps.iter().map(|step| step.reward)),
                column(py, steps.iter().map(|step| step.next as i64)),
                column(py, steps.iter().map(|step| step.ending == Ending::Terminated)),
                column(py, steps.iter().map(|step| step.ending == Ending::Truncated)),
            );
            host.observe.bind(py).call1(columns).map(drop)
        });
        self.learned.take();
    }
}

impl Estimates for Instance {
    fn estimate(&self, run: usize) -> Estimate {
        let size = if self.is_by_state { self.shape.states() } else { self.shape.pairs() };
        let values = self.learned(run).map_or_else(|| vec![0.0; size], |(all, ..)| all.clone());
        match self.is_by_state {
            true => Estimate::States(values),
            false => Estimate::Actions(PairTable::from_entries(&self.shape, values)),
        }
    }

    fn policy(&self, run: usize) -> Option<PairTable<f64>> {
        let (_, policy, _) = self.learned(run)?;
        Some(PairTable::from_entries(&self.shape, policy.clone()?))
    }

    fn gain(&self, run: usize) -> Option<f64> {
        self.learned(run).and_then(|&(.., gain)| gain)
    }
}

/// An array that numpy owns, which is quicker to make and to free than one that Rust lends it.
fn column<T: Element>(py: Python<'_>, cells: impl Iterator<Item = T>) -> Bound<'_, PyArray1<T>> {
    PyArray1::from_slice(py, &Vec::from_iter(cells))
}

/// What the Python learners of one comparison share: the first exception, and their turns.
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

    /// Runs some of a learner's code. After any exception, it runs none.
    pub fn call<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        let keep = |exception| {
            locked(&self.exception).get_or_insert(exception);
            self.stop.store(true, Ordering::Relaxed);
        };
        (!self.is_stopped()).then(|| Python::attach(call).map_err(keep).ok())?
    }

    /// Waits for its turn, and then holds the interpreter's lock for all of `work`.
    pub fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        let _turn = locked(&self.turn);
        Python::attach(|_| work())
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}
