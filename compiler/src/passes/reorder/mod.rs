//! Runs the iterations of two nested loops in an order that suits vectors better.
//!
//! Another order would find another failure first. So a test before the nest shows that there is none, and the loops run
//! as written if it does not pass. Each element still gets the same operations in the same order.

mod nest;
mod writer;

use std::collections::BTreeMap;

use self::nest::Nest;
use self::writer::Writer;
use super::polynomial::Polynomial;
use crate::ir::*;
use crate::model::{Op, Type};

/// The fewest iterations that are worth it, in either loop.
const FEWEST: u64 = 8;
/// The most iterations of a nest that is turned inside out. What it reads must stay in the cache, as it goes down columns.
const MOST_TO_INTERCHANGE: i64 = 1 << 16;
/// The columns of a tile that is transposed.
const TILE_COLUMNS: i64 = 64;

#[derive(Clone, Copy)]
enum Order {
    /// The outer loop updates the same elements over and over, as in a matrix product. The loops change places, so that
    /// an element stays in a register.
    Interchanged,
    /// The stores are neighbours along this loop, and the loads along the other. A few rows at a time are interleaved in
    /// a small array, which is then copied out in pieces.
    Transposed { along: usize, is_reversed: bool },
}

pub(super) fn run(function: &mut Function, block: &mut Block) {
    let everywhere = reads(block);
    reorder(function, block, &everywhere);
}

fn reorder(function: &mut Function, block: &mut Block, everywhere: &BTreeMap<LocalId, u32>) {
    for statement in block {
        let nest = if let Statement::For(outer) = statement { Nest::of(function, outer, everywhere) } else { None };
        let Some((nest, order)) = nest.as_ref().and_then(|nest| Some((nest, order_for(nest)?))) else {
            statement.blocks_mut().into_iter().for_each(|inner| reorder(function, inner, everywhere));
            continue;
        };
        let mut writer = Writer { function, nest, out: nest.invariants.clone() };
        let (condition, then) = match order {
            Order::Interchanged => (writer.test(fits_the_cache), writer.block(interchange)),
            Order::Transposed { along, is_reversed } => {
                (writer.test(|it| stores_are_apart(it, along)), writer.block(|it| transpose(it, along, is_reversed)))
            }
        };
        let mut as_written = vec![statement.clone()];
        let is_moved = |it: &Statement| {
            it.defined().is_some() && nest.invariants.iter().any(|moved| moved.defined() == it.defined())
        };
        remove(&mut as_written, &is_moved);
        writer.out.push(Statement::If { condition, then, otherwise: as_written });
        *statement = Statement::Scope(writer.out);
    }
}

fn order_for(nest: &Nest) -> Option<Order> {
    let strides = |index: &Polynomial| [0, 1].map(|which| index.stride(nest.loops[which].counter)?.constant());
    let is_short = |counted: &For| {
        counted.longest < FEWEST
            || counted.to.integer().zip(counted.from.integer()).is_some_and(|(to, from)| to - from < FEWEST.into())
    };
    let (store, mut rereads) =
        (&nest.store, nest.loads().filter(|(from, _)| from.may_overlap(&nest.store.array)).peekable());
    if nest.loops.iter().any(is_short) {
        return None;
    } else if rereads.peek().is_some() {
        let is_stored =
            |(from, index): (&Place, _)| from.path.len() == store.array.path.len() + 1 && index == Some(&store.index);
        return (strides(&store.index) == [Some(0), Some(1)] && rereads.all(is_stored)).then_some(Order::Interchanged);
    }
    nest.loops.iter().try_for_each(|counted| store.index.stride(counted.counter).map(drop))?;
    let along = strides(&store.index).iter().position(|stride| matches!(stride, Some(1 | -1)))?;
    let is_far = strides(&store.index)[1 - along].is_none_or(|stride| stride.abs() > FEWEST.into());
    let loads: Vec<_> = nest.loads().map(|(_, index)| index.map(strides)).collect::<Option<_>>()?;
    let suits = loads.iter().all(|load| matches!(load[1 - along], Some(-1..=1)))
        && loads.iter().any(|load| load[1 - along] != Some(0) && !matches!(load[along], Some(-1..=1)));
    (is_far && suits).then_some(Order::Transposed { along, is_reversed: strides(&store.index)[along] == Some(-1) })
}

fn fits_the_cache(this: &mut Writer) -> Operand {
    let sides = [0, 1].map(|which| this.iterations(which));
    let all = this.compute(Op::Multiply, sides);
    this.is_at_most([all, Operand::int(MOST_TO_INTERCHANGE)])
}

fn interchange(this: &mut Writer) {
    let (nest, held) = (this.nest, this.function.add_scalar(this.function.scalar(this.nest.stored)));
    this.counted(1, this.bounds(1), 1, |this, inner| {
        let element = nest.store.array.at(this.evaluate(&nest.store.index, [inner; 2]));
        this.out.push(Statement::Load { to: held, from: element.clone() });
        this.counted(0, this.bounds(0), 1, |this, outer| {
            let value = this.iteration([outer, inner], Some(held));
            this.out.push(Statement::Set { to: held, value });
        });
        this.out.push(Statement::Store { to: element, value: held.into() });
    });
}

/// Whether no two iterations store to one element.
fn stores_are_apart(this: &mut Writer, along: usize) -> Operand {
    let stride = this.nest.store.index.stride(this.nest.loops[1 - along].counter).unwrap_or_default();
    let (stride, run) = (this.evaluate(&stride, [Operand::int(0); 2]), this.iterations(along));
    let negated = this.compute(Op::Subtract, [Operand::int(0), stride]);
    let distance = this.compute(Op::Max, [stride, negated]);
    this.is_at_most([run, distance])
}

fn transpose(this: &mut Writer, along: usize, is_reversed: bool) {
    let (nest, across, ty) = (this.nest, 1 - along, this.function.scalar(this.nest.stored));
    let (rows, int) = (if ty.bits() < 32 { 8 } else { 4 }, Operand::int);
    let at = |row, column| if along == 0 { [row, column] } else { [column, row] };
    let tile = this.function.add_local(Type::array(Type::Scalar(ty), Some((rows * TILE_COLUMNS) as u64)), Role::Value);
    this.out.push(Statement::Own(tile));
    let ([first, end], count) = (this.bounds(along), this.iterations(along));
    let whole = this.compute(Op::And, [count, int(-rows)]);
    let rest = this.compute(Op::Add, [first, whole]);
    this.counted(along, [first, rest], rows, |this, top| {
        let mut in_order: Vec<_> = (0..rows).map(|row| this.compute(Op::Add, [top, int(row)])).collect();
        if is_reversed {
            in_order.reverse();
        }
        this.counted(across, this.bounds(across), TILE_COLUMNS, |this, left| {
            let remaining = this.compute(Op::Subtract, [this.bounds(across)[1], left]);
            let columns = [int(0), this.compute(Op::Min, [remaining, int(TILE_COLUMNS)])];
            this.counted(across, columns, 1, |this, offset| {
                let [column, start] =
                    [(Op::Add, left), (Op::Multiply, int(rows))].map(|(op, by)| this.compute(op, [offset, by]));
                for (place, &row) in (0..).zip(&in_order) {
                    let (value, index) =
                        (this.iteration(at(row, column), None), this.compute(Op::Add, [start, int(place)]));
                    this.out.push(Statement::Store { to: Place::from(tile).at(index), value });
                }
            });
            this.counted(across, columns, 1, |this, offset| {
                let [column, start] =
                    [(Op::Add, left), (Op::Multiply, int(rows))].map(|(op, by)| this.compute(op, [offset, by]));
                let index = this.evaluate(&nest.store.index, at(in_order[0], column));
                let [to, from] = [(nest.store.array.clone(), index), (tile.into(), start)].map(|(place, from)| Part {
                    place,
                    range: Some(Range { from, to: this.compute(Op::Add, [from, int(rows)]) }),
                });
                this.out.push(Statement::CopyElements { to, from });
            });
        });
    });
    this.counted(along, [rest, end], 1, |this, row| {
        this.counted(across, this.bounds(across), 1, |this, column| {
            let (value, index) =
                (this.iteration(at(row, column), None), this.evaluate(&nest.store.index, at(row, column)));
            this.out.push(Statement::Store { to: nest.store.array.at(index), value });
        });
    });
}
