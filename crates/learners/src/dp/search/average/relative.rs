//! The gains and the relative values of one policy.
//!
//! They are corrected from their residuals until [`Poisson`] proves a small bound (iterative refinement).

use mdp_core::Mdp;
use mdp_core::graph::RecurrentClasses;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::evaluator::{OwnGains, changes};
use crate::dp::error::{Result, SolveError};
use crate::dp::linear::{self, Chain, Equation, FEW_STATES, Sweeps, stationary_distribution};
use crate::dp::options::Progress;
use crate::dp::proof::{
    Bounded, Guess, InexactMdp, LongRun, Paid, Poisson, can_end, largest, largest_of, reward_size,
};

/// Each refinement gains many digits or none, so a few are enough.
const MAX_REFINEMENTS: usize = 6;
/// How closely the expected steps are solved for. That limits the digits that one refinement gains.
const STEPS_RESIDUAL: f64 = 1e-6;
/// The steps of the walk that looks for a reference, in a chain that soon forgets where it began.
const SHORT_WALK: usize = 200;
/// A reference that takes more steps to reach than this may have been badly chosen.
const FAR: f64 = 1e9;

/// What a policy earns. Its relative values have mean 0 in the long run.
pub struct Earnings {
    pub long_run: LongRun,
    pub gains: OwnGains,
    /// Whether every state leads to one recurrent class for certain.
    pub is_unichain: bool,
}

/// Evaluates the policy of `guess`, whose `gains` are roughly known, to within `tolerance` if that can be proven.
pub fn earnings(
    model: &InexactMdp,
    gains: &[f64],
    guess: &Guess,
    tolerance: f64,
    progress: &Progress,
) -> Result<Earnings> {
    let (mdp, actions) = (&*model.mdp, &guess.actions[..]);
    if mdp.states() > FEW_STATES
        && !can_end(mdp)
        && let Some(mut refiner) = Refiner::by_sweeps(model, actions, progress)
        && let found = refiner.solve(gains, guess, tolerance)
        && found.long_run.values.error() <= tolerance
    {
        return Ok(found);
    }
    let (chain, classes) = (Chain::of(mdp, actions), RecurrentClasses::of_policy(mdp, actions));
    let (mut visits, sizes) = (vec![0.0; mdp.states()], classes.sums(&vec![1.0; mdp.states()]));
    for (start, size) in classes.heaviest(&visits).into_iter().zip(sizes) {
        walk(mdp, actions, start, size as usize, &mut visits);
    }
    let poisson = |visits: &[f64]| Poisson::with_classes(model, actions, &classes, visits);
    let mut refiner = Refiner::by_stopping(mdp, poisson(&visits), &chain, progress);
    if refiner.poisson.max_steps() > FAR
        && let Ok(shares) = stationary_distribution(&chain, &classes)
    {
        refiner = Refiner::by_stopping(mdp, poisson(&shares), &chain, progress);
    }
    let found = refiner.solve(gains, guess, tolerance);
    match largest(&found.long_run.values.rounded().0).is_finite() {
        _ if progress.is_cancelled() => Err(SolveError::Cancelled),
        true => Ok(found),
        false => Err(SolveError::Overflow),
    }
}

/// Adds to `visits` those of a random walk of `length` steps from `start`, which cannot end. Later visits
/// count for more. A state that is visited often is a good reference, since it is soon reached.
fn walk(mdp: &Mdp, actions: &[u32], start: usize, length: usize, visits: &mut [f64]) {
    let (mut random, mut state) = (ChaCha8Rng::seed_from_u64(0), start);
    for step in 1..=length {
        let (next, probability) = mdp.continuing(mdp.shape().pair(state, actions[state] as usize));
        let mut left: f64 = random.random();
        let chosen = probability.iter().position(|p| {
            left -= p;
            left < 0.0
        });
        state = next[chosen.unwrap_or(0)] as usize;
        visits[state] += step as f64;
    }
}

/// Solves the equations of one policy, for any rewards.
struct Refiner<'a> {
    mdp: &'a Mdp,
    poisson: Poisson<'a>,
    method: Method<'a>,
    progress: &'a Progress,
}

enum Method<'a> {
    /// For a chain that never ends, and soon forgets where it began.
    Sweeps(Sweeps<'a>),
    /// The chain that stops on arriving in a reference state, and about how many steps it takes from each state.
    Stopping(Chain, Vec<f64>),
}

/// By state: the total of `rewards` until `chain` stops, to a `residual`.
fn total(chain: &Chain, rewards: &[f64], residual: f64, progress: &Progress) -> Vec<f64> {
    let mut totals = vec![0.0; rewards.len()];
    let paying = |state| Equation { reward: rewards[state], ..chain.equation(state) };
    linear::solve(paying, &mut totals, residual, progress);
    totals
}

impl<'a> Refiner<'a> {
    /// Returns `None` if sweeps are slow.
    fn by_sweeps(
        model: &'a InexactMdp,
        actions: &'a [u32],
        progress: &'a Progress,
    ) -> Option<Self> {
        let (mdp, states) = (&*model.mdp, actions.len());
        let [mut visits, mut paid, mut values] = [(); 3].map(|()| vec![0.0; states]);
        walk(mdp, actions, 0, SHORT_WALK, &mut visits);
        let reference = (0..states).max_by(|&a, &b| visits[a].total_cmp(&visits[b]))?;
        // If only the reference pays, the gain is its share of the time. Each step on the way there raises
        // the relative value by that share on average, so the values give the steps.
        paid[reference] = 1.0;
        let mut sweeps = Sweeps::for_gain(mdp);
        sweeps.policy.follow(actions);
        sweeps.policy.pay(&paid);
        sweeps.solve(&mut values, 0.05 / states as f64, progress).then_some(())?;
        let steps = (0..states)
            .map(|state| (values[reference] - values[state] + paid[state]) / sweeps.gain());
        let mut poisson = Poisson::with_reference(model, actions, reference);
        poisson.prove_steps(&Bounded::guess(steps)).ok()?;
        Some(Self { mdp, poisson, method: Method::Sweeps(sweeps), progress })
    }

    fn by_stopping(
        mdp: &'a Mdp,
        mut poisson: Poisson<'a>,
        whole: &Chain,
        progress: &'a Progress,
    ) -> Self {
        let chain = Chain::cut(whole.equations(), |_, next| poisson.reference(next) != Some(next));
        let mut steps = Bounded::guess((0..whole.states()).map(|_| 0.0));
        let mut proof = Err(vec![1.0; whole.states()]);
        for _ in 0..MAX_REFINEMENTS {
            let Err(residuals) = &proof else { break };
            let correction = total(&chain, residuals, STEPS_RESIDUAL, progress);
            steps.add(|state| correction[state]);
            proof = poisson.prove_steps(&steps);
        }
        Self { mdp, poisson, method: Method::Stopping(chain, steps.rounded().0), progress }
    }

    fn solve(&mut self, gains: &[f64], guess: &Guess, tolerance: f64) -> Earnings {
        let (mdp, states) = (self.mdp, 0..gains.len());
        // All the states of a class must have the same gain.
        let gain = |state| gains[self.poisson.reference(state).unwrap_or(state)];
        let e = changes(mdp, guess).iter().zip(0..).map(|(change, s)| change - gain(s)).collect();
        let values = Bounded::guess(guess.values.iter().copied());
        let first = LongRun { gains: Bounded::guess(states.clone().map(gain)), values };
        let residual = tolerance / self.poisson.max_steps();
        let mut long_run = self
            .refine(Paid::Rewards, first, e, residual, |found| found.values.error() / tolerance);

        // The long-run mean of h is the gain of the policy if each state pays its h.
        let zeros = Bounded::guess(states.clone().map(|_| 0.0));
        let first = LongRun { gains: zeros.clone(), values: zeros };
        let (e, _) = long_run.values.rounded();
        let means = self.refine(Paid::Values(&long_run), first, e, 2.0 * tolerance, |found| {
            found.gains.error() / tolerance
        });
        long_run.centre(&means);

        let taken = |state| mdp.shape().pair(state, guess.actions[state] as usize);
        let recurring = states.filter(|&state| self.poisson.may_recur(state));
        let paid = recurring.map(|state| reward_size(mdp, taken(state)));
        let gains = OwnGains::new(&long_run.gains, largest_of(paid));
        Earnings { long_run, gains, is_unichain: self.poisson.is_unichain() }
    }

    /// Corrects a `guess` whose residuals are about `e`, each time to a `residual`, until its `excess` over
    /// the tolerance is well below 1 or stops falling.
    fn refine(
        &mut self,
        paid: Paid,
        mut guess: LongRun,
        mut e: Vec<f64>,
        residual: f64,
        excess: impl Fn(&LongRun) -> f64,
    ) -> LongRun {
        let mut earlier = f64::INFINITY;
        for _ in 0..MAX_REFINEMENTS {
            self.correct(paid, &mut guess, &e, 0.1 * residual);
            e = self.poisson.certify(paid, &mut guess, 0.05 * residual);
            if excess(&guess) <= 0.3 || excess(&guess) > 0.5 * earlier {
                break;
            }
            earlier = excess(&guess);
        }
        guess
    }

    fn correct(&mut self, paid: Paid, guess: &mut LongRun, e: &[f64], residual: f64) {
        let (poisson, progress) = (&self.poisson, self.progress);
        let (stopped, steps) = match &mut self.method {
            Method::Stopping(stopped, steps) => (stopped, steps),
            Method::Sweeps(sweeps) => {
                let mut values = vec![0.0; e.len()];
                sweeps.policy.pay(e);
                sweeps.solve(&mut values, residual, progress);
                return guess.add(|_| sweeps.gain(), |state| values[state]);
            }
        };
        let total = |rewards: &[f64], residual| total(stopped, rewards, residual, progress);
        // A class's gain is short by the total of e between two visits to its reference, per step.
        let totals = total(e, residual);
        let shortfall =
            |state| poisson.reference(state).map_or(0.0, |own| totals[own] / steps[own]);
        guess.add(shortfall, |state| totals[state] - shortfall(state) * steps[state]);
        // The gain of any other state is a mean of those of the classes that it leads to.
        let d = poisson.gain_residuals(guess).0;
        if largest(&d) > 0.0 {
            let totals = total(&d, residual / poisson.max_steps());
            guess.add(|state| totals[state], |_| 0.0);
            let totals = total(&poisson.value_residuals(paid, guess, residual).0, residual);
            guess.add(|_| 0.0, |state| totals[state]);
        }
    }
}
