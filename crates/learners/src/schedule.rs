//! Step sizes and exploration rates that stay constant, or decay.

use std::fmt;
use std::str::FromStr;

/// A number from 0 to 1: a constant, or `C/(B+n)^P`, which decays with a count that starts at 1.
///
/// The count is `n`, the visits to the entry or state in question, or `t`, the steps of the run.
///
/// ```
/// let alpha: learners::Schedule = "10/(9+n)".parse()?;
/// assert_eq!(alpha.at(1.0), 1.0);
/// assert_eq!(alpha.at(11.0), 0.5);
/// assert!("1/t^0.5".parse::<learners::Schedule>().is_ok());
/// # Ok::<(), learners::ScheduleError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Schedule {
    scale: f64,
    offset: f64,
    power: f64,
    clock: Clock,
}

/// What a schedule counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clock {
    Nothing,
    Steps,
    Visits,
}

/// The text or the number is not a [`Schedule`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "give a number from 0 to 1, or a decay that starts no higher than 1, such as 1/n, 10/(9+n) or \
     1/t^0.7, where n counts visits and t steps"
)]
pub struct ScheduleError;

impl Schedule {
    /// The same `value` for ever.
    pub fn constant(value: f64) -> Result<Self, ScheduleError> {
        Self::fixed(value).checked()
    }

    pub(crate) const fn fixed(value: f64) -> Self {
        Self { scale: value, offset: 0.0, power: 1.0, clock: Clock::Nothing }
    }

    /// Starts at 1, and has halved after `scale` more counts.
    pub(crate) const fn harmonic(scale: f64, clock: Clock) -> Self {
        Self { scale, offset: scale - 1.0, power: 1.0, clock }
    }

    /// The value when the count is `count`.
    #[inline(always)]
    pub fn at(&self, count: f64) -> f64 {
        let mut value = [count];
        self.at_each(&mut value);
        value[0]
    }

    /// Replaces each count by the value at it, which lets one instruction divide several.
    #[inline(always)]
    pub(crate) fn at_each<const N: usize>(&self, counts: &mut [f64; N]) {
        let Self { scale, offset, power, clock } = *self;
        let counts = counts.iter_mut();
        match clock {
            Clock::Nothing => counts.for_each(|n| *n = scale),
            _ if power == 1.0 => counts.for_each(|n| *n = scale / (offset + *n)),
            _ => counts.for_each(|n| *n = scale / raise(offset + *n, power)),
        }
    }

    /// The value in the long run.
    pub fn limit(&self) -> f64 {
        if self.clock == Clock::Nothing { self.scale } else { 0.0 }
    }

    #[inline(always)]
    pub(crate) fn decays(&self) -> bool {
        self.clock != Clock::Nothing
    }

    #[inline(always)]
    pub(crate) fn counts_visits(&self) -> bool {
        self.clock == Clock::Visits
    }

    fn checked(self) -> Result<Self, ScheduleError> {
        let positive = |number: f64| number > 0.0 && number.is_finite();
        let decays = positive(self.power) && positive(self.offset + 1.0);
        let first = match self.clock {
            Clock::Nothing => self.scale,
            _ => self.scale / libm::pow(self.offset + 1.0, self.power),
        };
        if decays && (0.0..=1.0).contains(&first) { Ok(self) } else { Err(ScheduleError) }
    }
}

impl FromStr for Schedule {
    type Err = ScheduleError;

    fn from_str(text: &str) -> Result<Self, ScheduleError> {
        let number = |text: &str| text.parse::<f64>().map_err(|_| ScheduleError);
        let text = text.replace(' ', "");
        let Some((scale, divisor)) = text.split_once('/') else {
            return Self::constant(number(&text)?);
        };
        let (base, power) = divisor.split_once('^').unwrap_or((divisor, "1"));
        let terms = match base.strip_prefix('(').and_then(|sum| sum.strip_suffix(')')) {
            Some(sum) => sum.split_once('+').unwrap_or(("0", sum)),
            None => ("0", base),
        };
        let (offset, clock) = match terms {
            (offset, "n") | ("n", offset) => (offset, Clock::Visits),
            (offset, "t") | ("t", offset) => (offset, Clock::Steps),
            _ => return Err(ScheduleError),
        };
        Self { scale: number(scale)?, offset: number(offset)?, power: number(power)?, clock }
            .checked()
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { scale, offset, power, clock } = *self;
        let count = if clock == Clock::Visits { 'n' } else { 't' };
        match clock {
            Clock::Nothing => write!(f, "{scale}")?,
            _ if offset == 0.0 => write!(f, "{scale}/{count}")?,
            _ => write!(f, "{scale}/({offset}+{count})")?,
        }
        if power == 1.0 { Ok(()) } else { write!(f, "^{power}") }
    }
}

/// A positive `base` to a power, the same on every machine. `libm::pow` takes three times as long,
/// for last digits that no step size needs.
#[inline(always)]
pub(crate) fn raise(base: f64, power: f64) -> f64 {
    if power == 0.5 { base.sqrt() } else { libm::exp(power * libm::log(base)) }
}
