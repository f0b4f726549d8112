//! Marks the last use of each local, and of each field of one, so that its value can be moved instead of shared.
//!
//! This is a backward liveness analysis. It tracks *cells*: a local that owns its value, with a path of fields.

use std::collections::{BTreeMap, HashMap};

use super::ownership::Roots;
use crate::ir::*;
use crate::model::Record;

pub(super) fn mark(function: &Function, body: &mut Block, records: &[Record]) {
    let roots = Roots::of(function, body);
    let mut liveness = Liveness { function, records, roots, cells: BTreeMap::new(), targets: HashMap::new() };
    liveness.block(body, &mut Live::default(), Walk::Marking);
}

type Cell = (LocalId, Vec<usize>);

/// The cells that are read later, by their numbers. Each branch copies the set, so it is kept as bits.
#[derive(Clone, Default)]
struct Live(Vec<u64>);

impl Live {
    fn contains(&self, cell: usize) -> bool {
        self.0.get(cell / 64).is_some_and(|word| word >> (cell % 64) & 1 == 1)
    }

    fn set(&mut self, cell: usize, is_live: bool) {
        self.0.resize(self.0.len().max(cell / 64 + 1), 0);
        self.0[cell / 64] = self.0[cell / 64] & !(1 << (cell % 64)) | u64::from(is_live) << (cell % 64);
    }

    fn add(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Walk {
    /// Only finds what is read, which needs one pass over a loop however deep it is.
    Gathering,
    Marking,
}

struct Liveness<'a> {
    function: &'a Function,
    records: &'a [Record],
    roots: Roots,
    /// The number of each cell that has been seen to be read.
    cells: BTreeMap<Cell, usize>,
    /// For each loop, what is live after a `break` and after a `continue`.
    targets: HashMap<Label, (Live, Live)>,
}

impl Liveness<'_> {
    /// Takes `live` from the end of the block to its start.
    fn block(&mut self, block: &mut [Statement], live: &mut Live, walk: Walk) {
        for statement in block.iter_mut().rev() {
            match statement {
                Statement::Return { .. } | Statement::Fail { .. } => *live = Live::default(),
                Statement::Break(label) => live.clone_from(&self.targets[label].0),
                Statement::Continue(label) => live.clone_from(&self.targets[label].1),
                Statement::Scope(body) => self.block(body, live, walk),
                Statement::If { then: first, otherwise: second, .. } => {
                    let mut other = live.clone();
                    self.block(first, live, walk);
                    self.block(second, &mut other, walk);
                    live.add(&other);
                }
                Statement::Attempt { body, replay } => {
                    self.block(replay, live, walk);
                    self.block(body, live, walk);
                }
                Statement::Loop { label, body } | Statement::For(For { label, body, .. }) => {
                    let (after, mut read) = (live.clone(), Live::default());
                    self.targets.insert(*label, (after.clone(), Live::default()));
                    self.block(body, &mut read, Walk::Gathering);
                    live.add(&read);
                    if walk == Walk::Marking {
                        self.targets.insert(*label, (after, live.clone()));
                        self.block(body, &mut live.clone(), walk);
                    }
                    self.targets.remove(label);
                }
                straight_statement!() | Statement::Elementwise(_) | Statement::TailCall { .. } => {}
            }
            self.statement(statement, live, walk);
        }
    }

    fn statement(&mut self, statement: &mut Statement, live: &mut Live, walk: Walk) {
        if let Some(local) = statement.defined() {
            self.cells_of(local).for_each(|(_, cell)| live.set(cell, false));
        }
        let mut read = Vec::new();
        statement.visit_reads(&mut |item| match item {
            Read::Place(place) | Read::Taken(place, _) => read.extend(self.cell(place)),
            Read::Operand(_) => {}
        });
        if walk == Walk::Marking && !read.is_empty() {
            statement.visit_reads(&mut |item| {
                if let Read::Taken(place, Some(last_use)) = item {
                    *last_use |= self.is_last_use(place, &read, live);
                }
            });
        }
        for cell in read {
            let count = self.cells.len();
            live.set(*self.cells.entry(cell).or_insert(count), true);
        }
    }

    /// The cell that holds a place. A view may look at any part of its root.
    fn cell(&self, place: &Place) -> Option<Cell> {
        let root = self.roots.root(place.local);
        let Local { ty, role, .. } = self.function.local(root);
        let fields = if root == place.local { place.leading_fields() } else { Vec::new() };
        (*role == Role::Value && ty.scalar().is_none()).then_some((root, fields))
    }

    fn cells_of(&self, local: LocalId) -> impl Iterator<Item = (&[usize], usize)> {
        let cells = self.cells.range((local, Vec::new())..).take_while(move |((owner, _), _)| *owner == local);
        cells.map(|((_, fields), cell)| (&fields[..], *cell))
    }

    /// Whether nothing that overlaps the place is read again, by its own statement or by a later one.
    fn is_last_use(&self, place: &Place, read: &[Cell], live: &Live) -> bool {
        let fields = place.leading_fields();
        let overlaps = |other: &[usize]| other.iter().zip(&fields).all(|(a, b)| a == b);
        let is_worth_moving =
            place.path.is_empty() || self.function.place_type(place, self.records).owns_memory(self.records);
        self.function.local(place.local).role == Role::Value
            && place.has_only_fields()
            && is_worth_moving
            && read.iter().filter(|(local, other)| *local == place.local && overlaps(other)).count() == 1
            && !self.cells_of(place.local).any(|(other, cell)| overlaps(other) && live.contains(cell))
    }
}
