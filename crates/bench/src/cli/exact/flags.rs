//! The flags that `solve` and `evaluate` share, and the run that they shape.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crate::exact::{Answer, Extras, check_room};
use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use learners::dp::{self, Method, Options};
use mdp_core::formats::{FileSet, Loaded};
use mdp_core::{Mdp, Policy};

use super::progress::watch;
use super::text::{self, View};
use crate::cli::models::ModelFlags;
use crate::cli::text::note;

#[derive(clap::Args)]
pub struct ExactFlags {
    /// The largest error allowed [default: 1e-9, or the best that can be proven]
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    tol: Option<f64>,

    /// How to search; with --horizon, every method is backward induction
    #[arg(long, default_value = "auto", value_parser = method())]
    method: Method,

    /// Also show Q and the advantage of every action
    #[arg(long, visible_alias = "advantage")]
    q: bool,

    /// Also show where the policy spends its time: the expected discounted visits to each state,
    /// or with --average its long-run share
    #[arg(long)]
    occupancy: bool,

    /// With --horizon, also show the values of every stage
    #[arg(long)]
    stages: bool,

    /// Print every state, however many there are
    #[arg(long)]
    all: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Save values.csv, q.csv, policy.csv and, with --horizon, stages.csv in this folder, and a
    /// picture if the states are a grid or numbers
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    model: ModelFlags,
}

/// What a command adds to the shared flags.
pub struct Job<'a> {
    pub title: String,
    /// The names of the model and the policy, which may be files.
    pub inputs: Vec<&'a str>,
    pub first_policy: Option<Policy>,
    pub ties: bool,
}

impl ExactFlags {
    pub fn load(&self, name: &str) -> Result<Mdp> {
        let Loaded { mdp, notices, .. } = self.model.source(name).resolve_for_solver()?;
        notices.iter().for_each(note);
        if self.stages && mdp.criterion().horizon().is_none() {
            bail!("--stages needs --horizon");
        }
        Ok(mdp)
    }

    /// Runs `find`, and saves and prints what the flags ask for.
    pub fn run<'a>(
        &self,
        job: Job,
        find: impl FnOnce(&Options) -> Result<Answer<'a>, dp::Error>,
    ) -> Result<()> {
        let files = || FileSet::sparing(&job.inputs);
        if let Some(folder) = &self.out {
            check_room(folder, Answer::TABLES, files())?;
        }
        let options = Options {
            tolerance: self.tol,
            method: self.method,
            first_policy: job.first_policy,
            stage_values: self.stages || self.out.is_some(),
            progress: None,
        };
        let mut answer = watch(options, find)?;
        if self.occupancy {
            answer = answer.with_occupancy()?;
        }
        if let Some(folder) = &self.out {
            answer.save(folder, files())?.iter().for_each(note);
        }

        let extras = Extras { ties: job.ties, q: self.q, stages: self.stages };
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

fn method() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::all().map(Method::name))
        .try_map(|name| name.parse::<Method>())
}
