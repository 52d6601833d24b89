//! Gymnasium's transition tables, as JSON.
//!
//! A file is `env.unwrapped.P` as it is, or an object that holds it as `P` beside other fields.

mod parse;
mod scalar;

use std::io::{self, BufReader, Write};
use std::path::Path;

use serde::{Serialize, Serializer};

use self::parse::{Document, Start};
use super::ModelSource;
use super::input::{MAX_UNPACKED_BYTES, excerpt, open_text};
use super::outcomes::Assembled;
use crate::{FileError, GridLayout, Labels, Mdp, ModelError, Problem};

pub(super) fn read(path: &Path, source: &ModelSource) -> Result<Mdp, FileError> {
    let text = open_text(path, MAX_UNPACKED_BYTES).map_err(|cause| FileError::new(path, cause))?;
    let document = Document::parse(BufReader::with_capacity(1 << 16, text));
    document.and_then(|d| build(d, source)).map_err(|problem| FileError::new(path, problem))
}

fn build(document: Document, source: &ModelSource) -> Result<Mdp, Problem> {
    let Document { outcomes, continued_into, start, gamma, time_limit, layout, .. } = document;
    if outcomes.is_empty() {
        return Err(
            "there is no state; give {state: {action: [[p, next, reward, terminated]]}}".into()
        );
    }
    let Assembled { mut builder, states, actions, listed } =
        outcomes.assemble(source.discount(gamma)?)?;
    let mut successors = states.index.iter().zip(continued_into).filter(|(_, into)| *into);
    if let Some((&next, _)) = successors.find(|(next, _)| !listed[**next as usize]) {
        let next = excerpt(&states.labels.get(next as usize));
        let cure = format!("add it, as \"{next}\": {{}} if it is terminal");
        return Err(format!("an outcome leads to state {next}, which has no entry; {cure}").into());
    }

    let state_labels = rename("state", document.states, states.labels, states.count)?;
    let action_labels = rename("action", document.actions, actions.labels, actions.count)?;
    if let Some(start) = start {
        builder.start(start_distribution(start, &listed, &state_labels)?);
    }
    if let Some(layout) = layout {
        builder.layout(layout);
    }
    builder.labels(state_labels, action_labels).time_limit(time_limit).normalize(source.normalize);
    Ok(builder.build()?)
}

/// Replaces each label, which is then a number, by the name at that place in `names`.
fn rename(
    what: &'static str,
    names: Option<Vec<String>>,
    labels: Labels,
    count: usize,
) -> Result<Labels, Problem> {
    let Some(names) = names else { return Ok(labels) };
    let name = |index| {
        let label = labels.get(index);
        let name = label.parse().ok().and_then(|place: usize| names.get(place));
        let name = name.or_else(|| names.iter().find(|name| **name == label)).cloned();
        name.ok_or_else(|| format!("`{what}s` has no name for {what} {}; add one", excerpt(&label)))
    };
    Ok(Labels::distinct(what, (0..count).map(name).collect::<Result<_, _>>()?)?)
}

fn start_distribution(
    start: Start,
    listed: &[bool],
    labels: &Labels,
) -> Result<Vec<f64>, ModelError> {
    let mut distribution = vec![0.0; listed.len()];
    match start {
        // A state that only ends episodes need have no entry, here as in `P`.
        Start::InOrder(given) if given.len() == listed.iter().filter(|&&l| l).count() => {
            let entries = distribution.iter_mut().zip(listed).filter(|(_, listed)| **listed);
            entries.zip(given).for_each(|((entry, _), p)| *entry = p);
        }
        Start::InOrder(given) => distribution = given,
        Start::ByLabel(given) => {
            let find = labels.finder(listed.len());
            for (label, p) in given {
                let stray = || format!("names `{}`, which is not a state", excerpt(&label));
                distribution[find(&label).ok_or_else(|| ModelError::Start(stray()))?] = p;
            }
        }
    }
    Ok(distribution)
}

/// Writes a model as JSON that loses nothing. `P` uses numbers, and `states` and `actions` name them.
pub fn write_json(mut out: impl Write, mdp: &Mdp) -> io::Result<()> {
    #[derive(Serialize)]
    struct File<'a> {
        gamma: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        time_limit: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        states: Option<&'a [String]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        actions: Option<&'a [String]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        layout: Option<&'a GridLayout>,
        start: &'a [f64],
        #[serde(rename = "P", serialize_with = "serialize_table")]
        table: &'a Mdp,
    }
    let file = File {
        gamma: mdp.gamma(),
        time_limit: mdp.time_limit(),
        states: mdp.state_labels().names(),
        actions: mdp.action_labels().names(),
        layout: mdp.layout(),
        start: mdp.start(),
        table: mdp,
    };
    serde_json::to_writer(&mut out, &file)?;
    writeln!(out)
}

fn serialize_table<S: Serializer>(mdp: &Mdp, serializer: S) -> Result<S::Ok, S::Error> {
    struct Actions<'a>(&'a Mdp, usize);

    impl Serialize for Actions<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let Self(mdp, state) = *self;
            serializer.collect_map(mdp.shape().pairs_of(state).enumerate().map(|(action, pair)| {
                let rows =
                    mdp.outcomes(pair).map(|o| (o.probability, o.next, o.reward, o.terminated));
                (mdp.action_id(state, action), rows.collect::<Vec<_>>())
            }))
        }
    }
    serializer.collect_map((0..mdp.states()).map(|state| (state, Actions(mdp, state))))
}
