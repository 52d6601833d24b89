//! The command line. Each group of commands turns its flags into validated values, and prints.

mod exact;
pub(crate) mod experiments;
mod inputs;
pub(crate) mod models;
pub(crate) mod offline;
mod plot;
mod text;
mod trace;

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use mdp_core::formats::FileSet;
use signal_hook::consts::SIGINT;
use signal_hook::low_level::emulate_default_handler;

/// Runs the command that `words` spell, of which the first is its name. Returns its exit status.
pub fn main(words: Vec<OsString>) -> u8 {
    wait_for_commits();
    let command = Cli::command().mut_subcommands(|command| command.allow_negative_numbers(true));
    let cli = Cli::from_arg_matches(&command.get_matches_from(words));
    match cli.unwrap_or_else(|error| error.exit()).run() {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            eprintln!("error: {}", text::with_flags(&format!("{error:#}")));
            1
        }
    }
}

/// A reader such as `head` that has seen enough is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Solve a finite MDP exactly, and see how fast tabular learners converge to the answer
#[derive(Parser)]
#[command(name = "tabrl", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Worker threads; results are the same for any number [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Experiments(experiments::ExperimentCommand),
    /// Draw saved results again: every plot and the report, or one panel as you ask
    Plot(Box<plot::PlotArgs>),
    #[command(flatten)]
    Exact(exact::ExactCommand),
    /// Show a method at work: each sweep of dynamic programming, or each update of a learner
    Trace(Box<trace::TraceArgs>),
    #[command(flatten)]
    Offline(offline::OfflineCommand),
    #[command(flatten)]
    Models(models::ModelCommand),
    /// Print a script that completes tabrl's commands and flags in a shell
    #[command(after_help = "Example:\n  source <(tabrl completions bash)")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

impl Cli {
    fn run(self) -> Result<()> {
        let threads = self.threads.map_or(0, usize::from);
        // As one of the workers, this thread never has to wait for another to wake.
        rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
        match self.command {
            Command::Experiments(command) => command.run(),
            Command::Plot(args) => args.run(),
            Command::Exact(command) => command.run(),
            Command::Trace(args) => args.run(),
            Command::Offline(command) => command.run(),
            Command::Models(command) => command.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "tabrl", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    }
}

/// Ctrl-C ends the program at once, unless files are just taking their places. Then it waits for them.
fn wait_for_commits() {
    // A shell's loop stops only if the program is ended by the signal, and not if it exits.
    let end = || _ = FileSet::between_commits(|| emulate_default_handler(SIGINT));
    // It fails if the caller has chosen to ignore Ctrl-C, and that choice stands.
    _ = ctrlc::try_set_handler(end);
}
