//! A plan's places. They go by their paths, so that the target's own layout gives every stride.

use super::super::place::{Typed, address_of};
use super::passes::Translator;
use crate::ir;
use crate::vector::kernel::Root;
use crate::vector::plan::{Place, Projection};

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
            Root::Local(local) => self.frame.whole(*local),
            Root::Constant(ty, value) => Typed(format!("(*{})", self.frame.unit.constant(ty, value)), ty),
            Root::Scratch(_) => unreachable!("scratch values never reach memory"),
        };
        self.follow(root, &place.path[..length])
    }

    /// The place of lane 0.
    pub(super) fn place(&self, place: &'a Place) -> Typed<'a> {
        self.prefix(place, place.path.len())
    }

    /// The place of the current lane. What does not depend on the lane is worked out before the pass.
    pub(super) fn lane_place(&mut self, place: &'a Place) -> String {
        let moves = |step: &Projection| match step {
            Projection::Field(_) => false,
            Projection::Index(_, stride) => stride.number().is_none_or(|stride| stride.as_integer() != 0),
            Projection::Lanes(_) => true,
        };
        let Some(position) = place.path.iter().position(moves) else { return self.place(place).0 };
        let (name, array) = (self.fresh("at"), self.prefix(place, position));
        let element = array.1.element().expect("only an array has indices");
        let pointer = if let Projection::Index(_, stride) = place.path[position] {
            self.out.push(format!("let {name} = {};", address_of(&self.prefix(place, position + 1).0)));
            format!("{name}.offset((lane as isize).wrapping_mul({} as isize))", self.scalar(stride))
        } else {
            let Projection::Lanes(index) = place.path[position] else { unreachable!("it moves") };
            // A guard has seen that the array is not empty.
            self.out.push(format!("let {name} = {};", array.elements()));
            format!("{name}.at(({} as u64).min({name}.length as u64 - 1) as i64)", self.lane(index))
        };
        self.follow(Typed(format!("(*{pointer})"), element), &place.path[position + 1..]).0
    }
}
