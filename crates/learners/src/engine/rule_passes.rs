//! Lockstep for a one-step rule, whose update is a vector pass too. Each row is read once, both to
//! learn and to choose.

use fearless_simd::prelude::*;

use super::choices::Way;
use super::lockstep::Lockstep;
use crate::explore::greedy::{Columns, mix};
use crate::lanes::*;
use crate::rule::{Lookahead, Rule, Step, apply};

/// [`Lockstep::advance`] for `rules`, of which there is one for each lane, spare ones too.
pub(crate) fn advance_by_rule<R: Rule>(runs: &mut Lockstep, rules: &mut [R], steps: u64) {
    if runs.choices.way != Way::Greedy {
        return runs.advance(rules, steps);
    }
    vectorize!(runs.level, simd => advance(simd, runs, rules.as_chunks_mut().0, steps));
}

#[inline(always)]
fn advance<S: Simd, R: Rule>(simd: S, runs: &mut Lockstep, rules: &mut [[R; GROUP]], steps: u64) {
    let Lockstep { episodes, agents, choices, entries, .. } = runs;
    let all = groups(simd, episodes.runs());
    let rules = &mut rules[..all.len()];
    for g in all.clone() {
        agents.locate(g, entries, g.ints(&episodes.row) + g.ints(&episodes.action));
        g.put(&mut choices.value, agents.values(g, entries));
    }
    let mut kept = [Lanes::default(); FEW_COLUMNS];
    for _ in 0..steps {
        let timed_out = runs.step(simd, false, |_, _, _| {});
        runs.count();
        runs.agents.visit(simd, &runs.entries);
        with_columns!(simd, runs.agents.width(), columns => {
            // Two passes of about one length overlap better than one that is twice as long.
            let chooses_apart = !R::CHOOSES_FIRST && columns.len() <= FEW_COLUMNS;
            for (g, rules) in all.clone().zip(&mut *rules) {
                let row = learn(g, runs, rules, columns, timed_out);
                if chooses_apart { row.store(g, &mut kept) } else { choose::<S, R>(g, runs, &row) }
            }
            for g in all.clone().take(if chooses_apart { MAX_RUNS } else { 0 }) {
                let row = Columns::load(g, &kept, columns, g.ints(&runs.episodes.actions));
                choose::<S, R>(g, runs, &row);
            }
        });
        runs.tick_alpha();
    }
}

/// Works out each new Q(s,a). Returns the rows of the next choices, as they then will be.
#[inline(always)]
fn learn<'c, S: Simd, R: Rule>(
    g: Group<S>,
    runs: &mut Lockstep,
    rules: &mut [R; GROUP],
    columns: &'c mut [Floats<S>],
    timed_out: bool,
) -> Columns<'c, S> {
    // After a cut, s′ is not the state of the next choice, so its row is read apart.
    let mut past_cut = None;
    if timed_out {
        std::hint::cold_path();
        if runs.episodes.ended(g).any_true() {
            past_cut = Some(look_past_cut(g, runs, columns));
        }
    }
    let Lockstep { episodes, agents, choices, rows, .. } = runs;
    let mut row = agents.rows(g, rows, g.ints(&episodes.actions), columns);

    // The compiler drops whichever values of s′ the rule does not read.
    let [max, expected] = past_cut.unwrap_or(max_and_expected(&row, g.floats(&choices.epsilon)));
    let mut chosen = expected;
    if R::CHOOSES_FIRST {
        let action = choices.epsilon_greedy(g, &row);
        g.put(&mut episodes.action, action);
        chosen = episodes.ended(g).select(expected, row.at(action));
    }
    let new = apply_each(g, runs, rules, [max, expected, chosen]);
    g.put(&mut runs.choices.value, new);
    // Where a step stayed in its state, that changes the row.
    row.set(g.ints(&runs.episodes.entry) - g.ints(&runs.episodes.row), new);
    row
}

/// Writes each new Q(s,a), and chooses the next action.
#[inline(always)]
fn choose<S: Simd, R: Rule>(g: Group<S>, runs: &mut Lockstep, row: &Columns<S>) {
    let Lockstep { episodes, agents, choices, entries, .. } = runs;
    let (new, mut action) = (g.floats(&choices.value), g.ints(&episodes.action));
    // A rule that chose first keeps its action, unless that begins an episode in a changed row.
    let is_stale = episodes.ended(g) & g.ints(&episodes.from).simd_eq(g.ints(&episodes.state));
    if !R::CHOOSES_FIRST {
        action = choices.epsilon_greedy(g, row);
    } else if is_stale.any_true() {
        action = is_stale.select(choices.epsilon_greedy(g, row), action);
    }
    g.put(&mut choices.value, row.at(episodes.act(g, action)));
    agents.set(g, entries, new);
}

/// [`apply`] in each lane, given max Q(s′,·), its expectation, and Q(s′,a′).
#[inline(always)]
fn apply_each<S: Simd>(
    g: Group<S>,
    Lockstep { episodes, agents, choices, .. }: &Lockstep,
    rules: &mut [impl Rule; GROUP],
    mut next: [Floats<S>; 3],
) -> Floats<S> {
    let terminated = episodes.terminated(g);
    for value in &mut next {
        *value = terminated.select(g.float(0.0), *value);
    }
    let (value, alpha) = (g.floats(&choices.value), g.floats(&agents.alpha));
    let (reward, terminated) = (g.floats(&episodes.reward), terminated.to_vector());
    let ([max, expected, chosen], gamma) = (next, agents.layout.gamma);
    // Seeing the results side by side, the compiler turns the rule into vector instructions, whoever
    // wrote it.
    Floats::from_fn(
        g.simd,
        #[inline(always)]
        |i| {
            let next = NextValues { max: max[i], expected: expected[i], chosen: chosen[i] };
            let terminated = terminated[i] != 0;
            let step = Step { value: value[i], reward: reward[i], gamma, terminated, next };
            apply(&mut rules[i], &step, alpha[i])
        },
    )
}

#[inline(always)]
fn look_past_cut<S: Simd>(
    g: Group<S>,
    runs: &Lockstep,
    columns: &mut [Floats<S>],
) -> [Floats<S>; 2] {
    let (Lockstep { episodes, agents, choices, .. }, mut places) = (runs, runs.agents.row_places());
    let (firsts, lengths) = agents.layout.rows.of_each(episodes.successors(g));
    agents.locate(g, &mut places, firsts);
    max_and_expected(&agents.rows(g, &places, lengths, columns), g.floats(&choices.epsilon))
}

/// max Q(s,·) and Σ π(a|s) Q(s,a).
#[inline(always)]
fn max_and_expected<S: Simd>(row: &Columns<S>, epsilon: Floats<S>) -> [Floats<S>; 2] {
    let (max, mean) = (row.max(), row.mean());
    [max, mix(epsilon, max, mean)]
}

/// A [`Lookahead`] that was worked out in advance.
struct NextValues {
    max: f64,
    expected: f64,
    chosen: f64,
}

impl Lookahead for NextValues {
    #[inline(always)]
    fn max(&self) -> f64 {
        self.max
    }

    #[inline(always)]
    fn expected(&self) -> f64 {
        self.expected
    }

    #[inline(always)]
    fn chosen(&self) -> f64 {
        self.chosen
    }
}
