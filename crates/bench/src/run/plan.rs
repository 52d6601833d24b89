//! An experiment that is ready to run, and the stages that it goes through.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mdp_core::formats::Notice;

use super::configs::PreparedConfig;
use super::model::SolvedModel;
use super::pool::Pool;
use super::{conclude, hash, sweeps, tables};
use crate::store::{Folder, Manifest, ModelFacts, Runs, Shard, Stage, migrate, slug};
use crate::{Error, Result, Results};

/// An experiment that is validated and solved, and ready to run.
///
/// Runs use rayon's current thread pool. Their numbers do not depend on its size.
pub struct Plan {
    pub(super) manifest: Manifest,
    pub(crate) models: Vec<SolvedModel>,
    pub(crate) configs: Vec<PreparedConfig>,
    pub(super) observer: Box<dyn Fn(Event) + Send + Sync>,
    pub(super) cancelled: Arc<AtomicBool>,
    /// Whether saved runs are kept. A learner that lives outside this program may have changed
    /// since they were saved, though the build has not.
    pub(crate) resumes: bool,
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
        /// The steps, or the episodes, in each.
        budget: u64,
    },
    /// Some thread has spent more of the budget.
    Advanced {
        /// How much, over all its runs.
        spent: u64,
    },
}

impl Plan {
    /// Tells `observer` of each [`Event`].
    pub fn observed_by(self, observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    /// Stops with [`Error::Cancelled`] soon after any thread sets `flag`. The folder can be resumed.
    pub fn cancelled_by(self, flag: Arc<AtomicBool>) -> Self {
        Self { cancelled: flag, ..self }
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// What will be run, with the notes that a user should see first.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The label of the first model that is not the one in the `saved` manifest.
    pub(crate) fn changed_model<'a>(&self, saved: &'a Manifest) -> Option<&'a str> {
        let is_same = |then: &ModelFacts, now: &SolvedModel| {
            then.hash == now.facts.hash
                || migrate::as_it_was_read(&now.mdp, saved)
                    .is_some_and(|mdp| then.hash == hash::of_model(&mdp))
        };
        let mut models = saved.models.iter().zip(&self.models);
        models.find(|(then, now)| !is_same(then, now)).map(|(then, _)| then.label.as_str())
    }

    /// What the readers have to say of the models' files, such as a column that was not used.
    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        self.models.iter().flat_map(|model| &model.notices)
    }

    /// A folder under `runs` that is named after the experiment and its hash.
    pub(crate) fn default_folder(&self, stage: Stage, shard: Option<Shard>) -> PathBuf {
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
            let Self { manifest, configs, .. } = &mut self;
            let (chosen, mut index) = (conclude::tuning(manifest, &runs, &folder)?, 0..);
            configs.retain(|_| index.next().is_some_and(|index| chosen.contains(&index)));
            for (prepared, config) in configs.iter_mut().zip(&manifest.configs) {
                prepared.config = config.clone();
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

    /// Runs one shard of one stage, for [`merge`](crate::merge).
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

    fn claim(&mut self, path: &Path) -> Result<Folder> {
        let (folder, found) = Folder::claim(path, &mut self.manifest)?;
        if let Some(event) = found.filter(|_| self.resumes) {
            (self.observer)(event);
        }
        Ok(folder)
    }

    fn run(&self, stage: Stage, folder: &Folder) -> Result<Runs> {
        let journal = folder.journal(&self.manifest, stage);
        Pool { plan: self, stage, folder, journal: &journal }.run()?;
        if stage == Stage::Compare && journal.seeds.contains(&0) {
            tables::join(folder, self.configs.len(), sweeps::save(folder, self)?)?;
            tables::save_optimal(folder, &self.models)?;
        }
        Ok(Runs(vec![journal]))
    }
}
