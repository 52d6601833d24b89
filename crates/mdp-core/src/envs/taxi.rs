//! Dietterich's Taxi, with Gymnasium's numbering of states and actions.

use crate::settings::Settings;
use crate::{LoadError, Mdp, Model, Outcome};

/// The row and column of the stands: red, green, yellow and blue.
const STANDS: [(usize, usize); 4] = [(0, 0), (0, 4), (4, 0), (4, 3)];
/// The squares that have a wall on their east side.
const EAST_WALLS: [(usize, usize); 6] = [(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)];
/// The passenger is at a stand, numbered from 0, or here.
const ON_BOARD: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Scene {
    taxi: (usize, usize),
    passenger: usize,
    destination: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum TaxiAction {
    South,
    North,
    East,
    West,
    Pickup,
    Dropoff,
}

struct Taxi {
    gamma: f64,
}

pub fn build(_: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    Ok(Taxi { gamma }.compile()?)
}

impl Model for Taxi {
    type State = Scene;
    type Action = TaxiAction;

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn starts(&self) -> Vec<(Scene, f64)> {
        let mut waiting = self.listed_states();
        waiting.retain(|scene| ![ON_BOARD, scene.destination].contains(&scene.passenger));
        waiting.iter().map(|&scene| (scene, 1.0 / waiting.len() as f64)).collect()
    }

    fn actions(&self, _: &Scene) -> Vec<TaxiAction> {
        use TaxiAction::*;
        vec![South, North, East, West, Pickup, Dropoff]
    }

    fn outcomes(&self, &scene: &Scene, action: &TaxiAction) -> Vec<Outcome<Scene>> {
        let (row, col) = scene.taxi;
        let drive = |taxi| Outcome::to(Scene { taxi, ..scene }, 1.0, -1.0);
        let stand = STANDS.iter().position(|&stand| stand == scene.taxi);
        vec![match (action, stand) {
            (TaxiAction::South, _) if row < 4 => drive((row + 1, col)),
            (TaxiAction::North, _) if row > 0 => drive((row - 1, col)),
            (TaxiAction::East, _) if col < 4 && !EAST_WALLS.contains(&(row, col)) => {
                drive((row, col + 1))
            }
            (TaxiAction::West, _) if col > 0 && !EAST_WALLS.contains(&(row, col - 1)) => {
                drive((row, col - 1))
            }
            (TaxiAction::Pickup, Some(stand)) if scene.passenger == stand => {
                Outcome::to(Scene { passenger: ON_BOARD, ..scene }, 1.0, -1.0)
            }
            (TaxiAction::Dropoff, Some(stand)) if scene.passenger == ON_BOARD => {
                let next = Scene { passenger: stand, ..scene };
                if stand == scene.destination {
                    Outcome::ending_in(next, 1.0, 20.0)
                } else {
                    Outcome::to(next, 1.0, -1.0)
                }
            }
            (TaxiAction::Pickup | TaxiAction::Dropoff, _) => Outcome::to(scene, 1.0, -10.0),
            _ => drive(scene.taxi),
        }]
    }

    fn listed_states(&self) -> Vec<Scene> {
        let decode = |n: usize| Scene {
            taxi: (n / 100, n / 20 % 5),
            passenger: n / 4 % 5,
            destination: n % 4,
        };
        (0..500).map(decode).collect()
    }

    fn time_limit(&self) -> Option<u32> {
        Some(200)
    }

    fn state_label(&self, &Scene { taxi: (row, col), passenger, destination }: &Scene) -> String {
        (row * 100 + col * 20 + passenger * 4 + destination).to_string()
    }

    fn action_label(&self, action: &TaxiAction) -> String {
        format!("{action:?}").to_lowercase()
    }
}
