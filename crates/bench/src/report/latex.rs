//! The ranking as a LaTeX table, to paste into a paper.

use mdp_core::Sense;

use super::table::BLANK;
use crate::figure::number;
use crate::plot::distinct;
use crate::words::{amount, measure, with_interval};
use crate::{Results, Standing};

/// The model of a standing across all of them.
const ALL_MODELS: &str = "";

/// The letters from α to ω, which pdfLaTeX has only as commands for mathematics.
const GREEK: &str = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi \
                     mathit{o} pi rho varsigma sigma tau upsilon varphi chi psi omega";

/// A `tabular` that needs no package. It has a row for each learner and a column for each model.
///
/// Each kind of score has a part of its own, under its name. The last holds those across all models.
pub fn latex(results: &Results) -> String {
    let (manifest, models) = (&results.manifest, results.manifest.models.len());
    let labels = Vec::from_iter(manifest.models.iter().map(|model| &model.label));
    let mut lines = vec![format!("\\begin{{tabular}}{{l{}}}\n\\hline", "r".repeat(models))];
    lines.push(row("Learner", labels.iter().map(|label| escape(label))));

    let standings = || results.ranking.iter().chain(&results.overall);
    for part in distinct(standings().map(|s| score_name(results, s))) {
        let (width, name) = (models + 1, escape(&part));
        lines.push(format!("\\hline\n\\multicolumn{{{width}}}{{l}}{{\\emph{{{name}}}}} \\\\"));
        let in_part = Vec::from_iter(standings().filter(|s| score_name(results, s) == part));
        for learner in distinct(in_part.iter().map(|s| &s.learner)) {
            let on =
                |model: &str| in_part.iter().find(|s| s.learner == *learner && s.model == model);
            lines.push(match on(ALL_MODELS) {
                Some(s) => {
                    let score = escape(&with_interval(s.score, s.interval(), |x| number(x, 3)));
                    row(learner, [format!("\\multicolumn{{{models}}}{{c}}{{{score}}}")])
                }
                None => row(learner, labels.iter().map(|model| cell(on(model).copied()))),
            });
        }
    }
    lines.join("\n") + "\n\\hline\n\\end{tabular}\n"
}

fn score_name(results: &Results, standing: &Standing) -> String {
    let (manifest, metric) = (&results.manifest, standing.metric);
    let task = if standing.predicts { "Prediction" } else { "Control" };
    let model = manifest.models.iter().find(|model| model.label == standing.model);
    let measure = measure(manifest, metric, model.map_or(Sense::Maximize, |m| m.objective.sense));
    match model {
        Some(_) => format!("{task}: {} {measure}", standing.statistic),
        None => format!("{task}, across all models: interquartile mean of scaled {measure}"),
    }
}

fn cell(standing: Option<&Standing>) -> String {
    let score = |s: &Standing| with_interval(s.score, s.interval(), |x| amount(s.metric, x));
    escape(&standing.map_or(BLANK.to_owned(), score))
}

/// The empty group keeps the `\\` before from reading a `label`'s `[` or `*`.
fn row(label: &str, cells: impl IntoIterator<Item = String>) -> String {
    format!("{{}}{} & {} \\\\", escape(label), Vec::from_iter(cells).join(" & "))
}

/// Keeps `text` from being read as commands.
fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${c}$"),
        '−' => "$-$".to_owned(),
        '∞' => "$\\infty$".to_owned(),
        'α'..='ω' => {
            format!("$\\{}$", GREEK.split(' ').nth(c as usize - 'α' as usize).unwrap_or_default())
        }
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect::<String>().replace("--", "-{}-")
}
