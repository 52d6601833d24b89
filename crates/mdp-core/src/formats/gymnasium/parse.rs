//! Streams the JSON into a list of outcomes, so that no tree of the whole file is ever built.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor};

use super::scalar::Scalar;
use crate::formats::input::excerpt;
use crate::formats::outcomes::OutcomeList;
use crate::settings::SettingError;
use crate::{GridLayout, Outcome, Problem};

const FIELDS: [&str; 7] = ["P", "start", "gamma", "time_limit", "states", "actions", "layout"];

#[derive(Default)]
pub struct Document {
    pub outcomes: OutcomeList,
    /// By provisional number: whether an episode can go on in the state.
    pub continued_into: Vec<bool>,
    pub start: Option<Start>,
    pub gamma: Option<f64>,
    pub time_limit: Option<u32>,
    pub states: Option<Vec<String>>,
    pub actions: Option<Vec<String>>,
    pub layout: Option<GridLayout>,
    /// The keys that lead to the value being read, for messages.
    trail: Vec<(Level, String)>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`start` must list a probability for each state")]
pub enum Start {
    InOrder(Vec<f64>),
    ByLabel(BTreeMap<String, f64>),
}

/// What a list or an object holds.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    /// Fields, or in a bare table, states.
    Top,
    States,
    Actions {
        state: u32,
    },
    Outcomes,
}

impl Document {
    pub fn parse(text: impl Read) -> Result<Self, Problem> {
        let mut document = Self::default();
        let mut json = serde_json::Deserializer::from_reader(text);
        let parsed =
            Node(&mut document, Level::Top).deserialize(&mut json).and_then(|()| json.end());
        let Err(cause) = parsed else { return Ok(document) };
        let place = document.trail.iter().map(|(level, key)| match level {
            Level::Actions { .. } => format!("action {}", excerpt(key)),
            _ => format!("state {}", excerpt(key)),
        });
        let place = place.collect::<Vec<_>>().join(", ") + ": ";
        let cure = match cause.classify() {
            serde_json::error::Category::Io => return Err(Problem::Io(cause.into())),
            serde_json::error::Category::Syntax => {
                "; JSON needs double quotes, true and false in lower case, and finite numbers"
            }
            serde_json::error::Category::Eof => "; the file is cut short",
            serde_json::error::Category::Data => "",
        };
        Err(format!("{}{cause}{cure}", place.trim_start_matches(": ")).into())
    }
}

/// Reads one list or object. The entries of a list are keyed by their places.
struct Node<'a>(&'a mut Document, Level);

/// Reads the value of one state or action.
struct Entry<'a>(&'a mut Document, Level, String);

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> DeserializeSeed<'de> for Entry<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        let Self(document, level, key) = self;
        let list = &mut document.outcomes;
        let inner = if let Level::Actions { state } = level {
            let action = list.actions.intern(&key).map_err(Error::custom)?;
            list.begin_pair(state, action);
            Level::Outcomes
        } else {
            let state = list.states.intern(&key).map_err(Error::custom)?;
            list.list_state(state);
            Level::Actions { state }
        };
        document.trail.push((level, key));
        Node(document, inner).deserialize(json)?;
        document.trail.pop();
        Ok(())
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.1 {
            Level::Top | Level::States => "the states, each with its actions",
            Level::Actions { .. } => "the state's actions, each with its outcomes",
            Level::Outcomes => "a list of [probability, next state, reward, terminated]",
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self(document, level) = self;
        if level == Level::Outcomes {
            while list.next_element_seed(OutcomeRow(document))?.is_some() {}
            return Ok(());
        }
        let mut place = 0u64;
        while list.next_element_seed(Entry(document, level, place.to_string()))?.is_some() {
            place += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if self.1 == Level::Outcomes {
            return Err(Error::invalid_type(Unexpected::Map, &self));
        }
        let Self(document, level) = self;
        let mut has_fields = false;
        while let Some(key) = map.next_key::<String>()? {
            let field =
                FIELDS.into_iter().find(|f| level == Level::Top && f.eq_ignore_ascii_case(&key));
            has_fields |= field.is_some();
            match field {
                Some("P") => map.next_value_seed(Node(document, Level::States))?,
                Some("start") => document.start = map.next_value()?,
                Some("gamma") => document.gamma = map.next_value()?,
                Some("time_limit") => document.time_limit = map.next_value()?,
                Some("states") => document.states = map.next_value()?,
                Some("actions") => document.actions = map.next_value()?,
                Some(_) => document.layout = map.next_value()?,
                None if has_fields => return Err(Error::custom(unknown_field(&key))),
                None => {
                    let read = map.next_value_seed(Entry(document, level, key.clone()));
                    // What fails at once as a state of a bare table is more likely a mistyped field.
                    let is_word = level == Level::Top && key.parse::<f64>().is_err();
                    if read.is_err() && is_word && document.trail.len() == 1 {
                        document.trail.clear();
                        return Err(Error::custom(unknown_field(&key)));
                    }
                    read?;
                }
            }
        }
        Ok(())
    }
}

fn unknown_field(key: &str) -> SettingError {
    SettingError::unknown("field", &excerpt(key), FIELDS)
}

/// Reads `[probability, next state, reward, terminated]`.
struct OutcomeRow<'a>(&'a mut Document);

impl<'de> DeserializeSeed<'de> for OutcomeRow<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for OutcomeRow<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("[probability, next state, reward, terminated]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut row: A) -> Result<(), A::Error> {
        let mut cell =
            |place| row.next_element()?.ok_or_else(|| Error::invalid_length(place, &self));
        let [probability, next, reward, terminated]: [Scalar; 4] =
            [cell(0)?, cell(1)?, cell(2)?, cell(3)?];
        if row.next_element::<Scalar>()?.is_some() {
            return Err(Error::invalid_length(5, &self));
        }
        let (probability, reward) = (probability.number()?, reward.number()?);
        let terminated = terminated.flag()?;
        let Document { outcomes, continued_into, .. } = self.0;
        let next = outcomes.states.intern(&next.label()).map_err(Error::custom)?;
        continued_into.resize(continued_into.len().max(next as usize + 1), false);
        continued_into[next as usize] |= !terminated;
        outcomes.push(Outcome { probability, next, reward, terminated }).map_err(Error::custom)
    }
}
