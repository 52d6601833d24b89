//! Models as arrays, in every form that other packages hold them in.

use std::io::{Cursor, Write};

use mdp_core::formats::{Array, Arrays, Layout, ModelSource, Operand, Sparse, SparseIndex};
use mdp_core::random::{Role, Seed};
use mdp_core::{Mdp, MdpBuilder, Outcome};
use rand::RngExt;
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::{assert_refused, load, load_with, messages, outcomes, resolve};

const ILLEGAL: f64 = f64::NEG_INFINITY;

/// An archive as `np.savez` writes it, of arrays given by name, shape and entries. An array with
/// no entries holds its "shape" as a word.
pub fn npz(arrays: &[(&str, &str, &[f64])]) -> Vec<u8> {
    archive(arrays, CompressionMethod::Stored)
}

fn archive(arrays: &[(&str, &str, &[f64])], method: CompressionMethod) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for &(name, shape, entries) in arrays {
        let (kind, shape, bytes) = match shape.starts_with(char::is_alphabetic) {
            true => ("|S3", "", shape.as_bytes().to_vec()),
            false => ("<f8", shape, entries.iter().flat_map(|entry| entry.to_le_bytes()).collect()),
        };
        let header =
            format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}\n");
        let length = (header.len() as u16).to_le_bytes();
        archive
            .start_file(
                format!("{name}.npy"),
                SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        archive
            .write_all(&[b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), &bytes].concat())
            .unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A random model, as functions of the indices.
struct Model {
    states: usize,
    actions: usize,
    /// By state, action and next state.
    p: Vec<f64>,
    /// By state and action.
    r: Vec<f64>,
}

impl Model {
    fn new(states: usize, actions: usize, density: f64) -> Self {
        let mut random = Seed::new(0, states as u64).generator(Role::Model);
        let mut p = Vec::new();
        for pair in 0..states * actions {
            let weight =
                |next| if next == pair % states || random.random_bool(density) { 1.0 } else { 0.0 };
            let row: Vec<f64> = (0..states).map(weight).collect();
            let sum: f64 = row.iter().sum();
            p.extend(row.iter().map(|weight| weight / sum));
        }
        let reward =
            |pair| if pair % actions > 0 && pair % 5 == 0 { ILLEGAL } else { random.random() };
        Self { states, actions, p, r: (0..states * actions).map(reward).collect() }
    }

    fn p(&self, state: usize, action: usize, next: usize) -> f64 {
        self.p[(state * self.actions + action) * self.states + next]
    }

    /// Through the builder alone.
    fn built(&self) -> Mdp {
        let mut builder = MdpBuilder::new(0.9);
        for (s, rewards) in self.r.chunks(self.actions).enumerate() {
            builder.state();
            for (a, &r) in rewards.iter().enumerate().filter(|(_, r)| r.is_finite()) {
                builder.action(
                    a,
                    (0..self.states).map(|next| Outcome::to(next, self.p(s, a, next), r)),
                );
            }
        }
        builder.build().unwrap()
    }

    /// The entries of `of` with these `axes` (0 state, 1 action, 2 next), the last varying fastest.
    fn dense(
        &self,
        axes: [usize; 3],
        of: impl Fn(usize, usize, usize) -> f64,
    ) -> ([usize; 3], Vec<f64>) {
        let shape = axes.map(|axis| [self.states, self.actions, self.states][axis]);
        let entry = |offset: usize| {
            let mut index = [0; 3];
            (index[axes[0]], index[axes[1]]) =
                (offset / shape[2] / shape[1], offset / shape[2] % shape[1]);
            index[axes[2]] = offset % shape[2];
            of(index[0], index[1], index[2])
        };
        (shape, (0..self.p.len()).map(entry).collect())
    }

    fn in_memory<'a>(&'a self, p: impl Into<Operand<'a>>, layout: Option<Layout>) -> Mdp {
        let mut arrays = Arrays::default();
        arrays.insert("P", p.into()).insert("R", Array::new(&self.r, &[self.states, self.actions]));
        source(layout).load_arrays(arrays).unwrap().mdp
    }
}

fn source(layout: Option<Layout>) -> ModelSource {
    ModelSource { gamma: Some(0.9), layout, ..ModelSource::new("arrays") }
}

/// The three sparse forms of a matrix that is given row by row.
fn sparse(entries: &[f64], width: usize) -> [Sparse<'static>; 3] {
    let shape = [entries.len() / width, width];
    let list = |numbers: Vec<i64>| Array::new(numbers.clone().leak(), &[numbers.len()]);
    let parts = |by_column: bool| {
        let mut at: Vec<[usize; 2]> = (0..entries.len())
            .filter(|&i| entries[i] != 0.0)
            .map(|i| [i / width, i % width])
            .collect();
        let major = usize::from(by_column);
        at.sort_by_key(|at| at[major]);
        let data = Array::new(
            at.iter().map(|at| entries[at[0] * width + at[1]]).collect::<Vec<_>>().leak(),
            &[at.len()],
        );
        let indptr =
            (0..=shape[major]).map(|line| at.partition_point(|at| at[major] < line) as i64);
        (
            data,
            [0, 1].map(|axis| list(at.iter().map(|at| at[axis] as i64).collect())),
            list(indptr.collect()),
        )
    };
    let ((by_row, [_, columns], row_ends), (by_column, [row, col], column_ends)) =
        (parts(false), parts(true));
    [
        Sparse {
            shape,
            data: by_row,
            index: SparseIndex::Csr { indices: columns, indptr: row_ends },
        },
        Sparse {
            shape,
            data: by_column.clone(),
            index: SparseIndex::Csc { indices: row.clone(), indptr: column_ends },
        },
        Sparse { shape, data: by_column, index: SparseIndex::Coo { row, col } },
    ]
}

const LAYOUTS: [(Layout, [usize; 3]); 3] =
    [(Layout::Sas, [0, 1, 2]), (Layout::Ass, [1, 0, 2]), (Layout::Ssa, [0, 2, 1])];

#[test]
fn every_form_in_memory_gives_one_model() {
    // The last is large enough to be copied in several blocks.
    for model in [Model::new(3, 3, 0.5), Model::new(7, 2, 1.0), Model::new(300, 4, 0.9)] {
        let (mdp, states) = (model.built(), model.states);
        for (layout, axes @ [first, middle, last]) in LAYOUTS {
            let (shape, entries) = model.dense(axes, |s, a, next| model.p(s, a, next));
            let (_, reversed) =
                model.dense([last, middle, first], |s, a, next| model.p(s, a, next));
            let (entries, given) = (&*entries.leak(), (states == model.actions).then_some(layout));
            assert_eq!(model.in_memory(Array::new(entries, &shape), given), mdp);
            assert_eq!(
                model.in_memory(Array::new(reversed.leak(), &shape).column_major(), given),
                mdp
            );
            if layout != Layout::Ssa {
                let stacked = Array::new(entries, &[entries.len() / states, states]);
                assert_eq!(model.in_memory(stacked, Some(layout)), mdp);
                sparse(entries, states)
                    .into_iter()
                    .for_each(|p| assert_eq!(model.in_memory(p, Some(layout)), mdp));
            }
            if layout == Layout::Ass {
                let matrix = |(a, entries): (usize, &[f64])| {
                    Operand::from(sparse(entries, states)[a % 3].clone())
                };
                let list: Vec<Operand> =
                    entries.chunks(states * states).enumerate().map(matrix).collect();
                assert_eq!(model.in_memory(list, None), mdp);
            }
        }
    }
}

#[test]
fn an_archive_gives_that_model_with_rewards_in_any_shape() {
    let model = Model::new(150, 4, 0.3);
    let by_action: Vec<f64> = (0..600).map(|i| model.r[i % 150 * 4 + i / 150]).collect();
    for (_, axes) in LAYOUTS {
        let (shape, p) = model.dense(axes, |s, a, next| model.p(s, a, next));
        let (_, by_transition) = model.dense(axes, |s, a, _| model.r[s * 4 + a]);
        let shape = shape.map(|size| size.to_string()).join(", ");
        for rewards in [
            ("R", "150, 4", &model.r[..]),
            ("R", "4, 150", &by_action),
            ("R", &shape, &by_transition),
        ] {
            assert_eq!(load("m.npz", npz(&[("P", &shape, &p), rewards])), Ok(model.built()));
        }
    }
}

const R: (&str, &str, &[f64]) = ("R", "2, 2", &[5.0, 10.0, -1.0, ILLEGAL]);
const SAS: &[f64] = &[0.5, 0.5, 0.0, 1.0, 0.0, 1.0, 0.5, 0.5];

/// Puterman's two-state example.
fn assert_is_putermans(mdp: Result<Mdp, String>) {
    let (stay, leave) = (Outcome::to(0, 0.5, 5.0), Outcome::to(1, 0.5, 5.0));
    let want =
        [vec![stay, leave], vec![Outcome::to(1, 1.0, 10.0)], vec![Outcome::to(1, 1.0, -1.0)]];
    assert_eq!(outcomes(&mdp.unwrap()), want);
}

#[test]
fn scipys_and_quantecons_own_names_are_read() {
    let data = ("data", "4,", &[0.5, 0.5, 1.0, 1.0][..]);
    let csr = [
        data,
        ("indices", "4,", &[0.0, 1.0, 1.0, 1.0]),
        ("indptr", "5,", &[0.0, 2.0, 3.0, 4.0, 4.0]),
        R,
    ];
    let by_state = |bytes: Vec<u8>| load_with("m.npz", &bytes, |s| s.layout = Some(Layout::Sas));
    assert_refused(load("m.npz", npz(&csr)), &["layout=\"ass\"", "layout=\"sas\""]);
    assert_is_putermans(by_state(npz(&csr)));
    assert_is_putermans(by_state(archive(&csr, CompressionMethod::Deflated)));
    let coo = [data, ("row", "4,", &[0.0, 0.0, 1.0, 2.0]), ("col", "4,", csr[1].2), R];
    assert_is_putermans(by_state(npz(&coo)));
    assert_is_putermans(load("m.npz", npz(&[("Q", "2, 2, 2", SAS), R])));

    let pair_form = npz(&[
        ("s_indices", "3,", &[1.0, 0.0, 0.0]),
        ("a_indices", "3,", &[0.0, 1.0, 0.0]),
        ("R", "3,", &[-1.0, 10.0, 5.0]),
        ("Q", "3, 2", &[0.0, 1.0, 0.0, 1.0, 0.5, 0.5]),
        ("beta", "", &[0.95]),
    ]);
    assert_eq!(load_with("m.npz", &pair_form, |s| s.gamma = None).unwrap().gamma(), 0.95);
    assert_is_putermans(load("m.npz", &pair_form));
    assert_refused(load_with("m.npz", &pair_form, |s| s.layout = Some(Layout::Ass)), &["layout="]);
}

#[test]
fn columns_are_not_read_as_rows() {
    // A cycle, whose transpose is a valid model too.
    let cycle = |format| {
        let ones = ("data", "3,", &[1.0; 3][..]);
        let index =
            [("indices", "3,", &[1.0, 2.0, 0.0][..]), ("indptr", "4,", &[0.0, 1.0, 2.0, 3.0])];
        load(
            "m.npz",
            npz(&[ones, index[0], index[1], ("R", "3, 1", &[1.0; 3]), ("format", format, &[])]),
        )
    };
    assert_eq!(["csr", "csc"].map(|format| outcomes(&cycle(format).unwrap())[0][0].next), [1, 2]);
    assert_refused(cycle("bsr"), &["tocsr()"]);
}

#[test]
fn what_is_in_doubt_or_forbidden_is_refused() {
    assert_refused(load("m.npz", npz(&[("P", "2, 2, 2", SAS), R])), &["layout="]);
    let with_rewards =
        |rewards| load("m.npz", npz(&[("Q", "2, 2, 2", SAS), ("R", "2, 2", rewards)]));
    assert_refused(with_rewards(&[1.0, 1.0, ILLEGAL, ILLEGAL]), &["state 1 has no legal action"]);
    let zero_row = npz(&[("P", "1, 2, 2", &[0.0, 1.0, 0.0, 0.0]), ("R", "2,", &[1.0, 0.0])]);
    assert_refused(load("m.npz", &zero_row), &["state 1", "-inf"]);
    assert_refused(
        load_with("m.npz", &zero_row, |s| s.layout = Some(Layout::Sas)),
        &["does not fit"],
    );
    assert_refused(load("m.npz", npz(&[("P", "9, 9999999, 9999999", &[])])), &["limit"]);

    let mut damaged = npz(&[("Q", "2, 2, 2", SAS), R]);
    let ten = damaged.windows(8).position(|bytes| bytes == 10f64.to_le_bytes()).unwrap();
    damaged[ten] = 1;
    assert_refused(load("m.npz", damaged), &["`R`", "checksum"]);
}

#[test]
fn arrays_can_be_renamed_and_those_left_over_are_named() {
    let bytes = npz(&[("tx", "1, 1, 1", &[1.0]), ("cost", "1, 1", &[2.0]), ("notes", "abc", &[])]);
    assert_refused(load("m.npz", &bytes), &["`P`", "tx", "arrays="]);
    let renamed = |renames: &str| resolve("m.npz", &bytes, |s| s.arrays = renames.parse().unwrap());
    let loaded = renamed("P=tx").unwrap();
    assert_eq!((loaded.mdp.mean_reward(0), loaded.source.minimize), (-2.0, true));
    assert_eq!(messages(&loaded.notices), ["the array `notes` is not used"]);
    assert_refused(renamed("P=tx,indices=notes"), &["no `indices`"]);
}
