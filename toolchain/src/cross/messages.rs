//! What Cargo reports of a build, on its stdout.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, Message, TargetKind};
use chuchu::llvm::Variant;

use super::Verb;
use super::engine::Engine;
use super::job::Job;

#[derive(Default)]
pub(super) struct Reported {
    /// Whether the build itself succeeded, so that a failure is the tests' or the program's.
    pub built: bool,
    /// The files that the user asked for.
    pub artefacts: Vec<PathBuf>,
    /// The libraries that build scripts had linked into them: the static ones, and the shared ones that they made.
    pub libraries: Vec<PathBuf>,
    /// Those that any chuchu module in them was compiled with.
    pub variants: BTreeSet<Variant>,
}

/// Takes Cargo's messages out of its stdout, up to the end of the build.
pub(super) fn read(job: &Job, stdout: &mut impl BufRead) -> Reported {
    let echo = job.arguments.wants_json();
    let (mut reported, mut line) = (Reported::default(), Vec::new());
    while stdout.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        let message = serde_json::from_slice(&line).ok();
        if echo || message.is_none() {
            let _ = io::stdout().write_all(&line);
        }
        line.clear();
        match message {
            Some(Message::CompilerArtifact(artifact)) => reported.artefacts.extend(outputs(job, artifact)),
            Some(Message::BuildScriptExecuted(script)) => {
                reported.libraries.extend(libraries(job, &script));
                reported.variants.extend(variants(job, &script));
            }
            Some(Message::BuildFinished(finished)) => {
                reported.built = finished.success;
                break;
            }
            _ => {}
        }
    }
    reported.artefacts.sort();
    reported
}

/// Passes on what follows the messages. Not with `io::copy`, which would hold a prompt back until its line ends.
pub(super) fn pass_on(mut stdout: impl BufRead) {
    while let Ok(bytes @ [_, ..]) = stdout.fill_buf() {
        let length = bytes.len();
        if io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()).is_err() {
            break;
        }
        stdout.consume(length);
    }
}

/// The folder of a file's profile, such as `target/TRIPLE/release`. A file for this machine has none.
pub(super) fn profile_folder<'a>(job: &Job, file: &'a Path) -> Option<&'a Path> {
    let own = job.folder.join(&job.target.triple);
    let is_profile = |folder: &&Path| match folder.parent() {
        Some(parent) if file.starts_with(&job.folder) => parent == own,
        // Cargo's `build-dir` is elsewhere.
        parent => parent.is_some_and(|parent| parent.ends_with(&job.target.triple)),
    };
    file.ancestors().skip(1).find(is_profile)
}

fn outputs(job: &Job, artifact: Artifact) -> Vec<PathBuf> {
    let is_test = artifact.profile.test;
    let is_wanted = match job.arguments.verb {
        Verb::Test => is_test,
        Verb::Build | Verb::Run => !artifact.target.is_kind(TargetKind::CustomBuild),
    };
    let is_member = job.project.metadata.workspace_members.contains(&artifact.package_id);
    if !is_wanted || !is_member && artifact.executable.is_none() {
        return Vec::new();
    }
    let is_executable = artifact.executable.is_some();
    let files = artifact.executable.map_or(artifact.filenames, |executable| vec![executable]);
    // Cargo reports every library that it builds, and promises a place only for those that were asked for.
    let is_final = |file: &PathBuf| {
        let profile = profile_folder(job, file);
        profile.is_some_and(|profile| {
            is_executable || [profile, &profile.join("examples")].map(Some).contains(&file.parent())
        })
    };
    files.iter().map(|file| on_this_machine(job, file.as_std_path())).filter(is_final).collect()
}

fn libraries(job: &Job, script: &BuildScript) -> Vec<PathBuf> {
    let out_dir = on_this_machine(job, script.out_dir.as_std_path());
    if profile_folder(job, &out_dir).is_none() {
        return Vec::new();
    }
    // Each is `[KIND=]PATH`, and each library `[KIND[:MODIFIERS]=]NAME[:RENAME]`.
    let bare = |text: &str| text.split_once('=').map_or(text, |(_, bare)| bare).to_owned();
    let folders: Vec<_> =
        script.linked_paths.iter().map(|path| on_this_machine(job, bare(path.as_str()).as_ref())).collect();
    let find = |library: &str| {
        let (name, is_static) = (bare(library), library.starts_with("static"));
        let files = ["so", "a"].map(|end| format!("lib{}.{end}", name.rsplit(':').next().unwrap_or_default()));
        let paths =
            folders.iter().flat_map(|folder| files[usize::from(is_static)..].iter().map(|file| folder.join(file)));
        // A shared library from elsewhere only stands in for the board's own.
        paths.filter(|path| is_static || path.starts_with(&out_dir)).find(|path| path.is_file())
    };
    script.linked_libs.iter().filter_map(|library| find(library.as_str())).collect()
}

fn variants(job: &Job, script: &BuildScript) -> Vec<Variant> {
    let listed = script.env.iter().filter(|(name, _)| name == chuchu::target::VARIANTS_VARIABLE);
    let names: Vec<_> = listed.flat_map(|(_, value)| value.split(' ')).collect();
    let all = job.target.architecture.variants().iter().copied();
    all.filter(|variant| names.contains(&job.target.triple.as_str()) && names.contains(&variant.name())).collect()
}

fn on_this_machine(job: &Job, path: &Path) -> PathBuf {
    let in_container = path.strip_prefix("/target").ok().filter(|_| job.engine == Engine::Cross);
    in_container.map_or_else(|| path.to_owned(), |relative| job.folder.join(relative))
}
