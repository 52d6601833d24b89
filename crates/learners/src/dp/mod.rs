//! Dynamic programming, with a proven bound on the error.
