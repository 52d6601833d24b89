//! Tells the user, on stderr, how a run is going.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crate::{Event, Stage};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that takes less time than this shows no bar.
const QUIET_TIME: Duration = Duration::from_millis(500);

/// Reports resuming, and draws a bar during long work if stderr is a terminal.
pub fn observer(folder: &Path) -> impl Fn(Event) + Send + Sync + 'static {
    let folder = folder.display().to_string();
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    let bar = ProgressBar::hidden().with_style(style.expect("the template is valid"));
    let left = AtomicU64::new(0);
    let is_watched = io::stderr().is_terminal();
    move |event| match event {
        Event::Resuming => eprintln!("resuming the unfinished run in {folder}"),
        Event::Restarting => eprintln!("another build left {folder} unfinished; starting again"),
        Event::Started { stage, runs, already_saved, budget } => {
            if already_saved > 0 {
                eprintln!("{already_saved} of {} runs were already saved", runs + already_saved);
            }
            left.store(runs.saturating_mul(budget), Ordering::Relaxed);
            bar.reset();
            bar.set_length(runs.saturating_mul(budget));
            bar.set_message(if stage == Stage::Tune { "tuning" } else { "learning" });
        }
        Event::Advanced { spent } if is_watched => {
            if left.fetch_sub(spent, Ordering::Relaxed) == spent {
                return bar.finish_and_clear();
            }
            bar.inc(spent);
            if bar.is_hidden() && bar.elapsed() > QUIET_TIME {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
        }
        _ => {}
    }
}
