//! Filling in the workflow's template. Whatever comes from the project goes into a variable as a quoted YAML string.

use std::fs;
use std::path::{Path, PathBuf};

use chuchu::link::{Error, Rust};
use chuchu::target::{Manifest, Runtime};
use serde_json::json;

use super::relative;
use crate::cross::only_builds;
use crate::cross::project::Project;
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
            let mut packages = Vec::new();
            if let Kind::Programs(_) = self.kind {
                packages.extend(target.is_emulated().then_some("qemu-user-static"));
                if target.runtime == Runtime::Host || target.sdl {
                    packages.extend(target.packages.iter().map(String::as_str));
                }
            }
            packages.extend((target.sdl && target.is_native()).then_some("libsdl2-dev"));
            // An image has no SDL of this machine's kind, and Ubuntu's runners have no packages of another kind.
            let engine = if (target.sdl && target.is_native()) || only_builds(target) { "local" } else { "cross" };
            jobs += &format!("          - target: {}\n", quote(&target.name)?);
            jobs += &format!("            triple: {}\n", quote(&target.triple)?);
            jobs += &format!("            packages: {}\n", quote(&packages.join(" "))?);
            jobs += &format!("            sysroot: {}\n", target.sdl && !target.is_native());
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
        let pinned =
            self.root.ancestors().take_while(|folder| folder.starts_with(self.repository)).find_map(|folder| {
                let file: toml::Table = fs::read_to_string(folder.join("rust-toolchain.toml")).ok()?.parse().ok()?;
                Some(file.get("toolchain")?.get("channel")?.as_str()?.to_owned())
            });
        match pinned
            .filter(|channel| channel.contains(|c: char| c.is_ascii_digit()))
            .or_else(|| self.kept("RUSTUP_TOOLCHAIN"))
        {
            Some(version) => Ok(version),
            None => Ok(Rust::find()?.version.split([' ', '-']).nth(1).unwrap_or_default().into()),
        }
    }

    /// The value of a variable in the workflow as it stands.
    fn kept(&self, name: &str) -> Option<String> {
        let value = self.previous.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(": "))?;
        serde_json::from_str(value).ok()
    }

    /// The arguments of `cargo install` for the toolchain that goes with the project, one a line.
    fn toolchain_source(&self) -> Result<String> {
        let (origin, version) = match (&self.kind, self.kept("CHUCHU_SOURCE")) {
            (Kind::Cargo(project), _) => origin_of_dependency(project)?,
            (Kind::Programs(_), Some(kept)) => return Ok(kept),
            (Kind::Programs(_), None) => (Origin::choose(None, None)?, env!("CARGO_PKG_VERSION").into()),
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

/// Where the project's chuchu-build comes from, and its version.
fn origin_of_dependency(project: &Project) -> Result<(Origin, String)> {
    let resolved = project.resolved()?;
    let Some(helper) = resolved.packages.iter().find(|package| package.name == "chuchu-build") else {
        return Err(Error::new("the project does not depend on chuchu-build")
            .help("add it to [build-dependencies]")
            .into());
    };
    let origin = match &helper.source {
        None => Origin::Checkout(helper.manifest_path.ancestors().nth(2).map(ToString::to_string).unwrap_or_default()),
        Some(source) => Origin::of_git_source(&source.repr).unwrap_or(Origin::Registry),
    };
    Ok((origin, helper.version.to_string()))
}

/// JSON's strings are YAML's too. No quoting hides an expression from GitHub, though.
fn quote(text: &str) -> Result<String> {
    if text.contains("${{") {
        return Err(Error::new(format!("`{text}` would be an expression in a workflow")).help("rename it").into());
    }
    Ok(json!(text).to_string())
}
