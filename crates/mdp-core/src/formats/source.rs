//! Where a model comes from, and how it is to be read.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::input::open_text;
use super::reading::{ReadModel, ReadOptions};
use super::{
    Arrays, Frame, GymnasiumTable, Layout, Notice, Renames, TableInput, TerminalStates, arrays,
    gymnasium, map, stages, transitions,
};
use crate::builder::check_discount;
use crate::envs::{self, GridRules};
use crate::settings::{SettingError, Spec, optional_label, optional_whole, parse_whole};
use crate::{Criterion, FileError, FileProblem, LoadError, Mdp, MdpBuilder, Objective, Sense};

/// A built-in model or a model file, with everything that changes how it is read.
///
/// Each field but the name is also a flag, a key of an experiment file, and an argument in Python.
///
/// ```
/// use mdp_core::formats::ModelSource;
///
/// let source = ModelSource { gamma: Some(0.5), ..ModelSource::new("gridworld:cols=4") };
/// let mdp = source.load()?;
/// assert_eq!((mdp.states(), mdp.gamma()), (8, 0.5));
/// # Ok::<(), mdp_core::LoadError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Reading the model")]
pub struct ModelSource {
    /// A built-in name with any settings, or the path of a file.
    #[arg(skip)]
    pub name: String,
    /// The discount, from 0 to 1. It is required for a file that does not give one.
    #[arg(long, value_name = "X")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gamma: Option<f64>,
    /// Start every episode in this state.
    #[arg(long, value_name = "STATE")]
    #[serde(deserialize_with = "optional_label", skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// End the task after H steps, and make the steps left part of the state.
    #[arg(long, value_name = "H", value_parser = parse_whole::<usize>)]
    #[serde(deserialize_with = "optional_whole", skip_serializing_if = "Option::is_none")]
    pub horizon: Option<usize>,
    /// Seek the best long-run mean reward per step, with no discount.
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub average: bool,
    /// Read rewards as costs, and report costs. A column named `cost` implies this.
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub minimize: bool,
    /// Rescale probabilities that do not sum to 1.
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub normalize: bool,
    /// The order of the axes of the array P, or of its rows: action, state, next (ass); state, action, next
    /// (sas); or state, next, action (ssa).
    #[arg(long, value_name = "ass|sas|ssa", hide_possible_values = true, ignore_case = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
    /// What an .npz file calls its arrays, such as P=tx_mat,R=r_mat,start=d_0.
    #[arg(long, value_name = "NAME=ARRAY,…", default_value = "", hide_default_value = true)]
    #[serde(skip_serializing_if = "Renames::is_empty")]
    pub arrays: Renames,
    /// What a table calls its columns, such as state=from,next_state=to or state=tier+level.
    #[arg(long, value_name = "NAME=COLUMN,…", default_value = "", hide_default_value = true)]
    #[serde(skip_serializing_if = "Renames::is_empty")]
    pub columns: Renames,
    /// The states of a table that have no rows because episodes end there, or `unlisted` for all.
    #[arg(long, value_name = "STATE,…", default_value = "", hide_default_value = true)]
    #[arg(allow_hyphen_values = true)]
    #[serde(skip_serializing_if = "TerminalStates::is_empty")]
    pub terminal: TerminalStates,
    /// Whose rewards, slip and order of actions a map follows. The default is gridworld.
    #[arg(
        long,
        value_name = "gridworld|frozenlake",
        hide_possible_values = true,
        ignore_case = true
    )]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Rules>,
    /// On a grid, the chance of moving sideways instead.
    #[arg(long, value_name = "X")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slip: Option<f64>,
    /// On a grid, the reward of an ordinary step.
    #[arg(long, value_name = "X")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step_reward: Option<f64>,
    /// On a grid, the reward for entering a goal.
    #[arg(long, value_name = "X")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal_reward: Option<f64>,
    /// On a grid, the reward for entering a hole.
    #[arg(long, value_name = "X")]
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
    /// The same, with the model [as a learner meets it](Mdp::unrolled).
    pub fn unrolled(self) -> Result<Self, LoadError> {
        Ok(Self { mdp: self.mdp.unrolled()?, ..self })
    }
}

/// A named set of rules for a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Rules {
    /// [`GridRules::GRIDWORLD`]
    Gridworld,
    /// [`GridRules::FROZEN_LAKE`]
    FrozenLake,
}

#[derive(Clone, Copy, PartialEq)]
enum ModelFormat {
    Table,
    Json,
    Map,
    Arrays,
}

impl ModelFormat {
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

    /// Only the settings that pose the task, and so also apply to a model that is already read.
    pub fn task(&self) -> Self {
        let Self { gamma, horizon, average, minimize, .. } = *self;
        let start = self.start.clone();
        Self { gamma, horizon, average, minimize, start, ..Self::new(&self.name) }
    }

    /// The objective that these settings ask for, on a model that comes with its `own`.
    pub fn objective(&self, own: Objective) -> Result<Objective, LoadError> {
        self.gamma.map(check_discount).transpose()?;
        let criterion = match (self.average, self.gamma, self.horizon) {
            (true, Some(_), _) => return Err(LoadError::NotForAverage("gamma")),
            (true, _, Some(_)) => return Err(LoadError::NotForAverage("horizon")),
            (true, None, None) => Criterion::Average,
            (false, gamma, Some(steps)) => {
                Criterion::FiniteHorizon { steps, gamma: gamma.unwrap_or(own.criterion.gamma()) }
            }
            (false, Some(gamma), None) => own.criterion.with_gamma(gamma),
            (false, None, None) => own.criterion,
        };
        Ok(Objective { criterion, sense: if self.minimize { Sense::Minimize } else { own.sense } })
    }

    /// Whether the name is a path. A built-in name is never one, whatever files there are.
    pub fn is_file(&self) -> bool {
        let head = self.name.split([':', ',']).next().unwrap_or_default();
        let looks_like_path =
            head.contains(['.', '/', '\\']) || ModelFormat::of_file(&self.name).is_some();
        envs::find(head).is_err() && (looks_like_path || Path::new(&self.name).is_file())
    }

    /// Builds or reads the model. Any horizon is [unrolled](Mdp::unrolled).
    pub fn load(&self) -> Result<Mdp, LoadError> {
        Ok(self.resolve()?.mdp.unrolled()?)
    }

    /// Builds or reads the model, and says how it was read. Any horizon becomes its criterion.
    pub fn resolve(&self) -> Result<Loaded, LoadError> {
        if self.is_file() { self.read() } else { self.build() }
    }

    /// Reads a model from arrays in memory, as from an `.npz` file. The name is only for messages.
    pub fn load_arrays(&self, arrays: Arrays) -> Result<Loaded, LoadError> {
        self.check(Some(ModelFormat::Arrays))?;
        let read = arrays::read(arrays, &self.arrays, self.layout, self.options());
        self.finish(read.map_err(|problem| self.fault(problem))?)
    }

    /// Reads a model from a table in memory, as from a `.csv` file. The name is only for messages.
    pub fn load_frame(&self, frame: &Frame) -> Result<Loaded, LoadError> {
        self.load_table(frame.into())
    }

    /// Reads a model from Gymnasium's `P`, as from a `.json` file. The name is only for messages.
    pub fn load_gymnasium(&self, table: GymnasiumTable) -> Result<Loaded, LoadError> {
        self.check(Some(ModelFormat::Json))?;
        self.finish(table.build(self.options()).map_err(|problem| self.fault(problem))?)
    }

    /// Reads a grid map from its `text`, as from a `.map` file. The name is only for messages.
    pub fn load_map(&self, text: &str) -> Result<Loaded, LoadError> {
        self.check(Some(ModelFormat::Map))?;
        let mut rules = match self.rules {
            None | Some(Rules::Gridworld) => GridRules::GRIDWORLD,
            Some(Rules::FrozenLake) => GridRules::FROZEN_LAKE,
        };
        let mut source = self.clone();
        rules.slip = *source.slip.get_or_insert(rules.slip);
        rules.step_reward = *source.step_reward.get_or_insert(rules.step_reward);
        rules.goal_reward = *source.goal_reward.get_or_insert(rules.goal_reward);
        rules.hole_reward = *source.hole_reward.get_or_insert(rules.hole_reward);
        source.finish_generated(map::build(text, Path::new(&self.name), rules, self.options())?)
    }

    /// Checks these settings for a model that is yet to be built in code, and returns its discount.
    pub fn check_for_builder(&self) -> Result<f64, LoadError> {
        // As for JSON, no setting says how it is to be read.
        self.check(Some(ModelFormat::Json))?;
        Ok(self.options().discount(None).map_err(|problem| self.fault(problem))?)
    }

    /// Finishes a model that was built in code. The name is only for messages.
    pub fn load_builder(&self, mut builder: MdpBuilder) -> Result<Loaded, LoadError> {
        self.check_for_builder()?;
        builder.normalize(self.normalize);
        self.finish(ReadModel { mdp: builder.build()?, costs: false, remarks: Vec::new() })
    }

    /// Gives any model this source's objective and start.
    pub fn apply(&self, mdp: Mdp) -> Result<Mdp, LoadError> {
        let objective = self.objective(mdp.objective())?;
        let mdp = mdp.with_criterion(objective.criterion)?.with_sense(objective.sense);
        let mdp = match &self.start {
            Some(label) => mdp.starting_in(label)?,
            None => mdp,
        };
        Ok(stages::check_start(&mdp).map(|()| mdp)?)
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
        Ok(Loaded { source, ..self.finish_generated(mdp)? })
    }

    fn read(&self) -> Result<Loaded, LoadError> {
        let path = Path::new(&self.name);
        let Some(format) = ModelFormat::of_file(&self.name) else {
            // Opening it names a file that is missing, or is of a kind such as Parquet.
            open_text(path, u64::MAX).map_err(|cause| FileError::new(path, cause))?;
            let endings = "a model's name must end in .csv, .tsv, .json, .txt, .map or .npz";
            return Err(FileError::new(path, format!("{endings}, and then perhaps .gz")).into());
        };
        self.check(Some(format))?;
        let fault = |problem| self.fault(problem);
        match format {
            ModelFormat::Table => self.load_table(path.into()),
            ModelFormat::Arrays => self.load_arrays(arrays::open_npz(path).map_err(fault)?),
            ModelFormat::Json => self.load_gymnasium(gymnasium::read(path).map_err(fault)?),
            ModelFormat::Map => self.load_map(&map::read_text(path)?),
        }
    }

    fn load_table(&self, input: TableInput) -> Result<Loaded, LoadError> {
        self.check(Some(ModelFormat::Table))?;
        let read = transitions::read(input, &self.columns, &self.terminal, self.options());
        self.finish(read.map_err(|error| FileError { path: (&self.name).into(), ..error })?)
    }

    /// Finishes a model whose probabilities were worked out, and not read.
    fn finish_generated(&self, mdp: Mdp) -> Result<Loaded, LoadError> {
        let remark = "its probabilities sum to 1 already, so `normalize=true` changes nothing";
        let remarks = Vec::from_iter(self.normalize.then(|| remark.to_owned()));
        self.finish(ReadModel { mdp, costs: false, remarks })
    }

    /// Fills in what the model has said of itself, and then applies the settings.
    fn finish(
        &self,
        ReadModel { mdp, costs, mut remarks }: ReadModel,
    ) -> Result<Loaded, LoadError> {
        if mdp.terminal_values().is_some() && self.horizon.is_none() {
            let remark = "its `terminal_value` or `terminal_reward` counts only with a `horizon=`";
            remarks.push(remark.to_owned());
        }
        let gamma = (!self.average).then_some(mdp.gamma());
        let source = Self { gamma, minimize: self.minimize || costs, ..self.clone() };
        let notice = |message| Notice { input: self.name.clone(), message };
        let notices = remarks.into_iter().map(notice).collect();
        Ok(Loaded { mdp: source.apply(mdp)?, source, notices })
    }

    fn options(&self) -> ReadOptions {
        let Self { gamma, horizon, average, minimize, normalize, .. } = *self;
        ReadOptions { gamma: gamma.or(average.then_some(1.0)), horizon, minimize, normalize }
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
    fn check(&self, format: Option<ModelFormat>) -> Result<(), LoadError> {
        self.objective(Objective::discounted(1.0))?;
        let is_grid = matches!(format, None | Some(ModelFormat::Map));
        let for_grids = self.grid_options().map(|(key, v)| (key, v.is_some() && !is_grid, "grids"));
        let others = [
            ("layout", self.layout.is_some() && format != Some(ModelFormat::Arrays), "arrays"),
            ("arrays", !self.arrays.is_empty() && format != Some(ModelFormat::Arrays), "arrays"),
            ("columns", !self.columns.is_empty() && format != Some(ModelFormat::Table), "tables"),
            ("terminal", !self.terminal.is_empty() && format != Some(ModelFormat::Table), "tables"),
            ("rules", self.rules.is_some() && format != Some(ModelFormat::Map), "map files"),
        ];
        let mut options = for_grids.into_iter().chain(others);
        if let Some((setting, _, applies_to)) = options.find(|&(_, is_misplaced, _)| is_misplaced) {
            return Err(LoadError::Inapplicable { setting, applies_to, model: self.name.clone() });
        }
        if let Some(slip) = self.slip.filter(|slip| !(0.0..=1.0).contains(slip)) {
            let (owner, key, value) = (self.name.clone(), "slip".to_owned(), slip.to_string());
            let expected = "give a number from 0 to 1".to_owned();
            return Err(SettingError::Invalid { owner, key, value, expected }.into());
        }
        Ok(())
    }
}
