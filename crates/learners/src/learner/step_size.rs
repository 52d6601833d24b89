//! The step size α, which by default follows the discount.

use std::str::FromStr;

use mdp_core::settings::{SettingError, Settings};
use mdp_core::{Transition, effective_horizon};

use super::{Clock, Rate, Schedule, ScheduleError, Task};

/// α, as a setting.
#[derive(Debug, Clone, Copy, PartialEq, derive_more::Display, derive_more::From)]
#[non_exhaustive]
#[display(rename_all = "lowercase")]
pub enum StepSize {
    /// h/(h−1+n), where h is the effective horizon, and at least 10.
    ///
    /// A bootstrapped value sheds its initial error like n^(−h(1−γ)). At γ = 0.99 a fixed h of 10
    /// would leave 40% of it after 100,000 visits.
    Auto,
    /// h/(5h−1+n), where h is twice the effective horizon, and at least 30. It begins at 0.2.
    ///
    /// With large first steps, the two tables of Double Q-learning drift apart and can stay so, and
    /// accumulating traces overshoot.
    Gentle,
    /// For prediction: as [`StepSize::for_lookahead`] gives it. The h of [`StepSize::Auto`] stands in
    /// for the horizon of the policy, unless an experiment has worked that out.
    #[display("scaled")]
    Scaled {
        /// The rewards that a target holds, if its episode is not cut first.
        lookahead: f64,
        /// Whether the traces of so many visits add up.
        accumulates: bool,
    },
    /// This schedule, whatever the task.
    #[from]
    Given(Schedule),
}

impl StepSize {
    /// [`Self::Scaled`] for a method that looks one step ahead.
    pub(crate) const SCALED: Self = Self::Scaled { lookahead: 1.0, accumulates: false };

    /// Reads `alpha`.
    pub fn read(settings: &mut Settings, default: Self) -> Result<Self, SettingError> {
        match settings.get("alpha", default)? {
            Self::Given(alpha) if alpha.at(1.0) == 0.0 => {
                Err(settings.refuse("alpha", "give a step size above 0"))
            }
            alpha => Ok(alpha),
        }
    }

    /// What the setting means for this task.
    pub fn schedule(self, task: &Task) -> Schedule {
        let horizon = Self::auto_horizon(task.gamma);
        match self {
            Self::Given(schedule) => schedule,
            Self::Auto => Schedule::harmonic(horizon, Clock::Visits),
            Self::Scaled { lookahead, accumulates } => {
                Self::for_lookahead(lookahead, accumulates, task.time_limit, horizon)
            }
            Self::Gentle => {
                let h = (2.0 * horizon).max(30.0);
                Schedule::polynomial(h, 5.0 * h - 1.0, 1.0, Clock::Visits)
                    .expect("it begins at 0.2")
            }
        }
    }

    /// The h of [`StepSize::Auto`].
    pub fn auto_horizon(gamma: f64) -> f64 {
        Some(effective_horizon(gamma).round())
            .filter(|h| h.is_finite())
            .map_or(10.0, |h| h.max(10.0))
    }

    /// h/(h−1+n) for a target that holds `lookahead` rewards, where an episode has `horizon`
    /// discounted steps.
    ///
    /// The target keeps (1 − 1/horizon)^lookahead of the table's own error, and h is 1 over the rest.
    /// The initial error then falls like 1/n, and any larger h only adds noise. A trace that
    /// `accumulates` may reach `lookahead`, so α then begins at its reciprocal, and cannot overshoot.
    ///
    /// ```
    /// use learners::StepSize;
    ///
    /// assert_eq!(StepSize::for_lookahead(1.0, false, 100, 20.0).to_string(), "20/(19+n)");
    /// assert_eq!(StepSize::for_lookahead(5.0, true, 100, 98.0).to_string(), "20/(99+n)");
    /// assert_eq!(StepSize::for_lookahead(f64::INFINITY, false, 100, 10.0).to_string(), "1/n");
    /// ```
    pub fn for_lookahead(
        lookahead: f64,
        accumulates: bool,
        time_limit: u32,
        horizon: f64,
    ) -> Schedule {
        // No target looks past the cut of its episode, which is half the time limit away on average.
        let lookahead = lookahead.min(f64::from(time_limit) / 2.0).max(1.0);
        let shed = -libm::expm1(lookahead * libm::log1p(-1.0 / horizon.max(1.0)));
        let h = shed.recip().round();
        match Schedule::polynomial(h, (h * lookahead).round() - 1.0, 1.0, Clock::Visits) {
            Ok(gentler) if accumulates => gentler,
            _ => Schedule::harmonic(h, Clock::Visits),
        }
    }
}

impl FromStr for StepSize {
    type Err = ScheduleError;

    fn from_str(text: &str) -> Result<Self, ScheduleError> {
        match text {
            "auto" => Ok(Self::Auto),
            "gentle" => Ok(Self::Gentle),
            "scaled" => Ok(Self::SCALED),
            _ => text.parse().map(Self::Given),
        }
    }
}

/// The step sizes of one table during a run, with the counts that they need.
///
/// ```
/// let mut alpha = learners::StepSizes::new("1/n".parse()?, 2);
/// assert_eq!([0, 0, 1].map(|entry| alpha.visit(entry)), [1.0, 0.5, 1.0]);
/// # Ok::<(), learners::ScheduleError>(())
/// ```
#[derive(Debug, Clone)]
pub struct StepSizes {
    alpha: Rate,
    visits: Vec<f64>,
}

impl StepSizes {
    /// The step sizes of a table of `entries` values.
    pub fn new(schedule: Schedule, entries: usize) -> Self {
        let alpha = Rate::new(schedule);
        Self { alpha, visits: vec![0.0; if alpha.counts_visits() { entries } else { 0 }] }
    }

    /// Counts an update of `entry`, and returns its step size α.
    pub fn visit(&mut self, entry: usize) -> f64 {
        self.alpha.visit(&mut self.visits, entry)
    }

    /// Counts a real step, after its updates.
    #[inline(always)]
    pub fn observe(&mut self, step: &Transition) {
        self.alpha.tick(step.is_last());
    }
}
