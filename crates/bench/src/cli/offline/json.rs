//! The findings as one JSON object.

use anyhow::Result;
use learners::offline::Interval;
use serde::Serialize;
use serde_json::{Value, json};

use super::findings::{Evaluation, Findings};
use crate::cli::json::{self, List, Number};

/// The lists that grow with the states are streamed, and the rest is small.
#[derive(Serialize)]
struct Object<States, Values, Actions, Visits, Truth> {
    states: States,
    values: Values,
    policy: Actions,
    visits: Visits,
    #[serde(skip_serializing_if = "Option::is_none")]
    true_values: Option<Truth>,
    #[serde(flatten)]
    rest: Value,
}

pub fn print(found: &Findings) -> Result<()> {
    let (fit, states) = (&found.fit, 0..found.states());
    let number = |value| Number(found.reported(value));
    let mut rest = json!({
        "start_value": number(fit.start_value()),
        "error_bound": Number(fit.error_bound),
        "error_bound_concerns": "the empirical model, not the world",
        "seconds": found.seconds,
        "gamma": fit.model.gamma(),
        "method": found.method.name(),
        "penalised_start_value": fit.penalised_start_value.map(number),
        "unseen_value": fit.unseen_value.map(number),
        "coverage": found.coverage,
    });
    if let Some(truth) = &found.truth {
        rest["true_start_value"] = json!(number(truth.start_value));
        rest["optimal_start_value"] = json!(number(truth.optimal_start_value));
    }
    if let Some(evaluation) = &found.evaluation {
        rest["evaluation"] = evaluation_of(found, evaluation);
    }
    let true_values = List(states.clone().map(|state| found.true_value(state).map(Number)));
    json::print(&Object {
        states: List(states.clone().map(|state| found.log.state_label(state))),
        values: List(states.clone().map(|state| Number(found.value(state)))),
        policy: List(states.clone().map(|state| found.action(state))),
        visits: List(states.map(|state| found.visits(state))),
        true_values: found.truth.as_ref().map(|_| true_values),
        rest,
    })
}

fn evaluation_of(found: &Findings, evaluation: &Evaluation) -> Value {
    let interval = |interval| {
        let Interval { value, bounds } = found.reported_interval(interval);
        json!({ "value": Number(value), "interval": bounds.map(|b| [Number(b.0), Number(b.1)]) })
    };
    let estimates = &evaluation.estimates;
    let importance_sampling = estimates.importance_sampling.as_ref().map(|sampled| {
        json!({
            "per_decision": interval(sampled.per_decision),
            "weighted": sampled.weighted.map(interval),
            "effective_sample_size": sampled.effective_sample_size,
            "up_to_cut": sampled.up_to_cut,
            "behavior_is_estimated": sampled.behaviour_is_estimated,
        })
    });
    json!({
        "policy": evaluation.policy,
        "model_based": interval(estimates.model_based),
        "importance_sampling": importance_sampling,
        "path_on_thin_data": evaluation.coverage.path_on_thin_data,
        "path_leaves_data": evaluation.coverage.path_leaves_data,
        "exact": evaluation.exact.map(|value| Number(found.reported(value))),
    })
}
