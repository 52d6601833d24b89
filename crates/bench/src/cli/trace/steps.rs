//! Each step of a learner, with the arithmetic of its updates.

use std::io::Write;

use anyhow::Result;
use learners::{Bootstrap, Estimate, Trace, Update, Valuation};
use mdp_core::{Ending, Mdp, Transition};
use serde_json::json;

use super::table;
use crate::cli::text::{self, Number, aligned, facts, number, printable};
use crate::report::grid;
use crate::words::listed;

pub fn print_json(mdp: &Mdp, mut trace: Trace, count: usize) -> Result<()> {
    let (mut steps, mut estimate) = (Vec::new(), trace.learner().estimate());
    let report = |value| Number(mdp.sense().report(value));
    for _ in 0..count {
        let (step, updates) = trace.step()?;
        let before = std::mem::replace(&mut estimate, trace.learner().estimate());
        let mut object = json!({
            "state": mdp.state_label(step.state),
            "action": mdp.action_label(step.state, step.action),
            "reward": report(step.reward),
            "next_state": mdp.state_label(step.next),
            "terminated": step.terminated(),
            "truncated": step.ending == Ending::Truncated,
            "before": report(before.value(step.state, step.action)),
            "after": report(estimate.value(step.state, step.action)),
        });
        // Only then do a target and a step size lead from `before` to `after`.
        if let [update] = updates[..]
            && update.before == before.value(step.state, step.action)
            && update.state == step.state
            && update.after == estimate.value(step.state, step.action)
        {
            (object["target"], object["alpha"]) =
                (json!(report(update.target)), json!(update.alpha));
        }
        steps.push(object);
    }
    let values = table::reported(mdp, &estimate.state_values());
    text::print_json(
        &json!({ "steps": steps, "states": table::state_labels(mdp), "values": values }),
    )
}

pub fn write(
    out: &mut impl Write,
    mdp: &Mdp,
    spec: &str,
    mut trace: Trace,
    count: usize,
) -> Result<()> {
    writeln!(out, "The learner is {}, and γ = {}.", printable(spec), mdp.gamma())?;
    if let Some(layout) = table::small_grid(mdp) {
        let labels = grid::squares(layout, |_, state| printable(&mdp.state_label(state)));
        write!(out, "\nThe states:\n{}", aligned(&labels, 0..layout.width))?;
    }
    let mut estimate = trace.learner().estimate();
    for index in 1..=count {
        let (gain, (step, updates)) = (trace.learner().gain(), trace.step()?);
        let before = std::mem::replace(&mut estimate, trace.learner().estimate());
        let narrator = Narrator { mdp, before: &before, gain };
        writeln!(out, "\nStep {index}: {}", narrator.step(&step))?;
        write!(out, "{}", facts(narrator.lines(&step, &updates, &estimate)))?;
    }
    let (heading, q) = match &estimate {
        Estimate::Actions(q) => ("The best Q of each state, and all its greedy actions:", Some(q)),
        Estimate::States(_) => ("The value of each state:", None),
    };
    Ok(write!(out, "\n{heading}\n{}", table::show(mdp, &estimate.state_values(), q))?)
}

/// Puts one step into words. A model of costs is shown in costs.
struct Narrator<'a> {
    mdp: &'a Mdp,
    /// The learner's values before the step, and its average reward if it estimates one.
    before: &'a Estimate,
    gain: Option<f64>,
}

impl Narrator<'_> {
    fn step(&self, step: &Transition) -> String {
        let paid = if self.mdp.sense().is_cost() { "cost" } else { "reward" };
        let ending = match step.ending {
            Ending::Continuing => "",
            Ending::Terminated => " (terminated)",
            Ending::Truncated => " (truncated by the time limit)",
        };
        let (state, action) = (self.state(step.state), self.action(step.state, step.action));
        let (reward, next) = (self.number(step.reward), self.state(step.next));
        format!("state {state}, action {action}, {paid} {reward}, next state {next}{ending}")
    }

    /// The greedy actions, and then the `updates`. Without those, the values that differ `after` it.
    fn lines(
        &self,
        step: &Transition,
        updates: &[Update],
        after: &Estimate,
    ) -> Vec<(&str, String)> {
        let mut lines = Vec::new();
        if let Estimate::Actions(q) = self.before {
            let greedy = table::greedy(self.mdp, q, step.state);
            let tie = if greedy.len() > 1 { " tie" } else { "" };
            lines.push(("  greedy", listed(greedy) + tie));
        }
        for update in updates {
            lines.extend(update.bootstrap.map(|parts| ("  target", self.target(update, parts))));
            let [before, target, after] =
                [update.before, update.target, update.after].map(|value| self.number(value));
            let (name, alpha) =
                (self.entry(update.state, update.action), number(update.alpha, 0.0));
            let sum = format!("{before} + {alpha} × [{target} − {}]", self.operand(update.before));
            lines.push(("  update", format!("{name} ← {sum} = {after}")));
        }
        for state in (0..self.mdp.states()).filter(|_| updates.is_empty()) {
            let changes = self.before.row(state).iter().zip(after.row(state)).enumerate();
            for (action, (&old, &new)) in changes.filter(|(_, (old, new))| old != new) {
                let (name, old, new) =
                    (self.entry(state, action), self.number(old), self.number(new));
                lines.extend(
                    (old != new).then(|| ("  change", format!("{name} from {old} to {new}"))),
                );
            }
        }
        if lines.iter().all(|(name, _)| *name == "  greedy") {
            lines.push(("  update", "no value changes".to_owned()));
        }
        lines
    }

    /// The target as a formula, and with its numbers filled in.
    fn target(&self, update: &Update, parts: Bootstrap) -> String {
        let (mut formula, mut numbers) = ("r".to_owned(), self.number(parts.reward));
        if let Some(gain) = self.gain {
            (formula, numbers) =
                (formula + " − gain", format!("{numbers} − {}", self.operand(gain)));
        }
        let target = self.number(update.target);
        let Some(next) = parts.next else {
            return format!("{formula} = {target}, since nothing follows a termination");
        };
        let best = if self.mdp.sense().is_cost() { "min" } else { "max" };
        let lookahead = match (parts.valuation, self.before) {
            (_, Estimate::States(_)) => self.entry(next, 0),
            (Valuation::Chosen(action), _) => self.entry(next, action),
            (Valuation::Max, _) => format!("{best} Q({},·)", self.state(next)),
            (Valuation::Expected, _) => format!("Σ π(a|{0}) Q({0},a)", self.state(next)),
        };
        let (gamma, next_value) = (self.mdp.gamma(), self.operand(parts.next_value));
        format!("{formula} + γ {lookahead} = {numbers} + {gamma} × {next_value} = {target}")
    }

    /// `Q(s,a)`, or for a table of states `V(s)`.
    fn entry(&self, state: usize, action: usize) -> String {
        match self.before {
            Estimate::Actions(_) => {
                format!("Q({},{})", self.state(state), self.action(state, action))
            }
            Estimate::States(_) => format!("V({})", self.state(state)),
        }
    }

    fn state(&self, state: usize) -> String {
        printable(&self.mdp.state_label(state))
    }

    fn action(&self, state: usize, action: usize) -> String {
        printable(&self.mdp.action_label(state, action))
    }

    fn number(&self, value: f64) -> String {
        number(self.mdp.sense().report(value), f64::MIN_POSITIVE)
    }

    /// The same, in parentheses if it is negative.
    fn operand(&self, value: f64) -> String {
        let number = self.number(value);
        if number.starts_with('-') { format!("({number})") } else { number }
    }
}
