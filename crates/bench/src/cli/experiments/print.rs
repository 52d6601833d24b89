//! What a user sees of experiments: on stderr how one is going, and on stdout its results, as text
//! or as JSON.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use learners::catalog;
use mdp_core::envs;
use mdp_core::settings::Spec;
use serde_json::json;
use textwrap::WordSplitter;

use crate::cli::text::{aligned, print_json, printable, with_flags};
use crate::report::{Report, TextTable};
use crate::{Event, Results, Shard, Stage, gallery};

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

pub fn shard(shard: Shard, folder: &Path, json: bool) -> Result<()> {
    let folder = folder.display().to_string();
    if json {
        return print_json(&json!({ "shard": shard, "folder": folder }));
    }
    Ok(writeln!(io::stdout(), "Saved shard {shard} in {folder}. `tabrl merge` joins all shards.")?)
}

/// Work that takes less time than this shows no bar.
const QUIET_TIME: Duration = Duration::from_millis(500);

/// Reports resuming, and draws a bar during long work if stderr is a terminal.
pub fn observer(folder: &Path) -> impl Fn(Event) + Send + Sync + 'static {
    let folder = folder.display().to_string();
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    let bar = ProgressBar::hidden().with_style(style.expect("the template is valid"));
    let is_watched = io::stderr().is_terminal();
    move |event| {
        match event {
            Event::Resuming => eprintln!("resuming the unfinished run in {folder}"),
            Event::Restarting => {
                eprintln!("a different build of tabrl left {folder} unfinished; starting again")
            }
            Event::Started { runs, already_saved: saved @ 1.., .. } => {
                eprintln!("{saved} of {} runs were already saved", runs + saved)
            }
            Event::Advanced { .. }
                if is_watched && bar.is_hidden() && bar.elapsed() > QUIET_TIME =>
            {
                bar.set_draw_target(ProgressDrawTarget::stderr())
            }
            _ => {}
        }
        follow(&bar, event);
    }
}

/// Keeps the message and the position of `bar` in step with the runs.
pub fn follow(bar: &ProgressBar, event: Event) {
    match event {
        Event::Started { stage, runs, budget, .. } => {
            bar.reset();
            bar.set_length(runs.saturating_mul(budget));
            bar.set_message(if stage == Stage::Tune { "tuning" } else { "learning" });
        }
        Event::Advanced { spent } => bar.inc(spent),
        _ => {}
    }
    if Some(bar.position()) == bar.length() {
        bar.finish_and_clear();
    }
}

/// `tabrl list`.
pub fn list() -> Result<()> {
    let models = envs::BUILTINS.iter().map(|model| (model.name, model.summary, model.defaults()));
    section(
        "Models, with their default settings. Change one as in gridworld:step_reward=-2",
        models,
    )?;
    let learners = catalog::ENTRIES.iter().map(|l| (l.name, l.description, l.defaults()));
    section("\nLearners. Change a setting as in --learners sarsa-lambda:lambda=0.9", learners)?;
    let experiments = gallery::ENTRIES.iter().map(|e| (e.name, e.title(), Spec::default()));
    section("\nExperiments. Run one with tabrl compare NAME", experiments)
}

fn section<'a>(heading: &str, items: impl Iterator<Item = (&'a str, &'a str, Spec)>) -> Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{heading}")?;
    for (name, summary, defaults) in items {
        writeln!(out, "  {name:26} {summary}")?;
        let settings: Vec<_> =
            defaults.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        if !settings.is_empty() {
            writeln!(out, "  {:26}   {}", "", settings.join(" "))?;
        }
    }
    Ok(())
}
