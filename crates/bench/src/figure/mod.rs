//! Figures made of charts and grid maps. This module knows nothing of learners.
//!
//! Plotters draws each figure once, as SVG, and the PNG and the PDF are made from that.
//!
//! Any number may be given. On a logarithmic axis a zero lies on a labelled floor, and on any axis
//! infinity lies in a labelled strip at the top.
//!
//! ```
//! use bench::figure::{Axis, Chart, Figure, Point, Series};
//!
//! let errors = (1..=20).map(|n| Point::new(f64::from(n), 0.5f64.powi(n)));
//! let chart = Chart::new("Halving", Axis::linear("Sweeps"), Axis::log("Error"))
//!     .with(Series::line("one half", 0, errors));
//! assert!(Figure::new("", 1, [chart]).svg().contains("one half"));
//! ```

mod axes;
mod axis;
mod canvas;
mod chart;
mod clip;
mod convert;
mod grid;
mod number;
mod page;
mod series;

pub use axis::Axis;
pub(crate) use axis::extent;
pub use chart::Chart;
pub(crate) use convert::gif;
pub use convert::{ImageFormat, missing_glyphs};
pub(crate) use grid::{GridMap, Shading, Square, arrow, direction, value_colours};
pub(crate) use number::{count, number};
pub use page::{Figure, Panel};
pub use series::{Point, Series};
