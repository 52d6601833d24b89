//! Garnets: seeded random models, for testing solvers and learners at any size.

use rand::RngExt;
use rand::seq::index;

use crate::random::{Role, Seed};
use crate::settings::Settings;
use crate::{LoadError, MAX_OUTCOMES, MAX_STATES, Mdp, MdpBuilder, Outcome};

/// Each pair pays a reward drawn from [0, 1), and leads to `branching` distinct states with
/// probabilities drawn uniformly from the simplex.
pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let states: usize = settings.number("states", 100, 1..=MAX_STATES)?;
    let actions = settings.number("actions", 4, 1..=MAX_OUTCOMES)?;
    let branching = settings.number("branching", states.min(3), 1..=states)?;
    let seed = settings.number("seed", 0, 0..=u64::MAX)?;

    let pairs = states.saturating_mul(actions);
    let mut builder = MdpBuilder::new(gamma);
    builder.reserve(states, pairs, pairs.saturating_mul(branching))?;
    let mut generator = Seed::new(seed, 0).generator(Role::Model);
    let mut cuts = vec![0.0; branching + 1];
    cuts[branching] = 1.0;
    for _ in 0..states {
        builder.state();
        for action in 0..actions {
            let reward = generator.random();
            cuts[1..branching].fill_with(|| generator.random());
            cuts.sort_unstable_by(f64::total_cmp);
            let mut successors = index::sample(&mut generator, states, branching).into_vec();
            successors.sort_unstable();
            let shares = cuts.windows(2).map(|cut| cut[1] - cut[0]);
            let outcomes = successors.into_iter().zip(shares);
            builder.action(action, outcomes.map(|(next, p)| Outcome::to(next, p, reward)));
        }
    }
    Ok(builder.build()?)
}
