//! Blackjack with an infinite deck (Sutton and Barto, Example 5.1).
//!
//! The player acts on sums from 12 to 21, since hitting below that is free. The dealer sticks on 17.
//! A natural counts as any other 21. A state is labelled like `soft-13-vs-2`, where soft means
//! that an ace counts as 11.

use crate::settings::Settings;
use crate::{LoadError, Mdp, Model, Outcome};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Hand {
    sum: u8,
    soft: bool,
}

impl Hand {
    fn with(self, card: u8) -> Self {
        let hard_sum = self.sum - 10 * u8::from(self.soft) + card;
        let soft = (self.soft || card == 1) && hard_sum <= 11;
        Self { sum: hard_sum + 10 * u8::from(soft), soft }
    }

    /// The hands that this one can become by drawing up to `enough`, with their probabilities.
    fn drawn_to(self, enough: u8) -> Vec<(Self, f64)> {
        let mut hands = vec![(self, 1.0)];
        while let Some(short) = hands.iter().position(|(hand, _)| hand.sum < enough) {
            let (hand, p) = hands.remove(short);
            for (next, q) in cards().map(|(card, q)| (hand.with(card), q)) {
                match hands.iter_mut().find(|(other, _)| *other == next) {
                    Some((_, total)) => *total += p * q,
                    None => hands.push((next, p * q)),
                }
            }
        }
        hands
    }
}

/// Each value of a card with its probability. An ace is 1.
fn cards() -> impl Iterator<Item = (u8, f64)> {
    (1..=10).map(|card| (card, if card == 10 { 4.0 / 13.0 } else { 1.0 / 13.0 }))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Deal {
    Playing { player: Hand, showing: u8 },
    Over,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Decision {
    Stick,
    Hit,
}

struct Blackjack {
    gamma: f64,
}

pub fn build(_: &mut Settings, gamma: f64) -> Result<Mdp, LoadError> {
    Ok(Blackjack { gamma }.compile()?)
}

impl Model for Blackjack {
    type State = Deal;
    type Action = Decision;

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn starts(&self) -> Vec<(Deal, f64)> {
        let mut hands = Hand::default().drawn_to(12);
        hands.sort_by_key(|(hand, _)| (hand.soft, hand.sum));
        let deals = |(player, p)| {
            cards().map(move |(showing, q)| (Deal::Playing { player, showing }, p * q))
        };
        hands.into_iter().flat_map(deals).collect()
    }

    fn actions(&self, table: &Deal) -> Vec<Decision> {
        if *table == Deal::Over { vec![] } else { vec![Decision::Stick, Decision::Hit] }
    }

    fn outcomes(&self, table: &Deal, action: &Decision) -> Vec<Outcome<Deal>> {
        let &Deal::Playing { player, showing } = table else { return vec![] };
        let showdown = |(dealer, p): (Hand, f64)| {
            let to_beat = if dealer.sum > 21 { 0 } else { dealer.sum };
            Outcome::to(Deal::Over, p, f64::from(player.sum.cmp(&to_beat) as i8))
        };
        let draw = |(card, p)| match player.with(card) {
            player if player.sum > 21 => Outcome::to(Deal::Over, p, -1.0),
            player => Outcome::to(Deal::Playing { player, showing }, p, 0.0),
        };
        match action {
            Decision::Stick => {
                Hand::default().with(showing).drawn_to(17).into_iter().map(showdown).collect()
            }
            Decision::Hit => cards().map(draw).collect(),
        }
    }

    fn state_label(&self, table: &Deal) -> String {
        let Deal::Playing { player, showing } = table else { return "over".to_owned() };
        let kind = if player.soft { "soft" } else { "hard" };
        let card = if *showing == 1 { "ace".to_owned() } else { showing.to_string() };
        format!("{kind}-{}-vs-{card}", player.sum)
    }

    fn action_label(&self, action: &Decision) -> String {
        format!("{action:?}").to_lowercase()
    }
}
