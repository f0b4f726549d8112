//! Embeds the runtimes' sources as a workspace of their own, so that an installed compiler can build them.
//!
//! `embedded/` holds links to them. `cargo package` follows links, but drops any folder that has a `Cargo.toml`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "standalone")]
    embed::runtimes()?;
    Ok(())
}

#[cfg(feature = "standalone")]
mod embed {
    use std::collections::BTreeMap;
    use std::fmt::Write;
    use std::path::{Path, PathBuf};
    use std::{env, fs};

    use sha2::{Digest, Sha256};
    use toml::{Table, Value};

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    const MEMBERS: [&str; 4] = ["runtime", "runtime-arm32", "runtime-host", "runtime-wasm"];

    pub fn runtimes() -> Result<()> {
        let mut files = BTreeMap::new();
        let mut workspace = read_toml("Cargo.toml.in")?.remove("workspace").ok_or("no workspace")?;
        workspace["members"] = MEMBERS.to_vec().into();
        let workspace = workspace.as_table_mut().ok_or("no workspace")?;
        workspace.retain(|key, _| ["resolver", "members", "package", "lints"].contains(&key));
        files.insert(
            "Cargo.toml".into(),
            Table::from_iter([("workspace".into(), workspace.clone().into())]).to_string(),
        );

        let mut dependencies = BTreeMap::new();
        for member in MEMBERS {
            let mut manifest = read_toml(&format!("{member}/Cargo.toml.in"))?;
            drop_tests(&mut manifest);
            let name = manifest["package"]["name"].as_str().ok_or("no name")?;
            dependencies.insert(name.to_owned(), dependency_names(&manifest));
            files.insert(format!("{member}/Cargo.toml"), manifest.to_string());
            add_folder(&format!("{member}/src"), &mut files)?;
        }
        files.insert("Cargo.lock".into(), prune(read_toml("Cargo.lock.in")?, &dependencies)?.to_string());

        let list = format!("&{:?}", files.iter().collect::<Vec<_>>());
        let digest = Sha256::digest(&list).iter().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        });
        let code = format!("const FILES: &[(&str, &str)] = {list};\npub(super) const SOURCES: &str = {digest:?};\n");
        Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("runtimes.rs"), code)?)
    }

    fn watch(path: &str) -> PathBuf {
        println!("cargo::rerun-if-changed=embedded/{path}");
        Path::new("embedded").join(path)
    }

    fn read_toml(path: &str) -> Result<Table> {
        Ok(fs::read_to_string(watch(path))?.parse()?)
    }

    fn add_folder(folder: &str, files: &mut BTreeMap<String, String>) -> Result<()> {
        for entry in fs::read_dir(watch(folder))? {
            let entry = entry?;
            let path = format!("{folder}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                add_folder(&path, files)?;
            } else if path.ends_with(".rs") {
                files.insert(path, fs::read_to_string(entry.path())?);
            }
        }
        Ok(())
    }

    fn drop_tests(manifest: &mut Table) {
        manifest.retain(|key, _| !["dev-dependencies", "test", "bench", "example"].contains(&key));
        let platforms = manifest.get_mut("target").and_then(Value::as_table_mut).into_iter().flatten();
        platforms.filter_map(|(_, platform)| platform.as_table_mut()).for_each(drop_tests);
    }

    fn dependency_names(manifest: &Table) -> Vec<String> {
        let table = |key| manifest.get(key).and_then(Value::as_table).into_iter().flatten();
        let platforms = table("target").filter_map(|(_, platform)| platform.as_table()).flat_map(dependency_names);
        table("dependencies").map(|(name, _)| name.clone()).chain(platforms).collect()
    }

    /// Only what the `members` need, since `--locked` refuses a lockfile with more in it.
    fn prune(mut lock: Table, members: &BTreeMap<String, Vec<String>>) -> Result<Table> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let all = lock["package"].as_array().ok_or("no packages")?;
        let mut kept = BTreeMap::new();
        let mut wanted: Vec<String> = members.keys().cloned().collect();
        while let Some(id) = wanted.pop() {
            // A dependency is `name`, or `name version` where two versions are locked.
            let key = |package: &Value| format!("{} {}", text(&package["name"]), text(&package["version"]));
            let found = all.iter().find(|package| text(&package["name"]) == id || key(package) == id);
            let mut package = found.ok_or_else(|| format!("{id} is not in Cargo.lock"))?.clone();
            let declared = members.get(&text(&package["name"]));
            if kept.contains_key(&key(&package)) {
                continue;
            }
            if let Some(Value::Array(needs)) = package.get_mut("dependencies") {
                let is = |name: &String, need: &Value| text(need).split(' ').next() == Some(name);
                needs.retain(|need| declared.is_none_or(|names| names.iter().any(|name| is(name, need))));
                wanted.extend(needs.iter().map(text));
            }
            kept.insert(key(&package), package);
        }
        lock["package"] = kept.into_values().collect::<Vec<_>>().into();
        Ok(lock)
    }
}
