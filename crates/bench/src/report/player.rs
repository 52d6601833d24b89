//! The player, whose slider shows a grid's tables frame by frame. `player.js` draws the squares.

use maud::{Markup, PreEscaped, html};

use super::grid;
use crate::Results;
use crate::figure::{number, value_colours};
use crate::plot::Animation;

/// A player for each animation of `results`, if they have any.
pub fn all(results: &Results) -> Markup {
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
