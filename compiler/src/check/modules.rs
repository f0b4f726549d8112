//! Finding, reading and parsing the files of a program.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use super::Times;
use super::tree::Origin;
use crate::diagnostic::{Diagnostic, closest};
use crate::limits;
use crate::source::{FileId, Loader, Sources, Span};
use crate::syntax::{self, ast};

/// The modules that come with the compiler, by their names under `std`.
pub(crate) const STANDARD: &[(&str, &str)] = &[
    ("math", include_str!("../../std/math.chuchu")),
    ("sdl", include_str!("../../std/sdl.chuchu")),
    ("sys", include_str!("../../std/sys.chuchu")),
    ("text", include_str!("../../std/text.chuchu")),
];

/// The modules that only a standard module can import, by their paths under `std`.
const PRIVATE: &[(&str, &str)] = &[
    ("math/bits", include_str!("../../std/math/bits.chuchu")),
    ("math/exp", include_str!("../../std/math/exp.chuchu")),
    ("math/log", include_str!("../../std/math/log.chuchu")),
    ("math/pow", include_str!("../../std/math/pow.chuchu")),
    ("math/tanh", include_str!("../../std/math/tanh.chuchu")),
    ("math/trig", include_str!("../../std/math/trig.chuchu")),
];

/// The builtins that are ordinary functions. Every program has it, and none can name it.
const PRELUDE: (&str, &str) = ("prelude", include_str!("../../std/prelude.chuchu"));

pub(crate) struct Module {
    pub syntax: ast::File,
    /// Its name under `std`, if it comes with the compiler.
    pub standard: Option<&'static str>,
    /// The file of each import, unless there is none to check against.
    pub imports: Vec<Option<FileId>>,
    /// The `use` line that first named it.
    pub imported_at: Option<Span>,
}

impl Module {
    pub(super) fn origin(&self) -> Origin {
        if self.standard.is_some() { Origin::Standard } else { Origin::User }
    }

    pub(crate) fn is_prelude(&self) -> bool {
        self.standard == Some(PRELUDE.0)
    }
}

#[derive(Default)]
pub(crate) struct Loaded {
    pub sources: Sources,
    /// Indexed by file. It is empty if the entry file cannot be read.
    pub modules: Vec<Module>,
    pub diagnostics: Vec<Diagnostic>,
    pub times: Times,
}

pub(super) fn load(entry: &Path, root: &Path, loader: &mut dyn Loader) -> Loaded {
    let mut walk = Walk { loader, root, known: HashMap::new(), chain: Vec::new(), out: Loaded::default() };
    match walk.loader.read(entry) {
        Ok(bytes) => {
            walk.user_file(entry, bytes, None);
            walk.standard(PRELUDE);
        }
        Err(error) => walk.out.diagnostics.push(Diagnostic::general(unreadable(entry, &error))),
    }
    walk.out
}

struct Walk<'a> {
    loader: &'a mut dyn Loader,
    root: &'a Path,
    /// The user's files, by their identity.
    known: HashMap<PathBuf, FileId>,
    /// The `use` lines that lead to the current file.
    chain: Vec<Span>,
    out: Loaded,
}

impl Walk<'_> {
    fn user_file(&mut self, path: &Path, bytes: Vec<u8>, imported_at: Option<Span>) -> FileId {
        let file = FileId(self.out.modules.len() as u32);
        self.known.insert(self.loader.identity(path), file);
        let (text, refusal) = syntax::decode(file, bytes);
        self.out.sources.add(relative(path, self.root), Some(path.to_owned()), text);
        let syntax = match refusal {
            Some(error) => {
                self.out.diagnostics.push(error);
                ast::File { abandoned: true, ..ast::File::default() }
            }
            None => self.parse(file),
        };
        if let (Some(import), false) = (imported_at, syntax.abandoned) {
            self.check_importable(file, path, &syntax, import);
        }
        self.follow_imports(file, Module { syntax, standard: None, imports: Vec::new(), imported_at })
    }

    fn standard(&mut self, (name, text): (&'static str, &str)) -> FileId {
        if let Some(index) = self.out.modules.iter().position(|module| module.standard == Some(name)) {
            return FileId(index as u32);
        }
        let file = self.out.sources.add(format!("std/{name}.chuchu"), None, text.to_owned());
        let syntax = self.parse(file);
        self.follow_imports(file, Module { syntax, standard: Some(name), imports: Vec::new(), imported_at: None })
    }

    fn parse(&mut self, file: FileId) -> ast::File {
        let text = self.out.sources.text(file);
        let started = Instant::now();
        let lexed = syntax::lex(file, text);
        let lexed_at = Instant::now();
        let (syntax, errors) = syntax::parse(text, lexed);
        self.out.times.lex += lexed_at - started;
        self.out.times.parse += lexed_at.elapsed();
        self.out.diagnostics.extend(errors);
        syntax
    }

    fn check_importable(&mut self, file: FileId, path: &Path, syntax: &ast::File, import: Span) {
        if syntax.label.is_none() {
            let start = syntax.tokens.first().map_or(Span { file, start: 0, end: 0 }, |first| first.span);
            let line = format!("module {}", path.file_stem().unwrap_or_default().display());
            let error =
                Diagnostic::error(start, "an imported file opens with `module`").related(import, "imported here");
            self.out.diagnostics.push(error.help(format!("add `{line}`")).edit(start.at_start(), line + "\n"));
        }
        if let Some(statement) = syntax.statements.first().filter(|_| !syntax.has_errors) {
            let error = Diagnostic::error(statement.span, "an imported file has no top-level statements");
            let help = "move them into a function, or write `const` for a fixed value";
            self.out.diagnostics.push(error.related(import, "imported here").help(help));
        }
    }

    fn follow_imports(&mut self, file: FileId, module: Module) -> FileId {
        let count = if module.syntax.abandoned { 0 } else { module.syntax.imports.len() };
        self.out.modules.push(module);
        for index in 0..count {
            let imported =
                self.import(file, index).filter(|imported| !self.out.modules[imported.0 as usize].syntax.abandoned);
            self.out.modules[file.0 as usize].imports.push(imported);
        }
        self.correct_guesses(file);
        file
    }

    /// Parses a file again if the parser took two comparisons for a call of an imported generic function.
    fn correct_guesses(&mut self, file: FileId) {
        let (modules, sources) = (&self.out.modules, &self.out.sources);
        let Module { syntax, imports, .. } = &modules[file.0 as usize];
        let is_constant = |guess: &&ast::Path| {
            let named = |import: &ast::Import| import.path.last().map(|&name| sources.slice(name));
            let module =
                syntax.imports.iter().position(|it| named(it) == guess.qualifier.map(|name| sources.slice(name)));
            let functions =
                module.and_then(|index| imports[index]).map(|file| &modules[file.0 as usize].syntax.functions);
            let is_it = |it: &ast::Function| {
                !it.generics.is_empty() && sources.slice(it.item.name) == sources.slice(guess.name)
            };
            functions.is_some_and(|functions| !functions.iter().any(is_it))
        };
        let wrong: HashSet<_> = syntax.guesses.iter().filter(is_constant).map(|guess| guess.name).collect();
        if !wrong.is_empty() {
            let text = sources.text(file);
            let (syntax, errors) = syntax::parse_again(text, syntax::lex(file, text), wrong);
            let guessed = syntax::parse(text, syntax::lex(file, text)).1;
            self.out.diagnostics.retain(|error| !guessed.contains(error));
            self.out.diagnostics.extend(errors);
            self.out.modules[file.0 as usize].syntax = syntax;
        }
    }

    fn import(&mut self, importer: FileId, index: usize) -> Option<FileId> {
        let import = &self.out.modules[importer.0 as usize].syntax.imports[index];
        let (line, name) = (import.span, import.path[0].to(*import.path.last()?));
        let parts: Vec<_> = import.path.iter().map(|&part| self.out.sources.slice(part).to_owned()).collect();
        if parts.iter().any(String::is_empty) || self.out.diagnostics.len() > 2 * limits::DIAGNOSTICS {
            return None;
        }
        if self.out.modules[importer.0 as usize].standard.is_some()
            && let Some(&private) = PRIVATE.iter().find(|private| private.0 == parts[1..].join("/"))
        {
            return Some(self.standard(private));
        }
        let folder = self.out.sources.location(importer).and_then(Path::parent);
        let path = folder.map(|folder| folder.join(parts.iter().collect::<PathBuf>()).with_extension("chuchu"));
        let standard = STANDARD.iter().find(|standard| parts.last().is_some_and(|last| last == standard.0));
        let Some(path) = path.filter(|path| parts[0] != "std" || self.loader.exists(path)) else {
            if let (Some(&standard), 2) = (standard, parts.len()) {
                return Some(self.standard(standard));
            }
            self.out.diagnostics.push(unknown_standard_module(name, &parts));
            return None;
        };

        let error = match self.known.get(&self.loader.identity(&path)) {
            Some(&file) if file == importer || self.chain.iter().any(|link| link.file == file) => {
                self.cycle(file, line)
            }
            Some(&file) => return Some(file),
            None if self.chain.len() + 1 >= limits::IMPORT_DEPTH => Diagnostic::error(
                line,
                format!("imports are nested deeper than the limit of {} files", limits::IMPORT_DEPTH),
            ),
            None => match self.loader.read(&path) {
                Ok(bytes) => {
                    self.chain.push(line);
                    let file = self.user_file(&path, bytes, Some(line));
                    self.chain.pop();
                    return Some(file);
                }
                Err(error) => {
                    let error = Diagnostic::error(name, unreadable(&path, &error));
                    let error = self
                        .chain
                        .iter()
                        .rev()
                        .take(8)
                        .fold(error, |error, &link| error.related(link, "imported through this"));
                    match standard.filter(|_| parts.len() == 1) {
                        Some((module, _)) => {
                            error.help("did you mean the standard module?").edit(name, format!("std.{module}"))
                        }
                        None => error.help("a module's path starts at the folder of the file that imports it"),
                    }
                }
            },
        };
        self.out.diagnostics.push(error);
        None
    }

    fn cycle(&self, first: FileId, closing: Span) -> Diagnostic {
        let links = &self.chain[self.chain.iter().position(|link| link.file == first).unwrap_or(self.chain.len())..];
        let files = links.iter().map(|link| link.file).chain([closing.file, first]);
        let route = files.map(|file| self.out.sources.path(file)).collect::<Vec<_>>().join(" -> ");
        let error =
            Diagnostic::error(closing, "these modules import each other in a cycle").label("this closes the cycle");
        let error = links.iter().take(8).fold(error, |error, &link| error.related(link, "imported through this"));
        error.note(route).help("move what they share into a module of its own")
    }
}

fn unreadable(path: &Path, error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::NotFound {
        format!("cannot read `{}`: no such file", path.display())
    } else {
        format!("cannot read `{}`: {error}", path.display())
    }
}

fn unknown_standard_module(name: Span, parts: &[String]) -> Diagnostic {
    let error = Diagnostic::error(name, format!("there is no standard module `{}`", parts.join(".")));
    let names = STANDARD.iter().map(|standard| standard.0);
    match parts.get(1).and_then(|part| closest(part, names.clone())) {
        Some(meant) => error.help(format!("did you mean `std.{meant}`?")).edit(name, format!("std.{meant}")),
        None => {
            error.help(format!("they are {}", names.map(|name| format!("`std.{name}`")).collect::<Vec<_>>().join(", ")))
        }
    }
}

/// The way from `root` to `path`, by their names alone.
fn relative(path: &Path, root: &Path) -> String {
    let [path, root] =
        [path, root].map(|path| path.components().filter(|part| *part != Component::CurDir).collect::<Vec<_>>());
    let shared = path.iter().zip(&root).take_while(|(a, b)| a == b).count();
    let down = path[shared..]
        .iter()
        .filter(|part| **part != Component::RootDir)
        .map(|part| part.as_os_str().to_string_lossy());
    root[shared..].iter().map(|_| "..".into()).chain(down).collect::<Vec<_>>().join("/")
}
