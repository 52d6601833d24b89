//! Results on stdout, as text or as JSON.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::report::{self, Report, TextTable};
use crate::{Results, Shard, Stage};
use anyhow::Result;
use serde_json::json;
use textwrap::WordSplitter;

use crate::cli::columns::aligned;
use crate::cli::json;
use crate::cli::text::{printable, with_flags};

const WIDEST_LINE: usize = 100;

/// The problem, the verdict, where to find the `picture` and the page, and then the main tables.
pub fn text(results: &Results, report: &Report, picture: &Path) -> Result<()> {
    let mut blocks = Vec::new();
    if results.manifest.experiment.title.is_some() {
        blocks.push(printable(&report.title));
    }
    blocks.extend(report.lesson.iter().map(|lesson| paragraph(lesson, "")));
    for problem in &report.problems {
        blocks.push(format!("{}\n{}", printable(&problem.heading), paragraph(&problem.text, "")));
        blocks.extend(problem.grid.clone().or(problem.states.as_ref().map(columns)));
    }
    blocks.push(paragraph(&report.about, ""));
    for lines in &report.verdict_lines {
        let indent = |index| if index == 0 { "" } else { "  " };
        let lines = lines.iter().enumerate().map(|(index, line)| paragraph(line, indent(index)));
        blocks.push(lines.collect::<Vec<_>>().join("\n"));
    }
    blocks.extend(report.notes.iter().map(|note| paragraph(&format!("Note: {note}"), "")));

    let path = |name: &str| results.folder().join(name).display().to_string();
    let next = match results.manifest.stage {
        Stage::Compare => format!("Plot:   {}", picture.display()),
        Stage::Tune => format!("Next:   tabrl compare {}", path("tuned.toml")),
    };
    blocks.push(format!("{next}\nReport: {}", path("report.html")));
    for table in &report.main {
        let note = paragraph(&table.note, "  ");
        blocks.push(format!("{}\n{}\n{note}", printable(&table.title), columns(table)));
    }
    Ok(writeln!(io::stdout(), "{}", blocks.join("\n\n"))?)
}

/// `text` after an `indent`. On a terminal it is broken into lines between its words.
fn paragraph(text: &str, indent: &str) -> String {
    let width = if io::stdout().is_terminal() {
        textwrap::termwidth().min(WIDEST_LINE)
    } else {
        usize::MAX
    };
    let options = textwrap::Options::new(width).initial_indent(indent).subsequent_indent(indent);
    textwrap::fill(
        &printable(&with_flags(text)),
        options.word_splitter(WordSplitter::NoHyphenation),
    )
}

fn columns(table: &TextTable) -> String {
    let printable = |row: &Vec<String>| row.iter().map(|cell| printable(cell)).collect();
    let rows: Vec<_> = [&table.header].into_iter().chain(&table.rows).map(printable).collect();
    aligned(&rows, table.word_columns..table.header.len()).trim_end().to_owned()
}

pub fn json(results: &Results) -> Result<()> {
    json::print(&report::comparison(results))
}

pub fn shard(shard: Shard, folder: &Path, json: bool) -> Result<()> {
    let folder = folder.display().to_string();
    if json {
        return json::print(&json!({ "shard": shard, "folder": folder }));
    }
    Ok(writeln!(io::stdout(), "Saved shard {shard} in {folder}. `tabrl merge` joins all shards.")?)
}
