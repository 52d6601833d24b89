//! Jack's car rental (Sutton and Barto, Example 4.2).
//!
//! A state counts the cars at two sites in the evening, and is labelled `first+second`. An action
//! moves cars from the first site to the second, or back if it is negative. The Poisson tails are
//! summed, not cut off. A transition pays the mean of the takings that can go with it.

use super::reward;
use crate::settings::Settings;
use crate::{LoadError, Mdp, Model, Outcome};

struct CarRental {
    capacity: i32,
    max_move: i32,
    rent: f64,
    move_cost: f64,
    sites: [Site; 2],
    gamma: f64,
}

pub fn build(settings: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    let capacity = settings.number("capacity", 20, 1..=40)?;
    let model = CarRental {
        capacity,
        max_move: settings.number("max_move", 5, 0..=40)?,
        rent: reward(settings, "rent", 10.0)?,
        move_cost: reward(settings, "move_cost", 2.0)?,
        sites: [Site::new(capacity as usize, 3.0, 3.0), Site::new(capacity as usize, 4.0, 2.0)],
        gamma,
    };
    Ok(model.compile()?)
}

/// One way for a day to end at a site.
#[derive(Clone, Copy, Default)]
struct Evening {
    probability: f64,
    /// The mean number of cars rented, given this ending.
    rented: f64,
}

/// A day at one site, by the number of cars in the morning and then in the evening.
struct Site(Vec<Vec<Evening>>);

impl Site {
    fn new(capacity: usize, mean_requests: f64, mean_returns: f64) -> Self {
        let day = |morning: usize| {
            let mut evenings = vec![Evening::default(); capacity + 1];
            for (rented, p) in capped_poisson(mean_requests, morning) {
                let left = morning - rented;
                for (returned, q) in capped_poisson(mean_returns, capacity - left) {
                    evenings[left + returned].probability += p * q;
                    evenings[left + returned].rented += p * q * rented as f64;
                }
            }
            evenings.iter_mut().for_each(|evening| evening.rented /= evening.probability);
            evenings
        };
        Self((0..=capacity).map(day).collect())
    }
}

/// The distribution of min(X, `cap`), where X is Poisson.
fn capped_poisson(mean: f64, cap: usize) -> impl Iterator<Item = (usize, f64)> {
    /// The terms after this many are below the precision of the sum.
    const TAIL_TERMS: usize = 40;
    let mut masses = (1..).scan(libm::exp(-mean), move |mass, k| {
        Some(std::mem::replace(mass, *mass * mean / f64::from(k)))
    });
    let mut capped: Vec<f64> = masses.by_ref().take(cap).collect();
    capped.push(masses.take(TAIL_TERMS).sum());
    capped.into_iter().enumerate()
}

impl Model for CarRental {
    type State = (i32, i32);
    type Action = i32;

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn starts(&self) -> Vec<((i32, i32), f64)> {
        vec![((self.capacity / 2, self.capacity / 2), 1.0)]
    }

    fn actions(&self, &(first, second): &(i32, i32)) -> Vec<i32> {
        (-second.min(self.max_move)..=first.min(self.max_move)).collect()
    }

    fn outcomes(&self, &(first, second): &(i32, i32), &moved: &i32) -> Vec<Outcome<(i32, i32)>> {
        let evenings = |site: usize, cars: i32| {
            (0..).zip(&self.sites[site].0[cars.min(self.capacity) as usize])
        };
        let cost = self.move_cost * f64::from(moved.abs());
        let mut outcomes = Vec::new();
        for (cars, one) in evenings(0, first - moved) {
            outcomes.extend(evenings(1, second + moved).map(|(others, two)| {
                let takings = self.rent * (one.rented + two.rented);
                Outcome::to((cars, others), one.probability * two.probability, takings - cost)
            }));
        }
        outcomes
    }

    fn listed_states(&self) -> Vec<(i32, i32)> {
        let counts = || 0..=self.capacity;
        counts().flat_map(|first| counts().map(move |second| (first, second))).collect()
    }

    fn state_label(&self, (first, second): &(i32, i32)) -> String {
        format!("{first}+{second}")
    }
}
