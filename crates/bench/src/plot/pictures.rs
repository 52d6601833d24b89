//! Every picture of some results, under the names of its files. Each of the standard charts is a
//! `[[figure]]` table that is written here.

use std::collections::BTreeMap;
use std::path::Path;

use mdp_core::formats::FileSet;

use super::animation::Animation;
use super::curves::{MAX_MODELS, arrange, distinct};
use super::lines::{Requested, SWEEPS};
use super::maps::{coverage, values};
use super::requested::{self, caption, drawable};
use crate::figure::{Figure, ImageFormat, gif, missing_glyphs, number};
use crate::store::{ModelResults, TARGET_SHARE, file};
use crate::words::{capitalised, listed};
use crate::{Error, FigureEntry, LearnerConfig, Metric, Reference, Result, Results, Stage};

/// A figure that is saved beside results.
#[derive(Debug, Clone)]
pub struct Picture {
    /// The name of its file. With no ending, it has both a PNG and an SVG.
    pub name: String,
    /// What it shows.
    pub figure: Figure,
}

impl Picture {
    /// The name and the contents of each of its files.
    pub fn contents(&self) -> Vec<(String, Vec<u8>)> {
        let files = ImageFormat::files(&self.name).into_iter();
        files.map(|(name, format)| (name, self.figure.bytes(format))).collect()
    }
}

/// The pictures that the experiment's `[[figure]]` tables ask for, and then the standard ones.
///
/// A table that does not fit the results is left out, and [`warnings`] says why. A picture that
/// would take the file of an earlier one is left out too.
pub fn pictures(results: &Results) -> Result<Vec<Picture>> {
    let entries = &results.manifest.experiment.figures;
    let mut pictures = Vec::new();
    for name in distinct(entries.iter().map(FigureEntry::out)) {
        let panels = requested::drawable(results, entries.iter().filter(|e| e.out() == name));
        if !panels.is_empty() {
            let figure = requested::figure(&results.manifest.title(), panels);
            pictures.push(Picture { name: name.to_owned(), figure });
        }
    }
    let standard =
        [convergence(results), values(results)?, coverage(results)?, sensitivity(results)];
    for (name, figure) in file::FIGURES.into_iter().zip(standard) {
        pictures.extend(figure.map(|figure| Picture { name: name.to_owned(), figure }));
    }
    let mut taken = std::collections::HashSet::new();
    pictures.retain(|picture| {
        ImageFormat::files(&picture.name).iter().all(|(name, _)| taken.insert(name.to_lowercase()))
    });
    Ok(pictures)
}

/// Why some `[[figure]]` tables cannot be drawn, and which labels no font can write.
pub fn warnings(results: &Results) -> Vec<String> {
    let manifest = &results.manifest;
    let entries = &manifest.experiment.figures;
    let drawn = (1..).zip(entries).filter(|_| manifest.stage == Stage::Compare);
    let left_out =
        drawn.filter_map(|(number, entry)| match Requested::new(results, entry).err()? {
            Error::Invalid { problem, .. } => {
                Some(format!("figure {number} is left out: {problem}"))
            }
            error => Some(error.to_string()),
        });
    let labels = String::from_iter(manifest.configs.iter().flat_map(|c| [&*c.learner, &c.model]));
    left_out.chain(font_warning(&format!("{}{labels}{entries:?}", manifest.title()))).collect()
}

/// What to tell a user if no font here can write some of `text`.
pub fn font_warning(text: &str) -> Option<String> {
    let missing: String = missing_glyphs(text).chars().take(12).collect();
    (!missing.is_empty()).then(|| {
        format!(
            "no font here has {missing}, which a PNG or a PDF shows as boxes; \
             install one that does, such as one of the Noto fonts, or use the SVG"
        )
    })
}

/// Saves what `entry` describes, in the format that `path` ends in. Returns the figure, which for
/// a GIF is its last frame, and any [`font_warning`].
pub(crate) fn save(
    results: &Results,
    entry: &FigureEntry,
    path: &Path,
) -> Result<(Figure, Option<String>)> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let (figure, bytes) = if let Ok(format) = ending.parse() {
        let figure = requested::panel(results, entry)?;
        let bytes = figure.bytes(format);
        (figure, bytes)
    } else if ending == "gif" {
        let mut frames = Animation::requested(results, entry)?.figures();
        let bytes = gif(&Vec::from_iter(frames.iter().map(Figure::svg)));
        (frames.pop().expect("an animation has frames"), bytes)
    } else {
        return Err(Error::saved(path, "end the name in .png, .svg, .pdf or .gif"));
    };
    let mut files = FileSet::sparing(results.data_files());
    files.add(path, |out| out.write_all(&bytes))?;
    files.commit()?;
    let warning = if ending == "svg" { None } else { font_warning(&figure.svg()) };
    Ok((figure, warning))
}

/// The most learners in a panel. Of more, the best are drawn.
const MAX_CURVES: usize = 16;

type Tables = Vec<FigureEntry>;

/// The errors of prediction and of control, the policy loss, and the error of dynamic programming.
/// The metric that was asked for comes first. Tuning alone has no such figure.
pub fn convergence(results: &Results) -> Option<Figure> {
    let manifest = Some(&results.manifest).filter(|manifest| manifest.stage == Stage::Compare)?;
    let diverged = manifest.configs.iter().filter(|config| results.failed(config) > 0);
    let diverged: Vec<String> = diverged.map(|config| config.learner.clone()).collect();
    let mut remark = String::new();
    if !diverged.is_empty() {
        remark += &format!(" Some runs of {} diverged.", listed(diverged));
    }
    if manifest.configs.len() > MAX_CURVES * manifest.models.len() {
        remark += &format!(" A panel shows at most the best {MAX_CURVES} learners.");
    }
    draw(results, convergence_tables, &remark)
}

/// The tuning score along each setting, with the other settings as chosen.
pub fn sensitivity(results: &Results) -> Option<Figure> {
    let remark = " These are the tuning seeds, on which the best mean was chosen. Each curve varies \
                  one setting, and keeps the others at their chosen values.";
    results.trials.first().and_then(|_| draw(results, sensitivity_tables, remark))
}

/// The `tables` of each model, without those that have nothing to show.
fn draw(results: &Results, tables: fn(ModelResults) -> Tables, remark: &str) -> Option<Figure> {
    let tables: Vec<Tables> = results.by_model().take(MAX_MODELS).map(tables).collect();
    let (mut groups, mut all) = (Vec::new(), Vec::new());
    for tables in &tables {
        let (mut panels, mut is_first) = (drawable(results, tables), true);
        panels.retain(|panel| std::mem::take(&mut is_first) || !panel.is_all_zero());
        groups.push(panels.iter().map(|panel| panel.chart().into()).collect());
        all.extend(panels);
    }
    arrange(results, groups, &(caption(&all) + remark))
}

fn convergence_tables(on: ModelResults) -> Tables {
    let [controllers, predictors] = [false, true].map(|predicts| on.best(predicts, MAX_CURVES));
    let asked = on.manifest.experiment.verdict_metric();
    let of_control =
        |y, heading: &str, question| curves(table(on, heading, question), y, &controllers);
    let question = match asked {
        Metric::Regret => "What have its actions lost so far, against the best ones?",
        Metric::EpisodeLength => "How long are its episodes while it learns?",
        Metric::OptimalActions => "How often does it take an optimal action?",
        _ if on.sense().is_cost() => "What does it pay while it learns, exploration included?",
        _ => "What does it earn while it learns, exploration included?",
    };
    let behaviour = of_control(asked, &capitalised(asked.phrase(on.sense())), question);
    let behaviour = behaviour.filter(|_| asked.judges_behaviour());
    let question = "How much worse is its policy than the optimal one?";
    let loss = of_control(Metric::PolicyLoss, "Policy loss", question);
    let [prediction, control] = [&predictors, &controllers].map(|configs| errors(on, configs));
    let mut tables = match asked == Metric::PolicyLoss || behaviour.is_some() {
        true => vec![behaviour, loss, control, prediction],
        false => vec![prediction, control, loss],
    };
    tables.push(if on.model.objective.criterion.has_gain() {
        let question = "How near is its estimate to the best long-run average?";
        let y_label = Some("Estimate of the average per step".to_owned());
        of_control(Metric::StartEstimate, "Gain", question).map(|t| FigureEntry { y_label, ..t })
    } else {
        let y = Some(error(on)).filter(|&y| on.dp_curves().all(|curve| curve.errors(y).is_some()));
        let question = "How far is V from the exact values, as the work goes on?";
        let table = table(on, "Dynamic programming", question);
        Some(with_target_error(on, FigureEntry { x: Some(SWEEPS.to_owned()), y, ..table }))
    });
    tables.into_iter().flatten().collect()
}

fn sensitivity_tables(on: ModelResults) -> Tables {
    let mut tables = BTreeMap::new();
    for config in [false, true].map(|predicts| on.best(predicts, MAX_CURVES)).concat() {
        for key in config.swept.keys() {
            let table = table(on, &format!("Sensitivity to {key}"), "");
            let table = FigureEntry { x: Some(key.clone()), ..table };
            let table = tables.entry((key, config.predicts())).or_insert(table);
            table.learners.push(config.learner.clone());
        }
    }
    tables.into_values().collect()
}

/// A panel on one model, under a heading and the question that it answers.
fn table(on: ModelResults, heading: &str, question: &str) -> FigureEntry {
    let (title, subtitle) = (Some(on.heading(heading)), Some(question.to_owned()));
    FigureEntry { title, subtitle, models: vec![on.model.label.clone()], ..FigureEntry::default() }
}

/// That `table` with a curve of `y` for each of `configs`, if there are any.
fn curves(table: FigureEntry, y: Metric, configs: &[&LearnerConfig]) -> Option<FigureEntry> {
    let labels: Vec<String> = configs.iter().map(|config| config.learner.clone()).collect();
    let table = FigureEntry { y: Some(y), learners: labels.clone(), labels, ..table };
    (!configs.is_empty()).then_some(table)
}

fn errors(on: ModelResults, configs: &[&LearnerConfig]) -> Option<FigureEntry> {
    let (first, asked) = (configs.first()?, on.manifest.experiment.verdict_metric());
    let (y, exact) = if asked == Metric::OptimalRmsError && !first.predicts() {
        (asked, Reference::Optimal.to_string())
    } else if configs.iter().all(|config| config.reference == first.reference) {
        (error(on), on.manifest.reference_phrase(first))
    } else {
        (error(on), "the exact values that it should reach".to_owned())
    };
    let has_critic = configs.iter().any(|config| config.reference == Reference::OptimalValues);
    let (heading, learned) = match first.predicts() {
        true => ("Prediction", "V"),
        false => ("Control", if has_critic { "table" } else { "Q" }),
    };
    let question = format!("How far is each learner's {learned} from {exact}?");
    Some(with_target_error(on, curves(table(on, heading, &question), y, configs)?))
}

/// The error that was asked for, or else the one that decides who has converged.
fn error(on: ModelResults) -> Metric {
    match on.manifest.experiment.verdict_metric() {
        asked @ (Metric::RmsError | Metric::MaxError) => asked,
        _ => on.error_metric(),
    }
}

/// Shows a relative error in per cent, and adds the line below which a curve has converged.
fn with_target_error(on: ModelResults, mut table: FigureEntry) -> FigureEntry {
    let given = on.manifest.experiment.target_error.filter(|_| table.y == Some(Metric::RmsError));
    if table.y == Some(Metric::RelativeError) {
        (table.y_factor, table.y_label) = (Some(100.0), Some("Relative error (%)".to_owned()));
        table.levels.insert("converged below 5%".to_owned(), 100.0 * TARGET_SHARE);
    } else if let Some(error) = given {
        table.levels.insert(format!("converged below {}", number(error, 3)), error);
    }
    table
}
