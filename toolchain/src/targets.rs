//! `targets`: the manifest's targets, and what this machine can do for each.

use std::process::ExitCode;

use chuchu::link::Error;
use chuchu::target::Target;
use clap::Args;
use serde_json::{Value, json};

use crate::needs::Need;
use crate::program::Format;
use crate::terminal::{self, Tone, paint};
use crate::{Result, nearest_manifest};

/// A target's uses, each with its column's name and its key in JSON.
const USES: [(&str, &[Need]); 5] = [
    ("standalone", Need::STANDALONE),
    ("run", &[Need::Runner]),
    ("cargo", Need::LOCAL),
    ("zig", Need::ZIG),
    ("container", Need::CONTAINER),
];

#[derive(Debug, Args)]
pub struct Arguments {
    /// Print every field of each target, as a JSON array
    #[arg(long)]
    json: bool,
    /// `json` is the same as --json
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    message_format: Format,
}

pub fn run(arguments: &Arguments) -> Result {
    let manifest = nearest_manifest()?;
    let checked = manifest.targets().iter().map(|target| (target, USES.map(|(_, needs)| Need::missing(needs, target))));
    let checked: Vec<_> = checked.collect();
    let is_host = |target| manifest.get("host") == Some(target);

    if arguments.json || arguments.message_format == Format::Json {
        let objects = checked.iter().map(|(target, missing)| {
            let mut object = to_json(target);
            object["host"] = is_host(target).into();
            object["ready"] =
                USES.iter().zip(missing).map(|((name, _), missing)| (*name, missing.is_empty())).collect();
            let mut errors: Vec<&Error> = missing.iter().flatten().collect();
            errors.sort_by_key(|error| &error.message);
            errors.dedup();
            object["missing"] =
                errors.iter().map(|error| json!({"message": error.message, "help": error.help})).collect();
            object
        });
        terminal::print(&format!("{:#}\n", objects.collect::<Value>()))?;
        return Ok(ExitCode::SUCCESS);
    }

    let [a, b, c, d, e] = USES.map(|(name, _)| name);
    let mut rows = vec![["target", "runtime", a, b, c, d, e].map(String::from)];
    for (target, missing) in &checked {
        let [a, b, c, d, e] = missing.each_ref().map(|missing| match missing.len() {
            0 => paint(Tone::Good, "ready"),
            _ => paint(Tone::Caution, "no"),
        });
        let name = format!("{}{}", target.name, if is_host(target) { " (host)" } else { "" });
        rows.push([name, if target.sdl { "sdl" } else { target.runtime.name() }.into(), a, b, c, d, e]);
    }
    terminal::print(&terminal::table(&rows))?;
    if checked.iter().flat_map(|(_, missing)| missing).any(|missing| !missing.is_empty()) {
        terminal::eprint("\n`chuchu-toolchain doctor --target TARGET` says what is missing.\n");
    }
    Ok(ExitCode::SUCCESS)
}

/// The target with every field resolved, under the manifest's names.
pub fn to_json(target: &Target) -> Value {
    let variants: Vec<_> = target.variants.iter().map(|variant| variant.name()).collect();
    json!({
        "name": target.name,
        "triple": target.triple,
        "runtime": target.runtime.name(),
        "baseline": target.baseline,
        "cpu": target.cpu,
        "features": target.features,
        "variants": variants,
        "glibc": target.glibc.map(|version| version.to_string()),
        "linker": target.linker.to_string_lossy(),
        "runner": target.runner,
        "sdl": target.sdl,
        "sysroot": target.sysroot.as_ref().map(|path| path.to_string_lossy()),
        "image": target.image,
        "packages": target.packages,
    })
}
