//! Numbers in JSON, which has no infinity: those are written as `"inf"` and `"-inf"`.

use serde::{Deserialize, Deserializer, Serializer, de};

pub fn serialize<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.is_finite() {
        serializer.serialize_f64(*number)
    } else {
        serializer.collect_str(number)
    }
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => text.parse().map_err(de::Error::custom),
        other => f64::deserialize(other).map_err(de::Error::custom),
    }
}
