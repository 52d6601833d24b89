//! Lays panels out in rows, under a title and above a caption.

use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, Drawn, MARGIN, at};
use super::chart::{Chart, USUAL_SIZE};
use super::convert::{self, ImageFormat};
use super::grid::GridMap;
use super::text::Font;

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

/// Lines of text, one under another.
struct TextBlock(Vec<(String, Font)>);

impl TextBlock {
    fn new(paragraphs: &[(&str, Font)], width: f64) -> Self {
        let wrapped = paragraphs.iter().flat_map(|&(text, font)| {
            font.wrap(text, width - 2.0 * MARGIN, 6).into_iter().map(move |line| (line, font))
        });
        Self(wrapped.collect())
    }

    fn height(&self) -> f64 {
        self.0.iter().map(|(_, font)| font.line_height()).sum()
    }

    fn draw(&self, area: &Area, mut top: f64) -> Drawn {
        for (line, font) in &self.0 {
            area.draw_text(line, &font.aligned(HPos::Left), at(MARGIN, top + font.size * 0.75))?;
            top += font.line_height();
        }
        Ok(())
    }
}

impl Panel {
    fn heading(&self, width: f64) -> TextBlock {
        let (title, subtitle) = match self {
            Self::Chart(chart) => (&chart.title, &chart.subtitle),
            Self::Grid(map) => (&map.title, &map.subtitle),
        };
        TextBlock::new(
            &[(title, Font::HEADING), (subtitle, Font::NOTE)],
            width - self.indent(width),
        )
    }

    /// A map cannot be stretched, so in a wide cell it is centred.
    fn indent(&self, width: f64) -> f64 {
        let Self::Grid(map) = self else { return 0.0 };
        map.spare_width(width).min(width - map.natural_width()).max(0.0) / 2.0
    }

    fn natural_width(&self) -> f64 {
        match self {
            Self::Chart(_) => USUAL_SIZE.0,
            Self::Grid(map) => map.natural_width(),
        }
    }

    /// Its height under the heading, when charts are `chart_height` high without their legends.
    fn height(&self, width: f64, chart_height: f64) -> f64 {
        match self {
            Self::Chart(chart) => chart_height + chart.legend_height(width),
            Self::Grid(map) => map.height(width),
        }
    }
}

/// Panels side by side, stretched to fill a width.
struct PanelRow<'a> {
    panels: Vec<(&'a Panel, f64)>,
    /// All bodies begin under the tallest heading, so that their axes line up.
    heading_height: f64,
    chart_height: f64,
    height: f64,
}

impl<'a> PanelRow<'a> {
    fn new(panels: &'a [Panel], width: f64, chart_height: f64) -> Self {
        let stretch = width / panels.iter().map(Panel::natural_width).sum::<f64>();
        let panels: Vec<_> = panels.iter().map(|p| (p, p.natural_width() * stretch)).collect();
        let tallest = |height: &dyn Fn(&Panel, f64) -> f64| {
            panels.iter().map(|&(panel, width)| height(panel, width)).fold(0.0, f64::max)
        };
        let heading_height = tallest(&|panel, width| panel.heading(width).height());
        let height = heading_height + tallest(&|panel, width| panel.height(width, chart_height));
        Self { panels, heading_height, chart_height, height }
    }

    fn draw(&self, page: &Area, top: f64) -> Drawn {
        let mut left = 0.0;
        for &(panel, width) in &self.panels {
            let area = page.clone().shrink(at(left, top), at(width, self.height));
            let area = area.margin(0, 0, canvas::px(panel.indent(width)), 0);
            panel.heading(width).draw(&area, 0.0)?;
            let body = area.margin(canvas::px(self.heading_height), 0, 0, 0);
            match panel {
                Panel::Chart(chart) => chart.draw(&body, width, self.chart_height)?,
                Panel::Grid(map) => map.draw(&body, width)?,
            }
            left += width;
        }
        Ok(())
    }
}

/// Panels in rows, under a title and above a caption. Either text may be empty.
///
/// A row with fewer panels is stretched, so that no cell is left empty.
#[derive(Debug, Clone)]
pub struct Figure {
    title: String,
    caption: String,
    rows: Vec<Vec<Panel>>,
    /// The width and the height, in points.
    size: Option<(f64, f64)>,
    font_size: Option<f64>,
}

/// A figure, laid out.
struct Page<'a> {
    title: TextBlock,
    rows: Vec<PanelRow<'a>>,
    caption: TextBlock,
    width: f64,
}

impl Page<'_> {
    fn height(&self) -> f64 {
        let rows: f64 = self.rows.iter().map(|row| row.height + 2.0 * GAP).sum();
        let around = |text: &TextBlock| if text.0.is_empty() { 0.0 } else { text.height() + GAP };
        around(&self.title) + rows + around(&self.caption)
    }

    fn draw(&self, area: &Area) -> Drawn {
        self.title.draw(area, GAP)?;
        let mut top = if self.title.0.is_empty() { 0.0 } else { self.title.height() + GAP };
        for row in &self.rows {
            row.draw(area, top + GAP)?;
            top += row.height + 2.0 * GAP;
        }
        self.caption.draw(area, top)
    }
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
        let (page, scale) = (self.page(), self.points_per_pixel());
        self.size.is_none_or(|(width, height)| {
            page.width * scale <= width + 0.5 && page.height() * scale <= height + 0.5
        })
    }

    /// The figure as an SVG document, which can also stand inside an HTML page.
    pub fn svg(&self) -> String {
        let (page, scale) = (self.page(), self.points_per_pixel());
        let (width, height) = (page.width.ceil(), page.height().ceil());
        let (pixels, attributes) = match self.size {
            Some((across, up)) => (
                (page.width.max(across / scale), page.height().max(up / scale)),
                format!(r#"width="{across:.2}pt" height="{up:.2}pt""#),
            ),
            None => {
                let [across, up] = [width, height].map(|side| side * scale / POINTS_PER_PIXEL);
                ((width, height), format!(r#"width="{across:.0}" height="{up:.0}""#))
            }
        };
        canvas::document(pixels, &attributes, |area| page.draw(area))
    }

    /// The figure as the bytes of a PNG file.
    pub fn png(&self) -> Vec<u8> {
        convert::png(&self.svg(), if self.size.is_some() { PRINT_DPI } else { SCREEN_DPI })
    }

    /// The figure as the bytes of a file in `format`.
    pub fn bytes(&self, format: ImageFormat) -> Vec<u8> {
        match format {
            ImageFormat::Png => self.png(),
            ImageFormat::Svg => self.svg().into_bytes(),
            ImageFormat::Pdf => convert::pdf(&self.svg()),
        }
    }

    /// Each panel as an SVG document of its own, row by row.
    pub(crate) fn panel_svgs(&self) -> Vec<Vec<String>> {
        let alone = |&(panel, width): &(&Panel, f64)| {
            let figure = Self::new("", 1, [panel.clone()]);
            let page = figure.page_of(width.round(), USUAL_SIZE.1);
            let size = (page.width, page.height().ceil());
            let attributes = format!(r#"width="{}" height="{}""#, size.0, size.1);
            canvas::document(size, &attributes, |area| page.draw(area))
        };
        self.page().rows.iter().map(|row| row.panels.iter().map(alone).collect()).collect()
    }

    pub(crate) fn caption_text(&self) -> &str {
        &self.caption
    }

    fn points_per_pixel(&self) -> f64 {
        self.font_size.map_or(POINTS_PER_PIXEL, |points| points / Font::LABEL.size)
    }

    fn page(&self) -> Page<'_> {
        let widest = |width: &dyn Fn(&Panel) -> f64| {
            let rows = self.rows.iter().map(|row| row.iter().map(width).sum());
            rows.fold(SMALLEST_CHART.0, f64::max)
        };
        let Some((width, height)) = self.size else {
            return self.page_of(widest(&Panel::natural_width), USUAL_SIZE.1);
        };
        let (scale, rows) = (self.points_per_pixel(), self.rows.len().max(1) as f64);
        let width = (width / scale).max(widest(&|_| SMALLEST_CHART.0));
        let around_charts = self.page_of(width, 0.0).height();
        self.page_of(width, ((height / scale - around_charts) / rows).max(SMALLEST_CHART.1))
    }

    fn page_of(&self, width: f64, chart_height: f64) -> Page<'_> {
        Page {
            title: TextBlock::new(&[(&self.title, Font::TITLE)], width),
            rows: self.rows.iter().map(|row| PanelRow::new(row, width, chart_height)).collect(),
            caption: TextBlock::new(&[(&self.caption, Font::NOTE)], width),
            width,
        }
    }
}
