//! The repository checks out on Windows, and what it holds twice in place of a link stays the same.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(path: impl AsRef<Path>) -> String {
    let path = root().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

#[test]
fn no_file_is_a_symbolic_link() {
    if !root().join(".git").exists() {
        return;
    }
    let listed = Command::new("git").args(["ls-files", "--stage"]).current_dir(root()).output().unwrap();
    assert!(listed.status.success(), "{listed:?}");
    let listed = String::from_utf8_lossy(&listed.stdout);
    let links: Vec<_> = listed.lines().filter(|line| line.starts_with("120000")).collect();
    assert!(links.is_empty(), "Windows would check these out as text: {links:#?}");
}

#[test]
fn each_published_crate_has_the_licences() {
    let workspace: toml::Table = read("Cargo.toml").parse().unwrap();
    for member in workspace["workspace"]["members"].as_array().unwrap() {
        let member = PathBuf::from(member.as_str().unwrap());
        if !read(member.join("Cargo.toml")).contains("publish = false") {
            for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
                assert!(read(member.join(name)) == read(name), "copy {name} into {}", member.display());
            }
        }
    }
}

#[test]
fn the_runtimes_are_locked_as_the_workspace_is() {
    let packages = |path| read(path).parse::<toml::Table>().unwrap()["package"].as_array().unwrap().clone();
    let all = packages("Cargo.lock");
    for package in packages("compiler/runtimes.lock") {
        assert!(all.contains(&package), "copy {} from Cargo.lock into compiler/runtimes.lock", package["name"]);
    }
}
