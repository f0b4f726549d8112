//! An `int` as a sum of products of locals.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::*;
use crate::model::{Op, Scalar, Type};

/// No step of working out a polynomial overflows if each of its locals is from zero up to two to this power.
pub(super) const LOCAL_BITS: u32 = 20;

/// The factor of each product. None is zero, and each product's locals are sorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Polynomial(pub BTreeMap<Vec<LocalId>, i128>);

impl Polynomial {
    pub(super) fn of(operand: Operand) -> Self {
        Self::sum([match operand {
            Operand::Constant(number) => (Vec::new(), number.as_integer()),
            Operand::Local(local) => (vec![local], 1),
        }])
    }

    fn sum(terms: impl IntoIterator<Item = (Vec<LocalId>, i128)>) -> Self {
        let mut sum = BTreeMap::new();
        for (mut product, factor) in terms {
            product.sort();
            *sum.entry(product).or_default() += factor;
        }
        sum.retain(|_, factor| *factor != 0);
        Self(sum)
    }

    /// Gives nothing for any other operation, or if a step of working it out might overflow.
    pub(super) fn apply(op: Op, a: &Self, b: &Self) -> Option<Self> {
        let (left, right) = (a.0.clone().into_iter(), b.0.clone().into_iter());
        let result = if !a.is_small() || !b.is_small() {
            return None;
        } else if op == Op::Add {
            Self::sum(left.chain(right))
        } else if op == Op::Subtract {
            Self::sum(left.chain(right.map(|(product, factor)| (product, -factor))))
        } else if op == Op::Multiply {
            Self::sum(left.flat_map(|(p, f)| b.0.iter().map(move |(q, g)| ([&p[..], q].concat(), f * g))))
        } else {
            return None;
        };
        result.is_small().then_some(result)
    }

    pub(super) fn is_small(&self) -> bool {
        let most = |(product, factor): (&Vec<_>, &i128)| {
            (0..product.len()).fold(factor.saturating_abs(), |most, _| most.saturating_mul(1 << LOCAL_BITS))
        };
        self.0.iter().map(most).fold(0, i128::saturating_add) <= i64::MAX.into()
    }

    /// How much it grows when a local grows by one, if it has no square of that.
    pub(super) fn stride(&self, local: LocalId) -> Option<Self> {
        let without = |(product, &factor): (&Vec<LocalId>, &i128)| {
            let others: Vec<_> = product.iter().copied().filter(|&it| it != local).collect();
            (others.len() + 1 == product.len()).then_some((others, factor))
        };
        self.0.iter().filter(|(product, _)| product.contains(&local)).map(without).collect::<Option<_>>().map(Self)
    }

    pub(super) fn constant(&self) -> Option<i128> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    pub(super) fn locals(&self) -> impl Iterator<Item = LocalId> {
        self.0.keys().flatten().copied()
    }
}

/// The `int`s in a loop's body that are polynomials in its counter and in locals that it leaves alone.
pub(super) struct Forms {
    changing: BTreeSet<LocalId>,
    known: BTreeMap<LocalId, Polynomial>,
}

impl Forms {
    pub(super) fn of(function: &Function, counted: &For) -> Self {
        let (mut definitions, exposed) = (BTreeMap::new(), exposed_reads(&counted.body));
        walk(&counted.body, &mut |statement| {
            statement.defined().into_iter().for_each(|local| *definitions.entry(local).or_insert(0) += 1)
        });
        let mut forms = Self { changing: definitions.keys().copied().collect(), known: BTreeMap::new() };
        walk(&counted.body, &mut |statement| {
            let is_int = |to: &LocalId| function.local(*to).ty == Type::INT;
            let to = statement.defined().filter(|to| definitions[to] == 1 && !exposed.contains(to) && is_int(to));
            let form = || {
                if let Statement::Compute { op, operands, .. } = statement {
                    let [a, b] = operands[..] else { return None };
                    let is_int = function.scalar(a) == Scalar::I64 && function.scalar(b) == Scalar::I64;
                    is_int.then(|| Polynomial::apply(*op, &forms.get(a)?, &forms.get(b)?))?
                } else if let Statement::Set { value, .. } = statement {
                    forms.get(*value)
                } else {
                    None
                }
            };
            let found = to.and_then(|to| Some((to, form()?)));
            forms.known.extend(found);
        });
        forms
    }

    fn get(&self, operand: Operand) -> Option<Polynomial> {
        match operand {
            Operand::Local(local) if self.changing.contains(&local) => self.known.get(&local).cloned(),
            Operand::Local(_) | Operand::Constant(_) => Some(Polynomial::of(operand)),
        }
    }

    /// The array and the index of an element, if the array is reached through fields alone.
    pub(super) fn element(&self, place: &Place) -> Option<(Place, Polynomial)> {
        let [path @ .., Projection::Index(index)] = &place.path[..] else { return None };
        Some(Place { local: place.local, path: path.to_vec() }).filter(Place::has_only_fields).zip(self.get(*index))
    }
}
