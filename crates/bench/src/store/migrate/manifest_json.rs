//! Lifts the JSON of an earlier manifest to today's format, one format at a time.

use serde_json::{Value, json};

/// The numbers in a row of a journal of format 2. Format 1 has the first nine.
#[rustfmt::skip]
const JOURNAL_COLUMNS: [&str; 14] = [
    "rms_error", "max_error", "policy_loss", "start_estimate", "optimal_rms_error", "reward",
    "episode_reward", "episodes", "updates", "relative_error", "episode_length", "regret",
    "rarely_tried", "steps",
];

/// Returns `None` if the manifest lacks a part. Its `format` is left as it was, to say what the
/// other files of its folder hold.
pub fn lift_manifest(manifest: &mut Value, format: u32) -> Option<()> {
    if format == 1 {
        from_format_1(manifest)?;
    }
    if format <= 2 {
        from_format_2(manifest)?;
    }
    Some(())
}

/// Format 1 called its checkpoints `steps`, and had one target error for each model.
fn from_format_1(manifest: &mut Value) -> Option<()> {
    let manifest = manifest.as_object_mut()?;
    let checkpoints = manifest.remove("steps")?;
    manifest.insert("checkpoints".to_owned(), checkpoints);
    manifest.insert("recorded".to_owned(), json!(JOURNAL_COLUMNS[..9]));
    let models = manifest.get("models")?.as_array()?.clone();
    for learner in manifest.get_mut("arms")?.as_array_mut()? {
        let model = models.iter().find(|model| model["label"] == learner["model"])?;
        learner.as_object_mut()?.insert("target_error".to_owned(), model["target_error"].clone());
    }
    Some(())
}

/// Format 2 called its configurations `arms`, did not name its journal's columns, and gave each
/// model's objective as a discount and two flags.
fn from_format_2(manifest: &mut Value) -> Option<()> {
    let manifest = manifest.as_object_mut()?;
    let configs = manifest.remove("arms")?;
    manifest.insert("configs".to_owned(), configs);
    manifest.entry("recorded").or_insert(json!(JOURNAL_COLUMNS));
    for model in manifest.get_mut("models")?.as_array_mut()? {
        let criterion = match model["gamma"].as_f64()? {
            _ if model["average"] == true => "average",
            1.0 => "total",
            _ => "discounted",
        };
        let sense = if model["costs"] == true { "minimize" } else { "maximize" };
        (model["criterion"], model["sense"]) = (criterion.into(), sense.into());
    }
    Some(())
}
