//! A hash whose values stay the same, which the standard library does not promise of its own.

use std::hash::Hasher;

/// FNV-1a, with lengths and indices in the same form on every host.
///
/// What it is fed is still up to each type's `Hash`. So the names of symbols and archives are made of strings alone, and a
/// test pins their bytes.
pub(crate) struct StableHasher(u64);

impl StableHasher {
    pub(crate) fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Hasher for StableHasher {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }

    fn write_usize(&mut self, number: usize) {
        self.write(&(number as u64).to_le_bytes());
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::fingerprint;

    fn of_bytes(bytes: &[u8]) -> String {
        let mut hasher = StableHasher::new();
        hasher.write(bytes);
        format!("{:016x}", hasher.finish())
    }

    #[test]
    fn the_values_are_pinned() {
        assert_eq!(of_bytes(b"foobar"), "85944171f73967e8");
        assert_eq!(fingerprint(vec![("a", "bc")]), of_bytes(b"\x01\0\0\0\0\0\0\0a\xffbc\xff"));
    }
}
