//! Draws a slot in proportion to its weight, in logarithmic time.

use mdp_core::random::Draw;

/// A binary tree whose leaves are the weights, and whose other nodes are the sums of their children.
///
/// Node `i` has children `2i` and `2i + 1`, and the root is node 1. It grows as slots are set.
pub struct SumTree {
    nodes: Vec<f64>,
}

impl SumTree {
    pub fn new() -> Self {
        Self { nodes: vec![0.0; 2] }
    }

    fn leaves(&self) -> usize {
        self.nodes.len() / 2
    }

    pub fn total(&self) -> f64 {
        self.nodes[1]
    }

    pub fn get(&self, slot: usize) -> f64 {
        self.nodes[self.leaves() + slot]
    }

    pub fn set(&mut self, slot: usize, weight: f64) {
        while slot >= self.leaves() {
            self.double();
        }
        // Each sum is worked out afresh. Adding the change instead would let rounding pile up.
        let (mut node, mut sum) = (self.leaves() + slot, weight);
        while node > 1 {
            self.nodes[node] = sum;
            sum += self.nodes[node ^ 1];
            node /= 2;
        }
        self.nodes[1] = sum;
    }

    /// For each draw, a slot of positive weight if there is one. The descents overlap.
    #[inline(always)]
    pub fn sample<const N: usize>(&self, draws: [Draw; N]) -> [usize; N] {
        let (mut nodes, mut points) = ([1; N], draws.map(|draw| draw.unit() * self.total()));
        for _ in 0..self.leaves().ilog2() {
            for (node, point) in nodes.iter_mut().zip(&mut points) {
                let [left, right] = self.nodes.as_chunks().0[*node];
                // Rounding can leave the point past the last weight, so an empty side is never entered.
                let go_right = usize::from((*point >= left) & (right > 0.0));
                *point -= left * [0.0, 1.0][go_right];
                *node = 2 * *node + go_right;
            }
        }
        nodes.map(|node| node - self.leaves())
    }

    fn double(&mut self) {
        let leaves = self.leaves();
        self.nodes.resize(4 * leaves, 0.0);
        self.nodes.copy_within(leaves..2 * leaves, 2 * leaves);
        for node in (1..2 * leaves).rev() {
            self.nodes[node] = self.nodes[2 * node] + self.nodes[2 * node + 1];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_weight_leaves_no_drift() {
        let mut tree = SumTree::new();
        tree.set(0, 1.0);
        tree.set(1, 1e17);
        tree.set(1, 0.0);
        assert_eq!(tree.total(), 1.0);
        assert_eq!(tree.sample([Draw(u32::MAX)])[0], 0);
    }

    #[test]
    fn draws_follow_the_weights_at_any_capacity_and_skip_empty_slots() {
        for capacity in 1..=13 {
            let weight = |slot: usize| ((slot + 1) % 3) as f64;
            let mut tree = SumTree::new();
            (0..capacity).for_each(|slot| tree.set(slot, weight(slot)));
            assert_eq!(tree.total(), (0..capacity).map(weight).sum::<f64>());
            let mut counts = vec![0.0; capacity];
            for draw in (0..4096).map(|i| Draw(i << 20)) {
                counts[tree.sample([draw])[0]] += 1.0;
            }
            for (slot, count) in counts.into_iter().enumerate() {
                assert!((count - 4096.0 * weight(slot) / tree.total()).abs() < 1.0);
            }
            assert!(weight(tree.sample([Draw(u32::MAX)])[0]) > 0.0);
        }
    }
}
