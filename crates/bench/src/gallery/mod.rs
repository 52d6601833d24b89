//! Experiments that can be run by name, and that `tabrl reproduce` regenerates into `results/`.
//!
//! Each is a TOML file in `experiments/`, whose opening comment is its text in the gallery.

mod confusions;
mod custom;
mod lesson;
mod publish;
mod textbook;

use crate::figure::Figure;
use crate::plot::{self, Picture};
use crate::report::{self, Report};
use crate::store::file;
use crate::{Experiment, Manifest, Plan, Result, Results, Stage};
use lesson::Lesson;

pub use custom::catalog;
pub(crate) use publish::{reproduce, write_index};

/// One named experiment.
#[derive(Debug, Clone, Copy)]
pub struct GalleryEntry {
    /// Its name on the command line, and its folder in `results/`. No model has the same name.
    pub name: &'static str,
    toml: &'static str,
    /// A figure that shows more than `[[figure]]` tables can. It is saved under the entry's name.
    figure: Option<fn(&Lesson) -> Result<Figure>>,
}

macro_rules! entry {
    ($name:literal, $figure:expr) => {
        GalleryEntry {
            name: $name,
            toml: include_str!(concat!("experiments/", $name, ".toml")),
            figure: $figure,
        }
    };
}

/// Every entry.
pub const ENTRIES: &[GalleryEntry] = &[
    entry!("gridworld-2x3", None),
    entry!("slippery-6x6", None),
    entry!("slippery-10x10", Some(textbook::two_kinds_of_start)),
    entry!("tuned-comparison", None),
    entry!("state-and-observation", Some(confusions::observation)),
    entry!("reward-and-return", Some(confusions::reward_and_return)),
    entry!("v-and-q", Some(confusions::v_and_q)),
    entry!("evaluation-and-optimality", Some(confusions::evaluation)),
    entry!("termination-and-truncation", Some(confusions::truncation)),
    entry!("discount", Some(confusions::discount)),
    entry!("gamblers-problem", Some(textbook::gambler)),
    entry!("blackjack-exploring-starts", Some(textbook::blackjack)),
    entry!("importance-sampling", None),
    entry!("td-and-monte-carlo", None),
    entry!("cliff-walking", Some(textbook::cliff)),
    entry!("maximisation-bias", None),
    entry!("double-q-grid", None),
    entry!("n-step", None),
    entry!("td-lambda-by-alpha", None),
    entry!("dyna", None),
    entry!("replay", None),
    entry!("admission-queue", Some(textbook::access_control)),
    entry!("short-corridor", Some(textbook::short_corridor)),
    entry!("river-swim-regret", None),
    entry!("deep-sea-by-size", Some(textbook::episodes_by_size)),
    entry!("use-of-data", None),
    entry!("online-and-offline", None),
    entry!("claimed-and-true", Some(textbook::claimed_and_true)),
];

/// The entry called `name`.
pub fn find(name: &str) -> Option<&'static GalleryEntry> {
    ENTRIES.iter().find(|entry| entry.name == name)
}

impl GalleryEntry {
    /// What it shows, in one line.
    pub fn title(&self) -> &'static str {
        let title = self.toml.lines().find_map(|line| line.strip_prefix("title = "));
        title.unwrap_or(self.name).trim_matches('"')
    }

    /// Its experiment, which needs the gallery's [`catalog`].
    pub fn experiment(&self) -> Result<Experiment> {
        let experiment = Experiment::parse(self.toml, &catalog())?;
        Ok(Experiment { name: self.name.to_owned(), ..experiment })
    }

    /// The lines of the comment that its file opens with.
    fn text(&self) -> impl Iterator<Item = &'static str> {
        self.toml.lines().map_while(|line| line.strip_prefix("# "))
    }

    /// The name of the picture that shows it, without an ending.
    fn picture(&self) -> &'static str {
        match self.figure {
            Some(_) => self.name,
            None if self.toml.contains("[[figure]]") => "figure",
            None => file::FIGURES[0],
        }
    }

    fn plan(&self) -> Result<Plan> {
        Plan::new(&self.experiment()?, &catalog())
    }
}

/// What an entry of the gallery adds to its results.
#[derive(Debug, Clone)]
pub struct Teaching {
    /// The point that it makes.
    pub text: String,
    /// The name of its own picture, without an ending, if it has one.
    pub picture: Option<&'static str>,
}

/// Saves the own figure of the entry that `results` come from, and puts that and the entry's text
/// at the head of the reports.
///
/// It does nothing if they are no entry's, or if the models, learners or tables were changed.
pub fn draw(results: &Results) -> Result<Option<Teaching>> {
    let ran = &results.manifest;
    let Some(entry) = find(&ran.experiment.name).filter(|_| ran.stage == Stage::Compare) else {
        return Ok(None);
    };
    let outline = |manifest: &Manifest| {
        let Experiment { learners, tuning, figures, .. } = &manifest.experiment;
        let learners = Vec::from_iter(learners.iter().map(|entry| entry.label.clone()));
        let models = Vec::from_iter(manifest.models.iter().map(|model| model.hash.clone()));
        (learners, models, tuning.is_none().then_some(manifest.configs.len()), figures.clone())
    };
    let plan = entry.plan()?;
    if outline(plan.manifest()) != outline(ran) {
        return Ok(None);
    }
    let mut text = entry.text().collect::<Vec<_>>().join(" ");
    if plan.manifest().id != ran.id {
        text += " This run has other settings than the lesson's, so it may differ.";
    }
    let figure =
        entry.figure.map(|figure| figure(&Lesson::new(results, &catalog())?)).transpose()?;
    let own = figure.map(|figure| Picture { name: entry.name.to_owned(), figure });
    let mut files = own.as_ref().map(Picture::contents).unwrap_or_default();
    // The entry's own picture holds the panels of its tables.
    let mut pictures = plot::pictures(results)?;
    pictures.retain(|picture| own.is_none() || file::FIGURES.contains(&picture.name.as_str()));
    let pictures: Vec<Picture> = own.into_iter().chain(pictures).collect();
    let report = Report { lesson: Some(text.clone()), ..Report::of(results) };
    files.extend(report::pages(&report, &pictures, results));
    results.save_drawings(&files)?;
    Ok(Some(Teaching { text, picture: entry.figure.map(|_| entry.name) }))
}
