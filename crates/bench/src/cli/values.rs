//! The values that flags of several commands take.

use std::path::Path;

use anyhow::{Result, bail};
use learners::dp::{self, Options};
use mdp_core::formats::read_policy;
use mdp_core::{Mdp, Policy};

/// A whole number, which may be written as 1_000_000 or 1e6.
pub fn whole(text: &str) -> Result<u64, &'static str> {
    let text = text.replace('_', "");
    let exact = |real: &f64| real.fract() == 0.0 && (0.0..9e15).contains(real);
    let real = || text.parse().ok().filter(exact).map(|real| real as u64);
    text.parse().ok().or_else(real).ok_or("give a whole number, 0 or more")
}

/// The policy that `--policy` names.
pub fn resolve_policy(name: &str, mdp: &Mdp) -> Result<Policy> {
    Ok(match name {
        "uniform" => Policy::uniform(mdp.shape()),
        "optimal" => dp::solve(mdp, &Options::default())?.policy().clone(),
        _ if !name.contains(['.', '/', '\\']) && !Path::new(name).exists() => {
            bail!("there is no policy {name:?}; give uniform, optimal, or the path of a file")
        }
        path => read_policy(Path::new(path), mdp)?,
    })
}
