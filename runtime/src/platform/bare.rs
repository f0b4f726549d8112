//! The platform of a Rust program without `std`, which has no input, output or clock.

use super::{Descriptor, Fault, Mode, Platform};
use crate::text::Text;

pub(crate) struct Host;

impl Platform for Host {
    fn read(&self, _: Descriptor, _: &mut [u8]) -> Result<usize, Fault> {
        Err(Fault::Unsupported)
    }

    fn read_line(&self, _: &mut Text) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    fn write(&self, _: Descriptor, _: &[u8]) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    fn flush(&self) -> Result<(), Fault> {
        Ok(())
    }

    fn open(&self, _: &str, _: Mode) -> Result<usize, Fault> {
        Err(Fault::Unsupported)
    }

    fn close(&self, _: usize) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    fn argument(&self, _: usize) -> Option<&[u8]> {
        None
    }

    fn now(&self) -> i64 {
        0
    }

    fn sleep(&self, _: u64) {}
}
