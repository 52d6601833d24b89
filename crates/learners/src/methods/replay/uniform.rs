//! Uniform replay: [Q-planning](crate::methods::planning) on steps drawn from memory.

use mdp_core::random::Word;

use super::buffer::ReplayBuffer;
use crate::agent::Experience;
use crate::lanes::prefetch;
use crate::methods::planning::SampleModel;
use crate::methods::sample::Sample;

impl SampleModel for ReplayBuffer<Sample> {
    #[inline(always)]
    fn record(&mut self, step: &Experience) {
        self.push(Sample::of(step));
    }

    #[inline(always)]
    fn draw(&self, word: Word) -> Sample {
        self[word.second().below(self.len())]
    }

    #[inline(always)]
    fn prefetch(&self, word: Word) {
        prefetch(self, word.second().below(self.len()), 1);
    }
}
