//! A heat map: a grid's values with arrows for its policy, or a table by two labelled axes.

use mdp_core::envs::Direction;
use mdp_core::{Cell, GridLayout};
use plotters::prelude::{ColorMap, DerivedColorMap, RGBColor, ViridisRGB, WHITE};
use plotters::style::text_anchor::HPos;

use super::axes::{ABOVE, Axes};
use super::axis::{Axis, AxisData, Scale, extent};
use super::canvas::{Canvas, FAINT, Font, GREY, INK, MARGIN, Place};
use super::chart::USUAL_SIZE;
use super::number::number;
use super::series::Pen;

const WALL: RGBColor = RGBColor(120, 120, 120);
const HEAT: [RGBColor; 4] =
    [RGBColor(255, 250, 235), RGBColor(253, 190, 100), RGBColor(213, 70, 20), RGBColor(90, 0, 20)];
/// The room to the right of the squares for the key to the colours, and the key's least height.
const KEY: (f64, f64) = (66.0, 80.0);
const LARGEST_SIDE: f64 = 106.0;
/// Along a longer side only every so many squares are drawn.
const MAX_SQUARES: usize = 120;

/// So many evenly spaced colours of a map of values, from the least value to the greatest.
pub fn value_colours(count: u8) -> impl Iterator<Item = [u8; 3]> {
    let shares = (0..count).map(move |step| f64::from(step) / f64::from(count - 1));
    shares.map(ViridisRGB::get_color).map(|RGBColor(red, green, blue)| [red, green, blue])
}

/// How the values of a map become colours.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Shading {
    /// From the least to the greatest.
    #[default]
    Values,
    /// From white at 0 to dark red at this error.
    Errors(f64),
    /// By the logarithm. A count of 0 is white.
    Counts,
    /// A colour for each of these names, whose positions the values are.
    Classes(Vec<String>),
}

/// Values and arrows on the squares of a grid.
#[derive(Debug, Clone)]
pub struct GridMap {
    pub(super) title: String,
    pub(super) subtitle: String,
    columns: usize,
    /// Row after row, from the top.
    squares: Vec<(Cell, Square)>,
    axes: Option<[Axis; 2]>,
    shading: Shading,
    /// The values that its colours run over. At first, those are its least and its greatest.
    pub(crate) range: (f64, f64),
}

impl GridMap {
    /// A map with one square for each state, in order.
    pub fn new(title: impl Into<String>, layout: &GridLayout, squares: Vec<Square>) -> Self {
        let columns = layout.width.max(1);
        let stride = columns.max(layout.height()).div_ceil(MAX_SQUARES);
        let by_move = squares.iter().flat_map(|square| &square.by_move).map(|&(_, value)| value);
        let values = squares.iter().filter_map(|square| square.value).chain(by_move);
        let range = extent(values).unwrap_or_default();
        let is_kept = |index: usize| (index % columns % stride, index / columns % stride) == (0, 0);
        let kept = layout.squares().enumerate().filter(|&(index, _)| is_kept(index));
        let squares = kept.map(|(_, (cell, state))| {
            (cell, state.and_then(|state| squares.get(state)).cloned().unwrap_or_default())
        });
        Self {
            title: title.into(),
            subtitle: String::new(),
            columns: columns.div_ceil(stride),
            squares: squares.collect(),
            axes: None,
            shading: Shading::Values,
            range,
        }
    }

    /// A map of `value(column, row)`. Each axis has a label and the names along it, from the origin.
    pub fn table(
        title: impl Into<String>,
        [x, y]: [(&str, &[String]); 2],
        value: impl Fn(usize, usize) -> Option<f64>,
    ) -> Self {
        let stride = x.1.len().max(y.1.len()).div_ceil(MAX_SQUARES).max(1);
        let along = |names: &[String]| (0..names.len()).step_by(stride);
        let places = along(y.1).rev().flat_map(|row| along(x.1).map(move |column| (column, row)));
        let squares: Vec<_> = places
            .map(|(column, row)| Square { value: value(column, row), ..Square::default() })
            .collect();
        let layout =
            GridLayout { width: along(x.1).len(), cells: vec![Cell::Floor; squares.len()] };
        let kept = |names: &[String]| Vec::from_iter(names.iter().step_by(stride).cloned());
        let axes = [x, y].map(|(label, names)| Axis::categories(label, &kept(names)));
        Self { axes: Some(axes), ..Self::new(title, &layout, squares) }
    }

    /// Adds small print under the title.
    pub fn subtitle(self, subtitle: impl Into<String>) -> Self {
        Self { subtitle: subtitle.into(), ..self }
    }

    /// Chooses its colours.
    pub(crate) fn shaded(self, shading: Shading) -> Self {
        Self { shading, ..self }
    }

    /// Writes `letter` on the square in this `row` and `column`.
    pub(crate) fn lettered(mut self, (row, column): (usize, usize), letter: char) -> Self {
        self.squares[row * self.columns + column].1.letter = Some(letter);
        self
    }

    /// Gives all `maps` one colour scale, so that they can be compared.
    pub(crate) fn share_colours<'a>(maps: impl IntoIterator<Item = &'a mut Self>) {
        let maps: Vec<_> = maps.into_iter().collect();
        if let Some(range) = extent(maps.iter().flat_map(|map| [map.range.0, map.range.1])) {
            maps.into_iter().for_each(|map| map.range = range);
        }
    }

    fn rows(&self) -> usize {
        (self.squares.len() / self.columns).max(1)
    }

    /// The side of a square of a grid, in a panel of this `width`.
    fn side(&self, width: f64) -> f64 {
        let across = (width - 2.0 * MARGIN - KEY.0) / self.columns as f64;
        across.min(280.0 / self.rows() as f64).min(LARGEST_SIDE)
    }

    /// A wide grid needs more room than a square one.
    pub(super) fn natural_width(&self) -> f64 {
        let has_quarters = self.squares.iter().any(|(_, square)| !square.by_move.is_empty());
        let is_wide = has_quarters || self.axes.is_some() || self.columns > 2 * self.rows();
        if is_wide { USUAL_SIZE.0 } else { 340.0 }
    }

    /// A grid cannot be stretched, so in a wide panel it is centred by this much.
    pub(super) fn indent(&self, width: f64) -> f64 {
        let used = 2.0 * MARGIN + KEY.0 + self.columns as f64 * self.side(width);
        if self.axes.is_some() {
            0.0
        } else {
            (width - used.max(self.natural_width())).max(0.0) / 2.0
        }
    }

    /// Draws it in a panel of this `width`, and returns its height.
    pub(super) fn draw(&self, panel: Canvas, width: f64) -> f64 {
        let (columns, rows) = (self.columns as f64, self.rows() as f64);
        let (canvas, size, height) = match &self.axes {
            Some([x, y]) => {
                let room = (width - KEY.0, USUAL_SIZE.1);
                let axes = Axes::draw(panel, room, [x, y].map(|axis| (axis, AxisData::default())));
                (axes.canvas, axes.size, room.1)
            }
            None => {
                let size = (columns * self.side(width), rows * self.side(width));
                (
                    panel.at((MARGIN + self.indent(width), ABOVE)),
                    size,
                    ABOVE + size.1.max(KEY.1) + 4.0,
                )
            }
        };
        let key = self.draw_key(canvas.at((size.0 + 8.0, 0.0)), size.1.max(KEY.1));
        let colour = |value: f64| match self.shading {
            Shading::Counts if value == 0.0 => WHITE,
            Shading::Classes(_) => Pen::numbered(value as usize).colour,
            _ => self.colour_at(key.share(value).clamp(0.0, 1.0)),
        };
        let (across, up) = (size.0 / columns, size.1 / rows);
        // Small squares overlap a little, or the page would show through their seams.
        let overlap = if across.min(up) > 12.0 { -0.4 } else { 0.3 };
        let (right, down) = (across / 2.0 + overlap, up / 2.0 + overlap);
        for (index, (cell, square)) in self.squares.iter().enumerate() {
            let (column, row) = ((index % self.columns) as f64, (index / self.columns) as f64);
            let centre = canvas.at(((column + 0.5) * across, (row + 0.5) * up));
            let empty = if *cell == Cell::Wall { WALL } else { FAINT };
            let fill = square.value.filter(|value| !value.is_nan()).map_or(empty, colour);
            centre.rectangle((-right, -down), (right, down), fill);
            square.draw_quarters(centre, across, colour);
            if across >= 7.0 && self.axes.is_none() && square.by_move.is_empty() {
                square.draw_contents(centre, across, *cell, fill);
            }
        }
        height
    }

    fn colour_at(&self, share: f64) -> RGBColor {
        match &self.shading {
            Shading::Errors(_) => DerivedColorMap::new(&HEAT).get_color(share),
            _ => ViridisRGB::get_color(share),
        }
    }

    /// Draws the key to the colours at this `height`, and returns their scale.
    fn draw_key(&self, canvas: Canvas, height: f64) -> Scale {
        const SLICES: u8 = 40;
        let (low, high) = self.range;
        let axis = match &self.shading {
            Shading::Values | Shading::Classes(_) => Axis::linear("").between(low, high),
            Shading::Errors(darkest) => Axis::linear("").between(0.0, *darkest),
            Shading::Counts => Axis::log("").between(1.0, high.max(10.0)),
        };
        let scale =
            axis.fit(&AxisData { values: vec![low, high], edges: Vec::new() }, height, false);
        if let Shading::Classes(names) = &self.shading {
            for (class, name) in names.iter().enumerate() {
                let row = canvas.at((0.0, 6.0 + 17.0 * class as f64));
                row.rectangle((0.0, -5.0), (10.0, 5.0), Pen::numbered(class).colour);
                row.text(&Font::NOTE.fit(name, KEY.0 - 14.0), (14.0, 0.0), Font::NOTE, HPos::Left);
            }
            return scale;
        }
        // Each slice reaches under the next, so that no seams show.
        for slice in (0..SLICES).map(f64::from) {
            let share = |part: f64| ((slice + part) / f64::from(SLICES)).min(1.0);
            let [top, bottom] = [1.5, 0.0].map(|part| (1.0 - share(part)) * height);
            canvas.rectangle((0.0, top), (10.0, bottom), self.colour_at(share(0.5)));
        }
        for (share, label) in &scale.ticks {
            let tick = canvas.at((10.0, (1.0 - share) * height));
            tick.line(&[(0.0, 0.0), (2.0, 0.0)], Pen::solid(GREY, 0.5));
            tick.text(label, (4.0, 0.0), Font::NOTE, HPos::Left);
        }
        scale
    }
}

/// Each move on a grid, with the label of its action and its arrow.
const MOVES: [(Direction, &str, char); 4] = [
    (Direction::Up, "up", '↑'),
    (Direction::Right, "right", '→'),
    (Direction::Down, "down", '↓'),
    (Direction::Left, "left", '←'),
];

/// The direction that a grid's action is named after.
pub fn direction(label: &str) -> Option<Direction> {
    MOVES.into_iter().find(|(_, name, _)| *name == label).map(|(direction, ..)| direction)
}

/// The same direction, as a character.
pub fn arrow(label: &str) -> Option<char> {
    MOVES.into_iter().find(|(_, name, _)| *name == label).map(|(.., arrow)| arrow)
}

/// What is drawn for one state.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Square {
    /// Sets the colour, and is printed where there is room. A square with none is left pale.
    pub value: Option<f64>,
    /// The moves to point along.
    pub arrows: Vec<Direction>,
    /// A value for each move, which fills the quarter of the square on that side.
    pub by_move: Vec<(Direction, f64)>,
    /// A letter to write in place of the cell's own mark.
    pub letter: Option<char>,
}

impl Square {
    /// A square with a value and arrows.
    pub fn new(value: f64, arrows: impl IntoIterator<Item = Direction>) -> Self {
        Self { value: Some(value), arrows: arrows.into_iter().collect(), ..Self::default() }
    }

    /// Reads a value with its arrows, such as `-1.9→↓`. Any other text is an empty square.
    pub fn from_text(text: &str) -> Self {
        let value = text.trim_end_matches(MOVES.map(|(.., arrow)| arrow)).parse();
        let moves = MOVES.into_iter().filter(|(.., arrow)| text.contains(*arrow));
        value.map(|value| Self::new(value, moves.map(|(to, ..)| to))).unwrap_or_default()
    }

    /// Draws the value of each move in the triangle between the `centre` and that side.
    fn draw_quarters(&self, centre: Canvas, side: f64, colour: impl Fn(f64) -> RGBColor) {
        for &(direction, value) in &self.by_move {
            let corners = [(0.008, 0.0), (0.485, 0.477), (0.485, -0.477)];
            centre.polygon(&corners.map(|corner| turned(corner, direction, side)), colour(value));
            let font =
                Font { size: (side * 0.14).min(13.0), bold: false, colour: ink_on(colour(value)) };
            centre.text(&number(value, 3), turned((0.3, 0.0), direction, side), font, HPos::Center);
        }
    }

    /// Draws the mark of its `cell`, its value and its arrows, on a background of `fill`.
    fn draw_contents(&self, centre: Canvas, side: f64, cell: Cell, fill: RGBColor) {
        let colour = ink_on(fill);
        let write = |text: &str, (x, y): Place, size: f64, bold| {
            // A long text, such as the reward of an exit, shrinks until it fits.
            let size = size.min(0.9 * side / Font { size: 1.0, bold, colour }.width(text));
            centre.text(text, (x * side, y * side), Font { size, bold, colour }, HPos::Center);
        };
        let value = self.value.filter(|_| side >= 44.0);
        match self.letter.map(String::from).or(cell.mark()).map(|mark| mark.replace('-', "−")) {
            Some(mark) if self.arrows.is_empty() && value.is_none() => {
                write(&mark, (0.0, 0.04), (side * 0.55).min(20.0), true);
            }
            Some(mark) => write(&mark, (-0.32, -0.27), (side * 0.33).min(13.0), true),
            None => {}
        }
        if let Some(value) = value {
            let drop = if self.arrows.is_empty() { 0.0 } else { 0.34 };
            write(&number(value, 3), (0.0, drop), (side * 0.21).min(14.0), false);
        }
        let (lift, reach) = if value.is_some() { (0.1, side * 0.27) } else { (0.0, side * 0.38) };
        // A lone arrow passes through the centre. Several spread from it.
        let (tail, tip) = if self.arrows.len() == 1 { (-0.75, 0.75) } else { (0.0, 1.0) };
        let (neck, shaft) = (tip - 0.5, (1.1 / reach).min(0.065));
        let half = [(tail, shaft), (neck, shaft), (neck, 0.28), (tip, 0.0)];
        let mirrored = half.into_iter().rev().skip(1).map(|(along, aside)| (along, -aside));
        let outline: Vec<Place> = half.into_iter().chain(mirrored).collect();
        for &direction in &self.arrows {
            let outline = Vec::from_iter(outline.iter().map(|&at| turned(at, direction, reach)));
            centre.at((0.0, -lift * side)).polygon(&outline, colour);
        }
    }
}

/// The place that lies so many `unit`s along `direction`, and so many to its side.
fn turned((along, aside): Place, direction: Direction, unit: f64) -> Place {
    let (dx, dy) = [(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)][direction as usize];
    (unit * (along * dx - aside * dy), unit * (along * dy + aside * dx))
}

fn ink_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let brightness = 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue);
    if brightness > 125.0 { INK } else { WHITE }
}
