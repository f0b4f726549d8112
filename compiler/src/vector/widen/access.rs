//! Groups a vector's loads and stores into windows. Accesses that interleave, as a pixel's channels do, share one.

use super::Widener;
use super::writer::integer;
use crate::model::{Op, Scalar};
use crate::vector::kernel::{Item, Kernel, Kind, Location, Node, Selector, Shape, lane_type};
use crate::vector::layout::Geometry;
use crate::vector::method::Method;
use crate::vector::plan::*;

/// The width of the narrowest lanes in which a value, or a conversion of it, is worked on.
fn narrowest_use(kernel: &Kernel, value: &Node) -> u32 {
    let users = kernel.varying().filter(|user| user.kind.operands().iter().any(|&it| std::ptr::eq(&kernel[it], value)));
    let width = |user: &Node| {
        if matches!(user.kind, Kind::Op(Op::Convert(to), _) if to.is_integer()) {
            narrowest_use(kernel, user)
        } else if user.ty.is_float() {
            user.ty.bits()
        } else {
            lane_type(kernel, user).bits()
        }
    };
    users.map(width).min().unwrap_or(0)
}

impl Widener<'_> {
    pub(super) fn geometry(&self, location: &Location) -> (Scalar, Geometry) {
        self.candidate.layout.geometry(self.candidate.function, self.nodes.kernel, location)
    }

    /// A location, with the values that its indices have now.
    pub(super) fn place(&self, location: &Location) -> Place {
        let project = |step: &Selector| match *step {
            Selector::Field(field) => Projection::Field(field),
            Selector::Index(index) => {
                let Shape::Strided(stride) = self.nodes.kernel[index].shape else {
                    unreachable!("an index is strided")
                };
                Projection::Index(self.nodes.get(index), integer(Scalar::I64, stride))
            }
            Selector::Lane => Projection::Index(integer(Scalar::I64, 0), integer(Scalar::I64, 1)),
        };
        Place { root: location.root.clone(), path: location.path.iter().map(project).collect() }
    }

    /// The place of one of a window's accesses, counted from another's. A back end then sees that they are neighbours.
    fn place_beside(&mut self, location: &Location, other: &Location) -> Place {
        let (kernel, mut place) = (self.nodes.kernel, self.place(location));
        if let [Some((position, own, _)), Some((_, base, _))] = [location, other].map(|it| it.moving(&kernel.nodes))
            && let Projection::Index(index, _) = &mut place.path[position]
            && own != base
            && [own, base].iter().all(|&it| kernel[it].ty == Scalar::I64)
        {
            let distance = kernel[own].form.constant - kernel[base].form.constant;
            *index = self.out.with(Op::WrappingAdd, self.nodes.get(base), distance);
        }
        place
    }

    /// Each window, with the positions among `accesses` of its members.
    fn windows(&self, accesses: &[&Location]) -> Vec<(Window, Vec<usize>)> {
        let kernel = self.nodes.kernel;
        let geometries: Vec<_> = accesses.iter().map(|location| self.geometry(location)).collect();
        let family = |access: usize| {
            let (location, (ty, geometry)) = (accesses[access], &geometries[access]);
            let (moving, index, _) = location.moving(&kernel.nodes)?;
            geometry.offset.map(|_| (&location.root, &location.path[..moving], &kernel[index].form.terms, ty))
        };
        let mut order: Vec<_> = (0..accesses.len()).collect();
        order.sort_by_key(|&access| geometries[access].1.offset);
        let mut windows: Vec<(Window, Vec<usize>)> = Vec::new();
        for access in order {
            let (scalar, Geometry { stride, offset }) = geometries[access];
            let size = i128::from(scalar.bytes());
            let stride = if self.schedule.lanes == 1 { 1 } else { stride / size };
            let shared = windows.iter_mut().find_map(|(window, members)| {
                let bytes = offset? - geometries[members[0]].1.offset?;
                let offset = u32::try_from(bytes / size)
                    .ok()
                    .filter(|&it| bytes % size == 0 && i128::from(it) < stride.abs())?;
                (family(members[0]) == family(access) && !window.offsets.contains(&offset))
                    .then_some((window, members, offset))
            });
            match shared {
                Some((window, members, offset)) => {
                    window.offsets.push(offset);
                    members.push(access);
                }
                None => windows
                    .push((Window { scalar, stride, offsets: vec![0], is_by_words: false, number: 0 }, vec![access])),
            }
        }
        windows
    }

    /// `siblings` are the items of the load's own loop. The back end merges the loads of one window.
    pub(super) fn load(&mut self, location: &Location, node: &Node, siblings: &[Item]) -> Operand {
        if !self.has_window(location, node) {
            return self.look_up(location, node);
        }
        let (kernel, (ty, geometry)) = (self.nodes.kernel, self.geometry(location));
        let (mut accesses, mut ids) = (Vec::new(), Vec::new());
        for item in siblings.iter().filter(|_| geometry.stride.abs() > ty.bytes().into()) {
            if let Item::Node(id) = item
                && let Kind::Load(other) = &kernel[*id].kind
                && kernel[*id].is_live
                && kernel[*id].shape == Shape::Varying
            {
                accesses.push(other);
                ids.push(id.0);
            }
        }
        if !accesses.contains(&location) {
            (accesses, ids) = (vec![location], vec![0]);
        }
        let number = accesses.iter().position(|&it| it == location).expect("it is there");
        let own = self.windows(&accesses).into_iter().find_map(|(mut window, members)| {
            let bits = ty.bits() * window.stride.unsigned_abs() as u32;
            let is_word = ty.is_integer() && bits > ty.bits() && bits <= 32 && bits.is_power_of_two();
            window.is_by_words = is_word && narrowest_use(kernel, node) >= bits;
            let offset = window.offsets[members.iter().position(|&member| member == number)?];
            let earliest = members.into_iter().min()?;
            window.number = ids[earliest];
            Some(Expr::Load(window, self.place_beside(location, accesses[earliest]), offset))
        });
        self.out.define(ty, true, own.expect("every access is in a window"))
    }

    fn has_window(&self, location: &Location, node: &Node) -> bool {
        self.schedule.lanes == 1 || matches!(self.candidate.method(location, node), Method::Window { .. })
    }

    /// Computes what is stored, and gives the steps that store it.
    pub(super) fn stores(&mut self) -> Vec<Step> {
        let kernel = self.nodes.kernel;
        let (stores, spread): (Vec<_>, Vec<_>) =
            kernel.stores.iter().cloned().partition(|(location, value)| self.has_window(location, &kernel[*value]));
        let scatter = |(location, value)| Step::Scatter(self.place(&location), self.vector(value, kernel[value].ty));
        let spread: Vec<_> = spread.into_iter().map(scatter).collect();
        let windows = self.windows(&stores.iter().map(|(location, _)| location).collect::<Vec<_>>());
        let store = |(window, members): (Window, Vec<usize>)| {
            let first = &stores[members[0]].0;
            let stored = |member: usize| {
                (self.place_beside(&stores[member].0, first), self.vector(stores[member].1, window.scalar))
            };
            let stored = members.into_iter().map(stored).collect();
            Step::Store(window, stored)
        };
        windows.into_iter().map(store).chain(spread).collect()
    }
}
