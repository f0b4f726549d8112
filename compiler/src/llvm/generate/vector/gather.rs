//! Loads and stores that go one lane at a time.

use inkwell::IntPredicate::{NE, ULT};

use super::super::emit::{Memory, Val, built};
use super::super::flow::returned;
use super::super::layout::element_of;
use super::step::Translator;
use crate::model::{Scalar, Type};
use crate::vector::plan::{Operand, Place, Projection};

impl<'c> Translator<'_, '_, 'c, '_> {
    pub(super) fn gather(&mut self, place: &Place, scalar: Scalar, lanes: u32) -> Val<'c> {
        let (e, element) = (self.frame.unit, self.frame.unit.layout(&Type::Scalar(scalar)));
        let picked = place.path.iter().enumerate().find_map(|(position, step)| {
            if let Projection::Lanes(index) = step { Some((position, *index)) } else { None }
        });
        let addresses = match picked {
            Some((position, index)) => {
                let (data, entry, index) = self.clamp(place, position, index);
                let start = self.follow(data, &entry, &place.path[position + 1..], 0).0;
                if self.vectors().has_masks() && scalar.bits() >= 32 {
                    let (ty, addresses) = (e.vector(element, lanes), self.offsets(start, &entry, index));
                    let all = e.int(e.vector(e.integer(1), lanes), 1);
                    return returned(self.masked(
                        "gather",
                        [ty, addresses.get_type()],
                        &[addresses],
                        &[all, ty.const_zero()],
                    ));
                }
                (0..lanes).map(|lane| e.nth(&entry, start, e.widen(e.lane(index, lane)))).collect()
            }
            None => self.addresses(place, lanes),
        };
        let empty = e.vector(element, lanes).into_vector_type().get_poison();
        let all = (0..).zip(addresses).fold(empty, |all, (lane, address)| {
            let loaded = e.load(element, address, Memory::Scalar(scalar));
            built(e.builder.build_insert_element(all, loaded, e.i32(lane).into_int_value(), ""))
        });
        if scalar == Scalar::Bool { e.test(NE, all.into(), 0) } else { all.into() }
    }

    pub(super) fn scatter(&mut self, place: &Place, value: Operand) {
        let (e, scalar, mut lanes) = (self.frame.unit, self.plan.type_of(value).scalar, self.lanes(value));
        if let Some(active) = self.inputs.active {
            lanes = e.select(active, lanes, self.gather(place, scalar, e.lanes(lanes)));
        }
        (0..)
            .zip(self.addresses(place, e.lanes(lanes)))
            .for_each(|(lane, address)| e.store_scalar(scalar, address, e.lane(lanes, lane)));
    }

    fn addresses(&mut self, place: &Place, lanes: u32) -> Vec<Val<'c>> {
        (0..lanes).map(|lane| self.locate_lane(place, lane).0).collect()
    }

    /// For the array that the step at `position` picks from: its elements, their type, and indices that are all in bounds.
    fn clamp(&mut self, place: &Place, position: usize, index: Operand) -> (Val<'c>, Type, Val<'c>) {
        let (e, ty) = (self.frame.unit, self.plan.type_of(index).scalar);
        let (address, array) = self.locate(&Place { root: place.root.clone(), path: place.path[..position].to_vec() });
        let (elements, entry) = (e.elements(&array, address), element_of(&array).clone());
        // A guard has seen that the array is not empty.
        let (last, most) = (e.sub(e.widen(elements.length), e.i64(1)), e.i64(ty.greatest()));
        let last = e.resize(e.select(e.compare(ULT, last, most), last, most), Scalar::U64, ty.bits());
        (elements.data, entry, e.intrinsic("umin", &[self.lanes(index), e.splat(last, self.plan.schedule.lanes)]))
    }

    /// A vector of the addresses of elements.
    fn offsets(&self, start: Val<'c>, element: &Type, indices: Val<'c>) -> Val<'c> {
        use inkwell::types::AsTypeRef;
        use inkwell::values::AsValueRef;
        let e = self.frame.unit;
        let mut indices = [e.narrow(e.widen(indices)).as_value_ref()];
        // SAFETY: the builder is in a block, and one index is right for any element type.
        unsafe {
            let (builder, ty) = (e.builder.as_mut_ptr(), e.layout(element).as_type_ref());
            Val::new(llvm_sys::core::LLVMBuildGEP2(
                builder,
                ty,
                start.as_value_ref(),
                indices.as_mut_ptr(),
                1,
                c"".as_ptr(),
            ))
        }
    }
}
