//! A plan's loads and stores. They go by the indices of their places, and each window is checked against those.

use std::ops::Range;

use super::Frame;
use super::step::junk;
use crate::ir::LocalId;
use crate::model::{Number, Scalar};
use crate::vector::kernel::Root;
use crate::vector::plan::{Buffer, Operand, Place, Projection, Window};
use crate::vector::schedule::Tail;

/// The locals of the call that a plan runs in. A path has the number of a field or an element for each step, and one
/// that is out of bounds is a panic.
pub(crate) trait Host {
    fn local(&self, local: LocalId) -> Number;
    fn assign(&mut self, local: LocalId, value: Number);
    fn read(&self, root: &Root, path: &[usize]) -> Number;
    fn write(&mut self, root: &Root, path: &[usize], value: Number);
    fn length(&self, root: &Root, path: &[usize]) -> usize;
    fn is_unshared(&self, root: &Root, path: &[usize]) -> bool;
    fn append(&mut self, root: &Root, path: &[usize], value: Number);
}

/// The distance between the made-up addresses of two buffers.
const BUFFER_SPACING: u64 = 1 << 26;

impl Frame<'_> {
    pub(super) fn path(&self, place: &Place, lane: usize) -> Vec<usize> {
        let step = |step: &Projection| match *step {
            Projection::Field(field) => field,
            Projection::Index(index, stride) => {
                let index = self.scalar(index).as_integer() + self.scalar(stride).as_integer() * lane as i128;
                usize::try_from(index).unwrap_or_else(|_| panic!("the index {index} is out of bounds"))
            }
            Projection::Lanes(index) => usize::try_from(self.lane(index, lane).as_integer()).unwrap_or(usize::MAX),
        };
        place.path.iter().map(step).collect()
    }

    /// The element of one lane.
    pub(super) fn gather(&self, place: &Place, scalar: Scalar, lane: usize) -> Number {
        let path = self.path(place, lane);
        let is_beyond = place.path.iter().position(|step| matches!(step, Projection::Lanes(_))).is_some_and(|at| {
            let length = self.host.length(&place.root, &path[..at]);
            assert!(length > 0, "{place:?} is empty");
            path[at] >= length
        });
        if is_beyond { junk(scalar, lane) } else { self.host.read(&place.root, &path) }
    }

    /// One element of a table.
    pub(super) fn entry(&self, array: &Place, scalar: Scalar, index: usize) -> Number {
        let path = self.path(array, 0);
        let is_there = index < self.host.length(&array.root, &path);
        if is_there { self.host.read(&array.root, &[path, vec![index]].concat()) } else { junk(scalar, index) }
    }

    /// Where a place would be in memory, and the buffer or the local that holds it.
    pub(super) fn address(&mut self, place: &Place, lane: usize) -> (u64, Range<u64>) {
        let (path, mut ty) = (self.path(place, lane), place.root.ty(self.function));
        let (mut address, mut holder) = (0, 0..self.layout.size(ty));
        for (depth, (step, &index)) in place.path.iter().zip(&path).enumerate() {
            let (inner, bytes) =
                if let Projection::Field(_) = step { self.layout.field(ty, index) } else { self.layout.element(ty) };
            if ty.is_buffer() {
                let number = self.buffers.iter().position(|known| *known == path[..depth]).unwrap_or_else(|| {
                    self.buffers.push(path[..depth].to_vec());
                    self.buffers.len() - 1
                });
                address = (number as u64 + 1) * BUFFER_SPACING;
                holder = address..address + bytes * self.host.length(&place.root, &path[..depth]) as u64;
            }
            address += if let Projection::Field(_) = step { bytes } else { bytes * index as u64 };
            ty = inner;
        }
        (address, holder)
    }

    /// The lanes whose memory native code touches.
    fn touched(&self) -> Range<usize> {
        if self.plan.schedule.tail == Tail::Masked { self.active.clone() } else { 0..self.plan.schedule.lanes as usize }
    }

    /// Gives the address of the window's first access in lane 0.
    fn check_window(&mut self, window: &Window, place: &Place, offset: u32) -> i128 {
        let (size, last) = (i128::from(window.scalar.bytes()), self.touched().end - 1);
        let [(first, holder), (other, _)] = [0, last].map(|lane| self.address(place, lane));
        assert_eq!(
            i128::from(other) - i128::from(first),
            window.stride * size * last as i128,
            "the stride of {window:?}"
        );
        let start = i128::from(first.min(other)) - i128::from(offset) * size;
        let end =
            i128::from(first.max(other)) + i128::from(window.offsets[window.offsets.len() - 1] - offset + 1) * size;
        assert!(start >= holder.start.into() && end <= holder.end.into(), "{window:?} is out of bounds");
        i128::from(first) - i128::from(offset) * size
    }

    pub(super) fn load(&mut self, window: &Window, place: &Place, offset: u32, out: &mut Vec<Number>) {
        self.check_window(window, place, offset);
        let read = |lane| self.host.read(&place.root, &self.path(place, lane));
        let lanes = 0..self.plan.schedule.lanes as usize;
        out.extend(
            lanes.map(|lane| if self.touched().contains(&lane) { read(lane) } else { junk(window.scalar, lane) }),
        );
    }

    pub(super) fn store(&mut self, window: &Window, stored: &[(Place, Operand)]) {
        let mut first = None;
        for ((place, value), &offset) in stored.iter().zip(&window.offsets) {
            let start = self.check_window(window, place, offset);
            assert_eq!(start, *first.get_or_insert(start), "the offsets of {window:?}");
            self.active.clone().for_each(|lane| self.write(place, lane, self.lane(*value, lane)));
        }
    }

    pub(super) fn pack(&mut self, buffer: &Buffer, at: Operand, mask: Operand, values: &[Operand]) {
        let (at, lanes) = (self.scalar(at).bits() as usize, self.plan.schedule.lanes as usize);
        let kept = (0..lanes).filter(|&lane| self.lane(mask, lane).is_true());
        let mut written: Vec<_> = kept
            .flat_map(|lane| values.iter().map(move |&it| (it, lane)))
            .map(|(it, lane)| self.lane(it, lane))
            .collect();
        written.resize(lanes * values.len(), junk(self.plan.type_of(values[0]).scalar, at));
        let elements = self.filtered.get_mut(buffer).expect("it was reserved");
        elements[at..at + written.len()].copy_from_slice(&written);
    }

    pub(super) fn extend(&mut self, array: &Place, count: Operand) {
        let (path, count) = (self.path(array, 0), self.scalar(count).bits() as usize);
        for &value in &self.filtered[&Buffer::Spare(array.clone())][..count] {
            self.host.append(&array.root, &path, value);
        }
    }

    pub(super) fn flush(&mut self, buffer: usize, to: &Place, count: Operand) {
        let (mut path, count) = (self.path(to, 0), self.scalar(count).bits() as usize);
        for &value in &self.filtered[&Buffer::Own(buffer)][..count] {
            self.host.write(&to.root, &path, value);
            *path.last_mut().expect("it is an element") += 1;
        }
    }

    pub(super) fn write(&mut self, place: &Place, lane: usize, value: Number) {
        let path = self.path(place, lane);
        self.host.write(&place.root, &path, value);
    }
}
