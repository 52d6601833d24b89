//! The textbook's methods. Each is written under its equation.

pub mod actor_critic;
pub mod certainty_equivalence;
pub mod differential_q;
pub mod double_q;
pub mod dyna;
pub mod importance_sampling;
pub mod lambda;
pub mod model_based;
pub mod monte_carlo;
pub mod n_step;
pub mod off_policy_mc;
pub mod off_policy_td;
pub mod psrl;
pub mod q_learning;
pub mod r_max;
pub mod reinforce;
pub mod replay;
pub mod sarsa;
pub mod soft_q;
pub mod sweeping;
pub mod td;
pub mod ucbvi;
pub mod ucrl2;
