//! A model as bytes, from which `pickle` builds it again to the bit.

use anyhow::Result;
use mdp_core::formats::ModelSource;
use mdp_core::{GridLayout, Labels, Mdp, MdpBuilder, Outcome, Sense};
use serde::{Deserialize, Serialize};

use super::model::NativeModel;

#[derive(Serialize, Deserialize)]
struct SavedModel {
    name: String,
    source: ModelSource,
    gamma: f64,
    start: Vec<f64>,
    terminal_values: Option<Vec<f64>>,
    time_limit: Option<u32>,
    /// The names of the states and of the actions, and the columns that a state spans.
    labels: [Option<Vec<String>>; 3],
    layout: Option<GridLayout>,
    estimated_from: Option<u64>,
    has_stages: bool,
    /// For each of the model's [stages](Mdp::stages): the actions of each state.
    stages: Vec<Vec<Vec<SavedAction>>>,
}

/// An action's id, and each outcome's next state, probability, reward and whether it terminates.
type SavedAction = (usize, Vec<(usize, f64, f64, bool)>);

pub fn save(model: &NativeModel) -> Result<Vec<u8>> {
    let mdp = Mdp::clone(&model.mdp).with_sense(Sense::Maximize);
    let (states, actions) = (mdp.state_labels(), mdp.action_labels());
    let by_state = |stage: &Mdp| (0..stage.states()).map(|s| save_actions(stage, s)).collect();
    Ok(rmp_serde::to_vec_named(&SavedModel {
        name: model.name.clone(),
        source: model.source.clone(),
        gamma: mdp.gamma(),
        start: mdp.start().to_vec(),
        terminal_values: mdp.terminal_values().map(Vec::from),
        time_limit: mdp.time_limit(),
        labels: [states.names(), actions.names(), states.columns()].map(|all| all.map(Vec::from)),
        layout: mdp.layout().cloned(),
        estimated_from: mdp.estimated_from(),
        has_stages: mdp.has_stages(),
        stages: mdp.stages().map(by_state).collect(),
    })?)
}

fn save_actions(mdp: &Mdp, state: usize) -> Vec<SavedAction> {
    let plain = |it: Outcome| (it.next, it.probability, it.reward, it.terminated);
    let pairs = mdp.shape().pairs_of(state).enumerate();
    pairs
        .map(|(a, pair)| (mdp.action_id(state, a), mdp.outcomes(pair).map(plain).collect()))
        .collect()
}

/// Builds a model from what [`save`] gave, with all the checks of any other model.
pub fn restore(bytes: &[u8]) -> Result<NativeModel> {
    let saved: SavedModel = rmp_serde::from_slice(bytes)?;
    let [states, actions, columns] = saved.labels;
    let [states, actions] =
        [states, actions].map(|names| names.map(Labels::named).unwrap_or_default());
    let states = columns.into_iter().fold(states, Labels::in_columns);
    let outcome =
        |(next, probability, reward, terminated)| Outcome { next, probability, reward, terminated };
    let mut stages = Vec::new();
    for stage in saved.stages {
        let mut builder = MdpBuilder::new(saved.gamma);
        for state in stage {
            builder.state();
            for (id, outcomes) in state {
                builder.action(id, outcomes.into_iter().map(outcome));
            }
        }
        builder.labels(states.clone(), actions.clone());
        builder.start(saved.start.clone()).time_limit(saved.time_limit);
        saved.terminal_values.iter().cloned().fold(&mut builder, MdpBuilder::terminal_values);
        saved.layout.iter().cloned().fold(&mut builder, MdpBuilder::layout);
        stages.push(builder.build()?);
    }
    let mdp = if saved.has_stages { Mdp::from_stages(stages)? } else { stages.remove(0) };
    let mdp = saved.source.apply(saved.estimated_from.into_iter().fold(mdp, Mdp::estimated))?;
    Ok(NativeModel { mdp: mdp.into(), source: saved.source, name: saved.name })
}
