//! Experiments that can be run by name, and that `tabrl reproduce` regenerates into `results/`.
//!
//! Each is a TOML file in `experiments/`, whose opening comment is its text in the gallery.

mod confusions;
mod lesson;
mod offline;
mod props;
mod publish;
mod textbook;

use std::path::{Path, PathBuf};

pub use publish::{reproduce, write_index};

use crate::figure::Figure;
use crate::{Catalog, Experiment, Plan, Result, Results, Stage, report};
use lesson::Lesson;

/// One named experiment.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// Its name on the command line, and its folder in `results/`. No model has the same name.
    pub name: &'static str,
    toml: &'static str,
    /// A figure of its own, which is saved under the entry's name.
    figure: Option<fn(&Lesson) -> Result<Figure>>,
}

macro_rules! entry {
    ($name:literal, $figure:expr) => {
        Entry {
            name: $name,
            toml: include_str!(concat!("experiments/", $name, ".toml")),
            figure: $figure,
        }
    };
}

const ENTRIES: &[Entry] = &[
    entry!("gridworld-2x3", None),
    entry!("slippery-10x10", None),
    entry!("tuned-comparison", None),
    entry!("state-and-observation", Some(confusions::observation)),
    entry!("reward-and-return", Some(confusions::reward_and_return)),
    entry!("v-and-q", Some(confusions::v_and_q)),
    entry!("evaluation-and-optimality", Some(confusions::evaluation)),
    entry!("termination-and-truncation", Some(confusions::truncation)),
    entry!("discount", Some(confusions::discount)),
    entry!("replay", Some(textbook::replay)),
    entry!("td-and-monte-carlo", Some(textbook::random_walk)),
    entry!("cliff-walking", Some(textbook::cliff)),
    entry!("maximisation-bias", Some(textbook::maximisation_bias)),
    entry!("n-step", Some(textbook::n_step)),
    entry!("dyna", Some(textbook::dyna)),
    entry!("gamblers-problem", Some(textbook::gambler)),
    entry!("online-and-offline", Some(offline::online_and_offline)),
    entry!("claimed-and-true", Some(offline::claimed_and_true)),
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
    /// What it shows, in one line.
    pub fn title(&self) -> &'static str {
        let title = self.toml.lines().find_map(|line| line.strip_prefix("title = "));
        title.unwrap_or(self.name).trim_matches('"')
    }

    /// The built-in models and learners, and those that exist only for lessons.
    pub fn catalog(&self) -> Catalog {
        props::catalog()
    }

    /// Its experiment.
    pub fn experiment(&self) -> Result<Experiment> {
        let experiment = Experiment::parse(self.toml, &self.catalog())?;
        Ok(Experiment { name: self.name.to_owned(), ..experiment })
    }

    /// Runs it into `folder`, and draws its own figure there too.
    pub fn run(&self, folder: &Path) -> Result<Results> {
        let results = self.plan()?.compare(folder)?;
        self.draw(&results)?;
        Ok(results)
    }

    /// Saves its own figure in the folder of `results`, and returns the picture's path.
    ///
    /// There is none if the entry has none, or if `results` are of other models or learners.
    pub fn draw(&self, results: &Results) -> Result<Option<PathBuf>> {
        let Some(figure) = self.figure else { return Ok(None) };
        let (plan, ran) = (self.plan()?, &results.manifest);
        let is_own = plan.manifest().models == ran.models && plan.manifest().arms == ran.arms;
        if !is_own || ran.stage != Stage::Compare {
            return Ok(None);
        }
        let stem = results.folder().join(self.name);
        report::save_figure(&figure(&Lesson::new(results, &self.catalog())?)?, &stem)?;
        Ok(Some(stem.with_added_extension("png")))
    }

    fn plan(&self) -> Result<Plan> {
        Plan::new(&self.experiment()?, &self.catalog())
    }
}
