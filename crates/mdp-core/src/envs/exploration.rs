//! Models that were made to be hard to explore.

use rand::RngExt;

use super::reward;
use crate::random::{Role, Seed};
use crate::settings::Settings;
use crate::{Labels, LoadError, Mdp, MdpBuilder, Outcome};

/// DeepSea (Osband and others, 2019), with the rules of bsuite's deterministic version.
///
/// A diver sinks one row at each step, and moves one column left or right. Moving right costs
/// `cost` / `size`, and doing so at every step finds a treasure of 1.
///
/// `seed` decides which action moves right in each state, so no fixed action finds the treasure.
/// Only the squares that can be reached are states: those whose column is at most their row.
pub fn deep_sea(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let size: usize = settings.number("size", 10, 1..=10_000)?;
    let step_cost = reward(settings, "cost", 0.01)? / size as f64;
    let mut generator =
        Seed::new(settings.number("seed", 0, 0..=u64::MAX)?, 0).generator(Role::Model);

    let squares = || (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)));
    let state = |row: usize, column: usize| row * (row + 1) / 2 + column;
    let floor = state(size, 0);
    let mut builder = MdpBuilder::new(gamma);
    builder.reserve(floor + 1, 2 * floor, 2 * floor)?;
    for (row, column) in squares() {
        let sink = |column, reward| [Outcome::to(state(row + 1, column).min(floor), 1.0, reward)];
        let left = sink(column.saturating_sub(1), 0.0);
        let right = sink(column + 1, f64::from(column + 1 == size) - step_cost);
        let [first, second] = if generator.random() { [left, right] } else { [right, left] };
        builder.state().action(0, first).action(1, second);
    }
    builder.state().start_in(0);

    let names = squares().map(|(row, column)| format!("r{row}c{column}"));
    builder.labels(Labels::named(names.chain(["floor".to_owned()])), Labels::default());
    Ok(builder.build()?)
}

const HALL: usize = 0;
/// For each arm: the chance that it leads from the hall to its room, and what staying there pays.
const ARMS: [(f64, f64); 6] =
    [(1.0, 50.0), (0.15, 133.0), (0.1, 300.0), (0.05, 800.0), (0.03, 1660.0), (0.01, 6000.0)];

/// SixArms (Strehl and Littman, 2008): the less likely an arm is to open its room, the more that pays.
///
/// In a room, its own arm stays and the others return to the hall. In the first room, every arm
/// stays but the fifth.
pub fn six_arms(_: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let mut builder = MdpBuilder::new(gamma);
    builder.state();
    for (arm, (chance, _)) in ARMS.into_iter().enumerate() {
        builder
            .action(arm, [Outcome::to(arm + 1, chance, 0.0), Outcome::to(HALL, 1.0 - chance, 0.0)]);
    }
    for (own_arm, (_, pay)) in ARMS.into_iter().enumerate() {
        builder.state();
        for arm in 0..ARMS.len() {
            let stays = if own_arm == 0 { arm != 4 } else { arm == own_arm };
            let (next, reward) = if stays { (own_arm + 1, pay) } else { (HALL, 0.0) };
            builder.action(arm, [Outcome::to(next, 1.0, reward)]);
        }
    }
    builder.start_in(HALL);
    Ok(builder.build()?)
}
