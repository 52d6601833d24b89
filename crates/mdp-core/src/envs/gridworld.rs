//! The GridWorld: from the top left corner to the bottom right one, past random walls.

use rand::RngExt;

use super::maps::rules;
use super::{GridRules, probability};
use crate::graph::{NONE, distances};
use crate::random::{Role, Seed};
use crate::settings::Settings;
use crate::{Cell, GridLayout, LoadError, MAX_STATES, Mdp, MdpBuilder};

pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let rows: usize = settings.number("rows", 2, 1..=MAX_STATES)?;
    let cols = settings.number("cols", 3, 1..=MAX_STATES)?;
    let walls = probability(settings, "walls", 0.0)?;
    let seed = settings.number("seed", 0, 0..=u64::MAX)?;
    let squares = rows.saturating_mul(cols);
    MdpBuilder::check_size(squares, 0)?;
    if squares == 1 {
        return Err(settings.refuse("cols", "a start and a goal need two squares").into());
    }

    let mut map = GridLayout { width: cols, cells: vec![Cell::Floor; squares] };
    if walls > 0.0 {
        scatter_walls(&mut map, walls, seed);
        fill_pockets(&mut map);
    }
    (map.cells[0], map.cells[squares - 1]) = (Cell::Start, Cell::Goal);
    Ok(rules(settings, &map, GridRules::GRIDWORLD)?.compile(map, gamma)?)
}

/// Walls each square with chance `share`, but keeps one random path from corner to corner open.
fn scatter_walls(map: &mut GridLayout, share: f64, seed: u64) {
    let mut generator = Seed::new(seed, 0).generator(Role::Model);
    for cell in &mut map.cells[1..] {
        if generator.random_bool(share) {
            *cell = Cell::Wall;
        }
    }
    let (mut square, mut downs, mut rights) = (0, map.height() as u32 - 1, map.width as u32 - 1);
    while downs + rights > 0 {
        if generator.random_ratio(downs, downs + rights) {
            (square, downs) = (square + map.width, downs - 1);
        } else {
            (square, rights) = (square + 1, rights - 1);
        }
        map.cells[square] = Cell::Floor;
    }
}

/// Walls up every square that is cut off from the corners, so that all states can reach the goal.
fn fill_pockets(map: &mut GridLayout) {
    let neighbours = |square| GridRules::GRIDWORLD.actions.map(|to| to.step(map, square));
    let steps = distances(map.cells.len(), [0], neighbours);
    map.cells =
        steps.iter().map(|&steps| if steps == NONE { Cell::Wall } else { Cell::Floor }).collect();
}
