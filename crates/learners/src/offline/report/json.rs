//! A report as one JSON object.

use mdp_core::json::{List, Number, States};
use serde::{Serialize, Serializer};

use super::findings::{FitReport, PolicyReport, Verdict};
use crate::offline::{Coverage, FitMethod, PolicyEvaluation, StartSource, ValueEstimate};

#[derive(Serialize)]
struct ReportJson<'a, Lists> {
    verdict: Verdict,
    held_out: ValueEstimate,
    behavior: ValueEstimate,
    improvement: ValueEstimate,
    #[serde(flatten)]
    lists: Option<Lists>,
    start_value: Number,
    penalised_start_value: Option<Number>,
    unseen_value: Option<Number>,
    error_bound: Number,
    error_bound_concerns: &'static str,
    gamma: f64,
    method: FitMethod,
    start_from: StartSource,
    coverage: &'a Coverage,
    #[serde(flatten)]
    truth: Option<TruthObject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evaluation: &'a Option<PolicyReport>,
    seconds: f64,
}

/// The lists that grow with the states, which are streamed.
#[derive(Serialize)]
struct ByState<'a, Values, Actions, Visits, TrueValues> {
    #[serde(flatten)]
    states: States<'a>,
    values: Values,
    policy: Actions,
    visits: Visits,
    #[serde(skip_serializing_if = "Option::is_none")]
    true_values: Option<TrueValues>,
}

#[derive(Serialize)]
struct TruthObject {
    true_start_value: Number,
    optimal_start_value: Number,
}

#[derive(Serialize)]
struct PolicyObject<'a> {
    policy: &'a str,
    #[serde(flatten)]
    estimates: &'a PolicyEvaluation,
    exact: Option<Number>,
}

impl Serialize for FitReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let lists = ByState {
            states: States(self.state_labels(), self.states()),
            values: List(self.values.iter().copied().map(Number)),
            policy: List((0..self.states()).map(|state| self.action(state))),
            visits: List((0..self.states()).map(|state| self.visits(state))),
            true_values: (self.truth.as_ref())
                .map(|truth| List(truth.values.iter().map(|value| value.map(Number)))),
        };
        self.object(Some(lists)).serialize(serializer)
    }
}

impl FitReport {
    /// The report's JSON, but for the lists that have an entry for each state.
    pub fn without_lists(&self) -> impl Serialize {
        self.object(None::<()>)
    }

    fn object<Lists>(&self, lists: Option<Lists>) -> ReportJson<'_, Lists> {
        let truth = self.truth.as_ref().map(|truth| TruthObject {
            true_start_value: Number(truth.start_value),
            optimal_start_value: Number(truth.optimal_start_value),
        });
        ReportJson {
            verdict: self.verdict,
            held_out: self.held_out,
            behavior: self.behavior,
            improvement: self.improvement,
            lists,
            start_value: Number(self.start_value),
            penalised_start_value: self.penalised_start_value.map(Number),
            unseen_value: self.unseen_value.map(Number),
            error_bound: Number(self.error_bound),
            error_bound_concerns: "the empirical model, not the world",
            gamma: self.gamma,
            method: self.method,
            start_from: self.start,
            coverage: &self.coverage,
            truth,
            evaluation: &self.evaluation,
            seconds: self.seconds,
        }
    }
}

impl Serialize for PolicyReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { policy, estimates, exact } = self;
        PolicyObject { policy, estimates, exact: exact.map(Number) }.serialize(serializer)
    }
}
