//! n-step TD and n-step SARSA (Sutton and Barto, sections 7.1 and 7.2).
//!
//! ```text
//! G_t    = r_t + γ r_{t+1} + … + γ^{n−1} r_{t+n−1} + γ^n V(s_{t+n})
//! V(s_t) ← V(s_t) + α [G_t − V(s_t)]     or the same with Q(s,a) for V(s)
//! ```
//!
//! The window never spans two episodes: at an end or a cut, the steps left in it use shorter returns.

use fearless_simd::prelude::*;
use mdp_core::bellman;

use crate::agent::{Agent, Experience};
use crate::engine::{Lockstep, VectorUpdate};
use crate::lanes::*;
use crate::method::Method;

/// How many steps that have had their update may stay before the window.
const SLACK: usize = 256;

pub struct NStep {
    n: usize,
    /// The entry and the reward of this episode's latest steps. The last n are the window.
    steps: Vec<(usize, f64)>,
}

impl NStep {
    pub fn new(n: usize) -> Self {
        Self { n, steps: Vec::new() }
    }
}

impl Method for NStep {
    const CHOOSES_FIRST: bool = true;

    #[inline(always)]
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        self.steps.push((step.entry, step.reward));
        let (oldest, gamma) = (self.steps.len().saturating_sub(self.n), agent.gamma);
        let (window, mut g) = (&mut self.steps[oldest..], agent.next_value(step));
        if step.is_last() {
            // Each reward gives way to its return.
            for (_, reward) in window.iter_mut().rev() {
                g = bellman::target(*reward, gamma, g);
                *reward = g;
            }
            window.iter().for_each(|&(entry, g)| agent.learn(entry, g));
            self.steps.clear();
        } else if window.len() == self.n {
            let g = window.iter().rfold(g, |g, &(_, reward)| bellman::target(reward, gamma, g));
            agent.learn(window[0].0, g);
            if oldest >= SLACK {
                self.steps.drain(..oldest);
            }
        }
    }
}

/// The longest window that vector lanes hold.
const LONGEST: usize = 32;

/// The same update, for a vector of runs at a time.
pub(crate) struct NStepLanes {
    n: usize,
    /// A ring of the latest steps, of which each lane's episode has the last `length`.
    entries: [Lanes<i64>; LONGEST],
    rewards: [Lanes<f64>; LONGEST],
    latest: usize,
    length: Lanes<i64>,
    oldest: Places,
    returns: [Lanes<f64>; LONGEST],
}

impl NStepLanes {
    pub fn advance(runs: &mut Lockstep, methods: &mut [NStep], steps: u64) {
        let n = methods[0].n;
        if n > LONGEST {
            return runs.advance(methods, steps);
        }
        let (entries, rewards, latest, length, returns) = Default::default();
        let mut lanes = Self {
            n,
            entries,
            rewards,
            latest,
            length,
            oldest: runs.agents.entry_places(),
            returns,
        };
        for (lane, method) in methods.iter_mut().enumerate() {
            for (age, (entry, reward)) in method.steps.drain(..).rev().take(n).enumerate() {
                let place = lanes.place(age);
                (lanes.entries[place][lane], lanes.rewards[place][lane]) = (entry as i64, reward);
                lanes.length[lane] += 1;
            }
        }
        runs.advance_by(&mut lanes, steps);
        for (lane, method) in methods.iter_mut().enumerate() {
            let places = (0..n.min(lanes.length[lane] as usize)).rev().map(|age| lanes.place(age));
            method.steps.extend(
                places.map(|at| (lanes.entries[at][lane] as usize, lanes.rewards[at][lane])),
            );
        }
    }

    /// Where the ring holds the step that was taken `age` steps before the latest.
    #[inline(always)]
    fn place(&self, age: usize) -> usize {
        self.latest.wrapping_sub(age) % LONGEST
    }
}

impl VectorUpdate for NStepLanes {
    const CHOOSES_FIRST: bool = true;

    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, runs: &mut Lockstep) {
        self.latest += 1;
        let (all, gamma) = (groups(simd, runs.episodes.runs()), runs.agents.layout.gamma);
        let (latest, oldest) = (self.place(0), self.place(self.n - 1));
        for g in all.clone() {
            g.put(
                &mut self.entries[latest],
                g.ints(runs.episodes.entries(runs.agents.layout.predicts)),
            );
            g.put(&mut self.rewards[latest], g.floats(&runs.episodes.reward));
            let mut value = g.floats(runs.next_values());
            for age in 0..self.n {
                value = bellman::target(
                    g.floats(&self.rewards[self.place(age)]),
                    g.float(gamma),
                    value,
                );
                g.put(&mut self.returns[age % LONGEST], value);
            }
            let length = g.ints(&self.length) + 1;
            g.put(&mut self.length, length);
            let is_full = length.simd_ge(self.n as i64);
            let entry = is_full
                .select(g.ints(&self.entries[oldest]), g.int(runs.agents.layout.spare as i64));
            runs.agents.locate(g, &mut self.oldest, entry);
        }
        runs.agents.visit(simd, &self.oldest);
        for g in all.clone() {
            runs.agents.learn(g, &self.oldest, g.floats(&self.returns[(self.n - 1) % LONGEST]));
        }
        for lane in bits(runs.episodes.ended) {
            let mut agent = runs.agents.get(lane);
            for age in (0..(self.n - 1).min(self.length[lane] as usize)).rev() {
                agent.learn(self.entries[self.place(age)][lane] as usize, self.returns[age][lane]);
            }
        }
        for g in all {
            let length = g.mask(runs.episodes.ended).select(g.int(0), g.ints(&self.length));
            g.put(&mut self.length, length);
        }
    }
}
