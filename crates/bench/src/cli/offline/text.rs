//! The findings, for a person to read.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use bench::figure::count;
use comfy_table::Table;
use learners::offline::{Coverage, Interval, THIN};

use super::findings::{Evaluation, Findings};
use crate::cli::text::{aligned, bound, number, printable, rows_to_show, write_rest};

pub fn print(found: &Findings, all: bool) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let shown = rows_to_show(found.states(), all);
    writeln!(out, "The {} fit, γ = {}\n", found.method.name(), found.fit.model.gamma())?;
    writeln!(out, "{}\n", by_state(found, shown))?;
    write_rest(&mut out, shown, found.states())?;
    write_facts(&mut out, &claims(found))?;
    writeln!(out, "\nCoverage")?;
    write_facts(&mut out, &coverage(&found.coverage))?;
    if let Some(evaluation) = &found.evaluation {
        writeln!(out, "\nThe policy {}, with 95% intervals", printable(&evaluation.policy))?;
        write_facts(&mut out, &estimates(found, evaluation))?;
    }
    Ok(out.flush()?)
}

type Facts = Vec<(&'static str, String)>;

fn write_facts(out: &mut impl Write, facts: &Facts) -> io::Result<()> {
    facts.iter().try_for_each(|(name, fact)| writeln!(out, "{name:23}{fact}"))
}

fn by_state(found: &Findings, states: usize) -> String {
    let heading = if found.costs { "cost" } else { "value" };
    let columns = if found.truth.is_some() { 5 } else { 4 };
    let mut table = Table::new();
    table.set_header(&["state", "action", "tried", heading, "true"][..columns]);
    for state in 0..states {
        let idle = if found.log.is_unseen(state) { "(no data)" } else { "(terminal)" };
        let row = [
            printable(&found.log.state_label(state)),
            printable(&found.action(state).unwrap_or(idle.into())),
            count(found.visits(state)),
            number(found.value(state), found.fit.error_bound.min(1e-9)),
            found.true_value(state).map_or(String::new(), |value| number(value, 0.0)),
        ];
        table.add_row(&row[..columns]);
    }
    aligned(table, 2..columns)
}

fn claims(found: &Findings) -> Facts {
    let (fit, value) = (&found.fit, |value| number(found.reported(value), 0.0));
    let mut facts = vec![("claimed for the start", value(fit.start_value()))];
    facts.extend(fit.penalised_start_value.map(|v| ("  with the penalties", value(v))));
    if let Some(truth) = &found.truth {
        facts.push(("  in the true model", value(truth.start_value)));
        facts.push(("  the true optimum", value(truth.optimal_start_value)));
    }
    facts.extend(fit.unseen_value.map(|v| ("assumed past the data", value(v))));
    let scope = "in the empirical model; it says nothing of the world";
    facts.push(("error bound", format!("{} {scope}", bound(fit.error_bound))));
    facts
}

fn coverage(seen: &Coverage) -> Facts {
    let many = |number: usize| count(number as u64);
    let [steps, episodes, cut] = [seen.steps, seen.episodes, seen.cut_episodes].map(count);
    let (pairs, thin) = (many(seen.pairs_seen), many(seen.thin_pairs));
    let possible = many(seen.states_with_data * seen.actions);
    let [fewest, median, most] =
        [seen.fewest_visits, seen.median_visits, seen.most_visits].map(count);
    let (acting, unseen) = (many(seen.states_with_data), many(seen.unseen_states));
    vec![
        ("steps", format!("{steps} in {episodes} episodes, of which {cut} were cut")),
        ("states", format!("{acting} with data, {unseen} seen only as successors")),
        ("pairs seen", format!("{pairs} of {possible}; {thin} are thin (under {THIN} visits)")),
        ("visits to a pair", format!("least {fewest}, median {median}, most {most}")),
        ("the policy's path", path(seen)),
    ]
}

fn path(seen: &Coverage) -> String {
    let [thin, leaves] = [seen.path_on_thin_data, seen.path_leaves_data].map(|p| 100.0 * p);
    format!(
        "{thin:.1}% of its steps rest on thin data; it leaves the data with chance {leaves:.1}%"
    )
}

fn estimates(found: &Findings, evaluation: &Evaluation) -> Facts {
    let short = |value| bench::figure::number(value, 4);
    let show = |interval| match found.reported_interval(interval) {
        Interval { value, bounds: Some((low, high)) } => {
            format!("{} [{}, {}]", short(value), short(low), short(high))
        }
        Interval { value, bounds: None } => short(value),
    };
    let estimates = &evaluation.estimates;
    let mut facts = Facts::from_iter(evaluation.exact.map(|v| ("exact", short(found.reported(v)))));
    facts.push(("model-based", show(estimates.model_based)));
    facts.extend(estimates.unseen_value.map(|v| ("  past the data", short(found.reported(v)))));
    if let Some(sampled) = &estimates.importance_sampling {
        let scope = if sampled.up_to_cut { ", only the value up to the cut" } else { "" };
        let weighted = sampled.weighted.map_or("none: no episode fits the policy".into(), show);
        facts.push(("per-decision sampling", show(sampled.per_decision) + scope));
        facts.push(("weighted sampling", weighted + scope));
        facts.push(("effective sample size", short(sampled.effective_sample_size) + " episodes"));
        if sampled.behaviour_is_estimated {
            facts.push(("behaviour", "estimated, as the log gives no probabilities".into()));
        }
    } else {
        let needs = "none: it needs whole episodes in order, and no --start or --horizon";
        facts.push(("importance sampling", needs.into()));
    }
    facts.push(("its path", path(&evaluation.coverage)));
    facts
}
