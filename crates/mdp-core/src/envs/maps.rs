//! The built-in grids: the GridWorld, and those that have a fixed map.

use rand::RngExt;

use super::grid::Direction::{Down, Left, Right, Up};
use super::{Direction, GridRules, probability, reward};
use crate::graph::{NONE, distances};
use crate::random::{Role, Seed};
use crate::settings::{SettingError, Settings};
use crate::{Cell, GridLayout, Labels, LoadError, MAX_STATES, Mdp, MdpBuilder, Outcome};

/// The GridWorld: from the top left corner to the bottom right one, past random walls.
pub fn gridworld(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let rows: usize = settings.number("rows", 2, 1..=MAX_STATES)?;
    let cols = settings.number("cols", 3, 1..=MAX_STATES)?;
    let walls = probability(settings, "walls", 0.0)?;
    let seed = settings.number("seed", 0, 0..=u64::MAX)?;
    let squares = rows.saturating_mul(cols);
    MdpBuilder::check_size(squares, 0)?;
    if squares == 1 {
        return Err(settings.refuse("cols", "a start and a goal need two squares").into());
    }

    let mut map = GridLayout { width: cols, cells: vec![Cell::Floor; squares] };
    if walls > 0.0 {
        scatter_walls(&mut map, walls, seed);
        fill_pockets(&mut map);
    }
    (map.cells[0], map.cells[squares - 1]) = (Cell::Start, Cell::Goal);
    Ok(rules(settings, &map, GridRules::GRIDWORLD)?.compile(map, gamma)?)
}

/// Walls each square with chance `share`, but keeps one random path from corner to corner open.
fn scatter_walls(map: &mut GridLayout, share: f64, seed: u64) {
    let mut generator = Seed::new(seed, 0).generator(Role::Model);
    for cell in &mut map.cells[1..] {
        if generator.random_bool(share) {
            *cell = Cell::Wall;
        }
    }
    let (mut square, mut downs, mut rights) = (0, map.height() as u32 - 1, map.width as u32 - 1);
    while downs + rights > 0 {
        if generator.random_ratio(downs, downs + rights) {
            (square, downs) = (square + map.width, downs - 1);
        } else {
            (square, rights) = (square + 1, rights - 1);
        }
        map.cells[square] = Cell::Floor;
    }
}

/// Walls up every square that is cut off from the corners, so that all states can reach the goal.
fn fill_pockets(map: &mut GridLayout) {
    let neighbours = |square| GridRules::GRIDWORLD.actions.map(|to| to.step(map, square));
    let steps = distances(map.cells.len(), [0], neighbours);
    map.cells =
        steps.iter().map(|&steps| if steps == NONE { Cell::Wall } else { Cell::Floor }).collect();
}

fn map(rows: &[&str]) -> GridLayout {
    rows.join("\n").parse().expect("a built-in map is well formed")
}

/// `defaults`, with the slip and the rewards that the user has set and `map` has a use for.
fn rules(
    settings: &mut Settings,
    map: &GridLayout,
    defaults: GridRules,
) -> Result<GridRules, SettingError> {
    let mut rules = GridRules {
        slip: probability(settings, "slip", defaults.slip)?,
        step_reward: reward(settings, "step_reward", defaults.step_reward)?,
        goal_reward: reward(settings, "goal_reward", defaults.goal_reward)?,
        ..defaults
    };
    if map.cells.contains(&Cell::Hole) {
        rules.hole_reward = reward(settings, "hole_reward", defaults.hole_reward)?;
    }
    Ok(rules)
}

/// Every step costs 1, the last one included.
const SHORTEST_PATH: GridRules = GridRules { goal_reward: -1.0, ..GridRules::GRIDWORLD };
/// Nothing is paid until the goal.
const SPARSE: GridRules = GridRules { step_reward: 0.0, goal_reward: 1.0, ..GridRules::GRIDWORLD };

/// The short way runs between pits, and the long way is sheltered by walls.
pub fn slippery_grid(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    #[rustfmt::skip]
    let map = map(&[
        "S.........",
        "..####.#..",
        "...H...#..",
        ".#...H....",
        ".#.H...##.",
        ".#...H....",
        "...H....H.",
        ".###..H...",
        "....#.....",
        ".H.....#.G",
    ]);
    let defaults =
        GridRules { slip: 0.2, goal_reward: 20.0, hole_reward: -30.0, ..GridRules::GRIDWORLD };
    Ok(rules(settings, &map, defaults)?.compile(map, gamma)?)
}

/// Sutton and Barto, Example 3.5. Any action jumps from A to A′ for 10, and from B to B′ for 5.
pub fn jumps(_: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    const A: usize = 1;
    const B: usize = 3;
    let travel = |map: &GridLayout, square, direction: Direction| match square {
        A => (A + 4 * map.width, 10.0),
        B => (B + 2 * map.width, 5.0),
        _ => {
            let to = direction.step(map, square);
            (to, if to == square { -1.0 } else { 0.0 })
        }
    };
    Ok(GridRules::GRIDWORLD.compile_with(map(&["....."; 5]), gamma, travel)?)
}

/// Sutton and Barto, Example 4.1.
pub fn corners(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let map = map(&["G...", "....", "....", "...G"]);
    Ok(rules(settings, &map, SHORTEST_PATH)?.compile(map, gamma)?)
}

/// Sutton and Barto, Example 6.6. A fall does not end the episode.
pub fn cliff(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    const START: usize = 36;
    let map = map(&["............", "............", "............", "SHHHHHHHHHHG"]);
    let rules = rules(settings, &map, SHORTEST_PATH)?;
    Ok(rules.compile_with(map, gamma, |map, square, direction| {
        let to = direction.step(map, square);
        let entered = map.cells[to];
        (if entered == Cell::Hole { START } else { to }, rules.reward_for(entered))
    })?)
}

/// Sutton and Barto, Example 6.5. The wind of the column that a move leaves lifts the agent.
pub fn windy(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    const WIND: [usize; 10] = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0];
    let mut rows = [".........."; 7];
    rows[3] = "S......G..";
    let map = map(&rows);
    let rules = rules(settings, &map, SHORTEST_PATH)?;
    Ok(rules.compile_with(map, gamma, |map, square, direction| {
        let (row, col) = ((square / map.width) as isize, square % map.width);
        let climb = isize::from(direction == Direction::Up) + WIND[col] as isize;
        let row = (row + isize::from(direction == Direction::Down) - climb).clamp(0, 6) as usize;
        let to = row * map.width + direction.step(map, square) % map.width;
        (to, rules.reward_for(map.cells[to]))
    })?)
}

/// Sutton and Barto, Example 8.1.
pub fn dyna_maze(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    #[rustfmt::skip]
    let map = map(&[
        ".......#G",
        "..#....#.",
        "S.#....#.",
        "..#......",
        ".....#...",
        ".........",
    ]);
    Ok(rules(settings, &map, SPARSE)?.compile(map, gamma)?)
}

/// The rooms of Sutton, Precup and Singh (1999), crossed from corner to corner.
pub fn four_rooms(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    #[rustfmt::skip]
    let map = map(&[
        "S....#.....",
        ".....#.....",
        "...........",
        ".....#.....",
        ".....#.....",
        "#.####.....",
        ".....###.##",
        ".....#.....",
        ".....#.....",
        "...........",
        ".....#....G",
    ]);
    Ok(rules(settings, &map, GridRules { slip: 1.0 / 3.0, ..SPARSE })?.compile(map, gamma)?)
}

/// Gymnasium's two maps, with their time limits.
pub fn frozen_lake(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    const SMALL: &[&str] = &["SFFF", "FHFH", "FFFH", "HFFG"];
    const LARGE: &[&str] = &[
        "SFFFFFFF", "FFFFFFFF", "FFFHFFFF", "FFFFFHFF", "FFFHFFFF", "FHHFFFHF", "FHFFHFHF",
        "FFFHFFFG",
    ];
    let (rows, limit) = settings.choice("size", &[("4", (SMALL, 100)), ("8", (LARGE, 200))])?;
    let (map, defaults) =
        (map(rows), GridRules { time_limit: Some(limit), ..GridRules::FROZEN_LAKE });
    Ok(rules(settings, &map, defaults)?.compile(map, gamma)?)
}

/// The noisy 3×3 grid of van Hasselt's *Double Q-learning* (2010).
///
/// A move pays −12 or +10 with equal chance. In the goal any action pays 5 and ends the episode, so
/// the best episode takes five steps and earns 0.2 a step.
pub fn noisy_grid(_: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let map = map(&["..G", "...", "S.."]);
    let (moves, mut builder) = ([Up, Right, Down, Left], MdpBuilder::new(gamma));
    for (square, &cell) in map.cells.iter().enumerate() {
        builder.state();
        for (action, direction) in moves.into_iter().enumerate() {
            let next = direction.step(&map, square);
            match cell {
                Cell::Goal => builder.action(action, [Outcome::ending_in(square, 1.0, 5.0)]),
                _ => builder.action(action, [-12.0, 10.0].map(|pay| Outcome::to(next, 0.5, pay))),
            };
        }
    }
    builder.start(map.cells.iter().map(|&cell| f64::from(cell == Cell::Start)).collect());
    builder.labels(Labels::default(), Labels::named(["up", "right", "down", "left"]));
    builder.layout(map);
    Ok(builder.build()?)
}
