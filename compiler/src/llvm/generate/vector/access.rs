//! Loading and storing a chunk. Accesses that interleave, as a pixel's channels do, share one window of memory.

use inkwell::intrinsics::Intrinsic;

use super::super::Unit;
use super::super::emit::{Memory, Ty, Val};
use super::super::flow::returned;
use super::super::frame::Frame;
use super::super::layout::element_of;
use super::chunk::Chunk;
use crate::ir::{Function, Projection};
use crate::model::{Scalar, Type};
use crate::passes::kernel::{Item, Kernel, Kind, Location, NodeId, Root, Step};

/// Where an access falls, in units of its own scalar.
pub(super) struct Geometry {
    /// From one round to the next.
    pub stride: i128,
    /// From the accesses that differ from it only in constants, if the rest of its path is constant.
    offset: Option<i128>,
}

/// Memory that is loaded or stored as one vector.
struct Window {
    stride: i128,
    /// The accesses in it, as indices into those that were grouped, with their offsets in it.
    members: Vec<(usize, u32)>,
}

impl Unit<'_, '_> {
    pub(super) fn geometry(
        &self,
        function: &Function,
        kernel: &Kernel,
        location: &Location,
        scalar: Scalar,
    ) -> Geometry {
        let Some((moving, index, stride)) = location.moving(&kernel.nodes) else {
            return Geometry { stride: location.path.contains(&Step::Lane).into(), offset: None };
        };
        let mut ty = match &location.root {
            Root::Local(local) => &function.local(*local).ty,
            Root::Constant(ty, _) => ty,
            Root::Scratch(_) => unreachable!("scratch values never reach memory"),
        };
        let (unit, mut geometry) =
            (i128::from(self.size_of(&Type::Scalar(scalar))), Geometry { stride: 0, offset: None });
        for (position, step) in location.path.iter().enumerate() {
            let (inner, moved) = match *step {
                Step::Field(field) => {
                    let offset = self.data.offset_of_element(&self.layout(ty).into_struct_type(), field as u32);
                    (Projection::Field(field).apply(ty, &self.program.records), offset.map(i128::from))
                }
                Step::Index(index) => {
                    let form = &kernel[index].form;
                    (
                        element_of(ty),
                        form.terms.is_empty().then(|| form.constant * i128::from(self.size_of(element_of(ty)))),
                    )
                }
                Step::Lane => (element_of(ty), None),
            };
            ty = inner;
            geometry.offset = geometry.offset.zip(moved).map(|(offset, moved)| offset + moved / unit);
            if position == moving {
                let size = i128::from(self.size_of(ty)) / unit;
                geometry =
                    Geometry { stride: stride.saturating_mul(size), offset: Some(kernel[index].form.constant * size) };
            }
        }
        geometry
    }
}

impl<'c> Chunk<'_, '_, 'c, '_> {
    fn windows(&self, function: &Function, accesses: &[(&Location, Scalar)]) -> Vec<Window> {
        let (plan, kernel) = (self.scalars.plan, self.scalars.plan.kernel);
        let geometries: Vec<_> =
            accesses.iter().map(|&(location, ty)| self.unit.geometry(function, kernel, location, ty)).collect();
        let family = |access: usize| {
            let (location, ty) = accesses[access];
            let (moving, index, _) = location.moving(&kernel.nodes)?;
            geometries[access].offset.map(|_| (&location.root, &location.path[..moving], &kernel[index].form.terms, ty))
        };
        let mut order: Vec<_> = (0..accesses.len()).collect();
        order.sort_by_key(|&access| geometries[access].offset);
        let mut windows: Vec<Window> = Vec::new();
        for access in order {
            let stride = if plan.lanes == 1 { 1 } else { geometries[access].stride };
            let shared = windows.iter_mut().find_map(|window| {
                let (first, _) = window.members[0];
                let offset = geometries[access].offset? - geometries[first].offset?;
                let is_free = window.members.iter().all(|&(_, taken)| i128::from(taken) != offset);
                (family(first) == family(access) && offset < stride.abs() && is_free).then_some((window, offset as u32))
            });
            match shared {
                Some((window, offset)) => window.members.push((access, offset)),
                None => windows.push(Window { stride, members: vec![(access, 0)] }),
            }
        }
        windows
    }

    /// The window's address and type, given that one of its accesses is at `offset` in it.
    fn place_window(
        &self,
        frame: &mut Frame<'_, 'c, '_>,
        window: &Window,
        (location, ty): (&Location, Scalar),
        offset: u32,
    ) -> (Val<'c>, Ty<'c>, Memory) {
        let (e, plan, element) = (self.unit, self.scalars.plan, self.unit.layout(&Type::Scalar(ty)));
        let (step, last) = (window.stride.unsigned_abs() as u32, window.members[window.members.len() - 1].1);
        // Without masks, it stops at the last element that is wanted, which may be the array's last.
        let length = if plan.processor.masks { plan.lanes * step } else { (plan.lanes - 1) * step + last + 1 };
        let start = window.stride.min(0) * i128::from(plan.lanes - 1) - i128::from(offset);
        let address = e.offset(element, self.scalars.locate(frame, location).0, e.i64(start));
        let has_gaps = window.members.len() < step as usize;
        (address, e.vector(element, length), if has_gaps { Memory::Mixed(ty) } else { Memory::Scalar(ty) })
    }

    /// The lane whose round an element of the window belongs to. It is also the reverse.
    fn turned(&self, window: &Window, lane: u32) -> u32 {
        if window.stride < 0 { self.scalars.plan.lanes - 1 - lane } else { lane }
    }

    /// Which elements of the window count, if not all do.
    fn wanted(&self, window: &Window, ty: Ty<'c>) -> Option<Val<'c>> {
        let (e, lanes, step) = (self.unit, self.scalars.plan.lanes, window.stride.unsigned_abs() as u32);
        if self.rounds.active.is_none() && window.members.len() == step as usize {
            return None;
        }
        let none = e.int(e.vector(e.integer(1), lanes), 0);
        let is_member = |element: u32| window.members.iter().any(|&(_, offset)| offset == element % step);
        let picks = (0..ty.into_vector_type().get_size())
            .map(|element| if is_member(element) { self.turned(window, element / step) } else { lanes });
        Some(e.shuffle(self.rounds.active.unwrap_or(e.not(none)), none, picks))
    }

    /// Calls `masked.load` or `masked.store`, which took an alignment until LLVM 22.
    fn masked(
        &self,
        name: &str,
        ty: Ty<'c>,
        before: &[Val<'c>],
        after: &[Val<'c>],
    ) -> inkwell::values::CallSiteValue<'c> {
        let e = self.unit;
        let declared = Intrinsic::find(&format!("llvm.masked.{name}"))
            .and_then(|found| found.get_declaration(&e.module, &[ty, e.pointer()]));
        let function = declared.expect("LLVM has masked accesses");
        let alignment =
            if function.count_params() as usize > before.len() + after.len() { vec![e.i32(1)] } else { Vec::new() };
        e.call(function, &[before, &alignment, after].concat())
    }

    /// `items` are those of the load's own loop. Windows that are loaded again are left for LLVM to merge.
    pub(super) fn load(&self, frame: &mut Frame<'_, 'c, '_>, id: NodeId, items: &[Item]) -> Val<'c> {
        let (e, plan) = (self.unit, self.scalars.plan);
        let access = |node: NodeId| match &plan.kernel[node] {
            crate::passes::kernel::Node { kind: Kind::Load(location), ty, is_live: true, .. } => Some((location, *ty)),
            _ => None,
        };
        let this = access(id).expect("a varying node is an operation or a load");
        let mut accesses = vec![this];
        if e.geometry(frame.function, plan.kernel, this.0, this.1).stride.abs() > 1 {
            accesses.extend(items.iter().filter_map(|item| {
                if let Item::Node(node) = item { access(*node).filter(|_| *node != id) } else { None }
            }));
        }
        let windows = self.windows(frame.function, &accesses);
        let found = windows.iter().find_map(|window| {
            window.members.iter().find(|(access, _)| *access == 0).map(|&(_, offset)| (window, offset))
        });
        let (window, offset) = found.expect("every access is in a window");
        let (address, ty, memory) = self.place_window(frame, window, this, offset);
        let all = match self.wanted(window, ty).filter(|_| plan.processor.masks) {
            Some(wanted) => returned(self.masked("load", ty, &[address], &[wanted, ty.const_zero()])),
            None => e.load(ty, address, memory),
        };
        let picks =
            (0..plan.lanes).map(|lane| self.turned(window, lane) * window.stride.unsigned_abs() as u32 + offset);
        let lanes = if window.stride == 1 { all } else { e.shuffle(all, all, picks) };
        if this.1 == Scalar::Bool { e.resize(lanes, Scalar::Bool, 1) } else { lanes }
    }

    pub(super) fn store(&self, frame: &mut Frame<'_, 'c, '_>, stores: &[(&Location, Val<'c>, Scalar)]) {
        let (e, plan) = (self.unit, self.scalars.plan);
        let accesses: Vec<_> = stores.iter().map(|&(location, _, ty)| (location, ty)).collect();
        for window in self.windows(frame.function, &accesses) {
            let (address, ty, memory) = self.place_window(frame, &window, accesses[window.members[0].0], 0);
            let stored = |&(access, _): &(usize, u32)| match stores[access] {
                (_, lanes, Scalar::Bool) => e.resize(lanes, Scalar::Bool, 8),
                (_, lanes, _) => lanes,
            };
            let mut parts: Vec<_> = window.members.iter().map(stored).collect();
            while parts.len() > 2 {
                parts = parts
                    .chunks(2)
                    .map(|pair| e.shuffle(pair[0], pair[pair.len() - 1], 0..2 * e.lanes(pair[0])))
                    .collect();
            }
            let step = window.stride.unsigned_abs() as u32;
            let member = |element: u32| {
                window.members.iter().position(|&(_, offset)| offset == element % step).unwrap_or(0) as u32
            };
            let all = match ty {
                Ty::VectorType(vector) if window.stride != 1 => {
                    let picks = (0..vector.get_size())
                        .map(|element| member(element) * plan.lanes + self.turned(&window, element / step));
                    e.shuffle(parts[0], parts[parts.len() - 1], picks)
                }
                _ => parts[0],
            };
            match self.wanted(&window, ty) {
                Some(wanted) if plan.processor.masks => _ = self.masked("store", ty, &[all, address], &[wanted]),
                // No one else can see the array, so what is not wanted can be written back as it is.
                Some(wanted) => e.store(address, e.select(wanted, all, e.load(ty, address, memory)), memory),
                None => e.store(address, all, memory),
            }
        }
    }
}
