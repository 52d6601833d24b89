//! A report, for a person to read.

use std::io::{self, BufWriter, Write};

use crate::figure::count;
use anyhow::Result;
use learners::offline::{
    Coverage, FitReport, ImportanceSampling, PathCoverage, PolicyReport, StartSource, THIN,
    ValueEstimate,
};

use crate::cli::columns;
use crate::cli::text::{bound, number, printable, rows_to_show, write_rest};

pub fn print(report: &FitReport, all: bool) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    writeln!(out, "{}\n", report.summary())?;
    let (method, noun) = (report.method.name(), report.sense.noun());
    writeln!(out, "The {noun} of the start at γ = {}, with 95% intervals", report.gamma)?;
    write!(out, "{}", columns::facts(headline(report)))?;
    if let Some(evaluation) = &report.evaluation {
        writeln!(out, "\nThe policy {}", printable(&evaluation.policy))?;
        write!(out, "{}", columns::facts(estimates(evaluation)))?;
    }

    let shown = rows_to_show(report.states(), all);
    writeln!(out, "\nThe {method} fit, valued on the data that chose it\n")?;
    writeln!(out, "{}", by_state(report, shown))?;
    write_rest(&mut out, shown, report.states())?;
    write!(out, "{}", columns::facts(claims(report)))?;
    writeln!(out, "\nCoverage")?;
    write!(out, "{}", columns::facts(coverage(&report.coverage)))?;
    Ok(out.flush()?)
}

type Facts = Vec<(&'static str, String)>;

fn short(value: f64) -> String {
    crate::figure::number(value, 4)
}

fn with_interval(ValueEstimate { value, interval }: ValueEstimate) -> String {
    match interval {
        Ok(interval) => {
            format!("{} [{}, {}]", short(value), short(interval.low), short(interval.high))
        }
        Err(reason) => format!("{} (no interval: {reason})", short(value)),
    }
}

fn headline(report: &FitReport) -> Facts {
    let gain = if report.sense.is_cost() { "saving" } else { "improvement" };
    let mut facts = vec![
        ("fitted policy, held out", with_interval(report.held_out)),
        ("logger", with_interval(report.behavior)),
        (gain, with_interval(report.improvement)),
    ];
    if let Some(truth) = &report.truth {
        facts.push(("fitted policy, exact", short(truth.start_value)));
        facts.push(("optimum, exact", short(truth.optimal_start_value)));
    }
    let start = match report.start {
        StartSource::Episodes | StartSource::Chosen => None,
        StartSource::Flow => Some("the states that the rows leave more often than they enter"),
        StartSource::Breaks => Some("wherever a row does not follow from the last; see --start"),
    };
    facts.extend(start.map(|start| ("the start", start.into())));
    facts
}

fn by_state(report: &FitReport, states: usize) -> String {
    let labels = report.state_labels();
    let header = labels.header(&["action", "tried", report.sense.noun(), "true"]);
    let (numbers, width) = (header.len() - 3, header.len() - usize::from(report.truth.is_none()));
    let mut table = vec![header[..width].iter().map(|name| printable(name)).collect()];
    for state in 0..states {
        let idle = if report.is_unseen(state) { "(no data)" } else { "(terminal)" };
        let row = labels.cells(state).map(|cell| printable(&cell)).chain([
            printable(&report.action(state).unwrap_or(idle.into())),
            count(report.visits(state)),
            number(report.values[state], report.error_bound.min(1e-9)),
            report.true_value(state).map_or(String::new(), |value| number(value, 0.0)),
        ]);
        table.push(row.take(width).collect());
    }
    columns::aligned(&table, numbers..width)
}

fn claims(report: &FitReport) -> Facts {
    let value = |value| number(value, 0.0);
    let mut facts = vec![("claimed for the start", value(report.start_value))];
    facts.extend(report.penalised_start_value.map(|v| ("  with the penalties", value(v))));
    facts.extend(report.unseen_value.map(|v| ("assumed past the data", value(v))));
    let scope = "in the empirical model; it says nothing of the world";
    facts.push(("error bound", format!("{} {scope}", bound(report.error_bound))));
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
        ("the policy's path", path(seen.path)),
    ]
}

fn path(path: PathCoverage) -> String {
    let [thin, leaves] = [path.on_thin_data, path.leaves_data].map(|p| 100.0 * p);
    format!(
        "{thin:.1}% of its steps rest on thin data; it leaves the data with chance {leaves:.1}%"
    )
}

fn estimates(PolicyReport { estimates, exact, .. }: &PolicyReport) -> Facts {
    let mut facts = Facts::from_iter(exact.map(|value| ("exact", short(value))));
    let estimate = with_interval(estimates.model_based);
    facts.push(match estimates.chosen_by_this_log {
        true => ("held out", estimate + ", since this log chooses it"),
        false => ("model-based", estimate),
    });
    let allowed = |value| format!("the interval allows for {} at worst", short(value));
    facts.extend(estimates.unseen_value.map(|value| ("  past the data", allowed(value))));
    match &estimates.importance_sampling {
        Ok(sampled) => facts.extend(importance_sampling(sampled)),
        Err(reason) => facts.push(("importance sampling", format!("none: {reason}"))),
    }
    facts.push(("its path", path(estimates.path)));
    facts
}

fn importance_sampling(sampled: &ImportanceSampling) -> Facts {
    let scope = if sampled.up_to_cut { ", only the value up to the cut" } else { "" };
    let up_to_cut = |estimate| with_interval(estimate) + scope;
    let mut facts = vec![
        ("weighted doubly robust", with_interval(sampled.weighted_doubly_robust)),
        ("per-decision sampling", up_to_cut(sampled.per_decision)),
        (
            "weighted sampling",
            sampled.weighted.map_or("none: no episode fits the policy".into(), up_to_cut),
        ),
        ("effective sample size", short(sampled.effective_sample_size) + " episodes"),
    ];
    if sampled.behavior_is_estimated {
        facts.push(("logger's probabilities", "estimated, as the log gives none".into()));
    }
    facts
}
