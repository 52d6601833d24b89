//! A report, for a person to read.

use learners::offline::{
    Change, Coverage, FitReport, ImportanceSampling, NoInterval, PathCoverage, PolicyEvaluation,
    StartSource, THIN, ValueEstimate,
};
use mdp_core::stats::Interval;

use crate::cli::text::{bound, by_states, facts, number, printable};
use crate::figure::count;
use crate::words::counted;

const CHANGES_SHOWN: usize = 10;

/// The verdict, the figures behind it, and what the policy changes. `spell` words the options that are named.
pub fn answer(report: &FitReport, spell: fn(&str) -> String) -> String {
    // A reason that the summary has given is not repeated.
    let explain = |reason: NoInterval| match report.improvement.interval {
        Err(given) if given == reason => String::new(),
        _ => format!(": {}", spell(&reason.to_string())),
    };
    let describe = |ValueEstimate { value, interval, .. }| match interval {
        Ok(limits) => with_limits(value, limits),
        Err(reason) if value.is_nan() => format!("no estimate{}", explain(reason)),
        Err(reason) => format!("{} (no interval{})", short(value), explain(reason)),
    };
    let (noun, gamma) = (report.sense.noun(), report.gamma);
    let mut text = format!("{}\n\n", spell(&report.summary()));
    text += &format!("The {noun} of the start at γ = {gamma}, with 95% intervals\n");
    text += &facts(headline(report, &describe));
    if let Some(given) = &report.evaluation {
        text += &format!("\nThe policy {}\n", printable(&given.policy));
        text += &facts(estimates(report, given, &describe));
    }
    format!("{text}\n{}\nCoverage\n{}", changes(report), facts(coverage(&report.coverage)))
}

type Facts = Vec<(&'static str, String)>;
type Describe<'a> = &'a dyn Fn(ValueEstimate) -> String;

fn short(value: f64) -> String {
    crate::figure::number(value, 4)
}

/// With enough digits to tell the limits apart, unless they differ only by rounding.
fn with_limits(value: f64, Interval { low, high }: Interval) -> String {
    let needed = (value.abs() / (high - low)).log10().ceil() + 2.0;
    let digits = if (4.0..=8.0).contains(&needed) { needed as usize } else { 4 };
    let [value, low, high] = [value, low, high].map(|x| crate::figure::number(x, digits));
    format!("{value} [{low}, {high}]")
}

fn gain(report: &FitReport) -> &'static str {
    if report.sense.is_cost() { "saving" } else { "improvement" }
}

fn headline(report: &FitReport, describe: Describe) -> Facts {
    let mut facts = vec![
        ("fitted policy, held out", describe(report.held_out)),
        ("logger", describe(report.behavior)),
        (gain(report), describe(report.improvement)),
    ];
    if let Some(truth) = &report.truth {
        facts.push(("fitted policy, exact", short(truth.start_value)));
        facts.push(("optimum, exact", short(truth.optimal_start_value)));
    }
    let start = match report.start {
        StartSource::Episodes | StartSource::Chosen => None,
        StartSource::Flow => Some("the states that the rows leave more often than they enter"),
        StartSource::Breaks => Some("wherever a row does not follow from the last"),
    };
    facts.extend(start.map(|start| ("the start", start.into())));
    facts
}

fn changes(report: &FitReport) -> String {
    let all = &report.changes;
    if all.is_empty() {
        return "The fitted policy does what the logger does, wherever the logger goes.\n".into();
    }
    let row = |&Change { state, usual_action, usual_share, gain }| {
        let usual =
            format!("{} ({:.0}%)", report.action_labels().get(usual_action), 100.0 * usual_share);
        let action = report.action(state).unwrap_or_default().into();
        (state, vec![usual, action, count(report.visits(state)), short(gain)])
    };
    let headings = ["logger's usual action", "new action", "tried", "claimed gain"];
    let rows = all.iter().take(CHANGES_SHOWN).map(row).collect();
    let table = by_states(report.state_labels(), &headings, 2..4, rows);
    let mut states = counted(all.len() as u64, "state");
    if all.len() > CHANGES_SHOWN {
        states += &format!("; these {CHANGES_SHOWN} gain the most");
    }
    let total = short(all.iter().map(|change| change.gain).sum());
    format!(
        "The fitted policy changes what is done in {states}\n{table}The claimed gains add up to \
         {total}. They come from the steps that chose the policy, so luck inflates them.\n"
    )
}

/// The action and the claimed value of every state.
pub fn by_state(report: &FitReport) -> String {
    let (exact, mut headings) =
        (|value| number(value, 0.0), vec!["action", "tried", report.sense.noun()]);
    headings.extend(report.truth.as_ref().map(|_| "true"));
    let row = |state| {
        let idle = if report.is_unseen(state) { "(no data)" } else { "(terminal)" };
        let action = report.action(state).unwrap_or(idle.into()).into();
        let value = number(report.values[state], report.error_bound.min(1e-9));
        let mut cells = vec![action, count(report.visits(state)), value];
        cells.extend(report.true_value(state).map(exact));
        (state, cells)
    };
    let table =
        by_states(report.state_labels(), &headings, 1..4, (0..report.states()).map(row).collect());
    let mut claims = vec![("claimed for the start", exact(report.start_value))];
    claims.extend(report.penalised_start_value.map(|v| ("  with the penalties", exact(v))));
    claims.extend(report.unseen_value.map(|v| ("assumed past the data", exact(v))));
    let scope = "in the empirical model; it says nothing of the world";
    claims.push(("error bound", format!("{} {scope}", bound(report.error_bound))));
    let title = format!("The {} fit, valued on the data that chose it", report.method);
    format!("{title}\n{table}\n{}", facts(claims))
}

fn coverage(seen: &Coverage) -> Facts {
    let many = |number: usize| count(number as u64);
    let [steps, episodes, cut] = [seen.steps, seen.episodes, seen.cut_episodes].map(count);
    let (pairs, thin) = (many(seen.pairs_seen), many(seen.thin_pairs));
    let possible = many(seen.states_with_data * seen.actions);
    let [fewest, median, most] =
        [seen.fewest_visits, seen.median_visits, seen.most_visits].map(count);
    let (acting, unseen) = (many(seen.states_with_data), many(seen.unseen_states));
    let are = if seen.thin_pairs == 1 { "is" } else { "are" };
    vec![
        ("steps", format!("{steps} in {episodes} episodes, with {cut} cut short")),
        ("states", format!("{acting} with data, {unseen} seen only as successors")),
        ("pairs seen", format!("{pairs} of {possible}; {thin} {are} thin (under {THIN} visits)")),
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

fn estimates(report: &FitReport, given: &PolicyEvaluation, describe: Describe) -> Facts {
    let mut facts = match given.chosen_by_this_log {
        true => vec![("held out, as this log chose it", describe(given.doubly_robust))],
        false => vec![
            ("doubly robust", describe(given.doubly_robust)),
            ("model-based", describe(given.model_based)),
        ],
    };
    facts.push((gain(report), describe(given.improvement)));
    facts.extend(given.exact.map(|value| ("exact", short(value))));
    if let (Some(value), Ok(_)) = (given.unseen_value, given.doubly_robust.interval) {
        facts.push(("past the data", format!("the intervals allow for {} at worst", short(value))));
    }
    match &given.importance_sampling {
        Ok(sampled) => facts.extend(importance_sampling(sampled, describe)),
        Err(reason) => facts.push(("importance sampling", format!("no estimate: {reason}"))),
    }
    facts.push(("its path", path(given.path)));
    facts
}

fn importance_sampling(sampled: &ImportanceSampling, describe: Describe) -> Facts {
    let scope = if sampled.up_to_cut { ", only the value up to the cut" } else { "" };
    let mut facts = vec![
        ("weighted doubly robust", describe(sampled.weighted_doubly_robust)),
        ("per-decision sampling", describe(sampled.per_decision) + scope),
        ("weighted sampling", describe(sampled.weighted) + scope),
        ("effective sample size", short(sampled.effective_sample_size) + " episodes"),
    ];
    if sampled.behavior_is_estimated {
        facts.push(("logger's probabilities", "estimated, as the log gives none".into()));
    }
    facts
}
