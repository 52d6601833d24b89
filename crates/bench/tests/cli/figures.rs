//! Panels as a user asks for them, and the pictures of a solved model.

use bench::figure::{Axis, Chart, Figure, Point, Series, missing_glyphs};

use super::Tabrl;

/// The contents of each `<text>` of an SVG.
fn texts(svg: &str) -> Vec<&str> {
    let elements = svg.split("<text ").skip(1);
    elements
        .map(|text| text.split_once('>').unwrap().1.split("</text>").next().unwrap().trim())
        .collect()
}

#[track_caller]
fn assert_shows(svg: &str, wanted: &[&str], unwanted: &[&str]) {
    let texts = texts(svg);
    let shows = |word: &&str| texts.iter().any(|text| text.contains(word));
    assert!(wanted.iter().all(shows) && !unwanted.iter().any(shows), "{texts:?}");
}

/// The heights of the points of the first line in this colour, in the SVG's units.
fn heights(svg: &str, colour: &str) -> Vec<f64> {
    let lines = svg.lines().filter(|line| line.starts_with("<polyline") && line.contains(colour));
    let points = { lines }.next().unwrap().split("points=\"").nth(1).unwrap().split_whitespace();
    points.filter_map(|point| point.split_once(',')?.1.parse().ok()).collect()
}

/// The pen of a reference line.
const LEVEL: &str = r##"#5F5F5F" stroke-width="12"##;

const SWEEP: &str = "model = 'random-walk'
learners = [{ name = 'td-lambda', alpha = [0.1, 0.2, 0.4], lambda = [0, 0.8] }]
episodes = 10
checkpoints = 5
seeds = 8
";

#[test]
fn a_panel_has_its_size_on_paper_in_every_format() {
    let tabrl = Tabrl::new();
    tabrl.run(
        "compare --learners q-learning,sarsa --steps 2000 --seeds 8 --metric max_error --out r",
    );
    assert_shows(
        &tabrl.read("r/convergence.svg"),
        &["Largest error", "exploring starts"],
        &["RMS"],
    );
    std::fs::remove_file(tabrl.path("r/runs.csv")).unwrap();
    for name in ["p.svg", "p.png", "p.pdf"] {
        tabrl.run(&format!("plot r --x updates --learners sarsa --size 76.2x50.8mm --out {name}"));
    }
    let svg = tabrl.read("p.svg");
    assert!(svg.starts_with(r#"<svg width="216.00pt" height="144.00pt""#));
    assert_shows(&svg, &["Largest error", "Updates", "sarsa", "95%", "starts"], &["q-learning"]);
    let png = std::fs::read(tabrl.path("p.png")).unwrap();
    assert_eq!(png[16..24], [900u32.to_be_bytes(), 600u32.to_be_bytes()].concat());
    let pdf = std::fs::read(tabrl.path("p.pdf")).unwrap();
    let pdf = String::from_utf8_lossy(&pdf);
    assert!(
        pdf.contains("/MediaBox [0 0 216 144]")
            && pdf.contains("/FontFile2")
            && !pdf.contains("/Subtype /Image")
    );
}

#[test]
fn the_standard_plots_keep_a_median_where_some_runs_loop() {
    let tabrl = Tabrl::new();
    tabrl.run("compare cliff --learners sarsa --alpha 0.5 --episodes 500 --seeds 32 --out r");
    let summary = tabrl.read("r/summary.csv");
    let last = summary.lines().rfind(|line| line.contains(",policy_loss,")).unwrap();
    assert!(last.contains(",inf,"), "no run loops, so the mean is finite: {last}");
    assert_shows(
        &tabrl.read("r/convergence.svg"),
        &["∞", "Policy loss", "Medians of 32 seeds"],
        &["failed", "65362", "diverged"],
    );
    assert_shows(
        &tabrl.read("r/coverage.svg"),
        &["Error of sarsa", "Visits of sarsa", "own starts"],
        &[],
    );

    // The path along the top takes four steps more than the shortest.
    tabrl.run("plot r --y policy_loss --y-range 0,10 --levels top=4 --out p.svg");
    let svg = tabrl.read("p.svg");
    assert!(heights(&svg, "#0072B2").contains(&heights(&svg, LEVEL)[0]));
}

/// The headings of the panels in `convergence.svg`, in order.
fn headings(tabrl: &Tabrl, flags: &str) -> Vec<String> {
    let folder = tabrl.json(&format!("compare --seeds 2 --steps 2000 {flags}"))["folder"].clone();
    let svg = tabrl.read(&format!("{}/convergence.svg", folder.as_str().unwrap()));
    let bold = svg.split("<text ").filter(|text| text.contains(r#"font-weight="bold""#)).skip(1);
    bold.map(|text| text.split(['>', '<']).nth(1).unwrap().trim().to_owned()).collect()
}

#[test]
fn the_standard_picture_answers_the_question_that_was_asked() {
    let (tabrl, dp) = (Tabrl::new(), "Dynamic programming");
    assert_eq!(headings(&tabrl, "frozenlake"), ["Prediction", "Control", "Policy loss", dp]);
    assert_eq!(headings(&tabrl, "random-walk"), ["Prediction", dp]);
    let flags = "river-swim --learners sarsa --metric regret";
    assert_eq!(headings(&tabrl, flags), ["Regret", "Policy loss", "Control", dp]);
}

#[test]
fn a_learner_that_never_learns_has_a_straight_line_of_regret() {
    let tabrl = Tabrl::new();
    tabrl
        .run("compare river-swim --learners sarsa --epsilon 1 --metric regret --steps 1e5 --out r");
    let svg = tabrl.read("r/convergence.svg");
    let line = svg.lines().find(|line| line.starts_with("<polyline") && line.contains("#0072B2"));
    let points = line.unwrap().split("points=\"").nth(1).unwrap().split_whitespace();
    let parse =
        |point: &str| point.split_once(',').map(|(x, y)| [x, y].map(|n| n.parse::<f64>().unwrap()));
    let points: Vec<[f64; 2]> = points.filter_map(parse).collect();
    let ([x0, y0], [x1, y1]) = (points[0], points[points.len() - 1]);
    let bend = |&[x, y]: &[f64; 2]| ((y - y0) / (y1 - y0) - (x - x0) / (x1 - x0)).abs();
    assert!(points.len() == 25 && points.iter().all(|point| bend(point) < 0.01), "{points:?}");
}

#[test]
fn maps_show_each_learners_own_exact_values_and_no_rounding_error() {
    let tabrl = Tabrl::new();
    tabrl.run("compare --seeds 1 --learners q-learning,sarsa --out r");
    // The best policy that explores with ε = 0.1 is worth −2.048 at the start.
    let values = tabrl.read("r/values.svg");
    let beside_sarsa = values.split_once("ε = 0.1").unwrap().1.split_once("sarsa").unwrap().0;
    assert_shows(beside_sarsa, &["−2.05"], &["−1.9"]);
    assert_shows(
        &tabrl.read("r/coverage.svg"),
        &["Error of sarsa"],
        &["Error of q-learning", "e−1"],
    );

    // The goal and the square behind the walls are both pale.
    tabrl.write("m.txt", "S.G#.");
    tabrl.run("compare m.txt --gamma 0.9 --seeds 1 --steps 99 --learners q-learning --out m");
    assert_eq!(tabrl.read("m/values.svg").matches(r##"fill="#E4E4E4""##).count(), 2 * 2);
}

#[test]
fn no_default_label_is_cut_off_in_a_column_of_a_paper() {
    let tabrl = Tabrl::new();
    tabrl.write("e.toml", SWEEP);
    tabrl.run("compare e.toml --out sweep");
    tabrl.run("compare --seeds 6 --steps 999 --starts model --out six");
    let along_steps =
        bench::Metric::recorded().map(|metric| format!("six --y {metric} --per-step"));
    let others = ["sweep --x alpha --averaged --y relative_error", "sweep", "six --x sweeps"];
    for flags in along_steps.chain(others.map(String::from)) {
        tabrl.run(&format!("plot {flags} --size 3.3x2.4in --out p.svg"));
        assert_shows(&tabrl.read("p.svg"), &[], &["…"]);
    }
}

#[test]
fn a_curve_along_a_setting_passes_through_the_saved_means() {
    let tabrl = Tabrl::new();
    tabrl.write("e.toml", SWEEP);
    let saved = tabrl.json("compare e.toml --out r");
    tabrl.run(
        "plot r --x alpha --by lambda --statistic mean --y-range 0,1 --levels one=1 --out p.svg",
    );
    let svg = tabrl.read("p.svg");
    assert_shows(&svg, &["α", "λ = 0", "λ = 0.8", "Means of 8 seeds"], &["95%"]);

    let learners = saved["learners"].as_array().unwrap().iter();
    let one_step = learners.filter(|row| row["name"].as_str().unwrap().ends_with("lambda=0"));
    let errors: Vec<f64> = one_step.map(|row| row["rms_error"].as_f64().unwrap()).collect();
    let drawn = heights(&svg, "#0072B2");
    // The level at 1 and the first point fix the scale, on which the others must lie.
    let top = heights(&svg, LEVEL)[0];
    let unit = (drawn[0] - top) / (1.0 - errors[0]);
    assert_eq!((drawn.len(), errors.len()), (3, 3));
    assert!(
        drawn.iter().zip(&errors).all(|(y, error)| (y - top - unit * (1.0 - error)).abs() < 3.0)
    );
}

#[test]
fn a_table_draws_what_its_flags_draw_and_changes_no_number() {
    let tabrl = Tabrl::new();
    let table = "[[figure]]\nout = 'f.svg'\nx = 'lambda'\naveraged = true\nsize = '4x3in'\n";
    tabrl.write("plain.toml", SWEEP);
    tabrl.write("drawn.toml", &format!("{SWEEP}{table}"));
    tabrl.run("compare plain.toml --out plain");
    tabrl.run("compare drawn.toml --out drawn");
    tabrl.run("plot plain --x lambda --averaged --size 4x3in --out flags.svg");
    tabrl.run("plot plain --figures drawn.toml");
    let first = tabrl.read("drawn/f.svg");
    std::fs::remove_file(tabrl.path("drawn/f.svg")).unwrap();
    tabrl.run("plot drawn");
    assert!(
        ["flags.svg", "plain/f.svg", "drawn/f.svg"].iter().all(|name| tabrl.read(name) == first)
    );
    // It is the same experiment, so its folder is not refused.
    tabrl.run("compare drawn.toml --out plain");
}

#[test]
fn a_setting_of_the_models_can_be_an_axis() {
    let tabrl = Tabrl::new();
    tabrl.write("e.toml", "models = ['gridworld:rows=2', 'gridworld:rows=3', 'gridworld:rows=4']
        learners = ['q-learning', 'sarsa']\nsteps = 500\nseeds = 2\n[[figure]]\nx = 'rows'\ny = 'rms_error'");
    tabrl.run("compare e.toml --out r");
    let svg = tabrl.read("r/figure.svg");
    assert_shows(&svg, &["q-learning", "sarsa"], &["sarsa,"]);
    assert_eq!(heights(&svg, "#E69F00").len(), 3);
}

#[test]
fn a_panel_that_cannot_be_drawn_is_explained() {
    let tabrl = Tabrl::new();
    tabrl.write("e.toml", &format!("{SWEEP}[[figure]]\nx = 'alpa'"));
    assert!(tabrl.run("compare e.toml --out r")[1].contains("figure 1 is left out"));
    let cases = [
        ("--x alpa", "alpha"),
        ("--y policy_loss", "no policy_loss"),
        ("--y steps_to_target", "--x"),
        ("--learners td-lamda", "td-lambda"),
        ("--labels a,b", "6 curves"),
        ("--y-range 1,0", "must rise"),
        ("--y-range 0,1 --y-scale log", "above 0"),
        ("--y-range 5e-324,1e-323", "cannot be drawn"),
        ("--x sweeps --learners value-iteraton", "value-iteration"),
        ("--size 3x2", "3.3x2.4in"),
        ("--size 1x1in --font-size 20", "--size"),
        ("--out r/summary.csv", ".pdf"),
    ];
    cases.iter().for_each(|(flags, remedy)| tabrl.refuses(&format!("plot r {flags}"), &[remedy]));
    for table in ["out = '../f'", "colour = 'red'", "font_size = 0"] {
        tabrl.write("bad.toml", &format!("{SWEEP}[[figure]]\ny = 'regret'\n[[figure]]\n{table}"));
        tabrl.refuses("compare bad.toml", &["bad.toml, line"]);
    }
}

#[test]
fn a_copy_of_a_gallery_entry_gives_the_same_picture() {
    let tabrl = Tabrl::new();
    tabrl.write("mine.toml", include_str!("../../src/gallery/experiments/dyna.toml"));
    tabrl.run("compare mine.toml --seeds 4 --out copy");
    tabrl.run("compare dyna --seeds 4 --out entry");
    assert_eq!(tabrl.read("copy/figure.svg"), tabrl.read("entry/figure.svg"));
    assert_shows(&tabrl.read("copy/figure.svg"), &["Steps per episode", "planning = 50"], &[]);
}

#[test]
fn labels_stay_text_in_any_script() {
    let tabrl = Tabrl::new();
    tabrl.write("e.toml", "steps = 100\nseeds = 2\nlearners = [
        { name = 'q-learning', label = '学习' }, { name = 'sarsa', label = \"<b a=\\\"\\u0001&\\U0010FFFD\" }]");
    let warnings = &tabrl.run("compare e.toml --out r")[1];
    assert!(tabrl.path("r/policy-学习.csv").exists());
    assert_shows(&tabrl.read("r/convergence.svg"), &["学习", "&lt;b a=&quot; &amp;"], &[]);
    // No font has that last code point, which is for private use.
    assert!(warnings.contains("no font here has") && warnings.contains('\u{10FFFD}'), "{warnings}");
    assert_eq!(missing_glyphs("Żółć, λ = 10⁻³, привет"), "");
}

#[test]
fn a_glyph_of_the_systems_is_drawn_or_else_reported() {
    let png = |label: &str| {
        let chart = Chart::new(label, Axis::linear(""), Axis::linear(""));
        Figure::new("", 1, [chart]).bytes(bench::figure::ImageFormat::Png)
    };
    // Two empty boxes look alike, and two glyphs do not.
    assert_eq!(png("学") == png("习"), missing_glyphs("学习").chars().count() == 2);
}

#[test]
fn no_number_stops_a_chart() {
    let awkward =
        [0.0, -0.0, -1.0, 5e-324, 1e-323, 1e-300, 1.0, 1e308, -1e308, f64::INFINITY, f64::NAN];
    for (a, b) in awkward.into_iter().flat_map(|a| awkward.map(|b| (a, b))) {
        for axis in [Axis::linear(""), Axis::log("")] {
            for y in [axis.clone(), Axis::log_around("", a, 5), axis.clone().between(a, b)] {
                let points = [Point::new(a, b).within(a, b), Point::new(b, a).within(a, b)];
                let flat = Series::line("flat", 1, [a, b].map(|x| Point::new(x, a))).dashed();
                let chart =
                    Chart::new("", axis.clone(), y).with_all([Series::line("a", 0, points), flat]);
                assert!(!Figure::new("", 1, [chart]).svg().contains("NaN"), "{a} {b}");
            }
        }
    }
}

#[test]
fn a_solution_is_drawn_where_its_states_have_places() {
    let tabrl = Tabrl::new();
    let cases = [
        ("gridworld", ["−1.9", "G"]),
        ("gambler:goal=20", ["State", "Action"]),
        ("access-control", ["accept", "reject"]),
    ];
    for (model, wanted) in cases {
        tabrl.run(&format!("solve {model} --out s"));
        assert_shows(&tabrl.read("s/solution.svg"), &wanted, &[]);
    }
    tabrl.write("s/solution.png", "my own");
    assert!(tabrl.run("solve blackjack --out s")[1].is_empty());
    assert!(!tabrl.path("s/solution.svg").exists(), "that was another model's");
    tabrl.refuses("solve cliff --out s", &["solution.png"]);
    assert_eq!(tabrl.read("s/solution.png"), "my own");
}

#[test]
fn frames_hold_the_real_sweeps_and_the_first_runs_table() {
    let tabrl = Tabrl::new();
    tabrl.run("compare --learners q-learning --steps 30 --seeds 3 --checkpoints 120 --out r");
    let frames = tabrl.read("r/frames.csv");
    // One sweep from 0 gives each square its best reward, and every move from the start then ties.
    assert!(frames.contains("true,1,'-1.0↑→↓← -1.0→↓ 0.0↓ -1.0→ 0.0→ ·\n"), "{frames}");
    let last = frames.lines().last().unwrap().strip_prefix("q-learning,gridworld,false,30,");
    let start = last.unwrap().trim_start_matches('\'').split(['↑', '→', '↓', '←']).next().unwrap();
    let results = bench::Results::open(tabrl.path("r")).unwrap();
    let entries = results.tables("gridworld").unwrap();
    let best = entries[..4].iter().map(|entry| entry.learned).fold(f64::MIN, f64::max);
    assert!((start.parse::<f64>().unwrap() - best).abs() < 1e-5, "{start} {best}");
}

#[test]
fn a_gif_is_saved_where_there_are_frames_and_else_explained() {
    let tabrl = Tabrl::new();
    let compare = "compare --learners sarsa --steps 99 --seeds 1";
    tabrl.run(&format!("{compare} --checkpoints 2 --out r"));
    tabrl.run("plot r --x sweeps --out p.gif");
    assert!(std::fs::read(tabrl.path("p.gif")).unwrap().starts_with(b"GIF89a"));
    tabrl.refuses("plot r --y regret --out p.gif", &["a GIF takes only", "--x sweeps"]);
    tabrl.refuses("plot r --learners sarsaa --out p.gif", &["sarsa"]);
    let cases = ["forest", "gridworld:cols=21", "--horizon 3", "--checkpoints 1"];
    for (index, flags) in cases.into_iter().enumerate() {
        tabrl.run(&format!("{compare} {flags} --out {index}"));
        tabrl.refuses(&format!("plot {index} --out q.gif"), &["frames", "20 rows", "horizon"]);
        assert!(!tabrl.read(&format!("{index}/report.html")).contains("<script"));
    }
    assert!(!tabrl.path("q.gif").exists());
}

#[test]
fn pictures_show_what_each_exit_pays() {
    let tabrl = Tabrl::new();
    tabrl.write("m.txt", "-2.5 S . +10");
    tabrl.run("solve m.txt --gamma 0.9 --out s");
    tabrl.run("compare m.txt --gamma 0.9 --learners sarsa --steps 99 --seeds 1 --out r");
    for name in ["s/solution.svg", "r/values.svg", "r/coverage.svg"] {
        assert_shows(&tabrl.read(name), &["−2.5", "+10"], &[]);
    }
}
