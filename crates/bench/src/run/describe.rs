//! Says in words what a model is and what it pays, so that a report can begin with the problem.

use mdp_core::{Cell, Mdp, Outcome};

use crate::words::{counted, listed_with, quantity};

/// Of more different rewards than this, only the range is given.
const MAX_LISTED: usize = 4;

/// A few sentences about `mdp`, which begin with the `summary` of a built-in model.
pub fn model(mdp: &Mdp, summary: Option<&str>) -> String {
    let (shape, most) = (mdp.shape(), mdp.shape().max_actions());
    let has_fewer = (0..mdp.states()).any(|state| (1..most).contains(&shape.actions(state)));
    let actions = match most {
        ..=1 => "no choice of action".to_owned(),
        _ if has_fewer => format!("up to {most} actions in each"),
        _ => format!("{most} actions in each"),
    };
    let is_random = mdp.outcome_count() > shape.pairs();
    let chance = if is_random { ", and the outcome of a step is random" } else { "" };
    let size = format!("It has {}, with {actions}{chance}.", counted(mdp.states() as u64, "state"));
    let sentences =
        summary.map(|summary| format!("{summary}.")).into_iter().chain([size, start(mdp)]);
    sentences.chain(rewards(mdp)).collect::<Vec<_>>().join(" ")
}

fn start(mdp: &Mdp) -> String {
    let starts: Vec<usize> = (0..mdp.states()).filter(|&state| mdp.start()[state] > 0.0).collect();
    let is_marked = |state| cells(mdp).nth(state) == Some(Cell::Start);
    match starts[..] {
        [state] if is_marked(state) => "It starts at S.".to_owned(),
        [state] => format!("It starts in state {}.", mdp.state_label(state)),
        _ => format!("It starts in one of {}.", counted(starts.len() as u64, "state")),
    }
}

/// The square of each state, if `mdp` is a grid.
fn cells(mdp: &Mdp) -> impl Iterator<Item = Cell> {
    let squares = mdp.layout().into_iter().flat_map(|layout| &layout.cells);
    squares.copied().filter(|&cell| cell != Cell::Wall)
}

/// A sentence on what each kind of step pays.
fn rewards(mdp: &Mdp) -> impl Iterator<Item = String> {
    const KINDS: [&str; 4] =
        ["A step", "A step that ends the episode", "Reaching the goal G", "Falling into a hole H"];
    let cells: Vec<Cell> = cells(mdp).collect();
    let kind = |outcome: &Outcome| match cells.get(outcome.next) {
        _ if !outcome.terminated => 0,
        Some(Cell::Goal) if mdp.is_idle(outcome.next) => 2,
        Some(Cell::Hole) if mdp.is_idle(outcome.next) => 3,
        _ => 1,
    };
    // For each kind: its first few different rewards, and the range of all.
    let mut paid = KINDS.map(|_| (Vec::new(), f64::INFINITY, f64::NEG_INFINITY));
    for outcome in (0..mdp.shape().pairs()).flat_map(|pair| mdp.outcomes(pair)) {
        let (reward, (few, least, most)) =
            (mdp.sense().report(outcome.reward), &mut paid[kind(&outcome)]);
        (*least, *most) = (reward.min(*least), reward.max(*most));
        if few.len() <= MAX_LISTED && !few.contains(&reward) {
            few.push(reward);
        }
    }
    let verb = if mdp.sense().is_cost() { "costs" } else { "pays" };
    KINDS.into_iter().zip(paid).filter_map(move |(kind, (mut few, least, most))| {
        few.sort_by(f64::total_cmp);
        let amounts = match few.len() {
            0 => return None,
            1..=MAX_LISTED => listed_with("or", few.into_iter().map(quantity).collect()),
            _ => format!("from {} to {}", quantity(least), quantity(most)),
        };
        Some(format!("{kind} {verb} {amounts}."))
    })
}
