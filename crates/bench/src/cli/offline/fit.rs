//! `tabrl fit`

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use learners::dp;
use learners::offline::{
    self, Alignment, EstimateOptions, Fit, FitOptions, Keep, Log, Method, TargetPolicy,
};
use mdp_core::formats::{ModelSource, PolicyTable};
use mdp_core::random::Seed;
use mdp_core::{Mdp, Policy};

use super::findings::{Evaluation, Findings, Truth};
use super::{json, text};
use crate::cli::models::ModelFlags;
use crate::cli::values::{resolve_policy, whole};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tabrl fit log.csv --gamma 0.95 --out fitted\n  \
    tabrl fit log.csv --model gridworld                      the claims beside the truth\n  \
    tabrl fit log.csv --gamma 0.95 --policy proposal.csv     off-policy evaluation")]
pub struct Args {
    /// A CSV of state,action,reward,next_state[,terminated,truncated,episode,behavior_probability]
    log: PathBuf,
    /// The true model, to show each estimate beside the exact value
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// pessimistic, empirical or q-replay
    #[arg(long, value_name = "M", default_value = "pessimistic")]
    method: Method,
    /// The value of a state that is not terminal and has no data [default: the lowest return]
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    unseen_value: Option<f64>,
    /// The size of the pessimistic penalty, in standard errors [default: 1]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    caution: Option<f64>,
    /// The steps that q-replay replays [default: 100 for each row, from 2 to 50 million]
    #[arg(long, value_name = "N", value_parser = whole::<u64>)]
    updates: Option<u64>,
    /// Also estimate the value of a policy: a CSV file, uniform, behavior, or optimal in --model
    #[arg(long, value_name = "P")]
    policy: Option<String>,
    /// The master seed of replay and of the bootstrap
    #[arg(long, value_name = "N", default_value = "0", value_parser = whole::<u64>)]
    seed: u64,
    /// Print every state, however many there are
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Save values.csv, policy.csv and visits.csv in this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    flags: ModelFlags,
}

/// The true model, and where the log's states and actions lie in it.
type World<'a> = (&'a Mdp, &'a Alignment<'a>);

impl Args {
    pub fn run(self) -> Result<()> {
        let model = self.load_model()?;
        let options = self.options(model.as_ref())?;
        let log = self.read_log()?;
        let findings = self.examine(&log, model.as_ref(), &options);
        let findings = findings.with_context(|| self.log.display().to_string())?;
        if let Some(folder) = &self.out {
            findings.save(folder)?;
        }
        if self.json { json::print(&findings) } else { text::print(&findings, self.all) }
    }

    /// `--columns` is about the log, and the other flags that a log has no use for need a model.
    fn load_model(&self) -> Result<Option<Mdp>> {
        let flags = ModelFlags { columns: None, ..self.flags.clone() };
        if let Some(name) = &self.model {
            return Ok(Some(flags.source(name).load()?));
        }
        let for_models =
            ModelFlags { gamma: None, start: None, horizon: None, minimize: false, ..flags };
        ensure!(
            for_models.source("") == ModelSource::default(),
            "of the flags for reading a model, a log takes only --gamma, --start, --horizon, \
             --minimize and --columns; leave out the others, or give a --model"
        );
        Ok(None)
    }

    fn options(&self, model: Option<&Mdp>) -> Result<FitOptions> {
        let Some(gamma) = self.flags.gamma.or(model.map(Mdp::gamma)) else {
            bail!("{}: a log gives no discount; pass --gamma", self.log.display())
        };
        ensure!(
            self.caution.is_none() || self.method == Method::Pessimistic,
            "--caution applies to --method pessimistic; leave it out"
        );
        ensure!(
            self.updates.is_none() || self.method == Method::QReplay,
            "--updates applies to --method q-replay; leave it out"
        );
        let defaults = FitOptions::new(gamma);
        Ok(FitOptions {
            method: self.method,
            unseen_value: self.unseen_value.map(|v| if self.flags.minimize { -v } else { v }),
            caution: self.caution.unwrap_or(defaults.caution),
            updates: self.updates,
            seed: Seed::new(self.seed, 0),
            ..defaults
        })
    }

    fn read_log(&self) -> Result<Log> {
        let needs_steps = self.policy.is_some() || self.method == Method::QReplay;
        let keep = if needs_steps { Keep::Steps } else { Keep::Counts };
        let mut log = Log::read(&self.log, &self.flags.columns.clone().unwrap_or_default(), keep)?;
        if let Some(label) = &self.flags.start {
            log = log.starting_in(label)?;
        }
        if let Some(steps) = self.flags.horizon {
            log = log.with_horizon(steps)?;
        }
        Ok(if self.flags.minimize { log.negated() } else { log })
    }

    fn examine<'a>(
        &self,
        log: &'a Log,
        model: Option<&Mdp>,
        options: &FitOptions,
    ) -> Result<Findings<'a>> {
        let alignment = model.map(|mdp| Alignment::new(log, mdp)).transpose()?;
        let world = model.zip(alignment.as_ref());
        let began = Instant::now();
        let fit = offline::fit(log, options)?;
        let seconds = began.elapsed().as_secs_f64();
        let evaluate = |name| self.evaluate(name, log, world, options);
        Ok(Findings {
            log,
            method: self.method,
            costs: self.flags.minimize,
            seconds,
            coverage: log.coverage(&TargetPolicy::fitted(log, &fit), options.gamma)?,
            truth: world.map(|world| truth(&fit, world)).transpose()?,
            evaluation: self.policy.as_deref().map(evaluate).transpose()?,
            fit,
        })
    }

    fn evaluate(
        &self,
        name: &str,
        log: &Log,
        world: Option<World>,
        options: &FitOptions,
    ) -> Result<Evaluation> {
        let (target, policy): (TargetPolicy, Option<Policy>) = match (name, world) {
            ("behavior" | "behaviour", _) => {
                let target = TargetPolicy::behaviour(log);
                let policy = world.map(|(_, alignment)| alignment.policy(&target));
                (target, policy)
            }
            (_, Some((mdp, alignment))) => {
                let policy = resolve_policy(name, mdp)?;
                (alignment.target(&policy), Some(policy))
            }
            ("uniform", None) => (TargetPolicy::uniform(log), None),
            ("optimal", None) => bail!("only a model says what is optimal; give a --model"),
            (path, None) => {
                (TargetPolicy::from_table(log, &PolicyTable::read(Path::new(path))?)?, None)
            }
        };
        let FitOptions { gamma, unseen_value, .. } = *options;
        let options =
            EstimateOptions { unseen_value, seed: self.seed, ..EstimateOptions::new(gamma) };
        let exact = world.zip(policy).map(|((mdp, _), policy)| {
            dp::evaluate(mdp, &policy, &dp::Options::default()).map(|v| mdp.start_value(v.values()))
        });
        Ok(Evaluation {
            policy: name.to_owned(),
            estimates: offline::estimate(log, &target, &options)?,
            coverage: log.coverage(&target, gamma)?,
            exact: exact.transpose()?,
        })
    }
}

fn truth(fit: &Fit, (mdp, alignment): World) -> Result<Truth> {
    let options = dp::Options::default();
    let achieved = dp::evaluate(mdp, &alignment.policy_of(fit), &options)?;
    let value = |logged| alignment.state(logged).map(|state| achieved.values()[state]);
    Ok(Truth {
        values: (0..fit.values.len()).map(value).collect(),
        start_value: mdp.start_value(achieved.values()),
        optimal_start_value: mdp.start_value(dp::solve(mdp, &options)?.values()),
    })
}
