//! One square of a grid: its value and its arrows, as a drawing and as text.

use mdp_core::Cell;
use mdp_core::envs::Direction;
use plotters::style::text_anchor::HPos;
use plotters::style::{RGBColor, WHITE};

use super::canvas::{Canvas, INK, Place};
use super::number::number;
use super::text::Font;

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
    pub(super) fn draw_quarters(
        &self,
        centre: Canvas,
        side: f64,
        colour: impl Fn(f64) -> RGBColor,
    ) {
        for &(direction, value) in &self.by_move {
            let corners = [(0.008, 0.0), (0.485, 0.477), (0.485, -0.477)];
            centre.polygon(&corners.map(|corner| turned(corner, direction, side)), colour(value));
            let font =
                Font { size: (side * 0.14).min(13.0), bold: false, colour: ink_on(colour(value)) };
            centre.text(&number(value, 3), turned((0.3, 0.0), direction, side), font, HPos::Center);
        }
    }

    /// Draws the mark of its `cell`, its value and its arrows, on a background of `fill`.
    pub(super) fn draw_contents(&self, centre: Canvas, side: f64, cell: Cell, fill: RGBColor) {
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
