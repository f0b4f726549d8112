//! Entries to targets: `extends` is followed, a project's fields go over the built-in ones, and names are checked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::entry::{Entry, Fields, Mistake, Word};
use super::{Architecture, Glibc, Runtime, Target, suggest};

/// The longest chain of `extends`.
const DEPTH_LIMIT: usize = 64;
/// The one triple that is not for Linux.
const WASM: &str = "wasm32-unknown-unknown";

/// Every target, the built-in ones first. A project's relative paths start at `folder`, and builds run on `host`.
pub(super) fn targets(
    built_in: &[Entry],
    project: &[Entry],
    folder: &Path,
    host: Option<Architecture>,
) -> Result<Vec<Target>, Mistake> {
    let by_name = |entries| <[Entry]>::iter(entries).map(|entry| (entry.name.text.as_str(), entry)).collect();
    let mut resolver = Resolver {
        built_in: by_name(built_in),
        project: by_name(project),
        names: Vec::new(),
        folder,
        host,
        chain: Vec::new(),
    };
    let added = project.iter().filter(|entry| !resolver.built_in.contains_key(entry.name.text.as_str()));
    let entries: Vec<_> = built_in.iter().chain(added).collect();
    resolver.names = entries.iter().map(|entry| entry.name.text.as_str()).collect();
    entries.iter().map(|entry| resolver.resolve(&entry.name)).collect()
}

struct Resolver<'a> {
    built_in: HashMap<&'a str, &'a Entry>,
    project: HashMap<&'a str, &'a Entry>,
    names: Vec<&'a str>,
    folder: &'a Path,
    host: Option<Architecture>,
    /// The targets that wait for the one being resolved.
    chain: Vec<&'a str>,
}

impl<'a> Resolver<'a> {
    fn resolve(&mut self, name: &'a Word) -> Result<Target, Mistake> {
        let built_in = self.built_in.get(name.text.as_str()).copied();
        let project = self.project.get(name.text.as_str()).copied();
        let Some(entry) = project.or(built_in) else { return Err(name.unknown("target", self.names.clone())) };
        if let Some(start) = self.chain.iter().position(|&waiting| waiting == name.text) {
            let cycle = self.chain[start..].join(" -> ");
            let help = "make one of them extend a built-in target";
            return Err(name.mistake(format!("`extends` goes in a cycle: {cycle} -> {}", name.text), help));
        }
        if self.chain.len() > DEPTH_LIMIT {
            let extending = self.chain.iter().find_map(|name| self.project.get(name)).unwrap_or(&entry);
            let message = format!("a chain of more than {DEPTH_LIMIT} `extends`");
            return Err(extending.name.mistake(message, "extend a built-in target directly"));
        }
        if let (Some(_), Some(parent)) = (built_in, project.and_then(|entry| entry.fields.extends.as_ref())) {
            let message = format!("`{}` is built in, and cannot extend a target", name.text);
            return Err(parent.mistake(message, "remove this line, or give the target a name of its own"));
        }

        let first = built_in.unwrap_or(entry);
        let mut target = match &first.fields.extends {
            Some(parent) => {
                self.chain.push(&name.text);
                let parent = self.resolve(parent);
                self.chain.pop();
                Target { name: name.text.clone(), ..parent? }
            }
            None => self.start(first)?,
        };
        if let Some(built_in) = built_in {
            self.apply(&built_in.fields, &mut target)?;
            if Some(target.architecture) == self.host {
                (target.linker, target.runner, target.packages) = ("cc".into(), Vec::new(), vec!["gcc".into()]);
            }
        }
        if let Some(project) = project {
            self.apply(&project.fields, &mut target)?;
            if target.runtime == Runtime::Arm32 && target.architecture != Architecture::Arm {
                let message = format!("`{}` has the runtime `arm32`, but is not a 32-bit ARM target", name.text);
                return Err(project.name.mistake(message, "write `runtime: host`"));
            }
            let is_wasm = target.architecture == Architecture::Wasm32;
            if is_wasm != (target.runtime == Runtime::Wasm) || (is_wasm && target.sdl) {
                let message = format!("`{}` mixes WebAssembly with another runtime or with SDL", name.text);
                return Err(project
                    .name
                    .mistake(message, format!("extend `{WASM}`, and set neither `runtime` nor `sdl`")));
            }
        }
        Ok(target)
    }

    /// A target that extends none.
    fn start(&self, entry: &Entry) -> Result<Target, Mistake> {
        let triple = entry.fields.triple.as_ref().unwrap_or(&entry.name);
        let architecture = architecture(triple).map_err(|mistake| match entry.fields.triple {
            Some(_) => mistake,
            None => entry.name.mistake(
                format!("`{}` is not built in, and extends no target", entry.name.text),
                format!("add `extends: NAME`; {}", suggest(&entry.name.text, self.built_in_names())),
            ),
        })?;
        let described = [entry.fields.triple.is_some(), entry.fields.runtime.is_some(), entry.fields.linker.is_some()];
        if !described.contains(&true) {
            // Most likely a built-in name with a slip in it.
            let message = format!("`{}` is not built in, and has no `extends`, `runtime` or `linker`", entry.name.text);
            return Err(entry.name.mistake(message, suggest(&entry.name.text, self.built_in_names())));
        }
        // LLVM's defaults for 32-bit ARM promise more than rustc's: NEON on ARMv7, for one.
        let processor = triple.text.split_inclusive('-').next().unwrap_or_default();
        let relative = self.built_in_names().find(|name| name.starts_with(processor));
        let baseline = relative
            .filter(|_| triple.text.ends_with("hf"))
            .and_then(|name| self.built_in[name].fields.baseline.as_deref());
        Ok(Target {
            name: entry.name.text.clone(),
            triple: triple.text.clone(),
            architecture,
            runtime: Runtime::Host,
            baseline: baseline.map(texts).unwrap_or_default(),
            cpu: None,
            features: Vec::new(),
            variants: Architecture::usual_variants(&triple.text).into(),
            glibc: None,
            linker: "cc".into(),
            runner: Vec::new(),
            sdl: false,
            sysroot: None,
            image: None,
            packages: Vec::new(),
        })
    }

    fn built_in_names(&self) -> impl Iterator<Item = &'a str> {
        self.names[..self.built_in.len()].iter().copied()
    }

    fn apply(&self, fields: &Fields, target: &mut Target) -> Result<(), Mistake> {
        let Fields {
            extends: _,
            triple,
            runtime,
            baseline,
            cpu,
            features,
            variants,
            glibc,
            linker,
            runner,
            sdl,
            sysroot,
            image,
            packages,
        } = fields;
        if let Some(triple) = triple.as_ref().filter(|triple| triple.text != target.triple) {
            if architecture(triple)? != target.architecture {
                let message = format!("`{}` is for other processors than `{}`", triple.text, target.triple);
                return Err(triple.mistake(message, "extend a target of the same architecture"));
            }
            (target.triple, target.image) = (triple.text.clone(), None);
            target.glibc = target.glibc.filter(|_| target.has_glibc());
        }
        if let Some(version) = glibc {
            target.glibc = Some(glibc_of(target, version)?);
        }
        let family = target.architecture;
        if let Some(cpu) = cpu {
            if !family.cpus().any(|known| known == cpu.text) {
                return Err(cpu.unknown(&format!("{} CPU", family.name()), family.cpus()));
            }
            target.cpu = Some(cpu.text.clone());
        }
        for (words, list) in [(baseline, &mut target.baseline), (features, &mut target.features)] {
            if let Some(words) = words {
                *list = words.iter().map(|word| feature(word, family)).collect::<Result<_, _>>()?;
            }
        }
        if let Some(words) = variants {
            let known = family.variants();
            let variants = words.iter().map(|word| match known.iter().find(|variant| variant.name() == word.text) {
                Some(&variant) => Ok(variant),
                None => Err(word.unknown(&format!("{} variant", family.name()), known.iter().map(|it| it.name()))),
            });
            target.variants = variants.collect::<Result<_, _>>()?;
            target.variants.sort();
            target.variants.dedup();
        }
        if let Some(words) = runner {
            target.runner = texts(words);
            if let Some(program) = target.runner.first_mut() {
                *program = self.program(program).to_string_lossy().into_owned();
            }
        } else if cpu.is_some() || features.as_ref().is_some_and(|features| !features.is_empty()) {
            // The inherited runner pins a processor that may lack what this target now uses.
            target.emulate("max");
        }
        if let Some(linker) = linker {
            (target.linker, target.packages) = (self.program(&linker.text), Vec::new());
        }
        if let Some(words) = packages {
            target.packages = texts(words);
        }
        target.runtime = runtime.unwrap_or(target.runtime);
        target.sdl = sdl.unwrap_or(target.sdl);
        target.sysroot = sysroot.as_ref().map(|path| self.folder.join(&path.text)).or(target.sysroot.take());
        target.image = image.as_ref().map(|image| image.text.clone()).or(target.image.take());
        Ok(())
    }

    /// As in a shell, a bare name is looked for on PATH.
    fn program(&self, name: &str) -> PathBuf {
        if name.contains('/') { self.folder.join(name) } else { name.into() }
    }
}

fn architecture(triple: &Word) -> Result<Architecture, Mistake> {
    let plain = triple.text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    Architecture::of_triple(&triple.text)
        .filter(|_| plain && (triple.text.contains("-linux-") || triple.text == WASM))
        .ok_or_else(|| {
            let help = "name a Linux triple for x86-64, AArch64 or ARM, from `rustc --print target-list`";
            triple.mistake(format!("no code can be generated for `{}`", triple.text), help)
        })
}

fn glibc_of(target: &Target, version: &Word) -> Result<Glibc, Mistake> {
    if !target.has_glibc() {
        return Err(version.mistake(format!("{} has no glibc", target.triple), "remove this line"));
    }
    Glibc::parse(&version.text).filter(|parsed| (Glibc::OLDEST..Glibc::new(100)).contains(parsed)).ok_or_else(|| {
        let message = format!("`{}` is not a version of glibc from {} on", version.text, Glibc::OLDEST);
        version.mistake(message, "write the one that `ldd --version` gives on the board, such as 2.31")
    })
}

fn feature(word: &Word, family: Architecture) -> Result<String, Mistake> {
    let (sign, name) = word.text.split_at(usize::from(word.text.starts_with(['+', '-'])));
    let Some(known) = family.features().find(|known| known.rustc == name || known.llvm == name) else {
        let bare = Word { text: name.into(), node: word.node };
        return Err(bare.unknown(&format!("{} feature", family.name()), family.features().map(|known| known.rustc)));
    };
    match sign {
        "" => Err(word.mistake(format!("`{name}` has no sign"), format!("write `+{name}` or `-{name}`"))),
        "-" if known.carries_float_abi => {
            Err(word.mistake(format!("`{name}` cannot be turned off"), "remove it: floats are passed in its registers"))
        }
        _ => Ok(format!("{sign}{}", known.rustc)),
    }
}

fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.text.clone()).collect()
}
