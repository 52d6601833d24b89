//! Tells the user, on stderr, how a run is going.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::{Event, Stage};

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
