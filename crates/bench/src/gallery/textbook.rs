//! What the classic figures show beside their curves. Most are from Sutton and Barto's
//! *Reinforcement Learning: An Introduction*.

use learners::dp;
use mdp_core::{ActionValues, Mdp, PairTable, Policy, bellman};

use super::lesson::{Lesson, chart, evaluate, indexed, map, solve};
use crate::figure::{Axis, Chart, Figure, GridMap, Panel, Point, Series, Shading};
use crate::stats::Statistic;
use crate::words::capitalised;
use crate::{LearnerConfig, Metric, Result, plot};

pub fn two_kinds_of_start(lesson: &Lesson) -> Result<Figure> {
    let (maps, _) = plot::error_and_visits(lesson.results, |it| it.learner == "q-learning")?;
    let figure =
        Figure::from_groups(lesson.results.manifest.title(), 4, [lesson.charts().collect(), maps]);
    Ok(figure.caption(lesson.caption() + " The maps are of the first seed."))
}

pub fn cliff(lesson: &Lesson) -> Result<Figure> {
    let mdp = &lesson.models[0];
    let path = |config| -> Result<GridMap> {
        let q = lesson.learned(config, mdp)?;
        let greedy = Policy::greedy(&q);
        let reached = mdp.steps_to_act(Some(&greedy));
        let arrows =
            |s: usize| reached[s].map_or(vec![], |_| greedy.choices(s).map(|c| c.0).collect());
        let title = format!("The greedy path of {}", lesson.configs[config].learner);
        let grid = map(&title, mdp, &q.state_values(), arrows);
        Ok(grid.subtitle("On the values that its first seed learned"))
    };
    Ok(lesson.before_charts(2, [path(0)?, path(1)?]))
}

/// A map of the greedy action of `q` in the state that `label` gives for a column and a row.
fn policy_table(
    title: &str,
    (mdp, q): (&Mdp, &ActionValues),
    axes: [(&str, &[String]); 2],
    label: impl Fn(&str, &str) -> String,
) -> GridMap {
    let (find, greedy) = (mdp.state_labels().finder(mdp.states()), Policy::greedy(q));
    let state = |column: usize, row: usize| find(&label(&axes[0].1[column], &axes[1].1[row]));
    let action = |column, row| Some(greedy.choices(state(column, row)?).next()?.0 as f64);
    let first = state(0, 0).unwrap_or_default();
    let names = (0..mdp.shape().actions(first)).map(|a| mdp.action_label(first, a).into_owned());
    GridMap::table(title, axes, action).shaded(Shading::Classes(names.collect()))
}

fn names(numbers: impl IntoIterator<Item = u32>) -> Vec<String> {
    numbers.into_iter().map(|number| number.to_string()).collect()
}

pub fn blackjack(lesson: &Lesson) -> Result<Figure> {
    let mdp = &lesson.models[0];
    let (exact, learned) = (solve(mdp)?.action_values(mdp), lesson.learned(0, mdp)?);
    let (cards, sums) = ([vec!["A".to_owned()], names(2..=10)].concat(), names(12..=21));
    let (mut panels, mut charts) = (Vec::<Panel>::new(), lesson.charts());
    for (kind, phrase) in [("soft", "With a usable ace"), ("hard", "With no usable ace")] {
        let label = |card: &str, sum: &str| format!("{kind}-{sum}-vs-{}", card.replace('A', "ace"));
        for (title, q) in [("The exact policy", &exact), ("Learned by the first seed", &learned)] {
            let axes = [("Dealer showing", &cards[..]), ("Player sum", &sums[..])];
            panels.push(policy_table(title, (mdp, q), axes, label).subtitle(phrase).into());
        }
        panels.extend(charts.next());
    }
    Ok(lesson.figure(3, panels))
}

pub fn access_control(lesson: &Lesson) -> Result<Figure> {
    let mdp = &lesson.models[0];
    let (exact, learned) = (solve(mdp)?.action_values(mdp), lesson.learned(0, mdp)?);
    let (servers, priorities) = (names(1..=10), names([1, 2, 4, 8]));
    let policy = |(title, q)| {
        let axes = [("Free servers", &servers[..]), ("Priority", &priorities[..])];
        policy_table(title, (mdp, q), axes, |free, priority| format!("{free}+{priority}")).into()
    };
    let curves = priorities.iter().enumerate().flat_map(|(index, priority)| {
        let states = (index..mdp.states()).step_by(priorities.len());
        let values = |q: &ActionValues| indexed(states.clone().map(|state| q.max(state)));
        [
            Series::line(format!("priority {priority}"), index, values(&exact)),
            Series::line("", index, values(&learned)).scattered(),
        ]
    });
    let values = chart("Relative values", "Free servers", "Value of the best action")
        .subtitle("Lines are exact, and dots are learned")
        .with_all(curves);
    let policies = [("The exact policy", &exact), ("Learned by the first seed", &learned)];
    Ok(lesson.before_charts(3, policies.into_iter().map(policy).chain([Panel::from(values)])))
}

pub fn short_corridor(lesson: &Lesson) -> Result<Figure> {
    let mdp = &lesson.models[0];
    let point = |right: f64| -> Result<Point> {
        let chances = PairTable::from_fn(mdp.shape(), |_, action| [1.0 - right, right][action]);
        let policy = Policy::stochastic(mdp, chances).map_err(dp::SolveError::from)?;
        Ok(Point::new(right, evaluate(mdp, &policy)?[0]))
    };
    let points = |chances: Vec<f64>| chances.into_iter().map(point).collect::<Result<Vec<_>>>();
    let curve = points((4..=97).map(|percent| f64::from(percent) / 100.0).collect())?;
    let best = curve.iter().max_by(|a, b| a.y.total_cmp(&b.y)).copied();
    let values = chart("Every policy", "Chance of going right", "Value of the start")
        .with(Series::line("", 6, curve))
        .with(Series::line("ε-greedy, with ε = 0.1", 3, points(vec![0.05, 0.95])?).scattered())
        .with(Series::line("the best", 2, best).scattered());
    Ok(lesson.before_charts(2, [values]))
}

pub fn gambler(lesson: &Lesson) -> Result<Figure> {
    let mdp: &Mdp = &lesson.models[0];
    let (exact, goal) = (solve(mdp)?, mdp.states() - 1);
    let learned = lesson.results.tables(&lesson.configs[0].model)?;
    let learned = indexed(learned.iter().take(goal).map(|entry| entry.learned));
    let by_capital = |values: &[f64]| indexed(values[..goal].iter().copied());
    let mut values = vec![0.0; mdp.states()];
    let sweeps = (1..=3).map(|sweep| {
        values = bellman::optimality_v(mdp, &values);
        Series::line(format!("sweep {sweep}"), sweep, by_capital(&values))
    });
    let solving = chart("Value iteration", "Capital", "Chance of winning")
        .with_all(sweeps)
        .with(Series::line("V*", 6, by_capital(exact.values())));
    let learning = chart("An optimal policy, played out", "Capital", "Chance of winning")
        .with(Series::line("V*", 6, by_capital(exact.values())))
        .with(Series::line("Monte Carlo", 0, learned.into_iter().step_by(3)).scattered());
    let stakes = (1..goal).flat_map(|capital| {
        let best = exact.best_actions(mdp, capital).into_iter();
        best.map(move |action| Point::new(capital as f64, (action + 1) as f64))
    });
    let stakes = chart("Every optimal stake", "Capital", "Stake")
        .with(Series::line("", 0, stakes).scattered());
    Ok(lesson.figure(3, [solving, stakes, learning]))
}

/// Missing the treasure loses about 1, and finding it loses nothing.
const SOLVED: f64 = 0.5;

/// How the episodes that DeepSea takes grow with its size.
pub fn episodes_by_size(lesson: &Lesson) -> Result<Figure> {
    let results = lesson.results;
    let point = |config: &LearnerConfig| {
        let from_end = results.curve(config, Metric::PolicyLoss).iter().rev();
        let solved = from_end.take_while(|(_, loss)| loss.median < SOLVED).last()?;
        Some(Point::new(config.model.strip_prefix("size ")?.parse().ok()?, solved.0 as f64))
    };
    let first_model = results.by_model().take(1).flat_map(|on| on.configs());
    let curves = first_model.enumerate().map(|(style, LearnerConfig { learner, .. })| {
        let points =
            lesson.configs.iter().filter(|config| config.learner == *learner).filter_map(point);
        Series::line(learner, style, points).marked()
    });
    let chart =
        Chart::new("Episodes to find the treasure", Axis::linear("Size"), Axis::log("Episodes"));
    let caption = format!(
        "The checkpoint from which the greedy policy finds it in most of {} seeds, from the model's own start.",
        results.manifest.experiment.seeds()
    );
    Ok(lesson.figure(1, [chart.with_all(curves)]).caption(caption))
}

/// The figure on learning from a log.
pub fn claimed_and_true(lesson: &Lesson) -> Result<Figure> {
    let mean = |(steps, summary): &(u64, _)| plot::point(*steps as f64, summary, Statistic::Mean);
    let means = |config: &_, metric| lesson.results.curve(config, metric).iter().map(mean);
    let chart = |(config, held_out): (&LearnerConfig, _)| {
        let earned = |loss: f64| config.exact_start - loss;
        let truth = means(config, Metric::PolicyLoss).map(|Point { x, y, band }| Point {
            x,
            y: earned(y),
            band: band.map(|(low, high)| (earned(high), earned(low))),
        });
        let y = Axis::linear("Value of the start").between(-0.5, 1.9);
        Chart::new(format!("The {} fit", config.learner), Axis::log("Steps in the log"), y)
            .with(Series::line("claimed", 3, means(config, Metric::StartEstimate)))
            .with(Series::line("held out", 2, means(held_out, Metric::StartEstimate)))
            .with(Series::line("true", 0, truth))
            .level("V*", config.exact_start)
    };
    let ((claimed, held_out), manifest) = (lesson.configs.split_at(2), &lesson.results.manifest);
    let curves = plot::statistic_phrase(Statistic::Mean, manifest.experiment.seeds(), true);
    let caption = format!("{}, from {}.", capitalised(&curves), manifest.starts_phrase());
    Ok(lesson.figure(2, claimed.iter().zip(held_out).map(chart)).caption(caption))
}
