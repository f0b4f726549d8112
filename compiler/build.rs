//! Says whether LLVM is built in, and embeds the runtimes' sources, so that an installed compiler can build them.

use std::env;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=CHUCHU_HOST={}", env::var("TARGET")?);
    println!("cargo::rustc-check-cfg=cfg(llvm)");
    if cfg!(feature = "llvm") && can_load_llvm() {
        println!("cargo::rustc-cfg=llvm");
    }
    #[cfg(feature = "standalone")]
    embed::runtimes()?;
    Ok(())
}

/// The condition that Cargo.toml has for inkwell.
fn can_load_llvm() -> bool {
    let has = |key, value| {
        env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|values| values.split(',').any(|it| it == value))
    };
    has("OS", "linux")
        && has("ENV", "gnu")
        && (has("ARCH", "x86_64") || has("ARCH", "aarch64"))
        && !has("FEATURE", "crt-static")
}

/// Makes a workspace of the runtimes. Each is a build dependency that says where it is: in a checkout, or wherever
/// Cargo has unpacked it.
#[cfg(feature = "standalone")]
mod embed {
    use std::collections::BTreeMap;
    use std::fmt::Write;
    use std::path::{Path, PathBuf};
    use std::{env, fs};

    use sha2::{Digest, Sha256};
    use toml::{Table, Value, toml};

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    const VERSION: &str = env!("CARGO_PKG_VERSION");
    const MEMBERS: [(&str, &str); 4] = [
        ("runtime", chuchu_runtime_host::RUNTIME_FOLDER),
        ("runtime-arm32", chuchu_runtime_arm32::FOLDER),
        ("runtime-host", chuchu_runtime_host::FOLDER),
        ("runtime-wasm", chuchu_runtime_wasm::FOLDER),
    ];

    pub fn runtimes() -> Result<()> {
        let members = MEMBERS.map(|(member, _)| member).to_vec();
        let workspace = toml! { workspace = { resolver = "3", members = members } };
        let mut files = BTreeMap::from([("Cargo.toml".to_owned(), workspace.to_string())]);
        let mut lock = read_toml(Path::new("runtimes.lock"))?;
        let locked = lock["package"].as_array_mut().ok_or("runtimes.lock has no packages")?;
        for (member, folder) in MEMBERS {
            let (name, folder) = (format!("chuchu-{member}"), Path::new(folder));
            let manifest = member_manifest(&name, read_toml(&folder.join("Cargo.toml"))?);
            let needs: Vec<_> = manifest["dependencies"].as_table().ok_or("no dependencies")?.keys().cloned().collect();
            locked.push(toml! { name = name version = VERSION dependencies = needs }.into());
            files.insert(format!("{member}/Cargo.toml"), manifest.to_string());
            add_folder(&folder.join("src"), &format!("{member}/src"), &mut files)?;
        }
        locked.sort_by_key(|package| package["name"].as_str().map(str::to_owned));
        files.insert("Cargo.lock".into(), lock.to_string());

        let list = format!("&{:?}", files.iter().collect::<Vec<_>>());
        let digest = Sha256::digest(&list).iter().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        });
        let code = format!("const FILES: &[(&str, &str)] = {list};\npub(super) const SOURCES: &str = {digest:?};\n");
        Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("runtimes.rs"), code)?)
    }

    /// What a checkout's manifest and a packaged one agree on.
    fn member_manifest(name: &str, mut manifest: Table) -> Table {
        manifest.retain(|key, _| ["features", "dependencies"].contains(&key));
        // These features serve only Rust programs.
        for table in manifest.iter_mut().filter_map(|(_, table)| table.as_table_mut()) {
            table.retain(|key, _| !["imgref", "ndarray", "rayon"].contains(&key));
        }
        let runtime = manifest.get_mut("dependencies").and_then(|all| all.get_mut("chuchu-runtime"));
        if let Some(Value::Table(runtime)) = runtime {
            runtime.insert("path".into(), "../runtime".into());
        }
        manifest.extend(toml! { package = { name = name, version = VERSION, edition = "2024" } });
        manifest
    }

    fn watch(path: &Path) -> &Path {
        println!("cargo::rerun-if-changed={}", path.display());
        path
    }

    fn read_toml(path: &Path) -> Result<Table> {
        Ok(fs::read_to_string(watch(path))?.parse()?)
    }

    fn add_folder(folder: &Path, name: &str, files: &mut BTreeMap<String, String>) -> Result<()> {
        for entry in fs::read_dir(watch(folder))? {
            let entry = entry?;
            let name = format!("{name}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                add_folder(&entry.path(), &name, files)?;
            } else if name.ends_with(".rs") {
                files.insert(name, fs::read_to_string(entry.path())?);
            }
        }
        Ok(())
    }
}
