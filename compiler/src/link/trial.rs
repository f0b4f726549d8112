//! The least program of an architecture, which shows whether a runner works and needs no tool to be built.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use object::elf;

use super::Error;
use super::process::{self, Reach};
use crate::target::Architecture;

/// What the program exits with, and a runner that fails is unlikely to.
const STATUS: u8 = 42;
const ADDRESS: u64 = 0x1_0000;

/// Writes the program in `folder`, and gives its path.
pub fn write(architecture: Architecture, folder: &Path) -> Result<PathBuf, Error> {
    let path = folder.join("chuchu-trial");
    let bytes = match architecture {
        // mov edi, STATUS; mov eax, 60; syscall
        Architecture::X86_64 => executable(elf::EM_X86_64, 8, &[0xbf, STATUS, 0, 0, 0, 0xb8, 60, 0, 0, 0, 0x0f, 5]),
        // mov x0, STATUS; mov x8, 93; svc 0
        Architecture::AArch64 => {
            let code = [0xd280_0000 | u32::from(STATUS) << 5, 0xd280_0ba8, 0xd400_0001];
            executable(elf::EM_AARCH64, 8, code.map(u32::to_le_bytes).as_flattened())
        }
        // mov r0, STATUS; mov r7, 1; svc 0
        Architecture::Arm => {
            let code = [0xe3a0_0000 | u32::from(STATUS), 0xe3a0_7001, 0xef00_0000];
            executable(elf::EM_ARM, 4, code.map(u32::to_le_bytes).as_flattened())
        }
        // Its runner is given a loader, which is JavaScript.
        Architecture::Wasm32 => format!("process.exit({STATUS})\n").into_bytes(),
    };
    let written = fs::write(&path, bytes).and_then(|()| super::system::make_executable(&path));
    written.map_err(Error::io("write", &path))?;
    Ok(path)
}

/// Checks that `command` runs the program to its end.
pub fn run(command: &mut Command) -> Result<(), Error> {
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    let output = process::supervise(command, Reach::Group, Child::wait_with_output)?;
    if output.status.code() == Some(STATUS.into()) {
        return Ok(());
    }
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let said = String::from_utf8_lossy(&output.stderr).lines().take(5).map(String::from).collect();
    Err(Error { output: said, ..Error::new(format!("`{}` cannot run a program", program.display())) })
}

/// An ELF file with one segment, for a little-endian machine whose addresses have `word` bytes.
fn executable(machine: u16, word: usize, code: &[u8]) -> Vec<u8> {
    let (class, header, segment) = if word == 8 { (elf::ELFCLASS64, 64, 56) } else { (elf::ELFCLASS32, 52, 32) };
    let flags = if machine == elf::EM_ARM { elf::EF_ARM_EABI_VER5 } else { 0 };
    let size = header + segment + code.len() as u64;
    let mut bytes = [&elf::ELFMAG[..], &[class, elf::ELFDATA2LSB, elf::EV_CURRENT], &[0; 9]].concat();
    let mut put = |width: usize, fields: &[u64]| {
        fields.iter().for_each(|field| bytes.extend(&field.to_le_bytes()[..width]));
    };
    put(2, &[elf::ET_EXEC.into(), machine.into()]);
    put(4, &[elf::EV_CURRENT.into()]);
    put(word, &[ADDRESS + header + segment, header, 0]);
    put(4, &[flags.into()]);
    put(2, &[header, segment, 1, 0, 0, 0]);
    // The two classes have a segment's permissions in different places.
    let permissions = [u64::from(elf::PF_R | elf::PF_X)];
    let (early, late) = permissions.split_at(usize::from(word == 8));
    put(4, &[elf::PT_LOAD.into()]);
    put(4, early);
    put(word, &[0, ADDRESS, ADDRESS, size, size]);
    put(4, late);
    put(word, &[ADDRESS]);
    [&bytes, code].concat()
}
