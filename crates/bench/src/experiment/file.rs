//! Experiments as TOML. Each fault is reported with its line.

use std::fs;
use std::ops::Range;
use std::path::{self, Path};

use mdp_core::formats::ModelSource;
use mdp_core::settings::{SettingError, Spec};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::description::Experiment;
use super::entries::{LearnerEntry, ModelEntry};
use super::figure::FigureEntry;
use crate::error::At;
use crate::options::{self, OptionError, OptionTable};
use crate::{Catalog, Error, Result};

type TomlValue<'a> = Spanned<DeValue<'a>>;
/// A problem, and where it is in the text.
type Fault = (Range<usize>, String);

impl Experiment {
    /// Reads a TOML file. The paths in it start from its folder.
    pub fn read(path: impl AsRef<Path>, catalog: &Catalog) -> Result<Self> {
        let path = path.as_ref();
        let (text, folder) = (fs::read_to_string(path).at(path)?, path::absolute(path).at(path)?);
        let mut found = parse(path.display(), &text, |root| experiment(root, catalog))?;
        for entry in &mut found.models {
            entry.relocate(&folder.with_file_name(""), catalog.is_file(&entry.source), catalog);
        }
        if found.name.is_empty() {
            found.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        Ok(found)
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
        parse("the experiment", text, |root| experiment(root, catalog))
    }

    /// The experiment as TOML that [`Experiment::parse`] reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("an experiment is a table of plain values")
    }
}

impl FigureEntry {
    /// Reads the `[[figure]]` tables of a TOML file, and nothing else of it.
    pub(crate) fn read_all(path: &Path) -> Result<Vec<Self>> {
        let entries = parse(path.display(), &fs::read_to_string(path).at(path)?, |root| {
            let tables = root.get("figure").ok_or(fault(None, "there is no [[figure]] table"))?;
            items(tables).iter().map(figure).collect::<Result<Vec<_>, _>>()
        })?;
        Self::check_all(&entries).map(|()| entries)
    }
}

/// What `read` makes of the `text` of a `file`. Any fault is given its line.
fn parse<T>(
    file: impl ToString,
    text: &str,
    read: impl FnOnce(&DeTable) -> Result<T, Fault>,
) -> Result<T> {
    let root = DeTable::parse(text).map_err(|e| (e.span().unwrap_or(0..0), e.message().to_owned()));
    root.and_then(|root| read(root.get_ref())).map_err(|(span, problem)| {
        let line = 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Error::Line { file: file.to_string(), line, problem }
    })
}

fn fault(node: Option<&TomlValue>, problem: impl ToString) -> Fault {
    (node.map_or(0..0, TomlValue::span), problem.to_string())
}

fn experiment(root: &DeTable, catalog: &Catalog) -> Result<Experiment, Fault> {
    if root.is_empty() {
        return Err(fault(None, "there is no experiment here; begin with model = \"cliff\""));
    }
    // Any option of a model may stand at the top, for all the models that do not have their own.
    let for_models = [options::names::<ModelEntry>(), options::names::<ModelSource>()].concat();
    let mut found = read_keys(root, "key", |keys| {
        let lists = ["model", "models", "learners", "figure"].into_iter();
        lists.chain(for_models.iter().map(String::as_str)).for_each(|key| drop(keys.remove(key)));
        let (name, title) = (keys.take("name")?.unwrap_or_default(), keys.take("title")?);
        Ok(Experiment { name, title, tuning: keys.take("tuning")?, ..keys.take_all()? })
    })?;
    let shared = root.clone().into_iter().filter(|(key, _)| for_models.contains(&key.to_string()));
    let shared: DeTable = shared.collect();

    let list = |key: &str| root.get(key).map_or(&[][..], items);
    let (mut models, learners) = ([list("model"), list("models")].concat(), list("learners"));
    if !root.contains_key("model") && !root.contains_key("models") {
        models.push(Spanned::new(0..0, DeValue::String("gridworld".into())));
    }
    if root.contains_key("learners") && learners.is_empty() {
        return Err(fault(root.get("learners"), "learners: give at least one"));
    }
    found.models = models.iter().map(|node| model(node, &shared)).collect::<Result<_, _>>()?;
    found.learners = learners.iter().map(learner).collect::<Result<_, _>>()?;
    found.figures = list("figure").iter().map(figure).collect::<Result<_, _>>()?;

    found.check().map_err(|error| match error {
        Error::Invalid { key, .. } => fault(root.get(key), error),
        _ => fault(None, error),
    })?;
    for (index, entry) in found.learners_or_default().iter().enumerate() {
        let resolved = entry.resolve(&found.shared_settings(), catalog);
        resolved.map_err(|error| fault(place_of(&error, learners.get(index), root), error))?;
    }
    Ok(found)
}

fn model<'a>(node: &TomlValue<'a>, shared: &DeTable<'a>) -> Result<ModelEntry, Fault> {
    let table: DeTable = shared.clone().into_iter().chain(table_of(node)).collect();
    if !table.contains_key("name") {
        return Err(fault(Some(node), "name the model, as in name = \"cliff\""));
    }
    read_keys(&table, "key of a model", |keys| {
        let source =
            ModelSource { name: keys.take("name")?.unwrap_or_default(), ..keys.take_all()? };
        let (label, starts) = (keys.take("label")?, keys.take("starts")?);
        Ok(ModelEntry { label, starts, source, ..keys.take_all()? })
    })
}

fn learner(node: &TomlValue) -> Result<LearnerEntry, Fault> {
    let table = table_of(node);
    let (name, label, only, settings) = read_keys(&table, "setting", |keys| {
        let (name, label, only) =
            (keys.take::<String>("name")?, keys.take("label")?, keys.take("only")?);
        let settings = table.keys().map(|key| Ok((key.to_string(), keys.take(key.get_ref())?)));
        Ok((name, label, only, settings.collect::<Result<Vec<_>, _>>()?))
    })?;
    let name = name.ok_or(fault(Some(node), "name the learner, as in name = \"sarsa\""))?;
    let spec: Spec = name.parse().map_err(|error| fault(Some(node), error))?;
    let mut entry = LearnerEntry { label, only, ..spec.into() };
    for (given, values) in settings {
        let key = given.replace('-', "_");
        if values.is_some_and(|values| entry.settings.insert(key.clone(), values).is_some()) {
            return Err(fault(
                table.get(&*given),
                SettingError::Repeated { owner: entry.name, key },
            ));
        }
    }
    Ok(entry)
}

fn figure(node: &TomlValue) -> Result<FigureEntry, Fault> {
    let figure: FigureEntry = read_keys(&table_of(node), "key of a figure", OptionTable::take_all)?;
    figure.check().map(|()| figure).map_err(|error| fault(Some(node), error))
}

/// What `read` takes from `table`. Any key that it leaves is refused, as no such `what`.
fn read_keys<'a, T>(
    table: &DeTable<'a>,
    what: &str,
    read: impl FnOnce(&mut OptionTable<TomlValue<'a>>) -> Result<T, OptionError>,
) -> Result<T, Fault> {
    let mut keys =
        OptionTable::new(table.iter().map(|(key, value)| (key.to_string(), value.clone())));
    let found = read(&mut keys).and_then(|found| keys.finish(what).map(|()| found));
    found.map_err(|error| fault(table.get(&*error.key), error))
}

/// The items of a list, or a lone value as one item.
fn items<'a, 'b>(node: &'b TomlValue<'a>) -> &'b [TomlValue<'a>] {
    node.get_ref().as_array().map_or(std::slice::from_ref(node), |items| items)
}

/// A table as it is. Anything else is short for a table with that `name`.
fn table_of<'a>(node: &TomlValue<'a>) -> DeTable<'a> {
    let named = || DeTable::from_iter([(Spanned::new(node.span(), "name".into()), node.clone())]);
    node.get_ref().as_table().cloned().unwrap_or_else(named)
}

/// Where the setting that `error` is about was given: for the learner, or at the top.
fn place_of<'a, 'b>(
    error: &SettingError,
    learner: Option<&'b TomlValue<'a>>,
    root: &'b DeTable<'a>,
) -> Option<&'b TomlValue<'a>> {
    let (SettingError::Unknown { name: word, .. } | SettingError::Invalid { key: word, .. }) =
        error
    else {
        return learner;
    };
    let own = learner.and_then(|node| node.get_ref().as_table()).into_iter().flatten();
    let mut own = own.filter(|(key, value)| {
        key.get_ref().replace('-', "_") == *word || value.get_ref().as_str() == Some(word)
    });
    let shared = root.get(word.as_str()).filter(|_| matches!(error, SettingError::Invalid { .. }));
    own.next().map(|(_, value)| value).or(shared).or(learner)
}
