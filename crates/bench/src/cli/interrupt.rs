//! Ctrl-C ends the program at once, unless files are just taking their places. Then it waits for them.

use mdp_core::formats::FileSet;
use signal_hook::consts::SIGINT;
use signal_hook::low_level::emulate_default_handler;

pub fn wait_for_commits() {
    // A shell's loop stops only if the program is ended by the signal, and not if it exits.
    let end = || _ = FileSet::between_commits(|| emulate_default_handler(SIGINT));
    // It fails if the caller has chosen to ignore Ctrl-C, and that choice stands.
    _ = ctrlc::try_set_handler(end);
}
