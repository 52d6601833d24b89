//! The step size α, which by default follows the discount.

use std::fmt;
use std::str::FromStr;

use mdp_core::effective_horizon;

use crate::schedule::Clock;
use crate::{Schedule, ScheduleError};

/// 10/(9+n): the default wherever no discount calls for a slower decay.
pub(crate) const BRISK: Schedule = Schedule::harmonic(10.0, Clock::Visits);

/// α, as the user gave it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum StepSize {
    /// h/(h−1+n), where h is the effective horizon, and at least 10.
    ///
    /// A bootstrapped value sheds its initial error like n^(−h(1−γ)). At γ = 0.99 a fixed h of 10
    /// would leave 40% of it after 100,000 visits.
    Auto,
    Given(Schedule),
}

impl StepSize {
    pub fn schedule(self, gamma: f64) -> Schedule {
        match (self, effective_horizon(gamma).round()) {
            (Self::Given(schedule), _) => schedule,
            (Self::Auto, ..=10.0 | f64::INFINITY) => BRISK,
            (Self::Auto, horizon) => Schedule::harmonic(horizon, Clock::Visits),
        }
    }

    pub fn counts_visits(self) -> bool {
        self.schedule(1.0).counts_visits()
    }
}

impl FromStr for StepSize {
    type Err = ScheduleError;

    fn from_str(text: &str) -> Result<Self, ScheduleError> {
        if text == "auto" { Ok(Self::Auto) } else { text.parse().map(Self::Given) }
    }
}

impl fmt::Display for StepSize {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Given(schedule) => schedule.fmt(f),
        }
    }
}
