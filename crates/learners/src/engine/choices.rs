//! The passes in which runs in lockstep choose their actions.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use mdp_core::random::Word;

use super::episodes::EpisodeLanes;
use crate::agent::AgentLanes;
use crate::explore::greedy::Columns;
use crate::lanes::*;

/// How the next actions are chosen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// ε-greedy, a vector of runs at a time.
    Greedy,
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
        let way = match explorers[0].exploring() {
            Some(_) if agents.width() <= MOST_COLUMNS => Way::Greedy,
            None if explorers[0].is_uniform() => Way::Uniform,
            _ => Way::Each,
        };
        let streams = Streams::new(explorers.len(), |run| explorers[run].stream);
        let (epsilon, exploring, value) = Default::default();
        let mut choices = Self { way, streams, epsilon, exploring, value };
        choices.read_epsilon(agents);
        choices
    }

    pub fn read_epsilon(&mut self, agents: &AgentLanes) {
        for (lane, explorer) in agents.explorers.iter().enumerate() {
            if let Some(exploring) = explorer.exploring() {
                self.exploring[lane] = exploring;
                self.epsilon[lane] = explorer.epsilon(0).unwrap_or(0.0);
            }
        }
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
                let action = self.epsilon_greedy(g, &row);
                let action = episodes.act(g, g.mask(lanes).select(action, g.ints(&episodes.action)));
                g.put(&mut self.value, episodes.terminated(g).select(g.float(0.0), row.at(action)));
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
