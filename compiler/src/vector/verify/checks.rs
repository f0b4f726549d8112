//! Finds what a plan must test and store, from the loop's statements and what the kernel made of each.

use std::collections::HashMap;

use super::linear::{Change, Linear};
use super::ranges::{Ranges, intersection, is_subset, whole};
use super::reach::Reach;
use super::{Duty, Fault, Proof};
use crate::ir::{Statement, Test};
use crate::model::{Comparison, Op};
use crate::vector::kernel::{
    Checksum, Cursor, Event, Kernel, Kind, Location, NodeId, Requirement, Root, Shape, StatementId,
};
use crate::vector::plan::Subject;

pub(super) fn duties(kernel: &Kernel, reach: &Reach, hoisted: &[&Statement]) -> Result<Vec<Duty>, Fault> {
    let mut this = Checker { kernel, ranges: Ranges::of(kernel), linear: Linear::of(kernel), duties: Vec::new() };
    this.every_check_has_an_event(reach, hoisted)?;
    this.claimed_ranges()?;
    this.events()?;
    this.memory(reach)?;
    Ok(this.duties)
}

struct Checker<'a> {
    kernel: &'a Kernel,
    ranges: Ranges<'a>,
    linear: Linear<'a>,
    duties: Vec<Duty>,
}

fn ensure(holds: bool, fault: impl FnOnce() -> Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault()) }
}

impl Checker<'_> {
    fn require(&mut self, proofs: impl IntoIterator<Item = Proof>) {
        self.duties.push(Duty::Test(proofs.into_iter().collect()));
    }

    /// The guard that settles a test of these nodes for a whole block, if any can.
    fn guard(&self, subject: Subject, nodes: &[NodeId]) -> Option<Proof> {
        match self.linear.of_all(nodes.iter().copied()) {
            Change::Fixed => Some(Proof::GuardOnce(subject)),
            Change::Linear if matches!(subject, Subject::Comparison(Comparison::NotEqual, ..)) => None,
            Change::Linear => Some(Proof::GuardBothEnds(subject)),
            Change::Irregular => None,
        }
    }

    fn every_check_has_an_event(&mut self, reach: &Reach, hoisted: &[&Statement]) -> Result<(), Fault> {
        // An index has two comparisons, so these count halves of a test.
        let mut halves: HashMap<StatementId, usize> = HashMap::new();
        for (statement, event) in &self.kernel.trace {
            let whole_test = matches!(event, Event::Operation { .. } | Event::InBounds(..));
            *halves.entry(*statement).or_default() +=
                2 * usize::from(whole_test) + usize::from(matches!(event, Event::Requires(..)));
        }
        for &(statement, copies) in &reach.ran {
            let has_whole = matches!(
                statement,
                Statement::Compute { check: Some(_), .. } | Statement::Require { test: Test::Index { .. }, .. }
            );
            let needed = if has_whole { 2 } else { usize::from(matches!(statement, Statement::Require { .. })) };
            let is_hoisted = || hoisted.iter().any(|&it| std::ptr::eq(it, statement));
            ensure(halves[&StatementId::of(statement)] >= needed * copies || is_hoisted(), || {
                format!("a check is lost: {statement:?}")
            })?;
            if matches!(statement, Statement::Unshare { .. }) {
                self.require([Proof::GuardOnce(Subject::Unshared)]);
            }
        }
        Ok(())
    }

    fn claimed_ranges(&mut self) -> Result<(), Fault> {
        for (id, node) in self.kernel.ids().zip(&self.kernel.nodes).filter(|(_, node)| !node.ty.is_float()) {
            let claimed = self.ranges.claimed(id);
            if is_subset(&whole(node.ty), &claimed) {
                continue;
            }
            let derived = self.ranges.derived(id);
            if !is_subset(&derived, &claimed) {
                let assumed =
                    node.bound.map_or(derived.clone(), |bound| intersection(&derived, &(bound.least..=bound.greatest)));
                ensure(is_subset(&assumed, &claimed), || {
                    format!("{:?} can be {assumed:?}, not only {claimed:?}", node.kind)
                })?;
                self.require(
                    self.guard(Subject::Bound(id), &[id]).into_iter().chain([Proof::Flag(Subject::Bound(id))]),
                );
            }
        }
        Ok(())
    }

    fn events(&mut self) -> Result<(), Fault> {
        // Whether vector code runs what the plain loop would not: in lanes that are masked, or past a way out.
        let (mut mask, mut may_have_left, mut bounded) = (None, false, None);
        for (_, event) in &self.kernel.trace {
            match *event {
                Event::Ran(lanes) => (mask, bounded) = (lanes, None),
                Event::Fallback(condition) | Event::Requires(.., Requirement::Fallback(condition)) => {
                    may_have_left = true;
                    self.require([Proof::Flag(Subject::Fallback(condition))]);
                }
                Event::Operation { op, ref operands, result } => self.operation(op, operands, result, mask),
                Event::Requires(comparison, a, b, requirement) => {
                    let numbers = self.kernel[a].kind.number().zip(self.kernel[b].kind.number());
                    if matches!(requirement, Requirement::Guard)
                        || !numbers.is_some_and(|(a, b)| comparison.accepts(a.compare(b)))
                    {
                        self.require(self.guard(Subject::Comparison(comparison, a, b), &[a, b]));
                    }
                    bounded = (comparison == Comparison::Less).then_some(a);
                }
                Event::InBounds(index, length) => {
                    self.require(self.guard(Subject::Index(index, length), &[index, length]));
                    self.needs_room(&[index]);
                    bounded = Some(index);
                }
                // No load or store has such an index, and a lookup is safe whatever its index.
                Event::Element { index, .. } if self.kernel[index].shape == Shape::Varying => {}
                Event::Element { index, .. } => {
                    let is_safe = mask.is_none() && !may_have_left || bounded == Some(index);
                    ensure(is_safe, || "an access under a condition is not guarded".into())?;
                }
                Event::Grows(ref array) => {
                    let is_own = |cursor: &Cursor| self.kernel[cursor.start].kind == Kind::Length(array.clone());
                    let cursor = self.kernel.cursors.iter().position(is_own);
                    self.duties.extend(cursor.map(|index| Duty::Test(vec![Proof::GuardOnce(Subject::Room(index))])));
                }
                Event::Unreached | Event::Writes(_) => {}
            }
        }
        Ok(())
    }

    /// A guard sees only the start of a cursor. Says whether any of these nodes follows one, and so needs room for it too.
    fn needs_room(&mut self, nodes: &[NodeId]) -> bool {
        let follows =
            |(_, cursor): &(usize, &Cursor)| nodes.iter().any(|&node| self.linear.has_term(node, cursor.start));
        let cursors: Vec<_> =
            self.kernel.cursors.iter().enumerate().filter(follows).map(|(index, _)| Subject::Room(index)).collect();
        cursors.iter().for_each(|&room| self.require([Proof::Flag(room)]));
        !cursors.is_empty()
    }

    fn operation(&mut self, op: Op, operands: &[NodeId], result: NodeId, mask: Option<NodeId>) {
        let (kernel, check) = (self.kernel, Subject::Check(result, None));
        let fits = |value| whole(kernel[result].ty).contains(&value);
        if !self.ranges.can_fail(op, operands) || self.linear.constant_result(op, operands).is_some_and(fits) {
            return;
        }
        let is_link = |checksum: &Checksum| checksum.sums().any(|sum| sum.chain.contains(&result));
        if let Some(index) = kernel.checksums.iter().position(is_link).filter(|_| !kernel[result].is_live) {
            return self.require([Proof::GuardOnce(Subject::Checksum(index))]);
        } else if self.needs_room(operands) && !kernel[result].is_live {
            return;
        }
        let mut proofs = Vec::new();
        if kernel[result].kind == Kind::Op(op, operands.to_vec()) {
            proofs.extend([Proof::Flag(Subject::Check(result, mask)), Proof::Flag(check)]);
            proofs.extend(self.guard(check, &[result]));
        }
        // A remainder fails by its divisor alone, so any other by the same divisor will do.
        for other in kernel.ids().filter(|_| op == Op::Remainder) {
            let is_alike = matches!(&kernel[other].kind, Kind::Op(Op::Remainder, sides) if sides[1] == operands[1]);
            proofs.extend(self.guard(Subject::Check(other, None), &[other]).filter(|_| is_alike));
        }
        match self.as_term(op, operands).filter(|_| !kernel[result].is_live) {
            Some((index, term)) => self.term(index, term),
            None => self.require(proofs),
        }
    }

    /// The reduction and the term, if an operation adds a term to a total or subtracts it.
    fn as_term(&self, op: Op, operands: &[NodeId]) -> Option<(usize, NodeId)> {
        let orders = match (op, operands) {
            (Op::Add, &[a, b]) => vec![(a, (b, 1)), (b, (a, 1))],
            (Op::Subtract, &[a, b]) => vec![(a, (b, -1))],
            _ => Vec::new(),
        };
        self.kernel.reductions.iter().enumerate().find_map(|(index, reduction)| {
            let is_link =
                |(so_far, term): &&(_, _)| reduction.terms.contains(term) && self.uses(*so_far, reduction.total);
            orders.iter().find(is_link).map(|&(_, (term, _))| (index, term))
        })
    }

    fn uses(&self, node: NodeId, source: NodeId) -> bool {
        let mut is_used = vec![false; self.kernel.nodes.len()];
        is_used[node.0] = true;
        for id in (source.0..=node.0).rev() {
            if is_used[id] {
                self.kernel.nodes[id].kind.operands().into_iter().for_each(|operand| is_used[operand.0] = true);
            }
        }
        is_used[source.0]
    }

    /// A guard sees to the total's headroom, given a size for its terms. That is flagged, unless their ranges give one.
    fn term(&mut self, index: usize, term: NodeId) {
        let size =
            |&(term, _): &(NodeId, _)| self.ranges.claimed(term).end().max(&-self.ranges.claimed(term).start()).abs();
        let reach: i128 = self.kernel.reductions[index].terms.iter().map(size).sum();
        if reach > 0 {
            self.require([Proof::GuardOnce(Subject::Headroom(index))]);
        }
        if reach * self.kernel.block > u64::MAX.into() {
            self.require([Proof::Flag(Subject::Term(index, term))]);
        }
    }

    fn memory(&mut self, reach: &Reach) -> Result<(), Fault> {
        let kernel = self.kernel;
        let in_memory = |node: NodeId| if let Kind::Load(place) = &kernel[node].kind { Some(place) } else { None };
        let totals = kernel.reductions.iter().filter_map(|reduction| in_memory(reduction.total));
        let cells = kernel.stores.iter().chain(kernel.cursors.iter().flat_map(Cursor::cells));
        let stored: Vec<&Location> = cells.map(|(place, _)| place).chain(totals).collect();
        let grown =
            |place: &Location| kernel.cursors.iter().any(|it| kernel[it.start].kind == Kind::Length(place.clone()));
        let stays = reach.lasting(kernel).any(|(_, event)| matches!(event, Event::Grows(place) if !grown(place)));
        ensure(!stays, || "an array does not grow".into())?;
        self.duties.push(Duty::Place(kernel.cursors.iter().map(|cursor| cursor.outputs.len()).sum()));
        let is_lost = |place: &Location| !stored.contains(&place) && !matches!(place.root, Root::Scratch(_));
        let loses = reach.lasting(kernel).any(|(_, event)| matches!(event, Event::Writes(place) if is_lost(place)));
        ensure(!loses, || "a store is lost".into())?;
        let element =
            |(_, event): &(_, Event)| if let Event::Element { absolute, .. } = event { Some(*absolute) } else { None };
        let selected: Vec<_> = kernel.trace.iter().filter_map(element).collect();
        let strided = stored.iter().copied().chain(kernel.ids().filter_map(in_memory)).flat_map(Location::indices);
        let is_steady =
            |index: NodeId| self.linear.of_all([index]) != Change::Irregular && kernel[index].shape != Shape::Varying;
        ensure({ strided }.all(is_steady), || "an index is irregular".into())?;
        let read = kernel.nodes.iter().filter_map(|node| node.kind.source());
        let mut indices = stored.iter().copied().chain(read).flat_map(Location::indices);
        ensure(indices.all(|index| selected.contains(&index)), || "an access is none of the loop's".into())?;
        self.duties.push(Duty::Store(stored.len()));
        (0..kernel.overlaps.len()).for_each(|index| self.require([Proof::GuardOnce(Subject::Overlap(index))]));
        Ok(())
    }
}
