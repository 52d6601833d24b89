//! The access-control queue (Sutton and Barto, Example 10.2), a task for the average reward.

use super::probability;
use crate::settings::Settings;
use crate::{Labels, LoadError, Mdp, MdpBuilder, Outcome};

/// What a customer pays if accepted. Each is as likely as the others to come next.
const PRIORITIES: [u32; 4] = [1, 2, 4, 8];

/// A state is the number of free servers, and the priority of the customer who is waiting.
/// After each decision every busy server, the one just taken included, is freed with chance `free`.
pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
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
