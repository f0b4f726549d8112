//! Finds the numbers that a plan joins from neighbouring bytes, or cuts into them. A back end can load or store those whole.

use std::collections::HashMap;

use super::plan::*;
use crate::model::{Op, Scalar};

/// Where a byte of a value comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Byte {
    Known(u8),
    /// The least significant is number 0.
    Of(ValueId, u32),
}

const ZERO: Byte = Byte::Known(0);

/// A value that is all in memory.
pub(crate) struct Loaded<'a> {
    /// In units of the value's size.
    pub window: Window,
    pub offset: u32,
    /// Of its first byte.
    pub place: &'a Place,
    pub is_big_endian: bool,
}

/// A run of stored bytes, each of which is a constant or a byte of one value.
pub(crate) struct Stored {
    pub source: ValueId,
    pub bytes: Vec<Byte>,
}

pub(crate) struct Words<'a> {
    plan: &'a Plan,
    expressions: HashMap<ValueId, &'a Expr>,
    /// Each value's bytes: followed only as long as they are from one value, and followed as far as can be.
    bytes: [HashMap<ValueId, Vec<Byte>>; 2],
}

impl<'a> Words<'a> {
    /// It looks only at `compute`, before which nothing has been stored.
    pub(crate) fn of(plan: &'a Plan) -> Self {
        let mut words = Self { plan, expressions: HashMap::new(), bytes: Default::default() };
        each_step(&plan.compute, &mut |step| {
            let Step::Let(value, expr) = step else { return };
            words.expressions.insert(*value, expr);
            for joins in [false, true] {
                let bytes = words.follow(*value, expr, joins);
                words.bytes[usize::from(joins)].extend(bytes.map(|bytes| (*value, bytes)));
            }
        });
        words
    }

    /// What a value of `compute` is defined as.
    pub(crate) fn expression(&self, value: ValueId) -> Option<&'a Expr> {
        self.expressions.get(&value).copied()
    }

    fn bytes_of(&self, operand: Operand, joins: bool) -> Vec<Byte> {
        let places = 0..self.plan.type_of(operand).scalar.bytes() as u32;
        match operand {
            Operand::Constant(number) => places.map(|at| Byte::Known((number.bits() >> (8 * at)) as u8)).collect(),
            Operand::Value(value) => match self.bytes[usize::from(joins)].get(&value) {
                Some(bytes) => bytes.clone(),
                None => places.map(|at| Byte::Of(value, at)).collect(),
            },
        }
    }

    fn follow(&self, value: ValueId, expr: &Expr, joins: bool) -> Option<Vec<Byte>> {
        let Expr::Op(op, operands) = expr else { return None };
        let (from, to, last) = (self.plan.type_of(operands[0]).scalar, self.plan.values[value.0], *operands.last()?);
        (from.is_integer() && to.scalar.is_integer() && to.is_vector()).then_some(())?;
        let (a, b) = (self.bytes_of(operands[0], joins), self.bytes_of(last, joins));
        let bits = last.number().and_then(|it| u64::try_from(it.as_integer()).ok());
        let bits = if *op == Op::WrappingMultiply {
            bits.filter(|it| it.is_power_of_two()).map(|it| it.ilog2().into())
        } else {
            bits
        };
        let shift = bits.filter(|bits| bits % 8 == 0).map(|bits| bits as usize / 8);
        let is_union = matches!(op, Op::Or | Op::Xor | Op::WrappingAdd) && (joins || last.number().is_some());
        let byte = |at: usize| {
            let own = Byte::Of(value, at as u32);
            let extended = |at: usize| a.get(at).copied().unwrap_or(if from.is_signed() { own } else { ZERO });
            if matches!(op, Op::Wrap(_)) {
                (!from.is_signed() || at < a.len()).then(|| extended(at))
            } else if *op == Op::ShiftRight {
                Some(extended(at + shift?))
            } else if matches!(op, Op::ShiftLeft | Op::WrappingMultiply) {
                Some(at.checked_sub(shift?).map_or(ZERO, |at| a[at]))
            } else if !is_union {
                None
            } else if *op == Op::Or && b[at] == Byte::Known(0xFF) {
                Some(b[at])
            } else {
                // A sum with any other pair of bytes might carry.
                [(a[at], b[at]), (b[at], a[at])].into_iter().find_map(|(byte, other)| (other == ZERO).then_some(byte))
            }
        };
        (0..to.scalar.bytes() as usize).map(byte).collect()
    }

    pub(crate) fn loaded(&self, value: ValueId) -> Option<Loaded<'a>> {
        let load = |byte: &Byte| {
            let Byte::Of(id, 0) = byte else { return None };
            if let Expr::Load(window, place, at) = self.expression(*id)? { Some((window, place, *at)) } else { None }
        };
        let mut loads: Vec<_> = self.bytes[1].get(&value)?.iter().map(load).collect::<Option<_>>()?;
        let is_big_endian = loads[0].2 > loads.get(1)?.2;
        if is_big_endian {
            loads.reverse();
        }
        let ((window, place, first), size) = (loads[0], loads.len() as u32);
        (first..).zip(&loads).all(|(at, load)| load.0 == window && load.2 == at).then_some(())?;
        let is_whole = |start: &&u32| {
            *start % size == first % size && (**start..*start + size).all(|at| window.offsets.contains(&at))
        };
        let starts: Vec<_> = window.offsets.iter().filter(is_whole).copied().collect();
        Some(Loaded {
            offset: (first - starts[0]) / size,
            window: in_words(window, size, &starts)?,
            place,
            is_big_endian,
        })
    }

    /// A store as one of wider numbers.
    pub(crate) fn stored(&self, window: &Window, stored: &[(Place, Operand)]) -> Option<(Window, Vec<Stored>)> {
        let word = |run: &[(Place, Operand)]| {
            let bytes: Vec<_> = run.iter().map(|it| self.bytes_of(it.1, false)[0]).collect();
            let mut sources = bytes.iter().filter_map(|it| if let Byte::Of(id, _) = it { Some(*id) } else { None });
            let source = sources.next()?;
            let ty = self.plan.values[source.0];
            let fits = ty.is_vector() && ty.scalar.is_integer() && (2..=run.len() as u64).contains(&ty.scalar.bytes());
            (fits && sources.all(|it| it == source)).then_some(Stored { source, bytes })
        };
        [8, 4, 2].into_iter().find_map(|size| {
            let runs = window.offsets.chunks(size as usize);
            let start = |run: &[u32]| {
                (run[0].is_multiple_of(size) && run.get(size as usize - 1) == Some(&(run[0] + size - 1)))
                    .then_some(run[0])
            };
            let wide = in_words(window, size, &runs.map(start).collect::<Option<Vec<_>>>()?)?;
            Some((wide, stored.chunks(size as usize).map(word).collect::<Option<_>>()?))
        })
    }
}

/// The window of the numbers of `size` bytes that start at these offsets in a window of bytes.
fn in_words(window: &Window, size: u32, starts: &[u32]) -> Option<Window> {
    let is_regular = matches!(window.scalar, Scalar::U8 | Scalar::I8) && window.stride % i128::from(size) == 0;
    is_regular.then(|| Window {
        scalar: Scalar::unsigned(8 * size),
        stride: window.stride / i128::from(size),
        offsets: starts.iter().map(|start| (start - starts[0]) / size).collect(),
        is_by_words: false,
        number: window.number,
    })
}
