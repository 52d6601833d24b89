//! Step sizes and exploration rates that stay constant, or decay.

use std::fmt;
use std::str::FromStr;

use super::math::{exp, ln, raise};

/// A number from 0 to 1 that may decay with a count, which starts at 1.
///
/// It is written as a constant, as `C/(B+n)^P`, or as `C*R^n`. The count is `n`, `t` or `e`: see
/// [`Clock`]. A floor follows two dots.
///
/// ```
/// use learners::{Clock, Schedule};
///
/// let alpha: Schedule = "10/(9+n)".parse()?;
/// assert_eq!([alpha.at(1.0), alpha.at(11.0)], [1.0, 0.5]);
///
/// let epsilon = Schedule::geometric(1.0, 0.99, Clock::Episodes)?.with_floor(0.05)?;
/// assert_eq!(epsilon.to_string(), "0.99^e..0.05");
/// assert_eq!(epsilon.at(1000.0), 0.05);
/// # Ok::<(), learners::ScheduleError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Schedule {
    /// The value is `scale` / (`offset` + count)^`power`, or `scale` · `ratio`^count.
    scale: f64,
    offset: f64,
    /// 0 unless the decay is polynomial.
    power: f64,
    /// 1 unless the decay is geometric.
    ratio: f64,
    floor: f64,
    clock: Option<Clock>,
}

/// What a schedule counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    /// `n`: the visits to the entry or the state in question.
    Visits,
    /// `t`: the steps of the run.
    Steps,
    /// `e`: the episodes of the run.
    Episodes,
}

const CLOCKS: [(&str, Clock); 3] =
    [("n", Clock::Visits), ("t", Clock::Steps), ("e", Clock::Episodes)];

/// The text or the numbers are not a [`Schedule`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "give a number from 0 to 1, or a decay that starts no higher than 1, such as 1/n, 10/(9+n), \
     1/t^0.7 or 0.99^e, where n counts visits, t steps and e episodes; 0.99^e..0.05 stops at 0.05"
)]
pub struct ScheduleError;

impl Schedule {
    /// The same `value` for ever.
    pub fn constant(value: f64) -> Result<Self, ScheduleError> {
        Self::fixed(value).checked(true)
    }

    /// `scale` / (`offset` + count)^`power`
    pub fn polynomial(
        scale: f64,
        offset: f64,
        power: f64,
        clock: Clock,
    ) -> Result<Self, ScheduleError> {
        let positive = |number: f64| number > 0.0 && number.is_finite();
        Self { offset, power, clock: Some(clock), ..Self::fixed(scale) }
            .checked(positive(power) && positive(offset + 1.0))
    }

    /// `scale` · `ratio`^count
    pub fn geometric(scale: f64, ratio: f64, clock: Clock) -> Result<Self, ScheduleError> {
        Self { ratio, clock: Some(clock), ..Self::fixed(scale) }.checked(0.0 < ratio && ratio < 1.0)
    }

    /// The same decay, until it reaches `floor`.
    pub fn with_floor(self, floor: f64) -> Result<Self, ScheduleError> {
        let is_below = (0.0..=self.at(1.0)).contains(&floor);
        Self { floor, ..self }.checked(is_below && self.clock.is_some())
    }

    pub(crate) const fn fixed(value: f64) -> Self {
        Self { scale: value, offset: 0.0, power: 0.0, ratio: 1.0, floor: 0.0, clock: None }
    }

    /// Starts at 1, and has halved after `scale` more counts.
    pub(crate) const fn harmonic(scale: f64, clock: Clock) -> Self {
        Self { offset: scale - 1.0, power: 1.0, clock: Some(clock), ..Self::fixed(scale) }
    }

    /// The value when the count is `count`.
    #[inline(always)]
    pub fn at(&self, count: f64) -> f64 {
        // Only the usual decay is inlined, to keep the loops small.
        #[inline(never)]
        fn unusual(scale: f64, offset: f64, power: f64, ratio: f64, count: f64) -> f64 {
            match power {
                0.0 if ratio == 1.0 => scale,
                0.0 => scale * exp(count * ln(ratio)),
                0.5 => scale / (offset + count).sqrt(),
                _ => scale * raise(offset + count, -power),
            }
        }
        let Self { scale, offset, power, ratio, floor, .. } = *self;
        let value = if power == 1.0 {
            scale / (offset + count)
        } else {
            std::hint::cold_path();
            unusual(scale, offset, power, ratio, count)
        };
        if floor > value { floor } else { value }
    }

    /// The value in the long run.
    pub fn limit(&self) -> f64 {
        if self.clock.is_none() { self.scale } else { self.floor }
    }

    /// What it counts, unless it is constant.
    pub fn clock(&self) -> Option<Clock> {
        self.clock
    }

    fn checked(self, is_valid: bool) -> Result<Self, ScheduleError> {
        // A decay such as 8/(3+n)^1.5 starts at 1, give or take its rounding.
        let highest = if self.clock.is_some() { 1.0 + 1e-14 } else { 1.0 };
        let starts_in_range = self.scale >= 0.0 && self.at(1.0) <= highest;
        if is_valid && starts_in_range { Ok(self) } else { Err(ScheduleError) }
    }
}

impl FromStr for Schedule {
    type Err = ScheduleError;

    fn from_str(text: &str) -> Result<Self, ScheduleError> {
        let number = |text: &str| text.parse::<f64>().map_err(|_| ScheduleError);
        let clock = |text: &str| {
            CLOCKS.iter().find(|(name, _)| *name == text).map(|pair| pair.1).ok_or(ScheduleError)
        };
        let text = text.replace(' ', "");
        if let Some((decay, floor)) = text.split_once("..").or_else(|| text.split_once(">=")) {
            return decay.parse::<Self>()?.with_floor(number(floor)?);
        }
        if let Some((scale, divisor)) = text.split_once('/') {
            let (base, power) = divisor.split_once('^').unwrap_or((divisor, "1"));
            let sum = base.strip_prefix('(').and_then(|sum| sum.strip_suffix(')'));
            let (a, b) = sum.map_or(("0", base), |sum| sum.split_once('+').unwrap_or(("0", sum)));
            let (offset, count) = if clock(a).is_ok() { (b, a) } else { (a, b) };
            let [scale, offset, power] = [scale, offset, power].map(number);
            return Self::polynomial(scale?, offset?, power?, clock(count)?);
        }
        let Some((product, count)) = text.split_once('^') else {
            return Self::constant(number(&text)?);
        };
        let (scale, ratio) = product.split_once('*').unwrap_or(("1", product));
        Self::geometric(number(scale)?, number(ratio)?, clock(count)?)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { scale, offset, power, ratio, floor, clock } = *self;
        let count = CLOCKS.iter().find(|pair| Some(pair.1) == clock).map_or("", |pair| pair.0);
        match power {
            0.0 if clock.is_none() => write!(f, "{scale}")?,
            0.0 if scale == 1.0 => write!(f, "{ratio}^{count}")?,
            0.0 => write!(f, "{scale}*{ratio}^{count}")?,
            _ if offset == 0.0 => write!(f, "{scale}/{count}")?,
            _ => write!(f, "{scale}/({offset}+{count})")?,
        }
        if power != 0.0 && power != 1.0 {
            write!(f, "^{power}")?;
        }
        if floor > 0.0 { write!(f, "..{floor}") } else { Ok(()) }
    }
}

/// A [`Schedule`] during a run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rate {
    pub schedule: Schedule,
    /// The value for the coming step, unless the schedule counts visits.
    pub value: f64,
    count: f64,
}

impl Rate {
    pub fn new(schedule: Schedule) -> Self {
        Self { schedule, value: schedule.at(1.0), count: 1.0 }
    }

    pub fn counts_visits(&self) -> bool {
        self.schedule.clock == Some(Clock::Visits)
    }

    /// The value at the coming visit to `entry`.
    #[inline(always)]
    pub fn peek(&self, visits: &[f64], entry: usize) -> f64 {
        if visits.is_empty() { self.value } else { self.schedule.at(visits[entry] + 1.0) }
    }

    /// Counts that visit, and returns its value.
    #[inline(always)]
    pub fn visit(&self, visits: &mut [f64], entry: usize) -> f64 {
        if visits.is_empty() {
            return self.value;
        }
        visits[entry] += 1.0;
        self.schedule.at(visits[entry])
    }

    /// Whether [`tick`](Self::tick) does anything.
    pub fn is_timed(&self) -> bool {
        matches!(self.schedule.clock, Some(Clock::Steps | Clock::Episodes))
    }

    /// Moves on past a step, which may be the last of its episode.
    #[inline(always)]
    pub fn tick(&mut self, is_last: bool) {
        self.tick_after(is_last, None);
    }

    /// The same, taking the value from an `other` run's rate if that is at the new count.
    #[inline(always)]
    pub fn tick_after(&mut self, is_last: bool, other: Option<&Self>) {
        if self.schedule.clock == Some(Clock::Steps) || (is_last && self.is_timed()) {
            self.count += 1.0;
            self.value = match other {
                Some(other) if other.count == self.count => other.value,
                _ => self.schedule.at(self.count),
            };
        }
    }
}
