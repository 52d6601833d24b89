//! Experiments as TOML. Each fault is reported with its line.

use std::ops::Range;
use std::path::Path;

use mdp_core::formats::ModelSource;
use mdp_core::settings::{SettingError, Spec};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::description::Experiment;
use super::figure::FigureEntry;
use super::learner::LearnerEntry;
use super::model::ModelEntry;
use crate::error::At;
use crate::options::{self, OptionError, OptionTable};
use crate::{Catalog, Error, Result};

type TomlValue<'a> = Spanned<DeValue<'a>>;

impl Experiment {
    /// Reads a TOML file. The paths in it start from its folder.
    pub fn read(path: impl AsRef<Path>, catalog: &Catalog) -> Result<Self> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).at(path)?;
        let folder = std::path::absolute(path).at(path)?.with_file_name("");
        let source =
            Source { file: &path.display().to_string(), text: &text, folder: &folder, catalog };
        let mut experiment = source.experiment()?;
        if experiment.name.is_empty() {
            experiment.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        Ok(experiment)
    }

    /// Reads TOML text. The `catalog` says which learners and settings exist.
    ///
    /// ```
    /// use bench::{Catalog, Experiment};
    ///
    /// let error = Experiment::parse("seeds = 8\nstep = 100", &Catalog::default()).unwrap_err();
    /// assert!(error.to_string().ends_with("line 2: there is no key `step`; did you mean `steps`?"));
    /// ```
    pub fn parse(text: &str, catalog: &Catalog) -> Result<Self> {
        Source { file: "the experiment", text, folder: Path::new(""), catalog }.experiment()
    }

    /// The experiment as TOML that [`Experiment::parse`] reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("an experiment is a table of plain values")
    }
}

impl FigureEntry {
    /// Reads the `[[figure]]` tables of a TOML file, and nothing else of it.
    pub(crate) fn read_all(path: &Path) -> Result<Vec<Self>> {
        let (text, catalog) = (std::fs::read_to_string(path).at(path)?, Catalog::default());
        let source = Source {
            file: &path.display().to_string(),
            text: &text,
            folder: path,
            catalog: &catalog,
        };
        let mut root =
            DeTable::parse(&text).map_err(|error| source.toml_error(&error))?.into_inner();
        let tables = root
            .remove("figure")
            .ok_or_else(|| source.error(0..0, "there is no [[figure]] table"))?;
        let entries = items(tables).into_iter().map(|node| source.figure(node));
        let entries: Vec<Self> = entries.collect::<Result<_>>()?;
        Self::check_all(&entries).map(|()| entries)
    }
}

struct Source<'a> {
    file: &'a str,
    text: &'a str,
    folder: &'a Path,
    catalog: &'a Catalog,
}

impl<'a> Source<'a> {
    fn experiment(&self) -> Result<Experiment> {
        let root = DeTable::parse(self.text).map_err(|error| self.toml_error(&error))?.into_inner();
        if root.is_empty() {
            return Err(
                self.error(0..0, "there is no experiment here; begin with model = \"cliff\"")
            );
        }
        let (mut table, fault) = (options_of(&root), |error| self.option_error(&root, error));
        let [one, several, learners, figures] =
            ["model", "models", "learners", "figure"].map(|key| table.remove(key).map(items));
        // Any option of a model may stand at the top, for all the models that do not have their own.
        let for_models = [options::names::<ModelEntry>(), options::names::<ModelSource>()].concat();
        let shared =
            root.iter().filter(|(key, _)| for_models.iter().any(|name| name == key.get_ref()));
        let shared: DeTable = shared.map(|(key, value)| (key.clone(), value.clone())).collect();
        for_models.iter().for_each(|key| drop(table.remove(key)));
        let mut experiment = Experiment {
            name: table.take("name").map_err(fault)?.unwrap_or_default(),
            title: table.take("title").map_err(fault)?,
            tuning: table.take("tuning").map_err(fault)?,
            ..table.take_all().map_err(fault)?
        };
        table.finish("key").map_err(fault)?;

        let default = Spanned::new(0..0, DeValue::String("gridworld".into()));
        let models = one.into_iter().chain(several).reduce(|a, b| [a, b].concat());
        let models =
            models.unwrap_or(vec![default]).into_iter().map(|node| self.model(node, &shared));
        experiment.models = models.collect::<Result<_>>()?;
        let entries = learners.iter().flatten().map(|node| self.learner(node.clone()));
        experiment.learners = entries.collect::<Result<_>>()?;
        if learners.as_ref().is_some_and(Vec::is_empty) {
            return Err(self.error(root["learners"].span(), "learners: give at least one"));
        }
        let figures = figures.into_iter().flatten().map(|node| self.figure(node));
        experiment.figures = figures.collect::<Result<_>>()?;

        experiment.check().map_err(|error| match &error {
            Error::Invalid { key, .. } => {
                self.error(root.get(*key).map_or(0..0, TomlValue::span), error)
            }
            _ => error,
        })?;
        for (index, entry) in experiment.learners_or_default().iter().enumerate() {
            if let Err(error) = entry.resolve(&experiment.shared_settings(), self.catalog) {
                let node = learners.as_ref().map(|nodes| &nodes[index]);
                return Err(self.error(place_of(&error, node, &root), error));
            }
        }
        Ok(experiment)
    }

    fn model(&self, node: TomlValue<'a>, shared: &DeTable<'a>) -> Result<ModelEntry> {
        let (span, mut keys) = (node.span(), shared.clone());
        for (key, value) in table_of(node) {
            keys.insert(key, value);
        }
        let (mut table, fault) = (options_of(&keys), |error| self.option_error(&keys, error));
        let unnamed = || self.error(span, "name the model, as in name = \"cliff\"");
        let name = table.take("name").map_err(fault)?.ok_or_else(unnamed)?;
        let mut entry = ModelEntry {
            label: table.take("label").map_err(fault)?,
            starts: table.take("starts").map_err(fault)?,
            source: ModelSource { name, ..table.take_all().map_err(fault)? },
            ..table.take_all().map_err(fault)?
        };
        table.finish("key of a model").map_err(fault)?;
        entry.relocate(self.folder, self.catalog.is_file(&entry.source), self.catalog);
        Ok(entry)
    }

    fn learner(&self, node: TomlValue<'a>) -> Result<LearnerEntry> {
        let (span, keys) = (node.span(), table_of(node));
        let (mut table, fault) = (options_of(&keys), |error| self.option_error(&keys, error));
        let unnamed = || self.error(span.clone(), "name the learner, as in name = \"sarsa\"");
        let name: String = table.take("name").map_err(fault)?.ok_or_else(unnamed)?;
        let spec: Spec = name.parse().map_err(|error| self.error(span.clone(), error))?;
        let mut entry = LearnerEntry {
            label: table.take("label").map_err(fault)?,
            only: table.take("only").map_err(fault)?,
            ..spec.into()
        };
        for key in keys.keys() {
            let Some(values) = table.take(key.get_ref()).map_err(fault)? else { continue };
            let (span, key) = (key.span(), key.get_ref().replace('-', "_"));
            if entry.settings.insert(key.clone(), values).is_some() {
                return Err(self.error(span, SettingError::Repeated { owner: entry.name, key }));
            }
        }
        Ok(entry)
    }

    fn figure(&self, node: TomlValue<'a>) -> Result<FigureEntry> {
        let (span, keys) = (node.span(), table_of(node));
        let (mut table, fault) = (options_of(&keys), |error| self.option_error(&keys, error));
        let figure: FigureEntry = table.take_all().map_err(fault)?;
        table.finish("key of a figure").map_err(fault)?;
        figure.check().map(|()| figure).map_err(|error| self.error(span, error))
    }

    fn option_error(&self, keys: &DeTable, error: OptionError) -> Error {
        let (OptionError::Invalid { key, .. } | OptionError::Unknown { key, .. }) = &error;
        self.error(keys.get(key.as_str()).map_or(0..0, TomlValue::span), error)
    }

    fn toml_error(&self, error: &toml::de::Error) -> Error {
        self.error(error.span().unwrap_or(0..0), error.message())
    }

    fn error(&self, span: Range<usize>, problem: impl ToString) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Error::Line { file: self.file.to_owned(), line, problem: problem.to_string() }
    }
}

fn options_of<'a>(table: &DeTable<'a>) -> OptionTable<TomlValue<'a>> {
    OptionTable::new(table.iter().map(|(key, value)| (key.get_ref().to_string(), value.clone())))
}

/// The items of a list, or a lone value as one item.
fn items(node: TomlValue) -> Vec<TomlValue> {
    match node.get_ref() {
        DeValue::Array(items) => items.to_vec(),
        _ => vec![node],
    }
}

/// A table as it is. Anything else is short for a table with that `name`.
fn table_of<'a>(node: TomlValue<'a>) -> DeTable<'a> {
    match node.get_ref() {
        DeValue::Table(table) => table.clone(),
        _ => [(Spanned::new(node.span(), "name".into()), node)].into_iter().collect(),
    }
}

/// Where the setting that `error` is about was given: for the learner, or at the top.
fn place_of(error: &SettingError, learner: Option<&TomlValue>, root: &DeTable) -> Range<usize> {
    let (SettingError::Unknown { name: word, .. } | SettingError::Invalid { key: word, .. }) =
        error
    else {
        return learner.map_or(0..0, TomlValue::span);
    };
    let own = learner.and_then(|node| node.get_ref().as_table()).into_iter().flatten();
    let mut own = own.filter(|(key, value)| {
        key.get_ref().replace('-', "_") == *word || value.get_ref().as_str() == Some(word)
    });
    let shared = root.get(word.as_str()).filter(|_| matches!(error, SettingError::Invalid { .. }));
    own.next().map(|(_, value)| value).or(shared).or(learner).map_or(0..0, TomlValue::span)
}
