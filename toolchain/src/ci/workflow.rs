//! Filling in the workflow's template. Whatever comes from the project goes into a variable as a quoted YAML string.

use std::fs;
use std::path::{Path, PathBuf};

use chuchu::link::{Error, Rust};
use chuchu::target::{Manifest, Runtime};
use serde_json::json;

use super::{RUNNERS, relative};
use crate::cross::config::chosen_image;
use crate::cross::project::Project;
use crate::cross::{only_builds, zig};
use crate::needs::CROSS_VERSION;
use crate::new::origin::Origin;
use crate::{Result, terminal};

const HEAD: &str = include_str!("../../templates/ci/head.yml");
const CARGO_STEPS: &str = include_str!("../../templates/ci/cargo-steps.yml");
const PROGRAM_STEPS: &str = include_str!("../../templates/ci/program-steps.yml");

pub(super) enum Kind<'a> {
    Cargo(&'a Project),
    /// Their entry files, from the root.
    Programs(Vec<PathBuf>),
}

pub(super) struct Workflow<'a> {
    pub kind: Kind<'a>,
    pub manifest: &'a Manifest,
    pub root: &'a Path,
    pub repository: &'a Path,
    /// The workflow as it stands, or nothing.
    pub previous: &'a str,
}

impl Workflow<'_> {
    pub fn text(&self) -> Result<String> {
        let mut jobs = String::new();
        for target in self.manifest.project_targets() {
            let is_native = target.architecture == RUNNERS;
            // The public images have no SDL, and one glibc each.
            let engine = match target.glibc {
                _ if only_builds(target) => "local",
                None if target.sdl && is_native => "local",
                _ if chosen_image(target).is_some() => "cross",
                None if !target.sdl => "cross",
                Some(_) | None => "zig",
            };
            let mut packages = Vec::new();
            let is_programs = matches!(self.kind, Kind::Programs(_));
            if is_programs || engine == "zig" {
                packages.extend(target.is_emulated().then_some("qemu-user-static"));
                // Their C library is the one that QEMU loads.
                if !is_programs || target.runtime == Runtime::Host || target.sdl {
                    packages.extend(target.packages.iter().map(String::as_str));
                }
            }
            packages.extend((target.sdl && is_native).then_some("libsdl2-dev"));
            jobs += &format!("          - target: {}\n", quote(&target.name)?);
            jobs += &format!("            triple: {}\n", quote(&target.triple)?);
            jobs += &format!("            packages: {}\n", quote(&packages.join(" "))?);
            jobs += &format!("            sysroot: {}\n", target.sdl && !is_native);
            if let Kind::Cargo(_) = self.kind {
                jobs += &format!("            engine: {engine}\n");
            }
        }

        let path = |path: &Path| relative(self.repository, path).to_string_lossy().into_owned();
        let (steps, own) = match &self.kind {
            Kind::Cargo(project) => (CARGO_STEPS, ("WORKSPACE", path(project.root()))),
            Kind::Programs(files) => {
                let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
                (PROGRAM_STEPS, ("PROGRAMS", names.join("\n")))
            }
        };
        let variables = [
            ("RUSTUP_TOOLCHAIN", self.rust_version()?),
            ("CROSS_VERSION", CROSS_VERSION.into()),
            ("ZIG_PACKAGES", zig::PACKAGES.into()),
            ("CHUCHU_SOURCE", self.toolchain_source()?),
            own,
        ];
        let variables = variables.iter().map(|(name, value)| Ok(format!("  {name}: {}\n", quote(value)?)));
        let fillings = [
            ("VARIABLES", variables.collect::<Result<String>>()?),
            ("JOBS", jobs),
            ("FOLDER", quote(&path(self.root))? + "\n"),
        ];

        // In one pass, so that no filling is searched for the next mark.
        let mut text = String::new();
        for line in HEAD.split_inclusive('\n') {
            let filled =
                fillings.iter().find_map(|(mark, filling)| Some((line.strip_suffix(&format!("@{mark}@\n"))?, filling)));
            text += &filled.map_or(line.to_owned(), |(before, filling)| before.to_owned() + filling);
        }
        Ok(text + steps)
    }

    /// The project's pinned Rust, else the one that the workflow already has, else this machine's.
    fn rust_version(&self) -> Result<String> {
        let mut folders = self.root.ancestors().take_while(|folder| folder.starts_with(self.repository));
        let channel = folders.find_map(channel_in);
        // `nightly` or `beta` with no date pins nothing, but rules the other channels out.
        let floating = channel.as_deref().filter(|channel| ["nightly", "beta"].contains(channel));
        let suits = |version: &String| floating.is_none_or(|channel| version.starts_with(channel));
        let pinned = channel.clone().filter(|channel| channel.contains(|c: char| c.is_ascii_digit()));
        match pinned.or_else(|| self.kept("RUSTUP_TOOLCHAIN").filter(suits)) {
            Some(version) => Ok(version),
            None => Ok(Some(installed_release(Rust::find()?)).filter(suits).or(channel).unwrap_or_default()),
        }
    }

    /// The value of a variable in the workflow as it stands.
    fn kept(&self, name: &str) -> Option<String> {
        let value = self.previous.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(": "))?;
        serde_json::from_str(value).ok()
    }

    /// The arguments of `cargo install` for the toolchain that goes with the project, one a line.
    fn toolchain_source(&self) -> Result<String> {
        let dependency = if let Kind::Cargo(project) = &self.kind { origin_of_dependency(project)? } else { None };
        let (origin, version) = match (dependency, self.kept("CHUCHU_SOURCE")) {
            (Some(found), _) => found,
            (None, Some(kept)) => return Ok(kept),
            (None, None) => (Origin::choose(None, None)?, env!("CARGO_PKG_VERSION").into()),
        };
        let name = env!("CARGO_PKG_NAME");
        Ok(match origin {
            Origin::Registry => format!("{name}\n--version\n{version}"),
            Origin::Git { url, revision } => {
                format!("{name}\n--git\n{url}\n--rev\n{}", revision.as_deref().unwrap_or("HEAD"))
            }
            Origin::Checkout(checkout) => {
                if !Path::new(&checkout).starts_with(self.repository) {
                    let message = format!("chuchu comes from {checkout}, which CI will not have");
                    terminal::warn(
                        Error::new(message).help("take it from git, or put the checkout in this repository"),
                    );
                }
                format!("--path\n{}", relative(self.root, &Path::new(&checkout).join("toolchain")).display())
            }
        })
    }
}

/// The channel that a file in `folder` gives rustup. The older file may hold the bare name.
fn channel_in(folder: &Path) -> Option<String> {
    let text =
        ["rust-toolchain", "rust-toolchain.toml"].iter().find_map(|name| fs::read_to_string(folder.join(name)).ok())?;
    match text.parse::<toml::Table>() {
        Ok(file) => Some(file.get("toolchain")?.get("channel")?.as_str()?.to_owned()),
        Err(_) => Some(text.trim_start_matches('\u{feff}').trim().to_owned())
            .filter(|name| !name.contains(char::is_whitespace)),
    }
}

/// The name under which rustup installs `rust`. A nightly or a beta has the number of a release that is yet to come.
fn installed_release(rust: &Rust) -> String {
    let version = rust.version.split(' ').nth(1).unwrap_or_default();
    let Some((_, label)) = version.split_once('-') else { return version.into() };
    let channel = if label.starts_with("beta") { "beta" } else { "nightly" };
    // The date in its version is that of a commit, and most often not that of the build.
    let record =
        fs::read_to_string(rust.sysroot.join("lib/rustlib/multirust-channel-manifest.toml")).unwrap_or_default();
    let date = record.parse::<toml::Table>().ok().and_then(|record| Some(record.get("date")?.as_str()?.to_owned()));
    date.map_or(channel.into(), |date| format!("{channel}-{date}"))
}

/// Where the project's chuchu-build comes from, and its version. A generated library has none.
fn origin_of_dependency(project: &Project) -> Result<Option<(Origin, String)>> {
    let resolved = project.resolved()?;
    let Some(helper) = resolved.packages.iter().find(|package| package.name == "chuchu-build") else { return Ok(None) };
    let origin = match &helper.source {
        None => Origin::Checkout(helper.manifest_path.ancestors().nth(2).map(ToString::to_string).unwrap_or_default()),
        Some(source) => Origin::of_git_source(&source.repr).unwrap_or(Origin::Registry),
    };
    Ok(Some((origin, helper.version.to_string())))
}

/// JSON's strings are YAML's too. No quoting hides an expression from GitHub, though.
fn quote(text: &str) -> Result<String> {
    if text.contains("${{") {
        return Err(Error::new(format!("`{text}` would be an expression in a workflow")).help("rename it").into());
    }
    Ok(json!(text).to_string())
}
