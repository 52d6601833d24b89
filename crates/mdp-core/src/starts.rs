//! Where episodes begin. A start state is drawn in constant time, by Walker's alias method.

use serde::{Deserialize, Serialize};

use crate::random::Draw;

/// Where a learner's episodes begin.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Starts {
    /// Where the model says.
    #[default]
    Model,
    /// In a reachable non-terminal state and, for control, with a legal action, each drawn
    /// uniformly (Sutton and Barto, section 5.3).
    Exploring,
}

/// An equal share of the draws, which at most two states divide between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StartShare {
    /// The state for the draws up to `last_draw`, counted within the share.
    pub state: u32,
    /// See `state`.
    pub last_draw: u32,
    /// The state for the others.
    pub alias: u32,
}

/// One share for each of the states, which come with positive weights.
pub(crate) fn shares(starts: &[(u32, f64)]) -> Vec<StartShare> {
    let whole = |&(state, _): &(u32, f64)| StartShare { state, last_draw: u32::MAX, alias: state };
    let mut shares: Vec<StartShare> = starts.iter().map(whole).collect();
    if starts.iter().all(|start| start.1 == starts[0].1) {
        return shares;
    }
    let mean = starts.iter().map(|start| start.1).sum::<f64>() / starts.len() as f64;
    let mut needs: Vec<f64> = starts.iter().map(|start| start.1 / mean).collect();
    let (mut light, mut heavy): (Vec<_>, Vec<_>) = (0..starts.len()).partition(|&i| needs[i] < 1.0);
    // A state that needs less than its share gives the rest to one that needs more.
    while let (Some(giver), Some(&taker)) = (light.pop(), heavy.last()) {
        shares[giver].last_draw = ((needs[giver] * Draw::RANGE).round() - 1.0) as u32;
        shares[giver].alias = starts[taker].0;
        needs[taker] -= 1.0 - needs[giver];
        if needs[taker] < 1.0 {
            light.extend(heavy.pop());
        }
    }
    shares
}

/// The state that `draw` selects. Of `draw` × the number of shares, the high half picks the share,
/// and the low half is the draw within it.
#[inline]
pub(crate) fn select(shares: &[StartShare], draw: Draw) -> usize {
    let share = shares[draw.below(shares.len())];
    let within = draw.0.wrapping_mul(shares.len() as u32);
    (if within <= share.last_draw { share.state } else { share.alias }) as usize
}
