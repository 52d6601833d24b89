//! A given policy, as far as a log can see it.

use mdp_core::formats::{ANY, Notice, PolicyTable};
use mdp_core::{FileError, PairTable};

use super::FitError;
use super::alignment::Alignment;
use super::log::{Log, Place};
use super::model::Model;
use crate::PolicySource;

pub struct GivenPolicy {
    pub name: String,
    /// π(a|s) for each logged pair. Whatever a state's sum lacks goes to actions that were never logged.
    pub chances: PairTable<f64>,
    pub is_logger: bool,
    /// Its value of the start in the true model, if there is one.
    pub exact: Option<f64>,
    pub notices: Vec<Notice>,
}

impl GivenPolicy {
    pub fn read(
        source: &PolicySource,
        model: &Model,
        world: Option<&Alignment>,
    ) -> Result<Self, FitError> {
        let (log, mut notices, mut in_world) = (model.log, Vec::new(), None);
        let mut from_table = |table: &PolicyTable| {
            notices.extend_from_slice(&table.notices);
            chances_in(table, log)
        };
        let chances = match (source, world) {
            (PolicySource::Behavior, _) => {
                in_world = world.map(|world| world.policy(&model.logger()));
                log.table(&model.logger())
            }
            (_, Some(world)) => {
                let (policy, said) = source.read(&world.mdp)?;
                notices = said;
                log.table(&world.choices(in_world.insert(policy)))
            }
            (PolicySource::Uniform, _) => {
                log.table(&|_: &Place, row: &mut [f64]| row.fill(1.0 / row.len() as f64))
            }
            (PolicySource::File(path), _) => {
                from_table(&PolicyTable::new(path.as_path(), &log.labels)?)?
            }
            (PolicySource::Table(table), _) => from_table(table)?,
            (PolicySource::Optimal | PolicySource::OfModel(_), _) => return Err(FitError::NoModel),
        };
        let exact = world.map(|world| world.start_value(in_world.as_ref())).transpose()?;
        let is_logger = matches!(source, PolicySource::Behavior);
        Ok(Self { name: source.name(), chances, is_logger, exact, notices })
    }
}

/// The policy in a file, which must cover every state that has data.
fn chances_in(policy: &PolicyTable, log: &Log) -> Result<PairTable<f64>, FileError> {
    let mut table = PairTable::filled(&log.shape, 0.0);
    let find_action = log.logged.action_labels.finder(log.logged.actions);
    for at in log.places().filter(|at| !at.pairs.is_empty()) {
        let (row, ids) = (table.row_mut(at.index), &log.moves.action_ids[at.pairs]);
        for (label, p) in policy.choices(&log.labels, at.index)? {
            let (id, even_share) = (find_action(label), p / ids.len() as f64);
            match ids.iter().position(|&logged| Some(logged as usize) == id) {
                Some(action) => row[action] += p,
                None if label == ANY => row.iter_mut().for_each(|entry| *entry += even_share),
                None => {}
            }
        }
    }
    Ok(table)
}
