//! Random streams. Every saved number depends on this file, and a test pins its output.
//!
//! ChaCha derives an independent stream from a master seed, a run's index and a role. A step costs
//! less than a ChaCha word does, so the step loop draws from xoshiro256++, seeded from that stream.

use std::convert::Infallible;
use std::ops::{BitXor, Shl, Shr};

use rand::{Rng, SeedableRng, TryRng};
use rand_chacha::ChaCha8Rng;

/// What a stream is for. Roles are independent, so learners that draw differently still meet
/// the same world.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Outcomes and start states.
    World = 0,
    /// The choice of actions.
    Agent = 1,
    /// Replay, planning and any other draws within an update.
    Planning = 2,
    /// The generation of random models.
    Model = 3,
    /// Resampling for confidence intervals.
    Bootstrap = 4,
}

/// Identifies the randomness of one run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seed {
    master: u64,
    index: u64,
    tuning: bool,
}

impl Seed {
    /// The `index`th seed under `master`.
    pub fn new(master: u64, index: u64) -> Self {
        Self { master, index, tuning: false }
    }

    /// The counterpart of this seed for choosing settings. It shares no stream with a reported run.
    pub fn for_tuning(self) -> Self {
        Self { tuning: true, ..self }
    }

    /// The ChaCha generator for `role`.
    pub fn generator(self, role: Role) -> ChaCha8Rng {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&self.master.to_le_bytes());
        (key[8], key[9]) = (role as u8, u8::from(self.tuning));
        let mut generator = ChaCha8Rng::from_seed(key);
        generator.set_stream(self.index);
        generator
    }

    /// The step-loop stream for `role`.
    pub fn stream(self, role: Role) -> Stream {
        let mut generator = self.generator(role);
        Stream { state: std::array::from_fn(|_| generator.next_u64()) }
    }
}

/// xoshiro256++ (Blackman and Vigna). The state is public so that many can advance side by side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stream {
    /// The four words of state, not all zero.
    pub state: [u64; 4],
}

impl Stream {
    /// The next 64 bits.
    #[inline(always)]
    pub fn word(&mut self) -> Word {
        Word(xoshiro(&mut self.state, u64::wrapping_add))
    }
}

/// So that rand's distributions can draw from it.
impl TryRng for Stream {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.word().second().0)
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.word().0)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill_with(|| self.word().0 as u8);
        Ok(())
    }
}

/// One step of xoshiro256++, on 64-bit words or on vectors of them. `add` must wrap.
#[inline(always)]
pub fn xoshiro<T>(state: &mut [T; 4], add: impl Fn(T, T) -> T) -> T
where
    T: Copy + BitXor<Output = T> + Shl<u32, Output = T> + Shr<u32, Output = T>,
{
    let [a, b, c, d] = *state;
    let rotate_left = |word: T, bits: u32| (word << bits) ^ (word >> (64 - bits));
    let word = add(rotate_left(add(a, d), 23), a);
    let (c, d) = (c ^ a, d ^ b);
    *state = [a ^ d, b ^ c, c ^ (b << 17), rotate_left(d, 45)];
    word
}

/// 64 random bits: enough for two decisions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Word(pub u64);

impl Word {
    /// The bits for the first decision.
    pub fn first(self) -> Draw {
        Draw(self.0 as u32)
    }

    /// The bits for the second decision.
    pub fn second(self) -> Draw {
        Draw((self.0 >> 32) as u32)
    }
}

/// 32 random bits: enough for one decision.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Draw(pub u32);

impl Draw {
    /// The number of different draws.
    pub const RANGE: f64 = (1u64 << 32) as f64;

    /// A uniform number in [0, 1).
    pub fn unit(self) -> f64 {
        f64::from(self.0) / Self::RANGE
    }

    /// The number of draws whose [`unit`](Self::unit) is below `probability`.
    pub fn count_below(probability: f64) -> i64 {
        let scaled = probability * Self::RANGE;
        scaled as i64 + i64::from((scaled as i64 as f64) < scaled)
    }

    /// A uniform index below `count`.
    pub fn below(self, count: usize) -> usize {
        ((u64::from(self.0) * u64::from(count as u32)) >> 32) as usize
    }

    /// An index drawn in proportion to `weights`, which sum to `total`. A weight of 0 is never drawn.
    #[inline]
    pub fn weighted(self, weights: &[f64], total: f64) -> usize {
        let point = self.unit() * total;
        let (mut before, mut chosen) = (0.0, 0);
        for (index, &weight) in weights.iter().enumerate() {
            chosen =
                std::hint::select_unpredictable((before <= point) & (weight > 0.0), index, chosen);
            before += weight;
        }
        chosen
    }
}
