//! Experiments as TOML. Each fault is reported with its line.

use std::ops::Range;
use std::path::Path;

use mdp_core::formats::ModelSource;
use mdp_core::settings::{SettingError, Spec, Whole};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::description::{Experiment, ModelEntry};
use super::figure::FigureEntry;
use super::learner::LearnerEntry;
use crate::error::At;
use crate::{Catalog, Error, Result};

type Node<'a> = Spanned<DeValue<'a>>;

const KEYS: [&str; 19] = [
    "name",
    "title",
    "seeds",
    "seed",
    "steps",
    "episodes",
    "checkpoints",
    "spacing",
    "starts",
    "metric",
    "over",
    "target_error",
    "alpha",
    "epsilon",
    "tuning",
    "model",
    "models",
    "learners",
    "figure",
];
/// Keys of a model that may stand at the top, for all models.
const SHARED_KEYS: [&str; 4] = ["gamma", "average", "time_limit", "policy"];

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
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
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
        let known = || KEYS.into_iter().chain(SHARED_KEYS);
        if let Some(key) = root.keys().find(|key| known().all(|name| name != key.get_ref())) {
            return Err(
                self.error(key.span(), SettingError::unknown("key", key.get_ref(), known()))
            );
        }
        let mut rest = root.clone();
        let mut entries = |key: &str| rest.remove(key).map(items);
        let (one, several, learners) = (entries("model"), entries("models"), entries("learners"));
        let figures = entries("figure").into_iter().flatten().map(|node| self.figure(node));
        SHARED_KEYS.iter().for_each(|key| drop(rest.remove(*key)));
        let mut experiment: Experiment = self.value(Spanned::new(0..0, DeValue::Table(rest)))?;

        experiment.figures = figures.collect::<Result<_>>()?;

        let default = Spanned::new(0..0, DeValue::String("gridworld".into()));
        let models = one.into_iter().chain(several).reduce(|a, b| [a, b].concat());
        let models =
            models.unwrap_or(vec![default]).into_iter().map(|node| self.model(node, &root));
        experiment.models = models.collect::<Result<_>>()?;
        experiment.learners = match &learners {
            Some(nodes) => {
                nodes.iter().map(|node| self.learner(node.clone())).collect::<Result<_>>()?
            }
            None => Experiment::on(experiment.models.clone()).learners,
        };

        experiment.check().map_err(|error| match &error {
            Error::Invalid { key, .. } => {
                self.error(root.get(*key).map_or(0..0, Node::span), error)
            }
            _ => error,
        })?;
        for (index, entry) in experiment.learners.iter().enumerate() {
            if let Err(error) = entry.resolve(&experiment.shared_settings(), self.catalog) {
                let node = learners.as_ref().map(|nodes| &nodes[index]);
                return Err(self.error(place_of(&error, node, &root), error));
            }
        }
        Ok(experiment.with_saved_defaults())
    }

    fn model(&self, node: Node<'a>, root: &DeTable<'a>) -> Result<ModelEntry> {
        let (span, mut table) = (node.span(), table_of(node));
        for (key, value) in root.iter().filter(|(k, _)| SHARED_KEYS.contains(&k.get_ref().as_ref()))
        {
            table.entry(key.clone()).or_insert_with(|| value.clone());
        }
        let (label, policy) = (self.take(&mut table, "label")?, self.take(&mut table, "policy")?);
        let time_limit = self.take(&mut table, "time_limit")?.map(|Whole(steps)| steps);
        let starts = self.take(&mut table, "starts")?;
        let aliased = self.take(&mut table, "aliased")?.unwrap_or_default();
        let horizon = self.take(&mut table, "horizon")?.map(|Whole(steps)| steps);
        let source = ModelSource {
            horizon,
            ..self.value(Spanned::new(span.clone(), DeValue::Table(table)))?
        };
        let mut entry = ModelEntry { label, source, time_limit, starts, policy, aliased };
        if entry.source.name.is_empty() {
            return Err(self.error(span, "name the model, as in name = \"cliff\""));
        }
        entry.relocate(self.folder, self.catalog.is_file(&entry.source));
        Ok(entry)
    }

    fn learner(&self, node: Node<'a>) -> Result<LearnerEntry> {
        let (span, mut table) = (node.span(), table_of(node));
        let unnamed = || self.error(span.clone(), "name the learner, as in name = \"sarsa\"");
        let name: String = self.take(&mut table, "name")?.ok_or_else(unnamed)?;
        let spec: Spec = name.parse().map_err(|error| self.error(span.clone(), error))?;
        let mut entry = LearnerEntry::from(spec);
        (entry.label, entry.only) =
            (self.take(&mut table, "label")?, self.take(&mut table, "only")?);
        for (key, value) in table {
            let (span, key) = (key.span(), key.get_ref().replace('-', "_"));
            if entry.settings.insert(key.clone(), self.value(value)?).is_some() {
                return Err(self.error(span, SettingError::Repeated { owner: entry.name, key }));
            }
        }
        Ok(entry)
    }

    fn figure(&self, node: Node<'a>) -> Result<FigureEntry> {
        let (span, figure): (_, FigureEntry) = (node.span(), self.value(node)?);
        figure.check().map(|()| figure).map_err(|error| self.error(span, error))
    }

    fn take<T: Deserialize<'a>>(&self, table: &mut DeTable<'a>, key: &str) -> Result<Option<T>> {
        table.remove(key).map(|node| self.value(node)).transpose()
    }

    fn value<T: Deserialize<'a>>(&self, node: Node<'a>) -> Result<T> {
        T::deserialize(ValueDeserializer::from(node)).map_err(|error| self.toml_error(&error))
    }

    fn toml_error(&self, error: &toml::de::Error) -> Error {
        let whole =
            |message: &str, kind| message.replace(kind, "expected a whole number, 0 or more");
        let message = ["expected u64", "expected u32"]
            .iter()
            .fold(error.message().to_owned(), |m, k| whole(&m, k));
        self.error(
            error.span().unwrap_or(0..0),
            message.replace("expected f64", "expected a number"),
        )
    }

    fn error(&self, span: Range<usize>, problem: impl ToString) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Error::Line { file: self.file.to_owned(), line, problem: problem.to_string() }
    }
}

/// The items of a list, or a lone value as one item.
fn items(node: Node) -> Vec<Node> {
    match node.get_ref() {
        DeValue::Array(items) => items.to_vec(),
        _ => vec![node],
    }
}

/// A table as it is. Anything else is short for a table with that `name`.
fn table_of<'a>(node: Node<'a>) -> DeTable<'a> {
    match node.get_ref() {
        DeValue::Table(table) => table.clone(),
        _ => [(Spanned::new(node.span(), "name".into()), node)].into_iter().collect(),
    }
}

/// Where the setting that `error` is about was given: for the learner, or at the top.
fn place_of(error: &SettingError, learner: Option<&Node>, root: &DeTable) -> Range<usize> {
    let (SettingError::Unknown { name: word, .. } | SettingError::Invalid { key: word, .. }) =
        error
    else {
        return learner.map_or(0..0, Node::span);
    };
    let own = learner.and_then(|node| node.get_ref().as_table()).into_iter().flatten();
    let mut own = own.filter(|(key, value)| {
        key.get_ref().replace('-', "_") == *word || value.get_ref().as_str() == Some(word)
    });
    let shared = root.get(word.as_str()).filter(|_| matches!(error, SettingError::Invalid { .. }));
    own.next().map(|(_, value)| value).or(shared).or(learner).map_or(0..0, Node::span)
}
