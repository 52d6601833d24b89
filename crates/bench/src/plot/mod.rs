//! Figures of results, and of a solved model. Those of results are drawn from saved rows alone.
//!
//! ```
//! use bench::{Catalog, Experiment, FigureEntry, Metric, Plan, plot};
//!
//! let (catalog, folder) = (Catalog::default(), tempfile::tempdir()?);
//! let experiment = Experiment::parse("learners = ['sarsa']\nsteps = 1000", &catalog)?;
//! let results = Plan::new(&experiment, &catalog)?.compare(&folder)?;
//!
//! let entry = FigureEntry { y: Some(Metric::MaxError), ..FigureEntry::default() };
//! assert!(plot::panel(&results, &entry)?.svg().contains("Largest error"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod animation;
mod curves;
mod lines;
mod maps;
mod pictures;
mod requested;
mod selection;
mod solution;

pub(crate) use animation::Animation;
pub(crate) use curves::{MAX_MODELS, distinct, point, statistic_phrase};
pub(crate) use lines::Requested;
pub use maps::{coverage, values};
pub(crate) use maps::{error_and_visits, optimal_map};
pub use pictures::{Picture, convergence, pictures, sensitivity, warnings};
pub(crate) use pictures::{font_warning, save};
pub use requested::panel;
pub(crate) use requested::{caption, drawable};
pub(crate) use solution::grid_map;
pub use solution::solution;
