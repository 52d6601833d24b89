//! Values that are being learned, with their step sizes.

use std::ops::{Deref, DerefMut};

use mdp_core::settings::{SettingError, Settings};

use super::StepSize;
use crate::Schedule;
use crate::rule::move_toward;

/// How a table starts, and how fast it changes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct TableSettings {
    pub alpha: StepSize,
    pub initial: f64,
}

impl TableSettings {
    /// Reads `alpha` and `initial`.
    pub fn read(settings: &mut Settings, default_alpha: StepSize) -> Result<Self, SettingError> {
        let alpha = settings.get("alpha", default_alpha)?;
        if alpha.schedule(1.0).at(1.0) == 0.0 {
            return Err(settings.refuse("alpha", "give a step size above 0"));
        }
        Ok(Self { alpha, initial: Self::read_initial(settings)? })
    }

    pub fn read_initial(settings: &mut Settings) -> Result<f64, SettingError> {
        settings.number("initial", 0.0, -1e100..=1e100)
    }
}

/// V by state, or Q by pair. It dereferences to its values.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    values: Vec<f64>,
    alpha: Schedule,
    /// The updates of each entry; empty unless α depends on them.
    visits: Vec<f64>,
    steps: f64,
}

impl Table {
    pub fn new(
        entries: usize,
        TableSettings { alpha, initial }: TableSettings,
        gamma: f64,
    ) -> Self {
        let alpha = alpha.schedule(gamma);
        let visits = vec![0.0; if alpha.counts_visits() { entries } else { 0 }];
        Self { values: vec![initial; entries], alpha, visits, steps: 0.0 }
    }

    /// Counts a step of the run.
    #[inline(always)]
    pub fn tick(&mut self) {
        self.steps += 1.0;
    }

    /// The steps of the run so far, the current one included.
    pub fn steps(&self) -> f64 {
        self.steps
    }

    /// Counts an update of `entry`, and returns its step size α.
    #[inline(always)]
    pub fn visit(&mut self, entry: usize) -> f64 {
        match self.visits.get_mut(entry) {
            Some(visits) => {
                *visits += 1.0;
                self.alpha.at(*visits)
            }
            None => self.alpha.at(self.steps),
        }
    }

    /// Moves `entry` toward `target` by its step size.
    #[inline(always)]
    pub fn learn(&mut self, entry: usize, target: f64) {
        let alpha = self.visit(entry);
        self[entry] = move_toward(self[entry], alpha, target);
    }
}

impl Deref for Table {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.values
    }
}

impl DerefMut for Table {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }
}
