//! What the results say: who leads, whose values have converged, and whose policy is optimal.

use mdp_core::Starts;

use super::tables::title;
use super::winner::Ranking;
use crate::figure::{count, extent, number};
use crate::stats::Summary;
use crate::words::{amount, counted, listed, measure, quantity, target_error};
use crate::{Arm, DpCurve, Metric, ModelFacts, Results, Stage};

/// Values or a policy are far off if they keep more than this share of the error of knowing
/// nothing: that of a table of zeros, or of acting at random.
const FAR: f64 = 0.1;
/// The verdict says so if the winner makes at least this many times the updates of the next learner.
const MORE_WORK: f64 = 1.5;

/// Of more learners than this, a sentence gives only the range of their errors.
const MOST_NAMED: usize = 6;

const EXPLORING_STARTS: &str = "Exploring starts begin each episode with a random state and action, \
    which hides how hard the model is to explore; `starts=model` shows that.";

/// Paragraphs on control, prediction and dynamic programming on each model, each as a few lines.
pub fn of(results: &Results) -> Vec<Vec<String>> {
    let (manifest, mut paragraphs) = (&results.manifest, Vec::new());
    if manifest.stage == Stage::Tune {
        return paragraphs;
    }
    for model in &manifest.models {
        for predicts in [false, true] {
            let arms = manifest.arms_on(model).filter(|arm| arm.predicts() == predicts);
            let group = Group { results, model, arms: arms.collect() };
            paragraphs.extend((!group.arms.is_empty()).then(|| group.lines(predicts)));
        }
        paragraphs.extend(dynamic_programming(results, model).map(|line| vec![line]));
    }
    let is_helped =
        |arm: &Arm| !arm.predicts() && manifest.model_of(arm).starts == Starts::Exploring;
    paragraphs
        .extend(manifest.arms.iter().any(is_helped).then(|| vec![EXPLORING_STARTS.to_owned()]));
    paragraphs
}

/// How many sweeps the methods that find V\* take, or else the one that evaluates a policy.
fn dynamic_programming(results: &Results, model: &ModelFacts) -> Option<String> {
    let mut curves: Vec<DpCurve> =
        results.dp_curves().filter(|c| c.model() == model.label).collect();
    // Earlier formats do not say whether a method finished.
    curves.first()?.size()?;
    let finds_optimum = curves.len() > 1;
    curves.retain(|curve| !finds_optimum || curve.method() != DpCurve::PREDICTION);
    curves.sort_by_key(DpCurve::sweeps);
    let (solved, stopped): (Vec<&DpCurve>, Vec<_>) =
        curves.iter().partition(|c| c.sweeps_to_answer().is_some());
    let sweeps = |curve: &DpCurve| counted(curve.sweeps() as u64, "sweep");

    let mut line =
        title(results, model, "Dynamic programming") + " reads the model and takes no steps.";
    if let (Some(fastest), Some(slowest)) = (solved.first(), solved.last()) {
        let answer = if finds_optimum { "V*" } else { "the exact values" };
        line += &format!(
            " It finds {answer} in {} of the model by {}",
            sweeps(fastest),
            fastest.method()
        );
        line += &match slowest.sweeps() > fastest.sweeps() {
            true => format!(", and in {} by {}.", count(slowest.sweeps() as u64), slowest.method()),
            false => ".".to_owned(),
        };
    }
    if let Some(first) = stopped.first() {
        let names = listed(stopped.iter().map(|curve| curve.method().to_owned()).collect());
        line += &format!(" After {}, {names} had not reached the exact values.", sweeps(first));
    }
    Some(line)
}

/// The learners of control, or of prediction, on one model.
struct Group<'a> {
    results: &'a Results,
    model: &'a ModelFacts,
    arms: Vec<&'a Arm>,
}

impl Group<'_> {
    fn lines(&self, predicts: bool) -> Vec<String> {
        let kind = title(self.results, self.model, if predicts { "Prediction" } else { "Control" });
        let asked = self.arms[0].ranked_by(self.results.manifest.experiment.verdict_metric());
        let mut lines = match Ranking::new(self.results, self.model, predicts) {
            Some(ranking) => self.ranked(&ranking, &kind),
            None => vec![self.unranked(&self.arms, asked)],
        };
        // A learner that is judged by what it earns need not learn the values of poor actions.
        lines.extend((!asked.judges_behaviour()).then(|| self.values()));
        lines.extend(
            [self.policies(), self.infinite_losses(), self.divergence()].into_iter().flatten(),
        );
        lines
    }

    fn ranked(&self, ranking: &Ranking, kind: &str) -> Vec<String> {
        let (manifest, metric) = (&self.results.manifest, ranking.leader().metric);
        let (outcome, has_winner) = ranking.outcome();
        let mut lead =
            format!("{kind}, by {}: {outcome}", measure(manifest, metric, self.model.costs));
        let is_far_off = |arm: &&Arm| match metric {
            Metric::PolicyLoss => self.median(arm, metric).is_some_and(|loss| self.is_poor(loss)),
            _ => {
                !self.has_converged(arm)
                    && self.median(arm, Metric::RelativeError).is_some_and(|e| e > FAR)
            }
        };
        if !metric.judges_behaviour() && self.arms.iter().all(is_far_off) {
            lead +=
                [" It is still far off.", " Both are still far off.", " All are still far off."]
                    [self.arms.len().min(3) - 1];
        }
        let arm = |rank: usize| {
            self.arms
                .iter()
                .find(|arm| Some(&arm.learner) == ranking.standings.get(rank).map(|s| &s.learner))
        };
        let mut lines = vec![lead];
        if metric != manifest.experiment.verdict_metric()
            && manifest.experiment.verdict_metric() == Metric::StepsToTarget
        {
            let within = target_error(manifest);
            lines.push(format!("No learner gets within {within} on most seeds, so they are ranked by their error instead."));
        }
        if let (true, Some(winner), Some(second)) = (has_winner, arm(0), arm(1)) {
            lines.extend(
                [self.more_work(winner, second), ranking.worse_mean()].into_iter().flatten(),
            );
        }
        lines.extend(
            arm(0)
                .filter(|_| metric.judges_behaviour())
                .and_then(|leader| self.poor_leader(leader)),
        );
        if matches!(metric, Metric::EpisodeReward | Metric::EpisodeLength) {
            let standing = |arm: &Arm| ranking.standings.iter().find(|s| s.learner == arm.learner);
            let seeds = self.seeds_where(|arm| standing(arm).map_or(0, |s| s.failed));
            lines.extend(
                seeds.map(|seeds| format!("No episode ended, so the run ranks last, on {seeds}.")),
            );
        }
        let is_unranked = |arm: &&Arm| ranking.standings.iter().all(|s| s.learner != arm.learner);
        let unranked: Vec<&Arm> = self.arms.iter().copied().filter(is_unranked).collect();
        lines.extend((!unranked.is_empty()).then(|| self.unranked(&unranked, metric)));
        lines
    }

    /// Why `arms` have no score in `metric`.
    fn unranked(&self, arms: &[&Arm], metric: Metric) -> String {
        let reason = match metric {
            Metric::EpisodeReward | Metric::EpisodeLength => "no episode ended",
            Metric::PolicyLoss if self.model.optimal_start.is_infinite() => {
                "no policy has a finite value"
            }
            _ => "it does not apply",
        };
        let (label, metric) = (&self.model.label, metric.phrase(self.model.costs));
        format!("On {label}, {} cannot be ranked by {metric}: {reason}.", names(arms))
    }

    fn more_work(&self, winner: &Arm, second: &Arm) -> Option<String> {
        let per_step =
            |arm| Some(self.last(arm, Metric::Updates)?.mean / self.last(arm, Metric::Steps)?.mean);
        let ratio =
            Some(per_step(winner)? / per_step(second)?).filter(|&ratio| ratio >= MORE_WORK)?;
        let [steps, others] = [winner, second].map(|arm| self.median(arm, Metric::StepsToTarget));
        let is_timed = self.results.manifest.experiment.verdict_metric() == Metric::StepsToTarget;
        let upshot = if is_timed && steps? * ratio > others? {
            ", and so needs more updates to get there"
        } else {
            ""
        };
        Some(format!(
            "In each step it makes {} times the updates of {}{upshot}.",
            number(ratio, 2),
            second.learner
        ))
    }

    /// A learner can earn most within the budget by giving up on a better policy.
    fn poor_leader(&self, leader: &Arm) -> Option<String> {
        let losses = self.last(leader, Metric::PolicyLoss)?;
        let seeds = match losses {
            Summary { median, .. } if median.is_finite() && self.is_poor(median) => "most",
            Summary { mean, .. } if mean.is_finite() && self.is_poor(mean) => "some",
            _ => return None,
        };
        Some(format!("On {seeds} seeds, though, {} has settled on a poor policy.", leader.learner))
    }

    /// Whose values have converged, and how far off the others are.
    fn values(&self) -> String {
        let (converged, short): (Vec<&Arm>, Vec<&Arm>) =
            self.arms.iter().partition(|arm| self.has_converged(arm));
        let mut sentences = Vec::new();
        if !converged.is_empty() {
            let within = target_error(&self.results.manifest);
            sentences.push(format!(
                "{} converged to within {within}.",
                self.subject(&converged, ["has", "have"])
            ));
        }
        let metric = self.results.manifest.error_metric(self.model);
        let error = |arm: &&Arm| self.median(arm, metric).unwrap_or(f64::NAN);
        let off = |arm: &&Arm| match error(arm) {
            f64::INFINITY => format!("{} has diverged", arm.learner),
            error => format!("{} is {} off", arm.learner, amount(metric, error)),
        };
        let start = if converged.is_empty() { "" } else { "At the end, " };
        match extent(short.iter().map(error)) {
            Some((least, most)) if short.len() > MOST_NAMED => {
                let [least, most] = [least, most].map(|error| amount(metric, error));
                sentences.push(format!(
                    "{start}{} learners are from {least} to {most} off.",
                    short.len()
                ));
            }
            _ if short.is_empty() => {}
            _ => sentences.push(format!("{start}{}.", listed(short.iter().map(off).collect()))),
        }
        sentences.extend(self.barely_tried(&short));
        format!("Values: {}", sentences.join(" "))
    }

    /// Says so if entries that some of `arms` barely tried could make up half of their error. An entry
    /// that is never tried is off by its whole value.
    fn barely_tried(&self, arms: &[&Arm]) -> Option<String> {
        let rare = |arm: &&Arm| {
            let (rare, entries) = (self.median(arm, Metric::RarelyTried)?.round(), arm.entries?);
            let error = self.median(arm, Metric::RelativeError)?.min(1.0);
            (rare > 0.0 && (rare / entries as f64).sqrt() >= error / 2.0)
                .then_some((rare as u64, entries as u64))
        };
        let (rare, entries) = arms.iter().filter_map(rare).max()?;
        let entries =
            counted(entries, if arms[0].predicts() { "state" } else { "state-action pair" });
        let remedy = if self.model.starts == Starts::Model {
            "A longer run, or exploring starts,"
        } else {
            "A longer run"
        };
        Some(format!(
            "Up to {} of {entries} were barely tried. {remedy} would try them more.",
            count(rare)
        ))
    }

    /// Whose greedy policy is optimal, and what the others lose.
    fn policies(&self) -> Option<String> {
        let with_losses = |test: fn(Summary) -> bool| -> Vec<&Arm> {
            self.arms
                .iter()
                .copied()
                .filter(|arm| self.last(arm, Metric::PolicyLoss).is_some_and(test))
                .collect()
        };
        let optimal = [
            ("every seed", with_losses(|losses| losses.mean == 0.0)),
            ("most seeds", with_losses(|losses| losses.median == 0.0 && losses.mean > 0.0)),
        ];
        let optimal = optimal.iter().filter(|(_, arms)| !arms.is_empty());
        let has_optimal = |(seeds, arms): &(&str, Vec<&Arm>)| {
            format!("{} an optimal policy on {seeds}", self.subject(arms, ["has", "have"]))
        };
        let optimal: Vec<String> = optimal.map(has_optimal).collect();
        let mut sentences = Vec::from_iter((!optimal.is_empty()).then(|| optimal.join(", and ")));

        let losers = with_losses(|losses| losses.median > 0.0 && losses.median.is_finite());
        let loses = |arm: &&Arm| {
            Some(format!(
                "{} loses {}",
                arm.learner,
                quantity(self.median(arm, Metric::PolicyLoss)?)
            ))
        };
        if !losers.is_empty() {
            let random = self.model.uniform_loss.filter(|loss| loss.is_finite());
            let random =
                random.map(|loss| format!(", where acting at random loses {}", quantity(loss)));
            let against =
                if sentences.is_empty() { "against the optimal policy" } else { "Against that" };
            let losses = listed(losers.iter().filter_map(loses).collect());
            sentences.push(format!("{against}, {losses}{}", random.unwrap_or_default()));
        }
        let is_aimless = |arm: &&Arm| {
            let losses = self.median(arm, Metric::PolicyLoss).zip(self.model.uniform_loss);
            losses.is_some_and(|(own, random)| own >= 0.99 * random)
        };
        let aimless: Vec<&Arm> = losers.into_iter().filter(is_aimless).collect();
        if !aimless.is_empty() {
            sentences.push(format!(
                "So {} no better than acting at random",
                self.subject(&aimless, ["is", "are"])
            ));
        }
        (!sentences.is_empty()).then(|| format!("Policies: {}.", sentences.join(". ")))
    }

    fn infinite_losses(&self) -> Option<String> {
        let seeds = self.seeds_where(|arm| self.results.infinite_losses(arm))?;
        Some(match self.model.gamma == 1.0 && !self.model.average {
            true => format!(
                "The greedy policy can loop for ever, which is an infinite loss, on {seeds}."
            ),
            false => format!(
                "The loss of the greedy policy could not be proven, and counts as infinite, on {seeds}."
            ),
        })
    }

    fn divergence(&self) -> Option<String> {
        Some(format!(
            "The values diverged on {}.",
            self.seeds_where(|arm| self.results.failed(arm))?
        ))
    }

    /// Such as "3 of 32 seeds for sarsa", for each learner that has any such `runs`.
    fn seeds_where(&self, runs: impl Fn(&Arm) -> u64) -> Option<String> {
        let seeds = counted(self.results.manifest.experiment.seeds, "seed");
        let arms = self.arms.iter().filter(|arm| runs(arm) > 0);
        let parts: Vec<String> = arms
            .map(|arm| format!("{} of {seeds} for {}", count(runs(arm)), arm.learner))
            .collect();
        (!parts.is_empty()).then(|| listed(parts))
    }

    /// Some `arms` of the group as the subject of a sentence, with the form of the verb that fits.
    fn subject(&self, arms: &[&Arm], [one, several]: [&str; 2]) -> String {
        match arms.len() {
            1 => format!("{} {one}", arms[0].learner),
            2 if self.arms.len() == 2 => format!("both {several}"),
            all if all == self.arms.len() => format!("all {all} {several}"),
            _ => format!("{} {several}", names(arms)),
        }
    }

    fn has_converged(&self, arm: &Arm) -> bool {
        self.median(arm, Metric::RmsError).is_some_and(|error| error <= arm.target_error)
    }

    fn is_poor(&self, loss: f64) -> bool {
        let random = self.model.uniform_loss.filter(|loss| loss.is_finite());
        loss > FAR * random.unwrap_or(self.model.optimal_start.abs())
    }

    fn last(&self, arm: &Arm, metric: Metric) -> Option<Summary> {
        self.results.last(arm, metric)
    }

    fn median(&self, arm: &Arm, metric: Metric) -> Option<f64> {
        self.last(arm, metric).map(|summary| summary.median)
    }
}

fn names(arms: &[&Arm]) -> String {
    listed(arms.iter().map(|arm| arm.learner.clone()).collect())
}
