//! The passes in which runs in lockstep choose their actions.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use mdp_core::random::{Draw, Word};

use super::episodes::EpisodeLanes;
use crate::agent::AgentLanes;
use crate::explore::greedy::Columns;
use crate::lanes::*;

/// How the next actions are chosen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// ε-greedy, a vector of runs at a time.
    Greedy,
    /// By softmax at this temperature, a vector of runs at a time.
    Softmax(f64),
    /// By the uniform policy, a vector of runs at a time.
    Uniform,
    /// By each run's own explorer.
    Each,
}

pub(super) struct Choices {
    pub way: Way,
    pub streams: Streams,
    pub epsilon: Lanes<f64>,
    exploring: Lanes<i64>,
    /// The value of what each agent does next.
    pub value: Lanes<f64>,
}

impl Choices {
    pub fn new(agents: &AgentLanes) -> Self {
        let explorers = &*agents.explorers;
        let explorer = &explorers[0];
        let way = match (explorer.exploring(), explorer.temperature()) {
            (Some(_), _) if agents.has_columns() => Way::Greedy,
            (_, Some(temperature)) if 2 * agents.width() <= MAX_COLUMNS => {
                Way::Softmax(temperature)
            }
            _ if explorer.is_uniform() => Way::Uniform,
            _ => Way::Each,
        };
        let streams = Streams::new(explorers.len(), |run| explorers[run].stream);
        let (epsilon, exploring, value) = Default::default();
        let mut choices = Self { way, streams, epsilon, exploring, value };
        for (lane, explorer) in explorers.iter().enumerate().filter(|_| way == Way::Greedy) {
            choices.set_epsilon(lane, explorer.epsilon(0).unwrap_or(0.0));
        }
        choices
    }

    #[inline(always)]
    pub fn set_epsilon(&mut self, lane: usize, epsilon: f64) {
        (self.epsilon[lane], self.exploring[lane]) = (epsilon, Draw::count_below(epsilon));
    }

    /// The ε-greedy action in each lane's `row`.
    #[inline(always)]
    pub fn epsilon_greedy<S: Simd>(&self, g: Group<S>, row: &Columns<S>) -> Ints<S> {
        row.epsilon_greedy(g.ints(self.streams.words()), g.ints(&self.exploring))
    }

    /// Chooses for [`Way::Greedy`] from `rows`, in the `lanes` whose bits are set.
    #[inline(always)]
    pub fn choose_greedily<S: Simd>(
        &mut self,
        simd: S,
        lanes: u64,
        episodes: &mut EpisodeLanes,
        agents: &AgentLanes,
        rows: &Places,
    ) {
        with_columns!(simd, agents.width(), columns => for g in groups(simd, episodes.runs()) {
            if g.any_of(lanes) {
                let row = agents.rows(g, rows, g.ints(&episodes.actions), columns);
                let (chosen, kept) = (self.epsilon_greedy(g, &row), g.ints(&episodes.action));
                let action = episodes.act(g, g.mask(lanes).select(chosen, kept));
                g.put(&mut self.value, episodes.terminated(g).select(g.float(0.0), row.at(action)));
            }
        });
    }

    /// The same for [`Way::Softmax`]. Its time goes on exponentials, whatever the width.
    #[inline(always)]
    pub fn choose_softly<S: Simd>(
        &self,
        simd: S,
        lanes: u64,
        temperature: f64,
        episodes: &mut EpisodeLanes,
        agents: &AgentLanes,
        rows: &Places,
    ) {
        with_columns!(simd, 2 * agents.width(), [], room => for g in groups(simd, episodes.runs()) {
            if g.any_of(lanes) {
                let (columns, weights) = room.split_at_mut(agents.width());
                let row = agents.rows(g, rows, g.ints(&episodes.actions), columns);
                let action = row.softmax(high(g.ints(self.streams.words())), temperature, weights);
                episodes.act(g, g.mask(lanes).select(action, g.ints(&episodes.action)));
            }
        });
    }

    /// The same for [`Way::Each`].
    #[inline(never)]
    pub fn choose_each(
        &self,
        level: Level,
        lanes: u64,
        episodes: &mut EpisodeLanes,
        agents: &mut AgentLanes,
    ) {
        for lane in bits(lanes) {
            let (word, state) = (Word(self.streams.words()[lane] as u64), episodes.state[lane]);
            episodes.action[lane] = agents.get(lane).choose(word, state as usize) as i64;
        }
        // Nothing chooses for a spare lane, and the first action is legal everywhere.
        episodes.action[agents.alphas.len()..].fill(0);
        vectorize!(level, simd => episodes.act_as_chosen(simd));
    }
}
