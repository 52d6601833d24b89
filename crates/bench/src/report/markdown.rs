//! The report as Markdown, to paste into a paper or a pull request.

use super::document::Report;
use super::table::TextTable;
use crate::words::with_flags;

pub fn page(report: &Report) -> String {
    let mut blocks = vec![format!("# {}", escape(&report.title))];
    blocks.extend(report.lesson.as_deref().map(escape));
    for problem in &report.problems {
        blocks.extend([format!("## {}", escape(&problem.heading)), escape(&problem.text)]);
        blocks.extend(problem.grid.as_ref().map(|grid| format!("```text\n{grid}\n```")));
        blocks.extend(problem.states.as_ref().map(grid));
    }
    blocks.extend(["## Verdict".to_owned(), escape(&report.about)]);
    blocks.extend(report.verdict.iter().map(|paragraph| escape(&with_flags(paragraph))));
    blocks.extend(report.notes.iter().map(|note| format!("> {}", escape(&with_flags(note)))));
    for table in report.main.iter().chain(&report.details) {
        blocks.extend([format!("## {}", escape(&table.title)), grid(table), escape(&table.note)]);
    }
    blocks.join("\n\n") + "\n"
}

fn grid(table: &TextTable) -> String {
    let line = |cells: &Vec<String>| {
        format!("| {} |", cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
    };
    let rules =
        (0..table.header.len()).map(|i| if i < table.word_columns { "|---" } else { "|--:" });
    let head = [line(&table.header), rules.chain(["|"]).collect()];
    head.into_iter().chain(table.rows.iter().map(line)).collect::<Vec<_>>().join("\n")
}

/// Keeps `text` from being read as markup. Brackets alone make no link.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\`*_<>|&~$#".contains(c) || (c == '(' && escaped.ends_with(']')) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}
