//! Files as people really save them.

use std::io::Write;

use flate2::write::GzEncoder;
use mdp_core::Outcome;
use mdp_core::formats::Rules;

use crate::arrays::npz;
use crate::{assert_refused, builtin, load, load_with, outcomes};

const HEADER: &str = "state,action,next_state,probability,reward\n";
const ROWS: &str =
    "neuf,garder,neuf,0.5,5\nneuf,garder,usé,0.5,5\nneuf,forcer,usé,1,10\nusé,garder,usé,1,-1\n";

fn utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// The ways of saving that apply to any text.
fn encodings(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        windows.into(),
        text.replace('\n', "\r").into(),
        text.trim_end().into(),
        utf16(text),
        gzipped(text),
    ]
}

#[test]
fn an_untidy_table_gives_the_same_model_as_a_clean_one() {
    let clean = format!("{HEADER}{ROWS}");
    let model = load("m.csv", &clean).unwrap();
    assert_eq!((model.state_label(1), model.action_label(0, 1)), ("usé".into(), "forcer".into()));
    assert_eq!(outcomes(&model)[0], [Outcome::to(0, 0.5, 5.0), Outcome::to(1, 0.5, 5.0)]);

    let reversed = |line: &str| line.rsplit(',').collect::<Vec<_>>().join(",") + "\n";
    let variants = [
        clean.replace(',', "\t"),
        clean.replace(',', ";").replace("0.5", "0,5"),
        clean.replace("0.5", "\"0,5\""),
        clean.replace("0.5", "1/2"),
        clean.replace("0.5", "50%").replace('-', "−"),
        clean.replace(',', ", "),
        clean.replacen("usé", "use\u{301}", 1).replacen("neuf", "neuf\0", 1),
        clean.lines().map(reversed).collect(),
        format!("Machine model\n\n{}{ROWS}\n,,,,\n", HEADER.to_uppercase().replace('_', " ")),
        format!("idstatefrom,idaction,idstateto,probability,reward\n{ROWS}"),
    ];
    for bytes in variants.map(String::into_bytes).into_iter().chain(encodings(&clean)) {
        assert_eq!(
            load("m.csv", &bytes).as_ref(),
            Ok(&model),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_fault_in_a_table_is_placed_and_explained() {
    for (rows, naming) in [
        ("a,go,b,1,2\na,up,b,half,2\n", &["m.csv, line 3", "`half`"][..]),
        ("a,go,b,0,5,2\n", &["line 2", "6 cells"]),
        ("a,go,b,1\n", &["line 2", "reward is missing"]),
        ("a,go,b,0.5,1\na,go,c,0.5,\"1,250\"\n", &["line 3", "decimal or 1250"]),
        ("a,go,a,0.9,2\n", &["state a", "action go", "0.9", "normalize="]),
        ("worn,go,Worn,1,2\n", &["\"worn\" and \"Worn\"", "spell them alike"]),
        ("run,go,ｒｕｎ,1,2\n", &["encoding"]),
        ("", &["no rows"]),
    ] {
        assert_refused(load("m.csv", format!("{HEADER}{rows}")), naming);
    }
    assert_refused(load("m.csv", "state,action,reward\n"), &["`next_state`, `probability`"]);
    assert_refused(load("m.csv", [HEADER.as_bytes(), b"us\xe9,go,b,1,2\n"].concat()), &["UTF-8"]);
    let table = format!("{HEADER}{ROWS}");
    assert_refused(load_with("m.csv", table.as_bytes(), |s| s.gamma = None), &["gamma="]);
    assert_refused(load("m.csv", format!("{HEADER}{}", "x".repeat(3 << 20))), &["limit"]);
}

#[test]
fn ids_are_labels_and_an_absorbing_state_without_a_flag_is_terminal() {
    let mdp = load("m.csv", format!("{HEADER}4000000000,0,7,1,1\n7,0,7,1,0\n")).unwrap();
    assert_eq!((mdp.states(), mdp.is_terminal(0), mdp.start()), (2, true, &[0.0, 1.0][..]));
    assert_eq!(mdp.state_label(1), "4000000000");
}

#[test]
fn termination_belongs_to_the_outcome_in_a_gymnasium_table() {
    let table = "{\"0\": {\"0\": [[0.5, 0, 1, true],\n [0.5, 0, 2, false]]}}\n";
    let bare = load("m.json", table).unwrap();
    assert_eq!(outcomes(&bare), [[Outcome::to(0, 0.5, 2.0), Outcome::ending_in(0, 0.5, 1.0)]]);
    for bytes in encodings(table) {
        assert_eq!(load("m.json", bytes).as_ref(), Ok(&bare));
    }
    let full = format!("{{\"P\": {table}, \"start\": [1], \"time_limit\": 7, \"gamma\": 0.5}}");
    let full = load_with("m.json", full.as_bytes(), |source| source.gamma = None).unwrap();
    assert_eq!((full.gamma(), full.time_limit(), outcomes(&full)), (0.5, Some(7), outcomes(&bare)));
}

#[test]
fn a_fault_in_json_is_placed_and_explained() {
    assert_refused(load("m.json", r#"{"0": {"3": [[1, 0, 1]]}}"#), &["state 0, action 3"]);
    assert_refused(load("m.json", r#"{"0": {"0": [[1, 9, 1, false]]}}"#), &["state 9"]);
    assert_refused(load("m.json", r#"{"P": {}, "gama": 1}"#), &["did you mean `gamma`"]);
    assert_refused(load("m.json", "[".repeat(100_000)), &["m.json"]);
}

#[test]
fn a_map_is_the_gridworld_by_default_and_frozenlake_on_request() {
    for bytes in encodings("S..\n..G\n").into_iter().chain([b"s f f\n\nf f g \n".into()]) {
        assert_eq!(load("m.txt", bytes), Ok(builtin("gridworld")));
    }
    let lake = load_with("m.map", b"SFFF\nFHFH\nFFFH\nHFFG", |s| s.rules = Some(Rules::FrozenLake));
    assert_eq!(outcomes(&lake.unwrap()), outcomes(&builtin("frozenlake")));
    assert_refused(load("m.txt", "S..\n.G\n"), &["line 2", "same length"]);
    assert_refused(load("m.txt", "S.x\n"), &["line 1", "'x'"]);
}

#[test]
fn a_number_in_a_map_is_an_exit_that_pays_on_entry() {
    let mdp = load("m.txt", "−2.5\tS  +1\n").unwrap();
    let pays = |action| mdp.outcomes(mdp.shape().pair(1, action)).map(|it| it.reward).sum::<f64>();
    assert_eq!([0, 1, 2, 3].map(pays), [-1.0, 1.0, -1.0, -2.5]);
    assert!(mdp.is_terminal(0) && mdp.is_terminal(2));
    assert_eq!(load("m.txt", "S\n-3\n").unwrap().states(), 2);
    assert_refused(load("m.txt", "0 1\n1 0\n"), &["only numbers"]);
    for row in ["S.+1", "S . nan", "S . 1e999", "S . 0,5", "S. +1"] {
        assert_refused(load("m.txt", row), &["line 1", "not a square", "spaces"]);
    }
}

#[test]
fn a_policy_may_leave_out_only_the_states_in_which_no_choice_matters() {
    let rows = "0,0,1,1,1\n0,1,1,1,2\n1,0,2,1,0\n1,1,2,1,0\n2\n";
    let (mdp, folder) =
        (load("m.csv", format!("{HEADER}{rows}")).unwrap(), tempfile::tempdir().unwrap());
    let read = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        mdp_core::formats::read_policy(&folder.path().join(name), &mdp)
    };
    let array = |entries| npz(&[("policy", "3, 2", entries)]);
    let policy = read("p.csv", b"state,action\n0,1\n").unwrap();
    assert_eq!(read("p.npz", &array(&[0.0, 1.0, 0.0, 0.0, 0.0, 0.0])).unwrap(), policy);
    assert_refused(read("p.csv", b"state,action\n1,1\n"), &["state 0", "no action"]);
    assert_refused(read("p.npz", &array(&[0.0; 6])), &["state 0", "no legal action"]);
}
