//! Debian's cross linker takes ARMv6 code without complaint, and adds start-up code that an ARMv6 board cannot run.

use std::fs;

use chuchu::link::{Error, tools};
use chuchu::target::Target;
use object::read::elf::{ElfFile32, SectionHeader};
use object::{LittleEndian, elf};

use crate::terminal;

/// If this machine's linker does that to `target`: warns, and gives the target with an emulated CPU that can run it.
pub(super) fn raised_to_armv7(target: &Target) -> Option<Target> {
    const ARMV7: u64 = 10;
    if !target.baseline.contains(&"+v6".into()) {
        return None;
    }
    let start_up = fs::read(tools::linker_library(target, "crt1.o").ok()??).ok()?;
    if arm_architecture(&start_up)? < ARMV7 {
        return None;
    }
    let message = format!("`{}` links for ARMv7, so its programs will not run on ARMv6", target.linker.display());
    terminal::warn(Error::new(message).help("use `--engine cross`, or name a `linker` for ARMv6 in chuchu.yaml"));
    let mut raised = target.clone();
    let emulated = raised.runner.iter_mut().filter(|word| Some(word.as_str()) == target.emulated_cpu());
    emulated.for_each(|cpu| *cpu = "max".into());
    Some(raised)
}

/// The `Tag_CPU_arch` of ARM's build attributes.
fn arm_architecture(bytes: &[u8]) -> Option<u64> {
    const CPU_NAMES: [u64; 2] = [4, 5];
    const CPU_ARCH: u64 = 6;
    let file = ElfFile32::<LittleEndian>::parse(bytes).ok()?;
    let section =
        file.elf_section_table().iter().find(|section| section.sh_type(LittleEndian) == elf::SHT_ARM_ATTRIBUTES)?;
    let vendor = section.attributes(LittleEndian, bytes).ok()?.subsections().ok()?.next().ok()??;
    let mut attributes = vendor.subsubsections().next().ok()??.attributes();
    loop {
        match attributes.read_tag().ok()?? {
            CPU_ARCH => return attributes.read_integer().ok(),
            tag if CPU_NAMES.contains(&tag) || tag > 32 && tag % 2 == 1 => attributes.read_string().ok().map(drop)?,
            _ => attributes.read_integer().ok().map(drop)?,
        }
    }
}
