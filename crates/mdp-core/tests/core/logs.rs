//! Logs as they are really kept.

use mdp_core::Ending;
use mdp_core::formats::{Frame, FrameColumn, LoggedEpisodes, LoggedStep, Renames, read_episodes};
use mdp_core::random::{Role, Seed};
use rand::seq::SliceRandom;

use crate::{assert_refused, messages};

fn read_with(text: &str, columns: &str) -> Result<LoggedEpisodes, String> {
    read_timed(text, columns, None)
}

fn read_timed(text: &str, columns: &str, format: Option<&str>) -> Result<LoggedEpisodes, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let renames = if columns.is_empty() { Renames::default() } else { columns.parse().unwrap() };
    read_episodes(file.path(), &renames, format).map_err(|error| error.to_string())
}

fn read(text: &str) -> Result<LoggedEpisodes, String> {
    read_with(text, "")
}

/// Each episode as `state reward next`, with `.` for a termination, `…` for a cut, and `?` for a hidden successor.
fn told(log: Result<LoggedEpisodes, String>) -> Vec<String> {
    let log = log.unwrap();
    let label = |state: u32| match state {
        LoggedStep::HIDDEN => "?".into(),
        _ => log.state_labels.get(state as usize),
    };
    let tell = |step: &LoggedStep| {
        let mark = match step.ending {
            Ending::Continuing => "",
            Ending::Terminated => ".",
            Ending::Truncated => "…",
        };
        format!("{} {} {}{mark}", label(step.state), step.reward, label(step.next))
    };
    log.episodes()
        .map(|steps| log.steps[steps].iter().map(tell).collect::<Vec<_>>().join(", "))
        .collect()
}

#[test]
fn the_flags_go_by_their_usual_names_and_a_likely_one_is_asked_about() {
    let rows = "1,0,0,2,0,0\n2,0,1,1,1,0\n1,0,0,2,0,1\n";
    for flags in ["terminals,timeouts", "terminations,truncations"] {
        let log = read(&format!("observations,actions,rewards,next_observations,{flags}\n{rows}"));
        assert_eq!(told(log), ["1 0 2, 2 1 1.", "1 0 2…"]);
    }
    let churn = format!("state,action,reward,next_state,churned,truncated\n{rows}");
    assert_refused(read(&churn), &["`churned`", "terminated=churned"]);
    assert_eq!(
        messages(&read_with(&churn, "terminated=").unwrap().notices),
        ["the column `churned` is not used"]
    );
}

#[test]
fn the_order_of_the_rows_does_not_matter_if_each_has_its_time() {
    let row = |i: u32| format!("c{},{},s{},a{},{i},{}\n", i % 40, i / 40, i % 7, i % 3, i >= 390);
    let mut rows: Vec<String> = (0..400).map(row).collect();
    let header = "episode,step,state,action,reward,terminated\n";
    let steps = |rows: &[String]| LoggedEpisodes {
        notices: Vec::new(),
        ..read(&(header.to_owned() + &rows.concat())).unwrap()
    };
    let in_order = steps(&rows);
    assert_eq!((in_order.episodes().len(), in_order.steps.len()), (40, 400));
    rows.shuffle(&mut Seed::new(0, 0).generator(Role::Model));
    assert_eq!(steps(&rows), in_order);
}

#[test]
fn the_next_state_is_that_of_the_next_row_and_a_survivors_last_row_is_kept() {
    let header = "episode,state,action,reward,terminated,truncated\n";
    let rows = "1,a,x,1,0,0\n2,a,x,2,0,0\n1,b,x,3,1,0\n2,b,x,4,0,0\n3,a,x,5,0,0\n\
                4,a,x,6,0,0\n4,b,x,7,0,1\n6,a,x,9,0,0\n6,b,,,NA,NA\n";
    let kept = ["a 1 b, b 3 b.", "a 2 b, b 4 ?", "a 5 ?", "a 6 b, b 7 ?…", "a 9 b…"];
    assert_eq!(told(read(&format!("{header}{rows}"))), kept);
    let shifted = read("episode,state,action,reward,next_state\n1,1,0,1,2.0\n1,2,0,3,\n");
    assert_eq!(told(shifted), ["1 1 2, 2 3 ?"]);

    // Here an ending is a row of its own, so a last row does not show whether one followed.
    let rows = "1,a,x,8,0,0\n1,gone,,,1,0\n2,a,x,2,0,0\n2,b,x,4,0,0\n";
    assert_eq!(told(read(&format!("{header}{rows}"))), ["a 8 gone.", "a 2 b…"]);
}

#[test]
fn no_next_state_is_guessed_beside_a_column_that_could_change_it() {
    let with = |column| read(&format!("{column},state,action,reward\n7,a,x,1\n8,b,x,2\n"));
    assert_refused(with("new_state"), &["next_state=new_state"]);
    assert_refused(with("customer"), &["episode=customer"]);
    assert_refused(with("visit_day"), &["timestamp=visit_day"]);
    assert_eq!(told(with("step")), ["a 1 b, b 2 ?"]);
}

fn dated(later: &str, earlier: &str) -> Result<LoggedEpisodes, String> {
    read(&format!(
        "episode,timestamp,state,action,reward,terminated\n1,\"{later}\",b,x,2,1\n1,\"{earlier}\",a,x,1,0\n"
    ))
}

#[test]
fn dates_are_read_as_people_write_them() {
    for (later, earlier) in [
        ("2024-02-01", "2024-01-15"),
        ("2024-01-15 10:00:00.5", "2024-01-15T10:00:00.25"),
        ("2024-01-15T09:30:00Z", "2024-01-15T10:00:00+01:00"),
        ("2024-01-15 10:00:00 UTC", "2024-01-15 09:00:00 UTC"),
        ("2024/10/1", "2024/9/30 23:59"),
        ("01/02/2024", "15/01/2024"),
        ("1/15/24", "1/2/24"),
        ("01.02.2024", "02.01.2024"),
        ("1/15/2024 1:00 PM", "1/15/2024 12:30 AM"),
        ("1 Feb 2024", "15 Jan 2024"),
        ("Thursday, February 1, 2024", "Monday, January 15, 2024"),
        ("Thu, 01 Feb 2024 09:00:00 GMT", "Mon, 15 Jan 2024 10:00:00 GMT"),
        ("20240201", "20240131"),
        ("2021", "2019"),
        ("01-Feb-24", "15-Jan-24"),
        ("2024-10", "2024-09"),
        ("Oct 2024", "Sep 2024"),
        ("1705312800000000001", "1705312800000000000"),
        ("10", "9.5"),
    ] {
        assert_eq!(told(dated(later, earlier)), ["a 1 b, b 2 b."], "{later}");
    }
    let apart = "date,time,state,action,reward\n2024-01-15,10:00,b,x,2\n2024-01-15,9:00,a,x,1\n";
    assert_eq!(told(read_with(apart, "timestamp=date+time")), ["a 1 b, b 2 ?"]);
}

#[test]
fn an_order_that_is_in_doubt_is_refused() {
    assert_refused(dated("01/02/2024", "02/01/2024"), &["%d/%m/%Y", "%m/%d/%Y"]);
    assert!(dated("01/03/2024", "01/02/2024").is_ok(), "both spellings give one order");
    assert_refused(dated("13/02/2024", "01/13/2024"), &["line 3", "one way"]);
    assert_refused(dated("2024-01-15", "2024-01-15"), &["line 3", "ties with line 2"]);
    assert_refused(dated("2024-02-30", "2024-01-15"), &["line 2", "`2024-02-30`"]);
    assert_refused(dated("2024-01-15", "45000"), &["line 3", "one way"]);
    assert_refused(dated("2024-01-15", ""), &["line 3", "timestamp is missing"]);

    let chain = |times: [u8; 2]| {
        read(&format!(
            "episode,time,state,action,reward,next_state\n1,{},a,x,1,b\n1,{},b,x,2,c\n",
            times[0], times[1]
        ))
    };
    assert_eq!(told(chain([5, 5])), ["a 1 b, b 2 c"]);
    assert_refused(chain([5, 4]), &["better as they stand", "timestamp="]);
}

/// One episode through the states a, b, c and d, in the order of the rows.
fn timed(times: [&str; 4], format: Option<&str>) -> Result<LoggedEpisodes, String> {
    let rows = times.iter().zip(["a", "b", "c", "d"]).map(|(at, s)| format!("1,{at},{s},x,1\n"));
    read_timed(
        &format!("episode,timestamp,state,action,reward\n{}", String::from_iter(rows)),
        "",
        format,
    )
}

#[test]
fn times_that_could_give_another_order_need_their_spelling() {
    let as_written = ["a 1 b, b 1 c, c 1 d, d 1 ?"];
    for (times, format) in [
        (["23/12/30", "23/12/31", "24/01/01", "24/01/02"], "%y/%m/%d"),
        (["30/12/23", "31/12/23", "01/01/24", "02/01/24"], "%d/%m/%y"),
        (["30012024", "31012024", "01022024", "02022024"], "%d%m%Y"),
        (["30012024", "31012024", "1022024", "2022024"], "%d%m%Y"),
        (["123023", "123123", "10124", "10224"], "%m%d%y"),
        (["1/2/2024 9:00", "1/2/2024 10:00", "2/1/2025", "1/2/2025"], "%d/%m/%Y"),
        (["2023 day 364", "2023 day 365", "2024 day 001", "2024 day 002"], "%Y day %j"),
        (["31.1. 9h30", "31.1. 10h00", "1.2. 8h00", "1.2. 8h01"], "%d.%m. %Hh%M"),
    ] {
        assert_refused(timed(times, None), &["timestamp", "time_format="]);
        assert_eq!(told(timed(times, Some(format))), as_written, "{format}");
    }
    assert_refused(timed(["1", "2", "3", "4"], Some("%Y-%m")), &["line 2", "does not fit"]);

    for midnight in [["23:40", "23:55", "00:10", "00:20"], ["2340", "2355", "0010", "0020"]] {
        assert_refused(timed(midnight, None), &["line 4", "midnight", "timestamp="]);
    }
    assert_eq!(told(timed(["9:05", "10:00", "11:59 AM", "1:00 PM"], None)), as_written);
    let sorted = timed(["10:00", "9:05", "11:00", "12:00"], Some("%H:%M"));
    assert_eq!(told(sorted), ["b 1 a, a 1 c, c 1 d, d 1 ?"]);
}

#[test]
fn a_new_order_that_nothing_confirms_is_pointed_out() {
    let at = ["02:40", "02:55", "02:10", "03:20"].map(|clock| format!("2024-10-27 {clock}"));
    let log = timed(at.each_ref().map(String::as_str), None).unwrap();
    assert!(log.notices[0].message.contains("goes back at line 4"), "{:?}", log.notices);
    let rows = "1,9,b,x,2,c\n1,4,a,x,1,b\n";
    let confirmed = read(&format!("episode,timestamp,state,action,reward,next_state\n{rows}"));
    assert_eq!(confirmed.unwrap().notices, []);
}

#[test]
fn steps_that_begin_again_tell_episodes_apart() {
    let log = |steps: [u8; 4]| {
        let rows =
            steps.iter().zip(["a", "b", "c", "d"]).map(|(step, s)| format!("{step},{s},x,1\n"));
        read(&format!("step,state,action,reward\n{}", rows.collect::<String>()))
    };
    assert_eq!(told(log([0, 1, 0, 1])), ["a 1 b, b 1 ?", "c 1 d, d 1 ?"]);
    assert_eq!(told(log([3, 1, 0, 2])), ["c 1 b, b 1 d, d 1 a, a 1 ?"]);
    assert_refused(log([1, 0, 1, 0]), &["ties", "episode="]);
    assert!(log([0, 1, 2, 4]).unwrap().notices[0].message.contains("steps are missing"));
}

#[test]
fn rows_that_do_not_follow_one_another_are_pointed_out() {
    let log = read("episode,state,action,reward,next_state\n1,b,x,2,c\n1,a,x,1,b\n").unwrap();
    assert_eq!(log.gaps, 1);
    assert!(log.notices[0].message.contains("line 3; if they are out of order"));
}

#[test]
fn a_count_is_of_a_step_or_of_a_whole_episode() {
    let rows = "1,a,x,1,b,10\n1,b,x,2,c,10\n2,a,x,3,c,0\n3,a,y,4,c,1e3\n";
    let by_episode = read(&format!("episode,state,action,cost,next_state,count\n{rows}")).unwrap();
    assert_eq!(
        (&by_episode.counts[..], &by_episode.episode_ends[..]),
        (&[10, 10, 1000][..], &[2, 3][..])
    );
    let never =
        "episode,state,action,reward,terminated,count\n1,a,x,1,1,5\n2,a,x,2,0,0\n2,b,x,3,0,0\n";
    assert_eq!(told(read(never)), ["a 1 a."]);
    assert!(by_episode.costs && !by_episode.aggregated);
    let totals = read(&format!(",state,action,reward,next_state,count\n{rows}")).unwrap();
    assert_eq!((totals.aggregated, totals.episodes().len()), (true, 3));
    assert_refused(
        read("state,action,reward,next_state,count\na,x,1,b,2.5\n"),
        &["line 2", "`2.5`"],
    );
}

#[test]
fn a_log_in_columns_reads_alike_from_a_file_and_a_frame() {
    let columns = "state=x+y";
    let log = read_with(
        "episode,step,x,y,action,reward,terminated\n0,1,10,1,0,2,0\n0,0,9,2,0,1,0\n",
        columns,
    )
    .unwrap();
    assert_eq!(told(Ok(log.clone())), ["9+2 1 10+1, 10+1 2 ?"]);

    let mut frame = Frame::default();
    frame
        .push("episode", FrameColumn::Integers(&[0, 0]))
        .push("timestamp", FrameColumn::Times { ticks: &[7, -7], per_second: 1 });
    frame.push("x", FrameColumn::Integers(&[10, 9])).push("y", FrameColumn::Floats(&[1.0, 2.0]));
    frame
        .push("action", FrameColumn::Integers(&[0, 0]))
        .push("reward", FrameColumn::Floats(&[2.0, 1.0]));
    frame.push("terminated", FrameColumn::Flags(&[false, false]));
    let timed = LoggedEpisodes { times: vec![0.0, 14.0], ..log };
    let mut from_frame = read_episodes(&frame, &columns.parse().unwrap(), None).unwrap();
    // Unlike steps that count by one, these times do not confirm the order that they give.
    assert!(from_frame.notices.remove(0).message.contains("`timestamp` goes back"));
    assert_eq!(from_frame, timed);
}

#[test]
fn shuffled_rows_with_text_ids_are_joined_up_across_the_blocks_of_a_large_file() {
    let row = |id: usize, step: usize| {
        format!("customer-{id:05},{step},room-{},go,{step},{}\n", id + step, step == 2)
    };
    let mut rows: Vec<String> = (0..60_000).map(|index| row(index / 3, index % 3)).collect();
    rows.shuffle(&mut Seed::new(0, 0).generator(Role::Model));
    let text = format!("episode,step,state,action,reward,terminated\n{}", rows.concat());
    let episode = |id: usize| {
        let [a, b, c] = [0, 1, 2].map(|step| format!("room-{}", id + step));
        format!("{a} 0 {b}, {b} 1 {c}, {c} 2 {c}.")
    };
    assert!(told(read(&text)) == (0..20_000).map(episode).collect::<Vec<_>>());
}
