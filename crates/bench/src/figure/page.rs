//! Lays panels out in rows, under a title and above a caption.

use super::canvas::{Canvas, Drawing, Font};
use super::chart::{Chart, USUAL_SIZE};
use super::convert::{self, ImageFormat};
use super::grid::GridMap;

/// The least size at which a chart can be read.
const SMALLEST_CHART: (f64, f64) = (150.0, 110.0);
const GAP: f64 = 5.0;
const POINTS_PER_PIXEL: f64 = 0.75;
/// The size of labels on paper, in points, unless another is asked for.
const PRINT_FONT: f64 = 8.0;
/// The resolutions of a PNG for the screen and for paper, in dots per inch.
const SCREEN_DPI: f64 = 144.0;
const PRINT_DPI: f64 = 300.0;

/// One picture within a figure.
#[derive(Debug, Clone, derive_more::From)]
pub enum Panel {
    /// Series on two axes.
    Chart(Chart),
    /// Values and arrows on a grid.
    Grid(GridMap),
}

impl Panel {
    fn natural_width(&self) -> f64 {
        match self {
            Self::Chart(_) => USUAL_SIZE.0,
            Self::Grid(map) => map.natural_width(),
        }
    }

    /// Draws its title and its subtitle in a cell of this `width`, and returns their height.
    fn draw_heading(&self, cell: Canvas, width: f64) -> f64 {
        let (title, subtitle, indent) = match self {
            Self::Chart(chart) => (&chart.title, &chart.subtitle, 0.0),
            Self::Grid(map) => (&map.title, &map.subtitle, map.indent(width)),
        };
        let height = cell.at((indent, 0.0)).paragraph(title, Font::HEADING, width - indent);
        height + cell.at((indent, height)).paragraph(subtitle, Font::NOTE, width - indent)
    }
}

/// Draws `panels` side by side, stretched to fill a `width`. Returns the height of the row.
fn draw_row(canvas: Canvas, panels: &[Panel], width: f64, chart_height: f64) -> f64 {
    let stretch = width / natural_width(panels);
    let cells = panels.iter().map(|panel| (panel, stretch * panel.natural_width()));
    // All bodies begin under the tallest heading, so that their axes line up.
    let headings = cells
        .clone()
        .map(|(panel, width)| Drawing::new(|scratch| (width, panel.draw_heading(scratch, width))));
    let top = headings.map(|heading| GAP + heading.size.1).fold(0.0, f64::max);
    let (mut left, mut tallest) = (0.0, 0.0);
    for (panel, width) in cells {
        panel.draw_heading(canvas.at((left, GAP)), width);
        let height = match panel {
            Panel::Chart(chart) => chart.draw(canvas.at((left, top)), (width, chart_height)),
            Panel::Grid(map) => map.draw(canvas.at((left, top)), width),
        };
        (left, tallest) = (left + width, height.max(tallest));
    }
    top + tallest + GAP
}

fn natural_width(panels: &[Panel]) -> f64 {
    panels.iter().map(Panel::natural_width).sum()
}

/// Panels in rows, under a title and above a caption. Either text may be empty.
///
/// A row with fewer panels is stretched, so that no cell is left empty.
#[derive(Debug, Clone)]
pub struct Figure {
    title: String,
    pub(crate) caption: String,
    rows: Vec<Vec<Panel>>,
    /// The width and the height, in points.
    size: Option<(f64, f64)>,
    font_size: Option<f64>,
}

impl Figure {
    /// A figure with up to `columns` panels in a row. Its rows are as even as can be.
    pub fn new(
        title: impl Into<String>,
        columns: usize,
        panels: impl IntoIterator<Item = impl Into<Panel>>,
    ) -> Self {
        Self::from_groups(title, columns, [panels.into_iter().map(Into::into).collect()])
    }

    /// The same, where each of the `groups` begins a row.
    pub(crate) fn from_groups(
        title: impl Into<String>,
        columns: usize,
        groups: impl IntoIterator<Item = Vec<Panel>>,
    ) -> Self {
        let mut rows = Vec::new();
        for mut panels in groups {
            for rows_left in (1..=panels.len().div_ceil(columns.max(1))).rev() {
                rows.push(panels.drain(..panels.len().div_ceil(rows_left)).collect());
            }
        }
        Self { title: title.into(), caption: String::new(), rows, size: None, font_size: None }
    }

    /// Adds small print under the panels.
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Sets its width and height on paper, and the size of its labels, all in points.
    pub fn printed(self, size: Option<(f64, f64)>, font_size: Option<f64>) -> Self {
        Self { size, font_size: font_size.or(size.map(|_| PRINT_FONT)), ..self }
    }

    /// Whether its size has room for text of the size that was asked for. If not, all is shrunk.
    pub fn fits(&self) -> bool {
        let ((width, height), scale) = (self.drawing().size, self.points_per_pixel());
        self.size
            .is_none_or(|(across, up)| width * scale <= across + 0.5 && height * scale <= up + 0.5)
    }

    /// The figure as an SVG document, which can also stand inside an HTML page.
    pub fn svg(&self) -> String {
        let drawing = self.drawing();
        match self.size {
            Some((across, up)) => {
                drawing.svg(&format!(r#"width="{across:.2}pt" height="{up:.2}pt""#))
            }
            None => for_screen(&drawing, self.points_per_pixel() / POINTS_PER_PIXEL),
        }
    }

    /// The figure as the bytes of a file in `format`.
    pub fn bytes(&self, format: ImageFormat) -> Vec<u8> {
        let dpi = if self.size.is_some() { PRINT_DPI } else { SCREEN_DPI };
        match format {
            ImageFormat::Png => convert::png(&self.svg(), dpi),
            ImageFormat::Svg => self.svg().into_bytes(),
            ImageFormat::Pdf => convert::pdf(&self.svg()),
        }
    }

    /// Each panel as an SVG document of its own, row by row.
    pub(crate) fn panel_svgs(&self) -> Vec<Vec<String>> {
        let alone = |panel: &Panel, row: &[Panel]| {
            let width = panel.natural_width() * self.natural_width() / natural_width(row);
            for_screen(&Self::new("", 1, [panel.clone()]).draw(width, USUAL_SIZE.1), 1.0)
        };
        self.rows.iter().map(|row| row.iter().map(|panel| alone(panel, row)).collect()).collect()
    }

    fn points_per_pixel(&self) -> f64 {
        self.font_size.map_or(POINTS_PER_PIXEL, |points| points / Font::LABEL.size)
    }

    fn natural_width(&self) -> f64 {
        self.rows.iter().map(|row| natural_width(row)).fold(SMALLEST_CHART.0, f64::max)
    }

    /// On paper, the charts take all the height that the text around them leaves.
    fn drawing(&self) -> Drawing {
        let Some((width, height)) = self.size else {
            return self.draw(self.natural_width(), USUAL_SIZE.1);
        };
        let (scale, columns) = (self.points_per_pixel(), self.rows.iter().map(Vec::len).max());
        let width = (width / scale).max(SMALLEST_CHART.0 * columns.unwrap_or(1) as f64);
        let spare = (height / scale - self.draw(width, SMALLEST_CHART.1).size.1).max(0.0);
        self.draw(width, SMALLEST_CHART.1 + spare / self.rows.len().max(1) as f64)
    }

    fn draw(&self, width: f64, chart_height: f64) -> Drawing {
        let with_gap = |height: f64| if height > 0.0 { height + GAP } else { 0.0 };
        Drawing::new(|page| {
            let mut top = with_gap(page.at((0.0, GAP)).paragraph(&self.title, Font::TITLE, width));
            for row in &self.rows {
                top += draw_row(page.at((0.0, top)), row, width, chart_height);
            }
            (width, top + with_gap(page.at((0.0, top)).paragraph(&self.caption, Font::NOTE, width)))
        })
    }
}

/// The SVG of `drawing`, with its size multiplied by `zoom`.
fn for_screen(drawing: &Drawing, zoom: f64) -> String {
    let (width, height) = (drawing.size.0 * zoom, drawing.size.1 * zoom);
    drawing.svg(&format!(r#"width="{width:.0}" height="{height:.0}""#))
}
