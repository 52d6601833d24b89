//! What a model refuses, and what it merely points out.

use mdp_core::formats::ModelSource;
use mdp_core::{Concern, Mdp, MdpBuilder, Model, ModelError, Outcome};

use crate::{assert_refused, builtin, load};

fn one_pair(gamma: f64, outcomes: &[Outcome]) -> Result<Mdp, ModelError> {
    let mut builder = MdpBuilder::new(gamma);
    builder.state().action(7, outcomes.iter().copied());
    builder.build()
}

#[test]
fn a_bad_row_is_named_by_its_state_and_action() {
    let to = Outcome::to;
    for (row, cause) in [
        (vec![to(0, 0.333, 0.0); 3], "0.999"),
        (vec![to(0, 1.5, 0.0), to(0, -0.5, 0.0)], "-0.5"),
        (vec![to(0, f64::NAN, 0.0)], "NaN"),
        (vec![to(0, 1.0, f64::INFINITY)], "inf"),
        (vec![to(1, 1.0, 0.0)], "next state 1"),
        (vec![], "no outcome"),
    ] {
        assert_refused(one_pair(0.9, &row), &["state 0", "action 7", cause]);
    }
}

#[test]
fn a_sum_that_is_nearly_one_is_rescaled() {
    let mdp = one_pair(0.9, &[Outcome::to(0, 0.333333, 3.0); 3]).unwrap();
    assert!((mdp.continuing(0).1.iter().sum::<f64>() - 1.0).abs() < 1e-15);
}

#[test]
fn the_discount_lies_from_zero_to_one() {
    for gamma in [-0.1, 1.1, f64::NAN] {
        assert_refused(one_pair(gamma, &[Outcome::to(0, 1.0, 0.0)]), &["discount"]);
    }
}

#[test]
fn a_mistyped_name_gets_the_nearest_valid_one() {
    let build = |spec: &str| ModelSource::new(spec).load();
    assert_refused(build("gridwrld"), &["did you mean `gridworld`"]);
    assert_refused(build("gridworld:slipp=0.1"), &["did you mean `slip`"]);
    assert_refused(build("gridworld:slip=NaN"), &["slip=NaN", "0.0 to 1.0"]);
}

#[test]
fn a_model_past_the_limits_is_refused_before_it_is_built() {
    let build = |spec: &str| ModelSource::new(spec).load();
    assert_refused(build("gridworld:rows=100000,cols=100000"), &["limit"]);
    assert_refused(build("garnet:states=100000000,actions=1000"), &["limit"]);
    assert_refused(
        ModelSource { horizon: Some(usize::MAX), ..ModelSource::new("taxi") }.load(),
        &["limit"],
    );
}

#[test]
fn inspection_finds_what_a_misspelt_successor_cuts_off() {
    let table = "state,action,next_state,probability,reward,done\nhome,go,Ofice,1,1,1\nOffice,go,home,1,1,0\n";
    let found = load("m.csv", table).unwrap().starting_in("home").unwrap().inspect();
    assert_eq!((found.reachable_states, found.terminal_states), (2, 1));
    let unreachable = Concern::Unreachable { count: 1, example: "Office".into() };
    assert_eq!(found.concerns, [unreachable]);
    assert_eq!(builtin("gridworld").inspect().concerns, []);
}

/// From n, an episode ends in n + 2 or goes on in n + 1. It is cut short at `last`.
struct Counter {
    last: u32,
}

impl Model for Counter {
    type State = u32;
    type Action = char;

    fn gamma(&self) -> f64 {
        1.0
    }

    fn starts(&self) -> Vec<(u32, f64)> {
        vec![(0, 1.0)]
    }

    fn actions(&self, &n: &u32) -> Vec<char> {
        assert!(n <= self.last, "only an ending leads to {n}");
        if n < self.last { vec!['a', 'a'] } else { vec![] }
    }

    fn outcomes(&self, &n: &u32, _: &char) -> Vec<Outcome<u32>> {
        vec![Outcome::ending_in(n + 2, 0.5, 0.0), Outcome::to(n + 1, 0.5, 0.0)]
    }

    fn limits(&self) -> (usize, usize) {
        (20, 1000)
    }
}

#[test]
fn a_state_that_only_endings_lead_to_is_terminal() {
    let mdp = Counter { last: 3 }.compile().unwrap();
    assert_eq!(Vec::from_iter((0..mdp.states()).map(|s| mdp.shape().actions(s))), [1, 1, 1, 0, 0]);
    assert_eq!(
        Vec::from_iter(mdp.outcomes(0)),
        [Outcome::to(1, 0.5, 0.0), Outcome::ending_in(2, 0.5, 0.0)]
    );
}

#[test]
fn a_model_that_keeps_growing_is_refused_with_a_path() {
    let path = "0 → 1 → 2 → 3 → (13 more) → 17 → 18 → 19 → 20";
    assert_refused(Counter { last: u32::MAX }.compile(), &["more than 20 states", path]);
}
