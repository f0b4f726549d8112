//! Describes two loops whose iterations are straight code with one store, and whose only checks are on indices.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::*;
use crate::model::{Op, Scalar};
use crate::passes::polynomial::Polynomial;

/// The statements in the largest iteration that is copied.
const LARGEST: usize = 64;

pub(super) struct Nest {
    /// The outer and the inner loop, without their bodies.
    pub loops: [For; 2],
    /// The statements that give the same in every iteration, and cannot fail.
    pub invariants: Block,
    /// The rest of an iteration up to the store, without its checks.
    pub body: Block,
    pub store: Element,
    pub stored: Operand,
    /// Each index that was checked, with its length.
    pub indices: Vec<(Polynomial, Operand)>,
    /// The locals that must be small for the other checks to pass, besides the counters.
    pub factors: BTreeSet<LocalId>,
    forms: BTreeMap<LocalId, Polynomial>,
}

/// An element of an array that is the same in every iteration.
#[derive(PartialEq)]
pub(super) struct Element {
    pub array: Place,
    pub index: Polynomial,
}

impl Nest {
    /// `everywhere` says how often the function reads each local.
    pub(super) fn of(function: &Function, outer: &For, everywhere: &BTreeMap<LocalId, u32>) -> Option<Self> {
        let is_code = |statement: &&Statement| !matches!(statement, Statement::Line(_));
        let mut statements: Vec<_> = outer.body.iter().filter(is_code).collect();
        let Statement::For(inner) = statements.pop()? else { return None };
        statements.extend(inner.body.iter().filter(is_code));
        let Statement::Store { to: target, value: stored } = statements.pop()? else { return None };
        let is_plain = |counted: &For| {
            counted.kind == LoopKind::Plain
                && counted.step.integer() == Some(1)
                && function.scalar(counted.counter) == Scalar::I64
        };
        if !is_plain(outer) || !is_plain(inner) || statements.len() > LARGEST {
            return None;
        }

        // Nothing passes from one iteration to the next, or out of the nest, but what is stored.
        let (inside, exposed) = (reads(&outer.body), exposed_reads(&outer.body));
        let defined: Vec<_> = statements.iter().filter_map(|statement| statement.defined()).collect();
        let mut varying = BTreeSet::from_iter(defined.iter().copied());
        let is_own = |local: &LocalId| !exposed.contains(local) && everywhere.get(local) == inside.get(local);
        if varying.len() < defined.len() || !varying.iter().all(is_own) {
            return None;
        }
        varying.extend([outer.counter, inner.counter]);

        let mut nest = Self {
            loops: [outer, inner].map(|counted| For { body: Vec::new(), ..*counted }),
            invariants: Vec::new(),
            body: Vec::new(),
            store: Element { array: target.clone(), index: Polynomial::default() },
            stored: *stored,
            indices: Vec::new(),
            factors: BTreeSet::new(),
            forms: [outer.counter, inner.counter].map(|it| (it, Polynomial::of(it.into()))).into(),
        };
        for statement in statements {
            nest.add(function, statement, &mut varying)?;
        }
        let is_fixed = |operand| !matches!(operand, Operand::Local(local) if varying.contains(&local));
        nest.store = nest.element(function, target, &varying).filter(|_| is_fixed(inner.from) && is_fixed(inner.to))?;
        let used: Vec<_> = nest
            .forms
            .values()
            .chain(nest.indices.iter().map(|(index, _)| index))
            .flat_map(Polynomial::locals)
            .collect();
        nest.factors =
            used.into_iter().chain(nest.store.index.locals()).filter(|local| !varying.contains(local)).collect();
        Some(nest)
    }

    fn add(&mut self, function: &Function, statement: &Statement, varying: &mut BTreeSet<LocalId>) -> Option<()> {
        let is_invariant = statement.locals_read().iter().all(|local| !varying.contains(local));
        let is_field = |place: &Place| place.has_only_fields() && !place.may_overlap(&self.store.array);
        if is_invariant
            && (matches!(statement, Statement::Set { .. })
                || matches!(statement, Statement::Length { of, .. } if of.has_only_fields())
                || matches!(statement, Statement::Load { from, .. } if is_field(from))
                || matches!(statement, Statement::Compute { op: Op::Convert(Scalar::I64), operands, .. }
                    if !Op::Convert(Scalar::I64).can_fail(function.scalar(operands[0]))))
        {
            varying.remove(&statement.defined()?);
            self.invariants.push(statement.clone());
        } else if let Statement::Require { test: Test::Index { index, length, .. }, .. } = *statement {
            let index = self.form(function, index, varying)?;
            // Its least and greatest values are then at the corners.
            self.loops.iter().try_for_each(|counted| index.stride(counted.counter).map(drop))?;
            if matches!(length, Operand::Local(local) if varying.contains(&local)) {
                return None;
            } else if !self.indices.contains(&(index.clone(), length)) {
                self.indices.push((index, length));
            }
        } else if let Statement::Compute { to, op, operands, check } = statement {
            let sides: Option<Vec<_>> = operands.iter().map(|&operand| self.form(function, operand, varying)).collect();
            match sides.and_then(|sides| Polynomial::apply(*op, &sides[0], sides.get(1)?)) {
                Some(form) => _ = self.forms.insert(*to, form),
                None if check.is_some() => return None,
                None => {}
            }
            self.body.push(Statement::Compute { to: *to, op: *op, operands: operands.clone(), check: None });
        } else if let Statement::Set { to, value } = *statement {
            let form = self.form(function, value, varying);
            self.forms.extend(form.map(|form| (to, form)));
            self.body.push(statement.clone());
        } else if let Statement::Load { .. } = statement {
            self.body.push(statement.clone());
        } else {
            return None;
        }
        Some(())
    }

    fn form(&self, function: &Function, operand: Operand, varying: &BTreeSet<LocalId>) -> Option<Polynomial> {
        match operand {
            _ if function.scalar(operand) != Scalar::I64 => None,
            Operand::Local(local) if varying.contains(&local) => self.forms.get(&local).cloned(),
            Operand::Local(_) | Operand::Constant(_) => Some(Polynomial::of(operand)).filter(Polynomial::is_small),
        }
    }

    fn element(&self, function: &Function, place: &Place, varying: &BTreeSet<LocalId>) -> Option<Element> {
        let [path @ .., Projection::Index(index)] = &place.path[..] else { return None };
        let array = Some(Place { local: place.local, path: path.to_vec() }).filter(Place::has_only_fields)?;
        Some(Element { array, index: self.form(function, *index, varying)? })
    }

    /// What each load reads, with the element if its index is a polynomial in the counters.
    pub(super) fn loads(&self) -> impl Iterator<Item = (&Place, Option<&Polynomial>)> {
        self.body.iter().filter_map(|statement| {
            let Statement::Load { from, .. } = statement else { return None };
            let index =
                if let Some(Projection::Index(Operand::Local(index))) = from.path.last() { Some(index) } else { None };
            Some((from, index.and_then(|index| self.forms.get(index))))
        })
    }
}
