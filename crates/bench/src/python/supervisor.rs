//! What the Python learners of one comparison share: the first exception, and their turns.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;

use super::work::locked;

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
