//! The grid builder: a map and a few rules become a model.

use crate::{Cell, GridLayout, Labels, Mdp, MdpBuilder, ModelError, Outcome};

/// A move on a grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Direction {
    Up,
    Right,
    Down,
    Left,
}

use Direction::{Down, Left, Right, Up};

impl Direction {
    fn label(self) -> &'static str {
        ["up", "right", "down", "left"][self as usize]
    }

    fn sideways(self) -> [Self; 2] {
        match self {
            Up | Down => [Left, Right],
            Left | Right => [Up, Down],
        }
    }

    /// The square that this move leads to. A move into a wall or the edge stays put.
    #[inline]
    pub(super) fn step(self, map: &GridLayout, square: usize) -> usize {
        let neighbour = match self {
            Up => square.checked_sub(map.width),
            Down => Some(square + map.width).filter(|&below| below < map.cells.len()),
            Left => (!square.is_multiple_of(map.width)).then(|| square - 1),
            Right => Some(square + 1).filter(|right| !right.is_multiple_of(map.width)),
        };
        neighbour.filter(|&to| map.cells[to] != Cell::Wall).unwrap_or(square)
    }
}

/// How an agent moves on a map, and what it is paid. Goals, holes and exits end the episode.
///
/// ```
/// use mdp_core::envs::GridRules;
///
/// let rules = GridRules { slip: 0.2, ..GridRules::GRIDWORLD };
/// let mdp = rules.compile("S.#\n.HG".parse()?, 0.9)?;
/// assert_eq!(mdp.states(), 5); // a wall is not a state
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GridRules {
    /// The reward of a step that enters no goal, hole or exit.
    pub step_reward: f64,
    /// The reward for entering a goal.
    pub goal_reward: f64,
    /// The reward for entering a hole.
    pub hole_reward: f64,
    /// The chance of moving at a right angle to the chosen direction, split evenly between the two.
    pub slip: f64,
    /// The actions, in the order of their numbers.
    pub actions: [Direction; 4],
    /// The limit on the length of a simulated episode.
    pub time_limit: Option<u32>,
}

impl GridRules {
    /// The rules of the 2×3 GridWorld, in which every step costs 1 until the goal.
    pub const GRIDWORLD: Self = Self {
        step_reward: -1.0,
        goal_reward: 0.0,
        hole_reward: -100.0,
        slip: 0.0,
        actions: [Up, Right, Down, Left],
        time_limit: None,
    };

    /// The rules of Gymnasium's FrozenLake, with its numbering of actions.
    pub const FROZEN_LAKE: Self = Self {
        step_reward: 0.0,
        goal_reward: 1.0,
        hole_reward: 0.0,
        slip: 2.0 / 3.0,
        actions: [Left, Down, Right, Up],
        time_limit: None,
    };

    /// The model of `map`. Episodes start on any start square, or with none, on any floor square.
    pub fn compile(&self, map: GridLayout, gamma: f64) -> Result<Mdp, ModelError> {
        self.compile_with(map, gamma, |map, square, direction| {
            let to = direction.step(map, square);
            (to, self.reward_for(map.cells[to]))
        })
    }

    pub(super) fn reward_for(&self, entered: Cell) -> f64 {
        match entered {
            Cell::Goal => self.goal_reward,
            Cell::Hole => self.hole_reward,
            Cell::Exit(reward) => reward,
            Cell::Floor | Cell::Start | Cell::Wall => self.step_reward,
        }
    }

    /// The same, where `travel` gives the square and the reward that a move leads to.
    pub(super) fn compile_with(
        &self,
        map: GridLayout,
        gamma: f64,
        travel: impl Fn(&GridLayout, usize, Direction) -> (usize, f64),
    ) -> Result<Mdp, ModelError> {
        if !map.is_rectangle() {
            return Err(ModelError::Ragged);
        }
        let cells = || map.cells.iter().copied().filter(|&cell| cell != Cell::Wall);
        let states = cells().count();
        let mut builder = MdpBuilder::new(gamma);
        builder.reserve(states, 4 * states, states * if self.slip > 0.0 { 12 } else { 4 })?;
        let state_at: Vec<u32> =
            map.squares().map(|(_, state)| state.map_or(u32::MAX, |s| s as u32)).collect();

        for (square, &cell) in map.cells.iter().enumerate().filter(|(_, c)| **c != Cell::Wall) {
            builder.state();
            if matches!(cell, Cell::Goal | Cell::Hole | Cell::Exit(_)) {
                continue;
            }
            let arrivals = [Up, Right, Down, Left].map(|direction| travel(&map, square, direction));
            let outcome = |direction: Direction, probability| {
                let (to, reward) = arrivals[direction as usize];
                Outcome::to(state_at[to] as usize, probability, reward)
            };
            for (id, &ahead) in self.actions.iter().enumerate() {
                let [one, other] = ahead.sideways().map(|side| outcome(side, self.slip / 2.0));
                builder.action(id, [outcome(ahead, 1.0 - self.slip), one, other]);
            }
        }

        let starts = cells().filter(|&cell| cell == Cell::Start).count();
        if starts > 0 {
            let share = |cell| f64::from(cell == Cell::Start) / starts as f64;
            builder.start(cells().map(share).collect());
        }
        builder.labels(Labels::default(), Labels::named(self.actions.map(Direction::label)));
        builder.time_limit(self.time_limit).layout(map);
        builder.build()
    }
}
