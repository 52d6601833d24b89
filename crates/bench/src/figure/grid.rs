//! A heat map of a grid's values, with arrows for its policy.

use mdp_core::envs::Direction;
use mdp_core::{Cell, GridLayout};
use plotters::style::colors::colormaps::ViridisRGB;
use plotters::style::{RGBColor, WHITE};

use super::axis::extent;
use super::scene::{Align, FAINT, INK, Pen, Place, Scene};
use super::text::Font;
use super::{BODY_HEIGHT, MARGIN, PANEL_WIDTH, number};

const WALL: RGBColor = RGBColor(120, 120, 120);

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
}

/// Values and arrows on the squares of a grid.
#[derive(Debug, Clone)]
pub struct GridMap {
    pub(super) title: String,
    pub(super) subtitle: String,
    layout: GridLayout,
    squares: Vec<Square>,
    range: (f64, f64),
}

impl GridMap {
    /// A map with one square for each state, in order.
    pub fn new(title: impl Into<String>, layout: &GridLayout, squares: Vec<Square>) -> Self {
        let range = extent(squares.iter().filter_map(|square| square.value)).unwrap_or((0.0, 0.0));
        Self {
            title: title.into(),
            subtitle: String::new(),
            layout: layout.clone(),
            squares,
            range,
        }
    }

    /// Adds small print under the title.
    pub fn subtitle(self, subtitle: impl Into<String>) -> Self {
        Self { subtitle: subtitle.into(), ..self }
    }

    /// Gives all `maps` one colour scale, so that they can be compared.
    pub fn share_colours(maps: &mut [Self]) {
        if let Some(range) = extent(maps.iter().flat_map(|map| [map.range.0, map.range.1])) {
            maps.iter_mut().for_each(|map| map.range = range);
        }
    }

    pub(super) fn scene(&self) -> Scene {
        let mut scene = Scene::default();
        let (columns, rows) = (self.layout.width.max(1), self.layout.height().max(1));
        let room = (PANEL_WIDTH - 2.0 * MARGIN - 76.0, BODY_HEIGHT + 12.0);
        let side = (room.0 / columns as f64).min(room.1 / rows as f64).min(106.0);
        // Small squares overlap a little, or the page would show through their seams.
        let half = side / 2.0 + if side > 12.0 { -0.4 } else { 0.3 };
        for (index, (cell, state)) in self.layout.squares().enumerate() {
            let (column, row) = ((index % columns) as f64, (index / columns) as f64);
            let (x, y) = (MARGIN + (column + 0.5) * side, 8.0 + (row + 0.5) * side);
            let square = state.and_then(|state| self.squares.get(state));
            let fill = match square.and_then(|square| square.value).filter(|value| !value.is_nan())
            {
                Some(value) => self.colour(value),
                None if cell == Cell::Wall => WALL,
                None => FAINT,
            };
            scene.rectangle((x - half, y - half), (x + half, y + half), fill);
            if let Some(square) = square.filter(|_| side >= 7.0) {
                draw_contents(&mut scene, cell, square, (x, y), side, ink_on(fill));
            }
        }
        let height = (rows as f64 * side).max(80.0);
        self.draw_key(&mut scene, MARGIN + columns as f64 * side + 8.0, height);
        scene.height = height + 16.0;
        scene
    }

    fn colour(&self, value: f64) -> RGBColor {
        let (low, high) = self.range;
        let share = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
        ViridisRGB::get_color(if share.is_nan() { 0.5 } else { share.clamp(0.0, 1.0) })
    }

    fn draw_key(&self, scene: &mut Scene, left: f64, height: f64) {
        let (low, high) = self.range;
        let value_at = |share: f64| high * (1.0 - share) + low * share;
        for share in (0..48).map(|slice| f64::from(slice) / 48.0) {
            let (top, bottom) = (8.0 + share * height, 8.0 + (share + 0.03).min(1.0) * height);
            scene.rectangle((left, top), (left + 10.0, bottom), self.colour(value_at(share)));
        }
        for share in [0.0, 0.5, 1.0] {
            let place = (left + 14.0, 12.0 + share * (height - 8.0));
            scene.text(&number(value_at(share), 3), place, Align::Left, Font::NOTE);
        }
    }
}

fn ink_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let brightness = 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue);
    if brightness > 125.0 { INK } else { WHITE }
}

fn draw_contents(
    scene: &mut Scene,
    cell: Cell,
    square: &Square,
    (x, y): Place,
    side: f64,
    colour: RGBColor,
) {
    let font = |size: f64, bold| Font { size, bold, colour };
    let letter = match cell {
        Cell::Start => Some("S"),
        Cell::Goal => Some("G"),
        Cell::Hole => Some("H"),
        Cell::Floor | Cell::Wall => None,
    };
    let value = square.value.filter(|_| side >= 44.0);
    match letter {
        Some(letter) if square.arrows.is_empty() && value.is_none() => {
            scene.text(
                letter,
                (x, y + side * 0.03),
                Align::Centre,
                font((side * 0.55).min(20.0), true),
            );
        }
        Some(letter) => {
            let corner = (x - side * 0.33, y - side * 0.3);
            scene.text(letter, corner, Align::Centre, font((side * 0.33).min(13.0), true));
        }
        None => {}
    }
    if let Some(value) = value {
        let drop = if square.arrows.is_empty() { 0.0 } else { side * 0.34 };
        scene.text(
            &number(value, 3),
            (x, y + drop),
            Align::Centre,
            font((side * 0.21).min(14.0), false),
        );
    }
    let (y, reach) = if value.is_some() { (y - side * 0.1, side * 0.27) } else { (y, side * 0.38) };
    // A lone arrow passes through the centre. Several spread from it.
    let (tail, tip) = if square.arrows.len() == 1 { (-0.75, 0.75) } else { (0.0, 1.0) };
    for direction in &square.arrows {
        let (dx, dy) = match direction {
            Direction::Up => (0.0, -1.0),
            Direction::Right => (1.0, 0.0),
            Direction::Down => (0.0, 1.0),
            Direction::Left => (-1.0, 0.0),
        };
        let at = |along: f64, aside: f64| {
            (x + reach * (along * dx - aside * dy), y + reach * (along * dy + aside * dx))
        };
        let neck = tip - 0.5;
        scene.line(
            [at(tail, 0.0), at(neck + 0.05, 0.0)],
            Pen::solid(colour, (reach * 0.13).min(2.2)),
        );
        scene.area([at(tip, 0.0), at(neck, 0.28), at(neck, -0.28)], colour);
    }
}
