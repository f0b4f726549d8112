//! `runtime build|list|clean`: the cache of prebuilt runtimes.

use std::process::ExitCode;

use chuchu::link::{Flavor, Prebuilt};
use clap::Subcommand;

use crate::cli::example;
use crate::{Result, exit_code, named, nearest_manifest, terminal};

#[derive(Debug, Subcommand)]
pub enum Action {
    /// Build runtimes into the cache now, rather than at their first use
    #[command(after_help = example("runtime build --target armv7-unknown-linux-gnueabihf"))]
    Build {
        /// A target in the manifest; may be repeated
        #[arg(long = "target", value_name = "TARGET", default_value = "host")]
        targets: Vec<String>,
        /// Every target in chuchu.yaml or, with none there, every built-in Linux one without SDL
        #[arg(long, conflicts_with = "targets")]
        all: bool,
    },
    /// List the runtimes beside this program and in the cache
    #[command(after_help = example("runtime list"))]
    List,
    /// Remove the runtimes from the cache
    #[command(after_help = example("runtime clean"))]
    Clean,
}

pub fn run(action: &Action) -> Result {
    match action {
        Action::Build { targets, all } => {
            let manifest = nearest_manifest()?;
            let mut succeeded = true;
            for target in if *all { manifest.project_targets() } else { named(&manifest, targets)? } {
                match Flavor::of(target).get(&announce) {
                    Ok(runtime) => terminal::print(&format!("{}\n", runtime.library().display()))?,
                    Err(error) => {
                        terminal::report(&error.into());
                        succeeded = false;
                    }
                }
            }
            return Ok(exit_code(succeeded));
        }
        Action::List => {
            let mut rows = vec![["runtime", "state", "size", "built by", "folder"].map(String::from)];
            for (folder, runtime) in Prebuilt::list()? {
                let folder = folder.display().to_string();
                rows.push(match runtime {
                    None => ["-".into(), "damaged".into(), "-".into(), "-".into(), folder],
                    Some(runtime) => {
                        let state = if runtime.is_current() { "ok" } else { "other version" };
                        let rustc = runtime.rustc.split(" (").next().unwrap_or_default().into();
                        [runtime.name, state.into(), terminal::size(runtime.size), rustc, folder]
                    }
                });
            }
            if rows.len() > 1 {
                terminal::print(&terminal::table(&rows))?;
            } else {
                terminal::eprint("No runtime has been built yet.\n");
            }
        }
        Action::Clean => {
            let count = Prebuilt::clean()?;
            terminal::status("Removed", format_args!("{count} runtime{}", if count == 1 { "" } else { "s" }));
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn announce(flavor: &Flavor) {
    terminal::status("Building", format_args!("the runtime {flavor}"));
}
