//! A heat map: a grid's values with arrows for its policy, or a table by two labelled axes.

use mdp_core::envs::Direction;
use mdp_core::{Cell, GridLayout};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, AxisContents, extent};
use super::canvas::{Area, Drawn, FAINT, GREY, INK, MARGIN, at, px, stroke};
use super::clip::Place;
use super::number::number;
use super::pen::Pen;
use super::scale::{Context, Scale};
use super::text::Font;

const WALL: RGBColor = RGBColor(120, 120, 120);
const HEAT: [RGBColor; 4] =
    [RGBColor(255, 250, 235), RGBColor(253, 190, 100), RGBColor(213, 70, 20), RGBColor(90, 0, 20)];
/// The room above the squares, and to their right for the key to the colours.
const ABOVE: f64 = 7.0;
const KEY: f64 = 66.0;
const LARGEST_SIDE: f64 = 106.0;
/// Along a longer side only every so many squares are drawn.
const MAX_SQUARES: usize = 120;

/// The direction that a grid's action is named after.
pub fn direction(label: &str) -> Option<Direction> {
    use Direction::{Down, Left, Right, Up};
    let all = [("up", Up), ("right", Right), ("down", Down), ("left", Left)];
    all.into_iter().find(|(name, _)| *name == label).map(|(_, direction)| direction)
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
    /// A letter to write in place of the cell's own.
    pub letter: Option<char>,
}

impl Square {
    /// A square with a value and arrows.
    pub fn new(value: f64, arrows: impl IntoIterator<Item = Direction>) -> Self {
        Self { value: Some(value), arrows: arrows.into_iter().collect(), ..Self::default() }
    }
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
    range: (f64, f64),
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
        let axes =
            [x, y].map(|(label, names)| Axis::categories(label, names.iter().step_by(stride)));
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

    /// The least and the greatest of its values.
    pub fn range(&self) -> (f64, f64) {
        self.range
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

    /// The room that its axes take, to the left and below.
    fn axis_room(&self) -> (f64, f64) {
        if self.axes.is_some() { (52.0, 40.0) } else { (0.0, 4.0) }
    }

    /// The width and the height of a square, in a panel of this width.
    fn sides(&self, width: f64) -> (f64, f64) {
        let across = (width - 2.0 * MARGIN - KEY - self.axis_room().0) / self.columns as f64;
        let side = across.min(280.0 / self.rows() as f64).min(LARGEST_SIDE);
        if self.axes.is_some() { (across, 223.0 / self.rows() as f64) } else { (side, side) }
    }

    /// A wide grid needs more room than a square one.
    pub(super) fn natural_width(&self) -> f64 {
        let has_quarters = self.squares.iter().any(|(_, square)| !square.by_move.is_empty());
        if has_quarters || self.axes.is_some() || self.columns > 2 * self.rows() {
            420.0
        } else {
            340.0
        }
    }

    /// The part of a panel's width that it leaves unused.
    pub(super) fn spare_width(&self, width: f64) -> f64 {
        width - 2.0 * MARGIN - KEY - self.axis_room().0 - self.columns as f64 * self.sides(width).0
    }

    pub(super) fn height(&self, width: f64) -> f64 {
        ABOVE + (self.rows() as f64 * self.sides(width).1).max(80.0) + self.axis_room().1
    }

    pub(super) fn draw(&self, area: &Area, width: f64) -> Drawn {
        let ((across, up), (left, below)) = (self.sides(width), self.axis_room());
        let size = (self.columns as f64 * across, self.rows() as f64 * up);
        let map = area.clone().shrink(at(MARGIN, ABOVE), at(left + size.0, size.1 + below));
        let scale = |axis: usize, length, horizontal| match &self.axes {
            Some(axes) => {
                axes[axis].fit(&AxisContents { length, horizontal, ..AxisContents::default() })
            }
            None => Scale::default(),
        };
        let mut chart = ChartBuilder::on(&map)
            .y_label_area_size(px(left))
            .x_label_area_size(px(below))
            .build_cartesian_2d(scale(0, size.0, true), scale(1, size.1, false))?;
        if let Some([x, y]) = &self.axes {
            (chart.configure_mesh().disable_mesh())
                .axis_style(TRANSPARENT)
                .set_all_tick_mark_size(px(2.5))
                .label_style(Font::LABEL.style())
                .x_desc(Font::LABEL.fit(&x.label, size.0))
                .y_desc(Font::LABEL.fit(&y.label, size.1))
                .draw()?;
        }

        let key = self.key(size.1.max(80.0));
        // Small squares overlap a little, or the page would show through their seams.
        let half = |side: f64| side / 2.0 + if across.min(up) > 12.0 { -0.4 } else { 0.3 };
        for (index, (cell, square)) in self.squares.iter().enumerate() {
            let x = ((index % self.columns) as f64 + 0.5) / self.columns as f64;
            let y = 1.0 - ((index / self.columns) as f64 + 0.5) / self.rows() as f64;
            let fill = match square.value.filter(|value| !value.is_nan()) {
                Some(value) => self.colour(value, &key),
                None if *cell == Cell::Wall => WALL,
                None => FAINT,
            };
            let corners = [at(-half(across), -half(up)), at(half(across), half(up))];
            chart
                .plotting_area()
                .draw(&(EmptyElement::at((x, y)) + Rectangle::new(corners, fill.filled())))?;
            for &(direction, value) in &square.by_move {
                draw_quarter(&chart, (x, y), across, direction, value, self.colour(value, &key))?;
            }
            if across >= 7.0 && self.axes.is_none() && square.by_move.is_empty() {
                draw_contents(&chart, *cell, square, (x, y), across, ink_on(fill))?;
            }
        }
        let beside =
            area.clone().shrink(at(MARGIN + left + size.0 + 8.0, ABOVE), at(KEY, size.1.max(80.0)));
        match &self.shading {
            Shading::Classes(names) => draw_classes(&beside, names),
            _ => self.draw_key(&beside, key),
        }
    }

    /// The scale of the colours, for a key of this height.
    fn key(&self, length: f64) -> Scale {
        let (low, high) = self.range;
        let axis = match &self.shading {
            Shading::Values | Shading::Classes(_) => Axis::linear("").between(low, high),
            Shading::Errors(darkest) => Axis::linear("").between(0.0, *darkest),
            Shading::Counts => Axis::log("").between(1.0, high.max(10.0)),
        };
        axis.fit(&AxisContents { values: vec![low, high], length, ..AxisContents::default() })
    }

    fn colour(&self, value: f64, key: &Scale) -> RGBColor {
        match self.shading {
            Shading::Counts if value == 0.0 => WHITE,
            Shading::Classes(_) => Pen::numbered(value as usize).colour,
            _ => self.colour_at(key.share(value).clamp(0.0, 1.0)),
        }
    }

    fn colour_at(&self, share: f64) -> RGBColor {
        match &self.shading {
            Shading::Errors(_) => DerivedColorMap::new(&HEAT).get_color(share),
            _ => ViridisRGB::get_color(share),
        }
    }

    fn draw_key(&self, area: &Area, mut key: Scale) -> Drawn {
        // Plotters aligns labels of equal length on their left.
        let longest = key.ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0);
        key.ticks.iter_mut().for_each(|(_, label)| *label += &" ".repeat(longest - label.len()));
        let slices = 40;
        let mut bar = ChartBuilder::on(area)
            .right_y_label_area_size(px(KEY - 10.0))
            .build_cartesian_2d(Scale::default(), key)?;
        bar.draw_series((0..slices).map(|slice| {
            let share = |part: f64| (slice as f64 + part) / slices as f64;
            Rectangle::new(
                [(0.0, share(0.0)), (1.0, share(1.5))],
                self.colour_at(share(0.5)).filled(),
            )
        }))?;
        (bar.configure_mesh().disable_mesh())
            .axis_style(stroke(GREY, 0.5))
            .set_all_tick_mark_size(px(2.0))
            .label_style(Font::NOTE.style())
            .draw()
    }
}

/// A swatch and a name for each class, from the top down.
fn draw_classes(area: &Area, names: &[String]) -> Drawn {
    for (class, name) in names.iter().enumerate() {
        let (y, colour) = (6.0 + 17.0 * class as f64, Pen::numbered(class).colour);
        area.draw(&Rectangle::new([at(0.0, y - 5.0), at(10.0, y + 5.0)], colour.filled()))?;
        let name = Font::NOTE.fit(name, KEY - 14.0);
        area.draw_text(&name, &Font::NOTE.aligned(HPos::Left), at(14.0, y))?;
    }
    Ok(())
}

/// One step in `direction`, on the page.
fn unit_step(direction: Direction) -> Place {
    [(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)][direction as usize]
}

/// Draws `value` in the triangle between the centre of a square and its side in `direction`.
fn draw_quarter(
    chart: &Context,
    centre: Place,
    side: f64,
    direction: Direction,
    value: f64,
    fill: RGBColor,
) -> Drawn {
    let (dx, dy) = unit_step(direction);
    let place = |along: f64, aside: f64| {
        at(side * (along * dx - aside * dy), side * (along * dy + aside * dx))
    };
    let corners = vec![place(0.008, 0.0), place(0.485, 0.477), place(0.485, -0.477)];
    let font = Font { size: (side * 0.14).min(13.0), bold: false, colour: ink_on(fill) };
    let text = Text::new(number(value, 3), place(0.3, 0.0), font.aligned(HPos::Center));
    chart.plotting_area().draw(&(EmptyElement::at(centre) + Polygon::new(corners, fill) + text))
}

fn ink_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let brightness = 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue);
    if brightness > 125.0 { INK } else { WHITE }
}

/// Draws the letter, the value and the arrows of the square whose centre is `place`.
fn draw_contents(
    chart: &Context,
    cell: Cell,
    square: &Square,
    place: Place,
    side: f64,
    colour: RGBColor,
) -> Drawn {
    let area = chart.plotting_area();
    let write = |text: String, (x, y): Place, size: f64, bold| {
        let style = Font { size, bold, colour }.aligned(HPos::Center);
        area.draw(&(EmptyElement::at(place) + Text::new(text, at(x * side, y * side), style)))
    };
    let value = square.value.filter(|_| side >= 44.0);
    match square.letter.map(String::from).or(cell.mark()) {
        Some(letter) if square.arrows.is_empty() && value.is_none() => {
            write(letter, (0.0, 0.04), (side * 0.55).min(20.0), true)?;
        }
        Some(letter) => write(letter, (-0.32, -0.27), (side * 0.33).min(13.0), true)?,
        None => {}
    }
    if let Some(value) = value {
        let drop = if square.arrows.is_empty() { 0.0 } else { 0.34 };
        write(number(value, 3), (0.0, drop), (side * 0.21).min(14.0), false)?;
    }
    let (lift, reach) =
        if value.is_some() { (side * 0.1, side * 0.27) } else { (0.0, side * 0.38) };
    // A lone arrow passes through the centre. Several spread from it.
    let (tail, tip) = if square.arrows.len() == 1 { (-0.75, 0.75) } else { (0.0, 1.0) };
    let (neck, shaft) = (tip - 0.5, (1.1 / reach).min(0.065));
    let half = [(tail, shaft), (neck, shaft), (neck, 0.28), (tip, 0.0)];
    let arrow = |direction: &Direction| {
        let (dx, dy) = unit_step(*direction);
        let mirrored = half[..3].iter().rev().map(|&(along, aside)| (along, -aside));
        let outline = half.into_iter().chain(mirrored).map(|(along, aside): Place| {
            at(reach * (along * dx - aside * dy), reach * (along * dy + aside * dx) - lift)
        });
        EmptyElement::at(place) + Polygon::new(outline.collect::<Vec<_>>(), colour)
    };
    square.arrows.iter().try_for_each(|direction| area.draw(&arrow(direction)))
}
