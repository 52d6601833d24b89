//! `tabrl trace`, which shows a method at work.

mod steps;
mod table;

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;

use anyhow::{Result, bail};
use learners::dp::{self, Iteration, SolveMethod};
use learners::{PolicySource, Task, Trace};
use mdp_core::formats::ModelSource;
use mdp_core::random::Seed;
use mdp_core::settings::{Spec, Whole};
use mdp_core::{Mdp, bellman};
use serde_json::json;

use super::inputs::{load, read_policy};
use super::text::{self, note, number};
use crate::{Catalog, Experiment, ModelEntry, Plan};

const MAX_STEPS: usize = 100_000;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tabrl trace gridworld --learner value-iteration\n  \
    tabrl trace gridworld --learner q-learning:alpha=0.5 --steps 5")]
pub struct TraceArgs {
    /// A file, or a built-in name with any settings
    #[arg(value_name = "MODEL", default_value = "gridworld")]
    model: String,
    /// A learner with any settings, or a method of dynamic programming: value-iteration,
    /// gauss-seidel, policy-iteration, modified-policy-iteration or policy-evaluation
    #[arg(long, value_name = "NAME", default_value = "q-learning")]
    learner: Spec,
    /// How many steps or sweeps to show
    #[arg(long, value_name = "N", default_value = "10")]
    steps: Whole<usize>,
    /// The master seed. The run is the first of `compare --starts model` with that seed
    #[arg(long, value_name = "N", default_value = "0")]
    seed: Whole<u64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    entry: ModelEntry,
    #[command(flatten)]
    source: ModelSource,
}

impl TraceArgs {
    pub fn run(self) -> Result<()> {
        if !(1..=MAX_STEPS).contains(&self.steps.0) {
            bail!("a trace shows from 1 to 100,000 steps; change --steps");
        }
        let (name, mut out) = (self.learner.name.as_str(), BufWriter::new(io::stdout()));
        match SolveMethod::TEXTBOOK.into_iter().find(|method| method.name() == name) {
            None if name != Iteration::PREDICTION => self.trace_learner(&mut out)?,
            method => self.trace_sweeps(&mut out, method)?,
        }
        Ok(out.flush()?)
    }

    /// With no `method`, it evaluates a policy.
    fn trace_sweeps(&self, out: &mut impl Write, method: Option<SolveMethod>) -> Result<()> {
        let (name, policy) = (&self.learner.name, self.entry.policy.clone());
        let applies = ModelEntry { policy: policy.filter(|_| method.is_none()), ..<_>::default() };
        if !self.learner.settings.is_empty() || self.entry != applies {
            bail!(
                "{name} reads the model and takes no steps, so it has no settings, --time-limit, \
                 --behavior or --aliased. Only policy-evaluation takes a --policy"
            );
        }
        let mdp = load(&self.model, &self.source)?.unrolled()?;
        if mdp.criterion().has_gain() {
            bail!("{name} needs a discount; give --gamma, or trace differential-q");
        }
        let policy = PolicySource::named(self.entry.policy.as_deref().unwrap_or("uniform"));
        let policy = read_policy(&policy, &mdp)?;
        let iteration = method.map_or(Iteration::Prediction(&policy), Iteration::Control);
        match self.json {
            true => print_sweeps_json(&mdp, iteration, self.steps.0),
            false => write_sweeps(out, &mdp, iteration, self.steps.0),
        }
    }

    /// The learner is built by the code of `compare`, so that it has the same defaults.
    fn trace_learner(&self, out: &mut impl Write) -> Result<()> {
        let source = ModelSource { name: self.model.clone(), ..self.source.clone() };
        let experiment = Experiment {
            models: vec![ModelEntry { source, ..self.entry.clone() }],
            learners: vec![self.learner.clone().into()],
            ..Experiment::default()
        };
        let Plan { models, configs, .. } = Plan::new(&experiment, &Catalog::default())?;
        let (model, prepared, seed) = (&models[0], &configs[0], Seed::new(self.seed.0, 0));
        model.notices.iter().for_each(note);
        let learner = prepared.algorithm.learner(&Task::of(&model.world), seed);
        let trace = Trace::new(learner, &model.world, seed);
        match self.json {
            true => steps::print_json(&model.mdp, trace, self.steps.0),
            false => steps::write(out, &model.mdp, &prepared.config.spec, trace, self.steps.0),
        }
    }
}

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

fn print_sweeps_json(mdp: &Mdp, iteration: Iteration, count: usize) -> Result<()> {
    let report = |values: &Vec<f64>| table::reported(mdp, values);
    let sweeps = Vec::from_iter(tables(mdp, iteration, count)?[1..].iter().map(report));
    text::print_json(&json!({ "states": table::state_labels(mdp), "sweeps": sweeps }))
}

fn write_sweeps(out: &mut impl Write, mdp: &Mdp, iteration: Iteration, count: usize) -> Result<()> {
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
