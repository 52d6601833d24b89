//! Where a policy spends its time, and where its episodes end, from the start distribution.

use mdp_core::{Mdp, Policy};

use super::error::SolveError;
use super::linear::{Chain, Equation, PolicyChain, expected_visits, stationary_distribution};
use super::stages::Stages;

/// The expected visits to each state or, with the average reward, its long-run share of the time.
pub fn without_deadline(mdp: &Mdp, policy: &Policy) -> Result<Vec<f64>, SolveError> {
    let followed = PolicyChain::new(mdp, policy);
    let (chain, start) = (&followed.chain, followed.by_row(&acting_start(mdp)));
    let classes = chain.recurrent_classes();
    // Counting each arrival in a recurrent class once gives the chance of settling in it.
    let transient = Chain::cut(chain.equations(), |row, _| !classes.contains(row));
    let mut found = expected_visits(&transient, &start)?;
    if mdp.criterion().has_gain() {
        let (arrivals, shares) = (classes.sums(&found), stationary_distribution(chain, &classes)?);
        found.fill(0.0);
        classes.members().for_each(|(row, class)| found[row] = arrivals[class] * shares[row]);
    } else {
        classes.members().for_each(|(row, _)| found[row] = f64::INFINITY);
    }
    Ok(followed.by_state(&found, 0.0))
}

/// The expected visits to each state, under the policy of these `stages`.
pub fn until_deadline(mdp: &Mdp, stages: &Stages) -> Vec<f64> {
    let mut total = vec![0.0; mdp.states()];
    run_forward(mdp, stages, |_, state, mass| total[state] += mass);
    total
}

/// Calls `visit(steps_left, state, mass)` with the discounted chance of each state at each stage.
fn run_forward(mdp: &Mdp, stages: &Stages, mut visit: impl FnMut(usize, usize, f64)) {
    let mut now = acting_start(mdp);
    for steps_left in (1..=stages.horizon()).rev() {
        let stage = mdp.stage(steps_left);
        let before = std::mem::replace(&mut now, vec![0.0; mdp.states()]);
        for (state, &mass) in before.iter().enumerate().filter(|&(_, &mass)| mass > 0.0) {
            visit(steps_left, state, mass);
            for (action, chance) in stages.choices(steps_left, state) {
                Equation::of(stage, stage.shape().pair(state, action))
                    .send(mass * chance, &mut now);
            }
        }
    }
}

/// By state: the chance that an episode ends on entering it, or by starting there.
///
/// That is the sum, over the steps that can end there, of their undiscounted expected number.
pub fn endings(
    mdp: &Mdp,
    policy: &Policy,
    stages: Option<&Stages>,
) -> Result<Vec<f64>, SolveError> {
    let mut endings: Vec<f64> =
        mdp.start().iter().zip(acting_start(mdp)).map(|(p, acts)| p - acts).collect();
    let mut add = |stage: &Mdp, state: usize, (action, chance): (usize, f64), visits: f64| {
        for outcome in stage.outcomes(stage.shape().pair(state, action)).filter(|o| o.terminated) {
            endings[outcome.next] += visits * chance * outcome.probability;
        }
    };
    let undiscounted = || mdp.clone().with_gamma(1.0);
    if let Some(stages) = stages {
        run_forward(&undiscounted()?, stages, |left, state, mass| {
            stages
                .choices(left, state)
                .for_each(|choice| add(mdp.stage(left), state, choice, mass));
        });
    } else if mdp.is_episodic() {
        for (state, visits) in without_deadline(&undiscounted()?, policy)?.into_iter().enumerate() {
            policy.choices(state).for_each(|choice| add(mdp, state, choice, visits));
        }
    }
    Ok(endings)
}

/// The start distribution, without the terminal states.
fn acting_start(mdp: &Mdp) -> Vec<f64> {
    let acting = |(state, &chance)| if mdp.is_terminal(state) { 0.0 } else { chance };
    mdp.start().iter().enumerate().map(acting).collect()
}
