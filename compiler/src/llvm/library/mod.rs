//! Opens LLVM at run time. Linking to it would need llvm-config, and would break at the next `rustup update`.

mod linux;
mod search;
mod symbols;

use std::ffi::c_uint;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use inkwell::targets::{Target, TargetTriple};

use self::linux::SharedObject;
pub(super) use self::linux::capture_stderr;
pub use super::error::VARIABLE;
use super::error::{Error, OLDEST_VERSION, Problem};

/// LLVM's name for each back end, and how the triples that it serves begin.
const BACK_ENDS: &[(&str, &[&str])] = &[
    ("X86", &["x86_64", "i386", "i486", "i586", "i686"]),
    ("AArch64", &["aarch64", "arm64"]),
    ("ARM", &["arm", "thumb"]),
    ("WebAssembly", &["wasm"]),
    ("RISCV", &["riscv"]),
    ("LoongArch", &["loongarch"]),
    ("PowerPC", &["powerpc", "ppc"]),
    ("Mips", &["mips"]),
    ("SystemZ", &["s390x"]),
];

/// The LLVM that this process uses.
#[derive(Debug)]
pub struct Library {
    path: PathBuf,
    version: [u32; 3],
    object: SharedObject,
    started_back_ends: Mutex<Vec<&'static str>>,
}

/// Finds and opens LLVM, once for the process: where [`VARIABLE`] says, else beside the executable, in rustc's sysroot,
/// wherever rustc loads its own from, or among the system's libraries.
pub fn load() -> Result<&'static Library, Error> {
    load_by(None)
}

/// As [`load`], but a link at `shortcut` stands for rustc's library. It is for work whose result any LLVM gives alike.
pub(crate) fn load_by(shortcut: Option<&Path>) -> Result<&'static Library, Error> {
    static LIBRARY: OnceLock<Result<Library, Error>> = OnceLock::new();
    let library = LIBRARY.get_or_init(|| search::first_usable(Library::open, shortcut).inspect(symbols::bind));
    library.as_ref().map_err(Clone::clone)
}

impl Library {
    /// The file that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The major, minor and patch numbers.
    pub fn version(&self) -> [u32; 3] {
        self.version
    }

    fn open(path: &Path) -> Result<Self, Problem> {
        let unusable = |reason: String| Problem::Unusable(path.to_owned(), reason);
        let object = SharedObject::open(path).map_err(unusable)?;
        let Some(get_version) = object.symbol("LLVMGetVersion") else {
            let is_llvm = object.symbol("LLVMContextCreate").is_some();
            let reason = if is_llvm { "it is LLVM 15 or earlier, which is too old" } else { "it is not LLVM" };
            return Err(unusable(reason.to_owned()));
        };
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: this has been the signature of `LLVMGetVersion` since it was added.
        unsafe {
            let get_version: extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint) = std::mem::transmute(get_version);
            get_version(&mut major, &mut minor, &mut patch);
        }
        if major < OLDEST_VERSION {
            return Err(Problem::TooOld(path.to_owned(), major));
        }
        Ok(Self { path: path.to_owned(), version: [major, minor, patch], object, started_back_ends: Mutex::default() })
    }

    /// The back end for a triple, which is started on first use so that the others are never paged in.
    pub(super) fn target(&self, triple: &str) -> Result<Target, Error> {
        let unknown = || Error::UnknownTriple(triple.to_owned());
        let serves = |starts: &[&str]| starts.iter().any(|start| triple.starts_with(start)) && !triple.contains('\0');
        let &(name, _) = BACK_ENDS.iter().find(|(_, starts)| serves(starts)).ok_or_else(unknown)?;
        // LLVM's list of targets has no lock of its own, so this one is held while it is read too.
        let mut started = self.started_back_ends.lock().unwrap_or_else(PoisonError::into_inner);
        if !started.contains(&name) {
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
                let start = self.object.symbol(&format!("LLVMInitialize{name}{part}")).ok_or_else(unknown)?;
                // SAFETY: each of these is a `void (void)`.
                let start: extern "C" fn() = unsafe { std::mem::transmute(start) };
                start();
            }
            started.push(name);
        }
        Target::from_triple(&TargetTriple::create(triple)).map_err(|_| unknown())
    }
}
