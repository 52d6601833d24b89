//! Where work runs: away from the interpreter's lock, and where Ctrl-C can reach the caller.

use std::cell::OnceCell;
use std::fmt::Display;
use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::inputs::Arguments;
use super::outputs::invalid;

/// A model with no more numbers than this gains nothing from other threads.
pub const SMALL: usize = 1 << 16;
/// How often long work shows its progress, and looks for Ctrl-C.
pub const POLL: Duration = Duration::from_millis(100);
/// How long a cancelled job may take to stop, before it is left to end by itself.
const GRACE: Duration = Duration::from_secs(1);

/// The last pool, with its process and its size. A forked process has none of its threads.
type KeptPool = Option<((u32, usize), Arc<ThreadPool>)>;
static POOL: Mutex<KeptPool> = Mutex::new(None);

/// Runs the jobs of one call, as its user wants. A job's error becomes a `ValueError`.
#[derive(Clone, Copy)]
pub struct Worker<'py> {
    pub py: Python<'py>,
    /// 0 for one on each core.
    threads: usize,
    progress: Option<bool>,
    /// Whether its jobs keep clear of the pool that all other calls share.
    pub has_own_pool: bool,
}

impl<'py> Worker<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self { py, threads: 0, progress: None, has_own_pool: false }
    }

    /// Reads its own options, which must be all that is left of the `arguments`.
    pub fn from_rest(py: Python<'py>, mut arguments: Arguments) -> PyResult<Self> {
        let threads = arguments.take::<NonZeroU16>("threads")?.map_or(0, |n| n.get().into());
        let progress = arguments.take("progress")?;
        arguments.finish("argument")?;
        Ok(Self { threads, progress, ..Self::new(py) })
    }

    /// Runs a `job` that is about as quick as a pass over its `size` numbers, which it may borrow.
    pub fn run<T: Send, E: Display>(
        self,
        size: usize,
        job: impl FnOnce() -> Result<T, E> + Send,
    ) -> PyResult<T> {
        if size <= SMALL && is_pool_of_its_own(self.py) {
            return self.py.detach(|| raising(job));
        }
        let pool = self.pool()?;
        let run = || pool.install(|| raising(job));
        // A learner may call tabrl. While its thread waited, rayon would begin another run there.
        if rayon::current_thread_index().is_some() && !is_pool_of_its_own(self.py) {
            let elsewhere = || thread::scope(|scope| scope.spawn(run).join());
            return self.py.detach(elsewhere).expect("panics are caught");
        }
        self.py.detach(run)
    }

    /// Runs a `job` that may be long and cannot be cancelled. On Ctrl-C it is left to end by itself.
    pub fn wait<T: Send + 'static, E: Display>(
        self,
        status: &str,
        job: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> PyResult<T> {
        self.watch(|| status.to_owned(), || {}, job)
    }

    /// Runs a `job` that may be long, shows its `status`, and calls `cancel` on Ctrl-C.
    pub fn watch<T: Send + 'static, E: Display>(
        self,
        status: impl Fn() -> String,
        cancel: impl FnOnce(),
        job: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> PyResult<T> {
        let line =
            self.py.import("tabrl._notices")?.call_method1("ProgressLine", (self.progress,))?;
        let (sender, receiver) = mpsc::channel();
        self.pool()?.spawn(move || drop(sender.send(raising(job))));
        let receiver = Mutex::new(receiver);
        let wait = |time| self.py.detach(|| locked(&receiver).recv_timeout(time));
        let outcome = loop {
            if let Ok(outcome) = wait(POLL) {
                break outcome;
            }
            let shown =
                self.py.check_signals().and_then(|()| line.call_method1("show", (status(),)));
            if let Err(interrupt) = shown {
                cancel();
                if wait(GRACE).is_err() {
                    // The next call must not queue behind it.
                    *locked(&POOL) = None;
                }
                break Err(interrupt);
            }
        };
        line.call_method0("clear")?;
        outcome
    }

    fn pool(self) -> PyResult<Arc<ThreadPool>> {
        let build = || {
            let pool = ThreadPoolBuilder::new().num_threads(self.threads).build();
            pool.map(Arc::new).map_err(|cause| PyRuntimeError::new_err(cause.to_string()))
        };
        if self.has_own_pool {
            return build();
        }
        let (wanted, mut kept) = ((std::process::id(), self.threads), locked(&POOL));
        match kept.take() {
            Some((key, pool)) if key == wanted => return Ok(kept.insert((key, pool)).1.clone()),
            // To stop the parent's pool would be to take locks that its threads may have held.
            Some(((process, _), pool)) if process != wanted.0 => std::mem::forget(pool),
            _ => {}
        }
        Ok(kept.insert((wanted, build()?)).1.clone())
    }
}

/// Makes Python's main thread a pool of its own, so that a small job can run there and never needs
/// rayon's global pool, which does not survive a fork. rayon never frees such a pool, so other
/// threads, which come and go, get none.
fn is_pool_of_its_own(py: Python) -> bool {
    thread_local!(static ALONE: OnceCell<Option<ThreadPool>> = const { OnceCell::new() });
    let build = || {
        let threading = py.import("threading").ok()?;
        let main = threading.call_method0("main_thread").ok()?.getattr("ident").ok()?;
        let is_main = main.eq(threading.call_method0("get_ident").ok()?).ok()?;
        is_main
            .then(|| ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().ok())?
    };
    ALONE.with(|pool| pool.get_or_init(build).is_some())
}

/// Runs `job`, and turns its error or its panic into an exception.
fn raising<T, E: Display>(job: impl FnOnce() -> Result<T, E>) -> PyResult<T> {
    let outcome = catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        PyRuntimeError::new_err(format!("this is a fault in tabrl: {text}"))
    });
    outcome?.map_err(invalid)
}

/// Nothing that is kept behind a lock here can be left half changed.
pub fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
