//! Figures made of charts and grid maps, as PNG and SVG. This module knows nothing of learners.
//!
//! Any number may be given. On a logarithmic axis a zero lies on a labelled floor, and on any axis
//! a value that is not finite is a cross in a row marked "failed".
//!
//! ```
//! use bench::figure::{Axis, Chart, Figure, Point, Series};
//!
//! let errors = (1..=20).map(|n| Point::new(f64::from(n), 0.5f64.powi(n)));
//! let chart = Chart::new("Halving", Axis::linear("Sweeps"), Axis::log("Error"))
//!     .with(Series::line("one half", 0, errors));
//! assert!(Figure::new("", 1, [chart]).svg().contains("one half"));
//! ```

mod axis;
mod chart;
mod frame;
mod grid;
mod legend;
mod number;
mod raster;
mod scene;
mod series;
mod text;

pub use axis::Axis;
pub use chart::Chart;
pub use grid::{GridMap, Square, direction};
pub use number::{count, number};
pub use series::{Point, Series};

use scene::{Align, Scene};
use text::Font;

/// The width of every panel, in CSS pixels.
const PANEL_WIDTH: f64 = 420.0;
/// The height of a panel between its heading and its legend.
const BODY_HEIGHT: f64 = 270.0;
const MARGIN: f64 = 12.0;

/// One picture within a figure.
#[derive(Debug, Clone)]
pub enum Panel {
    /// Series on two axes.
    Chart(Chart),
    /// Values and arrows on a grid.
    Grid(GridMap),
}

impl From<Chart> for Panel {
    fn from(chart: Chart) -> Self {
        Self::Chart(chart)
    }
}

impl From<GridMap> for Panel {
    fn from(map: GridMap) -> Self {
        Self::Grid(map)
    }
}

impl Panel {
    fn heading(&self) -> Scene {
        let (title, subtitle) = match self {
            Self::Chart(chart) => (&chart.title, &chart.subtitle),
            Self::Grid(map) => (&map.title, &map.subtitle),
        };
        let mut scene = Scene::default();
        scene.paragraph(title, Font::HEADING, PANEL_WIDTH);
        scene.paragraph(subtitle, Font::NOTE, PANEL_WIDTH);
        scene
    }

    fn body(&self) -> Scene {
        match self {
            Self::Chart(chart) => chart.scene(),
            Self::Grid(map) => map.scene(),
        }
    }
}

/// Panels in rows, under a title and above a caption. Either text may be empty.
#[derive(Debug, Clone)]
pub struct Figure {
    title: String,
    caption: String,
    rows: Vec<Vec<Panel>>,
}

impl Figure {
    /// A figure with `columns` panels in each row.
    pub fn new(
        title: impl Into<String>,
        columns: usize,
        panels: impl IntoIterator<Item = impl Into<Panel>>,
    ) -> Self {
        let panels: Vec<Panel> = panels.into_iter().map(Into::into).collect();
        Self::from_rows(title, panels.chunks(columns.max(1)).map(<[Panel]>::to_vec).collect())
    }

    /// A figure whose rows may differ in length.
    pub fn from_rows(title: impl Into<String>, rows: Vec<Vec<Panel>>) -> Self {
        Self { title: title.into(), caption: String::new(), rows }
    }

    /// Adds small print under the panels.
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// The figure as an SVG document, which can also stand inside an HTML page.
    pub fn svg(&self) -> String {
        self.scene().svg()
    }

    /// The figure as the bytes of a PNG file. No system font is needed.
    pub fn png(&self) -> Vec<u8> {
        raster::png(&self.scene())
    }

    /// Each panel as an SVG document of its own, row by row.
    pub(crate) fn panel_svgs(&self) -> Vec<Vec<String>> {
        let alone = |panel: &Panel| Self::from_rows("", vec![vec![panel.clone()]]).svg();
        self.rows.iter().map(|row| row.iter().map(alone).collect()).collect()
    }

    pub(crate) fn caption_text(&self) -> &str {
        &self.caption
    }

    fn scene(&self) -> Scene {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0).max(1);
        let mut page = Scene::default();
        (page.width, page.height) = (columns as f64 * PANEL_WIDTH, MARGIN / 2.0);
        page.paragraph(&self.title, Font::TITLE, page.width);
        for row in &self.rows {
            page.height += MARGIN / 2.0;
            // Headings and bodies are stacked in turn, so that the axes of a row line up.
            page.add_row(row.iter().map(Panel::heading), PANEL_WIDTH);
            page.add_row(row.iter().map(Panel::body), PANEL_WIDTH);
            page.height += MARGIN / 2.0;
        }
        page.paragraph(&self.caption, Font::NOTE, page.width);
        page.height += MARGIN / 2.0;
        page
    }
}

impl Scene {
    /// Adds `text` below everything else, in up to four lines.
    fn paragraph(&mut self, text: &str, font: Font, width: f64) {
        for line in font.wrap(text, width - 2.0 * MARGIN, 4) {
            self.text(&line, (MARGIN, self.height + font.size * 0.75), Align::Left, font);
            self.height += font.size * 1.45;
        }
    }
}
