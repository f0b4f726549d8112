//! What linked code needs of the machine that runs it, as its ELF file says.

use std::path::Path;
use std::{fmt, fs};

use object::read::archive::ArchiveFile;
use object::read::elf::{ElfFile, FileHeader, SectionHeader};
use object::{Endianness, FileKind, Object, ObjectSymbol, elf};
use serde::{Deserialize, Serialize};

use super::Error;
use crate::target::Glibc;

/// What a file needs. One that is not ELF, or does not say, needs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub instructions: Instructions,
    /// Those of its objects that a compiler made. An assembler marks what it would allow, whatever it was given.
    pub compiled: Instructions,
    pub glibc: Option<Glibc>,
}

/// The instructions of 32-bit ARM, the one architecture whose files say which they use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Instructions {
    generation: Generation,
    /// From 1 to 4, then 5 for ARMv8's, and 0 for none.
    float_version: u64,
    has_32_float_registers: bool,
    has_neon: bool,
    /// Before ARMv8, which always has it.
    has_division: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
enum Generation {
    #[default]
    V4,
    V5,
    V6,
    V6T2,
    V7,
    V8,
}

impl Needs {
    /// Those of an executable, a shared library or an object, or of all the objects in an archive.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read_with(path, Self::of)
    }

    pub(crate) fn of(bytes: &[u8]) -> object::Result<Self> {
        match FileKind::parse(bytes) {
            Ok(FileKind::Elf32) => Self::of_elf::<elf::FileHeader32<Endianness>>(bytes),
            Ok(FileKind::Elf64) => Self::of_elf::<elf::FileHeader64<Endianness>>(bytes),
            Ok(FileKind::Archive) => ArchiveFile::parse(bytes)?.members().try_fold(Self::default(), |all, member| {
                let Self { instructions, compiled, glibc } = Self::of(member?.data(bytes)?)?;
                Ok(Self {
                    instructions: all.instructions.with(instructions),
                    compiled: all.compiled.with(compiled),
                    glibc: all.glibc.max(glibc),
                })
            }),
            _ => Ok(Self::default()),
        }
    }

    fn of_elf<Header: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> object::Result<Self> {
        let file = ElfFile::<Header>::parse(bytes)?;
        let (endian, sections, mut needs) = (file.endian(), file.elf_section_table(), Self::default());
        if let Some((mut libraries, names)) = sections.gnu_verneed(endian, bytes)? {
            let names = sections.strings(endian, bytes, names)?;
            while let Some((_, mut versions)) = libraries.next()? {
                while let Some(version) = versions.next()? {
                    if version.vna_flags.get(endian) & elf::VER_FLG_WEAK == 0 {
                        needs.glibc = needs.glibc.max(glibc_with(version.name(endian, names)?));
                    }
                }
            }
        }
        let is_arm = file.elf_header().e_machine(endian) == elf::EM_ARM;
        for section in sections.iter().filter(|section| is_arm && section.sh_type(endian) == elf::SHT_ARM_ATTRIBUTES) {
            for vendor in section.attributes(endian, bytes)?.subsections()? {
                let vendor = vendor?;
                for scope in vendor.subsubsections().filter(|_| vendor.vendor() == b"aeabi") {
                    needs.instructions.read_tags(scope?.attributes())?;
                }
            }
        }
        if file.kind() == object::ObjectKind::Relocatable && file.section_by_name(".comment").is_some() {
            needs.compiled = needs.instructions;
        }
        Ok(needs)
    }
}

/// The version of the C library at `path`, which is the latest that it defines symbols of.
pub fn newest_glibc_in(path: &Path) -> Result<Option<Glibc>, Error> {
    fn newest<Header: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> object::Result<Option<Glibc>> {
        let file = ElfFile::<Header>::parse(bytes)?;
        let (endian, sections, mut newest) = (file.endian(), file.elf_section_table(), None);
        let Some((mut definitions, names)) = sections.gnu_verdef(endian, bytes)? else { return Ok(None) };
        let names = sections.strings(endian, bytes, names)?;
        while let Some((_, mut versions)) = definitions.next()? {
            let name = versions.next()?.map(|version| version.name(endian, names)).transpose()?;
            newest = newest.max(name.and_then(glibc_with));
        }
        Ok(newest)
    }
    read_with(path, |bytes| {
        if FileKind::parse(bytes)? == FileKind::Elf32 {
            newest::<elf::FileHeader32<Endianness>>(bytes)
        } else {
            newest::<elf::FileHeader64<Endianness>>(bytes)
        }
    })
}

fn read_with<T>(path: &Path, parse: impl FnOnce(&[u8]) -> object::Result<T>) -> Result<T, Error> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    parse(&bytes).map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))
}

/// The first glibc that has a symbol version.
fn glibc_with(version: &[u8]) -> Option<Glibc> {
    match str::from_utf8(version).ok()?.strip_prefix("GLIBC_")? {
        "ABI_DT_RELR" => Some(Glibc::new(36)),
        number => Glibc::parse(number),
    }
}

/// Whether two files are for one architecture. All that are not ELF count as one.
pub(crate) fn is_same_architecture(a: &[u8], b: &[u8]) -> bool {
    let [a, b] = [a, b].map(|bytes| object::File::parse(bytes).ok().map(|file| file.architecture()));
    a == b
}

/// Whether an object calls a function whose name starts with `prefix`, and which it does not define.
pub fn imports(object: &[u8], prefix: &str) -> bool {
    let is_import = |symbol: object::Symbol| {
        symbol.is_undefined() && symbol.name_bytes().is_ok_and(|name| name.starts_with(prefix.as_bytes()))
    };
    object::File::parse(object).is_ok_and(|file| file.symbols().any(is_import))
}

impl Instructions {
    /// The name of something that these have and `allowed` lacks.
    pub fn beyond(self, allowed: Self) -> Option<String> {
        if self.generation > allowed.generation {
            Some(self.to_string())
        } else if self.has_neon && !allowed.has_neon {
            Some("NEON".into())
        } else if self.has_division && !allowed.has_division && allowed.generation < Generation::V8 {
            Some("integer division in hardware".into())
        } else if self.float_version > allowed.float_version {
            Some(if self.float_version > 4 { "ARMv8's floats".into() } else { format!("VFPv{}", self.float_version) })
        } else {
            (self.has_32_float_registers && !allowed.has_32_float_registers).then(|| "32 float registers".into())
        }
    }

    /// With nothing said of the float and vector units.
    #[must_use]
    pub fn generation_only(self) -> Self {
        Self { generation: self.generation, ..Self::default() }
    }

    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self {
            generation: self.generation.max(other.generation),
            float_version: self.float_version.max(other.float_version),
            has_32_float_registers: self.has_32_float_registers || other.has_32_float_registers,
            has_neon: self.has_neon || other.has_neon,
            has_division: self.has_division || other.has_division,
        }
    }

    /// The numbers are those of "Addenda to, and Errata in, the ABI for the Arm Architecture".
    fn read_tags(&mut self, mut tags: object::read::elf::AttributeReader) -> object::Result<()> {
        const CPU_RAW_NAME: u64 = 4;
        const CPU_NAME: u64 = 5;
        const CPU_ARCH: u64 = 6;
        const FP_ARCH: u64 = 10;
        const ADVANCED_SIMD_ARCH: u64 = 12;
        const DIV_USE: u64 = 44;
        // This rare tag has a form of its own, and reading stops there.
        const COMPATIBILITY: u64 = 32;
        while let Some(tag) = tags.read_tag()?.filter(|&tag| tag != COMPATIBILITY) {
            if matches!(tag, CPU_RAW_NAME | CPU_NAME) || tag > COMPATIBILITY && tag % 2 == 1 {
                tags.read_string()?;
                continue;
            }
            match (tag, tags.read_integer()?) {
                (CPU_ARCH, 0..=2) => self.generation = Generation::V4,
                (CPU_ARCH, 3..=5) => self.generation = Generation::V5,
                (CPU_ARCH, 6 | 7 | 9 | 11 | 12) => self.generation = Generation::V6,
                (CPU_ARCH, 8) => self.generation = Generation::V6T2,
                (CPU_ARCH, 10 | 13) => self.generation = Generation::V7,
                (CPU_ARCH, _) => self.generation = Generation::V8,
                (FP_ARCH, version @ 0..=2) => self.float_version = version,
                // From VFPv3 on, each version has one number with 32 registers and the next with 16.
                (FP_ARCH, unit) => {
                    (self.float_version, self.has_32_float_registers) = (unit.div_ceil(2) + 1, unit % 2 == 1)
                }
                (DIV_USE, usage) => self.has_division = usage == 2,
                (ADVANCED_SIMD_ARCH, unit) => self.has_neon = unit > 0,
                _ => {}
            }
        }
        Ok(())
    }
}

/// The generation's name.
impl fmt::Display for Instructions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self.generation {
            Generation::V4 => "ARMv4",
            Generation::V5 => "ARMv5",
            Generation::V6 => "ARMv6",
            Generation::V6T2 => "ARMv6T2",
            Generation::V7 => "ARMv7",
            Generation::V8 => "ARMv8",
        })
    }
}
