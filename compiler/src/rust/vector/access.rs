//! A plan's places. They go by their paths, so that the target's own layout gives every stride.

use super::super::place::{Typed, address_of};
use super::super::types::scalar;
use super::passes::Translator;
use crate::ir;
use crate::vector::kernel::Root;
use crate::vector::plan::{Operand, Place, Projection, ValueId, Window};

/// How many elements lie from one lane to the next, if the last step is the only one that moves.
fn stride(place: &Place) -> Option<i128> {
    let (Projection::Index(_, stride), outer) = place.path.split_last()? else { return None };
    stride.number().filter(|_| !outer.iter().any(moves)).map(|stride| stride.as_integer())
}

pub(super) fn is_contiguous(place: &Place) -> bool {
    stride(place) == Some(1)
}

fn moves(step: &Projection) -> bool {
    match step {
        Projection::Field(_) => false,
        Projection::Index(_, stride) => stride.number().is_none_or(|stride| stride.as_integer() != 0),
        Projection::Lanes(_) => true,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

impl<'a> Translator<'a, '_, '_> {
    fn follow(&self, from: Typed<'a>, path: &[Projection]) -> Typed<'a> {
        path.iter().fold(from, |outer, step| match *step {
            Projection::Field(field) => self.frame.project(outer, ir::Projection::Field(field), ""),
            Projection::Index(index, _) | Projection::Lanes(index) => {
                self.frame.project(outer, ir::Projection::Index(ir::Operand::int(0)), &self.scalar(index))
            }
        })
    }

    fn prefix(&self, place: &'a Place, length: usize) -> Typed<'a> {
        let root = match &place.root {
            Root::Local(local) => {
                self.roots.borrow_mut().insert(*local);
                self.frame.whole(*local)
            }
            Root::Constant(ty, value) => Typed(format!("(*{})", self.frame.unit.constant(ty, value)), ty),
            Root::Scratch(_) => unreachable!("scratch values never reach memory"),
        };
        self.follow(root, &place.path[..length])
    }

    /// The place of lane 0.
    pub(super) fn place(&self, place: &'a Place) -> Typed<'a> {
        self.prefix(place, place.path.len())
    }

    /// Writes a window's values. Where they are narrow and leave no gap, they are joined into words, since rustc
    /// interleaves only a few vectors well.
    pub(super) fn store_window(&mut self, window: &Window, stored: &'a [(Place, Operand)]) {
        let (ty, count) = (window.scalar, stored.len());
        if self.is_symmetric {
            self.wait_for(&Vec::from_iter(stored.iter().flat_map(|(place, value)| place.indices().chain([*value]))));
            for (offset, (place, value)) in (0..).zip(stored) {
                let line = format!("{} = {};", self.in_turn(window, place, offset), self.lane(*value));
                self.pass.effects.push(line);
            }
            self.pass.stores = true;
            return;
        }
        let word = self.words.stored(window, stored).map_or(4, |(words, _)| words.scalar.bytes().max(4));
        let joined = ((word / ty.bytes()) as usize).min(count);
        let is_whole = window.stride == count as i128 && stored.iter().all(|(it, _)| stride(it) == Some(window.stride));
        if !is_whole || !ty.is_integer() || joined < 2 || !count.is_power_of_two() {
            return stored.iter().for_each(|(place, value)| self.store(place, *value));
        }
        self.wait_for(&Vec::from_iter(stored.iter().flat_map(|(place, value)| place.indices().chain([*value]))));
        let (start, bits) = (self.fresh("at"), ty.bits() as usize);
        self.out.push(format!("let {start} = {};", address_of(&self.place(&stored[0].0).0)));
        for (number, word) in stored.chunks(joined).enumerate() {
            let wide = bits * joined;
            let part = |(place, (_, value)): (usize, &(Place, Operand))| {
                format!("(({} as u{bits}).to_le() as u{wide}) << {}", self.lane(*value), bits * place)
            };
            let parts = word.iter().enumerate().map(part).collect::<Vec<_>>().join(" | ");
            let to = format!("{start}.cast::<u{wide}>().add({} * lane + {number})", count / joined);
            self.pass.effects.push(format!("{to}.write_unaligned(({parts}).to_le());"));
        }
        self.pass.stores = true;
    }

    /// The current lane of a channel that may be [a part of its window](crate::vector::symmetry) as it lies.
    fn in_turn(&mut self, window: &Window, place: &'a Place, offset: u32) -> String {
        let (start, address) = (self.fresh("at"), address_of(&self.place(place).0));
        self.out.push(format!(
            "let {start} = ({address}).cast::<{}>().sub({offset}).add({offset} * n);",
            scalar(window.scalar)
        ));
        format!("(*{start}.add(lane))")
    }

    /// The current lane of a value, if it is joined from bytes that are neighbours.
    pub(super) fn load_word(&mut self, value: ValueId) -> Option<String> {
        let word = self.words.loaded(value).filter(|it| !self.has_stored && stride(it.place).is_some())?;
        let (start, ty, address) =
            (self.fresh("at"), scalar(word.window.scalar), address_of(&self.place(word.place).0));
        self.out.push(format!("let {start} = {address}.cast::<{ty}>();"));
        let read = format!("{start}.offset(lane as isize * {}).read_unaligned()", word.window.stride);
        Some(format!(
            "{ty}::from_{}e({read}) as {}",
            if word.is_big_endian { 'b' } else { 'l' },
            scalar(self.plan.values[value.0].scalar)
        ))
    }

    /// The current lane of a load. Where a lane's part of the window is one word, it is cut from that, with no shuffle.
    pub(super) fn load(&mut self, window: &Window, place: &'a Place, offset: u32) -> String {
        if self.is_symmetric {
            return self.in_turn(window, place, offset);
        }
        let (ty, bits) = (window.scalar, window.scalar.bits());
        let wide = i128::from(bits) * window.stride;
        let is_whole = stride(place) == Some(window.stride)
            && window.offsets.last().map(|&it| i128::from(it) + 1) == Some(window.stride);
        let is_detached = matches!(place.root, Root::Local(local) if self.frame.detached.contains(&local));
        if !is_whole || !ty.is_integer() || window.stride < 2 || !matches!(wide, 16 | 32) || is_detached {
            return self.lane_place(place, Access::Read);
        }
        let start = self.fresh("at");
        self.out.push(format!("let {start} = {}.sub({offset}).cast::<u{wide}>();", address_of(&self.place(place).0)));
        let word = format!("u{wide}::from_le({start}.add(lane).read_unaligned())");
        format!("u{bits}::from_le(({word} >> {}) as u{bits}) as {}", bits * offset, scalar(ty))
    }

    pub(super) fn store(&mut self, place: &'a Place, value: Operand) {
        self.wait_for(&Vec::from_iter(place.indices().chain([value])));
        let line = format!("{} = {};", self.lane_place(place, Access::Write), self.lane(value));
        self.pass.effects.push(line);
        self.pass.stores = true;
    }

    /// The place of the current lane. What does not depend on the lane is worked out before the pass.
    pub(super) fn lane_place(&mut self, place: &'a Place, access: Access) -> String {
        let Some(position) = place.path.iter().position(moves) else { return self.place(place).0 };
        let (name, array) = (self.fresh("at"), self.prefix(place, position));
        let element = array.1.element().expect("only an array has indices");
        let pointer = if let Projection::Index(_, stride) = place.path[position] {
            self.out.push(format!("let {name} = {};", address_of(&self.prefix(place, position + 1).0)));
            if access == Access::Write {
                self.pass.written.push((name.clone(), element.clone()));
            } else if matches!(place.root, Root::Local(local) if self.frame.detached.contains(&local)) {
                self.pass.viewed.push((name.clone(), element.clone()));
            }
            match stride.number().map(|stride| stride.as_integer()) {
                Some(1) => format!("{name}.add(lane)"),
                _ => format!("{name}.offset((lane as isize).wrapping_mul({} as isize))", self.scalar(stride)),
            }
        } else {
            let Projection::Lanes(index) = place.path[position] else { unreachable!("it moves") };
            // A guard has seen that the array is not empty.
            self.out.push(format!("let {name} = {};", array.elements()));
            format!("{name}.at(({} as u64).min({name}.length as u64 - 1) as i64)", self.lane(index))
        };
        self.follow(Typed(format!("(*{pointer})"), element), &place.path[position + 1..]).0
    }
}
