//! The figures of six common confusions.

use mdp_core::{ActionValues, Policy, bellman, effective_horizon};

use super::custom::FAR;
use super::lesson::{Lesson, chart, evaluate, greedy_map, indexed, map, solve};
use crate::Result;
use crate::figure::{Axis, Chart, Figure, GridMap, Panel, Point, Series, Square, direction};

pub fn observation(lesson: &Lesson) -> Result<Figure> {
    let mdp = &lesson.models[0];
    let (exact, learned) = (solve(mdp)?.action_values(mdp), lesson.learned(1, mdp)?);
    let mut maps = [
        greedy_map("The exact answer", mdp, &exact)
            .subtitle("The two squares marked A need opposite actions"),
        greedy_map("Learned from observations", mdp, &learned)
            .subtitle("Both A get one action, so the policy never reaches G"),
    ]
    .map(|map| map.lettered((0, 1), 'A').lettered((2, 1), 'A'));
    GridMap::share_colours(&mut maps);
    Ok(lesson.before_charts(3, maps))
}

pub fn reward_and_return(lesson: &Lesson) -> Result<Figure> {
    const START: usize = 21;
    let (mdp, exact) = (&lesson.models[0], solve(&lesson.models[0])?);
    let learned = lesson.learned(0, mdp)?;
    let outcome =
        |state| mdp.outcomes(mdp.shape().pair(state, exact.policy().action(state)?)).next();
    let path = std::iter::successors(Some(START), |&state| Some(outcome(state)?.next));
    let path: Vec<usize> = path.take(16).collect();
    let along = |value: &dyn Fn(usize) -> f64| indexed(path.iter().map(|&state| value(state)));

    let rewards = along(&|state| outcome(state).map_or(0.0, |outcome| outcome.reward));
    let episode = chart("Along one episode", "Step", "Reward or value")
        .subtitle("Each bar is the reward for leaving that step's state")
        .with(Series::line("reward", 1, rewards).bars())
        .with(Series::line("exact value", 6, along(&|state| exact.values()[state])).dashed())
        .with(Series::line("learned value", 0, along(&|state| learned.max(state))).scattered());
    let on_path = |s| Vec::from_iter(exact.policy().action(s).filter(|_| path[..4].contains(&s)));
    let grid = map("The path, on V*", mdp, exact.values(), on_path)
        .subtitle("Its top square pays 10, and jumps to the bottom");
    Ok(lesson.figure(2, [Panel::from(grid), episode.into()]))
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
    Ok(lesson.figure(3, maps).caption("These are the exact values."))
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
    Ok(lesson.before_charts(2, maps.into_iter().map(Panel::from).chain([solving.into()])))
}

pub fn truncation(lesson: &Lesson) -> Result<Figure> {
    let (timed, ages) = (&lesson.models[1], lesson.models[0].states());
    let (exact, learned) = (solve(timed)?, lesson.learned(2, timed)?);
    let (reached, horizon) = (timed.steps_to_act(None), timed.states() / ages - 1);
    let by_age = (0..ages).flat_map(|age| {
        let states = || (age..timed.states()).step_by(ages);
        let point = |state: usize, value| Point::new((horizon - state / ages) as f64, value);
        let visited = states().filter(|&state| reached[state].is_some());
        let exact = states().map(|state| point(state, exact.values()[state]));
        let learned = visited.map(|state| point(state, learned.max(state)));
        [
            Series::line(format!("age {age}"), age + 2, exact),
            Series::line("", age + 2, learned).scattered(),
        ]
    });
    let deadline = chart("A deadline of 5 steps", "Steps left", "Value of the forest")
        .subtitle("Lines are exact, and dots are learned where a run can be")
        .with_all(by_age);
    Ok(lesson.figure(2, lesson.charts().chain([deadline.into()])))
}

pub fn discount(lesson: &Lesson) -> Result<Figure> {
    let mut plans = [Vec::new(), Vec::new()];
    for gamma in (25..=45).map(|n| f64::from(n) / 50.0) {
        let mdp = lesson.models[0].clone().with_gamma(gamma).expect("it is a discount");
        for (action, points) in (0..).zip(&mut plans) {
            let always = Policy::of_actions(mdp.shape().clone(), |_| action);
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
    let weight = |k: i32| Point::new(k.into(), libm::pow(gamma, k.into()));
    let weights = chart(&format!("No cut-off at γ = {gamma}"), "Steps ahead, k", "Weight γᵏ")
        .with(Series::line("within 1/(1 − γ)", 6, (0..horizon).map(weight)).scattered())
        .with(Series::line("beyond it", 5, (horizon..=2 * FAR as i32).map(weight)).scattered());
    Ok(lesson.before_charts(2, [policies, weights]))
}
