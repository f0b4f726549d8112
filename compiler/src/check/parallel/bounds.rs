//! Bounds of the integers in a `parallel for`, as polynomials in its counter and in what it does not change.
//!
//! Every unknown is taken to be at least 0. The loop is split only if that holds when it starts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Root;
use crate::check::tree::{Argument, Builtin, Expr, ExprKind, VariableId};
use crate::model::{Op, Scalar};

/// The most terms in a polynomial, and polynomials in a bound.
const MOST: usize = 16;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unknown {
    Counter,
    Value(Root),
    Length(Root),
}

/// Each product of unknowns, in order, and its coefficient, which is not 0.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Polynomial(pub BTreeMap<Vec<Unknown>, i64>);

impl Polynomial {
    pub(super) fn constant(value: i64) -> Self {
        Self(BTreeMap::from_iter((value != 0).then_some((Vec::new(), value))))
    }

    pub(super) fn unknown(unknown: Unknown) -> Self {
        Self([(vec![unknown], 1)].into())
    }

    fn add_term(mut self, product: Vec<Unknown>, coefficient: i64) -> Option<Self> {
        let sum = self.0.remove(&product).unwrap_or(0).checked_add(coefficient)?;
        self.0.extend((sum != 0).then_some((product, sum)));
        Some(self).filter(|it| it.0.len() <= MOST && it.0.keys().all(|product| product.len() <= MOST))
    }

    pub(super) fn plus(&self, other: &Self) -> Option<Self> {
        other.0.iter().try_fold(self.clone(), |sum, (product, &coefficient)| sum.add_term(product.clone(), coefficient))
    }

    pub(super) fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.times(&Self::constant(-1))?)
    }

    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b))).try_fold(Self::default(), |sum, (a, b)| {
            let mut product = [&a.0[..], b.0].concat();
            product.sort();
            sum.add_term(product, a.1.checked_mul(*b.1)?)
        })
    }

    /// Whether it is plainly at least 0.
    pub(super) fn is_natural(&self) -> bool {
        self.0.values().all(|&coefficient| coefficient > 0)
    }

    /// What the counter is multiplied by, where it is so only once.
    pub(super) fn slope(&self) -> Self {
        let rest = |product: &[Unknown]| {
            Some(product.strip_prefix(&[Unknown::Counter])?.to_vec()).filter(|it| !it.contains(&Unknown::Counter))
        };
        Self(self.0.iter().filter_map(|(product, &coefficient)| Some((rest(product)?, coefficient))).collect())
    }
}

/// A value is at least each of `low`, and at most each of `high`.
#[derive(Clone, Default)]
pub(super) struct Range {
    pub low: Vec<Polynomial>,
    pub high: Vec<Polynomial>,
    /// The unknowns that this relies on.
    pub assumed: BTreeSet<Unknown>,
}

impl Range {
    pub(super) fn exactly(value: Polynomial) -> Self {
        Self { assumed: value.0.keys().flatten().cloned().collect(), low: vec![value.clone()], high: vec![value] }
    }

    pub(super) fn exact(&self) -> Option<&Polynomial> {
        self.low.iter().find(|low| self.high.contains(low))
    }

    fn is_natural(&self) -> bool {
        self.low.iter().any(Polynomial::is_natural)
    }
}

fn pairs(
    a: &[Polynomial],
    b: &[Polynomial],
    join: impl Fn(&Polynomial, &Polynomial) -> Option<Polynomial>,
) -> Vec<Polynomial> {
    a.iter().flat_map(|a| b.iter().filter_map(|b| join(a, b))).take(MOST).collect()
}

pub(super) struct Bounds {
    /// The variables that the loop introduces, with what is known of those that it never changes.
    pub own: HashMap<VariableId, Range>,
    /// The index into a view that each of those holds, if it does.
    pub view_indices: HashMap<VariableId, Expr>,
}

impl Bounds {
    fn outer(&self, expr: &Expr) -> Option<Root> {
        expr.as_fields().filter(|root| !self.own.contains_key(&root.0))
    }

    /// The expression by which an index was computed, if it is one into a view that has been kept in a variable.
    pub(super) fn origin<'e>(&'e self, index: &'e Expr) -> &'e Expr {
        if let ExprKind::Variable(id) = index.kind { self.view_indices.get(&id).unwrap_or(index) } else { index }
    }

    /// Of the counter of an inner loop that counts up.
    pub(super) fn between(&self, from: &Expr, to: &Expr) -> Range {
        let (from, to) = (self.of(from), self.of(to));
        Range {
            high: pairs(&to.high, &[Polynomial::constant(1)], Polynomial::minus),
            assumed: &from.assumed | &to.assumed,
            ..from
        }
    }

    pub(super) fn of(&self, expr: &Expr) -> Range {
        let Some(ty) = expr.ty.scalar().filter(|ty| ty.is_integer()) else { return Range::default() };
        let range = if let Some(value) = expr.integer().and_then(|value| value.try_into().ok()) {
            Range::exactly(Polynomial::constant(value))
        } else if let Some(root) = self.outer(expr).filter(|_| ty != Scalar::U64) {
            Range::exactly(Polynomial::unknown(Unknown::Value(root)))
        } else if let ExprKind::Variable(variable) = &expr.kind {
            self.own.get(variable).cloned().unwrap_or_default()
        } else if let ExprKind::Op(op, operands) = &expr.kind {
            self.operation(*op, operands)
        } else if let ExprKind::Builtin(builtin, arguments) = &expr.kind
            && let Argument::Value(first) = &arguments[0]
        {
            let array = self.outer(first).filter(|_| *builtin == Builtin::Length && first.ty.element().is_some());
            let length = array.map(|root| Range::exactly(Polynomial::unknown(Unknown::Length(root))));
            if let Builtin::Below(_) = builtin { self.of(first) } else { length.unwrap_or_default() }
        } else {
            Range::default()
        };
        if range.low.is_empty() && range.high.is_empty() && ty.bits() < 64 {
            let [low, high] = [ty.least(), ty.greatest()].map(|limit| vec![Polynomial::constant(limit as i64)]);
            return Range { low, high, ..range };
        }
        range
    }

    fn operation(&self, op: Op, operands: &[Expr]) -> Range {
        let [a, b] = match operands {
            [only] if matches!(op, Op::Convert(_)) => return self.of(only),
            [a, b] => [a, b].map(|operand| self.of(operand)),
            _ => return Range::default(),
        };
        let (zero, one) = (vec![Polynomial::default()], [Polynomial::constant(1)]);
        let least = |a: &Polynomial, b: &Polynomial| b.minus(a)?.is_natural().then(|| a.clone());
        let greatest = |a: &Polynomial, b: &Polynomial| a.minus(b)?.is_natural().then(|| a.clone());
        let either = |x: &[_], y: &[_]| x.iter().chain(y).take(MOST).cloned().collect::<Vec<_>>();
        let are_natural = a.is_natural() && b.is_natural();
        let (low, high) = if op == Op::Add {
            (pairs(&a.low, &b.low, Polynomial::plus), pairs(&a.high, &b.high, Polynomial::plus))
        } else if op == Op::Subtract {
            (pairs(&a.low, &b.high, Polynomial::minus), pairs(&a.high, &b.low, Polynomial::minus))
        } else if op == Op::Multiply && are_natural {
            let natural = |a: &Polynomial, b: &Polynomial| a.times(b).filter(|_| a.is_natural() && b.is_natural());
            (pairs(&a.low, &b.low, natural), pairs(&a.high, &b.high, Polynomial::times))
        } else if op == Op::Min {
            (either(&pairs(&a.low, &b.low, least), &pairs(&b.low, &a.low, least)), either(&a.high, &b.high))
        } else if op == Op::Max {
            (either(&a.low, &b.low), either(&pairs(&a.high, &b.high, greatest), &pairs(&b.high, &a.high, greatest)))
        } else if op == Op::Remainder && are_natural {
            (zero, pairs(&b.high, &one, Polynomial::minus))
        } else if op == Op::And && b.is_natural() {
            (zero, b.high)
        } else if matches!(op, Op::Divide | Op::ShiftRight) && are_natural {
            (zero, a.high)
        } else {
            return Range::default();
        };
        Range { low, high, assumed: &a.assumed | &b.assumed }
    }
}
