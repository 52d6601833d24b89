//! Numbers in JSON, which has no infinity: those are written as `"inf"` and `"-inf"`.
//!
//! This serves both an `f64` and an `Option<f64>`.

use mdp_core::json::Number;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

pub fn serialize<S: Serializer>(
    number: &(impl Copy + Into<Option<f64>>),
    out: S,
) -> Result<S::Ok, S::Error> {
    (*number).into().map(Number).serialize(out)
}

pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned + From<f64>>(
    input: D,
) -> Result<T, D::Error> {
    match Value::deserialize(input)? {
        Value::String(text) => text.parse::<f64>().map(T::from).map_err(Error::custom),
        other => serde_json::from_value(other).map_err(Error::custom),
    }
}
