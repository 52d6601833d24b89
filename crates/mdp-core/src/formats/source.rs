//! Where a model comes from, and how it is to be read.

use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::input::open_text;
use super::reading::{ReadModel, ReadOptions};
use super::{
    Arrays, Frame, GymnasiumTable, Layout, Notice, Renames, TableInput, TerminalStates, arrays,
    gymnasium, map, transitions,
};
use crate::builder::check_discount;
use crate::envs::{self, GridRules};
use crate::settings::{SettingError, Spec};
use crate::{Criterion, FileError, FileProblem, LoadError, Mdp};

/// A built-in model or a model file, with everything that changes how it is read.
///
/// ```
/// use mdp_core::formats::ModelSource;
///
/// let source = ModelSource { gamma: Some(0.5), ..ModelSource::new("gridworld:cols=4") };
/// let mdp = source.load()?;
/// assert_eq!((mdp.states(), mdp.gamma()), (8, 0.5));
/// # Ok::<(), mdp_core::LoadError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSource {
    /// A built-in name with any settings, or the path of a file.
    pub name: String,
    /// The discount, in place of the model's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gamma: Option<f64>,
    /// The label of the state in which every episode starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// A deadline that is part of the task. See [`Mdp::with_horizon`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub horizon: Option<usize>,
    /// Whether the objective is the long-run mean reward per step, which takes no discount.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub average: bool,
    /// Whether the rewards are costs. They are negated on loading, so values must be negated back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub minimize: bool,
    /// Whether to rescale probabilities that do not sum to 1.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub normalize: bool,
    /// For arrays: the order of the axes of `P`, or of its rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
    /// For arrays: what the file calls them.
    #[serde(skip_serializing_if = "Renames::is_empty")]
    pub arrays: Renames,
    /// For tables: what the file calls its columns.
    #[serde(skip_serializing_if = "Renames::is_empty")]
    pub columns: Renames,
    /// For tables: the states that have no rows because episodes end there.
    #[serde(skip_serializing_if = "TerminalStates::is_empty")]
    pub terminal: TerminalStates,
    /// For maps: the rules that the four fields below adjust.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Rules>,
    /// For grids: see [`GridRules::slip`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slip: Option<f64>,
    /// For grids: see [`GridRules::step_reward`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step_reward: Option<f64>,
    /// For grids: see [`GridRules::goal_reward`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal_reward: Option<f64>,
    /// For grids: see [`GridRules::hole_reward`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hole_reward: Option<f64>,
}

/// A model, and how it was read.
#[derive(Debug, Clone)]
pub struct Loaded {
    /// The model. Costs have been negated.
    pub mdp: Mdp,
    /// Its source with the defaults filled in, which no change of defaults can alter. A file that
    /// holds costs sets `minimize` here.
    pub source: ModelSource,
    /// What the user should be told.
    pub notices: Vec<Notice>,
}

impl Loaded {
    fn for_solver(self) -> Result<Self, LoadError> {
        Ok(Self { mdp: self.source.apply_for_solver(self.mdp)?, ..self })
    }

    fn applied(self) -> Result<Self, LoadError> {
        Ok(Self { mdp: self.source.apply(self.mdp)?, ..self })
    }
}

/// A named set of rules for a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rules {
    /// [`GridRules::GRIDWORLD`]
    Gridworld,
    /// [`GridRules::FROZEN_LAKE`]
    FrozenLake,
}

impl FromStr for Rules {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        match text.to_lowercase().as_str() {
            "gridworld" => Ok(Self::Gridworld),
            "frozenlake" => Ok(Self::FrozenLake),
            _ => Err(SettingError::unknown("set of rules", text, ["gridworld", "frozenlake"])),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Table,
    Json,
    Map,
    Arrays,
}

impl Format {
    fn of_file(name: &str) -> Option<Self> {
        match name.to_lowercase().trim_end_matches(".gz").rsplit_once('.')?.1 {
            "csv" | "tsv" => Some(Self::Table),
            "json" => Some(Self::Json),
            "txt" | "map" => Some(Self::Map),
            "npz" => Some(Self::Arrays),
            _ => None,
        }
    }
}

impl ModelSource {
    /// The model `name`, as it is.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Takes every setting that `given` has, but not its name. A discount and the average reward
    /// displace each other.
    pub fn override_with(&mut self, given: &Self) {
        let (given, old) = (given.clone(), std::mem::take(self));
        let renames = |given: Renames, old| if given.is_empty() { old } else { given };
        *self = Self {
            name: old.name,
            gamma: given.gamma.or(old.gamma.filter(|_| !given.average)),
            start: given.start.or(old.start),
            horizon: given.horizon.or(old.horizon),
            average: given.average || (old.average && given.gamma.is_none()),
            minimize: given.minimize || old.minimize,
            normalize: given.normalize || old.normalize,
            columns: renames(given.columns, old.columns),
            arrays: renames(given.arrays, old.arrays),
            terminal: if given.terminal.is_empty() { old.terminal } else { given.terminal },
            layout: given.layout.or(old.layout),
            rules: given.rules.or(old.rules),
            slip: given.slip.or(old.slip),
            step_reward: given.step_reward.or(old.step_reward),
            goal_reward: given.goal_reward.or(old.goal_reward),
            hole_reward: given.hole_reward.or(old.hole_reward),
        };
    }

    /// Whether the name is a path. A built-in name is never one, whatever files there are.
    pub fn is_file(&self) -> bool {
        let head = self.name.split([':', ',']).next().unwrap_or_default();
        let looks_like_path =
            head.contains(['.', '/', '\\']) || Format::of_file(&self.name).is_some();
        envs::find(head).is_err() && (looks_like_path || Path::new(&self.name).is_file())
    }

    /// Builds or reads the model.
    pub fn load(&self) -> Result<Mdp, LoadError> {
        self.resolve().map(|loaded| loaded.mdp)
    }

    /// Builds or reads the model, and says how it was read.
    pub fn resolve(&self) -> Result<Loaded, LoadError> {
        self.open()?.applied()
    }

    /// Like [`Self::resolve`], but a horizon becomes the criterion, and is not unrolled into states.
    pub fn resolve_for_solver(&self) -> Result<Loaded, LoadError> {
        self.open()?.for_solver()
    }

    /// Reads a model from arrays in memory, as from an `.npz` file.
    ///
    /// The name is only for messages, and a horizon becomes the criterion.
    pub fn load_arrays(&self, arrays: Arrays) -> Result<Loaded, LoadError> {
        self.check(Some(Format::Arrays))?;
        self.accept(self.read_arrays(arrays)?).for_solver()
    }

    /// Reads a model from a table in memory, as from a `.csv` file.
    ///
    /// The name is only for messages, and a horizon becomes the criterion.
    pub fn load_frame(&self, frame: &Frame) -> Result<Loaded, LoadError> {
        self.check(Some(Format::Table))?;
        let read = self.read_table(frame.into());
        self.accept(read.map_err(|error| FileError { path: (&self.name).into(), ..error })?)
            .for_solver()
    }

    /// Reads a model from Gymnasium's `P`, as from a `.json` file.
    ///
    /// The name is only for messages, and a horizon becomes the criterion.
    pub fn load_gymnasium(&self, table: GymnasiumTable) -> Result<Loaded, LoadError> {
        self.check(Some(Format::Json))?;
        self.accept(table.build(self.options()).map_err(|problem| self.fault(problem))?)
            .for_solver()
    }

    /// The model as it is written, to which the source has yet to be applied.
    fn open(&self) -> Result<Loaded, LoadError> {
        if self.is_file() { self.read() } else { self.build() }
    }

    fn check_criterion(&self) -> Result<(), LoadError> {
        self.gamma.map(check_discount).transpose()?;
        match (self.average, self.gamma, self.horizon) {
            (true, Some(_), _) => Err(LoadError::NotForAverage("gamma")),
            (true, _, Some(_)) => Err(LoadError::NotForAverage("horizon")),
            _ => Ok(()),
        }
    }

    /// Gives any model this source's discount, start and horizon, and negates it if it holds costs.
    pub fn apply(&self, mut mdp: Mdp) -> Result<Mdp, LoadError> {
        self.check_criterion()?;
        if self.average {
            mdp = mdp.with_criterion(Criterion::Average)?;
        }
        if let Some(gamma) = self.gamma {
            mdp = mdp.with_gamma(gamma)?;
        }
        if let Some(label) = &self.start {
            // A number may be spelt in any way.
            let labels = mdp.state_labels().clone();
            let state = labels.finder(mdp.states())(label);
            mdp = mdp.starting_in(&state.map_or(label.into(), |state| labels.get(state)))?;
        }
        if let Some(horizon) = self.horizon {
            mdp = mdp.with_horizon(horizon)?;
        }
        Ok(if self.minimize { mdp.negated() } else { mdp })
    }

    /// Like [`Self::apply`], but a horizon becomes the criterion, and is not unrolled into states.
    pub fn apply_for_solver(&self, mdp: Mdp) -> Result<Mdp, LoadError> {
        self.check_criterion()?;
        let mdp = Self { horizon: None, ..self.clone() }.apply(mdp)?;
        let Some(steps) = self.horizon else { return Ok(mdp) };
        let gamma = mdp.gamma();
        Ok(mdp.with_criterion(Criterion::FiniteHorizon { steps, gamma })?)
    }

    fn build(&self) -> Result<Loaded, LoadError> {
        let mut spec: Spec = self.name.parse()?;
        self.check(None)?;
        for (key, value) in [("gamma", self.gamma)].into_iter().chain(self.grid_options()) {
            spec.settings.extend(value.map(|value| (key.to_owned(), value.to_string())));
        }
        if self.average && spec.settings.contains_key("gamma") {
            return Err(LoadError::NotForAverage("gamma"));
        }
        let (mdp, mut spec) = envs::resolve(&spec)?;
        spec.settings.retain(|key, _| !(self.average && key == "gamma"));
        let source = Self { name: spec.to_string(), ..self.clone() };
        Ok(Loaded { source, ..self.accept(self.as_generated(mdp)) })
    }

    fn read(&self) -> Result<Loaded, LoadError> {
        let path = Path::new(&self.name);
        let Some(format) = Format::of_file(&self.name) else {
            // Opening it names a file that is missing, or is of a kind such as Parquet.
            open_text(path, u64::MAX).map_err(|cause| FileError::new(path, cause))?;
            let endings = "a model's name must end in .csv, .tsv, .json, .txt, .map or .npz";
            return Err(FileError::new(path, format!("{endings}, and then perhaps .gz")).into());
        };
        self.check(Some(format))?;
        let (options, fault) = (self.options(), |problem| self.fault(problem));
        Ok(match format {
            Format::Table => self.accept(self.read_table(path.into())?),
            Format::Arrays => {
                self.accept(self.read_arrays(arrays::open_npz(path).map_err(fault)?)?)
            }
            Format::Json => self.accept(
                gymnasium::read(path).and_then(|table| table.build(options)).map_err(fault)?,
            ),
            Format::Map => {
                let rules = self.grid_rules();
                let resolved = Self {
                    slip: Some(rules.slip),
                    step_reward: Some(rules.step_reward),
                    goal_reward: Some(rules.goal_reward),
                    hole_reward: Some(rules.hole_reward),
                    ..self.clone()
                };
                resolved.accept(self.as_generated(map::read(path, rules, options)?))
            }
        })
    }

    fn read_table(&self, input: TableInput) -> Result<ReadModel, FileError> {
        transitions::read(input, &self.columns, &self.terminal, self.options())
    }

    fn read_arrays(&self, arrays: Arrays) -> Result<ReadModel, FileError> {
        arrays::read(arrays, &self.arrays, self.layout, self.options()).map_err(|p| self.fault(p))
    }

    /// A model whose probabilities were worked out, and not read.
    fn as_generated(&self, mdp: Mdp) -> ReadModel {
        let remark = "its probabilities sum to 1 already, so `normalize=true` changes nothing";
        ReadModel {
            remarks: self.normalize.then(|| remark.to_owned()).into_iter().collect(),
            ..mdp.into()
        }
    }

    /// Fills in what the model has said of itself.
    fn accept(&self, ReadModel { mdp, costs, mut remarks }: ReadModel) -> Loaded {
        if mdp.terminal_values().is_some() && self.horizon.is_none() {
            remarks.push(
                "its `terminal_value` or `terminal_reward` counts only with a `horizon=`"
                    .to_owned(),
            );
        }
        let gamma = (!self.average).then_some(mdp.gamma());
        let source = Self { gamma, minimize: self.minimize || costs, ..self.clone() };
        let notice = |message| Notice { input: self.name.clone(), message };
        Loaded { mdp, source, notices: remarks.into_iter().map(notice).collect() }
    }

    fn options(&self) -> ReadOptions {
        let gamma = self.gamma.or(self.average.then_some(1.0));
        ReadOptions { gamma, minimize: self.minimize, normalize: self.normalize }
    }

    fn fault(&self, problem: FileProblem) -> FileError {
        FileError::new(Path::new(&self.name), problem)
    }

    fn grid_options(&self) -> [(&'static str, Option<f64>); 4] {
        [
            ("slip", self.slip),
            ("step_reward", self.step_reward),
            ("goal_reward", self.goal_reward),
            ("hole_reward", self.hole_reward),
        ]
    }

    /// Refuses an option that would have no effect, on a file's `format` or a built-in model.
    fn check(&self, format: Option<Format>) -> Result<(), LoadError> {
        self.check_criterion()?;
        let is_grid = matches!(format, None | Some(Format::Map));
        let for_grids = self.grid_options().map(|(key, v)| (key, v.is_some() && !is_grid, "grids"));
        let others = [
            ("layout", self.layout.is_some() && format != Some(Format::Arrays), "arrays"),
            ("arrays", !self.arrays.is_empty() && format != Some(Format::Arrays), "arrays"),
            ("columns", !self.columns.is_empty() && format != Some(Format::Table), "tables"),
            ("terminal", !self.terminal.is_empty() && format != Some(Format::Table), "tables"),
            ("rules", self.rules.is_some() && format != Some(Format::Map), "map files"),
        ];
        if let Some((key, _, applies_to)) = for_grids.into_iter().chain(others).find(|o| o.1) {
            return Err(LoadError::Inapplicable {
                setting: key.to_owned(),
                applies_to,
                model: self.name.clone(),
            });
        }
        if let Some(slip) = self.slip.filter(|slip| !(0.0..=1.0).contains(slip)) {
            let (owner, key, value) = (self.name.clone(), "slip".to_owned(), slip.to_string());
            let expected = "give a number from 0 to 1".to_owned();
            return Err(SettingError::Invalid { owner, key, value, expected }.into());
        }
        Ok(())
    }

    fn grid_rules(&self) -> GridRules {
        let base = match self.rules {
            None | Some(Rules::Gridworld) => GridRules::GRIDWORLD,
            Some(Rules::FrozenLake) => GridRules::FROZEN_LAKE,
        };
        GridRules {
            slip: self.slip.unwrap_or(base.slip),
            step_reward: self.step_reward.unwrap_or(base.step_reward),
            goal_reward: self.goal_reward.unwrap_or(base.goal_reward),
            hole_reward: self.hole_reward.unwrap_or(base.hole_reward),
            ..base
        }
    }
}
