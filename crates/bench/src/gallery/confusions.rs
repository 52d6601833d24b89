//! The figures of six common confusions.

use mdp_core::{ActionValues, Policy, bellman, effective_horizon};

use super::custom::FAR;
use super::lesson::{Lesson, evaluate, greedy_map, indexed, map, solve};
use crate::Result;
use crate::figure::{Axis, Chart, Figure, GridMap, Panel, Point, Series, Square, direction};

pub fn observation(lesson: &Lesson) -> Result<Figure> {
    let mdp = &lesson.models[0];
    let (exact, learned) =
        (solve(mdp)?.action_values(mdp), lesson.learned(&lesson.configs[1], mdp)?);
    let mut maps = [
        greedy_map("The exact answer", mdp, &exact)
            .subtitle("The two squares marked A need opposite actions"),
        greedy_map("Learned from observations", mdp, &learned)
            .subtitle("Both A get one action, so the policy never reaches G"),
    ]
    .map(|map| map.lettered((0, 1), 'A').lettered((2, 1), 'A'));
    GridMap::share_colours(&mut maps);
    lesson.figure(3, maps.map(Panel::from).into_iter().chain(lesson.charts()))
}

pub fn reward_and_return(lesson: &Lesson) -> Result<Figure> {
    const START: usize = 21;
    let (mdp, exact) = (&lesson.models[0], solve(&lesson.models[0])?);
    let learned = lesson.learned(&lesson.configs[0], mdp)?;
    let outcome =
        |state| mdp.outcomes(mdp.shape().pair(state, exact.policy().action(state)?)).next();
    let path = std::iter::successors(Some(START), |&state| Some(outcome(state)?.next));
    let path: Vec<usize> = path.take(16).collect();
    let along = |value: &dyn Fn(usize) -> f64| indexed(path.iter().map(|&state| value(state)));

    let chart =
        Chart::new("Along one episode", Axis::linear("Step"), Axis::linear("Reward or value"))
            .subtitle("Each bar is the reward for leaving that step's state")
            .with(
                Series::line("reward", 1, along(&|s| outcome(s).map_or(0.0, |o| o.reward))).bars(),
            )
            .with(Series::line("exact value", 6, along(&|state| exact.values()[state])).dashed())
            .with(Series::line("learned value", 0, along(&|state| learned.max(state))).scattered());
    let on_path =
        |state| Vec::from_iter(exact.policy().action(state).filter(|_| path[..4].contains(&state)));
    let grid = map("The path, on V*", mdp, exact.values(), on_path);
    lesson.figure(
        2,
        [grid.subtitle("Its top square pays 10, and jumps to the bottom").into(), chart.into()],
    )
}

pub fn v_and_q(lesson: &Lesson) -> Result<Figure> {
    let (mdp, exact) = (&lesson.models[0], solve(&lesson.models[0])?);
    let q = exact.action_values(mdp);
    let quarters = |title: &str, table: &ActionValues| {
        let square = |state: usize| {
            let moves = (0..).map(|action| direction(&mdp.action_label(state, action)));
            let by_move =
                table.row(state).iter().zip(moves).filter_map(|(&value, to)| Some((to?, value)));
            Square { by_move: by_move.collect(), ..Square::default() }
        };
        let layout = mdp.layout().expect("the lesson's model is a grid");
        GridMap::new(title, layout, (0..mdp.states()).map(square).collect())
    };
    let mut maps = [
        greedy_map("V*(s)", mdp, &q).subtitle("One number for each state"),
        quarters("Q*(s, a)", &q).subtitle("One number for each move, on the side that it moves to"),
        quarters("The advantage, Q*(s, a) − V*(s)", &q.advantage(exact.values()))
            .subtitle("It is 0 for the best moves"),
    ];
    GridMap::share_colours(&mut maps);
    Ok(lesson.figure(3, maps.map(Panel::from))?.caption("These are the exact values."))
}

pub fn evaluation(lesson: &Lesson) -> Result<Figure> {
    let mdp = &lesson.models[0];
    let (uniform, optimal) = (Policy::uniform(mdp.shape()), solve(mdp)?);
    let random = evaluate(mdp, &uniform)?;
    let mut maps = [
        map("V^π of the random policy", mdp, &random, |_| vec![0, 1, 2, 3]),
        greedy_map("V* of the best policy", mdp, &optimal.action_values(mdp)),
    ];
    GridMap::share_colours(&mut maps);

    let sweep = |values: &Vec<f64>| Some(bellman::expectation_v(mdp, &uniform, values));
    let sweeps = std::iter::successors(Some(vec![0.0; mdp.states()]), sweep).take(41);
    let sweeps = Series::line("policy evaluation", 2, indexed(sweeps.map(|values| values[0])));
    let y = Axis::linear("Estimate of the start's value").between(-8.0, 0.0);
    let solving = Chart::new("Dynamic programming", Axis::linear("Sweeps"), y).with(sweeps);
    let solving = solving.level("V^π", random[0]).level("V*", optimal.values()[0]);
    lesson
        .figure(2, maps.map(Panel::from).into_iter().chain([solving.into()]).chain(lesson.charts()))
}

pub fn truncation(lesson: &Lesson) -> Result<Figure> {
    let (timed, ages) = (&lesson.models[1], lesson.models[0].states());
    let (exact, learned) = (solve(timed)?, lesson.learned(&lesson.configs[2], timed)?);
    let (reached, horizon) = (timed.steps_to_act(None), timed.states() / ages - 1);
    let by_age = (0..ages).flat_map(|age| {
        let states = || (age..timed.states()).step_by(ages);
        let point = |state: usize, value| Point::new((horizon - state / ages) as f64, value);
        let visited = states().filter(|&state| reached[state].is_some());
        [
            Series::line(
                format!("age {age}"),
                age + 2,
                states().map(|s| point(s, exact.values()[s])),
            ),
            Series::line("", age + 2, visited.map(|s| point(s, learned.max(s)))).scattered(),
        ]
    });
    let deadline = Chart::new(
        "A deadline of 5 steps",
        Axis::linear("Steps left"),
        Axis::linear("Value of the forest"),
    )
    .subtitle("Lines are exact, and dots are learned where a run can be")
    .with_all(by_age);
    lesson.figure(2, lesson.charts().chain([deadline.into()]))
}

pub fn discount(lesson: &Lesson) -> Result<Figure> {
    let mut plans = [Vec::new(), Vec::new()];
    for gamma in (25..=45).map(|n| f64::from(n) / 50.0) {
        let mdp = lesson.models[0].clone().with_gamma(gamma).expect("it is a discount");
        for (action, points) in (0..).zip(&mut plans) {
            let always =
                Policy::deterministic(&mdp, vec![action; mdp.states()]).expect("it is legal");
            points.push(Point::new(gamma, evaluate(&mdp, &always)?[0]));
        }
    }
    let [stay, walk] = plans;
    let policies =
        Chart::new("The best policy", Axis::linear("γ"), Axis::log("Value of the start"))
            .with(Series::line("stay for 1 a step", 4, stay))
            .with(Series::line("walk to 10 a step", 6, walk));

    let gamma = lesson.models[1].gamma();
    let horizon = effective_horizon(gamma).round() as i32;
    let weights = |steps: std::ops::Range<i32>| {
        steps.map(|k| Point::new(k.into(), libm::pow(gamma, k.into())))
    };
    let weights = Chart::new(
        format!("No cut-off at γ = {gamma}"),
        Axis::linear("Steps ahead, k"),
        Axis::linear("Weight γᵏ"),
    )
    .with(Series::line("within 1/(1 − γ)", 6, weights(0..horizon)).scattered())
    .with(Series::line("beyond it", 5, weights(horizon..2 * FAR as i32 + 1)).scattered());

    lesson.figure(2, [policies, weights].map(Panel::from).into_iter().chain(lesson.charts()))
}
