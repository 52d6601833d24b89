//! Tables that could be misread, and what each must mean.

use mdp_core::formats::{
    Frame, FrameColumn, GymnasiumTable, ModelSource, PolicyTable, Renames, write_csv, write_json,
    write_policy,
};
use mdp_core::settings::{Whole, respell};
use mdp_core::{Mdp, Outcome, Policy, Sense};

use crate::{assert_refused, builtin, load, load_with, messages, outcomes, resolve};

const HEADER: &str = "state,action,next_state,probability,reward\n";

/// The model of a table in which every successor with no rows is terminal.
fn table(rows: &str) -> Result<Mdp, String> {
    ending_in("unlisted", &format!("{HEADER}{rows}"))
}

fn ending_in(terminal: &str, text: &str) -> Result<Mdp, String> {
    load_with("m.csv", text.as_bytes(), |source| source.terminal = terminal.parse().unwrap())
}

fn states(mdp: &Mdp) -> Vec<String> {
    (0..mdp.states()).map(|state| mdp.state_label(state).into()).collect()
}

fn with_columns(text: &str, columns: &str) -> Result<Mdp, String> {
    load_with("m.csv", text.as_bytes(), |source| source.columns = columns.parse().unwrap())
}

fn read_policy(text: &str, mdp: &Mdp) -> Result<Policy, mdp_core::FileError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    mdp_core::formats::read_policy(file.path(), mdp).map(|(policy, _)| policy)
}

#[test]
fn every_unused_column_is_named_but_the_index() {
    let text = ",Unnamed: 0,state,action,next_state,probability,reward,bonus,,note\n0,0,a,go,a,1,1,5,x,y\n";
    let loaded = resolve("m.csv", text.as_bytes(), |_| {}).unwrap();
    assert_eq!(messages(&loaded.notices), ["the columns `bonus`, `number 9`, `note` are not used"]);
    assert_eq!(Ok(loaded.mdp), table("a,go,a,1,1\n"));
}

#[test]
fn a_number_is_one_label_however_it_is_spelt() {
    let clean = table("99999,1,100000,1,1\n100000,1,100001,0.5,10\n100000,1,0,0.5,10\n").unwrap();
    let spelt =
        "99999.0,1,1e+05,1,1\n100000,1.0,1.000010000000000000e+05,0.5,10\n1E5,1,-0.0,0.5,10\n";
    assert_eq!(table(spelt).as_ref(), Ok(&clean));
    assert_eq!(table(&spelt.replace("1E5", "100\u{a0}000")).as_ref(), Ok(&clean));
    let started = load_with("m.csv", format!("{HEADER}{spelt}").as_bytes(), |source| {
        (source.start, source.terminal) = (Some("1e5".into()), "0,100001.0".parse().unwrap());
    });
    assert_eq!(started.unwrap().start(), [0.0, 0.0, 1.0, 0.0]);
    assert_eq!(states(&table("0.50,a,5e-01,1,1\n").unwrap()), ["0.50"]);
}

#[test]
fn a_code_is_not_a_number() {
    assert_eq!(states(&table("7,a,007,1,1\n007,a,7,1,2\n").unwrap()), ["007", "7"]);
    assert_eq!(states(&table("a1f,a,3e5,1,1\n3e5,a,30e4,1,1\n").unwrap()), ["a1f", "3e5", "30e4"]);
    let long = table("9007199254740993,a,9007199254740992.0,1,1\n").unwrap();
    assert_eq!(states(&long), ["9007199254740992", "9007199254740993"]);
}

#[test]
fn na_is_missing_among_numbers_and_a_word_among_words() {
    assert_refused(table("1,0,2,1,0\n2,0,NA,1,0\n"), &["line 3", "next_state is missing", "NA"]);
    assert_refused(table("1,0,2,1,0\n2,nan,1,1,0\n"), &["line 3", "action is missing"]);
    assert_eq!(states(&table("EU,go,NA,1,0\nNA,go,EU,1,1\n").unwrap()), ["EU", "NA"]);
}

#[test]
fn a_point_in_a_semicolon_file_needs_a_witness() {
    let read = |rows: &str| ending_in("b,c", &format!("{HEADER}{rows}").replace(',', ";"));
    assert_refused(read("a,x,b,50%,1.250\na,x,c,50%,800\n"), &["line 2", "`1.250`", "1250"]);
    assert_eq!(read("a,x,b,0.5,1.250\na,x,c,0.5,0.75\n").unwrap().mean_reward(0), 1.0);
}

#[test]
fn an_ending_is_declared_in_one_of_five_ways() {
    let flagged = HEADER.replace('\n', ",terminated\n");
    for mdp in [
        load("m.csv", format!("{flagged}hold,sell,sold,1,3,true\n")),
        load("m.csv", format!("{HEADER}hold,sell,,1,3\n")),
        load("m.csv", format!("{flagged}hold,sell,,1,3,\n")),
        load("m.csv", format!("{HEADER}hold,sell,sold,1,3\nsold\n")),
        load("m.csv", format!("{HEADER}hold,sell,sold,1,3\nsold,stay,sold,1,0\n")),
        ending_in("sold", &format!("{HEADER}hold,sell,sold,1,3\n")),
    ] {
        assert_eq!(outcomes(&mdp.unwrap()), [[Outcome::ending_in(1, 1.0, 3.0)]]);
    }
    assert_refused(load("m.csv", format!("{flagged}hold,sell,,1,3,false\n")), &["next_state"]);
    assert_refused(table("a,go,a,1,1\nTotal\n"), &["line 3", "only a state"]);
}

#[test]
fn any_other_successor_with_no_rows_is_refused() {
    let plain = |rows: &str| load("m.csv", format!("{HEADER}{rows}"));
    let uncapped = plain("0,order,1,1,3\n1,order,2,0.5,3\n1,order,3,0.5,3\n");
    assert_refused(uncapped.clone(), &["line 3", "`2`, `3`", "terminal=\"2,3\"", "unlisted"]);
    assert!(!uncapped.unwrap_err().contains("mistake"));
    assert_refused(plain("worn,run,wron,1,1\n"), &["`wron` may be a mistake for `worn`"]);
    assert_refused(plain("0.3,fill,0.30000000000000004,1,1\n"), &["a mistake for `0.3`"]);
    assert!(plain("0,order,0,1,3\n0,order,1,0,3\n").is_ok(), "an impossible outcome leads nowhere");

    let two = format!("{HEADER}a,x,sold,0.5,1\na,x,lost,0.5,1\n");
    assert_refused(ending_in("sold", &two), &["`lost`", "terminal=\"sold,lost\""]);
    assert_refused(ending_in("sold,lost,gone", &two), &["`gone`"]);
    assert_refused(ending_in("sold,lost,a", &two), &["`a` has actions"]);
}

#[test]
fn a_state_that_never_terminates_is_not_terminal_even_if_it_pays_nothing() {
    let text = HEADER.replace('\n', ",terminated\n") + "a,go,b,1,4,false\nb,wait,b,1,0,false\n";
    let mdp = load("m.csv", &text).unwrap();
    assert_eq!((mdp.start(), mdp.inspect().terminal_states), (&[0.5, 0.5][..], 0));
    let as_in_gymnasium = load("m.csv", text.replace("0,false", "0,true")).unwrap();
    assert_eq!(as_in_gymnasium.start(), [1.0, 0.0]);
}

#[test]
fn a_wildcard_is_refused() {
    for row in ["*,reset,a,1,0", "a,*,a,1,0", "a,reset,*,1,0"] {
        assert_refused(table(&format!("a,go,a,1,1\n{row}\n")), &["line 3", "wildcard"]);
    }
    let text = "x,y,action,next_x,next_y,probability,reward\n1,*,go,1,1,1,0\n";
    assert_refused(with_columns(text, "state=x+y"), &["wildcard"]);
}

#[test]
fn rescaling_is_advised_only_where_it_could_be_right() {
    assert_refused(table("a,x,a,0.33,1\na,x,b,0.66,1\n"), &["normalize"]);
    for rows in ["a,x,a,0.5,1\na,x,b,0.5,1\na,x,b,0.5,1\n", "a,x,a,1,1\na,x,b,1,1\n"] {
        assert!(!table(rows).unwrap_err().contains("normalize"), "{rows}");
    }
}

#[test]
fn a_name_may_stand_only_once_among_the_renames() {
    assert_refused("state=from,State=action".parse::<Renames>(), &["`State` is given twice"]);
    assert_refused("state=x,next_state=x".parse::<Renames>(), &["both"]);
}

#[test]
fn a_cost_column_is_minimised_and_exported_as_costs() {
    let text = "state,action,next_state,probability,cost\na,go,,1,3\n";
    let loaded = resolve("m.csv", text.as_bytes(), |_| {}).unwrap();
    assert!(loaded.source.minimize);
    assert_eq!((loaded.mdp.mean_reward(0), loaded.mdp.sense()), (-3.0, Sense::Minimize));
    assert_eq!(
        load_with("m.csv", text.as_bytes(), |s| s.minimize = true).as_ref(),
        Ok(&loaded.mdp)
    );
    assert_eq!(
        with_columns(&text.replace("cost", "price"), "cost=price").as_ref(),
        Ok(&loaded.mdp)
    );
    assert_eq!(with_columns(text, "reward=cost").unwrap().mean_reward(0), 3.0);
    assert_reads_back(&loaded.mdp, "state=state");
}

#[track_caller]
fn assert_reads_back(mdp: &Mdp, columns: &str) {
    let (mut csv, mut json) = (Vec::new(), Vec::new());
    write_csv(&mut csv, mdp).unwrap();
    write_json(&mut json, mdp).unwrap();
    assert_eq!(with_columns(str::from_utf8(&csv).unwrap(), columns).as_ref(), Ok(mdp));
    assert_eq!(load("m.json", json).as_ref(), Ok(mdp));
}

#[test]
fn a_terminal_value_belongs_to_the_state_of_its_row() {
    let text = HEADER.replace('\n', ",terminal_reward\n")
        + "shed,build,house,1,-2,\nhouse,keep,house,1,0,10\n";
    let loaded = resolve("m.csv", text.as_bytes(), |_| {}).unwrap();
    assert_eq!(loaded.mdp.terminal_values(), Some(&[0.0, 10.0][..]));
    assert!(loaded.notices[0].message.contains("horizon="));
    assert_reads_back(&loaded.mdp, "state=state");
    assert_refused(load("m.csv", text.clone() + "house,sell,shed,1,0,9\n"), &["line 4", "agree"]);
    assert_refused(load("m.csv", text.replace(",reward", ",cost")), &["same sign"]);
}

#[test]
fn an_export_that_went_through_r_is_the_same_model() {
    let header = "\"state\",\"action\",\"next_state\",\"probability\",\"reward\",\"terminated\",\
                  \"start_probability\",\"gamma\",\"time_limit\"\n";
    let rows = "\"1\",0,0,1e+05,1,2,TRUE,0.5,0.9,100\n\"2\",0,1,0,1,1,FALSE,NA,NA,NA\n\
                \"3\",1e+05,NA,NA,NA,NA,NA,0.5,NA,NA\n";
    let clean = "0,0,100000,1,2,true,0.5,0.9,100.0\n0,1,0,1,1,false,,,\n100000,,,,,,0.5,,\n";
    let clean = load("m.csv", format!("{header}{clean}")).unwrap();
    assert_eq!((clean.start(), clean.time_limit()), (&[0.5, 0.5][..], Some(100)));
    assert_eq!(load("m.csv", format!("\"\",{header}{rows}")).as_ref(), Ok(&clean));
    assert_eq!(load("m.tsv", format!("{header}{rows}").replace(',', "\t")).as_ref(), Ok(&clean));
    assert_refused(load("m.csv", format!("{header}0,0,1,1,2,NA,,,\n")), &["terminated is missing"]);
}

#[test]
fn a_count_may_be_written_as_a_float() {
    let json = |limit| {
        load("m.json", format!(r#"{{"P": [[[[1, 0, 1, false]]]], "time_limit": {limit}}}"#))
    };
    assert_eq!(json("100.0").unwrap().time_limit(), Some(100));
    assert_refused(json("100.5"), &["whole number"]);
    assert_eq!(builtin("garnet:states=1e3").states(), 1000);
    assert_eq!(serde_json::from_str::<Whole<u64>>("1e3").unwrap(), Whole(1000));
    assert!(serde_json::from_str::<Whole<u64>>("1e17").is_err());
}

#[test]
fn a_fault_far_down_a_file_names_its_line() {
    // Several blocks, with line breaks inside quotes across the ends of some.
    let label = |state: usize| format!("\"s{}{state}\"", "\n".repeat(30));
    let rows: String =
        (0..20_000).map(|s| format!("{},go,{},1,1\n\n", label(s), label(s + 1))).collect();
    let mdp = table(&rows).unwrap();
    assert_eq!((mdp.states(), outcomes(&mdp)[19_999][0].next), (20_001, 20_000));
    let line = format!("line {}", 2 + 20_000 * 62);
    assert_refused(table(&(rows.clone() + "z,go,z,0.9,1\n")), &[&line, "sum to 0.9"]);
    assert_refused(table(&(rows.clone() + "z,go,z,one,1\n")), &[&line, "`one`"]);
    assert_refused(table(&(rows + "\"z,go,z,1,1\n")), &[&line, "quote"]);
}

#[test]
fn a_label_has_a_limit() {
    assert!(table(&format!("{},go,b,1,1\n", "x".repeat(1024))).is_ok());
    assert_refused(table(&format!("{},go,b,1,1\n", "x".repeat(1025))), &["1024 bytes"]);
}

#[test]
fn a_state_may_span_columns_in_a_model_and_in_its_policy() {
    let text = "tier,level,action,next_tier,next_level,probability,reward\n\
                A+,1,up,A+,2.0,1,1\nA+,1,stay,A+,1,1,0\nA+,2,quit,gone,0,1,5\ngone,0\n";
    assert_refused(load("m.csv", text), &["state=tier+level"]);
    assert_refused(
        with_columns(&text.replace("next_level", "other"), "state=tier+level"),
        &["`next_level`"],
    );
    let mdp = with_columns(text, "state=tier+level").unwrap();
    assert_eq!(mdp.state_labels().cells(1).collect::<Vec<_>>(), ["A+", "2"]);
    assert_eq!(outcomes(&mdp)[0], [Outcome::to(1, 1.0, 1.0)]);
    assert_reads_back(&mdp, "state=tier+level");

    let policy = read_policy("level,tier,action\n1,A+,stay\n*,*,*\n", &mdp).unwrap();
    let mut written = Vec::new();
    write_policy(&mut written, &mdp, &policy).unwrap();
    assert_eq!(written, b"tier,level,action,probability\nA+,1,stay,1\nA+,2,quit,1\n");
}

#[test]
fn a_policy_may_depend_on_the_steps_left() {
    let timed = table("0,a,0,1,1\n0,b,0,1,2\n").unwrap();
    let timed = ModelSource { horizon: Some(3), ..ModelSource::default() }
        .apply(timed)
        .unwrap()
        .unrolled()
        .unwrap();
    let policy = read_policy("state,steps_left,action\n0.0,2,b\n0,,a\n", &timed).unwrap();
    assert_eq!([0, 1, 2].map(|state| policy.probability(state, 1)), [0.0, 1.0, 0.0]);
    // Format 1 wrote the stage into the label, and kept a number as the model's file spelt it.
    assert_eq!(read_policy("state,action\n0.0@3,a\n0.0@2,b\n0.0@1,a\n", &timed).unwrap(), policy);
}

#[test]
fn a_frame_and_a_gymnasium_table_give_the_model_of_their_file() {
    let source = ModelSource { gamma: Some(0.9), ..ModelSource::new("mine") };
    let file = load("m.csv", HEADER.replace('\n', ",done\n") + "10,go,20,1,1,0\n20,go,30,1,4,1\n")
        .unwrap();
    let names = ["unused".to_owned(), "go".to_owned()];
    let frame = |probability| {
        let mut frame = Frame::default();
        frame
            .push("state", FrameColumn::Integers(&[10, 20]))
            .push("next_state", FrameColumn::Floats(&[20.0, 30.0]));
        frame.push("action", FrameColumn::Categories { codes: &[1, 1], names: &names });
        frame
            .push("probability", FrameColumn::Floats(probability))
            .push("reward", FrameColumn::Integers(&[1, 4]));
        frame.push("done", FrameColumn::Flags(&[false, true]));
        frame
    };
    assert_eq!(source.load_frame(&frame(&[1.0, 1.0])).unwrap().mdp, file);
    assert_eq!(file.state_labels().whole_numbers(3), Some(vec![10, 20, 30]));
    assert_refused(source.load_frame(&frame(&[1.0, 0.5])), &["mine: row 1", "sum to 0.5"]);
    assert_refused(source.load_frame(&frame(&[1.0])), &["length"]);
    let policy = PolicyTable::new(&frame(&[1.0, 1.0]), file.state_labels()).unwrap();
    assert_eq!(policy.choices(&mdp_core::Labels::named(["20.0"]), 0).unwrap(), [("go", 1.0)]);

    let mut table = GymnasiumTable::default();
    for (state, outcome) in
        [(10, Outcome::to(20, 1.0, 1.0)), (20, Outcome::ending_in(30, 1.0, 4.0))]
    {
        table.state(state.into()).unwrap();
        table.action("go".into()).unwrap();
        table.outcome(outcome.map(Into::into)).unwrap();
    }
    assert_eq!(source.load_gymnasium(table).unwrap().mdp, file);
}

#[test]
fn a_setting_that_cannot_apply_is_not_passed_over() {
    let with = |adjust: fn(&mut ModelSource)| {
        let mut source = ModelSource::new("gridworld");
        adjust(&mut source);
        source.resolve()
    };
    assert_refused(with(|s| (s.average, s.gamma) = (true, Some(0.5))), &["`gamma=`"]);
    assert_refused(with(|s| (s.average, s.horizon) = (true, Some(5))), &["`horizon=`"]);
    assert_refused(with(|s| s.layout = Some(mdp_core::formats::Layout::Ass)), &["`layout=`"]);
    assert!(with(|s| s.normalize = true).unwrap().notices[0].message.contains("normalize="));
}

#[test]
fn only_settings_are_respelt() {
    let spelt = respell("`a` or ` or `x_y=\"z\"`, `A=1` and `k=`", |name, value| {
        Some(format!("<{name} {value}>"))
    });
    assert_eq!(spelt, "`a` or ` or <x_y \"z\">, `A=1` and <k >");
}
