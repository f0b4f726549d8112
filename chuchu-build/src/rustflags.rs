//! The flags that Cargo gives rustc beyond the profile, as far as they bear on generated code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The options that take a value and matter here, each as it may be written and by its usual name.
const OPTIONS: [(&str, &str); 6] = [
    ("--codegen", "-C"),
    ("-C", "-C"),
    ("--remap-path-prefix", "--remap-path-prefix"),
    ("--sysroot", "--sysroot"),
    ("-L", "-L"),
    ("-Z", "-Z"),
];

/// What `CARGO_ENCODED_RUSTFLAGS` says.
#[derive(Debug, Default)]
pub(crate) struct Rustflags {
    /// The `-C` options in order, each with its value or an empty one.
    options: Vec<(String, String)>,
    remapped: Vec<(PathBuf, PathBuf)>,
    /// Those that say where a target and its libraries are.
    searching: Vec<OsString>,
}

impl Rustflags {
    pub(crate) fn parse(encoded: &str) -> Self {
        let mut flags = Self::default();
        let mut words = encoded.split('\x1f').map(|word| match word {
            "-O" => "-Copt-level=3",
            "-g" => "-Cdebuginfo=2",
            word => word,
        });
        while let Some(word) = words.next() {
            let Some((written, name)) = OPTIONS.into_iter().find(|option| word.starts_with(option.0)) else { continue };
            let value = match &word[written.len()..] {
                "" => words.next(),
                rest if written.starts_with("--") => rest.strip_prefix('='),
                rest => Some(rest),
            };
            match (name, value) {
                ("-C", Some(setting)) => {
                    let (option, value) = setting.split_once('=').unwrap_or((setting, ""));
                    flags.options.push((option.replace('_', "-"), value.into()));
                }
                ("--remap-path-prefix", Some(pair)) => {
                    flags.remapped.extend(pair.rsplit_once('=').map(|(from, to)| (from.into(), to.into())));
                }
                ("--sysroot" | "-L", Some(value)) | ("-Z", Some(value @ "unstable-options")) => {
                    flags.searching.extend([name.into(), value.into()]);
                }
                _ => {}
            }
        }
        flags
    }

    /// The value that counts for a `-C` option, which is its last.
    pub(crate) fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().rfind(|option| option.0 == name).map(|option| option.1.as_str())
    }

    /// For passing on to rustc: the `-C` options with these `names`, and what leads to the target's libraries.
    pub(crate) fn only(&self, names: &[&str]) -> Vec<OsString> {
        let chosen = self.options.iter().filter(|(name, _)| names.contains(&name.as_str()));
        let chosen = chosen.map(|(name, value)| format!("-C{name}{}{value}", if value.is_empty() { "" } else { "=" }));
        chosen.map(OsString::from).chain(self.searching.iter().cloned()).collect()
    }

    /// Whether the linker optimises across objects, and so wants bitcode.
    pub(crate) fn has_linker_plugin_lto(&self) -> bool {
        self.option("linker-plugin-lto").is_some_and(|value| !matches!(value, "n" | "no" | "off" | "false"))
    }

    /// A path as debug information is to name it. As with rustc, the last prefix that fits is the one replaced.
    pub(crate) fn remap(&self, path: &Path) -> PathBuf {
        let remap = |(from, to): &(PathBuf, PathBuf)| Some(to.iter().chain(path.strip_prefix(from).ok()?).collect());
        self.remapped.iter().rev().find_map(remap).unwrap_or_else(|| path.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(flags: &str) -> Rustflags {
        Rustflags::parse(&flags.replace(' ', "\x1f"))
    }

    #[test]
    fn every_spelling_of_an_option_counts_and_the_last_wins() {
        for flags in ["-Copt-level=3", "-C opt_level=3", "--codegen opt-level=3", "--codegen=opt-level=3", "-O"] {
            assert_eq!(parse(&format!("-Copt-level=1 {flags} -Dwarnings")).option("opt-level"), Some("3"), "{flags}");
        }
        assert_eq!(parse("-g").option("debuginfo"), Some("2"));
        assert_eq!(
            parse("-Lnative=/a -Zother -Z unstable-options -C").only(&[]),
            ["-L", "native=/a", "-Z", "unstable-options"]
        );
        assert_eq!(parse("").option("opt-level"), None);
        assert!(parse("-Clinker-plugin-lto").has_linker_plugin_lto());
        assert!(!parse("-Clinker-plugin-lto -Clinker-plugin-lto=off").has_linker_plugin_lto());
        let flags = parse("-C target-feature=+avx -g --sysroot=/s -Ctarget-feature=-fma").only(&["target-feature"]);
        assert_eq!(flags, ["-Ctarget-feature=+avx", "-Ctarget-feature=-fma", "--sysroot", "/s"]);
    }

    #[test]
    fn paths_are_remapped_as_rustc_does() {
        let flags = parse("--remap-path-prefix /a=/x --remap-path-prefix=/a/b=c=/y --remap-path-prefix=/d=");
        let remap = |path: &str| flags.remap(Path::new(path)).to_str().unwrap().to_owned();
        assert_eq!([remap("/a"), remap("/a/b=c/e"), remap("/ab"), remap("/d/e")], ["/x", "/y/e", "/ab", "e"]);
    }
}
