//! The twins in C and ISPC. They are compiled when the benchmark runs, so that nothing else needs their compilers.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, process};

use libloading::Library;

use crate::kernel::{Build, Kernel, Vectors};

/// A twin, whose real signature only its entry in suite.rs knows.
pub type Function = unsafe extern "C" fn();

#[derive(Default)]
pub struct Libraries {
    /// One for each language and module. They are never unloaded.
    loaded: Vec<(Build, &'static str, &'static Library)>,
    /// Of the compilers that were found.
    pub versions: Vec<String>,
    /// How to install those that were not.
    pub notes: Vec<&'static str>,
}

impl Libraries {
    /// Compiles and loads the modules of `kernels`, in each language of `builds` whose compiler is installed.
    pub fn load(builds: &[Build], kernels: &[&Kernel]) -> Result<Self, String> {
        let mut libraries = Self::default();
        for language in [Language::C, Language::Ispc].into_iter().filter(|it| builds.contains(&it.build())) {
            let Some(compiler) = Compiler::find(language) else {
                libraries.notes.push(language.how_to_install());
                continue;
            };
            for kernel in kernels {
                libraries.add(&compiler, kernel).map_err(|error| {
                    format!("cannot load `{}` from {}: {error}", kernel.name, language.source(kernel.module).display())
                })?;
            }
            libraries.versions.push(compiler.version);
        }
        Ok(libraries)
    }

    pub fn function(&self, build: Build, kernel: &Kernel) -> Option<Function> {
        // SAFETY: The libraries export only functions, and stay loaded.
        unsafe { self.library(build, kernel)?.get(kernel.name.as_bytes()).ok().map(|symbol| *symbol) }
    }

    fn library(&self, build: Build, kernel: &Kernel) -> Option<&Library> {
        self.loaded.iter().find(|loaded| (loaded.0, loaded.1) == (build, kernel.module)).map(|loaded| loaded.2)
    }

    fn add(&mut self, compiler: &Compiler, kernel: &Kernel) -> Result<(), Box<dyn Error>> {
        let (language, build) = (compiler.language, compiler.language.build());
        if self.library(build, kernel).is_none() && language.source(kernel.module).exists() {
            // SAFETY: The library is made from a source of ours, which runs nothing when it is loaded.
            let library = unsafe { Library::new(compiler.compile(kernel.module)?)? };
            self.loaded.push((build, kernel.module, Box::leak(Box::new(library))));
        }
        if language == Language::C && self.function(build, kernel).is_none() {
            return Err("every kernel needs a twin in C".into());
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    C,
    Ispc,
}

impl Language {
    fn build(self) -> Build {
        match self {
            Self::C => Build::Clang,
            Self::Ispc => Build::Ispc,
        }
    }

    /// The name of its folder, and the extension of its sources.
    fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Ispc => "ispc",
        }
    }

    fn source(self, module: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(self.name()).join(module).with_extension(self.name())
    }

    /// The programs to try, in order.
    fn programs(self) -> Vec<PathBuf> {
        let installed_by_ci = env::var_os("CHUCHU_CI_HOME").map(|home| Path::new(&home).join("ispc/bin/ispc"));
        match self {
            Self::C => vec!["clang-19".into(), "clang".into()],
            Self::Ispc => [PathBuf::from("ispc")].into_iter().chain(installed_by_ci).collect(),
        }
    }

    fn how_to_install(self) -> &'static str {
        match self {
            Self::C => "clang is left out, as it was not found. On Debian, install it with `apt install clang-19`.",
            Self::Ispc => {
                "ISPC is left out, as it was not found. After `. ci/env`, install it with \
                 `micromamba create -p \"$CHUCHU_CI_HOME/ispc\" -c conda-forge ispc`."
            }
        }
    }

    fn flags(self, module: &str) -> Vec<&'static str> {
        // How often these loops run hangs on the last bit of a float, so fusing would change the work.
        let must_not_fuse = module == "divergent";
        let is_x86 = cfg!(target_arch = "x86_64");
        let (always, processor, unfused): (&[_], _, _) = match self {
            // Rust and chuchu do not set `errno` either, and doing so would keep `sqrt` out of vector loops.
            Self::C => (
                &["-O3", "-fno-math-errno", "-Wall", "-fPIC", "-fno-semantic-interposition", "-c"],
                match Vectors::limit() {
                    Some(Vectors::Baseline) => None,
                    Some(Vectors::Avx2) => Some("-march=x86-64-v3"),
                    Some(Vectors::Avx512) | None => Some(if is_x86 { "-march=native" } else { "-mcpu=native" }),
                },
                "-ffp-contract=off",
            ),
            Self::Ispc => (
                &["-O3", "--pic", "--wno-perf"],
                is_x86.then(|| match Vectors::in_use() {
                    Vectors::Baseline => "--target=sse2-i32x8",
                    Vectors::Avx2 => "--target=avx2-i32x16",
                    Vectors::Avx512 => "--target=avx512skx-i32x16",
                }),
                "--opt=disable-fma",
            ),
        };
        always.iter().copied().chain(processor).chain(must_not_fuse.then_some(unfused)).collect()
    }
}

struct Compiler {
    language: Language,
    program: PathBuf,
    /// Such as `clang 19.1.7`.
    version: String,
}

impl Compiler {
    fn find(language: Language) -> Option<Self> {
        language.programs().into_iter().find_map(|program| {
            let said = String::from_utf8(Command::new(&program).arg("--version").output().ok()?.stdout).ok()?;
            let number = said.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit()))?;
            let name = if language == Language::C { "clang" } else { "ISPC" };
            Some(Self { language, program, version: format!("{name} {number}") })
        })
    }

    /// Gives the path of a module's library. It is kept beside this program, under a hash of all that it depends on.
    fn compile(&self, module: &str) -> Result<PathBuf, Box<dyn Error>> {
        let (source, flags) = (self.language.source(module), self.language.flags(module));
        let header = fs::read(source.with_file_name("kernels.h")).unwrap_or_default();
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let features = processors.lines().find(|line| line.starts_with("flags") || line.starts_with("Features"));
        let mut hasher = DefaultHasher::new();
        (fs::read(&source)?, header, &flags, &self.version, features).hash(&mut hasher);

        let folder = env::current_exe()?.with_file_name("twins").join(self.language.name());
        let library = folder.join(format!("{module}-{:016x}.so", hasher.finish()));
        if !library.exists() {
            fs::create_dir_all(&folder)?;
            let [object, partial] = ["o", "so"].map(|end| library.with_extension(format!("{}.{end}", process::id())));
            run(Command::new(&self.program).args(flags).arg(&source).arg("-o").arg(&object))?;
            run(Command::new("cc").args(["-shared", "-Wl,-Bsymbolic"]).arg(&object).args(["-lm", "-o"]).arg(&partial))?;
            fs::remove_file(object)?;
            fs::rename(partial, &library)?;
        }
        Ok(library)
    }
}

fn run(command: &mut Command) -> Result<(), String> {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?} ended with {status}")),
        Err(error) => Err(format!("cannot start {command:?}: {error}")),
    }
}
