//! `doctor`: every tool that the targets need, and the command that installs each missing one.

use chuchu::target::{Runtime, Target};
use clap::Args;

use crate::cross::engine;
use crate::needs::Need;
use crate::terminal::{self, Tone, paint};
use crate::{Result, exit_code, named, nearest_manifest};

#[derive(Debug, Args)]
pub struct Arguments {
    /// A target that must work [default: this machine's and those in chuchu.yaml, with the others as optional]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Importance {
    Required,
    Optional,
}

pub fn run(arguments: &Arguments) -> Result {
    let manifest = nearest_manifest()?;
    let host = manifest.target("host")?;
    let mut required = named(&manifest, &arguments.targets)?;
    let mut optional = Vec::new();
    if required.is_empty() {
        required.push(host);
        let others = manifest.project_targets().into_iter().filter(|&target| target != host);
        if manifest.path().is_some() { required.extend(others) } else { optional.extend(others) }
    }

    let mut missing = 0;
    let mut section = |title: &str, checks: &[(Need, &Target, Importance)]| {
        let mut rows = Vec::new();
        for &(need, target, importance) in checks {
            let mut row =
                |state: String, label: &str, text: String| rows.push([String::new(), state, label.to_owned(), text]);
            match need.check(target) {
                Ok(found) => row(paint(Tone::Good, "ok"), need.label(), found),
                Err(error) => {
                    missing += usize::from(importance == Importance::Required);
                    match importance {
                        Importance::Required => row(paint(Tone::Bad, "missing"), need.label(), error.message),
                        Importance::Optional => {
                            row(paint(Tone::Caution, "missing"), need.label(), error.message + " (optional)")
                        }
                    }
                    error.output.into_iter().chain(error.help).for_each(|line| row(String::new(), "", line));
                }
            }
        }
        terminal::print(&format!("{title}\n{}\n", terminal::table(&rows)))
    };

    let container = [Need::ContainerEngine, Need::Cross].map(|need| (need, host, Importance::Optional));
    // Where there can be no LLVM, nobody is asked to mend that, or to install what only its programs need.
    let for_llvm = |importance| if chuchu::llvm::IS_BUILT_IN { importance } else { Importance::Optional };
    section("This machine", &[&[(Need::Llvm, host, for_llvm(Importance::Required))], &container[..]].concat())?;
    for (targets, importance) in [(required, Importance::Required), (optional, Importance::Optional)] {
        for target in targets {
            let mut checks = vec![(Need::RustLibrary, target, importance)];
            checks.extend([Need::Runtime, Need::StandaloneLinker].map(|need| (need, target, for_llvm(importance))));
            // `cross` takes the target's own linker if that makes right programs, and else Zig or a container.
            let has = |needs| Need::missing(needs, target).is_empty();
            let fits = has(&[Need::CargoLinker]) && engine::check_linker(target, engine::default_glibc(target)).is_ok();
            let unless = |spare| if spare { Importance::Optional } else { importance };
            checks.push((Need::CargoLinker, target, unless(has(&[Need::Zig]))));
            if !fits && target.runtime != Runtime::Wasm {
                checks.push((Need::Zig, target, unless(has(&[Need::ContainerEngine, Need::Cross]))));
            }
            checks.push((Need::Running, target, importance));
            let with_sdl = manifest.with_sdl(target);
            if target.runtime != Runtime::Wasm {
                checks.push((Need::Sdl, &with_sdl, if target.sdl { importance } else { Importance::Optional }));
            }
            section(&target.name, &checks)?;
        }
    }
    terminal::print(&match missing {
        0 => "Nothing that is required is missing.\n".into(),
        1 => "1 required check failed.\n".into(),
        _ => format!("{missing} required checks failed.\n"),
    })?;
    Ok(exit_code(missing == 0))
}
