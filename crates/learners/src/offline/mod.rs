//! Learning from a fixed log of transitions.
