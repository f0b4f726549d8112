//! Modules, names and types: from syntax trees to one typed tree.

pub(crate) mod tree;
