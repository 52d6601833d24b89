//! Policy evaluation by Jacobi sweeps on every thread, for policies that soon forget where they began.
//!
//! A sweep shrinks the error that all states share by only γ, but evens out the rest as fast as the
//! chain mixes. So after each sweep, the constant that balances the residuals is added everywhere.

use mdp_core::Mdp;
use rayon::prelude::*;

use crate::dp::Progress;
use crate::dp::guess::Guess;
use crate::dp::linear::krylov::{self, System};
use crate::dp::linear::policy_rows::{LONG, PolicyRow, PolicyRows, RowChunk};
use crate::dp::numbers::{NOISE, higher};

/// Sweeps are given up when this many in a row leave more than this share of the residual.
const PATIENCE: usize = 6;
const MIN_FALL: f64 = 0.3;
/// The most products of the Krylov method for one policy.
const MAX_PRODUCTS: usize = 60;

#[derive(Default)]
pub struct Jacobi {
    rows: PolicyRows,
    swept: Vec<f64>,
}

impl Jacobi {
    /// Sweeps until the residual is within `goal`. Returns false if it falls too slowly.
    pub fn evaluate(
        &mut self,
        mdp: &Mdp,
        guess: &mut Guess,
        goal: f64,
        progress: &Progress,
    ) -> bool {
        self.rows.pack(mdp, &guess.actions);
        self.swept.resize(mdp.states(), 0.0);
        let Self { rows: PolicyRows { chunks, length }, swept } = self;
        let length = *length;
        let exit_chance: f64 = chunks
            .iter()
            .map(|chunk| chunk.rows.iter().map(|row| row.exit_chance).sum::<f64>())
            .sum();

        // Beside long rows, the vector operations of a Krylov method cost nothing.
        if mdp.outcome_count() >= LONG as usize * mdp.shape().pairs() && mdp.gamma() < 1.0 {
            let (system, mut products) = (Equations { mdp, chunks, length }, MAX_PRODUCTS);
            let done =
                krylov::solve(&system, &mut guess.values, goal, &mut products, Some(progress));
            progress.record((MAX_PRODUCTS - products) * mdp.states(), goal);
            return done;
        }
        let mut residuals = Vec::new();
        while !progress.is_cancelled() {
            let values = &guess.values;
            let parts =
                chunks.par_iter().zip(swept.par_chunks_mut(length)).zip(values.par_chunks(length));
            let sweep =
                |((chunk, new), old): ((&RowChunk, _), _)| chunk.sweep(mdp, values, old, new);
            let shift = parts.map(sweep).collect::<Vec<f64>>().iter().sum::<f64>() / exit_chance;
            if !shift.is_finite() {
                return false;
            }
            let parts = chunks.par_iter().zip(swept.par_chunks(length));
            let (residual, size) = parts
                .zip(guess.values.par_chunks_mut(length))
                .map(|((chunk, swept), values)| chunk.shift(shift, swept, values))
                .reduce(|| (0.0, 0.0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
            progress.record(mdp.states(), residual);
            if residual <= goal.max(0.5 * NOISE * size) {
                return true;
            }
            if residuals
                .iter()
                .nth_back(PATIENCE - 1)
                .is_some_and(|earlier| residual > MIN_FALL * earlier)
            {
                return residual <= 4.0 * NOISE * size;
            }
            residuals.push(residual);
        }
        true
    }
}

/// The policy's equations, for the Krylov method.
struct Equations<'a> {
    mdp: &'a Mdp,
    chunks: &'a [RowChunk],
    length: usize,
}

impl Equations<'_> {
    /// `output` ← `combine`(row, γ P `input` − `input`)
    fn apply(
        &self,
        input: &[f64],
        output: &mut [f64],
        combine: impl Fn(&PolicyRow, f64) -> f64 + Sync,
    ) {
        let parts = output.par_chunks_mut(self.length).zip(input.par_chunks(self.length));
        parts.zip(self.chunks).for_each(|((output, own), chunk)| {
            chunk.for_each_row(self.mdp, input, |index, row, future| {
                output[index] = combine(row, future - own[index]);
            });
        });
    }
}

impl System for Equations<'_> {
    fn residuals(&self, values: &[f64], output: &mut [f64]) {
        self.apply(values, output, |row, drift| row.reward + drift);
    }

    fn product(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        self.apply(input, output, |_, drift| -drift);
    }

    fn exit_chances(&self) -> Vec<f64> {
        let rows = self.chunks.iter().flat_map(|chunk| &chunk.rows);
        rows.map(|row| if row.length == 0 { 1.0 } else { row.exit_chance }).collect()
    }
}

impl RowChunk {
    /// `new` ← T^π `values`. Returns the sum of the changes from `old`.
    fn sweep(&self, mdp: &Mdp, values: &[f64], old: &[f64], new: &mut [f64]) -> f64 {
        let mut total = 0.0;
        self.for_each_row(mdp, values, |index, row, future| {
            new[index] = row.reward + future;
            total += new[index] - old[index];
        });
        total
    }

    /// V ← T^π (V + `shift`). Returns the largest residual of V + `shift`, and the largest value.
    fn shift(&self, shift: f64, swept: &[f64], values: &mut [f64]) -> (f64, f64) {
        let (mut residual, mut size) = (0.0f64, 0.0f64);
        for ((value, swept), row) in values.iter_mut().zip(swept).zip(&self.rows) {
            residual = higher(residual, (swept - *value - row.exit_chance * shift).abs());
            *value = if row.length == 0 { *swept } else { swept + (1.0 - row.exit_chance) * shift };
            size = higher(size, value.abs());
        }
        (residual, size)
    }
}
