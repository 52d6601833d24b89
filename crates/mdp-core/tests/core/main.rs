//! Tests of `mdp-core` through its public interface. Built-in models are solved in `learners`.

mod arrays;
mod counting;
mod equations;
mod files;
mod logs;
mod round_trip;
mod sampling;
mod tables;
mod validation;
mod writing;

use mdp_core::formats::{Loaded, ModelSource};
use mdp_core::{Mdp, Outcome};

fn builtin(spec: &str) -> Mdp {
    ModelSource::new(spec).load().unwrap()
}

/// Loads `bytes` from a file called `name`, with γ = 0.9 and whatever else `adjust` sets.
fn resolve(name: &str, bytes: &[u8], adjust: impl Fn(&mut ModelSource)) -> Result<Loaded, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let mut source = ModelSource { gamma: Some(0.9), ..ModelSource::new(path.to_str().unwrap()) };
    adjust(&mut source);
    source.resolve().map_err(|error| error.to_string())
}

fn load_with(name: &str, bytes: &[u8], adjust: impl Fn(&mut ModelSource)) -> Result<Mdp, String> {
    resolve(name, bytes, adjust).map(|loaded| loaded.mdp)
}

/// By pair.
fn outcomes(mdp: &Mdp) -> Vec<Vec<Outcome>> {
    (0..mdp.shape().pairs()).map(|pair| mdp.outcomes(pair).collect()).collect()
}

fn messages(notices: &[mdp_core::formats::Notice]) -> Vec<&str> {
    notices.iter().map(|notice| notice.message.as_str()).collect()
}

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Mdp, String> {
    load_with(name, bytes.as_ref(), |_| {})
}

#[track_caller]
fn assert_near(got: &[f64], want: &[f64], within: f64) {
    assert_eq!(got.len(), want.len());
    assert!(got.iter().zip(want).all(|(a, b)| (a - b).abs() <= within), "{got:?} is not {want:?}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl ToString>, naming: &[&str]) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(naming.iter().all(|word| message.contains(word)), "{naming:?} not in: {message}");
}
