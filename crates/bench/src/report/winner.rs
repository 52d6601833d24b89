//! Who wins a ranking. A winner has the best score, and beats every other learner significantly.

use crate::figure::number;
use crate::stats::SIGNIFICANCE;
use crate::store::ModelResults;
use crate::words::{amount, counted, listed, listed_with};
use crate::{Difference, Metric, Standing};

/// The learners that are ranked together on one model, best first. There is at least one.
pub struct Ranking<'a> {
    on: ModelResults<'a>,
    pub standings: Vec<&'a Standing>,
}

/// The leader against one other learner, on the same seeds.
struct Duel<'a> {
    rival: &'a Standing,
    p_value: f64,
    /// Whether the paired difference is significant, and in the leader's favour.
    is_won: bool,
    /// The seeds on which the leader did better, and those on which it did worse.
    seeds: Option<(u64, u64)>,
}

/// A p-value to two digits after `equals`, or else a bound on it.
pub fn p_value(p: f64, equals: &str) -> String {
    if p < 1e-4 { "< 0.0001".to_owned() } else { format!("{equals}{}", number(p, 2)) }
}

impl<'a> Ranking<'a> {
    pub fn new(on: ModelResults<'a>, predicts: bool) -> Option<Self> {
        let is_own = |s: &&Standing| s.model == on.model.label && s.predicts == predicts;
        let mut standings = Vec::from_iter(on.results.ranking.iter().filter(is_own));
        // Earlier formats were saved in another order.
        standings.sort_by(|a, b| a.cost(on.model).total_cmp(&b.cost(on.model)));
        (!standings.is_empty()).then_some(Self { on, standings })
    }

    /// The end of a sentence that names the winner or says why there is none, and whether there is one.
    pub fn outcome(&self) -> (String, bool) {
        let leader = self.standings[0];
        let duels = Vec::from_iter(self.standings[1..].iter().map(|rival| self.duel(rival)));
        let (name, statistic, best) = (&leader.learner, leader.statistic, score(leader));
        let Some(second) = duels.first() else {
            return (format!("{name} has a {statistic} of {best}."), false);
        };
        let (won, open): (Vec<&Duel>, Vec<&Duel>) = duels.iter().partition(|duel| duel.is_won);
        if !open.is_empty() {
            let beaten = listed(won.iter().map(|duel| duel.rival.learner.clone()).collect());
            let beats =
                if won.is_empty() { beaten } else { format!(" Still, {name} beats {beaten}.") };
            return (format!("no winner. {}{beats}", self.tie(&open)), false);
        }
        let (rival, next) = (&second.rival.learner, score(second.rival));
        let against = match second.seeds {
            _ if leader.metric == Metric::StepsToTarget && second.rival.score.is_infinite() => {
                ", while no other gets there".to_owned()
            }
            // Steps are known only to a checkpoint, so equal medians can hide a clear lead.
            Some((wins, losses)) if next == best => {
                let wins = counted(wins, "seed");
                format!(". That is level with {rival}, but it leads by {wins} to {losses}")
            }
            _ => format!(" against {next} for {rival}"),
        };
        let p = p_value(duels.iter().map(|duel| duel.p_value).fold(0.0, f64::max), "= ");
        (format!("{name} wins, with a {statistic} of {best}{against} (p {p})."), true)
    }

    /// A learner can have the best median, and still lose on average through a few very bad runs.
    pub fn worse_mean(&self) -> Option<String> {
        let metric = self.standings[0].metric;
        let mean = |standing: &Standing| standing.mean.filter(|mean| mean.is_finite());
        let cost = |mean| self.on.model.cost(metric, mean);
        let means = self.standings.iter().filter_map(|s| Some((&s.learner, mean(s)?)));
        let (other, best) = means.min_by(|a, b| cost(a.1).total_cmp(&cost(b.1)))?;
        let [own, best] = [mean(self.standings[0])?, best].map(|mean| amount(metric, mean));
        let remark = format!("so {other} has the better mean: {best} against {own}");
        (own != best).then(|| format!("Its bad runs are worse, though, {remark}."))
    }

    fn duel(&self, rival: &'a Standing) -> Duel<'a> {
        let (leader, model) = (&self.standings[0].learner, self.on.model);
        let is_theirs = |d: &&Difference| {
            let pair = [&d.first, &d.second];
            d.model == model.label && pair.contains(&leader) && pair.contains(&&rival.learner)
        };
        let Some(d) = self.on.results.differences.iter().find(is_theirs) else {
            return Duel { rival, p_value: 1.0, is_won: false, seeds: None };
        };
        let lag = model.sign(d.metric) * d.difference.unwrap_or(0.0);
        let (is_ahead, seeds) = match d.first == *leader {
            true => (lag < 0.0, d.wins.zip(d.losses)),
            false => (lag > 0.0, d.losses.zip(d.wins)),
        };
        Duel { rival, p_value: d.p_value, is_won: is_ahead && d.p_value < SIGNIFICANCE, seeds }
    }

    /// Why the leader has not won the `open` duels.
    fn tie(&self, open: &[&Duel]) -> String {
        let named = |standing: &Standing| format!("{} ({})", standing.learner, score(standing));
        let (leader, count) = (named(self.standings[0]), self.on.manifest.experiment.seeds());
        let rivals: Vec<String> = open.iter().map(|duel| named(duel.rival)).collect();
        let (others, seeds) = (listed(rivals.clone()), counted(count, "seed"));
        if open.iter().all(|duel| duel.seeds == Some((0, 0))) {
            format!("On every seed, {leader} ties with {others}.")
        } else if let Some(lost) = open.iter().find(|duel| duel.p_value < SIGNIFICANCE) {
            let (statistic, rival) = (lost.rival.statistic, named(lost.rival));
            format!("The best {statistic} is that of {leader}, but {rival} is ahead on more seeds.")
        } else if open.iter().all(|duel| duel.seeds == Some((count, 0))) {
            format!(
                "On every seed {leader} is ahead of {others}, but a test needs more than {seeds}."
            )
        } else {
            let others = listed_with("or", rivals);
            format!("On {seeds}, {leader} does not differ significantly from {others}.")
        }
    }
}

fn score(standing: &Standing) -> String {
    amount(standing.metric, standing.score)
}
