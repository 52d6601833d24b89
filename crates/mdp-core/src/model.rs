//! Problems described with their own state and action types.

use std::fmt::Debug;
use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::{Labels, MAX_OUTCOMES, MAX_STATES, Mdp, MdpBuilder, ModelError, Outcome};

/// Items in the order in which they were first seen.
type Seen<T> = IndexSet<T, RandomState>;

/// Of a long path, a message shows so many states at each end.
const PATH_ENDS: usize = 4;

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

    /// The states in which an episode can start, with their probabilities. With none, the start is
    /// uniform.
    fn starts(&self) -> Vec<(Self::State, f64)>;

    /// The legal actions. A state with none is terminal. So is one that is not listed, and that only
    /// terminating outcomes lead to. It is never asked for its actions.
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

    /// The most states, and the most outcomes, that may be found before the model is refused.
    fn limits(&self) -> (usize, usize) {
        (MAX_STATES, MAX_OUTCOMES)
    }

    /// The name of a state in every output.
    fn state_label(&self, state: &Self::State) -> String {
        format!("{state:?}")
    }

    /// The name of an action in every output.
    fn action_label(&self, action: &Self::Action) -> String {
        format!("{action:?}")
    }

    /// The names of all the `states` and `actions`, if they are better chosen together.
    fn labels(
        &self,
        states: &[Self::State],
        actions: &[Self::Action],
    ) -> Result<[Labels; 2], ModelError> {
        Ok([
            Labels::distinct("state", states.iter().map(|s| self.state_label(s)).collect())?,
            Labels::distinct("action", actions.iter().map(|a| self.action_label(a)).collect())?,
        ])
    }

    /// Turns the description into a validated table.
    fn compile(&self) -> Result<Mdp, ModelError> {
        self.explore()?.build()
    }

    /// Finds the states by a breadth-first search, and hands them to a builder.
    fn explore(&self) -> Result<MdpBuilder, ModelError> {
        let (mut states, mut actions) = (Seen::from_iter(self.listed_states()), Seen::default());
        let starts: Vec<_> =
            self.starts().into_iter().map(|(s, p)| (states.insert_full(s).0, p)).collect();
        // By state: the one from which it was found, or else itself.
        let mut parents: Vec<usize> = (0..states.len()).collect();
        // A state that an ending leads to may yet be reached otherwise, so it is numbered last.
        let mut endings = Seen::default();
        // By action, so that one that a state lists twice counts once.
        let mut last_legal_in = Vec::new();

        let mut builder = MdpBuilder::new(self.gamma());
        let (max_states, max_outcomes) = self.limits();
        let (max_states, max_outcomes) =
            (max_states.min(MAX_STATES), max_outcomes.min(MAX_OUTCOMES));
        let (mut expanded, mut outcome_count) = (0, 0);
        while let Some(state) = states.get_index(expanded).cloned() {
            builder.state();
            for action in self.actions(&state) {
                let id = actions.insert_full(action.clone()).0;
                last_legal_in.resize(actions.len(), usize::MAX);
                if std::mem::replace(&mut last_legal_in[id], expanded) == expanded {
                    continue;
                }
                let outcomes = self.outcomes(&state, &action);
                outcome_count += outcomes.len().max(1);
                let possible = outcomes.into_iter().filter(|outcome| outcome.probability != 0.0);
                let numbered = possible.map(|outcome| match outcome.terminated {
                    true => outcome.map(|next| MAX_STATES + endings.insert_full(next).0),
                    false => outcome.map(|next| states.insert_full(next).0),
                });
                builder.action(id, numbered);
                parents.resize(states.len(), expanded);

                let (what, limit) = match states.len().max(endings.len()) {
                    found if found > max_states => ("states", max_states),
                    _ if outcome_count > max_outcomes => ("outcomes", max_outcomes),
                    _ => continue,
                };
                let path = path_to_last(&parents, |state| self.state_label(&states[state]));
                return Err(ModelError::KeepsGrowing { what, limit, path });
            }
            expanded += 1;
        }
        let endings: Vec<usize> = endings.into_iter().map(|s| states.insert_full(s).0).collect();
        (expanded..states.len()).for_each(|_| _ = builder.state());
        builder.renumber(|next| next.checked_sub(MAX_STATES).map_or(next, |at| endings[at]));

        if !starts.is_empty() {
            let mut start = vec![0.0; states.len()];
            starts.into_iter().for_each(|(state, p)| start[state] += p);
            builder.start(start);
        }
        let [state_labels, action_labels] =
            self.labels(&Vec::from_iter(states), &Vec::from_iter(actions))?;
        builder.time_limit(self.time_limit()).labels(state_labels, action_labels);
        Ok(builder)
    }
}

/// The way from a start to the state that was found last, such as `0 → 1 → 2`.
fn path_to_last(parents: &[usize], label: impl Fn(usize) -> String) -> String {
    let parent = |&state: &usize| Some(parents[state]).filter(|&parent| parent != state);
    let path: Vec<usize> = std::iter::successors(Some(parents.len() - 1), parent).collect();
    let show = |part: &[usize]| Vec::from_iter(part.iter().rev().map(|&s| label(s))).join(" → ");
    match path.len().saturating_sub(2 * PATH_ENDS) {
        0 => show(&path),
        more => format!(
            "{} → ({more} more) → {}",
            show(&path[more + PATH_ENDS..]),
            show(&path[..PATH_ENDS])
        ),
    }
}
