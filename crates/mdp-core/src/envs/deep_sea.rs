//! DeepSea (Osband and others, 2019), with the rules of bsuite's deterministic version.

use rand::RngExt;

use super::reward;
use crate::random::{Role, Seed};
use crate::settings::Settings;
use crate::{Labels, LoadError, Mdp, MdpBuilder, Outcome};

/// A diver sinks one row at each step, and moves one column left or right. Moving right costs
/// `cost` / `size`, and doing so at every step finds a treasure of 1.
///
/// `seed` decides which action moves right in each state, so no fixed action finds the treasure.
/// Only the squares that can be reached are states: those whose column is at most their row.
pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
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
