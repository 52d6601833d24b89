//! The returns of an episode's steps.

use mdp_core::bellman;

/// Calls `work` on each of the `steps` from the last to the first, with its return
/// G_t = r_t + γ G_{t+1}. `rest` is the value of what follows the last.
#[inline(always)]
pub fn for_each_return<T: Copy>(
    steps: &[(f64, T)],
    gamma: f64,
    rest: f64,
    mut work: impl FnMut(T, f64),
) {
    // Each return waits for the one after it. Going back two steps at once halves those waits.
    let ((odd, twos), mut g) = (steps.as_rchunks(), rest);
    for &[(earlier_reward, earlier), (later_reward, later)] in twos.iter().rev() {
        work(later, bellman::target(later_reward, gamma, g));
        g = bellman::target(bellman::target(earlier_reward, gamma, later_reward), gamma * gamma, g);
        work(earlier, g);
    }
    if let &[(reward, first)] = odd {
        work(first, bellman::target(reward, gamma, g));
    }
}
