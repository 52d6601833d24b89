//! Runs experiments: on one machine, or in shards that are merged.

mod conclude;
mod exact;
mod hash;
mod measure;
mod merge;
mod notes;
mod plan;
mod pool;
mod problem;
mod tables;

use std::path::{Path, PathBuf};

pub use merge::merge;
use plan::Contestant;
use pool::Pool;
use problem::Problem;

use crate::store::{Folder, Manifest, Opening, Runs, Shard, Stage, slug};
use crate::{Error, Result, Results};

/// An experiment that is validated and solved, and ready to run.
///
/// Runs use rayon's current thread pool. Their numbers do not depend on its size.
pub struct Plan {
    manifest: Manifest,
    problems: Vec<Problem>,
    contestants: Vec<Contestant>,
    observer: Box<dyn Fn(Event) + Send + Sync>,
}

/// What a [`Plan`] reports while it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The folder was unfinished, and its saved runs are kept.
    Resuming,
    /// The folder was left unfinished by another build, whose runs are not kept.
    Restarting,
    /// A stage begins.
    Started {
        /// Which one.
        stage: Stage,
        /// The runs to make.
        runs: u64,
        /// The runs that need not be made again.
        already_saved: u64,
        /// The steps in each.
        steps: u64,
    },
    /// Some thread has taken more steps.
    Advanced {
        /// How many, over all its runs.
        steps: u64,
    },
}

impl Plan {
    /// Tells `observer` of each [`Event`].
    pub fn observed_by(self, observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    /// What will be run, with the notes that a user should see first.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// A folder under `runs` that is named after the experiment and its hash.
    pub fn default_folder(&self, stage: Stage, shard: Option<Shard>) -> PathBuf {
        let (name, id) = (&self.manifest.experiment.name, &self.manifest.id[..8]);
        let stage = if stage == Stage::Tune { "tuning" } else { "" };
        let shard = shard.map(|shard| format!("shard {} of {}", shard.index, shard.count));
        let name = slug(name) + "-" + &slug(&format!("{id} {stage} {}", shard.unwrap_or_default()));
        Path::new("runs").join(name.trim_start_matches('-'))
    }

    /// Tunes, if the experiment asks for that. Then runs every seed, and saves and draws the results.
    ///
    /// An unfinished `folder` is resumed. One that holds anything else is refused.
    pub fn compare(mut self, folder: impl AsRef<Path>) -> Result<Results> {
        let path = folder.as_ref();
        let folder = self.claim(path)?;
        if self.manifest.experiment.tuning.is_some() {
            let runs = self.run(Stage::Tune, &folder)?;
            let chosen = conclude::tuning(&mut self.manifest, &runs, &folder)?;
            let mut index = 0..;
            self.contestants.retain(|_| index.next().is_some_and(|index| chosen.contains(&index)));
            for (contestant, arm) in self.contestants.iter_mut().zip(&self.manifest.arms) {
                contestant.arm = arm.clone();
            }
        }
        let runs = self.run(Stage::Compare, &folder)?;
        conclude::all(self.manifest, &runs, folder, path)
    }

    /// Chooses settings, and saves an experiment that has them as `tuned.toml`.
    pub fn tune(mut self, folder: impl AsRef<Path>) -> Result<Results> {
        self.set_stage(Stage::Tune)?;
        let path = folder.as_ref();
        let folder = self.claim(path)?;
        let runs = self.run(Stage::Tune, &folder)?;
        conclude::all(self.manifest, &runs, folder, path)
    }

    /// Runs one shard of one stage, for [`merge`].
    pub fn shard(mut self, stage: Stage, shard: Shard, folder: impl AsRef<Path>) -> Result<()> {
        if stage == Stage::Compare && self.manifest.experiment.tuning.is_some() {
            let problem = "shards cannot agree on settings by themselves; run `tabrl tune` first, \
                           and compare the tuned.toml that it gives";
            return Err(Error::invalid("tuning", problem));
        }
        self.set_stage(stage)?;
        self.manifest.shard = Some(shard);
        let folder = self.claim(folder.as_ref())?;
        self.run(stage, &folder)?;
        folder.finish_shard()
    }

    fn set_stage(&mut self, stage: Stage) -> Result<()> {
        if stage == Stage::Tune && self.manifest.experiment.tuning.is_none() {
            let problem = "the experiment has no such table; add [tuning], and lists of settings";
            return Err(Error::invalid("tuning", problem));
        }
        self.manifest.stage = stage;
        Ok(())
    }

    fn claim(&self, path: &Path) -> Result<Folder> {
        let (folder, opening) = Folder::claim(path, &self.manifest)?;
        match opening {
            Opening::Fresh => {}
            Opening::Unfinished => (self.observer)(Event::Resuming),
            Opening::UnfinishedByAnotherBuild => (self.observer)(Event::Restarting),
        }
        Ok(folder)
    }

    fn run(&self, stage: Stage, folder: &Folder) -> Result<Runs> {
        let (journal, contestants) = (folder.journal(&self.manifest, stage), &self.contestants);
        Pool { plan: self, stage, folder, journal: &journal }.run()?;
        if stage == Stage::Compare && journal.seeds().contains(&0) {
            let (tables, sweeps) = rayon::join(
                || tables::join(folder, contestants.len()),
                || tables::save_sweeps(folder, &self.problems, contestants),
            );
            tables.and(sweeps)?;
        }
        Ok(Runs(vec![journal]))
    }
}
