//! Walker's alias method, which draws one of n things in constant time.
//!
//! The draws are cut into n equal shares. Each thing has a share of its own, and gives the part of
//! it that it does not need to one other thing, its alias.

use crate::random::Draw;

/// Room for working out shares.
#[derive(Default)]
pub(super) struct AliasMethod {
    shares: Vec<(u32, usize)>,
    /// By thing: the shares that it still needs.
    needs: Vec<f64>,
    light: Vec<usize>,
    heavy: Vec<usize>,
}

impl AliasMethod {
    /// For each of the positive `weights`, the last draw within its share that it keeps, and its alias.
    pub fn shares(&mut self, weights: impl Iterator<Item = f64>) -> &[(u32, usize)] {
        let Self { shares, needs, light, heavy } = self;
        shares.clear();
        needs.clear();
        light.clear();
        heavy.clear();
        needs.extend(weights);
        let mean = needs.iter().sum::<f64>() / needs.len() as f64;
        for (thing, need) in needs.iter_mut().enumerate() {
            *need /= mean;
            shares.push((u32::MAX, thing));
            if *need < 1.0 { light.push(thing) } else { heavy.push(thing) }
        }
        while let (Some(giver), Some(&taker)) = (light.pop(), heavy.last()) {
            shares[giver] = (last_draw(needs[giver]), taker);
            needs[taker] -= 1.0 - needs[giver];
            if needs[taker] < 1.0 {
                light.extend(heavy.pop());
            }
        }
        shares
    }
}

/// The highest of the lowest draws that together have this `probability`.
pub(super) fn last_draw(probability: f64) -> u32 {
    ((probability * Draw::RANGE).round() - 1.0) as u32
}

/// The share that `draw` selects among `count`, and the draw within it. They are the high and the low
/// half of the product of the two.
pub(super) fn share_of(draw: Draw, count: usize) -> (usize, Draw) {
    (draw.below(count), Draw(draw.0.wrapping_mul(count as u32)))
}
