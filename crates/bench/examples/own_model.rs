//! Describes a problem in its own terms, and compares the built-in learners on it.
//!
//! `cargo run --release --example own_model`

use bench::{Catalog, Experiment, Plan, report::Report};
use mdp_core::{Model, Outcome};

/// A machine earns less as it wears, and wears further with chance 0.3 each day.
struct Machine;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Condition {
    New,
    Worn,
    Broken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Decision {
    Run,
    Replace,
}

impl Model for Machine {
    type State = Condition;
    type Action = Decision;

    fn gamma(&self) -> f64 {
        0.9
    }

    fn starts(&self) -> Vec<(Condition, f64)> {
        vec![(Condition::New, 1.0)]
    }

    fn actions(&self, condition: &Condition) -> Vec<Decision> {
        match condition {
            Condition::Broken => vec![Decision::Replace],
            _ => vec![Decision::Run, Decision::Replace],
        }
    }

    fn outcomes(&self, &condition: &Condition, decision: &Decision) -> Vec<Outcome<Condition>> {
        let run = |worse, pay| vec![Outcome::to(condition, 0.7, pay), Outcome::to(worse, 0.3, pay)];
        match (decision, condition) {
            (Decision::Run, Condition::New) => run(Condition::Worn, 10.0),
            (Decision::Run, _) => run(Condition::Broken, 4.0),
            (Decision::Replace, _) => vec![Outcome::to(Condition::New, 1.0, -8.0)],
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalog = Catalog::default().with_model("machine", Machine.compile()?);
    let experiment = Experiment::parse("model = 'machine'", &catalog)?;
    let results = Plan::new(&experiment, &catalog)?.compare("runs/own-model")?;
    println!("{}", Report::of(&results).verdict.join("\n"));
    println!("The plots are in {}", results.folder().display());
    Ok(())
}
