//! The table after each sweep of dynamic programming.

use std::io::Write;
use std::ops::ControlFlow;

use anyhow::{Result, bail};
use learners::dp::{self, Iteration, SolveMethod};
use mdp_core::{Mdp, bellman};
use serde_json::json;

use super::table;
use crate::cli::json;
use crate::cli::text::number;

/// The most states times sweeps, since every table is held until the last is known.
const MAX_VALUES: usize = 10_000_000;

/// The values at the start, and after each of at most `count` iterations.
fn tables(mdp: &Mdp, iteration: Iteration, count: usize) -> Result<Vec<Vec<f64>>> {
    if mdp.states() * count > MAX_VALUES {
        bail!(
            "the states times the sweeps of a trace may be at most 10 million; give fewer --steps"
        );
    }
    let mut tables = Vec::new();
    dp::watch(mdp, iteration, |_, values| {
        tables.push(values.to_vec());
        if tables.len() > count { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(tables)
}

pub fn print_json(mdp: &Mdp, iteration: Iteration, count: usize) -> Result<()> {
    let report = |values: &Vec<f64>| table::reported(mdp, values);
    let sweeps = Vec::from_iter(tables(mdp, iteration, count)?[1..].iter().map(report));
    json::print(&json!({ "states": table::state_labels(mdp), "sweeps": sweeps }))
}

pub fn write(out: &mut impl Write, mdp: &Mdp, iteration: Iteration, count: usize) -> Result<()> {
    let tables = tables(mdp, iteration, count)?;
    let unit = match iteration {
        Iteration::Control(SolveMethod::PolicyIteration | SolveMethod::ModifiedPolicyIteration) => {
            "Iteration"
        }
        _ => "Sweep",
    };
    writeln!(
        out,
        "The method is {}, and γ = {}. Every value starts at 0.",
        iteration.name(),
        mdp.gamma()
    )?;
    writeln!(out, "Beside the values are all the actions that are greedy for them.")?;
    for (index, [before, after]) in (1..).zip(tables.array_windows()) {
        let changes = before.iter().zip(after).map(|(before, after)| (after - before).abs());
        match changes.fold(0.0, f64::max) {
            0.0 => writeln!(out, "\n{unit} {index}: no value changes.")?,
            most => {
                writeln!(out, "\n{unit} {index}: the largest change is {}.", number(most, 0.0))?
            }
        }
        write!(out, "{}", table::show(mdp, after, Some(&bellman::action_values(mdp, after))))?;
    }
    Ok(())
}
