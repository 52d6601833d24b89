//! Adds a learner, and gets the same engine, sweeps, statistics and plots as a built-in one.
//!
//! `cargo run --release --example own_learner`

use bench::{Catalog, Experiment, Plan, report::Report};
use learners::{Aim, Control, Lookahead, OneStep, Rule, Step};

/// Between Expected SARSA and Q-learning.
///
/// ```text
/// y = r + γ (1 − d) [greed · max Q(s′,·) + (1 − greed) · Σ π(a′|s′) Q(s′,a′)]
/// ```
#[derive(Clone, Copy)]
struct Blend {
    greed: f64,
}

impl Rule for Blend {
    const AIM: Aim = Aim::Unknown;

    #[inline(always)]
    fn target(&self, step: &Step<impl Lookahead>) -> f64 {
        step.bootstrap(self.greed * step.next.max() + (1.0 - self.greed) * step.next.expected())
    }
}

const EXPERIMENT: &str = "
    model = 'cliff'
    metric = 'episode_reward'
    learners = ['q-learning', { name = 'blend', greed = [0, 0.5, 0.9] }]
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalog = Catalog::default().with_learner("blend", |settings, _| {
        let greed = settings.number("greed", 0.5, 0.0..=1.0)?;
        Ok(OneStep::new(Blend { greed }, Control::read(settings)?))
    });
    let experiment = Experiment::parse(EXPERIMENT, &catalog)?;
    let results = Plan::new(&experiment, &catalog)?.compare("runs/own-learner")?;
    println!("{}", Report::of(&results).verdict.join("\n"));
    println!("The plots are in {}", results.folder().display());
    Ok(())
}
