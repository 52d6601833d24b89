//! The values that flags of several commands take.

use std::path::Path;

use anyhow::{Result, bail};
use learners::dp::{self, Options};
use mdp_core::formats::read_policy;
use mdp_core::{Mdp, Policy};

/// A whole number, which may be written as 1_000_000 or 1e6.
pub fn whole<N: TryFrom<u64>>(text: &str) -> Result<N, &'static str> {
    const TOO_LARGE: &str = "that is too large; give a smaller number";
    let text = text.replace('_', "");
    let number = match (text.parse::<u64>(), text.parse::<f64>()) {
        (Ok(number), _) => number,
        // Beyond this, not every whole number has a float of its own.
        (_, Ok(9e15..)) => return Err(TOO_LARGE),
        (_, Ok(real @ 0.0..)) if real.fract() == 0.0 => real as u64,
        _ => return Err("give a whole number, 0 or more"),
    };
    number.try_into().map_err(|_| TOO_LARGE)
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
