//! The flags that `solve` and `evaluate` share, and the run that they shape.

use std::io::{self, BufWriter, Write};

use crate::exact::{Answer, Extras, SolveRequest, check_room};
use anyhow::Result;
use learners::dp::{self, Options};
use mdp_core::formats::FileSet;
use mdp_core::{Mdp, Policy};

use super::progress::watch;
use super::text::{self, View};
use crate::cli::inputs::ModelArgs;
use crate::cli::text::note;

#[derive(clap::Args)]
pub struct ExactFlags {
    #[command(flatten)]
    request: SolveRequest,

    /// Also show Q and the advantage of every action
    #[arg(long, visible_alias = "advantage")]
    q: bool,

    /// Print every state, however many there are
    #[arg(long)]
    all: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pub model: ModelArgs,
}

/// What a command adds to the shared flags.
pub struct ExactJob<'a> {
    pub title: String,
    /// The names of the model and the policy, which may be files.
    pub inputs: Vec<&'a str>,
    pub first_policy: Option<Policy>,
    pub ties: bool,
}

impl ExactFlags {
    /// Runs `find`, and saves and prints what the flags ask for.
    pub fn run<'a>(
        &self,
        mdp: &Mdp,
        job: ExactJob,
        find: impl FnOnce(&Options) -> Result<Answer<'a>, dp::SolveError>,
    ) -> Result<()> {
        let files = || FileSet::sparing(&job.inputs);
        if let Some(folder) = &self.request.out {
            check_room(folder, Answer::TABLES, files())?;
        }
        let options =
            Options { first_policy: job.first_policy, ..self.request.solver_options(mdp)? };
        let mut answer = watch(options, find)?;
        if self.request.occupancy {
            answer = answer.with_occupancy()?;
        }
        if let Some(folder) = &self.request.out {
            answer.save(folder, files())?.iter().for_each(note);
        }

        let extras = Extras { ties: job.ties, q: self.q, stages: self.request.stages };
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        if self.json {
            answer.notes().iter().for_each(note);
            answer.write_json(&mut out, extras)?;
        } else {
            text::write(&mut out, &job.title, &View::new(&answer, extras, self.all))?;
        }
        Ok(out.flush()?)
    }
}
