//! Experiments that can be run by name, and that `tabrl reproduce` regenerates into `results/`.

mod publish;

use std::path::Path;

pub use publish::reproduce;

use crate::figure::Figure;
use crate::{Catalog, Experiment, Plan, Result, Results, report};

/// One named experiment.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// Its name on the command line, and its folder in `results/`. No model has the same name.
    pub name: &'static str,
    /// What it shows, in one line.
    pub summary: &'static str,
    toml: &'static str,
    /// Adds any model or learner that exists for this entry alone.
    catalog: fn() -> Catalog,
    /// A figure of its own, which is saved under the entry's name.
    figure: Option<fn(&Results) -> Result<Figure>>,
}

const ENTRIES: &[Entry] = &[
    Entry::new(
        "gridworld-2x3",
        "The six default learners on the 2×3 GridWorld",
        include_str!("gridworld-2x3.toml"),
    ),
    Entry::new(
        "slippery-10x10",
        "The same learners on a slippery grid with walls and pits, where they differ",
        include_str!("slippery-10x10.toml"),
    ),
    Entry::new(
        "tuned-comparison",
        "Five learners, each tuned, on the cliff and FrozenLake over 100 seeds",
        include_str!("tuned-comparison.toml"),
    ),
];

/// Every entry.
pub fn list() -> &'static [Entry] {
    ENTRIES
}

/// The entry called `name`.
pub fn find(name: &str) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.name == name)
}

impl Entry {
    const fn new(name: &'static str, summary: &'static str, toml: &'static str) -> Self {
        Self { name, summary, toml, catalog: Catalog::default, figure: None }
    }

    /// The models and learners that its experiment names.
    pub fn catalog(&self) -> Catalog {
        (self.catalog)()
    }

    /// Its experiment.
    pub fn experiment(&self) -> Result<Experiment> {
        let experiment = Experiment::parse(self.toml, &self.catalog())?;
        Ok(Experiment { name: self.name.to_owned(), ..experiment })
    }

    /// Runs it into `folder`, and draws its own figure there too.
    pub fn run(&self, folder: &Path) -> Result<Results> {
        let results = Plan::new(&self.experiment()?, &self.catalog())?.compare(folder)?;
        self.draw(&results)?;
        Ok(results)
    }

    /// Saves its own figure, if it has one, in the folder of `results`.
    pub fn draw(&self, results: &Results) -> Result<()> {
        let Some(figure) = self.figure else { return Ok(()) };
        report::save_figure(&figure(results)?, &results.folder().join(self.name))
    }
}
