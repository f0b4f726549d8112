//! The documents that the editor has open, and an analysis of each that lasts until something it read changes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use chuchu::editor::Analysis;
use chuchu::source::{DiskLoader, Loader, Sources, Span};
use ls_types::{Location, Uri};

use super::position;

#[derive(Clone, Default)]
pub struct Workspace {
    /// By their [`identity`].
    documents: BTreeMap<PathBuf, Document>,
    /// Whether anything has changed since this was last cleared.
    pub changed: bool,
}

#[derive(Clone)]
struct Document {
    uri: Uri,
    version: i32,
    text: Rc<str>,
    /// With the files that it asked for.
    analysis: Option<(Rc<Analysis>, BTreeSet<PathBuf>)>,
}

impl Workspace {
    pub fn set(&mut self, uri: Uri, version: i32, text: String) {
        let path = identity(&path_of(&uri));
        self.forget(&path);
        self.documents.insert(path, Document { uri, version, text: text.into(), analysis: None });
    }

    pub fn close(&mut self, uri: &Uri) {
        let path = identity(&path_of(uri));
        self.forget(&path);
        self.documents.remove(&path);
    }

    /// Any file that is not open may have changed.
    pub fn forget_disk(&mut self) {
        self.changed = true;
        self.documents.values_mut().for_each(|document| document.analysis = None);
    }

    fn forget(&mut self, path: &Path) {
        self.changed = true;
        for document in self.documents.values_mut() {
            document.analysis.take_if(|(_, read)| read.contains(path));
        }
    }

    pub fn open_documents(&self) -> Vec<(Uri, i32)> {
        self.documents.values().map(|document| (document.uri.clone(), document.version)).collect()
    }

    /// The editor's text if the file is open, and otherwise the disk's.
    pub fn read(&self, uri: &Uri) -> Option<Vec<u8>> {
        Overlay { workspace: self, read: BTreeSet::new() }.read(&path_of(uri)).ok()
    }

    /// `None` if the file cannot be read.
    pub fn analysis(&mut self, uri: &Uri) -> Option<Rc<Analysis>> {
        let path = path_of(uri);
        let key = identity(&path);
        if let Some(Document { analysis: Some((analysis, _)), .. }) = self.documents.get(&key) {
            return Some(analysis.clone());
        }
        let mut overlay = Overlay { workspace: self, read: BTreeSet::new() };
        let (analysis, read) = (Rc::new(Analysis::new(&path, &mut overlay)), overlay.read);
        if let Some(document) = self.documents.get_mut(&key) {
            document.analysis = Some((analysis.clone(), read));
        }
        analysis.sources().files().next().map(|_| analysis)
    }

    /// The files that may import the one at `uri` and that hold `word`. An import only ever leads down, so they lie
    /// in its folder or above it, unless they are reached through a link; then they count if they are open.
    pub fn possible_importers(&self, uri: &Uri, word: &str) -> Vec<Uri> {
        let path = path_of(uri);
        let neighbours = path
            .ancestors()
            .skip(1)
            .filter_map(|folder| folder.read_dir().ok())
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let sources =
            neighbours.filter(|path| path.extension().is_some_and(|extension| extension == "chuchu") && path.is_file());
        let open = self.documents.values().map(|document| document.uri.clone());
        let all: BTreeSet<_> = sources.filter_map(|path| self.uri(&path)).chain(open).collect();
        all.into_iter()
            .filter(|uri| self.read(uri).is_some_and(|text| String::from_utf8_lossy(&text).contains(word)))
            .collect()
    }

    /// `None` in a standard module, which is no file.
    pub fn location(&self, sources: &Sources, span: Span) -> Option<Location> {
        Some(Location { uri: self.uri(sources.location(span.file)?)?, range: position::range(sources, span) })
    }

    /// The editor's own spelling where it has one, since editors compare them as text.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.documents.get(&identity(path)).map(|document| document.uri.clone()).or_else(|| Uri::from_file_path(path))
    }
}

/// A buffer that has never been saved has no path, so its whole address stands for one.
fn path_of(uri: &Uri) -> PathBuf {
    let path = uri.to_file_path().filter(|_| uri.scheme().as_str() == "file");
    path.map_or_else(|| uri.as_str().replace('/', "%2F").into(), |path| path.into_owned())
}

/// The path without links. That of a file that is not saved yet is the same as it will be afterwards.
fn identity(path: &Path) -> PathBuf {
    let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.to_owned())
}

/// The open documents, in front of the disk.
struct Overlay<'a> {
    workspace: &'a Workspace,
    read: BTreeSet<PathBuf>,
}

impl Loader for Overlay<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let key = identity(path);
        let document = self.workspace.documents.get(&key);
        self.read.insert(key);
        document.map_or_else(|| DiskLoader::default().read(path), |document| Ok(document.text.as_bytes().to_vec()))
    }

    fn exists(&self, path: &Path) -> bool {
        self.workspace.documents.contains_key(&identity(path)) || path.is_file()
    }

    fn identity(&self, path: &Path) -> PathBuf {
        identity(path)
    }
}
