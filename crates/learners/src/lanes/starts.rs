//! The state in which each lane would begin a new episode, exactly as `Simulator::start` has it.

use fearless_simd::prelude::*;
use mdp_core::StartShare;

use super::memory::{Pages, Places};
use super::vector::{Group, Ints, Lanes, high, low};

pub(super) struct Starts {
    count: i64,
    /// Each share as two words: its last draw above its state, and its alias.
    shares: Pages,
    places: Places,
    /// What each lane's latest draw selects.
    pub states: Lanes<i64>,
}

impl Starts {
    pub fn new(shares: &[StartShare]) -> Self {
        let mut table = Pages::zeroed(2 * shares.len());
        for (share, words) in shares.iter().zip(table.as_chunks_mut().0) {
            let first = u64::from(share.last_draw) << 32 | u64::from(share.state);
            *words = [first, share.alias.into()].map(f64::from_bits);
        }
        let states = Lanes::by_run(1, |_| shares[0].state.into());
        Self { count: shares.len() as i64, places: Places::new(&table, 2), shares: table, states }
    }

    #[inline(always)]
    pub fn are_several(&self) -> bool {
        self.count > 1
    }

    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, g: Group<S>, words: Ints<S>) {
        let scaled = high(words) * low(g.int(self.count));
        self.places.set(g, high(scaled) << 1);
        let [first, alias] = self.places.rows(g, &self.shares, 2).two_columns(0);
        let (first, alias) = (first.to_bits().cast_signed(), alias.to_bits().cast_signed());
        g.put(&mut self.states, low(scaled).simd_gt(high(first)).select(alias, low(first)));
    }
}
