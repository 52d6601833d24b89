//! The report as one page that needs no other file. Maud escapes every label.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::document::Report;
use super::grid;
use super::table::TextTable;
use crate::figure::{Figure, number, value_colours};
use crate::plot::{Animation, Picture};
use crate::store::slug;
use crate::words::{capitalised, with_flags};
use crate::{Manifest, Results, Stage};

pub fn page(report: &Report, pictures: &[Picture], results: &Results) -> String {
    let is_maps = |picture: &&Picture| matches!(&*picture.name, "values" | "coverage");
    let (maps, plots): (Vec<_>, Vec<_>) = pictures.iter().partition(is_maps);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (report.title) " · tabrl" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (report.title) }
                @if let Some(lesson) = &report.lesson { p { (lesson) } }
                @for problem in &report.problems {
                    h2 { (problem.heading) }
                    p { (problem.text) }
                    @if let Some(map) = &problem.map { (panels(map)) }
                    @if let Some(states) = &problem.states { (cells(states)) }
                }
                h2 { "Verdict" }
                p { (report.about) }
                @for lines in &report.verdict_lines {
                    div.verdict { @for line in lines { p { (with_flags(line)) } } }
                }
                @for note in &report.notes { p.note { (with_flags(note)) } }
                @for picture in plots { (figure(picture)) }
                (players(results))
                @for table in report.main.iter().chain(&report.details) {
                    h2 { (table.title) }
                    (cells(table))
                    p.small { (table.note) }
                }
                @for picture in maps { (figure(picture)) }
                (repeat(&results.manifest))
            }
        }
    };
    page.into_string() + "\n"
}

fn figure(Picture { name, figure }: &Picture) -> Markup {
    let heading = match name.as_str() {
        "values" => "Learned and exact values".to_owned(),
        "coverage" => "Errors and visits".to_owned(),
        name => capitalised(&name.replace('-', " ")),
    };
    html! { h2 { (heading) } (panels(figure)) }
}

/// Each panel is a picture of its own, so that a narrow screen stacks them.
fn panels(figure: &Figure) -> Markup {
    html! {
        figure {
            @for row in figure.panel_svgs() {
                div.panels { @for svg in row { (PreEscaped(svg)) } }
            }
            figcaption.small { (figure.caption) }
        }
    }
}

fn cells(table: &TextTable) -> Markup {
    let is_number = |column: usize| column >= table.word_columns;
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for (i, name) in table.header.iter().enumerate() { th.number[is_number(i)] { (name) } } } }
                tbody {
                    @for row in &table.rows {
                        tr { @for (i, cell) in row.iter().enumerate() { td.number[is_number(i)] { (cell) } } }
                    }
                }
            }
        }
    }
}

fn repeat(manifest: &Manifest) -> Markup {
    let command = if manifest.stage == Stage::Tune { "tune" } else { "compare" };
    let name = Some(slug(&manifest.experiment.name)).filter(|name| !name.is_empty());
    let file = format!("{}.toml", name.as_deref().unwrap_or("experiment"));
    html! {
        h2 { "Repeat it" }
        p { "In the folder of this report:" }
        pre { "tabrl " (command) " manifest.json" }
        details {
            summary { "Or save this as " code { (file) } ", and run " code { "tabrl " (command) " " (file) } }
            pre { (manifest.experiment.to_toml()) }
        }
        @for model in &manifest.models {
            p.small {
                (model.label) " has " (model.states) " states and the SHA-256 " (model.hash) ". "
                "Its optimal values are proven to within " (number(model.error_bound, 2)) "."
            }
        }
        p.small { "Made by tabrl " (manifest.version) "." }
    }
}

/// A player for each animation of `results`, if they have any. Its slider shows a grid's tables
/// frame by frame, and `player.js` draws the squares.
fn players(results: &Results) -> Markup {
    let animations = Vec::from_iter(Animation::all(results));
    html! {
        @if !animations.is_empty() {
            h2 { "Watch it learn" }
            p {
                "Press Play, or move a slider with the arrow keys. No learner acts in a pale square. "
                "Of many learners, only the best are shown."
            }
            noscript { p { "The player needs JavaScript." } }
            @for animation in &animations { (player(animation)) }
            script type="module" { (PreEscaped(include_str!("player.js"))) }
        }
    }
}

/// The script finds all that it needs in the `data-` attributes, whose lists have a line each.
fn player(animation: &Animation) -> Markup {
    let Animation { title, caption, layout, moments, rows, range: (low, high) } = animation;
    let marks = grid::squares(layout, |cell, _| grid::letter(cell)).concat().join("\n");
    let colours = value_colours(32).map(|[r, g, b]| format!("#{r:02x}{g:02x}{b:02x}"));
    html! {
        section.player style={ "--columns: " (layout.width) } data-columns=(layout.width)
            data-marks=(marks) data-moments=(moments.join("\n")) data-low=(low) data-high=(high)
            data-colours=(Vec::from_iter(colours).join("\n"))
        {
            h3 { (title) }
            div.controls {
                button type="button" { "Play" }
                input type="range" aria-label=(title) max=(moments.len() - 1) value="0";
                output {}
            }
            @for row in rows {
                div.boards {
                    @for (title, frames) in row {
                        @let frames = Vec::from_iter(frames.iter().map(|f| f.squares.as_str()));
                        figure { figcaption { (title) } svg data-frames=(frames.join("\n")) {} }
                    }
                }
            }
            div.key.small { (number(*low, 3)) span {} (number(*high, 3)) }
            p.small { (caption) }
        }
    }
}
