//! Whether [sweeps](super::gauss_seidel) are going well enough to go on with.

use crate::dp::proof::higher;

/// They are judged after this many sweeps of every block, or this many once they are over-relaxed.
const PERIOD: usize = 40;
const RELAXED_PERIOD: usize = 250;
/// In each period, the largest change must fall by this factor, or this share of the blocks settle.
const MIN_FALL: f64 = 3.0;
const MIN_SHARE: f64 = 0.03;
/// Over-relaxed sweeps are diverging once the change has grown by this factor.
const MAX_GROWTH: f64 = 1e4;

#[derive(PartialEq)]
pub enum NextMove {
    GoOn,
    OverRelax,
    Diverging,
    Stalled,
}

#[derive(Default)]
pub struct Pace {
    blocks: usize,
    /// The blocks swept in this period.
    swept: usize,
    /// The largest change in the second half of this period, and in that of the last.
    change: f64,
    pub earlier_change: f64,
    earlier_settled: usize,
    /// The change at which over-relaxation began.
    relaxed_at: Option<f64>,
    /// Whether an over-relaxed period has gone badly.
    warned: bool,
}

impl Pace {
    pub fn new(blocks: usize) -> Self {
        Self { blocks, earlier_change: f64::INFINITY, ..Self::default() }
    }

    /// Takes note of one pass over `swept` blocks, after which the first `settled` are done.
    pub fn judge(&mut self, swept: usize, change: f64, settled: usize) -> NextMove {
        if self.relaxed_at.is_some_and(|start| change > MAX_GROWTH * start) {
            return NextMove::Diverging;
        }
        let period = self.blocks * if self.relaxed_at.is_some() { RELAXED_PERIOD } else { PERIOD };
        self.swept += swept;
        if 2 * self.swept >= period {
            self.change = higher(self.change, change);
        }
        if self.swept < period {
            return NextMove::GoOn;
        }
        let falls = MIN_FALL * self.change < self.earlier_change;
        let advances = (settled - self.earlier_settled) as f64 > MIN_SHARE * self.blocks as f64;
        (self.swept, self.earlier_settled) = (0, settled);
        self.earlier_change = std::mem::take(&mut self.change);
        if falls || advances {
            NextMove::GoOn
        } else if self.relaxed_at.is_none() {
            self.relaxed_at = Some(self.earlier_change);
            NextMove::OverRelax
        } else if !std::mem::replace(&mut self.warned, true) {
            // While the policy is still changing, the values may hold their pace for a while.
            NextMove::GoOn
        } else {
            NextMove::Stalled
        }
    }
}
