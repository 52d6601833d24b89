//! Small examples from Sutton and Barto that are not grids.

use super::{probability, reward};
use crate::settings::Settings;
use crate::{Labels, LoadError, Mdp, MdpBuilder, Outcome};

/// The gambler's problem (Sutton and Barto, Example 4.3).
///
/// A state is the gambler's capital, and an action a stake. Reaching the goal pays 1.
pub fn gambler(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let goal: usize = settings.number("goal", 100, 2..=10_000)?;
    let heads = probability(settings, "heads", 0.4)?;
    let mut builder = MdpBuilder::new(gamma);
    for capital in 0..=goal {
        builder.state();
        for stake in 1..=capital.min(goal - capital) {
            let win = Outcome::to(capital + stake, heads, f64::from(capital + stake == goal));
            builder.action(stake - 1, [win, Outcome::to(capital - stake, 1.0 - heads, 0.0)]);
        }
    }
    builder.labels(Labels::default(), Labels::named((1..=goal / 2).map(|stake| stake.to_string())));
    Ok(builder.build()?)
}

/// A finite stand-in for the book's normal noise: 16 coin flips, scaled to variance 1.
const FLIPS: u32 = 16;

const A: usize = 0;
const B: usize = 1;
const END: usize = 2;

/// Maximisation bias (Sutton and Barto, Example 6.7).
///
/// From A, `right` ends the episode for 0, and `left` leads to B. Every action of B ends it for a
/// noisy reward whose mean is −0.1, so left is worse, though the best of many estimates looks good.
pub fn max_bias(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let bets: usize = settings.number("actions", 10, 1..=100_000)?;
    let mean = reward(settings, "mean", -0.1)?;
    let (flips, mut binomial) = (f64::from(FLIPS), 1.0 / f64::from(1 << FLIPS));
    let mut payoffs = Vec::new();
    for heads in (0..=FLIPS).map(f64::from) {
        payoffs.push(Outcome::to(END, binomial, mean + (2.0 * heads - flips) / flips.sqrt()));
        binomial = binomial * (flips - heads) / (heads + 1.0);
    }

    let mut builder = MdpBuilder::new(gamma);
    builder.state().action(0, [Outcome::to(B, 1.0, 0.0)]).action(1, [Outcome::to(END, 1.0, 0.0)]);
    builder.state();
    let mut actions = vec!["left".to_owned(), "right".to_owned()];
    for bet in 0..bets {
        builder.action(actions.len(), payoffs.iter().copied());
        actions.push(format!("bet-{bet}"));
    }
    builder.state().start_in(A).labels(Labels::named(["A", "B", "End"]), Labels::named(actions));
    Ok(builder.build()?)
}

/// What a customer pays if accepted. Each is as likely as the others to come next.
const PRIORITIES: [u32; 4] = [1, 2, 4, 8];

/// The access-control queue (Sutton and Barto, Example 10.2), a task for the average reward.
///
/// A state is the number of free servers, and the priority of the customer who is waiting.
/// After each decision every busy server, the one just taken included, is freed with chance `free`.
pub fn access_control(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let servers: usize = settings.number("servers", 10, 1..=1000)?;
    let freed = probability(settings, "free", 0.06)?;
    let with_one_more = |chances: &Vec<f64>| {
        let (same, one_fewer) = (chances.iter().chain(&[0.0]), [0.0].iter().chain(chances));
        Some(
            same.zip(one_fewer).map(|(same, fewer)| same * (1.0 - freed) + fewer * freed).collect(),
        )
    };
    // By the number of busy servers: the chance that 0, 1, 2, … of them finish in a step.
    let finishing: Vec<Vec<f64>> =
        std::iter::successors(Some(vec![1.0]), with_one_more).take(servers + 1).collect();
    let outcomes = |free: usize, reward: f64| {
        (free..).zip(&finishing[servers - free]).flat_map(move |(free, chance)| {
            (0..4).map(move |customer| Outcome::to(4 * free + customer, 0.25 * chance, reward))
        })
    };

    let (mut builder, mut names, mut start) = (MdpBuilder::new(gamma), Vec::new(), Vec::new());
    for (free, priority) in (0..=servers).flat_map(|free| PRIORITIES.map(|paid| (free, paid))) {
        builder.state().action(0, outcomes(free, 0.0));
        if free > 0 {
            builder.action(1, outcomes(free - 1, priority.into()));
        }
        names.push(format!("{free}+{priority}"));
        start.push(if free == servers { 0.25 } else { 0.0 });
    }
    builder.start(start).labels(Labels::named(names), Labels::named(["reject", "accept"]));
    Ok(builder.build()?)
}
