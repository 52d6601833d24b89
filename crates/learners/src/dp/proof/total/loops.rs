//! Classing the loops of an undiscounted model by their gain.
//!
//! The signs of the rewards decide most loops. Where both signs meet, a search must bring
//! [`Evidence`].

use mdp_core::graph::{EndComponents, Graph, RecurrentClasses};
use mdp_core::{Mdp, bellman};

use crate::dp::error::{Result, SolveError};
use crate::dp::proof::arithmetic::{Double, Expansion, reward_size, rounding};
use crate::dp::proof::models::InexactMdp;
use crate::dp::proof::residuals::{Advantage, precise_advantage, value_after};

pub struct Loops {
    /// By state: whether it is in a loop that earns.
    pub earning: Vec<bool>,
    /// The loops in which every step pays 0.
    pub free: EndComponents,
    /// The loops that break even: the free ones, and those that oscillate.
    pub even: EvenLoops,
    /// By state: whether it is in a loop that oscillates.
    pub oscillating: Vec<bool>,
    /// A state on a loop that is taken to break even, though it may miss by rounding.
    pub taken_as_even: Option<usize>,
}

impl Loops {
    /// Classes the loops, and sets the `actions` of the earning states so that they do earn.
    pub fn find(
        model: &InexactMdp,
        graph: &Graph,
        actions: &mut [u32],
        mut search: impl FnMut(&MixedLoops) -> Result<Evidence>,
    ) -> Result<Self> {
        let (mdp, shape) = (graph.mdp, graph.mdp.shape());
        let net = |pair| net_reward(mdp, pair, model.probability_error);
        let pays = |pair| net(pair).0 > 0.0;
        let free = EndComponents::find(graph, |pair| net(pair).0 == 0.0);
        let rounded_in = |loops: &EndComponents| {
            (0..shape.pairs())
                .find(|&pair| loops.inside[pair] && net(pair).1)
                .map(|pair| graph.state_of(pair))
        };
        let (none, zeros) = (vec![false; shape.states()], vec![0.0; shape.states()]);
        let mut loops = Self {
            earning: none.clone(),
            even: EvenLoops { components: free.clone(), potential: zeros.clone(), slack: zeros },
            oscillating: none,
            taken_as_even: rounded_in(&free),
            free,
        };
        if !(0..shape.pairs()).any(|pair| !mdp.can_terminate(pair) && (pays(pair) || net(pair).1)) {
            return Ok(loops);
        }

        // A loop that never costs, and pays somewhere, earns.
        let costless = EndComponents::find(graph, |pair| net(pair).0 >= 0.0);
        for (state, action) in actions.iter_mut().enumerate() {
            if let Some(paying) =
                shape.pairs_of(state).position(|pair| costless.inside[pair] && pays(pair))
            {
                (*action, loops.earning[state]) = (paying as u32, true);
            }
        }
        loops.spread_earning(graph, &costless, actions);
        let all = EndComponents::find(graph, |_| true);
        loops.spread_earning(graph, &all, actions);
        loops.taken_as_even = rounded_in(&all);
        let paying = all.holding(graph, pays);
        if (0..shape.states()).all(|state| loops.earning[state] || !paying[state]) {
            return Ok(loops);
        }

        let mut mixed = MixedLoops::new(model, &all, paying);
        loops.even = loop {
            mixed.open.iter_mut().zip(&loops.earning).for_each(|(open, earns)| *open &= !earns);
            match search(&mixed)? {
                Evidence::Earning { actions: found, potential } => {
                    for state in mixed.earning(&found, &potential)? {
                        (loops.earning[state], actions[state]) = (true, found[state]);
                    }
                    loops.spread_earning(graph, &all, actions);
                }
                Evidence::NoneEarns { charged, paid } => {
                    break mixed.even_loops(graph, &loops.free.inside, [&charged, &paid])?;
                }
            }
        };
        loops.oscillating = loops.even.components.holding(graph, |pair| !loops.free.inside[pair]);
        let oscillating = loops.oscillating.iter().position(|&oscillates| oscillates);
        loops.taken_as_even = oscillating.or(loops.taken_as_even);
        Ok(loops)
    }

    /// Every state of an end component can be sure to reach any other, so all earn if one does.
    fn spread_earning(&mut self, graph: &Graph, components: &EndComponents, actions: &mut [u32]) {
        graph.steer(|state| self.earning[state], |pair| components.inside[pair], actions);
        self.earning = components.holding(graph, |pair| self.earning[graph.state_of(pair)]);
    }
}

/// Every margin is at least this share of the smallest reward, or digits would be sought for ever.
const MIN_MARGIN: f64 = 1e-40;

/// The end components whose steps both pay and cost, so that the signs of the rewards do not decide
/// the sign of the best gain.
///
/// Under any potential h, a loop's gain is the mean of its advantages. So a loop earns if all of those are
/// positive. Each step has a margin for the rounding of its own numbers. If no advantage is above its
/// margin, then no loop earns more than rounding, and one that breaks even is made of pairs with
/// advantage 0.
pub struct MixedLoops<'a> {
    model: &'a InexactMdp<'a>,
    components: &'a EndComponents,
    /// By state: whether the gain of its end component is in question.
    pub open: Vec<bool>,
    min_margin: f64,
}

/// What a search has found out about them.
pub enum Evidence {
    /// A policy that goes round, and a potential under which each step of its loops has an advantage.
    Earning { actions: Vec<u32>, potential: Vec<Expansion> },
    /// The best values if the agent may stop for 0 and each step is `charged` its margin, and the values
    /// of that policy if each step is `paid` twice its margin.
    NoneEarns { charged: Vec<Expansion>, paid: Vec<Expansion> },
}

/// The loops that break even, and a potential under which each of their steps pays 0.
pub struct EvenLoops {
    pub components: EndComponents,
    /// By state: h, less that of the leader of its component. It is 0 outside them.
    pub potential: Vec<f64>,
    /// By state: an estimate of how far the rounding of the rewards may move its potential.
    pub slack: Vec<f64>,
}

impl<'a> MixedLoops<'a> {
    pub fn new(model: &'a InexactMdp<'a>, components: &'a EndComponents, open: Vec<bool>) -> Self {
        let sizes = (0..model.mdp.shape().pairs()).map(|pair| reward_size(&model.mdp, pair));
        let min_margin = MIN_MARGIN * sizes.filter(|&size| size > 0.0).fold(f64::MAX, f64::min);
        Self { model, components, open, min_margin }
    }

    /// Whether `pair` stays in an end component whose gain is in question.
    pub fn holds(&self, state: usize, pair: usize) -> bool {
        self.open[state] && self.components.inside[pair]
    }

    /// How far the advantage of `pair` may be moved by the rounding of its own numbers, and by `error`.
    pub fn margin(&self, potential: &[Expansion], state: usize, pair: usize, error: f64) -> f64 {
        let rounded = self.model.mdp.outcomes(pair).map(|outcome| {
            let term = outcome.reward + value_after(outcome, potential).minus(&potential[state]);
            let from_reward = input_error(outcome.reward) * outcome.reward.abs();
            outcome.probability * (from_reward + input_error(outcome.probability) * term.abs())
        });
        rounded.sum::<f64>().max(1.25 * error) + self.min_margin
    }

    /// The states in which the policy of `actions` goes round, if it is proven to earn there.
    pub fn earning(&self, actions: &[u32], potential: &[Expansion]) -> Result<Vec<usize>> {
        let mdp = &*self.model.mdp;
        let looping: Vec<usize> =
            RecurrentClasses::of_policy(mdp, actions).members().map(|(state, _)| state).collect();
        let earns = |&state: &usize| {
            let pair = mdp.shape().pair(state, actions[state] as usize);
            precise_advantage(self.model, potential, state, pair).is_positive()
        };
        (!looping.is_empty() && looping.iter().all(earns))
            .then_some(looping)
            .ok_or(SolveError::Unproven)
    }

    /// Checks that no loop earns. Returns the loops of `free` pairs, and of pairs that cost no more than
    /// the margins of the steps around them.
    pub fn even_loops(
        &self,
        graph: &Graph,
        free: &[bool],
        potentials: [&[Expansion]; 2],
    ) -> Result<EvenLoops> {
        let (model, [charged, paid]) = (self.model, potentials);
        // By pair: its margin, and by how much it is short of having no disadvantage.
        let (mut margins, mut deficits) = (vec![0.0; free.len()], vec![f64::INFINITY; free.len()]);
        for pair in (0..free.len()).filter(|&pair| self.holds(graph.state_of(pair), pair)) {
            let state = graph.state_of(pair);
            let Advantage { value, error } = precise_advantage(model, charged, state, pair);
            margins[pair] = self.margin(charged, state, pair, error);
            if value > 2.0 * margins[pair] {
                return Err(SolveError::Unproven);
            }
            deficits[pair] =
                -value.max(precise_advantage(model, paid, state, pair).value) - 3.0 * margins[pair];
        }
        let within = |slack: &[f64]| {
            EndComponents::find(graph, |pair| {
                let (next, probability) = model.mdp.continuing(pair);
                let hidden =
                    slack[graph.state_of(pair)] + bellman::expected(next, probability, slack);
                free[pair] || deficits[pair] <= 2.0 * hidden
            })
        };
        // A pair that the slack of merged loops would hide from the proof joins them.
        let mut loops =
            self.level(graph, within(&vec![0.0; self.open.len()]), free, &margins, potentials)?;
        loop {
            let mut wider = within(&loops.slack);
            let is_new = |(&now, &before): (&bool, &bool)| now && !before;
            if !wider.inside.iter().zip(&loops.components.inside).any(is_new) {
                return Ok(loops);
            }
            wider = EndComponents::find(graph, |pair| {
                wider.inside[pair] || loops.components.inside[pair]
            });
            loops = self.level(graph, wider, free, &margins, potentials)?;
        }
    }

    /// The potential of each of the `components`, with its slack between the `charged` and the `paid` values.
    fn level(
        &self,
        graph: &Graph,
        components: EndComponents,
        free: &[bool],
        margins: &[f64],
        [charged, paid]: [&[Expansion]; 2],
    ) -> Result<EvenLoops> {
        let mut widest = vec![0.0f64; self.open.len()];
        for pair in (0..free.len()).filter(|&pair| components.inside[pair] && !free[pair]) {
            let (state, size) = (graph.state_of(pair), reward_size(&self.model.mdp, pair));
            let resolution = Expansion::RESOLUTION * charged[state].rounded().abs();
            if size > 0.0 && resolution > f64::EPSILON * size {
                return Err(SolveError::Unproven);
            }
            let leader = components.leader[state] as usize;
            widest[leader] = widest[leader].max(margins[pair]);
        }
        let level = |state: usize| match components.leader[state] as usize {
            leader if components.contains(state) && widest[leader] > 0.0 => {
                let [low, high] = [charged, paid].map(|h| h[state].minus(&h[leader]));
                (low, (high - low).abs() + 4.0 * (f64::EPSILON * low.abs() + widest[leader]))
            }
            _ => (0.0, 0.0),
        };
        let (potential, slack) = (0..self.open.len()).map(level).unzip();
        Ok(EvenLoops { components, potential, slack })
    }
}

/// The relative error that `number` may have come with. Whole numbers and 1024ths have none.
///
/// 0.1 + 0.2 − 0.3 is not 0 in binary, but whoever wrote those rewards meant a loop that breaks
/// even. So a number that may have been rounded on its way in is only trusted that far.
pub fn input_error(number: f64) -> f64 {
    if (1024.0 * number.fract()).fract() == 0.0 { 0.0 } else { f64::EPSILON }
}

/// The mean reward of `pair`, with the right sign, or 0 if it is a fair bet but for rounding.
/// Each probability may have a further relative error.
///
/// Also returns whether a mean that is not quite 0 was taken as 0.
pub fn net_reward(mdp: &Mdp, pair: usize, probability_error: f64) -> (f64, bool) {
    let mean = mdp.mean_reward(pair);
    if !mdp.has_random_rewards() {
        return (mean, false);
    }
    let size = reward_size(mdp, pair);
    if size == 0.0 || mean.abs() > 2.0 * rounding(mdp.outcomes(pair).len()) * size {
        return (mean, false);
    }
    let (mut exact, mut slack) = (Expansion::default(), probability_error * size);
    for outcome in mdp.outcomes(pair) {
        let paid = Double::of(outcome.reward).times(outcome.probability);
        exact = exact.plus([paid.high, paid.low]);
        slack += paid.high.abs() * (input_error(outcome.reward) + input_error(outcome.probability));
    }
    match exact.rounded() {
        mean if mean.abs() > slack => (mean, false),
        mean => (0.0, mean != 0.0),
    }
}
