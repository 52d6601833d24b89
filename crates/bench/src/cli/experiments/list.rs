//! `tabrl list`.

use std::io::{self, Write};

use crate::gallery;
use anyhow::Result;
use learners::catalog;
use mdp_core::envs;
use mdp_core::settings::Spec;

pub fn print() -> Result<()> {
    let models = envs::BUILTINS.iter().map(|model| (model.name, model.summary, model.defaults()));
    section(
        "Models, with their default settings. Change one as in gridworld:step_reward=-2",
        models,
    )?;
    let learners = catalog::list().iter().map(|l| (l.name, l.description, l.defaults()));
    section("\nLearners. Change a setting as in --learners sarsa-lambda:lambda=0.9", learners)?;
    let experiments = gallery::ENTRIES.iter().map(|e| (e.name, e.title(), Spec::default()));
    section("\nExperiments. Run one with tabrl compare NAME", experiments)
}

fn section<'a>(heading: &str, items: impl Iterator<Item = (&'a str, &'a str, Spec)>) -> Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{heading}")?;
    for (name, summary, defaults) in items {
        writeln!(out, "  {name:26} {summary}")?;
        let settings: Vec<_> =
            defaults.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        if !settings.is_empty() {
            writeln!(out, "  {:26}   {}", "", settings.join(" "))?;
        }
    }
    Ok(())
}
