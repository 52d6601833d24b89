//! The models and learners that an experiment can name.

use std::collections::BTreeMap;
use std::sync::Arc;

use learners::catalog::{self, Resolved};
use learners::{Algorithm, PolicySource, Target, dp};
use mdp_core::formats::{Loaded, ModelSource};
use mdp_core::settings::{SettingError, Settings, Spec};
use mdp_core::{Mdp, Policy, Shape, envs};

use crate::Result;

type BuiltLearner = Result<Box<dyn Algorithm>, SettingError>;
pub(crate) type Build = dyn Fn(&mut Settings, Context) -> BuiltLearner + Send + Sync;

/// What a learner is built for.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// The model, with its label. There is none while settings are only checked.
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    pub model: Option<(&'a str, &'a Mdp)>,
    /// What a prediction learner evaluates.
    pub policy: &'a Arc<Policy>,
    /// What it follows, if not that.
    pub behavior: Option<&'a Arc<Policy>>,
}

impl Context<'_> {
    /// Refuses an `algorithm` that would predict from the steps of its own policy, where it must not.
    fn check_on_policy(self, name: &str, algorithm: &dyn Algorithm) -> Result<(), SettingError> {
        if self.behavior.is_some() && matches!(algorithm.target(), Target::PolicyValues(_)) {
            let hint = "use td0, n-step-td or mc-prediction, or leave out `behavior=`";
            return Err(SettingError::with_hint("off-policy form of", name, hint));
        }
        Ok(())
    }
}

/// Everything built in, and whatever you add. What you add hides a built-in of the same name.
#[derive(Default)]
pub struct Catalog {
    pub(crate) models: BTreeMap<String, Mdp>,
    pub(crate) learners: BTreeMap<String, Box<Build>>,
    pub(crate) policies: BTreeMap<String, Policy>,
}

impl Catalog {
    /// Adds a policy of your own, for prediction learners to evaluate.
    pub fn with_policy(mut self, name: &str, policy: Policy) -> Self {
        self.policies.insert(name.to_owned(), policy);
        self
    }

    /// Adds a model of your own.
    pub fn with_model(mut self, name: &str, mdp: Mdp) -> Self {
        self.models.insert(name.to_owned(), mdp);
        self
    }

    /// Adds a learner of your own. Whatever `build` reads from the settings can be swept and tuned.
    ///
    /// Its second argument is the policy that a prediction learner is to evaluate.
    pub fn with_learner<A: Algorithm + 'static>(
        mut self,
        name: &str,
        build: impl Fn(&mut Settings, &Arc<Policy>) -> Result<A, SettingError> + Send + Sync + 'static,
    ) -> Self {
        let own_name = name.to_owned();
        let build = move |settings: &mut Settings, context: Context| -> BuiltLearner {
            let algorithm = build(settings, context.policy)?;
            context.check_on_policy(&own_name, &algorithm)?;
            Ok(Box::new(algorithm))
        };
        self.learners.insert(name.to_owned(), Box::new(build));
        self
    }

    /// Adds all that was added to `other`.
    pub(crate) fn with_all(mut self, other: Self) -> Self {
        self.models.extend(other.models);
        self.learners.extend(other.learners);
        self.policies.extend(other.policies);
        self
    }

    /// The learner of `spec`, and `spec` with every default filled in.
    pub(crate) fn learner(&self, spec: &Spec, context: Context) -> Resolved {
        let built_in = || catalog::ENTRIES.iter().map(|entry| entry.name);
        match self.learners.get(&spec.name) {
            Some(build) => spec.resolve(|settings| build(settings, context)),
            None if built_in().any(|name| name == spec.name) => {
                let off_policy =
                    |behavior| catalog::build_off_policy(spec, context.policy, behavior);
                context.behavior.and_then(off_policy).unwrap_or_else(|| {
                    let built = catalog::build(spec, context.policy)?;
                    context.check_on_policy(&spec.name, &*built.0).map(|()| built)
                })
            }
            None if is_dynamic_programming(&spec.name) => {
                let hint = "dynamic programming reads the model and takes no steps, so every comparison \
                       has a table and a plot for its methods. Leave it out of the learners, or run \
                       one alone, as in `tabrl solve MODEL --method value-iteration`";
                Err(SettingError::with_hint("learner", &spec.name, hint))
            }
            None => {
                let own = self.learners.keys().map(String::as_str);
                let known = own.chain(built_in().map(|name| name as &str));
                Err(SettingError::unknown("learner", &spec.name, known))
            }
        }
    }

    /// Checks `spec` before any model is at hand, and fills in its defaults.
    pub(crate) fn resolve(&self, spec: &Spec) -> Result<Spec, SettingError> {
        let no_policy = Arc::new(Policy::uniform(&Shape::new([])));
        let context = Context { model: None, policy: &no_policy, behavior: None };
        self.learner(spec, context).map(|(_, resolved)| resolved)
    }

    /// See [`learners::catalog::departures`].
    pub(crate) fn departures(&self, name: &str) -> &'static [&'static str] {
        if self.learners.contains_key(name) { &[] } else { catalog::departures(name) }
    }

    /// The policy that an experiment calls `name`.
    pub(crate) fn policy(&self, name: &str) -> PolicySource {
        let own = self.policies.get(name).cloned();
        own.map_or_else(|| PolicySource::named(name), PolicySource::OfModel)
    }

    /// The model of `source` as learners meet it, and `source` with every default filled in.
    pub(crate) fn model(&self, source: &ModelSource) -> Result<Loaded> {
        let loaded = match self.models.get(&source.name) {
            Some(mdp) => Loaded {
                mdp: source.apply(mdp.clone())?,
                source: source.clone(),
                notices: Vec::new(),
            },
            None => source.resolve()?,
        };
        Ok(loaded.unrolled()?)
    }

    /// What `source` is, in one line, if it is a built-in model.
    pub(crate) fn summary(&self, source: &ModelSource) -> Option<&'static str> {
        let name =
            source.name.split(':').next().filter(|_| !self.models.contains_key(&source.name))?;
        envs::BUILTINS.iter().find(|model| model.name == name).map(|model| model.summary)
    }

    pub(crate) fn is_file(&self, source: &ModelSource) -> bool {
        !self.models.contains_key(&source.name) && source.is_file()
    }
}

fn is_dynamic_programming(name: &str) -> bool {
    let others = [dp::Iteration::PREDICTION, "dynamic-programming", "dp"];
    dp::SolveMethod::TEXTBOOK.map(dp::SolveMethod::name).contains(&name) || others.contains(&name)
}
