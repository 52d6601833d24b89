//! The native half of the Python package. It converts arguments and results, and calls the same
//! functions as the command line. The other half, with the types and the docstrings, is in
//! `crates/bench/python`.

mod compare;
mod environments;
mod fit;
mod functions;
mod inputs;
mod instance;
mod learner;
mod model;
mod outputs;
mod records;
mod solution;
mod work;

/// As in the program. It serves only this extension's Rust code, and replaces nobody's `malloc`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::collections::HashMap;
    use std::ffi::OsString;

    use mdp_core::formats::ModelSource;
    use pyo3::prelude::*;

    use crate::exact::{RolloutRequest, SolveRequest};
    use crate::options::names;
    use crate::{Experiment, FigureEntry, ModelEntry};

    #[pymodule_export]
    use super::{
        compare::{NativeResults, compare, merge},
        environments::{Sampler, Surveyor},
        fit::fit,
        model::{NativeModel, conformance_model},
        records::{outcomes, rollout},
        solution::{NativeSolution, solve},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The names of the options that each function takes from the command line.
    #[pyfunction]
    fn option_names() -> HashMap<&'static str, Vec<String>> {
        HashMap::from([
            ("model", names::<ModelSource>()),
            ("solve", names::<SolveRequest>()),
            ("compare", [names::<Experiment>(), names::<ModelEntry>()].concat()),
            ("plot", names::<FigureEntry>()),
            ("rollout", names::<RolloutRequest>()),
            ("fit", names::<learners::offline::ReportOptions>()),
        ])
    }

    /// Names this extension's file, which tells one build's saved runs from another's.
    #[pyfunction]
    fn identify(path: std::path::PathBuf) {
        crate::store::PROGRAM.get_or_init(|| path);
    }

    /// Runs the `tabrl` command, and returns its exit status.
    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| crate::cli::main(words))
    }
}
