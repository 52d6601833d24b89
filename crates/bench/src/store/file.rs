//! The names of the files in a folder of results.

pub const MANIFEST: &str = "manifest.json";
pub const CHECKSUMS: &str = "tabrl-checksums.json";
/// The same for the files of `solve`, `evaluate` and `fit`.
pub const ANSWER_CHECKSUMS: &str = "tabrl-answer-checksums.json";
pub const RUNS: &str = "runs.csv";
pub const SUMMARY: &str = "summary.csv";
pub const CURVE_MEANS: &str = "curve-means.csv";
pub const DP: &str = "dp.csv";
pub const OPTIMAL: &str = "optimal.csv";
pub const TABLES: &str = "tables.csv";
pub const FRAMES: &str = "frames.csv";
pub const RANKING: &str = "ranking.csv";
pub const DIFFERENCES: &str = "differences.csv";
pub const OVERALL: &str = "overall.csv";
pub const TUNING: &str = "tuning.csv";
pub const TUNED: &str = "tuned.toml";
pub const REPORT: &str = "report.html";
pub const MARKDOWN: &str = "report.md";
/// Each is saved as PNG and as SVG.
pub const FIGURES: [&str; 4] = ["convergence", "values", "coverage", "sensitivity"];

/// The subfolder of work, whose presence marks a folder as unfinished.
pub const UNFINISHED: &str = "tabrl-unfinished";
/// What the work of a finished shard is renamed to.
pub const SHARD: &str = "tabrl-shard";
/// Within the work: where outputs wait.
pub const OUTPUTS: &str = "outputs";
/// Within the work: which build of the program did it.
pub const BUILD: &str = "build";

/// Whether a saved file holds results, as opposed to a figure or a report that is drawn from them.
pub fn is_data(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, kind)| matches!(kind, "csv" | "json" | "toml"))
}

/// Whether an experiment might write a file of this name.
pub fn is_ours(name: &str) -> bool {
    let (stem, kind) = name.rsplit_once('.').unwrap_or_default();
    [SUMMARY, CURVE_MEANS, RANKING, DIFFERENCES, OVERALL, TUNING].contains(&name)
        || [RUNS, DP, OPTIMAL, TABLES, FRAMES, TUNED].contains(&name)
        || [MANIFEST, CHECKSUMS, REPORT, MARKDOWN].contains(&name)
        || (FIGURES.contains(&stem) && matches!(kind, "png" | "svg"))
        || (stem.starts_with("policy-") && kind == "csv")
}
