//! What the results say: who leads, whose values have converged, and whose policy is optimal.

use learners::dp::Iteration;
use mdp_core::Starts;

use super::winner::Ranking;
use crate::figure::{count, extent, number};
use crate::stats::Summary;
use crate::store::ModelResults;
use crate::words::{amount, counted, estimate_from, listed, measure, quantity, target_error};
use crate::{DpCurve, LearnerConfig, Metric};

/// Values or a policy are far off if they keep more than this share of the error of knowing
/// nothing: that of a table of zeros, or of acting at random.
const FAR: f64 = 0.1;
/// The verdict says so if the winner makes at least this many times the updates of the next learner.
const MORE_WORK: f64 = 1.5;

/// Of more learners than this, a sentence gives only the range of their errors.
const MAX_NAMED: usize = 6;

const EXPLORING_STARTS: &str = "Exploring starts begin each episode with a random state and action, \
    which hides how hard the model is to explore; `starts=model` shows that.";

/// Paragraphs on control, prediction and dynamic programming on each model, each as a few lines.
pub fn of<'a>(models: impl Iterator<Item = ModelResults<'a>>) -> Vec<Vec<String>> {
    let (mut paragraphs, mut is_helped) = (Vec::new(), false);
    for on in models {
        if let Some(estimate) = on.model.estimated_from.map(estimate_from) {
            let what = format!("The model {} is {estimate}.", on.model.label);
            paragraphs.push(vec![what + " Learners meet it, and not the real task."]);
        }
        for predicts in [false, true] {
            let configs = Vec::from_iter(on.configs().filter(|c| c.predicts() == predicts));
            if !configs.is_empty() {
                paragraphs.push(Rivals { on, configs }.lines(predicts));
                is_helped |= !predicts && on.model.starts == Starts::Exploring;
            }
        }
        paragraphs.extend(dynamic_programming(on).map(|line| vec![line]));
    }
    paragraphs.extend(is_helped.then(|| vec![EXPLORING_STARTS.to_owned()]));
    paragraphs
}

/// How many sweeps the methods that find V\* take, or else the one that evaluates a policy.
fn dynamic_programming(on: ModelResults) -> Option<String> {
    let mut curves: Vec<DpCurve> = on.dp_curves().collect();
    // Earlier formats do not say whether a method finished.
    curves.first()?.size()?;
    let finds_optimum = curves.len() > 1;
    curves.retain(|curve| !finds_optimum || curve.method() != Iteration::PREDICTION);
    curves.sort_by_key(DpCurve::sweeps);
    let (solved, stopped): (Vec<_>, Vec<_>) =
        curves.iter().partition(|c| c.sweeps_to_answer().is_some());
    let sweeps = |curve: &DpCurve| counted(curve.sweeps() as u64, "sweep");

    let mut line = on.heading("Dynamic programming") + " reads the model and takes no steps.";
    if let (Some(fastest), Some(slowest)) = (solved.first(), solved.last()) {
        let answer = if finds_optimum { "V*" } else { "the exact values" };
        let (sweeps, method) = (sweeps(fastest), fastest.method());
        line += &format!(" It finds {answer} in {sweeps} of the model by {method}");
        if slowest.sweeps() > fastest.sweeps() {
            line += &format!(", and in {} by {}", count(slowest.sweeps() as u64), slowest.method());
        }
        line.push('.');
    }
    if let Some(first) = stopped.first() {
        let names = listed(stopped.iter().map(|curve| curve.method().to_owned()).collect());
        line += &format!(" After {}, {names} had not reached the exact values.", sweeps(first));
    }
    Some(line)
}

/// The learners of control, or of prediction, on one model.
struct Rivals<'a> {
    on: ModelResults<'a>,
    configs: Vec<&'a LearnerConfig>,
}

impl Rivals<'_> {
    fn lines(&self, predicts: bool) -> Vec<String> {
        let kind = self.on.heading(if predicts { "Prediction" } else { "Control" });
        let asked = self.configs[0].ranked_by(self.on.manifest.experiment.verdict_metric());
        let mut lines = match Ranking::new(self.on, predicts) {
            Some(ranking) => self.ranked(&ranking, &kind),
            None => Vec::from_iter(self.unranked(&self.configs, asked)),
        };
        // A learner that is judged by what it earns need not learn the values of poor actions.
        lines.extend((!asked.judges_behaviour()).then(|| self.values()));
        lines.extend(self.policies());
        lines.extend(self.infinite_losses());
        let diverged = self.seeds_where(|config| self.on.results.failed(config));
        lines.extend(diverged.map(|seeds| format!("The values diverged on {seeds}.")));
        lines.extend(self.unequal_tuning());
        lines
    }

    fn ranked(&self, ranking: &Ranking, kind: &str) -> Vec<String> {
        let (manifest, metric) = (self.on.manifest, ranking.standings[0].metric);
        let (outcome, has_winner) = ranking.outcome();
        let mut lead =
            format!("{kind}, by {}: {outcome}", measure(manifest, metric, self.on.sense()));
        let is_far_off = |config: &&LearnerConfig| match metric {
            Metric::PolicyLoss => self.is_poor(self.median(config, metric)),
            _ => !self.has_converged(config) && self.median(config, Metric::RelativeError) > FAR,
        };
        if !metric.judges_behaviour() && self.configs.iter().all(is_far_off) {
            let subject = ["It is", "Both are", "All are"][self.configs.len().min(3) - 1];
            lead += &format!(" {subject} still far off.");
        }
        let mut lines = vec![lead];
        let is_timed = manifest.experiment.verdict_metric() == Metric::StepsToTarget;
        if is_timed && metric != Metric::StepsToTarget {
            let reason = format!("No learner gets within {} on most seeds", target_error(manifest));
            lines.push(reason + ", so they are ranked by their error instead.");
        }
        let config = |label: &str| self.configs.iter().find(|config| config.learner == label);
        let best = Vec::from_iter(ranking.standings.iter().filter_map(|s| config(&s.learner)));
        if let (true, [winner, second, ..]) = (has_winner, &best[..]) {
            lines.extend(self.more_work(winner, second, is_timed));
            lines.extend(ranking.worse_mean());
        }
        if metric.judges_behaviour() {
            lines.extend(best.first().and_then(|leader| self.poor_leader(leader)));
        }
        let standing =
            |c: &LearnerConfig| ranking.standings.iter().find(|s| s.learner == c.learner);
        if matches!(metric, Metric::EpisodeReward | Metric::EpisodeLength)
            && let Some(seeds) = self.seeds_where(|config| standing(config).map_or(0, |s| s.failed))
        {
            lines.push(format!("No episode ended, so the run ranks last, on {seeds}."));
        }
        lines.extend(self.unranked(&self.those(|config| standing(config).is_none()), metric));
        lines
    }

    /// Why `configs`, if there are any, have no score in `metric`.
    fn unranked(&self, configs: &[&LearnerConfig], metric: Metric) -> Option<String> {
        let is_hopeless = self.on.model.optimal_start.is_infinite();
        let reason = match metric {
            Metric::EpisodeReward | Metric::EpisodeLength => "no episode ended",
            Metric::PolicyLoss if is_hopeless => "no policy has a finite value",
            _ => "it does not apply",
        };
        let (label, metric) = (&configs.first()?.model, metric.phrase(self.on.sense()));
        Some(format!("On {label}, {} cannot be ranked by {metric}: {reason}.", names(configs)))
    }

    fn more_work(
        &self,
        winner: &LearnerConfig,
        second: &LearnerConfig,
        is_timed: bool,
    ) -> Option<String> {
        let mean = |config, metric| self.last(config, metric).map(|summary| summary.mean);
        let per_step = |config| Some(mean(config, Metric::Updates)? / mean(config, Metric::Steps)?);
        let (ratio, other) = (per_step(winner)? / per_step(second)?, &second.learner);
        let steps = |config| self.median(config, Metric::StepsToTarget);
        let needs_more = is_timed && steps(winner) * ratio > steps(second);
        let upshot = if needs_more { ", and so needs more updates to get there" } else { "" };
        let work = format!("In each step it makes {} times the updates", number(ratio, 2));
        (ratio >= MORE_WORK).then(|| format!("{work} of {other}{upshot}."))
    }

    /// A learner can earn most within the budget by giving up on a better policy.
    fn poor_leader(&self, leader: &LearnerConfig) -> Option<String> {
        let seeds = match self.last(leader, Metric::PolicyLoss)? {
            Summary { median, .. } if median.is_finite() && self.is_poor(median) => "most",
            Summary { mean, .. } if mean.is_finite() && self.is_poor(mean) => "some",
            _ => return None,
        };
        Some(format!("On {seeds} seeds, though, {} has settled on a poor policy.", leader.learner))
    }

    /// Whose values have converged, and how far off the others are.
    fn values(&self) -> String {
        let (mut line, metric) = ("Values:".to_owned(), self.on.error_metric());
        let short = self.those(|config| !self.has_converged(config));
        if let Some(have) = self.subject(|config| self.has_converged(config), ["has", "have"]) {
            line += &format!(" {have} converged to within {}.", target_error(self.on.manifest));
            line += if short.is_empty() { "" } else { " At the end," };
        }
        let error = |config: &&LearnerConfig| self.median(config, metric);
        let off = |config: &&LearnerConfig| match error(config) {
            f64::INFINITY => format!("{} has diverged", config.learner),
            error => format!("{} is {} off", config.learner, amount(metric, error)),
        };
        match extent(short.iter().map(error)) {
            Some((least, most)) if short.len() > MAX_NAMED => {
                let [least, most] = [least, most].map(|error| amount(metric, error));
                line += &format!(" {} learners are from {least} to {most} off.", short.len());
            }
            _ if short.is_empty() => {}
            _ => line += &format!(" {}.", listed(short.iter().map(off).collect())),
        }
        line + &self.barely_tried(&short).unwrap_or_default()
    }

    /// Says so if entries that some of `configs` barely tried could make up half of their error. An
    /// entry that is never tried is off by its whole value.
    fn barely_tried(&self, configs: &[&LearnerConfig]) -> Option<String> {
        let rare = |config: &&LearnerConfig| {
            let (rare, entries) =
                (self.median(config, Metric::RarelyTried).round(), config.entries?);
            let error = self.last(config, Metric::RelativeError)?.median.min(1.0);
            let matters = rare > 0.0 && (rare / entries as f64).sqrt() >= error / 2.0;
            matters.then_some((rare as u64, entries as u64))
        };
        let (rare, entries) = configs.iter().filter_map(rare).max()?;
        let noun = if configs[0].predicts() { "state" } else { "state-action pair" };
        let tried =
            format!("Up to {} of {} were barely tried.", count(rare), counted(entries, noun));
        let or = if self.on.model.starts == Starts::Model { ", or exploring starts," } else { "" };
        Some(format!(" {tried} A longer run{or} would try them more."))
    }

    /// Whose greedy policy is optimal, and what the others lose.
    fn policies(&self) -> Option<String> {
        let loss = |config: &LearnerConfig| self.median(config, Metric::PolicyLoss);
        let always =
            |c: &LearnerConfig| self.last(c, Metric::PolicyLoss).is_some_and(|l| l.mean == 0.0);
        let optimal = [
            (self.subject(always, ["has", "have"]), "every seed"),
            (self.subject(|c| loss(c) == 0.0 && !always(c), ["has", "have"]), "most seeds"),
        ];
        let optimal =
            optimal.map(|(have, seeds)| Some(format!("{} an optimal policy on {seeds}", have?)));
        let optimal = Vec::from_iter(optimal.into_iter().flatten());
        let mut sentences = Vec::from_iter((!optimal.is_empty()).then(|| optimal.join(", and ")));

        let loses = |config: &LearnerConfig| loss(config) > 0.0 && loss(config).is_finite();
        let losses = self.those(loses).into_iter();
        let losses =
            listed(losses.map(|c| format!("{} loses {}", c.learner, quantity(loss(c)))).collect());
        let random = self.on.model.uniform_loss.unwrap_or(f64::INFINITY);
        if !losses.is_empty() {
            let against =
                if optimal.is_empty() { "against the optimal policy" } else { "Against that" };
            let scale = format!(", where acting at random loses {}", quantity(random));
            let scale = if random.is_finite() { &scale } else { "" };
            sentences.push(format!("{against}, {losses}{scale}"));
        }
        let aimless = self.subject(|c| loses(c) && loss(c) >= 0.99 * random, ["is", "are"]);
        sentences.extend(aimless.map(|are| format!("So {are} no better than acting at random")));
        (!sentences.is_empty()).then(|| format!("Policies: {}.", sentences.join(". ")))
    }

    fn infinite_losses(&self) -> Option<String> {
        let seeds = self.seeds_where(|config| self.on.results.infinite_losses(config))?;
        let what = match self.on.model.objective.criterion.may_be_infinite() {
            true => "The policy can loop for ever, which is an infinite loss",
            false => "The loss of the policy could not be proven, and counts as infinite",
        };
        Some(format!("{what}, on {seeds}."))
    }

    /// A learner that was not tuned may lose for that reason alone.
    fn unequal_tuning(&self) -> Option<String> {
        self.on.manifest.experiment.tuning.as_ref()?;
        let tuned = self.subject(|config| !config.swept.is_empty(), ["was", "were"])?;
        let untuned = self.subject(|config| config.swept.is_empty(), ["was", "were"])?;
        let remedy = "so the comparison is unequal. Give each a list of settings to try.";
        Some(format!("Tuning: {tuned} tuned, but {untuned} not, {remedy}"))
    }

    /// Such as "3 of 32 seeds for sarsa", for each learner that has any such `runs`.
    fn seeds_where(&self, runs: impl Fn(&LearnerConfig) -> u64) -> Option<String> {
        let seeds = counted(self.on.manifest.experiment.seeds(), "seed");
        let part = |c: &LearnerConfig| format!("{} of {seeds} for {}", count(runs(c)), c.learner);
        let parts = Vec::from_iter(self.those(|config| runs(config) > 0).into_iter().map(part));
        (!parts.is_empty()).then(|| listed(parts))
    }

    fn those(&self, test: impl Fn(&LearnerConfig) -> bool) -> Vec<&LearnerConfig> {
        self.configs.iter().copied().filter(|config| test(config)).collect()
    }

    /// Any learners that pass `test`, as the subject of a sentence, with the verb that fits.
    fn subject(&self, test: impl Fn(&LearnerConfig) -> bool, verb: [&str; 2]) -> Option<String> {
        let ([one, several], configs) = (verb, self.those(test));
        Some(match configs.len() {
            0 => return None,
            1 => format!("{} {one}", configs[0].learner),
            2 if self.configs.len() == 2 => format!("both {several}"),
            all if all == self.configs.len() => format!("all {all} {several}"),
            _ => format!("{} {several}", names(&configs)),
        })
    }

    fn has_converged(&self, config: &LearnerConfig) -> bool {
        self.median(config, Metric::RmsError) <= config.target_error
    }

    fn is_poor(&self, loss: f64) -> bool {
        let random = self.on.model.uniform_loss.filter(|loss| loss.is_finite());
        loss > FAR * random.unwrap_or(self.on.model.optimal_start.abs())
    }

    fn last(&self, config: &LearnerConfig, metric: Metric) -> Option<Summary> {
        self.on.results.last(config, metric)
    }

    /// It is NaN if `metric` does not apply, so that every comparison with it is false.
    fn median(&self, config: &LearnerConfig, metric: Metric) -> f64 {
        self.last(config, metric).map_or(f64::NAN, |summary| summary.median)
    }
}

fn names(configs: &[&LearnerConfig]) -> String {
    listed(configs.iter().map(|config| config.learner.clone()).collect())
}
