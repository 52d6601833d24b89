//! An answer for a person to read.

use std::io::{self, Write};

use mdp_core::{Criterion, GridLayout, effective_horizon};
use rayon::prelude::*;

use crate::cli::text::{aligned, bound, by_states, number, printable, with_flags};
use crate::exact::{Answer, Extras};
use crate::report::grid;

/// The most states that are printed without `--all`, and how many are printed of more.
const MAX_STATES: usize = 1000;
const SAMPLE: usize = 20;
/// The widest grid that is printed without `--all`.
const WIDEST_GRID: usize = 30;

/// Writes the `answer` under its `title`. Of a large model it shows the first states, unless `all`.
pub fn write(
    out: &mut impl Write,
    title: &str,
    answer: &Answer,
    extras: Extras,
    all: bool,
) -> io::Result<()> {
    let (mdp, states, error) = (&answer.mdp, answer.mdp.states(), answer.solution.error_bound());
    let shown = if all || states <= MAX_STATES { states } else { SAMPLE };
    let noise = if answer.has_wide_bound { 0.0 } else { error };
    let (view, noun) = (View { answer, ties: extras.ties, shown, noise }, mdp.sense().noun());
    let outlook = match mdp.criterion() {
        Criterion::Discounted { gamma } => {
            format!("γ = {gamma} (effective horizon {})", number(effective_horizon(gamma), 0.0))
        }
        Criterion::Total => "γ = 1 (total reward)".to_owned(),
        Criterion::FiniteHorizon { steps, gamma } => {
            format!("γ = {gamma}, at the first of {steps} steps")
        }
        Criterion::Average => "by the long-run average".to_owned(),
    };
    writeln!(out, "{}, {outlook}\n", printable(title))?;
    match mdp.layout().filter(|layout| all || (shown == states && layout.width <= WIDEST_GRID)) {
        Some(layout) => view.write_grids(out, layout)?,
        None => view.write_states(out)?,
    }
    if extras.q {
        view.write_pairs(out)?;
    }
    if let Some(horizon) = mdp.criterion().horizon().filter(|_| extras.stages) {
        view.write_stages(out, horizon)?;
    }
    if shown < states {
        let rest = "--all, --json and --out give the rest";
        writeln!(out, "These are the first {shown} of {states} states; {rest}.\n")?;
    }
    if let Some(gain) = answer.start_gain() {
        let name = if mdp.sense().is_cost() { "cost a step" } else { "start gain" };
        let relative = bound(answer.solution.values_bound());
        writeln!(out, "{name:11}  {}", number(gain, noise))?;
        writeln!(out, "error bound  {}, and {relative} for the relative {noun}s", bound(error))?;
    } else {
        writeln!(out, "start {noun:5}  {}", number(answer.start_value(), noise))?;
        writeln!(out, "error bound  {}", bound(error))?;
    }
    answer
        .notes()
        .iter()
        .try_for_each(|note| writeln!(out, "note: {}", printable(&with_flags(note))))
}

/// An answer, and how much of it to show.
struct View<'a> {
    answer: &'a Answer,
    ties: bool,
    /// The states that are shown.
    shown: usize,
    /// A number this near 0 is printed as 0.
    noise: f64,
}

impl View<'_> {
    /// A relative `value`, rounded to the last decimal place that its error bound supports.
    fn proven_digits(&self, value: f64) -> f64 {
        let place = libm::exp10(libm::log10(2.0 * self.answer.solution.values_bound()).ceil());
        let is_coarse = self.answer.gains.is_some() && place > f64::EPSILON * value.abs();
        if is_coarse { (value / place).round() * place } else { value }
    }

    /// The values, the gains where they differ, and the occupancy, each under its heading.
    fn columns(&self) -> Vec<(String, Vec<f64>)> {
        let (answer, sense) = (self.answer, self.answer.mdp.sense());
        let denoised = |number: f64| if number.abs() <= self.noise { 0.0 } else { number };
        let values = answer.values[..self.shown].iter().map(|&v| denoised(self.proven_digits(v)));
        let relative = if answer.gains.is_some() { "relative " } else { "" };
        let mut columns = vec![(format!("{relative}{}", sense.noun()), values.collect())];
        if let Some(gains) = &answer.gains
            && gains.iter().any(|gain| (gain - gains[0]).abs() > 2.0 * self.noise)
        {
            let heading = if sense.is_cost() { "cost a step" } else { "gain" };
            columns.push((heading.to_owned(), gains.iter().copied().map(denoised).collect()));
        }
        columns
            .extend(answer.occupancy_columns().map(|(name, all)| (name.to_owned(), all.clone())));
        columns
    }

    fn write_grids(&self, out: &mut impl Write, layout: &GridLayout) -> io::Result<()> {
        let (columns, mdp) = (self.columns(), &self.answer.mdp);
        for (heading, numbers) in &columns {
            if columns.len() > 1 || mdp.criterion().has_gain() {
                writeln!(out, "{heading}")?;
            }
            let squares = grid::numbers(layout, mdp.states(), |state| numbers[state]);
            writeln!(out, "{}", aligned(&squares, 0..layout.width))?;
        }
        let actions = |state| if mdp.is_idle(state) { Vec::new() } else { self.actions(state) };
        writeln!(out, "{}", aligned(&grid::arrows(layout, actions), 0..layout.width))
    }

    fn write_states(&self, out: &mut impl Write) -> io::Result<()> {
        let columns = self.columns();
        let mut headings = Vec::from_iter(columns.iter().map(|(heading, _)| heading.as_str()));
        headings.push(if self.ties { "best actions" } else { "action" });
        self.write_table(out, &headings, 0..columns.len(), |state| {
            let numbers = columns.iter().map(|(_, numbers)| number(numbers[state], 0.0));
            vec![numbers.chain([self.describe_policy(state)]).collect()]
        })
    }

    /// The label of each action that is shown for `state`.
    fn actions(&self, state: usize) -> Vec<String> {
        let actions = self.answer.shown_actions(state, self.ties).into_iter();
        actions.map(|action| self.answer.mdp.action_label(state, action).into()).collect()
    }

    fn describe_policy(&self, state: usize) -> String {
        let (mdp, choices) = (&self.answer.mdp, self.answer.solution.policy().choices(state));
        if mdp.is_terminal(state) {
            "(terminal)".to_owned()
        } else if self.ties || !self.answer.is_random(state) {
            self.actions(state).join(", ")
        } else if choices.clone().all(|(_, p)| p == 1.0 / mdp.shape().actions(state) as f64) {
            "(uniform)".to_owned()
        } else {
            let describe = |(action, p)| format!("{} ({p:.3})", mdp.action_label(state, action));
            Vec::from_iter(choices.map(describe)).join(", ")
        }
    }

    fn write_pairs(&self, out: &mut impl Write) -> io::Result<()> {
        let (mdp, [q, advantage]) = (&self.answer.mdp, self.answer.action_values());
        self.write_table(out, &["action", "Q", "advantage"], 1..3, |state| {
            let noise = 2.0 * self.noise + 4.0 * f64::EPSILON * self.answer.values[state].abs();
            let row = |action| {
                let q = number(self.proven_digits(q[(state, action)]), self.noise);
                let advantage = number(self.proven_digits(advantage[(state, action)]), noise);
                vec![mdp.action_label(state, action).into(), q, advantage]
            };
            (0..mdp.shape().actions(state)).map(row).collect()
        })
    }

    fn write_stages(&self, out: &mut impl Write, horizon: usize) -> io::Result<()> {
        let (answer, mdp) = (self.answer, &self.answer.mdp);
        self.write_table(out, &["steps left", mdp.sense().noun(), "action"], 0..2, |state| {
            let row = |steps_left: usize| {
                let value = answer.stage_value(steps_left, state).unwrap_or(f64::NAN);
                let id = answer.stage_action(steps_left, state);
                let action = id.map(|id| mdp.action_labels().get(id).into());
                vec![steps_left.to_string(), number(value, self.noise), action.unwrap_or_default()]
            };
            (1..=horizon).rev().map(row).collect()
        })
    }

    /// A table with the `rows` of each shown state, after the state's own columns.
    /// The `numeric` ones among `headings` are set flush right.
    fn write_table(
        &self,
        out: &mut impl Write,
        headings: &[&str],
        numeric: std::ops::Range<usize>,
        rows: impl Fn(usize) -> Vec<Vec<String>> + Sync,
    ) -> io::Result<()> {
        let of_state = |state| rows(state).into_iter().map(move |cells| (state, cells));
        let rows = (0..self.shown).into_par_iter().flat_map_iter(of_state).collect();
        writeln!(out, "{}", by_states(self.answer.mdp.state_labels(), headings, numeric, rows))
    }
}
