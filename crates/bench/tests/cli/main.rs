//! Tests of the `tabrl` command, run as a user would run it.

mod comparing;
mod criteria;
mod damage;
mod figures;
mod gallery;
mod logs;
mod methods;
mod options;
mod reading;
mod saving;
#[cfg(unix)]
mod slurm;
mod solving;
mod stages;
mod tracing;
mod verdicts;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use bench::Results;
use serde_json::Value;

/// The command, in a scratch folder.
struct Tabrl(tempfile::TempDir);

impl Tabrl {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tabrl"));
        command.args(words.split_whitespace()).current_dir(&self.0);
        command
    }

    /// What it prints on stdout and on stderr, when it succeeds.
    #[track_caller]
    fn run(&self, words: &str) -> [String; 2] {
        let done = self.command(words).output().unwrap();
        let texts = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(done.status.success(), "{words}: {}", texts[1]);
        texts
    }

    #[track_caller]
    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{words} --json"))[0]).unwrap()
    }

    #[track_caller]
    fn refuses(&self, words: &str, naming: &[&str]) {
        let done = self.command(words).output().unwrap();
        let message = String::from_utf8(done.stderr).unwrap();
        assert!(
            matches!(done.status.code(), Some(1 | 2)) && done.stdout.is_empty(),
            "{words}: {message}"
        );
        assert!(naming.iter().all(|word| message.contains(word)), "{naming:?} not in: {message}");
    }

    /// Asserts that two folders hold the same files, to the byte.
    #[track_caller]
    fn assert_same(&self, one: &str, other: &str) {
        let files = |folder| {
            let paths =
                std::fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path());
            let named = paths
                .map(|path| (path.file_name().unwrap().to_owned(), std::fs::read(path).unwrap()));
            named.collect::<BTreeMap<_, _>>()
        };
        let (one, other) = (files(one), files(other));
        assert!(
            one.len() > 3 && one.keys().eq(other.keys()),
            "{:?} and {:?}",
            one.keys(),
            other.keys()
        );
        one.iter().for_each(|(name, bytes)| assert!(*bytes == other[name], "{name:?} differs"));
    }
}

/// The cells of each row of `runs.csv`, by their headings.
fn runs(results: &Results) -> Vec<BTreeMap<String, String>> {
    let mut file = csv::Reader::from_path(results.folder().join("runs.csv")).unwrap();
    file.deserialize().map(Result::unwrap).collect()
}

/// An empty cell is NaN.
fn number(cell: &str) -> f64 {
    if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() }
}

#[track_caller]
fn assert_near(got: &Value, want: f64, within: f64) {
    assert!(got.as_f64().is_some_and(|got| (got - want).abs() <= within), "{got} is not {want}");
}
