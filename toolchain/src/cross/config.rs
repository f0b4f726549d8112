//! The configuration of the `cross` tool, from the manifest.

use std::path::Path;

use chuchu::target::Target;
use toml::{Table, Value};

/// What the compiler and the runtime read, and what a headless SDL or a reproducible build needs.
const VARIABLES: [&str; 8] = [
    "CHUCHU_TARGET",
    "CHUCHU_VARIANT",
    "CHUCHU_FRAMES",
    "CHUCHU_SCREENSHOT",
    "SDL_VIDEODRIVER",
    "SDL_AUDIODRIVER",
    "RUST_BACKTRACE",
    "SOURCE_DATE_EPOCH",
];

/// A Cross.toml, to which settings are only ever added.
#[derive(Debug, Default)]
pub struct Config(pub Table);

impl Config {
    /// Passes the usual variables in, and gives the target its image, unless it has one, and its emulated CPU.
    pub fn add_target(&mut self, target: &Target) {
        self.pass(VARIABLES.map(String::from));
        let table = self.table(&["target", &target.triple]);
        if let Some(image) = &target.image {
            table.entry("image").or_insert(image.as_str().into());
        }
        if let Some(cpu) = target.emulated_cpu() {
            self.pass_to(target, [format!("QEMU_CPU={cpu}")]);
        }
    }

    /// Each is `NAME`, for this machine's value, or `NAME=value`.
    pub fn pass(&mut self, variables: impl IntoIterator<Item = String>) {
        self.extend(&["build", "env"], "passthrough", variables);
    }

    /// These come last on the engine's command line, and so win.
    pub fn pass_to(&mut self, target: &Target, variables: impl IntoIterator<Item = String>) {
        self.extend(&["target", &target.triple, "env"], "passthrough", variables);
    }

    /// Mounts each folder at its own path.
    pub fn mount(&mut self, folders: impl IntoIterator<Item = impl AsRef<Path>>) {
        let volumes: Vec<_> =
            folders.into_iter().map(|folder| format!("VOLUME={}", folder.as_ref().display())).collect();
        // A target's own list hides the general one.
        let targets = self.0.get("target").and_then(Value::as_table).into_iter().flatten();
        let own = targets.filter(|(_, target)| target.get("env").is_some_and(|env| env.get("volumes").is_some()));
        for triple in own.map(|(triple, _)| triple.clone()).collect::<Vec<_>>() {
            self.extend(&["target", &triple, "env"], "volumes", volumes.clone());
        }
        if !volumes.is_empty() {
            self.extend(&["build", "env"], "volumes", volumes);
        }
    }

    pub fn table(&mut self, path: &[&str]) -> &mut Table {
        path.iter().fold(&mut self.0, |table, &key| {
            let value = table.entry(key).or_insert(Table::new().into());
            if !value.is_table() {
                *value = Table::new().into();
            }
            value.as_table_mut().expect("it has just been made one")
        })
    }

    fn extend(&mut self, path: &[&str], key: &str, items: impl IntoIterator<Item = String>) {
        let table = self.table(path);
        let mut list = table.get(key).and_then(Value::as_array).cloned().unwrap_or_default();
        for item in items.into_iter().map(Value::from) {
            list.retain(|old| *old != item);
            list.push(item);
        }
        table.insert(key.into(), list.into());
    }

    pub fn text(&self) -> String {
        toml::to_string_pretty(&self.0).expect("a table is TOML")
    }
}
