//! Problems described with their own state and action types.

use std::fmt::Debug;
use std::hash::Hash;

use foldhash::HashMap;

use crate::{Labels, Mdp, MdpBuilder, ModelError, Outcome};

/// A problem in its own terms. [`Model::compile`] finds the reachable states and numbers them.
///
/// ```
/// use mdp_core::{Model, Outcome};
///
/// /// Flip a coin until it has shown heads twice.
/// struct TwoHeads;
///
/// impl Model for TwoHeads {
///     type State = u8;
///     type Action = ();
///
///     fn gamma(&self) -> f64 { 1.0 }
///     fn starts(&self) -> Vec<(u8, f64)> { vec![(0, 1.0)] }
///     fn actions(&self, heads: &u8) -> Vec<()> { if *heads < 2 { vec![()] } else { vec![] } }
///     fn outcomes(&self, &heads: &u8, _: &()) -> Vec<Outcome<u8>> {
///         vec![Outcome::to(heads + 1, 0.5, -1.0), Outcome::to(heads, 0.5, -1.0)]
///     }
/// }
///
/// assert_eq!(TwoHeads.compile()?.states(), 3);
/// # Ok::<(), mdp_core::ModelError>(())
/// ```
pub trait Model {
    /// Everything that the future depends on.
    type State: Clone + Eq + Hash + Debug;
    /// What the agent can do.
    type Action: Clone + Eq + Hash + Debug;

    /// The discount γ.
    fn gamma(&self) -> f64;

    /// The states in which an episode can start, with their probabilities.
    fn starts(&self) -> Vec<(Self::State, f64)>;

    /// The legal actions. A state with none is terminal.
    fn actions(&self, state: &Self::State) -> Vec<Self::Action>;

    /// What can happen after `action`. The probabilities sum to 1.
    fn outcomes(&self, state: &Self::State, action: &Self::Action) -> Vec<Outcome<Self::State>>;

    /// States to number first, in this order, whether or not they can be reached.
    fn listed_states(&self) -> Vec<Self::State> {
        Vec::new()
    }

    /// The limit on the length of a simulated episode, if the problem comes with one.
    fn time_limit(&self) -> Option<u32> {
        None
    }

    /// The name of a state in every output.
    fn state_label(&self, state: &Self::State) -> String {
        format!("{state:?}")
    }

    /// The name of an action in every output.
    fn action_label(&self, action: &Self::Action) -> String {
        format!("{action:?}")
    }

    /// Turns the description into a validated table.
    fn compile(&self) -> Result<Mdp, ModelError> {
        let (mut states, mut actions) = (FirstSeenOrder::new(), FirstSeenOrder::new());
        for state in self.listed_states() {
            states.number(state);
        }
        let starts: Vec<_> =
            self.starts().into_iter().map(|(s, p)| (states.number(s), p)).collect();

        let mut builder = MdpBuilder::new(self.gamma());
        let (mut expanded, mut outcome_count) = (0, 0);
        while let Some(state) = states.items.get(expanded).cloned() {
            expanded += 1;
            builder.state();
            for action in self.actions(&state) {
                let outcomes = self.outcomes(&state, &action);
                outcome_count += outcomes.len();
                MdpBuilder::check_size(states.items.len(), outcome_count)?;
                let possible = outcomes.into_iter().filter(|outcome| outcome.probability != 0.0);
                let numbered = possible.map(|outcome| outcome.map(|next| states.number(next)));
                builder.action(actions.number(action), numbered);
            }
        }

        let mut start = vec![0.0; states.items.len()];
        starts.into_iter().for_each(|(state, p)| start[state] += p);
        builder.start(start).time_limit(self.time_limit()).labels(
            Labels::distinct("state", states.items.iter().map(|s| self.state_label(s)).collect())?,
            Labels::distinct(
                "action",
                actions.items.iter().map(|a| self.action_label(a)).collect(),
            )?,
        );
        builder.build()
    }
}

/// Numbers items in the order in which they are first seen.
struct FirstSeenOrder<T> {
    items: Vec<T>,
    numbers: HashMap<T, usize>,
}

impl<T: Clone + Eq + Hash> FirstSeenOrder<T> {
    fn new() -> Self {
        Self { items: Vec::new(), numbers: HashMap::default() }
    }

    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}
