//! Seeded properties of the writers and readers together.

use mdp_core::formats::{read_policy, write_csv, write_json, write_policy};
use mdp_core::random::{Role, Seed};
use mdp_core::{Labels, Mdp, MdpBuilder, Outcome, PairTable, Policy};
use rand::RngExt;

use crate::arrays::npz;
use crate::{builtin, load, load_with};

const AWKWARD: [&str; 8] =
    ["=1+1", "a,b", "say \"hi\"", "é;ü", "-x", "'@quoted", "two\nlines", "#1"];

fn random_model(case: u64) -> Mdp {
    let mut random = Seed::new(0, case).generator(Role::Model);
    let states = random.random_range(1..=AWKWARD.len());
    let mut builder = MdpBuilder::new(random.random());
    for state in 0..states {
        builder.state();
        for action in 0..random.random_range(usize::from(state == 0)..4) {
            let outcome = |_| Outcome {
                probability: random.random(),
                next: random.random_range(0..states),
                reward: (random.random::<f64>() - 0.5) * 10f64.powi(random.random_range(-20..20)),
                terminated: random.random_bool(0.2),
            };
            builder.action(action, (0..1 + (state + action) % 3).map(outcome));
        }
    }
    if case.is_multiple_of(2) {
        builder.labels(Labels::named(AWKWARD[..states].iter().copied()), Labels::named(AWKWARD));
    }
    builder.start((0..states).map(|_| random.random()).collect());
    builder.time_limit(random.random_bool(0.5).then_some(17)).normalize(true);
    builder.build().unwrap()
}

/// Everything about a model that a user can see.
fn described(mdp: &Mdp) -> String {
    let mut text = format!("{} {:?} {:?}", mdp.gamma(), mdp.time_limit(), mdp.start());
    for state in 0..mdp.states() {
        text += &format!("\n{:?}", mdp.state_label(state));
        for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
            let outcomes: Vec<_> = mdp.outcomes(pair).collect();
            text += &format!(" {:?} {outcomes:?}", mdp.action_label(state, action));
        }
    }
    text
}

fn exported(mdp: &Mdp) -> [(&'static str, Vec<u8>); 2] {
    let (mut csv, mut json) = (Vec::new(), Vec::new());
    write_csv(&mut csv, mdp).unwrap();
    write_json(&mut json, mdp).unwrap();
    [("m.csv", csv), ("m.json", json)]
}

#[test]
fn export_then_read_gives_the_same_model() {
    let builtins = ["taxi", "gambler", "blackjack", "cliff", "max-bias"].map(builtin);
    for mdp in (0..200).map(random_model).chain(builtins) {
        for (name, bytes) in exported(&mdp) {
            let back = load_with(name, &bytes, |source| source.gamma = None).unwrap();
            assert_eq!(described(&back), described(&mdp), "{name}");
        }
    }
}

#[test]
fn no_cell_that_we_write_begins_a_formula() {
    let [(_, csv), _] = exported(&random_model(0));
    let rows = csv::Reader::from_reader(&csv[..]).into_records().map(Result::unwrap);
    let cells: Vec<String> =
        rows.flat_map(|row| row.iter().map(String::from).collect::<Vec<_>>()).collect();
    assert!(cells.contains(&"'=1+1".to_owned()));
    assert!(
        cells.iter().all(|cell| !cell.starts_with(['=', '@', '-']) || cell.parse::<f64>().is_ok())
    );
}

#[test]
fn a_policy_reads_back() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for mdp in (0..40).map(random_model) {
        let ranks = PairTable::from_fn(mdp.shape(), |state, action| ((state + action) % 2) as f64);
        let policy = Policy::epsilon_greedy(&ranks, 0.3);
        write_policy(std::fs::File::create(&file).unwrap(), &mdp, &policy).unwrap();
        assert_eq!(read_policy(file.path(), &mdp).unwrap().0, policy);
    }
}

#[test]
fn a_mutated_file_is_read_or_refused_by_name_and_never_panics() {
    const LIKELY: &[u8] = b"0123456789,;.-e\"\n[]{}:/ \xff";
    let arrays = npz(&[("P", "1, 2, 2", &[0.5, 0.5, 0.0, 1.0]), ("R", "2, 1", &[1.0, 2.0])]);
    let others = [("m.txt", b"S.#\n.HG\n".to_vec()), ("m.npz", arrays)];
    let mut random = Seed::new(1, 0).generator(Role::Model);
    for (name, clean) in exported(&random_model(2)).into_iter().chain(others) {
        let mut refused = 0;
        for _ in 0..500 {
            let (mut bytes, at) = (clean.clone(), random.random_range(0..clean.len()));
            let byte = LIKELY[random.random_range(0..LIKELY.len())];
            match random.random_range(0..4) {
                0 => bytes[at] = byte,
                1 => bytes.insert(at, byte),
                2 => drop(bytes.remove(at)),
                _ => bytes.truncate(at),
            }
            if let Err(message) = load(name, bytes) {
                assert!(message.contains(name), "{message}");
                refused += 1;
            }
        }
        assert!(refused > 50, "the mutations of {name} were too mild to test anything");
    }
}
