//! Dietterich's Taxi, with Gymnasium's numbering of states and actions.

use crate::settings::Settings;
use crate::{Labels, LoadError, Mdp, MdpBuilder, Outcome};

/// The row and column of the stands: red, green, yellow and blue.
const STANDS: [(usize, usize); 4] = [(0, 0), (0, 4), (4, 0), (4, 3)];
/// The squares that have a wall on their east side.
const EAST_WALLS: [(usize, usize); 6] = [(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)];
/// The passenger is at a stand, numbered from 0, or here.
const ON_BOARD: usize = 4;
const ACTIONS: [&str; 6] = ["south", "north", "east", "west", "pickup", "dropoff"];

#[derive(Debug, Clone, Copy)]
struct Scene {
    taxi: (usize, usize),
    passenger: usize,
    destination: usize,
}

pub fn build(_: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let (mut builder, mut start) = (MdpBuilder::new(gamma), Vec::new());
    for scene in (0..500).map(Scene::decode) {
        builder.state();
        for (id, action) in ACTIONS.into_iter().enumerate() {
            builder.action(id, [scene.step(action).map(Scene::encode)]);
        }
        // An episode starts in any of the 300 scenes in which the passenger waits for a ride.
        let is_waiting = ![ON_BOARD, scene.destination].contains(&scene.passenger);
        start.push(f64::from(is_waiting) / 300.0);
    }
    builder.start(start).time_limit(Some(200)).labels(Labels::default(), Labels::named(ACTIONS));
    Ok(builder.build()?)
}

impl Scene {
    fn decode(n: usize) -> Self {
        Self { taxi: (n / 100, n / 20 % 5), passenger: n / 4 % 5, destination: n % 4 }
    }

    fn encode(self) -> usize {
        self.taxi.0 * 100 + self.taxi.1 * 20 + self.passenger * 4 + self.destination
    }

    fn step(self, action: &str) -> Outcome<Self> {
        let (row, col) = self.taxi;
        let drive = |taxi| Outcome::to(Self { taxi, ..self }, 1.0, -1.0);
        let with_passenger = |passenger| Self { passenger, ..self };
        let is_on_board = self.passenger == ON_BOARD;
        match (action, STANDS.iter().position(|&stand| stand == self.taxi)) {
            ("south", _) if row < 4 => drive((row + 1, col)),
            ("north", _) if row > 0 => drive((row - 1, col)),
            ("east", _) if col < 4 && !EAST_WALLS.contains(&(row, col)) => drive((row, col + 1)),
            ("west", _) if col > 0 && !EAST_WALLS.contains(&(row, col - 1)) => {
                drive((row, col - 1))
            }
            ("pickup", Some(stand)) if self.passenger == stand => {
                Outcome::to(with_passenger(ON_BOARD), 1.0, -1.0)
            }
            ("dropoff", Some(stand)) if is_on_board && stand == self.destination => {
                Outcome::ending_in(with_passenger(stand), 1.0, 20.0)
            }
            ("dropoff", Some(stand)) if is_on_board => {
                Outcome::to(with_passenger(stand), 1.0, -1.0)
            }
            ("pickup" | "dropoff", _) => Outcome::to(self, 1.0, -10.0),
            _ => drive(self.taxi),
        }
    }
}
