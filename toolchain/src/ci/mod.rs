//! `ci`: a GitHub Actions workflow and a Cross.toml, from the project's manifest.

mod workflow;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use chuchu::link::{Error, qemu};
use chuchu::target::{Architecture, Manifest, Target};
use clap::Args;

use crate::cross::config::{Config, chosen_image};
use crate::cross::only_builds;
use crate::cross::project::Project;
use crate::{Result, current_folder, exit_code, terminal};
use workflow::{Kind, Workflow};

const WORKFLOW: &str = ".github/workflows/chuchu.yml";
/// What the jobs run on, whichever machine writes the workflow.
const RUNNERS: Architecture = Architecture::X86_64;
const MARK: &str = "# Written by `chuchu-toolchain ci` from chuchu.yaml. To edit it by hand, first delete this line.";

#[derive(Debug, Args)]
pub struct Arguments {
    /// Write nothing, and fail if a file is not what would be written
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result {
    let folder = current_folder()?;
    let nearest = Manifest::nearest(&folder)?;
    let program_root = nearest.path().and_then(Path::parent).unwrap_or(&folder);
    // A folder of programs may lie inside a Cargo project, and has its own manifest then.
    let package = Project::package_around(&folder)
        .filter(|package| nearest.path().is_none() || package.starts_with(program_root));
    let project = package.map(Project::around).transpose()?;
    let (root, manifest) =
        project.as_ref().map_or((program_root, &nearest), |project| (&project.folder, &project.manifest));
    let manifest = &manifest.for_host(RUNNERS);

    let repository = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
    let path = repository.join(WORKFLOW);
    let kind = match &project {
        Some(project) => Kind::Cargo(project),
        None => Kind::Programs(entry_files(root)?),
    };
    let previous = fs::read_to_string(&path).unwrap_or_default();
    let workflow = Workflow { kind, manifest, root, repository, previous: &previous };
    let mut files = vec![(path, format!("{MARK}\n{}", workflow.text()?))];
    if let Some(project) = &project {
        let outside = project.outside_workspaces(&project.metadata)?;
        // What is in the repository moves with it.
        let volumes = outside
            .iter()
            .map(|path| if path.starts_with(repository) { relative(project.root(), path) } else { path.clone() });
        files.push((project.root().join("Cross.toml"), cross_toml(manifest, volumes)));
    }

    let mut in_step = true;
    for (path, text) in files {
        let name = terminal::short(&path);
        let old = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => None,
            read => Some(read.map_err(Error::io("read", &path))?),
        };
        let old = old.map(|old| String::from_utf8_lossy(&old).trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        match old {
            Some(old) if old.trim_end() == text.trim_end() => terminal::status("Fresh", name),
            Some(old) if !is_generated(&old) => {
                terminal::status("Keeping", format_args!("{name}, which was written by hand"))
            }
            old if arguments.check => {
                terminal::report(&drift(&name, old.as_deref(), &text).help("run `chuchu-toolchain ci`").into());
                in_step = false;
            }
            _ => {
                fs::create_dir_all(path.parent().unwrap_or(root)).map_err(Error::io("write", &path))?;
                chuchu::write_file(&path, text.as_bytes())?;
                terminal::status("Wrote", name);
            }
        }
    }
    Ok(exit_code(in_step))
}

/// Whether a file still bears the mark that lets it be written again.
pub fn is_generated(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').lines().next().is_some_and(|first| first.trim_end() == MARK)
}

/// The Cross.toml for plain `cross`. `volumes` are the outside workspaces that path dependencies belong to.
pub fn cross_toml(manifest: &Manifest, volumes: impl IntoIterator<Item = PathBuf>) -> String {
    let (manifest, mut config) = (manifest.for_host(RUNNERS), Config::default());
    config.pass_the_usual();
    // `cross` knows only triples, so a board's own CPU and image are left to `chuchu-toolchain cross`.
    let listed = manifest.project_targets();
    let triples: BTreeSet<_> =
        listed.iter().filter(|target| !only_builds(target)).map(|target| target.triple.as_str()).collect();
    for triple in triples {
        let board = || listed.iter().copied().find(|target: &&Target| target.triple == triple);
        let Some(target) = manifest.get(triple).or_else(board) else { continue };
        // The public image is the default. If it were named, a `dockerfile` that the user adds would be tagged as it.
        let image = chosen_image(target).inspect(|image| config.set_image(target, image));
        // The public images have a QEMU that is older than 8.1. Another's may be of any age.
        let accepts = |cpu: &str| image.is_none() && !cpu.contains("vfp-d32");
        target.emulated_cpu().inspect(|cpu| config.emulate(target, &qemu::nearest(cpu, accepts)));
    }
    // Build scripts made on this machine may not run with the container's C library, so the two keep theirs apart.
    config.pass(["CARGO_BUILD_BUILD_DIR=/target/cross/build".into()]);
    config.mount(volumes);
    format!("{MARK}\n{}", config.text())
}

fn drift(name: &str, old: Option<&str>, new: &str) -> Error {
    let Some(old) = old else { return Error::new(format!("{name} is missing")) };
    let same = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
    let mut error = Error::new(format!("{name} is out of date, from line {}", same + 1));
    let line = |text: &str| text.lines().nth(same).unwrap_or("the end of the file").trim().to_owned();
    error.output = vec![format!("it has: {}", line(old)), format!("wanted: {}", line(new))];
    error
}

/// The programs in `root` and its `src`: the files that are not modules.
fn entry_files(root: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        ["", "src"].into_iter().flat_map(|folder| root.join(folder).read_dir().into_iter().flatten().flatten());
    let sources = entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|end| end == "chuchu"));
    let is_module =
        |text: String| text.trim_start_matches('\u{feff}').lines().any(|line| line.trim_start().starts_with("module "));
    let mut files: Vec<_> = sources
        .filter(|path| !fs::read_to_string(path).is_ok_and(is_module))
        .map(|path| relative(root, &path))
        .collect();
    files.sort();
    if files.is_empty() {
        let message = format!("there is no Cargo project and no chuchu program in {}", root.display());
        return Err(Error::new(message).help("run this in the project's folder").into());
    }
    Ok(files)
}

/// The way between two absolute paths.
fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let way: PathBuf =
        from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}
