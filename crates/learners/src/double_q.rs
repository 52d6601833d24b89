//! Double Q-learning (van Hasselt, 2010; Sutton and Barto, section 6.7).
//!
//! The maximum of noisy estimates is too high. So one table picks the next action, and the other
//! values it. A coin decides which table is Q₁ in each step.
//!
//! ```text
//! y       = r + γ (1 − d) Q₂(s′, argmax Q₁(s′,·))
//! Q₁(s,a) ← Q₁(s,a) + α [y − Q₁(s,a)]
//! ```

use mdp_core::Transition;
use mdp_core::random::{Role, Seed, Stream};

use crate::agent::{Agent, AgentSettings, Controller, Table};
use crate::explore::argmax;
use crate::{Control, Estimate, Learner, Step, Task, td};

pub(crate) struct DoubleQ {
    /// Acts on, and reports, the mean of the two tables.
    agent: Controller,
    tables: [Table; 2],
    stream: Stream,
}

impl Learner for DoubleQ {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        let word = self.stream.word();
        let coin = word.first().below(2);
        let (q1, q2) = (&self.tables[coin], &self.tables[1 - coin]);
        let view = Step::of(step, self.agent.gamma, |next| {
            let row = self.agent.shape.pairs_of(next);
            q2[row.start + argmax(&q1[row], word.second())]
        });
        let entry = self.agent.entry(step);
        let q1 = &mut self.tables[coin];
        q1[entry] = td::update(q1[entry], q1.visit(entry), &view);
        self.agent.q[entry] = (self.tables[0][entry] + self.tables[1][entry]) / 2.0;
    }

    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.tables.iter_mut().for_each(Table::tick);
        self.agent.act(state)
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }
}

impl DoubleQ {
    pub fn new(control: &Control, task: &Task, seed: Seed) -> Self {
        let agent = control.agent(task, seed);
        let tables = [agent.q.clone(), agent.q.clone()];
        Self { agent, tables, stream: seed.stream(Role::Planning) }
    }
}
