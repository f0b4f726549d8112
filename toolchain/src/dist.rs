//! `dist`: the commands, LLVM, the linker and the runtimes in one archive, whose bytes depend on those files alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use chuchu::link::{Error, Flavor, Rust, sha256, tools};
use chuchu::target::Target;
use clap::Args;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{Result, named, nearest_manifest, runtime, terminal};

const LICENCES: [(&str, &str); 2] =
    [("LICENSE-APACHE", include_str!("../LICENSE-APACHE")), ("LICENSE-MIT", include_str!("../LICENSE-MIT"))];

#[derive(Debug, Args)]
pub struct Arguments {
    /// A target whose runtime to include; may be repeated [default: all]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,
    /// The folder to write the archive and its checksum in
    #[arg(short, long, default_value = "dist", value_name = "DIR")]
    output: PathBuf,
}

/// The archive's files by their paths in it, which are thus in order.
#[derive(Default)]
struct Contents(BTreeMap<String, Vec<u8>>);

pub fn run(arguments: &Arguments) -> Result {
    tools::require_linux("`dist`", "it packs the shared LLVM that Rust has there")?;
    let manifest = nearest_manifest()?;
    let targets = match arguments.targets.as_slice() {
        [] => manifest.targets().iter().collect(),
        names => named(&manifest, names)?,
    };
    let rust = Rust::find()?;
    targets.iter().try_for_each(|target| rust.require_target(&target.triple))?;
    fs::create_dir_all(&arguments.output).map_err(Error::io("create", &arguments.output))?;
    let contents = gather(rust, &targets)?;

    let name = format!("chuchu-{}-{}", env!("CARGO_PKG_VERSION"), rust.host);
    let file_name = format!("{name}.tar.gz");
    let path = arguments.output.join(&file_name);
    terminal::status("Packing", path.display());
    let archive = contents.pack(&name).map_err(Error::io("write", &path))?;
    chuchu::write_file(&path, &archive)?;
    chuchu::write_file(&path.with_added_extension("sha256"), checksum_line(&file_name, &archive).as_bytes())?;
    terminal::print(&format!("{}\n", path.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn gather(rust: &Rust, targets: &[&Target]) -> Result<Contents> {
    let mut contents = Contents::default();
    let this = env::current_exe().map_err(Error::io("find", Path::new("this program")))?;
    contents.add_file("bin/chuchu-toolchain", &this)?;
    contents.add_file("bin/cheeku", &this.with_file_name("cheeku"))?;

    // Rust's own LLVM, whichever this process uses: its linker loads that one, from `../lib`.
    let is_llvm = |name: &str| name.starts_with("libLLVM.so.");
    let licences = rust.sysroot.join("share/doc/rust");
    let found = [
        contents.add_folder("lib", &rust.sysroot.join("lib"), is_llvm)?,
        contents.add_folder("licenses/rust-and-llvm", &licences, |name| name.starts_with("COPYRIGHT"))?,
    ];
    if found.contains(&0) {
        let message = format!("{} lacks LLVM or its licences", rust.sysroot.display());
        return Err(Error::new(message).help("run `dist` with a Rust that rustup installed").into());
    }
    contents.add_folder("licenses/rust-and-llvm/licenses", &licences.join("licenses"), |_| true)?;
    contents.add_file("libexec/rust-lld", &tools::lld()?)?;
    contents.0.extend(LICENCES.map(|(name, text)| (format!("licenses/chuchu/{name}"), text.into())));

    for target in targets {
        let flavor = Flavor::of(target);
        let runtime = flavor.get(&runtime::announce)?;
        contents.add_folder(&format!("lib/chuchu/runtimes/{flavor}"), &runtime.folder, |_| true)?;
    }
    let checksums: String = contents.0.iter().map(|(name, bytes)| checksum_line(name, bytes)).collect();
    contents.0.insert("SHA256SUMS".into(), checksums.into());
    Ok(contents)
}

/// As `sha256sum --check` reads it.
fn checksum_line(name: &str, bytes: &[u8]) -> String {
    format!("{}  {name}\n", sha256(bytes))
}

impl Contents {
    fn add_file(&mut self, name: &str, source: &Path) -> Result<()> {
        self.0.insert(name.into(), fs::read(source).map_err(Error::io("read", source))?);
        Ok(())
    }

    /// Adds the `wanted` files that are directly in `source`, and counts them.
    fn add_folder(&mut self, name: &str, source: &Path, wanted: impl Fn(&str) -> bool) -> Result<usize> {
        let mut count = 0;
        for entry in source.read_dir().into_iter().flatten().flatten() {
            let file_name = entry.file_name().to_string_lossy().into_owned();
            if wanted(&file_name) && entry.path().is_file() {
                self.add_file(&format!("{name}/{file_name}"), &entry.path())?;
                count += 1;
            }
        }
        Ok(count)
    }

    fn pack(&self, folder: &str) -> io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::new(2)));
        for (name, bytes) in &self.0 {
            let mut header = tar::Header::new_gnu();
            header.set_mode(if name.starts_with("bin/") || name.starts_with("libexec/") { 0o755 } else { 0o644 });
            header.set_size(bytes.len() as u64);
            header.set_uid(0);
            header.set_gid(0);
            // The start of 2000: GNU tar warns of a time of zero.
            header.set_mtime(946_684_800);
            archive.append_data(&mut header, format!("{folder}/{name}"), bytes.as_slice())?;
        }
        archive.into_inner()?.finish()
    }
}
