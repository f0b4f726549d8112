//! The target in a manifest that is being built for, which chooses the vector variants.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use chuchu::llvm::Variant;
use chuchu::target::{Architecture, MANIFEST_VARIABLE, Manifest};

use crate::Error;
use crate::cargo::Cargo;
use crate::settings::Settings;

pub(crate) struct Choice {
    pub variants: Vec<Variant>,
    /// What is wrong with `CHUCHU_TARGET`, if it is meant for this package. It reaches every dependency too.
    pub objection: Option<String>,
}

pub(crate) fn choose(triple: &str, settings: &Settings, cargo: &mut Cargo) -> Result<Choice, Error> {
    let folders: Vec<_> = [Some(settings.root.clone()), workspace_root(&settings.root)].into_iter().flatten().collect();
    let own = own_manifest(&folders, settings, cargo)?;
    let usual = own.get(triple).filter(|target| target.triple == triple);
    let usual = usual.map_or(Architecture::usual_variants(triple), |target| &target.variants).to_vec();
    let Some(name) = cargo.variable("CHUCHU_TARGET") else { return Ok(Choice { variants: usual, objection: None }) };

    // The project that `cross` builds knows the board, and so chooses for the libraries that it depends on.
    let projects = cargo.variable(MANIFEST_VARIABLE).map(PathBuf::from);
    let projects_folder = projects.as_deref().and_then(Path::parent);
    projects.iter().for_each(|path| cargo.watch(path, &settings.out_dir));
    let project = projects_folder.map(|folder| Manifest::find([folder])).transpose().map_err(Error::rendered)?;
    let is_member = projects_folder.is_some_and(|folder| folders.iter().any(|own| own == folder));
    let manifests = if is_member { [Some(&own), project.as_ref()] } else { [project.as_ref(), Some(&own)] };
    if let Some(target) = manifests.iter().flatten().find_map(|it| it.get(&name).filter(|it| it.triple == triple)) {
        return Ok(Choice { variants: target.variants.clone(), objection: None });
    }

    let objection = match own.target(&name) {
        _ if project.is_some() => None,
        Err(unknown) => Some(unknown.to_string()),
        // A build dependency runs on this machine, whatever is being built.
        Ok(_) if Cargo::given("HOST")? == triple => None,
        Ok(target) => Some(format!(
            "the target `{name}` is for {0}, but Cargo is building for {triple}\nhelp: pass `--target {0}`, or unset CHUCHU_TARGET",
            target.triple
        )),
    };
    Ok(Choice { variants: usual, objection })
}

/// The first `chuchu.yaml` in `folders`.
fn own_manifest(folders: &[PathBuf], settings: &Settings, cargo: &mut Cargo) -> Result<Manifest, Error> {
    for path in folders.iter().map(|folder| folder.join(Manifest::FILE_NAME)) {
        if path.exists() {
            cargo.watch(&path, &settings.out_dir);
            break;
        }
        cargo.watch_absent(&path);
    }
    Manifest::find(folders).map_err(Error::rendered)
}

/// A vendored package has none: Cargo refuses to take it for a member of the workspace around it.
fn workspace_root(package: &Path) -> Option<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO")?);
    cargo.args(["locate-project", "--workspace", "--message-format=plain", "--manifest-path"]);
    let output = cargo.arg(package.join("Cargo.toml")).output().ok().filter(|output| output.status.success())?;
    let manifest = String::from_utf8(output.stdout).ok()?;
    Path::new(manifest.trim_end_matches('\n')).parent().filter(|&root| root != package).map(Path::to_owned)
}
