//! The open files, numbered alike on every target.

use alloc::vec::Vec;

use super::Fault;

pub(super) struct Slots<F>(Vec<Option<F>>);

impl<F> Slots<F> {
    pub(super) const fn new() -> Self {
        Self(Vec::new())
    }

    /// The lowest free slot and its number.
    pub(super) fn vacant(&mut self) -> Result<(usize, &mut Option<F>), Fault> {
        let number = self.0.iter().position(Option::is_none).unwrap_or(self.0.len());
        if number == self.0.len() {
            self.0.try_reserve(1).map_err(|_| Fault::OutOfMemory)?;
            self.0.push(None);
        }
        Ok((number, &mut self.0[number]))
    }

    pub(super) fn get(&self, number: usize) -> Result<&F, Fault> {
        self.0.get(number).and_then(Option::as_ref).ok_or(Fault::Other)
    }

    pub(super) fn remove(&mut self, number: usize) -> Result<F, Fault> {
        let file = self.0.get_mut(number).and_then(Option::take).ok_or(Fault::Other);
        // A Rust program's table is never dropped, and should not look like a leak.
        if self.0.iter().rev().all(Option::is_none) {
            self.0 = Vec::new();
        }
        file
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &F> {
        self.0.iter().flatten()
    }
}
