//! The built-in grids that have a fixed map.

use super::{Direction, GridRules, probability, reward};
use crate::settings::{SettingError, Settings};
use crate::{Cell, GridLayout, LoadError, Mdp};

fn map(rows: &[&str]) -> GridLayout {
    rows.join("\n").parse().expect("a built-in map is well formed")
}

/// `defaults`, with the slip and the rewards that the user has set and `map` has a use for.
pub fn rules(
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
