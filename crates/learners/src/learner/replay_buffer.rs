//! A memory of the most recent steps.

use std::num::NonZeroU32;

use mdp_core::Transition;
use mdp_core::random::Draw;

/// The latest transitions, up to a capacity. It dereferences to them, in the order of their slots.
///
/// Each keeps its [`Ending`](mdp_core::Ending), so a cut step still bootstraps when it is replayed.
///
/// ```
/// use learners::ReplayBuffer;
/// use mdp_core::{Ending, Transition, random::Draw};
///
/// let mut buffer = ReplayBuffer::new(2.try_into()?);
/// for state in 0..3 {
///     buffer.push(Transition { state, action: 0, reward: 0.0, next: 0, ending: Ending::Truncated });
/// }
/// assert!(buffer.iter().all(|step| step.state != 0), "the oldest was replaced");
/// assert!(!buffer.sample(Draw(7)).unwrap().terminated());
/// # Ok::<(), std::num::TryFromIntError>(())
/// ```
#[derive(Debug, Clone, derive_more::Deref)]
pub struct ReplayBuffer<T = Transition> {
    #[deref(forward)]
    steps: Vec<T>,
    capacity: usize,
    next_slot: usize,
}

impl<T> ReplayBuffer<T> {
    /// An empty buffer. It takes memory only as it fills.
    pub fn new(capacity: NonZeroU32) -> Self {
        Self { steps: Vec::new(), capacity: capacity.get() as usize, next_slot: 0 }
    }

    /// Remembers `step`, in place of the oldest if the buffer is full. Returns its slot.
    pub fn push(&mut self, step: T) -> usize {
        let slot = self.next_slot;
        match self.steps.get_mut(slot) {
            Some(oldest) => *oldest = step,
            None => self.steps.push(step),
        }
        self.next_slot = if slot + 1 == self.capacity { 0 } else { slot + 1 };
        slot
    }

    /// A uniformly chosen step, unless the buffer is empty.
    pub fn sample(&self, draw: Draw) -> Option<&T> {
        self.steps.get(draw.below(self.steps.len()))
    }
}
