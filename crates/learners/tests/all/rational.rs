//! An oracle that tries every policy of a small model, in exact arithmetic.
//!
//! It shares no idea with the solver: each policy is a Markov chain, whose recurrent classes are
//! found by transitive closure, and whose equations are solved by Gauss-Jordan elimination.

use mdp_core::Mdp;
pub use num_rational::BigRational as Exact;
use num_traits::{One, Signed, Zero};

pub fn exact(number: f64) -> Exact {
    Exact::from_float(number).unwrap()
}

/// A sum of rewards over all time. `None` is a sum that has no limit.
pub type Total = Option<Extended>;

#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub enum Extended {
    MinusInfinity,
    Finite(Exact),
    PlusInfinity,
}

/// What one step from a state does: its mean reward, and the discounted chance of each next state.
#[derive(Clone)]
pub struct Step {
    reward: Exact,
    onward: Vec<Exact>,
    /// The largest size of a reward that it can pay.
    size: f64,
}

impl Step {
    /// The step that takes each action in proportion to its weight.
    pub fn new(mdp: &Mdp, state: usize, weight: impl Fn(usize) -> Exact) -> Self {
        let mut step =
            Self { reward: Exact::zero(), onward: vec![Exact::zero(); mdp.states()], size: 0.0 };
        let weights: Exact = (0..mdp.shape().actions(state)).map(&weight).sum();
        for (action, pair) in
            mdp.shape().pairs_of(state).enumerate().filter(|&(a, _)| !weight(a).is_zero())
        {
            let total: Exact = mdp.outcomes(pair).map(|o| exact(o.probability)).sum();
            let share = weight(action) / (total * &weights);
            for outcome in mdp.outcomes(pair) {
                let p = &share * exact(outcome.probability);
                step.reward += &p * exact(outcome.reward);
                step.size = step.size.max(outcome.reward.abs());
                if !outcome.terminated {
                    step.onward[outcome.next] += p * exact(mdp.gamma());
                }
            }
        }
        step
    }

    /// The step that takes `greedy`, but acts at random with chance `epsilon`.
    pub fn exploring(mdp: &Mdp, state: usize, greedy: usize, epsilon: f64) -> Self {
        let (epsilon, actions) = (exact(epsilon), exact(mdp.shape().actions(state).max(1) as f64));
        Self::new(mdp, state, |a| {
            &epsilon / &actions + (Exact::one() - &epsilon) * exact(f64::from(a == greedy))
        })
    }

    pub fn backup(&self, values: &[Exact]) -> Exact {
        self.onward.iter().zip(values).map(|(p, value)| p * value).sum::<Exact>() + &self.reward
    }
}

/// Solves the equations in the rows of an augmented matrix.
fn solve(mut rows: Vec<Vec<Exact>>) -> Vec<Exact> {
    for column in 0..rows.len() {
        let pivot = (column..rows.len()).find(|&row| !rows[row][column].is_zero()).unwrap();
        rows.swap(column, pivot);
        let unit: Vec<Exact> = rows[column].iter().map(|x| x / &rows[column][column]).collect();
        for row in rows.iter_mut().filter(|row| !row[column].is_zero()) {
            let factor = row[column].clone();
            row.iter_mut().zip(&unit).for_each(|(x, u)| *x -= &factor * u);
        }
        rows[column] = unit;
    }
    rows.into_iter().map(|mut row| row.pop().unwrap()).collect()
}

pub struct Chain {
    steps: Vec<Step>,
    reaches: Vec<Vec<bool>>,
    classes: Vec<Class>,
}

/// A recurrent class: its states, each with its long-run share of the time.
type Class = Vec<(usize, Exact)>;

impl Chain {
    pub fn new(steps: Vec<Step>) -> Self {
        let states = 0..steps.len();
        let leads =
            |s: usize| states.clone().map(|t| s == t || !steps[s].onward[t].is_zero()).collect();
        let mut reaches: Vec<Vec<bool>> = states.clone().map(leads).collect();
        for via in states.clone() {
            let beyond = reaches[via].clone();
            for row in reaches.iter_mut().filter(|row| row[via]) {
                row.iter_mut().zip(&beyond).for_each(|(own, beyond)| *own |= beyond);
            }
        }
        let class_of = |s: usize| {
            let members: Vec<usize> = states.clone().filter(|&t| reaches[s][t]).collect();
            let stays =
                |&t: &usize| reaches[t][s] && steps[t].onward.iter().sum::<Exact>().is_one();
            (members[0] == s && members.iter().all(stays)).then(|| {
                let balance = |&t: &usize| {
                    let inflow =
                        members.iter().map(|&u| &steps[u].onward[t] - exact(f64::from(u == t)));
                    inflow.chain([Exact::zero()]).collect()
                };
                let rows =
                    members[1..].iter().map(balance).chain([vec![Exact::one(); members.len() + 1]]);
                members.iter().copied().zip(solve(rows.collect())).collect()
            })
        };
        Self { classes: states.clone().filter_map(class_of).collect(), steps, reaches }
    }

    /// The chain of every policy that explores with chance `epsilon`.
    pub fn all(mdp: &Mdp, epsilon: f64) -> Vec<Self> {
        let mut policies = vec![Vec::new()];
        for state in 0..mdp.states() {
            let steps = (0..mdp.shape().actions(state).max(1))
                .map(|a| Step::exploring(mdp, state, a, epsilon));
            let extended = |step: Step| {
                policies
                    .iter()
                    .map(move |p: &Vec<Step>| [&p[..], std::slice::from_ref(&step)].concat())
            };
            policies = steps.flat_map(extended).collect();
        }
        policies.into_iter().map(Self::new).collect()
    }

    fn gain_of(&self, class: &Class) -> Exact {
        class.iter().map(|(state, share)| share * &self.steps[*state].reward).sum()
    }

    /// X = `reward` + P X, but X = `fixed(class)` in the recurrent classes.
    fn solve(
        &self,
        reward: impl Fn(usize) -> Exact,
        fixed: impl Fn(&Class) -> Exact,
    ) -> Vec<Exact> {
        let row = |s: usize| {
            let class = self.classes.iter().find(|class| class.iter().any(|member| member.0 == s));
            let weight = |t| {
                if class.is_some() {
                    Exact::zero()
                } else {
                    self.steps[s].onward[t as usize].clone()
                }
            };
            let terms = (0..self.steps.len()).map(|t| exact(f64::from(s == t)) - weight(t as u32));
            terms.chain([class.map_or_else(|| reward(s), &fixed)]).collect()
        };
        solve((0..self.steps.len()).map(row).collect())
    }

    /// The long-run mean of `reward`, by starting state.
    pub fn long_run_mean(&self, reward: impl Fn(usize) -> Exact) -> Vec<Exact> {
        self.solve(
            |_| Exact::zero(),
            |class| class.iter().map(|(state, share)| share * reward(*state)).sum(),
        )
    }

    pub fn gains(&self) -> Vec<Exact> {
        self.long_run_mean(|state| self.steps[state].reward.clone())
    }

    /// The h that solves h = r − g + P h, and has mean 0 in each recurrent class.
    pub fn relative_values(&self) -> Vec<Exact> {
        let (gains, states) = (self.gains(), 0..self.steps.len());
        let row = |s: usize| match self.classes.iter().find(|class| class[0].0 == s) {
            Some(class) => {
                let share =
                    |t| class.iter().find(|member| member.0 == t).map(|member| member.1.clone());
                (0..=states.end).map(|t| share(t).unwrap_or_default()).collect()
            }
            None => {
                let terms =
                    states.clone().map(|t| exact(f64::from(s == t)) - &self.steps[s].onward[t]);
                terms.chain([&self.steps[s].reward - &gains[s]]).collect()
            }
        };
        solve(states.clone().map(row).collect())
    }

    pub fn step(&self, state: usize) -> &Step {
        &self.steps[state]
    }

    pub fn totals(&self) -> Vec<Total> {
        let finite = self.solve(|state| self.steps[state].reward.clone(), |_| Exact::zero());
        let total = |(state, finite): (usize, Exact)| {
            let ahead = || self.classes.iter().filter(|class| self.reaches[state][class[0].0]);
            let earns = ahead().any(|class| self.gain_of(class).is_positive());
            let costs = ahead().any(|class| self.gain_of(class).is_negative());
            let pays = ahead().flatten().any(|(member, _)| !self.steps[*member].reward.is_zero());
            match (earns, costs) {
                (true, true) => None,
                (true, false) => Some(Extended::PlusInfinity),
                (false, true) => Some(Extended::MinusInfinity),
                (false, false) => (!pays).then_some(Extended::Finite(finite)),
            }
        };
        finite.into_iter().enumerate().map(total).collect()
    }

    /// Whether a loop misses breaking even by no more than the rounding of its own rewards.
    pub fn is_nearly_even(&self) -> bool {
        self.classes.iter().any(|class| {
            let size = class.iter().map(|(state, _)| self.steps[*state].size).fold(0.0, f64::max);
            let gain = self.gain_of(class).abs();
            !gain.is_zero() && gain < exact(1e-15 * size)
        })
    }
}
