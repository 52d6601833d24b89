//! SixArms (Strehl and Littman, 2008): the less likely an arm is to open its room, the more that pays.

use crate::settings::Settings;
use crate::{LoadError, Mdp, MdpBuilder, Outcome};

const HALL: usize = 0;
/// For each arm: the chance that it leads from the hall to its room, and what staying there pays.
const ARMS: [(f64, f64); 6] =
    [(1.0, 50.0), (0.15, 133.0), (0.1, 300.0), (0.05, 800.0), (0.03, 1660.0), (0.01, 6000.0)];

/// In a room, its own arm stays and the others return to the hall. In the first room, every arm
/// stays but the fifth.
pub fn build(_: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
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
