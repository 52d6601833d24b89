//! What an experiment saves, and how it is read back.

pub(crate) mod extended;
mod folder;
mod journal;
mod line;
mod manifest;
mod results;
mod rows;

pub(crate) use folder::{Folder, Opening, read_shard};
pub(crate) use journal::{Journal, Runs};
pub(crate) use line::Line;
pub(crate) use manifest::FORMAT;
pub use manifest::{Arm, Manifest, ModelFacts, Reference, Shard, Stage};
pub use results::Results;
pub use rows::{Difference, Standing, Sweep, TableEntry, Trial};
pub(crate) use rows::{Label, write_rows};

/// The names of the files in a folder of results.
pub(crate) mod file {
    pub const MANIFEST: &str = "manifest.json";
    pub const RUNS: &str = "runs.csv";
    pub const SUMMARY: &str = "summary.csv";
    pub const DP: &str = "dp.csv";
    pub const TABLES: &str = "tables.csv";
    pub const RANKING: &str = "ranking.csv";
    pub const DIFFERENCES: &str = "differences.csv";
    pub const OVERALL: &str = "overall.csv";
    pub const TUNING: &str = "tuning.csv";
    pub const TUNED: &str = "tuned.toml";
    pub const REPORT: &str = "report.html";
    pub const MARKDOWN: &str = "report.md";
    /// Each is saved as PNG and as SVG.
    pub const FIGURES: [&str; 3] = ["convergence", "values", "sensitivity"];

    /// Whether an experiment might write a file of this name.
    pub fn is_ours(name: &str) -> bool {
        let (stem, kind) = name.rsplit_once('.').unwrap_or_default();
        let data = [RUNS, SUMMARY, DP, TABLES, RANKING, DIFFERENCES, OVERALL, TUNING, TUNED];
        data.contains(&name)
            || [REPORT, MARKDOWN].contains(&name)
            || (FIGURES.contains(&stem) && matches!(kind, "png" | "svg"))
            || (stem.starts_with("policy-") && kind == "csv")
    }
}

/// `text` as part of a file's name, on any system.
pub(crate) fn slug(text: &str) -> String {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '.' || c == '_'));
    let words: Vec<_> =
        words.map(|word| word.trim_matches('.')).filter(|w| !w.is_empty()).collect();
    words.join("-").to_lowercase().chars().take(80).collect()
}
