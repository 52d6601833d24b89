//! Who wins a ranking. A winner has the best score, and beats every other learner significantly.

use crate::figure::number;
use crate::stats::SIGNIFICANCE;
use crate::words::{amount, counted, listed, listed_with};
use crate::{Difference, Metric, ModelFacts, Results, Standing};

/// The learners that are ranked together on one model, best first.
pub struct Ranking<'a> {
    pub results: &'a Results,
    pub model: &'a ModelFacts,
    pub standings: Vec<&'a Standing>,
}

/// The leader against one other learner, on the same seeds.
struct Duel<'a> {
    rival: &'a Standing,
    p_value: f64,
    /// Whether the paired difference is in the leader's favour.
    is_ahead: bool,
    /// The seeds on which the leader did better, and those on which it did worse.
    seeds: Option<(u64, u64)>,
}

impl Duel<'_> {
    fn is_won(&self) -> bool {
        self.is_ahead && self.p_value < SIGNIFICANCE
    }
}

impl<'a> Ranking<'a> {
    pub fn new(results: &'a Results, model: &'a ModelFacts, predicts: bool) -> Option<Self> {
        let own =
            results.ranking.iter().filter(|s| s.model == model.label && s.predicts == predicts);
        let mut standings: Vec<&Standing> = own.collect();
        // Earlier formats were saved in another order.
        standings.sort_by(|a, b| a.cost(model).total_cmp(&b.cost(model)));
        (!standings.is_empty()).then_some(Self { results, model, standings })
    }

    pub fn leader(&self) -> &'a Standing {
        self.standings[0]
    }

    /// The end of a sentence that names the winner or says why there is none, and whether there is one.
    pub fn outcome(&self) -> (String, bool) {
        let (leader, duels) = (self.leader(), self.duels());
        let (name, statistic, score) = (&leader.learner, leader.statistic, self.score(leader));
        let Some(second) = duels.first() else {
            return (format!("{name} has a {statistic} of {score}."), false);
        };
        let open: Vec<&Duel> = duels.iter().filter(|duel| !duel.is_won()).collect();
        if !open.is_empty() {
            let beaten = duels.iter().filter(|duel| duel.is_won());
            let beaten = listed(beaten.map(|duel| duel.rival.learner.clone()).collect());
            let beats =
                if beaten.is_empty() { beaten } else { format!(" Still, {name} beats {beaten}.") };
            return (format!("no winner. {}{beats}", self.tie(&open)), false);
        }
        let (rival, next) = (&second.rival.learner, self.score(second.rival));
        let against = match second.seeds {
            _ if leader.metric == Metric::StepsToTarget && second.rival.score.is_infinite() => {
                ", while no other gets there".to_owned()
            }
            // Steps are known only to a checkpoint, so equal medians can hide a clear lead.
            Some((wins, losses)) if next == score => {
                format!(
                    ". That is level with {rival}, but it leads by {} to {losses}",
                    counted(wins, "seed")
                )
            }
            _ => format!(" against {next} for {rival}"),
        };
        let p = duels.iter().map(|duel| duel.p_value).fold(0.0, f64::max);
        let p = if p < 1e-4 { "< 0.0001".to_owned() } else { format!("= {}", number(p, 2)) };
        (format!("{name} wins, with a {statistic} of {score}{against} (p {p})."), true)
    }

    /// A learner can have the best median, and still lose on average through a few very bad runs.
    pub fn worse_mean(&self) -> Option<String> {
        let (leader, metric) = (self.leader(), self.leader().metric);
        let mean = |standing: &Standing| standing.mean.filter(|mean| mean.is_finite());
        let means = self.standings.iter().filter_map(|s| Some((s, mean(s)?)));
        let (other, best) = means
            .min_by(|a, b| self.model.cost(metric, a.1).total_cmp(&self.model.cost(metric, b.1)))?;
        let [own, best] = [mean(leader)?, best].map(|mean| amount(metric, mean));
        (own != best).then(|| {
            format!(
                "Its bad runs are worse, though, so {} has the better mean: {best} against {own}.",
                other.learner
            )
        })
    }

    fn score(&self, standing: &Standing) -> String {
        amount(standing.metric, standing.score)
    }

    fn duels(&self) -> Vec<Duel<'a>> {
        let leader = self.leader();
        let involves_leader = |d: &&Difference| {
            d.model == leader.model && [&d.first, &d.second].contains(&&leader.learner)
        };
        let own: Vec<&Difference> =
            self.results.differences.iter().filter(involves_leader).collect();
        let duel = |&rival: &&'a Standing| {
            let Some(d) = own.iter().find(|d| [&d.first, &d.second].contains(&&rival.learner))
            else {
                return Duel { rival, p_value: 1.0, is_ahead: false, seeds: None };
            };
            let lag = self.model.sign(d.metric) * d.difference.unwrap_or(0.0);
            let (is_ahead, seeds) = match d.first == leader.learner {
                true => (lag < 0.0, d.wins.zip(d.losses)),
                false => (lag > 0.0, d.losses.zip(d.wins)),
            };
            Duel { rival, p_value: d.p_value, is_ahead, seeds }
        };
        self.standings[1..].iter().map(duel).collect()
    }

    /// Why the leader has not won the `open` duels.
    fn tie(&self, open: &[&Duel]) -> String {
        let named =
            |standing: &Standing| format!("{} ({})", standing.learner, self.score(standing));
        let (leader, count) = (named(self.leader()), self.results.manifest.experiment.seeds());
        let rivals: Vec<String> = open.iter().map(|duel| named(duel.rival)).collect();
        let (others, seeds) = (listed(rivals.clone()), counted(count, "seed"));
        if open.iter().all(|duel| duel.seeds == Some((0, 0))) {
            format!("On every seed, {leader} ties with {others}.")
        } else if let Some(lost) = open.iter().find(|duel| duel.p_value < SIGNIFICANCE) {
            let statistic = self.leader().statistic;
            format!(
                "The best {statistic} is that of {leader}, but {} is ahead on more seeds.",
                named(lost.rival)
            )
        } else if open.iter().all(|duel| duel.seeds == Some((count, 0))) {
            format!(
                "On every seed {leader} is ahead of {others}, but a test needs more than {seeds}."
            )
        } else {
            format!(
                "On {seeds}, {leader} does not differ significantly from {}.",
                listed_with("or", rivals)
            )
        }
    }
}
