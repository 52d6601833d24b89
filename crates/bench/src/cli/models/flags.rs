//! The flags that every command takes wherever it reads a model.

use anyhow::Result;
use mdp_core::formats::{Layout, Loaded, ModelSource, Renames, Rules, TerminalStates};

use crate::cli::text::note;
use crate::cli::values::whole;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Reading the model")]
pub struct ModelFlags {
    /// The discount, from 0 to 1; needed for a file that gives none
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub gamma: Option<f64>,

    /// Start every episode in this state
    #[arg(long, value_name = "STATE", allow_negative_numbers = true)]
    pub start: Option<String>,

    /// End the task after H steps, and make the steps left part of the state
    #[arg(long, value_name = "H", value_parser = whole::<usize>)]
    pub horizon: Option<usize>,

    /// Seek the best long-run mean reward per step, with no discount
    #[arg(long)]
    pub average: bool,

    /// Read rewards as costs, and report costs; a column `cost` implies this
    #[arg(long)]
    pub minimize: bool,

    /// Rescale probabilities that do not sum to 1
    #[arg(long)]
    pub normalize: bool,

    /// What a table calls its columns, such as state=from,next_state=to or state=tier+level
    #[arg(long, value_name = "NAME=COLUMN,…")]
    pub columns: Option<Renames>,

    /// The states of a table that have no rows because episodes end there, or `unlisted` for all
    #[arg(long, value_name = "STATE,…", allow_hyphen_values = true)]
    pub terminal: Option<TerminalStates>,

    /// What an .npz file calls its arrays, such as P=tx_mat,R=r_mat,start=d_0
    #[arg(long, value_name = "NAME=ARRAY,…")]
    pub arrays: Option<Renames>,

    /// The axes of P, or the order of its rows: action, state, next (ass); state, action, next
    /// (sas); or state, next, action (ssa)
    #[arg(long, value_name = "ass|sas|ssa")]
    pub layout: Option<Layout>,

    /// The rewards, slip and action numbers of a map [default: gridworld]
    #[arg(long, value_name = "gridworld|frozenlake")]
    pub rules: Option<Rules>,

    /// On a grid, the chance of moving sideways instead
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub slip: Option<f64>,

    /// On a grid, the reward of an ordinary step
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub step_reward: Option<f64>,

    /// On a grid, the reward for entering a goal
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub goal_reward: Option<f64>,

    /// On a grid, the reward for entering a hole
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub hole_reward: Option<f64>,
}

/// Loads a model, and passes on what its reader has to say.
pub fn load(source: &ModelSource) -> Result<Loaded> {
    let loaded = source.resolve()?;
    loaded.notices.iter().for_each(note);
    Ok(loaded)
}

impl ModelFlags {
    /// Loads the built-in model or file `name`, as the flags say.
    pub fn load(&self, name: &str) -> Result<Loaded> {
        load(&self.source(name))
    }

    /// The built-in model or file `name`, to be read as the flags say.
    pub fn source(&self, name: &str) -> ModelSource {
        let flags = self.clone();
        ModelSource {
            name: name.to_owned(),
            gamma: flags.gamma,
            start: flags.start,
            horizon: flags.horizon,
            average: flags.average,
            minimize: flags.minimize,
            normalize: flags.normalize,
            columns: flags.columns.unwrap_or_default(),
            terminal: flags.terminal.unwrap_or_default(),
            arrays: flags.arrays.unwrap_or_default(),
            layout: flags.layout,
            rules: flags.rules,
            slip: flags.slip,
            step_reward: flags.step_reward,
            goal_reward: flags.goal_reward,
            hole_reward: flags.hole_reward,
        }
    }

    /// Overrides `source` with the flags that were given.
    pub fn apply_to(&self, source: &mut ModelSource) {
        source.override_with(&self.source(""));
    }
}
