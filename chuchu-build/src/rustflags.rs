//! The flags that Cargo gives rustc beyond the profile, as far as they bear on generated code.

use std::path::{Path, PathBuf};

/// What `CARGO_ENCODED_RUSTFLAGS` says.
#[derive(Debug, Default)]
pub(crate) struct Rustflags {
    /// The `-C` options in order, each with its value or an empty one.
    options: Vec<(String, String)>,
    remapped: Vec<(PathBuf, PathBuf)>,
}

impl Rustflags {
    pub(crate) fn parse(encoded: &str) -> Self {
        let mut flags = Self::default();
        let mut words = encoded.split('\x1f');
        while let Some(word) = words.next() {
            let mut value_of = |flag: &str, joint: &str| match word.strip_prefix(flag)? {
                "" => words.next(),
                rest => rest.strip_prefix(joint),
            };
            let shorthand =
                [("-O", "opt-level=3"), ("-g", "debuginfo=2")].iter().find(|it| it.0 == word).map(|it| it.1);
            if let Some(option) = shorthand.or_else(|| value_of("-C", "")).or_else(|| value_of("--codegen", "=")) {
                let (name, value) = option.split_once('=').unwrap_or((option, ""));
                flags.options.push((name.replace('_', "-"), value.to_owned()));
            } else if let Some((from, to)) = value_of("--remap-path-prefix", "=").and_then(|pair| pair.rsplit_once('='))
            {
                flags.remapped.push((from.into(), to.into()));
            }
        }
        flags
    }

    /// The value that counts for a `-C` option, which is its last.
    pub(crate) fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().rfind(|option| option.0 == name).map(|option| option.1.as_str())
    }

    /// The flags that choose the processor and its conventions, for passing on to rustc.
    pub(crate) fn processor_flags(&self) -> Vec<String> {
        let chosen = self
            .options
            .iter()
            .filter(|(name, _)| matches!(&**name, "target-cpu" | "target-feature" | "force-frame-pointers"));
        chosen.map(|(name, value)| format!("-C{name}{}{value}", if value.is_empty() { "" } else { "=" })).collect()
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
        assert_eq!(parse("").option("opt-level"), None);
        assert!(parse("-Clinker-plugin-lto").has_linker_plugin_lto());
        assert!(!parse("-Clinker-plugin-lto -Clinker-plugin-lto=off").has_linker_plugin_lto());
        let flags = parse("-C target-feature=+avx -g -Ctarget-feature=-fma").processor_flags();
        assert_eq!(flags, ["-Ctarget-feature=+avx", "-Ctarget-feature=-fma"]);
    }

    #[test]
    fn paths_are_remapped_as_rustc_does() {
        let flags = parse("--remap-path-prefix /a=/x --remap-path-prefix=/a/b=c=/y --remap-path-prefix=/d=");
        let remap = |path: &str| flags.remap(Path::new(path)).to_str().unwrap().to_owned();
        assert_eq!([remap("/a"), remap("/a/b=c/e"), remap("/ab"), remap("/d/e")], ["/x", "/y/e", "/ab", "e"]);
    }
}
