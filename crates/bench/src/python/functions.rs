//! A model that is described by Python functions, as a [`Model`] like any other.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::time::Instant;

use mdp_core::{Labels, MdpBuilder, Model, ModelError, Outcome};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySequence, PyTuple};

use super::outputs::{Object, invalid};
use super::work::POLL;

/// A state or an action, with its hash.
#[derive(Clone, derive_more::Debug)]
#[debug("{_0:?}")]
struct Value<'py>(Object<'py>, isize);

impl<'py> FromPyObject<'_, 'py> for Value<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(object.to_owned(), object.hash()?))
    }
}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.1.hash(hasher);
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1 && (self.0.is(&other.0) || self.0.eq(&other.0).unwrap_or(false))
    }
}

impl Eq for Value<'_> {}

/// The attributes of a `tabrl._functions.Functions`.
#[derive(FromPyObject)]
pub struct Functions<'py> {
    outcomes: Object<'py>,
    actions: Object<'py>,
    starts: Vec<(Value<'py>, f64)>,
    listed: Vec<Value<'py>>,
    time_limit: Option<u32>,
    max_states: usize,
    max_outcomes: usize,
    name_all: Object<'py>,
    show_progress: Object<'py>,
}

impl Functions<'_> {
    /// Calls the functions for every state that can be reached.
    pub fn explore(self, gamma: f64) -> PyResult<MdpBuilder> {
        let (expanded, failure, shown) = (Cell::new(0), RefCell::new(None), Instant::now().into());
        let search = Search { functions: self, gamma, expanded, shown, failure };
        let builder = search.explore();
        search.failure.take().map_or(Ok(()), Err)?;
        builder.map_err(|error| match &error {
            ModelError::KeepsGrowing { what, .. } => invalid(format!(
                "{error}. Bound the states or, if it is finite, raise `max_{what}=`"
            )),
            _ => invalid(error),
        })
    }
}

/// A search that is under way. After its first failure, every state is terminal, so it soon ends.
struct Search<'py> {
    functions: Functions<'py>,
    gamma: f64,
    expanded: Cell<usize>,
    shown: Cell<Instant>,
    failure: RefCell<Option<PyErr>>,
}

impl<'py> Search<'py> {
    /// The result of `call`, or else nothing. An exception becomes the cause of one that names its `place`.
    fn attempt<T: Default>(
        &self,
        place: impl Fn() -> String,
        call: impl FnOnce() -> PyResult<T>,
    ) -> T {
        if self.failure.borrow().is_some() {
            return T::default();
        }
        call().unwrap_or_else(|cause| {
            let py = self.functions.outcomes.py();
            let problem = match cause.is_instance_of::<PyValueError>(py) {
                true => cause.value(py).to_string(),
                false => cause.to_string(),
            };
            let failure = PyValueError::new_err(format!("{}: {problem}", place()));
            failure.set_cause(py, Some(cause.clone_ref(py)));
            let is_interrupt = !cause.is_instance_of::<PyException>(py);
            self.failure.replace(Some(if is_interrupt { cause } else { failure }));
            T::default()
        })
    }

    /// Reads each of the `items` that a function has returned, which may never run out.
    fn collect<T>(
        &self,
        items: Object<'py>,
        read: impl Fn(Object<'py>) -> PyResult<T>,
    ) -> PyResult<Vec<T>> {
        let (mut all, limit) = (Vec::new(), self.functions.max_states);
        for item in items.try_iter()? {
            if all.len() > limit {
                return Err(invalid(format!(
                    "it gave more items than `max_states=`, which is {limit}"
                )));
            }
            all.push(read(item?)?);
        }
        Ok(all)
    }
}

impl<'py> Model for Search<'py> {
    type State = Value<'py>;
    type Action = Value<'py>;

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn starts(&self) -> Vec<(Value<'py>, f64)> {
        self.functions.starts.clone()
    }

    fn listed_states(&self) -> Vec<Value<'py>> {
        self.functions.listed.clone()
    }

    fn time_limit(&self) -> Option<u32> {
        self.functions.time_limit
    }

    fn limits(&self) -> (usize, usize) {
        (self.functions.max_states, self.functions.max_outcomes)
    }

    fn actions(&self, state: &Value<'py>) -> Vec<Value<'py>> {
        let place = || format!("the actions of state {state:?}");
        self.attempt(place, || {
            self.expanded.update(|count| count + 1);
            if self.shown.get().elapsed() > POLL {
                self.shown.set(Instant::now());
                self.functions.show_progress.call1((self.expanded.get(),))?;
            }
            self.collect(self.functions.actions.call1((&state.0,))?, |action| action.extract())
        })
    }

    fn outcomes(&self, state: &Value<'py>, action: &Value<'py>) -> Vec<Outcome<Value<'py>>> {
        let place = || format!("the outcomes of state {state:?}, action {action:?}");
        self.attempt(place, || match self.functions.outcomes.call1((&state.0, &action.0))? {
            by_key if by_key.is_instance_of::<PyDict>() => Err(no_outcome(&by_key)),
            outcomes => self.collect(outcomes, |item| outcome(&item)),
        })
    }

    fn labels(
        &self,
        states: &[Value<'py>],
        actions: &[Value<'py>],
    ) -> Result<[Labels; 2], ModelError> {
        let objects = |all: &[Value<'py>]| Vec::from_iter(all.iter().map(|value| value.0.clone()));
        let name_all =
            || self.functions.name_all.call1((objects(states), objects(actions)))?.extract();
        let [states, actions]: [NameList; 2] = self.attempt(|| "the labels".to_owned(), name_all);
        Ok([states.labels("state")?, actions.labels("action")?])
    }
}

/// Reads (probability, next state, reward), which may be followed by whether the step terminates.
#[inline]
fn outcome<'py>(item: &Object<'py>) -> PyResult<Outcome<Value<'py>>> {
    let Ok(tuple) = item.cast::<PyTuple>() else {
        return outcome(
            item.cast::<PySequence>().map_err(|_| no_outcome(item))?.to_tuple()?.as_any(),
        );
    };
    let number = |at| tuple.get_borrowed_item(at)?.extract::<f64>().map_err(|_| no_outcome(item));
    let terminated = match tuple.len() {
        3 => false,
        4 => number(3)? != 0.0,
        _ => return Err(no_outcome(item)),
    };
    let next = tuple.get_borrowed_item(1)?.extract()?;
    Ok(Outcome { probability: number(0)?, next, reward: number(2)?, terminated })
}

#[cold]
fn no_outcome(item: &Object) -> PyErr {
    let forms = "(probability, next_state, reward), or the same and then terminated";
    PyValueError::new_err(format!("it gave {item:?}; yield {forms}"))
}

/// Names, and the columns that each of them spans, if there are several.
#[derive(Default, FromPyObject)]
pub struct NameList(Vec<String>, Option<Vec<String>>);

impl NameList {
    pub fn labels(self, what: &'static str) -> Result<Labels, ModelError> {
        Ok(self.1.into_iter().fold(Labels::distinct(what, self.0)?, Labels::in_columns))
    }
}
