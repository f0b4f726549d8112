//! The set of variables that may have no value.
//!
//! Every branch copies it and every join compares two copies, so it is a trie whose copies share what they have not
//! changed. Both then cost only as much as the branch changed, however many variables a function has.

use std::rc::Rc;

use super::tree::VariableId;
use crate::source::Span;

/// Why a variable may have no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lack {
    Unassigned,
    Freed(Span),
}

#[derive(Clone, Default)]
pub(super) struct Lacking(Option<Rc<Node>>);

/// The way to a variable's node is the bits of its number plus one, from the lowest up to the leading 1.
#[derive(Clone, Default)]
struct Node {
    entry: Option<(VariableId, Lack)>,
    children: [Lacking; 2],
}

fn route(id: VariableId) -> impl Iterator<Item = usize> {
    let key = id.0 as usize + 1;
    (0..key.ilog2()).map(move |bit| key >> bit & 1)
}

impl Lacking {
    pub(super) fn get(&self, id: VariableId) -> Option<Lack> {
        let node = route(id).try_fold(self.0.as_ref()?, |node, side| node.children[side].0.as_ref())?;
        node.entry.map(|entry| entry.1)
    }

    pub(super) fn set(&mut self, id: VariableId, lack: Option<Lack>) {
        if self.get(id) != lack {
            let node = route(id).fold(self.own_node(), |node, side| node.children[side].own_node());
            node.entry = lack.map(|lack| (id, lack));
        }
    }

    /// The variables that are in either.
    pub(super) fn union(&self, other: &Self) -> Self {
        let (a, b) = match (&self.0, &other.0) {
            (Some(a), Some(b)) if !Rc::ptr_eq(a, b) => (a, b),
            (a, b) => return Self(a.as_ref().or(b.as_ref()).cloned()),
        };
        let children = [0, 1].map(|side| a.children[side].union(&b.children[side]));
        Self(Some(Rc::new(Node { entry: a.entry.or(b.entry), children })))
    }

    /// Adds to `found` the variables that are in this set and not in `other`.
    pub(super) fn difference(&self, other: &Self, found: &mut Vec<(VariableId, Lack)>) {
        let Some(node) = self.0.as_ref().filter(|node| other.0.as_ref().is_none_or(|other| !Rc::ptr_eq(node, other)))
        else {
            return;
        };
        let other = other.0.as_deref().cloned().unwrap_or_default();
        found.extend(node.entry.filter(|_| other.entry.is_none()));
        node.children.iter().zip(&other.children).for_each(|(own, other)| own.difference(other, found));
    }

    fn own_node(&mut self) -> &mut Node {
        Rc::make_mut(self.0.get_or_insert_default())
    }
}
