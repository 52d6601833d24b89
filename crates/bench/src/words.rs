//! Numbers and lists, as they stand in sentences and cells.

use learners::PolicySource;
use learners::dp::Progress;
use mdp_core::Sense;
use mdp_core::settings::respell;

use crate::figure::{count, number};
use crate::stats::{Interval, rounded};
use crate::{Manifest, Metric, Over};

/// A value of `metric`, in the form that suits it.
pub fn amount(metric: Metric, value: f64) -> String {
    match metric {
        Metric::RelativeError | Metric::OptimalActions if value.is_finite() => percent(value),
        Metric::StepsToTarget if value == f64::INFINITY => "not reached".to_owned(),
        // Steps are known only as closely as the checkpoints lie.
        Metric::StepsToTarget => quantity(rounded(value, 3).round()),
        Metric::Reward | Metric::EpisodeReward | Metric::EpisodeLength
            if value == f64::INFINITY =>
        {
            "undefined".to_owned()
        }
        _ if metric.is_count() => count(value.round() as u64),
        _ => quantity(value),
    }
}

/// A number to three digits, or from a thousand on to four, with separators.
pub fn quantity(value: f64) -> String {
    match value.abs() {
        size @ 999.5..1e12 => {
            let sign = if value < 0.0 { "−" } else { "" };
            format!("{sign}{}", count(rounded(size, 4).round() as u64))
        }
        _ => number(value, 3),
    }
}

pub fn percent(share: f64) -> String {
    match share {
        _ if share > 0.0 && share < 1e-5 => "<0.001%".to_owned(),
        _ => format!("{}%", number(100.0 * share, 2)),
    }
}

/// `value`, with its interval if that says anything more.
pub fn with_interval(
    value: f64,
    Interval { low, high }: Interval,
    show: impl Fn(f64) -> String,
) -> String {
    let is_unbounded = low == f64::NEG_INFINITY && high == f64::INFINITY;
    let [value, low, high] = [value, low, high].map(show);
    if low == high || is_unbounded { value } else { format!("{value} [{low}, {high}]") }
}

/// What learners were ranked by, and at which checkpoints.
pub fn measure(manifest: &Manifest, metric: Metric, sense: Sense) -> String {
    match (metric, manifest.experiment.over()) {
        (Metric::StepsToTarget, _) => format!("steps to {}", target_error(manifest)),
        (_, Over::Curve) => format!("{} averaged over the run", metric.phrase(sense)),
        (Metric::Reward | Metric::Regret, Over::Last) => metric.phrase(sense).to_owned(),
        (_, Over::Last) => format!("{} at the end", metric.phrase(sense)),
    }
}

/// The error that counts as converged.
pub fn target_error(manifest: &Manifest) -> String {
    match manifest.experiment.target_error {
        Some(error) => format!("an RMS error of {}", number(error, 3)),
        None if manifest.configs.iter().all(|config| config.target_size.is_none()) => {
            "the target error".to_owned()
        }
        None => "5% error".to_owned(),
    }
}

/// "a", "a and b", or "a, b and c". A long list ends with a count.
pub fn listed(items: Vec<String>) -> String {
    listed_with("and", items)
}

/// The same with another `conjunction`.
pub fn listed_with(conjunction: &str, mut items: Vec<String>) -> String {
    const MAX_ITEMS: usize = 6;
    if items.len() > MAX_ITEMS {
        let rest = items.drain(MAX_ITEMS - 1..).len();
        items.push(format!("{rest} others"));
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} {conjunction} {last}", items.join(", ")) }
}

pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `text` with a capital letter.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A library's message, with each setting that it names spelt as a flag.
pub fn with_flags(message: &str) -> String {
    respell(message, |name, value| {
        let (flag, value) = (name.replace('_', "-"), value.trim_matches('"'));
        let needs_quotes =
            value.contains(|c: char| !c.is_alphanumeric() && !"=,+-._/:^".contains(c));
        Some(match value {
            "" | "true" => format!("--{flag}"),
            _ if needs_quotes => format!("--{flag} '{}'", value.replace('\'', r"'\''")),
            _ => format!("--{flag} {value}"),
        })
    })
}

/// What an estimated model is, such as "an estimate from 1,000 steps".
pub fn estimate_from(steps: u64) -> String {
    format!("an estimate from {}", counted(steps, "step"))
}

/// How far the solver has got.
pub fn solver_status(progress: &Progress) -> String {
    format!("solving: {} backups, last change {:.1e}", count(progress.backups()), progress.change())
}

/// The policy that an experiment calls `name`, as a phrase.
pub fn policy_phrase(name: &str) -> String {
    match (PolicySource::named(name), name.rsplit_once(['/', '\\'])) {
        (PolicySource::Uniform, _) => "the random policy".to_owned(),
        (_, Some((_, file))) => format!("the policy in {file}"),
        (_, None) => format!("the {name} policy"),
    }
}
