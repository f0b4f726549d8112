//! Chooses how a processor gets the lanes of each access from memory, and what that costs.

use super::Vectors;
use super::kernel::{DIVERGENCE, INNER_ITERATIONS, Item, Kind, Location, Node, Root, Selector, Shape, narrowest};
use super::refusal::{Cause, Refusal};
use super::schedule::Candidate;
use crate::model::{Number, Type, Value};

/// The elements from one lane to the next, beyond which a vector holds too few that are wanted.
const LONGEST_STRIDE: i128 = 8;
/// The entries of the largest table that is kept in registers. A byte can number them all.
const LARGEST_TABLE: i128 = 256;
/// The instructions that move one lane between memory and a vector, and those that a gather adds for its index.
const BY_LANE: f64 = 2.0;
const BY_INDEX: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) enum Method {
    /// Whole vectors, of which shuffles pick each element that is this far from the one before.
    Window { stride: i128 },
    /// One lane at a time, at a steady distance.
    Spread,
    /// From a table of this many entries, which is kept in registers.
    Permute { entries: u32 },
    /// One lane at a time, each by its own index.
    Gather,
}

impl Candidate<'_> {
    /// For each load and store that differs from lane to lane.
    pub(super) fn methods(&self) -> Vec<(Method, &Node)> {
        self.kernel.accesses().into_iter().map(|(location, node)| (self.method(location, node), node)).collect()
    }

    /// `node` is the value that is loaded or stored.
    pub(super) fn method(&self, location: &Location, node: &Node) -> Method {
        let Some((_, index)) = location.scattered(&self.kernel.nodes) else {
            let (ty, geometry) = self.layout.geometry(self.function, self.kernel, location);
            let (bytes, size) = (geometry.stride.saturating_abs(), i128::from(ty.bytes()));
            let is_near = bytes % size == 0 && bytes / size <= LONGEST_STRIDE && bytes <= self.register_bytes().into();
            return if is_near { Method::Window { stride: bytes / size } } else { Method::Spread };
        };
        let is_cheaper = |&entries: &u32| self.permute_cost(node, entries).is_some_and(|it| it < BY_LANE + BY_INDEX);
        match self.kernel[index].shape {
            // rustc is given only tables of bytes. One in memory keeps its own type.
            Shape::Varying
                if self.processor.vectors == Vectors::Loops
                    && node.ty.bytes() > 1
                    && (node.bound.is_some() || self.constant_table(location).is_none()) =>
            {
                Method::Gather
            }
            Shape::Varying => {
                self.entries(location).filter(is_cheaper).map_or(Method::Gather, |entries| Method::Permute { entries })
            }
            Shape::Strided(_) | Shape::Affine => Method::Spread,
        }
    }

    fn register_bytes(&self) -> u32 {
        self.processor.vectors.bits() / 8
    }

    /// How many entries of a table a lookup can reach, if they are few and can be loaded before the loop.
    fn entries(&self, location: &Location) -> Option<u32> {
        let (position, index) = location.scattered(&self.kernel.nodes)?;
        let reach = self.kernel[index].range.greatest + 1;
        if let Some(numbers) = self.constant_table(location) {
            return Some(reach.clamp(1, numbers.len() as i128) as u32);
        }
        let mut ty = location.root.ty(self.function);
        for step in &location.path[..position] {
            ty =
                if let Selector::Field(field) = step { self.layout.field(ty, *field) } else { self.layout.element(ty) }
                    .0;
        }
        let entries = if let Type::Array(_, Some(length)) = ty { reach.min((*length).into()) } else { reach };
        let is_outermost = |row| row == index || self.kernel.body.contains(&Item::Node(row));
        let is_whole = position + 1 == location.path.len() && location.indices().all(is_outermost);
        (is_whole && (2..=LARGEST_TABLE).contains(&entries)).then_some(entries as u32)
    }

    /// What a lookup gives for each index, if its table is a small constant.
    pub(super) fn constant_table(&self, location: &Location) -> Option<Vec<Number>> {
        let (Root::Constant(_, value), Some((position, _))) = (&location.root, location.scattered(&self.kernel.nodes))
        else {
            return None;
        };
        let follow = |value, path| self.follow(value, path);
        let table = follow(value, &location.path[..position])?.parts();
        let entries = table.iter().map(|entry| Some(follow(entry, &location.path[position + 1..])?.number()));
        (2..=LARGEST_TABLE).contains(&(table.len() as i128)).then(|| entries.collect())?
    }

    fn follow<'v>(&self, value: &'v Value, path: &[Selector]) -> Option<&'v Value> {
        path.iter().try_fold(value, |value, step| match *step {
            Selector::Field(field) => value.parts().get(field),
            Selector::Index(index) => value.element(self.kernel[index].kind.number()?.as_integer()),
            Selector::Lane => None,
        })
    }

    /// For each lane. A table of wider numbers is looked up once for each of their bytes.
    fn permute_cost(&self, node: &Node, entries: u32) -> Option<f64> {
        let (table, picked) = self.processor.vectors.shuffle()?;
        let planes = narrowest(node.ty, node.range).bytes() as f64;
        if planes > 1.0 && self.processor.vectors == Vectors::Loops {
            return None;
        }
        let shuffles = f64::from(3 * entries.div_ceil(table) - 2) / f64::from(picked);
        Some(planes * (shuffles + planes.log2() / f64::from(self.register_bytes())))
    }

    /// Whether a node is in an inner loop.
    fn is_repeated(&self, node: &Node) -> bool {
        !self.kernel.body.iter().any(|item| matches!(item, Item::Node(id) if std::ptr::eq(&self.kernel[*id], node)))
    }

    /// An access that a loop within this one may well do by whole vectors, while this one needs a load for each lane.
    pub(super) fn scattered_by_inner_loop(&self) -> Option<Refusal> {
        let is_scattered = |(method, node): &(Method, &Node)| match method {
            Method::Spread => true,
            Method::Gather => self.is_repeated(node),
            Method::Window { stride } => *stride == LONGEST_STRIDE,
            Method::Permute { .. } => false,
        };
        self.methods().into_iter().find(is_scattered).map(|(_, node)| Cause::Rows.at(node.span))
    }

    /// What the accesses add to an iteration's cost, and one that goes lane by lane, as the cause of a loss.
    pub(super) fn access_cost(&self) -> (f64, Option<Refusal>) {
        let (mut total, mut dearest) = (0.0, None);
        for (location, node) in self.kernel.accesses() {
            let bytes = || self.layout.geometry(self.function, self.kernel, location).1.stride.unsigned_abs();
            let (cost, cause) = match self.method(location, node) {
                Method::Window { stride: 1 } => (0.0, None),
                Method::Window { .. } => (bytes() as f64 / f64::from(self.register_bytes()), None),
                Method::Permute { entries } => (self.permute_cost(node, entries).unwrap_or_default(), None),
                Method::Spread if matches!(node.kind, Kind::Lookup(_)) => (BY_LANE, Some(Cause::VariableStride)),
                Method::Spread => (BY_LANE, Some(Cause::FarApart(bytes()))),
                Method::Gather => (BY_LANE + BY_INDEX, Some(Cause::Lookup)),
            };
            let waits = if self.kernel.has_masked_loop() { DIVERGENCE } else { 1.0 };
            total += cost * if self.is_repeated(node) { waits * INNER_ITERATIONS } else { 1.0 };
            dearest = dearest.or(cause.map(|cause| cause.at(node.span)));
        }
        (total, dearest)
    }
}
